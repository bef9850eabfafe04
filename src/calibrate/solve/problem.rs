//! The experiments of a fit made ready, and their residuals at any values.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::DVector;
use rayon::prelude::*;

use super::coordinate::{Coordinate, Fit};
use super::noise::Noise;
use super::order::Order;
use super::squares::{EXPECTED, cost_of};
use crate::calibrate::data::{Channel, Experiment, Impacts, Residuals, Take, Window, resolved};
use crate::calibrate::remote::Dispatcher;
use crate::dynamics::Model;
use crate::error::{Error, Result, refuse};
use crate::scene::Scene;

/// The standard deviation of a restitution, or of the logarithm of an impact's time or depth,
/// beside other data. Alone, their scatter tells it, down to the second figure.
const IMPACT_NOISE: [f64; 2] = [1e-2, 1e-3];

/// With this many takes, their disagreement measures the error of the model.
pub const MANY_TAKES: usize = 8;
const LOOSE_ACCURACY: f64 = 1e-3;

/// What the caller of a fit hears and says while it runs.
pub struct Watch<'a> {
    pub progress: Box<dyn Fn(usize, f64) + Sync + 'a>,
    pub stopped: Box<dyn Fn() -> bool + Sync + 'a>,
}

impl Default for Watch<'_> {
    fn default() -> Self {
        Self { progress: Box::new(|_, _| {}), stopped: Box::new(|| false) }
    }
}

/// An experiment, with its model at the start.
pub struct Setup<'a> {
    pub experiment: &'a Experiment<'a>,
    pub model: Model,
    pub impacts: Option<Impacts>,
    /// For each coordinate, those of its paths that the scene has.
    pub lanes: Vec<Vec<&'a str>>,
}

/// How long the steps are beside the scenes'.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Steps {
    /// Longer under error control, which is enough while the values are far off.
    Loose,
    #[default]
    Given,
    Halved,
}

impl Steps {
    pub(super) fn of(self, mut scene: Scene) -> Scene {
        let (given, changed) = (scene.settings(), &mut scene.simulation);
        match self {
            Self::Loose => {
                changed.accuracy = given.accuracy.map(|accuracy| accuracy.max(LOOSE_ACCURACY))
            }
            Self::Given => {}
            // Under error control, the error of a step goes with its square.
            Self::Halved => {
                (changed.accuracy, changed.time_step) = (
                    given.accuracy.map(|accuracy| (0.25 * accuracy).max(1e-12)),
                    Some(0.5 * given.step),
                )
            }
        }
        scene
    }
}

/// What is simulated to judge some values.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub windows: Vec<Window>,
    /// Whether all channels count, or the most direct kind of each experiment.
    pub all_channels: bool,
    /// Whether the values are held, and the windows' own unknowns alone are fitted.
    pub frozen: bool,
    pub steps: Steps,
    /// Whether derivatives are left out.
    pub plain: bool,
}

impl Plan {
    /// Whether there are many takes, each of one window.
    pub fn has_many_takes(&self) -> bool {
        self.windows.len() >= MANY_TAKES && self.windows.iter().all(|window| window.rows.start == 0)
    }

    /// The own unknowns of a block of residuals. The windows' blocks come first.
    pub fn shifts(&self, block: usize) -> &[f64] {
        self.windows.get(block).map_or(&[], |window| &window.shifts)
    }
}

/// Values, and how they do.
#[derive(Clone, Debug)]
pub struct Solution {
    pub point: DVector<f64>,
    pub plan: Plan,
    pub residuals: Vec<Residuals>,
    pub noise: Noise,
    origin: DVector<f64>,
}

impl Solution {
    /// From the coordinates of the start.
    pub fn departure(&self) -> DVector<f64> {
        &self.point - &self.origin
    }

    pub fn prior_cost(&self) -> f64 {
        0.5 * (self.departure() / EXPECTED).norm_squared()
    }

    /// Of each block.
    pub fn costs(&self) -> Vec<f64> {
        self.costs_under(&self.noise)
    }

    pub fn costs_under(&self, noise: &Noise) -> Vec<f64> {
        self.residuals
            .par_iter()
            .enumerate()
            .map(|(block, residuals)| cost_of(residuals, self.plan.shifts(block), noise))
            .collect()
    }

    /// Whether no other values could do much better.
    pub fn is_explained(&self) -> bool {
        let stated = self.residuals[self.plan.windows.len()..]
            .iter()
            .flat_map(|residuals| &residuals.entries);
        self.noise.is_explained()
            && stated.flat_map(|entry| entry.values).flatten().all(|value| value.abs() < 3.0)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Error> {
        self.residuals.iter().filter_map(|residuals| residuals.failure.as_ref())
    }
}

pub struct Problem<'a> {
    pub setups: Vec<Setup<'a>>,
    pub coordinates: Vec<Coordinate>,
    pub takes: Vec<Take>,
    /// The takes that are fitted, and those that never are.
    pub fitted: Vec<usize>,
    pub held_out: Vec<usize>,
    pub channels: Vec<Channel>,
    pub rollouts: AtomicUsize,
    /// The rollouts so far and the cost, at each report.
    pub descent: Mutex<Vec<(usize, f64)>>,
    /// If the windows are simulated elsewhere.
    pub(in crate::calibrate) dispatcher: Option<Dispatcher<'a>>,
    pub(super) watch: &'a Watch<'a>,
}

