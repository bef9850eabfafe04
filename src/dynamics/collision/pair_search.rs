//! Finds the touches of one pair of bodies after another.

use super::patches::{Approach, Outlook, PatchFinder, Sighting};
use super::samples::Candidates;
use super::temper::Temper;
use super::touch::{Source, Touch};
use super::{Horizon, Mover, SKIN};
use crate::contact::ContactModel;
use crate::dynamics::model::{BodyKind, Model};
use crate::dynamics::state::Motion;
use crate::geometry::{Bounds, Feature, Placed, PlacedSkin, Proximity, collide, vertex_feature};
use crate::math::{Pose, Scalar, Vec3, vectorised};

/// The share of a known gap that a pair must use up before it is looked at again. The features of
/// two boxes can seem nearer than the boxes are.
const TRUSTED_GAP: f64 = 0.5;

/// What a search has found, and its storage.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub touches: Vec<Touch>,
    pub sightings: Vec<Sighting>,
    pub candidates: Candidates,
    pub features: Vec<(Feature, Proximity)>,
    patches: PatchFinder,
}

pub struct PairSearch<'a> {
    pub model: &'a Model,
    pub motion: &'a Motion<f64>,
    pub poses: &'a [Pose],
    pub movers: &'a [Mover],
    pub bounds: &'a [Bounds],
    pub skins: &'a [PlacedSkin],
    pub horizon: Horizon<'a>,
    /// The touches of the state before.
    pub before: &'a [Touch],
}

/// One part of each body of a pair.
struct Parts<'a> {
    bodies: [u32; 2],
    numbers: [u16; 2],
    placed: [Placed<'a>; 2],
    /// A bound on their relative speed, and how far they may stray from their velocities.
    speed: f64,
    slack: f64,
}

