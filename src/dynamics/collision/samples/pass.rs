//! One body's samples against another's distance, in any scalar.

use super::Sample;
use crate::contact::{ContactLaw, ContactModel, PenaltyRules, smooth_step};
use crate::dynamics::model::Model;
use crate::dynamics::model::parameters::{Parameters, SoftParameters};
use crate::geometry::{Kind, Placed, Samples, Shape, SoftSkin, SurfacePoint};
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
    pub velocities: &'a [Vec3<T>],
    /// The time that the bodies will still travel.
    pub travel: f64,
    /// The nodes' velocities, and how long each body is moved on by them.
    pub lag: Option<(&'a [Vec3], [T; 2])>,
}

/// One side of a pass.
#[derive(Clone, Copy)]
pub enum Surface<'a, T> {
    /// With its samples or, against a soft body, its guards.
    Rigid(&'a Shape<T>, Pose<T>, Option<&'a Samples<T>>),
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
    /// Whether a rigid shape's guards are sampled, against a soft body that has a pass of its own.
    pub of_guards: bool,
    /// Geometry is linearised about where the step will end, or rolling would be braked. So rigid samples
    /// are already turned by this rotation vector, and soft ones shifted against a rolling collider.
    turn: Vec3<T>,
    shift: Vec3<T>,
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

    fn surface(&self, side: usize, part: u16, turn: Vec3<T>, guards: bool) -> Surface<'a, T> {
        let body = self.bodies[side] as usize;
        let values = &self.parameters.bodies[body];
        if let Some((skin, soft)) =
            self.model.bodies[body].skin.as_deref().zip(values.soft.as_ref())
        {
            return Surface::Soft(skin, soft);
        }
        let part = &values.parts[usize::from(part)];
        let pose = if turn.vanishes() {
            *self.poses[side]
        } else {
            self.poses[side].advanced([Vec3::zero(), turn], 1.0)
        };
        let samples = if guards { &part.guards } else { &part.samples };
        Surface::Rigid(&part.shape, *part.placed(&pose, &mut None).pose, samples.as_deref())
    }

    pub fn pass(&self, parts: [u16; 2], reversed: bool) -> Pass<'a, T> {
        let (own, theirs) = (usize::from(reversed), usize::from(!reversed));
        let layouts = self.bodies.map(|body| &self.model.bodies[body as usize]);
        let travelled = |side: usize, node: usize| {
            self.velocities[layouts[side].nodes.start + node].scaled(self.travel)
        };
        let (zero, soft) = (Vec3::zero(), [own, theirs].map(|side| layouts[side].skin.is_some()));
        let other = self.parameters.bodies[self.bodies[theirs] as usize]
            .parts
            .get(usize::from(parts[theirs]));
        let kind = other.map(|part| part.shape.kind);
        let (turn, shift) = match (soft, kind) {
            ([false, false], Some(Kind::Sphere)) => (travelled(own, 1), zero),
            ([false, false], _) => (travelled(own, 1) - travelled(theirs, 1), zero),
            ([true, false], Some(Kind::Sphere | Kind::Capsule | Kind::Cone))
                if layouts[theirs].kind.is_dynamic() =>
            {
                let (way, most) = (
                    travelled(theirs, 0),
                    other.map_or(T::zero(), |part| part.shape.inradius * 0.25),
                );
                (zero, way * -(most / way.norm().at_least(most)))
            }
            _ => (zero, zero),
        };
        let mut law = *self.model.pass_law(self.parameters, self.bodies, reversed);
        let values = &self.parameters.bodies[self.bodies[own] as usize];
        let is_cloud = values
            .parts
            .get(usize::from(parts[own]))
            .is_some_and(|part| part.shape.kind == Kind::Cloud);
        let collides = law.model != ContactModel::Penalty || (values.law.collider && !is_cloud);
        if law.model != ContactModel::Penalty {
            law.penalty = PenaltyRules::plain();
        }
        let of_guards = soft == [false, true] && collides;
        let (sampled, collider) = (
            self.surface(own, parts[own], turn, of_guards),
            self.surface(theirs, parts[theirs], zero, false),
        );
        // The pressure has to be firm before a sample is halfway through a thin collider.
        if collider.thickness().value().is_finite() {
            law.penalty.smoothing = law.penalty.smoothing.at_most(collider.thickness() * 0.5);
        }
        let onset = law.penalty.onset(soft == [true, false] || !collides);
        Pass {
            scenery: *self,
            parts,
            reversed,
            sampled,
            collider,
            law,
            onset,
            of_guards,
            turn,
            shift,
        }
    }
}

impl<T: Real> Surface<'_, T> {
    #[inline(always)]
    pub fn placed(&self) -> Option<Placed<'_, T>> {
        if let Self::Rigid(shape, pose, _) = self { Some(Placed { shape, pose }) } else { None }
    }

    pub fn is_round(&self) -> bool {
        self.placed().is_some_and(|placed| {
            matches!(placed.shape.kind, Kind::Sphere | Kind::Capsule | Kind::Ellipsoid)
        })
    }

    pub fn is_cloud(&self) -> bool {
        self.placed().is_some_and(|placed| placed.shape.kind == Kind::Cloud)
    }

    #[inline(always)]
    pub fn thickness(&self) -> T {
        match self {
            Self::Rigid(shape, ..) => shape.inradius,
            Self::Soft(_, soft) => soft.thickness,
        }
    }

    #[inline(always)]
    pub fn mean_weight(&self) -> T {
        match self {
            Self::Rigid(.., samples) => samples.map_or(T::zero(), |samples| samples.mean_weight),
            Self::Soft(_, soft) => soft.mean_weight,
        }
    }
}

impl<T: Real> Pass<'_, T> {
    /// A sample in the world frame. A vertex stands for about one triangle, and has no normal.
    #[inline(always)]
    pub fn point(&self, sample: Sample) -> SurfacePoint<T> {
        match &self.sampled {
            Surface::Rigid(_, pose, samples) => {
                let samples = samples.map_or(&[][..], |samples| &samples.points);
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
                        point: vertex(sample.index) + self.shift,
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
                SurfacePoint {
                    point: point + self.shift,
                    normal,
                    weight: soft.weights[sample.index as usize / 3],
                }
            }
        }
    }

    /// How far the turn or the shift has already moved a sample.
    #[inline(always)]
    pub fn swing(&self, point: Vec3<T>) -> Vec3<T> {
        self.turn.cross(point - self.scenery.poses[usize::from(self.reversed)].origin) + self.shift
    }

    /// Turns the collider's normal into the pair's, and the pair's velocity into the sample's.
    #[inline(always)]
    pub fn sign(&self) -> f64 {
        if self.reversed { -1.0 } else { 1.0 }
    }

    /// The collider's signed distance and its gradient, given the nearest face if it is soft.
    #[inline(always)]
    pub fn distance(&self, point: Vec3<T>, face: u32) -> (T, Vec3<T>) {
        match &self.collider {
            Surface::Rigid(shape, pose, _) => {
                let (distance, normal) = shape.distance(pose.local_point(point));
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
    pub fn handicap(&self) -> T {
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
        rivalry
            .map_or(T::of(1.0), |rivalry| smooth_step((rivalry - distance) / self.handicap() - 1.0))
    }
}
