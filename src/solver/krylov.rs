//! Conjugate gradients for the Hessian and BiCGSTAB for the Jacobian, preconditioned by [`BodyBlocks`].

use super::body_blocks::BodyBlocks;
use super::linear::Unknowns;
use crate::math::{Hessian, Vec3};

pub fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    let sums = a.iter().zip(b).fold(Vec3::zero(), |sum, (a, b)| sum + a.times(*b));
    sums.x + sums.y + sums.z
}

/// y += factor x
pub fn add_scaled(y: &mut [Vec3], factor: f64, x: &[Vec3]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += *x * factor;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Solved,
    Indefinite,
    Stalled,
}

#[derive(Clone, Debug, Default)]
pub struct Krylov {
    pub blocks: BodyBlocks,
    vectors: [Vec<Vec3>; 6],
}

impl Krylov {
    /// Moves the right-hand side `x` into the first vector, and zeroes `x` and the others.
    fn start(&mut self, x: &mut [Vec3]) {
        for vector in &mut self.vectors {
            vector.clear();
            vector.resize(x.len(), Vec3::zero());
        }
        self.vectors[0].swap_with_slice(x);
    }

    /// Replaces the right-hand side `x` by an iterate whose residual has fallen by `reduction`.
    pub fn conjugate_gradients(
        &mut self,
        matrix: &Hessian,
        unknowns: Unknowns,
        x: &mut [Vec3],
        reduction: f64,
        limit: usize,
    ) -> Outcome {
        self.start(x);
        let [residual, smoothed, direction, product, ..] = &mut self.vectors;
        self.blocks.solve_into(residual, direction);
        let mut size = dot(residual, direction);
        let goal = size * reduction * reduction;
        for _ in 0..limit {
            if size <= goal {
                return Outcome::Solved;
            }
            matrix.multiply(direction, product);
            unknowns.restrict(product);
            let curvature = dot(direction, product);
            if curvature <= 0.0 {
                return Outcome::Indefinite;
            }
            add_scaled(x, size / curvature, direction);
            add_scaled(residual, -size / curvature, product);
            self.blocks.solve_into(residual, smoothed);
            let previous = std::mem::replace(&mut size, dot(residual, smoothed));
            add_scaled(smoothed, size / previous, direction);
            std::mem::swap(smoothed, direction);
        }
        Outcome::Stalled
    }

    /// As [`conjugate_gradients`](Self::conjugate_gradients), for a matrix that is not symmetric.
    pub fn stabilised_biconjugate_gradients(
        &mut self,
        matrix: &Hessian,
        unknowns: Unknowns,
        x: &mut [Vec3],
        reduction: f64,
        limit: usize,
    ) -> Outcome {
        self.start(x);
        let [scratch, residual, shadow, direction, product, second] = &mut self.vectors;
        // Preconditioned from the left, so that the residual is a velocity and light bodies count.
        self.blocks.solve_into(scratch, residual);
        let mut apply = |input: &[Vec3], output: &mut [Vec3]| {
            matrix.multiply(input, scratch);
            unknowns.restrict(scratch);
            self.blocks.solve_into(scratch, output);
        };
        shadow.copy_from_slice(residual);
        direction.copy_from_slice(residual);
        let mut rho = dot(residual, residual);
        let goal = rho * reduction * reduction;
        for _ in 0..limit {
            if dot(residual, residual) <= goal {
                return Outcome::Solved;
            }
            apply(direction, product);
            let alpha = rho / dot(shadow, product);
            add_scaled(x, alpha, direction);
            add_scaled(residual, -alpha, product);
            apply(residual, second);
            let omega = dot(second, residual) / (dot(second, second) + f64::MIN_POSITIVE);
            if !omega.is_finite() {
                break;
            }
            add_scaled(x, omega, residual);
            add_scaled(residual, -omega, second);
            let previous = std::mem::replace(&mut rho, dot(shadow, residual));
            let beta = rho / previous * alpha / omega;
            for ((p, r), v) in direction.iter_mut().zip(&*residual).zip(&*product) {
                *p = *r + (*p - *v * omega) * beta;
            }
        }
        Outcome::Stalled
    }
}
