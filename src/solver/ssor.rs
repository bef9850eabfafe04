//! Conjugate gradients with block SSOR in Eisenstat's form, for soft bodies.
//!
//! With A = L + D + Lᵀ and E = D/ω, CG runs on (E + L)⁻¹ A (E + Lᵀ)⁻¹, preconditioned by E. A
//! product with that costs one sweep down and one up, and no product with A. Newton needs its
//! steps to a digit or two, so everything is in single precision.

use super::linear::Unknowns;
use crate::math::{Hessian, Mat3, Narrow, Scalar, Vec3, vectorised};

const OMEGA: f64 = 1.4;

/// A 3 by 3 matrix by columns.
#[derive(Clone, Copy, Debug, Default)]
struct Block([Narrow; 3]);

impl Block {
    #[inline(always)]
    fn new(m: &Mat3) -> Self {
        Self([
            Narrow::from_vector(m.column(0)),
            Narrow::from_vector(m.column(1)),
            Narrow::from_vector(m.column(2)),
        ])
    }

    #[inline(always)]
    fn times(&self, v: &Narrow) -> Narrow {
        self.0[0] * v.spread(0) + self.0[1] * v.spread(1) + self.0[2] * v.spread(2)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ssor {
    /// The row and column of each term off the diagonal as the matrix lists them, and its slot.
    terms: Vec<[u32; 2]>,
    slots: Vec<u32>,
    /// Row i has the slots from `starts[2i]` to `starts[2i + 1]` left of its diagonal, then those right of it.
    starts: Vec<u32>,
    columns: Vec<u32>,
    blocks: Vec<Block>,
    diagonal: Vec<Mat3>,
    /// E and its inverse.
    pivots: Vec<[Block; 2]>,
    /// What the matrix was multiplied by, to suit single precision.
    scale: f64,
    vectors: [Vec<Narrow>; 5],
}

fn dot(a: &[Narrow], b: &[Narrow]) -> f64 {
    a.iter().zip(b).fold(Narrow::zero(), |sum, (a, b)| sum + *a * *b).to_lanes().sum()
}

impl Ssor {
    /// Fails if a block on the diagonal is not positive definite.
    pub fn prepare(&mut self, matrix: &Hessian, unknowns: Unknowns) -> bool {
        let (mut count, mut same, mut largest) =
            (0, self.starts.len() == 2 * matrix.nodes() + 1, 0.0);
        matrix.for_each_block(
            #[inline(always)]
            |row, column, block| {
                if row == column {
                    largest = block.0[0].x.at_least(largest);
                } else {
                    same &= self.terms.get(count) == Some(&[row, column]);
                    count += 1;
                }
            },
        );
        if !same || count != self.terms.len() {
            self.lay_out(matrix);
        }

        self.scale = largest.recip();
        self.blocks.fill(Block::default());
        self.diagonal.clear();
        self.diagonal.resize(matrix.nodes(), Mat3::zero());
        let mut slots = self.slots.iter();
        vectorised(
            #[inline(always)]
            || {
                matrix.for_each_block(
                    #[inline(always)]
                    |row, column, block| {
                        let block = unknowns.restrict_block(
                            row as usize,
                            column as usize,
                            block * self.scale,
                        );
                        if row == column {
                            self.diagonal[row as usize] += block;
                        } else if let Some(slot) = slots.next() {
                            let (Block(sum), Block(term)) =
                                (&mut self.blocks[*slot as usize], Block::new(&block));
                            *sum = [sum[0] + term[0], sum[1] + term[1], sum[2] + term[2]];
                        }
                    },
                );
            },
        );
        self.pivots.clear();
        self.diagonal.iter().enumerate().all(|(node, block)| {
            let pivot = *block * OMEGA.recip();
            let inverse = unknowns
                .factor_pivot(node, pivot, true)
                .map(|factors| factors.solve_rows(&Mat3::uniform(1.0)));
            inverse
                .map(|inverse| self.pivots.push([Block::new(&pivot), Block::new(&inverse)]))
                .is_some()
        })
    }

    fn lay_out(&mut self, matrix: &Hessian) {
        self.terms.clear();
        matrix.for_each_block(|row, column, _| {
            self.terms.extend((row != column).then_some([row, column]))
        });
        let mut entries = self.terms.clone();
        entries.sort_unstable();
        entries.dedup();
        let before = |entry: [u32; 2]| entries.partition_point(|other| *other < entry) as u32;
        self.slots = self.terms.iter().map(|term| before(*term)).collect();
        let rows =
            (0..matrix.nodes() as u32).flat_map(|row| [before([row, 0]), before([row, row])]);
        self.starts = rows.chain([entries.len() as u32]).collect();
        self.columns = entries.iter().map(|entry| entry[1]).collect();
        self.blocks.resize(entries.len(), Block::default());
    }

    /// Solves one row of (E + L) x = b, or with `upper` of (E + Lᵀ) x = b, in place.
    #[inline(always)]
    fn substitute(&self, row: usize, upper: bool, mut right_side: Narrow, x: &mut [Narrow]) {
        let first = 2 * row + usize::from(upper);
        let slots = self.starts[first] as usize..self.starts[first + 1] as usize;
        for (block, column) in self.blocks[slots.clone()].iter().zip(&self.columns[slots]) {
            right_side -= block.times(&x[*column as usize]);
        }
        x[row] = self.pivots[row][1].times(&right_side);
    }

    /// Replaces the right-hand side `x` by an iterate whose residual has fallen by `reduction`.
    /// If the matrix is indefinite or the iterations stall, it leaves `x` alone and fails.
    pub fn solve(&mut self, x: &mut [Vec3], reduction: f64, limit: usize) -> bool {
        let mut vectors = std::mem::take(&mut self.vectors);
        for vector in &mut vectors {
            vector.clear();
            vector.resize(x.len(), Narrow::zero());
        }
        let [residual, direction, solution, swept, product] = &mut vectors;
        let size_of_x = x.iter().fold(f64::MIN_POSITIVE, |most, x| x.max_abs().at_least(most));
        let solved = vectorised(
            #[inline(always)]
            || {
                for (row, x) in x.iter().enumerate() {
                    self.substitute(
                        row,
                        false,
                        Narrow::from_vector(*x * size_of_x.recip()),
                        residual,
                    );
                    direction[row] = self.pivots[row][0].times(&residual[row]);
                }
                let mut size = dot(residual, direction);
                let goal = size * reduction * reduction;
                for _ in 0..limit {
                    for row in (0..x.len()).rev() {
                        self.substitute(row, true, direction[row], swept);
                    }
                    for row in 0..x.len() {
                        let remainder =
                            direction[row] - self.pivots[row][0].times(&swept[row]) * (2.0 - OMEGA);
                        self.substitute(row, false, remainder, product);
                    }
                    let curvature = dot(direction, swept) + dot(direction, product);
                    if !(curvature > 0.0 && curvature.is_finite()) {
                        return false;
                    }
                    let length = Narrow::of(size / curvature);
                    for row in 0..x.len() {
                        solution[row] += swept[row] * length;
                        residual[row] -= (swept[row] + product[row]) * length;
                        product[row] = self.pivots[row][0].times(&residual[row]);
                    }
                    let previous = std::mem::replace(&mut size, dot(residual, product));
                    if size <= goal {
                        return true;
                    }
                    let kept = Narrow::of(size / previous);
                    direction.iter_mut().zip(&*product).for_each(|(p, z)| *p = *z + *p * kept);
                }
                false
            },
        );
        if solved {
            x.iter_mut()
                .zip(&*solution)
                .for_each(|(x, y)| *x = y.to_vector() * (size_of_x * self.scale));
        }
        self.vectors = vectors;
        solved
    }
}
