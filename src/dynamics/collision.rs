//! Finds the touches of a stage, ahead of contact, and links each to the one that it continues.

use rayon::prelude::*;

use super::broad_phase::{ALWAYS_LISTED, BroadPhase};
use super::model::{BodyKind, Model};
use super::state::{Motion, Touch, pair_ranges};
use crate::geometry::{Bounds, Feature, Placed, Proximity, collide, vertex_feature};
use crate::math::{NO_NODE, Pose, Quat, Scalar, Vec3, vectorised};

/// Touches are always made within this share of a body's thickness.
const SKIN: f64 = 2e-3;
/// The share of a known gap that a pair must use up before it is looked at again. The features of
/// two boxes can seem nearer than the boxes are.
const TRUSTED_GAP: f64 = 0.5;
/// The pairs in one task of a parallel search.
const PAIRS_A_TASK: usize = 1024;

/// How far ahead to look.
#[derive(Clone, Copy)]
pub struct Horizon<'a> {
    /// The time that the bodies will still travel.
    pub travel: f64,
    /// The time over which their velocities may change.
    pub step: f64,
    /// A change of speed to allow for, beyond the usual, for each body. May be empty.
    pub boosts: &'a [f64],
}

#[derive(Clone, Copy, Debug, Default)]
struct Mover {
    velocity: Vec3,
    spin: Vec3,
    /// How far the body may stray from where its velocity takes it.
    slack: f64,
    /// The path length of any of the body's points, at most, over all searches so far.
    travelled: f64,
    /// The same by the end of this step.
    reach: f64,
    /// The position and orientation at the last search.
    last: (Vec3, [f64; 4]),
}

impl Mover {
    #[inline(always)]
    fn travel_to(&mut self, position: Vec3, orientation: [f64; 4], arm: f64) {
        let turn: f64 = (0..4).map(|i| (orientation[i] - self.last.1[i]).powi(2)).sum();
        self.travelled += (position - self.last.0).norm() + 2.0 * turn.sqrt() * arm;
        self.last = (position, orientation);
    }
}

#[derive(Clone, Debug, Default)]
struct Findings {
    touches: Vec<Touch>,
    features: Vec<(Feature, Proximity)>,
}

#[derive(Clone, Debug, Default)]
pub struct Detector {
    pub poses: Vec<Pose>,
    movers: Vec<Mover>,
    bounds: Vec<Bounds>,
    broad_phase: BroadPhase,
    tasks: Vec<Findings>,
}

impl Detector {
    /// How far a body could stray in the last search without outrunning its touches.
    pub fn slack(&self, body: usize) -> f64 {
        self.movers[body].slack
    }

    /// Sets `touches` for the bodies at `motion`, continuing those of `before`.
    pub fn detect(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        horizon: Horizon,
        before: &[Touch],
        touches: &mut Vec<Touch>,
    ) {
        self.survey(model, motion, horizon);
        self.broad_phase.update(model, &self.bounds);
        let Self { poses, movers, bounds, broad_phase, tasks } = self;
        let search = PairSearch { model, motion, poses, movers, bounds, travel: horizon.travel };
        let BroadPhase { pairs, clearances, .. } = broad_phase;
        touches.clear();
        if pairs.len() < 2 * PAIRS_A_TASK || rayon::current_num_threads() == 1 {
            tasks.resize_with(1, Findings::default);
            search.run(pairs, clearances, touches, &mut tasks[0].features);
        } else {
            tasks.resize_with(pairs.len().div_ceil(PAIRS_A_TASK), Findings::default);
            let shares =
                pairs.par_chunks(PAIRS_A_TASK).zip(clearances.par_chunks_mut(PAIRS_A_TASK));
            tasks.par_iter_mut().zip(shares).for_each(|(task, (pairs, clearances))| {
                task.touches.clear();
                search.run(pairs, clearances, &mut task.touches, &mut task.features);
            });
            tasks.iter().for_each(|task| touches.extend_from_slice(&task.touches));
        }
        link(model, before, touches);
    }

    /// The touches of one ordered pair with a gap under `margin`, whatever the velocities.
    pub fn touches_within(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        pair: [u32; 2],
        margin: f64,
    ) -> Vec<Touch> {
        self.survey(model, motion, Horizon { travel: 0.0, step: 0.0, boosts: &[] });
        let Self { poses, movers, bounds, .. } = self;
        let mut touches = Vec::new();
        PairSearch { model, motion, poses, movers, bounds, travel: 0.0 }.pair(
            pair,
            margin,
            &mut touches,
            &mut Vec::new(),
        );
        touches
    }

