//! Finds the samples and guards of a pair that may press within a step.

use super::pass::{Pass, Scenery, Surface};
use super::{Role, Sample, SampleSite, Spot};
use crate::contact::ContactModel;
use crate::dynamics::pair_search::{Findings, PairSearch};
use crate::dynamics::state::{Source, Touch};
use crate::geometry::{Bounds, Field, Kind, Proximity, SurfacePoint, collide};
use crate::math::{NO_NODE, Pose, Scalar, Vec3};

/// A sample that crosses this share of the collider's thickness in a step is followed along its way.
const FAST: f64 = 0.25;

/// The storage of a search: the samples or triangles that are near, and the pairs of a fold.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    items: Vec<u32>,
    folds: Vec<[u32; 2]>,
}

/// The search of one part of each body.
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
    fn scenery(&self, bodies: [u32; 2]) -> Scenery<'a, f64> {
        let (model, poses) = (self.model, bodies.map(|body| &self.poses[body as usize]));
        Scenery {
            model,
            parameters: &model.parameters,
            bodies,
            poses,
            positions: &self.motion.positions,
            lag: None,
        }
    }

    fn sweep(&'a self, slack: f64, speed: f64) -> Sweep<'a> {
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
        let forward = passes[0].is_made();
        // Against a rigid collider, a soft body's own samples are enough.
        let mixed = passes[0].sampled.placed().is_none() && passes[0].collider.placed().is_some();
        let made = [forward, passes[1].is_made() && !(mixed && forward)];
        let made = || passes.iter().zip(made).filter(|(_, made)| *made).map(|(pass, _)| pass);
        let Some(first) = made().next() else { return f64::INFINITY };

        let mut sweep = self.sweep(slack, speed);
        let guarded = made().all(Pass::is_coarse);
        if !guarded && self.model.merges_samples() && made().all(Pass::merges) {
            made().for_each(|pass| sweep.clusters(pass, &mut found.touches));
            return sweep.gap;
        }
        sweep.margin += if guarded { 2.0 * first.lead() } else { 0.0 };
        made().for_each(|pass| sweep.samples(pass, None, found));
        let rival = sweep
            .deepest
            .map(|(sample, _)| (sample, passes[usize::from(sample.reversed)].rivalry(sample)));
        if first.sampled.placed().zip(first.collider.placed()).is_none() {
            made().for_each(|pass| sweep.vertex_guards(pass, rival, found));
            if mixed && forward && passes[1].is_thin() {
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
        if back.is_thin() {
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

    /// Adds the touches of a soft body with itself.
    #[inline(never)]
    pub fn folds(&'a self, body: u32, slack: f64, found: &mut Findings) {
        let pass = self.scenery([body; 2]).pass([0; 2], false);
        let (Surface::Soft(skin, soft), nodes) =
            (pass.sampled, self.model.bodies[body as usize].nodes.clone())
        else {
            return;
        };
        let spread =
            Bounds::of_points(self.motion.velocities[nodes.clone()].iter().copied()).size();
        // Most of a body's slack is for its motion as a whole.
        let (mut sweep, folds) =
            (self.sweep(0.15 * slack, spread.norm()), &mut found.candidates.folds);
        let reach = pass.onset + sweep.margin;
        folds.clear();
        skin.for_each_fold(
            &self.skins[body as usize],
            [reach.max(0.0), 2.0 * pass.onset, soft.thickness],
            |a, b| folds.extend([[a, b], [b, a]]),
        );
        folds.sort_unstable();
        for others in folds.chunk_by(|a, b| a[0] == b[0]) {
            for index in 3 * others[0][0]..3 * others[0][0] + 3 {
                let mut sample = Sample { reversed: false, is_vertex: false, index, face: NO_NODE };
                let (own, mut nearest) = (pass.point(sample), f64::INFINITY);
                for &[_, face] in others {
                    let squared = skin.skin.squared_distance(
                        face,
                        own.point,
                        &self.motion.positions[nodes.clone()],
                    );
                    (nearest, sample.face) =
                        if squared < nearest { (squared, face) } else { (nearest, sample.face) };
                }
                let found_at = pass.distance(own.point, sample.face);
                // Only a sample that came from the front can be behind a triangle.
                let pressed = || {
                    let old = self
                        .before
                        .binary_search_by_key(&([body; 2], index), |old| (old.bodies, old.vertex));
                    old.is_ok_and(|old| self.before[old].at.depth > 0.0)
                        && found_at.0 > -soft.thickness
                };
                if found_at.0 < reach && (found_at.0 > -0.05 * skin.longest_edge || pressed()) {
                    sweep.offer(&pass, sample, own, found_at, None, &mut found.touches);
                }
            }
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
            && !self.collider.is_cloud()
            && (model.bodies[own].kind.is_dynamic() || self.sampled.is_cloud())
    }

    /// Whether an edge or a corner could get far past the samples of a rigid shape.
    fn is_coarse(&self) -> bool {
        let Surface::Rigid(part, _) = self.sampled else { return true };
        let exact = self
            .collider
            .placed()
            .is_some_and(|other| !matches!(other.shape.field, Some(Field::Given { .. })));
        let wide = part
            .samples
            .as_ref()
            .is_some_and(|samples| samples.coarseness > 2.0 * self.thickness());
        exact && (wide || matches!(part.shape.kind, Kind::Box | Kind::Cone))
    }

    /// Whether it is of two rigid solids, with a ramp to weigh neighbouring samples by.
    fn merges(&self) -> bool {
        self.collider.placed().is_some()
            && !self.sampled.is_cloud()
            && self.law.penalty.smoothing > 0.01 * self.thickness()
    }

    /// Whether a rigid shape could slip between the samples of the soft collider.
    fn is_thin(&self) -> bool {
        let (Surface::Rigid(part, _), Surface::Soft(skin, _)) = (self.sampled, self.collider)
        else {
            return false;
        };
        part.samples.is_some() && 2.0 * part.shape.thickness < skin.longest_edge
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
        while let more @ 1.. = (((distance - pass.onset) / -eighth.dot(normal).min(-1e-300)) as u8)
            .min(8 - eighths)
            * u8::from(eighth.dot(normal) < 0.0)
        {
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
            Surface::Rigid(part, pose) => {
                (part.samples.as_ref().map_or(own, |samples| samples.tree()), pose)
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
            Surface::Rigid(part, pose) => part
                .shape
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
        self.margin = rival.map_or(margin, |rival| margin.min(rival.1 - pass.onset - pass.lead()));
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
                    Proximity { depth: at.depth + pass.onset, ..at },
                );
                self.search.offer(touch, own - theirs, self.slack, touches);
            }
        }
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
    fn offer(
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
        let (velocity, sign) =
            (self.velocity(pass, &site, own.point), if pass.reversed { -1.0 } else { 1.0 });

        if !is_guard {
            let (way, after) = (velocity * (sign * self.search.horizon.travel), |way| {
                pass.distance(own.point + way, sample.face)
            });
            (site.eighths, (distance, normal)) =
                eighths_ahead(pass, way, (distance, normal), after);
            pressure =
                if site.eighths > 0 { pass.alignment(own.normal, normal)[0] } else { pressure };
        }
        if pressure * share > 0.0 {
            let at = Proximity {
                point: pass.foot(own.point, distance, normal),
                normal: normal * sign,
                depth: onset - distance,
            };
            let touch = Touch {
                vertex: site.key(),
                ..Touch::new(pass.scenery.bodies, pass.parts, Source::Sample(site), at)
            };
            self.search.offer(touch, velocity, self.slack, touches);
        }
    }
}
