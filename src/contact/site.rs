//! One contact point, as a function of the relative velocity u of its two material points.

use std::f64::consts::FRAC_1_SQRT_2;

use super::friction::{FrictionLaw, Resistance};
use super::normal::NormalLaw;
use crate::math::{Lanes, Mat3, Scalar, Vec3, vectorised};

/// A round surface under a vertex. With it the depth is exact however far the vertex moves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Curve<T = f64> {
    /// From the centre of curvature to the vertex. Zero for a flat site.
    pub distance: T,
    /// The direction in which the surface is straight, or zero.
    pub axis: Vec3<T>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Site<T = f64> {
    /// From the second body to the first.
    pub normal: Vec3<T>,
    /// The normal of the plane in which friction acts. It is usually the same.
    pub upright: Vec3<T>,
    /// At the base of the step. It is x₀ − h n·u at its end.
    pub depth: T,
    /// The part of u that is no unknown: the motion of a scripted body.
    pub drift: Vec3<T>,
    pub curve: Curve<T>,
    pub law: NormalLaw<T>,
    pub friction: FrictionLaw<T>,
    /// The impulse that a stuck contact answers a unit of slip with.
    pub grip: T,
    /// The slip at which a stuck contact would exert no force: its memory of the last step.
    pub anchor: Vec3<T>,
}

/// The normal law's side of a site at one velocity.
pub struct Press<T> {
    pub depth: T,
    /// Where the normal impulse points.
    pub direction: Vec3<T>,
    pub impulse: T,
    /// Minus the impulse's derivative by the speed in that direction.
    pub stiffness: T,
    /// h over the distance from the centre of curvature.
    turning: T,
}

/// The friction law's side of a site at one velocity and load.
pub struct Drag<T> {
    slip: Vec3<T>,
    /// The slip less the anchor, and its length.
    pub stretch: Vec3<T>,
    pub speed: T,
    pub coulomb: Resistance<T>,
    viscosity: T,
    /// Of one of a pyramid's two directions: the other, and the share of the limit that it has.
    leg: Option<(Vec3<T>, T)>,
}

impl<T: Scalar> Drag<T> {
    #[inline(always)]
    pub fn impulse(&self) -> Vec3<T> {
        let coulomb = self.stretch * -self.coulomb.secant;
        if self.viscosity.vanishes() { coulomb } else { coulomb - self.slip * self.viscosity }
    }

    #[inline(always)]
    pub fn energy(&self) -> T {
        self.coulomb.energy + self.viscosity * self.slip.norm_squared() * 0.5
    }

    /// The part of a vector across the normal that this drag acts along.
    #[inline(always)]
    pub fn within(&self, vector: Vec3<T>) -> Vec3<T> {
        if let Some((other, _)) = self.leg { vector.across(other) } else { vector }
    }

    /// The Hessian, from [`stiffnesses`](Self::stiffnesses).
    #[inline(always)]
    pub fn hessian(&self, upright: Vec3<T>, (isotropic, softening): (T, T)) -> Mat3<T> {
        let round = Mat3::uniform(isotropic)
            - Mat3::outer(upright * isotropic, upright)
            - Mat3::outer(self.stretch * softening, self.stretch);
        if let Some((other, _)) = self.leg {
            round - Mat3::outer(other * isotropic, other)
        } else {
            round
        }
    }

    /// The Hessian is `isotropic` where it acts, less `softening` times stretch stretchᵀ.
    #[inline(always)]
    pub fn stiffnesses(&self) -> (T, T) {
        let softening =
            (self.coulomb.secant - self.coulomb.tangent) / (self.speed * self.speed + 1e-100);
        (self.coulomb.secant + self.viscosity, softening)
    }
}

impl<T: Scalar> Site<T> {
    #[inline(always)]
    pub fn press(&self, u: Vec3<T>, step: f64) -> Press<T> {
        let (mut rate, mut direction, mut turning) = (-u.dot(self.normal), self.normal, T::zero());
        let curved = self.curve.distance.positive();
        if T::any(curved) {
            let Curve { distance, axis } = self.curve;
            let moved = u.across(axis);
            let from_centre = self.normal * distance + moved.scaled(step);
            let length = from_centre.norm();
            // (distance − length)/h, without the cancellation.
            let closing =
                (rate * distance * 2.0 - moved.norm_squared() * step) / (distance + length);
            let per_length = length.recip();
            rate = T::select(curved, closing, rate);
            direction = Vec3::select(curved, from_centre * per_length, direction);
            turning = T::select(curved, per_length * step, turning);
        }
        let depth = self.depth + rate * step;
        let (force, slope) = self.law.force(depth, rate, 1.0 / step);
        Press { depth, direction, impulse: force * step, stiffness: slope * (step * step), turning }
    }

    #[inline(always)]
    fn drag(&self, slip: Vec3<T>, stretch: Vec3<T>, load: T, leg: Option<(Vec3<T>, T)>) -> Drag<T> {
        let (speed, limit) = (stretch.norm(), self.friction.coefficient * load);
        let limit = if let Some((_, share)) = leg { limit * share } else { limit };
        let coulomb = self.friction.resist(speed, limit, self.grip);
        Drag { slip, stretch, speed, coulomb, viscosity: self.friction.viscous * load, leg }
    }

