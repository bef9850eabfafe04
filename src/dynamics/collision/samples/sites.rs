//! Gives the touches of a pass their geometry and their laws, in any scalar.

use super::pass::{Pass, Surface};
use super::{Role, SampleSite, Spot};
use crate::contact::{ContactModel, FrictionNormal, Site};
use crate::dynamics::collision::touch::Touch;
use crate::geometry::{Proximity, SurfacePoint};
use crate::math::{Real, Vec3};

/// Under the other models a vertex has the stiffness. It has about six samples, in each of two passes.
const SAMPLES_A_POINT: f64 = 12.0;

impl<T: Real> Pass<'_, T> {
    /// A touch's geometry, and how far it acts. `way` gives the first body's travel past the second at a point.
    pub fn measure(
        &self,
        touch: &Touch,
        site: &SampleSite,
        way: impl Fn(Vec3<T>) -> Vec3<T>,
    ) -> (Proximity<T>, T) {
        let mut at = match (site.spot, self.sampled.placed().zip(self.collider.placed())) {
            (Spot::Feature(feature, false), Some((own, theirs))) => {
                feature.measure(own, theirs, touch.at.normal)
            }
            (Spot::Feature(feature, true), Some((own, theirs))) => {
                feature.measure(theirs, own, touch.at.normal)
            }
            (Spot::Feature(..), None) => unreachable!("features are of rigid shapes"),
            (Spot::Sample(sample), _) => {
                let (point, sign) = (self.point(sample).point, self.sign());
                let way = if site.eighths == 0 {
                    Vec3::zero()
                } else {
                    (way(point).scaled(sign) - self.swing(point))
                        .scaled(f64::from(site.eighths) / 8.0)
                };
                let (distance, normal) = self.distance(point + way, sample.face);
                let distance = distance - way.dot(normal);
                Proximity {
                    point: self.foot(point, distance, normal),
                    normal: normal.scaled(sign),
                    depth: -distance,
                }
            }
        };
        let swung = self.swing(at.point).dot(at.normal) * self.sign();
        let share = match site.role {
            Role::Plain => T::of(1.0),
            Role::Guard(rival) => self.guard_share(
                -at.depth,
                rival.map(|rival| self.scenery.pass(self.parts, rival.reversed).rivalry(rival)),
            ),
            // A cluster moves as its deepest sample does.
            Role::Cluster { depth, .. } => {
                at.point += Vec3::of(touch.at.point - at.point.value());
                at.normal += Vec3::of(touch.at.normal - at.normal.value());
                at.depth += T::of(depth - (at.depth + self.onset + swung).value());
                T::of(site.share)
            }
        };
        at.depth += self.onset + swung;
        (at, share)
    }

    /// Sets the laws of a site that acts by `share`.
    #[inline(always)]
    pub fn set_laws(&self, source: &SampleSite, share: T, site: &mut Site<T>) {
        let (rules, sign) = (&self.law.penalty, self.sign());
        // A sharp tip among fine samples needs more than one sample's area to be held.
        let width = self.sampled.thickness() * 0.5;
        let SurfacePoint { normal, mut weight, .. } = match source.spot {
            Spot::Sample(sample) => self.point(sample),
            Spot::Feature(..) => SurfacePoint {
                point: Vec3::zero(),
                normal: Vec3::zero(),
                weight: self.sampled.mean_weight().at_least(width * width),
            },
        };
        let [pressure, fade] = self.alignment(normal, site.normal.scaled(sign));
        let pressure =
            if matches!(source.role, Role::Cluster { .. }) { T::of(1.0) } else { pressure };
        (site.law, site.friction) = (self.law.normal, self.law.friction);
        if self.law.model != ContactModel::Penalty {
            let points = weight * pressure * share / (self.sampled.mean_weight() * SAMPLES_A_POINT);
            (site.law.stiffness, site.law.damping) =
                (site.law.stiffness * points, site.law.damping * points);
            return;
        }
        if let Surface::Rigid(.., Some(samples)) = self.sampled {
            let missing = 2 - samples.dimension;
            (0..missing).for_each(|_| weight = weight * rules.length_scale);
        }
        site.law.stiffness = site.law.stiffness * weight * pressure * share;
        // A guard has to be firm before it is through a thin part.
        site.law.smoothing = if matches!(source.role, Role::Guard(_)) {
            rules.smoothing.at_most(self.thickness() * 0.5)
        } else {
            rules.smoothing
        };
        site.law.dissipation = site.law.dissipation * fade;
        let friction = &mut site.friction;
        (friction.coefficient, friction.viscous) =
            (friction.coefficient * fade, friction.viscous * fade);
        friction.stiction_velocity =
            friction.stiction_velocity * (friction.infinitely_smooth * -0.5 + 1.0);
        if rules.friction_normal == FrictionNormal::Own && !normal.value().vanishes() {
            site.upright = normal;
        }
    }
}
