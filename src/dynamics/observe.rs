//! Reading a simulation: bodies, contacts and their sensitivities, at the present time.

use super::collision::Horizon;
use super::model::{BodyId, BodyKind, Model};
use super::parameters::Parameters;
use super::simulation::Simulation;
use super::sites::Pair;
use super::state::{Motion, State, Touch, pair_ranges};
use super::terms::{Numbers, Setting};
use crate::error::{Error, Result, refuse, suggestion};
use crate::math::{Dual, NO_NODE, Quat, Real, TANGENTS, Vec3};

/// A step so short that its forces are those of the present instant.
const INSTANT: f64 = 1e-12;

/// Where a body is and how it moves, in the world frame, or the derivatives of that by a parameter.
///
/// A soft body gives its centre of mass and no rotation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct BodyState<T = f64> {
    pub position: Vec3<T>,
    pub orientation: Quat<T>,
    pub velocity: Vec3<T>,
    pub angular_velocity: Vec3<T>,
    /// The sum of all contact forces on the body.
    pub contact_force: Vec3<T>,
}

/// A pair that is in touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The force and the torque act on the first.
    pub bodies: [BodyId; 2],
    /// The centre of the contact points, weighted by their forces.
    pub point: Vec3,
    /// The net force, in newtons.
    pub force: Vec3,
    /// The net torque about `point`.
    pub torque: Vec3,
    /// The deepest overlap, in metres.
    pub penetration: f64,
}

/// The elastic contact of a body that is held still.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Probe {
    /// The energy stored in the body's contacts, in joules.
    pub energy: f64,
    /// The force on the body: minus the energy's gradient.
    pub force: Vec3,
}

/// How near a pair is at its deepest point.
#[derive(Clone, Copy, Debug)]
pub struct Separation<T> {
    pub depth: T,
    /// The closing speed there or, for a soft body, of its centre of mass.
    pub rate: T,
    /// Towards the pair's first body.
    pub normal: Vec3,
}

fn body_state<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    body: usize,
) -> BodyState<T> {
    let (nodes, values) = (model.bodies[body].nodes.clone(), &parameters.bodies[body]);
    let (positions, velocities) = (&motion.positions[nodes.clone()], &motion.velocities[nodes]);
    let (orientation, contact_force) = (motion.orientations[body], Vec3::zero());
    let Some(soft) = &values.soft else {
        let (velocity, angular_velocity) = (velocities[0], velocities[1]);
        return BodyState {
            position: positions[0],
            orientation,
            velocity,
            angular_velocity,
            contact_force,
        };
    };
    let mean = |of: &[Vec3<T>]| {
        of.iter().zip(&soft.masses).fold(Vec3::zero(), |sum, (x, mass)| sum + *x * *mass)
            * values.mass.recip()
    };
    BodyState {
        position: mean(positions),
        orientation,
        velocity: mean(velocities),
        angular_velocity: Vec3::zero(),
        contact_force,
    }
}

fn all_states<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    touches: &[Touch],
) -> Vec<BodyState<T>> {
    let mut states: Vec<_> =
        model.bodies().map(|body| body_state(model, parameters, motion, body.0)).collect();
    for (touch, force) in touches.iter().zip(&motion.forces) {
        states[touch.bodies[0] as usize].contact_force += *force;
        states[touch.bodies[1] as usize].contact_force -= *force;
    }
    states
}

fn one_state<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    touches: &[Touch],
    body: usize,
) -> BodyState<T> {
    let mut state = body_state(model, parameters, motion, body);
    for (touch, force) in touches
        .iter()
        .zip(&motion.forces)
        .filter(|(touch, _)| touch.bodies.contains(&(body as u32)))
    {
        state.contact_force += if touch.bodies[0] as usize == body { *force } else { -*force };
    }
    state
}

/// Runs `read` on each touch as it is at this instant.
fn read_touches<T: Real, R>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &Motion<T>,
    touches: &[Touch],
    read: impl Fn(&Pair<T>, &Touch) -> R,
) -> Vec<R> {
    let (mut poses, first_nodes) = (Vec::new(), &vec![NO_NODE; model.bodies.len()]);
    motion.place(model, &mut poses);
    let setting =
        Setting { model, step: INSTANT, lead: INSTANT, touches, first_nodes, pushes: &[] };
    let numbers = Numbers { parameters, base: motion, ahead: motion, poses: &poses };
    touches
        .iter()
        .map(|touch| read(&Pair::new(&setting, &numbers, touch.bodies, None), touch))
        .collect()
}

