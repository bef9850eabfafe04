//! One body's samples against another's distance, in any scalar.

use super::Sample;
use crate::contact::{ContactLaw, ContactModel, PenaltyRules, smooth_step};
use crate::dynamics::model::Model;
use crate::dynamics::parameters::{Parameters, SoftParameters};
use crate::geometry::{Kind, Part, Placed, SoftSkin, SurfacePoint};
use crate::math::{Pose, Real, Vec3};

/// Where a pair's bodies are.
#[derive(Clone, Copy)]
pub struct Scenery<'a, T> {
    pub model: &'a Model,
    pub parameters: &'a Parameters<T>,
    pub bodies: [u32; 2],
    pub poses: [&'a Pose<T>; 2],
    /// Of all the model's nodes.
    pub positions: &'a [Vec3<T>],
    /// The nodes' velocities, and how long each body is moved on by them.
    pub lag: Option<(&'a [Vec3], [T; 2])>,
}

/// One side of a pass.
#[derive(Clone, Copy)]
pub enum Surface<'a, T> {
    Rigid(&'a Part<T>, Pose<T>),
    Soft(&'a SoftSkin, &'a SoftParameters<T>),
}

pub struct Pass<'a, T> {
    pub scenery: Scenery<'a, T>,
    pub parts: [u16; 2],
    pub reversed: bool,
    pub sampled: Surface<'a, T>,
    pub collider: Surface<'a, T>,
    pub law: ContactLaw<T>,
    pub onset: T,
}

impl<'a, T: Real> Scenery<'a, T> {
    /// A vertex of one side's body, which is soft.
    #[inline(always)]
    pub fn vertex(&self, side: usize, vertex: u32) -> Vec3<T> {
        let node = self.model.bodies[self.bodies[side] as usize].nodes.start + vertex as usize;
        match self.lag {
            Some((velocities, shifts)) => {
                self.positions[node] + Vec3::of(velocities[node]) * shifts[side]
            }
            None => self.positions[node],
        }
    }

    fn surface(&self, side: usize, part: u16) -> Surface<'a, T> {
        let body = self.bodies[side] as usize;
        let values = &self.parameters.bodies[body];
        if let Some((skin, soft)) =
            self.model.bodies[body].skin.as_deref().zip(values.soft.as_ref())
        {
            return Surface::Soft(skin, soft);
        }
        let part = &values.parts[usize::from(part)];
        Surface::Rigid(part, *part.placed(self.poses[side], &mut None).pose)
    }

    pub fn pass(&self, parts: [u16; 2], reversed: bool) -> Pass<'a, T> {
        let (own, theirs) = (usize::from(reversed), usize::from(!reversed));
        let (sampled, collider) =
            (self.surface(own, parts[own]), self.surface(theirs, parts[theirs]));
        let mut law = self.model.pass_law(self.parameters, self.bodies, reversed);
        if law.model != ContactModel::Penalty {
            law.penalty = PenaltyRules::plain();
        }
        let soft_on_rigid = matches!((sampled, collider), (Surface::Soft(..), Surface::Rigid(..)));
        let collides =
            self.parameters.bodies[self.bodies[own] as usize].law.collider && !sampled.is_cloud();
        let onset = law.penalty.onset(soft_on_rigid || !collides);
        Pass { scenery: *self, parts, reversed, sampled, collider, law, onset }
    }
}

impl<T: Real> Surface<'_, T> {
    #[inline(always)]
    pub fn placed(&self) -> Option<Placed<'_, T>> {
        if let Self::Rigid(part, pose) = self {
            Some(Placed { shape: &part.shape, pose })
        } else {
            None
        }
    }

    pub fn is_cloud(&self) -> bool {
        self.placed().is_some_and(|placed| placed.shape.kind == Kind::Cloud)
    }

    #[inline(always)]
    pub fn thickness(&self) -> T {
        match self {
            Self::Rigid(part, _) => part.shape.inradius,
            Self::Soft(_, soft) => soft.thickness,
        }
    }

    #[inline(always)]
    pub fn mean_weight(&self) -> T {
        match self {
            Self::Rigid(part, _) => {
                part.samples.as_ref().map_or(T::zero(), |samples| samples.mean_weight)
            }
            Self::Soft(_, soft) => soft.mean_weight,
        }
    }
}

