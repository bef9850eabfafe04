//! Named points that move with bodies.

use arrayvec::ArrayVec;

use super::parameters::Parameters;
use super::{BodyId, Model};
use crate::dynamics::results::observe::{BodyState, body_state};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::state::Motion;
use crate::error::{Error, Result, suggestion};
use crate::math::{Dual, Real, Vec3};

/// A handle to one marker of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MarkerId(pub(crate) usize);

#[derive(Clone, Debug)]
pub struct MarkerLayout {
    pub name: String,
    pub body: usize,
}

#[derive(Debug)]
pub enum MarkerParameters<T> {
    /// A point of the body's frame.
    Fixed(Vec3<T>),
    /// A weighted sum of a soft body's vertices, and how far the point is outside their element.
    Embedded { vertices: ArrayVec<(u32, T), 4>, outside: f64 },
}

impl Model {
    /// Every marker, in the scene's order.
    pub fn markers(&self) -> impl Iterator<Item = MarkerId> + use<> {
        (0..self.markers.len()).map(MarkerId)
    }

    /// The marker with this name.
    pub fn marker(&self, name: &str) -> Result<MarkerId> {
        let names = || self.markers.iter().map(|marker| marker.name.as_str());
        names().position(|own| own == name).map(MarkerId).ok_or_else(|| {
            Error::Input(format!("no marker is named `{name}`{}", suggestion(name, names())))
        })
    }

    /// A marker's name.
    pub fn marker_name(&self, marker: MarkerId) -> &str {
        &self.markers[marker.0].name
    }

    /// The body that carries a marker.
    pub fn marker_body(&self, marker: MarkerId) -> BodyId {
        BodyId(self.markers[marker.0].body)
    }

    fn marker_state<T: Real>(
        &self,
        parameters: &Parameters<T>,
        motion: &Motion<T>,
        marker: MarkerId,
    ) -> BodyState<T> {
        let body = self.markers[marker.0].body;
        let first = self.bodies[body].nodes.start;
        match &parameters.markers[marker.0] {
            MarkerParameters::Fixed(point) => {
                let state = body_state(self, parameters, motion, body);
                let position = state.position + state.orientation.rotate(*point);
                let velocity = state.velocity
                    + state.angular_velocity.cross(position - motion.positions[first]);
                BodyState { position, velocity, ..state }
            }
            MarkerParameters::Embedded { vertices, .. } => {
                let [position, velocity] = [&motion.positions, &motion.velocities].map(|nodes| {
                    vertices.iter().fold(Vec3::zero(), |sum, (vertex, weight)| {
                        sum + nodes[first + *vertex as usize] * *weight
                    })
                });
                let (orientation, zero) = (motion.orientations[body], Vec3::zero());
                BodyState {
                    position,
                    orientation,
                    velocity,
                    angular_velocity: zero,
                    contact_force: zero,
                }
            }
        }
    }
}

impl Simulation {
    /// A marker's position and velocity, with its body's rotation and no force.
    pub fn marker(&self, marker: MarkerId) -> BodyState {
        self.model.marker_state(&self.model.parameters, &self.state.motion, marker)
    }

    /// The same with the derivatives by one group of paths.
    pub(crate) fn dual_marker(&self, marker: MarkerId, group: usize) -> BodyState<Dual> {
        self.model.marker_state(&self.model.tangents[group], &self.state.tangents[group], marker)
    }

    /// Its derivative by a path that the model was built with.
    pub fn marker_sensitivity(&self, marker: MarkerId, path: &str) -> Result<BodyState> {
        let (group, lane) = self.tangent_of(path)?;
        Ok(self.dual_marker(marker, group).derivative(lane))
    }
}
