use std::sync::Arc;

use super::polyhedron::least;
use super::{Boundary, Bounds, Field, Polyhedron, Samples};
use crate::math::{Pose, Real, Vec3};

/// A solid in its own frame: a core, grown by a radius.
///
/// The last of the scene's `dimension` axes is a plane's normal, and the axis of a capsule or a cone.
#[derive(Clone, Debug)]
pub struct Shape<T = f64> {
    pub kind: Kind,
    /// The half-extents of the core's bounds; zero along the axes that it does not span.
    pub half: Vec3<T>,
    pub radius: T,
    pub dimension: usize,
    /// A cone's radii at the bottom and at the top.
    pub end_radii: [T; 2],
    /// The radius of the largest ball inside, or about that for a mesh.
    pub thickness: f64,
    /// The same with its derivatives.
    pub inradius: T,
    /// Its distance, if that has no closed form.
    pub field: Option<Field<T>>,
    /// A hull's or a mesh's faces. Other shapes have them if patches need them, and a box also if it
    /// may meet a shape that is not simple.
    pub facets: Option<Arc<Polyhedron<T>>>,
    /// How far the facets stand out from a curved surface.
    pub bulge: f64,
}

/// The first four are *simple*: closed forms find where two of them meet. Of two such shapes, the
/// earlier supplies the points that the later measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Sphere,
    Capsule,
    Box,
    Plane,
    /// A cylinder or a frustum.
    Cone,
    Ellipsoid,
    Hull,
    /// Triangles that are not convex.
    Mesh,
    /// Lone points or a polyline: samples, with no distance and no volume.
    Cloud,
}

/// A shape where it stands.
#[derive(Clone, Copy)]
pub struct Placed<'a, T = f64> {
    pub shape: &'a Shape<T>,
    pub pose: &'a Pose<T>,
}

/// One of a body's shapes.
#[derive(Debug)]
pub struct Part<T = f64> {
    pub shape: Shape<T>,
    /// Its pose from the body's centre of mass, unless it is centred there and not turned.
    pub offset: Option<Pose<T>>,
    /// If `penalty` contact needs them.
    pub samples: Option<Arc<Samples<T>>>,
    /// If there are soft bodies, and it could reach between their samples.
    pub guards: Option<Arc<Samples<T>>>,
}

