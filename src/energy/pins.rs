//! Springs that hold vertices where they started: ½ k |x − x_start|².
//!
//! An exact pin is no energy: its vertex is left out of the unknowns.

use super::{Curvature, DualEnergy, Energy, Loads};
use crate::math::{Dual, Hessian, Mat3, Real, Vec3};

#[derive(Clone, Debug)]
pub struct Pins<T = f64> {
    pub step: f64,
    /// Each pin's node, its stiffness, and its stretch at the base of the step.
    pub springs: Vec<(usize, T, Vec3<T>)>,
}

impl<T: Real> Pins<T> {
    fn add_gradient(&self, velocities: &[Vec3<T>], gradient: &mut [Vec3<T>]) -> f64 {
        let mut value = 0.0;
        for &(node, stiffness, base) in &self.springs {
            let stretch = base + velocities[node].scaled(self.step);
            gradient[node] += stretch * (stiffness * self.step);
            value += 0.5 * stiffness.value() * stretch.value().norm_squared();
        }
        value
    }
}

impl Energy for Pins {
    fn gradient(&mut self, velocities: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        self.add_gradient(velocities, gradient)
    }

    fn hessian(&mut self, _: &[Vec3], _: Curvature, hessian: &mut Hessian) {
        for &(node, stiffness, _) in &self.springs {
            hessian.add_diagonal(node, Mat3::uniform(stiffness * self.step * self.step));
        }
    }
}

impl DualEnergy for Pins<Dual> {
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        self.add_gradient(velocities, gradient);
    }
}
