//! The inverse of each vertex's 3 by 3 block and each rigid body's 6 by 6 block.
//!
//! It is the preconditioner of the Krylov solvers, and for a lone rigid body the whole solve.

use super::linear::Unknowns;
use super::pivot::Pivot;
use crate::math::{Hessian, Mat3, Scalar, Vec3, vectorised};

/// A node's pivot and, for a spin, its blocks with the node before it.
#[derive(Clone, Copy, Debug, Default)]
struct Own {
    diagonal: Mat3,
    pivot: Pivot,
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
                            std::cmp::Ordering::Equal => own.diagonal += block,
                            std::cmp::Ordering::Greater => own.lower += block,
                            std::cmp::Ordering::Less => own.upper += block,
                        }
                    },
                );
                let mut before = Pivot::default();
                for (node, own) in blocks.iter_mut().enumerate() {
                    let mut pivot = unknowns.restrict_block(node, node, own.diagonal);
                    if own.paired {
                        own.lower = unknowns.restrict_block(node, node - 1, own.lower);
                        own.upper = before.solve_rows(
                            &unknowns.restrict_block(node - 1, node, own.upper).transpose(),
                        );
                        pivot -= own.lower * own.upper;
                    }
                    let Some(factors) = unknowns.factor_pivot(node, pivot, symmetric) else {
                        return false;
                    };
                    (own.pivot, before) = (factors, factors);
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
                        let spin = own.pivot.solve(x[node] - Mat3::of(&own.lower) * x[node - 1]);
                        x[node] = spin;
                        x[node - 1] -= Mat3::of(&own.upper) * spin;
                    } else {
                        x[node] = own.pivot.solve(x[node]);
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
