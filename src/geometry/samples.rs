//! The points at which `penalty` contact integrates over a rigid shape.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::OnceLock;

use super::{Bounds, BoundsTree, Kind, Shape};
use crate::math::{Real, Vec3};

/// The weights of a triangle's corners at each of its three samples.
pub const QUADRATURE: [Vec3; 3] = [
    Vec3::new(2.0 / 3.0, 1.0 / 6.0, 1.0 / 6.0),
    Vec3::new(1.0 / 6.0, 2.0 / 3.0, 1.0 / 6.0),
    Vec3::new(1.0 / 6.0, 1.0 / 6.0, 2.0 / 3.0),
];
/// A spacing is widened until it makes no more samples than about this.
const MOST_SAMPLES: f64 = 100_000.0;
/// A polyline's segments are cut into pieces of at most this share of its size.
const PIECE: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint<T = f64> {
    pub point: Vec3<T>,
    /// Outward, or zero on a line or a lone point.
    pub normal: Vec3<T>,
    /// The area that it stands for, or the length, or 1.
    pub weight: T,
}

#[derive(Debug)]
pub struct Samples<T = f64> {
    pub points: Vec<SurfacePoint<T>>,
    /// 2 on a surface, 1 on lines and 0 for lone points.
    pub dimension: u8,
    pub mean_weight: T,
    /// The longest edge of the triangles that they are of, or about twice their spacing.
    pub coarseness: f64,
    tree: OnceLock<BoundsTree>,
}

/// How many pieces of at most `spacing` a length has. Rounding does not change it.
fn pieces(length: f64, spacing: f64) -> u32 {
    (length / spacing - 1e-6).ceil().max(1.0) as u32
}

impl Samples {
    pub fn tree(&self) -> &BoundsTree {
        self.tree.get_or_init(|| {
            BoundsTree::new(self.points.iter().map(|sample| Bounds::of_points([sample.point])))
        })
    }
}

impl<T: Real> Samples<T> {
    fn new(points: Vec<SurfacePoint<T>>, dimension: u8, coarseness: f64) -> Self {
        let total = points.iter().fold(T::zero(), |sum, sample| sum + sample.weight);
        Self {
            mean_weight: total * (points.len() as f64).recip(),
            points,
            dimension,
            coarseness,
            tree: OnceLock::new(),
        }
    }

    pub fn of_points(vertices: &[Vec3<T>]) -> Self {
        let points = vertices.iter().map(|&point| SurfacePoint {
            point,
            normal: Vec3::zero(),
            weight: T::of(1.0),
        });
        Self::new(points.collect(), 0, 0.0)
    }

    /// By Simpson's rule, so that the vertices count.
    pub fn of_polyline(vertices: &[Vec3<T>]) -> Self {
        let size = Bounds::of_points(vertices.iter().map(|vertex| vertex.value())).size().norm();
        let mut points = Self::of_points(&vertices[..1]).points;
        points[0].weight = T::zero();
        for ends in vertices.windows(2).filter(|ends| !(ends[1] - ends[0]).value().vanishes()) {
            let count = pieces((ends[1] - ends[0]).value().norm(), PIECE * size);
            let half = (ends[1] - ends[0]).scaled(0.5 / f64::from(count));
            for piece in 0..count {
                let last = points.len() - 1;
                points[last].weight += half.norm() * (1.0 / 3.0);
                points.extend([(1, 4.0), (2, 1.0)].map(|(k, share)| SurfacePoint {
                    point: ends[0] + half.scaled(f64::from(2 * piece + k)),
                    normal: Vec3::zero(),
                    weight: half.norm() * (share / 3.0),
                }));
            }
        }
        Self::new(points, 1, 0.0)
    }

    /// Three on each triangle, or on each piece of it if it is longer than `spacing`.
    fn of_triangles(triangles: &[[Vec3<T>; 3]], spacing: f64) -> Self {
        let longest = |[a, b, c]: &[Vec3<T>; 3]| {
            [*b - *a, *c - *b, *a - *c]
                .map(|edge| edge.value().norm())
                .into_iter()
                .fold(0.0, f64::max)
        };
        let squares: f64 = triangles.iter().map(|triangle| longest(triangle).powi(2)).sum();
        let (spacing, mut points, mut coarseness) =
            (spacing.max((3.0 * squares / MOST_SAMPLES).sqrt()), Vec::new(), 0.0);
        for triangle @ [a, b, c] in triangles {
            let count = pieces(longest(triangle), spacing);
            let [u, v] = [*b - *a, *c - *a].map(|edge| edge.scaled(f64::from(count).recip()));
            let (span, cells) =
                (u.cross(v), (0..count).flat_map(|i| (0..count - i).map(move |j| (i, j))));
            coarseness = f64::max(coarseness, longest(triangle) / f64::from(count));
            // Each cell has a piece like the triangle and, unless it is at the far edge, one turned about.
            let corners = cells
                .flat_map(|(i, j)| [(i, j, 1.0), (i + 1, j + 1, -1.0)])
                .filter(|(i, j, _)| i + j <= count && !span.value().vanishes());
            for (i, j, sign) in corners {
                points.extend(QUADRATURE.map(|at| SurfacePoint {
                    point: *a
                        + u.scaled(f64::from(i) + sign * at.y)
                        + v.scaled(f64::from(j) + sign * at.z),
                    normal: span.unit(),
                    weight: span.norm() * (1.0 / 6.0),
                }));
            }
        }
        Self::new(points, 2, coarseness)
    }
}

