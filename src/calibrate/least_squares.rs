//! Levenberg-Marquardt within bounds, as an argmin solver.

use argmin::core::{
    Executor, IterState, KV, Operator, Problem, Solver, TerminationReason, TerminationStatus,
};
use nalgebra::{DMatrix, DVector};

use crate::error::{Error, Result};
use crate::math::{Dual, TANGENTS};

/// The longest step along any coordinate. For a logarithm it is a factor of 4.5.
const LONGEST_STEP: f64 = 1.5;

/// Residuals r with their Jacobian J, summed as they come, so that their number takes no memory.
#[derive(Clone, Debug)]
pub struct Squares {
    /// ½ rᵀ r.
    pub cost: f64,
    /// Jᵀ r.
    pub gradient: DVector<f64>,
    /// Jᵀ J.
    pub matrix: DMatrix<f64>,
    pub count: usize,
}

impl Squares {
    pub fn new(parameters: usize) -> Self {
        Self {
            cost: 0.0,
            gradient: DVector::zeros(parameters),
            matrix: DMatrix::zeros(parameters, parameters),
            count: 0,
        }
    }

    /// Adds one residual, given with each group of its derivatives.
    pub fn add(&mut self, residual: impl Fn(usize) -> Dual) {
        let (value, size) = (residual(0).value, self.gradient.len());
        let row = DVector::from_fn(size, |index, _| {
            residual(index / TANGENTS).tangents[index % TANGENTS]
        });
        self.cost += 0.5 * value * value;
        self.gradient.axpy(value, &row, 1.0);
        self.matrix.ger(1.0, &row, &row, 1.0);
        self.count += 1;
    }

    pub fn merged(self, other: Self) -> Self {
        Self {
            cost: self.cost + other.cost,
            gradient: self.gradient + other.gradient,
            matrix: self.matrix + other.matrix,
            count: self.count + other.count,
        }
    }

    /// The same in coordinates u, given dx/du.
    pub fn rescaled(self, factors: &DVector<f64>) -> Self {
        Self {
            gradient: self.gradient.component_mul(factors),
            matrix: self.matrix.component_mul(&(factors * factors.transpose())),
            ..self
        }
    }

    /// Whether the linear model promises to save half of the cost, as it cannot near a minimum.
    pub fn could_halve(&self) -> bool {
        let step =
            self.matrix.clone().svd(true, true).solve(&self.gradient, 1e-10 * self.matrix.amax());
        step.is_ok_and(|step| step.dot(&self.gradient) > self.cost)
    }

    /// Each coordinate's standard error, if there are residuals to spare and they determine it.
    pub fn standard_errors(&self) -> Option<DVector<f64>> {
        let spare = self.count.checked_sub(self.gradient.len()).filter(|spare| *spare > 0)?;
        let eigenvalues = self.matrix.symmetric_eigenvalues();
        let covariance = self
            .matrix
            .clone()
            .try_inverse()
            .filter(|_| eigenvalues.min() > 1e-10 * eigenvalues.max())?;
        Some(
            covariance
                .diagonal()
                .map(|variance| (variance * 2.0 * self.cost / spare as f64).sqrt()),
        )
    }
}

/// When to stop.
#[derive(Clone, Copy)]
pub struct Stop {
    pub iterations: u64,
    /// A cost that is as good as zero.
    pub cost: f64,
    /// The share of the cost that a step must promise to save.
    pub gain: f64,
}

struct Residuals<'a>(&'a dyn Fn(&[f64]) -> Result<Squares>);

impl Operator for Residuals<'_> {
    type Param = Vec<f64>;
    type Output = Squares;

    fn apply(&self, point: &Vec<f64>) -> Result<Squares, argmin::core::Error> {
        Ok(self.0(point)?)
    }
}

type Iterate = IterState<Vec<f64>, (), (), (), (), f64>;

