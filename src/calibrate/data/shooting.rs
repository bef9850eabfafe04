//! Simulates along a stretch of a take, from a start state that the take suggests.

use std::ops::Range;
use std::sync::Arc;

use super::residuals::{Entry, Residuals};
use super::start::{Estimated, Trust};
use super::take::{Channel, Kind, Take};
use crate::dynamics::{BodyKind, BodyStart, Model, Simulation};
use crate::error::{Error, Result};
use crate::math::{Dual, TANGENTS};

/// Motion counts as chaotic once a large change of a value would move a body this many times as far as it has come.
const CHAOS: f64 = 10.0;
/// A start with more unknowns than this is taken as guessed.
const MOST_UNKNOWNS: usize = 240;

/// A component of a start state that the fit estimates.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
struct Unknown {
    start: usize,
    component: usize,
    /// A change of it that is large.
    unit: f64,
}

/// The rows of a take that one simulation covers.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Window {
    pub take: usize,
    /// If the take has a row after these, the next window starts there.
    pub rows: Range<usize>,
    starts: Vec<BodyStart>,
    trust: Vec<[Trust; 12]>,
    unknowns: Vec<Unknown>,
    /// How far each unknown is from its guess, in its unit.
    pub shifts: Vec<f64>,
}

impl Take {
    /// The rows from which a simulation can start afresh, about `spacing` apart and away from impacts.
    ///
    /// There is only the first unless the take has the pose of every moving body, and all are rigid.
    /// A drive may count turns that a pose does not show.
    pub fn restarts(&self, model: &Model, spacing: usize) -> Vec<usize> {
        let rigid =
            self.guides.iter().filter(|guide| model.kind(guide.body) == BodyKind::Rigid).count();
        let driven = model.parameters.joints.iter().any(|joint| joint.drive.is_some());
        let mut rows = vec![0];
        if rigid < model.dynamic_bodies || driven || model.settings.is_static() {
            return rows;
        }
        let roughness: Vec<f64> = (0..self.rows.len())
            .map(|row| self.guides.iter().map(|guide| guide.roughness(row)).sum())
            .collect();
        let mut sorted = roughness.clone();
        let calm = 3.0 * *sorted.select_nth_unstable_by(roughness.len() / 2, f64::total_cmp).1;
        loop {
            let room = rows[rows.len() - 1] + spacing..self.rows.len().saturating_sub(spacing / 2);
            let whole = room
                .filter(|row| self.guides.iter().all(|guide| guide.has_pose(*row)))
                .take(spacing / 2);
            match whole.min_by(|a, b| roughness[*a].max(calm).total_cmp(&roughness[*b].max(calm))) {
                Some(row) => rows.push(row),
                None => return rows,
            }
        }
    }
}

impl Window {
    /// From the take's first row as it is, to its last.
    pub fn as_recorded(index: usize, take: &Take) -> Self {
        let starts = take.guides.iter().map(|guide| guide.as_recorded(0)).collect();
        Self {
            take: index,
            rows: 0..take.rows.len(),
            starts,
            trust: Vec::new(),
            unknowns: Vec::new(),
            shifts: Vec::new(),
        }
    }

    /// With a guess of what its first row lacks. `is_fitted(body, component)` tells what the scene must give.
    pub fn new(
        index: usize,
        take: &Take,
        rows: Range<usize>,
        span: usize,
        is_fitted: impl Fn(&BodyStart, usize) -> bool,
    ) -> Self {
        let guessed = take.guides.iter().map(|guide| {
            let ((mut start, mut trust), recorded) =
                (guide.start(&take.times, rows.start, span), guide.as_recorded(rows.start));
            for component in
                (0..12).filter(|component| rows.start == 0 && is_fitted(&recorded, *component))
            {
                let slots = Kind::ALL[component / 3].slots();
                let slots = if component / 3 == 1 {
                    slots
                } else {
                    slots.start + component % 3..slots.start + component % 3 + 1
                };
                start.values[slots.clone()].copy_from_slice(&recorded.values[slots]);
                trust[component] = if trust[component] == Trust::Measured {
                    Trust::Measured
                } else {
                    Trust::Locked
                };
            }
            (start, trust)
        });
        let (starts, trust) = guessed.unzip();
        Self { take: index, rows, starts, trust, unknowns: Vec::new(), shifts: Vec::new() }
    }

