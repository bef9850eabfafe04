//! Joints as augmented Lagrangians: λ c + ½ ρ c² for each coordinate c that is held.
//!
//! ρ outweighs the mechanism's mass a million times, so one update of λ all but closes a joint. The
//! update uses c as the last Newton step predicted it, linear about a *centre*. With the true c it
//! would carry ρ times that step's second-order error. This is sequential quadratic programming, and
//! the solver goes on until the true c is met too. Redundant rows, as in a loop, do no harm.

mod held;
mod linearise;
mod posture;
mod row;
mod tangents;

use std::ops::Range;

pub use posture::{Mounting, Posture, SLIDE, Six, TURN, halves, join};
use row::{Line, Wide};
pub use row::{Role, Row};
pub use tangents::RowTangents;

use super::{Curvature, Energy, Flow, Loads};
use crate::math::{Hessian, Real, Scalar, Vec3, vectorised};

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
    /// What that has to come under.
    pub tolerance: f64,
    /// The least and the most acceleration that a joint's miss is measured against.
    pub accelerations: [f64; 2],
}

/// A joint when it was last evaluated with actual loads, and at its centre.
#[derive(Clone, Debug)]
struct Seen {
    posture: Posture,
    centre: Wide,
    /// Whether the two are the same, so that the multipliers have nothing to learn.
    centred: bool,
}

impl<T: Real> Joints<T> {
    pub fn new() -> Self {
        let (joints, rows, lines, seen, violation, tolerance, accelerations) = Default::default();
        Self {
            step: 0.0,
            reach: 1.0,
            boost: 1.0,
            joints,
            rows,
            lines,
            seen,
            violation,
            tolerance,
            accelerations,
        }
    }

    #[inline(always)]
    pub fn reset(&mut self, step: f64, reach: f64) {
        (self.step, self.reach, self.boost) = (step, reach, 1.0);
        self.joints.clear();
        self.rows.clear();
        self.lines.clear();
        self.seen.clear();
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.joints.is_empty()
    }

    /// A joint's posture, and the pull of any of its rows there.
    #[inline(always)]
    fn measure(
        &self,
        mounting: &Mounting<T>,
        velocities: &[Vec3<T>],
    ) -> (Posture<T>, impl Fn(&Row<T>) -> T + use<T>) {
        let (posture, boost) = (mounting.after(mounting.gather(velocities), self.step), self.boost);
        let (coordinates, rates) = (posture.coordinates, posture.rates(&posture.velocities));
        let time = self.reach * self.step;
        let reached = if self.reach == 1.0 {
            coordinates
        } else {
            self.reached(mounting, &posture).coordinates
        };
        (
            posture,
            #[inline(always)]
            move |row: &Row<T>| {
                if row.exact {
                    row.pull(&reached, &rates, time) * boost
                } else {
                    row.pull(&coordinates, &rates, time)
                }
            },
        )
    }

