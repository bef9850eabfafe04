//! Finds the patch of two parts, and turns it into touches.
//!
//! A patch is found where the bodies' velocities will have taken them by the end of the stage, and
//! its springs stand in for it near there. So a patch is there ahead of touch, and a steady roll or
//! slide is exact. A solution that strays from those velocities is solved again: see [`passes`](crate::dynamics::stage::passes).

use super::temper::Temper;
use super::touch::{Source, Touch};
use crate::contact::{ContactLaw, ContactModel, SiteId, Spring, Springs};
use crate::dynamics::model::Model;
use crate::dynamics::model::parameters::Parameters;
use crate::dynamics::model::units::Units;
use crate::geometry::patch::{Clue, Overlap, Patch, Solid};
use crate::math::{Pose, Real, Vec3, vectorised};

/// A fast pair is followed through the stage in moves of this share of the compliant part's thickness,
/// until it is as deep as that. Otherwise it could be found beyond a thin wall.
const STRIDE: f64 = 0.25;
const MOST_STRIDES: f64 = 65536.0;
/// Strides within a known gap, or known to be shallow, are passed over. Gaps are looked for over this many.
const FARSIGHT: f64 = 8.0;

/// What a touch of a patch keeps of its spring.
#[derive(Clone, Copy, Debug)]
pub struct PatchSite {
    pub id: SiteId,
    pub clue: Clue,
    /// k of its law, k xⁿ.
    pub factor: f64,
    /// Its depth over the linear spring's, at the same force.
    pub stretch: f64,
    /// How much deeper the parts overlap than the spring is pressed.
    pub excess: f64,
    /// How long the bodies moved on from the stage's poses before the patch was found.
    pub shift: f64,
}

impl PatchSite {
    /// The factor on its law's exponent, with which a stretched spring keeps its stiffness.
    #[inline(always)]
    pub fn power(&self) -> f64 {
        self.stretch.max(1.0)
    }
}

/// One part of each of two bodies, in motion.
pub struct Approach<'a, T> {
    pub parameters: &'a Parameters<T>,
    pub law: &'a ContactLaw<T>,
    pub bodies: [u32; 2],
    pub parts: [u16; 2],
    pub poses: [&'a Pose<T>; 2],
    /// Each body's velocity and spin.
    pub twists: [[Vec3<T>; 2]; 2],
}

impl<'a, T: Real> Approach<'a, T> {
    /// The two parts after the bodies have moved on for `shift`.
    #[inline(always)]
    pub fn overlap(&self, shift: f64) -> Option<Overlap<'a, T>> {
        let solid = |side: usize| {
            let body = &self.parameters.bodies[self.bodies[side] as usize];
            let part = &body.parts[usize::from(self.parts[side])];
            let still = shift == 0.0
                || (self.twists[side][0].vanishes() && self.twists[side][1].vanishes());
            let pose = if still {
                *self.poses[side]
            } else {
                self.poses[side].advanced(self.twists[side], shift)
            };
            let pose = part.offset.as_ref().map_or(pose, |offset| pose.carrying(offset));
            Solid { shape: &part.shape, pose, modulus: self.law.modulus_of(&body.law, &part.shape) }
        };
        Overlap::new([solid(0), solid(1)])
    }

    /// A spring's depth and its law's factor, for the same force at `stretch` times the depth.
    ///
    /// Under `volume` that force is the linear one times the mean depth to the power n − 1. K xⁿ is a
    /// force only with x in a set unit, and MotionSolve's values are for millimetres.
    #[inline(always)]
    pub fn stretched(&self, spring: &Spring<T>, stretch: f64, units: &Units) -> (T, T) {
        let (depth, mut exponent) = (spring.at.depth * stretch, T::of(1.0));
        let mut factor = spring.stiffness * stretch.recip();
        if self.law.model == ContactModel::Volume {
            exponent = self.law.normal.exponent;
            factor = factor
                * (spring.weight * (stretch * units.millimetre()).recip()).pow(exponent - 1.0);
        }
        if stretch > 1.0 {
            factor = factor * depth.pow(exponent * (1.0 - stretch));
        }
        (depth, factor)
    }
}

/// What a search saw of two parts that may touch.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub bodies: [u32; 2],
    /// The patch's force over its stiffness. If there is none, minus a lower bound on the gap.
    pub depth: f64,
}

/// How to look for patches.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// The time that the bodies will still travel, and the whole stage's.
    pub travel: f64,
    pub step: f64,
    /// A bound on the pair's relative speed.
    pub speed: f64,
    pub margin: f64,
    pub temper: Temper,
}

