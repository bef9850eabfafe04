//! Keeps passes from going round in circles: a trust region on where patches are looked for.
//!
//! A patch knows nothing of a corner that is about to touch, so two corners can take turns for ever.
//! Between the two poses both touch, and one patch holds them.

use super::Stage;
use crate::dynamics::model::BodyKind;
use crate::dynamics::state::State;
use crate::math::Vec3;
use crate::solver::dot;

/// A move may be this many times as long as the one before, if it turns back and if it goes on.
const BACK: f64 = 0.5;
const ON: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct Restraint {
    /// Of each rigid body's velocity and spin, as speeds of its points.
    last_move: Vec<Vec3>,
}

impl Restraint {
    /// Draws a pass's solution back towards what the pass expected, if it has gone too far.
    /// That of the first pass only sets the length for the next.
    pub fn apply(&mut self, stage: &Stage, solved: &mut State) {
        let expected = stage.ahead.unwrap_or(stage.base);
        let rigid = stage.model.bodies.iter().filter(|body| body.kind == BodyKind::Rigid);
        let moves = rigid.flat_map(|body| {
            let change =
                |node: usize| solved.motion.velocities[node] - expected.motion.velocities[node];
            [change(body.nodes.start), change(body.nodes.start + 1) * body.arm]
        });
        let before = std::mem::replace(&mut self.last_move, moves.collect());
        if stage.passes.is_first() {
            return;
        }
        let now = &mut self.last_move;
        let allowed = if dot(&before, now) < 0.0 { BACK } else { ON };
        let share = allowed * (dot(&before, &before) / dot(now, now)).sqrt();
        if 0.0 < share && share < 1.0 {
            now.iter_mut().for_each(|change| *change = *change * share);
            solved.blend_velocities(expected, &solved.clone(), share);
            solved.advance_from(stage.base, stage.model, stage.step);
        }
    }
}
