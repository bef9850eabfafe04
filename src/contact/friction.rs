//! Coulomb friction as a convex function ψ of the slip speed, for a normal impulse that is held.
//!
//! By default a contact sticks. Its impulse is last step's, less `grip` times the slip, clipped to
//! the cone. That is one augmented-Lagrangian update a step: under a steady load the slip is zero,
//! so nothing creeps. With a stiction velocity the force is a smooth function of the slip instead.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::math::Scalar;

/// How friction rises to μ N with the slip speed v, where a stiction velocity vₛ is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum FrictionSmoothing {
    /// y (2 − y) with y = min(v/vₛ, 1): full friction from vₛ on.
    #[default]
    #[serde(rename = "c1")]
    C1,
    /// v / √(v² + vₛ²).
    #[serde(rename = "c-inf")]
    CInfinity,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FrictionLaw<T = f64> {
    pub coefficient: T,
    /// Adds this times the normal force times the slip.
    pub viscous: T,
    /// Zero for the sticking law.
    pub stiction_velocity: T,
    /// 1 for [`FrictionSmoothing::CInfinity`], else 0.
    pub infinitely_smooth: T,
    /// 1 for the diamond |fx| + |fy| ≤ μ N, else 0.
    pub pyramid: T,
}

/// ψ and its derivatives at one speed r.
pub struct Resistance<T> {
    pub energy: T,
    /// ψ′/r.
    pub secant: T,
    /// ψ″.
    pub tangent: T,
    /// The secant's derivative by the limit μ N.
    pub secant_by_limit: T,
}

impl<T: Scalar> Resistance<T> {
    #[inline(always)]
    fn select(mask: T::Mask, yes: Self, no: Self) -> Self {
        Self {
            energy: T::select(mask, yes.energy, no.energy),
            secant: T::select(mask, yes.secant, no.secant),
            tangent: T::select(mask, yes.tangent, no.tangent),
            secant_by_limit: T::select(mask, yes.secant_by_limit, no.secant_by_limit),
        }
    }

    /// A law that is the limit times a function of the speed.
    #[inline(always)]
    fn proportional(limit: T, energy: T, secant: T, tangent: T) -> Self {
        Self {
            energy: limit * energy,
            secant: limit * secant,
            tangent: limit * tangent,
            secant_by_limit: secant,
        }
    }
}

impl<T: Scalar> FrictionLaw<T> {
    #[inline(always)]
    pub fn regularised(&self) -> T::Mask {
        self.stiction_velocity.positive()
    }

    /// Coulomb's part at a positive `speed`, with `limit` = μ times the normal impulse.
    #[inline(always)]
    pub fn resist(&self, speed: T, limit: T, grip: T) -> Resistance<T> {
        let (zero, per_speed) = (T::zero(), speed.recip());
        let stuck = Resistance {
            energy: grip * speed * speed * 0.5,
            secant: grip,
            tangent: grip,
            secant_by_limit: zero,
        };
        let sliding = Resistance::proportional(limit, speed - limit * 0.5 / grip, per_speed, zero);
        let sticking = Resistance::select((grip * speed).below(limit), stuck, sliding);
        if !T::any(self.regularised()) {
            return sticking;
        }

        let threshold = T::select(self.regularised(), self.stiction_velocity, T::of(1.0));
        let (per_threshold, y) = (threshold.recip(), speed / threshold);
        let c1 = Resistance::select(
            speed.below(threshold),
            Resistance::proportional(
                limit,
                speed * y * (y * (-1.0 / 3.0) + 1.0),
                (-y + 2.0) * per_threshold,
                (-y + 1.0) * per_threshold * 2.0,
            ),
            Resistance::proportional(limit, speed - threshold * (1.0 / 3.0), per_speed, zero),
        );
        let root = (speed * speed + threshold * threshold).sqrt();
        let (per_root, ratio) = (root.recip(), threshold / root);
        let smooth =
            Resistance::proportional(limit, root - threshold, per_root, per_root * ratio * ratio);
        let regularised = Resistance::select(self.infinitely_smooth.positive(), smooth, c1);
        Resistance::select(self.regularised(), regularised, sticking)
    }
}
