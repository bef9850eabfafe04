//! Convex hulls, with the triangles of each flat side joined into one face.

use parry3d_f64::transformation::try_convex_hull;
use rustc_hash::FxHashMap;

use super::{Faces, NO_FACE};
use crate::geometry::Bounds;
use crate::geometry::separation::{from_parry, to_parry};
use crate::math::{Affine, Vec3};

/// Points this near to a plane, as a share of the hull's size, lie in it.
const FLAT: f64 = 1e-7;

/// The vertices and the faces of the points' hull, unless it has no volume.
pub fn convex_hull(points: &[Vec3]) -> Option<(Vec<Vec3>, Faces)> {
    let slack = FLAT * Bounds::of_points(points.iter().copied()).size().max_abs();
    if points.len() < 4 || slack == 0.0 {
        return None;
    }
    let (vertices, triangles) =
        try_convex_hull(&points.iter().copied().map(to_parry).collect::<Vec<_>>()).ok()?;
    let vertices: Vec<_> = vertices.into_iter().map(from_parry).collect();
    let mut loops = flat_sides(&vertices, &triangles, slack)?;

    // A vertex in the middle of an edge has two faces alone.
    let mut uses = vec![0; vertices.len()];
    loops.iter().flatten().for_each(|&vertex| uses[vertex as usize] += 1);
    let kept: Vec<u32> = (0..vertices.len() as u32).filter(|&v| uses[v as usize] > 2).collect();
    for corners in &mut loops {
        *corners =
            corners.iter().filter_map(|v| Some(kept.binary_search(v).ok()? as u32)).collect();
    }
    loops.retain(|corners| corners.len() > 2);
    let faces = Faces::new(kept.len(), loops);
    let whole = faces.count() > 3 && faces.open_edges().next().is_none();
    whole.then(|| (kept.iter().map(|&vertex| vertices[vertex as usize]).collect(), faces))
}

/// The outline of each group of triangles that lie in one plane. Groups grow from the largest triangles.
fn flat_sides(vertices: &[Vec3], triangles: &[[u32; 3]], slack: f64) -> Option<Vec<Vec<u32>>> {
    let faces = Faces::new(vertices.len(), triangles);
    let corners = |triangle: u32| triangles[triangle as usize].map(|v| vertices[v as usize]);
    let area = |triangle: u32| {
        let [a, b, c] = corners(triangle);
        (b - a).cross(c - a)
    };
    let mut order: Vec<u32> = (0..faces.count()).collect();
    order.sort_by(|a, b| area(*b).norm_squared().total_cmp(&area(*a).norm_squared()));

    let (mut side_of, mut loops) = (vec![NO_FACE; triangles.len()], Vec::new());
    for seed in order {
        if side_of[seed as usize] != NO_FACE {
            continue;
        }
        side_of[seed as usize] = seed;
        let plane = Affine::through(corners(seed)[0], area(seed).unit());
        let (mut waiting, mut outline) = (vec![seed], FxHashMap::default());
        while let Some(triangle) = waiting.pop() {
            for (edge, &other) in faces.neighbours(triangle).iter().enumerate() {
                let side = side_of.get_mut(other as usize)?;
                if *side == NO_FACE && corners(other).iter().all(|x| plane.at(*x).abs() < slack) {
                    *side = seed;
                    waiting.push(other);
                } else if *side != seed {
                    let [from, to] = faces.edge(triangle, edge);
                    outline.insert(from, to);
                }
            }
        }
        let first = *outline.keys().min()?;
        let walk =
            std::iter::successors(Some(first), |v| outline.get(v).copied().filter(|v| *v != first));
        loops.push(walk.take(outline.len()).collect());
    }
    Some(loops)
}
