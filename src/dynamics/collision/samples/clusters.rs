//! In a crowd that is solved roughly, each patch of neighbouring samples makes one touch.
//!
//! It has their force, its line of action and about its stiffness, all at the depth to which the
//! step is expected to press them. A mesh's distance is interpolated on a grid.

use arrayvec::ArrayVec;

use super::pass::{Pass, Surface};
use super::search::{Sweep, eighths_ahead};
use super::{Role, Sample, SampleSite, Spot};
use crate::contact::Ramp;
use crate::dynamics::collision::pair_search::Findings;
use crate::dynamics::collision::touch::{Source, Touch};
use crate::geometry::{Clusters, Field, Proximity, Samples};
use crate::math::{Lanes, Mat3, NO_NODE, Narrow, Pose, Scalar, Vec3, vectorised};

/// Of single precision, with room to spare.
const ROUNDING: f64 = 1e-5;
/// The depth at which the samples are weighed is between these multiples of the smoothing.
const DEPTHS: [f64; 2] = [0.1, 2.0];

/// The near samples of one patch: each one's number, place in the collider's frame and distance.
type Cluster = ArrayVec<(u32, Vec3, f64), { Clusters::MOST_SAMPLES }>;

impl Sweep<'_> {
    /// Adds the touches of a pass of two rigid parts.
    pub fn clusters(&mut self, pass: &Pass<f64>, found: &mut Findings) {
        let (Surface::Rigid(.., Some(samples)), Some(other)) =
            (pass.sampled, pass.collider.placed())
        else {
            return;
        };
        vectorised(
            #[inline(always)]
            || match &other.shape.field {
                Some(Field::Mesh { surface, scale }) if let Some(voxels) = surface.voxels() => {
                    let per_scale = scale.recip();
                    self.gather(
                        pass,
                        samples,
                        found,
                        #[inline(always)]
                        |points| voxels.at_least(points.scaled(per_scale)) * *scale,
                        #[inline(always)]
                        |point| {
                            let (distance, gradient) = voxels.at(point * per_scale);
                            (distance * scale, gradient)
                        },
                    );
                }
                _ => self.gather(
                    pass,
                    samples,
                    found,
                    #[inline(always)]
                    |points| {
                        let (points, mut distances) = (points.map(Narrow::to_lanes), Lanes::zero());
                        for (lane, distance) in distances.0.iter_mut().enumerate() {
                            *distance = other.shape.distance(points.lane(lane)).0;
                        }
                        Narrow::from_lanes(distances)
                    },
                    #[inline(always)]
                    |point| other.shape.distance(point),
                ),
            },
        )
    }

    /// `rough` is a lower bound on `distance`, in single precision.
    #[inline(always)]
    fn gather(
        &mut self,
        pass: &Pass<f64>,
        samples: &Samples,
        Findings { touches, candidates, .. }: &mut Findings,
        rough: impl Fn(Vec3<Narrow>) -> Narrow,
        distance: impl Fn(Vec3) -> (f64, Vec3),
    ) {
        let Some((own, other)) = pass.sampled.placed().zip(pass.collider.placed()) else { return };
        let (seen, limit) = (other.pose.view_of(own.pose), pass.onset + self.margin);
        let (Clusters { tree, members }, near) = (samples.clusters(), &mut candidates.items);
        let error = pass.law.penalty.distance_error + ROUNDING * (seen.origin.norm() + tree.reach);
        let (origin, rotation) = (Vec3::of(seen.origin), Mat3::of(&seen.rotation));
        let mut least = tree.search(
            #[inline(always)]
            |points| rough(rotation * points + origin),
            [limit, error],
            near,
        );
        let mut cluster = Cluster::new();
        for labels in near.chunk_by(|a, b| members[*a as usize][0] == members[*b as usize][0]) {
            cluster.clear();
            for [_, index] in labels.iter().map(|member| members[*member as usize]) {
                let point = seen.world_point(samples.points[index as usize].point);
                let distance = distance(point).0;
                least = distance.at_most(least);
                cluster.extend((distance < limit).then_some((index, point, distance)));
            }
            let number = members[labels[0] as usize][0];
            self.merge(pass, samples, (number, &cluster), [&seen, other.pose], &distance, touches);
        }
        self.gap = self.gap.at_most(least - pass.onset);
    }

    /// `seen` is the samples' frame in the collider's, which is at `pose`.
    #[inline(always)]
    fn merge(
        &self,
        pass: &Pass<f64>,
        samples: &Samples,
        (number, cluster): (u32, &Cluster),
        [seen, pose]: [&Pose; 2],
        distance: &impl Fn(Vec3) -> (f64, Vec3),
        touches: &mut Vec<Touch>,
    ) {
        let Some(&(index, deepest, nearest)) =
            cluster.iter().reduce(|a, b| if b.2 < a.2 { b } else { a })
        else {
            return;
        };
        let (bodies, travel, sign) = (pass.scenery.bodies, self.search.horizon.travel, pass.sign());
        let [own, theirs] =
            bodies.map(|body| self.search.velocity_at(body as usize, pose.world_point(deepest)));
        let (way, smoothing) = (
            pose.rotation.transpose_times(
                (own - theirs) * (sign * travel) - pass.swing(pose.world_point(deepest)),
            ),
            pass.law.penalty.smoothing,
        );
        let (eighths, (start, ahead)) =
            eighths_ahead(pass, way, distance(deepest), |way| distance(deepest + way));
        let expected = pass.onset - start - way.dot(ahead);
        if expected.at_least(pass.onset - start) <= -self.slack {
            return;
        }
        let pressed = expected
            .at_least(DEPTHS[0] * smoothing)
            .at_most((DEPTHS[1] * smoothing).at_least(pass.onset - nearest));

        let (mut load, mut secant, mut force, mut centre) = (0.0, 0.0, Vec3::zero(), Vec3::zero());
        for &(index, point, here) in cluster.iter().filter(|sample| sample.2 - nearest < pressed) {
            let (sample, depth) = (&samples.points[index as usize], pressed + nearest - here);
            let (normal, ramp) = (
                if eighths > 0 { ahead } else { distance(point).1 }.unit(),
                Ramp::new(depth, smoothing),
            );
            let push = sample.weight
                * ramp.value
                * ramp.slope
                * pass.alignment(seen.rotation * sample.normal, normal)[0];
            (load, secant, force, centre) =
                (load + push, secant + push / depth, force + normal * push, centre + point * push);
        }
        if load > 1e-100 {
            let ramp = Ramp::new(load / secant, smoothing);
            let (share, depth) = (
                force.norm() / (ramp.value * ramp.slope * samples.points[index as usize].weight),
                load / secant - pressed + pass.onset - start,
            );
            let (point, normal) = (
                pose.world_point(pass.foot(
                    centre * load.recip(),
                    pass.onset - depth,
                    force.unit(),
                )),
                pose.rotation * force.unit(),
            );
            let (onset, depth) = (start + depth, depth + pass.swing(point).dot(normal));
            let spot = Spot::Sample(Sample {
                reversed: pass.reversed,
                is_vertex: false,
                index,
                face: NO_NODE,
            });
            let site =
                SampleSite { spot, role: Role::Cluster { number, depth }, eighths, share, onset };
            let at = Proximity { point, normal: normal * sign, depth };
            let rate = (theirs - own).dot(at.normal);
            touches.push(Touch {
                vertex: site.key(),
                rate,
                ..Touch::new(bodies, pass.parts, Source::Sample(site), at)
            });
        }
    }
}
