use std::sync::Arc;
use std::time::Instant;

use super::model::{Analysis, BodyId, BodyKind, Model};
use super::results::record::{PairRecord, Record, Statistics};
use super::stage::passes::Passes;
use super::stage::{Aim, Stage, StageSolver};
use super::state::State;
use super::stepping::controlled::Controller;
use super::stepping::fixed::SAME_TIME;
use super::stepping::statics::Unbalanced;
use super::stepping::stepper::{Course, Stepper};
use crate::energy::Energy;
use crate::error::{Error, Result, refuse};
use crate::math::Vec3;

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
    pub(super) state: State,
    pub(super) solver: StageSolver,
    pub(super) record: Record,
    pub(super) stepper: Box<Stepper>,
    /// See [`parted_at_start`](Self::parted_at_start).
    pub(super) parted: Option<(f64, [u32; 2])>,
    controller: Option<Controller>,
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
        let state = State::start(&model);
        let (stepper, controller) =
            (Box::new(Stepper::new(&state)), model.settings.accuracy.map(Controller::new));
        let (solver, record, parted) = Default::default();
        let mut simulation = Self { model, state, solver, record, stepper, parted, controller };
        simulation.find_first_contacts(false);
        simulation
    }

    /// The model being simulated.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The simulated time.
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
        self.record.end_rest(&self.state);
        self.state.clone_from(state);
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
        self.state.inputs.pushes.resize(self.model.bodies.len(), [Vec3::zero(); 2]);
        let before = std::mem::replace(&mut self.state.inputs.pushes[body.0], loads);
        if before != loads {
            self.state.disturb();
            let change = (loads[0] - before[0]) * self.model.parameters.bodies[body.0].mass.recip();
            self.state.accelerations[layout.points()].iter_mut().for_each(|a| *a += change);
        }
        Ok(())
    }

    /// Takes one step. It may pass the scene's duration. In a static analysis the first finds the
    /// equilibrium at the start, and so does the first after a load has changed.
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
        self.state.time >= self.model.settings.duration && !self.needs_balance()
    }

    /// Whether a static analysis has yet to find the present equilibrium.
    pub(crate) fn needs_balance(&self) -> bool {
        self.model.settings.is_static() && !self.state.balanced
    }

    /// Whether the scene asks for results now: at each `output_interval` and the end, or else always.
    pub fn is_output_time(&self) -> bool {
        !self.needs_balance()
            && self.model.settings.output_interval.is_none_or(|interval| {
                let count = (self.state.time - self.state.start_time) / interval;
                (count - count.round()).abs() < 1e-12 * count.max(1.0) || self.is_finished()
            })
    }

    /// Visits each energy of a backward-Euler step from the present state: its name, the energy, and
    /// the velocities that solve the step. Each island has its own. The simulation does not advance.
    ///
    /// The names are `inertia`, `loads`, `elasticity`, `pins`, `custom`, `joints` and `contact`.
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
            end: self.state.time + step,
            aim: Aim::Positions,
            ahead: None,
            inputs: &base.inputs,
            passes: Passes::FIRST,
        };
        solver.solve(&stage, &mut next).map_err(|bodies| self.failure(&bodies))?;
        let islands = &mut solver.workspaces[..solver.islands.all().len()];
        islands.iter_mut().for_each(|island| island.for_each_energy(&mut visit));
        Ok(())
    }

    fn failure(&self, bodies: &[usize]) -> Error {
        let (model, time) = (&*self.model, self.state.time / self.model.units.time.in_si_unit());
        let mut derivatives = self.state.tangents.iter().flat_map(|tangent| &tangent.velocities);
        if derivatives
            .any(|v| v.to_array().iter().any(|x| x.tangents.iter().any(|x| x.abs() > 1e100)))
        {
            return Error::Overflow { time };
        }
        let unyielding =
            model.joints.iter().zip(&model.parameters.joints).filter(|(joint, values)| {
                let exact = values
                    .drive
                    .as_ref()
                    .is_some_and(|drive| drive.gains.is_none() && drive.max_force.is_none());
                exact && joint.moving(model).any(|body| bodies.contains(&body))
            });
        let joints: Vec<_> = unyielding.map(|(joint, _)| joint.name.clone()).collect();
        if !joints.is_empty() {
            return Error::Jammed { time, joints };
        }
        Error::NoConvergence {
            time,
            bodies: bodies.iter().map(|&body| model.bodies[body].name.clone()).collect(),
        }
    }

    fn imbalance(&self, cause: Unbalanced) -> Error {
        let at = || format!("t = {} {}", self.state.time, self.model.units.time.symbol());
        match cause {
            Unbalanced::Unsolved(bodies) => self.failure(&bodies),
            Unbalanced::Moving(body) => Error::NoEquilibrium(format!(
                "no equilibrium at {}: `{}` keeps moving; is it held against its loads?",
                at(),
                self.model.bodies[body].name
            )),
            Unbalanced::Marginal(path) => Error::NoEquilibrium(format!(
                "the equilibrium at {} has no sensitivity to `{}`: any change of that sets a body moving",
                at(),
                self.model.wrt[path]
            )),
        }
    }

    /// Counts and extremes since the simulation was made.
    pub fn statistics(&self) -> Statistics {
        Statistics { newton_iterations: self.solver.iterations, ..self.record.statistics }
    }

    /// Every pair that has touched, with its extremes.
    pub fn pair_records(&self) -> Vec<([BodyId; 2], PairRecord)> {
        let mut record = self.record.clone();
        record.end_rest(&self.state);
        record.pairs()
    }

    /// The largest change so far of any one coordinate of a body's position or, if it is soft, its vertices.
    pub fn max_displacement(&self, body: BodyId) -> f64 {
        self.record.displacements[body.0]
    }

    /// Steps until exactly `end`, or until `go_on` returns false after a step.
    pub(crate) fn advance_while(
        &mut self,
        end: f64,
        mut go_on: impl FnMut(&Self) -> bool,
    ) -> Result<()> {
        let (started, mut outcome) = (Instant::now(), Ok(()));
        while self.state.time < end || self.needs_balance() {
            outcome = self.step_towards(end);
            if outcome.is_err() || !go_on(self) {
                break;
            }
        }
        self.record.statistics.step_seconds += started.elapsed().as_secs_f64();
        outcome.map_err(|cause| {
            self.record.statistics.unconverged_steps += 1;
            self.imbalance(cause)
        })
    }

    #[inline]
    fn step_towards(&mut self, mut limit: f64) -> Result<(), Unbalanced> {
        let Self { model, state, solver, record, stepper, controller, .. } = self;
        let settings = &model.settings;
        if let Some(interval) = settings.output_interval {
            limit = next_on_grid(state, interval, 1e-6, limit);
        }
        let (start, on_grid) = (state.time, next_on_grid(state, settings.step, SAME_TIME, limit));
        if state.rest.is_reached() || (settings.analysis == Analysis::Static && state.balanced) {
            (state.time, record.rested) = (on_grid, record.rested + on_grid - start);
        } else {
            record.end_rest(state);
            let inputs = std::mem::take(&mut state.inputs);
            let course = &mut Course { model, solver, inputs: &inputs };
            let outcome = match controller {
                _ if settings.is_static() => {
                    let end = if state.balanced { on_grid } else { start };
                    stepper.balance_along(course, state, end, record)
                }
                Some(controller) => controller
                    .step(stepper, course, state, limit, record)
                    .map_err(Unbalanced::Unsolved),
                None => stepper
                    .fixed_steps(course, state, on_grid, record)
                    .map_err(Unbalanced::Unsolved),
            };
            course.solver.last_resort = false;
            record.statistics.jammed_steps += u64::from(std::mem::take(&mut course.solver.jammed));
            state.inputs = inputs;
            outcome?;
            if !settings.is_static() {
                let mut rest = std::mem::take(&mut state.rest);
                rest.observe(model, state, state.time - start);
                state.rest = rest;
            }
        }
        record.statistics.steps += 1;
        Ok(())
    }
}
