//! Finds where a soft body may touch itself.

use super::Sample;
use super::pass::Surface;
use crate::dynamics::collision::pair_search::{Findings, PairSearch};
use crate::geometry::Bounds;
use crate::math::NO_NODE;

/// The share of a pair's slack that a fold has. The rest is for the body's motion as a whole.
const OWN_SLACK: f64 = 0.15;
/// A sample that is less than this share of an edge behind a triangle counts as in front of it.
const FRONT: f64 = 0.05;

impl<'a> PairSearch<'a> {
    /// Adds the touches of a soft body with itself.
    #[inline(never)]
    pub fn folds(&'a self, body: u32, slack: f64, found: &mut Findings) {
        let pass = self.scenery([body; 2]).pass([0; 2], false);
        let (Surface::Soft(skin, soft), nodes) =
            (pass.sampled, self.model.bodies[body as usize].nodes.clone())
        else {
            return;
        };
        let spread =
            Bounds::of_points(self.motion.velocities[nodes.clone()].iter().copied()).size();
        let (mut sweep, folds) =
            (self.sweep(OWN_SLACK * slack, spread.norm()), &mut found.candidates.folds);
        let reach = pass.onset + sweep.margin;
        folds.clear();
        skin.for_each_fold(
            &self.skins[body as usize],
            [reach.max(0.0), 2.0 * pass.onset, soft.thickness],
            |a, b| folds.extend([[a, b], [b, a]]),
        );
        folds.sort_unstable();
        for others in folds.chunk_by(|a, b| a[0] == b[0]) {
            for index in 3 * others[0][0]..3 * others[0][0] + 3 {
                let mut sample = Sample { reversed: false, is_vertex: false, index, face: NO_NODE };
                let (own, mut nearest) = (pass.point(sample), f64::INFINITY);
                for &[_, face] in others {
                    let squared = skin.skin.squared_distance(
                        face,
                        own.point,
                        &self.motion.positions[nodes.clone()],
                    );
                    (nearest, sample.face) =
                        if squared < nearest { (squared, face) } else { (nearest, sample.face) };
                }
                let found_at = pass.distance(own.point, sample.face);
                // Only a sample that came from the front can be behind a triangle.
                let pressed = || {
                    let old = self
                        .before
                        .binary_search_by_key(&([body; 2], index), |old| (old.bodies, old.vertex));
                    old.is_ok_and(|old| self.before[old].at.depth > 0.0)
                        && found_at.0 > -soft.thickness
                };
                if found_at.0 < reach && (found_at.0 > -FRONT * skin.longest_edge || pressed()) {
                    sweep.offer(&pass, sample, own, found_at, None, &mut found.touches);
                }
            }
        }
    }
}
