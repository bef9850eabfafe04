//! Joints as augmented Lagrangians: λ c + ½ ρ c² for each coordinate c that is held.
//!
//! ρ outweighs the mechanism's mass a million times, so one update of λ all but closes a joint. The
//! update uses c as the last Newton step predicted it, linear about a *centre*. With the true c it
//! would carry ρ times that step's second-order error. This is sequential quadratic programming, and
//! the solver goes on until the true c is met too. Redundant rows, as in a loop, do no harm.

mod posture;
mod row;
mod tangents;

use std::ops::Range;

use posture::Nodal;
pub use posture::{Mounting, Posture, SLIDE, Six, TURN};
use row::{Line, NOTHING, dot, plus};
pub use row::{Role, Row};
pub use tangents::RowTangents;

use super::{Curvature, Energy, Flow, Loads};
use crate::math::{Hessian, Mat3, NO_NODE, Real, Scalar, Vec3, vectorised};

/// ρ grows by this factor, up to the other, when an update leaves over a tenth of what was missed.
const BOOST: f64 = 30.0;
const MOST_BOOST: f64 = 1e12;

#[derive(Clone, Debug)]
pub struct Joint<T> {
    pub mounting: Mounting<T>,
    pub rows: Range<usize>,
    /// The mechanism's mass, and the length that turns the joint's angles into distances.
    pub mass: f64,
    pub length: f64,
}

/// The joints of one island.
#[derive(Clone, Debug)]
pub struct Joints<T = f64> {
    step: f64,
    /// Exact rows are met after this many steps: 2 for the midpoint rule, and otherwise 1.
    reach: f64,
    /// Multiplies the pull of exact rows.
    pub boost: f64,
    pub joints: Vec<Joint<T>>,
    pub rows: Vec<Row<T>>,
    lines: Vec<Line>,
    seen: Vec<Seen>,
    violation: f64,
    /// The violation at the centre, and what it has to come under.
    earlier_violation: f64,
    pub tolerance: f64,
}

/// A joint when it was last evaluated with actual loads, and at its centre.
#[derive(Clone, Debug)]
struct Seen {
    posture: Posture,
    centre: Nodal,
    /// Whether the two are the same, so that the multipliers have nothing to learn.
    centred: bool,
}

impl<T: Real> Joints<T> {
    pub fn new() -> Self {
        let (joints, rows, lines, seen) = Default::default();
        Self {
            step: 0.0,
            reach: 1.0,
            boost: 1.0,
            joints,
            rows,
            lines,
            seen,
            violation: 0.0,
            earlier_violation: 0.0,
            tolerance: 0.0,
        }
    }

    #[inline(always)]
    pub fn reset(&mut self, step: f64, reach: f64) {
        (self.step, self.reach, self.boost, self.earlier_violation) =
            (step, reach, 1.0, f64::INFINITY);
        self.joints.clear();
        self.rows.clear();
        self.lines.clear();
        self.seen.clear();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.joints.is_empty()
    }

    /// Visits a joint's rows, by their indices, with their pulls. Returns the posture.
    #[inline(always)]
    fn pull_rows(
        &self,
        Joint { mounting, rows, .. }: &Joint<T>,
        velocities: &[Vec3<T>],
        mut visit: impl FnMut(usize, T),
    ) -> Posture<T> {
        let posture = mounting.after(mounting.gather(velocities), self.step);
        let rates = posture.rates(&posture.velocities);
        let reached = if self.reach == 1.0 {
            posture.coordinates
        } else {
            mounting.after(posture.velocities, self.reach * self.step).coordinates
        };
        for (index, row) in rows.clone().zip(&self.rows[rows.clone()]) {
            let (coordinates, factor) =
                if row.exact { (&reached, self.boost) } else { (&posture.coordinates, 1.0) };
            visit(index, row.pull(coordinates, &rates) * factor);
        }
        posture
    }
}

impl Joints {
    /// The gradient of each of a joint's rows.
    #[inline(always)]
    pub fn gradients(&self, joint: usize) -> impl Iterator<Item = (&Row<f64>, f64)> {
        let (rows, centred) = (self.joints[joint].rows.clone(), self.seen[joint].centred);
        self.rows[rows.clone()].iter().zip(&self.lines[rows]).map(move |(row, line)| {
            (row, if centred && row.exact { row.multiplier } else { row.bounded(line.unbounded) })
        })
    }

    pub fn posture(&self, joint: usize) -> &Posture {
        &self.seen[joint].posture
    }

