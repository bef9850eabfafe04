//! A measurement made ready for one model: its rows in order of time, and the channels that they fill.

use super::curve;
use super::measurement::Measurement;
use super::start::Guide;
use crate::dynamics::{BodyId, BodyKind, BodyState, MarkerId, Model, Simulation};
use crate::error::{Error, Result, refuse, suggestion};
use crate::formats::Sample;
use crate::math::{Dual, Quat, Real, Vec3};

pub type Values = [Option<f64>; 16];

/// What a channel measures, the most direct first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Position,
    Rotation,
    Velocity,
    Spin,
    Force,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::Position, Self::Rotation, Self::Velocity, Self::Spin, Self::Force];

    /// Its places in [`Values`].
    pub fn slots(self) -> std::ops::Range<usize> {
        [0..3, 3..7, 7..10, 10..13, 13..16][self as usize].clone()
    }

    pub fn name(self) -> &'static str {
        ["position", "orientation", "velocity", "angular_velocity", "contact_force"][self as usize]
    }

    /// Simulated less measured.
    pub fn difference<T: Real>(self, state: &BodyState<T>, values: &Values) -> [Option<T>; 3] {
        let simulated = match self {
            Self::Position => state.position,
            Self::Velocity => state.velocity,
            Self::Spin => state.angular_velocity,
            Self::Force => state.contact_force,
            Self::Rotation => {
                let turn = orientation(values).map(|measured| {
                    (state.orientation * Quat::of(measured.inverse())).rotation_vector()
                });
                return [0, 1, 2].map(|i| turn.map(|turn| turn[i]));
            }
        };
        [0, 1, 2].map(|i| values[self.slots().start + i].map(|measured| simulated[i] - measured))
    }
}

pub fn orientation(values: &Values) -> Option<Quat> {
    Some(Quat::from_array([values[3]?, values[4]?, values[5]?, values[6]?]).normalised())
}

/// What a track is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Body(BodyId),
    Marker(MarkerId),
    /// The force against this direction, as `fx`.
    Press(BodyId, Vec3),
}

impl Subject {
    fn named(model: &Model, name: &str) -> Option<Self> {
        let body = model.bodies().find(|body| model.name(*body) == name);
        body.map(Self::Body).or_else(|| model.marker(name).ok().map(Self::Marker))
    }

    pub fn body(self, model: &Model) -> BodyId {
        match self {
            Self::Body(body) | Self::Press(body, _) => body,
            Self::Marker(marker) => model.marker_body(marker),
        }
    }

    fn shows(self, model: &Model, kind: Kind) -> bool {
        let body = model.kind(self.body(model));
        match kind {
            Kind::Position | Kind::Velocity => body.is_dynamic(),
            Kind::Rotation | Kind::Spin => body == BodyKind::Rigid && matches!(self, Self::Body(_)),
            Kind::Force => !matches!(self, Self::Marker(_)),
        }
    }

    fn resisting<T: Real>(self, state: BodyState<T>) -> BodyState<T> {
        let Self::Press(_, direction) = self else { return state };
        BodyState {
            contact_force: Vec3::axis(0) * -state.contact_force.dot(Vec3::of(direction)),
            ..state
        }
    }

    pub fn state(self, simulation: &Simulation) -> BodyState {
        match self {
            Self::Marker(marker) => simulation.marker(marker),
            Self::Body(body) | Self::Press(body, _) => self.resisting(simulation.body(body)),
        }
    }

    pub fn dual_state(self, simulation: &Simulation, group: usize) -> BodyState<Dual> {
        match self {
            Self::Marker(marker) => simulation.dual_marker(marker, group),
            Self::Body(body) | Self::Press(body, _) => {
                self.resisting(simulation.dual_body(body, group))
            }
        }
    }
}

/// One quantity of one subject in one experiment. All of its residuals share a level of noise.
#[derive(Clone, Debug)]
pub struct Channel {
    pub experiment: usize,
    pub subject: Subject,
    pub body: BodyId,
    pub kind: Kind,
    pub name: String,
    /// How much it varies in a recording, or what is large for it if it does not.
    pub scale: f64,
    /// What makes an angle a length, or 1.
    pub lever: f64,
    /// Whether it is of the most direct kind that its experiment has: pose, else velocity, else force.
    pub direct: bool,
}

/// One measured vector.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub channel: u32,
    /// Its track, and its sample in that.
    pub track: u32,
    pub sample: u32,
}

#[derive(Clone, Debug)]
pub struct Take {
    pub name: String,
    pub experiment: usize,
    pub tracks: Vec<(Subject, Vec<Sample>)>,
    /// Of each row, on the simulation's clock.
    pub times: Vec<f64>,
    pub rows: Vec<Vec<Reading>>,
    /// When the simulation starts.
    pub begin: f64,
    /// For each moving body that the take says anything of.
    pub guides: Vec<Guide>,
}

