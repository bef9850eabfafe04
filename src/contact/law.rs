//! All the contact values of a body or a pair, and how two bodies' combine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FrictionLaw, NormalLaw, PenaltyRules, SoftConstraint, smooth_step};
use crate::geometry::Shape;
use crate::math::Real;

/// The normal law, and where it acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// k xⁿ and a dashpot that comes on with depth, at each contact point.
    Impact,
    /// k xⁿ, stronger while closing than while opening, so that the restitution is the same at any speed.
    Poisson,
    /// Two elastic layers in series over the area of overlap, and a dashpot.
    Volume,
    /// MuJoCo's soft constraint.
    Regularized,
    /// No penetration and exact Coulomb friction, with impacts that take no time.
    Ideal,
}

impl ContactModel {
    /// Every model.
    pub const ALL: [Self; 9] = [
        Self::Point,
        Self::Nodal,
        Self::Hydroelastic,
        Self::Penalty,
        Self::Impact,
        Self::Poisson,
        Self::Volume,
        Self::Regularized,
        Self::Ideal,
    ];

    /// As in a scene file.
    pub fn name(self) -> &'static str {
        [
            "point",
            "nodal",
            "hydroelastic",
            "penalty",
            "impact",
            "poisson",
            "volume",
            "regularized",
            "ideal",
        ][self as usize]
    }

    #[inline(always)]
    pub(crate) fn has_fields(self) -> bool {
        matches!(self, Self::Hydroelastic | Self::Volume)
    }

    /// Whether the force depends on the step, and is no function of the depth and its rate.
    #[inline(always)]
    pub(crate) fn is_constraint(self) -> bool {
        matches!(self, Self::Regularized | Self::Ideal)
    }

    /// Whether the model reads a key of a contact table. Friction's keys go with any.
    pub(crate) fn uses(self, key: &str) -> bool {
        use ContactModel::*;
        match key.split('.').next().unwrap_or(key) {
            "stiffness" => !matches!(self, Volume | Regularized | Ideal),
            "exponent" => !self.is_constraint(),
            "dissipation" => matches!(self, Point | Nodal | Hydroelastic | Penalty),
            "modulus" | "slab_thickness" => self == Hydroelastic,
            "resolution" => self.has_fields() || self == Penalty,
            "smoothing" | "threshold" | "padding" | "max_alignment" | "length_scale"
            | "distance_error" | "distance_scale" | "collider" | "friction_normal" => {
                self == Penalty
            }
            "damping" | "damping_depth" => matches!(self, Impact | Volume),
            "restitution" => matches!(self, Poisson | Ideal),
            "normal_transition_velocity" => self == Poisson,
            "bulk_modulus" | "shear_modulus" | "layer_depth" => self == Volume,
            "solref" | "solimp" => self == Regularized,
            _ => true,
        }
    }
}

/// What takes energy from an impact, as a scene gives it.
#[derive(Clone, Copy, Debug)]
pub struct Losses<T> {
    pub dissipation: T,
    pub damping: T,
    pub damping_depth: T,
    pub restitution: T,
    pub transition_velocity: T,
}

/// How friction falls from its static value as sliding starts.
#[derive(Clone, Copy, Debug)]
pub struct Breakaway<T> {
    /// Whether a table gives the static coefficient. Otherwise it follows the dynamic one.
    pub given: bool,
    pub coefficient: T,
    pub velocity: T,
}

#[derive(Clone, Copy, Debug)]
pub struct ContactLaw<T> {
    pub model: ContactModel,
    /// Whether the body has no pressure field or, of a pair, whether neither has.
    pub rigid: bool,
    /// Whether the body gives other bodies' samples a distance, and whether it ignores forces.
    pub collider: bool,
    pub fixed: bool,
    /// Its damping is [`finished`](Self::finished) from `losses`.
    pub normal: NormalLaw<T>,
    pub losses: Losses<T>,
    pub friction: FrictionLaw<T>,
    pub breakaway: Breakaway<T>,
    /// Of a pair: zero, unless it stands in for both bodies' own.
    pub modulus: T,
    /// Likewise the bulk modulus, the shear modulus and the depth of a `volume` layer.
    pub layer: [T; 3],
    /// The depth at which a plane's pressure is its modulus.
    pub slab_thickness: T,
    pub penalty: PenaltyRules<T>,
    pub constraint: SoftConstraint<T>,
}

