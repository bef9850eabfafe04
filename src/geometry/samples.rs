//! The points at which `penalty` contact integrates over a rigid shape.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::ball_tree::BallTree;
use super::polyhedron::NO_FACE;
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
const GUARDS_AROUND: usize = 24;
/// An edge is sharp if the cosine between its faces' normals is under this.
const SHARP: f64 = 0.9;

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
    /// How far a corner stands out beyond the samples around it, at most.
    pub protrusion: f64,
    tree: OnceLock<BoundsTree>,
    clusters: OnceLock<Clusters>,
}

/// Samples in clusters of neighbours.
#[derive(Debug)]
pub struct Clusters {
    /// Its labels are indices of `members`.
    pub tree: BallTree,
    /// Each sample's cluster and its own number, cluster by cluster.
    pub members: Vec<[u32; 2]>,
}

impl Clusters {
    pub const MOST_SAMPLES: usize = 24;
}

/// How many pieces of at most `spacing` a length has. Rounding does not change it.
fn pieces(length: f64, spacing: f64) -> u32 {
    (length / spacing - 1e-6).ceil().max(1.0) as u32
}

impl Samples {
    pub fn clusters(&self) -> &Clusters {
        self.clusters.get_or_init(|| {
            let groups = self.tree().groups(Clusters::MOST_SAMPLES).zip(0..);
            let members = Vec::from_iter(
                groups.flat_map(|(items, number)| items.map(move |item| [number, item])),
            );
            let points = members.iter().map(|[_, item]| self.points[*item as usize].point);
            Clusters { tree: BallTree::new(points.zip(0..).collect()), members }
        })
    }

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
            protrusion: 0.0,
            tree: OnceLock::new(),
            clusters: OnceLock::new(),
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

    /// By Simpson's rule, so that the vertices count. Samples are no farther apart than `spacing`.
    pub fn of_polyline(vertices: &[Vec3<T>], spacing: f64) -> Self {
        let size = Bounds::of_points(vertices.iter().map(|vertex| vertex.value())).size().norm();
        let length: f64 = vertices.windows(2).map(|ends| (ends[1] - ends[0]).value().norm()).sum();
        let piece = (PIECE * size).min(2.0 * spacing).max(2.0 * length / MOST_SAMPLES);
        let mut points = Self::of_points(&vertices[..1]).points;
        points[0].weight = T::zero();
        for ends in vertices.windows(2).filter(|ends| !(ends[1] - ends[0]).value().vanishes()) {
            let count = pieces((ends[1] - ends[0]).value().norm(), piece);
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
            let samples = Samples::of_triangles(&triangles.collect::<Vec<_>>(), spacing);
            let protrusions = solid
                .faces
                .triangles()
                .flat_map(|[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]])
                .map(|corners| {
                    let normals = solid
                        .faces
                        .fan(corners[0])
                        .iter()
                        .map(|edge| solid.normal(edge[1]).value());
                    let [tip, b, c] = corners.map(|vertex| solid.vertex(vertex).value());
                    let share =
                        (samples.coarseness / (b - tip).norm().max((c - tip).norm())).min(1.0);
                    (tip * 2.0 - b - c)
                        .dot(normals.fold(Vec3::zero(), |sum, normal| sum + normal).unit())
                        * share
                        / 6.0
                });
            return Samples { protrusion: protrusions.fold(0.0, f64::max), ..samples };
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
        let protrusion = if self.kind == Kind::Cone { f64::INFINITY } else { 0.0 };
        Samples { protrusion, ..Samples::new(lathe.points, 2, 2.0 * lathe.spacing) }
    }

    /// The points that could reach into a soft body between its own samples, about `spacing` apart: those
    /// on sharp edges or, if the shape is `small`, anywhere. None if there are no such points.
    pub fn guards(&self, spacing: f64, small: bool) -> Option<Samples<T>> {
        let mut lines: Vec<[Vec3<T>; 2]> = Vec::new();
        if let Some(solid) = self
            .facets
            .as_ref()
            .filter(|_| matches!(self.kind, Kind::Box | Kind::Hull | Kind::Mesh))
        {
            for face in 0..solid.faces.count() {
                for (corner, &beside) in solid
                    .faces
                    .neighbours(face)
                    .iter()
                    .enumerate()
                    .filter(|(_, beside)| **beside > face)
                {
                    let edge = solid.faces.edge(face, corner);
                    let [from, to] = edge.map(|vertex| solid.vertex(vertex));
                    let sticks_out = beside == NO_FACE || {
                        let [own, theirs] = [face, beside].map(|face| solid.normal(face).value());
                        own.cross(theirs).dot((to - from).value().unit()) > 1e-5
                            && (small || own.dot(theirs) < SHARP)
                    };
                    lines.extend(sticks_out.then_some([from, to]));
                }
            }
        } else if small {
            return Some(self.samples(GUARDS_AROUND, spacing));
        } else if self.kind == Kind::Cone {
            for (radius, z) in self.end_radii.into_iter().zip([-self.half.z, self.half.z]) {
                let count = pieces(TAU * radius.value(), spacing).clamp(1, 4096);
                let angles = (0..count).map(|k| (TAU * f64::from(k) / f64::from(count)).sin_cos());
                lines
                    .extend(angles.map(|(sin, cos)| [Vec3::new(radius * cos, radius * sin, z); 2]));
            }
        }
        let length: f64 = lines.iter().map(|[from, to]| (*to - *from).value().norm()).sum();
        let (spacing, mut seen) = (spacing.max(length / MOST_SAMPLES), FxHashSet::default());
        let mut points = Vec::new();
        for [from, to] in lines {
            let count = pieces((to - from).value().norm(), spacing);
            points.extend(
                (1..count).map(|k| from + (to - from).scaled(f64::from(k) / f64::from(count))),
            );
            points.extend(
                [from, to]
                    .into_iter()
                    .filter(|end| seen.insert(end.value().to_array().map(f64::to_bits))),
            );
        }
        let points = points.into_iter().map(|point| SurfacePoint {
            point,
            normal: Vec3::zero(),
            weight: T::of(spacing * spacing),
        });
        Some(Samples::new(points.collect(), 2, 0.0)).filter(|guards| !guards.points.is_empty())
    }
}
