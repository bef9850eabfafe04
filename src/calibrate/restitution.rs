//! Fits to a restitution, and to an impact's duration or depth.

use std::sync::atomic::Ordering;

use super::fit::{Calibration, Fitted, Search};
use super::impact::{Impact, Trial, resolved};
use super::least_squares::{Squares, Stop};
use crate::contact::dissipation_for_restitution;
use crate::error::{Error, Result, refuse};
use crate::math::Scalar;
use crate::scene::Numbers;

/// A target counts as met within this difference of restitution, or ratio of time or depth.
const MET: f64 = 1e-3;
/// An open range is explored to this factor of the value, to tell what can be reached.
const EXPLORED: f64 = 1e3;

/// A restitution to reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Restitution {
    value: f64,
    speed: Option<f64>,
}

impl Restitution {
    /// In the body's first impact in the scene as written.
    pub fn new(value: f64) -> Self {
        Self { value, speed: None }
    }

    /// Head-on at this speed instead, without gravity.
    #[must_use]
    pub fn at_speed(self, speed: f64) -> Self {
        Self { speed: Some(speed), ..self }
    }
}

/// From `E` or `E@SPEED`.
impl std::str::FromStr for Restitution {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| {
            part.trim().parse().map_err(|_| {
                Error::Input(format!("`{text}` is not a restitution such as `0.8` or `0.8@1.5`"))
            })
        };
        let (value, speed) =
            text.split_once('@').map_or((text, None), |(value, speed)| (value, Some(speed)));
        Ok(Self { value: number(value)?, speed: speed.map(number).transpose()? })
    }
}

/// What impacts should be like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImpactTarget {
    /// At least one. If they cannot all be met, the fit is the least-squares compromise.
    pub restitutions: Vec<Restitution>,
    /// Of the first restitution's impact, in seconds.
    pub contact_time: Option<f64>,
    /// Of the first restitution's impact, in metres.
    pub peak_depth: Option<f64>,
}

