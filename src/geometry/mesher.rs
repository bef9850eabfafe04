//! Fills a solid with tetrahedra, by isosurface stuffing (Labelle and Shewchuk, 2007).
//!
//! A lattice is fitted to the solid's bounds. Its vertices near the surface are moved onto that, and
//! the tetrahedra that still cross it are cut. Sharp edges off the lattice are bevelled.

use rustc_hash::FxHashMap;

use super::{Mesh, Shape};
use crate::math::{Mat3, Vec3};

/// Vertices within this share of a cell are moved onto the surface.
const SNAP: f64 = 0.28;
/// A tetrahedron wholly on the surface needs this share of the lattice's volume, or it is a sliver.
const PLUMP: f64 = 0.2;
/// The lattice is refined until the volume is within this share, and refused if it is not within twice that.
const VOLUME_ERROR: f64 = 0.01;
/// The surface is moved out by at most this share of a cell, to make up for its flat triangles.
const MOST_OFFSET: f64 = 0.06;
const MOST_CELLS: f64 = 3e7;

/// Refining stops at this many elements.
const MANY_ELEMENTS: usize = 300_000;

struct Stuffing<'a> {
    shape: &'a Shape,
    offset: f64,
    mesh: Mesh,
    /// Each vertex's distance: exactly zero on the surface.
    distances: Vec<f64>,
    cuts: FxHashMap<[u32; 2], u32>,
    volume: f64,
}

/// A bounded shape's tetrahedra in its own frame, from a lattice with cells no longer than `cell`.
pub fn tetrahedra(
    shape: &Shape,
    volume: f64,
    area: f64,
    cell: Option<f64>,
) -> Result<Mesh, String> {
    let size = shape.half.map(|half| 2.0 * (half + shape.radius));
    let counts = |cell: f64| size.to_array().map(|size| (size / cell - 1e-6).ceil().max(2.0));
    let fits = |cell: f64| {
        counts(cell).iter().map(|count| count + 3.0).product::<f64>() <= MOST_CELLS
            && 6.0 * volume <= Mesh::MOST_ELEMENTS as f64 * cell.powi(3)
    };
    let mut cell =
        cell.unwrap_or((volume / area).max((12.0 * volume / MANY_ELEMENTS as f64).cbrt()));
    if !fits(cell) {
        return Err(format!(
            "would need too many tetrahedra of {cell:.3e} m: give a coarser `contact.resolution`"
        ));
    }
    loop {
        let mut filled = Stuffing::new(shape, size, counts(cell), 0.0);
        if (filled.volume / volume - 1.0).abs() > 0.1 * VOLUME_ERROR {
            let offset =
                ((volume - filled.volume) / area).clamp(-MOST_OFFSET * cell, MOST_OFFSET * cell);
            filled = Stuffing::new(shape, size, counts(cell), offset);
        }
        let error = (filled.volume / volume - 1.0).abs();
        cell *= 0.8;
        let last = filled.mesh.elements.len() > MANY_ELEMENTS || !fits(cell);
        if error < VOLUME_ERROR || (last && error < 2.0 * VOLUME_ERROR) {
            filled.mesh.drop_unused_vertices();
            return Ok(filled.mesh);
        }
        if last {
            return Err(format!(
                "cannot be filled with tetrahedra: the volume is still {:.0} % off, so if parts of its surface \
                 overlap, unite them; if it is very thin, give a finer `contact.resolution` or tetrahedra in a VTK file",
                100.0 * error
            ));
        }
    }
}

