use std::ops::{Mul, Sub};

use super::{Pose, Real, Vec3};

/// The function x ↦ gradient · x + offset. As a plane, its inside is where it is positive.
#[derive(Clone, Copy, Debug)]
pub struct Affine<T = f64> {
    pub gradient: Vec3<T>,
    pub offset: T,
}

impl<T: Real> Affine<T> {
    /// The function with this gradient that is zero at `point`.
    #[inline(always)]
    pub fn through(point: Vec3<T>, gradient: Vec3<T>) -> Self {
        Self { gradient, offset: -gradient.dot(point) }
    }

    #[inline(always)]
    pub fn at(&self, point: Vec3<T>) -> T {
        self.gradient.dot(point) + self.offset
    }

    /// A function of a frame's coordinates, as one of those in which `pose` is given.
    #[inline(always)]
    pub fn placed(&self, pose: &Pose<T>) -> Self {
        let gradient = pose.rotation * self.gradient;
        Self { gradient, offset: self.offset - gradient.dot(pose.origin) }
    }
}

impl<T: Real> Sub for Affine<T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { gradient: self.gradient - other.gradient, offset: self.offset - other.offset }
    }
}

impl<T: Real> Mul<T> for Affine<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        Self { gradient: self.gradient * factor, offset: self.offset * factor }
    }
}
