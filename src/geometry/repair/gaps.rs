//! Closes the gaps in a surface: cracks, T-junctions and small holes.

use rustc_hash::FxHashMap;

use super::edges::edges;
use crate::geometry::{Bounds, BoundsTree};
use crate::math::Vec3;

/// Points are at one place within this share of the mesh's size, which covers single precision.
const SAME: f64 = 1e-6;
/// A vertex is on an edge within that, and this share of the edge's length.
const ON_EDGE: f64 = 1e-4;
/// A hole is small under the first share of the surface's area or, if it has few edges, under the second.
const SMALL: [f64; 2] = [0.02, 0.35];
const FEW_EDGES: usize = 8;

/// An edge that one triangle alone has, with that triangle.
type Open = (usize, [u32; 2]);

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

/// The outline of each small hole of a surface that is wound alike, wound as its lid would be.
pub fn small_holes(vertices: &[Vec3], triangles: &[[u32; 3]], open: &[Open]) -> Vec<Vec<u32>> {
    let span = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).norm();
    let at = |vertex: u32| vertices[vertex as usize];
    let surface: f64 = triangles.iter().map(|triangle| span(triangle.map(at))).sum();
    let mut onward = FxHashMap::<u32, Vec<u32>>::default();
    open.iter().for_each(|&(_, [from, to])| onward.entry(to).or_default().push(from));
    let mut holes = Vec::new();
    for &(_, [_, start]) in open {
        let (mut path, mut places) = (vec![start], FxHashMap::from_iter([(start, 0)]));
        while let Some(next) = path.last().and_then(|last| onward.get_mut(last)?.pop()) {
            // Holes that meet at a vertex are closed apart.
            if let Some(&place) = places.get(&next) {
                holes.push(path[place..].to_vec());
                path.drain(place + 1..).for_each(|vertex| _ = places.remove(&vertex));
            } else {
                places.insert(next, path.len());
                path.push(next);
            }
        }
    }
    holes.retain(|hole| {
        let middle = hole.iter().fold(Vec3::zero(), |sum, &vertex| sum + at(vertex))
            * (hole.len() as f64).recip();
        let lid: f64 = (0..hole.len())
            .map(|k| span([middle, at(hole[k]), at(hole[(k + 1) % hole.len()])]))
            .sum();
        hole.len() > 2 && lid <= SMALL[usize::from(hole.len() <= FEW_EDGES)] * surface
    });
    holes
}
