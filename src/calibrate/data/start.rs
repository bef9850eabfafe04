//! What a recording tells of a body's state at a row, to start a simulation there.

use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

use super::take::{Kind, Subject, Values, orientation};
use crate::dynamics::{BodyId, BodyKind, BodyStart, MarkerParameters, Model};
use crate::formats::Sample;
use crate::math::{Quat, Vec3};

/// How well a component of a start state is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Trust {
    /// The row lacks it, and other rows or columns bear on it.
    Missing,
    Measured,
    /// The scene's spin, of a body whose whole path is recorded. Bounces show it.
    Assumed,
    /// The scene's, and nothing recorded could tell it from a wrong value of a path.
    Unseen,
    /// The body does not have it.
    Locked,
}

/// What a fit estimates of a start state, besides what is missing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimated {
    pub measured: bool,
    pub assumed: bool,
}

impl Estimated {
    pub fn includes(self, trust: Trust) -> bool {
        trust == Trust::Missing
            || (trust == Trust::Measured && self.measured)
            || (trust == Trust::Assumed && self.assumed)
    }
}

/// The twelve components are those of position, rotation, velocity and spin.
fn slot_of(component: usize) -> usize {
    if component < 6 { component.min(3) } else { component + 1 }
}

/// One body's state at each row of a take, as far as it is known.
#[derive(Clone, Debug)]
pub struct Guide {
    pub body: BodyId,
    /// With the poses that markers give.
    rows: Vec<Values>,
    /// Of each component, in a row that lacks it.
    lacking: [Trust; 12],
    /// Whether poses come from markers.
    derived: bool,
    /// Whether the first position is far off the path of the next ones, as when a tracker locks on.
    starts_wild: bool,
}

/// The pose that best takes points of a body to where they were seen, unless they lie on a line.
fn pose_from(pairs: &[[Vec3; 2]]) -> Option<(Vec3, Quat)> {
    let [own, seen] = [0, 1].map(|k| {
        pairs.iter().fold(Vec3::zero(), |sum, pair| sum + pair[k]) * (pairs.len() as f64).recip()
    });
    let column = |v: Vec3| Vector3::from(v.to_array());
    let moments: Matrix3<f64> =
        pairs.iter().map(|pair| column(pair[1] - seen) * column(pair[0] - own).transpose()).sum();
    let svd = (pairs.len() > 2)
        .then(|| moments.svd(true, true))
        .filter(|svd| svd.singular_values[1] > 1e-4 * svd.singular_values[0])?;
    let (u, v_t) = (svd.u?, svd.v_t?);
    let proper = Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant()));
    let q =
        UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(u * proper * v_t));
    let turn = Quat::from_array([q.w, q.i, q.j, q.k]);
    Some((seen - turn.rotate(own), turn))
}

impl Guide {
    pub fn all(model: &Model, tracks: &[(Subject, Vec<Sample>)], times: &[f64]) -> Vec<Self> {
        let moves = |sample: &Sample| {
            sample.values[..Kind::Force.slots().start].iter().any(Option::is_some)
        };
        let mut bodies: Vec<_> = tracks
            .iter()
            .filter(|track| track.1.iter().any(moves))
            .map(|track| track.0.body(model))
            .collect();
        bodies.sort();
        bodies.dedup();
        bodies.into_iter().map(|body| Self::new(model, body, tracks, times)).collect()
    }

