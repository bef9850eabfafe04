//! Conjugate gradients with block SSOR in Eisenstat's form, for soft bodies.
//!
//! With A = L + D + Lᵀ and E = D/ω, CG runs on (E + L)⁻¹ A (E + Lᵀ)⁻¹, preconditioned by E. A
//! product with that costs one sweep down and one up, and no product with A. Newton needs its
//! steps to a digit or two, so everything is in single precision.
//!
//! The two halves of a large mesh are swept at once, each from its own end, and then the seam between them.

use std::ops::Range;

use super::couplings::Couplings;
use super::krylov::Outcome;
use super::linear::Unknowns;
use crate::math::{
    Block, Hessian, Mat3, MeshBlocks, Narrow, Scalar, Vec3, among_threads, in_halves, vectorised,
};

const OMEGA: f64 = 1.4;

#[derive(Clone, Debug, Default)]
pub struct Ssor {
    /// All of the matrix but its meshes' blocks off the diagonal.
    rest: Couplings,
    /// E, and its inverse with zeros for what is locked.
    pivots: Vec<Block>,
    inverses: Vec<Block>,
    /// Of each half, the columns that have nothing to do with the other, and the rest.
    inner: [Range<usize>; 2],
    seam: [Range<usize>; 2],
    vectors: [Vec<Narrow>; 5],
}

/// The vectors of conjugate gradients, from the place `first` on.
struct Vectors<'a> {
    first: usize,
    residual: &'a mut [Narrow],
    direction: &'a mut [Narrow],
    solution: &'a mut [Narrow],
    swept: &'a mut [Narrow],
    product: &'a mut [Narrow],
}

impl<'a> Vectors<'a> {
    fn new(
        first: usize,
        [residual, direction, solution, swept, product]: [&'a mut [Narrow]; 5],
    ) -> Self {
        Self { first, residual, direction, solution, swept, product }
    }

    /// The sum of what `work` gives for the places before `middle` and for those from there on.
    #[inline(always)]
    fn in_halves(&mut self, middle: usize, work: impl Fn(usize, Vectors) -> f64 + Sync) -> f64 {
        let [a, b, c, d, e] =
            [&mut *self.residual, self.direction, self.solution, self.swept, self.product]
                .map(|vector| vector.split_at_mut(middle));
        let halves = [
            Vectors::new(0, [a.0, b.0, c.0, d.0, e.0]),
            Vectors::new(middle, [a.1, b.1, c.1, d.1, e.1]),
        ];
        let [first, second] = in_halves(middle > 0, halves, |half, vectors| {
            vectorised(
                #[inline(always)]
                || work(half, vectors),
            )
        });
        first + second
    }
}

impl Ssor {
    /// Fails if a block on the diagonal is not positive definite.
    pub fn prepare(&mut self, matrix: &Hessian, unknowns: Unknowns, mesh_is_new: bool) -> bool {
        let mesh = &matrix.mesh;
        self.pivots.resize(matrix.nodes(), Block::default());
        self.inverses.resize(matrix.nodes(), Block::default());
        vectorised(
            #[inline(always)]
            || {
                self.rest.assemble(matrix);
                self.find_seam(mesh);
                for (place, &node) in mesh.order.iter().enumerate() {
                    let (pivot, node) =
                        (self.rest.diagonal[place] * Narrow::of(OMEGA.recip()), node as usize);
                    if mesh_is_new || !pivot.equals(&self.pivots[place]) {
                        let block = unknowns.restrict_block(node, node, pivot.to_matrix());
                        let Some(factors) = unknowns.factor_pivot(node, block, true) else {
                            return false;
                        };
                        let inverse = unknowns.restrict_block(
                            node,
                            node,
                            factors.solve_rows(&Mat3::uniform(1.0)),
                        );
                        (self.pivots[place], self.inverses[place]) = (pivot, Block::new(&inverse));
                    }
                }
                true
            },
        )
    }

