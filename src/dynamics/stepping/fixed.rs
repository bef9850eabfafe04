//! Fixed steps, by the scene's integrator.

use super::stepper::{Course, Leg, Stepper};
use crate::contact::ContactModel;
use crate::dynamics::collision::Horizon;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::{BodyKind, Integrator, Model};
use crate::dynamics::results::record::Record;
use crate::dynamics::stage::{Aim, Unsolved};
use crate::dynamics::state::State;

/// A step that does not converge is halved up to this many times.
const MOST_HALVINGS: u32 = 12;
/// If it fails after this many too, friction has jammed, which no shorter step would mend.
const JAM_HALVINGS: u32 = 6;
/// Times within this share of a step or an output interval count as the same.
pub const SAME_TIME: f64 = 0.01;
/// BDF2 starts again after a step that was shorter than the next by more than this factor.
const LARGEST_RATIO: f64 = 2.1;

/// The first keyframe between two times, or else the later.
#[inline]
pub fn next_stop(model: &Model, time: f64, end: f64) -> f64 {
    let blur = SAME_TIME * model.settings.step;
    let keyframe = model.next_keyframe(time + blur);
    if keyframe < end - blur { keyframe } else { end }
}

impl Stepper {
    /// A step to `end`, in parts if a path or a drive changes its course on the way.
    #[inline]
    pub fn fixed_steps(
        &mut self,
        course: &mut Course,
        state: &mut State,
        end: f64,
        record: &mut Record,
    ) -> Result<(), Unsolved> {
        while state.time < end {
            self.fixed_step(course, state, next_stop(course.model, state.time, end), record, 0)?;
        }
        Ok(())
    }

    /// One step to `end`, in halves if it does not converge whole.
    fn fixed_step(
        &mut self,
        course: &mut Course,
        state: &mut State,
        end: f64,
        record: &mut Record,
        halvings: u32,
    ) -> Result<(), Unsolved> {
        let (model, length) = (course.model, end - state.time);
        // Times are rounded, and steps should not differ by that.
        let usual = model.settings.step;
        let step = if (length - usual).abs() < 1e-6 * usual { usual } else { length };
        let may_halve = halvings < MOST_HALVINGS;
        (course.solver.is_retry, course.solver.last_resort) =
            (halvings > 0, halvings >= JAM_HALVINGS);
        let attempt = self.attempt_fixed(course, state, step).and_then(|smooth| {
            match oversteps(model, state, &self.next, step) {
                true if may_halve => Err(Vec::new()),
                _ => Ok(smooth),
            }
        });
        match attempt {
            Ok(smooth) => {
                self.commit(model, state, end, record);
                if model.settings.integrator == Integrator::Bdf2 {
                    state.remember(smooth.then_some((step, &self.next)));
                }
                Ok(())
            }
            Err(bodies) if halvings == MOST_HALVINGS => Err(bodies),
            Err(_) => {
                record.statistics.retried_steps += 1;
                self.fixed_step(course, state, end - 0.5 * length, record, halvings + 1)?;
                self.fixed_step(course, state, end, record, halvings + 1)
            }
        }
    }

    /// Tells whether the velocities changed smoothly, so that BDF2 may carry that change on.
    #[inline(always)]
    fn attempt_fixed(
        &mut self,
        course: &mut Course,
        state: &mut State,
        step: f64,
    ) -> Result<bool, Unsolved> {
        let (model, time) = (course.model, state.time);
        state.drive(model, time, time + step);
        if let Some(bodies) = model.overspun(&state.motion, step) {
            return Err(bodies);
        }
        course.solver.struck = false;
        let (integrator, blur) = (model.settings.integrator, SAME_TIME * model.settings.step);
        let mut first_order =
            integrator == Integrator::BackwardEuler || outruns(course, state, step);
        if !first_order {
            let at_keyframe = time > state.start_time && model.is_at_keyframe(time, blur);
            let earlier = state.earlier.as_ref().filter(|earlier| {
                step <= LARGEST_RATIO * earlier.0 && !at_keyframe && !spins_far(model, state, step)
            });
            match (integrator, earlier) {
                _ if at_keyframe && model.has_jumps() => {
                    return self.impact(course, state, step, None).map(|()| false);
                }
                (Integrator::Midpoint, _) => self.midpoint(course, state, step)?,
                (Integrator::Bdf2, Some((before, earlier))) => {
                    self.bdf2(course, state, (*before, earlier), step)?
                }
                _ => self.sdirk2(course, state, step, None)?,
            }
            first_order =
                !course.solver.struck && self.solutions().any(|solved| jolts(model, solved, step));
        }
        if first_order {
            self.euler(course, state, Leg { step, end: time + step, aim: Aim::Positions })?;
        }
        if course.solver.struck {
            self.impact(course, state, step, None)?;
        }
        Ok(!first_order && !self.was_impact)
    }
}

