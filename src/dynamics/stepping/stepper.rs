//! The integrators. Each step is made of stages, and each stage is one backward-Euler minimisation.
//!
//! | method | stages |
//! | --- | --- |
//! | backward Euler | one, of the whole step |
//! | midpoint | one, of half the step, carried on as far again |
//! | BDF2 | one, of two thirds of the step, from a base that the step before extrapolates |
//! | SDIRK2 | two, of γ times the step |
//! | an impact | one for the positions and one for the velocities, from the same base |

use super::clocks::Clocks;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::results::record::Record;
use crate::dynamics::stage::fixed_point::{self, changes_of, set_changes};
use crate::dynamics::stage::passes::Passes;
use crate::dynamics::stage::{Aim, Stage, StageSolver, Unsolved};
use crate::dynamics::state::{Inputs, Motion, State};
use crate::energy::Flow;
use crate::math::{Real, Vec3};

pub const GAMMA: f64 = 1.0 - std::f64::consts::FRAC_1_SQRT_2;
/// The second stage starts from the velocities v₀ + BETA (v₁ − v₀).
const BETA: f64 = (1.0 - GAMMA) / GAMMA;
/// The share of the usual step in which the forces of an instant are found.
const BRIEF: f64 = 1e-4;

/// What the stages of a step share.
pub struct Course<'a> {
    pub model: &'a Model,
    pub solver: &'a mut StageSolver,
    pub inputs: &'a Inputs,
}

/// A stage's length, the time at its end, and what its constraints aim at.
#[derive(Clone, Copy)]
pub struct Leg {
    pub step: f64,
    pub end: f64,
    pub aim: Aim,
}

