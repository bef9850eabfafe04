//! The quadratic model of the cost, with each window's own unknowns eliminated.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::noise::Noise;
use super::problem::Solution;
use crate::calibrate::data::Residuals;

/// A coordinate is expected within about this of its start. That bends no value that the data
/// determine, and keeps the others from wandering. A window's unknowns are expected within 1.
pub const EXPECTED: f64 = 3.0;
/// No take of many has more curvature than this times the upper quartile.
const STEEPEST: f64 = 3.0;

/// The loss of one simulation's residuals, with that of the `shifts` of its start.
pub fn cost_of(residuals: &Residuals, shifts: &[f64], noise: &Noise) -> f64 {
    let losses =
        residuals.telling().map(|(index, entry)| noise.weigh(entry, index < residuals.leading).0);
    losses.chain(shifts.iter().map(|shift| 0.5 * shift * shift)).sum()
}

/// One simulation's part of the model. With r its weighted residuals and J their Jacobian, Jᵀr
/// and JᵀJ are split into the shared coordinates' part and the window's own.
#[derive(Clone, Debug)]
pub struct Block {
    pub cost: f64,
    /// Of the shared coordinates, when the own ones follow them to their best.
    pub gradient: DVector<f64>,
    pub matrix: DMatrix<f64>,
    /// The own ones' step if the shared ones stay, and the cost that it saves.
    pub own_step: DVector<f64>,
    pub own_saving: f64,
    /// How that step changes with the shared ones'.
    pub follow: DMatrix<f64>,
}

impl Block {
    fn new(residuals: &Residuals, shifts: &[f64], shared: usize, noise: &Noise) -> Self {
        let (width, own) = (shared + shifts.len(), shifts.len());
        let (mut gradient, mut matrix) = (DVector::zeros(width), DMatrix::zeros(width, width));
        for (index, entry) in residuals.telling() {
            let weights = noise.weigh(entry, index < residuals.leading).1;
            for (component, value) in entry.values.iter().enumerate() {
                let (Some(value), slopes) = (value, residuals.slopes(index, component)) else {
                    continue;
                };
                for (column, (sums, slope)) in
                    matrix.as_mut_slice().chunks_mut(width.max(1)).zip(slopes).enumerate()
                {
                    let weighted = weights[component] * slope;
                    gradient[column] += weighted * value;
                    sums.iter_mut()
                        .zip(slopes)
                        .for_each(|(sum, other): (&mut f64, _)| *sum += weighted * other);
                }
            }
        }
        let own_gradient = gradient.rows(shared, own) + DVector::from_column_slice(shifts);
        let own_matrix = matrix.view((shared, shared), (own, own)) + DMatrix::identity(own, own);
        let (across, inverse) = (matrix.view((shared, 0), (own, shared)), inverse(own_matrix));
        let (own_step, follow) = (-&inverse * &own_gradient, -inverse * across);
        Self {
            cost: cost_of(residuals, shifts, noise),
            gradient: gradient.rows(0, shared) + across.transpose() * &own_step,
            matrix: matrix.view((0, 0), (shared, shared)) + across.transpose() * &follow,
            own_saving: -0.5 * own_step.dot(&own_gradient),
            own_step,
            follow,
        }
    }

    /// The saving that the model promises for a shared step, with this share of the own step.
    pub fn saving(&self, step: &DVector<f64>, share: f64) -> f64 {
        self.own_saving * share * (2.0 - share)
            - step.dot(&(&self.gradient + &self.matrix * step * 0.5))
    }
}

/// Of a matrix that is positive definite but for rounding.
pub fn inverse(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let diagonal = DMatrix::from_diagonal(&matrix.diagonal().abs());
    let factor = [0.0, 1e-12, 1e-9, 1e-6, 1e-3, 1.0]
        .into_iter()
        .find_map(|lift| (&matrix + &diagonal * lift).cholesky());
    factor.map_or_else(|| DMatrix::zeros(matrix.nrows(), matrix.ncols()), |factor| factor.inverse())
}

/// Scales down the takes that are far steeper than most. Their slopes hold for tiny steps alone, and would shorten every step.
fn temper(blocks: &mut [Block]) {
    let usual = DVector::from_fn(blocks[0].gradient.len(), |i, _| {
        let mut sizes: Vec<_> = blocks.iter().map(|block| block.matrix[(i, i)]).collect();
        *sizes.select_nth_unstable_by(blocks.len() * 3 / 4, f64::total_cmp).1 * STEEPEST
    });
    for block in blocks {
        let shares = usual
            .iter()
            .enumerate()
            .filter(|(_, usual)| **usual > 0.0)
            .map(|(i, usual)| usual / block.matrix[(i, i)]);
        let share = shares.fold(1.0, f64::min);
        block.matrix *= share;
        block.gradient *= share;
    }
}

#[derive(Clone, Debug)]
pub struct Squares {
    pub blocks: Vec<Block>,
    pub cost: f64,
    pub gradient: DVector<f64>,
    pub matrix: DMatrix<f64>,
}

impl Squares {
    /// Of a solution whose residuals have derivatives. Blocks are summed in order, so threads leave no trace.
    pub fn new(solution: &Solution) -> Self {
        let shared = if solution.plan.frozen { 0 } else { solution.point.len() };
        let blocks = solution.residuals.par_iter().enumerate().map(|(index, residuals)| {
            Block::new(residuals, solution.plan.shifts(index), shared, &solution.noise)
        });
        let mut blocks: Vec<_> = blocks.collect();
        if solution.plan.has_many_takes() && !solution.noise.is_near() {
            temper(&mut blocks[..solution.plan.windows.len()]);
        }
        let precision = EXPECTED.powi(-2);
        let (gradient, matrix) = (
            solution.departure().rows(0, shared) * precision,
            DMatrix::identity(shared, shared) * precision,
        );
        Self {
            cost: solution.prior_cost() + blocks.iter().map(|block| block.cost).sum::<f64>(),
            gradient: blocks.iter().fold(gradient, |sum, block| sum + &block.gradient),
            matrix: blocks.iter().fold(matrix, |sum, block| sum + &block.matrix),
            blocks,
        }
    }

    /// The coordinates that the cost presses against their bounds.
    pub fn pressed(&self, point: &DVector<f64>, bounds: &[[f64; 2]]) -> Vec<usize> {
        let presses = |&i: &usize| {
            (point[i] <= bounds[i][0] && self.gradient[i] > 0.0)
                || (point[i] >= bounds[i][1] && self.gradient[i] < 0.0)
        };
        (0..self.gradient.len()).filter(presses).collect()
    }

    /// The matrix's inverse with some coordinates held, and its diagonal lifted by this share.
    pub fn inverse_without(&self, held: &[usize], lift: f64) -> DMatrix<f64> {
        let apart = |mut matrix: DMatrix<f64>, diagonal: f64| {
            for &index in held {
                matrix.row_mut(index).fill(0.0);
                matrix.column_mut(index).fill(0.0);
                matrix[(index, index)] = diagonal;
            }
            matrix
        };
        apart(
            inverse(apart(
                &self.matrix + DMatrix::from_diagonal(&self.matrix.diagonal()) * lift,
                1.0,
            )),
            0.0,
        )
    }

    /// The saving that the model still promises.
    pub fn saving(&self, held: &[usize]) -> f64 {
        0.5 * self.gradient.dot(&(self.inverse_without(held, 0.0) * &self.gradient))
    }

    /// What the windows' own unknowns alone could save.
    pub fn own_saving(&self) -> f64 {
        self.blocks.iter().map(|block| block.own_saving).sum()
    }
}
