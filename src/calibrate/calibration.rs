use std::time::Instant;

use super::comparison::Comparison;
use super::data::{Experiment, ImpactTarget};
use super::fitted::Fitted;
use super::remote::{Courier, Dispatcher};
use super::solve::{Fit, Problem, Search, TrajectoryErrors, Uncertainty, Watch};
use crate::dynamics::{Analysis, BodyId};
use crate::error::{Error, Result, refuse};
use crate::formats::Recording;
use crate::scene::Scene;

/// Unless some are given to be held out, every fifth recording of an experiment waits until the last descent.
const HELD_BACK: usize = 5;

/// A fit of some of the values of one or more scenes to what was measured of them.
///
/// ```
/// use osculate::calibrate::{Calibration, Restitution};
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// let ball = scene.add(Body::rigid("ball", Shape::sphere(0.02)).position([0.0, 0.0, 1.0]));
///
/// let calibration = Calibration::new(&scene, ball).fit("contact.dissipation");
/// let fitted = calibration.to_impact(Restitution::new(0.5).at_speed(1.0))?;
/// assert!((fitted.parameters["contact.dissipation"] - 1.432751).abs() < 5e-3);
/// # Ok::<(), osculate::Error>(())
/// ```
pub struct Calibration<'a> {
    experiments: Vec<Experiment<'a>>,
    fits: Vec<Fit>,
    starts: usize,
    watch: Watch<'a>,
    courier: Option<&'a dyn Courier>,
}

impl<'a> Calibration<'a> {
    /// Of one body of a scene, with nothing to fit and nothing measured yet.
    pub fn new(scene: &'a Scene, body: BodyId) -> Self {
        Self::of(Experiment::new(scene).body(body))
    }

    /// Of an experiment, with nothing to fit yet.
    pub fn of(experiment: Experiment<'a>) -> Self {
        Self {
            experiments: vec![experiment],
            fits: Vec::new(),
            starts: 4,
            watch: Watch::default(),
            courier: None,
        }
    }

    /// With one more experiment. Each fitted path has one value in all the scenes that have it.
    #[must_use]
    pub fn and(mut self, experiment: Experiment<'a>) -> Self {
        self.experiments.push(experiment);
        self
    }

    /// With one more path to fit.
    #[must_use]
    pub fn fit(mut self, fit: impl Into<Fit>) -> Self {
        self.fits.push(fit.into());
        self
    }

