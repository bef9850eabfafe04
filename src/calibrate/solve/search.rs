//! Finds the minimum of a rugged cost from a poor guess.
//!
//! A tumbling body's path is a rugged function of the values, and a short piece of it is not. So
//! a fit starts in short windows, and lengthens them as it improves. Where a take cannot restart a
//! simulation, its one window covers more and more of it.

use nalgebra::DVector;

use super::least_squares::{Effort, descend};
use super::noise::{Noise, knob};
use super::problem::{MANY_TAKES, Plan, Problem, Solution, Steps};
use super::squares::Squares;
use super::survey::Survey;
use super::windows::{neighbours, takes_of};
use crate::calibrate::data::{Estimated, Window};
use crate::error::{Error, Result};

const BRIEF: Effort = Effort { iterations: 4, saving: 0.02, reweigh: true };
const ROUGH: Effort = Effort { iterations: 15, saving: 0.02, reweigh: true };
/// For windows with estimated starts that will be joined: contact puts kinks in their cost, which slow its last digits.
const PASSING: Effort = Effort { iterations: 7, saving: 0.5, reweigh: true };
const FINE: Effort = Effort { iterations: 20, saving: 0.005, reweigh: true };
/// Other starts lie within this of the guess: for a logarithm, a factor of 20.
const SPREAD: f64 = 3.0;
/// Each is the best of this many points.
const POINTS_A_START: usize = 5;
/// A fit whose cost is within this of the least is inside its 95 % interval.
const RIVAL: f64 = 2.0;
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
    /// Where other starts ended that do about as well.
    pub rivals: Vec<DVector<f64>>,
    /// The best so far, which an error leaves in place.
    pub solution: Solution,
}

/// The `index`th of a sequence of points that fills the unit cube evenly: Roberts's, of golden ratios.
fn evenly(index: usize, dimension: usize) -> impl Iterator<Item = f64> {
    let ratio = (0..30).fold(2.0, |x: f64, _| (1.0 + x).powf((dimension as f64 + 1.0).recip()));
    (1..=dimension as i32).map(move |axis| (0.5 + (index + 1) as f64 * ratio.powi(-axis)).fract())
}

/// At most `most` of some takes, spread evenly.
fn sample(takes: &[usize], most: usize) -> Vec<usize> {
    takes.iter().copied().step_by(takes.len().div_ceil(most).max(1)).collect()
}

