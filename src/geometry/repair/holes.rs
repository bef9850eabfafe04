//! Finds the holes in a surface that have one likely lid.

use rustc_hash::FxHashMap;

use super::gaps::Open;
use crate::geometry::{Bounds, BoundsTree};
use crate::math::{DisjointSets, Vec3};

/// A hole is small under the first share of its sheet's area or, if it has few edges, under the second.
const SMALL: [f64; 2] = [0.02, 0.35];
const FEW_EDGES: usize = 8;
/// Outlines count as in one plane within this share of their size.
const FLAT: f64 = 0.01;

/// The loops of open edges, each running against them.
fn outlines(open: &[Open]) -> Vec<Vec<u32>> {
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
    holes
}

/// The outline of each small hole of a surface that is wound alike, wound as its lid would be.
pub fn small_holes(vertices: &[Vec3], triangles: &[[u32; 3]], open: &[Open]) -> Vec<Vec<u32>> {
    let span = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
    let at = |vertex: u32| vertices[vertex as usize];
    let (mut sheets, mut areas) = (DisjointSets::new(vertices.len()), vec![0.0; vertices.len()]);
    triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [a, c]])
        .for_each(|[a, b]| sheets.join(a as usize, b as usize));
    triangles.iter().for_each(|triangle| {
        areas[sheets.root(triangle[0] as usize)] += span(triangle.map(at)).norm()
    });
    let holes = outlines(open);
    let middle = |hole: &[u32]| {
        hole.iter().fold(Vec3::zero(), |sum, &vertex| sum + at(vertex))
            * (hole.len() as f64).recip()
    };
    let spans = |hole: &[u32]| {
        let middle = middle(hole);
        Vec::from_iter(
            (0..hole.len()).map(|k| span([middle, at(hole[k]), at(hole[(k + 1) % hole.len()])])),
        )
    };
    let facings: Vec<_> = holes
        .iter()
        .map(|hole| spans(hole).into_iter().fold(Vec3::zero(), |sum, span| sum + span))
        .collect();
    let bounds: Vec<_> =
        holes.iter().map(|hole| Bounds::of_points(hole.iter().map(|&vertex| at(vertex)))).collect();
    let mut is_small: Vec<_> = holes
        .iter()
        .map(|hole| {
            let lid: f64 = spans(hole).into_iter().map(Vec3::norm).sum();
            hole.len() > 2
                && lid
                    <= SMALL[usize::from(hole.len() <= FEW_EDGES)]
                        * areas[sheets.root(hole[0] as usize)]
        })
        .collect();
    // Two outlines that lie in each other and face apart are of one hole with an island, like the end of a pipe.
    let slack = |hole: usize| FLAT * bounds[hole].size().max_abs();
    BoundsTree::new((0..holes.len()).map(|hole| bounds[hole].grown(slack(hole)))).for_each_overlap(
        |a, b| {
            let ([a, b], holds) = ([a as usize, b as usize], |outer: usize, inner: usize| {
                bounds[outer].grown(slack(outer)).contains(&bounds[inner])
            });
            if facings[a].dot(facings[b]) < 0.0 && (holds(a, b) || holds(b, a)) {
                (is_small[a], is_small[b]) = (false, false);
            }
        },
    );
    holes
        .into_iter()
        .zip(is_small)
        .filter_map(|(hole, is_small)| is_small.then_some(hole))
        .collect()
}
