//! How well the data determine the fitted values.

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::problem::{MANY_TAKES, Problem};
use super::search::Search;
use super::squares::{EXPECTED, Squares};

/// A coordinate with a larger standard error is not determined: its 95 % interval is wider than a
/// factor of 2.7 each way, or than the range that it was given.
const UNDETERMINED: f64 = 0.5;

pub struct Uncertainty {
    /// Of the coordinates.
    covariance: DMatrix<f64>,
    /// The standard errors in half of a 95 % interval; none if nothing tells the noise.
    pub spread: Option<f64>,
    /// The coordinates that rest against a bound, and those that no residual depends on.
    pub pressed: Vec<usize>,
    pub idle: Vec<usize>,
    /// Whether the residuals are the error of the model, and too few takes measure that.
    pub rough: bool,
    /// Whether the linear model promises to save half of the cost, as it cannot near a minimum, or the misfit is gross.
    pub stalled: bool,
}

impl Uncertainty {
    pub fn new(problem: &Problem, Search { solution, survey, least_errors, .. }: &Search) -> Self {
        let (squares, size) = (Squares::new(solution), solution.point.len());
        let bounds = problem.bounds();
        let pressed = match survey {
            Some(_) => (0..size).filter(|&i| bounds[i].contains(&solution.point[i])).collect(),
            None => squares.pressed(&solution.point, &bounds),
        };
        let idle = (0..size)
            .filter(|&i| squares.blocks.iter().all(|block| block.matrix[(i, i)] == 0.0))
            .collect();
        let inverse = squares.inverse_without(&pressed, 0.0);
        let misfit = squares.cost - solution.prior_cost();
        let halves = survey.is_none()
            && !solution.noise.is_explained()
            && squares.saving(&pressed) > 0.5 * misfit;
        let stalled = halves || solution.noise.is_gross();

        let entries = solution.residuals.iter().flat_map(|residuals| residuals.telling());
        let count =
            entries.map(|(_, entry)| entry.values.iter().flatten().count()).sum::<usize>() as f64;
        let own = solution.plan.windows.iter().map(|window| window.shifts.len()).sum::<usize>();
        // A coordinate that the data leave to its prior uses up no residual.
        let used = (size - pressed.len()) as f64 - inverse.trace() / (EXPECTED * EXPECTED);
        let spare = (count - used - own as f64).round();
        let (scale, mut freedom) = match (problem.fitted.is_empty(), problem.has_impacts_alone()) {
            (false, _) => (solution.noise.inflation() * count / spare.max(1.0), spare),
            (true, true) => ((2.0 * misfit / spare.max(1.0)).max(1.0), spare),
            (true, false) if spare < 1.0 || 2.0 * misfit < spare => (1.0, 1e6),
            (true, false) => (2.0 * misfit / spare, spare),
        };
        let mut covariance = &inverse * scale;

        let mut takes: Vec<(usize, DVector<f64>)> = Vec::new();
        for (window, block) in solution.plan.windows.iter().zip(&squares.blocks) {
            match takes.last_mut().filter(|last| last.0 == window.take) {
                Some(last) => last.1 += &block.gradient,
                None => takes.push((window.take, block.gradient.clone())),
            }
        }
        if takes.len() >= MANY_TAKES && !solution.noise.is_white() {
            // Each take alone would pull the values its own way: the sandwich estimate.
            freedom = takes.len() as f64 - 1.0;
            let pulls: DVector<f64> =
                takes.iter().map(|take| (&inverse * &take.1).map(|pull| pull * pull)).sum();
            widen(&mut covariance, &(pulls * (takes.len() as f64 / freedom)).map(f64::sqrt));
        }
        match survey {
            Some(survey) => covariance += &survey.covariance,
            None => widen(&mut covariance, least_errors),
        }
        let rough = !solution.noise.is_explained() && takes.len() < MANY_TAKES;
        let spread = StudentsT::new(0.0, 1.0, freedom).ok().map(|law| law.inverse_cdf(0.975));
        Self { covariance, spread, pressed, idle, rough, stalled }
    }

    /// The standard error of a coordinate.
    pub fn error(&self, index: usize) -> f64 {
        self.covariance[(index, index)].sqrt()
    }

    pub fn is_determined(&self, index: usize) -> bool {
        self.error(index) <= UNDETERMINED
    }

    pub fn correlation(&self, first: usize, second: usize) -> f64 {
        (self.covariance[(first, second)] / (self.error(first) * self.error(second)))
            .clamp(-1.0, 1.0)
    }

    /// The sums of undetermined coordinates that are determined: each one's factors, of which the
    /// largest is 1, and its standard error.
    pub fn combinations(&self) -> Vec<(Vec<(usize, f64)>, f64)> {
        let open: Vec<_> =
            (0..self.covariance.nrows()).filter(|&index| !self.is_determined(index)).collect();
        if open.len() < 2 {
            return Vec::new();
        }
        let eigen = self.covariance.select_rows(&open).select_columns(&open).symmetric_eigen();
        let axes =
            eigen.eigenvectors.column_iter().zip(&eigen.eigenvalues).map(|(axis, variance)| {
                let largest = axis[axis.iamax()];
                let factors = open.iter().copied().zip(axis.iter().map(|factor| factor / largest));
                (
                    factors.filter(|factor| factor.1.abs() > 0.02).collect::<Vec<_>>(),
                    variance.max(0.0).sqrt() / largest.abs(),
                )
            });
        axes.filter(|(factors, error)| factors.len() > 1 && *error <= UNDETERMINED).collect()
    }
}

/// Raises the standard errors to at least these, and keeps the correlations.
fn widen(covariance: &mut DMatrix<f64>, errors: &DVector<f64>) {
    let factors = errors
        .zip_map(&covariance.diagonal(), |error, variance| (error / variance.sqrt()).max(1.0));
    covariance.component_mul_assign(&(&factors * factors.transpose()));
}
