//! Error-controlled steps: the L-stable SDIRK2 method, whose two stages are backward-Euler steps.
//!
//! The error estimate is the difference from a first-order step, γ H (a₂ − a₁). Each body's must
//! stay under the accuracy times its speed or, in an impact, the impact's speed.
//!
//! A body that rests on a stiff contact rings at its frequency, by micrometres. Following that is
//! slow, and on a slope it would walk the body downhill. So after many short steps a long *settling*
//! step is tried, which damps the ringing. It stands if the vibration was of a negligible size.

use super::clocks::Clocks;
use super::impacts::{Lookout, impact_step, negligible_distance, slow_speed};
use super::stepper::{Course, GAMMA, Stepper};
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::results::record::Record;
use crate::dynamics::stage::Unsolved;
use crate::dynamics::state::State;
use crate::math::{Scalar, Vec3};

/// No body with corners turns by more than this angle in a step, or looking ahead would fail.
const LARGEST_TURN: f64 = 0.2;
/// A settling step is tried after this many short steps, and is this many times as long.
const SETTLE_AFTER: u32 = 50;
const SETTLING_LENGTH: f64 = 500.0;
/// A vibration's amplitude is about its error in a settling step times this many usual steps.
const SWING: f64 = 3.0;
/// Friction may give way once a step has had to shrink to this share.
const JAMMED: f64 = 1e-4;
/// A soft body's error may be this many times a rigid one's: its mesh is less accurate than that.
const SOFT_LENIENCE: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Controller {
    accuracy: f64,
    lookout: Lookout,
}

impl Controller {
    pub fn new(accuracy: f64) -> Self {
        Self { accuracy, lookout: Lookout::default() }
    }

