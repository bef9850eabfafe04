//! How large a residual is, without units.

use std::ops::Range;

use crate::math::{Mat3, Scalar, Vec3};

/// The root mean square, over the bodies, of each one's residual over the impulses that act on it.
///
/// Both are in the M⁻¹ norm, so every body counts alike whatever its mass.
#[derive(Clone, Debug, Default)]
pub struct Norm {
    pub inverse_masses: Vec<Mat3>,
    bodies: Vec<Weighed>,
    /// The mass (zero for a spin) and base velocity of each node.
    momenta: Vec<(f64, Vec3)>,
}

#[derive(Clone, Debug)]
struct Weighed {
    nodes: Range<usize>,
    mass: f64,
    /// The squared size of the impulses that are known before the solve.
    known: f64,
    spins: bool,
}

impl Norm {
    /// The share of its own velocity that counts as an impulse on a body which nothing pushes.
    const DRIFT: f64 = 1e-6;
    /// The share of the island's mean impulse that counts on every body.
    const SHARED: f64 = 1e-2;

    /// Starts again, once `inverse_masses` is set.
    #[inline(always)]
    pub fn reset(&mut self) {
        self.bodies.clear();
        self.momenta.clear();
    }

    /// Adds the next body, from its nodes' masses, base velocities and applied impulses.
    #[inline(always)]
    pub fn add_body(
        &mut self,
        masses: &[f64],
        base: &[Vec3],
        applied: &[Vec3],
        spins: bool,
        step: f64,
    ) {
        let first = self.momenta.len();
        let mut body =
            Weighed { nodes: first..first + masses.len(), mass: 0.0, known: 1e-300, spins };
        for (index, ((&mass, &v), &impulse)) in masses.iter().zip(base).zip(applied).enumerate() {
            let is_spin = spins && index == 1;
            // A spin's gyroscopic impulse is of the order h |ω| of its momentum.
            let turn = if is_spin { step * step * v.norm_squared() } else { 0.0 };
            body.known += impulse.dot(self.inverse_masses[first + index] * impulse)
                + mass * v.norm_squared() * (Self::DRIFT * Self::DRIFT + turn);
            let mass = if is_spin { 0.0 } else { mass };
            body.mass += mass;
            self.momenta.push((mass, v));
        }
        self.bodies.push(body);
    }

    #[inline(always)]
    fn scale(&self, body: &Weighed, velocities: &[Vec3]) -> f64 {
        let momenta = self.momenta[body.nodes.clone()].iter().zip(&velocities[body.nodes.clone()]);
        body.known
            + momenta.map(|((mass, base), v)| mass * (*v - *base).norm_squared()).sum::<f64>()
    }

    pub fn of(&self, residual: &[Vec3], velocities: &[Vec3]) -> f64 {
        let size = |body: &Weighed| {
            let pairs =
                self.inverse_masses[body.nodes.clone()].iter().zip(&residual[body.nodes.clone()]);
            if body.spins {
                pairs.map(|(inverse, r)| r.dot(*inverse * *r)).sum::<f64>()
            } else {
                pairs.map(|(inverse, r)| r.norm_squared() * inverse.0[0].x).sum()
            }
        };
        if let [body] = &self.bodies[..] {
            return (size(body) / self.scale(body, velocities)).sqrt();
        }
        let share = (self.bodies.len() as f64).recip();
        let total: f64 =
            self.bodies.iter().map(|body| self.scale(body, velocities) / body.mass).sum();
        let floor = Self::SHARED * Self::SHARED * total * share;
        let relative =
            |body: &Weighed| size(body) / self.scale(body, velocities).at_least(floor * body.mass);
        (self.bodies.iter().map(relative).sum::<f64>() * share).sqrt()
    }
}