impl<T: Real> Pass<'_, T> {
    /// A sample in the world frame. A vertex stands for about one triangle, and has no normal.
    #[inline(always)]
    pub fn point(&self, sample: Sample) -> SurfacePoint<T> {
        match &self.sampled {
            Surface::Rigid(part, pose) => {
                let samples = part.samples.as_ref().map_or(&[][..], |samples| &samples.points);
                let SurfacePoint { point, normal, weight } = samples[sample.index as usize];
                SurfacePoint {
                    point: pose.world_point(point),
                    normal: pose.rotation * normal,
                    weight,
                }
            }
            Surface::Soft(skin, soft) => {
                let vertex = |vertex: u32| self.scenery.vertex(self.reversed.into(), vertex);
                if sample.is_vertex {
                    return SurfacePoint {
                        point: vertex(sample.index),
                        normal: Vec3::zero(),
                        weight: soft.mean_weight * 3.0,
                    };
                }
                let ([a, b, c], weights) =
                    (skin.skin.corners(sample.index / 3, vertex), sample.carrier(&skin.skin).1);
                let (point, normal) = (
                    a + (b - a).scaled(weights.y) + (c - a).scaled(weights.z),
                    (b - a).cross(c - a).unit(),
                );
                SurfacePoint { point, normal, weight: soft.weights[sample.index as usize / 3] }
            }
        }
    }

    /// The collider's signed distance and its gradient, given the nearest face if it is soft.
    #[inline(always)]
    pub fn distance(&self, point: Vec3<T>, face: u32) -> (T, Vec3<T>) {
        match &self.collider {
            Surface::Rigid(part, pose) => {
                let (distance, normal) = part.shape.distance(pose.local_point(point));
                (distance, pose.rotation * normal)
            }
            Surface::Soft(skin, _) => skin.skin.distance(face, point, |vertex| {
                self.scenery.vertex((!self.reversed).into(), vertex)
            }),
        }
    }

    /// [`PenaltyRules::alignment`] of a sample's normal and the collider's.
    #[inline(always)]
    pub fn alignment(&self, own: Vec3<T>, theirs: Vec3<T>) -> [T; 2] {
        if own.value().vanishes() {
            [T::of(1.0); 2]
        } else {
            self.law.penalty.alignment(own.dot(theirs))
        }
    }

    /// Where a sample's force acts. Between rigid bodies that is on the collider, so that a patch is
    /// level and a ball can roll on it without slipping.
    #[inline(always)]
    pub fn foot(&self, point: Vec3<T>, distance: T, normal: Vec3<T>) -> Vec3<T> {
        match (self.sampled, self.collider) {
            (Surface::Rigid(..), Surface::Rigid(..)) => {
                point - normal * distance.at_most(self.onset)
            }
            _ => point,
        }
    }

    /// That of the thinner side.
    #[inline(always)]
    pub fn thickness(&self) -> T {
        self.sampled.thickness().at_most(self.collider.thickness())
    }

    /// How much deeper than its rival a guard starts to act. At twice that it acts in full.
    pub fn lead(&self) -> T {
        self.thickness() * 0.01 + self.law.penalty.smoothing.at_most(self.thickness()) * 0.1
    }

    /// A sample's distance as a rival. One that is near the middle of the collider is about to lose
    /// its hold, so it counts as no deeper.
    pub fn rivalry(&self, sample: Sample) -> T {
        let distance = self.distance(self.point(sample).point, sample.face).0;
        let thickness = self.collider.thickness();
        if thickness.value().is_finite() { distance.at_least(thickness * -0.5) } else { distance }
    }

    /// How far a guard at this distance acts.
    pub fn guard_share(&self, distance: T, rivalry: Option<T>) -> T {
        rivalry.map_or(T::of(1.0), |rivalry| smooth_step((rivalry - distance) / self.lead() - 1.0))
    }
}