impl From<Restitution> for ImpactTarget {
    fn from(restitution: Restitution) -> Self {
        Self { restitutions: vec![restitution], ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Restitution,
    ContactTime,
    PeakDepth,
}

/// One number that one trial should give.
struct Goal {
    trial: usize,
    quantity: Quantity,
    value: f64,
}

impl Goal {
    fn read<T: Scalar>(&self, impact: &Impact<T>) -> T {
        match self.quantity {
            Quantity::Restitution => impact.restitution,
            Quantity::ContactTime => impact.contact_time,
            Quantity::PeakDepth => impact.peak_depth,
        }
    }

    fn residual<T: Scalar>(&self, impact: &Impact<T>) -> T {
        let value = self.read(impact);
        if self.quantity == Quantity::Restitution {
            value - self.value
        } else {
            (value * self.value.recip()).ln()
        }
    }

    fn name(&self) -> &str {
        ["restitution", "contact time", "peak depth"][self.quantity as usize]
    }
}

impl ImpactTarget {
    fn goals(&self) -> Result<Vec<Goal>> {
        if self.restitutions.is_empty() {
            refuse!("an impact's target needs a restitution");
        }
        if let Some(speed) = self
            .restitutions
            .iter()
            .filter_map(|r| r.speed)
            .find(|speed| !(1e-9..1e9).contains(speed))
        {
            refuse!("the impact speed must be positive and finite, but is {speed}");
        }
        let restitutions = self.restitutions.iter().enumerate().map(|(trial, r)| Goal {
            trial,
            quantity: Quantity::Restitution,
            value: r.value,
        });
        let others =
            [(Quantity::ContactTime, self.contact_time), (Quantity::PeakDepth, self.peak_depth)];
        let others = others
            .into_iter()
            .filter_map(|(quantity, value)| Some(Goal { trial: 0, quantity, value: value? }));
        let goals: Vec<_> = restitutions.chain(others).collect();
        for goal in &goals {
            if goal.value.is_nan()
                || (goal.quantity != Quantity::Restitution
                    && !(goal.value > 0.0 && goal.value.is_finite()))
            {
                refuse!("the {} must be a positive number, but is {}", goal.name(), goal.value);
            }
            if goal.quantity == Quantity::Restitution && !(goal.value > 0.0 && goal.value <= 1.0) {
                let range =
                    "contact can reach the range from above 0 to 1, which is with no dissipation";
                return Err(Error::OutOfReach(format!(
                    "a restitution of {} is out of reach: {range}",
                    goal.value
                )));
            }
        }
        Ok(goals)
    }
}

impl Calibration<'_> {
    /// Fits to impacts. They are resolved by error control, and so is the fitted scene.
    pub fn to_impact(&self, target: impl Into<ImpactTarget>) -> Result<Fitted> {
        let target = target.into();
        let (goals, scene) = (target.goals()?, resolved(self.scene)?);
        let trials =
            target.restitutions.iter().map(|target| Trial::new(&scene, self.body, target.speed));
        let trials = trials.collect::<Result<Vec<_>>>()?;
        let first = target.restitutions[0];
        let speed = first
            .speed
            .map_or_else(|| trials[0].measure(&scene, &[]).map(|impact| impact.0.speed), Ok)?;
        let guess = dissipation_for_restitution(first.value, speed).ok();
        let mut search = self.search(scene, |path| match path.rsplit('.').next() {
            Some("dissipation") => guess,
            Some("restitution") => Some(first.value),
            _ => None,
        })?;

        let stop = Stop { iterations: 60, cost: 1e-12, gain: 1e-6 };
        let squares = search.descend(stop, |search, scene| {
            search.rollouts.fetch_add(trials.len(), Ordering::Relaxed);
            let impacts = trials
                .iter()
                .map(|trial| Ok(trial.measure(&scene, &search.paths())?.1))
                .collect::<Result<Vec<_>>>()?;
            let mut squares = Squares::new(search.coordinates.len());
            goals
                .iter()
                .for_each(|goal| squares.add(|group| goal.residual(&impacts[goal.trial][group])));
            Ok(squares)
        })?;

        let fitted = search.conclude(&squares)?;
        let impacts = trials
            .iter()
            .map(|trial| Ok(trial.measure(&fitted.scene, &[])?.0))
            .collect::<Result<Vec<_>>>()?;
        for goal in goals.iter().filter(|goal| goal.residual(&impacts[goal.trial]).abs() > MET) {
            let reached = goal.read(&impacts[goal.trial]);
            let [low, high] = reachable(&search, &trials[goal.trial], goal, reached);
            if trials.len() == 1 || !(low..=high).contains(&goal.value) {
                let shown = |x: f64| {
                    if goal.quantity == Quantity::Restitution {
                        format!("{x:.3}")
                    } else {
                        format!("{x:.3e}")
                    }
                };
                let [low, high, reached] = [low, high, reached].map(shown);
                return Err(Error::OutOfReach(format!(
                    "a {} of {} is out of reach: fitting {} can reach {low} to {high}, and the best fit has {reached}",
                    goal.name(),
                    goal.value,
                    search.paths().join(", "),
                )));
            }
        }
        let restitutions: Vec<f64> = impacts.iter().map(|impact| impact.restitution).collect();
        let restitution = if let [only] = restitutions[..] {
            Numbers::One(only)
        } else {
            Numbers::List(restitutions)
        };
        Ok(Fitted { restitution: Some(restitution), stalled: false, ..fitted })
    }
}

/// The least and the most of a quantity, with each path in turn at either end of its range.
fn reachable(search: &Search, trial: &Trial, goal: &Goal, reached: f64) -> [f64; 2] {
    let mut range = [reached; 2];
    for (index, coordinate) in search.coordinates.iter().enumerate() {
        let size = coordinate.value.abs().max(1e-2);
        for end in coordinate.range {
            let mut values = search.values();
            values[index] = if end.abs() < 1e15 { end } else { size * EXPLORED.copysign(end) };
            let measured = |values: &[f64]| trial.measure(&search.scene_at(values)?, &[]);
            let at_end = measured(&values).or_else(|_| {
                // Most quantities cannot be zero.
                values[index] = coordinate.value / EXPLORED;
                measured(&values)
            });
            if let Ok((impact, _)) = at_end {
                range = [range[0].min(goal.read(&impact)), range[1].max(goal.read(&impact))];
            }
        }
    }
    range
}
