//! Fits from other starts, and what their ends say of the best one's errors.

use nalgebra::DVector;

use super::{BRIEF, PASSING, ROUGH, Search};
use crate::calibrate::solve::least_squares::Effort;
use crate::calibrate::solve::problem::{MANY_TAKES, Plan, Solution, Steps};
use crate::calibrate::solve::squares::Squares;
use crate::error::{Error, Result};

/// Other starts lie within this of the guess: for a logarithm, a factor of 20.
const SPREAD: f64 = 3.0;
/// Each is the best of this many points.
const POINTS_A_START: usize = 5;
/// A fit whose cost is within this of the least is inside its 95 % interval.
const RIVAL: f64 = 2.0;

/// A hop is this many standard errors long.
const HOP: f64 = 5.0;
const MOST_HOPS: usize = 4;

/// The `index`th of a sequence of points that fills the unit cube evenly: Roberts's, of golden ratios.
fn evenly(index: usize, dimension: usize) -> impl Iterator<Item = f64> {
    let ratio = (0..30).fold(2.0, |x: f64, _| (1.0 + x).powf((dimension as f64 + 1.0).recip()));
    (1..=dimension as i32).map(move |axis| (0.5 + (index + 1) as f64 * ratio.powi(-axis)).fract())
}

/// A start at which the scenes cannot be simulated is no start.
fn unless_failed<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        outcome => Ok(outcome.ok()),
    }
}

