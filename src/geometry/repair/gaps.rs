//! Closes the gaps in a surface: cracks and T-junctions.

use rustc_hash::FxHashMap;

use super::edges::edges;
use crate::geometry::{Bounds, BoundsTree};
use crate::math::Vec3;

/// Points are at one place within this share of the mesh's size, which covers single precision.
const SAME: f64 = 1e-6;
/// A vertex is on an edge within that, and this share of the edge's length.
const ON_EDGE: f64 = 1e-4;

/// An edge that one triangle alone has, with that triangle.
pub(super) type Open = (usize, [u32; 2]);

/// The vertices of a surface's open edges.
struct Rim {
    vertices: Vec<u32>,
    tree: BoundsTree,
    same: f64,
}

impl Rim {
    fn new(positions: &[Vec3], open: &[Open]) -> Self {
        let mut vertices: Vec<_> = open.iter().flat_map(|open| open.1).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let tree = BoundsTree::new(
            vertices.iter().map(|&vertex| Bounds::of_points([positions[vertex as usize]])),
        );
        Self {
            vertices,
            tree,
            same: SAME * Bounds::of_points(positions.iter().copied()).size().max_abs(),
        }
    }

    fn for_each_within(&self, bounds: Bounds, mut visit: impl FnMut(u32)) {
        self.tree
            .search(|other| other.overlaps(&bounds), |index| visit(self.vertices[index as usize]));
    }
}

/// Joins the vertices of open edges that differ by rounding.
pub fn stitch(vertices: &[Vec3], triangles: &mut [[u32; 3]], open: &[Open]) {
    let (rim, mut firsts) = (Rim::new(vertices, open), FxHashMap::default());
    for &vertex in &rim.vertices {
        if !firsts.contains_key(&vertex) {
            let near = Bounds::of_points([vertices[vertex as usize]]).grown(rim.same);
            rim.for_each_within(near, |other| _ = firsts.entry(other).or_insert(vertex));
        }
    }
    triangles
        .iter_mut()
        .flatten()
        .for_each(|corner| *corner = *firsts.get(corner).unwrap_or(corner));
}

/// Cuts each triangle at the vertices of open edges that lie inside one of its own. Gives those vertices.
pub fn split_at_junctions(
    vertices: &[Vec3],
    triangles: &mut Vec<[u32; 3]>,
    open: &[Open],
) -> Vec<u32> {
    let (rim, at, mut junctions) =
        (Rim::new(vertices, open), |vertex: u32| vertices[vertex as usize], Vec::new());
    for own in open.chunk_by(|a, b| a.0 == b.0) {
        let (whole, mut pieces) = (triangles[own[0].0], vec![own[0].0]);
        for &(_, [from, to]) in own {
            let (length, along, mut inside) =
                ((at(to) - at(from)).norm(), (at(to) - at(from)).unit(), Vec::new());
            let slack = rim.same + ON_EDGE * length;
            rim.for_each_within(Bounds::of_points([at(from), at(to)]).grown(slack), |vertex| {
                let offset = at(vertex) - at(from);
                let [far, aside] = [offset.dot(along), offset.across(along).norm()];
                // The second test keeps out the next vertex of a finely divided rim.
                if aside < slack
                    && far.min(length - far) > rim.same.max(10.0 * aside)
                    && !whole.contains(&vertex)
                {
                    inside.push((far, vertex));
                }
            });
            inside.sort_by(|a, b| a.0.total_cmp(&b.0));
            let holder = pieces.iter().find_map(|&piece| {
                let side = edges(triangles[piece]).iter().position(|edge| *edge == [from, to])?;
                Some((piece, triangles[piece][(side + 2) % 3]))
            });
            let Some((piece, apex)) = holder.filter(|_| !inside.is_empty()) else { continue };
            let ends: Vec<_> = inside.iter().map(|junction| junction.1).chain([to]).collect();
            triangles[piece] = [from, ends[0], apex];
            triangles.extend(ends.array_windows().map(|&[a, b]| [a, b, apex]));
            pieces.push(triangles.len() - 1);
            junctions.extend(&ends[..inside.len()]);
        }
    }
    junctions.sort_unstable();
    junctions.dedup();
    junctions
}