    #[inline(always)]
    fn survey(
        &mut self,
        model: &Model,
        motion: &Motion<f64>,
        Horizon { travel, step, boosts }: Horizon,
    ) {
        motion.place(model, &mut self.poses);

        let first_time = self.movers.is_empty();
        self.movers.resize(model.bodies.len(), Mover::default());
        self.bounds.resize(model.bodies.len(), Bounds::EVERYTHING);
        for (index, (body, values)) in model.bodies.iter().zip(&model.parameters.bodies).enumerate()
        {
            if body.kind == BodyKind::Static && !first_time {
                continue;
            }
            let (velocities, mover) =
                (&motion.velocities[body.nodes.clone()], &mut self.movers[index]);
            let (speed, unsteady, bounds) = if body.kind == BodyKind::Soft {
                let speed =
                    velocities.iter().fold(0.0, |most, v| v.norm_squared().at_least(most)).sqrt();
                (
                    speed,
                    2.0,
                    Bounds::of_points(motion.positions[body.nodes.clone()].iter().copied()),
                )
            } else {
                (mover.velocity, mover.spin) = (velocities[0], velocities[1]);
                let speed = mover.velocity.norm() + mover.spin.norm() * body.arm;
                (
                    speed,
                    0.5,
                    Bounds::of_shape(Placed { shape: &values.shape, pose: &self.poses[index] }),
                )
            };
            if body.kind.is_dynamic() {
                let falling = model.parameters.free_acceleration(index).norm();
                let change = unsteady * speed + step * falling + boosts.get(index).unwrap_or(&0.0);
                mover.slack = SKIN * body.thickness + step * change;
            }
            self.bounds[index] = bounds.grown(travel * speed + mover.slack);
            mover.reach = match body.kind {
                BodyKind::Static => 0.0,
                BodyKind::Rigid if model.bodies.len() > ALWAYS_LISTED => {
                    mover.travel_to(
                        self.poses[index].origin,
                        motion.orientations[index].to_array(),
                        body.arm,
                    );
                    mover.travelled + travel * speed + mover.slack
                }
                _ => f64::INFINITY,
            };
        }
    }
}

struct PairSearch<'a> {
    model: &'a Model,
    motion: &'a Motion<f64>,
    poses: &'a [Pose],
    movers: &'a [Mover],
    bounds: &'a [Bounds],
    travel: f64,
}

