//! What a run has seen so far: counts, and the extremes of each body and pair.

use rustc_hash::FxHashMap;

use crate::dynamics::collision::touch::Touch;
use crate::dynamics::model::{BodyId, Model};
use crate::dynamics::state::{State, pair_ranges};
use crate::math::{Scalar, Vec3};

/// Counts and extremes of a run.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The steps taken.
    pub steps: u64,
    /// Fixed steps that had to be halved, or error-controlled ones that were tried again shorter.
    pub retried_steps: u64,
    /// Steps that had no solution until friction gave way short of its limit.
    pub jammed_steps: u64,
    /// Steps that could not be solved. The first ends a run.
    pub unconverged_steps: u64,
    /// The Newton iterations of all islands.
    pub newton_iterations: u64,
    /// The wall time spent stepping, in seconds.
    pub step_seconds: f64,
    /// The deepest overlap.
    pub max_penetration: f64,
}

/// The extremes and the sums of a pair that has touched.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PairRecord {
    /// The largest net force. An `ideal` impact has none, and counts in `impulse` alone.
    pub peak_force: f64,
    /// The net impulse on the first body so far.
    pub impulse: Vec3,
    /// The deepest overlap.
    pub max_penetration: f64,
    /// How long the two have been in touch.
    pub touch_time: f64,
    /// The pair's share of the stepping time, by its share of all contact points, in seconds.
    pub seconds: f64,
}

/// The fastest that a pair has come into touch.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub speed: f64,
    pub touch: Touch,
    pub points: usize,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    squared_force: f64,
    depth: f64,
    impulse: Vec3,
    touch_time: f64,
    /// The contact points, summed over the steps.
    points: usize,
    /// One more than the last observation in which the pair touched.
    touched_until: u64,
    hit: Option<Box<Hit>>,
}

impl Tally {
    #[inline(always)]
    fn add_impulse(&mut self, force: Vec3, duration: f64) {
        self.impulse += force * duration;
        self.touch_time += duration;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub statistics: Statistics,
    /// The largest change of any coordinate of each body.
    pub displacements: Vec<f64>,
    /// Where each node started.
    pub origins: Vec<Vec3>,
    /// The time that has passed at rest since impulses were last added.
    pub rested: f64,
    observations: u64,
    pairs: FxHashMap<[u32; 2], Tally>,
}

/// Visits each pair that is in touch, with its net force.
#[inline(always)]
fn for_each_pair(state: &State, mut visit: impl FnMut(&[Touch], Vec3)) {
    for range in pair_ranges(&state.touches) {
        let force =
            state.motion.forces[range.clone()].iter().fold(Vec3::zero(), |sum, force| sum + *force);
        let touches = &state.touches[range];
        if !force.vanishes() || touches.iter().any(|touch| touch.at.depth > 0.0) {
            visit(touches, force);
        }
    }
}

/// How a pair met in a step of this length. The velocities before it are those less their change.
#[cold]
fn hit_of(model: &Model, state: &State, touches: &[Touch], step: f64) -> Hit {
    let pressed = || touches.iter().filter(|touch| touch.at.depth > 0.0);
    let touch = *pressed().max_by(|a, b| a.rate.total_cmp(&b.rate)).unwrap_or(&touches[0]);
    let [own, theirs] = touch.bodies.map(|body| {
        let node = model.bodies[body as usize].nodes.start;
        state.motion.velocities[node] - state.accelerations[node] * step
    });
    let speed = if touch.rate == 0.0 { (theirs - own).dot(touch.at.normal) } else { touch.rate };
    Hit { speed, touch, points: pressed().count().max(1) }
}

impl Record {
    /// Takes in a state whose forces have acted for `duration`.
    #[inline]
    pub fn observe(&mut self, model: &Model, state: &State, duration: f64) {
        for (body, most) in model.bodies.iter().zip(&mut self.displacements) {
            for node in body.points() {
                let moved = state.motion.positions[node] - self.origins[node];
                *most = moved.max_abs().at_least(*most);
            }
        }
        self.observations += 1;
        for_each_pair(
            state,
            #[inline(always)]
            |touches, force| {
                let depth =
                    touches.iter().fold(0.0, |most, touch| touch.penetration().at_least(most));
                let pair = self.pairs.entry(touches[0].bodies).or_default();
                pair.squared_force = force.norm_squared().at_least(pair.squared_force);
                (pair.depth, pair.points) =
                    (depth.at_least(pair.depth), pair.points + touches.len());
                pair.add_impulse(force, duration);
                if std::mem::replace(&mut pair.touched_until, self.observations + 1)
                    != self.observations
                {
                    let hit = hit_of(model, state, touches, duration);
                    if pair.hit.as_ref().is_none_or(|before| before.speed < hit.speed) {
                        pair.hit = Some(Box::new(hit));
                    }
                }
                self.statistics.max_penetration = depth.at_least(self.statistics.max_penetration);
            },
        );
    }

    pub fn add_impulses(&mut self, state: &State, duration: f64) {
        for_each_pair(state, |touches, force| {
            self.pairs.entry(touches[0].bodies).or_default().add_impulse(force, duration)
        });
    }

    /// Adds the impulses of the time that has passed in this state of rest.
    #[inline]
    pub fn end_rest(&mut self, state: &State) {
        if self.rested > 0.0 {
            let rested = std::mem::take(&mut self.rested);
            self.add_impulses(state, rested);
        }
    }

    pub fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.pairs.values().filter_map(|pair| pair.hit.as_deref())
    }

    pub fn pairs(&self) -> Vec<([BodyId; 2], PairRecord)> {
        let points = self.pairs.values().map(|pair| pair.points).sum::<usize>();
        let seconds_a_point = self.statistics.step_seconds / points.max(1) as f64;
        let records = self.pairs.iter().map(|(bodies, pair)| {
            let record = PairRecord {
                peak_force: pair.squared_force.sqrt(),
                impulse: pair.impulse,
                max_penetration: pair.depth,
                touch_time: pair.touch_time,
                seconds: seconds_a_point * pair.points as f64,
            };
            (bodies.map(|body| BodyId(body as usize)), record)
        });
        let mut records: Vec<_> = records.collect();
        records.sort_unstable_by_key(|record| record.0);
        records
    }
}
