//! Sparse block LDU factorisation, left-looking, for islands with a soft body.
//!
//! One routine serves the Hessian (as Cholesky, doing half the work) and the unsymmetric Jacobian.
//! Blocks are `B` by `B`: 3 in space, and 2 for the vertices of planar bodies.

use super::linear::Unknowns;
use super::pattern::Pattern;
use super::pivot::Pivot;
use crate::math::{Hessian, Mat3, Scalar, Vec3, vectorised};

type Block<const B: usize> = [[f64; B]; B];

#[derive(Clone, Debug, Default)]
pub struct Factor<const B: usize> {
    pattern: Pattern,
    symmetric: bool,
    /// The matrix's diagonal, and D of the columns that are done.
    diagonal: Vec<Block<B>>,
    pivots: Vec<Pivot>,
    /// L D, and (D U)ᵀ where the matrix is not symmetric.
    lower: Vec<Block<B>>,
    upper: Vec<Block<B>>,
    slot_of_row: Vec<u32>,
}

#[inline(always)]
fn shrink<const B: usize>(m: &Mat3) -> Block<B> {
    let mut block = [[0.0; B]; B];
    for (row, source) in block.iter_mut().zip(m.0) {
        row.copy_from_slice(&source.to_array()[..B]);
    }
    block
}

#[inline(always)]
fn grow<const B: usize>(block: &Block<B>) -> Mat3 {
    let mut m = Mat3::uniform(1.0);
    for (row, source) in m.0.iter_mut().zip(block) {
        for (j, entry) in source.iter().enumerate() {
            row[j] = *entry;
        }
    }
    m
}

/// target −= a b
#[inline(always)]
fn subtract_product<const B: usize>(target: &mut Block<B>, a: &Block<B>, b: &Block<B>) {
    for i in 0..B {
        let mut row = target[i];
        for k in 0..B {
            for j in 0..B {
                row[j] -= a[i][k] * b[k][j];
            }
        }
        target[i] = row;
    }
}

impl<const B: usize> Factor<B> {
    /// Factorises `matrix`. Fails if it is singular or, when `symmetric`, not positive definite.
    pub fn compute(&mut self, matrix: &Hessian, unknowns: Unknowns, symmetric: bool) -> bool {
        self.symmetric = symmetric;
        vectorised(
            #[inline(always)]
            || {
                self.pattern.update::<1>(matrix);
                self.load(matrix, unknowns);
                for column in 0..matrix.nodes() {
                    if !self.eliminate(column, unknowns) {
                        return false;
                    }
                }
                true
            },
        )
    }

    #[inline(always)]
    fn load(&mut self, matrix: &Hessian, unknowns: Unknowns) {
        self.pivots.clear();
        let Self { pattern, diagonal, lower, upper, symmetric, .. } = self;
        let blocks = pattern.rows.len();
        let sizes = [matrix.nodes(), blocks, if *symmetric { 0 } else { blocks }];
        for (list, size) in [&mut *diagonal, &mut *lower, &mut *upper].into_iter().zip(sizes) {
            list.clear();
            list.resize(size, [[0.0; B]; B]);
        }
        self.slot_of_row.resize(matrix.nodes(), 0);
        matrix.for_each_block(
            #[inline(always)]
            |row, column, block| {
                let block = unknowns.restrict_block(row as usize, column as usize, block);
                let (i, j) = (pattern.position[row as usize], pattern.position[column as usize]);
                let (target, block) = match i.cmp(&j) {
                    std::cmp::Ordering::Equal => (&mut diagonal[i as usize], block),
                    std::cmp::Ordering::Greater => (&mut lower[pattern.slot(i, j)], block),
                    std::cmp::Ordering::Less if *symmetric => return,
                    std::cmp::Ordering::Less => (&mut upper[pattern.slot(j, i)], block.transpose()),
                };
                *target = shrink(&(grow(target) + block));
            },
        );
    }

    #[inline(always)]
    fn eliminate(&mut self, column: usize, unknowns: Unknowns) -> bool {
        let Self { pattern, diagonal, pivots, lower, upper, slot_of_row, symmetric } = self;
        for slot in pattern.slots(column) {
            slot_of_row[pattern.rows[slot] as usize] = slot as u32;
        }
        let mut pivot = diagonal[column];
        for &(earlier, slot) in &pattern.left[column] {
            let (slot, factors) = (slot as usize, &pivots[earlier as usize]);
            let below = slot + 1..pattern.starts[earlier as usize + 1];
            let update = |blocks: &mut [Block<B>], multiplier: &Block<B>| {
                for source in below.clone() {
                    let (block, target) =
                        (blocks[source], slot_of_row[pattern.rows[source] as usize]);
                    subtract_product(&mut blocks[target as usize], &block, multiplier);
                }
            };
            let mirrored = grow(if *symmetric { &lower[slot] } else { &upper[slot] });
            let multiplier = shrink(&factors.solve_rows(&mirrored));
            subtract_product(&mut pivot, &lower[slot], &multiplier);
            update(lower, &multiplier);
            if !*symmetric && !below.is_empty() {
                update(upper, &shrink(&factors.transposed().solve_rows(&grow(&lower[slot]))));
            }
        }
        let node = pattern.node_at[column] as usize;
        let Some(factors) = unknowns.factor_pivot(node, grow(&pivot), *symmetric) else {
            return false;
        };
        pivots.push(factors);
        true
    }

    /// Replaces right-hand sides (one, or one a lane) by the solutions.
    pub fn solve<T: Scalar>(&self, x: &mut [Vec3<T>]) {
        let Self { pattern, pivots, lower, .. } = self;
        let upper = if self.symmetric { lower } else { &self.upper };
        let node = |position: u32| pattern.node_at[position as usize] as usize;
        vectorised(
            #[inline(always)]
            || {
                for (column, pivot) in pivots.iter().enumerate() {
                    let y = pivot.solve(x[node(column as u32)]);
                    for slot in pattern.slots(column) {
                        x[node(pattern.rows[slot])] -= Mat3::of(&grow(&lower[slot])) * y;
                    }
                }
                for (column, pivot) in pivots.iter().enumerate().rev() {
                    let mut sum = x[node(column as u32)];
                    for slot in pattern.slots(column) {
                        sum -= Mat3::of(&grow(&upper[slot]))
                            .transpose_times(x[node(pattern.rows[slot])]);
                    }
                    x[node(column as u32)] = pivot.solve(sum);
                }
            },
        )
    }
}
