use std::sync::Arc;
use std::time::Instant;

use super::controlled::Controller;
use super::model::{BodyId, BodyKind, Model};
use super::passes::Passes;
use super::record::{PairRecord, Record, Statistics};
use super::stage::{Stage, StageSolver, Unsolved};
use super::state::State;
use crate::energy::Energy;
use crate::error::{Error, Result, refuse};
use crate::math::Vec3;

/// A fixed step that does not converge is halved up to this many times.
const MOST_HALVINGS: u32 = 12;
/// Times within this share of a step or an output interval count as the same.
const SAME_TIME: f64 = 0.01;

/// A model in motion.
///
/// ```
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// let puck = scene.add(Body::rigid("puck", Shape::cuboid([0.1, 0.1, 0.02])).position([0.0, 0.0, 0.01]));
/// let mut simulation = scene.simulate()?;
///
/// let start = simulation.state().clone();
/// simulation.push(puck, [2.0, 0.0, 0.0], [0.0; 3])?;
/// while simulation.body(puck).position.x < 0.05 {
///     simulation.step()?;
/// }
/// simulation.restore(&start)?;
/// assert_eq!(simulation.time(), 0.0);
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Simulation {
    pub(super) model: Arc<Model>,
    pub(super) state: Box<State>,
    pub(super) solver: StageSolver,
    pub(super) record: Record,
    stepping: Stepping,
}

#[derive(Clone, Debug)]
enum Stepping {
    /// Holds the storage of the next state, and of the pass before.
    Fixed(Box<State>, Box<State>),
    Controlled(Box<Controller>),
}

/// The first time after `time` on a grid of this spacing, or `limit` if that comes about as soon.
fn next_on_grid(state: &State, spacing: f64, nearness: f64, limit: f64) -> f64 {
    let passed = ((state.time - state.start_time) / spacing + nearness) as u64;
    let next = state.start_time + (passed + 1) as f64 * spacing;
    if next > limit - nearness * spacing { limit } else { next }
}

