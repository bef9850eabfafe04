//! The models, each as an energy with a gradient and a Hessian.
//!
//! A step of length h from positions q₀ finds the velocities v that minimise a sum of energies,
//!
//! ```text
//! ½ (v − v₀)ᵀ M (v − v₀) + U(q₀ + h v) + dissipation(v)
//! ```
//!
//! whose stationary point is backward Euler. The unknowns are *nodes* of three components: one for
//! each soft vertex, and two for each rigid body (its velocity, then its angular velocity, both in
//! the world frame). A gradient is therefore minus an impulse.
//!
//! To add an energy of your own, write its value alone as a [`Potential`].
//! [`Simulation::for_each_energy`](crate::Simulation::for_each_energy) hands out all of a step's.

mod check;
mod elastic;
mod inertia;
mod joint;
mod loads;
mod pins;
mod potential;

pub use check::{DerivativeErrors, check_derivatives};
pub use elastic::MaterialModel;
pub(crate) use elastic::{Elastic, Elasticity, Solid};
pub(crate) use inertia::Inertia;
pub(crate) use joint::{
    Joint, Joints, Mounting, Role, Row, RowTangents, SLIDE, Six, TURN, halves, join,
};
pub(crate) use loads::AppliedLoads;
pub(crate) use pins::Pins;
pub use potential::Potential;
pub(crate) use potential::{AnyPotential, Potentials};

use crate::math::{Dual, Hessian, Vec3};

/// The farthest that a line is searched, as a multiple of its direction.
pub(crate) const LONGEST_LINE: f64 = 1.5;

/// A batch of elements of one model, as a function of the node velocities.
///
/// Friction and gyroscopic torque are energies only while a *load* is held fixed: the normal force,
/// or the torque itself. The solver minimises with loads held, refreshes them, and repeats until
/// they agree with the solution.
pub trait Energy {
    /// Adds the gradient at `velocities` to `gradient`. With [`Loads::Held`] it returns the value.
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64;

    /// Adds second derivatives at the velocities of the last call to [`gradient`](Self::gradient).
    fn hessian(&mut self, velocities: &[Vec3], curvature: Curvature, hessian: &mut Hessian);

    /// Whether the gradient depends on a load.
    fn holds_loads(&self) -> bool {
        false
    }

    /// Moves the held loads by `weight`, from 0 to 1, towards those that [`Loads::Actual`] last saw.
    fn refresh(&mut self, _weight: f64) {}

    /// Readies a step on the [`Curvature::Jacobian`], and adds what that changes to the last `gradient`.
    ///
    /// Joints update their multipliers here, and linearise about the last velocities.
    fn recentre(&mut self, _gradient: &mut [Vec3]) {}

    /// Tells that the next velocities are the last plus `length` times `direction`, but for rounding.
    fn expect(&mut self, _direction: &[Vec3], _length: f64) {}

    /// How far constraints are from being met, as [`Loads::Actual`] last saw. It has to be under the tolerance.
    fn violation(&self) -> f64 {
        0.0
    }

    /// Prepares [`along`](Self::along) on the line from the last velocities in `direction`.
    ///
    /// Contact has kinks that a quadratic misses, so it offers this and returns true. Any other
    /// energy is modelled on the line by its Hessian.
    fn set_line(&mut self, _direction: &[Vec3]) -> bool {
        false
    }

    /// The first and second derivatives along the line, at `fraction` of the direction.
    fn along(&self, _fraction: f64) -> [f64; 2] {
        [0.0; 2]
    }
}

/// The energy that leaves and enters a scene over some time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flow {
    pub damping: f64,
    pub friction: f64,
    pub work: f64,
}

impl Flow {
    #[inline(always)]
    pub fn add(&mut self, weight: f64, other: Self) {
        self.damping += weight * other.damping;
        self.friction += weight * other.friction;
        self.work += weight * other.work;
    }
}

/// An energy whose data carry derivatives by parameters.
pub(crate) trait DualEnergy {
    /// Adds the gradient with actual loads.
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]);
}

/// Which loads an evaluation uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    /// Those of the last refresh, which make the gradient that of the value.
    Held,
    /// Those at the given velocities, which make the gradient the step's true residual.
    Actual,
}

/// Which matrix of second derivatives is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curvature {
    /// The Hessian with loads held.
    Exact,
    /// The derivative of the gradient with actual loads. It need not be symmetric.
    Jacobian,
    /// A symmetric stand-in on which Newton converges fastest. It may be indefinite.
    Descent,
    /// A stand-in that is positive semidefinite.
    Convex,
}