    /// With at most this many starts, in place of 4. The first is the scene's own values.
    #[must_use]
    pub fn starts(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    /// Calls `progress` with the rollouts so far and the cost, after each trial.
    #[must_use]
    pub fn on_progress(mut self, progress: impl Fn(usize, f64) + Sync + 'a) -> Self {
        self.watch.progress = Box::new(progress);
        self
    }

    /// Ends the fit soon after `stopped` turns true. The result is then the best so far, marked as interrupted.
    #[must_use]
    pub fn until(mut self, stopped: impl Fn() -> bool + Sync + 'a) -> Self {
        self.watch.stopped = Box::new(stopped);
        self
    }

    /// Has the recordings simulated by the workers that `courier` reaches. The result is the same.
    #[must_use]
    pub fn through(self, courier: &'a dyn Courier) -> Self {
        Self { courier: Some(courier), ..self }
    }

    /// [Runs](Self::run) with impacts of the first experiment's body.
    pub fn to_impact(&self, target: impl Into<ImpactTarget>) -> Result<Fitted> {
        self.run_with(self.experiments[0].clone().impacts(target))
    }

    /// [Runs](Self::run) with recordings of the first experiment's body.
    pub fn to_recordings(&self, recordings: &[Recording]) -> Result<Fitted> {
        self.run_with(self.experiments[0].clone().recordings(recordings)?)
    }

    fn run_with(&self, first: Experiment<'a>) -> Result<Fitted> {
        self.run_on(&[&[first], &self.experiments[1..]].concat())
    }

    /// Fits the values, and tests the result. Recordings are followed under their scene's own stepping.
    pub fn run(&self) -> Result<Fitted> {
        self.run_on(&self.experiments)
    }

    fn run_on(&self, experiments: &[Experiment<'a>]) -> Result<Fitted> {
        if self.fits.is_empty() {
            refuse!("there is nothing to fit: name at least one path");
        }
        let experiments: Vec<_> = experiments.iter().map(Experiment::distinct).collect();
        let (started, mut problem) =
            (Instant::now(), Problem::new(&experiments, &self.fits, &self.watch)?);
        problem.dispatcher = self
            .courier
            .map(|courier| Dispatcher::new(courier, &experiments, &self.fits))
            .transpose()?;
        let (mut first, mut later) = (Vec::new(), Vec::new());
        for takes in problem
            .fitted
            .chunk_by(|a, b| problem.takes[*a].experiment == problem.takes[*b].experiment)
        {
            for (count, &take) in (1..).zip(takes) {
                if count % HELD_BACK == 0 && problem.held_out.is_empty() {
                    &mut later
                } else {
                    &mut first
                }
                .push(take);
            }
        }
        let mut search = Search::new(&problem, &first)?;
        let mut fitted = Fitted::default();
        let outcome = search
            .run(&first, self.starts)
            .and_then(|()| complete(&problem, &mut search, &later, &mut fitted));
        match outcome {
            Err(Error::Interrupted) => fitted.interrupted = true,
            outcome => outcome?,
        }
        fitted.set_values(&problem, &search.solution)?;
        Ok(Fitted { seconds: started.elapsed().as_secs_f64(), ..fitted })
    }
}

/// Takes a search to its end, and then fills in each test of its result.
fn complete<'a>(
    problem: &'a Problem,
    search: &mut Search<'a>,
    later: &[usize],
    fitted: &mut Fitted,
) -> Result<()> {
    let unseen = [later, &problem.held_out].concat();
    if !unseen.is_empty() {
        let test = search.follow_frozen(&unseen)?;
        fitted.held_out = Some(TrajectoryErrors::new(problem, &test));
        fitted.comparisons = Comparison::of_takes(problem, &test, true);
        if !later.is_empty() {
            search.absorb(test)?;
            search.finish()?;
        }
    }
    search.hop()?;
    let (solution, uncertainty) = (&search.solution, Uncertainty::new(problem, search));
    if let Some(failure) = solution.failures().next() {
        return Err(failure.clone());
    }
    let scenes = problem.scenes_at(&solution.point)?;
    let mut restitutions = Vec::new();
    for (index, impacts) in problem
        .setups
        .iter()
        .enumerate()
        .filter_map(|(index, setup)| Some((index, setup.impacts.as_ref()?)))
    {
        if problem.has_impacts_alone() {
            let paths: Vec<_> =
                problem.coordinates.iter().map(|coordinate| coordinate.name()).collect();
            impacts.check_reach(&scenes[index], &paths.join(", "), || {
                problem.extremes(index, &solution.point)
            })?;
        }
        let reached = impacts.restitutions(&super::data::resolved(&scenes[index])?)?;
        let targets = problem.setups[index].experiment.impacts.iter();
        fitted
            .comparisons
            .extend(targets.map(|target| {
                Comparison::of_restitutions(problem, &target.restitutions, &reached)
            }));
        restitutions.extend(reached);
    }
    fitted.set_restitutions(restitutions);
    if uncertainty.idle.len() == problem.coordinates.len() && !problem.has_impacts_alone() {
        refuse!(
            "{} has no effect on what was recorded, so there is nothing to fit; do the bodies touch in it? Note that a recording's first row sets the start state",
            if problem.coordinates.len() == 1 {
                format!("`{}`", problem.coordinates[0].name())
            } else {
                "each of the paths".into()
            }
        );
    }
    fitted.set_uncertainty(problem, solution, &uncertainty);

    if problem.setups.iter().any(|setup| setup.model.analysis() != Analysis::Static) {
        fitted.set_step_shifts(problem, solution, &search.with_halved_steps()?, &uncertainty);
    }
    Ok(())
}
