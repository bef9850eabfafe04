//! Residuals that the user computes.

use std::sync::Arc;

use super::residuals::Residuals;
use crate::dynamics::{BodyId, BodyState, JointId, JointState, MarkerId, Simulation};
use crate::error::{Result, refuse};
use crate::math::{Dual, TANGENTS, Vec3};
use crate::scene::Scene;

/// A simulation at the values that a fit is trying. It is read in dual numbers, so whatever is
/// computed from them has its derivatives.
#[derive(Debug)]
pub struct Rollout(Simulation);

impl Rollout {
    /// The simulation, to step or to push.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.0
    }

    /// See [`Simulation::body`].
    pub fn body(&self, body: BodyId) -> BodyState<Dual> {
        self.0.dual_body(body, 0)
    }

    /// See [`Simulation::marker`].
    pub fn marker(&self, marker: MarkerId) -> BodyState<Dual> {
        self.0.dual_marker(marker, 0)
    }

    /// See [`Simulation::joint`].
    pub fn joint(&self, joint: JointId) -> JointState<Dual> {
        self.0.dual_joint(joint, 0)
    }

    /// See [`Simulation::vertices`].
    pub fn vertices(&self, body: BodyId) -> &[Vec3<Dual>] {
        self.0.dual_vertices(body, 0)
    }
}

type Function<'a> = dyn Fn(&mut Rollout) -> Result<Vec<Dual>> + Send + Sync + 'a;

#[derive(Clone)]
pub struct Custom<'a> {
    pub noise: f64,
    pub function: Arc<Function<'a>>,
}

impl Custom<'_> {
    /// The function is called once for each group of `lanes`.
    pub fn residuals(
        &self,
        scene: &Scene,
        lanes: &[Vec<&str>],
        slopes: &[f64],
    ) -> Result<Residuals> {
        if !(self.noise > 0.0 && self.noise.is_finite()) {
            refuse!("the noise of your residuals must be positive, but is {}", self.noise);
        }
        let groups = lanes
            .chunks(TANGENTS)
            .map(|lanes| (self.function)(&mut Rollout(Simulation::new(scene.build_along(lanes)?))));
        let groups = groups.collect::<Result<Vec<_>>>()?;
        let finite =
            |x: &Dual| x.value.is_finite() && x.tangents.iter().all(|slope| slope.is_finite());
        if groups.iter().any(|group| group.len() != groups[0].len() || !group.iter().all(finite)) {
            refuse!("your residuals and their derivatives must be finite, and as many each time");
        }
        let mut residuals = Residuals::new(slopes.len());
        (0..groups[0].len()).for_each(|index| {
            residuals.add_weighted(slopes, |group| groups[group][index] * self.noise.recip())
        });
        Ok(residuals)
    }
}
