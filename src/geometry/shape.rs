use std::f64::consts::PI;

use crate::math::{Real, Scalar, Vec3};

/// An analytic shape: a core (half-space, point, segment or box) grown by a radius.
///
/// The last of the scene's `dimension` axes is a plane's normal and a capsule's axis.
#[derive(Clone, Copy, Debug)]
pub struct Shape<T = f64> {
    pub kind: Kind,
    /// The core's half-extents; zero along the axes that it does not span.
    pub half: Vec3<T>,
    pub radius: T,
    pub dimension: usize,
}

/// Ordered so that the earlier of two shapes supplies the points that the later measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Sphere,
    Capsule,
    Box,
    Plane,
}

/// One side of a box or a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub axis: u8,
    pub positive: bool,
}

impl Face {
    #[inline(always)]
    pub fn new(axis: usize, positive: bool) -> Self {
        Self { axis: axis as u8, positive }
    }

    #[inline(always)]
    pub fn signed<T: std::ops::Neg<Output = T>>(self, value: T) -> T {
        if self.positive { value } else { -value }
    }
}

/// The edge of a core that leaves corner `from` along `axis`. Bit i of a corner is its side on axis i.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: u8,
    pub axis: u8,
}

impl<T: Real> Shape<T> {
    pub fn plane(dimension: usize) -> Self {
        Self { kind: Kind::Plane, half: Vec3::zero(), radius: T::zero(), dimension }
    }

    pub fn sphere(radius: T, dimension: usize) -> Self {
        Self { kind: Kind::Sphere, radius, ..Self::plane(dimension) }
    }

    pub fn capsule(radius: T, length: T, dimension: usize) -> Self {
        let mut half = Vec3::zero();
        half[dimension - 1] = length * 0.5;
        Self { kind: Kind::Capsule, half, radius, dimension }
    }

    pub fn cuboid(size: Vec3<T>, dimension: usize) -> Self {
        Self { kind: Kind::Box, half: size.scaled(0.5), ..Self::plane(dimension) }
    }

    pub fn is_plane(&self) -> bool {
        self.kind == Kind::Plane
    }

    #[inline(always)]
    pub(super) fn up(&self) -> usize {
        self.dimension - 1
    }

    #[inline(always)]
    pub(super) fn corner(&self, corner: u8) -> Vec3<T> {
        let side = |axis: u8, half: T| if corner >> axis & 1 == 1 { half } else { -half };
        Vec3::new(side(0, self.half.x), side(1, self.half.y), side(2, self.half.z))
    }

    /// A capsule's core.
    #[inline(always)]
    pub(super) fn spine(&self) -> Edge {
        Edge { from: 0, axis: self.up() as u8 }
    }

    /// The vector to a point from the nearest point of a bounded core.
    #[inline(always)]
    pub(super) fn beyond(&self, point: Vec3<T>) -> Vec3<T> {
        let nearest = |x: T, half: T| x.at_least(-half).at_most(half);
        point
            - Vec3::new(
                nearest(point.x, self.half.x),
                nearest(point.y, self.half.y),
                nearest(point.z, self.half.z),
            )
    }

    /// The distance from the core to a point in the shape's frame, negative inside, and its gradient.
    #[inline(always)]
    pub(super) fn core_distance(&self, point: Vec3<T>) -> (T, Vec3<T>) {
        if self.is_plane() {
            return (point[self.up()], Vec3::axis(self.up()));
        }
        let outside = self.beyond(point);
        if outside.value().norm_squared() > 0.0 {
            let distance = outside.norm();
            return (distance, outside * distance.recip());
        }
        let face = self.nearest_face(point.value());
        (self.height_above(face, point), face.signed(Vec3::axis(face.axis.into())))
    }

    #[inline(always)]
    pub(super) fn height_above(&self, face: Face, point: Vec3<T>) -> T {
        let axis = usize::from(face.axis);
        face.signed(point[axis]) - self.half[axis]
    }

    /// The face whose plane a point is farthest above.
    #[inline(always)]
    pub(super) fn nearest_face(&self, point: Vec3) -> Face {
        let heights = point.abs() - self.half.value();
        let mut axis = self.up();
        for other in 0..self.up() {
            if heights[other] > heights[axis] {
                axis = other;
            }
        }
        Face::new(axis, point[axis] >= 0.0)
    }

    /// The volume (in the plane, the area), and the principal moments of inertia for unit mass.
    pub fn volume_and_gyration(&self) -> (T, Vec3<T>) {
        let (r, planar) = (self.radius, self.dimension == 2);
        // `spread` is the mean of each squared coordinate.
        let (volume, spread) = if self.kind == Kind::Box {
            let depth = if planar { T::of(1.0) } else { self.half.z * 2.0 };
            (self.half.x * self.half.y * depth * 4.0, self.half.times(self.half).scaled(1.0 / 3.0))
        } else {
            // A shaft of half-length l between two half-balls, whose centroids lie c r past its ends.
            let l = self.half[self.up()];
            let (shaft, ball, shaft_spread, ball_spread, c) = if planar {
                (r * l * 4.0, r * r * PI, 1.0 / 3.0, 0.25, 4.0 / (3.0 * PI))
            } else {
                (r * r * l * (2.0 * PI), r * r * r * (4.0 * PI / 3.0), 0.25, 0.2, 0.375)
            };
            let volume = shaft + ball;
            let across = r * r * (shaft * shaft_spread + ball * ball_spread) / volume;
            let ends = l * l + l * r * (2.0 * c) + r * r * ball_spread;
            let along = (shaft * l * l * (1.0 / 3.0) + ball * ends) / volume;
            let spread = if planar { [across, along, T::zero()] } else { [across, across, along] };
            (volume, Vec3::from_fn(|axis| spread[axis]))
        };
        (volume, Vec3::new(spread.y + spread.z, spread.z + spread.x, spread.x + spread.y))
    }
}

impl Shape {
    /// The farthest that the core reaches from the centre: rotation moves the surface by this arm.
    pub fn core_reach(&self) -> f64 {
        self.half.norm_squared().sqrt()
    }

    /// The radius of the largest ball inside.
    pub fn inradius(&self) -> f64 {
        match self.kind {
            Kind::Plane => f64::INFINITY,
            Kind::Box => (0..self.dimension).fold(f64::INFINITY, |r, i| r.at_most(self.half[i])),
            Kind::Sphere | Kind::Capsule => self.radius,
        }
    }
}
