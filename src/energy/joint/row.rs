//! What acts on one coordinate of a joint: a lock, a limit, a drive, a spring or a damper.

use super::posture::{Nodal, Six};
use crate::math::{Real, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Lock,
    Limit,
    Drive,
    Spring,
    Damper,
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
    /// A position that misses by less than this counts as met: that is rounding.
    pub blur: f64,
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
            blur: 0.0,
        }
    }

    #[inline(always)]
    pub fn pick<U: Copy>(&self, six: &Six<U>) -> U {
        six[self.coordinate / 3][self.coordinate % 3]
    }

    #[inline(always)]
    pub fn add_to<U: std::ops::AddAssign>(&self, six: &mut Six<U>, value: U) {
        six[self.coordinate / 3][self.coordinate % 3] += value;
    }

    /// The gradient without the multiplier and the bounds.
    #[inline(always)]
    pub fn pull(&self, coordinates: &Six<T>, rates: &Six<T>) -> T {
        let miss = self.pick(coordinates) - self.target;
        self.by_position * (miss - miss.value().max(-self.blur).min(self.blur))
            + self.by_rate * (self.pick(rates) - self.target_rate)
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

/// A row as a linear function of the velocities' change from a centre.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    /// The gradient at the centre, before its bounds.
    pub start: f64,
    pub slope: Nodal,
    /// The size of the slope, over that of the row's direction.
    pub stiffness: f64,
    /// When last evaluated: the gradient before its bounds, and the row's pull.
    pub unbounded: f64,
    pub pull: f64,
    /// The change of `unbounded` along the line being searched.
    pub change: f64,
}

#[inline(always)]
pub fn dot(a: &Nodal, b: &Nodal) -> f64 {
    let sum = a[0].times(b[0]) + a[1].times(b[1]) + a[2].times(b[2]) + a[3].times(b[3]);
    sum.x + sum.y + sum.z
}

/// a + factor b
#[inline(always)]
pub fn plus(a: &Nodal, factor: f64, b: &Nodal) -> Nodal {
    [a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor, a[3] + b[3] * factor]
}

pub const NOTHING: Nodal = [Vec3::new(0.0, 0.0, 0.0); 4];
