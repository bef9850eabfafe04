//! Updates the joints' multipliers, linearises their rows, and gives their true Jacobian.

use super::posture::{Posture, Six};
use super::row::{Line, Row, Wide};
use super::{Joint, Joints};
use crate::math::{Hessian, Lanes, Mat3, Vec3, whole};

/// ρ grows by this factor, up to the other, when an update leaves over a tenth of what was missed.
const BOOST: f64 = 30.0;
const MOST_BOOST: f64 = 1e12;

/// The derivative of a row's pull by the velocities. `turnings` are the [posture's](Posture::turnings).
#[inline(always)]
pub fn slope(row: &Row<f64>, boost: f64, posture: &Posture, turnings: &Mat3<Lanes>) -> Wide {
    let direction = posture.direction(row.coordinate);
    let by_pose = direction.scaled(boost * row.by_position);
    if row.by_rate == 0.0 {
        return turnings.transpose_times(by_pose);
    }
    let by_rate = boost * row.by_rate;
    turnings.transpose_times(by_pose + posture.bending(row.coordinate).scaled(by_rate))
        + direction.scaled(by_rate)
}

/// Whether a row at the centre follows the velocities. One that was loaded stays so for a step, since ρ
/// times the least gap would outweigh its multiplier.
#[inline(always)]
pub fn follows(row: &Row<f64>, line: &Line) -> bool {
    row.is_within(line.start) || (row.exact && row.is_within(row.multiplier))
}

impl Joints {
    /// Updates the multipliers, and returns the factor by which ρ has to grow.
    #[inline(always)]
    fn learn(&mut self) -> f64 {
        // The squared misses at the last centre, as the last step predicted them, and as they are.
        let (mut was, mut predicted, mut is) = (0.0, 0.0, 0.0);
        for (joint, _) in self.joints.iter().zip(&self.seen).filter(|(_, seen)| !seen.centred) {
            for (row, line) in
                self.rows[joint.rows.clone()].iter_mut().zip(&self.lines[joint.rows.clone()])
            {
                let before = row.multiplier;
                if row.exact {
                    row.multiplier = row.bounded(line.unbounded);
                    let weight = if row.is_within(before) { line.compliance } else { 0.0 };
                    was += (line.start - before).powi(2) * weight;
                    predicted += (row.multiplier - before).powi(2) * weight;
                    is += line.pull.powi(2) * weight;
                }
            }
        }
        let stalled = self.violation > self.tolerance && predicted > (0.01 * was).max(0.25 * is);
        if stalled && self.boost < MOST_BOOST { BOOST } else { 1.0 }
    }

    /// Moves the centre to the last evaluation. With a `gradient` to bring up to date, the slopes are the
    /// true ones. Without, they are the symmetric ones of a posture that is held.
    #[inline(always)]
    pub(super) fn move_centre(&mut self, mut gradient: Option<&mut [Vec3]>) {
        let growth = self.learn();
        self.boost *= growth;
        for (index, Joint { mounting, rows, .. }) in self.joints.iter().enumerate() {
            let seen = &mut self.seen[index];
            (seen.centre, seen.centred) = (Vec3::from_lanes(seen.posture.velocities), true);
            let posture = &self.seen[index].posture;
            let reached = (self.reach != 1.0).then(|| self.reached(mounting, posture));
            let reached = reached.as_ref().unwrap_or(posture);
            let (turnings, mut changes) = (whole(reached.turnings()), Six::default());
            for (row, line) in self.rows[rows.clone()].iter().zip(&mut self.lines[rows.clone()]) {
                changes[row.coordinate] -= row.bounded(line.unbounded);
                let (boost, time) =
                    if row.exact { (self.boost, self.reach * self.step) } else { (1.0, self.step) };
                line.pull *= if row.exact { growth } else { 1.0 };
                line.start = row.multiplier + line.pull;
                (line.unbounded, line.expected) = (line.start, line.start);
                line.stiffness = row.stiffness(time) * boost;
                line.slope = match (&gradient, row.exact && follows(row, line)) {
                    (None, _) => posture.direction(row.coordinate).scaled(line.stiffness),
                    (_, true) => slope(row, boost, reached, &turnings),
                    (_, false) => Vec3::zero(),
                };
                changes[row.coordinate] +=
                    if follows(row, line) { line.start } else { row.bounded(line.start) };
            }
            if let Some(gradient) = &mut gradient {
                mounting.scatter(posture.spread(changes), gradient);
            }
        }
    }

    /// Without what ρ adds to the multipliers there.
    #[inline(always)]
    pub(super) fn loads_at_centre(&self, joint: usize) -> Six {
        let (rows, mut loads) = (self.joints[joint].rows.clone(), Six::default());
        for (row, line) in self.rows[rows.clone()].iter().zip(&self.lines[rows]) {
            loads[row.coordinate] +=
                if row.exact { row.multiplier } else { row.bounded(line.start) };
        }
        loads
    }

    /// The derivative of the gradient with actual loads. Each lane is by one of the joint's nodes.
    #[inline(always)]
    pub(super) fn add_jacobian(&self, index: usize, hessian: &mut Hessian) {
        let (Joint { mounting, rows, .. }, posture) = (&self.joints[index], self.posture(index));
        let (turnings, mut slopes) = (whole(posture.turnings()), [Vec3::zero(); 6]);
        for (row, line) in self.rows[rows.clone()].iter().zip(&self.lines[rows.clone()]) {
            if follows(row, line) {
                slopes[row.coordinate] +=
                    if row.exact { line.slope } else { slope(row, 1.0, posture, &turnings) };
            }
        }
        let [force, torque] = posture.wrench(self.loads_at_centre(index));
        let (force, torque, axes) = (Vec3::of(force), Vec3::of(torque), Mat3::of(&posture.axes));
        let (arm, own_arm) = (Vec3::of(posture.arms[0]), Vec3::of(posture.arms[1]));
        // The force and the torque turn with the parent. The child's arm turns with it, and the parent's follows.
        let parent_turn = turnings * Lanes([0.0, 1.0, 0.0, 0.0]);
        let by_force =
            whole(axes * Mat3([slopes[0], slopes[1], slopes[2]]) - parent_turn.moment_at(force));
        let by_torque =
            axes * Mat3([slopes[3], slopes[4], slopes[5]]) - parent_turn.moment_at(torque);
        let swing = (turnings * Lanes([0.0, 0.0, 0.0, 1.0])).moment_at(own_arm);
        let shared = whole(by_torque + swing.moment_at(force));
        let shift = Mat3::skew(force * Lanes([self.step, 0.0, -self.step, 0.0]));
        let (parent, child) =
            (by_force.moment_at(arm) + shared + shift, by_force.moment_at(own_arm) + shared);
        hessian.add_quad(mounting.nodes, [-by_force, -parent, by_force, child]);
    }
}
