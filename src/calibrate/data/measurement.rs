//! All that was recorded of one run, from code or from a CSV file.

use rustc_hash::FxHashSet;

use super::take::Kind;
use crate::dynamics::{BodyId, BodyKind};
use crate::error::{Result, refuse};
use crate::formats::{COLUMNS, Recording, Sheet, Timetable};
use crate::scene::Scene;

/// The names of a curve's two columns, the likeliest first.
const DISPLACEMENT: [&str; 4] = ["displacement", "extension", "travel", "stroke"];
const FORCE: [&str; 2] = ["force", "load"];

/// What was recorded of one run of an experiment.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Measurement {
    pub(super) name: String,
    pub(super) tracks: Vec<(String, Recording)>,
    /// The press, and its displacements and forces.
    pub(super) curve: Option<(String, Vec<[f64; 2]>)>,
    /// The names in its file that have columns, and that the scene lacks.
    pub(crate) strangers: Vec<String>,
}

impl Measurement {
    /// With nothing in it yet. Messages call it `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), tracks: Vec::new(), curve: None, strangers: Vec::new() }
    }

    /// With the recording of the body or the marker of this name. Recordings need not share their times.
    ///
    /// Of a static or scripted body the contact force alone counts, and of a marker its position and velocity.
    #[must_use]
    pub fn track(mut self, subject: &str, recording: Recording) -> Self {
        self.tracks.push((subject.into(), recording));
        self
    }

    /// With the curve of a scripted body that moves along a line: each point is its displacement
    /// from the start of its path, and the force that resists it. Points past the peak are of the way back.
    #[must_use]
    pub fn curve(self, press: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self { curve: Some((press.into(), points.into_iter().collect())), ..self }
    }

    /// With positions and orientations alone, but for each recording's first row, which still gives the whole start.
    ///
    /// Velocities that a tracker has derived from them add nothing but its filter's lag.
    #[must_use]
    pub fn pose_only(mut self) -> Self {
        let later =
            self.tracks.iter_mut().flat_map(|(_, recording)| recording.samples.iter_mut().skip(1));
        later.for_each(|sample| sample.values[Kind::Velocity.slots().start..].fill(None));
        self
    }

    /// Whether it has the same numbers as another.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other]
            .map(|one| one.tracks.iter().map(|(subject, recording)| (subject, &recording.samples)));
        own.eq(theirs) && self.curve == other.curve
    }

    /// Columns without a name are those of `body`.
    pub(super) fn parse(
        text: &str,
        name: &str,
        scene: &Scene,
        body: Option<BodyId>,
    ) -> Result<Self> {
        let is_curve = |names: &[String]| {
            [&DISPLACEMENT[..], &FORCE]
                .iter()
                .all(|known| names.iter().any(|name| known.contains(&&**name)))
                && !Timetable::is_header(names)
        };
        if let Some(sheet) = Sheet::parse(text, name, is_curve) {
            return Self::of_curve(&sheet?, scene, body);
        }
        let table = Timetable::parse(text, name, scene.units)?;
        let owners = table
            .sheet
            .headings()
            .filter(|heading| !heading.starts_with("joint.") && !heading.contains(" / d "));
        let owners = owners.filter_map(|heading| heading.rsplit_once('.')).filter(|(_, column)| {
            COLUMNS.iter().any(|(known, _)| column.eq_ignore_ascii_case(known))
        });
        let mut owners: Vec<_> = owners.map(|(owner, _)| owner.to_lowercase()).collect();
        let named: FxHashSet<_> = owners.iter().cloned().collect();

        let (mut measurement, mut known) = (Self::new(name), FxHashSet::default());
        let unnamed = body.map(|body| &scene[body].name);
        let markers = scene.bodies.iter().flat_map(|body| &body.marker).map(|marker| &marker.name);
        for subject in scene.bodies.iter().map(|body| &body.name).chain(markers) {
            let (the_one, lower) = (unnamed == Some(subject), subject.to_lowercase());
            if the_one || named.contains(&lower) {
                measurement.tracks.extend(
                    table
                        .recording(subject, the_one)?
                        .map(|recording| (subject.clone(), recording)),
                );
                known.insert(lower);
            }
        }
        owners.retain(|owner| known.insert(owner.clone()));
        match unnamed {
            None if table.recording("", true)?.is_some() => {
                Err(table.sheet.fault(None, "some columns name no body, and the scene has several: name the one that was recorded"))
            }
            _ if measurement.tracks.is_empty() => Err(table.lacks(unnamed.map_or("a body", |name| name))),
            _ => Ok(Self { strangers: owners, ..measurement }),
        }
    }

    fn of_curve(sheet: &Sheet, scene: &Scene, body: Option<BodyId>) -> Result<Self> {
        let named = body.map(|body| &scene[body]).filter(|body| body.kind == BodyKind::Scripted);
        let mut presses = scene.bodies.iter().filter(|body| body.path.len() > 1);
        let press = match (named, presses.next(), presses.next()) {
            (Some(press), ..) | (_, Some(press), None) => press,
            _ => refuse!(
                "{}: a curve of force against displacement needs a press: one scripted body with a `path`, or the name of one",
                sheet.name
            ),
        };
        let [displacements, forces] =
            [(&DISPLACEMENT[..], "m"), (&FORCE[..], "N")].map(|(names, unit)| {
                sheet.numbers(sheet.find_first(names)?.unwrap_or_default(), unit, scene.units)
            });
        let points = displacements?
            .into_iter()
            .zip(forces?)
            .filter_map(|(displacement, force)| Some([displacement?, force?]));
        Ok(Self::new(sheet.name).curve(&press.name, points))
    }
}