    /// Makes unknowns of the components of its start that are `estimated`.
    pub fn estimate(&mut self, take: &Take, model: &Model, estimated: Estimated) {
        let second = model.units.time.in_si_unit();
        let span = take.times[take.times.len() - 1] - take.times[0];
        let before: Vec<_> = self.unknowns.drain(..).zip(self.shifts.drain(..)).collect();
        for (start, trust) in self.trust.iter().enumerate() {
            let size = model.bodies[self.starts[start].body.0].size();
            let rate = 10.0 / span.min(second);
            for component in (0..12).filter(|component| estimated.includes(trust[*component])) {
                let unit = [size, 1.0, size * rate, rate][component / 3];
                let known =
                    before.iter().find(|(old, _)| (old.start, old.component) == (start, component));
                self.unknowns.push(Unknown { start, component, unit });
                self.shifts.push(known.map_or(0.0, |known| known.1));
            }
        }
        if self.unknowns.len() > MOST_UNKNOWNS {
            (self.unknowns, self.shifts) = Default::default();
        }
    }

    /// One window over several that follow each other, from the start of the first.
    pub fn joined(parts: &[Self]) -> Self {
        Self { rows: parts[0].rows.start..parts[parts.len() - 1].rows.end, ..parts[0].clone() }
    }

    /// Whether all that its first row measures is taken as exact.
    pub fn is_pinned(&self) -> bool {
        self.unknowns
            .iter()
            .all(|unknown| self.trust[unknown.start][unknown.component] != Trust::Measured)
    }

    /// The residuals in the `channels` that count. The model's first sensitivities are by values with
    /// these `slopes`; the rest, if it has any, are left for the unknowns.
    pub fn residuals(
        &self,
        take: &Take,
        model: &Arc<Model>,
        slopes: &[f64],
        channels: &[Option<&Channel>],
        stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<Residuals> {
        let mut simulation = Simulation::new(Arc::clone(model));
        let begin = if self.rows.start == 0 { take.begin } else { take.times[self.rows.start] };
        simulation.restart(begin, &self.starts, |start, component, group| {
            let found = self
                .unknowns
                .iter()
                .position(|unknown| (unknown.start, unknown.component) == (start, component));
            found.map_or(Dual::default(), |index| {
                let seeded = std::array::from_fn(|lane| {
                    f64::from(group * TANGENTS + lane == slopes.len() + index)
                });
                Dual { value: self.shifts[index], tangents: seeded } * self.unknowns[index].unit
            })
        });
        let width = if model.tangents.is_empty() { 0 } else { slopes.len() + self.unknowns.len() };
        let mut residuals = Residuals::new(width);
        residuals.pinned = self.is_pinned();
        // A start that is held takes nothing from its row, which so can end the window before it.
        let end = (self.rows.end + usize::from(residuals.pinned)).min(take.rows.len());
        let (origins, mut chaotic) = (simulation.bodies(), false);
        let (mut track, mut states, mut slopes_of) = (None, Vec::new(), Vec::new());
        for row in self.rows.start..end {
            if residuals.failure.is_none() {
                residuals.failure = simulation.advance_while(take.times[row], |_| !stopped()).err();
            }
            if stopped() {
                return Err(Error::Interrupted);
            }
            let at_start = take.times[row] == begin && !model.settings.is_static();
            for &reading in &take.rows[row] {
                // No step has yet found the forces of the start.
                let counted = channels[reading.channel as usize]
                    .filter(|channel| !at_start || channel.kind != Kind::Force);
                let (Some(channel), values) = (counted, take.values(reading)) else { continue };
                if track.replace((row, reading.track)) != Some((row, reading.track)) {
                    states.clear();
                    states.extend(
                        (0..width.div_ceil(TANGENTS))
                            .map(|group| channel.subject.dual_state(&simulation, group)),
                    );
                    let moved = (simulation.body(channel.body).position
                        - origins[channel.body.0].position)
                        .norm();
                    let reach = CHAOS * moved.max(model.bodies[channel.body.0].size());
                    let swing = |(index, slope): (usize, &f64)| {
                        states[index / TANGENTS].position.tangent(index % TANGENTS).norm() * slope
                    };
                    // Past that, derivatives say nothing of any real step: the rows count in the cost alone.
                    chaotic |= residuals.failure.is_some()
                        || slopes
                            .iter()
                            .enumerate()
                            .take(width)
                            .map(swing)
                            .any(|swing| swing > reach);
                }
                slopes_of.clear();
                slopes_of.extend(states.iter().map(|state| channel.kind.difference(state, values)));
                let values = match slopes_of.first() {
                    Some(duals) => duals.map(|dual| dual.map(|dual| dual.value)),
                    None => channel.kind.difference(&channel.subject.state(&simulation), values),
                };
                residuals.add(
                    Entry { channel: Some(reading.channel), row: row as u32, values },
                    |component, column| {
                        let slope = slopes_of[column / TANGENTS][component]
                            .map_or(0.0, |dual| dual.tangents[column % TANGENTS]);
                        if chaotic { 0.0 } else { slope * slopes.get(column).unwrap_or(&1.0) }
                    },
                );
                residuals.leading += usize::from(at_start);
            }
        }
        Ok(residuals)
    }
}