impl<'a> Stuffing<'a> {
    fn new(shape: &'a Shape, size: Vec3, counts: [f64; 3], offset: f64) -> Self {
        let mesh = Mesh { dimension: 3, vertices: Vec::new(), elements: Vec::new() };
        let mut this = Self {
            shape,
            offset,
            mesh,
            distances: Vec::new(),
            cuts: FxHashMap::default(),
            volume: 0.0,
        };
        let cell = Vec3::from_fn(|axis| size[axis] / counts[axis]);
        let (shortest, pattern) = (cell.x.min(cell.y).min(cell.z), Mesh::grid(&[1; 3]));
        let ([nx, ny, nz], mut made) = (counts.map(|count| count as u32 + 2), FxHashMap::default());
        for index in 0..nx * ny * nz {
            let at = [index % nx, index / nx % ny, index / (nx * ny)];
            let place = |at: [u32; 3]| {
                Vec3::from_fn(|axis| (f64::from(at[axis]) - 1.0) * cell[axis] - 0.5 * size[axis])
            };
            if shape.least_distance(place(at) + cell * 0.5) > 0.6 * cell.norm() {
                continue;
            }
            let corners: [u32; 8] = std::array::from_fn(|corner| {
                let at = [0, 1, 2].map(|axis| at[axis] + (corner as u32 >> axis & 1));
                *made.entry(at).or_insert_with(|| this.lattice_vertex(place(at), shortest))
            });
            for element in &pattern.elements {
                let unit = signed_volume(element.map(|corner| pattern.vertices[corner as usize]));
                this.add(
                    element.map(|corner| corners[corner as usize]),
                    unit * cell.x * cell.y * cell.z,
                );
            }
        }
        this
    }

    fn distance(&self, point: Vec3) -> (f64, Vec3) {
        let (distance, normal) = self.shape.distance(point);
        (distance - self.offset, normal)
    }

    fn vertex(&mut self, point: Vec3, distance: f64) -> u32 {
        self.mesh.vertices.push(point);
        self.distances.push(distance);
        self.distances.len() as u32 - 1
    }

    fn lattice_vertex(&mut self, point: Vec3, cell: f64) -> u32 {
        let (distance, normal) = self.distance(point);
        if distance.abs() < SNAP * cell {
            self.vertex(point - normal * distance, 0.0)
        } else {
            self.vertex(point, distance)
        }
    }

    /// Where the surface crosses the edge from an inner vertex to an outer one.
    fn cut(&mut self, edge: [u32; 2]) -> u32 {
        if let Some(vertex) = self.cuts.get(&edge) {
            return *vertex;
        }
        let mut ends =
            edge.map(|end| (self.mesh.vertices[end as usize], self.distances[end as usize]));
        let mut point = ends[0].0;
        for _ in 0..8 {
            point = ends[0].0 + (ends[1].0 - ends[0].0) * (ends[0].1 / (ends[0].1 - ends[1].1));
            let distance = self.distance(point).0;
            ends[usize::from(distance >= 0.0)] = (point, distance);
        }
        let vertex = self.vertex(point, 0.0);
        *self.cuts.entry(edge).or_insert(vertex)
    }

    /// Adds the inner part of a tetrahedron, whose signed volume in the lattice was `nominal`.
    fn add(&mut self, element: [u32; 4], nominal: f64) {
        let distance = |vertex: u32| self.distances[vertex as usize];
        let edges = element.into_iter().flat_map(|inner| element.map(|outer| [inner, outer]));
        // Neighbours cut what they share in the same order, so that their parts match.
        if let Some(edge) =
            edges.filter(|&[inner, outer]| distance(inner) < 0.0 && distance(outer) > 0.0).min()
        {
            let cut = self.cut(edge);
            for end in edge {
                self.add(element.map(|vertex| if vertex == end { cut } else { vertex }), nominal);
            }
            return;
        }
        let corners = element.map(|vertex| self.mesh.vertices[vertex as usize]);
        let share = signed_volume(corners) / nominal;
        let centre = (corners[0] + corners[1] + corners[2] + corners[3]) * 0.25;
        let inside = match element.iter().map(|&vertex| distance(vertex)).sum() {
            0.0 => share > PLUMP && self.distance(centre).0 < 0.0,
            sum => sum < 0.0 && share > 1e-6,
        };
        if inside {
            self.volume += share * nominal.abs();
            self.mesh.elements.push(element);
        }
    }
}

fn signed_volume([a, b, c, d]: [Vec3; 4]) -> f64 {
    Mat3([b - a, c - a, d - a]).determinant() / 6.0
}
