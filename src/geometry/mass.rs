//! Volumes, centroids and second moments of solids of uniform density.

use std::f64::consts::PI;

use super::polyhedron::Faces;
use super::shape::{Kind, Shape};
use crate::math::{Mat3, Pose, Real, Vec3};

/// How a solid fills space.
#[derive(Clone, Copy, Debug)]
pub struct Distribution<T = f64> {
    /// In the plane, the area.
    pub volume: T,
    pub centre: Vec3<T>,
    /// The mean of r rᵀ, with r from the centre.
    pub spread: Mat3<T>,
}

impl<T: Real> Distribution<T> {
    fn centred(volume: T, spread: Vec3<T>) -> Self {
        Self { volume, centre: Vec3::zero(), spread: Mat3::diagonal(spread) }
    }

    /// Of the inside of a closed surface, as a sum of signed tetrahedra from the origin.
    pub fn enclosed(vertices: &[Vec3<T>], faces: &Faces) -> Self {
        Self::sum(faces.triangles().map(|triangle| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            let centre = (a + b + c).scaled(0.25);
            let offsets = [a - centre, b - centre, c - centre, -centre];
            let squares = offsets.iter().fold(Mat3::zero(), |sum, r| sum + Mat3::outer(*r, *r));
            Self { volume: a.dot(b.cross(c)) * (1.0 / 6.0), centre, spread: squares * T::of(0.05) }
        }))
    }

    /// Of several solids together. Where they overlap, each counts.
    pub fn sum(solids: impl Iterator<Item = Self>) -> Self {
        let (mut volume, mut first, mut second) = (T::zero(), Vec3::zero(), Mat3::zero());
        for solid in solids {
            volume += solid.volume;
            first += solid.centre * solid.volume;
            second += (solid.spread + Mat3::outer(solid.centre, solid.centre)) * solid.volume;
        }
        let centre = first * volume.recip();
        Self { volume, centre, spread: second * volume.recip() - Mat3::outer(centre, centre) }
    }

    pub fn placed(self, pose: &Pose<T>) -> Self {
        let spread = pose.rotation * self.spread * pose.rotation.transpose();
        Self { centre: pose.world_point(self.centre), spread, ..self }
    }

    /// The inertia about the centre for unit mass: its diagonal, and the rest.
    pub fn gyration(&self) -> (Vec3<T>, Mat3<T>) {
        let s = Vec3::from_fn(|axis| self.spread.0[axis][axis]);
        (Vec3::new(s.y + s.z, s.z + s.x, s.x + s.y), Mat3::diagonal(s) - self.spread)
    }
}

impl<T: Real> Shape<T> {
    pub fn distribution(&self) -> Distribution<T> {
        let (half, squares) = (self.half, self.half.times(self.half));
        match (self.kind, &self.facets) {
            (Kind::Hull | Kind::Mesh, Some(solid)) => {
                Distribution::enclosed(&solid.vertices, &solid.faces)
            }
            // Not quite nothing, so that it has a centre.
            (Kind::Cloud, _) => Distribution::centred(T::of(1e-100), Vec3::zero()),
            (Kind::Cone, _) => self.cone_distribution(),
            (Kind::Ellipsoid, _) => Distribution::centred(
                half.x * half.y * half.z * (4.0 * PI / 3.0),
                squares.scaled(0.2),
            ),
            (Kind::Box, _) => {
                let depth = if self.dimension == 2 { T::of(1.0) } else { half.z * 2.0 };
                Distribution::centred(half.x * half.y * depth * 4.0, squares.scaled(1.0 / 3.0))
            }
            _ => self.capsule_distribution(),
        }
    }

    /// A shaft of half-length l between two half-balls, whose centroids lie c r past its ends.
    fn capsule_distribution(&self) -> Distribution<T> {
        let (r, l, planar) = (self.radius, self.half[self.up()], self.dimension == 2);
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
        Distribution::centred(volume, Vec3::from_fn(|axis| spread[axis]))
    }

    /// Disks of radius r + s t at z = l t, for t from −1 to 1.
    fn cone_distribution(&self) -> Distribution<T> {
        let ([bottom, top], l) = (self.end_radii, self.half.z);
        let (r, s) = ((top + bottom) * 0.5, (top - bottom) * 0.5);
        let (rr, ss) = (r * r, s * s);
        let section = rr + ss * (1.0 / 3.0);
        let height = l * r * s * (2.0 / 3.0) / section;
        let across = (rr * rr + rr * ss * 2.0 + ss * ss * 0.2) * 0.25 / section;
        let along = l * l * (rr * (1.0 / 3.0) + ss * 0.2) / section - height * height;
        let centred =
            Distribution::centred(section * l * (2.0 * PI), Vec3::new(across, across, along));
        Distribution { centre: Vec3::axis(2) * height, ..centred }
    }
}
