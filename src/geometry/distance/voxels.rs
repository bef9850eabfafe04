//! A mesh's signed distance, interpolated between the corners of a grid. It is ten times as quick as
//! the exact one, and off only within a cell of an edge.

use super::MeshDistance;
use crate::geometry::Bounds;
use crate::math::{Narrow, Scalar, Vec3};

const MOST_CELLS: f64 = 1e6;
/// A cell's edge is at most this share of the mesh's mean edge, and of its thickness.
const FINENESS: f64 = 0.25;
/// The grid reaches beyond the mesh by this share of its size.
const BORDER: f64 = 0.1;

#[derive(Debug)]
pub struct Voxels {
    origin: Vec3,
    per_cell: f64,
    /// Of the last corner along each axis, less a little.
    limits: Vec3,
    strides: [usize; 2],
    distances: Vec<f32>,
}

impl Voxels {
    /// None if the mesh is too fine or too thin for a grid.
    pub fn new(exact: &MeshDistance, bounds: Bounds, thickness: f64) -> Option<Self> {
        let (cell, bounds) = (
            FINENESS * exact.mean_edge.min(1.2 * thickness),
            bounds.grown(BORDER * bounds.size().max_abs()),
        );
        let cells = bounds.size().map(|size| (size / cell).ceil());
        let [nx, ny, nz] = Some(cells)
            .filter(|cells| cells.x * cells.y * cells.z <= MOST_CELLS)?
            .to_array()
            .map(|cells| cells as usize + 1);
        let corner = |index: usize| {
            bounds.min
                + Vec3::from(
                    [index % nx, index / nx % ny, index / (nx * ny)].map(|k| k as f64 * cell),
                )
        };
        let distances =
            (0..nx * ny * nz).map(|index| (exact.searched(corner(index)) / cell) as f32).collect();
        Some(Self {
            origin: bounds.min,
            per_cell: cell.recip(),
            limits: cells.map(|cells| cells - 1e-9),
            strides: [nx, nx * ny],
            distances,
        })
    }

    /// The distance at four points. Beyond the grid, a lower bound on it.
    #[inline(always)]
    pub fn at_least(&self, points: Vec3<Narrow>) -> Narrow {
        let along = (points - Vec3::of(self.origin)) * Narrow::of(self.per_cell);
        let within = |along: Narrow, limit: f64| {
            along.at_least(Narrow::zero()).at_most(Narrow::of(limit * (1.0 - 1e-6)))
        };
        let inside = Vec3::new(
            within(along.x, self.limits.x),
            within(along.y, self.limits.y),
            within(along.z, self.limits.z),
        );
        let cell = Vec3::new(inside.x.truncated(), inside.y.truncated(), inside.z.truncated());
        let (Vec3 { x, y, z }, [dy, dz]) = (inside - cell, self.strides);
        let firsts = (cell.x + cell.y * dy as f64 + cell.z * dz as f64).to_indices();
        let mix = |from: Narrow, to: Narrow, by: Narrow| from + (to - from) * by;
        let [a, b, c, d] = Narrow::gather_pairs(&self.distances, firsts, dy);
        let low = mix(mix(a, b, x), mix(c, d, x), y);
        let [a, b, c, d] = Narrow::gather_pairs(&self.distances[dz..], firsts, dy);
        let high = mix(mix(a, b, x), mix(c, d, x), y);
        // The mesh is within the grid, so the way to it turns by a right angle at most.
        let (distance, beyond) = (mix(low, high, z), (along - inside).norm_squared());
        let outside = (distance * distance + beyond).sqrt();
        Narrow::select(beyond.positive() & distance.positive(), outside, distance)
            * self.per_cell.recip()
    }

    /// The distance and its gradient, which is not quite a unit vector.
    #[inline(always)]
    pub fn at(&self, point: Vec3) -> (f64, Vec3) {
        let along = (point - self.origin) * self.per_cell;
        let inside = Vec3::from_fn(|axis| along[axis].at_least(0.0).at_most(self.limits[axis]));
        let (cell, [dy, dz]) = (inside.map(|x| x as i32), self.strides);
        let Vec3 { x, y, z } = inside - cell.map(f64::from);
        let corners = &self.distances
            [cell.x as usize + cell.y as usize * dy + cell.z as usize * dz..][..dy + dz + 2];
        // Each as its value and its slope along x.
        let row = |first: usize| {
            let (low, slope) =
                (f64::from(corners[first]), f64::from(corners[first + 1] - corners[first]));
            [low + slope * x, slope]
        };
        let (a, b, c, d) = (row(0), row(dy), row(dz), row(dy + dz));
        let (low, high, mix) =
            (a[0] + (b[0] - a[0]) * y, c[0] + (d[0] - c[0]) * y, |from: f64, to: f64, by: f64| {
                from + (to - from) * by
            });
        let gradient = Vec3::new(
            mix(mix(a[1], b[1], y), mix(c[1], d[1], y), z),
            mix(b[0] - a[0], d[0] - c[0], z),
            high - low,
        );
        let (distance, beyond) = (mix(low, high, z), along - inside);
        if beyond.vanishes() {
            return (distance * self.per_cell.recip(), gradient);
        }
        // To the point of the mesh that is nearest at the border.
        let way = beyond + gradient * distance;
        (way.norm() * self.per_cell.recip(), way.unit())
    }
}