struct LevenbergMarquardt<'a> {
    bounds: &'a [[f64; 2]],
    gain: f64,
    point: Vec<f64>,
    squares: Squares,
    /// Relative to the matrix's largest diagonal entry. It is the same for every coordinate, so
    /// one that the residuals do not determine stays where it is.
    damping: f64,
    /// Why the last trial that failed did.
    refusal: Option<Error>,
}

impl LevenbergMarquardt<'_> {
    /// The next point to try, and the saving that the linear model promises there.
    fn trial(&self) -> Option<(Vec<f64>, f64)> {
        let Squares { mut gradient, mut matrix, .. } = self.squares.clone();
        let damping = self.damping * matrix.diagonal().max();
        for (i, (x, [low, high])) in self.point.iter().zip(self.bounds).enumerate() {
            if (x <= low && gradient[i] > 0.0) || (x >= high && gradient[i] < 0.0) {
                gradient[i] = 0.0;
                matrix.row_mut(i).fill(0.0);
                matrix.column_mut(i).fill(0.0);
            }
            matrix[(i, i)] += damping;
        }
        let mut step = -matrix.cholesky()?.solve(&gradient);
        step /= (step.amax() / LONGEST_STEP).max(1.0);
        let promised = -step.dot(&(&self.squares.gradient + &self.squares.matrix * &step * 0.5));
        let moved = self
            .point
            .iter()
            .zip(&step)
            .zip(self.bounds)
            .map(|((x, step), [low, high])| (x + step).clamp(*low, *high));
        (promised > self.gain * self.squares.cost && step.amax() > 1e-9)
            .then(|| (moved.collect(), promised))
    }
}

impl Solver<Residuals<'_>, Iterate> for LevenbergMarquardt<'_> {
    fn name(&self) -> &str {
        "Levenberg-Marquardt"
    }

    fn init(
        &mut self,
        _: &mut Problem<Residuals>,
        state: Iterate,
    ) -> Result<(Iterate, Option<KV>), argmin::core::Error> {
        Ok((state.param(self.point.clone()).cost(self.squares.cost), None))
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<Residuals>,
        state: Iterate,
    ) -> Result<(Iterate, Option<KV>), argmin::core::Error> {
        if let Some((point, promised)) = self.trial() {
            // Values at which the scene cannot be simulated are only a step too far.
            let outcome =
                problem.apply(&point).map_err(|error| self.refusal = error.downcast().ok());
            match outcome.ok().filter(|squares| squares.cost < self.squares.cost) {
                Some(squares) => {
                    let kept = (self.squares.cost - squares.cost) / promised;
                    self.damping *= if kept > 0.5 { 0.1 } else { 1.0 };
                    (self.point, self.squares) = (point, squares);
                }
                None => self.damping = (self.damping * 10.0).max(1e-3),
            }
        }
        self.init(problem, state)
    }

    fn terminate(&mut self, _: &Iterate) -> TerminationStatus {
        match self.trial() {
            Some(_) => TerminationStatus::NotTerminated,
            None => TerminationStatus::Terminated(TerminationReason::SolverConverged),
        }
    }
}

/// The cost at `start`, the best point found from it, and the residuals there.
pub fn minimise(
    residuals: &dyn Fn(&[f64]) -> Result<Squares>,
    start: Vec<f64>,
    bounds: &[[f64; 2]],
    stop: Stop,
) -> Result<(f64, Vec<f64>, Squares)> {
    let solver = LevenbergMarquardt {
        bounds,
        gain: stop.gain,
        squares: residuals(&start)?,
        point: start.clone(),
        damping: 1e-4,
        refusal: None,
    };
    let first_cost = solver.squares.cost;
    let executor = Executor::new(Residuals(residuals), solver)
        .configure(|state| state.max_iters(stop.iterations).target_cost(stop.cost));
    let result =
        executor.ctrlc(false).run().map_err(|error| Error::OutOfReach(error.to_string()))?;
    match result.solver {
        LevenbergMarquardt { refusal: Some(error @ Error::Input(_)), point, .. }
            if point == start =>
        {
            Err(error)
        }
        solver => Ok((first_cost, solver.point, solver.squares)),
    }
}