impl PairSearch<'_> {
    pub fn run(&self, pairs: &[[u32; 2]], clearances: &mut [f64], found: &mut Findings) {
        found.touches.clear();
        found.sightings.clear();
        vectorised(
            #[inline(always)]
            || {
                for (&pair, clearance) in pairs.iter().zip(clearances) {
                    let [a, b] = pair.map(|body| body as usize);
                    let (own, theirs) = (&self.movers[a], &self.movers[b]);
                    if *clearance <= own.reach + theirs.reach
                        && self.bounds[a].overlaps(&self.bounds[b])
                    {
                        let gap = self.pair(pair, own.slack + theirs.slack, found);
                        *clearance = TRUSTED_GAP * gap + own.travelled + theirs.travelled;
                    }
                }
            },
        )
    }

    #[inline(always)]
    pub fn velocity_at(&self, body: usize, point: Vec3) -> Vec3 {
        self.movers[body].velocity + self.movers[body].spin.cross(point - self.poses[body].origin)
    }

    /// Adds the touches that the pair's velocities bring within `slack` of contact, and returns a
    /// lower bound on its gap.
    #[inline(always)]
    pub fn pair(&self, bodies: [u32; 2], slack: f64, found: &mut Findings) -> f64 {
        let (model, [a, b]) = (self.model, bodies.map(|body| body as usize));
        if model.bodies[a].kind == BodyKind::Soft {
            self.soft(bodies, slack, found);
            return 0.0;
        }
        let (own, theirs) = (&self.movers[a], &self.movers[b]);
        let speed = (own.velocity - self.velocity_at(b, self.poses[a].origin)).norm()
            + (own.spin - theirs.spin).norm() * model.bodies[a].arm;
        let penalty = model.has_penalty
            && model.law(&model.parameters, bodies).model == ContactModel::Penalty;
        let temper = self.horizon.patches.filter(|_| model.has_patches);
        let (own, theirs) = (&model.parameters.bodies[a].parts, &model.parameters.bodies[b].parts);
        let mut gap = f64::INFINITY;
        for (first, own_number) in own.iter().zip(0..) {
            let mut storage = None;
            let first = first.placed(&self.poses[a], &mut storage);
            for (second, number) in theirs.iter().zip(0..) {
                let mut storage = None;
                let placed = [first, second.placed(&self.poses[b], &mut storage)];
                let parts = Parts { bodies, numbers: [own_number, number], placed, speed, slack };
                let apart =
                    if own.len() + theirs.len() > 2 { self.gap_of_bounds(&parts) } else { None };
                let patch = || self.patch(&parts, temper?, found);
                let known = if temper.is_some() { apart.or_else(patch) } else { apart };
                gap = gap.at_most(match known {
                    Some(gap) => gap,
                    None if penalty => self.samples(bodies, parts.numbers, [slack, speed], found),
                    None => self.points(&parts, found),
                });
            }
        }
        gap
    }

    /// A lower bound on the gap of two parts whose bounds stay apart over the step.
    fn gap_of_bounds(&self, parts: &Parts) -> Option<f64> {
        let margin = parts.slack + self.horizon.step * parts.speed;
        let [own, theirs] = parts.placed.map(Bounds::of_shape);
        let halo: f64 =
            parts.bodies.iter().map(|&body| self.model.bodies[body as usize].halo).sum();
        (!own.grown(margin + halo).overlaps(&theirs)).then_some(margin)
    }

    /// Adds the touches of a patch and returns a lower bound on the gap, if the pair has patches.
    #[inline(never)]
    fn patch(&self, parts: &Parts, temper: Temper, found: &mut Findings) -> Option<f64> {
        let (model, Horizon { travel, step, .. }, bodies) =
            (self.model, self.horizon, parts.bodies);
        let law = model.law(&model.parameters, bodies);
        if !law.makes_patches() {
            return None;
        }
        let approach = Approach {
            parameters: &model.parameters,
            law: &law,
            bodies,
            parts: parts.numbers,
            poses: bodies.map(|body| &self.poses[body as usize]),
            twists: bodies
                .map(|body| [self.movers[body as usize].velocity, self.movers[body as usize].spin]),
        };
        let outlook = Outlook { travel, step, speed: parts.speed, margin: parts.slack, temper };
        let sighting =
            found.patches.find(&approach, model, outlook, self.before, &mut found.touches)?;
        found.sightings.push(sighting);
        Some((-sighting.depth - travel * parts.speed).max(0.0))
    }

    /// Adds a point if its velocity brings it within `slack` of contact.
    #[inline(always)]
    pub fn offer(&self, touch: Touch, velocity: Vec3, slack: f64, touches: &mut Vec<Touch>) {
        let rate = -velocity.dot(touch.at.normal);
        if touch.at.depth + self.horizon.travel * rate.at_least(0.0) > -slack {
            touches.push(Touch { rate, ..touch });
        }
    }

    /// Adds the touches of a pair whose first body is soft.
    #[inline(always)]
    fn soft(&self, bodies: [u32; 2], slack: f64, found: &mut Findings) {
        let (model, [a, b]) = (self.model, bodies.map(|body| body as usize));
        let (law, ranges) = (
            model.law(&model.parameters, bodies).model,
            [slack, self.movers[a].speed + self.movers[b].speed],
        );
        if a == b {
            return if law != ContactModel::Nodal {
                self.folds(bodies[0], slack, found)
            };
        }
        for parts in model.part_pairs(bodies) {
            if law == ContactModel::Penalty || model.bodies[b].kind == BodyKind::Soft {
                self.samples(bodies, parts, ranges, found);
                continue;
            }
            let first = found.touches.len();
            self.vertices(bodies, parts[1], law == ContactModel::Nodal, slack, &mut found.touches);
            if law != ContactModel::Nodal && model.bodies[a].skin.is_some() {
                self.thin_guards(bodies, parts[1], ranges, first, found);
            }
        }
    }

    /// Adds a soft body's vertices that may touch a part: those on its surface, or with `all`, any.
    #[inline(always)]
    fn vertices(
        &self,
        bodies: [u32; 2],
        part: u16,
        all: bool,
        slack: f64,
        touches: &mut Vec<Touch>,
    ) {
        let (layout, b, mut storage) =
            (&self.model.bodies[bodies[0] as usize], bodies[1] as usize, None);
        let other = self.model.parameters.bodies[b].parts[usize::from(part)]
            .placed(&self.poses[b], &mut storage);
        let mut try_vertex = |vertex: u32| {
            let node = layout.nodes.start + vertex as usize;
            let position = self.motion.positions[node];
            let velocity = self.motion.velocities[node] - self.velocity_at(b, position);
            if let Some((feature, at)) =
                vertex_feature(position, velocity * self.horizon.travel, other, slack)
            {
                let touch =
                    Touch { vertex, ..Touch::new(bodies, [0, part], Source::Point(feature), at) };
                self.offer(touch, velocity, slack, touches);
            }
        };
        if all {
            (0..layout.nodes.len() as u32).for_each(try_vertex);
        } else {
            layout.surface.iter().for_each(|&vertex| try_vertex(vertex));
        }
    }

    /// Adds the points at which two parts may touch, and returns a lower bound on their gap.
    #[inline(always)]
    fn points(&self, parts: &Parts, Findings { touches, features, .. }: &mut Findings) -> f64 {
        let (&Parts { bodies, placed: [first, second], speed, slack, .. }, travel) =
            (parts, self.horizon.travel);
        let gap = collide(first, second, slack + travel * speed, features);
        let thickness = first.shape.thickness.at_most(second.shape.thickness);
        let fast = gap > 0.0 && travel * speed > 0.2 * thickness && !features.is_empty();
        let passes = fast && !second.shape.is_plane() && self.passes_by(parts, gap, thickness);
        for &(feature, at) in features.iter() {
            let velocity = self.velocity_at(bodies[0] as usize, at.point)
                - self.velocity_at(bodies[1] as usize, at.point);
            if !passes || at.depth < travel * velocity.dot(at.normal) {
                self.offer(
                    Touch::new(bodies, parts.numbers, Source::Point(feature), at),
                    velocity,
                    slack,
                    touches,
                );
            }
        }
        gap
    }

    /// Whether two parts miss each other in this step, both if they are held up and if they fall.
    ///
    /// A touch stands for a plane, and a fast body would hit that plane beside a small obstacle.
    #[cold]
    fn passes_by(&self, parts: &Parts, gap: f64, thickness: f64) -> bool {
        let falls = parts.bodies.map(|body| self.model.fall(body as usize, self.horizon.travel));
        [[Vec3::zero(); 2], falls]
            .into_iter()
            .all(|extra| self.misses(parts, extra, gap, thickness))
    }

    /// By conservative advancement, with an `extra` velocity for each.
    fn misses(&self, parts: &Parts, extra: [Vec3; 2], mut gap: f64, thickness: f64) -> bool {
        let (mut time, travel) = (0.0, self.horizon.travel);
        let speed = parts.speed + (extra[0] - extra[1]).norm();
        for _ in 0..50 {
            time += gap / speed;
            if time >= travel || gap < SKIN * thickness {
                break;
            }
            let poses = [0, 1].map(|side| {
                let (pose, mover) = (
                    &self.poses[parts.bodies[side] as usize],
                    &self.movers[parts.bodies[side] as usize],
                );
                pose.advanced([mover.velocity + extra[side], mover.spin], time)
                    .carrying(&pose.view_of(parts.placed[side].pose))
            });
            let [first, second] =
                [0, 1].map(|side| Placed { pose: &poses[side], ..parts.placed[side] });
            let margin = if first.shape.is_simple() && second.shape.is_simple() {
                0.0
            } else {
                travel * speed
            };
            gap = collide(first, second, margin, &mut Vec::new());
        }
        time >= travel
    }
}
