//! Finding things in a polyhedron without visiting all of it.

use parry3d_f64::query::PointQuery;
use parry3d_f64::shape::{TriMesh, TriMeshFlags};
use std::sync::OnceLock;

use super::{Cells, Faces, NO_FACE, Polyhedron};
use crate::geometry::separation::to_parry;
use crate::geometry::{Bounds, BoundsTree};
use crate::math::Vec3;

/// Faces whose normals differ by less than this angle make no edge.
const FLAT: f64 = 1e-5;

/// Each is made when it is first needed.
#[derive(Debug, Default)]
pub(super) struct Lookups {
    /// A vertex that is far out in each direction, on a grid over the faces of a cube of this side.
    outposts: OnceLock<(usize, Vec<u32>)>,
    tree: OnceLock<BoundsTree>,
    solid: OnceLock<Option<TriMesh>>,
}

/// A surface for distance and inside queries.
pub(super) fn triangle_mesh(
    vertices: &[Vec3],
    faces: &Faces,
    flags: TriMeshFlags,
) -> Option<TriMesh> {
    let vertices = vertices.iter().copied().map(to_parry).collect();
    TriMesh::with_flags(vertices, faces.triangles().collect(), flags).ok()
}

impl Polyhedron {
    /// The tree of the faces' bounds.
    pub fn tree(&self) -> &BoundsTree {
        self.lookups.tree.get_or_init(|| {
            let corners = |face| self.faces.corners(face).iter().map(|&corner| self.vertex(corner));
            BoundsTree::new((0..self.faces.count()).map(|face| Bounds::of_points(corners(face))))
        })
    }

    /// The vertex of a convex solid that is farthest along a direction.
    #[inline]
    pub fn support(&self, direction: Vec3) -> u32 {
        self.climb(self.outpost(direction), direction)
    }

    #[inline(always)]
    fn outpost(&self, direction: Vec3) -> u32 {
        let (side, outposts) = self.lookups.outposts.get_or_init(|| self.find_outposts());
        let size = direction.abs();
        let axis = if size.z > size.x.max(size.y) { 2 } else { usize::from(size.y > size.x) };
        let (along, half) = (direction.to_array(), 0.5 * *side as f64);
        let scale = half / along[axis].abs();
        let cell =
            |k: usize| ((along[(axis + k) % 3] * scale + half) as u32 as usize).min(side - 1);
        outposts[((2 * axis + usize::from(along[axis] > 0.0)) * side + cell(1)) * side + cell(2)]
    }

    fn find_outposts(&self) -> (usize, Vec<u32>) {
        let (side, mut vertex) = (2 * (self.vertices.len() / 16).isqrt().clamp(1, 32), 0);
        let outposts = (0..6 * side * side).map(|index| {
            let (face, mut direction) = (index / side / side, Vec3::zero());
            direction[face / 2] = if face % 2 == 1 { 1.0 } else { -1.0 };
            for (k, cell) in [(1, index / side % side), (2, index % side)] {
                direction[(face / 2 + k) % 3] = (2 * cell + 1) as f64 / side as f64 - 1.0;
            }
            vertex = self.climb(vertex, direction);
            vertex
        });
        (side, outposts.collect())
    }

    #[inline(always)]
    fn climb(&self, mut vertex: u32, direction: Vec3) -> u32 {
        let mut height = self.vertex(vertex).dot(direction);
        loop {
            let from = vertex;
            for &[next, _] in self.faces.fan(from) {
                let next_height = self.vertex(next).dot(direction);
                (vertex, height) =
                    if next_height > height { (next, next_height) } else { (vertex, height) };
            }
            if vertex == from {
                return vertex;
            }
        }
    }

