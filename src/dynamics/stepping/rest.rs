//! Notices when the whole scene has come to rest, sensitivities included.
//!
//! Such a state is a fixed point of the step to within Newton's tolerance, so time can pass
//! without solving for it again.

use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::State;
use crate::math::{Lanes, Scalar, Vec3};

/// The tolerance of the test, unless the scene asks for a tighter one.
const TOLERANCE: f64 = 1e-6;
/// One still step could be the turning point of a vibration.
const STILL_STEPS: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Rest {
    still_steps: u32,
    /// For each group of tangents, the largest squared derivative of a velocity so far.
    peaks: Vec<Lanes>,
}

impl Rest {
    #[inline(always)]
    pub fn is_reached(&self) -> bool {
        self.still_steps >= STILL_STEPS
    }

    pub fn disturb(&mut self) {
        self.still_steps = 0;
    }

    /// Takes in the state at the end of a step of this length.
    ///
    /// A body is still when its speed is under the tolerance times what its loads would give it in
    /// the step, and a derivative when it is under the tolerance times the most that it has been.
    #[inline]
    pub fn observe(&mut self, model: &Model, state: &State, step: f64) {
        let tolerance = model.settings.tolerance.map_or(TOLERANCE, |given| given.min(TOLERANCE));
        let lever = |body: usize, node: usize| {
            let layout = &model.bodies[body];
            if layout.kind == BodyKind::Rigid && node > layout.nodes.start {
                layout.size()
            } else {
                1.0
            }
        };
        let scripted = model.keyframes.last().is_some_and(|last| *last > state.time - step);
        let mut still = !scripted
            && model.bodies.iter().enumerate().all(|(index, body)| match body.kind {
                BodyKind::Static | BodyKind::Scripted => true,
                BodyKind::Rigid | BodyKind::Soft => {
                    let slow = (model.parameters.free_acceleration(index) * (tolerance * step))
                        .norm_squared();
                    body.nodes.clone().all(|node| {
                        (state.motion.velocities[node] * lever(index, node)).norm_squared() <= slow
                    })
                }
            });

        self.peaks.resize(state.tangents.len(), Lanes::zero());
        for (tangent, peak) in state.tangents.iter().zip(&mut self.peaks) {
            let mut fastest = Lanes::zero();
            for (index, body) in
                model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
            {
                for node in body.nodes.clone() {
                    let speed: Vec3<Lanes> =
                        tangent.velocities[node].tangent_lanes().scaled(lever(index, node));
                    fastest = fastest.at_least(speed.norm_squared());
                }
            }
            *peak = peak.at_least(fastest);
            still &= !Lanes::any((*peak * (tolerance * tolerance)).below(fastest));
        }
        self.still_steps = if still { self.still_steps + 1 } else { 0 };
    }
}