    fn new(model: &Model, body: BodyId, tracks: &[(Subject, Vec<Sample>)], times: &[f64]) -> Self {
        let (mut rows, mut seen) = (vec![[None; 16]; times.len()], vec![Vec::new(); times.len()]);
        for (subject, samples) in tracks.iter().filter(|track| track.0.body(model) == body) {
            for Sample { time, values } in samples {
                let Ok(row) = times.binary_search_by(|other| other.total_cmp(time)) else {
                    continue;
                };
                match subject {
                    Subject::Marker(marker) => {
                        let depth = if model.dimension() == 2 { Some(0.0) } else { values[2] };
                        if let (MarkerParameters::Fixed(point), Some(x), Some(y), Some(z)) =
                            (&model.parameters.markers[marker.0], values[0], values[1], depth)
                        {
                            seen[row].push([*point, Vec3::new(x, y, z)]);
                        }
                    }
                    _ => rows[row] = *values,
                }
            }
        }
        let (marked, mut derived) = (seen.iter().any(|pairs| !pairs.is_empty()), false);
        for (values, pairs) in rows.iter_mut().zip(&seen).filter(|(values, _)| values[3].is_none())
        {
            if let Some((position, turn)) = pose_from(pairs) {
                let pose = position.to_array().into_iter().chain(turn.to_array());
                values
                    .iter_mut()
                    .zip(pose)
                    .for_each(|(value, found)| *value = value.or(Some(found)));
                derived = true;
            }
        }

        let layout = &model.bodies[body.0];
        let fastened = layout.free.iter().any(|free| free.vanishes())
            || model.joints.iter().any(|joint| joint.bodies.contains(&Some(body.0)));
        let recorded =
            |component: usize| rows.iter().any(|values| values[slot_of(component)].is_some());
        let lacking = std::array::from_fn(|component| {
            let (angular, axis) = (component / 3 % 2, component % 3);
            let free = layout.restrict(angular, Vec3::<f64>::axis(axis))[axis] != 0.0;
            match layout.kind {
                _ if !free || model.settings.is_static() => Trust::Locked,
                BodyKind::Soft if angular == 1 || fastened => Trust::Locked,
                _ if marked || recorded(component) || recorded(component % 6) => Trust::Missing,
                _ if component >= 9 && (0..model.dimension()).all(recorded) => Trust::Assumed,
                _ => Trust::Unseen,
            }
        });
        let guide = Self { body, rows, lacking, derived, starts_wild: false };
        let later = (1..4).map(|row| guide.roughness(row)).fold(1e-3 * layout.size(), f64::max);
        Self { starts_wild: times.len() > 6 && guide.roughness(0) > 4.0 * later, ..guide }
    }

    /// Whether a row has all of the pose that the body is free in.
    pub fn has_pose(&self, row: usize) -> bool {
        (0..6).all(|component| {
            self.lacking[component] == Trust::Locked || self.rows[row][slot_of(component)].is_some()
        })
    }

    /// The third difference of the position from a row on. An impact or a wild reading makes it large.
    pub fn roughness(&self, row: usize) -> f64 {
        let along = |axis: usize| {
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|k| self.rows.get(row + k).and_then(|values| values[axis]));
            Some((d? - a? + 3.0 * (b? - c?)).abs())
        };
        (0..3).filter_map(along).sum()
    }

    /// The state at a row, and how well each component is known. Missing rates are differences over `span` rows.
    pub fn start(&self, times: &[f64], row: usize, span: usize) -> (BodyStart, [Trust; 12]) {
        let mut values = self.rows[row];
        let wild = row == 0 && self.starts_wild;
        if wild {
            values[Kind::Position.slots()].fill(None);
        }
        let trust = std::array::from_fn(|component| match self.lacking[component] {
            Trust::Locked => Trust::Locked,
            _ if values[slot_of(component)].is_some() && !(self.derived && component < 6) => {
                Trust::Measured
            }
            lacking => lacking,
        });
        let next_with = |slot: usize, from: usize| {
            (from..self.rows.len()).find(|&later| self.rows[later][slot].is_some())
        };
        for (slot, value) in values.iter_mut().enumerate().take(Kind::Force.slots().start) {
            *value = next_with(slot, row + usize::from(wild && slot < 3))
                .and_then(|later| self.rows[later][slot]);
        }
        for component in 0..6 {
            let (slot, axis) = (slot_of(component), component % 3);
            let rate = || {
                let early = next_with(slot, row + usize::from(wild))?;
                let late = next_with(slot, early + span).or(next_with(slot, early + 1))?;
                let [before, after] = [early, late].map(|row| &self.rows[row]);
                let change = match component {
                    ..3 => after[slot]? - before[slot]?,
                    _ => (orientation(after)? * orientation(before)?.inverse()).rotation_vector()
                        [axis],
                };
                Some(change / (times[late] - times[early]))
            };
            values[slot_of(component + 6)] = values[slot_of(component + 6)].or_else(rate);
        }
        (BodyStart { body: self.body, values }, trust)
    }

    /// The state as a row has it, with nothing made up.
    pub fn as_recorded(&self, row: usize) -> BodyStart {
        BodyStart { body: self.body, values: self.rows[row] }
    }
}
