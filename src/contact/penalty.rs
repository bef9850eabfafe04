//! What `penalty` contact has beside the normal and friction laws. The model is SuperDex's.
//!
//! One body's surface is sampled against the other's signed distance φ. A sample is pressed by the
//! threshold less φ, and its pressure is that of the smoothed [`NormalLaw`](super::NormalLaw).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::smooth_step;
use crate::math::Real;

/// A sample's force fades in over this much of the cosine below `max_alignment`. Without that, a
/// face that stands square on the collider would flicker.
const ONSET: f64 = 0.1;

/// The normal of the plane in which a sample's friction acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FrictionNormal {
    /// The gradient of the collider's distance.
    #[default]
    Collider,
    /// That of the surface which the sample is on.
    Own,
}

/// Of a pair, all are the collider's but `length_scale`.
#[derive(Clone, Copy, Debug)]
pub struct PenaltyRules<T> {
    pub smoothing: T,
    pub threshold: T,
    pub padding: T,
    pub max_alignment: T,
    pub friction_normal: FrictionNormal,
    pub distance_error: T,
    pub distance_scale: T,
    pub length_scale: T,
}

impl<T: Real> PenaltyRules<T> {
    /// The defaults, given the length of a metre.
    pub fn usual(metre: f64) -> Self {
        let (zero, one) = (T::zero(), T::of(1.0));
        Self {
            smoothing: T::of(5e-3 * metre),
            threshold: T::of(1e-3 * metre),
            padding: zero,
            max_alignment: zero,
            friction_normal: FrictionNormal::Collider,
            distance_error: zero,
            distance_scale: one,
            length_scale: T::of(metre),
        }
    }

    /// Those with which the other models sample a surface: a plain spring from touch on.
    pub fn plain() -> Self {
        Self { smoothing: T::zero(), threshold: T::zero(), ..Self::usual(1.0) }
    }

    /// The distance at which the pressure starts. Padding counts for samples of what is no collider.
    #[inline(always)]
    pub fn onset(&self, padded: bool) -> T {
        if padded { self.threshold + self.padding } else { self.threshold }
    }

    /// The share of its pressure that a sample has, and of its friction and damping beside that, given
    /// the cosine between its own normal and the collider's.
    #[inline(always)]
    pub fn alignment(&self, cosine: T) -> [T; 2] {
        let (most, one) = (self.max_alignment, T::of(1.0));
        let (room, width) = (most - cosine, (most + 1.0).at_most(one - most) * ONSET);
        let pressure = if width.value() > 0.0 {
            smooth_step(room / width)
        } else {
            T::of(f64::from(room.value() > -1e-9))
        };
        [
            pressure,
            if most.value() > -1.0 { (room / (most + 1.0)).at_least(T::zero()) } else { one },
        ]
    }
}
