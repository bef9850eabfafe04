//! Triangles and tetrahedra of a bad shape or size.

use rustc_hash::FxHashSet;

use super::edges::key;
use crate::math::Vec3;

/// A triangle is thin if its height is under this share of its length.
const THIN: f64 = 1e-6;
/// A tetrahedron is a sliver under this share of the volume of a regular one with its longest edge.
const SLIVER: f64 = 1e-3;
/// An element is oversized beyond this many times the median.
const OVERSIZED: f64 = 20.0;

fn longest_edge<const N: usize>(corners: [Vec3; N]) -> f64 {
    let pairs = (1..N).flat_map(|i| (0..i).map(move |j| (corners[i] - corners[j]).norm_squared()));
    pairs.fold(0.0, f64::max).sqrt()
}

pub fn is_thin([a, b, c]: [Vec3; 3]) -> bool {
    (b - a).cross(c - a).norm_squared().sqrt() <= THIN * longest_edge([a, b, c]).powi(2)
}

/// Positive if the first three corners are anticlockwise from the fourth, as in VTK and Gmsh.
pub fn signed_volume([a, b, c, d]: [Vec3; 4]) -> f64 {
    (b - a).cross(c - a).dot(d - a) / 6.0
}

pub fn is_sliver(corners: [Vec3; 4]) -> bool {
    signed_volume(corners).abs() <= SLIVER * longest_edge(corners).powi(3) / 72f64.sqrt()
}

/// For each element, whether an earlier one has its corners.
pub fn repeated<const N: usize>(elements: &[[u32; N]]) -> impl Iterator<Item = bool> {
    let mut seen = FxHashSet::with_capacity_and_hasher(elements.len(), Default::default());
    elements.iter().map(move |element| !seen.insert(key(*element)))
}

/// The elements that are far larger than the median one, or smaller than the share `tiny` of it.
pub fn uneven<const N: usize>(vertices: &[Vec3], elements: &[[u32; N]], tiny: f64) -> Vec<usize> {
    let sizes: Vec<_> = elements
        .iter()
        .map(|element| longest_edge(element.map(|v| vertices[v as usize])))
        .collect();
    let mut sorted = sizes.clone();
    let median = if sizes.is_empty() {
        0.0
    } else {
        *sorted.select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1
    };
    (0..sizes.len())
        .filter(|&index| !(tiny * median..=OVERSIZED * median).contains(&sizes[index]))
        .collect()
}

/// The tetrahedra that are numbered backwards, or that lie on the same side of a facet as its other one.
pub fn inverted(vertices: &[Vec3], tetrahedra: &[[u32; 4]]) -> Vec<usize> {
    let volume = |corners: [u32; 4]| signed_volume(corners.map(|v| vertices[v as usize]));
    let mut is_inverted: Vec<_> = tetrahedra.iter().map(|corners| volume(*corners) < 0.0).collect();
    let mut sides = FxHashSet::with_capacity_and_hasher(4 * tetrahedra.len(), Default::default());
    for (corners, inverted) in
        tetrahedra.iter().zip(&mut is_inverted).filter(|(_, inverted)| !**inverted)
    {
        for apex in 0..4 {
            let [a, b, c] = key([1, 2, 3].map(|k| corners[(apex + k) % 4]));
            *inverted |= !sides.insert(([a, b, c], volume([a, b, c, corners[apex]]) > 0.0));
        }
    }
    (0..tetrahedra.len()).filter(|&index| is_inverted[index]).collect()
}
