//! One face for the direct and the iterative solvers, with the fall-back from one to the other.

use super::body_factor::BodyFactor;
use super::factor::Factor;
use super::krylov::{Krylov, Outcome};
use super::pivot::Pivot;
use super::ssor::Ssor;
use crate::math::{Hessian, LANES, Lanes, Mat3, Scalar, Vec3};

/// How an island's Newton steps are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// As `Direct`, but trying steps on the true Jacobian first. They converge quadratically,
    /// loads included, wherever no contact changes its state.
    #[default]
    Coupled,
    Direct,
    /// Krylov iterations, and a factorisation if they stall.
    Iterative,
    /// Conjugate gradients with SSOR in single precision, and a factorisation if they stall.
    Ssor,
}

/// Which components of the nodes may move.
#[derive(Clone, Copy, Debug)]
pub struct Unknowns<'a> {
    /// 1 where a component is free and 0 where it is locked. Empty when all are free.
    pub free: &'a [Vec3],
    /// Whether every node has `z` locked, so that blocks can be 2 by 2.
    pub planar: bool,
    /// Whether all are rigid bodies' nodes, so that blocks can be 6 by 6.
    pub rigid: bool,
}

impl<'a> Unknowns<'a> {
    /// For [`restrict`](Self::restrict) alone.
    #[inline(always)]
    pub fn locked(free: &'a [Vec3]) -> Self {
        Self { free, planar: false, rigid: false }
    }

    #[inline(always)]
    pub fn restrict<T: Scalar>(self, vector: &mut [Vec3<T>]) {
        for (value, free) in vector.iter_mut().zip(self.free) {
            *value = value.times(Vec3::of(*free));
        }
    }

    #[inline(always)]
    pub(super) fn restrict_block(self, row: usize, column: usize, block: Mat3) -> Mat3 {
        if self.free.is_empty() {
            return block;
        }
        let (rows, [x, y, z]) = (self.free[row], block.0.map(|r| r.times(self.free[column])));
        Mat3([x * rows.x, y * rows.y, z * rows.z])
    }

    /// The factors of a restricted block on the diagonal, as [`Pivot::new`] gives them.
    #[inline(always)]
    pub(super) fn factor_pivot(
        self,
        node: usize,
        mut pivot: Mat3,
        positive: bool,
    ) -> Option<Pivot> {
        if let Some(free) = self.free.get(node) {
            pivot += Mat3::diagonal(free.map(|free| 1.0 - free));
        }
        Pivot::new(pivot, positive)
    }
}

/// A mesh of more nodes than this is never factorised to find a Newton step.
const MOST_FACTORED: usize = 20_000;

#[derive(Clone, Debug, Default)]
pub struct LinearSolver {
    pub matrix: Hessian,
    /// Whether Krylov iterations are in use. A stall turns this off until the next [`start`](Self::start).
    iterative: bool,
    /// The same for SSOR.
    use_ssor: bool,
    ssor: Ssor,
    bodies: BodyFactor,
    spatial: Factor<3>,
    planar: Factor<2>,
    krylov: Krylov,
    saved: Vec<Vec3>,
}

impl LinearSolver {
    #[inline]
    pub fn start(&mut self, method: Method) {
        self.use_ssor = method == Method::Ssor;
        self.iterative = self.use_ssor || method == Method::Iterative;
    }

    /// Empties the matrix. With `keep_mesh`, a rough elasticity that it has may stay.
    #[inline]
    pub fn reset(&mut self, nodes: usize, symmetric: bool, keep_mesh: bool) {
        self.matrix.reset(nodes);
        self.matrix.is_rough = self.use_ssor && symmetric;
        self.matrix.mesh.kept = keep_mesh;
    }

    /// Gives up on single precision, and tells whether that was in use.
    pub fn give_up_rough(&mut self) -> bool {
        let rough = self.use_ssor;
        if rough {
            (self.use_ssor, self.iterative) = (false, self.matrix.nodes() > MOST_FACTORED);
        }
        rough
    }

