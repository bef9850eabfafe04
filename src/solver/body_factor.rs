//! Sparse LU factorisation for islands of rigid bodies, with one 6 by 6 block for two bodies.
//!
//! A block's rows lie in SIMD lanes, so all the work is adding multiples of rows to rows. A chain or a
//! tree of joints does not fill in, and costs in proportion to its length.

use super::linear::Unknowns;
use super::pattern::Pattern;
use crate::energy::{halves, join};
use crate::math::{Hessian, Lanes, Mat3, Scalar, Vec3, vectorised, whole};

/// Each row has the columns of the velocity in three lanes, and then those of the spin.
#[derive(Clone, Copy, Debug, Default)]
struct Block([[Lanes; 2]; 6]);

impl Block {
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> f64 {
        self.0[row][column / 3].0[column % 3]
    }

    #[inline(always)]
    fn add(&mut self, row: u32, column: u32, block: &Mat3) {
        for (target, source) in self.0[3 * (row as usize % 2)..].iter_mut().zip(block.0) {
            target[column as usize % 2] += Lanes([source.x, source.y, source.z, 0.0]);
        }
    }

    /// self −= a b
    #[inline(always)]
    fn subtract_product(&mut self, a: &Self, b: &Self) {
        for (i, target) in self.0.iter_mut().enumerate() {
            let mut row = *target;
            for (k, source) in b.0.iter().enumerate() {
                row = less(row, a.at(i, k), *source);
            }
            *target = whole(row);
        }
    }

    #[inline(always)]
    fn times<T: Scalar>(&self, x: &[T; 6]) -> [T; 6] {
        let mut product = [T::zero(); 6];
        for (i, sum) in product.iter_mut().enumerate() {
            for (k, x) in x.iter().enumerate() {
                *sum += *x * self.at(i, k);
            }
        }
        product
    }
}

#[inline(always)]
fn less(row: [Lanes; 2], factor: f64, other: [Lanes; 2]) -> [Lanes; 2] {
    [row[0] - other[0] * factor, row[1] - other[1] * factor]
}

/// A block on the diagonal, as the multipliers of Gaussian elimination, and the inverses of its pivots.
/// An inverse would lose too many digits, as a [`Pivot`](super::pivot::Pivot)'s would.
#[derive(Clone, Copy, Debug, Default)]
struct Elimination([[f64; 6]; 6]);

impl Elimination {
    /// None if the block is singular, or should be `positive` definite and is not.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "rows and columns are indexed alike")]
    fn new(mut block: Block, positive: bool) -> Option<Self> {
        let (mut factors, mut usable) = ([[0.0; 6]; 6], true);
        for k in 0..6 {
            let inverse = block.at(k, k).recip();
            usable &= inverse.is_finite() && (inverse > 0.0 || !positive);
            factors[k][k] = inverse;
            for i in k + 1..6 {
                (factors[i][k], factors[k][i]) =
                    (block.at(i, k) * inverse, block.at(k, i) * inverse);
                block.0[i] = whole(less(block.0[i], factors[i][k], block.0[k]));
            }
        }
        usable.then_some(Self(factors))
    }