impl PairSearch<'_> {
    fn run(
        &self,
        pairs: &[[u32; 2]],
        clearances: &mut [f64],
        touches: &mut Vec<Touch>,
        features: &mut Vec<(Feature, Proximity)>,
    ) {
        vectorised(
            #[inline(always)]
            || {
                for (&pair, clearance) in pairs.iter().zip(clearances) {
                    let [a, b] = pair.map(|body| body as usize);
                    let (own, theirs) = (&self.movers[a], &self.movers[b]);
                    if *clearance <= own.reach + theirs.reach
                        && self.bounds[a].overlaps(&self.bounds[b])
                    {
                        let gap = self.pair(pair, own.slack + theirs.slack, touches, features);
                        *clearance = TRUSTED_GAP * gap + own.travelled + theirs.travelled;
                    }
                }
            },
        )
    }

    #[inline(always)]
    fn placed(&self, body: usize) -> Placed<'_> {
        Placed { shape: &self.model.parameters.bodies[body].shape, pose: &self.poses[body] }
    }

    #[inline(always)]
    fn velocity_at(&self, body: usize, point: Vec3) -> Vec3 {
        self.movers[body].velocity + self.movers[body].spin.cross(point - self.poses[body].origin)
    }

    /// Adds the touches that the pair's velocities bring within `slack` of contact, and returns a
    /// lower bound on its gap.
    #[inline(always)]
    fn pair(
        &self,
        bodies: [u32; 2],
        slack: f64,
        touches: &mut Vec<Touch>,
        features: &mut Vec<(Feature, Proximity)>,
    ) -> f64 {
        let [a, b] = bodies.map(|body| body as usize);
        let mut offer = |feature, vertex, at: Proximity, velocity: Vec3| {
            let rate = -velocity.dot(at.normal);
            if at.depth + self.travel * rate.at_least(0.0) > -slack {
                touches.push(Touch {
                    bodies,
                    feature,
                    vertex,
                    at,
                    rate,
                    unresisted: Vec3::zero(),
                    previous: NO_NODE,
                });
            }
        };
        let layout = &self.model.bodies[a];
        if layout.kind == BodyKind::Soft {
            let mut try_vertex = |vertex: u32| {
                let node = layout.nodes.start + vertex as usize;
                let position = self.motion.positions[node];
                let velocity = self.motion.velocities[node] - self.velocity_at(b, position);
                let feature = vertex_feature(position, velocity * self.travel, self.placed(b));
                offer(feature, vertex, feature.measure_vertex(position, self.placed(b)), velocity);
            };
            if self.model.law(&self.model.parameters, bodies).nodal {
                (0..layout.nodes.len() as u32).for_each(try_vertex);
            } else {
                layout.surface.iter().for_each(|&vertex| try_vertex(vertex));
            }
            return 0.0;
        }

        let (own, theirs) = (&self.movers[a], &self.movers[b]);
        let speed = (own.velocity - self.velocity_at(b, self.poses[a].origin)).norm()
            + (own.spin - theirs.spin).norm() * layout.arm;
        let gap = collide(self.placed(a), self.placed(b), slack + self.travel * speed, features);
        let thickness = layout.thickness.at_most(self.model.bodies[b].thickness);
        let fast = gap > 0.0 && self.travel * speed > 0.2 * thickness && !features.is_empty();
        let passes =
            fast && !self.placed(b).shape.is_plane() && self.passes_by(a, b, gap, speed, thickness);
        for &(feature, at) in features.iter() {
            let velocity = self.velocity_at(a, at.point) - self.velocity_at(b, at.point);
            if !passes || at.depth < self.travel * velocity.dot(at.normal) {
                offer(feature, NO_NODE, at, velocity);
            }
        }
        gap
    }

    /// Whether two bodies miss each other in this step, by conservative advancement.
    ///
    /// A touch stands for a plane, and a fast body would hit that plane beside a small obstacle.
    #[cold]
    fn passes_by(&self, a: usize, b: usize, mut gap: f64, speed: f64, thickness: f64) -> bool {
        let mut time = 0.0;
        for _ in 0..50 {
            time += gap / speed;
            if time >= self.travel || gap < SKIN * thickness {
                break;
            }
            let [first, second] = [a, b].map(|body| {
                let (Pose { origin, rotation }, mover) = (self.poses[body], self.movers[body]);
                let turn = Quat::from_rotation_vector(mover.spin * time).matrix();
                Pose { origin: origin + mover.velocity * time, rotation: turn * rotation }
            });
            let (first, second) = (
                Placed { pose: &first, ..self.placed(a) },
                Placed { pose: &second, ..self.placed(b) },
            );
            gap = collide(first, second, 0.0, &mut Vec::new());
        }
        time >= self.travel
    }
}

/// Sets `previous` of each touch: the same feature or vertex, or else the nearest one left over.
#[inline(always)]
fn link(model: &Model, before: &[Touch], touches: &mut [Touch]) {
    let mut earlier = pair_ranges(before).peekable();
    for pair in touches.chunk_by_mut(|a, b| a.bodies == b.bodies) {
        let bodies = pair[0].bodies;
        while earlier.next_if(|range| before[range.start].bodies < bodies).is_some() {}
        let Some(range) = earlier.next_if(|range| before[range.start].bodies == bodies) else {
            continue;
        };
        let (old, first) = (&before[range.clone()], range.start as u32);
        let mut unmatched = false;
        for (index, touch) in pair.iter_mut().enumerate() {
            let same = match touch.vertex {
                NO_NODE if old.get(index).is_some_and(|old| old.feature == touch.feature) => {
                    Some(index)
                }
                NO_NODE => old.iter().position(|old| old.feature == touch.feature),
                vertex => old.binary_search_by_key(&vertex, |old| old.vertex).ok(),
            };
            if let Some(same) = same {
                (touch.previous, touch.unresisted) = (first + same as u32, old[same].unresisted);
            }
            unmatched |= same.is_none() && touch.vertex == NO_NODE;
        }
        for index in 0..if unmatched { pair.len() } else { 0 } {
            if pair[index].previous != NO_NODE {
                continue;
            }
            let reach = 0.5 * model.bodies[bodies[0] as usize].thickness;
            let mut nearest = (reach * reach, NO_NODE);
            for (old, candidate) in old.iter().zip(first..) {
                let distance = (old.at.point - pair[index].at.point).norm_squared();
                if distance < nearest.0 && pair.iter().all(|touch| touch.previous != candidate) {
                    nearest = (distance, candidate);
                }
            }
            pair[index].previous = nearest.1;
        }
    }
}
