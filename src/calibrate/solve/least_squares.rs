//! Levenberg-Marquardt within bounds, with weights that follow the residuals, as an argmin solver.

use argmin::core::{Executor, IterState, KV, Problem as Counted, Solver, TerminationReason};
use nalgebra::DVector;

use super::noise::Noise;
use super::problem::{Plan, Problem, Solution};
use super::squares::Squares;
use crate::error::{Error, Result};

/// The longest step along any coordinate. For a logarithm it is a factor of 4.5.
const LONGEST_STEP: f64 = 1.5;

/// A descent that ends with steps this much shorter than its model asks for has met a kink or a ripple.
const RUGGED: f64 = 5.0;

/// How hard to try.
#[derive(Clone, Copy, PartialEq)]
pub struct Effort {
    pub iterations: u64,
    /// The saving that a step must promise. One of 0.5 is a step of one standard error.
    pub saving: f64,
    /// Whether the weights are estimated again after each step.
    pub reweigh: bool,
}

struct Trial {
    point: DVector<f64>,
    plan: Plan,
    /// What the model promises to save, in all and in each block.
    saving: f64,
    savings: Vec<f64>,
}

struct LevenbergMarquardt<'a> {
    problem: &'a Problem<'a>,
    effort: Effort,
    solution: &'a mut Solution,
    squares: Squares,
    /// Shortens the shared step, and turns it a little towards the gradient.
    caution: f64,
    /// Shortens each window's own step, so that one rugged window does not hold up the others.
    cautions: Vec<f64>,
    /// Why the last trial that failed did.
    refusal: Option<Error>,
}

fn adapt(caution: &mut f64, promised: f64, saved: f64) {
    if saved < 0.1 * promised {
        *caution = 3.0 * *caution + 2.0;
    } else if saved > 0.5 * promised {
        *caution = (*caution / 3.0 - 0.1).max(0.0);
    }
}

impl LevenbergMarquardt<'_> {
    fn trial(&self) -> Option<Trial> {
        let (Squares { blocks, gradient, matrix, cost }, bounds) =
            (&self.squares, self.problem.bounds());
        let (mut point, mut plan) = (self.solution.point.clone(), self.solution.plan.clone());
        let mut held = self.squares.pressed(&point, &bounds);
        let step = loop {
            let mut step = self.squares.inverse_without(&held, 0.01 * self.caution) * gradient
                / -(1.0 + self.caution);
            step /= (step.iter().fold(0.0, |most, x| x.abs().max(most)) / LONGEST_STEP).max(1.0);
            // The step ends at the first bound that it meets.
            let room = |i: usize| (bounds[i][usize::from(step[i] > 0.0)] - point[i]) / step[i];
            match (0..step.len())
                .filter(|&i| step[i] != 0.0)
                .min_by(|&a, &b| room(a).total_cmp(&room(b)))
            {
                Some(first) if room(first) < 1e-9 => held.push(first),
                first => {
                    break &step
                        * first.map_or(1.0, |first| (room(first) * (1.0 + 1e-12)).min(1.0));
                }
            }
        };
        for (index, change) in step.iter().enumerate() {
            point[index] = (point[index] + change).clamp(bounds[index][0], bounds[index][1]);
        }
        let mut saving = -step.dot(&(gradient + matrix * &step * 0.5));
        let (mut savings, mut longest, mut unknowns) = (Vec::new(), step.norm(), 0);
        for (index, (block, caution)) in blocks.iter().zip(&self.cautions).enumerate() {
            let share = (1.0 + caution).max(block.own_step.norm() / LONGEST_STEP).recip();
            let own = &block.own_step * share + &block.follow * &step;
            let shifts =
                plan.windows.get_mut(index).into_iter().flat_map(|window| &mut window.shifts);
            shifts.zip(&own).for_each(|(shift, change)| *shift += change);
            savings.push(block.saving(&step, share));
            saving += block.own_saving * share * (2.0 - share);
            (longest, unknowns) =
                (longest.max(own.norm()), unknowns + usize::from(!own.is_empty()));
        }
        let needed = self.effort.saving
            * (cost - self.solution.prior_cost()).min(1.0 + 0.5 * unknowns as f64);

        let meets_bound = (0..step.len()).any(|i| step[i] != 0.0 && bounds[i].contains(&point[i]));

        ((saving > needed && longest > 1e-7) || (meets_bound && self.caution == 0.0))
            .then_some(Trial { point, plan, saving, savings })
    }

    fn attempt(&mut self, Trial { point, plan, saving, savings }: Trial) -> Result<()> {
        let failures = |solution: &Solution| solution.failures().count();
        // Values at which the scene cannot be simulated are only a step too far.
        let tried = match self.problem.evaluate(point, plan, Some(&self.solution.noise)) {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            outcome => outcome.map_err(|error| self.refusal = Some(error)).ok(),
        };
        let tried = tried.filter(|tried| failures(tried) <= failures(self.solution));
        let costs = tried.as_ref().map_or(vec![f64::INFINITY; savings.len()], Solution::costs);
        let saved = self.squares.cost
            - costs.iter().sum::<f64>()
            - tried.as_ref().map_or(0.0, Solution::prior_cost);
        adapt(&mut self.caution, saving, saved);
        for (((caution, block), cost), promised) in
            self.cautions.iter_mut().zip(&self.squares.blocks).zip(costs).zip(savings)
        {
            // A window is judged by how far it fell short of its model, beside what its own step was to save.
            let own = block.own_saving.min(promised.abs()).max(1e-3);
            adapt(caution, own, own + (block.cost - cost) - promised);
        }
        if let Some(mut tried) = tried.filter(|_| saved > 0.0) {
            if self.effort.reweigh {
                tried.noise = Noise::estimate(
                    &tried.residuals,
                    &self.problem.channels,
                    tried.plan.has_many_takes(),
                );
            }
            (self.squares, *self.solution) = (Squares::new(&tried), tried);
        }
        self.problem.report(self.solution);
        Ok(())
    }
}

type Iterate = IterState<(), (), (), (), (), f64>;

impl Solver<(), Iterate> for LevenbergMarquardt<'_> {
    fn name(&self) -> &str {
        "Levenberg-Marquardt"
    }

    fn next_iter(
        &mut self,
        _: &mut Counted<()>,
        state: Iterate,
    ) -> Result<(Iterate, Option<KV>), argmin::core::Error> {
        let Some(trial) = self.trial() else {
            return Ok((
                argmin::core::State::terminate_with(state, TerminationReason::SolverConverged),
                None,
            ));
        };
        self.attempt(trial)?;
        Ok((state.cost(self.squares.cost), None))
    }
}

/// Moves a solution downhill, and tells whether the cost was rugged at the end. An error leaves it the best that was found.
pub fn descend(problem: &Problem, solution: &mut Solution, effort: Effort) -> Result<bool> {
    let (squares, start) = (Squares::new(solution), solution.point.clone());
    let cautions = vec![0.0; squares.blocks.len()];
    let solver = LevenbergMarquardt {
        problem,
        effort,
        solution,
        squares,
        caution: 0.0,
        cautions,
        refusal: None,
    };
    let executor = Executor::new((), solver).configure(|state| state.max_iters(effort.iterations));
    let solver = executor.ctrlc(false).run().map_err(|_| Error::Interrupted)?.solver;
    match solver.refusal {
        Some(error @ Error::Input(_)) if solver.solution.point == start => Err(error),
        _ => Ok(solver.caution > RUGGED),
    }
}