    /// Solves in place, for rows of any kind: `less` gives a − factor b.
    #[inline(always)]
    fn solve<R: Copy>(
        &self,
        x: &mut [R; 6],
        less: impl Fn(R, f64, R) -> R,
        times: impl Fn(R, f64) -> R,
    ) {
        for k in 0..6 {
            for i in k + 1..6 {
                x[i] = less(x[i], self.0[i][k], x[k]);
            }
            x[k] = times(x[k], self.0[k][k]);
        }
        for k in (0..6).rev() {
            for i in 0..k {
                x[i] = less(x[i], self.0[i][k], x[k]);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BodyFactor {
    pattern: Pattern,
    diagonal: Vec<Block>,
    pivots: Vec<Elimination>,
    /// In each slot, the block under the diagonal, and the pivot's inverse times the one across from it.
    slots: Vec<[Block; 2]>,
}

impl BodyFactor {
    /// Factorises `matrix`. Fails if it is singular or, when `symmetric`, not positive definite.
    pub fn compute(&mut self, matrix: &Hessian, unknowns: Unknowns, symmetric: bool) -> bool {
        vectorised(
            #[inline(always)]
            || {
                self.pattern.update::<2>(matrix);
                self.load(matrix, unknowns);
                self.pivots.clear();
                for column in 0..self.diagonal.len() {
                    let Some(pivot) = Elimination::new(self.diagonal[column], symmetric) else {
                        return false;
                    };
                    self.eliminate(column, &pivot);
                    self.pivots.push(pivot);
                }
                true
            },
        )
    }

    /// The block at two positions of the order.
    #[inline(always)]
    fn block(&mut self, row: u32, column: u32) -> &mut Block {
        if row == column {
            return &mut self.diagonal[row as usize];
        }
        &mut self.slots[self.pattern.slot(row.max(column), row.min(column))]
            [usize::from(row < column)]
    }

    #[inline(always)]
    fn load(&mut self, matrix: &Hessian, unknowns: Unknowns) {
        self.diagonal.clear();
        self.diagonal.resize(matrix.nodes() / 2, Block::default());
        self.slots.clear();
        self.slots.resize(self.pattern.rows.len(), Default::default());
        for (nodes, rows) in &matrix.quads {
            self.add_quad(nodes, rows);
        }
        matrix.for_each_other_block(
            #[inline(always)]
            |row, column, block| {
                let position = |node: u32| self.pattern.position[node as usize / 2];
                self.block(position(row), position(column)).add(row, column, &block);
            },
        );
        if !unknowns.free.is_empty() {
            self.restrict(unknowns.free);
        }
    }

    /// Adds the blocks of two bodies' velocities and spins.
    #[inline(always)]
    fn add_quad(&mut self, nodes: &[u32; 4], rows: &[Mat3<Lanes>; 4]) {
        let position =
            |side: usize| self.pattern.position.get(nodes[2 * side] as usize / 2).copied();
        let positions = [position(0), position(1)];
        for (side, row) in positions.into_iter().enumerate() {
            let Some(row) = row else { continue };
            let mut blocks = [Block::default(); 2];
            for (i, source) in rows[2 * side].0.iter().chain(&rows[2 * side + 1].0).enumerate() {
                let [a, b, c, d] = Lanes::transpose([source.x, source.y, source.z, Lanes::zero()]);
                (blocks[0].0[i], blocks[1].0[i]) = ([a, b], [c, d]);
            }
            for (column, block) in positions.into_iter().zip(&blocks) {
                let Some(column) = column else { continue };
                for (target, source) in self.block(row, column).0.iter_mut().zip(&block.0) {
                    *target = [target[0] + source[0], target[1] + source[1]];
                }
            }
        }
    }

    /// Puts the rows and columns of the identity in place of those that are locked.
    #[cold]
    fn restrict(&mut self, free: &[Vec3]) {
        let of = |position: u32| &free[2 * self.pattern.node_at[position as usize] as usize..][..2];
        let keep = |block: &mut Block, rows: &[Vec3], columns: &[Vec3]| {
            for (row, kept) in block.0.iter_mut().zip(rows.iter().flat_map(|free| free.to_array()))
            {
                *row = [0, 1].map(|k| {
                    row[k] * Lanes([columns[k].x, columns[k].y, columns[k].z, 0.0]) * kept
                });
            }
        };
        for column in 0..self.diagonal.len() as u32 {
            keep(&mut self.diagonal[column as usize], of(column), of(column));
            for slot in self.pattern.slots(column as usize) {
                let row = self.pattern.rows[slot];
                keep(&mut self.slots[slot][0], of(row), of(column));
                keep(&mut self.slots[slot][1], of(column), of(row));
            }
        }
        for (node, free) in (0..).zip(free) {
            let locked = Mat3::diagonal(free.map(|free| 1.0 - free));
            self.diagonal[self.pattern.position[node as usize / 2] as usize]
                .add(node, node, &locked);
        }
    }

    #[inline(always)]
    fn eliminate(&mut self, column: usize, pivot: &Elimination) {
        for right in self.pattern.slots(column) {
            let mut solved = self.slots[right][1];
            pivot.solve(
                &mut solved.0,
                #[inline(always)]
                |a, factor, b| whole(less(a, factor, b)),
                #[inline(always)]
                |a, factor| [a[0] * factor, a[1] * factor],
            );
            self.slots[right][1] = solved;
            for below in self.pattern.slots(column) {
                let lower = self.slots[below][0];
                self.block(self.pattern.rows[below], self.pattern.rows[right])
                    .subtract_product(&lower, &solved);
            }
        }
    }

    /// Replaces right-hand sides (one, or one a lane) by the solutions.
    pub fn solve<T: Scalar>(&self, x: &mut [Vec3<T>]) {
        let (Self { pattern, pivots, slots, .. }, bodies) = (self, x.as_chunks_mut::<2>().0);
        let body = |position: u32| pattern.node_at[position as usize] as usize;
        let flat = |[v, w]: [Vec3<T>; 2]| join(v, w);
        let subtract = |target: &mut [Vec3<T>; 2], [v, w]: [Vec3<T>; 2]| {
            *target = [target[0] - v, target[1] - w]
        };
        vectorised(
            #[inline(always)]
            || {
                for (column, pivot) in (0..).zip(pivots) {
                    let mut own = flat(bodies[body(column)]);
                    pivot.solve(&mut own, |a, factor, b| a - b * factor, |a, factor| a * factor);
                    bodies[body(column)] = halves(own);
                    for slot in pattern.slots(column as usize) {
                        subtract(
                            &mut bodies[body(pattern.rows[slot])],
                            halves(slots[slot][0].times(&own)),
                        );
                    }
                }
                for column in (0..pivots.len()).rev() {
                    for slot in pattern.slots(column) {
                        let later = flat(bodies[body(pattern.rows[slot])]);
                        subtract(
                            &mut bodies[body(column as u32)],
                            halves(slots[slot][1].times(&later)),
                        );
                    }
                }
            },
        )
    }
}
