//! Mends the defects of a mesh that have one right answer.

use std::mem::take;

use super::mesh::is_planar;
use crate::formats::MeshFile;
use crate::geometry::repair::{self, Edges};
use crate::math::Vec3;

/// Splits triangles at T-junctions. Gives those, and the edges as they then are.
pub(super) fn join(vertices: &[Vec3], triangles: &mut Vec<[u32; 3]>) -> (Vec<u32>, Edges) {
    let edges = Edges::new(triangles);
    let junctions = repair::split_at_junctions(vertices, triangles, &edges.open(triangles));
    let edges = if junctions.is_empty() { edges } else { Edges::new(triangles) };
    (junctions, edges)
}

/// Adds a lid to each small hole, and tells whether there was any.
pub(super) fn fill(
    vertices: &[Vec3],
    triangles: &mut Vec<[u32; 3]>,
    open: &[(usize, [u32; 2])],
) -> bool {
    if open.is_empty() {
        return false;
    }
    let mut lids = MeshFile::new(vertices.to_vec(), Vec::new(), Vec::new());
    // A hole too tangled to cut into triangles stays open.
    repair::small_holes(vertices, triangles, open)
        .iter()
        .for_each(|hole| _ = lids.add_polygon(hole));
    triangles.extend(&lids.triangles);
    !lids.triangles.is_empty()
}

/// A mesh without flat or repeated triangles, cracks, T-junctions or small holes, and wound outwards.
/// Of tetrahedra, repeats are dropped and the rest are numbered positively. No vertex moves.
pub fn mended(mut mesh: MeshFile) -> MeshFile {
    let (vertices, mut triangles) = (take(&mut mesh.vertices), take(&mut mesh.triangles));
    let at = |vertex: u32| vertices[vertex as usize];
    if !mesh.tetrahedra.is_empty() {
        let distinct = mesh
            .tetrahedra
            .iter()
            .zip(repair::repeated(&mesh.tetrahedra))
            .filter(|(_, repeated)| !repeated);
        let positive = distinct.map(|(&[a, b, c, d], _)| {
            if repair::signed_volume([a, b, c, d].map(at)) < 0.0 {
                [b, a, c, d]
            } else {
                [a, b, c, d]
            }
        });
        let tetrahedra = positive.collect();
        return MeshFile::new(vertices, Vec::new(), tetrahedra);
    }
    triangles.retain(|face| !repair::is_thin(face.map(at)));
    triangles = repair::without_repeats(triangles);
    let open = Edges::new(&triangles).open(&triangles);
    if !open.is_empty() {
        repair::stitch(&vertices, &mut triangles, &open);
        triangles = repair::without_repeats(triangles);
    }
    let (_, edges) = join(&vertices, &mut triangles);
    repair::orient(&vertices, &mut triangles, &edges);
    let open = edges.open(&triangles);
    if !is_planar(&vertices) && fill(&vertices, &mut triangles, &open) {
        let edges = Edges::new(&triangles);
        repair::orient(&vertices, &mut triangles, &edges);
    }
    MeshFile::new(vertices, triangles, Vec::new())
}