/// The geometric mean. Where both values are zero, it moves only with what moves them both.
#[inline(always)]
fn mean<T: Real>(a: T, b: T) -> T {
    match (a.value(), b.value()) {
        (0.0, 0.0) => a.shared_with(b),
        (0.0, _) | (_, 0.0) => T::zero(),
        (first, second) if first == second => (a + b) * 0.5,
        _ => (a * b).sqrt() * a.value().signum(),
    }
}

#[inline(always)]
fn harmonic_mean<T: Real>(a: T, b: T) -> T {
    if a.value() == b.value() { mean(a, b) } else { a * b * 2.0 / (a + b) }
}

impl<T: Real> ContactLaw<T> {
    /// Each number, with its key in a scene.
    pub fn numbers(&mut self) -> [(&'static str, &mut T); 31] {
        let Self { normal, losses, friction, breakaway, penalty, constraint, .. } = self;
        let ([bulk, shear, depth], [time, ratio]) = (&mut self.layer, &mut constraint.solref);
        let [first, last, width, middle, power] = &mut constraint.solimp;
        [
            ("stiffness", &mut normal.stiffness),
            ("exponent", &mut normal.exponent),
            ("dissipation", &mut losses.dissipation),
            ("damping", &mut losses.damping),
            ("damping_depth", &mut losses.damping_depth),
            ("restitution", &mut losses.restitution),
            ("normal_transition_velocity", &mut losses.transition_velocity),
            ("friction", &mut friction.coefficient),
            ("static_friction", &mut breakaway.coefficient),
            ("transition_velocity", &mut breakaway.velocity),
            ("viscous_friction", &mut friction.viscous),
            ("stiction_velocity", &mut friction.stiction_velocity),
            ("modulus", &mut self.modulus),
            ("bulk_modulus", bulk),
            ("shear_modulus", shear),
            ("layer_depth", depth),
            ("slab_thickness", &mut self.slab_thickness),
            ("smoothing", &mut penalty.smoothing),
            ("threshold", &mut penalty.threshold),
            ("padding", &mut penalty.padding),
            ("max_alignment", &mut penalty.max_alignment),
            ("length_scale", &mut penalty.length_scale),
            ("distance_error", &mut penalty.distance_error),
            ("distance_scale", &mut penalty.distance_scale),
            ("solref.0", time),
            ("solref.1", ratio),
            ("solimp.0", first),
            ("solimp.1", last),
            ("solimp.2", width),
            ("solimp.3", middle),
            ("solimp.4", power),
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
            let friction = [law.friction.infinitely_smooth, law.friction.pyramid].map(T::value);
            (law.model, law.rigid, friction, law.penalty.friction_normal)
        };
        form(&self) == form(&other)
            && self
                .numbers()
                .into_iter()
                .zip(other.numbers())
                .all(|(a, b)| (*a.1 - *b.1).vanishes())
    }

    /// With the normal law damped as the model asks.
    #[inline(always)]
    pub fn finished(mut self) -> Self {
        let (losses, zero) = (&self.losses, T::zero());
        let NormalLaw { dissipation, damping, hysteresis, transition, .. } = &mut self.normal;
        [*dissipation, *damping, *hysteresis, *transition] = match self.model {
            ContactModel::Impact | ContactModel::Volume => {
                [zero, losses.damping, zero, losses.damping_depth]
            }
            // The opening force is then e² times the closing one.
            ContactModel::Poisson => {
                let square = losses.restitution * losses.restitution;
                [zero, zero, (-square + 1.0) / (square + 1.0), losses.transition_velocity]
            }
            ContactModel::Regularized | ContactModel::Ideal => [zero; 4],
            _ => [losses.dissipation, zero, zero, zero],
        };
        self
    }

    #[inline(always)]
    pub fn makes_patches(&self) -> bool {
        self.model.has_fields() && !self.rigid
    }

    #[inline(always)]
    pub fn has_static_friction(&self) -> bool {
        !(self.breakaway.coefficient - self.friction.coefficient).vanishes()
    }

    /// How much friction exceeds its dynamic value at a slip speed.
    pub fn excess_friction(&self, speed: T) -> T {
        let (start, end) = (self.friction.stiction_velocity, self.breakaway.velocity);
        let width = if end.value() > start.value() { end - start } else { start };
        let excess = (self.breakaway.coefficient - self.friction.coefficient).at_least(T::zero());
        excess * (-smooth_step((speed - start) / width) + 1.0)
    }

    /// The pressure at the core of a body's shape in this pair, unless the body is rigid.
    #[inline(always)]
    pub fn modulus_of(&self, body: &Self, shape: &Shape<T>) -> Option<T> {
        let either = |pair: T, own: T| if pair.value() > 0.0 { pair } else { own };
        if body.rigid || self.model != ContactModel::Volume {
            return (!body.rigid).then_some(either(self.modulus, body.modulus));
        }
        let [bulk, shear, depth] = [0, 1, 2].map(|i| either(self.layer[i], body.layer[i]));
        let core = if shape.is_plane() { body.slab_thickness } else { shape.inradius };
        Some((bulk + shear * (4.0 / 3.0)) / depth * core)
    }

    /// The law of two bodies under `model`.
    #[inline(always)]
    pub fn combined(&self, other: &Self, model: ContactModel) -> Self {
        let (own, theirs) = (&self.friction, &other.friction);
        let [a, b] = [own.stiction_velocity, theirs.stiction_velocity];
        let (first, second) = (self.normal, other.normal);
        // Under `penalty`, a static collider takes on the stiffness and the stiction velocity of its samples.
        let yields = model == ContactModel::Penalty && other.fixed;
        let (mut law, drakes) = (Self { model, ..*self }, model == ContactModel::Hydroelastic);
        let (losses, others) = (&self.losses, &other.losses);
        if drakes {
            // The softer body takes more of the dent, so its dissipation counts for more.
            let own_share = match (self.rigid, other.rigid) {
                (false, false) => other.modulus / (self.modulus + other.modulus),
                (true, true) => second.stiffness / (first.stiffness + second.stiffness),
                (_, theirs) => T::of(f64::from(theirs)),
            };
            law.normal.stiffness = harmonic_mean(first.stiffness, second.stiffness);
            law.losses.dissipation =
                others.dissipation + (losses.dissipation - others.dissipation) * own_share;
        } else {
            law.normal.stiffness =
                if yields { first.stiffness } else { mean(first.stiffness, second.stiffness) };
            law.losses.dissipation = mean(losses.dissipation, others.dissipation);
        }
        law.normal.exponent = mean(first.exponent, second.exponent);
        law.losses.damping = mean(losses.damping, others.damping);
        law.losses.damping_depth = mean(losses.damping_depth, others.damping_depth);
        law.losses.restitution = mean(losses.restitution, others.restitution);
        law.losses.transition_velocity =
            mean(losses.transition_velocity, others.transition_velocity);
        if model == ContactModel::Regularized {
            let (own, theirs) = (&self.constraint, &other.constraint);
            // The two forms of `solref` have no mean, and the negative one wins.
            let mixed = own.solref[0].value() * theirs.solref[0].value() < 0.0;
            let reference = |a: T, b: T| if mixed { a.at_most(b) } else { mean(a, b) };
            law.constraint = SoftConstraint {
                solref: [0, 1].map(|i| reference(own.solref[i], theirs.solref[i])),
                solimp: [0, 1, 2, 3, 4].map(|i| mean(own.solimp[i], theirs.solimp[i])),
            };
        }
        let coefficient = |a: T, b: T| if drakes { harmonic_mean(a, b) } else { mean(a, b) };
        law.friction = FrictionLaw {
            coefficient: coefficient(own.coefficient, theirs.coefficient),
            viscous: mean(own.viscous, theirs.viscous),
            // One body's asking for smoothed friction is enough.
            stiction_velocity: match (a.value() > 0.0, b.value() > 0.0) {
                (true, _) if yields => a,
                (true, true) => mean(a, b),
                _ => a + b,
            },
            infinitely_smooth: own.infinitely_smooth.at_least(theirs.infinitely_smooth),
            pyramid: own.pyramid.at_least(theirs.pyramid),
        };
        law.breakaway = Breakaway {
            given: self.breakaway.given || other.breakaway.given,
            coefficient: coefficient(self.breakaway.coefficient, other.breakaway.coefficient),
            velocity: mean(self.breakaway.velocity, other.breakaway.velocity),
        };
        (law.rigid, law.collider, law.fixed) = (self.rigid && other.rigid, true, false);
        (law.modulus, law.layer, law.slab_thickness) = (T::zero(), [T::zero(); 3], T::zero());
        law.penalty = PenaltyRules { length_scale: self.penalty.length_scale, ..other.penalty };
        law.finished()
    }
}
