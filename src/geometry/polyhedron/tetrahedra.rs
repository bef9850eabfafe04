//! The pressure field of a tetrahedral mesh: at each vertex the distance to the surface over the
//! largest such distance, and linear in between.

use parry3d_f64::query::PointQuery;
use parry3d_f64::shape::TriMeshFlags;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Faces;
use super::lookup::triangle_mesh;
use crate::geometry::separation::to_parry;
use crate::geometry::{Bounds, BoundsTree, Mesh};
use crate::math::{Affine, Vec3};

#[derive(Debug)]
pub struct Tetrahedra {
    pub(super) vertices: Vec<Vec3>,
    pub(super) cells: Vec<Cell>,
    pub(super) tree: BoundsTree,
    /// The largest distance of a vertex from the surface.
    pub thickness: f64,
}

#[derive(Debug)]
pub(super) struct Cell {
    pub corners: [u32; 4],
    pub field: Affine,
    /// The barycentric coordinates.
    pub walls: [Affine; 4],
}

impl Tetrahedra {
    /// `surface` has the mesh's outer triangles, by the mesh's own vertices.
    pub fn new(mesh: &Mesh, surface: &Faces) -> Option<Self> {
        let outer = triangle_mesh(&mesh.vertices, surface, TriMeshFlags::empty())?;
        let mesh = Refinement::of(mesh, surface);
        let distance = |(vertex, index): (&Vec3, u32)| match mesh.is_outer(index) {
            true => 0.0,
            false => outer.distance_to_local_point(to_parry(*vertex), false),
        };
        let distances: Vec<f64> = mesh.mesh.vertices.iter().zip(0..).map(distance).collect();
        let (thickness, mesh) = (distances.iter().copied().fold(0.0, f64::max), mesh.mesh);

        let cells = mesh.elements.iter().map(|corners| {
            let [a, b, c] = mesh.simplex(corners, &mesh.vertices).gradients.0;
            let mut walls = [-(a + b + c), a, b, c]
                .map(|gradient| Affine::through(mesh.vertices[corners[0] as usize], gradient));
            walls[0].offset += 1.0;
            let zero = Affine { gradient: Vec3::zero(), offset: 0.0 };
            let field =
                (0..4).fold(zero, |sum, k| sum - walls[k] * -distances[corners[k] as usize]);
            Cell { corners: *corners, field: field * thickness.recip(), walls }
        });
        let bounds =
            |corners: &[u32; 4]| Bounds::of_points(corners.map(|v| mesh.vertices[v as usize]));
        let (cells, tree) = (cells.collect(), BoundsTree::new(mesh.elements.iter().map(bounds)));
        Some(Self { vertices: mesh.vertices, cells, tree, thickness })
    }
}

/// Splits every inner edge, triangle and tetrahedron whose vertices all lie on the surface, since
/// the field would be zero all over it.
struct Refinement<'a> {
    mesh: Mesh,
    surface: &'a Faces,
    original_vertices: u32,
    /// The surface's edges and triangles, and the vertices put into inner ones, by sorted corners.
    outer: FxHashSet<[u32; 4]>,
    centres: FxHashMap<[u32; 4], u32>,
}

/// Some of the corners, sorted and padded.
fn key(corners: &[u32], chosen: u32) -> [u32; 4] {
    let mut key = [0, 1, 2, 3].map(|k| if chosen >> k & 1 == 1 { corners[k] } else { u32::MAX });
    key.sort_unstable();
    key
}

impl<'a> Refinement<'a> {
    fn of(mesh: &Mesh, surface: &'a Faces) -> Self {
        let parts =
            |triangle: [u32; 3]| [0b011, 0b101, 0b110, 0b111].map(|part| key(&triangle, part));
        let mut refinement = Self {
            mesh: Mesh { dimension: 3, vertices: mesh.vertices.clone(), elements: Vec::new() },
            surface,
            original_vertices: mesh.vertices.len() as u32,
            outer: surface.triangles().flat_map(parts).collect(),
            centres: FxHashMap::default(),
        };
        mesh.elements.iter().for_each(|element| refinement.add(*element));
        refinement
    }

    fn is_outer(&self, vertex: u32) -> bool {
        vertex < self.original_vertices && !self.surface.fan(vertex).is_empty()
    }

    fn add(&mut self, element: [u32; 4]) {
        let outer: u32 = (0..4).map(|k| u32::from(self.is_outer(element[k])) << k).sum();
        let parts = (0..16u32).filter(|part| part.count_ones() > 1 && part & !outer == 0);
        // Neighbours split what they share in the same order, so that their parts match.
        let bare = parts.map(|part| (part.count_ones(), key(&element, part), part));
        let Some((count, key, part)) = bare.filter(|bare| !self.outer.contains(&bare.1)).min()
        else {
            return self.mesh.elements.push(element);
        };
        let vertices = &mut self.mesh.vertices;
        let centre = *self.centres.entry(key).or_insert_with(|| {
            let corners = key[..count as usize].iter().map(|&corner| vertices[corner as usize]);
            vertices.push(corners.fold(Vec3::zero(), |sum, x| sum + x) * f64::from(count).recip());
            vertices.len() as u32 - 1
        });
        for replaced in (0..4).filter(|k| part >> k & 1 == 1) {
            self.add(std::array::from_fn(|k| if k == replaced { centre } else { element[k] }));
        }
    }
}
