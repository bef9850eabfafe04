//! The terms that a material's energy density is a sum of, as functions of the deformation gradient F.

use super::material::{Density, Elastic, MaterialModel};
use crate::math::{Mat3, Scalar, Vec3};

/// A vertex's shape gradient g, and two more vectors that a term's blocks need of it.
pub type Images<T> = [Vec3<T>; 3];

/// One term at one deformation.
pub trait Term<T: Scalar> {
    /// Whether it reads F's rate.
    const VISCOUS: bool = false;

    /// At the end of a step of this length, over which F changed at `rate`.
    fn new(material: &Elastic<T>, f: Mat3<T>, rate: Mat3<T>, step: f64) -> Self;
    fn value(&self) -> T;
    /// The part of the value that is damping's: half of what that takes in the step.
    #[inline(always)]
    fn viscous_value(&self) -> T {
        T::zero()
    }
    /// ∂ψ/∂F. Times g it is the gradient by that vertex.
    fn stress(&self) -> Mat3<T>;
    /// Changes the blocks so that their sum with the other terms' is positive semidefinite.
    fn make_convex(&mut self, planar: bool);
    fn images(&self, g: Vec3<T>) -> Images<T>;
    /// The Hessian by two vertices.
    fn block(&self, a: &Images<T>, b: &Images<T>) -> Mat3<T>;
}

/// Runs `$work` with `$term` standing for each term of a material.
macro_rules! each_term {
    ($material:expr, $term:ident => $work:expr) => {{
        use $crate::energy::MaterialModel::{Corotated, Linear, Stvk};
        if $material.model != Linear {
            use $crate::energy::elastic::terms::Invariants as $term;
            $work;
        }
        if matches!($material.model, Stvk | Linear) || !$material.damping.vanishes() {
            use $crate::energy::elastic::terms::Strain as $term;
            $work;
        }
        if $material.model == Corotated {
            use $crate::energy::elastic::terms::Stretch as $term;
            $work;
        }
    }};
}
pub(super) use each_term;

/// ψ(I, J), with I = tr FᵀF and J = det F.
pub struct Invariants<T> {
    f: Mat3<T>,
    cofactors: Mat3<T>,
    psi: Density<T>,
}

impl<T: Scalar> Term<T> for Invariants<T> {
    #[inline(always)]
    fn new(material: &Elastic<T>, f: Mat3<T>, _: Mat3<T>, _: f64) -> Self {
        let cofactors = f.cofactors();
        Self { f, cofactors, psi: material.density(f.norm_squared(), f.0[0].dot(cofactors.0[0])) }
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.psi.value
    }

    #[inline(always)]
    fn stress(&self) -> Mat3<T> {
        self.f * (self.psi.by_i * 2.0) + self.cofactors * self.psi.by_j
    }

    /// Weakens the terms that can be negative until the first term of a block outweighs them.
    #[inline(always)]
    fn make_convex(&mut self, planar: bool) {
        // The eigenvalues of ∂²J/∂F² are ±1 in the plane, and at most 2 |F|/√3 in space.
        let spread = (self.f.norm_squared() * (4.0 / 3.0) + 1e-30).sqrt();
        self.psi.by_i = self.psi.by_i.at_least(T::zero());
        let limit = self.psi.by_i * 2.0 / if planar { T::of(1.0) } else { spread };
        self.psi.by_j = self.psi.by_j.at_least(-limit).at_most(limit);
        self.psi.by_jj = self.psi.by_jj.at_least(T::zero());
    }

    #[inline(always)]
    fn images(&self, g: Vec3<T>) -> Images<T> {
        [g, self.f * g, self.cofactors * g]
    }

    /// 2ψ_I (gₐ·g_b) 1 + 4ψ_II (F gₐ)(F g_b)ᵀ + ψ_JJ (C gₐ)(C g_b)ᵀ − ψ_J skew(F (gₐ × g_b))
    #[inline(always)]
    fn block(&self, a: &Images<T>, b: &Images<T>) -> Mat3<T> {
        let psi = &self.psi;
        let Mat3([mut x, mut y, mut z]) =
            Mat3::outer(a[1] * (psi.by_ii * 4.0), b[1]) + Mat3::outer(a[2] * psi.by_jj, b[2]);
        let (along, turn) =
            (a[0].dot(b[0]) * (psi.by_i * 2.0), self.f * a[0].cross(b[0]) * psi.by_j);
        x += Vec3::new(along, turn.z, -turn.y);
        y += Vec3::new(-turn.z, along, turn.x);
        z += Vec3::new(turn.y, -turn.x, along);
        Mat3([x, y, z])
    }
}

/// μ |E|² + ½ λ (tr E)² of Green's strain E = ½ (FᵀF − 1), or of the small strain if the material is
/// linear. Damping β is h β times the same of E's rate, so no rigid motion is damped.
pub struct Strain<T> {
    /// ∂E/∂F is sym(fᵀ ·): this is F, or the identity.
    f: Mat3<T>,
    value: T,
    viscous_value: T,
    /// S = ∂ψ/∂E, and its part in the Hessian.
    stress: Mat3<T>,
    tension: Mat3<T>,
    /// Lamé's constants of ∂S/∂E.
    mu: T,
    lambda: T,
}

impl<T: Scalar> Term<T> for Strain<T> {
    const VISCOUS: bool = true;