    fn find_seam(&mut self, mesh: &MeshBlocks) {
        let (middle, all) = (mesh.middle, mesh.order.len());
        let (mut first, mut second) = (middle, all);
        for (column, own) in mesh.columns(0..middle) {
            for (_, &row) in own.chain(self.rest.column(column)) {
                if row as usize >= middle {
                    (first, second) = (first.min(column), second.min(row as usize));
                }
            }
        }
        (self.inner, self.seam) = ([0..first, middle..second], [first..middle, second..all]);
    }

    /// Some columns' part in solving (E + L) x = b in place. `x` starts at the place `first`.
    #[inline(always)]
    fn sweep_down(
        &self,
        mesh: &MeshBlocks,
        columns: &Range<usize>,
        x: &mut [Narrow],
        first: usize,
    ) {
        for (column, own) in mesh.columns(columns.clone()) {
            let solved = self.inverses[column].times(&x[column - first]);
            x[column - first] = solved;
            for (block, row) in own {
                x[*row as usize - first] -= block.times(&solved);
            }
            for (block, row) in self.rest.column(column) {
                x[*row as usize - first] -= block.times(&solved);
            }
        }
    }

    /// Their part in solving (E + Lᵀ) swept = direction. It sets product = direction − (2 − ω) E swept.
    #[inline(always)]
    fn sweep_up(&self, mesh: &MeshBlocks, columns: &Range<usize>, vectors: &mut Vectors) {
        let (first, x) = (vectors.first, &mut *vectors.swept);
        let (b, remainder) = (&vectors.direction[..x.len()], &mut vectors.product[..x.len()]);
        for (column, own) in mesh.columns(columns.clone()).rev() {
            let mut products = Block::default();
            for (block, row) in self.rest.column(column) {
                products += *block * x[*row as usize - first];
            }
            for (block, row) in own.rev() {
                products += *block * x[*row as usize - first];
            }
            let left = b[column - first] - products.column_sums();
            x[column - first] = self.inverses[column].times(&left);
            remainder[column - first] = b[column - first] - left * (2.0 - OMEGA);
        }
    }

    /// Sets `product` to the transformed matrix times `direction`, and returns their dot product.
    #[inline(always)]
    fn multiply(&self, mesh: &MeshBlocks, vectors: &mut Vectors) -> f64 {
        for seam in self.seam.iter().rev() {
            self.sweep_up(mesh, seam, vectors);
        }
        vectors.in_halves(
            mesh.middle,
            #[inline(always)]
            |half, mut vectors| {
                self.sweep_up(mesh, &self.inner[half], &mut vectors);
                self.sweep_down(mesh, &self.inner[half], vectors.product, vectors.first);
                0.0
            },
        );
        for seam in &self.seam {
            self.sweep_down(mesh, seam, vectors.product, 0);
        }
        vectors.in_halves(
            mesh.middle,
            #[inline(always)]
            |_, Vectors { direction, swept, product, .. }| {
                product.iter_mut().zip(&*swept).for_each(|(product, swept)| *product += *swept);
                dot(direction, product)
            },
        )
    }

    /// Moves the solution by `length` along the direction. Sets `product` to the preconditioned
    /// residual, and returns their dot product.
    #[inline(always)]
    fn advance(&self, middle: usize, vectors: &mut Vectors, length: Narrow) -> f64 {
        vectors.in_halves(
            middle,
            #[inline(always)]
            |_, Vectors { first, residual, solution, swept, product, .. }| {
                solution
                    .iter_mut()
                    .zip(&*swept)
                    .for_each(|(solution, swept)| *solution += *swept * length);
                for ((residual, product), pivot) in
                    residual.iter_mut().zip(&mut *product).zip(&self.pivots[first..])
                {
                    *residual -= *product * length;
                    *product = pivot.times(residual);
                }
                dot(residual, product)
            },
        )
    }

