//! How far a scene's motion is from recordings.

use serde::Serialize;

use super::problem::{Plan, Problem, Solution, Watch};
use super::search::Search;
use crate::calibrate::data::{Entry, Experiment, Kind, Window};
use crate::dynamics::BodyId;
use crate::error::Result;
use crate::formats::Recording;
use crate::scene::Scene;

/// How far a scene is from recordings: the mean over each one's rows, then over them all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrajectoryErrors {
    /// The distance between the positions of bodies and markers, in metres, if any are recorded.
    pub position_error: Option<f64>,
    /// The angle between the orientations, in radians, if any are recorded.
    pub rotation_error: Option<f64>,
    /// The same for velocities, in m/s.
    pub velocity_error: Option<f64>,
    /// The same for contact forces, in N.
    pub force_error: Option<f64>,
    /// How many recordings these are of.
    pub recordings: usize,
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

impl TrajectoryErrors {
    /// Of a solution's takes. Where an experiment names a body that has a kind of channel, of that body alone.
    pub(crate) fn new(problem: &Problem, solution: &Solution) -> Self {
        let blocks: Vec<_> = solution.plan.windows.iter().zip(&solution.residuals).collect();
        let takes = || blocks.chunk_by(|a, b| a.0.take == b.0.take);
        let error = |kind: Kind| {
            let of_kind = || problem.channels.iter().filter(move |channel| channel.kind == kind);
            let counts = problem.channels.iter().map(|channel| {
                let named = problem.setups[channel.experiment].experiment.body;
                let has_own = of_kind()
                    .any(|own| own.experiment == channel.experiment && Some(own.body) == named);
                channel.kind == kind && (!has_own || Some(channel.body) == named)
            });
            let counts: Vec<_> = counts.collect();
            mean(takes().filter_map(|take| {
                let entries = take.iter().flat_map(|block| &block.1.entries);
                let entries = entries
                    .filter(|entry| entry.channel.is_some_and(|channel| counts[channel as usize]));
                mean(entries.map(Entry::length))
            }))
        };
        let [position_error, rotation_error, velocity_error, force_error] =
            [Kind::Position, Kind::Rotation, Kind::Velocity, Kind::Force].map(error);
        Self {
            position_error,
            rotation_error,
            velocity_error,
            force_error,
            recordings: takes().count(),
        }
    }
}

impl Experiment<'_> {
    /// The scene's errors against the measurements, each simulated from its first row as it is.
    pub fn errors(&self) -> Result<TrajectoryErrors> {
        self.errors_until(false, || false)
    }

    /// The same with the start states estimated where they are noisy or missing, as a fit does.
    pub fn errors_from_estimated_starts(&self) -> Result<TrajectoryErrors> {
        self.errors_until(true, || false)
    }

    /// Either of those, unless `stopped` turns true first.
    pub fn errors_until(
        &self,
        estimate_starts: bool,
        stopped: impl Fn() -> bool + Sync,
    ) -> Result<TrajectoryErrors> {
        let watch = Watch { stopped: Box::new(stopped), ..Watch::default() };
        let problem = Problem::new(std::slice::from_ref(self), &[], &watch)?;
        if estimate_starts {
            let mut search = Search::new(&problem, &problem.fitted)?;
            search.run(&problem.fitted, 1)?;
            return problem.errors_of(&search.solution);
        }
        let windows = problem
            .fitted
            .iter()
            .map(|&take| Window::as_recorded(take, &problem.takes[take]))
            .collect();
        let plan = Plan { windows, all_channels: true, frozen: true, ..Plan::default() };
        problem.errors_of(&problem.evaluate(problem.origin(), plan, Some(&Default::default()))?)
    }
}

impl Problem<'_> {
    /// The takes whose residuals are over ten times those of most.
    pub fn strays(&self, solution: &Solution) -> Vec<&str> {
        let sizes = solution.plan.windows.iter().zip(&solution.residuals).filter_map(
            |(window, residuals)| {
                let lengths = residuals.entries.iter().filter_map(|entry| {
                    let channel = Some(&self.channels[entry.channel? as usize])
                        .filter(|channel| channel.direct && channel.kind == Kind::Position)?;
                    Some(
                        entry.length()
                            / self.setups[channel.experiment].model.bodies[channel.body.0].size(),
                    )
                });
                Some((self.takes[window.take].name.as_str(), mean(lengths)?))
            },
        );
        let mut sizes: Vec<_> = sizes.collect();
        sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let usual = sizes.get(sizes.len() / 2).map_or(0.0, |middle| middle.1).max(0.01);
        sizes
            .into_iter()
            .take_while(|take| take.1 > 10.0 * usual)
            .take(3)
            .map(|take| take.0)
            .collect()
    }

    fn errors_of(&self, solution: &Solution) -> Result<TrajectoryErrors> {
        solution
            .failures()
            .next()
            .cloned()
            .map_or_else(|| Ok(TrajectoryErrors::new(self, solution)), Err)
    }
}

/// The errors of a scene against recordings of one body, each simulated from its first sample.
pub fn evaluate(scene: &Scene, body: BodyId, recordings: &[Recording]) -> Result<TrajectoryErrors> {
    Experiment::new(scene).body(body).recordings(recordings)?.errors()
}
