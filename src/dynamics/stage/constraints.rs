//! The `ideal` and `regularized` laws. In a stage each is a linear spring whose depth is shifted,
//! so the solver needs no more than it has for the other laws.

use super::terms::{StageContext, StageNumbers};
use super::{Aim, Stage};
use crate::contact::{ContactLaw, ContactModel, NormalLaw, Site};
use crate::dynamics::model::joints::{CLOSED, STEADY};
use crate::dynamics::state::State;
use crate::dynamics::stepping::controlled::rms_speed;
use crate::dynamics::stepping::impacts::negligible_distance;
use crate::math::{Real, Vec3};

/// h² ρ of `ideal` contact, over the pair's reduced mass. Each pass updates the multiplier.
const FIRMNESS: f64 = 1e5;
/// It is solved again until its depth is under this share of the body's thickness.
pub const EXACT: f64 = 2e-10;

/// How a site stands to its touch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    /// The site's depth less the true one.
    pub offset: f64,
    /// Of `ideal` contact: the site's depth at which the constraint is met exactly.
    pub preload: Option<f64>,
    /// Of `regularized` contact: the force at rest at this depth.
    pub elastic: Option<f64>,
}

impl Shift {
    /// Turns a solved touch's depth into the true one. Tells whether it is `ideal` and was hit at speed,
    /// and whether it is as it should be.
    pub fn undo(&self, stage: &Stage, solved: &mut State, index: usize) -> (bool, bool) {
        let (model, State { touches, motion, .. }) = (stage.model, solved);
        let (touch, loaded) = (&mut touches[index], !motion.forces[index].vanishes());
        let miss = self.preload.map(|preload| touch.at.depth - preload);
        touch.at.depth -= self.offset;
        let Some(miss) = miss else { return (false, true) };
        let thickness = model.bodies[touch.bodies[0] as usize].thickness;
        let is_new = loaded && touch.last_force(&stage.base.motion).vanishes();
        // The depth is linear about the expected velocities, and wrong by the square of the way from there.
        let expected =
            |node: usize| stage.ahead.map_or(Vec3::zero(), |ahead| ahead.motion.velocities[node]);
        let moving = touch
            .bodies
            .into_iter()
            .map(|body| body as usize)
            .filter(|&body| model.bodies[body].kind.is_dynamic());
        let stray: f64 = moving
            .map(|body| rms_speed(model, body, |node| motion.velocities[node] - expected(node)))
            .sum();
        let curved = (stage.step * stray).powi(2) / thickness;
        let error = if loaded { miss.abs() + curved } else { (miss + curved).min(curved) };
        (
            is_new && touch.rate * model.settings.step > STEADY * thickness,
            error <= EXACT * thickness * stage.passes.easing() || stage.aim == Aim::Instant,
        )
    }
}

/// A site of a pair, with what its law needs.
pub struct Constrained<'a, T> {
    pub context: &'a StageContext<'a>,
    pub numbers: &'a StageNumbers<'a, T>,
    pub bodies: [usize; 2],
    pub law: &'a ContactLaw<T>,
    pub mass: T,
    /// The depth where the geometry was taken, and the closing speed at the base.
    pub depth: T,
    pub rate: T,
    pub last_force: Vec3<T>,
}

/// MuJoCo's pyramid has four edges, each with a regulariser that friction scales.
pub fn regularized_mass<T: Real>(law: &ContactLaw<T>, mass: T) -> T {
    let square = law.friction.coefficient * law.friction.coefficient;
    if law.friction.pyramid.value() == 0.0 || square.value() == 0.0 {
        return mass;
    }
    mass * 2.0 / (square.at_least(T::of(1e-10)) * (square + 1.0))
}

