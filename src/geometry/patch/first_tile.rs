//! The search for a first tile of two convex compliant solids.

use super::tile::{Overlap, Tile};
use crate::geometry::separation::Supports;
use crate::math::Vec3;

impl Overlap<'_> {
    /// A point of both solids, or a lower bound on their gap.
    pub(super) fn common_point(&self) -> Result<Vec3, f64> {
        let (first, second, pose) = (self.first, self.second, &self.relative);
        let own = |out| first.vertex(first.support(out));
        if second.is_half_space() {
            let depth = second.depths[0].placed(pose);
            let deepest = own(depth.gradient);
            return if depth.at(deepest) > 0.0 { Ok(deepest) } else { Err(-depth.at(deepest)) };
        }
        let theirs = |out| {
            pose.world_point(second.vertex(second.support(pose.rotation.transpose_times(out))))
        };
        Supports { a: own, b: theirs, centre: self.centre, size: self.reach, guess: -pose.origin }
            .common_point()
    }

    /// The cells at a point, and by how much the first solid's pressure is higher there.
    fn cells_at(&self, point: Vec3) -> (Tile, f64) {
        let other = self.second.locate(self.relative.local_point(point), None);
        let tile = Tile::new(self.first.locate(point, None), other);
        (tile, self.excess(tile, point))
    }

    fn excess(&self, tile: Tile, point: Vec3) -> f64 {
        self.pressure(tile).at(point)
            - self.other_pressure(tile).map_or(0.0, |other| other.at(point))
    }

    /// The cells of a tile, given a point of the overlap. The first solid's pressure is higher at its
    /// core, and the second's at its own, so the patch crosses the way from the point to one of them.
    pub(super) fn cells_near(&self, point: Vec3) -> [u32; 2] {
        let (mut tile, excess) = self.cells_at(point);
        let sign = if excess > 0.0 { 1.0 } else { -1.0 };
        let mut goal = if excess > 0.0 {
            self.relative.world_point(self.second.core)
        } else {
            self.first.core
        };
        if sign * self.cells_at(goal).1 > 0.0 {
            // That core is swallowed, so go to the solid's side that is farthest out of the other.
            goal = match self.other_pressure(tile) {
                Some(other) if excess <= 0.0 => {
                    self.first.vertex(self.first.support(-other.gradient))
                }
                _ if self.second.is_half_space() => goal,
                _ => {
                    let out = self.relative.rotation.transpose_times(-self.pressure(tile).gradient);
                    self.relative.world_point(self.second.vertex(self.second.support(out)))
                }
            };
        }
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..60 {
            let (start, end) = (self.excess(tile, point), self.excess(tile, goal));
            let root = start / (start - end);
            let bracketed = low <= root && root <= high;
            let fraction = if bracketed { root } else { 0.5 * (low + high) };
            let (there, excess) = self.cells_at(point + (goal - point) * fraction);
            if bracketed && there == tile {
                break;
            }
            (low, high) = if sign * excess > 0.0 { (fraction, high) } else { (low, fraction) };
            tile = there;
        }
        [tile.cell, tile.other]
    }
}
