//! MuJoCo's soft constraint. At depth x > 0 a point pushes with
//!
//! ```text
//! f = m d/(1 − d) · max(0, ẍ + b ẋ + k d x)
//! ```
//!
//! where m is the pair's reduced mass, `solref` gives k and b, and `solimp` the impedance d(x).

use super::stepped::GAUSS;
use crate::math::Real;

#[derive(Clone, Copy, Debug)]
pub struct SoftConstraint<T> {
    /// The time constant and the damping ratio or, if negative, minus the stiffness and the damping.
    pub solref: [T; 2],
    /// d at no depth and at the width, the width, and the middle and the power of the rise.
    pub solimp: [T; 5],
}

impl<T: Real> SoftConstraint<T> {
    /// d and its slope.
    fn impedance(&self, depth: T) -> (T, T) {
        let ([_, _, width, middle, power], one) = (self.solimp, T::of(1.0));
        let [first, last] =
            [0, 1].map(|i| self.solimp[i].at_least(T::of(1e-4)).at_most(T::of(0.9999)));
        let u = depth / width;
        if u.value() <= 0.0 || u.value() >= 1.0 {
            return (if u.value() <= 0.0 { first } else { last }, T::zero());
        }
        let (rise, steepness) = if u.value() <= middle.value() {
            let steepness = (u / middle).pow(power - 1.0);
            (u * steepness, steepness)
        } else {
            let steepness = ((one - u) / (one - middle)).pow(power - 1.0);
            (one - (one - u) * steepness, steepness)
        };
        (first + (last - first) * rise, (last - first) * steepness * power / width)
    }

    /// k and b, with a time constant of at least `shortest`.
    pub fn gains(&self, shortest: f64) -> [T; 2] {
        let ([first, second], last) = (self.solref, self.impedance(self.solimp[2]).0);
        if first.value() < 0.0 {
            return [-first / (last * last), -second / last];
        }
        let rate = (last * first.at_least(T::of(shortest))).recip();
        [rate * rate / (second * second), rate * 2.0]
    }

    /// The force's factors on ẍ, ẋ and x at a depth, for a unit mass.
    pub fn factors(&self, depth: T, shortest: f64) -> [T; 3] {
        let ([stiffness, damping], d) = (self.gains(shortest), self.impedance(depth).0);
        let inertia = d / (-d + 1.0);
        [inertia, inertia * damping, inertia * stiffness * d]
    }

    /// The force at rest for a unit mass, and its slope.
    pub fn spring(&self, depth: T, shortest: f64) -> (T, T) {
        let (secant, (d, slope)) = (self.factors(depth, shortest)[2], self.impedance(depth));
        (secant * depth, secant * (depth * slope * (-d + 2.0) / (d * (-d + 1.0)) + 1.0))
    }
}

impl SoftConstraint<f64> {
    /// The integral of that force.
    pub fn stored(&self, depth: f64, shortest: f64) -> f64 {
        let [_, _, width, middle, _] = self.solimp;
        let ends = [0.0, 0.5 * middle, middle, 0.5 + 0.5 * middle, 1.0, f64::INFINITY]
            .map(|end| (end * width).min(depth).max(0.0));
        let pieces = ends.windows(2).flat_map(|ends| {
            let span = ends[1] - ends[0];
            GAUSS.map(|(node, weight)| {
                weight * span * self.spring(ends[0] + node * span, shortest).0
            })
        });
        pieces.sum()
    }
}
