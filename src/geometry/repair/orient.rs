//! Winds a surface's triangles alike, and outwards.

use super::edges::{Edges, edges};
use crate::geometry::{Bounds, BoundsTree};
use crate::math::Vec3;

/// The triangles that were turned over.
#[derive(Default)]
pub struct Turned {
    /// For being wound against most of their sheet.
    pub mixed: Vec<usize>,
    /// For being of a closed sheet that faced inwards.
    pub inward: Vec<usize>,
}

/// The volume within closed triangles. It is negative if they face inwards.
pub fn enclosed_volume(triangles: impl Iterator<Item = [Vec3; 3]>) -> f64 {
    let mut apex = None;
    let cones = triangles.map(|corners| {
        let apex = *apex.get_or_insert(corners[0]);
        let [a, b, c] = corners.map(|x| x - apex);
        a.dot(b.cross(c))
    });
    cones.sum::<f64>() / 6.0
}

/// Winds the triangles of each connected sheet alike, as most of them were. A closed sheet then faces
/// outwards, unless it is a cavity: wound against another that lies around it.
pub fn orient(vertices: &[Vec3], triangles: &mut [[u32; 3]], sharing: &Edges) -> Turned {
    // For each triangle that has been reached, whether it was turned.
    let (mut flipped, mut closed_sheets, mut turned) =
        (vec![None; triangles.len()], Vec::new(), Turned::default());
    for first in 0..triangles.len() {
        if flipped[first].is_some() {
            continue;
        }
        flipped[first] = Some(false);
        let (mut sheet, mut next, mut closed) = (vec![first], 0, true);
        while let Some(&triangle) = sheet.get(next) {
            next += 1;
            for edge in edges(triangles[triangle]) {
                let (count, other) = sharing.across(edge, triangle);
                closed &= count % 2 == 0;
                if count == 2 && flipped[other].is_none() {
                    if *flipped[other].insert(edges(triangles[other]).contains(&edge)) {
                        triangles[other].swap(1, 2);
                    }
                    sheet.push(other);
                }
            }
        }
        let most = 2 * sheet.iter().filter(|&&t| flipped[t] == Some(true)).count() > sheet.len();
        sheet.iter().filter(|_| most).for_each(|&triangle| triangles[triangle].swap(1, 2));
        turned.mixed.extend(sheet.iter().filter(|&&t| flipped[t] != Some(most)));
        if closed {
            let corners = sheet.iter().map(|&t| triangles[t].map(|v| vertices[v as usize]));
            closed_sheets.push((
                enclosed_volume(corners.clone()),
                Bounds::of_points(corners.flatten()),
                sheet,
            ));
        }
    }

    closed_sheets.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let tree = BoundsTree::new(closed_sheets.iter().map(|sheet| sheet.1));
    for (index, (_, bounds, sheet)) in closed_sheets.iter().enumerate() {
        let mut outermost = index;
        tree.search(
            |around| around.contains(bounds),
            |other| outermost = outermost.min(other as usize),
        );
        if closed_sheets[outermost].0 < 0.0 {
            sheet.iter().for_each(|&triangle| triangles[triangle].swap(1, 2));
            turned.inward.extend(sheet);
        }
    }
    turned
}