/// Rings of samples about z.
struct Lathe<T> {
    spacing: f64,
    points: Vec<SurfacePoint<T>>,
}

impl<T: Real> Lathe<T> {
    /// A ring through (radius, 0, z) that stands for a band of this width.
    fn ring(&mut self, at: Vec3<T>, normal: Vec3<T>, width: T) {
        let count = pieces(PI * at.x.value(), self.spacing).max(2) * 2;
        let (weight, stagger) =
            (at.x * width * (TAU / f64::from(count)), 0.25 * (self.points.len() % 4) as f64);
        self.points.extend((0..count).map(|k| {
            let (sin, cos) = (TAU * (f64::from(k) + stagger) / f64::from(count)).sin_cos();
            let [point, normal] = [at, normal].map(|v| Vec3::new(v.x * cos, v.x * sin, v.z));
            SurfacePoint { point, normal, weight }
        }));
    }

    /// A straight profile that runs anticlockwise in (radius, z).
    fn line(&mut self, [from, to]: [[T; 2]; 2]) {
        let (start, span) = (
            Vec3::new(from[0], T::zero(), from[1]),
            Vec3::new(to[0] - from[0], T::zero(), to[1] - from[1]),
        );
        let count = pieces(span.value().norm(), self.spacing);
        for k in (0..count).filter(|_| !span.value().vanishes()) {
            let at = start + span.scaled((f64::from(k) + 0.5) / f64::from(count));
            self.ring(
                at,
                Vec3::new(span.z, T::zero(), -span.x).unit(),
                span.norm() * f64::from(count).recip(),
            );
        }
    }

    /// Two halves of a ball, moved apart by twice `shift`.
    fn ball(&mut self, radius: T, shift: T) {
        let count = pieces(FRAC_PI_2 * radius.value(), self.spacing);
        let angle = FRAC_PI_2 / f64::from(count);
        for (k, side) in (0..count).flat_map(|k| [(k, 1.0), (k, -1.0)]) {
            let (sin, cos) = (angle * (f64::from(k) + 0.5)).sin_cos();
            let normal = Vec3::of(Vec3::new(sin, 0.0, side * cos));
            self.ring(
                normal * radius + Vec3::axis(2) * (shift * side),
                normal,
                radius * (2.0 * (0.5 * angle).sin()),
            );
        }
    }
}

impl<T: Real> Shape<T> {
    /// The samples of a bounded solid: `around` of them around it if it is curved, and otherwise on
    /// triangles no longer than `spacing`.
    pub fn samples(&self, around: usize, spacing: f64) -> Samples<T> {
        if let Some(solid) = self
            .facets
            .as_ref()
            .filter(|_| matches!(self.kind, Kind::Box | Kind::Hull | Kind::Mesh))
        {
            let triangles =
                solid.faces.triangles().map(|corners| corners.map(|vertex| solid.vertex(vertex)));
            return Samples::of_triangles(&triangles.collect::<Vec<_>>(), spacing);
        }
        let (zero, half, [bottom, top]) = (T::zero(), self.half.z, self.end_radii);
        let radius =
            if self.kind == Kind::Ellipsoid { 1.0 } else { (self.radius + self.half.x).value() };
        let area = 2.0
            * TAU
            * radius
            * (radius + if self.kind == Kind::Ellipsoid { 0.0 } else { half.value() });
        let spacing = (TAU * radius / around as f64).max((area / MOST_SAMPLES).sqrt());
        let mut lathe = Lathe { spacing, points: Vec::new() };
        match self.kind {
            Kind::Cone => [[zero, -half], [bottom, -half], [top, half], [zero, half]]
                .windows(2)
                .for_each(|ends| lathe.line([ends[0], ends[1]])),
            Kind::Ellipsoid => {
                lathe.ball(T::of(1.0), zero);
                for SurfacePoint { point, normal, weight } in &mut lathe.points {
                    let span =
                        normal.times(self.half.map(T::recip)) * (self.half.x * self.half.y * half);
                    (*point, *normal, *weight) =
                        (point.times(self.half), span.unit(), *weight * span.norm());
                }
                lathe.spacing *= self.half.value().max_abs();
            }
            _ => {
                lathe.ball(self.radius, half);
                lathe.line([[self.radius, -half], [self.radius, half]]);
            }
        }
        Samples::new(lathe.points, 2, 2.0 * lathe.spacing)
    }
}
