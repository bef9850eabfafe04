//! ½ (v − v₀)ᵀ M (v − v₀), and for each rigid body h ω · (ω̄ × I ω̄), with ω̄ held.
//!
//! Once ω̄ = ω, the stationary point is Euler's equation I (ω − ω₀) + h ω × I ω = h τ.

use super::{Curvature, DualEnergy, Energy, Loads};
use crate::math::{Dual, Hessian, Mat3, Real, Vec3, vectorised};

#[derive(Clone, Debug)]
pub struct Inertia<T = f64> {
    step: f64,
    /// v₀ of each node.
    pub base: Vec<Vec3<T>>,
    /// The mass of each node. For a spin, the moment of inertia that all its axes share.
    masses: Vec<T>,
    rotors: Vec<Rotor<T>>,
}

/// The part of a body's inertia that differs between axes. It alone has a gyroscopic torque.
#[derive(Clone, Debug)]
struct Rotor<T> {
    node: usize,
    excess: Mat3<T>,
    held: Vec3,
    actual: Vec3,
}

impl<T: Real> Inertia<T> {
    pub fn new() -> Self {
        Self { step: 0.0, base: Vec::new(), masses: Vec::new(), rotors: Vec::new() }
    }

    #[inline(always)]
    pub fn reset(&mut self, step: f64) {
        self.step = step;
        self.base.clear();
        self.masses.clear();
        self.rotors.clear();
    }

    #[inline(always)]
    pub fn add_mass(&mut self, mass: T, velocity: Vec3<T>) {
        self.base.push(velocity);
        self.masses.push(mass);
    }

    /// Adds a rigid body's spin, given the diagonal and the rest of its inertia in the columns of `axes`.
    #[inline(always)]
    pub fn add_spin(
        &mut self,
        moments: Vec3<T>,
        products: Option<&Mat3<T>>,
        axes: &Mat3<T>,
        spin: Vec3<T>,
    ) {
        let (second, third) = (moments.y - moments.x, moments.z - moments.x);
        if !(second.vanishes() && third.vanishes() && products.is_none()) {
            let (y, z) = (axes.column(1), axes.column(2));
            let mut excess = Mat3::outer(y * second, y) + Mat3::outer(z * third, z);
            if let Some(products) = products {
                excess += *axes * *products * axes.transpose();
            }
            let (held, actual) = (Vec3::zero(), Vec3::zero());
            self.rotors.push(Rotor { node: self.base.len(), excess, held, actual });
        }
        self.add_mass(moments.x, spin);
    }

    /// Adds M (v − v₀) and the actual gyroscopic term, and returns the quadratic's value.
    #[inline(always)]
    fn add_momentum(
        &mut self,
        velocities: &[Vec3<T>],
        loads: Loads,
        gradient: &mut [Vec3<T>],
    ) -> f64 {
        let mut value = 0.0;
        for (((sum, v), base), mass) in
            gradient.iter_mut().zip(velocities).zip(&self.base).zip(&self.masses)
        {
            let change = *v - *base;
            *sum += change * *mass;
            value += 0.5 * mass.value() * change.value().norm_squared();
        }
        for rotor in &mut self.rotors {
            let spin = velocities[rotor.node];
            let change = spin - self.base[rotor.node];
            let momentum = rotor.excess * change;
            let gyroscopic = match loads {
                Loads::Held => Vec3::of(rotor.held),
                Loads::Actual => {
                    let actual = spin.cross(rotor.excess * spin).scaled(self.step);
                    rotor.actual = actual.value();
                    actual
                }
            };
            gradient[rotor.node] += momentum + gyroscopic;
            value += change.value().dot(momentum.value() * 0.5 + rotor.held);
        }
        value
    }
}

impl Inertia {
    /// Sets `blocks` to the inverse of each node's mass matrix.
    #[inline(always)]
    pub fn invert(&self, blocks: &mut Vec<Mat3>) {
        blocks.clear();
        blocks.extend(self.masses.iter().map(|mass| Mat3::uniform(mass.recip())));
        for rotor in &self.rotors {
            blocks[rotor.node] = (Mat3::uniform(self.masses[rotor.node]) + rotor.excess).inverse();
        }
    }

    /// Adds the change that gyroscopic torque makes to the spins of free bodies, by two fixed-point
    /// iterations. Tells whether all turn little enough in the step for that to be accurate.
    pub fn add_gyroscopic_change(&self, inverses: &[Mat3], velocities: &mut [Vec3]) -> bool {
        let mut steady = true;
        for Rotor { node, excess, .. } in &self.rotors {
            let free = velocities[*node];
            let improved =
                |spin: Vec3| free - inverses[*node] * spin.cross(*excess * spin) * self.step;
            let slow = free.norm_squared() * self.step * self.step < 0.3 * 0.3;
            velocities[*node] = if slow { improved(improved(free)) } else { free };
            steady &= slow;
        }
        steady
    }

    pub fn masses(&self) -> &[f64] {
        &self.masses
    }
}

impl Energy for Inertia {
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64 {
        self.add_momentum(velocities, loads, gradient)
    }

    fn hessian(&mut self, velocities: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        for (node, mass) in self.masses.iter().enumerate() {
            hessian.add_diagonal(node, Mat3::uniform(*mass));
        }
        for Rotor { node, excess, .. } in &self.rotors {
            hessian.add_diagonal(*node, *excess);
            if curvature == Curvature::Jacobian {
                let spin = velocities[*node];
                let turning = excess.moment_at(spin) - Mat3::skew(*excess * spin);
                hessian.add_diagonal(*node, turning * self.step);
            }
        }
    }

    fn holds_loads(&self) -> bool {
        !self.rotors.is_empty()
    }

    fn refresh(&mut self, weight: f64) {
        for rotor in &mut self.rotors {
            rotor.held += (rotor.actual - rotor.held) * weight;
        }
    }
}

impl DualEnergy for Inertia<Dual> {
    fn dual_gradient(&mut self, velocities: &[Vec3<Dual>], gradient: &mut [Vec3<Dual>]) {
        vectorised(
            #[inline(always)]
            || self.add_momentum(velocities, Loads::Actual, gradient),
        );
    }
}