fn instant_forces<T: Real>(
    model: &Model,
    parameters: &Parameters<T>,
    motion: &mut Motion<T>,
    touches: &[Touch],
) {
    motion.forces = read_touches(model, parameters, motion, touches, |pair, touch| {
        let at = pair.measure(touch);
        pair.site(touch, &at)
            .0
            .impulse(pair.velocity(touch, at.point, &motion.velocities), INSTANT)
            .scaled(1.0 / INSTANT)
    });
}

impl BodyState {
    /// The numbers in the order of the fields, which is that of a trajectory's columns.
    pub fn to_array(&self) -> [f64; 16] {
        let (Vec3 { x, y, z }, [qw, qx, qy, qz]) = (self.position, self.orientation.to_array());
        let (v, w, f) = (self.velocity, self.angular_velocity, self.contact_force);
        [x, y, z, qw, qx, qy, qz, v.x, v.y, v.z, w.x, w.y, w.z, f.x, f.y, f.z]
    }
}

impl BodyState<Dual> {
    fn derivative(&self, index: usize) -> BodyState {
        BodyState {
            position: self.position.tangent(index),
            orientation: Quat::from_array(self.orientation.to_array().map(|x| x.tangents[index])),
            velocity: self.velocity.tangent(index),
            angular_velocity: self.angular_velocity.tangent(index),
            contact_force: self.contact_force.tangent(index),
        }
    }
}

