//! What a run has seen so far: counts, and the extremes of each body and pair.

use rustc_hash::FxHashMap;

use super::model::{BodyId, Model};
use super::state::{State, pair_ranges};
use crate::math::{Scalar, Vec3};

/// Counts and extremes of a run.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The steps taken.
    pub steps: u64,
    /// Fixed steps that had to be halved, or error-controlled ones that were tried again shorter.
    pub retried_steps: u64,
    /// Steps that could not be solved. The first ends a run.
    pub unconverged_steps: u64,
    /// The Newton iterations of all islands.
    pub newton_iterations: u64,
    /// The wall time spent stepping, in seconds.
    pub step_seconds: f64,
    /// The deepest overlap, in metres.
    pub max_penetration: f64,
}

/// The extremes of a pair that has touched.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PairRecord {
    /// The largest net force, in newtons.
    pub peak_force: f64,
    /// The deepest overlap, in metres.
    pub max_penetration: f64,
    /// The pair's share of the stepping time, by its share of all contact points, in seconds.
    pub seconds: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub statistics: Statistics,
    /// The largest change of any coordinate of each body.
    pub displacements: Vec<f64>,
    /// Each pair's squared peak force, deepest overlap, and contact points summed over the steps.
    pairs: FxHashMap<[u32; 2], (f64, f64, usize)>,
}

impl Record {
    #[inline]
    pub fn observe(&mut self, model: &Model, state: &State) {
        self.displacements.resize(model.bodies.len(), 0.0);
        for (body, most) in model.bodies.iter().zip(&mut self.displacements) {
            for node in body.points() {
                let moved = state.motion.positions[node] - model.parameters.start.positions[node];
                *most = moved.max_abs().at_least(*most);
            }
        }
        for range in pair_ranges(&state.touches) {
            let touches = &state.touches[range.clone()];
            let depth = touches.iter().fold(0.0, |most, touch| touch.penetration().at_least(most));
            if touches.iter().any(|touch| touch.at.depth > 0.0) {
                let force =
                    state.motion.forces[range].iter().fold(Vec3::zero(), |sum, force| sum + *force);
                let pair = self.pairs.entry(touches[0].bodies).or_default();
                *pair = (
                    force.norm_squared().at_least(pair.0),
                    depth.at_least(pair.1),
                    pair.2 + touches.len(),
                );
                self.statistics.max_penetration = depth.at_least(self.statistics.max_penetration);
            }
        }
    }

    pub fn pairs(&self) -> Vec<([BodyId; 2], PairRecord)> {
        let seconds_a_point = self.statistics.step_seconds
            / self.pairs.values().map(|pair| pair.2).sum::<usize>() as f64;
        let records =
            self.pairs.iter().map(|(bodies, &(squared_force, max_penetration, points))| {
                let seconds = seconds_a_point * points as f64;
                (
                    bodies.map(|body| BodyId(body as usize)),
                    PairRecord { peak_force: squared_force.sqrt(), max_penetration, seconds },
                )
            });
        let mut records: Vec<_> = records.collect();
        records.sort_unstable_by_key(|record| record.0);
        records
    }
}
