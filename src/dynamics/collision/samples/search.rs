//! Finds the samples and guards of a pair that may press within a step.

use super::pass::{Pass, Scenery, Surface};
use super::{Role, Sample, SampleSite, Spot};
use crate::contact::ContactModel;
use crate::dynamics::collision::pair_search::{Findings, PairSearch};
use crate::dynamics::collision::touch::{Source, Touch};
use crate::geometry::{Bounds, Field, Kind, Proximity, SurfacePoint, collide};
use crate::math::{NO_NODE, Pose, Scalar, Vec3};

/// A sample that crosses this share of the collider's thickness in a step is followed along its way.
const FAST: f64 = 0.25;

/// The storage of a search: the samples or triangles that are near, and the pairs of a fold.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    pub(super) items: Vec<u32>,
    pub(super) folds: Vec<[u32; 2]>,
}

/// The search of one part of each body. Samples are given with `None` for a rival, and guards with `Some`.
pub struct Sweep<'a> {
    pub search: &'a PairSearch<'a>,
    pub slack: f64,
    /// How far beyond its onset a sample may be, and still be of use.
    pub margin: f64,
    /// A lower bound on how far any sample is beyond its onset.
    pub gap: f64,
    /// The deepest sample, and its distance.
    deepest: Option<(Sample, f64)>,
}

/// The deepest sample and its [`Pass::rivalry`], if there is one.
type Rival = Option<(Sample, f64)>;

impl<'a> PairSearch<'a> {
    pub(super) fn scenery(&self, bodies: [u32; 2]) -> Scenery<'a, f64> {
        let (model, poses) = (self.model, bodies.map(|body| &self.poses[body as usize]));
        Scenery {
            model,
            parameters: &model.parameters,
            bodies,
            poses,
            positions: &self.motion.positions,
            velocities: &self.motion.velocities,
            travel: self.horizon.travel,
            lag: None,
        }
    }

    pub(super) fn sweep(&'a self, slack: f64, speed: f64) -> Sweep<'a> {
        Sweep {
            search: self,
            slack,
            margin: slack + self.horizon.travel * speed,
            gap: f64::INFINITY,
            deepest: None,
        }
    }

    /// Adds the touches of two parts, and returns a lower bound on how far they are from pressing.
    #[inline(never)]
    pub fn samples(
        &'a self,
        bodies: [u32; 2],
        parts: [u16; 2],
        [slack, speed]: [f64; 2],
        found: &mut Findings,
    ) -> f64 {
        let scenery = self.scenery(bodies);
        let passes = [false, true].map(|reversed| scenery.pass(parts, reversed));
        let made = || passes.iter().filter(|pass| pass.is_made());
        let Some(first) = made().next() else { return f64::INFINITY };

        let mut sweep = self.sweep(slack, speed);
        let guarded = made().all(Pass::is_coarse);
        if !guarded && self.model.merges_samples() && made().all(Pass::merges) {
            made().for_each(|pass| sweep.clusters(pass, found));
            return sweep.gap;
        }
        sweep.margin += if guarded { 2.0 * first.handicap() } else { 0.0 };
        made().for_each(|pass| sweep.samples(pass, None, found));
        let rival = sweep
            .deepest
            .map(|(sample, _)| (sample, passes[usize::from(sample.reversed)].rivalry(sample)));
        if first.sampled.placed().zip(first.collider.placed()).is_none() {
            made().for_each(|pass| sweep.vertex_guards(pass, rival, found));
            if passes[1].needs_guards(3.0) {
                sweep.samples(&passes[1], Some(rival), found);
            }
        } else if guarded {
            sweep.feature_guards(first, rival, found);
        }
        sweep.gap
    }

    /// Adds the guards of a rigid part that could pass between a soft body's vertices, whose touches
    /// with it are those from `first` on.
    #[inline(never)]
    pub fn thin_guards(
        &'a self,
        bodies: [u32; 2],
        part: u16,
        [slack, speed]: [f64; 2],
        first: usize,
        found: &mut Findings,
    ) {
        let [forward, back] =
            [false, true].map(|reversed| self.scenery(bodies).pass([0, part], reversed));
        if back.needs_guards(1.0) {
            let deepest =
                found.touches[first..].iter().max_by(|a, b| a.at.depth.total_cmp(&b.at.depth));
            let rival = deepest.map(|touch| Sample {
                reversed: false,
                is_vertex: true,
                index: touch.vertex,
                face: NO_NODE,
            });
            self.sweep(slack, speed).samples(
                &back,
                Some(rival.map(|sample| (sample, forward.rivalry(sample)))),
                found,
            );
        }
    }
}