impl Simulation {
    /// Sets the touches and forces of a state that no step led to.
    pub(super) fn find_first_contacts(&mut self) {
        let (model, state) = (&*self.model, &mut *self.state);
        state.drive(model, state.time, state.time + 1e-6 * model.settings.step);
        let horizon = Horizon { travel: 0.0, step: 0.0, boosts: &[] };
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
            let rigid = layout.kind == BodyKind::Rigid;
            for (index, node) in
                layout.nodes.clone().enumerate().take(if rigid { 1 } else { usize::MAX })
            {
                motion.positions[node] += change(old.position, 0, index);
                motion.velocities[node] += change(old.velocity, 7, index);
            }
            if rigid {
                let orientation =
                    [0, 1, 2, 3].map(|i| merged(old.orientation.to_array()[i], 3 + i));
                motion.orientations[body] = Quat::from_array(orientation).normalised();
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

    /// A body's state.
    pub fn body(&self, body: BodyId) -> BodyState {
        one_state(
            &self.model,
            &self.model.parameters,
            &self.state.motion,
            &self.state.touches,
            body.0,
        )
    }

    /// Every body's state, in the scene's order.
    pub fn bodies(&self) -> Vec<BodyState> {
        all_states(&self.model, &self.model.parameters, &self.state.motion, &self.state.touches)
    }

    /// The positions of a soft body's vertices. Other bodies have none.
    pub fn vertices(&self, body: BodyId) -> &[Vec3] {
        let layout = &self.model.bodies[body.0];
        if layout.kind == BodyKind::Soft {
            &self.state.motion.positions[layout.nodes.clone()]
        } else {
            &[]
        }
    }

    /// The group and the lane of a path's derivatives.
    fn tangent_of(&self, path: &str) -> Result<(usize, usize)> {
        let index = self.model.wrt.iter().position(|wrt| wrt == path).ok_or_else(|| {
            let hint = suggestion(path, self.model.wrt.iter().map(String::as_str));
            Error::Input(format!("the model was not built with the sensitivity to `{path}`{hint}"))
        })?;
        Ok((index / TANGENTS, index % TANGENTS))
    }

    /// A body's state with the derivatives by one group of paths.
    pub(crate) fn dual_body(&self, body: BodyId, group: usize) -> BodyState<Dual> {
        one_state(
            &self.model,
            &self.model.tangents[group],
            &self.state.tangents[group],
            &self.state.touches,
            body.0,
        )
    }

    /// The derivative of a body's state by a path that the model was built with.
    pub fn sensitivity(&self, body: BodyId, path: &str) -> Result<BodyState> {
        let (group, lane) = self.tangent_of(path)?;
        Ok(self.dual_body(body, group).derivative(lane))
    }

    /// The same for every body, in the scene's order.
    pub fn sensitivities(&self, path: &str) -> Result<Vec<BodyState>> {
        let (group, lane) = self.tangent_of(path)?;
        let states = all_states(
            &self.model,
            &self.model.tangents[group],
            &self.state.tangents[group],
            &self.state.touches,
        );
        Ok(states.iter().map(|state| state.derivative(lane)).collect())
    }

    /// The same for a soft body's [`vertices`](Self::vertices).
    pub fn vertex_sensitivities(&self, body: BodyId, path: &str) -> Result<Vec<Vec3>> {
        let (group, lane) = self.tangent_of(path)?;
        let positions =
            &self.state.tangents[group].positions[self.model.bodies[body.0].nodes.start..];
        Ok(positions[..self.vertices(body).len()].iter().map(|x| x.tangent(lane)).collect())
    }

    /// The pairs that overlap now.
    pub fn contacts(&self) -> Vec<Contact> {
        let contacts = pair_ranges(&self.state.touches).filter_map(|range| {
            let all =
                self.state.touches[range.clone()].iter().zip(&self.state.motion.forces[range]);
            let touches = all.filter(|(touch, _)| touch.at.depth > 0.0);
            let bodies = touches.clone().next()?.0.bodies.map(|body| BodyId(body as usize));
            let sum = |term: &dyn Fn(&Touch, Vec3) -> Vec3| {
                touches.clone().fold(Vec3::zero(), |sum, (t, f)| sum + term(t, *f))
            };
            let weight: f64 = touches.clone().map(|(_, force)| force.norm()).sum();
            let point = sum(&|touch, force| touch.at.point * (force.norm() / weight));
            Some(Contact {
                bodies,
                point,
                force: sum(&|_, force| force),
                torque: sum(&|touch, force| (touch.at.point - point).cross(force)),
                penetration: touches.map(|(touch, _)| touch.at.depth).fold(0.0, f64::max),
            })
        });
        contacts.collect()
    }

    /// The pair of the first impact that a body is in, under error control.
    pub(crate) fn impact_of(&self, body: BodyId) -> Option<[u32; 2]> {
        let mut pairs = self.state.control.impacts.iter().map(|impact| impact.bodies);
        pairs.find(|pair| pair.contains(&(body.0 as u32)) && self.state.presses(*pair))
    }

    /// The separation of an ordered pair with no derivatives, and with each group of them.
    pub(crate) fn separation(
        &mut self,
        pair: [u32; 2],
    ) -> Option<(Separation<f64>, Vec<Separation<Dual>>)> {
        fn measure<T: Real>(
            model: &Model,
            parameters: &Parameters<T>,
            motion: &Motion<T>,
            touch: Touch,
        ) -> Separation<T> {
            read_touches(model, parameters, motion, &[touch], |pair, touch| {
                let at = pair.measure(touch);
                let mut velocity = pair.velocity(touch, at.point, &motion.velocities);
                if touch.vertex != NO_NODE {
                    let body = touch.bodies[0] as usize;
                    let vertex =
                        motion.velocities[model.bodies[body].nodes.start + touch.vertex as usize];
                    velocity += body_state(model, parameters, motion, body).velocity - vertex;
                }
                Separation {
                    depth: at.depth,
                    rate: -velocity.dot(at.normal),
                    normal: at.normal.value(),
                }
            })[0]
        }
        let (model, state) = (&*self.model, &self.state);
        let touches =
            self.solver.detector.touches_within(model, &state.motion, pair, f64::INFINITY);
        let deepest = touches.into_iter().max_by(|a, b| a.at.depth.total_cmp(&b.at.depth))?;
        let duals = state
            .tangents
            .iter()
            .zip(&model.tangents)
            .map(|(motion, values)| measure(model, values, motion, deepest));
        Some((measure(model, &model.parameters, &state.motion, deepest), duals.collect()))
    }
}

impl Model {
    /// The contact of a body whose frame is moved to `position`, with all else as at the start.
    pub fn probe(&self, body: BodyId, position: impl Into<Vec3>) -> Result<Probe> {
        let (mut motion, layout) = (self.parameters.start.clone(), &self.bodies[body.0]);
        let shift = position.into() - self.parameters.bodies[body.0].origin;
        if !shift.norm_squared().is_finite() || (self.dimension() == 2 && shift.z != 0.0) {
            refuse!(
                "`{}` cannot be probed there: the position must be finite, and z zero in a planar scene",
                layout.name
            );
        }
        motion.positions[layout.nodes.clone()].iter_mut().for_each(|x| *x += shift);
        motion.velocities.fill(Vec3::zero());

        let mut detector = super::collision::Detector::default();
        let pairs =
            self.bodies().map(|other| Self::ordered(&self.bodies, [body.0 as u32, other.0 as u32]));
        let touches: Vec<_> = pairs
            .filter(|pair| self.may_touch(*pair))
            .flat_map(|pair| detector.touches_within(self, &motion, pair, 0.0))
            .collect();
        let shares = read_touches(self, &self.parameters, &motion, &touches, |pair, touch| {
            let (law, depth) = (pair.site(touch, &touch.at).0.law, touch.at.depth);
            let sign = if touch.bodies[0] as usize == body.0 { 1.0 } else { -1.0 };
            (law.stored(depth), touch.at.normal * (sign * law.force(depth, 0.0, 0.0).0))
        });
        let (energy, force) = shares
            .into_iter()
            .fold((0.0, Vec3::zero()), |sum, share| (sum.0 + share.0, sum.1 + share.1));
        Ok(Probe { energy, force })
    }
}
