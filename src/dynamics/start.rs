//! Starts a simulation from a state that no step led to.

use super::collision::Horizon;
use super::model::{BodyId, BodyKind, Model};
use super::observe::body_state;
use super::parameters::Parameters;
use super::probe::{INSTANT, read_touches};
use super::simulation::Simulation;
use super::state::{Motion, State, Touch};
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
        let (model, state) = (&*self.model, &mut *self.state);
        state.drive(model, state.time, state.time + 1e-6 * model.settings.step);
        let horizon = Horizon::NOW;
        self.solver.detector.detect(model, &state.motion, horizon, &[], &mut state.touches);
        instant_forces(model, &model.parameters, &mut state.motion, &state.touches);
        for (motion, parameters) in state.tangents.iter_mut().zip(&model.tangents) {
            instant_forces(model, parameters, motion, &state.touches);
        }
        self.record.observe(model, state);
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
                let change = Vec3::from_fn(|i| merged(old[i], first + i)) - old;
                layout.free.get(node).map_or(change, |free| change.times(Vec3::of(*free)))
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
        *self.state = State { time, start_time: time, ..State::start(model) };
        replace(model, &model.parameters, &mut self.state.motion, body.0, values);
        for (tangent, parameters) in self.state.tangents.iter_mut().zip(&model.tangents) {
            replace(model, parameters, tangent, body.0, values);
        }
        self.find_first_contacts();
    }
}
