//! A surface of triangles, and the signed distance to one of them wherever its vertices are.

use crate::geometry::polyhedron::{Faces, NO_FACE};
use crate::math::{Real, Vec3};

/// A point this little beyond an edge, in weights, is still over the triangle. So the edges within
/// a flat side do not bend its normal.
const OVER: f64 = -1e-7;

#[derive(Debug)]
pub struct Skin {
    /// Anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    faces: Faces,
}

/// The weights of a triangle's point that is nearest to another, and whether that lies over it.
#[inline(always)]
pub fn nearest_on_triangle<T: Real>(point: Vec3<T>, corners: &[Vec3<T>; 3]) -> (Vec3<T>, bool) {
    let (u, v, w) = (corners[1] - corners[0], corners[2] - corners[0], point - corners[0]);
    let (uu, uv, vv, wu, wv) = (u.dot(u), u.dot(v), v.dot(v), w.dot(u), w.dot(v));
    let (squared_area, one) = (uu * vv - uv * uv, T::of(1.0));
    let scale = squared_area.recip();
    let (b, c) = ((vv * wu - uv * wv) * scale, (uu * wv - uv * wu) * scale);
    let weights = Vec3::new(one - b - c, b, c);
    let sliver = squared_area.value() <= 1e-14 * uu.value() * vv.value();
    if !sliver && weights.x.value() >= OVER && b.value() >= OVER && c.value() >= OVER {
        return (weights, true);
    }
    // Each edge's fraction, and its squared distance less that of the first corner.
    let along = |reach: T, length: T| {
        let fraction = (reach / (length + 1e-100)).at_least(T::zero()).at_most(one);
        (fraction, (fraction * (fraction * length - reach * 2.0)).value())
    };
    let ((s, by_u), (t, by_v), (r, across)) =
        (along(wu, uu), along(wv, vv), along(wv - wu - uv + uu, uu + vv - uv * 2.0));
    let weights = match across + (uu - wu * 2.0).value() {
        opposite if opposite < by_u.min(by_v) => Vec3::new(T::zero(), one - r, r),
        _ if by_u <= by_v => Vec3::new(one - s, s, T::zero()),
        _ => Vec3::new(one - t, T::zero(), t),
    };
    (weights, false)
}

/// From a triangle's point with these weights to another.
#[inline(always)]
fn offset<T: Real>(point: Vec3<T>, [a, b, c]: &[Vec3<T>; 3], weights: Vec3<T>) -> Vec3<T> {
    point - *a - (*b - *a) * weights.y - (*c - *a) * weights.z
}

impl Skin {
    pub fn new(vertices: usize, triangles: Vec<[u32; 3]>) -> Self {
        Self { faces: Faces::new(vertices, &triangles), triangles }
    }

    #[inline(always)]
    pub fn corners<T>(&self, face: u32, vertex: impl Fn(u32) -> Vec3<T>) -> [Vec3<T>; 3] {
        let [a, b, c] = self.triangles[face as usize];
        [vertex(a), vertex(b), vertex(c)]
    }

    /// A face's outward normal times twice its area.
    #[inline(always)]
    pub fn span<T: Real>(&self, face: u32, vertex: impl Fn(u32) -> Vec3<T>) -> Vec3<T> {
        let [a, b, c] = self.corners(face, vertex);
        (b - a).cross(c - a)
    }

    #[inline(always)]
    pub fn squared_distance(&self, face: u32, point: Vec3, vertices: &[Vec3]) -> f64 {
        let corners = self.corners(face, |vertex| vertices[vertex as usize]);
        offset(point, &corners, nearest_on_triangle(point, &corners).0).norm_squared()
    }

    /// The signed distance and its gradient, given the nearest face.
    #[inline(always)]
    pub fn distance<T: Real>(
        &self,
        face: u32,
        point: Vec3<T>,
        vertex: impl Fn(u32) -> Vec3<T>,
    ) -> (T, Vec3<T>) {
        let corners = self.corners(face, &vertex);
        let (weights, over) = nearest_on_triangle(point, &corners);
        let (offset, span) = (offset(point, &corners, weights), self.span(face, &vertex));
        if over || offset.value().norm_squared().powi(2) <= 1e-40 * span.value().norm_squared() {
            return (offset.dot(span.unit()), span.unit());
        }
        let outward = self.outward(face, weights.value(), &|index| vertex(index).value());
        let distance = offset.norm() * if offset.value().dot(outward) < 0.0 { -1.0 } else { 1.0 };
        (distance, offset * distance.recip())
    }

    /// The normal of an edge or a vertex that tells inside from outside: that of the faces there,
    /// weighted by their angles (Bærentzen and Aanæs, 2005). A rim has no inside, and gets zero.
    fn outward(&self, face: u32, weights: Vec3, vertex: &dyn Fn(u32) -> Vec3) -> Vec3 {
        let normal = |face: u32| self.span(face, vertex).unit();
        let Some(corner) = (0..3).find(|&k| weights[k] == 1.0) else {
            let off = (0..3).find(|&k| weights[k] == 0.0).unwrap_or(0);
            let beside = self.faces.neighbours(face)[(off + 1) % 3];
            return if beside == NO_FACE { Vec3::zero() } else { normal(face) + normal(beside) };
        };
        let (tip, mut sum) = (self.triangles[face as usize][corner], Vec3::zero());
        for &[end, face] in self.faces.fan(tip) {
            let [a, b, c] = self.triangles[face as usize];
            let [u, v] = [end, a ^ b ^ c ^ tip ^ end].map(|other| vertex(other) - vertex(tip));
            if self.faces.left_of(end, tip) == NO_FACE {
                return Vec3::zero();
            }
            sum += u.cross(v).unit() * u.cross(v).norm().atan2(u.dot(v));
        }
        sum
    }
}
