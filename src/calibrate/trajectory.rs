//! Fits to recorded motion, and the errors of a scene against it.
//!
//! A tumbling body's path is a rugged function of the parameters. So where the recordings have
//! whole states, the fit first restarts from them every few samples, and lengthens these windows
//! until each recording is one. Where they have not, it starts with their beginnings.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use serde::Serialize;

use super::fit::{Calibration, Fitted};
use super::least_squares::{Squares, Stop};
use crate::dynamics::{BodyId, BodyKind, BodyState, Model, Simulation};
use crate::error::{Result, refuse};
use crate::formats::{COLUMNS, Recording, Sample};
use crate::math::{Dual, Quat, Real, Scalar, TANGENTS, Vec3};
use crate::scene::Scene;

/// The samples in the first windows, and the factor by which they grow.
const FIRST_WINDOW: usize = 8;
const WINDOW_GROWTH: usize = 4;
/// Motion counts as chaotic once a large change of a value would move the body this many times
/// as far as it has come.
const CHAOS: f64 = 10.0;

/// How far a scene's motion is from recordings: the mean over each one's rows, then over them all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrajectoryErrors {
    /// The distance between the positions, in metres, if any are recorded.
    pub position_error: Option<f64>,
    /// The angle between the orientations, in radians, if any are recorded.
    pub rotation_error: Option<f64>,
}

/// Simulated less measured, for each component that was measured.
struct Differences<T> {
    position: [Option<T>; 3],
    rotation: [Option<T>; 3],
    velocity: [Option<T>; 3],
    spin: [Option<T>; 3],
    force: [Option<T>; 3],
}

impl<T: Real> Differences<T> {
    fn new(state: &BodyState<T>, Sample { values, .. }: &Sample) -> Self {
        let less = |simulated: Vec3<T>, first: usize| {
            [0, 1, 2].map(|i| values[first + i].map(|measured| simulated[i] - measured))
        };
        let turn = || {
            let measured =
                Quat::from_array([values[3]?, values[4]?, values[5]?, values[6]?]).normalised();
            Some(
                (state.orientation * Quat::of(measured.inverse()))
                    .rotation_vector()
                    .to_array()
                    .map(Some),
            )
        };
        Self {
            position: less(state.position, 0),
            rotation: turn().unwrap_or([None; 3]),
            velocity: less(state.velocity, 7),
            spin: less(state.angular_velocity, 10),
            force: less(state.contact_force, 13),
        }
    }

    /// The residuals of the most direct kind of measurement that there is. `arm` weighs angles.
    fn residuals(self, kind: Measured, arm: f64) -> Vec<T> {
        let (linear, angular) = match kind {
            Measured::Pose => (self.position, self.rotation),
            Measured::Velocity => (self.velocity, self.spin),
            Measured::Force => (self.force, [None; 3]),
        };
        linear
            .into_iter()
            .flatten()
            .chain(angular.into_iter().flatten().map(|angle| angle * arm))
            .collect()
    }
}

#[derive(Clone, Copy)]
enum Measured {
    Pose,
    Velocity,
    Force,
}

impl Measured {
    fn by(recordings: &[Recording]) -> Self {
        let later = recordings.iter().flat_map(|recording| &recording.samples[1..]);
        match later.filter_map(|sample| sample.values.iter().position(Option::is_some)).min() {
            Some(..7) => Self::Pose,
            Some(7..13) => Self::Velocity,
            _ => Self::Force,
        }
    }
}

fn check(model: &Model, body: BodyId, recordings: &[Recording]) -> Result<()> {
    if !model.kind(body).is_dynamic() {
        refuse!("`{}` is not moved by forces; name the body that was recorded", model.name(body));
    }
    if recordings.is_empty() {
        refuse!("there are no recordings");
    }
    for Recording { name, samples } in recordings {
        let finite = samples
            .iter()
            .all(|sample| sample.values.iter().flatten().all(|value| value.is_finite()));
        if samples.len() < 2 || !finite || !samples.is_sorted_by(|a, b| a.time < b.time) {
            refuse!(
                "{name}: a recording needs two or more samples of finite numbers, in order of time"
            );
        }
        if samples[1..].iter().all(|sample| sample.values.iter().all(Option::is_none)) {
            refuse!("{name}: nothing is measured after the first row");
        }
        let span = samples[samples.len() - 1].time - samples[0].time;
        if span / model.settings.step > 1e8 {
            refuse!(
                "{name}: the recording lasts {span} s, which is over 1e8 steps; are its times in seconds?"
            );
        }
    }
    Ok(())
}

/// Simulates along a recording, and visits each sample once the simulation has reached it.
///
/// Every `window` samples, the body restarts from the first that has its whole state.
fn follow(
    model: &Arc<Model>,
    body: BodyId,
    samples: &[Sample],
    window: usize,
    mut visit: impl FnMut(&Simulation, &Sample),
) -> Result<()> {
    let (mut simulation, start) = (Simulation::new(Arc::clone(model)), &samples[0]);
    // Without keyframes nothing depends on the clock, and a tracker's may be too large to step on.
    let origin = if model.keyframes.is_empty() { start.time } else { 0.0 };
    simulation.restart(start.time - origin, body, &start.values);
    let mut since = 0;
    for sample in samples {
        simulation.advance_to(sample.time - origin)?;
        visit(&simulation, sample);
        if since >= window && is_whole(model, sample) {
            simulation.restart(sample.time - origin, body, &sample.values);
            since = 0;
        }
        since += 1;
    }
    Ok(())
}