impl<'a> Problem<'a> {
    pub fn new(
        experiments: &'a [Experiment<'a>],
        fits: &'a [Fit],
        watch: &'a Watch<'a>,
    ) -> Result<Self> {
        let (setups, coordinates, takes, fitted, held_out, channels, rollouts, descent) =
            Default::default();
        let mut problem = Self {
            setups,
            coordinates,
            takes,
            fitted,
            held_out,
            channels,
            rollouts,
            descent,
            dispatcher: None,
            watch,
        };
        experiments.iter().try_for_each(|experiment| problem.add_experiment(experiment))?;
        fits.iter().try_for_each(|fit| problem.add_fit(fit))?;
        Ok(problem)
    }

    fn add_experiment(&mut self, experiment: &'a Experiment<'a>) -> Result<()> {
        let Experiment { scene, measurements, held_out, impacts, customs, .. } = experiment;
        if measurements.is_empty() && impacts.is_none() && customs.is_empty() {
            refuse!("there are no recordings, and no other measurements");
        }
        if self.setups.first().is_some_and(|first| first.model.units() != scene.units) {
            refuse!("the scenes of one fit share their values, so they need the same `[units]`");
        }
        let model = scene.build()?;
        for (measurements, indices) in
            [(measurements, &mut self.fitted), (held_out, &mut self.held_out)]
        {
            for measurement in measurements {
                indices.push(self.takes.len());
                self.takes.push(Take::new(
                    measurement,
                    self.setups.len(),
                    &model,
                    &mut self.channels,
                )?);
            }
        }
        let rank = |channel: &Channel| channel.kind as usize / 2;
        let own = self.channels.partition_point(|channel| channel.experiment < self.setups.len());
        let best = self.channels[own..].iter().map(rank).min();
        self.channels[own..]
            .iter_mut()
            .for_each(|channel| channel.direct = Some(rank(channel)) == best);
        let impacts = impacts
            .as_ref()
            .map(|target| Impacts::new(target, scene, experiment.subject()?))
            .transpose()?;
        self.setups.push(Setup { experiment, model, impacts, lanes: Vec::new() });
        Ok(())
    }

    /// A path applies to every scene that has it, and starts at its value in the first.
    fn add_fit(&mut self, fit: &'a Fit) -> Result<()> {
        self.setups.iter_mut().for_each(|setup| setup.lanes.push(Vec::new()));
        let mut start = None;
        for path in &fit.paths {
            let mut refusal = None;
            for Setup { experiment, impacts, lanes, .. } in &mut self.setups {
                if lanes.iter().flatten().any(|other| other == path) {
                    refuse!("`{path}` is to be fitted twice");
                }
                match experiment.scene.get(path) {
                    Ok(value) => {
                        start = start
                            .or(impacts.as_ref().and_then(|impacts| impacts.guess(path)))
                            .or(Some(value));
                        lanes.last_mut().into_iter().for_each(|lane| lane.push(path));
                    }
                    Err(error) => refusal = refusal.or(Some(error)),
                }
            }
            if self.setups.iter().all(|setup| !setup.lanes.concat().contains(&&**path)) {
                refusal.map_or(Ok(()), Err)?;
            }
        }
        let moving = self
            .setups
            .iter()
            .flat_map(|setup| &setup.model.bodies)
            .filter(|body| body.kind.is_dynamic());
        let size = moving.map(|body| body.size()).reduce(f64::min).unwrap_or(1.0);
        self.coordinates.push(Coordinate::new(fit, start.unwrap_or_default(), size)?);
        Ok(())
    }

    pub fn origin(&self) -> DVector<f64> {
        DVector::from_iterator(
            self.coordinates.len(),
            self.coordinates.iter().map(|c| c.of(c.start)),
        )
    }

    pub fn bounds(&self) -> Vec<[f64; 2]> {
        self.coordinates.iter().map(Coordinate::bounds).collect()
    }

    pub fn within_bounds(&self, mut point: DVector<f64>) -> DVector<f64> {
        point.iter_mut().zip(self.bounds()).for_each(|(at, [low, high])| *at = at.clamp(low, high));
        point
    }

    pub fn values(&self, point: &DVector<f64>) -> Vec<f64> {
        self.coordinates
            .iter()
            .zip(point)
            .map(|(coordinate, at)| coordinate.value_at(*at))
            .collect()
    }

    pub fn scenes_at(&self, point: &DVector<f64>) -> Result<Vec<Scene>> {
        self.setups.iter().map(|setup| setup.scene_at(&self.values(point))).collect()
    }

    /// An experiment's scene with each value in turn at the extremes of its range.
    pub fn extremes(&self, experiment: usize, point: &DVector<f64>) -> Vec<Scene> {
        let mut scenes = Vec::new();
        for (index, coordinate) in self.coordinates.iter().enumerate() {
            let mut values = self.values(point);
            for extreme in coordinate.extremes(values[index]) {
                values[index] = extreme;
                scenes.extend(self.setups[experiment].scene_at(&values));
            }
        }
        scenes
    }

    /// Whether impacts are all the data that there are.
    pub fn has_impacts_alone(&self) -> bool {
        self.fitted.is_empty()
            && self.setups.iter().all(|setup| setup.experiment.customs.is_empty())
    }

    /// The residuals at a point. Without `noise`, they tell their own.
    pub fn evaluate(
        &self,
        point: DVector<f64>,
        plan: Plan,
        noise: Option<&Noise>,
    ) -> Result<Solution> {
        let slopes: Vec<_> =
            self.coordinates.iter().zip(&point).map(|(c, at)| c.slope(*at)).collect();
        let order = Order::new(self, &plan, self.values(&point), &slopes);
        self.rollouts.fetch_add(
            plan.windows.iter().filter(|window| window.rows.start == 0).count(),
            Ordering::Relaxed,
        );
        let mut residuals = match &self.dispatcher {
            Some(dispatcher) => dispatcher.follow(self, &order, &plan.windows)?,
            None => self.follow(&order, &plan.windows)?,
        };

        let has_stated =
            |setup: &Setup| setup.impacts.is_some() || !setup.experiment.customs.is_empty();
        let scenes = if !plan.frozen && self.setups.iter().any(has_stated) {
            self.scenes_at(&point)?
        } else {
            Vec::new()
        };
        let stated = self.setups.par_iter().zip(&scenes).flat_map_iter(|(setup, scene)| {
            let noise = IMPACT_NOISE[usize::from(self.has_impacts_alone())];
            let impacts = setup.impacts.iter().map(move |impacts| (impacts, noise)).map(
                |(impacts, noise)| {
                    self.rollouts.fetch_add(impacts.count(), Ordering::Relaxed);
                    impacts.residuals(
                        &plan.steps.of(resolved(scene)?),
                        &setup.lanes,
                        &slopes,
                        noise,
                    )
                },
            );
            impacts.chain(setup.experiment.customs.iter().map(|custom| {
                self.rollouts.fetch_add(1, Ordering::Relaxed);
                custom.residuals(&plan.steps.of(scene.clone()), &setup.lanes, &slopes)
            }))
        });
        residuals.extend(stated.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
        if (self.watch.stopped)() {
            return Err(Error::Interrupted);
        }
        let noise = noise
            .cloned()
            .unwrap_or_else(|| Noise::estimate(&residuals, &self.channels, plan.has_many_takes()));
        Ok(Solution { point, plan, residuals, noise, origin: self.origin() })
    }

    /// Half the sum of the squared residuals of the most direct kind, with angles as lengths.
    pub fn plain_cost(&self, solution: &Solution) -> f64 {
        let levers: Vec<_> = self
            .channels
            .iter()
            .map(|channel| if channel.direct { channel.lever } else { 0.0 })
            .collect();
        let stated = if self.has_impacts_alone() {
            IMPACT_NOISE[1]
        } else {
            f64::from(self.fitted.is_empty())
        };
        let entries = solution.residuals.iter().flat_map(|residuals| &residuals.entries);
        let squares = entries.flat_map(|entry| {
            let lever = entry.channel.map_or(stated, |channel| levers[channel as usize]);
            entry.values.into_iter().flatten().map(move |value| (lever * value).powi(2))
        });
        0.5 * squares.sum::<f64>()
    }

    pub fn report(&self, solution: &Solution) {
        let (rollouts, cost) = (self.rollouts.load(Ordering::Relaxed), self.plain_cost(solution));
        self.descent.lock().iter_mut().for_each(|descent| descent.push((rollouts, cost)));
        (self.watch.progress)(rollouts, cost);
    }
}

impl Setup<'_> {
    /// The scene with these values. Impacts alone are fitted under error control, and so it is then.
    pub(super) fn scene_at(&self, values: &[f64]) -> Result<Scene> {
        let Experiment { scene, measurements, customs, .. } = self.experiment;
        let mut scene = if measurements.is_empty() && customs.is_empty() {
            resolved(scene)?
        } else {
            (*scene).clone()
        };
        for (paths, value) in self.lanes.iter().zip(values) {
            paths.iter().try_for_each(|path| scene.set(path, *value))?;
        }
        Ok(scene)
    }
}
