//! A model's joints, and what a state keeps of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Model;
use super::parameters::Parameters;
use crate::dynamics::state::Motion;
use crate::energy::{Joints, Mounting, Role, Row, SLIDE, Six, TURN};
use crate::math::{NO_NODE, Quat, Real, Scalar, Vec3};

/// A gap under this share of a body's size counts as closed.
pub const CLOSED: f64 = 1e-9;
/// A speed that covers under this share of it in the scene's step counts as none.
pub const STEADY: f64 = 1e-7;

/// A handle to one joint of a scene, like a [`BodyId`](crate::dynamics::BodyId).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JointId(pub(crate) usize);

/// What a joint lets its child do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum JointKind {
    /// Nothing.
    #[serde(alias = "weld")]
    Fixed,
    /// Turn about the axis.
    #[serde(alias = "hinge")]
    Revolute,
    /// Slide along the axis.
    #[serde(alias = "slide", alias = "translational")]
    Prismatic,
    /// Turn about the anchor.
    #[serde(alias = "spherical")]
    Ball,
    /// Slide across the axis, and turn about it.
    Planar,
}

impl JointKind {
    /// The coordinates that are free, and those that are held.
    #[inline(always)]
    pub(crate) fn coordinates(self) -> [&'static [usize]; 2] {
        match self {
            Self::Fixed => [&[], &[0, 1, 2, 3, 4, 5]],
            Self::Revolute => [&[TURN], &[0, 1, 2, 3, 4]],
            Self::Prismatic => [&[SLIDE], &[0, 1, 3, 4, 5]],
            Self::Ball => [&[3, 4, 5], &[0, 1, 2]],
            Self::Planar => [&[0, 1, TURN], &[2, 3, 4]],
        }
    }
}

/// What stays the same about a joint. A soft vertex is attached by a ball joint without a name.
#[derive(Clone, Debug)]
pub struct JointLayout {
    pub name: String,
    pub kind: JointKind,
    /// The parent, unless that is the world, and the child.
    pub bodies: [Option<usize>; 2],
    pub vertex: Option<u32>,
    /// Whether it has damping, or a sensitivity to that.
    pub damped: bool,
    /// Of the mechanism: its mass, and whether it has a loop.
    pub mass: f64,
    pub looped: bool,
    /// About the size of the two bodies.
    pub length: f64,
}

impl JointLayout {
    #[inline(always)]
    pub fn moving<'a>(&self, model: &'a Model) -> impl Iterator<Item = usize> + use<'a> {
        self.bodies.into_iter().flatten().filter(|&body| model.bodies[body].kind.is_dynamic())
    }

    /// The distance that a unit of a coordinate stands for.
    #[inline(always)]
    pub fn lever(&self, coordinate: usize) -> f64 {
        if coordinate < 3 { 1.0 } else { self.length }
    }
}

#[derive(Debug)]
pub struct JointParameters<T> {
    /// The joint's frame in each body's, and the anchor from that body's centre of mass in the joint's.
    pub frames: [Quat<T>; 2],
    pub arms: [Vec3<T>; 2],
    pub damping: T,
    pub friction: Option<T>,
    /// What users' coordinate is at the start. The limits and the targets here count from that.
    pub start: T,
    pub limits: Option<[T; 2]>,
    pub drive: Option<DriveParameters<T>>,
    /// Of an attached vertex that is not held exactly.
    pub stiffness: Option<T>,
}

#[derive(Debug)]
pub struct DriveParameters<T> {
    /// Times and values.
    pub targets: Vec<(f64, T)>,
    /// The stiffness and the damping. Without them the drive is exact.
    pub gains: Option<[T; 2]>,
    pub max_force: Option<T>,
}

impl<T: Real> DriveParameters<T> {
    /// The target and its rate. It waits at the first and stays at the last.
    #[inline(always)]
    pub fn target(&self, time: f64) -> (T, T) {
        let next = self.targets.partition_point(|key| key.0 <= time);
        let (start, from) = self.targets[next.saturating_sub(1)];
        let rate = match self.targets.get(next) {
            Some(&(end, to)) if next > 0 => (to - from) * (end - start).recip(),
            _ => T::zero(),
        };
        (from + rate * (time - start), rate)
    }
}