/// Whether a sample has all of a rigid body's state.
fn is_whole(model: &Model, sample: &Sample) -> bool {
    let needed = |column: &str| {
        !column.starts_with('f')
            && (model.dimension() == 3 || !["z", "vz", "wx", "wy"].contains(&column))
    };
    COLUMNS.iter().zip(sample.values).all(|((column, _), value)| value.is_some() || !needed(column))
}

/// The errors of a scene against recordings of one body, each simulated from its first sample.
pub fn evaluate(scene: &Scene, body: BodyId, recordings: &[Recording]) -> Result<TrajectoryErrors> {
    let model = Arc::new(scene.build()?);
    check(&model, body, recordings)?;
    let mean = |values: Vec<f64>| {
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let means = recordings.par_iter().map(|recording| {
        let mut lengths = [Vec::new(), Vec::new()];
        follow(&model, body, &recording.samples, usize::MAX, |simulation, sample| {
            let Differences { position, rotation, .. } =
                Differences::new(&simulation.body(body), sample);
            for (lengths, vector) in lengths.iter_mut().zip([position, rotation]) {
                lengths.extend(
                    vector.into_iter().flatten().map(|x| x * x).reduce(|a, b| a + b).map(f64::sqrt),
                );
            }
        })?;
        Ok(lengths.map(mean))
    });
    let means = means.collect::<Vec<Result<_>>>().into_iter().collect::<Result<Vec<_>>>()?;
    let [position_error, rotation_error] =
        [0, 1].map(|i| mean(means.iter().filter_map(|means| means[i]).collect()));
    Ok(TrajectoryErrors { position_error, rotation_error })
}

/// How a recording is held against a model with sensitivities.
struct Comparison<'a> {
    model: &'a Arc<Model>,
    body: BodyId,
    kind: Measured,
    arm: f64,
    /// The change of each fitted value that counts as large.
    slopes: &'a [f64],
}

impl Comparison<'_> {
    fn squares(&self, samples: &[Sample], window: usize) -> Result<Squares> {
        let Self { model, body, kind, arm, slopes } = *self;
        let (mut squares, mut chaotic) = (Squares::new(slopes.len()), false);
        let (mut first, mut reach) = (None, model.bodies[body.0].thickness);
        follow(model, body, samples, window, |simulation, sample| {
            let states: Vec<_> =
                (0..model.tangents.len()).map(|group| simulation.dual_body(body, group)).collect();
            let position = states[0].position.value();
            reach = reach.max((position - *first.get_or_insert(position)).norm());
            let swing = |(index, slope): (usize, &f64)| {
                states[index / TANGENTS].position.tangent(index % TANGENTS).norm() * slope
            };
            let wild = slopes.iter().enumerate().map(swing).any(|swing| swing > CHAOS * reach);
            // Past that, derivatives say nothing of any real step: the rows count in the cost alone.
            chaotic = wild || (chaotic && window >= samples.len());
            let groups: Vec<_> = states
                .iter()
                .map(|state| Differences::new(state, sample).residuals(kind, arm))
                .collect();
            for (index, first) in groups[0].iter().enumerate() {
                squares.add(
                    |group| {
                        if chaotic { Dual::of(first.value) } else { groups[group][index] }
                    },
                );
            }
        })?;
        Ok(squares)
    }
}

impl Calibration<'_> {
    /// Fits by least squares to recordings of the body, under the scene's own stepping.
    ///
    /// The residuals are of position and orientation. Recordings with neither are fitted by their
    /// velocities or, lacking those too, by the contact force.
    pub fn to_recordings(&self, recordings: &[Recording]) -> Result<Fitted> {
        let (model, body) = (self.scene.build()?, self.body);
        check(&model, body, recordings)?;
        let (values, kind) = (&model.parameters.bodies[body.0], Measured::by(recordings));
        let arm = values.squared_gyration().sqrt();
        let longest = recordings.iter().map(|recording| recording.samples.len()).max().unwrap_or(0);
        // A restart knows one rigid body's state, and nothing of any other's.
        let restartable = model.bodies().filter(|body| model.kind(*body).is_dynamic()).count() == 1
            && model.kind(body) == BodyKind::Rigid
            && recordings.iter().any(|recording| {
                recording.samples[1..].iter().any(|sample| is_whole(&model, sample))
            });

        let mut search = self.search(self.scene.clone(), |_| None)?;
        let mut window =
            if restartable { FIRST_WINDOW } else { longest.div_ceil(WINDOW_GROWTH.pow(2)).max(2) };
        loop {
            let last = window >= longest;
            let stop = Stop {
                iterations: if last { 50 } else { 20 },
                cost: 0.0,
                gain: if last { 1e-4 } else { 1e-3 },
            };
            let squares = search.descend(stop, |search, scene| {
                search.rollouts.fetch_add(recordings.len(), Ordering::Relaxed);
                let (model, slopes) =
                    (Arc::new(scene.build_with(&search.paths())?), search.slopes(&scene)?);
                let each = recordings.par_iter().map(|recording| {
                    let samples = &recording.samples[..if restartable {
                        recording.samples.len()
                    } else {
                        window.min(recording.samples.len())
                    }];
                    Comparison { model: &model, body, kind, arm, slopes: &slopes }
                        .squares(samples, window)
                });
                // Summed in order, so that the threads leave no trace.
                each.collect::<Vec<Result<_>>>()
                    .into_iter()
                    .try_fold(Squares::new(slopes.len()), |sum, squares| Ok(sum.merged(squares?)))
            })?;
            if last {
                if let Some(idle) = squares.matrix.diagonal().iter().position(|size| *size == 0.0) {
                    refuse!(
                        "`{}` has no effect on what was recorded, so it cannot be fitted; note that a recording's first row sets the start state",
                        search.paths()[idle]
                    );
                }
                return search.conclude(&squares);
            }
            window *= WINDOW_GROWTH;
        }
    }
}