/// A start at which the scenes cannot be simulated is no start.
fn unless_failed<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        outcome => Ok(outcome.ok()),
    }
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
            rivals: Vec::new(),
            solution: problem.evaluate(problem.origin(), plan, None)?,
        })
    }

    /// The same search at a point, under another plan.
    fn at(&self, point: &DVector<f64>, plan: Plan) -> Result<Self> {
        Ok(Self {
            solution: self.problem.evaluate(point.clone(), plan, None)?,
            survey: self.survey.clone(),
            rivals: self.rivals.clone(),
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
        let passing = effort.iterations == ROUGH.iterations
            && windows.len() > self.takes().len()
            && windows.iter().any(|window| !window.shifts.is_empty());
        descend(
            self.problem,
            &mut self.solution,
            if passing { Effort { reweigh: effort.reweigh, ..PASSING } } else { effort },
        )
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
            || !plan.is_firm()
            || plan.windows.iter().any(|window| !window.shifts.is_empty())
        {
            return self.descend(FINE);
        }
        let gains = if self.survey.is_some() {
            &[0.7, 0.5][..]
        } else {
            &vec![1.0; knob("ROUNDS", 4.0) as usize]
        };
        self.survey.get_or_insert_with(|| Survey::new(&self.solution)).descend(
            self.problem,
            &mut self.solution,
            gains,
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
        if self.near && !finer.solution.noise.is_near() {
            // The whole motion has changed, so the way to its minimum is through short windows again.
            finer = self.restarted(
                point,
                &self.takes(),
                Plan { steps: Steps::Halved, ..Plan::default() },
            )?;
            finer.descend(BRIEF)?;
            return finer.lengthen(BRIEF).map(|()| finer.solution);
        }
        finer.descend(BRIEF).map(|()| finer.solution)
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
        if knob("V", 0.0) > 0.0 {
            eprintln!(
                "estimating {estimated:?} saves {} of {}",
                squares.own_saving(),
                squares.cost
            );
        }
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

    /// Estimates what the scene gives of the start states, if that halves the cost.
    fn consider_assumed_starts(&mut self) -> Result<()> {
        let wanted = Estimated { assumed: true, ..self.estimated };
        if !self.solution.noise.is_explained()
            && let Some(mut tried) = self.estimating(wanted)?
        {
            tried.descend(ROUGH)?;
            if self.cost_of(&tried.solution) < 0.5 * self.cost_of(&self.solution) {
                *self = tried;
            }
        }
        Ok(())
    }

    /// Lengthens the windows until each take is one.
    fn lengthen(&mut self, effort: Effort) -> Result<()> {
        while let Some(windows) = self.problem.grown(&self.solution.plan.windows) {
            self.replan(self.with_windows(windows))?;
            self.descend(effort)?;
        }
        let mut seams = Vec::new();
        loop {
            let before = self.solution.clone();
            let sound = self.estimated.measured && before.noise.is_near();
            let exact = !sound && before.noise.is_explained();
            let most = if sound {
                knob("JOIN", 3.0) as usize
            } else if exact {
                usize::MAX
            } else {
                4
            };
            let groups = neighbours(&before.plan.windows, most, &seams);
            if groups.len() == before.plan.windows.len() {
                return Ok(());
            }
            let plan =
                self.with_windows(groups.iter().map(|group| Window::joined(group)).collect());
            if sound {
                self.join_where_sound(&before, &groups, plan, &mut seams, effort)?;
            } else {
                self.replan(Plan { all_channels: exact || plan.all_channels, ..plan })?;
                self.descend(effort)?;
            }
        }
    }

    /// Short windows with estimated starts that leave noise alone are a sound fit as they are. So
    /// where the motion is too chaotic for a joined window to do as well, its parts stay.
    fn join_where_sound(
        &mut self,
        before: &Solution,
        groups: &[&[Window]],
        joined: Plan,
        seams: &mut Vec<(usize, usize)>,
        effort: Effort,
    ) -> Result<()> {
        self.solution = self.problem.evaluate(before.point.clone(), joined, Some(&before.noise))?;
        self.descend(Effort { reweigh: false, ..effort })?;
        let (mut apart, mut windows) = (before.costs().into_iter(), Vec::new());
        for ((group, joined), cost) in
            groups.iter().zip(&self.solution.plan.windows).zip(self.solution.costs())
        {
            // Each unknown that is given up costs a half on average.
            let allowed = 1.1 * apart.by_ref().take(group.len()).sum::<f64>()
                + 1.5 * joined.shifts.len() as f64;
            if cost <= allowed || group.len() == 1 {
                windows.push(joined.clone());
            } else {
                windows.extend_from_slice(group);
                seams.extend(group[1..].iter().map(|part| (part.take, part.rows.start)));
            }
        }
        if windows.len() > groups.len() {
            *self = self.at(&before.point, self.with_windows(windows))?;
            return self.descend(effort);
        }
        self.solution.noise =
            Noise::estimate(&self.solution.residuals, &self.problem.channels, false);
        Ok(())
    }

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
    fn try_other_starts(&mut self, starts: usize) -> Result<()> {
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
            if self.cost_of(&other.solution) < self.cost_of(&self.solution) {
                *self = other;
            }
            if agree || self.solution.is_explained() {
                break;
            }
        }
        ends.retain(|end| self.cost_of(end) < self.cost_of(&self.solution) + RIVAL);
        self.rivals = ends.into_iter().map(|end| end.point).collect();
        Ok(())
    }
}