    #[cold]
    fn reached(&self, mounting: &Mounting<T>, posture: &Posture<T>) -> Posture<T> {
        mounting.after(posture.velocities, self.reach * self.step)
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
    #[inline(always)]
    pub fn flow(&self, velocities: &[Vec3], in_impact: bool) -> Flow {
        let mut flow = Flow::default();
        for (index, Joint { mounting, .. }) in self.joints.iter().enumerate() {
            let posture = self.posture(index);
            let rates = posture.rates(&mounting.gather(velocities));
            let is_still = mounting.known.iter().all(|known| known.vanishes());
            let scripted = if is_still { [0.0; 6] } else { posture.rates(&mounting.known) };
            for (row, gradient) in self.gradients(index) {
                let taken = gradient * rates[row.coordinate];
                flow.work += gradient * scripted[row.coordinate];
                match row.role {
                    Role::Drive => flow.work -= taken,
                    Role::Damper => flow.damping += taken,
                    Role::Friction => flow.friction += taken,
                    Role::Lock | Role::Limit if in_impact => flow.damping += taken,
                    _ => {}
                }
            }
        }
        flow
    }

    #[inline(always)]
    fn add_actual(&mut self, velocities: &[Vec3], gradient: &mut [Vec3]) {
        let (fresh, time) = (self.seen.is_empty(), self.reach * self.step);
        if fresh {
            self.lines.extend(self.rows.iter().map(
                #[inline(always)]
                |row| Line::new(row, time),
            ));
        }
        let (mut missed, mut widest, mut fastest) = (0.0, 0.0, 0.0);
        // No second step can remove what the first left of a position's rounding.
        let pardon = if fresh { 0.0 } else { self.boost / time };
        for index in 0..self.joints.len() {
            let Joint { mounting, rows, mass, length } = &self.joints[index];
            let (posture, pull) = self.measure(mounting, velocities);
            let (now, speed) = (Vec3::from_lanes(posture.velocities), posture.speed(*length));
            if fresh {
                self.seen.push(Seen { posture, centre: now, centred: false });
            }
            let seen = &mut self.seen[index];
            let change = now - seen.centre;
            (seen.posture, seen.centred) = (posture, !fresh && change.vanishes());
            // Of the lengths and of the angles: the most that a row misses, and that one carries.
            let (mut loads, mut misses, mut carried) = (Six::default(), [0.0; 2], [0.0; 2]);
            for (row, line) in self.rows[rows.clone()].iter().zip(&mut self.lines[rows.clone()]) {
                line.pull = pull(row);
                if !row.exact {
                    line.unbounded = line.pull;
                    loads[row.coordinate] += row.bounded(line.pull);
                    continue;
                }
                let half = usize::from(row.coordinate >= 3);
                line.evaluate(change, speed[half]);
                let load = row.bounded(line.unbounded);
                loads[row.coordinate] += load;
                let excess = if row.is_within(load) {
                    line.pull
                } else {
                    row.bounded(load + line.pull) - load
                };
                misses[half] =
                    (excess.abs() * line.compliance - pardon * row.rounding).at_least(misses[half]);
                carried[half] = load.abs().at_least(carried[half]);
            }
            mounting.scatter(posture.spread(loads), gradient);
            let (own, per_length) = (misses[0].at_least(misses[1] * length), length.recip());
            (missed, widest) = (own.at_least(missed), (own * per_length).at_least(widest));
            // Rows that contradict each other carry ever more, which must not excuse their miss.
            let [least, most] = self.accelerations;
            let pushed = (carried[0].at_least(carried[1] * per_length) / mass)
                .at_least(least * self.step)
                .at_most(most * self.step);
            fastest = (10.0 * pushed).at_least(0.01 * speed[0]).at_least(fastest);
        }
        // A joint has to close to 1e-4 of its size times the tolerance and, where steps are short,
        // so well that its force does not tremble.
        self.violation = (widest * self.step * 1e4).max(missed / (fastest + 1e-300)) / self.boost;
    }
}

impl Energy for Joints {
    fn gradient(&mut self, velocities: &[Vec3], loads: Loads, gradient: &mut [Vec3]) -> f64 {
        if loads == Loads::Held {
            return vectorised(
                #[inline(always)]
                || self.add_held(velocities, gradient),
            );
        }
        vectorised(
            #[inline(always)]
            || self.add_actual(velocities, gradient),
        );
        0.0
    }

    fn hessian(&mut self, _: &[Vec3], curvature: Curvature, hessian: &mut Hessian) {
        vectorised(
            #[inline(always)]
            || {
                for joint in 0..self.joints.len() {
                    if curvature == Curvature::Jacobian {
                        self.add_jacobian(joint, hessian);
                    } else {
                        self.add_held_hessian(joint, hessian);
                    }
                }
            },
        )
    }

    fn holds_loads(&self) -> bool {
        true
    }

    fn refresh(&mut self, _: f64) {
        vectorised(
            #[inline(always)]
            || self.move_centre(None),
        );
    }

    fn recentre(&mut self, gradient: &mut [Vec3]) {
        vectorised(
            #[inline(always)]
            || self.move_centre(Some(gradient)),
        );
    }

    fn expect(&mut self, direction: &[Vec3], length: f64) {
        self.set_line(direction);
        self.lines
            .iter_mut()
            .for_each(|line| line.expected = line.unbounded + length * line.change);
    }

    fn violation(&self) -> f64 {
        self.violation
    }

    fn set_line(&mut self, direction: &[Vec3]) -> bool {
        vectorised(
            #[inline(always)]
            || {
                for Joint { mounting, rows, .. } in &self.joints {
                    let direction = Vec3::gather(direction, mounting.nodes);
                    for line in &mut self.lines[rows.clone()] {
                        line.change = line.slope.dot(direction).sum();
                    }
                }
            },
        );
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
