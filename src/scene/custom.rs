use std::sync::Arc;

use crate::dynamics::BodyId;
use crate::energy::{AnyPotential, Potential};
use crate::math::Vec3;

/// A point that a [`CustomEnergy`] acts on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    /// A point of a rigid, static or scripted body, in the body's frame.
    On(BodyId, Vec3),
    /// A vertex of a soft body.
    Vertex(BodyId, usize),
}

impl Point {
    /// A point of a body that is not soft, in the body's frame.
    pub fn on(body: BodyId, offset: impl Into<Vec3>) -> Self {
        Self::On(body, offset.into())
    }
}

/// A [`Potential`] with the points that it acts on and the values of its parameters.
///
/// A parameter's path is `NAME.PARAMETER`, for sensitivities and calibration like any other.
#[derive(Clone, Debug)]
pub struct CustomEnergy {
    pub(super) name: String,
    pub(super) potential: Arc<dyn AnyPotential>,
    pub(super) points: Vec<Point>,
    pub(super) parameters: Vec<(String, f64)>,
}

impl CustomEnergy {
    /// The potential gets the points in this order.
    pub fn new(
        name: &str,
        potential: impl Potential,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points.into_iter().collect();
        Self { name: name.into(), potential: Arc::new(potential), points, parameters: Vec::new() }
    }

    /// With one more parameter. The potential gets them in this order.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: f64) -> Self {
        self.parameters.push((name.into(), value));
        self
    }
}