/// What a state keeps of a joint. Loads are on the parent, in its frame of the joint.
#[derive(Clone, Copy, Debug)]
pub struct JointMemory<T> {
    /// On each coordinate, and the drive's and the limits' parts of that.
    pub loads: Six<T>,
    pub drive: T,
    pub limit: T,
    /// With whole turns.
    pub angle: f64,
    /// [`Joints::boost`] as it ended.
    pub boost: f64,
}

impl<T: Scalar> JointMemory<T> {
    #[inline(always)]
    pub fn unloaded(angle: f64, boost: f64) -> Self {
        Self { loads: [T::zero(); 6], drive: T::zero(), limit: T::zero(), angle, boost }
    }

    #[inline(always)]
    pub fn add(&mut self, row: &Row<f64>, load: T) {
        self.loads[row.coordinate] += load;
        match row.role {
            Role::Drive => self.drive += load,
            Role::Limit => self.limit += load,
            _ => {}
        }
    }

    pub fn numbers(&mut self) -> impl Iterator<Item = &mut T> {
        self.loads.iter_mut().chain([&mut self.drive, &mut self.limit])
    }
}

impl Model {
    /// Whether a rate of a revolute or prismatic joint is more than a trembling.
    pub(in crate::dynamics) fn is_brisk(&self, joint: usize, rate: f64) -> bool {
        let layout = &self.joints[joint];
        rate.abs() * layout.lever(layout.kind.coordinates()[0][0]) * self.settings.step
            > STEADY * layout.length
    }

    /// The bodies of a joint that would turn so far in a step that its whole turns could not be counted.
    #[inline]
    pub(in crate::dynamics) fn overspun(
        &self,
        motion: &Motion<f64>,
        step: f64,
    ) -> Option<Vec<usize>> {
        let spin = |body: Option<usize>| {
            body.map_or(Vec3::zero(), |body| motion.velocities[self.bodies[body].nodes.start + 1])
        };
        let mut turning = self
            .joints
            .iter()
            .filter(|joint| matches!(joint.kind, JointKind::Revolute | JointKind::Planar));
        let fast = turning.find(|joint| {
            (spin(joint.bodies[1]) - spin(joint.bodies[0])).norm_squared() * step * step > 4.0
        })?;
        Some(fast.moving(self).collect())
    }

    /// A joint between the model's own nodes, with its bodies at `motion`.
    #[inline(always)]
    pub(in crate::dynamics) fn mounting<T: Real>(
        &self,
        parameters: &Parameters<T>,
        motion: &Motion<T>,
        joint: usize,
    ) -> Mounting<T> {
        let (layout, values) = (&self.joints[joint], &parameters.joints[joint]);
        let (mut nodes, mut frames, mut centres) = ([NO_NODE; 4], values.frames, [Vec3::zero(); 2]);
        for (side, body) in layout.bodies.into_iter().enumerate() {
            let Some(body) = body else { continue };
            let first = self.bodies[body].nodes.start as u32;
            if let Some(vertex) = layout.vertex.filter(|_| side == 1) {
                nodes[2] = first + vertex;
            } else {
                (nodes[2 * side], nodes[2 * side + 1]) = (first, first + 1);
                frames[side] = motion.orientations[body] * frames[side];
            }
            centres[side] = motion.positions[nodes[2 * side] as usize];
        }
        let (offset, near_angle) = (centres[1] - centres[0], Some(motion.joints[joint].angle));
        Mounting { nodes, known: [Vec3::zero(); 4], offset, frames, arms: values.arms, near_angle }
    }
}

/// What a state keeps of a joint that is solved.
#[inline(always)]
pub fn remember(
    joints: &Joints,
    joint: usize,
    before: &JointMemory<f64>,
    step: f64,
) -> JointMemory<f64> {
    let mut memory =
        JointMemory::unloaded(joints.posture(joint).angle_near(before.angle), joints.boost);
    for (row, gradient) in joints.gradients(joint) {
        memory.add(row, gradient * step.recip());
    }
    memory
}
