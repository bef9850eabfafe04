//! Error-controlled steps: the L-stable SDIRK2 method, whose two stages are backward-Euler steps.
//!
//! The error estimate is the difference from a first-order step, γ H (a₂ − a₁). Each body's must
//! stay under the accuracy times its speed or, in an impact, the impact's speed.
//!
//! A body that rests on a stiff contact rings at its frequency, by micrometres. Following that is
//! slow, and on a slope it would walk the body downhill. So after many short steps a long *settling*
//! step is tried, which damps the ringing. It stands if the vibration was of a negligible size.

use super::clocks::Clocks;
use super::impacts::{Lookout, negligible_distance, slow_speed};
use super::model::{BodyKind, Model};
use super::passes::Passes;
use super::stage::{Stage, StageSolver, Unsolved};
use super::state::State;
use crate::math::{Scalar, Vec3};

const GAMMA: f64 = 1.0 - std::f64::consts::FRAC_1_SQRT_2;
/// The second stage starts from the velocities v₀ + BETA (v₁ − v₀).
const BETA: f64 = (1.0 - GAMMA) / GAMMA;
/// No body with corners turns by more than this angle in a step, or looking ahead would fail.
const LARGEST_TURN: f64 = 0.2;
/// A settling step is tried after this many short steps, and is this many times as long.
const SETTLE_AFTER: u32 = 50;
const SETTLING_LENGTH: f64 = 500.0;
/// A vibration's amplitude is about its error in a settling step times this many usual steps.
const SWING: f64 = 3.0;
/// A soft body's error may be this many times a rigid one's: its mesh is less accurate than that.
const SOFT_LENIENCE: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Controller {
    accuracy: f64,
    lookout: Lookout,
    /// The step's start on the impacts' clocks, each stage's base and prediction, and their solutions.
    start: State,
    base: State,
    ahead: State,
    first: State,
    second: State,
    pub rejections: u64,
}

impl Controller {
    pub fn new(accuracy: f64, state: &State) -> Self {
        let [start, base, ahead, first, second] = [(); 5].map(|()| state.clone());
        Self {
            accuracy,
            lookout: Lookout::default(),
            start,
            base,
            ahead,
            first,
            second,
            rejections: 0,
        }
    }

    /// Takes one step that ends no later than `limit`.
    pub fn step(
        &mut self,
        model: &Model,
        solver: &mut StageSolver,
        pushes: &[[Vec3; 2]],
        state: &mut State,
        limit: f64,
    ) -> Result<(), Unsolved> {
        // Times are rounded, so a keyframe that is all but reached counts as reached.
        let blur = 1e-12 * state.time.abs();
        let at_keyframe = model.next_keyframe(state.time - blur) <= state.time + blur;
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

        let short =
            usual < 0.5 * longest && state.control.impacts.iter().all(|impact| impact.gentle);
        state.control.short_steps = if short { state.control.short_steps + 1 } else { 0 };
        if state.control.short_steps > SETTLE_AFTER {
            let proposal = longest.min(SETTLING_LENGTH * usual);
            let step =
                fit(self.lookout.plan(model, solver, state, proposal, self.accuracy, true), room);
            let solved = step > usual && self.attempt(model, solver, pushes, state, step).is_ok();
            if solved && !self.rebounds() && self.error(model, state, step, true).0 <= 1.0 {
                if self.error(model, state, step, false).0 <= 1.0 {
                    (state.control.next_step, state.control.short_steps) = (step, 0);
                }
                self.accept(model, state, step, end(state, step));
                return Ok(());
            }
            state.control.short_steps = 0;
        }

        let proposal = usual.min(longest);
        let mut step =
            fit(self.lookout.plan(model, solver, state, proposal, self.accuracy, false), room);
        let mut growth = 4.0;
        loop {
            let outcome = self.attempt(model, solver, pushes, state, step);
            let (error, worst) =
                if outcome.is_ok() { self.error(model, state, step, false) } else { (100.0, 0) };
            let factor = (0.85 / error.sqrt()).clamp(0.1, growth);
            if error <= 1.0 {
                // A step that was cut short says little about how long the next can be.
                let easy = factor == growth && growth > 1.0;
                state.control.next_step =
                    (step * factor).max(if easy { proposal } else { 0.0 }).min(model.settings.step);
                self.accept(model, state, step, end(state, step));
                return Ok(());
            }
            (step, growth) = (step * factor, 1.0);
            self.rejections += 1;
            if step < 64.0 * f64::EPSILON * state.time.abs().max(model.settings.step * 1e-3) {
                return outcome.and_then(|()| Err(solver.islands.of(worst).bodies.clone()));
            }
        }
    }