    /// The energy that the joints took and gave in the stage, for bodies that moved at `velocities`.
    pub fn flow(&self, velocities: &[Vec3], in_impact: bool) -> Flow {
        let mut flow = Flow::default();
        for (index, Joint { mounting, .. }) in self.joints.iter().enumerate() {
            let posture = self.posture(index);
            let rates = posture.rates(&mounting.gather(velocities));
            let scripted = posture.rates(&mounting.known);
            for (row, gradient) in self.gradients(index) {
                flow.work += gradient * row.pick(&scripted);
                match row.role {
                    Role::Drive => flow.work -= gradient * row.pick(&rates),
                    Role::Damper => flow.damping += gradient * row.pick(&rates),
                    Role::Lock | Role::Limit if in_impact => {
                        flow.damping += gradient * row.pick(&rates)
                    }
                    _ => {}
                }
            }
        }
        flow
    }

    #[inline(always)]
    fn add_actual(&mut self, velocities: &[Vec3], gradient: &mut [Vec3]) {
        let (mut lines, fresh) = (std::mem::take(&mut self.lines), self.seen.is_empty());
        if fresh {
            lines.extend(
                self.rows.iter().map(|row| Line { start: row.multiplier, ..Line::default() }),
            );
        }
        let (mut missed, mut widest, mut fastest) = (0.0, 0.0, 0.0);
        for index in 0..self.joints.len() {
            let joint = &self.joints[index];
            let posture = self.pull_rows(
                joint,
                velocities,
                #[inline(always)]
                |row, pull| lines[row].pull = pull,
            );
            if fresh {
                self.seen.push(Seen { posture, centre: posture.velocities, centred: false });
            }
            let seen = &mut self.seen[index];
            let change = plus(&posture.velocities, -1.0, &seen.centre);
            (seen.posture, seen.centred) = (posture, !fresh && change == NOTHING);
            let (mut loads, mut own) = (Six::default(), 0.0);
            for (row, line) in
                self.rows[joint.rows.clone()].iter().zip(&mut lines[joint.rows.clone()])
            {
                line.unbounded =
                    if row.exact { line.start + dot(&line.slope, &change) } else { line.pull };
                let load = row.bounded(line.unbounded);
                row.add_to(&mut loads, load);
                if row.exact {
                    let excess = if row.is_within(load) {
                        line.pull
                    } else {
                        row.bounded(load + line.pull) - load
                    };
                    let lever = if row.coordinate < 3 { 1.0 } else { joint.length };
                    let stiffness = row.by_position * (self.reach * self.step) + row.by_rate;
                    own = (excess.abs() * lever / stiffness).at_least(own);
                    fastest = (load.abs() / (lever * joint.mass) * 10.0).at_least(fastest);
                }
            }
            joint.mounting.scatter(posture.spread(loads), gradient);
            let [v, _, own_v, own_spin] = posture.velocities;
            let speed = v.max_abs() + own_v.max_abs() + own_spin.max_abs() * joint.length;
            (missed, widest) = (own.at_least(missed), (own / joint.length).at_least(widest));
            fastest = (0.01 * speed).at_least(fastest);
        }
        // A joint has to close to 1e-4 of its size times the tolerance and, where steps are short,
        // so well that its force does not tremble.
        self.violation = (widest * self.step * 1e4).max(missed / (fastest + 1e-300)) / self.boost;
        self.lines = lines;
    }

    /// The energy that is convex in the change from the centre.
    fn add_held(&mut self, velocities: &[Vec3], gradient: &mut [Vec3]) -> f64 {
        let mut value = 0.0;
        for (index, Joint { mounting, rows, .. }) in self.joints.iter().enumerate() {
            let change = plus(&mounting.gather(velocities), -1.0, &self.seen[index].centre);
            let [parent, child] = self.tautness(index);
            let mut shares = [NOTHING[0], parent * change[1], NOTHING[0], child * change[3]];
            value += 0.5 * dot(&shares, &change);
            for (row, line) in self.rows[rows.clone()].iter().zip(&mut self.lines[rows.clone()]) {
                let moved = dot(&line.slope, &change);
                line.unbounded = line.start + moved;
                let (before, load) = (row.bounded(line.start), row.bounded(line.unbounded));
                // The integral of the bounded gradient, from the centre.
                let middle = 0.5 * (before + load);
                value += (load * moved + (load - before) * (line.start - middle)) / line.stiffness;
                shares = plus(&shares, load / line.stiffness, &line.slope);
            }
            mounting.scatter(shares, gradient);
        }
        value
    }

