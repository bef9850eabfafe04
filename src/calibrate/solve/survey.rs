//! Follows the broad valley of a cost that many rugged takes add up to.
//!
//! Whether a real toss tips over or falls back is an accident that the slightest change of a value
//! can undo. Exact derivatives see those ripples, and take the bottom of one for a sharp minimum.
//! So the last steps use differences across a *stencil*, as wide as it must be for the takes to
//! agree that the cost rises at its ends. Their disagreement across it gives the standard errors.

use nalgebra::{DMatrix, DVector};

use super::problem::{Plan, Problem, Solution};
use super::squares::{EXPECTED, Squares, inverse};
use crate::error::Result;

/// The rise at the stencil's ends, over the scatter that the takes give it.
const CLEARANCE: f64 = 2.5;
/// The first stencil, in the standard errors that exact derivatives give.
const FIRST_WIDTH: f64 = 20.0;

#[derive(Clone, Debug)]
pub struct Survey {
    /// Each column reaches from the centre to one pair of ends.
    stencil: DMatrix<f64>,
    /// Of the coordinates, as of the last step.
    pub covariance: DMatrix<f64>,
}

/// The axes of the ellipsoid of this shape, none longer than a large change.
fn axes_of(shape: DMatrix<f64>) -> DMatrix<f64> {
    let eigen = shape.symmetric_eigen();
    eigen.eigenvectors
        * DMatrix::from_diagonal(&eigen.eigenvalues.map(|square| square.clamp(1e-16, 1.0).sqrt()))
}

/// The weighted residuals of `to` less those of `from`, with the weights of the `centre`.
fn change(centre: &Solution, from: &Solution, to: &Solution) -> DVector<f64> {
    let mut changes = Vec::new();
    for ((centre_block, from), to) in
        centre.residuals.iter().zip(&from.residuals).zip(&to.residuals)
    {
        for ((entry, from), to) in centre_block.entries.iter().zip(&from.entries).zip(&to.entries) {
            let weights = centre.noise.weigh(entry, false).1;
            changes.extend(
                (0..3).filter_map(|i| Some(weights[i].sqrt() * (to.values[i]? - from.values[i]?))),
            );
        }
    }
    changes.into()
}

impl Survey {
    /// From a solution with derivatives, whose windows have no unknowns.
    pub fn new(solution: &Solution) -> Self {
        let covariance = inverse(Squares::new(solution).matrix);
        Self { stencil: axes_of(&covariance * FIRST_WIDTH.powi(2)), covariance }
    }

    /// Takes a step for each of the `gains`, which is the share of the way to the minimum that it goes.
    pub fn descend(
        &mut self,
        problem: &Problem,
        solution: &mut Solution,
        gains: &[f64],
    ) -> Result<()> {
        let plain = Plan { plain: true, ..solution.plan.clone() };
        for gain in gains {
            let step = self.step(problem, solution, &plain)?;
            let moved = problem.evaluate(
                problem.within_bounds(&solution.point + step * *gain),
                plain.clone(),
                None,
            )?;
            if moved.failures().count() <= solution.failures().count() {
                *solution = moved;
            }
            problem.report(solution);
        }
        Ok(())
    }

    /// The step to the valley's floor. It also brings the stencil and the covariance up to date.
    fn step(&mut self, problem: &Problem, centre: &Solution, plain: &Plan) -> Result<DVector<f64>> {
        let (size, costs) = (centre.point.len(), DVector::from(centre.costs()));
        let (mut slopes, mut changes) = (DMatrix::zeros(size, costs.len()), Vec::new());
        let (mut curvatures, mut widths) = (DVector::zeros(size), DVector::zeros(size));
        for (index, axis) in self.stencil.column_iter().enumerate() {
            let end = |side: f64| {
                problem.evaluate(
                    problem.within_bounds(&centre.point + axis * side),
                    plain.clone(),
                    Some(&centre.noise),
                )
            };
            let (behind, ahead) = (end(-1.0)?, end(1.0)?);
            let [low, high] = [&behind, &ahead].map(|end| DVector::from(end.costs()));
            let (odd, even) = ((&high - &low) * 0.5, (high + low) * 0.5 - &costs);
            let scatter = (costs.len() as f64 * (odd.variance() + even.variance())).sqrt();
            let least = 0.5 * (axis.norm() / EXPECTED).powi(2);
            curvatures[index] = 2.0 * even.sum().max(0.5 * scatter).max(least);
            widths[index] =
                (2.0 * CLEARANCE * scatter.max(least) / curvatures[index]).sqrt().clamp(0.5, 2.0);
            slopes.set_row(index, &odd.transpose());
            let change = change(centre, &behind, &ahead);
            changes.push(change.try_normalize(0.0).unwrap_or(change));
        }
        // The axes act on each other as far as they change the residuals alike.
        let changes = DMatrix::from_columns(&changes);
        let apart = inverse(changes.tr_mul(&changes) * 0.95 + DMatrix::identity(size, size) * 0.05);
        let scaled = |factors: DVector<f64>| apart.component_mul(&(&factors * factors.transpose()));
        let (yielding, shape) =
            (scaled(curvatures.map(|curvature| curvature.sqrt().recip())), scaled(widths));
        let mut step = -&yielding * slopes.column_sum();
        step /= (step.amax() / 1.5).max(1.0);

        // Each take alone would pull the values its own way: the sandwich estimate.
        let mean = slopes.column_mean();
        slopes.column_iter_mut().for_each(|mut slope| slope -= &mean);
        let (pulls, step) = (&self.stencil * yielding * slopes, &self.stencil * step);
        self.covariance = &pulls * pulls.transpose();
        self.stencil = axes_of(&self.stencil * shape * self.stencil.transpose());
        Ok(step)
    }
}
