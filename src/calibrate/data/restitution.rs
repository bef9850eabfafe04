//! Restitutions, and an impact's duration or depth, as targets of a fit.

use super::impact::{Impact, Trial, resolved};
use super::residuals::Residuals;
use crate::contact::dissipation_for_restitution;
use crate::dynamics::BodyId;
use crate::error::{Error, Result, refuse};
use crate::math::Scalar;
use crate::scene::Scene;

/// A target counts as met within this difference of restitution, or ratio of time or depth.
const MET: f64 = 1e-3;

/// A restitution to reach.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Restitution {
    pub(crate) value: f64,
    pub(crate) speed: Option<f64>,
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

    /// One for each bounce of a drop in the scene's gravity, from the height of the drop and then of each rebound.
    pub fn of_bounces(scene: &Scene, heights: &[f64]) -> Result<Vec<Self>> {
        if heights.len() < 2 || !heights.is_sorted_by(|a, b| a >= b && *b > 0.0) {
            refuse!(
                "bounce heights must be two or more positive numbers, none higher than the one before"
            );
        }
        let gravity = scene.build()?.parameters.gravity.norm();
        let bounce = |pair: &[f64]| {
            Self::new((pair[1] / pair[0]).sqrt()).at_speed((2.0 * gravity * pair[0]).sqrt())
        };
        Ok(heights.windows(2).map(bounce).collect())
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
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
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

/// The impacts of a target, staged in a scene.
pub struct Impacts {
    goals: Vec<Goal>,
    trials: Vec<Trial>,
    /// The first restitution, and the dissipation that gives it.
    first: (f64, Option<f64>),
}

impl Impacts {
    pub fn new(target: &ImpactTarget, scene: &Scene, body: BodyId) -> Result<Self> {
        let (goals, scene) = (target.goals()?, resolved(scene)?);
        let trials =
            target.restitutions.iter().map(|target| Trial::new(&scene, body, target.speed));
        let (trials, first) = (trials.collect::<Result<Vec<_>>>()?, target.restitutions[0]);
        let speed = first
            .speed
            .map_or_else(|| trials[0].measure(&scene, &[]).map(|impact| impact.0.speed), Ok)?;
        Ok(Self {
            goals,
            trials,
            first: (first.value, dissipation_for_restitution(first.value, speed).ok()),
        })
    }

    pub fn count(&self) -> usize {
        self.trials.len()
    }

    /// The value of a path that a closed form gives.
    pub fn guess(&self, path: &str) -> Option<f64> {
        match path.rsplit('.').next() {
            Some("dissipation") => self.first.1,
            Some("restitution") => Some(self.first.0),
            _ => None,
        }
    }

    /// The residuals over `noise`, in a scene with error control.
    pub fn residuals(
        &self,
        scene: &Scene,
        lanes: &[Vec<&str>],
        slopes: &[f64],
        noise: f64,
    ) -> Result<Residuals> {
        let impacts = self
            .trials
            .iter()
            .map(|trial| Ok(trial.measure(scene, lanes)?.1))
            .collect::<Result<Vec<_>>>()?;
        let mut residuals = Residuals::new(slopes.len());
        for goal in &self.goals {
            residuals.add_weighted(slopes, |group| {
                goal.residual(&impacts[goal.trial][group]) * noise.recip()
            });
        }
        Ok(residuals)
    }

    /// The restitution of each impact.
    pub fn restitutions(&self, scene: &Scene) -> Result<Vec<f64>> {
        self.trials.iter().map(|trial| Ok(trial.measure(scene, &[])?.0.restitution)).collect()
    }

    /// Refuses a goal that the fitted scene misses and that none of the `extremes` of the `paths` passes.
    pub fn check_reach(
        &self,
        fitted: &Scene,
        paths: &str,
        extremes: impl Fn() -> Vec<Scene>,
    ) -> Result<()> {
        for goal in &self.goals {
            let measure =
                |scene: &Scene| self.trials[goal.trial].measure(scene, &[]).map(|impact| impact.0);
            let impact = measure(fitted)?;
            if goal.residual(&impact).abs() <= MET {
                continue;
            }
            let reached = goal.read(&impact);
            let others =
                extremes().into_iter().filter_map(|scene| Some(goal.read(&measure(&scene).ok()?)));
            let [low, high] =
                others.fold([reached; 2], |[low, high], other| [low.min(other), high.max(other)]);
            if self.trials.len() == 1 || !(low..=high).contains(&goal.value) {
                let shown = |x: f64| {
                    if goal.quantity == Quantity::Restitution {
                        format!("{x:.3}")
                    } else {
                        format!("{x:.3e}")
                    }
                };
                let [low, high, reached] = [low, high, reached].map(shown);
                return Err(Error::OutOfReach(format!(
                    "a {} of {} is out of reach: fitting {paths} can reach {low} to {high}, and the best fit has {reached}",
                    goal.name(),
                    goal.value,
                )));
            }
        }
        Ok(())
    }
}