    /// Visits the drag of a circular cone, or the two of a pyramid.
    #[inline(always)]
    pub fn for_each_drag(&self, u: Vec3<T>, load: T, mut visit: impl FnMut(&Drag<T>)) {
        let slip = u.across(self.upright);
        if self.friction.pyramid.vanishes() {
            visit(&self.drag(slip, slip - self.anchor, load, None));
        } else {
            self.for_each_leg_apart(slip, load, &mut visit);
        }
    }

    /// Out of line, so that the usual cone's code stays small.
    #[cold]
    #[inline(never)]
    fn for_each_leg_apart(&self, slip: Vec3<T>, load: T, visit: &mut impl FnMut(&Drag<T>)) {
        vectorised(
            #[inline(always)]
            || self.for_each_leg(slip, load, visit),
        )
    }

    /// The diamond is a square on its diagonals: along each, friction acts on its own, up to μ N/√2.
    /// Its x and y are the world's on a level floor. Lanes with a circular cone have all in the first leg.
    #[inline(always)]
    fn for_each_leg(&self, slip: Vec3<T>, load: T, visit: &mut impl FnMut(&Drag<T>)) {
        let (normal, pyramid) = (self.upright, self.friction.pyramid);
        let y = Vec3::select((normal.y * normal.y).below(T::of(0.5)), Vec3::axis(1), Vec3::axis(2));
        let y = y.across(normal).unit();
        let x = y.cross(normal);
        let (diagonal, stretch) = (pyramid * FRAC_1_SQRT_2, slip - self.anchor);
        let one = T::of(1.0);
        for (other, acts) in [((x - y) * diagonal, one), ((x + y) * diagonal, pyramid)] {
            let leg = Some((other, diagonal - pyramid + 1.0));
            visit(&self.drag(
                slip.across(other) * acts,
                stretch.across(other) * acts,
                load * acts,
                leg,
            ));
        }
    }

    /// Friction's impulse and energy.
    #[inline(always)]
    pub fn friction(&self, u: Vec3<T>, load: T) -> (Vec3<T>, T) {
        let mut sums = (Vec3::zero(), T::zero());
        if self.friction.pyramid.vanishes() {
            let slip = u.across(self.upright);
            let drag = self.drag(slip, slip - self.anchor, load, None);
            return (drag.impulse(), drag.energy());
        }
        self.for_each_drag(
            u,
            load,
            #[inline(always)]
            |drag| sums = (sums.0 + drag.impulse(), sums.1 + drag.energy()),
        );
        sums
    }

    /// The negative curvature that comes from sliding off a round surface.
    #[inline(always)]
    pub fn curve_stiffness(&self, press: &Press<T>) -> Mat3<T> {
        let (n, axis) = (press.direction, self.curve.axis);
        let around = Mat3::uniform(T::of(1.0)) - Mat3::outer(n, n) - Mat3::outer(axis, axis);
        around * -(press.impulse * press.turning)
    }

    /// The derivative of friction's gradient by the normal impulse.
    #[inline(always)]
    pub fn drag_by_load(&self, drag: &Drag<T>) -> Vec3<T> {
        let friction = &self.friction;
        let by_load = drag.stretch * (friction.coefficient * drag.coulomb.secant_by_limit);
        match drag.leg {
            None => by_load + drag.slip * friction.viscous,
            Some((_, share)) => by_load * share + drag.slip * friction.viscous,
        }
    }

    /// The impulse on the first body, with the actual load.
    #[inline(always)]
    pub fn impulse(&self, u: Vec3<T>, step: f64) -> Vec3<T> {
        let press = self.press(u, step);
        press.direction * press.impulse + self.friction(u, press.impulse).0
    }
}

impl Site<Lanes> {
    /// Lanes that exert nothing.
    #[inline(always)]
    pub fn vacant() -> Self {
        let one = Lanes::of(1.0);
        Self {
            law: NormalLaw { exponent: one, ..NormalLaw::default() },
            grip: one,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, site: &Site) {
        self.normal.set_lane(lane, site.normal);
        self.upright.set_lane(lane, site.upright);
        self.drift.set_lane(lane, site.drift);
        self.anchor.set_lane(lane, site.anchor);
        self.curve.axis.set_lane(lane, site.curve.axis);
        self.curve.distance.0[lane] = site.curve.distance;
        self.depth.0[lane] = site.depth;
        self.grip.0[lane] = site.grip;
        self.law.stiffness.0[lane] = site.law.stiffness;
        self.law.exponent.0[lane] = site.law.exponent;
        self.law.smoothing.0[lane] = site.law.smoothing;
        self.law.dissipation.0[lane] = site.law.dissipation;
        self.law.damping.0[lane] = site.law.damping;
        self.law.hysteresis.0[lane] = site.law.hysteresis;
        self.law.transition.0[lane] = site.law.transition;
        self.friction.pyramid.0[lane] = site.friction.pyramid;
        self.friction.coefficient.0[lane] = site.friction.coefficient;
        self.friction.viscous.0[lane] = site.friction.viscous;
        self.friction.stiction_velocity.0[lane] = site.friction.stiction_velocity;
        self.friction.infinitely_smooth.0[lane] = site.friction.infinitely_smooth;
    }
}