/// Whether a body turns so far in a step that its last turn cannot be told from its orientations.
fn spins_far(model: &Model, state: &State, step: f64) -> bool {
    let mut rigid = model.bodies.iter().filter(|body| body.kind == BodyKind::Rigid);
    rigid.any(|body| state.motion.velocities[body.nodes.start + 1].norm() * step > 1.0)
}

/// Whether a step that has been solved may have let a body sink into another unopposed.
///
/// `regularized` contact acts only from the step after the bodies have met.
#[inline(always)]
fn oversteps(model: &Model, start: &State, solved: &State, step: f64) -> bool {
    let plunges = |touch: &Touch| {
        let [own, theirs] = touch.bodies.map(|body| model.bodies[body as usize].thickness);
        let before = start
            .touches
            .get(touch.previous as usize)
            .map_or(0.0, |before| before.at.depth.max(0.0));
        touch.at.depth - before > 0.5 * own.min(theirs)
            && model.law(&model.parameters, touch.bodies).model == ContactModel::Regularized
    };
    solved.turns_far_in_touch(model, step)
        || (model.has_constraints && solved.touches.iter().any(plunges))
}

/// Whether a contact throws a body back within about a step. A second-order method would overshoot
/// that, and gain energy.
fn jolts(model: &Model, solved: &State, step: f64) -> bool {
    let mut touches = solved.touches.iter().zip(&solved.motion.forces);
    touches.any(|(touch, force)| {
        let [own, theirs] = touch.bodies.map(|body| &model.bodies[body as usize]);
        let acceleration =
            solved.accelerations[own.nodes.start] - solved.accelerations[theirs.nodes.start];
        let (thrown, body) = (acceleration.dot(touch.at.normal), touch.bodies[0] as usize);
        !force.vanishes()
            && own.kind == BodyKind::Rigid
            && thrown > 2.0 * model.parameters.free_acceleration(body).norm()
            && thrown * step * step > touch.at.depth
            && !model.law(&model.parameters, touch.bodies).model.is_constraint()
    })
}

/// Whether a step would carry a body so deep into another that, seen from there, it might be through.
/// Backward Euler looks from where the bodies are, and stops it.
fn outruns(course: &mut Course, state: &State, step: f64) -> bool {
    let model: &Model = course.model;
    let thinnest = model.bodies.iter().map(|body| body.thickness).fold(f64::INFINITY, f64::min);
    let fall = |body: usize| model.fall(body, step);
    let fast = model.bodies.iter().enumerate().any(|(index, body)| {
        let speed = |node: usize| state.motion.velocities[node].norm();
        let spin =
            if body.kind == BodyKind::Soft { 0.0 } else { speed(body.nodes.start + 1) * body.arm };
        let extra = spin + fall(index).norm();
        body.points().any(|node| (speed(node) + extra) * step > 0.25 * thinnest)
    });
    let (horizon, mut touches) =
        (Horizon { travel: step, step, patches: None, ..Horizon::NOW }, Vec::new());
    if fast {
        course.solver.detector.detect(model, &state.motion, horizon, &state.touches, &mut touches);
    }
    touches.iter().any(|touch| {
        let [own, theirs] = touch.bodies.map(|body| model.bodies[body as usize].thickness);
        let [first, second] = touch.bodies.map(|body| fall(body as usize));
        // A pair that is pressed together does not fall.
        let falling = if state.presses(touch.bodies) {
            0.0
        } else {
            (second - first).dot(touch.at.normal).max(0.0)
        };
        touch.at.depth.min(0.0) + step * (touch.rate + falling) > 0.5 * own.min(theirs)
    })
}