    /// Takes one step that ends no later than `limit`.
    pub fn step(
        &mut self,
        stepper: &mut Stepper,
        course: &mut Course,
        state: &mut State,
        limit: f64,
        record: &mut Record,
    ) -> Result<(), Unsolved> {
        let model = course.model;
        // Times are rounded, so a keyframe that is all but reached counts as reached.
        let blur = 1e-12 * state.time.abs();
        let at_keyframe = model.is_at_keyframe(state.time, blur);
        let before = at_keyframe.then(|| state.motion.velocities.clone());
        let (limit, usual) =
            (limit.min(model.next_keyframe(state.time + blur)), state.control.next_step);
        let (room, mut longest) = (limit - state.time, model.settings.step);
        state.drive(model, state.time, state.time + usual.min(room));
        if let Some(before) = before {
            let after = &state.motion.velocities;
            state.control.reset_clocks(|body| {
                rms_speed(model, body as usize, |node| after[node] - before[node])
            });
        }
        for (index, body) in model.bodies.iter().enumerate() {
            let (speed, spin) =
                (speed(model, index, &state.motion.velocities), body.nodes.start + 1);
            state.control.peak_speed = state.control.peak_speed.max(speed);
            if body.kind != BodyKind::Soft && body.arm > 0.0 {
                longest = longest.min(LARGEST_TURN / state.motion.velocities[spin].norm());
            }
        }
        let end = |state: &State, step: f64| if step == room { limit } else { state.time + step };

        // Takes a step in which velocities may jump.
        let jump = |stepper: &mut Stepper,
                    course: &mut Course,
                    state: &mut State,
                    step: f64,
                    record: &mut Record| {
            stepper.impact(
                course,
                state,
                step,
                Some(&Clocks { model, control: &state.control }),
            )?;
            accept(stepper, model, state, [step, end(state, step)], record);
            Ok(())
        };

        let sudden = impact_step(model, self.accuracy);
        if at_keyframe && state.time > state.start_time && model.has_jumps() {
            return jump(stepper, course, state, sudden.min(room), record);
        }

        let short =
            usual < 0.5 * longest && state.control.impacts.iter().all(|impact| impact.gentle);
        state.control.short_steps = if short { state.control.short_steps + 1 } else { 0 };
        if state.control.short_steps > SETTLE_AFTER {
            let proposal = longest.min(SETTLING_LENGTH * usual);
            let step = fit(
                self.lookout.plan(model, course.solver, state, proposal, self.accuracy, true),
                room,
            );
            let solved = step > usual
                && attempt(stepper, course, state, step).is_ok()
                && !course.solver.struck;
            if solved
                && !rebounds(stepper)
                && self.error(stepper, model, state, step, true).0 <= 1.0
            {
                if self.error(stepper, model, state, step, false).0 <= 1.0 {
                    (state.control.next_step, state.control.short_steps) = (step, 0);
                }
                accept(stepper, model, state, [step, end(state, step)], record);
                return Ok(());
            }
            state.control.short_steps = 0;
        }

        let proposal = usual.min(longest);
        let mut step = fit(
            self.lookout.plan(model, course.solver, state, proposal, self.accuracy, false),
            room,
        );
        let (mut growth, mut rejected) = (4.0, None);
        loop {
            let mut outcome = attempt(stepper, course, state, step);
            // An impact that takes no time has a short step of its own, which has no error to tell.
            if course.solver.struck && step <= 2.0 * sudden {
                outcome = jump(stepper, course, state, step, record);
                if outcome.is_ok() {
                    return Ok(());
                }
            }
            let (error, worst) = match outcome {
                Err(_) => (100.0, 0),
                Ok(()) if course.solver.struck => (4.0, 0),
                Ok(()) => self.error(stepper, model, state, step, false),
            };
            let factor = (0.85 / error.sqrt()).clamp(0.1, growth);
            if error <= 1.0 {
                // A step that was cut short says little about how long the next can be.
                let easy = factor == growth && growth > 1.0;
                state.control.next_step =
                    (step * factor).max(if easy { proposal } else { 0.0 }).min(model.settings.step);
                accept(stepper, model, state, [step, end(state, step)], record);
                return Ok(());
            }
            // An error that does not shrink with the step is a jump: what the last step left of a
            // constraint's rate or gap. A step that expects a jump takes it out.
            let stays = |(before, longer): (f64, f64)| error > before * (step / longer).sqrt();
            if model.has_jumps()
                && outcome.is_ok()
                && !course.solver.struck
                && rejected.replace((error, step)).is_some_and(stays)
                && jump(stepper, course, state, sudden.min(0.1 * step), record).is_ok()
            {
                return Ok(());
            }
            (step, growth) = (step * factor, 1.0);
            record.statistics.retried_steps += 1;
            course.solver.last_resort = step < JAMMED * proposal;
            if step < 64.0 * f64::EPSILON * state.time.abs().max(model.settings.step * 1e-3) {
                // No step is short enough for a force that jumps. One that expects a jump crosses it.
                let unsolved =
                    outcome.err().unwrap_or_else(|| course.solver.islands.of(worst).bodies.clone());
                return jump(stepper, course, state, sudden.min(room), record)
                    .map_err(|_: Unsolved| unsolved);
            }
        }
    }

    /// The largest error of any body, over what is allowed, and that body.
    fn error(
        &self,
        Stepper { first, next, .. }: &Stepper,
        model: &Model,
        state: &State,
        step: f64,
        settling: bool,
    ) -> (f64, usize) {
        let mut worst = (0.0, 0);
        for (index, body) in
            model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
        {
            let change = |node: usize| next.accelerations[node] - first.accelerations[node];
            let error = GAMMA * step * rms_speed(model, index, change);
            let impacts = state
                .control
                .impacts
                .iter()
                .filter(|impact| impact.bodies.contains(&(index as u32)));
            let own = || {
                [state, next]
                    .map(|s| speed(model, index, &s.motion.velocities))
                    .into_iter()
                    .fold(0.0, f64::max)
            };
            let scale = impacts.map(|impact| impact.speed).reduce(f64::max).unwrap_or_else(own);
            // The position's error, H times the velocity's, is held to the body's thickness.
            let scale = scale
                .max(slow_speed(model, index, state.control.peak_speed))
                .min(body.thickness / step);
            let mut allowed = self.accuracy
                * scale
                * if body.kind == BodyKind::Soft { SOFT_LENIENCE } else { 1.0 };
            if model.has_jumps() {
                // A constraint makes up for the rounding of positions within a stage.
                let size =
                    state.motion.positions[body.nodes.start].max_abs() + body.arm + body.thickness;
                allowed += 4e3 * f64::EPSILON * size / step;
            }
            if settling && state.is_pressed(index) {
                // A body rests only under a load, and rings with forces of that size.
                let loaded = step * model.parameters.free_acceleration(index).norm();
                // The short steps show its time scale, which turns a speed into an amplitude.
                let swing = step.min(SWING * state.control.next_step);
                allowed = allowed
                    .max(loaded.min(negligible_distance(model, index, self.accuracy) / swing));
            }
            if error > worst.0 * allowed {
                worst = (error / allowed, index);
            }
        }
        worst
    }
}

