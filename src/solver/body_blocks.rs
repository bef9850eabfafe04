//! The inverse of each vertex's 3 by 3 block and each rigid body's 6 by 6 block.
//!
//! It is the preconditioner of the Krylov solvers, and for a lone rigid body the whole solve.

use super::linear::Unknowns;
use crate::math::{Hessian, Mat3, Scalar, Vec3, vectorised};

/// A node's inverse pivot and, for a spin, its blocks with the node before it.
#[derive(Clone, Copy, Debug, Default)]
struct Own {
    pivot: Mat3,
    lower: Mat3,
    upper: Mat3,
    paired: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BodyBlocks(Vec<Own>);

impl BodyBlocks {
    /// Fails as [`Factor::compute`](super::factor::Factor::compute) does.
    pub fn compute(&mut self, matrix: &Hessian, unknowns: Unknowns, symmetric: bool) -> bool {
        let blocks = &mut self.0;
        vectorised(
            #[inline(always)]
            || {
                blocks.clear();
                blocks.resize(matrix.nodes(), Own::default());
                matrix.for_each_own_block(
                    #[inline(always)]
                    |row, column, block| {
                        let own = &mut blocks[row.max(column) as usize];
                        own.paired |= row != column;
                        match row.cmp(&column) {
                            std::cmp::Ordering::Equal => own.pivot += block,
                            std::cmp::Ordering::Greater => own.lower += block,
                            std::cmp::Ordering::Less => own.upper += block,
                        }
                    },
                );
                let mut before = Mat3::zero();
                for (node, own) in blocks.iter_mut().enumerate() {
                    let mut pivot = unknowns.restrict_block(node, node, own.pivot);
                    if own.paired {
                        own.lower = unknowns.restrict_block(node, node - 1, own.lower);
                        own.upper = before * unknowns.restrict_block(node - 1, node, own.upper);
                        pivot -= own.lower * own.upper;
                    }
                    let Some(inverse) = unknowns.invert_pivot(node, pivot, symmetric) else {
                        return false;
                    };
                    (own.pivot, before) = (inverse, inverse);
                }
                true
            },
        )
    }

    /// Replaces right-hand sides (one, or one a lane) by the solutions.
    pub fn solve<T: Scalar>(&self, x: &mut [Vec3<T>]) {
        vectorised(
            #[inline(always)]
            || {
                for (node, own) in self.0.iter().enumerate() {
                    if own.paired {
                        let spin =
                            Mat3::of(&own.pivot) * (x[node] - Mat3::of(&own.lower) * x[node - 1]);
                        x[node] = spin;
                        x[node - 1] -= Mat3::of(&own.upper) * spin;
                    } else {
                        x[node] = Mat3::of(&own.pivot) * x[node];
                    }
                }
            },
        )
    }

    pub fn solve_into(&self, right_side: &[Vec3], x: &mut [Vec3]) {
        x.copy_from_slice(right_side);
        self.solve(x);
    }
}
