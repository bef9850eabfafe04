//! What acts on one coordinate of a joint: a lock, a limit, a drive, a spring, a damper or friction.

use super::posture::Six;
use crate::math::{Lanes, Real, Scalar, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Lock,
    Limit,
    Drive,
    Spring,
    Damper,
    Friction,
}

/// A row's gradient is `multiplier + by_position (q − target) + by_rate (q̇ − target_rate)`, within its bounds.
#[derive(Clone, Copy, Debug)]
pub struct Row<T> {
    pub role: Role,
    pub coordinate: usize,
    /// Whether the multiplier is updated until the row is met. Otherwise that is zero.
    pub exact: bool,
    pub multiplier: f64,
    pub by_position: T,
    pub by_rate: T,
    pub target: T,
    pub target_rate: T,
    pub bounds: [T; 2],
    /// A miss of up to this is left alone, unless the stage's own rate makes it.
    pub rounding: f64,
}

impl<T: Real> Row<T> {
    #[inline(always)]
    pub fn new(role: Role, coordinate: usize) -> Self {
        let zero = T::zero();
        Self {
            role,
            coordinate,
            exact: false,
            multiplier: 0.0,
            by_position: zero,
            by_rate: zero,
            target: zero,
            target_rate: zero,
            bounds: [T::of(f64::NEG_INFINITY), T::of(f64::INFINITY)],
            rounding: 0.0,
        }
    }

    /// The gradient without the multiplier and the bounds, after `time` at these rates.
    #[inline(always)]
    pub fn pull(&self, coordinates: &Six<T>, rates: &Six<T>, time: f64) -> T {
        let (miss, drift) =
            (coordinates[self.coordinate] - self.target, rates[self.coordinate] - self.target_rate);
        let excused =
            (miss.value() - time * drift.value()).at_least(-self.rounding).at_most(self.rounding);
        self.by_position * (miss - excused) + self.by_rate * drift
    }

    #[inline(always)]
    pub fn bounded(&self, gradient: T) -> T {
        gradient.at_least(self.bounds[0]).at_most(self.bounds[1])
    }

    #[inline(always)]
    pub fn is_within(&self, gradient: f64) -> bool {
        self.bounds[0].value() < gradient && gradient < self.bounds[1].value()
    }
}

impl Row<f64> {
    /// Its pull for a unit of rate, in a stage of this length. Never quite zero.
    #[inline(always)]
    pub fn stiffness(&self, time: f64) -> f64 {
        self.by_position * time + self.by_rate + 1e-100
    }
}

/// A vector for each of a joint's nodes, one a lane.
pub type Wide = Vec3<Lanes>;

/// A row as a linear function of the velocities' change from a centre.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub slope: Wide,
    /// The gradient at the centre, before its bounds.
    pub start: f64,
    /// The size of the slope over that of the row's direction, and its inverse without the boost.
    pub stiffness: f64,
    pub compliance: f64,
    /// When last evaluated: the gradient before its bounds, and the row's pull.
    pub unbounded: f64,
    pub pull: f64,
    /// The change of `unbounded` along the line being searched, and what it should be at the next evaluation.
    pub change: f64,
    pub expected: f64,
}

impl Line {
    /// Before there is a centre.
    #[inline(always)]
    pub fn new(row: &Row<f64>, time: f64) -> Self {
        let (start, compliance) = (row.multiplier, row.stiffness(time).recip());
        Self {
            slope: Vec3::zero(),
            start,
            stiffness: 0.0,
            compliance,
            unbounded: start,
            pull: 0.0,
            change: 0.0,
            expected: start,
        }
    }

    /// Sets `unbounded`, and returns its change from the centre. ρ would magnify the rounding of velocities of
    /// this `speed`, so what the solver's step should have given stands in wherever the two agree to that.
    #[inline(always)]
    pub fn evaluate(&mut self, change: Wide, speed: f64) -> f64 {
        let moved = self.slope.dot(change).sum();
        let computed = self.start + moved;
        let agrees =
            (computed - self.expected).abs() <= 8.0 * f64::EPSILON * self.stiffness * speed;
        self.unbounded = if agrees { self.expected } else { computed };
        moved
    }
}
