//! Axis-aligned boxes.

use super::shape::{Part, Placed};
use crate::math::{Affine, Pose, Scalar, Vec3};

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub(super) const EMPTY: Self = Self {
        min: Vec3::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        max: Vec3::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    pub const EVERYTHING: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    #[inline(always)]
    pub fn of_shape(Placed { shape, pose }: Placed) -> Self {
        if shape.is_plane() {
            return Self::EVERYTHING;
        }
        let half = Vec3::from_fn(|i| {
            pose.rotation.0[i].abs().dot(shape.half) + shape.radius + shape.bulge
        });
        Self { min: pose.origin - half, max: pose.origin + half }
    }

    #[inline(always)]
    pub fn of_parts(parts: &[Part], pose: &Pose) -> Self {
        let mut bounds = Self::EMPTY;
        for part in parts {
            bounds = bounds.union(&Self::of_shape(part.placed(pose, &mut None)));
        }
        bounds
    }

    pub fn of_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, p| all.union(&Self { min: p, max: p }))
    }

    #[inline]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.map(|x| x - margin), max: self.max.map(|x| x + margin) }
    }

    /// From a point to the box, squared; zero inside.
    #[inline]
    pub fn squared_distance(&self, point: Vec3) -> f64 {
        Vec3::from_fn(|i| (self.min[i] - point[i]).at_least(point[i] - self.max[i]).at_least(0.0))
            .norm_squared()
    }

    /// A lower bound on the signed distance to anything in the box.
    #[inline]
    pub fn signed_distance(&self, point: Vec3) -> f64 {
        (0..3).fold(f64::NEG_INFINITY, |most, i| {
            most.at_least(self.min[i] - point[i]).at_least(point[i] - self.max[i])
        })
    }

    /// The least value that a function has in the box.
    #[inline]
    pub fn lowest(&self, function: &Affine) -> f64 {
        function.at(self.centre()) - 0.5 * function.gradient.abs().dot(self.size())
    }

    #[inline]
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, i| {
            all & (self.min[i] <= other.min[i]) & (other.max[i] <= self.max[i])
        })
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, i| {
            all & (self.min[i] <= other.max[i]) & (other.min[i] <= self.max[i])
        })
    }

    #[inline]
    pub(super) fn union(&self, other: &Self) -> Self {
        Self {
            min: Vec3::from_fn(|i| self.min[i].at_most(other.min[i])),
            max: Vec3::from_fn(|i| self.max[i].at_least(other.max[i])),
        }
    }
}
