//! What was measured beside what the fitted scene gives, for plots.

use indexmap::IndexMap;
use serde::Serialize;

use super::data::{Channel, Kind, Restitution, Subject, orientation};
use super::solve::{Problem, Solution};
use crate::formats::COLUMNS;
use crate::math::Vec3;

/// The most recordings that are kept of those fitted, and of those held out.
const MOST_TAKES: usize = 25;
/// The most points of a curve.
const MOST_POINTS: usize = 500;

/// One recording, or one experiment's restitutions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The recording's name.
    pub name: String,
    /// Whether it is shown as it was predicted before the fit had seen it.
    pub held_out: bool,
    /// One for each measured quantity.
    pub plots: Vec<Plot>,
}

/// One measured quantity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Plot {
    /// Such as `cube.position`.
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub x: Vec<f64>,
    /// One for each component.
    pub curves: Vec<Curve>,
}

/// One component, at each `x` of its plot where it was measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Curve {
    pub name: String,
    pub measured: Vec<Option<f64>>,
    pub fitted: Vec<Option<f64>>,
}

/// A time, and the measured and the fitted values of a quantity then.
type Row = (f64, [[Option<f64>; 4]; 2]);

/// The values that differ from the measured ones by a residual.
fn both(
    kind: Kind,
    values: &[Option<f64>; 16],
    residual: [Option<f64>; 3],
) -> [[Option<f64>; 4]; 2] {
    if let Some(measured) = orientation(values).filter(|_| kind == Kind::Rotation) {
        let turn = Vec3::from(residual.map(Option::unwrap_or_default));
        return [measured, measured.turned(turn)].map(|q| q.to_array().map(Some));
    }
    [0.0, 1.0].map(|share| {
        [0, 1, 2, 3].map(|i| Some(share * (*residual.get(i)?)? + values[kind.slots().start + i]?))
    })
}

fn plot(problem: &Problem, channel: &Channel, rows: &[Row]) -> Plot {
    let (rows, units) = (
        rows.iter().step_by(rows.len().div_ceil(MOST_POINTS)),
        problem.setups[channel.experiment].model.units(),
    );
    let curves = channel.kind.slots().enumerate().map(|(component, slot)| {
        let [measured, fitted] =
            [0, 1].map(|side| rows.clone().map(|row| row.1[side][component]).collect());
        let name =
            if matches!(channel.subject, Subject::Press(..)) { "force" } else { COLUMNS[slot].0 };
        Curve { name: name.into(), measured, fitted }
    });
    Plot {
        title: channel.name.clone(),
        x_label: units.spell("time (s)"),
        y_label: if channel.kind == Kind::Rotation {
            "quaternion".into()
        } else {
            units.spell(COLUMNS[channel.kind.slots().start].1)
        },
        curves: curves.filter(|curve| curve.measured.iter().any(Option::is_some)).collect(),
        x: rows.map(|row| row.0).collect(),
    }
}

impl Comparison {
    pub(super) fn of_takes(problem: &Problem, solution: &Solution, held_out: bool) -> Vec<Self> {
        let blocks: Vec<_> = solution.plan.windows.iter().zip(&solution.residuals).collect();
        let comparisons =
            blocks.chunk_by(|a, b| a.0.take == b.0.take).take(MOST_TAKES).map(|blocks| {
                let (take, mut channels) =
                    (&problem.takes[blocks[0].0.take], IndexMap::<usize, Vec<Row>>::new());
                for entry in blocks.iter().flat_map(|block| &block.1.entries) {
                    let row = entry.row as usize;
                    for &reading in take.rows[row]
                        .iter()
                        .filter(|reading| Some(reading.channel) == entry.channel)
                    {
                        let values = both(
                            problem.channels[reading.channel as usize].kind,
                            take.values(reading),
                            entry.values,
                        );
                        channels
                            .entry(reading.channel as usize)
                            .or_default()
                            .push((take.times[row], values));
                    }
                }
                let plots = channels
                    .iter()
                    .map(|(channel, rows)| plot(problem, &problem.channels[*channel], rows));
                Self { name: take.name.clone(), held_out, plots: plots.collect() }
            });
        comparisons.collect()
    }

    pub(super) fn of_restitutions(
        problem: &Problem,
        targets: &[Restitution],
        reached: &[f64],
    ) -> Self {
        let (x_label, x) = match targets.iter().map(|target| target.speed).collect() {
            Some(speeds) => (problem.setups[0].model.units().spell("speed (m/s)"), speeds),
            None => (
                "target".into(),
                (1..=targets.len()).map(|number| number as f64).collect::<Vec<_>>(),
            ),
        };
        let mut order: Vec<_> = (0..targets.len()).collect();
        order.sort_by(|a, b| x[*a].total_cmp(&x[*b]));
        let (measured, fitted) =
            order.iter().map(|&k| (Some(targets[k].value), Some(reached[k]))).unzip();
        let (name, x) = (|| "restitution".to_owned(), order.iter().map(|&k| x[k]).collect());
        let plot = Plot {
            title: name(),
            x_label,
            y_label: name(),
            x,
            curves: vec![Curve { name: name(), measured, fitted }],
        };
        Self { name: "impacts".into(), held_out: false, plots: vec![plot] }
    }
}
