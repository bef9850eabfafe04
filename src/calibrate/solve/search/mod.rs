//! Finds the minimum of a rugged cost from a poor guess.
//!
//! A tumbling body's path is a rugged function of the values, and a short piece of it is not. So
//! a fit starts in short windows, and lengthens them as it improves. Where a take cannot restart a
//! simulation, its one window covers more and more of it.

mod lengthen;
mod starts;

use nalgebra::DVector;

use super::least_squares::{Effort, descend};

use super::problem::{Plan, Problem, Solution, Steps};
use super::squares::Squares;
use super::survey::Survey;
use super::windows::takes_of;
use crate::calibrate::data::{Estimated, Window};
use crate::error::Result;

const BRIEF: Effort = Effort { iterations: 4, saving: 0.02, reweigh: true };
const ROUGH: Effort = Effort { iterations: 15, saving: 0.02, reweigh: true };
/// For windows with estimated starts that will be joined: contact puts kinks in their cost, which slow its last digits.
const PASSING: Effort = Effort { iterations: 7, saving: 0.5, reweigh: true };
const FINE: Effort = Effort { iterations: 20, saving: 0.005, reweigh: true };
/// What need not see all takes sees this many.
const SAMPLED_TAKES: usize = 24;
/// The share of the cost that estimating more of the start states must promise to save, to be tried.
const WORTH_ESTIMATING: f64 = 0.2;

#[derive(Clone)]
pub struct Search<'a> {
    problem: &'a Problem<'a>,
    estimated: Estimated,
    /// Whether the first windows came near the data. If not, the model's error has their last word.
    near: bool,
    /// Of the last descent, if that was across ripples.
    pub survey: Option<Survey>,
    /// Whether the last descent ended at a kink or a ripple.
    rugged: bool,
    /// The standard errors that other starts call for, by ending elsewhere at about the same cost.
    pub least_errors: DVector<f64>,
    /// The best so far, which an error leaves in place.
    pub solution: Solution,
}

/// At most `most` of some takes, spread evenly.
fn sample(takes: &[usize], most: usize) -> Vec<usize> {
    takes.iter().copied().step_by(takes.len().div_ceil(most).max(1)).collect()
}

impl<'a> Search<'a> {
    /// At the guess, in the first windows of some takes.
    pub fn new(problem: &'a Problem, takes: &[usize]) -> Result<Self> {
        let (estimated, takes) = (Estimated::default(), sample(takes, SAMPLED_TAKES));
        let plan = Plan {
            windows: problem.first_windows(&takes, estimated),
            steps: Steps::Loose,
            ..Plan::default()
        };
        Ok(Self {
            problem,
            estimated,
            near: false,
            survey: None,
            rugged: false,
            least_errors: DVector::zeros(problem.coordinates.len()),
            solution: problem.evaluate(problem.origin(), plan, None)?,
        })
    }

    /// The same search at a point, under another plan.
    fn at(&self, point: &DVector<f64>, plan: Plan) -> Result<Self> {
        Ok(Self {
            solution: self.problem.evaluate(point.clone(), plan, None)?,
            survey: self.survey.clone(),
            least_errors: self.least_errors.clone(),
            ..*self
        })
    }

    /// The same in the first windows of some takes.
    fn restarted(&self, point: &DVector<f64>, takes: &[usize], like: Plan) -> Result<Self> {
        self.at(point, Plan { windows: self.problem.first_windows(takes, self.estimated), ..like })
    }

    fn with_windows(&self, windows: Vec<Window>) -> Plan {
        Plan { windows, ..self.solution.plan.clone() }
    }

    fn replan(&mut self, plan: Plan) -> Result<()> {
        self.at(&self.solution.point, plan).map(|replanned| *self = replanned)
    }

    fn descend(&mut self, effort: Effort) -> Result<()> {
        let windows = &self.solution.plan.windows;
        let passing = effort == Effort { reweigh: effort.reweigh, ..ROUGH }
            && windows.len() > self.takes().len()
            && windows.iter().any(|window| !window.shifts.is_empty());
        let effort = if passing { Effort { reweigh: effort.reweigh, ..PASSING } } else { effort };
        self.rugged = descend(self.problem, &mut self.solution, effort)?;
        Ok(())
    }

    fn takes(&self) -> Vec<usize> {
        takes_of(&self.solution.plan.windows)
    }

    /// Another solution's cost, under this one's weights.
    fn cost_of(&self, other: &Solution) -> f64 {
        if other.failures().count() > self.solution.failures().count() {
            return f64::INFINITY;
        }
        other.costs_under(&self.solution.noise).iter().sum::<f64>() + other.prior_cost()
    }

    /// The first descent, which starts with loose steps.
    fn approach(&mut self, is_first: bool) -> Result<()> {
        self.descend(ROUGH)?;
        if is_first {
            self.consider_noisy_starts()?;
        }
        // Noise hides the error of loose steps until the windows are long.
        if !self.estimated.measured && self.tighten()? {
            self.descend(ROUGH)?;
        }
        self.near = self.solution.noise.is_near();
        Ok(())
    }

    /// Takes the scenes' own steps, and tells whether that changes any.
    fn tighten(&mut self) -> Result<bool> {
        let loose =
            std::mem::take(&mut self.solution.plan.steps) == Steps::Loose
                && self.problem.setups.iter().any(|setup| {
                    setup.model.settings.accuracy.is_some() || setup.impacts.is_some()
                });
        if loose {
            self.replan(self.solution.plan.clone())?;
        }
        Ok(loose)
    }

