//! Where two simple shapes meet, measured over any real scalar.

use super::Proximity;
use crate::geometry::shape::{Edge, Face, Kind, Placed};
use crate::math::{Pose, Real, Vec3};

/// Which parts of two shapes meet: a point of one, the *probe*, and the other's surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimpleFeature {
    /// Whether the second shape of the pair is the probe.
    pub(super) swapped: bool,
    pub(super) locus: Locus,
    pub(super) surface: Surface,
}

/// A point on the probe's core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Locus {
    Corner(u8),
    /// Where the probe's edge comes closest to the other's.
    NearEdge(Edge, Edge),
    /// Where the probe's edge crosses the plane of the other's face.
    Cut(Edge, Face),
    /// Where the line of the other's edge meets the probe's face.
    Pierce(Face, Edge),
}

/// What the point's depth is measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Surface {
    Nearest,
    Face(Face),
    /// The plane through the other's edge that is parallel to this axis of the probe.
    Edges(u8, Edge),
}

impl<T: Real> Placed<'_, T> {
    /// An edge's start in the world, and the vector to its end.
    #[inline(always)]
    fn edge(&self, edge: Edge) -> (Vec3<T>, Vec3<T>) {
        let axis = usize::from(edge.axis);
        let span = self.pose.rotation.column(axis) * (self.shape.half[axis] * 2.0);
        (self.pose.world_point(self.shape.corner(edge.from)), span)
    }

    /// A face's outward normal in the world, and a point's height above it.
    #[inline(always)]
    fn face(&self, face: Face, point: Vec3<T>) -> (T, Vec3<T>) {
        let axis = usize::from(face.axis);
        let normal = face.signed(self.pose.rotation.column(axis));
        ((point - self.pose.origin).dot(normal) - self.shape.half[axis], normal)
    }

    /// Where a line meets the plane of a face.
    #[inline(always)]
    fn meet(&self, face: Face, (start, span): (Vec3<T>, Vec3<T>)) -> Vec3<T> {
        let (height, normal) = self.face(face, start);
        start - span * (height / span.dot(normal))
    }

    /// The centre of the surface's curvature near a point, and the axis along which it is straight.
    /// Flat surfaces have none.
    pub fn curvature_centre(&self, point: Vec3<T>) -> Option<(Vec3<T>, Vec3<T>)> {
        if !matches!(self.shape.kind, Kind::Sphere | Kind::Capsule) || self.shape.field.is_some() {
            return None;
        }
        let up = self.shape.up();
        let (axis, half) = (self.pose.rotation.column(up), self.shape.half[up]);
        let along = (point - self.pose.origin).dot(axis);
        let straight = if along.value().abs() < half.value() { axis } else { Vec3::zero() };
        Some((self.pose.origin + axis * along.at_least(-half).at_most(half), straight))
    }
}

/// The fraction along the first segment at which it is nearest to the second.
#[inline(always)]
pub(super) fn nearest_fraction<T: Real>(
    (p, u): (Vec3<T>, Vec3<T>),
    (q, v): (Vec3<T>, Vec3<T>),
) -> T {
    let unit = |x: T| x.at_least(T::zero()).at_most(T::of(1.0));
    let (uu, uv, vv) = (u.dot(u), u.dot(v), v.dot(v));
    let (ur, vr) = (u.dot(q - p), v.dot(q - p));
    if uu.value() == 0.0 || vv.value() == 0.0 {
        return if uu.value() == 0.0 { T::zero() } else { unit(ur / uu) };
    }
    let skew = uu * vv - uv * uv;
    let parallel = skew.value() <= 1e-12 * uu.value() * vv.value();
    let first = if parallel { T::zero() } else { unit((ur * vv - vr * uv) / skew) };
    let second = unit((uv * first - vr) / vv);
    unit((ur + uv * second) / uu)
}

impl SimpleFeature {
    /// The point, normal and depth of this feature of a pair of shapes.
    #[inline(always)]
    pub fn measure<T: Real>(self, a: Placed<T>, b: Placed<T>) -> Proximity<T> {
        let (probe, other) = if self.swapped { (b, a) } else { (a, b) };
        let centre = match self.locus {
            Locus::Corner(_) if probe.shape.kind == Kind::Sphere => probe.pose.origin,
            Locus::Corner(corner) => probe.pose.world_point(probe.shape.corner(corner)),
            Locus::NearEdge(own, theirs) => {
                let (start, span) = probe.edge(own);
                start + span * nearest_fraction((start, span), other.edge(theirs))
            }
            Locus::Cut(edge, face) => other.meet(face, probe.edge(edge)),
            Locus::Pierce(face, edge) => probe.meet(face, other.edge(edge)),
        };
        let Proximity { mut point, normal, mut depth } = self.against(centre, other, probe.pose);
        let (own, theirs) = (probe.shape.radius, other.shape.radius);
        if own.value() > 0.0 {
            depth += own;
            // On a ball's own surface, so that it rolls on its full radius; two balls share the dent.
            point -= normal * (own - depth * (theirs / (own + theirs)));
        }
        Proximity { point, normal: if self.swapped { -normal } else { normal }, depth }
    }

    /// The same for a feature from [`vertex_feature`](super::simple::vertex_feature).
    #[inline(always)]
    pub fn measure_vertex<T: Real>(self, vertex: Vec3<T>, other: Placed<T>) -> Proximity<T> {
        self.against(vertex, other, other.pose)
    }

    #[inline(always)]
    fn against<T: Real>(self, point: Vec3<T>, other: Placed<T>, probe: &Pose<T>) -> Proximity<T> {
        let (distance, normal) = match self.surface {
            Surface::Nearest
                if other.shape.kind == Kind::Sphere
                    && (point - other.pose.origin).value().norm_squared() > 0.0 =>
            {
                let distance = (point - other.pose.origin).norm();
                (distance, (point - other.pose.origin) * distance.recip())
            }
            Surface::Nearest => {
                let (distance, normal) = other.shape.core_distance(other.pose.local_point(point));
                (distance, other.pose.rotation * normal)
            }
            Surface::Face(face) => other.face(face, point),
            Surface::Edges(axis, edge) => {
                let (start, span) = other.edge(edge);
                let across = probe.rotation.column(axis.into()).cross(span);
                let outward = across.value().dot((start - other.pose.origin).value());
                let normal = across * (across.norm().recip() * 1f64.copysign(outward));
                ((point - start).dot(normal), normal)
            }
        };
        Proximity { point, normal, depth: other.shape.radius - distance }
    }
}
