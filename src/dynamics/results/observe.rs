//! Reading a simulation: bodies, contacts and their sensitivities, at the present time.

use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::{BodyId, BodyKind, Model};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::state::Motion;
use crate::error::{Error, Result, suggestion};
use crate::math::{Dual, Mat3, Quat, Real, TANGENTS, Vec3};

/// Where a body is and how it moves, in the world frame, or the derivatives of that by a parameter.
///
/// `position` is that of the body's frame, and `velocity` that of its centre of mass. A soft body gives
/// its centre of mass for both, and no rotation.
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

pub(in crate::dynamics) fn body_state<T: Real>(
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
            position: positions[0] - values.to_centre(orientation),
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

impl BodyState {
    /// The numbers in the order of the fields, which is that of a trajectory's columns.
    pub fn to_array(&self) -> [f64; 16] {
        let (Vec3 { x, y, z }, [qw, qx, qy, qz]) = (self.position, self.orientation.to_array());
        let (v, w, f) = (self.velocity, self.angular_velocity, self.contact_force);
        [x, y, z, qw, qx, qy, qz, v.x, v.y, v.z, w.x, w.y, w.z, f.x, f.y, f.z]
    }
}

impl BodyState<Dual> {
    pub(in crate::dynamics) fn derivative(&self, index: usize) -> BodyState {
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

    /// Cauchy's stress in each of a soft body's [elements](Model::elements), damping included, in Pa
    /// and in the world's axes. Other bodies have none.
    pub fn stresses(&self, body: BodyId) -> Vec<Mat3> {
        let (soft, nodes) = (
            self.model.parameters.bodies[body.0].soft.as_ref(),
            self.model.bodies[body.0].nodes.clone(),
        );
        soft.map_or(Vec::new(), |soft| {
            soft.solid.stresses(self.vertices(body), &self.state.motion.velocities[nodes])
        })
    }

    /// The velocities of a soft body's [`vertices`](Self::vertices).
    pub fn vertex_velocities(&self, body: BodyId) -> &[Vec3] {
        &self.state.motion.velocities[self.model.bodies[body.0].nodes.start..]
            [..self.vertices(body).len()]
    }

    /// The group and the lane of a path's derivatives.
    pub(in crate::dynamics) fn tangent_of(&self, path: &str) -> Result<(usize, usize)> {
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

    /// Likewise a soft body's [`vertices`](Self::vertices).
    pub(crate) fn dual_vertices(&self, body: BodyId, group: usize) -> &[Vec3<Dual>] {
        &self.state.tangents[group].positions[self.model.bodies[body.0].nodes.start..]
            [..self.vertices(body).len()]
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
        Ok(self.dual_vertices(body, group).iter().map(|x| x.tangent(lane)).collect())
    }
}