impl<T: Real> Part<T> {
    /// The part on a body at `pose`. `storage` holds its own pose, if that differs.
    #[inline(always)]
    pub fn placed<'a>(
        &'a self,
        pose: &'a Pose<T>,
        storage: &'a mut Option<Pose<T>>,
    ) -> Placed<'a, T> {
        let pose = match &self.offset {
            Some(offset) => storage.insert(pose.carrying(offset)),
            None => pose,
        };
        Placed { shape: &self.shape, pose }
    }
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
    fn new(kind: Kind, half: Vec3<T>, radius: T, dimension: usize, inradius: T) -> Self {
        Self {
            kind,
            half,
            radius,
            dimension,
            end_radii: [T::zero(); 2],
            thickness: inradius.value(),
            inradius,
            field: None,
            facets: None,
            bulge: 0.0,
        }
    }

    pub fn plane(dimension: usize) -> Self {
        Self::new(Kind::Plane, Vec3::zero(), T::zero(), dimension, T::of(f64::INFINITY))
    }

    pub fn sphere(radius: T, dimension: usize) -> Self {
        Self::new(Kind::Sphere, Vec3::zero(), radius, dimension, radius)
    }

    pub fn capsule(radius: T, length: T, dimension: usize) -> Self {
        let mut half = Vec3::zero();
        half[dimension - 1] = length * 0.5;
        Self::new(Kind::Capsule, half, radius, dimension, radius)
    }

    pub fn cuboid(size: Vec3<T>, dimension: usize) -> Self {
        let thinnest = least(&size.to_array()[..dimension]);
        Self::new(Kind::Box, size.scaled(0.5), T::zero(), dimension, thinnest * 0.5)
    }

    pub fn ellipsoid(radii: Vec3<T>) -> Self {
        Self { kind: Kind::Ellipsoid, ..Self::cuboid(radii.scaled(2.0), 3) }
    }

    pub fn cone(end_radii: [T; 2], length: T) -> Self {
        let widest = end_radii[0].at_least(end_radii[1]);
        let half = Vec3::new(widest, widest, length * 0.5);
        let cone = Self { end_radii, ..Self::new(Kind::Cone, half, T::zero(), 3, T::zero()) };
        let inradius = least(&[cone.largest_ball_in_cone().0, half.z]);
        Self { thickness: inradius.value(), inradius, ..cone }
    }

    /// A hull or a mesh, still without its `facets`.
    pub fn bounded_by(surface: &Arc<Boundary>, scale: T) -> Self {
        let kind = if surface.convex { Kind::Hull } else { Kind::Mesh };
        let field = Some(Field::Mesh { surface: Arc::clone(surface), scale });
        Self {
            field,
            ..Self::new(
                kind,
                Vec3::of(surface.half) * scale,
                T::zero(),
                3,
                scale * surface.thickness,
            )
        }
    }

    /// What stands in for lone points or a polyline. Its thickness is the scale of its contact search.
    pub fn cloud(points: &[Vec3]) -> Self {
        let half = Bounds::of_points(points.iter().map(|point| point.abs())).max;
        Self::new(
            Kind::Cloud,
            Vec3::of(half),
            T::zero(),
            3,
            T::of((0.1 * half.max_abs()).max(1e-3)),
        )
    }

    /// The sine of a cone's half-angle: the part of its flank's normal along the axis.
    pub(super) fn taper(&self) -> T {
        let narrowing = self.end_radii[0] - self.end_radii[1];
        narrowing / (narrowing * narrowing + self.half.z * self.half.z * 4.0).sqrt()
    }

    /// The radius of the ball that touches a cone's flank and its wider end, and the height of the
    /// largest ball that fits.
    pub(super) fn largest_ball_in_cone(&self) -> (T, T) {
        let ([bottom, top], sin) = (self.end_radii, self.taper());
        let (steepest, sign) = (sin.at_least(-sin), 1f64.copysign(sin.value()));
        // For a cylinder this has a kink, at which both ends count alike.
        let (wider, steepest) = if sin.value() == 0.0 {
            ((bottom + top) * 0.5, T::zero())
        } else {
            (self.half.x, steepest)
        };
        let radius = wider * ((-steepest + 1.0) / (steepest + 1.0)).sqrt();
        let height = (radius.at_most(self.half.z) - self.half.z) * sign;
        (radius, if sin.value() == 0.0 { T::zero() } else { height })
    }

    #[inline(always)]
    pub fn is_simple(&self) -> bool {
        self.kind <= Kind::Plane
    }

    /// Whether the shape would sink far between points that are this far apart.
    pub fn is_small_beside(&self, spacing: f64) -> bool {
        self.thickness < 2.0 * spacing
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

    /// The farthest that the core reaches from the centre: rotation moves the surface by this arm.
    #[inline]
    pub fn core_reach(&self) -> f64 {
        self.half.value().norm_squared().sqrt()
    }

    /// The radius of a ball around the whole shape.
    #[inline]
    pub fn reach(&self) -> f64 {
        if self.is_plane() {
            f64::INFINITY
        } else {
            self.core_reach() + self.radius.value() + self.bulge
        }
    }
}

impl<T: Real> Shape<T> {
    /// A point of an analytic shape's mesh, with the derivatives that it has by the shape's sizes.
    pub fn carry(&self, point: Vec3) -> Vec3<T> {
        let growth =
            |size: T| if size.value() > 0.0 { size * size.value().recip() } else { T::of(1.0) };
        match self.kind {
            Kind::Cone => {
                let (up, [bottom, top]) = (
                    (0.5 + 0.5 * point.z / self.half.z.value()).clamp(1e-3, 0.999),
                    self.end_radii,
                );
                let wider = growth(bottom + (top - bottom) * up);
                Vec3::new(wider * point.x, wider * point.y, growth(self.half.z) * point.z)
            }
            Kind::Sphere | Kind::Capsule => {
                let spine =
                    Vec3::axis(2) * point.z.clamp(-self.half.z.value(), self.half.z.value());
                Vec3::of(spine) * growth(self.half.z)
                    + Vec3::of(point - spine) * growth(self.radius)
            }
            _ => Vec3::of(point).times(self.half.map(growth)),
        }
    }
}
