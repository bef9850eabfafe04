//! The six coordinates of a joint, and how they change with its bodies' velocities.
//!
//! Each body carries a frame at the anchor, with z along the joint's axis, and the two start alike.
//! Coordinates 0 to 2 are the child's anchor in the parent's frame, 3 and 4 the tilt of the child's
//! axis, and 5 its angle about the parent's. Every type of joint holds some of these at zero.

use std::f64::consts::TAU;

use super::row::Wide;
use crate::math::{Lanes, Mat3, Quat, Real, Scalar, Vec3, whole};

/// The coordinates along the axis and about it.
pub const SLIDE: usize = 2;
pub const TURN: usize = 5;

/// A vector for each of a joint's nodes: the parent's velocity and spin, then the child's.
pub type Nodal<T = f64> = [Vec3<T>; 4];
/// A number for each coordinate: the three lengths, then the three angles.
pub type Six<T = f64> = [T; 6];

#[inline(always)]
pub fn join<T>(a: Vec3<T>, b: Vec3<T>) -> Six<T> {
    [a.x, a.y, a.z, b.x, b.y, b.z]
}

/// The lengths' part and the angles'.
#[inline(always)]
pub fn halves<T: Copy>([a, b, c, d, e, f]: Six<T>) -> [Vec3<T>; 2] {
    [Vec3::new(a, b, c), Vec3::new(d, e, f)]
}

/// A joint at the base of a stage, with the parent first.
#[derive(Clone, Copy, Debug)]
pub struct Mounting<T> {
    pub nodes: [u32; 4],
    /// The velocities of the nodes that are no unknowns.
    pub known: Nodal<T>,
    /// From the parent's centre of mass to the child's.
    pub offset: Vec3<T>,
    pub frames: [Quat<T>; 2],
    /// From each centre of mass to the anchor, in that body's frame of the joint.
    pub arms: [Vec3<T>; 2],
    /// The angle, to within half a turn, so that whole turns count. Without it, a small angle's sine will do.
    pub near_angle: Option<f64>,
}

/// A joint after its bodies have moved on at some velocities.
#[derive(Clone, Copy, Debug)]
pub struct Posture<T = f64> {
    pub velocities: Nodal<T>,
    time: f64,
    /// The columns are the axes of the parent's frame.
    pub axes: Mat3<T>,
    /// From each centre of mass to the child's anchor, where the joint's force acts on both.
    pub arms: [Vec3<T>; 2],
    /// The child's frame in the parent's.
    pub relative: Quat<T>,
    pub coordinates: Six<T>,
}

#[inline(always)]
fn angle_near<T: Real>(relative: Quat<T>, near: f64) -> T {
    let angle = relative.v.z.atan2(relative.w) * 2.0;
    angle + ((near - angle.value()) / TAU).round() * TAU
}

impl<T: Real> Mounting<T> {
    #[inline(always)]
    pub fn gather(&self, values: &[Vec3<T>]) -> Nodal<T> {
        let read = |k: usize| values.get(self.nodes[k] as usize).copied().unwrap_or(self.known[k]);
        [read(0), read(1), read(2), read(3)]
    }

    #[inline(always)]
    pub fn scatter<U: Scalar>(&self, shares: Nodal<U>, sums: &mut [Vec3<U>]) {
        for (node, share) in self.nodes.into_iter().zip(shares) {
            if let Some(sum) = sums.get_mut(node as usize) {
                *sum += share;
            }
        }
    }

    #[inline(always)]
    pub fn after(&self, velocities: Nodal<T>, time: f64) -> Posture<T> {
        let [parent, child] = [
            Quat::from_rotation_vector(velocities[1].scaled(time)) * self.frames[0],
            Quat::from_rotation_vector(velocities[3].scaled(time)) * self.frames[1],
        ];
        let (axes, own_arm) = (parent.matrix(), child.rotate(self.arms[1]));
        let arm = self.offset + (velocities[2] - velocities[0]).scaled(time) + own_arm;
        let relative = parent.inverse() * child;
        let (w, Vec3 { x, y, z }) = (relative.w, relative.v);
        let angle = self.near_angle.map_or(w * z * 2.0, |near| angle_near(relative, near));
        let coordinates = join(
            axes.transpose_times(arm) - self.arms[0],
            Vec3::new((w * x - y * z) * 2.0, (w * y + x * z) * 2.0, angle),
        );
        Posture { velocities, time, axes, arms: [arm, own_arm], relative, coordinates }
    }
}

