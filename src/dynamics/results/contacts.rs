//! Reading a simulation's contacts: each pair's net force, and the patch itself.

use crate::dynamics::collision::patches::{Approach, clue_in};
use crate::dynamics::collision::samples::{Role, SampleSite, Scenery, Spot};
use crate::dynamics::collision::touch::{Source, Touch};
use crate::dynamics::model::{BodyId, Model};
use crate::dynamics::simulation::Simulation;
use crate::dynamics::state::{Motion, pair_ranges};
use crate::geometry::patch::{Overlap, Patch};
use crate::math::Vec3;

/// A pair that is in touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The force and the torque act on the first.
    pub bodies: [BodyId; 2],
    /// The centroid of the patch or, without one, of the contact points weighted by their forces.
    pub point: Vec3,
    /// The net force.
    pub force: Vec3,
    /// The net torque about `point`.
    pub torque: Vec3,
    /// Of the patch or of the samples that press. Contact at points has none.
    pub area: f64,
    /// The deepest overlap.
    pub penetration: f64,
}

/// A flat, convex piece of a hydroelastic patch, in the world frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PatchPolygon {
    /// Anticlockwise about the normal.
    pub vertices: Vec<Vec3>,
    /// The elastic pressure at each vertex, in Pa. It is linear in between.
    pub pressures: Vec<f64>,
    /// At each vertex, the first body's velocity less the second's, along the polygon.
    pub slips: Vec<Vec3>,
    /// The direction in which the pressure pushes the first body.
    pub normal: Vec3,
}

impl Model {
    /// Visits the patch of each two parts of an ordered pair. `touches` tell which way it was entered.
    pub(in crate::dynamics) fn for_each_patch(
        &self,
        motion: &Motion<f64>,
        touches: &[Touch],
        bodies: [u32; 2],
        mut visit: impl FnMut(&Patch, &Overlap),
    ) {
        let (law, mut patch) = (self.law(&self.parameters, bodies), Patch::default());
        let [own, theirs] = bodies.map(|body| motion.pose(self, body as usize));
        for parts in self.part_pairs(bodies).filter(|_| law.makes_patches()) {
            let (parameters, twists) = (&self.parameters, Default::default());
            let approach =
                Approach { parameters, law: &law, bodies, parts, poses: [&own, &theirs], twists };
            if let Some(overlap) = approach.overlap(0.0) {
                patch.find(&overlap, clue_in(touches, bodies, parts), 0.0);
                visit(&patch, &overlap);
            }
        }
    }
}

impl Simulation {
    /// The sum of the sizes of all contact points' forces: a quick measure of how hard this instant is.
    pub(crate) fn contact_load(&self) -> f64 {
        self.state.motion.forces.iter().map(|force| force.norm()).sum()
    }

    /// The pairs that overlap now.
    pub fn contacts(&self) -> Vec<Contact> {
        let (motion, all) = (&self.state.motion, &self.state.touches);
        let contacts = pair_ranges(all).filter_map(|range| {
            let touches = all[range.clone()].iter().zip(&motion.forces[range]);
            let touches =
                touches.filter(|(touch, force)| touch.at.depth > 0.0 || !force.vanishes());
            let bodies = touches.clone().next()?.0.bodies;
            let sum = |term: &dyn Fn(&Touch, Vec3) -> Vec3| {
                touches.clone().fold(Vec3::zero(), |sum, (t, f)| sum + term(t, *f))
            };
            let (mut area, mut moment, mut deepest) = (0.0, Vec3::zero(), 0.0);
            self.model.for_each_patch(motion, all, bodies, |patch, overlap| {
                for (size, centroid) in patch.tiles.iter().map(|tile| patch.measure(tile)) {
                    area += size;
                    moment += overlap.frame.world_point(centroid) * size;
                }
                deepest = patch.penetration(overlap).max(deepest);
            });
            let weight: f64 = touches.clone().map(|(_, force)| force.norm()).sum();
            let (point, penetration) = if area > 0.0 {
                (moment * area.recip(), deepest)
            } else {
                let deepest =
                    touches.clone().map(|(touch, _)| touch.penetration()).fold(0.0, f64::max);
                (sum(&|touch, force| touch.at.point * (force.norm() / weight)), deepest)
            };
            // Each pass has an area, and the two are about equal.
            let sampled = |reversed: bool| {
                let samples = touches.clone().filter_map(|(touch, _)| match &touch.source {
                    Source::Sample(site @ SampleSite { spot: Spot::Sample(sample), .. })
                        if !matches!(site.role, Role::Guard(_)) && sample.reversed == reversed =>
                    {
                        Some((touch.parts, *sample, site.share))
                    }
                    _ => None,
                });
                let poses = bodies.map(|body| motion.pose(&self.model, body as usize));
                let scenery = Scenery {
                    model: &self.model,
                    parameters: &self.model.parameters,
                    bodies,
                    poses: poses.each_ref(),
                    positions: &motion.positions,
                    velocities: &motion.velocities,
                    travel: 0.0,
                    lag: None,
                };
                let points = samples.map(|(parts, sample, share)| {
                    (scenery.pass(parts, reversed).point(sample), share)
                });
                points
                    .filter(|(point, _)| !point.normal.vanishes())
                    .map(|(point, share)| point.weight * share)
                    .sum::<f64>()
            };
            let area = area
                + sampled(false).max(sampled(true))
                    * if bodies[0] == bodies[1] { 0.5 } else { 1.0 };
            Some(Contact {
                bodies: bodies.map(|body| BodyId(body as usize)),
                point,
                force: sum(&|_, force| force),
                torque: sum(&|touch, force| (touch.at.point - point).cross(force)),
                area,
                penetration,
            })
        });
        contacts.collect()
    }

    /// The hydroelastic patch of two bodies now. It is empty if they are apart, or touch at points.
    pub fn patch(&self, bodies: [BodyId; 2]) -> Vec<PatchPolygon> {
        let (model, motion, mut polygons) = (&*self.model, &self.state.motion, Vec::new());
        let pair = Model::ordered(|body| model.bodies[body].kind, bodies.map(|body| body.0 as u32));
        let velocity = |body: BodyId, point: Vec3| {
            let node = model.bodies[body.0].nodes.start;
            motion.velocities[node]
                + motion.velocities[node + 1].cross(point - motion.positions[node])
        };
        if !model.may_touch(pair) {
            return polygons;
        }
        model.for_each_patch(motion, &self.state.touches, pair, |patch, overlap| {
            let reversed = overlap.swapped != (pair[1] as usize == bodies[0].0);
            for found in &patch.tiles {
                let mut points: Vec<_> =
                    patch.corners(found).iter().map(|c| found.chart.point(c.at)).collect();
                let mut normal = overlap.frame.rotation * found.chart.normal;
                if reversed {
                    points.reverse();
                    normal = -normal;
                }
                let vertices: Vec<_> =
                    points.iter().map(|point| overlap.frame.world_point(*point)).collect();
                let slip = |point: &Vec3| {
                    (velocity(bodies[0], *point) - velocity(bodies[1], *point)).across(normal)
                };
                let pressure = |point: &Vec3| overlap.pressure(found.tile).at(*point).max(0.0);
                let (pressures, slips) =
                    (points.iter().map(pressure).collect(), vertices.iter().map(slip).collect());
                polygons.push(PatchPolygon { vertices, pressures, slips, normal });
            }
        });
        polygons
    }
}
