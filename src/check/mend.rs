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
fn fill(vertices: &[Vec3], triangles: &mut Vec<[u32; 3]>, open: &[(usize, [u32; 2])]) -> bool {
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

/// Closes what can be closed of a surface, and winds it outwards. Gives the triangles that had faced
/// inwards, and whether it is now closed.
pub(super) fn close(vertices: &[Vec3], triangles: &mut Vec<[u32; 3]>) -> (Vec<[u32; 3]>, bool) {
    triangles.retain(|face| !repair::is_thin(face.map(|vertex| vertices[vertex as usize])));
    let open = Edges::new(triangles).open(triangles);
    repair::stitch(vertices, triangles, &open);
    *triangles = repair::without_repeats(take(triangles));
    let (_, edges) = join(vertices, triangles);
    let (mut inward, own) = (repair::orient(vertices, triangles, &edges).inward, triangles.len());
    let mut open = edges.open(triangles);
    if !is_planar(vertices) && fill(vertices, triangles, &open) {
        let edges = Edges::new(triangles);
        inward.extend(
            repair::orient(vertices, triangles, &edges)
                .inward
                .into_iter()
                .filter(|face| *face < own),
        );
        open = edges.open(triangles);
    }
    (inward.into_iter().map(|face| triangles[face]).collect(), open.is_empty())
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
    close(&vertices, &mut triangles);
    MeshFile::new(vertices, triangles, Vec::new())
}
