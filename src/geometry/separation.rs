//! How two convex shapes lie to each other, from their support points, by parry's GJK and EPA.

use parry3d_f64::math::{Pose, Vector};
use parry3d_f64::query::epa::EPA;
use parry3d_f64::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d_f64::shape::SupportMap;

use crate::math::{Mat3, Vec3};

#[inline(always)]
pub fn to_parry(v: Vec3) -> Vector {
    Vector::new(v.x, v.y, v.z)
}

#[inline(always)]
pub fn from_parry(v: Vector) -> Vec3 {
    Vec3::new(v.x, v.y, v.z)
}

/// Two shapes, each as the function from a direction to its farthest point.
pub struct Supports<A, B> {
    pub a: A,
    pub b: B,
    /// A point near where they meet, and their size. parry's tolerances are for lengths near one.
    pub centre: Vec3,
    pub size: f64,
    /// A guess of the direction from `b` to `a`.
    pub guess: Vec3,
}

struct Normalised<F>(F, Vec3, f64);

impl<F: Fn(Vec3) -> Vec3> SupportMap for Normalised<F> {
    #[inline]
    fn local_support_point(&self, direction: Vector) -> Vector {
        to_parry((self.0(from_parry(direction)) - self.1) * self.2)
    }

    #[inline]
    fn support_point(&self, _identity: &Pose, direction: Vector) -> Vector {
        self.local_support_point(direction)
    }
}

impl<A: Fn(Vec3) -> Vec3, B: Fn(Vec3) -> Vec3> Supports<A, B> {
    fn normalised(&self) -> (Normalised<&B>, Normalised<&A>, Vector) {
        let scale = self.size.recip();
        let guess = to_parry(self.guess).try_normalize().unwrap_or(Vector::Z);
        (Normalised(&self.b, self.centre, scale), Normalised(&self.a, self.centre, scale), guess)
    }

    /// The direction from `b` to `a` along which the gap is widest, or one along which it is over `margin`.
    pub fn normal(&self, margin: f64) -> Vec3 {
        let ((b, a, mut normal), simplex) = (self.normalised(), &mut VoronoiSimplex::new());
        simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &b, &a, normal));
        match gjk::closest_points(&Pose::IDENTITY, &b, &a, margin / self.size, true, simplex) {
            GJKResult::ClosestPoints(.., normal) | GJKResult::NoIntersection(normal) => {
                return from_parry(normal);
            }
            _ => {}
        }
        let depth = |normal: Vector| {
            CsoPoint::from_shapes(&Pose::IDENTITY, &b, &a, normal).point.dot(normal)
        };
        let found = EPA::new().closest_points(&Pose::IDENTITY, &b, &a, simplex);
        if let Some((own, theirs, found)) = found.filter(|found| found.2.is_normalized()) {
            if depth(found) < 1.001 * (own - theirs).dot(found) + 1e-9 {
                return from_parry(found);
            }
            normal = if depth(found) < depth(normal) { found } else { normal };
        }
        // EPA goes astray on some smooth or symmetric shapes. Drawn just clear along any direction, they show a better one.
        for _ in 0..30 {
            let clear = Normalised(
                a.0,
                a.1 - from_parry(normal) * ((1.01 * depth(normal) + 1e-6) / a.2),
                a.2,
            );
            simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &b, &clear, normal));
            let GJKResult::ClosestPoints(.., better) =
                gjk::closest_points(&Pose::IDENTITY, &b, &clear, f64::MAX, true, simplex)
            else {
                break;
            };
            if (std::mem::replace(&mut normal, better) - better).length() < 1e-4 {
                break;
            }
        }
        from_parry(normal)
    }

    /// A point that lies in both shapes, or else a lower bound on their gap.
    #[inline]
    pub fn common_point(&self) -> Result<Vec3, f64> {
        let ((b, a, guess), simplex) = (self.normalised(), &mut VoronoiSimplex::new());
        simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &b, &a, guess));
        if let GJKResult::NoIntersection(normal) | GJKResult::Proximity(normal) =
            gjk::closest_points(&Pose::IDENTITY, &b, &a, 0.0, false, simplex)
        {
            let normal = from_parry(normal);
            return Err(((self.a)(-normal) - (self.b)(normal)).dot(normal).max(0.0));
        }
        // The weights that put the simplex's point at the origin give a point of each shape.
        let (first, last) = (simplex.point(0), simplex.dimension());
        let edge = |k: usize| simplex.point(if k < last { k + 1 } else { 0 });
        let edges = Mat3([0, 1, 2].map(|k| from_parry(edge(k).point - first.point)));
        let unused = Mat3::diagonal(Vec3::from_fn(|k| f64::from(k >= last)));
        let weights =
            (edges * edges.transpose() + unused).inverse() * (edges * -from_parry(first.point));
        let weights = if weights.norm_squared().is_finite() { weights } else { Vec3::zero() };
        let point =
            (0..3).fold(first.orig1, |sum, k| sum + (edge(k).orig1 - first.orig1) * weights[k]);
        Ok(self.centre + from_parry(point) * self.size)
    }
}