    fn attempt(
        &mut self,
        model: &Model,
        solver: &mut StageSolver,
        pushes: &[[Vec3; 2]],
        state: &State,
        length: f64,
    ) -> Result<(), Unsolved> {
        let Self { start, base, ahead, first, second, .. } = self;
        let (clocks, step) = (Clocks { model, control: &state.control }, GAMMA * length);
        start.copy_from(state);
        start.force_rates.clone_from(&state.force_rates);
        clocks.align(start, 1.0);

        // `lead` has the velocities that predict the stage. Velocities are blended without their
        // jump corrections, so those of `before` are taken out and the stage's own is put in.
        let mut run = |base: &mut State,
                       lead: &State,
                       end: f64,
                       before: &[(&State, f64)],
                       next: &mut State| {
            base.drive(model, end - step, end);
            ahead.blend_velocities(lead, lead, 0.0);
            ahead.drive(model, end - step, end);
            ahead.advance_from(base, model, step);
            let mut next_pass = Some(Passes::FIRST);
            while let Some(passes) = next_pass {
                let before = if passes.is_first() {
                    before
                } else {
                    ahead.copy_from(next);
                    &[(&*ahead, 1.0)]
                };
                solver.solve(
                    &Stage { model, step, base, ahead: Some(ahead), pushes, passes },
                    next,
                )?;
                before.iter().for_each(|(state, weight)| clocks.add_jumps(state, -weight, base));
                clocks.add_jumps(next, 1.0, base);
                let stage = Stage { model, step, base, ahead: Some(ahead), pushes, passes };
                solver.differentiate(&stage, next, Some(&clocks))?;
                next_pass = solver.next_pass(&stage, next)?;
            }
            Ok(())
        };
        base.copy_from(start);
        run(base, start, state.time + step, &[(start, 1.0)], first)?;
        base.copy_from(first);
        base.advance_from(start, model, length - step);
        base.blend_velocities(start, first, BETA);
        run(base, first, state.time + length, &[(start, 1.0 - BETA), (first, BETA)], second)
    }

    /// Whether a touch that pressed in the first stage has let go in the second. The second stage
    /// overshoots a body that the first stopped, so a long step would then feed the vibration.
    fn rebounds(&self) -> bool {
        let loaded =
            |state: &State| state.motion.forces.iter().filter(|force| !force.vanishes()).count();
        loaded(&self.second) < loaded(&self.first)
    }

    /// The largest error of any body, over what is allowed, and that body.
    fn error(&self, model: &Model, state: &State, step: f64, settling: bool) -> (f64, usize) {
        let mut worst = (0.0, 0);
        for (index, body) in
            model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
        {
            let change =
                |node: usize| self.second.accelerations[node] - self.first.accelerations[node];
            let error = GAMMA * step * rms_speed(model, index, change);
            let impacts = state
                .control
                .impacts
                .iter()
                .filter(|impact| impact.bodies.contains(&(index as u32)));
            let own = || {
                [state, &self.second]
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

    fn accept(&mut self, model: &Model, state: &mut State, step: f64, time: f64) {
        let Self { first, second, .. } = self;
        second.force_rates.clear();
        if !second.tangents.is_empty() {
            let forces = second.touches.iter().zip(&second.motion.forces);
            second.force_rates.extend(forces.map(|(touch, force)| {
                let before = touch.last_force(&first.motion);
                if force.vanishes() {
                    *force
                } else {
                    (*force - before) * ((1.0 - GAMMA) * step).recip()
                }
            }));
            Clocks { model, control: &state.control }.align(second, -1.0);
        }
        (second.time, second.start_time) = (time, state.start_time);
        std::mem::swap(&mut second.control, &mut state.control);
        std::mem::swap(second, state);
    }
}

/// A step that ends within `room`, and leaves no sliver of it.
fn fit(step: f64, room: f64) -> f64 {
    if step < room && 1.5 * step > room { 0.5 * room } else { step.min(room) }
}

fn speed(model: &Model, body: usize, velocities: &[Vec3]) -> f64 {
    rms_speed(model, body, |node| velocities[node])
}

/// The root mean square, by mass, of the speeds of a body's points.
fn rms_speed(model: &Model, body: usize, velocity: impl Fn(usize) -> Vec3) -> f64 {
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
