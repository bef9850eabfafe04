//! All the contact values of a body or a pair, and how two bodies' combine.

use serde::{Deserialize, Serialize};

use super::{FrictionLaw, NormalLaw};
use crate::math::Real;

/// The normal law, and where it acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ContactModel {
    /// k xⁿ (1 + d ẋ)₊ at each contact point, and at each surface vertex of a soft body.
    #[default]
    Point,
    /// The same times the vertex's mass, at every vertex of a soft body.
    Nodal,
    /// A patch of pressure, times (1 + d ẋ)₊. Two rigid bodies touch as under `Point`.
    Hydroelastic,
}

#[derive(Clone, Copy, Debug)]
pub struct ContactLaw<T> {
    pub model: ContactModel,
    /// Whether the body has no pressure field or, of a pair, whether neither has.
    pub rigid: bool,
    pub normal: NormalLaw<T>,
    pub friction: FrictionLaw<T>,
    /// Of a pair: zero, unless it stands in for both bodies' own.
    pub modulus: T,
    /// The depth at which a plane's pressure is its modulus.
    pub slab_thickness: T,
}

/// The geometric mean. Where both values are zero, it moves only with what moves them both.
#[inline(always)]
fn mean<T: Real>(a: T, b: T) -> T {
    match (a.value(), b.value()) {
        (0.0, 0.0) => a.shared_with(b),
        (0.0, _) | (_, 0.0) => T::zero(),
        (first, second) if first == second => (a + b) * 0.5,
        _ => (a * b).sqrt(),
    }
}

#[inline(always)]
fn harmonic_mean<T: Real>(a: T, b: T) -> T {
    if a.value() == b.value() { mean(a, b) } else { a * b * 2.0 / (a + b) }
}

impl<T: Real> ContactLaw<T> {
    /// From the values of [`numbers`](Self::numbers).
    pub fn new(model: ContactModel, rigid: bool, numbers: [T; 8], infinitely_smooth: T) -> Self {
        let [
            stiffness,
            exponent,
            dissipation,
            coefficient,
            viscous,
            stiction_velocity,
            modulus,
            slab_thickness,
        ] = numbers;
        let normal = NormalLaw { stiffness, exponent, dissipation };
        let friction = FrictionLaw { coefficient, viscous, stiction_velocity, infinitely_smooth };
        Self { model, rigid, normal, friction, modulus, slab_thickness }
    }

    pub fn numbers(&self) -> [T; 8] {
        let (NormalLaw { stiffness, exponent, dissipation }, friction) =
            (self.normal, self.friction);
        let FrictionLaw { coefficient, viscous, stiction_velocity, .. } = friction;
        [
            stiffness,
            exponent,
            dissipation,
            coefficient,
            viscous,
            stiction_velocity,
            self.modulus,
            self.slab_thickness,
        ]
    }

    /// Whether the two are equal, derivatives included.
    pub fn equals(&self, other: &Self) -> bool {
        let form = |law: &Self| (law.model, law.rigid, law.friction.infinitely_smooth.value());
        form(self) == form(other)
            && self.numbers().into_iter().zip(other.numbers()).all(|(a, b)| (a - b).vanishes())
    }

    #[inline(always)]
    pub fn makes_patches(&self) -> bool {
        self.model == ContactModel::Hydroelastic && !self.rigid
    }

    /// The modulus that a body has in this pair, unless it is rigid.
    #[inline(always)]
    pub fn modulus_of(&self, body: &Self) -> Option<T> {
        (!body.rigid).then_some(if self.modulus.value() > 0.0 {
            self.modulus
        } else {
            body.modulus
        })
    }

    /// The law of two bodies under `model`.
    #[inline(always)]
    pub fn combined(&self, other: &Self, model: ContactModel) -> Self {
        let (own, theirs) = (&self.friction, &other.friction);
        let [a, b] = [own.stiction_velocity, theirs.stiction_velocity];
        let (first, second) = (self.normal, other.normal);
        let (stiffness, dissipation, coefficient) = if model == ContactModel::Hydroelastic {
            // The softer body takes more of the dent, so its dissipation counts for more.
            let own_share = match (self.rigid, other.rigid) {
                (false, false) => other.modulus / (self.modulus + other.modulus),
                (true, true) => second.stiffness / (first.stiffness + second.stiffness),
                (_, theirs) => T::of(f64::from(theirs)),
            };
            (
                harmonic_mean(first.stiffness, second.stiffness),
                second.dissipation + (first.dissipation - second.dissipation) * own_share,
                harmonic_mean(own.coefficient, theirs.coefficient),
            )
        } else {
            (
                mean(first.stiffness, second.stiffness),
                mean(first.dissipation, second.dissipation),
                mean(own.coefficient, theirs.coefficient),
            )
        };
        Self {
            model,
            rigid: self.rigid && other.rigid,
            normal: NormalLaw {
                stiffness,
                exponent: mean(first.exponent, second.exponent),
                dissipation,
            },
            friction: FrictionLaw {
                coefficient,
                viscous: mean(own.viscous, theirs.viscous),
                // One body's asking for smoothed friction is enough.
                stiction_velocity: if a.value() * b.value() > 0.0 { mean(a, b) } else { a + b },
                infinitely_smooth: own.infinitely_smooth.at_least(theirs.infinitely_smooth),
            },
            modulus: T::zero(),
            slab_thickness: T::zero(),
        }
    }
}