    /// The cell of a convex solid that holds a point, with the cells carried on past the surface.
    #[inline]
    pub fn locate(&self, point: Vec3, near: Option<u32>) -> u32 {
        if self.is_half_space() {
            return 0;
        }
        let mut cell =
            near.unwrap_or_else(|| self.faces.fan(self.outpost(point - self.core))[0][1]);
        for _ in 0..self.faces.count() {
            let mut lowest = (0.0, cell);
            self.all_walls(cell, |wall, other| {
                let height = wall.at(point);
                lowest = if height < lowest.0 { (height, other) } else { lowest };
                true
            });
            if std::mem::replace(&mut cell, lowest.1) == cell {
                break;
            }
        }
        cell
    }

    /// Visits the tetrahedra whose bounds `keep` holds for, as [`BoundsTree::search`] does.
    pub fn search_tetrahedra(&self, mut keep: impl FnMut(&Bounds) -> bool, visit: impl FnMut(u32)) {
        if let Cells::Tetrahedra(mesh, scale) = &self.cells {
            mesh.tree.search(|b| keep(&Bounds { min: b.min * *scale, max: b.max * *scale }), visit);
        }
    }

    pub fn tetrahedron(&self, cell: u32) -> [Vec3; 4] {
        let Cells::Tetrahedra(mesh, scale) = &self.cells else { return [self.core; 4] };
        mesh.cells[cell as usize].corners.map(|corner| mesh.vertices[corner as usize] * *scale)
    }

    /// The field at a point, which is not positive outside.
    pub fn field_at(&self, point: Vec3) -> f64 {
        if self.tetrahedra().is_none() {
            return self.field(self.locate(point, None)).at(point);
        }
        let (spot, mut field) = (Bounds::of_points([point]), 0.0);
        self.search_tetrahedra(
            |bounds| bounds.overlaps(&spot),
            |cell| {
                if self.all_walls(cell, |wall, _| wall.at(point) >= 0.0) {
                    field = self.field(cell).at(point);
                }
            },
        );
        field
    }

    pub fn contains(&self, point: Vec3) -> bool {
        if self.cell_count() > 0 { self.field_at(point) > 0.0 } else { self.distance(point) == 0.0 }
    }

    /// From a point to the solid; zero inside.
    pub fn distance(&self, point: Vec3) -> f64 {
        let make = || triangle_mesh(&self.vertices, &self.faces, TriMeshFlags::ORIENTED);
        let solid = self.lookups.solid.get_or_init(make).as_ref();
        let nearest = solid.map(|solid| solid.project_local_point(to_parry(point), true));
        nearest.map_or(f64::INFINITY, |nearest| {
            if nearest.is_inside { 0.0 } else { nearest.point.distance(to_parry(point)) }
        })
    }

    /// Whether the edge between two vertices sticks out, or is open.
    pub fn is_ridge(&self, [from, to]: [u32; 2]) -> bool {
        let (left, right) = (self.faces.left_of(from, to), self.faces.left_of(to, from));
        if left == NO_FACE || right == NO_FACE {
            return true;
        }
        let along = (self.vertex(to) - self.vertex(from)).unit();
        self.normal(left).cross(self.normal(right)).dot(along) > FLAT
    }

    /// Whether ridges end or bend at a vertex. No other vertex is ever alone in touching a flat face.
    pub fn is_corner(&self, vertex: u32) -> bool {
        let ends = self.ring(vertex).filter(|&end| self.is_ridge([vertex, end]));
        let mut ridges = ends.map(|end| (self.vertex(end) - self.vertex(vertex)).unit());
        let Some(first) = ridges.next() else { return false };
        let mut straight = false;
        let bends = ridges.any(|ridge| {
            straight |= ridge.dot(first) < 0.0;
            ridge.cross(first).norm_squared() > FLAT * FLAT
        });
        bends || !straight
    }

    /// The other vertices of the faces at a vertex, some more than once.
    pub fn ring(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let corners = self.faces.fan(vertex).iter().flat_map(|edge| self.faces.corners(edge[1]));
        corners.copied().filter(move |&corner| corner != vertex)
    }
}
