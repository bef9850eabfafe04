//! Mends what exporters leave in a surface: repeated triangles and mixed winding.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Bounds;
use super::polyhedron::NO_FACE;
use crate::math::Vec3;

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The same for an edge or a triangle whichever way round it is numbered.
fn key<const N: usize>(mut corners: [u32; N]) -> [u32; N] {
    corners.sort_unstable();
    corners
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

/// Winds the triangles of each connected sheet alike, as most of them were. A closed sheet then faces
/// outwards, unless it is a cavity: wound against another that lies around it.
pub fn orient(vertices: &[Vec3], triangles: &mut [[u32; 3]]) {
    let mut sharing: FxHashMap<[u32; 2], (u32, [u32; 2])> = FxHashMap::default();
    for (triangle, index) in triangles.iter().zip(0..) {
        for edge in edges(*triangle) {
            let (count, faces) = sharing.entry(key(edge)).or_insert((0, [NO_FACE; 2]));
            (*count, *faces) = (*count + 1, [index, faces[0]]);
        }
    }

    let (mut seen, mut closed_sheets) = (vec![false; triangles.len()], Vec::new());
    for first in 0..triangles.len() {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        let (mut sheet, mut next, mut flips, mut closed) = (vec![first], 0, 0, true);
        while let Some(&triangle) = sheet.get(next) {
            next += 1;
            for edge in edges(triangles[triangle]) {
                let (count, faces) = sharing[&key(edge)];
                closed &= count % 2 == 0;
                let other = (faces[0] ^ faces[1] ^ triangle as u32) as usize;
                if count == 2 && !std::mem::replace(&mut seen[other], true) {
                    if edges(triangles[other]).contains(&edge) {
                        triangles[other].swap(1, 2);
                        flips += 1;
                    }
                    sheet.push(other);
                }
            }
        }
        if 2 * flips > sheet.len() {
            sheet.iter().for_each(|&triangle| triangles[triangle].swap(1, 2));
        }
        if closed {
            let corners = sheet.iter().map(|&t| triangles[t].map(|v| vertices[v as usize]));
            let bounds = Bounds::of_points(corners.clone().flatten());
            let from_bounds = corners.map(|corners| corners.map(|x| x - bounds.min));
            let volume: f64 = from_bounds.map(|[a, b, c]| a.dot(b.cross(c))).sum();
            closed_sheets.push((volume, bounds, sheet));
        }
    }

    closed_sheets.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    for (_, bounds, sheet) in &closed_sheets {
        let outermost = closed_sheets.iter().find(|other| other.1.contains(bounds));
        if outermost.is_some_and(|outermost| outermost.0 < 0.0) {
            sheet.iter().for_each(|&triangle| triangles[triangle].swap(1, 2));
        }
    }
}