    /// From the first windows to the last, of all `takes`, with up to this many `starts`.
    pub fn run(&mut self, takes: &[usize], starts: usize) -> Result<()> {
        self.approach(true)?;
        self.lengthen(ROUGH)?;
        self.consider_assumed_starts()?;
        self.try_other_starts(starts)?;
        let rest: Vec<_> =
            takes.iter().copied().filter(|take| !self.takes().contains(take)).collect();
        if !rest.is_empty() {
            let rest = self.follow_frozen(&rest)?;
            self.absorb(rest)?;
        }
        self.finish()
    }

    /// How other takes do at these values, with their start states estimated as this search's are.
    pub fn follow_frozen(&self, takes: &[usize]) -> Result<Solution> {
        let mut windows = self.problem.first_windows(takes, self.estimated);
        let held = windows.iter().all(|window| window.shifts.is_empty());
        if held {
            windows = takes.iter().map(|&take| self.problem.whole_window(take, &windows)).collect();
        }
        let like = Plan { windows, frozen: true, all_channels: held, ..Plan::default() };
        let mut other = self.at(&self.solution.point, like)?;
        other.descend(ROUGH)?;
        other.lengthen(ROUGH)?;
        other.finish().map(|()| other.solution)
    }

    /// Adds the windows of other takes.
    pub fn absorb(&mut self, other: Solution) -> Result<()> {
        self.replan(
            self.with_windows([self.solution.plan.windows.clone(), other.plan.windows].concat()),
        )
    }

    /// The last descent, on every channel.
    pub fn finish(&mut self) -> Result<()> {
        let adds_channels = !std::mem::replace(&mut self.solution.plan.all_channels, true)
            && self.problem.channels.iter().any(|channel| !channel.direct);
        if !self.tighten()? && adds_channels {
            self.replan(self.solution.plan.clone())?;
        }
        let plan = &self.solution.plan;
        if self.near
            || plan.frozen
            || !plan.has_many_takes()
            || plan.windows.iter().any(|window| !window.shifts.is_empty())
        {
            return self.descend(FINE);
        }
        // Ever shorter steps average out what ripples remain.
        let gains = if self.survey.is_some() {
            vec![0.7, 0.5, 0.3]
        } else {
            vec![1.0; 4 + self.solution.point.len() / 2]
        };
        self.survey.get_or_insert_with(|| Survey::new(&self.solution)).descend(
            self.problem,
            &mut self.solution,
            &gains,
        )?;
        self.replan(Plan { plain: false, ..self.solution.plan.clone() })
    }

    /// The fit again with steps of half the length.
    pub fn with_halved_steps(&self) -> Result<Solution> {
        let (point, halved) = (
            &self.solution.point,
            Plan {
                steps: Steps::Halved,
                plain: self.survey.is_some(),
                ..self.solution.plan.clone()
            },
        );
        let mut finer = self.at(point, halved)?;
        if let Some(mut survey) = finer.survey {
            return survey
                .descend(self.problem, &mut finer.solution, &[1.0])
                .map(|()| finer.solution);
        }
        if self.estimated.measured {
            finer.descend(BRIEF)?;
        }
        if self.near && self.solution.noise.is_near() && !finer.solution.noise.is_near() {
            // The whole motion has changed, so the way to its minimum is through short windows again.
            finer = self.restarted(
                point,
                &self.takes(),
                Plan { steps: Steps::Halved, ..Plan::default() },
            )?;
            finer.descend(BRIEF)?;
            finer.lengthen(BRIEF)?;
        }
        finer.descend(if self.estimated.measured { ROUGH } else { BRIEF }).map(|()| finer.solution)
    }

    /// The search with more of its start states estimated, if that promises enough.
    fn estimating(&self, estimated: Estimated) -> Result<Option<Self>> {
        let (windows, count) = (&self.solution.plan.windows, |windows: &[Window]| {
            windows.iter().map(|window| window.shifts.len()).sum::<usize>()
        });
        let plan = self.with_windows(self.problem.estimating(windows.clone(), estimated));
        if count(&plan.windows) == count(windows) {
            return Ok(None);
        }
        let other = Self { estimated, ..self.at(&self.solution.point, plan)? };
        let squares = Squares::new(&other.solution);
        Ok((other.solution.noise.is_near()
            || squares.own_saving() > WORTH_ESTIMATING * squares.cost)
            .then_some(other))
    }

    /// Estimates the measured start states, if that brings the residuals down to the noise.
    fn consider_noisy_starts(&mut self) -> Result<()> {
        if self.solution.noise.is_noisy() && !self.estimated.measured {
            let few = self.restarted(
                &self.solution.point,
                &sample(&self.takes(), 3),
                self.solution.plan.clone(),
            )?;
            if let Some(mut tried) =
                few.estimating(Estimated { measured: true, ..self.estimated })?
            {
                tried.descend(ROUGH)?;
                if tried.solution.noise.is_near() {
                    if tried.takes() != self.takes() {
                        tried = tried.restarted(
                            &tried.solution.point,
                            &self.takes(),
                            self.solution.plan.clone(),
                        )?;
                        tried.descend(ROUGH)?;
                    }
                    *self = tried;
                }
            }
        }
        Ok(())
    }

    /// Estimates the spins that the scene gives, if that halves the cost and leaves little but noise.
    fn consider_assumed_starts(&mut self) -> Result<()> {
        let wanted = Estimated { assumed: true, ..self.estimated };
        if !self.solution.noise.is_explained()
            && let Some(mut tried) = self.estimating(wanted)?
        {
            tried.descend(ROUGH)?;
            if tried.solution.noise.is_near()
                && self.cost_of(&tried.solution) < 0.5 * self.cost_of(&self.solution)
            {
                *self = tried;
            }
        }
        Ok(())
    }
}