    /// xᵀ H x without the links' share.
    pub fn smooth_curvature(&mut self, x: &[Vec3]) -> f64 {
        let mesh =
            if self.matrix.is_rough { self.ssor.curvature(&self.matrix.mesh, x) } else { 0.0 };
        mesh + self.matrix.curvature_without_links(x)
    }

    /// Gets ready to solve with `matrix`. Fails if it is singular, or `symmetric` and indefinite.
    pub fn prepare(&mut self, unknowns: Unknowns, symmetric: bool) -> bool {
        if self.matrix.is_rough {
            return self.ssor.prepare(&self.matrix, unknowns, !self.matrix.mesh.kept);
        }
        match (self.iterative || self.matrix.is_one_body(), unknowns.planar) {
            (true, _) => self.krylov.blocks.compute(&self.matrix, unknowns, symmetric),
            _ if unknowns.rigid => self.bodies.compute(&self.matrix, unknowns, symmetric),
            (false, true) => self.planar.compute(&self.matrix, unknowns, symmetric),
            (false, false) => self.spatial.compute(&self.matrix, unknowns, symmetric),
        }
    }

    pub fn solve_directly<T: Scalar>(&self, unknowns: Unknowns, x: &mut [Vec3<T>]) {
        match (self.matrix.is_one_body(), unknowns.planar) {
            (true, _) => self.krylov.blocks.solve(x),
            _ if unknowns.rigid => self.bodies.solve(x),
            (false, true) => self.planar.solve(x),
            (false, false) => self.spatial.solve(x),
        }
    }

    /// The Krylov iterations that cost about as much as a factorisation.
    fn patience(&self) -> usize {
        15 + self.matrix.nodes() / 8
    }

    /// Solves with a symmetric matrix, at least until the residual has fallen by `reduction`.
    pub fn solve(&mut self, unknowns: Unknowns, x: &mut [Vec3], reduction: f64) -> bool {
        if self.matrix.is_rough {
            let limit = self.patience();
            let outcome = self.ssor.solve(&self.matrix.mesh, x, reduction, limit);
            if outcome == Outcome::Stalled && self.matrix.nodes() <= MOST_FACTORED {
                self.give_up_rough();
            }
            return outcome != Outcome::Indefinite;
        }
        if self.iterative {
            self.saved.clear();
            self.saved.extend_from_slice(x);
            let limit = self.patience();
            match self.krylov.conjugate_gradients(&self.matrix, unknowns, x, reduction, limit) {
                Outcome::Solved => return true,
                Outcome::Indefinite => return false,
                Outcome::Stalled => x.copy_from_slice(&self.saved),
            }
            self.iterative = false;
            if !self.prepare(unknowns, true) {
                return false;
            }
        }
        self.solve_directly(unknowns, x);
        true
    }

    /// As [`solve`](Self::solve), with any matrix and a right-hand side in each lane.
    pub fn solve_lanes(
        &mut self,
        unknowns: Unknowns,
        x: &mut [Vec3<Lanes>],
        reduction: f64,
    ) -> bool {
        if self.iterative {
            let (mut solutions, limit) = (x.to_vec(), self.patience());
            self.iterative = (0..LANES).all(|lane| {
                self.saved.clear();
                self.saved.extend(x.iter().map(|lanes| lanes.lane(lane)));
                let (matrix, column) = (&self.matrix, &mut self.saved);
                let outcome = self
                    .krylov
                    .stabilised_biconjugate_gradients(matrix, unknowns, column, reduction, limit);
                solutions.iter_mut().zip(column).for_each(|(lanes, v)| lanes.set_lane(lane, *v));
                outcome == Outcome::Solved
            });
            if self.iterative {
                x.copy_from_slice(&solutions);
                return true;
            }
            if !self.prepare(unknowns, false) {
                return false;
            }
        }
        self.solve_directly(unknowns, x);
        true
    }
}