    /// For each body, about how much a taut joint resists its spin, as a string resists a push.
    fn tautness(&self, joint: usize) -> [Mat3; 2] {
        let (posture, mut loads) = (self.posture(joint), Six::default());
        let rows = self.joints[joint].rows.clone();
        for (row, line) in self.rows[rows.clone()].iter().zip(&self.lines[rows]) {
            row.add_to(
                &mut loads,
                if row.exact { row.multiplier } else { row.bounded(line.start) },
            );
        }
        let force = posture.axes * loads[0];
        [(posture.arms[0], -force), (posture.arms[1], force)].map(|(arm, force)| {
            let tension = 0.5 * self.step * (force.norm() * arm.norm() - force.dot(arm)).max(0.0);
            Mat3::uniform(tension) - Mat3::outer(arm.unit() * tension, arm.unit())
        })
    }

    /// Updates the multipliers, and moves the centre to the last evaluation. The slopes are the
    /// `true` ones, or the symmetric ones of a posture that is held.
    #[inline(always)]
    fn move_centre(&mut self, true_slopes: bool) {
        let (mut was, mut is) = (0.0, 0.0);
        for (joint, _) in self.joints.iter().zip(&self.seen).filter(|(_, seen)| !seen.centred) {
            let rows =
                self.rows[joint.rows.clone()].iter_mut().zip(&self.lines[joint.rows.clone()]);
            for (row, line) in rows.filter(|(row, _)| row.exact) {
                let before = row.multiplier;
                row.multiplier = row.bounded(line.unbounded);
                if row.is_within(before) && line.stiffness > 0.0 {
                    was += (line.start - before).powi(2) / line.stiffness;
                    is += (row.multiplier - before).powi(2) / line.stiffness;
                }
            }
        }
        let stalled =
            is > 0.01 * was && self.violation > self.tolerance.max(0.1 * self.earlier_violation);
        let growth = if stalled && self.boost < MOST_BOOST { BOOST } else { 1.0 };
        (self.boost, self.earlier_violation) = (self.boost * growth, self.violation);

        for (joint, seen) in self.joints.iter().zip(&mut self.seen) {
            (seen.centre, seen.centred) = (seen.posture.velocities, true);
            let reached = (true_slopes && self.reach != 1.0)
                .then(|| joint.mounting.after(seen.centre, self.reach * self.step));
            let reached = reached.as_ref().unwrap_or(&seen.posture);
            let turnings = reached.turnings();
            for (row, line) in
                self.rows[joint.rows.clone()].iter().zip(&mut self.lines[joint.rows.clone()])
            {
                let (boost, growth, time) = if row.exact {
                    (self.boost, growth, self.reach * self.step)
                } else {
                    (1.0, 1.0, self.step)
                };
                line.pull *= growth;
                line.start = row.multiplier + line.pull;
                line.unbounded = line.start;
                line.stiffness = (row.by_position * time + row.by_rate) * boost + 1e-100;
                line.slope = if true_slopes && row.exact {
                    plus(&NOTHING, boost, &slope(row, reached, &turnings))
                } else {
                    plus(&NOTHING, line.stiffness, &seen.posture.direction(row.coordinate))
                };
            }
        }
    }

    /// Whether a row at the centre follows the velocities. One that was loaded stays so for a step,
    /// since ρ times the least gap would outweigh its multiplier.
    #[inline(always)]
    fn follows(row: &Row<f64>, line: &Line) -> bool {
        row.is_within(line.start) || (row.exact && row.is_within(row.multiplier))
    }

    /// The derivative of the gradient with actual loads.
    #[inline(always)]
    fn add_jacobian(&self, index: usize, hessian: &mut Hessian) {
        let (Joint { mounting, rows, .. }, posture) =
            (&self.joints[index], &self.seen[index].posture);
        let (turnings, mut loads) = (posture.turnings(), Six::default());
        // The derivatives of the force and of the torque by each node.
        let mut changes = [[Mat3::zero(); 4]; 2];
        for (row, line) in self.rows[rows.clone()].iter().zip(&self.lines[rows.clone()]) {
            row.add_to(
                &mut loads,
                if row.exact { row.multiplier } else { row.bounded(line.start) },
            );
            if Self::follows(row, line) {
                let axis = posture.axes.column(row.coordinate % 3);
                let slope = if row.exact { line.slope } else { slope(row, posture, &turnings) };
                for (change, slope) in changes[row.coordinate / 3].iter_mut().zip(slope) {
                    *change += Mat3::outer(axis, slope);
                }
            }
        }
        // Both turn with the parent, and the force's arms move too.
        let (force, torque) = (posture.axes * loads[0], posture.axes * loads[1]);
        changes[0][1] -= turnings[0].moment_at(force);
        changes[1][1] -= turnings[0].moment_at(torque);
        let own_arm = turnings[1].moment_at(posture.arms[1]).moment_at(force);
        let shift = Mat3::skew(force * self.step);
        let by_arms = [
            [shift, Mat3::zero(), -shift, own_arm],
            [Mat3::zero(), Mat3::zero(), Mat3::zero(), own_arm],
        ];
        for (k, &column) in mounting.nodes.iter().enumerate().filter(|(_, node)| **node != NO_NODE)
        {
            let (force, torque) = (changes[0][k], changes[1][k]);
            let moment =
                |side: usize| force.moment_at(posture.arms[side]) + torque + by_arms[side][k];
            for (row, block) in
                mounting.nodes.into_iter().zip([-force, -moment(0), force, moment(1)])
            {
                if row != NO_NODE {
                    hessian.add_block(row, column, block);
                }
            }
        }
    }