fn attempt(
    stepper: &mut Stepper,
    course: &mut Course,
    state: &State,
    step: f64,
) -> Result<(), Unsolved> {
    course.solver.struck = false;
    stepper.sdirk2(
        course,
        state,
        step,
        Some(&Clocks { model: course.model, control: &state.control }),
    )
}

/// Whether a touch that pressed in the first stage has let go in the second. The second stage
/// overshoots a body that the first stopped, so a long step would then feed the vibration.
fn rebounds(stepper: &Stepper) -> bool {
    let loaded =
        |state: &State| state.motion.forces.iter().filter(|force| !force.vanishes()).count();
    loaded(&stepper.next) < loaded(&stepper.first)
}

/// Commits the step of this length to this time, with its tangents back on fixed time.
fn accept(
    stepper: &mut Stepper,
    model: &Model,
    state: &mut State,
    [step, time]: [f64; 2],
    record: &mut Record,
) {
    let Stepper { first, next, was_impact, .. } = stepper;
    next.force_rates.clear();
    next.load_rates.clear();
    if !next.tangents.is_empty() {
        if !*was_impact {
            let forces = next.touches.iter().zip(&next.motion.forces);
            next.force_rates.extend(forces.map(|(touch, force)| {
                // Passes of `ideal` contact link a touch to the pass before.
                let before = if model.has_ideal {
                    like_force(first, touch)
                } else {
                    touch.last_force(&first.motion)
                };
                if force.vanishes() {
                    *force
                } else {
                    (*force - before) * ((1.0 - GAMMA) * step).recip()
                }
            }));
            next.load_rates.clone_from(&next.motion.joints);
            for (rates, mut before) in
                next.load_rates.iter_mut().zip(state.motion.joints.iter().copied())
            {
                rates
                    .numbers()
                    .zip(before.numbers())
                    .for_each(|(now, before)| *now = (*now - *before) / step);
            }
        }
        Clocks { model, control: &state.control }.align(next, -1.0);
    }
    std::mem::swap(&mut next.force_rates, &mut state.force_rates);
    std::mem::swap(&mut next.load_rates, &mut state.load_rates);
    stepper.commit(model, state, time, record);
}

/// The force of a state's touch at the same place as another's.
fn like_force(state: &State, touch: &Touch) -> Vec3 {
    let first = state.touches.partition_point(|other| other.bodies < touch.bodies);
    let pair = state.touches[first..].iter().zip(&state.motion.forces[first..]);
    let mut pair = pair.take_while(|(other, _)| other.bodies == touch.bodies);
    pair.find(|(other, _)| other.vertex == touch.vertex && other.is_like(touch))
        .map_or(Vec3::zero(), |found| *found.1)
}

/// A step that ends within `room`, and leaves no sliver of it.
fn fit(step: f64, room: f64) -> f64 {
    if step < room && 1.5 * step > room { 0.5 * room } else { step.min(room) }
}

fn speed(model: &Model, body: usize, velocities: &[Vec3]) -> f64 {
    rms_speed(model, body, |node| velocities[node])
}

/// The root mean square, by mass, of the speeds of a body's points.
pub fn rms_speed(model: &Model, body: usize, velocity: impl Fn(usize) -> Vec3) -> f64 {
    let (values, nodes) = (&model.parameters.bodies[body], model.bodies[body].nodes.clone());
    let squared = if let Some(soft) = &values.soft {
        nodes
            .zip(&soft.masses)
            .map(|(node, mass)| mass * velocity(node).norm_squared())
            .sum::<f64>()
            / values.mass
    } else {
        let gyration = if values.mass > 0.0 {
            values.squared_gyration()
        } else {
            model.bodies[body].arm.powi(2)
        };
        velocity(nodes.start).norm_squared() + gyration * velocity(nodes.start + 1).norm_squared()
    };
    Scalar::sqrt(squared)
}