fn tracks_of(
    measurement: &Measurement,
    model: &Model,
) -> Result<Vec<(Subject, Vec<Sample>)>, String> {
    let subject = |name: &str| {
        let names = model
            .bodies()
            .map(|body| model.name(body))
            .chain(model.markers().map(|marker| model.marker_name(marker)));
        Subject::named(model, name).ok_or_else(|| {
            format!("no body or marker is named `{name}`{}", suggestion(name, names))
        })
    };
    let mut tracks = Vec::new();
    for (name, recording) in &measurement.tracks {
        let (subject, mut samples) = (subject(name)?, recording.samples.clone());
        let finite = |sample: &Sample| {
            sample.time.is_finite() && sample.values.iter().flatten().all(|value| value.is_finite())
        };
        let turns = |sample: &Sample| orientation(&sample.values).is_none_or(|q| q.w.is_finite());
        if !samples.iter().all(|sample| finite(sample) && turns(sample))
            || !samples.is_sorted_by(|a, b| a.time < b.time)
        {
            return Err("a recording needs finite numbers, in order of time, and no orientation that is all zeros".into());
        }
        for kind in Kind::ALL.into_iter().filter(|kind| !subject.shows(model, *kind)) {
            samples.iter_mut().for_each(|sample| sample.values[kind.slots()].fill(None));
        }
        tracks.push((subject, samples));
    }
    if let Some((name, points)) = &measurement.curve {
        let press = subject(name)?.body(model);
        let (direction, forces) = curve::in_time(model, press, points)?;
        let samples = forces.iter().map(|&[time, force]| Sample {
            time,
            values: std::array::from_fn(|slot| {
                (slot == Kind::Force.slots().start).then_some(force)
            }),
        });
        tracks.push((Subject::Press(press, direction), samples.collect()));
    }
    Ok(tracks)
}

/// The root mean square of a quantity about its mean, or about zero if it is steady.
fn spread(samples: &[Sample], kind: Kind) -> f64 {
    let [mut about_mean, mut about_zero] = [0.0; 2];
    for slot in kind.slots() {
        let column = || samples.iter().filter_map(|sample| sample.values[slot]);
        let count = column().count().max(1) as f64;
        let mean = column().sum::<f64>() / count;
        about_mean += column().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        about_zero += mean * mean;
    }
    (about_mean + if kind == Kind::Position { 1e-12 } else { 1.0 } * about_zero).sqrt()
}

impl Channel {
    fn new(experiment: usize, model: &Model, subject: Subject, kind: Kind, span: f64) -> Self {
        let body = subject.body(model);
        let owner = if let Subject::Marker(marker) = subject {
            model.marker_name(marker)
        } else {
            model.name(body)
        };
        let (size, second) = (model.bodies[body.0].size(), model.units.time.in_si_unit());
        let large = match kind {
            Kind::Position => size,
            Kind::Rotation => 1.0,
            Kind::Velocity => size / span.min(second),
            Kind::Spin => span.min(second).recip(),
            Kind::Force => model.units.force.in_si_unit(),
        };
        let angular = matches!(kind, Kind::Rotation | Kind::Spin);
        let lever =
            if angular { model.parameters.bodies[body.0].squared_gyration().sqrt() } else { 1.0 };
        Self {
            experiment,
            subject,
            body,
            kind,
            name: format!("{owner}.{}", kind.name()),
            scale: 1e-3 * large,
            lever,
            direct: true,
        }
    }
}

impl Take {
    /// Adds to `channels` those that it is the first to have.
    pub fn new(
        measurement: &Measurement,
        experiment: usize,
        model: &Model,
        channels: &mut Vec<Channel>,
    ) -> Result<Self> {
        let name = &measurement.name;
        let tracks = tracks_of(measurement, model)
            .map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        let tells = |sample: &&Sample| sample.values.iter().any(Option::is_some);
        let mut times: Vec<_> = tracks
            .iter()
            .flat_map(|track| &track.1)
            .filter(tells)
            .map(|sample| sample.time)
            .collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        let [first, .., last] = times[..] else {
            refuse!(
                "{name}: a recording needs two or more rows that have the motion of a body that forces move, or a contact force"
            );
        };
        let (span, mut rows) = (last - first, vec![Vec::new(); times.len()]);
        for (track, (subject, samples)) in (0..).zip(&tracks) {
            for kind in Kind::ALL {
                let has = |sample: &Sample| sample.values[kind.slots()].iter().any(Option::is_some);
                if !samples.iter().any(has) {
                    continue;
                }
                let known = channels.iter().position(|c| {
                    (c.experiment, c.subject, c.kind) == (experiment, *subject, kind)
                });
                let channel = known.unwrap_or(channels.len());
                channels.extend(
                    known.is_none().then(|| Channel::new(experiment, model, *subject, kind, span)),
                );
                channels[channel].scale = channels[channel].scale.max(spread(samples, kind));
                for (sample, at) in (0..).zip(samples).filter(|(_, sample)| has(sample)) {
                    rows[times.partition_point(|time| *time < at.time)].push(Reading {
                        channel: channel as u32,
                        track,
                        sample,
                    });
                }
            }
        }
        let guides = Guide::all(model, &tracks, &times);
        // Without keyframes nothing depends on the clock, and a tracker's may be too large to step on.
        let origin = if model.keyframes.is_empty() { first } else { 0.0 };
        times.iter_mut().for_each(|time| *time -= origin);
        // Forces alone tell nothing of where a path has taken the bodies by then.
        let begin = if guides.is_empty() { times[0].min(0.0) } else { times[0] };
        if (last - origin - begin) / model.settings.step > 1e8 {
            refuse!(
                "{name}: the recording lasts {} s, which is over 1e8 steps; are its times in seconds?",
                last - origin - begin
            );
        }
        Ok(Self { name: name.clone(), experiment, tracks, times, rows, begin, guides })
    }

    pub fn values(&self, reading: Reading) -> &Values {
        &self.tracks[reading.track as usize].1[reading.sample as usize].values
    }
}