/// The clocks, and the states whose jump corrections a stage's base has, with their weights.
type Jumps<'a> = (&'a Clocks<'a>, &'a [(&'a State, f64)]);

#[derive(Clone, Debug)]
pub struct Stepper {
    /// The step's start on the impacts' clocks, and each stage's base and prediction.
    start: State,
    base: State,
    ahead: State,
    /// The solution of the first of two stages, and the step's end.
    pub first: State,
    pub next: State,
    /// For how long the forces of each of those two act.
    durations: [f64; 2],
    flow: Flow,
    /// Whether the step was an impact. `first` then has its mean forces, which are impulses.
    pub was_impact: bool,
}

impl Course<'_> {
    /// Solves a stage, in as many passes as it needs. Its geometry is first taken at `ahead` if that is `predicted`.
    #[inline(always)]
    fn solve(
        &mut self,
        Leg { step, end, aim }: Leg,
        base: &mut State,
        (ahead, predicted): (&mut State, bool),
        jumps: Option<Jumps>,
        next: &mut State,
    ) -> Result<Flow, Unsolved> {
        let (model, inputs) = (self.model, self.inputs);
        let mut next_pass = Some(Passes::first(model, self.solver.is_retry));
        while let Some(passes) = next_pass {
            if !passes.is_first() {
                ahead.copy_from(next);
                if model.has_ideal {
                    base.take_forces(next);
                }
            }
            let expected = (predicted || !passes.is_first()).then_some(&*ahead);
            self.solver.solve(
                &Stage { model, step, end, aim, base, ahead: expected, inputs, passes },
                next,
            )?;
            if let Some((clocks, before)) = jumps {
                // Velocities are blended without their jump corrections, so the old ones are taken out.
                match expected.filter(|_| !passes.is_first()) {
                    Some(ahead) => clocks.add_jumps(ahead, -1.0, base),
                    None => before
                        .iter()
                        .for_each(|(state, weight)| clocks.add_jumps(state, -weight, base)),
                }
                clocks.add_jumps(next, 1.0, base);
            }
            let stage = Stage { model, step, end, aim, base, ahead: expected, inputs, passes };
            let clocks = jumps.map(|jumps| jumps.0);
            self.solver.differentiate(&stage, next, clocks)?;
            next_pass = self.solver.next_pass(&stage, next)?;
            match next_pass {
                Some(_) if passes.restrained => self.solver.restraint.apply(&stage, next),
                None if passes.are_many()
                    && model.has_patches
                    && !fixed_point::is_near(model, ahead, next) =>
                {
                    fixed_point::solve(model, changes_of(base), |changes| {
                        set_changes(ahead, changes);
                        ahead.advance_from(base, model, step);
                        let stage = Stage {
                            model,
                            step,
                            end,
                            aim,
                            base,
                            ahead: Some(ahead),
                            inputs,
                            passes,
                        };
                        self.solver.differentiate(&stage, next, clocks).map(|()| changes_of(next))
                    })?;
                }
                _ => {}
            }
        }
        Ok(self.solver.flow)
    }

    /// The same with the geometry where the velocities of `lead` would take the base.
    fn solve_ahead(
        &mut self,
        leg: Leg,
        [base, ahead]: [&mut State; 2],
        lead: &State,
        jumps: Option<Jumps>,
        next: &mut State,
    ) -> Result<Flow, Unsolved> {
        base.drive(self.model, leg.end - leg.step, leg.end);
        ahead.blend_velocities(lead, lead, 0.0);
        ahead.drive(self.model, leg.end - leg.step, leg.end);
        ahead.advance_from(base, self.model, leg.step);
        self.solve(leg, base, (ahead, true), jumps, next)
    }
}

/// Moves `base` on by `weight` times the way that it has come from `earlier`.
fn extrapolate<T: Real>(model: &Model, base: &mut Motion<T>, earlier: &Motion<T>, weight: f64) {
    let further = |now: &mut Vec3<T>, before: Vec3<T>| *now += (*now - before).scaled(weight);
    for (index, body) in model.bodies.iter().enumerate().filter(|(_, body)| body.kind.is_dynamic())
    {
        body.points().for_each(|node| further(&mut base.positions[node], earlier.positions[node]));
        body.nodes
            .clone()
            .for_each(|node| further(&mut base.velocities[node], earlier.velocities[node]));
        if body.kind == BodyKind::Rigid {
            let now = base.orientations[index];
            let turn = (now * earlier.orientations[index].inverse()).rotation_vector();
            base.orientations[index] = now.turned(turn.scaled(weight));
        }
    }
}

impl Stepper {
    pub fn new(state: &State) -> Self {
        let [start, base, ahead, first, next] = [(); 5].map(|()| state.clone());
        Self {
            start,
            base,
            ahead,
            first,
            next,
            durations: [0.0; 2],
            flow: Flow::default(),
            was_impact: false,
        }
    }

    #[inline(always)]
    fn conclude(&mut self, durations: [f64; 2], flows: &[(f64, Flow)]) {
        (self.durations, self.flow, self.was_impact) = (durations, Flow::default(), false);
        flows.iter().for_each(|(weight, flow)| self.flow.add(*weight, *flow));
    }

    /// Those of the last step's stages.
    pub fn solutions(&self) -> impl Iterator<Item = &State> {
        [&self.first, &self.next]
            .into_iter()
            .zip(self.durations)
            .filter(|(_, duration)| *duration > 0.0)
            .map(|solved| solved.0)
    }

    /// One stage from a state whose scripted bodies are ready for it.
    #[inline]
    pub fn euler(
        &mut self,
        course: &mut Course,
        state: &mut State,
        leg: Leg,
    ) -> Result<(), Unsolved> {
        // Passes of `ideal` contact change their base.
        let base = if course.model.has_ideal {
            self.base.copy_from(state);
            &mut self.base
        } else {
            state
        };
        let flow = course.solve(leg, base, (&mut self.ahead, false), None, &mut self.next)?;
        self.conclude([0.0, leg.step], &[(1.0, flow)]);
        Ok(())
    }

    pub fn midpoint(
        &mut self,
        course: &mut Course,
        state: &State,
        step: f64,
    ) -> Result<(), Unsolved> {
        let Self { base, ahead, next, .. } = self;
        let leg = Leg { step: 0.5 * step, end: state.time + 0.5 * step, aim: Aim::Midpoint };
        base.copy_from(state);
        let flow = course.solve_ahead(leg, [base, ahead], state, None, next)?;
        next.advance_from(base, course.model, step);
        ahead.blend_velocities(base, next, 2.0);
        next.blend_velocities(ahead, ahead, 0.0);
        self.conclude([0.0, step], &[(2.0, flow)]);
        Ok(())
    }

    /// With the state that was `before` ago.
    pub fn bdf2(
        &mut self,
        course: &mut Course,
        state: &State,
        (before, earlier): (f64, &State),
        step: f64,
    ) -> Result<(), Unsolved> {
        let (Self { base, ahead, next, .. }, ratio) = (&mut *self, step / before);
        let (weight, share) =
            (ratio * ratio / (1.0 + 2.0 * ratio), (1.0 + ratio) / (1.0 + 2.0 * ratio));
        base.copy_from(state);
        extrapolate(course.model, &mut base.motion, &earlier.motion, weight);
        for (base, earlier) in base.tangents.iter_mut().zip(&earlier.tangents) {
            extrapolate(course.model, base, earlier, weight);
        }
        let leg = Leg { step: share * step, end: state.time + step, aim: Aim::Positions };
        let flow = course.solve_ahead(leg, [base, ahead], state, None, next)?;
        self.conclude([0.0, step], &[(share.recip(), flow)]);
        Ok(())
    }

    /// The first stage holds constraints by their rates, and the second by their positions. Were
    /// both by positions, a joint's velocity would be of first order and its force of none.
    pub fn sdirk2(
        &mut self,
        course: &mut Course,
        state: &State,
        length: f64,
        clocks: Option<&Clocks>,
    ) -> Result<(), Unsolved> {
        self.align(state, clocks);
        let (Self { start, base, ahead, first, next, .. }, step) = (&mut *self, GAMMA * length);
        base.copy_from(start);
        let (leg, before) =
            (Leg { step, end: state.time + step, aim: Aim::Rates }, [(&*start, 1.0)]);
        let early =
            course.solve_ahead(leg, [base, ahead], start, clocks.zip(Some(&before[..])), first)?;

        base.copy_from(first);
        base.advance_from(start, course.model, length - step);
        base.blend_velocities(start, first, BETA);
        let leg = Leg { step, end: state.time + length, aim: Aim::Positions };
        let before = [(&*start, 1.0 - BETA), (&*first, BETA)];
        let late =
            course.solve_ahead(leg, [base, ahead], first, clocks.zip(Some(&before[..])), next)?;
        self.conclude([length - step, step], &[(BETA, early), (1.0, late)]);
        Ok(())
    }

    /// A first-order step in which velocities may jump: at an `ideal` contact, a joint's limit, or a
    /// corner of a path that a joint follows.
    pub fn impact(
        &mut self,
        course: &mut Course,
        state: &State,
        step: f64,
        clocks: Option<&Clocks>,
    ) -> Result<(), Unsolved> {
        self.align(state, clocks);
        let (Self { start, base, ahead, first, next, .. }, end) = (&mut *self, state.time + step);
        start.drive(course.model, state.time, end);
        let (mut flow, before) = (Flow::default(), [(&*start, 1.0)]);
        for (aim, solution) in [(Aim::Landing, &mut *next), (Aim::Rebound, &mut *first)] {
            base.copy_from(start);
            flow = course.solve(
                Leg { step, end, aim },
                base,
                (ahead, false),
                clocks.zip(Some(&before[..])),
                solution,
            )?;
        }
        next.blend_velocities(first, first, 0.0);
        next.time = end;
        Self::find_forces(course, [base, start], next, clocks)?;
        self.conclude([step, 0.0], &[(1.0, flow)]);
        self.was_impact = true;
        Ok(())
    }

    fn align(&mut self, state: &State, clocks: Option<&Clocks>) {
        self.start.copy_from(state);
        if let Some(clocks) = clocks {
            self.start.force_rates.clone_from(&state.force_rates);
            self.start.load_rates.clone_from(&state.load_rates);
            clocks.align(&mut self.start, 1.0);
        }
    }

    /// Sets the accelerations of a state, and the forces of its constraints, to those of this instant.
    fn find_forces(
        course: &mut Course,
        [base, solved]: [&mut State; 2],
        state: &mut State,
        clocks: Option<&Clocks>,
    ) -> Result<(), Unsolved> {
        let (model, step) = (course.model, BRIEF * course.model.settings.step);
        state.forget_constraint_forces(model);
        base.copy_from(state);
        base.drive(model, state.time, state.time + step);
        // One pass, so that the touches continue those of the state.
        let (end, aim, inputs) = (state.time + step, Aim::Instant, course.inputs);
        let stage =
            Stage { model, step, end, aim, base, ahead: None, inputs, passes: Passes::FIRST };
        course.solver.solve(&stage, solved)?;
        course.solver.differentiate(&stage, solved, clocks)?;
        state.take_constraint_forces(model, solved);
        Ok(())
    }

    /// Brings a state that no step led to in line with its constraints: its positions if they `stray`,
    /// then its velocities and its forces.
    pub fn assemble(
        &mut self,
        course: &mut Course,
        state: &mut State,
        stray: bool,
    ) -> Result<(), Unsolved> {
        let (Self { base, ahead, next, start, .. }, model) = (self, course.model);
        let step = BRIEF * BRIEF * BRIEF * model.settings.step;
        let aims =
            [stray.then_some(Aim::Assembly), (!model.joints.is_empty()).then_some(Aim::Alignment)];
        for aim in aims.into_iter().flatten() {
            base.copy_from(state);
            base.forget_constraint_forces(model);
            if aim == Aim::Assembly {
                base.stop();
            }
            // A drive's rate is read half a stage before this end, which then is still ahead.
            let end = if aim == Aim::Assembly {
                state.time
            } else {
                state.time + BRIEF * model.settings.step
            };
            course.solve(Leg { step, end, aim }, base, (ahead, false), None, next)?;
            if aim == Aim::Assembly {
                next.blend_velocities(state, state, 0.0);
                state.copy_from(next);
            } else {
                state.blend_velocities(next, next, 0.0);
            }
        }
        Self::find_forces(course, [base, start], state, None)
    }

    /// Makes the step that was last taken the state's. `next` is left with the state before.
    #[inline]
    pub fn commit(&mut self, model: &Model, state: &mut State, time: f64, record: &mut Record) {
        if self.durations[0] > 0.0 {
            record.add_impulses(&self.first, self.durations[0]);
        }
        state.swap_solution(&mut self.next);
        state.flow.add(1.0, self.flow);
        state.time = time;
        record.observe(model, state, self.durations[1]);
    }
}
