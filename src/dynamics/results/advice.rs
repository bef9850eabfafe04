//! Tells where fixed steps were too long for an impact.

use std::f64::consts::TAU;

use super::probe::read_touches;
use crate::contact::ContactModel;
use crate::dynamics::model::{BodyId, BodyKind, Integrator};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::stepping::impacts::{moving_mass, slow_speed, spring_of};

/// A pair whose hardest impact took too few steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CoarseImpact {
    /// The pair.
    pub bodies: [BodyId; 2],
    /// The speed at which they met.
    pub speed: f64,
    /// √(k/m)/2π, with k the slope of the force at the deepest. The impact lasts about half a period.
    pub frequency: f64,
    /// A tenth of the period: the longest step that sees the impact at all.
    pub resolving_step: f64,
    /// The step at which the scene's integrator takes about 1 % from the rebound.
    pub accurate_step: f64,
}

impl Simulation {
    /// The pairs of rigid bodies whose rebound the fixed steps have spoilt by over 10 %, hardest impact first.
    pub fn coarse_impacts(&self) -> Vec<CoarseImpact> {
        let (model, settings) = (&*self.model, &self.model.settings);
        // An impact of N steps loses π²/2N under backward Euler.
        let [enough, accurate] = if settings.integrator == Integrator::BackwardEuler {
            [50.0, 500.0]
        } else {
            [5.0, 25.0]
        };
        let hits =
            self.record.hits().filter(|_| settings.accuracy.is_none() && !settings.is_static());
        let hits = hits.filter(|hit| {
            let body = hit.touch.bodies[0] as usize;
            let falls = 3.0 * settings.step * model.parameters.free_acceleration(body).norm();
            model.bodies[body].kind == BodyKind::Rigid
                && hit.speed > slow_speed(model, body, 0.0).max(falls)
                && model.law(&model.parameters, hit.touch.bodies).model != ContactModel::Ideal
        });
        let hits = Vec::from_iter(hits);
        let touches = Vec::from_iter(hits.iter().map(|hit| hit.touch));
        let springs =
            read_touches(model, &model.parameters, &self.state.motion, &touches, |pair, touch| {
                spring_of(model, pair, touch)
            });
        let impacts = hits.into_iter().zip(springs).map(|(hit, mut spring)| {
            if !model.law(&model.parameters, hit.touch.bodies).makes_patches() {
                spring.stiffness *= hit.points as f64;
            }
            let mass = moving_mass(model, &hit.touch);
            let frequency =
                (spring.force(spring.stopping_depth(mass, hit.speed), 0.0, 0.0).1 / mass).sqrt()
                    / TAU;
            CoarseImpact {
                bodies: hit.touch.bodies.map(|body| BodyId(body as usize)),
                speed: hit.speed,
                frequency,
                resolving_step: 0.1 / frequency,
                accurate_step: 0.5 / (frequency * accurate),
            }
        });
        let mut coarse: Vec<_> = impacts
            .filter(|impact| 2.0 * impact.frequency * enough * settings.step > 1.0)
            .collect();
        coarse.sort_by(|a, b| b.speed.total_cmp(&a.speed).then(a.bodies.cmp(&b.bodies)));
        coarse
    }
}