impl Pass<'_, f64> {
    /// Whether the one side has samples to give and the other a distance.
    fn is_made(&self) -> bool {
        let Scenery { model, bodies, .. } = self.scenery;
        let (own, theirs) = (
            bodies[usize::from(self.reversed)] as usize,
            bodies[usize::from(!self.reversed)] as usize,
        );
        let collides =
            model.parameters.bodies[theirs].law.collider || self.law.model != ContactModel::Penalty;
        collides
            && !self.of_guards
            && !self.collider.is_cloud()
            && (model.bodies[own].kind.is_dynamic() || self.sampled.is_cloud())
    }

    /// Whether an edge or a corner could get far past the samples of a rigid shape.
    fn is_coarse(&self) -> bool {
        let Surface::Rigid(shape, _, Some(samples)) = self.sampled else { return true };
        let exact = self
            .collider
            .placed()
            .is_some_and(|other| !matches!(other.shape.field, Some(Field::Given { .. })));
        // The features of two meshes, or of a crowd, cost too much to look for slight ones.
        let meshes = shape.kind == Kind::Mesh
            && self.collider.placed().is_some_and(|other| other.shape.kind == Kind::Mesh);
        let slight = if meshes || self.scenery.model.merges_samples() {
            f64::INFINITY
        } else {
            self.law.penalty.smoothing
        };
        let unnoticed = slight.clamp(0.01 * shape.thickness, 0.2 * shape.thickness);
        exact
            && (samples.protrusion > unnoticed
                || samples.coarseness > 4.0 * self.collider.thickness())
    }

    /// Whether it is of two rigid solids, with a ramp to weigh neighbouring samples by. A convex body
    /// on a fixed one keeps all its samples, without which it would not stay put.
    fn merges(&self) -> bool {
        let (Some(own), Some(_)) = (self.sampled.placed(), self.collider.placed()) else {
            return false;
        };
        let loose = self.scenery.model.bodies[self.scenery.bodies[1] as usize].kind.is_dynamic();
        let many = own.shape.kind == Kind::Mesh || (loose && own.shape.kind != Kind::Cloud);
        many && self.law.penalty.smoothing > 0.01 * self.thickness()
    }

    /// Whether a rigid shape could reach between a soft collider's points, of which an edge has this many.
    fn needs_guards(&self, points: f64) -> bool {
        let (Surface::Rigid(shape, _, Some(_)), Surface::Soft(skin, _)) =
            (self.sampled, self.collider)
        else {
            return false;
        };

        self.of_guards
            && (!self.sampled.is_round() || shape.is_small_beside(skin.longest_edge / points))
    }
}

/// A touch stands for a plane, and a fast sample would hit that plane beside a small collider. So the
/// plane is taken where it arrives: after some eighths of its `way`. Also gives its distance from
/// that plane now, and the normal.
#[inline(always)]
pub fn eighths_ahead(
    pass: &Pass<f64>,
    way: Vec3,
    (mut distance, mut normal): (f64, Vec3),
    after: impl Fn(Vec3) -> (f64, Vec3),
) -> (u8, (f64, Vec3)) {
    let (mut eighths, eighth) = (0, way * 0.125);
    if pass.collider.placed().is_some()
        && way.norm_squared() > (FAST * pass.collider.thickness()).powi(2)
    {
        loop {
            let closing = -eighth.dot(normal);
            let more = if closing > 0.0 {
                (((distance - pass.onset) / closing) as u8).min(8 - eighths)
            } else {
                0
            };
            if more == 0 {
                break;
            }
            eighths += more;
            (distance, normal) = after(eighth * f64::from(eighths));
        }
    }
    (eighths, (distance - eighth.dot(normal) * f64::from(eighths), normal))
}

