//! The derivatives of the joints' multipliers. They are updated like the multipliers themselves,
//! with the factorisation that the stage's sensitivities use.

use super::Joints;
use super::linearise::{follows, slope};
use super::posture::{Six, halves, spread_between};
use crate::math::{Dual, Lanes, Mat3, Scalar, Vec3};

/// Of one row: the derivatives of its pull at fixed velocities, and those of its gradient so far.
#[derive(Clone, Copy, Debug)]
pub struct RowTangents {
    pull: Lanes,
    pub gradient: Lanes,
}

impl Joints<Dual> {
    /// Adds the gradient of the joints that are `solved`, with their multipliers held.
    pub fn add_gradient(
        &mut self,
        solved: &Joints,
        velocities: &[Vec3<Dual>],
        gradient: &mut [Vec3<Dual>],
        tangents: &mut Vec<RowTangents>,
    ) {
        self.boost = solved.boost;
        tangents.clear();
        for joint in &self.joints {
            let ((posture, pull), mut loads) =
                (self.measure(&joint.mounting, velocities), Six::default());
            for index in joint.rows.clone() {
                let (row, plain, line) =
                    (&self.rows[index], &solved.rows[index], &solved.lines[index]);
                let (pull, held) = (pull(row), row.exact && follows(plain, line));
                let load = match follows(plain, line) {
                    true if held => pull + (plain.multiplier - pull.value),
                    true => pull,
                    false => row.bounds[usize::from(line.start > plain.bounds[0])],
                };
                loads[row.coordinate] += load;
                tangents.push(RowTangents {
                    pull: load.lanes(),
                    gradient: if held { Lanes::zero() } else { load.lanes() },
                });
            }
            joint.mounting.scatter(posture.spread(loads), gradient);
        }
    }
}

impl Joints {
    /// Updates the rows' derivatives from those of the velocities, and sets `corrections` to the right
    /// sides of the next solve. Returns the most that an exact row misses, as a speed.
    pub fn update_tangents(
        &self,
        changes: &[Vec3<Lanes>],
        tangents: &mut [RowTangents],
        corrections: &mut [Vec3<Lanes>],
    ) -> Lanes {
        let mut missed = Lanes::zero();
        corrections.fill(Vec3::zero());
        for (joint, seen) in self.joints.iter().zip(&self.seen) {
            let (nodes, mut loads) = (joint.mounting.nodes, [Lanes::zero(); 6]);
            let changes = nodes.map(|node| changes.get(node as usize).copied().unwrap_or_default());
            for index in joint.rows.clone() {
                let (row, line, tangents) =
                    (&self.rows[index], &self.lines[index], &mut tangents[index]);
                if !follows(row, line) {
                    continue;
                }
                let slope = if row.exact {
                    line.slope
                } else {
                    slope(row, 1.0, &seen.posture, &seen.posture.turnings())
                };
                let pull = (0..4)
                    .fold(tangents.pull, |sum, k| sum + changes[k].dot(Vec3::of(slope.lane(k))));
                if row.exact {
                    let lever = if row.coordinate < 3 { 1.0 } else { joint.length };
                    missed = missed.at_least(pull.at_least(-pull) * (lever / line.stiffness));
                    tangents.gradient += pull;
                    loads[row.coordinate] -= pull;
                } else {
                    tangents.gradient = pull;
                }
            }
            let (axes, arms) = (Mat3::of(&seen.posture.axes), seen.posture.arms.map(Vec3::of));
            joint
                .mounting
                .scatter(spread_between(arms, halves(loads).map(|load| axes * load)), corrections);
        }
        missed
    }
}
