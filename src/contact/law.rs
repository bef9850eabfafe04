//! All the contact values of a body or a pair, and how two bodies' combine.

use serde::{Deserialize, Serialize};

use super::{FrictionLaw, NormalLaw, PenaltyRules};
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
    /// A smoothed ramp of the signed distance, times (1 + d ẋ)₊, integrated over the surface.
    Penalty,
}

#[derive(Clone, Copy, Debug)]
pub struct ContactLaw<T> {
    pub model: ContactModel,
    /// Whether the body has no pressure field or, of a pair, whether neither has.
    pub rigid: bool,
    /// Whether the body gives other bodies' samples a distance, and whether it ignores forces.
    pub collider: bool,
    pub fixed: bool,
    pub normal: NormalLaw<T>,
    pub friction: FrictionLaw<T>,
    /// Of a pair: zero, unless it stands in for both bodies' own.
    pub modulus: T,
    /// The depth at which a plane's pressure is its modulus.
    pub slab_thickness: T,
    pub penalty: PenaltyRules<T>,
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
    /// Each number, with its key in a scene.
    pub fn numbers(&mut self) -> [(&'static str, &mut T); 15] {
        let Self { normal, friction, penalty, .. } = self;
        [
            ("stiffness", &mut normal.stiffness),
            ("exponent", &mut normal.exponent),
            ("dissipation", &mut normal.dissipation),
            ("friction", &mut friction.coefficient),
            ("viscous_friction", &mut friction.viscous),
            ("stiction_velocity", &mut friction.stiction_velocity),
            ("modulus", &mut self.modulus),
            ("slab_thickness", &mut self.slab_thickness),
            ("smoothing", &mut penalty.smoothing),
            ("threshold", &mut penalty.threshold),
            ("padding", &mut penalty.padding),
            ("max_alignment", &mut penalty.max_alignment),
            ("length_scale", &mut penalty.length_scale),
            ("distance_error", &mut penalty.distance_error),
            ("distance_scale", &mut penalty.distance_scale),
        ]
    }

    pub fn number(mut self, key: &str) -> T {
        self.numbers()
            .into_iter()
            .find(|number| number.0 == key)
            .map_or(T::zero(), |number| *number.1)
    }

    /// Whether the two combine as either of them, derivatives included.
    pub fn equals(mut self, mut other: Self) -> bool {
        let form = |law: &Self| {
            (
                law.model,
                law.rigid,
                law.friction.infinitely_smooth.value(),
                law.penalty.friction_normal,
            )
        };
        form(&self) == form(&other)
            && self
                .numbers()
                .into_iter()
                .zip(other.numbers())
                .all(|(a, b)| (*a.1 - *b.1).vanishes())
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
        // Under `penalty`, a static collider takes on the stiffness and the stiction velocity of its samples.
        let yields = model == ContactModel::Penalty && other.fixed;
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
                if yields { first.stiffness } else { mean(first.stiffness, second.stiffness) },
                mean(first.dissipation, second.dissipation),
                mean(own.coefficient, theirs.coefficient),
            )
        };
        Self {
            model,
            rigid: self.rigid && other.rigid,
            collider: true,
            fixed: false,
            normal: NormalLaw {
                stiffness,
                exponent: mean(first.exponent, second.exponent),
                dissipation,
                smoothing: T::zero(),
            },
            friction: FrictionLaw {
                coefficient,
                viscous: mean(own.viscous, theirs.viscous),
                // One body's asking for smoothed friction is enough.
                stiction_velocity: match (a.value() > 0.0, b.value() > 0.0) {
                    (true, _) if yields => a,
                    (true, true) => mean(a, b),
                    _ => a + b,
                },
                infinitely_smooth: own.infinitely_smooth.at_least(theirs.infinitely_smooth),
            },
            modulus: T::zero(),
            slab_thickness: T::zero(),
            penalty: PenaltyRules { length_scale: self.penalty.length_scale, ..other.penalty },
        }
    }
}