impl Sweep<'_> {
    /// Sets `items` to the samples, or the soft triangles, that may be within the margin.
    fn cull(&mut self, pass: &Pass<f64>, items: &mut Vec<u32>) {
        let (skins, still) = (self.search.skins, Pose::translation(Vec3::zero()));
        let [own, theirs] = [pass.reversed, !pass.reversed]
            .map(|side| &skins[pass.scenery.bodies[usize::from(side)] as usize].tree);
        let (tree, pose) = match &pass.sampled {
            Surface::Rigid(_, pose, samples) => {
                (samples.map_or(own, |samples| samples.tree()), pose)
            }
            Surface::Soft(..) => (own, &still),
        };
        let (collider, reach) =
            (pass.collider.placed(), pass.onset + pass.law.penalty.distance_error);
        let seen = collider.map_or(*pose, |other| other.pose.view_of(pose));
        let flat =
            collider.is_some_and(|other| other.shape.is_plane() && other.shape.field.is_none());
        items.clear();
        let near = |bounds: &Bounds| {
            let centre = seen.world_point(bounds.centre());
            let radius = if flat {
                bounds.size().dot(seen.rotation.0[2].abs())
            } else {
                bounds.size().norm()
            };
            let least = collider.map_or_else(
                || theirs.whole().signed_distance(centre),
                |other| other.shape.least_distance(centre),
            );
            let gap = least - 0.5 * radius - reach;
            self.gap = if gap > self.margin { self.gap.at_most(gap) } else { self.gap };
            gap <= self.margin
        };
        tree.search(near, |item| items.push(item));
        items.sort_unstable();
    }

    /// The collider's distance and its gradient, if that is within the margin. Sets the sample's face.
    #[inline(always)]
    fn measure(
        &mut self,
        pass: &Pass<f64>,
        sample: &mut Sample,
        point: Vec3,
    ) -> Option<(f64, Vec3)> {
        let limit = pass.onset + self.margin;
        let found = match &pass.collider {
            Surface::Rigid(shape, pose, _) => shape
                .distance_within(pose.local_point(point), limit)
                .map(|(distance, normal)| (distance, pose.rotation * normal)),
            Surface::Soft(skin, soft) => {
                let body = pass.scenery.bodies[usize::from(!pass.reversed)] as usize;
                let positions =
                    &self.search.motion.positions[self.search.model.bodies[body].nodes.clone()];
                let squared = |face| skin.skin.squared_distance(face, point, positions);
                sample.face = self.search.skins[body].tree.nearest(
                    point,
                    limit.max(2.0 * soft.thickness),
                    squared,
                )?;
                Some(pass.distance(point, sample.face)).filter(|found| found.0 < limit)
            }
        };
        self.gap = self.gap.at_most(found.map_or(self.margin, |found| found.0 - pass.onset));
        found
    }

    /// Adds a pass's samples: as guards if there is a `rival` for them.
    fn samples(
        &mut self,
        pass: &Pass<f64>,
        rival: Option<Rival>,
        Findings { touches, candidates, .. }: &mut Findings,
    ) {
        // Within one step, a soft body's points can slide aside and let a ball through.
        let rival = rival.map(|rival| rival.filter(|_| !pass.sampled.is_round()));
        self.cull(pass, &mut candidates.items);
        let each = if pass.sampled.placed().is_some() { 1 } else { 3 };
        for index in candidates.items.iter().flat_map(|item| each * item..each * (item + 1)) {
            let mut sample =
                Sample { reversed: pass.reversed, is_vertex: false, index, face: NO_NODE };
            let own = pass.point(sample);
            if let Some(found) = self.measure(pass, &mut sample, own.point) {
                self.offer(pass, sample, own, found, rival, touches);
            }
        }
    }

    fn vertex_guards(
        &mut self,
        pass: &Pass<f64>,
        rival: Rival,
        Findings { touches, candidates, .. }: &mut Findings,
    ) {
        let (Surface::Soft(skin, _), items) = (pass.sampled, &mut candidates.items) else { return };
        // Only those that are deeper than the rival count.
        let margin = self.margin;
        self.margin =
            rival.map_or(margin, |rival| margin.min(rival.1 - pass.onset - pass.handicap()));
        self.cull(pass, items);
        *items = items.iter().flat_map(|&face| skin.skin.triangles[face as usize]).collect();
        items.sort_unstable();
        items.dedup();
        for &index in &*items {
            let mut sample =
                Sample { reversed: pass.reversed, is_vertex: true, index, face: NO_NODE };
            let own = pass.point(sample);
            if let Some(found) = self.measure(pass, &mut sample, own.point) {
                self.offer(pass, sample, own, found, Some(rival), touches);
            }
        }
        self.margin = margin;
    }

    fn feature_guards(
        &mut self,
        pass: &Pass<f64>,
        rival: Rival,
        Findings { touches, features, .. }: &mut Findings,
    ) {
        let Some((own, theirs)) = pass.sampled.placed().zip(pass.collider.placed()) else { return };
        let ([first, second], bodies) =
            (if pass.reversed { [theirs, own] } else { [own, theirs] }, pass.scenery.bodies);
        self.gap = self.gap.at_most(
            collide(first, second, (pass.onset + self.margin).max(0.0), features) - pass.onset,
        );
        for &(feature, at) in &*features {
            let (spot, share) = (
                Spot::Feature(feature, pass.reversed),
                pass.guard_share(-at.depth, rival.map(|rival| rival.1)),
            );
            let site = SampleSite {
                spot,
                role: Role::Guard(rival.map(|rival| rival.0)),
                eighths: 0,
                share,
                onset: pass.onset,
            };
            let [own, theirs] = bodies.map(|body| self.search.velocity_at(body as usize, at.point));
            if share > 0.0 {
                let touch = Touch::new(
                    bodies,
                    pass.parts,
                    Source::Sample(site),
                    Proximity {
                        depth: at.depth
                            + pass.onset
                            + pass.swing(at.point).dot(at.normal) * pass.sign(),
                        ..at
                    },
                );
                self.search.offer(touch, own - theirs, self.slack, touches);
            }
        }
    }

    /// Whether a sample would cross the plane of a soft collider's nearest point, but miss the collider.
    #[inline(always)]
    fn passes_by(
        &mut self,
        pass: &Pass<f64>,
        mut sample: Sample,
        point: Vec3,
        way: Vec3,
        (distance, normal): (f64, Vec3),
    ) -> bool {
        let (mut gap, mut closing, mut done) = (distance - pass.onset, -way.dot(normal), 0.0);
        if pass.collider.placed().is_some()
            || pass.scenery.bodies[0] == pass.scenery.bodies[1]
            || gap <= 0.0
            || closing <= gap
        {
            return false;
        }
        for _ in 0..6 {
            done += gap / closing;
            let Some((distance, normal)) =
                self.measure(pass, &mut sample, point + way * done.min(1.0))
            else {
                return true;
            };
            (gap, closing) = (distance - pass.onset, -way.dot(normal));
            if gap < pass.handicap() {
                return false;
            }
            if done >= 1.0 || closing <= 0.0 {
                return true;
            }
        }
        false
    }

    /// The first body's velocity at a touch less the second's.
    #[inline(always)]
    fn velocity(&self, pass: &Pass<f64>, site: &SampleSite, point: Vec3) -> Vec3 {
        let of_side = |side: usize| {
            let body = pass.scenery.bodies[side] as usize;
            let layout = &self.search.model.bodies[body];
            let Some(skin) = &layout.skin else { return self.search.velocity_at(body, point) };
            let ([a, b, c], weights) =
                site.carrier(side, &skin.skin, point, |vertex| pass.scenery.vertex(side, vertex));
            let velocities = &self.search.motion.velocities[layout.nodes.start..];
            velocities[a as usize] * weights.x
                + velocities[b as usize] * weights.y
                + velocities[c as usize] * weights.z
        };
        of_side(0) - of_side(1)
    }

    /// Adds a sample that was found at a distance, if it faces the collider and may come to press.
    #[inline(always)]
    pub(super) fn offer(
        &mut self,
        pass: &Pass<f64>,
        sample: Sample,
        own: SurfacePoint,
        (mut distance, mut normal): (f64, Vec3),
        rival: Option<Rival>,
        touches: &mut Vec<Touch>,
    ) {
        let (is_guard, rival, onset) = (rival.is_some(), rival.flatten(), pass.onset);
        let share = pass.guard_share(distance, rival.map(|rival| rival.1));
        let mut pressure = pass.alignment(own.normal, normal)[0];
        if !is_guard && pressure > 0.5 && self.deepest.is_none_or(|deepest| distance < deepest.1) {
            self.deepest = Some((sample, distance));
        }
        let mut site = SampleSite {
            spot: Spot::Sample(sample),
            role: if is_guard { Role::Guard(rival.map(|rival| rival.0)) } else { Role::Plain },
            eighths: 0,
            share,
            onset,
        };
        let (velocity, sign) = (self.velocity(pass, &site, own.point), pass.sign());

        if !is_guard {
            let (way, after) =
                (velocity * (sign * self.search.horizon.travel) - pass.swing(own.point), |way| {
                    pass.distance(own.point + way, sample.face)
                });
            (site.eighths, (distance, normal)) =
                eighths_ahead(pass, way, (distance, normal), after);
            pressure =
                if site.eighths > 0 { pass.alignment(own.normal, normal)[0] } else { pressure };
        }
        let way = velocity * (sign * self.search.horizon.travel);
        if pressure * share > 0.0
            && !self.passes_by(pass, sample, own.point, way, (distance, normal))
        {
            let at = Proximity {
                point: pass.foot(own.point, distance, normal),
                normal: normal * sign,
                depth: onset - distance + pass.swing(own.point).dot(normal),
            };
            let touch = Touch {
                vertex: site.key(),
                ..Touch::new(pass.scenery.bodies, pass.parts, Source::Sample(site), at)
            };
            self.search.offer(touch, velocity, self.slack, touches);
        }
    }
}