impl Simulation {
    /// A simulation at the model's start. Pass an `Arc` to share one model between many.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        let model = model.into();
        let state = Box::new(State::start(&model));
        let stepping = match model.settings.accuracy {
            Some(accuracy) => Stepping::Controlled(Box::new(Controller::new(accuracy, &state))),
            None => Stepping::Fixed(state.clone(), state.clone()),
        };
        let (solver, record) = Default::default();
        let mut simulation = Self { model, state, solver, record, stepping };
        simulation.find_first_contacts();
        simulation
    }

    /// The model being simulated.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The simulated time, in seconds.
    pub fn time(&self) -> f64 {
        self.state.time
    }

    /// The present state. Clone it to come back to it.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Goes on from a state of this model, exactly as the run that it was taken from did.
    pub fn restore(&mut self, state: &State) -> Result<()> {
        if state.fingerprint != self.state.fingerprint {
            refuse!(
                "the state is of another model: its bodies, static poses or sensitivities differ"
            );
        }

        (*self.state).clone_from(state);

        Ok(())
    }

    /// Sets a force at the centre of mass and a torque, added to the scene's until they are set again.
    /// They are part of the state.
    pub fn push(
        &mut self,
        body: BodyId,
        force: impl Into<Vec3>,
        torque: impl Into<Vec3>,
    ) -> Result<()> {
        let (layout, loads) = (&self.model.bodies[body.0], [force.into(), torque.into()]);
        if !layout.kind.is_dynamic() || (layout.kind == BodyKind::Soft && !loads[1].vanishes()) {
            refuse!(
                "`{}` cannot take this load: forces move rigid and soft bodies, torques rigid ones",
                layout.name
            );
        }
        if !loads.iter().all(|load| load.norm_squared().is_finite()) {
            refuse!("the load on `{}` is not finite", layout.name);
        }
        self.state.pushes.resize(self.model.bodies.len(), [Vec3::zero(); 2]);
        let before = std::mem::replace(&mut self.state.pushes[body.0], loads);
        if before != loads {
            self.state.rest.disturb();
            self.state.control.reset_clocks(|_| 0.0);
            let change = (loads[0] - before[0]) * self.model.parameters.bodies[body.0].mass.recip();
            self.state.accelerations[layout.points()].iter_mut().for_each(|a| *a += change);
        }
        Ok(())
    }

    /// Takes one step. It may pass the scene's duration.
    pub fn step(&mut self) -> Result<()> {
        self.advance_while(f64::INFINITY, |_| false)
    }

    /// Steps until exactly `time`, if that is still ahead.
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        if !time.is_finite() {
            refuse!("cannot advance to the time {time}");
        }
        self.advance_while(time, |_| true)
    }

    /// Steps until the scene's duration.
    pub fn run(&mut self) -> Result<()> {
        self.run_while(|_| true)
    }

    /// Steps until the scene's duration, or until `go_on` returns false after a step.
    pub fn run_while(&mut self, go_on: impl FnMut(&Self) -> bool) -> Result<()> {
        self.advance_while(self.model.settings.duration, go_on)
    }

    /// Whether the scene's duration has been reached.
    pub fn is_finished(&self) -> bool {
        self.state.time >= self.model.settings.duration
    }

    /// Whether the scene asks for results now: at each `output_interval` and the end, or else always.
    pub fn is_output_time(&self) -> bool {
        self.model.settings.output_interval.is_none_or(|interval| {
            let count = (self.state.time - self.state.start_time) / interval;
            (count - count.round()).abs() < 1e-12 * count.max(1.0) || self.is_finished()
        })
    }

    /// Visits each energy of a backward-Euler step from the present state: its name, the energy, and
    /// the velocities that solve the step. Each island has its own. The simulation does not advance.
    ///
    /// The names are `inertia`, `loads`, `elasticity`, `pins`, `custom` and `contact`.
    ///
    /// ```
    /// use osculate::energy::check_derivatives;
    /// use osculate::{Body, Material, Scene, Shape};
    ///
    /// let mut scene = Scene::new(1.0);
    /// let jelly = Body::soft("jelly", Shape::grid([0.1; 3], [1; 3]), Material::default());
    /// scene.add(jelly.angular_velocity([0.0, 5.0, 9.0]));
    /// scene.simulate()?.for_each_energy(|name, energy, velocities| {
    ///     assert!(check_derivatives(energy, velocities, 1e-5).worst() < 1e-5, "{name}");
    /// })?;
    /// # Ok::<(), osculate::Error>(())
    /// ```
    pub fn for_each_energy(
        &self,
        mut visit: impl FnMut(&str, &mut dyn Energy, &[Vec3]),
    ) -> Result<()> {
        let (model, step) = (&*self.model, self.model.settings.step);
        let (mut solver, mut base, mut next) =
            (StageSolver::default(), self.state.clone(), self.state.clone());
        base.drive(model, self.state.time, self.state.time + step);
        let stage = Stage {
            model,
            step,
            base: &base,
            ahead: None,
            pushes: &base.pushes,
            passes: Passes::FIRST,
        };
        solver.solve(&stage, &mut next).map_err(|bodies| self.failure(&bodies))?;
        let islands = &mut solver.workspaces[..solver.islands.all().len()];
        islands.iter_mut().for_each(|island| island.for_each_energy(&mut visit));
        Ok(())
    }

    fn failure(&self, bodies: &[usize]) -> Error {
        let mut derivatives = self.state.tangents.iter().flat_map(|tangent| &tangent.velocities);
        if derivatives
            .any(|v| v.to_array().iter().any(|x| x.tangents.iter().any(|x| x.abs() > 1e100)))
        {
            return Error::Overflow { time: self.state.time };
        }
        let bodies = bodies.iter().map(|&body| self.model.bodies[body].name.clone()).collect();
        Error::NoConvergence { time: self.state.time, bodies }
    }

    /// Counts and extremes since the simulation was made.
    pub fn statistics(&self) -> Statistics {
        let rejected = if let Stepping::Controlled(controller) = &self.stepping {
            controller.rejections
        } else {
            0
        };
        let own = self.record.statistics;
        Statistics {
            newton_iterations: self.solver.iterations,
            retried_steps: own.retried_steps + rejected,
            ..own
        }
    }

    /// Every pair that has touched, with its extremes.
    pub fn pair_records(&self) -> Vec<([BodyId; 2], PairRecord)> {
        self.record.pairs()
    }

    /// The largest change so far of any one coordinate of a body's position or, if it is soft, its vertices.
    pub fn max_displacement(&self, body: BodyId) -> f64 {
        self.record.displacements[body.0]
    }

    fn advance_while(&mut self, end: f64, mut go_on: impl FnMut(&Self) -> bool) -> Result<()> {
        let (started, mut outcome) = (Instant::now(), Ok(()));
        while self.state.time < end {
            outcome = self.step_towards(end);
            if outcome.is_err() || !go_on(self) {
                break;
            }
        }
        self.record.statistics.step_seconds += started.elapsed().as_secs_f64();
        outcome.map_err(|bodies| {
            self.record.statistics.unconverged_steps += 1;
            self.failure(&bodies)
        })
    }

    #[inline]
    fn step_towards(&mut self, mut limit: f64) -> Result<(), Unsolved> {
        let settings = &self.model.settings;
        if let Some(interval) = settings.output_interval {
            limit = next_on_grid(&self.state, interval, 1e-6, limit);
        }
        let (start, on_grid) =
            (self.state.time, next_on_grid(&self.state, settings.step, SAME_TIME, limit));
        if self.state.rest.is_reached() {
            self.state.time = on_grid;
        } else {
            let (mut rest, pushes) =
                (std::mem::take(&mut self.state.rest), std::mem::take(&mut self.state.pushes));
            let outcome = if let Stepping::Controlled(controller) = &mut self.stepping {
                let outcome =
                    controller.step(&self.model, &mut self.solver, &pushes, &mut self.state, limit);
                self.record.observe(&self.model, &self.state);
                outcome
            } else {
                self.fixed_steps(on_grid, &pushes)
            };
            if outcome.is_ok() {
                rest.observe(&self.model, &self.state, self.state.time - start);
            }
            (self.state.rest, self.state.pushes) = (rest, pushes);
            outcome?;
        }
        self.record.statistics.steps += 1;
        Ok(())
    }

    /// A fixed step to `end`, in parts if a scripted body changes its course on the way.
    fn fixed_steps(&mut self, end: f64, pushes: &[[Vec3; 2]]) -> Result<(), Unsolved> {
        let blur = SAME_TIME * self.model.settings.step;
        while self.state.time < end {
            let keyframe = self.model.next_keyframe(self.state.time + blur);
            self.fixed_step(if keyframe < end - blur { keyframe } else { end }, pushes, 0)?;
        }
        Ok(())
    }

    /// One backward-Euler step to `end`, in halves if it does not converge whole.
    fn fixed_step(
        &mut self,
        end: f64,
        pushes: &[[Vec3; 2]],
        halvings: u32,
    ) -> Result<(), Unsolved> {
        let (model, state) = (&*self.model, &mut self.state);
        let Stepping::Fixed(next, earlier) = &mut self.stepping else { return Ok(()) };
        let (length, usual) = (end - state.time, model.settings.step);
        // Times are rounded, and steps should not differ by that.
        let step = if (length - usual).abs() < 1e-6 * usual { usual } else { length };
        state.drive(model, state.time, state.time + step);
        let mut solve = || {
            let mut next_pass = Some(Passes::FIRST);
            while let Some(passes) = next_pass {
                if !passes.is_first() {
                    earlier.copy_from(next);
                }
                let ahead = (!passes.is_first()).then_some(&**earlier);
                let stage = Stage { model, step, base: state, ahead, pushes, passes };
                self.solver.solve(&stage, next)?;
                self.solver.differentiate(&stage, next, None)?;
                next_pass = self.solver.next_pass(&stage, next)?;
            }
            Ok(())
        };
        match solve() {
            Ok(()) => {
                (next.time, next.start_time) = (end, state.start_time);
                std::mem::swap(state, next);
                self.record.observe(model, state);
                Ok(())
            }
            Err(bodies) if halvings == MOST_HALVINGS => Err(bodies),
            Err(_) => {
                self.record.statistics.retried_steps += 1;
                self.fixed_step(end - 0.5 * length, pushes, halvings + 1)?;
                self.fixed_step(end, pushes, halvings + 1)
            }
        }
    }
}