    fn add_held_hessian(&self, index: usize, hessian: &mut Hessian) {
        let Joint { mounting: Mounting { nodes, .. }, rows, .. } = &self.joints[index];
        let mut blocks = [[Mat3::zero(); 4]; 4];
        let rows = self.rows[rows.clone()].iter().zip(&self.lines[rows.clone()]);
        for (_, line) in rows.filter(|(row, line)| row.is_within(line.unbounded)) {
            for (blocks, left) in blocks.iter_mut().zip(line.slope) {
                for (block, right) in blocks.iter_mut().zip(line.slope) {
                    *block += Mat3::outer(left * line.stiffness.recip(), right);
                }
            }
        }
        let present = || (0..4).filter(|&k| nodes[k] != NO_NODE);
        for row in present() {
            present().for_each(|column| {
                hessian.add_block(nodes[row], nodes[column], blocks[column][row].transpose())
            });
        }
        for (spin, block) in [nodes[1], nodes[3]].into_iter().zip(self.tautness(index)) {
            if spin != NO_NODE {
                hessian.add_diagonal(spin as usize, block);
            }
        }
    }
}

/// The derivative of a row's pull by the velocities.
#[inline(always)]
fn slope(row: &Row<f64>, posture: &Posture, turnings: &[Mat3; 2]) -> Nodal {
    let direction = posture.direction(row.coordinate);
    let mut by_pose = plus(&NOTHING, row.by_position, &direction);
    if row.by_rate == 0.0 {
        return posture.by_velocities(turnings, by_pose);
    }
    by_pose = plus(&by_pose, row.by_rate, &posture.bending(row.coordinate));
    plus(&posture.by_velocities(turnings, by_pose), row.by_rate, &direction)
}

impl Energy for Joints {
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64 {
        if loads == Loads::Held {
            return self.add_held(velocities, gradient);
        }
        vectorised(
            #[inline(always)]
            || self.add_actual(velocities, gradient),
        );
        0.0
    }

    fn hessian(&mut self, _: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        if curvature != Curvature::Jacobian {
            return (0..self.joints.len()).for_each(|joint| self.add_held_hessian(joint, hessian));
        }
        vectorised(
            #[inline(always)]
            || {
                for joint in 0..self.joints.len() {
                    self.add_jacobian(joint, hessian);
                }
            },
        )
    }

    fn holds_loads(&self) -> bool {
        true
    }

    fn refresh(&mut self, _: f64) {
        self.move_centre(false);
    }

    fn recentre(&mut self, gradient: &mut [Vec3]) {
        vectorised(
            #[inline(always)]
            || {
                for (row, line) in self.rows.iter().zip(&mut self.lines) {
                    line.change = -row.bounded(line.unbounded);
                }
                self.move_centre(true);
                for (joint, seen) in self.joints.iter().zip(&self.seen) {
                    let mut changes = Six::default();
                    for (row, line) in
                        self.rows[joint.rows.clone()].iter().zip(&self.lines[joint.rows.clone()])
                    {
                        let load = if Self::follows(row, line) {
                            line.start
                        } else {
                            row.bounded(line.start)
                        };
                        row.add_to(&mut changes, load + line.change);
                    }
                    joint.mounting.scatter(seen.posture.spread(changes), gradient);
                }
            },
        )
    }

    fn violation(&self) -> f64 {
        self.violation
    }

    fn set_line(&mut self, direction: &[Vec3]) -> bool {
        for Joint { mounting, rows, .. } in &self.joints {
            let direction = Mounting { known: NOTHING, ..*mounting }.gather(direction);
            self.lines[rows.clone()]
                .iter_mut()
                .for_each(|line| line.change = dot(&line.slope, &direction));
        }
        true
    }

    fn along(&self, fraction: f64) -> [f64; 2] {
        self.rows.iter().zip(&self.lines).fold([0.0; 2], |[slope, curvature], (row, line)| {
            let (unbounded, rate) =
                (line.unbounded + fraction * line.change, line.change / line.stiffness);
            [
                slope + row.bounded(unbounded) * rate,
                curvature + f64::from(row.is_within(unbounded)) * line.change * rate,
            ]
        })
    }
}