#[derive(Clone, Debug, Default)]
pub struct PatchFinder {
    patch: Patch,
    springs: Springs,
}

impl PatchFinder {
    /// Adds the touches of two parts. `before` are those of the state before.
    #[inline(never)]
    pub fn find(
        &mut self,
        approach: &Approach<f64>,
        model: &Model,
        outlook: Outlook,
        before: &[Touch],
        touches: &mut Vec<Touch>,
    ) -> Option<Sighting> {
        let (&Approach { bodies, parts, .. }, Self { patch, springs }) = (approach, self);
        let (mut overlap, mut shift) = (approach.overlap(outlook.travel)?, outlook.travel);
        let (stride, clue) = (STRIDE * overlap.thickness(), clue_in(before, bodies, parts));
        let strides =
            (outlook.speed * outlook.step / stride).clamp(1.0, MOST_STRIDES).ceil() as u32;
        let strides = strides.next_power_of_two();
        let (length, mut left) = (outlook.speed * outlook.step / f64::from(strides), strides - 1);
        // In the world: that of the last patch on the way.
        let mut normal = None;
        let penetration = loop {
            if strides > 1 {
                shift = outlook.travel - outlook.step * f64::from(left) / f64::from(strides);
                overlap = approach.overlap(shift)?;
            }
            if left > 0
                && let Some(normal) = normal
            {
                let room =
                    stride - overlap.depth_along(overlap.frame.rotation.transpose_times(normal));
                if room > 0.0 {
                    left -= ((room / length) as u32).clamp(1, left);
                    continue;
                }
            }
            let margin =
                if left == 0 { outlook.margin } else { outlook.margin.min(FARSIGHT * length) };
            patch.find(&overlap, clue, margin);
            let penetration = patch.penetration(&overlap);
            if penetration > stride || left == 0 {
                break penetration;
            }
            normal = patch.normal(&overlap).map(|normal| overlap.frame.rotation * normal);
            let clear = if patch.tiles.is_empty() { (patch.gap / length) as u32 } else { 0 };
            left -= clear.clamp(1, left);
        };
        vectorised(
            #[inline(always)]
            || springs.measure(patch, &overlap, model.pattern()),
        );

        let (mut force, mut total) = (0.0, 0.0);
        for spring @ &Spring { id, mut at, stiffness, .. } in &springs.list {
            (force, total) = (force + stiffness * at.depth, total + stiffness);
            let stretch = outlook.temper.stretch(at.depth, penetration);
            let (depth, factor) = approach.stretched(spring, stretch, &model.units);
            at.depth = depth;
            let (clue, excess) = (patch.clue, penetration - depth);
            let source = Source::Patch(PatchSite { id, clue, factor, stretch, excess, shift });
            touches.push(Touch::new(bodies, parts, source, at));
        }
        let depth = if total > 0.0 {
            force / total
        } else {
            -patch.gap * f64::from(patch.tiles.is_empty())
        };
        Some(Sighting { bodies, depth })
    }
}

/// What the patch of two parts among some touches hands on.
#[inline]
pub fn clue_in(touches: &[Touch], bodies: [u32; 2], parts: [u16; 2]) -> Clue {
    let first = touches.partition_point(|touch| (touch.bodies, touch.parts) < (bodies, parts));
    match touches.get(first).filter(|touch| (touch.bodies, touch.parts) == (bodies, parts)) {
        Some(Touch { source: Source::Patch(site), .. }) => site.clue,
        _ => Clue::None,
    }
}

/// The springs of a patch that a touch is of, measured again in another scalar.
#[inline(never)]
pub fn remeasure<T: Real>(
    model: &Model,
    approach: &Approach<T>,
    site: &PatchSite,
) -> Vec<Spring<T>> {
    let (mut patch, mut springs) = (Patch::default(), Springs::default());
    let (poses, law) =
        (approach.poses.map(Pose::value), model.law(&model.parameters, approach.bodies));
    let plain = Approach {
        parameters: &model.parameters,
        law: &law,
        bodies: approach.bodies,
        parts: approach.parts,
        poses: [&poses[0], &poses[1]],
        twists: approach.twists.map(|twist| twist.map(Vec3::value)),
    };
    if let (Some(plain), Some(overlap)) = (plain.overlap(site.shift), approach.overlap(site.shift))
    {
        patch.find(&plain, site.clue, 0.0);
        springs.remeasure(&patch, &plain, &overlap, model.pattern());
    }
    springs.list
}
