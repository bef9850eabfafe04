//! Starts a simulation from a state that no step led to.

use super::collision::Horizon;
use super::constraints::EXACT;
use super::model::{BodyId, BodyKind, Model};
use super::observe::body_state;
use super::parameters::Parameters;
use super::probe::{INSTANT, read_touches};
use super::simulation::Simulation;
use super::state::{Motion, NO_INPUTS, State, Touch};
use super::stepper::Course;
use crate::contact::ContactModel;
use crate::math::{Quat, Real, Vec3};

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

impl Simulation {
    /// Sets the touches and forces of a state that no step led to.
    pub(super) fn find_first_contacts(&mut self) {
        let (model, state) = (&*self.model, &mut self.state);
        state.drive(model, state.time, state.time + 1e-6 * model.settings.step);
        let horizon = Horizon::NOW;
        self.solver.detector.detect(model, &state.motion, horizon, &[], &mut state.touches);
        instant_forces(model, &model.parameters, &mut state.motion, &state.touches);
        for (motion, parameters) in state.tangents.iter_mut().zip(&model.tangents) {
            instant_forces(model, parameters, motion, &state.touches);
        }
        if model.has_jumps() || model.has_constraints {
            self.assemble();
        }
        self.open_ledger();
        self.record.displacements.resize(self.model.bodies.len(), 0.0);
        // The start of a static analysis is a guess, and no result.
        if !self.model.settings.is_static() {
            self.record.observe(&self.model, &self.state, 0.0);
        }
    }

    /// Closes the joints, parts the bodies that `ideal` contact keeps apart, and finds their forces.
    fn assemble(&mut self) {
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
        let stray = self.parted.is_some()
            || (0..model.joints.len()).any(|joint| state.time != 0.0 || gapes(joint));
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

    /// Starts again at `time` from the model's start, with some values of one body replaced.
    ///
    /// The values are as in [`BodyState::to_array`]. A soft body takes its centre's position and velocity.
    pub(crate) fn restart(&mut self, time: f64, body: BodyId, values: &[Option<f64>; 16]) {
        fn replace<T: Real>(
            model: &Model,
            parameters: &Parameters<T>,
            motion: &mut Motion<T>,
            body: usize,
            values: &[Option<f64>; 16],
        ) {
            let (old, layout) = (body_state(model, parameters, motion, body), &model.bodies[body]);
            let merged = |old: T, index: usize| values[index].map_or(old, T::of);
            let change = |old: Vec3<T>, first: usize, node: usize| {
                layout.restrict(node, Vec3::from_fn(|i| merged(old[i], first + i)) - old)
            };

            for (index, node) in layout.points().enumerate() {
                motion.positions[node] += change(old.position, 0, index);
                motion.velocities[node] += change(old.velocity, 7, index);
            }
            if layout.kind == BodyKind::Rigid {
                let orientation =
                    [0, 1, 2, 3].map(|i| merged(old.orientation.to_array()[i], 3 + i));
                motion.orientations[body] = Quat::from_array(orientation).normalised();
                let offset = |orientation| parameters.bodies[body].to_centre(orientation);
                motion.positions[layout.nodes.start] +=
                    offset(motion.orientations[body]) - offset(old.orientation);
                motion.velocities[layout.nodes.start + 1] += change(old.angular_velocity, 10, 1);
            }
        }
        let model = &*self.model;
        self.state = State { time, start_time: time, ..State::start(model) };
        replace(model, &model.parameters, &mut self.state.motion, body.0, values);
        for (tangent, parameters) in self.state.tangents.iter_mut().zip(&model.tangents) {
            replace(model, parameters, tangent, body.0, values);
        }
        self.find_first_contacts();
    }
}