    /// Conjugate gradients from a solution of zero, with the right-hand side in `residual`.
    #[inline(always)]
    fn iterate(
        &self,
        mesh: &MeshBlocks,
        mut vectors: Vectors,
        reduction: f64,
        limit: usize,
    ) -> Outcome {
        vectors.in_halves(
            mesh.middle,
            #[inline(always)]
            |half, Vectors { first, residual, solution, .. }| {
                solution.fill(Narrow::zero());
                self.sweep_down(mesh, &self.inner[half], residual, first);
                0.0
            },
        );
        for seam in &self.seam {
            self.sweep_down(mesh, seam, vectors.residual, 0);
        }
        let mut size = vectors.in_halves(
            mesh.middle,
            #[inline(always)]
            |_, Vectors { first, residual, direction, .. }| {
                for ((direction, pivot), residual) in
                    direction.iter_mut().zip(&self.pivots[first..]).zip(&*residual)
                {
                    *direction = pivot.times(residual);
                }
                dot(residual, direction)
            },
        );
        let goal = size * reduction * reduction;
        for count in 0..limit {
            let curvature = self.multiply(mesh, &mut vectors);
            if !(curvature > 0.0 && curvature.is_finite()) {
                return if count == 0 { Outcome::Indefinite } else { Outcome::Solved };
            }
            let previous = size;
            size = self.advance(mesh.middle, &mut vectors, Narrow::of(size / curvature));
            if size <= goal {
                return Outcome::Solved;
            }
            let kept = Narrow::of(size / previous);
            vectors.in_halves(
                mesh.middle,
                #[inline(always)]
                |_, Vectors { direction, product, .. }| {
                    direction.iter_mut().zip(&*product).for_each(|(p, z)| *p = *z + *p * kept);
                    0.0
                },
            );
        }
        Outcome::Stalled
    }

    /// Replaces the right-hand side `x` by an iterate whose residual has fallen by `reduction`, or
    /// by the last before it stalls or meets negative curvature. Either is a direction of descent.
    /// With no iterate at all, the outcome is `Indefinite`.
    pub fn solve(
        &mut self,
        mesh: &MeshBlocks,
        x: &mut [Vec3],
        reduction: f64,
        limit: usize,
    ) -> Outcome {
        let mut vectors = std::mem::take(&mut self.vectors);
        vectors.iter_mut().for_each(|vector| vector.resize(x.len(), Narrow::zero()));
        let size_of_x = largest(x);
        let whole = Vectors::new(0, vectors.each_mut().map(Vec::as_mut_slice));
        let solve = || {
            vectorised(
                #[inline(always)]
                || {
                    narrow(mesh, x, size_of_x, whole.residual);
                    self.iterate(mesh, whole, reduction, limit)
                },
            )
        };
        let outcome = among_threads(mesh.middle > 0, solve);
        let [_, _, solution, ..] = &vectors;
        for (&node, y) in mesh.order.iter().zip(solution) {
            x[node as usize] = y.to_vector() * (size_of_x * mesh.scale);
        }
        self.vectors = vectors;
        outcome
    }

    /// The meshes' share of xᵀ H x.
    pub fn curvature(&mut self, mesh: &MeshBlocks, x: &[Vec3]) -> f64 {
        let (size, placed) = (largest(x), &mut self.vectors[0]);
        vectorised(
            #[inline(always)]
            || narrow(mesh, x, size, placed),
        );
        let [first, second] =
            in_halves(mesh.middle > 0, [0..mesh.middle, mesh.middle..x.len()], |_, columns| {
                vectorised(
                    #[inline(always)]
                    || mesh.curvature(columns, placed),
                )
            });
        (first + second) * size * size
    }
}

fn largest(x: &[Vec3]) -> f64 {
    x.iter().fold(f64::MIN_POSITIVE, |most, x| x.max_abs().at_least(most))
}

/// Sets `placed` to `x` over `size`, by places.
#[inline(always)]
fn narrow(mesh: &MeshBlocks, x: &[Vec3], size: f64, placed: &mut [Narrow]) {
    for (placed, &node) in placed.iter_mut().zip(&mesh.order) {
        *placed = Narrow::from_vector(x[node as usize] * size.recip());
    }
}

/// In several sums, which do not wait for each other.
#[inline(always)]
fn dot(a: &[Narrow], b: &[Narrow]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [Narrow::zero(); 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|k| sums[k] += a[k] * b[k]);
    }
    a_rest.iter().zip(b_rest).for_each(|(a, b)| sums[0] += *a * *b);
    sums.iter().map(|sum| sum.to_lanes().sum()).sum()
}
