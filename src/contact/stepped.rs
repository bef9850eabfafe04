//! The damping of the `impact`, `volume` and `poisson` laws, which a cubic step S switches on:
//!
//! ```text
//! f = max(0, k xⁿ (1 + b s(ẋ/t)) + c S(x/t) ẋ)
//! ```
//!
//! S rises from 0 at 0 to 1 at 1, and s from −1 at −1 to 1 at 1. A law has b or c, never both.

use super::NormalLaw;
use crate::math::{Scalar, vectorised};

/// Gauss's rule on [0, 1]: nodes and weights.
pub const GAUSS: [(f64, f64); 4] = [
    (0.069_431_844_202_973_71, 0.173_927_422_568_726_93),
    (0.330_009_478_207_571_87, 0.326_072_577_431_273_05),
    (0.669_990_521_792_428_1, 0.326_072_577_431_273_05),
    (0.930_568_155_797_026_3, 0.173_927_422_568_726_93),
];

/// Rises from 0 at 0 to 1 at 1, and is level at both.
#[inline(always)]
pub fn smooth_step<T: Scalar>(x: T) -> T {
    let x = x.at_least(T::zero()).at_most(T::of(1.0));
    x * x * (x * -2.0 + 3.0)
}

#[inline(always)]
fn step_slope<T: Scalar>(x: T) -> T {
    (x * (-x + 1.0) * 6.0).at_least(T::zero())
}

impl<T: Scalar> NormalLaw<T> {
    #[inline(always)]
    pub fn is_stepped(&self) -> bool {
        !(self.damping + self.hysteresis).vanishes()
    }

    /// Lanes of other laws have no transition.
    fn width(&self) -> T {
        T::select(self.transition.positive(), self.transition, T::of(1.0))
    }

    /// The force and its slope, from those of the spring alone.
    #[inline(never)]
    pub(super) fn stepped_force(
        &self,
        (force, slope): (T, T),
        depth: T,
        rate: T,
        per_step: f64,
    ) -> (T, T) {
        let per_width = self.width().recip();
        let (sunk, sense) = (depth * per_width, rate * per_width * 0.5 + 0.5);
        let factor = self.hysteresis * (smooth_step(sense) * 2.0 - 1.0) + 1.0;
        let total = force * factor + self.damping * smooth_step(sunk) * rate;
        let slope = slope * factor
            + force * self.hysteresis * step_slope(sense) * per_width * per_step
            + self.damping * (step_slope(sunk) * per_width * rate + smooth_step(sunk) * per_step);
        (total.at_least(T::zero()), T::select(total.positive(), slope, T::zero()))
    }

    /// What the damping adds to the spring's energy, in a step from the depth `start`.
    #[inline(never)]
    pub(super) fn stepped_energy(&self, depth: T, start: T, step: f64) -> T {
        let mut energy = T::zero();
        if !self.hysteresis.vanishes() {
            let half = self.width() * step;
            let [low, high] = [start - half, start + half].map(|x| x.at_least(T::zero()));
            let span = depth.at_least(low).at_most(high) - low;
            let turning = GAUSS.iter().fold(T::zero(), |sum, &(node, weight)| {
                let x = low + span * node;
                sum + self.secant(x)
                    * x
                    * (smooth_step((x - start) / half * 0.5 + 0.5) * 2.0 - 1.0)
                    * weight
            });
            let outside = self.stored(depth.at_least(high))
                - self.stored(high)
                - self.stored(depth.at_most(low));
            energy += self.hysteresis * (turning * span + outside);
        }
        if !self.damping.vanishes() {
            let [first, last] = vectorised(
                #[inline(always)]
                || self.slack_depths(start, step),
            );
            let whole = |x: T| self.stored(x) + self.dashpot_energy(x, start, step);
            let slack = whole(depth.at_least(first).at_most(last)) - whole(first);
            energy += self.dashpot_energy(depth, start, step)
                - T::select(self.damping.positive(), slack, T::zero());
        }
        energy
    }

    /// The integral of c S(x/t) (x − `start`)/h, which may pull.
    fn dashpot_energy(&self, depth: T, start: T, step: f64) -> T {
        let width = self.width();
        let (u, beyond) =
            ((depth / width).at_least(T::zero()).at_most(T::of(1.0)), depth.at_least(width));
        let ramped = width * u * u * u * (width * u * (u * -0.4 + 0.75) - start * (u * -0.5 + 1.0));
        self.damping * (ramped + (beyond - width) * ((beyond + width) * 0.5 - start)) * (1.0 / step)
    }

    /// The depths between which the dashpot would pull harder than the spring pushes. The force over S
    /// has one minimum, so they are found by bisection. An error in them counts in second order.
    #[inline(always)]
    fn slack_depths(&self, start: T, step: f64) -> [T; 2] {
        let (viscosity, per_width) = (self.damping * (1.0 / step), self.width().recip());
        let (highest, mut depths) = (start.at_least(T::zero()), [T::zero(); 2]);
        if !T::any(highest.positive()) {
            return depths;
        }
        // Each with its secant. Between geometric means, those need no powers.
        let ends = [highest * 1e-6, highest].map(|x| [x, self.secant(x)]);
        // From an exponent of 2 on, the force over S only rises.
        let rises = !T::any(self.exponent.below(T::of(2.0)));
        for (depth, side) in depths.iter_mut().zip([-1.0, 1.0]).skip(usize::from(rises)) {
            let [mut far, mut near] = if side > 0.0 { ends } else { [ends[1], ends[0]] };
            for _ in 0..22 {
                let (x, secant) = ((near[0] * far[0]).sqrt(), (near[1] * far[1]).sqrt());
                let (sunk, ramp) = (x * per_width, smooth_step(x * per_width));
                let rise = secant * (self.exponent * ramp - sunk * step_slope(sunk))
                    + viscosity * ramp * ramp;
                let outside = (secant * x + viscosity * ramp * (x - start)).positive()
                    & (rise * side).positive();
                near = [T::select(outside, x, near[0]), T::select(outside, secant, near[1])];
                far = [T::select(outside, far[0], x), T::select(outside, far[1], secant)];
            }
            *depth = near[0];
        }
        depths
    }
}
