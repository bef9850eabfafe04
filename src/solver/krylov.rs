//! Conjugate gradients for the Hessian and BiCGSTAB for the Jacobian, both preconditioned by the
//! inverse of each vertex's 3 by 3 block and each rigid body's 6 by 6 block.

use super::linear::Unknowns;
use crate::math::{Hessian, Mat3, Vec3, vectorised};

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

/// A node's inverse pivot and, for a spin, its blocks with the node before it.
#[derive(Clone, Copy, Debug, Default)]
struct Own {
    pivot: Mat3,
    paired: bool,
    lower: Mat3,
    upper: Mat3,
}

#[derive(Clone, Debug, Default)]
pub struct Krylov {
    blocks: Vec<Own>,
    vectors: [Vec<Vec3>; 6],
}

impl Krylov {
    /// Builds the preconditioner. Fails as [`Factor::compute`](super::factor::Factor::compute) does.
    pub fn prepare(&mut self, matrix: &Hessian, unknowns: Unknowns, symmetric: bool) -> bool {
        let blocks = &mut self.blocks;
        blocks.clear();
        blocks.resize(matrix.nodes(), Own::default());
        vectorised(
            #[inline(always)]
            || {
                matrix.for_each_own_block(
                    #[inline(always)]
                    |row, column, block| {
                        let block = unknowns.restrict_block(row as usize, column as usize, block);
                        let own = &mut blocks[row.max(column) as usize];
                        own.paired |= row != column;
                        match row.cmp(&column) {
                            std::cmp::Ordering::Equal => own.pivot += block,
                            std::cmp::Ordering::Greater => own.lower += block,
                            std::cmp::Ordering::Less => own.upper += block,
                        }
                    },
                );
                for node in 0..blocks.len() {
                    let Own { mut pivot, paired, lower, mut upper } = blocks[node];
                    if paired {
                        upper = blocks[node - 1].pivot * upper;
                        pivot -= lower * upper;
                    }
                    let Some(pivot) = unknowns.invert_pivot(node, pivot, symmetric) else {
                        return false;
                    };
                    blocks[node] = Own { pivot, paired, lower, upper };
                }
                true
            },
        )
    }

    fn precondition(blocks: &[Own], residual: &[Vec3], out: &mut [Vec3]) {
        for (node, own) in blocks.iter().enumerate() {
            if own.paired {
                let spin = own.pivot * (residual[node] - own.lower * out[node - 1]);
                out[node] = spin;
                out[node - 1] -= own.upper * spin;
            } else {
                out[node] = own.pivot * residual[node];
            }
        }
    }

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
        Self::precondition(&self.blocks, residual, direction);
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
            Self::precondition(&self.blocks, residual, smoothed);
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
        Self::precondition(&self.blocks, scratch, residual);
        let mut apply = |input: &[Vec3], output: &mut [Vec3]| {
            matrix.multiply(input, scratch);
            unknowns.restrict(scratch);
            Self::precondition(&self.blocks, scratch, output);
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
