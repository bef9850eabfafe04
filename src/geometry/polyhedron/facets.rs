//! The analytic shapes as polyhedra, with the same pressure fields.
//!
//! A curved surface gets facets that lie as much outside it as inside. Inscribed ones would need to
//! be ten times as small for the same force.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use super::{Cells, Faces, Polyhedron};
use crate::geometry::shape::{Kind, Shape};
use crate::math::{Affine, Real, Vec3};

/// The number of facets around a shape that curves both ways, and one way: the default where speed
/// counts most, the default otherwise, and the largest.
const AROUND_A_BALL: [usize; 3] = [96, 192, 512];
const AROUND_A_CONE: [usize; 3] = [128, 512, 1024];
const FEWEST_AROUND: usize = 8;

/// The radius at which a regular polygon with this angle between vertices has the unit circle's area.
fn inflation(angle: f64) -> f64 {
    (angle / angle.sin()).sqrt()
}

/// Turns (radius, z) rings, from the top down, about z. The last two faces are the top and the bottom.
fn revolved<T: Real>(
    rings: &[(T, T)],
    around: usize,
    place: impl Fn(Vec3<T>) -> Vec3<T>,
) -> Polyhedron<T> {
    let angle = TAU / around as f64;
    let spokes: Vec<_> = (0..around).map(|j| ((j as f64 + 0.5) * angle).sin_cos()).collect();
    let vertices = rings.iter().flat_map(|&(radius, z)| {
        let (radius, place) = (radius * inflation(angle), &place);
        spokes.iter().map(move |&(sin, cos)| place(Vec3::new(radius * cos, radius * sin, z)))
    });
    let vertices: Vec<_> = vertices.collect();
    let at = |ring: usize, spoke: usize| (ring * around + spoke % around) as u32;
    let quads: Vec<_> = (1..rings.len())
        .flat_map(|k| {
            (0..around).map(move |j| [at(k - 1, j), at(k, j), at(k, j + 1), at(k - 1, j + 1)])
        })
        .collect();
    let top: Vec<_> = (0..around).map(|j| at(0, j)).collect();
    let bottom: Vec<_> = (0..around).rev().map(|j| at(rings.len() - 1, j)).collect();
    let loops = quads.iter().map(|quad| &quad[..]).chain([&top[..], &bottom[..]]);
    Polyhedron::hollow(Arc::new(Faces::new(vertices.len(), loops)), vertices)
}

/// The rings of a ball whose halves are moved apart by twice `shift`.
fn ball_rings<T: Real>(radius: T, shift: T, around: usize) -> Vec<(T, T)> {
    let angle = TAU / around as f64;
    let ring = |k: usize| {
        let (sin, cos) = ((k as f64 + 0.5) * angle).sin_cos();
        // A capsule's straight part has its full radius.
        let straight = shift.value() > 0.0 && cos.abs() < angle;
        let across = if straight { 1.0 } else { sin * inflation(angle) };
        (radius * across, radius * (cos * inflation(angle)) + shift * cos.signum())
    };
    (0..around / 2).map(ring).collect()
}

fn cuboid<T: Real>(shape: &Shape<T>) -> Polyhedron<T> {
    let loops =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corners = (0..8).map(|corner| shape.corner(corner)).collect();
    let opposites = (0..6).map(|face| [face, face ^ 1]).collect();
    Polyhedron::hollow(Arc::new(Faces::new(8, loops)), corners)
        .with_field(Cells::Least(opposites), |_| least(&shape.half.to_array()))
}

/// The least of some lengths. Where several tie, its derivative is the mean of the largest and the
/// smallest of theirs, as a central difference would have it.
pub fn least<T: Real>(lengths: &[T]) -> T {
    let smallest = lengths.iter().map(|length| length.value()).fold(f64::INFINITY, f64::min);
    let ties = lengths.iter().filter(|length| length.value() == smallest);
    let [low, high] = ties
        .fold(None, |range: Option<[T; 2]>, tie| {
            Some(
                range.map_or([*tie; 2], |[low, high]| {
                    [low.tie_with(*tie)[0], high.tie_with(*tie)[1]]
                }),
            )
        })
        .unwrap_or([T::zero(); 2]);
    (low + high) * 0.5
}

fn cone<T: Real>(shape: &Shape<T>, around: usize) -> Polyhedron<T> {
    let (half, widest) = (shape.half.z, shape.half.x);
    let [bottom, top] = shape.end_radii.map(|radius| radius.at_least(widest * 1e-6));
    let (radius, height) = shape.largest_ball_in_cone();
    let caps = [around as u32, around as u32 + 1];
    let solid = revolved(&[(top, half), (bottom, -half)], around, |vertex| vertex);
    let cells = Cells::Least(vec![caps, [caps[1], caps[0]]]);
    Polyhedron {
        core: Vec3::axis(2) * height,
        ..solid.with_field(cells, |_| least(&[radius, half]))
    }
}

impl<T: Real> Shape<T> {
    /// How many facets a curved shape has around it, for edges no longer than `resolution`.
    pub fn facets_around(&self, resolution: Option<f64>, quick: bool) -> usize {
        let (radius, [few, many, most]) = match self.kind {
            Kind::Sphere | Kind::Capsule => (self.radius.value(), AROUND_A_BALL),
            Kind::Ellipsoid => (self.half.value().max_abs(), AROUND_A_BALL),
            Kind::Cone => (self.half.x.value(), AROUND_A_CONE),
            _ => return 0,
        };
        let usual = if quick { few } else { many };
        let needed = resolution.map_or(usual, |edge| (2.0 * PI * radius / edge).ceil() as usize);
        needed.clamp(FEWEST_AROUND, most).next_multiple_of(4)
    }

    /// How far such facets stand out from the true surface, at most.
    pub fn bulge_of(&self, around: usize) -> f64 {
        let radius = self.radius.value() + self.half.value().max_abs();
        if around == 0 { 0.0 } else { radius * (inflation(TAU / around as f64).powi(2) - 1.0) }
    }

    /// An analytic shape as a polyhedron. A plane's field is one at the depth `slab`.
    pub fn faceted(&self, around: usize, slab: T) -> Polyhedron<T> {
        let least = Cells::Least(Vec::new());
        match self.kind {
            Kind::Plane => Polyhedron::half_space(slab),
            Kind::Cone => cone(self, around),
            Kind::Capsule => {
                let (rings, half) = (ball_rings(self.radius, self.half.z, around), self.half.z);
                let on_spine = |depth: &Affine<T>| {
                    depth.at(Vec3::axis(2) * (half * -depth.gradient.z.value().signum()))
                };
                revolved(&rings, around, |vertex| vertex).with_field(least, on_spine)
            }
            Kind::Sphere | Kind::Ellipsoid => {
                let radii = self.half.map(|half| half + self.radius);
                // The facets crowd at the poles. On y, these miss a ball that drops, or rolls along x.
                let place = |v: Vec3<T>| Vec3::new(v.y, v.z, v.x).times(radii);
                let rings = ball_rings(T::of(1.0), T::zero(), around);
                revolved(&rings, around, place).with_field(least, |depth| depth.offset)
            }
            Kind::Box | Kind::Hull | Kind::Mesh | Kind::Cloud => cuboid(self),
        }
    }
}
