//! The cells of a convex solid in which one tetrahedron of another solid may have tiles.
//!
//! A convex solid's pressure is the least of its cells' pressures, each carried on without end. So
//! wherever any one of those is under the tetrahedron's own, there is no tile.

use arrayvec::ArrayVec;
use rustc_hash::FxHashSet;

use super::tile::{Overlap, Tile};
use crate::math::Vec3;

/// The tetrahedron is cut down this many times. Its 4 corners become at most 6 points, and then 12.
const CUTS: usize = 2;
/// Pressures that differ by this share of the modulus may be in either order.
const BLUR: f64 = 1e-10;

/// Points whose hull holds all the tiles, each with the tetrahedron's pressure as a value of the solid's field.
type Hull = ArrayVec<(Vec3, f64), 12>;

/// The storage of the search.
#[derive(Clone, Debug, Default)]
pub struct Across {
    waiting: Vec<u32>,
    seen: FxHashSet<u32>,
}

fn centre(hull: &Hull) -> Vec3 {
    hull.iter().fold(Vec3::zero(), |sum, point| sum + point.0) * (hull.len() as f64).recip()
}

/// The part where `excess` is positive.
fn cut(hull: &Hull, excess: impl Fn(&(Vec3, f64)) -> f64) -> Hull {
    let mut kept = Hull::new();
    for inner in hull.iter().filter(|point| excess(point) > 0.0) {
        kept.push(*inner);
        for outer in hull.iter().filter(|point| excess(point) <= 0.0) {
            let share = excess(inner) / (excess(inner) - excess(outer));
            kept.push((
                inner.0 + (outer.0 - inner.0) * share,
                inner.1 + (outer.1 - inner.1) * share,
            ));
        }
    }
    kept
}

impl Across {
    /// Sets `cells` for a tetrahedron of the first solid, with the second's modulus.
    pub fn find(
        &mut self,
        overlap: &Overlap,
        tetrahedron: u32,
        modulus: f64,
        cells: &mut Vec<u32>,
    ) {
        let (solid, own) = (overlap.second, overlap.pressure(Tile::new(tetrahedron, 0)));
        let corners = overlap.first.tetrahedron(tetrahedron);
        let mut hull = Hull::from_iter(
            corners.map(|x| (overlap.relative.local_point(x), own.at(x) / modulus)),
        );
        let excess = |cell: u32, (x, own): &(Vec3, f64)| solid.field(cell).at(*x) - own + BLUR;
        let mut first = solid.locate(centre(&hull), None);
        cells.clear();
        let is_swamped =
            |point: &(Vec3, f64)| excess(solid.locate(point.0, None), point) > 2.0 * BLUR;
        if hull.iter().all(|point| excess(first, point) > 0.0) && hull.iter().all(is_swamped) {
            return;
        }
        for _ in 0..CUTS {
            hull = cut(&hull, |point| excess(first, point));
            if hull.is_empty() {
                return;
            }
            first = solid.locate(centre(&hull), Some(first));
        }

        self.seen.clear();
        self.seen.insert(first);
        self.waiting.clear();
        self.waiting.push(first);
        while let Some(cell) = self.waiting.pop() {
            if hull.iter().all(|point| excess(cell, point) <= 0.0) {
                return cells.clear();
            }
            if cell == first
                || solid.all_walls(cell, |wall, _| hull.iter().any(|point| wall.at(point.0) >= 0.0))
            {
                cells.push(cell);
                solid.all_walls(cell, |_, beyond| {
                    self.waiting.extend(self.seen.insert(beyond).then_some(beyond));
                    true
                });
            }
        }
    }
}