    #[inline(always)]
    fn new(material: &Elastic<T>, f: Mat3<T>, rate: Mat3<T>, step: f64) -> Self {
        let (Elastic { model, mu, lambda, damping }, one, half) =
            (*material, Mat3::uniform(T::of(1.0)), T::of(0.5));
        let linear = model == MaterialModel::Linear;
        let (strain, rate) = if linear {
            ((f + f.transpose()) * half - one, rate)
        } else {
            ((f.transpose() * f - one) * half, (f - rate * T::of(0.5 * step)).transpose() * rate)
        };
        let (rate, elastic) =
            ((rate + rate.transpose()) * half, f64::from(linear || model == MaterialModel::Stvk));
        let both = strain * T::of(elastic) + rate * damping;
        let stress = both * (mu * 2.0) + Mat3::uniform(lambda * both.trace());
        let (swell, swelling) = (strain.trace(), rate.trace());
        let viscous_value =
            (mu * rate.norm_squared() + lambda * swelling * swelling * 0.5) * damping * step;
        let value =
            (mu * strain.norm_squared() + lambda * swell * swell * 0.5) * elastic + viscous_value;
        let (f, tension) = if linear { (one, Mat3::zero()) } else { (f, stress) };
        let factor = damping * step.recip() + elastic;
        Self { f, value, viscous_value, stress, tension, mu: mu * factor, lambda: lambda * factor }
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.value
    }

    #[inline(always)]
    fn viscous_value(&self) -> T {
        self.viscous_value
    }

    #[inline(always)]
    fn stress(&self) -> Mat3<T> {
        self.f * self.stress
    }

    #[inline(always)]
    fn make_convex(&mut self, _: bool) {
        let mean = self.tension.trace() * (1.0 / 3.0);
        let spread = ((self.tension - Mat3::uniform(mean)).norm_squared() * (2.0 / 3.0)).sqrt();
        self.tension += Mat3::uniform((spread - mean).at_least(T::zero()));
    }

    #[inline(always)]
    fn images(&self, g: Vec3<T>) -> Images<T> {
        [g, self.f * g, self.tension * g]
    }

    /// (gₐ·S g_b) 1 + λ (F gₐ)(F g_b)ᵀ + μ (F g_b)(F gₐ)ᵀ + μ (gₐ·g_b) F Fᵀ
    #[inline(always)]
    fn block(&self, a: &Images<T>, b: &Images<T>) -> Mat3<T> {
        Mat3::uniform(a[0].dot(b[2]))
            + Mat3::outer(a[1] * self.lambda, b[1])
            + Mat3::outer(b[1] * self.mu, a[1])
            + self.f * self.f.transpose() * (a[0].dot(b[0]) * self.mu)
    }
}

/// −2 μ tr(RᵀF), with R the rotation nearest to F: what μ |F − R|² has beside invariants.
///
/// That trace is the largest root t of t⁴ − 2 I t² − 8 J t + I² − 4 |cof F|² (Lin, Chitalu and Komura,
/// 2022), and R is its gradient. Unlike a singular value decomposition, this is smooth at rest.
pub struct Stretch<T> {
    weight: T,
    trace: T,
    rotation: Mat3<T>,
    f: Mat3<T>,
    convex: bool,
}

impl<T: Scalar> Term<T> for Stretch<T> {
    #[inline(always)]
    fn new(material: &Elastic<T>, f: Mat3<T>, _: Mat3<T>, _: f64) -> Self {
        let cofactors = f.cofactors();
        let (i, j) = (f.norm_squared(), f.0[0].dot(cofactors.0[0]));
        let constant = i * i - cofactors.norm_squared() * 4.0;
        // The slope vanishes where the element is a line, or where two ways to turn it back tie.
        let slope = |t: T| (((t * t - i) * t - j * 2.0) * 4.0).at_least(i * t * 1e-6 + 1e-20);
        let (mut t, mut settled) = ((i * 3.0 + 1e-20).sqrt(), false);
        for _ in 0..40 {
            let change = (((t * t - i * 2.0) * t - j * 8.0) * t + constant) / slope(t);
            t -= change;
            if settled {
                break;
            }
            settled = !T::any((t * 1e-6).below(change));
        }
        let rotation = (f * ((t * t + i) * 0.5) + cofactors * t - f * f.transpose() * f)
            * (slope(t).recip() * 8.0);
        Self { weight: material.mu * -2.0, trace: t, rotation, f, convex: false }
    }

    #[inline(always)]
    fn value(&self) -> T {
        self.weight * self.trace
    }

    #[inline(always)]
    fn stress(&self) -> Mat3<T> {
        self.rotation * self.weight
    }

    #[inline(always)]
    fn make_convex(&mut self, _: bool) {
        self.convex = true;
    }

    #[inline(always)]
    fn images(&self, g: Vec3<T>) -> Images<T> {
        [g, self.rotation * g, g]
    }

    /// −2 μ skew(R gₐ)ᵀ (t 1 − F Rᵀ)⁻¹ skew(R g_b)
    #[inline(always)]
    fn block(&self, a: &Images<T>, b: &Images<T>) -> Mat3<T> {
        let resistance = Mat3::uniform(self.trace + 1e-10) - self.f * self.rotation.transpose();
        let weight = if self.convex { T::zero() } else { self.weight };
        resistance.inverse().turned_by(b[1]).moment_at(a[1] * weight)
    }
}