impl Search<'_> {
    /// Points around the guess, the most promising last.
    fn promising_points(&self, count: usize) -> Result<Vec<DVector<f64>>> {
        let (origin, bounds, mut points) =
            (self.problem.origin(), self.problem.bounds(), Vec::new());
        let windows = if self.near {
            self.problem.first_windows(&self.takes(), self.estimated)
        } else {
            self.solution.plan.windows.clone()
        };
        let screen = Plan { windows, plain: true, ..Plan::default() };
        for index in 0..count * POINTS_A_START {
            // Ever wider around the guess, and also around the best so far, where a ripple may hold it.
            let (centre, spread) = if index % 2 == 0 {
                (&origin, SPREAD * (index + 2) as f64 / (count * POINTS_A_START + 1) as f64)
            } else {
                (&self.solution.point, 1.0)
            };
            let point = evenly(index, origin.len()).zip(centre).zip(&bounds).map(
                |((share, centre), [low, high])| {
                    let [low, high] = [low.max(centre - spread), high.min(centre + spread)];
                    low + share * (high - low)
                },
            );
            let tried = self.problem.evaluate(
                DVector::from_iterator(origin.len(), point),
                screen.clone(),
                Some(&self.solution.noise),
            );
            points.extend(unless_failed(tried)?.map(|tried| (self.cost_of(&tried), tried.point)));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(points.into_iter().take(count).rev().map(|point| point.1).collect())
    }

    /// The standard error of the difference to another solution's cost, from the takes' disagreement on it.
    fn scatter_against(&self, other: &Solution) -> f64 {
        let gains = DVector::from(self.solution.costs())
            - DVector::from(other.costs_under(&self.solution.noise));
        (gains.len() as f64 * gains.variance()).sqrt()
    }

    fn descended_from(&self, point: &DVector<f64>) -> Result<Self> {
        let mut other = self.at(point, self.solution.plan.clone())?;
        other.descend(BRIEF).map(|()| other)
    }

    /// From a point through the first windows, or through each take's first alone if that `grows`, to the last.
    fn shot_from(&self, point: &DVector<f64>, grows: bool) -> Result<Self> {
        let mut windows = self.problem.first_windows(&self.takes(), self.estimated);
        windows.retain(|window| !grows || window.rows.start == 0);
        let mut other = self.at(point, Plan { windows, steps: Steps::Loose, ..Plan::default() })?;
        other.approach(false)?;
        other.lengthen(ROUGH)?;
        other.near = (other.near && !grows) || other.solution.noise.is_near();
        // Costs compare only over the same channels and steps.
        let like = self.with_windows(other.solution.plan.windows.clone());
        if (like.all_channels, like.steps)
            != (other.solution.plan.all_channels, other.solution.plan.steps)
        {
            other.replan(like)?;
        }
        Ok(other)
    }

    /// Fits from other starts, until the data are explained or two starts agree.
    pub(super) fn try_other_starts(&mut self, starts: usize) -> Result<()> {
        if starts < 2 || self.solution.is_explained() {
            return Ok(());
        }
        let (mut ends, mut points) = (vec![self.solution.clone()], Vec::new());
        // Short windows that the model cannot follow would lead every start to the same place.
        let shoots = self.near || self.takes().len() < MANY_TAKES;
        let restarts = shoots
            && self.problem.first_windows(&self.takes(), self.estimated).len() > self.takes().len();
        for start in 1..starts {
            // Every other start goes another way, by ever more of the takes' beginnings, and the first of those from the guess.
            let grows = restarts && start % 2 == 1;
            if points.is_empty() && !(grows && start == 1) {
                points = self.promising_points(starts - start)?;
            }
            let point = points.pop().unwrap_or_else(|| self.problem.origin());
            let other =
                if shoots { self.shot_from(&point, grows) } else { self.descended_from(&point) };
            let Some(other) = unless_failed(other)? else { continue };
            let agree = (&other.solution.point - &self.solution.point).amax() < 2e-3;
            ends.push(other.solution.clone());
            // Among many takes that the model misses, a lucky few must not make a start look better.
            let luck = if shoots { 0.0 } else { 2.0 * self.scatter_against(&other.solution) };
            if self.cost_of(&other.solution) + luck < self.cost_of(&self.solution) {
                *self = other;
            }
            if agree || self.solution.is_explained() {
                break;
            }
        }
        self.note_rivals(&ends);
        Ok(())
    }

    /// Notes the standard errors that would make other ends as dear as they are: a cost of (d/σ)²/2 at a distance d.
    fn note_rivals(&mut self, ends: &[Solution]) {
        for end in ends {
            let excess = self.cost_of(end) - self.cost_of(&self.solution);
            if excess < 4.0 * RIVAL {
                let errors =
                    (&end.point - &self.solution.point).abs() / (2.0 * excess.max(RIVAL)).sqrt();
                self.least_errors = self.least_errors.sup(&errors);
            }
        }
    }

    /// Hops out of a ripple of a noisy fit, each way along its least certain value, for as long as that helps.
    pub fn hop(&mut self) -> Result<()> {
        let mut ends = Vec::new();
        for _ in 0..if self.rugged && self.near && self.estimated.measured { MOST_HOPS } else { 0 }
        {
            let (from, squares) = (self.solution.clone(), Squares::new(&self.solution));
            let covariance = squares.inverse_without(&[], 0.0);
            let widest = covariance.diagonal().imax();
            for side in [-HOP, HOP] {
                let length = side * covariance[(widest, widest)].sqrt().min(0.1)
                    / covariance[(widest, widest)];
                let (point, mut plan) = (
                    self.problem.within_bounds(&from.point + covariance.column(widest) * length),
                    from.plan.clone(),
                );
                for (window, block) in plan.windows.iter_mut().zip(&squares.blocks) {
                    let own = &block.follow * (&point - &from.point);
                    window.shifts.iter_mut().zip(&own).for_each(|(shift, change)| *shift += change);
                }
                let landed =
                    self.problem.evaluate(point, plan, Some(&from.noise)).and_then(|solution| {
                        let mut other = Self { solution, ..self.clone() };
                        other
                            .descend(Effort { reweigh: false, saving: 0.1, ..PASSING })
                            .map(|()| other.solution)
                    });
                let Some(landed) = unless_failed(landed)? else { continue };
                if self.cost_of(&landed) < self.cost_of(&self.solution) {
                    self.solution = landed.clone();
                }
                ends.push(landed);
            }
            let helped = self.cost_of(&self.solution) < self.cost_of(&from) - 0.5;
            ends.push(from);
            if !helped {
                break;
            }
            self.replan(self.solution.plan.clone())?;
            self.descend(ROUGH)?;
        }
        self.note_rivals(&ends);
        Ok(())
    }
}
