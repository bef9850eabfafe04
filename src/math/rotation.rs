use std::ops::Mul;

use super::{Mat3, Real, Vec3};

/// A rotation as a unit quaternion, from the body's frame to the world's.
///
/// Its exponential and logarithm are series near zero, so that derivatives survive there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quat<T = f64> {
    /// The scalar part.
    pub w: T,
    /// The vector part.
    pub v: Vec3<T>,
}

impl<T: Real> Quat<T> {
    /// No rotation.
    pub fn identity() -> Self {
        Self { w: T::of(1.0), v: Vec3::zero() }
    }

    /// From `[w, x, y, z]`, as given.
    #[inline(always)]
    pub fn from_array([w, x, y, z]: [T; 4]) -> Self {
        Self { w, v: Vec3::new(x, y, z) }
    }

    /// As `[w, x, y, z]`.
    #[inline(always)]
    pub fn to_array(self) -> [T; 4] {
        [self.w, self.v.x, self.v.y, self.v.z]
    }

    /// A constant rotation.
    pub fn of(q: Quat) -> Self {
        Self { w: T::of(q.w), v: Vec3::of(q.v) }
    }

    /// The rotation about `turn` by its length in radians.
    #[inline(always)]
    pub fn from_rotation_vector(turn: Vec3<T>) -> Self {
        let s = turn.norm_squared() * 0.25;
        if s.value() < 1e-3 {
            // Series in s = (angle/2)², exact to rounding in this range.
            let cos = ((s * (-1.0 / 720.0) + 1.0 / 24.0) * s - 0.5) * s + 1.0;
            let half_sinc = ((s * (-1.0 / 10080.0) + 1.0 / 240.0) * s - 1.0 / 12.0) * s + 0.5;
            return Self { w: cos, v: turn * half_sinc };
        }
        let half = s.sqrt();
        let (sin, cos) = half.sin_cos();
        Self { w: cos, v: turn * (sin * 0.5 / half) }
    }

    /// The axis times the angle, the shorter way round.
    pub fn rotation_vector(self) -> Vec3<T> {
        let (w, v) = if self.w.value() < 0.0 { (-self.w, -self.v) } else { (self.w, self.v) };
        let s = v.norm_squared();
        if s.value() < 1e-8 {
            return v * (s * (1.0 / 3.0) + 2.0);
        }
        let sin = s.sqrt();
        v * (sin.atan2(w) * 2.0 / sin)
    }

    /// The opposite rotation.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { w: self.w, v: -self.v }
    }

    /// The same rotation with unit length.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        let factor = (self.w * self.w + self.v.norm_squared()).sqrt().recip();
        Self { w: self.w * factor, v: self.v * factor }
    }

    /// This rotation, and then a turn about a world axis.
    #[inline(always)]
    pub fn turned(self, turn: Vec3<T>) -> Self {
        let q = Self::from_rotation_vector(turn) * self;
        // One Newton step for 1/|q| keeps rounding from building up.
        let factor = 1.5 - 0.5 * (q.w.value() * q.w.value() + q.v.value().norm_squared());
        Self { w: q.w * factor, v: q.v.scaled(factor) }
    }

    /// A vector, turned by this rotation.
    #[inline(always)]
    pub fn rotate(self, vector: Vec3<T>) -> Vec3<T> {
        let twice = self.v.cross(vector).scaled(2.0);
        vector + twice * self.w + self.v.cross(twice)
    }

    /// The rotation matrix.
    #[inline(always)]
    pub fn matrix(self) -> Mat3<T> {
        let Vec3 { x, y, z } = self.v;
        let (xs, ys, zs) = (self.v * (x * 2.0), self.v * (y * 2.0), z * z * 2.0);
        let ws = self.v * (self.w * 2.0);
        Mat3([
            Vec3::new(-(ys.y + zs) + 1.0, xs.y - ws.z, xs.z + ws.y),
            Vec3::new(xs.y + ws.z, -(xs.x + zs) + 1.0, ys.z - ws.x),
            Vec3::new(xs.z - ws.y, ys.z + ws.x, -(xs.x + ys.y) + 1.0),
        ])
    }

    /// The value, without derivatives.
    pub fn value(self) -> Quat {
        Quat { w: self.w.value(), v: self.v.value() }
    }
}

impl<T: Real> Mul for Quat<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            w: self.w * other.w - self.v.dot(other.v),
            v: other.v * self.w + self.v * other.w + self.v.cross(other.v),
        }
    }
}

/// Where a frame is in the world.
#[derive(Clone, Copy, Debug)]
pub struct Pose<T = f64> {
    pub origin: Vec3<T>,
    pub rotation: Mat3<T>,
}

impl<T: Real> Pose<T> {
    #[inline(always)]
    pub fn new(origin: Vec3<T>, orientation: Quat<T>) -> Self {
        Self { origin, rotation: orientation.matrix() }
    }

    #[inline(always)]
    pub fn translation(origin: Vec3<T>) -> Self {
        Self { origin, rotation: Mat3::uniform(T::of(1.0)) }
    }

    #[inline(always)]
    pub fn world_point(&self, local: Vec3<T>) -> Vec3<T> {
        self.origin + self.rotation * local
    }

    #[inline(always)]
    pub fn local_point(&self, world: Vec3<T>) -> Vec3<T> {
        self.rotation.transpose_times(world - self.origin)
    }

    /// The pose that is `local` as seen from this frame.
    #[inline(always)]
    pub fn carrying(&self, local: &Self) -> Self {
        Self { origin: self.world_point(local.origin), rotation: self.rotation * local.rotation }
    }

    /// The world's pose as seen from this frame.
    #[inline(always)]
    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.transpose();
        Self { origin: -(rotation * self.origin), rotation }
    }

    /// Where a steady velocity and spin take this frame in `time`.
    #[inline(always)]
    pub fn advanced(&self, [velocity, spin]: [Vec3<T>; 2], time: f64) -> Self {
        let turn = Quat::from_rotation_vector(spin.scaled(time)).matrix();
        Self { origin: self.origin + velocity.scaled(time), rotation: turn * self.rotation }
    }

    /// The value, without derivatives.
    pub fn value(&self) -> Pose {
        Pose { origin: self.origin.value(), rotation: self.rotation.value() }
    }

    /// Another pose as seen from this frame.
    #[inline(always)]
    pub fn view_of(&self, other: &Self) -> Self {
        Self {
            origin: self.local_point(other.origin),
            rotation: self.rotation.transpose() * other.rotation,
        }
    }
}