impl<T: Real> Constrained<'_, T> {
    pub fn apply(&self, site: &mut Site<T>) -> Shift {
        let ((stiffness, depth), shift) = if self.law.model == ContactModel::Ideal {
            self.ideal(site)
        } else {
            self.regularized(site)
        };
        let offset = (depth - site.depth).value();
        (site.law, site.depth) = (NormalLaw::spring(stiffness, T::of(1.0)), depth);
        Shift { offset, ..shift }
    }

    fn regularized(&self, site: &Site<T>) -> ((T, T), Shift) {
        let (&StageContext { model, step, lead, aim, .. }, law) =
            (self.context, &self.law.constraint);
        let (mass, shortest) =
            (regularized_mass(self.law, self.mass), model.settings.shortest_time_constant());
        let pressed = self.depth.at_least(T::zero());
        let (force, slope) = law.spring(pressed, shortest);
        let shift = Shift { elastic: Some((force * mass).value()), ..Shift::default() };
        if model.settings.is_static() || aim == Aim::Still {
            return ((slope * mass, site.depth - pressed + force / slope), shift);
        }
        // Backward Euler takes the depth and its rate from the start of the step, as MuJoCo does.
        let explicit = model.settings.is_plain_euler() && aim != Aim::Instant;
        let depth = if explicit || lead == 0.0 { site.depth } else { self.depth };
        if depth.value() <= 0.0 || aim.takes_no_time() {
            return ((T::zero(), site.depth), shift);
        }
        let ([inertia, damping, stiffness], per_step) =
            (law.factors(depth, shortest), step.recip());
        let (mut force, mut slope) = (
            stiffness * site.depth - inertia * self.rate * per_step,
            inertia * per_step * per_step,
        );
        if explicit {
            force += damping * self.rate;
        } else {
            slope += damping * per_step + stiffness;
        }
        ((slope * mass, force / slope), shift)
    }

    fn ideal(&self, site: &Site<T>) -> ((T, T), Shift) {
        let (&StageContext { model, step, aim, firming, .. }, zero) = (self.context, T::zero());
        let (stiffness, load) = (
            self.mass * (FIRMNESS * firming / (step * step)),
            self.last_force.dot(site.normal).at_least(zero),
        );
        let thickness = model.bodies[self.bodies[0]].thickness;
        let touches = site.depth.value() > -CLOSED * thickness;
        let steady = self.rate.value().abs() * model.settings.step < STEADY * thickness;
        let depth = match aim {
            Aim::Instant if touches && steady => self.rate * -step,
            Aim::Instant | Aim::Still | Aim::Alignment => {
                return ((zero, site.depth), Shift::default());
            }
            Aim::Rates if load.value() > 0.0 => zero,
            Aim::Landing => site.depth + self.bounce(site).map_or(zero, |[lift, _]| lift),
            Aim::Rebound => match self.bounce(site) {
                Some([_, speed]) => speed * step,
                None => {
                    if touches {
                        zero
                    } else {
                        site.depth
                    }
                }
            },
            _ => site.depth,
        };
        let preload = load / stiffness;
        ((stiffness, depth + preload), Shift { preload: Some(preload.value()), ..Shift::default() })
    }

    /// If the site is hit within the step: its gap and its opening speed at the end, by Newton's restitution.
    fn bounce(&self, site: &Site<T>) -> Option<[T; 2]> {
        let (&StageContext { model, step, .. }, zero) = (self.context, T::zero());
        let falls = self.bodies.map(|body| {
            let (parameters, layout) = (self.numbers.parameters, &model.bodies[body]);
            let values = &parameters.bodies[body];
            if layout.kind.is_dynamic() {
                layout.restrict(0, parameters.gravity + values.force * values.mass.recip())
            } else {
                Vec3::zero()
            }
        });
        let (pull, gap) = ((falls[1] - falls[0]).dot(site.normal), (-site.depth).at_least(zero));
        let square = self.rate * self.rate + pull * gap * 2.0;
        if self.rate.value() <= 0.0 || square.value() <= 0.0 {
            return None;
        }
        let speed = square.sqrt();
        let (left, rebound) =
            (gap * -2.0 / (self.rate + speed) + step, speed * self.law.losses.restitution);
        // Bounces end, or there would be no end of them: under error control once they are too low
        // to matter, and with fixed steps once they last under two.
        let least = match model.settings.accuracy {
            Some(accuracy) => {
                (2.0 * pull.value().abs() * negligible_distance(model, self.bodies[0], accuracy))
                    .sqrt()
            }
            None => pull.value().abs() * step,
        };
        let least =
            least.max(STEADY * model.bodies[self.bodies[0]].thickness / model.settings.step);
        (left.value() >= 0.0).then(|| {
            if rebound.value() <= least {
                return [zero; 2];
            }
            [(rebound - pull * left * 0.5) * left, rebound - pull * left].map(|x| x.at_least(zero))
        })
    }
}