impl<T: Real> Posture<T> {
    /// The child's velocity at its anchor and its spin, less the parent's, in the world's axes.
    #[inline(always)]
    fn slip(&self, [v, spin, own_v, own_spin]: &Nodal<T>) -> [Vec3<T>; 2] {
        [*own_v + own_spin.cross(self.arms[1]) - *v - spin.cross(self.arms[0]), *own_spin - *spin]
    }

    /// The same in the parent's frame.
    #[inline(always)]
    pub fn rates(&self, velocities: &Nodal<T>) -> Six<T> {
        let [linear, angular] = self.slip(velocities);
        join(self.axes.transpose_times(linear), self.axes.transpose_times(angular))
    }

    /// The transpose of [`rates`](Self::rates): what loads on the coordinates put on the nodes.
    #[inline(always)]
    pub fn spread(&self, loads: Six<T>) -> Nodal<T> {
        spread_between(self.arms, self.wrench(loads))
    }

    /// Loads on the coordinates as a force and a torque in the world's axes.
    #[inline(always)]
    pub fn wrench(&self, loads: Six<T>) -> [Vec3<T>; 2] {
        let [force, torque] = halves(loads);
        [self.axes * force, self.axes * torque]
    }
}

#[inline(always)]
pub fn spread_between<T: Scalar>(arms: [Vec3<T>; 2], [force, torque]: [Vec3<T>; 2]) -> Nodal<T> {
    [-force, -(arms[0].cross(force) + torque), force, arms[1].cross(force) + torque]
}

impl Posture {
    #[inline(always)]
    pub fn axis(&self, coordinate: usize) -> Vec3 {
        self.axes.transpose().0[if coordinate < 3 { coordinate } else { coordinate - 3 }]
    }

    /// The angle about the axis that is within half a turn of `near`.
    #[inline(always)]
    pub fn angle_near(&self, near: f64) -> f64 {
        angle_near(self.relative, near)
    }

    /// About the speed of the fastest of the bodies' points, and that over `length`.
    #[inline(always)]
    pub fn speed(&self, length: f64) -> [f64; 2] {
        let [v, spin, own_v, own_spin] = self.velocities;
        let speed = v.max_abs() + own_v.max_abs() + (spin.max_abs() + own_spin.max_abs()) * length;
        [speed, speed / length]
    }

    /// The derivative of one coordinate's rate by the velocities, with the posture held.
    #[inline(always)]
    pub fn direction(&self, coordinate: usize) -> Wide {
        let axis = Vec3::of(self.axis(coordinate));
        if coordinate >= 3 {
            return axis * Lanes([0.0, -1.0, 0.0, 1.0]);
        }
        let arms = Vec3::from_lanes([Vec3::zero(), -self.arms[0], Vec3::zero(), self.arms[1]]);
        axis * Lanes([-1.0, 0.0, 1.0, 0.0]) + arms.cross(axis)
    }

    /// The derivative of the same rate by the bodies' displacements and turns.
    #[inline(always)]
    pub fn bending(&self, coordinate: usize) -> Wide {
        let (axis, zero) = (self.axis(coordinate), Vec3::zero());
        let [linear, angular] = self.slip(&self.velocities);
        if coordinate >= 3 {
            return Vec3::from_lanes([zero, axis.cross(angular), zero, zero]);
        }
        let carried = axis.cross(self.velocities[1]);
        Vec3::from_lanes([
            carried,
            axis.cross(linear),
            -carried,
            self.arms[1].cross(axis.cross(angular)),
        ])
    }

    /// For each node, the derivative of its displacement or turn by its velocity or spin: the time, and
    /// for a spin the left Jacobian of exp.
    #[inline(always)]
    pub fn turnings(&self) -> Mat3<Lanes> {
        let turn =
            Vec3::from_lanes([Vec3::zero(), self.velocities[1], Vec3::zero(), self.velocities[3]])
                .scaled(self.time);
        let square = turn.norm_squared();
        let mut first = (square * (1.0 / 720.0) - 1.0 / 24.0) * square + 0.5;
        let mut second = (square * (1.0 / 5040.0) - 1.0 / 120.0) * square + 1.0 / 6.0;
        for lane in [1, 3].into_iter().filter(|&lane| square.0[lane] > 1e-3) {
            let (square, angle) = (square.0[lane], square.0[lane].sqrt());
            (first.0[lane], second.0[lane]) =
                ((1.0 - angle.cos()) / square, (angle - angle.sin()) / (square * angle));
        }
        let (first, second) = whole((first * self.time, second * self.time));
        Mat3::uniform(-(second * square) + self.time)
            + Mat3::skew(turn * first)
            + Mat3::outer(turn * second, turn)
    }
}
