//! The joints with their postures held: an energy that is convex in the change from the centre.

use super::{Joint, Joints};
use crate::math::{Hessian, Lanes, Mat3, NO_NODE, Scalar, Vec3, whole};

impl Joints {
    #[inline(always)]
    pub(super) fn add_held(&mut self, velocities: &[Vec3], gradient: &mut [Vec3]) -> f64 {
        let mut value = 0.0;
        for (index, Joint { mounting, rows, length, .. }) in self.joints.iter().enumerate() {
            let (seen, zero) = (&self.seen[index], Mat3::zero());
            let (change, speed) = (
                Vec3::from_lanes(mounting.gather(velocities)) - seen.centre,
                seen.posture.speed(*length),
            );
            let [parent, child] = self.tautness(index);
            let mut shares = Mat3::from_lanes([zero, parent, zero, child]) * change;
            value += 0.5 * shares.dot(change).sum();
            for (row, line) in self.rows[rows.clone()].iter().zip(&mut self.lines[rows.clone()]) {
                let moved = line.evaluate(change, speed[usize::from(row.coordinate >= 3)]);
                let (before, load, compliance) =
                    (row.bounded(line.start), row.bounded(line.unbounded), line.stiffness.recip());
                // The integral of the bounded gradient, from the centre.
                let middle = 0.5 * (before + load);
                value += (load * moved + (load - before) * (line.start - middle)) * compliance;
                shares += line.slope.scaled(load * compliance);
            }
            shares.scatter(gradient, mounting.nodes);
        }
        value
    }

    /// For each body, about how much a taut joint resists its spin, as a string resists a push.
    #[inline(always)]
    fn tautness(&self, joint: usize) -> [Mat3; 2] {
        let posture = self.posture(joint);
        let force = posture.wrench(self.loads_at_centre(joint))[0];
        let of = |arm: Vec3, force: Vec3| {
            let tension =
                0.5 * self.step * (force.norm() * arm.norm() - force.dot(arm)).at_least(0.0);
            Mat3::uniform(tension) - Mat3::outer(arm.unit() * tension, arm.unit())
        };
        [of(posture.arms[0], -force), of(posture.arms[1], force)]
    }

    #[inline(always)]
    pub(super) fn add_held_hessian(&self, index: usize, hessian: &mut Hessian) {
        let (Joint { mounting, rows, .. }, mut blocks) =
            (&self.joints[index], [Mat3::<Lanes>::zero(); 4]);
        for (row, line) in self.rows[rows.clone()].iter().zip(&self.lines[rows.clone()]) {
            if row.is_within(line.unbounded) {
                let direction = whole(line.slope.scaled(line.stiffness.recip()));
                for (node, block) in blocks.iter_mut().enumerate() {
                    *block += Mat3::outer(Vec3::of(direction.lane(node)), line.slope);
                }
            }
        }
        hessian.add_quad(mounting.nodes, blocks);
        for (spin, block) in
            [mounting.nodes[1], mounting.nodes[3]].into_iter().zip(self.tautness(index))
        {
            if spin != NO_NODE {
                hessian.add_diagonal(spin as usize, block);
            }
        }
    }
}
