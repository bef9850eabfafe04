//! The materials, and their parts ψ(I, J), with I = tr FᵀF and J = det F. A planar body is in plane strain.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::math::Scalar;

/// The form of a soft body's energy density. In each, μ and λ are the small-strain Lamé constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MaterialModel {
    /// Smith, de Goes and Kim (2018). It is finite for inverted elements, and pushes them back.
    ///
    /// ⅔ μ (I − 3 − ln((I + 1)/4)) − μ (J − 1) + ½ (λ + ⅚ μ) (J − 1)²
    #[default]
    StableNeoHookean,
    /// ½ μ (I − 3) − μ (J − 1) + ½ (λ + μ) (J − 1)². Elements may invert. Under I = 1, ½ μ (1 − I)³
    /// is added, without which a flattened body would shrink to a point.
    PolynomialNeoHookean,
    /// ½ μ (I − 3) − μ ln J + ½ λ ln² J. It is infinite for inverted elements, so none inverts.
    NeoHookean,
    /// μ |F − R|² + ½ λ (J − 1)², with R the rotation nearest to F. Elements may invert.
    Corotated,
    /// Saint Venant and Kirchhoff's μ |E|² + ½ λ (tr E)², with E = ½ (FᵀF − 1). Under half of the
    /// volume, (μ + ½ λ)(½ − J)³ is added, without which an inverted element would stay so.
    Stvk,
    /// The same of the small strain, from the start pose. It takes a rotation for a strain.
    Linear,
}

#[derive(Clone, Copy, Debug)]
pub struct Elastic<T> {
    pub model: MaterialModel,
    pub mu: T,
    pub lambda: T,
    /// The viscous stress over the elastic one at the same rate of strain, in seconds.
    pub damping: T,
}

/// ψ and its derivatives. No model mixes I with J.
pub struct Density<T> {
    pub value: T,
    pub by_i: T,
    pub by_ii: T,
    pub by_j: T,
    pub by_jj: T,
}

impl<T: Scalar> Elastic<T> {
    pub fn new(model: MaterialModel, young: T, poisson: T, damping: T) -> Self {
        let mu = young / (poisson * 2.0 + 2.0);
        Self { model, mu, lambda: mu * poisson / (-poisson + 0.5), damping }
    }

    #[inline(always)]
    pub fn density(&self, i: T, j: T) -> Density<T> {
        let (mu, lambda, swell) = (self.mu, self.lambda, j - 1.0);
        let mut psi = Density {
            value: mu * (i - 3.0) * 0.5,
            by_i: mu * 0.5,
            by_ii: T::zero(),
            by_j: T::zero(),
            by_jj: lambda + mu,
        };
        if self.model == MaterialModel::Corotated {
            let value = mu * (i + 3.0) + lambda * swell * swell * 0.5;
            return Density { value, by_i: mu, by_j: lambda * swell, by_jj: lambda, ..psi };
        }
        if self.model == MaterialModel::Stvk {
            let crushed = (-j + 0.5).at_least(T::zero());
            let third = (mu + lambda * 0.5) * crushed;
            let (value, by_j) = (third * crushed * crushed, third * crushed * -3.0);
            return Density { value, by_i: T::zero(), by_j, by_jj: third * 6.0, ..psi };
        }
        if self.model == MaterialModel::NeoHookean {
            let (log, inverse) = (j.ln(), j.recip());
            let barrier = log * (lambda * log * 0.5 - mu);
            psi.value += T::select(j.positive(), barrier, T::of(f64::INFINITY));
            psi.by_j = (lambda * log - mu) * inverse;
            psi.by_jj = (lambda * inverse - psi.by_j) * inverse;
            return psi;
        }
        if self.model == MaterialModel::StableNeoHookean {
            let (shear, inverse) = (mu * (2.0 / 3.0), (i + 1.0).recip());
            psi.value = shear * (i - 3.0 - ((i + 1.0) * 0.25).ln());
            psi.by_i = shear * i * inverse;
            psi.by_ii = shear * inverse * inverse;
            psi.by_jj = lambda + mu * (5.0 / 6.0);
        } else {
            let shrunk = (-i + 1.0).at_least(T::zero());
            psi.value += mu * shrunk * shrunk * shrunk * 0.5;
            (psi.by_i, psi.by_ii) = (psi.by_i - mu * shrunk * shrunk * 1.5, mu * shrunk * 3.0);
        }
        psi.value += swell * (psi.by_jj * swell * 0.5 - mu);
        psi.by_j = psi.by_jj * swell - mu;
        psi
    }
}
