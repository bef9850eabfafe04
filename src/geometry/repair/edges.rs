//! Which triangles of a surface share each edge.

use rustc_hash::{FxHashMap, FxHashSet};

pub fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The same for an edge or an element whichever way round it is numbered.
pub fn key<const N: usize>(mut corners: [u32; N]) -> [u32; N] {
    corners.sort_unstable();
    corners
}

/// For each edge, how many triangles have it, and the exclusive or of their indices.
pub struct Edges(FxHashMap<[u32; 2], [u32; 2]>);

impl Edges {
    pub fn new(triangles: &[[u32; 3]]) -> Self {
        let mut sharing = FxHashMap::<_, [u32; 2]>::with_capacity_and_hasher(
            triangles.len() * 3 / 2,
            Default::default(),
        );
        for (triangle, index) in triangles.iter().zip(0..) {
            for edge in edges(*triangle) {
                let [count, faces] = sharing.entry(key(edge)).or_default();
                (*count, *faces) = (*count + 1, *faces ^ index);
            }
        }
        Self(sharing)
    }

    /// How many triangles have an edge of `triangle` and, if that is two, the other one.
    pub(super) fn across(&self, edge: [u32; 2], triangle: usize) -> (u32, usize) {
        let [count, faces] = self.0[&key(edge)];
        (count, faces as usize ^ triangle)
    }

    /// The edges that one triangle alone has, in order: that triangle, and the edge as it runs there.
    pub fn open(&self, triangles: &[[u32; 3]]) -> Vec<(usize, [u32; 2])> {
        let single = self.0.iter().filter(|(_, [count, _])| *count == 1);
        let directed = single.map(|(&[a, b], &[_, face])| {
            (
                face as usize,
                if edges(triangles[face as usize]).contains(&[a, b]) { [a, b] } else { [b, a] },
            )
        });
        let mut open: Vec<_> = directed.collect();
        open.sort_unstable();
        open
    }

    /// The edges that three or more triangles have, in order.
    pub fn crowded(&self) -> Vec<[u32; 2]> {
        let mut crowded: Vec<_> =
            self.0.iter().filter(|(_, [count, _])| *count > 2).map(|(edge, _)| *edge).collect();
        crowded.sort_unstable();
        crowded
    }
}

/// Each triangle with three corners once. A pair is the wall between two solids, and is dropped, if
/// the surface is then more nearly closed.
pub fn without_repeats(mut triangles: Vec<[u32; 3]>) -> Vec<[u32; 3]> {
    let mut counts = FxHashMap::<_, u32>::default();
    triangles.retain(|&[a, b, c]| {
        let count = counts.entry(key([a, b, c])).or_default();
        *count += 1;
        a != b && b != c && c != a && *count == 1
    });
    let outer: Vec<_> =
        triangles.iter().copied().filter(|corners| counts[&key(*corners)] != 2).collect();
    let walls = !outer.is_empty()
        && outer.len() < triangles.len()
        && odd_edges(&outer) < odd_edges(&triangles);
    if walls { outer } else { triangles }
}

/// How many edges have an odd number of triangles. A closed surface has none.
fn odd_edges(triangles: &[[u32; 3]]) -> usize {
    let mut odd = FxHashSet::default();
    for edge in triangles.iter().copied().flat_map(edges).map(key) {
        if !odd.insert(edge) {
            odd.remove(&edge);
        }
    }
    odd.len()
}
