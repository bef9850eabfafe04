//! Conjugate gradients with block SSOR in Eisenstat's form, for soft bodies.
//!
//! With A = L + D + Lᵀ and E = D/ω, CG runs on (E + L)⁻¹ A (E + Lᵀ)⁻¹, preconditioned by E. A
//! product with that costs one sweep down and one up, and no product with A. Newton needs its
//! steps to a digit or two, so everything is in single precision.

use super::couplings::Couplings;
use super::krylov::Outcome;
use super::linear::Unknowns;
use crate::math::{Block, Hessian, Mat3, MeshBlocks, Narrow, Scalar, Vec3, vectorised};

const OMEGA: f64 = 1.4;

#[derive(Clone, Debug, Default)]
pub struct Ssor {
    /// All of the matrix but its meshes' blocks off the diagonal.
    rest: Couplings,
    /// E, and its inverse with zeros for what is locked.
    pivots: Vec<Block>,
    inverses: Vec<Block>,
    vectors: [Vec<Narrow>; 5],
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

    /// Solves (E + L) x = b in place.
    #[inline(always)]
    fn sweep_down(&self, mesh: &MeshBlocks, x: &mut [Narrow]) {
        let columns = mesh.columns().zip(self.rest.columns()).zip(&self.inverses);
        for (column, ((own, rest), inverse)) in columns.enumerate() {
            let solved = inverse.times(&x[column]);
            x[column] = solved;
            for (block, row) in own {
                x[*row as usize] -= block.times(&solved);
            }
            for (block, row) in rest {
                x[*row as usize] -= block.times(&solved);
            }
        }
    }

    /// Solves (E + Lᵀ) x = b, and sets `remainder` to b − (2 − ω) E x.
    #[inline(always)]
    fn sweep_up(
        &self,
        mesh: &MeshBlocks,
        b: &[Narrow],
        x: &mut [Narrow],
        remainder: &mut [Narrow],
    ) {
        let (b, remainder) = (&b[..x.len()], &mut remainder[..x.len()]);
        let columns = mesh.columns().zip(self.rest.columns()).zip(&self.inverses);
        for (column, ((own, rest), inverse)) in columns.enumerate().rev() {
            let mut products = Block::default();
            for (block, row) in rest {
                products += *block * x[*row as usize];
            }
            for (block, row) in own.rev() {
                products += *block * x[*row as usize];
            }
            let left = b[column] - products.column_sums();
            x[column] = inverse.times(&left);
            remainder[column] = b[column] - left * (2.0 - OMEGA);
        }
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
        let [residual, direction, solution, swept, product] = &mut vectors;
        let size_of_x = largest(x);
        let outcome = vectorised(
            #[inline(always)]
            || {
                narrow(mesh, x, size_of_x, residual);
                solution.fill(Narrow::zero());
                self.sweep_down(mesh, residual);
                for ((direction, pivot), residual) in
                    direction.iter_mut().zip(&self.pivots).zip(&*residual)
                {
                    *direction = pivot.times(residual);
                }
                let mut size = dot(residual, direction);
                let goal = size * reduction * reduction;
                for count in 0..limit {
                    self.sweep_up(mesh, direction, swept, product);
                    self.sweep_down(mesh, product);
                    product.iter_mut().zip(&*swept).for_each(|(product, swept)| *product += *swept);
                    let curvature = dot(direction, product);
                    if !(curvature > 0.0 && curvature.is_finite()) {
                        return if count == 0 { Outcome::Indefinite } else { Outcome::Solved };
                    }
                    let length = Narrow::of(size / curvature);
                    solution
                        .iter_mut()
                        .zip(&*swept)
                        .for_each(|(solution, swept)| *solution += *swept * length);
                    for ((residual, product), pivot) in
                        residual.iter_mut().zip(&mut *product).zip(&self.pivots)
                    {
                        *residual -= *product * length;
                        *product = pivot.times(residual);
                    }
                    let previous = std::mem::replace(&mut size, dot(residual, product));
                    if size <= goal {
                        return Outcome::Solved;
                    }
                    let kept = Narrow::of(size / previous);
                    direction.iter_mut().zip(&*product).for_each(|(p, z)| *p = *z + *p * kept);
                }
                Outcome::Stalled
            },
        );
        for (&node, y) in mesh.order.iter().zip(&*solution) {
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
            || {
                narrow(mesh, x, size, placed);
                mesh.curvature(placed) * size * size
            },
        )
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
