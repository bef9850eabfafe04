//! Starts a simulation from a state that no step led to.

use super::stepper::Course;
use crate::contact::ContactModel;
use crate::dynamics::collision::Horizon;
use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::{BodyId, BodyKind, Model};
use crate::dynamics::results::observe::{BodyState, body_state};
use crate::dynamics::results::probe::{INSTANT, read_touches};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::stage::constraints::EXACT;
use crate::dynamics::state::{Motion, NO_INPUTS, State};
use crate::error::{Result, refuse};
use crate::math::{Dual, Quat, Real, Vec3};

fn instant_forces<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &mut Motion<T>,
    touches: &[Touch],
) {
    motion.forces = read_touches(model, parameters, motion, touches, |pair, touch| {
        let (at, spring) = pair.measure(touch);
        pair.site(touch, &at, spring)
            .0
            .impulse(pair.velocity(touch, at.point, &motion.velocities), INSTANT)
            .scaled(1.0 / INSTANT)
    });
}

/// Values that replace the scene's in a body's start state, as in [`BodyState::to_array`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct BodyStart {
    pub body: BodyId,
    pub values: [Option<f64>; 16],
}

impl BodyStart {
    fn place<T: Real>(
        &self,
        model: &Model,
        parameters: &Parameters<T>,
        motion: &mut Motion<T>,
        shift: impl Fn(usize) -> T,
    ) {
        let body = self.body.0;
        let (old, layout) = (body_state(model, parameters, motion, body), &model.bodies[body]);
        let merged = |old: T, index: usize| self.values[index].map_or(old, T::of);
        let [moved, turned, sped, spun] =
            [0, 3, 6, 9].map(|first| Vec3::from_fn(|i| shift(first + i)));
        let change =
            |old: Vec3<T>, first: usize| Vec3::from_fn(|i| merged(old[i], first + i)) - old;

        let (moved, sped) = (change(old.position, 0) + moved, change(old.velocity, 7) + sped);
        for (index, node) in layout.points().enumerate() {
            motion.positions[node] += layout.restrict(index, moved);
            motion.velocities[node] += layout.restrict(index, sped);
        }
        if layout.kind == BodyKind::Rigid {
            let orientation = [0, 1, 2, 3].map(|i| merged(old.orientation.to_array()[i], 3 + i));
            motion.orientations[body] =
                Quat::from_rotation_vector(turned) * Quat::from_array(orientation).normalised();
            let offset = |orientation| parameters.bodies[body].to_centre(orientation);
            motion.positions[layout.nodes.start] +=
                offset(motion.orientations[body]) - offset(old.orientation);
            motion.velocities[layout.nodes.start + 1] +=
                layout.restrict(1, change(old.angular_velocity, 10) + spun);
        }
    }
}

impl Simulation {
    /// Sets the touches and forces of a state that no step led to, and that is `moved` from the scene's.
    pub(in crate::dynamics) fn find_first_contacts(&mut self, moved: bool) {
        let (model, state) = (&*self.model, &mut self.state);
        state.drive(model, state.time, state.time + 1e-6 * model.settings.step);
        let horizon = Horizon::NOW;
        self.solver.detector.detect(model, &state.motion, horizon, &[], &mut state.touches);
        instant_forces(model, &model.parameters, &mut state.motion, &state.touches);
        for (motion, parameters) in state.tangents.iter_mut().zip(&model.tangents) {
            instant_forces(model, parameters, motion, &state.touches);
        }
        if model.has_jumps() || model.has_constraints {
            self.assemble(moved);
        }
        self.open_ledger();
        self.open_record();
    }

    /// Starts the counts, the extremes and the pairs' sums anew, as after a [`restore`](Self::restore).
    pub fn clear_statistics(&mut self) {
        (self.record, self.solver.iterations) = Default::default();
        self.open_record();
    }

    fn open_record(&mut self) {
        self.record.displacements.resize(self.model.bodies.len(), 0.0);
        self.record.origins.clone_from(&self.state.motion.positions);
        // The start of a static analysis is a guess, and no result.
        if !self.model.settings.is_static() {
            self.record.observe(&self.model, &self.state, 0.0);
        }
    }

    /// Closes the joints, parts the bodies that `ideal` contact keeps apart, and finds their forces.
    fn assemble(&mut self, moved: bool) {
        let (model, state) = (&*self.model, &mut self.state);
        let overlaps = |touch: &&Touch| {
            touch.at.depth > EXACT * model.bodies[touch.bodies[0] as usize].thickness
                && model.law(&model.parameters, touch.bodies).model == ContactModel::Ideal
        };
        self.parted = state
            .touches
            .iter()
            .filter(overlaps)
            .map(|touch| (touch.at.depth, touch.bodies))
            .reduce(|a, b| if b.0 > a.0 { b } else { a });
        let gapes = |joint: usize| {
            model.joint_state(&model.parameters, &state.motion, joint).error
                > EXACT * model.joints[joint].length
        };
        let stray =
            self.parted.is_some() || (0..model.joints.len()).any(|joint| moved || gapes(joint));
        if model.settings.is_static() && !stray {
            return;
        }
        let mut course = Course { model, solver: &mut self.solver, inputs: &NO_INPUTS };
        // What cannot be assembled cannot be stepped either, and the first step says so.
        _ = self.stepper.assemble(&mut course, state, stray);
    }

    /// The deepest overlap that `ideal` contact has undone at the start, and its pair.
    pub fn parted_at_start(&self) -> Option<(f64, [BodyId; 2])> {
        self.parted.map(|(depth, bodies)| (depth, bodies.map(|body| BodyId(body as usize))))
    }

    /// Starts again at time zero, with these bodies in these states and the others as in the scene.
    ///
    /// The states' forces are passed over. A soft body takes its centre's position and velocity.
    pub fn start_from(&mut self, states: &[(BodyId, BodyState)]) -> Result<()> {
        for (body, state) in states {
            let (name, numbers) = (self.model.name(*body), state.to_array());
            if !self.model.kind(*body).is_dynamic() {
                refuse!("`{name}` is not moved by forces, so it cannot be given a start state");
            }
            if !numbers.iter().all(|x| x.abs() < 1e20)
                || numbers[3..7].iter().all(|x| x.abs() < 1e-20)
            {
                refuse!(
                    "the start state of `{name}` needs finite numbers, and an orientation that is not all zeros"
                );
            }
        }
        let starts = states
            .iter()
            .map(|(body, state)| BodyStart { body: *body, values: state.to_array().map(Some) });
        self.restart(0.0, &starts.collect::<Vec<_>>(), |_, _, _| Dual::default());
        Ok(())
    }

    /// The same at any time. `shift(start, component, group)` is added to the twelve components of
    /// position, rotation, velocity and spin, with its derivatives in that group of tangents.
    pub(crate) fn restart(
        &mut self,
        time: f64,
        starts: &[BodyStart],
        shift: impl Fn(usize, usize, usize) -> Dual,
    ) {
        let model = &*self.model;
        self.state = State { time, start_time: time, ..State::start(model) };
        for (index, start) in starts.iter().enumerate() {
            start.place(model, &model.parameters, &mut self.state.motion, |component| {
                shift(index, component, 0).value
            });
            for (group, tangent) in self.state.tangents.iter_mut().enumerate() {
                start.place(model, &model.tangents[group], tangent, |component| {
                    shift(index, component, group)
                });
            }
        }
        (self.record, self.solver.iterations) = Default::default();
        self.find_first_contacts(time != 0.0 || !starts.is_empty());
    }
}
