//! Gravity and applied forces and torques: −h f · v.

use super::{Curvature, DualEnergy, Energy, Loads};
use crate::math::{Dual, Hessian, Real, Vec3};

#[derive(Clone, Debug)]
pub struct AppliedLoads<T = f64> {
    /// h f of each node.
    pub impulses: Vec<Vec3<T>>,
}

impl<T: Real> AppliedLoads<T> {
    #[inline(always)]
    fn add_gradient(&self, gradient: &mut [Vec3<T>]) {
        for (sum, impulse) in gradient.iter_mut().zip(&self.impulses) {
            *sum -= *impulse;
        }
    }
}

impl Energy for AppliedLoads {
    fn gradient(&mut self, velocities: &[Vec3], _: Loads, gradient: &mut [Vec3]) -> f64 {
        self.add_gradient(gradient);
        -self.impulses.iter().zip(velocities).map(|(impulse, v)| impulse.dot(*v)).sum::<f64>()
    }

    fn hessian(&mut self, _: &[Vec3], _: Curvature, _: &mut Hessian) {}
}

impl DualEnergy for AppliedLoads<Dual> {
    fn dual_gradient(&mut self, _: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        self.add_gradient(gradient);
    }
}
