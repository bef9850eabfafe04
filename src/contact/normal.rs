//! Hunt and Crossley's law: f = k xⁿ (1 + d ẋ)₊ at depth x > 0.
//!
//! Within a step ẋ = (x − x₀)/h, so f depends on x alone and its integral is an energy. With
//! smoothing, the spring is pressed by a ramp r(x) in place of x, and its force is k r r′.

use crate::math::Scalar;

#[derive(Clone, Copy, Debug, Default)]
pub struct NormalLaw<T = f64> {
    pub stiffness: T,
    pub exponent: T,
    pub dissipation: T,
    /// Half the depth over which the ramp bends. With it, the exponent is 1.
    pub smoothing: T,
    /// In place of dissipation: c, b and t of the [`stepped`](super::stepped) laws.
    pub damping: T,
    pub hysteresis: T,
    pub transition: T,
}

/// r(x) and its derivatives: ε t³ (4 − t)/16 with t = x/ε, up to t = 2, and then x − ε.
pub struct Ramp<T> {
    pub value: T,
    pub slope: T,
    pub bend: T,
    t: T,
}

impl<T: Scalar> Ramp<T> {
    /// At a depth that is not negative.
    #[inline(always)]
    pub fn new(depth: T, smoothing: T) -> Self {
        let (bends, per_width) = (depth.below(smoothing * 2.0), smoothing.recip());
        let t = T::select(bends, depth * per_width, T::of(2.0));
        Self {
            value: T::select(bends, depth * t * t * (t * -0.0625 + 0.25), depth - smoothing),
            slope: t * t * (t * -0.25 + 0.75),
            bend: T::select(bends, t * (t * -0.75 + 1.5) * per_width, T::zero()),
            t,
        }
    }

    /// The derivative of r r′.
    #[inline(always)]
    pub fn stiffening(&self) -> T {
        self.slope * self.slope + self.value * self.bend
    }
}

impl<T: Scalar> NormalLaw<T> {
    /// k xⁿ alone.
    #[inline(always)]
    pub fn spring(stiffness: T, exponent: T) -> Self {
        let zero = T::zero();
        Self {
            stiffness,
            exponent,
            dissipation: zero,
            smoothing: zero,
            damping: zero,
            hysteresis: zero,
            transition: zero,
        }
    }

    /// k xⁿ⁻¹, the elastic force over the depth, without smoothing.
    #[inline(always)]
    pub fn secant(&self, depth: T) -> T {
        let extra = self.exponent - 1.0;
        if extra.vanishes() {
            return self.stiffness;
        }
        self.stiffness * depth.at_least(T::of(1e-300)).pow(extra)
    }

    /// The force, and its derivative by the depth at the end of a step of length 1/`per_step`.
    #[inline(always)]
    pub fn force(&self, depth: T, rate: T, per_step: f64) -> (T, T) {
        let damping = self.dissipation * rate + 1.0;
        let pressing = depth.positive() & damping.positive();
        let secant = T::select(pressing, self.secant(depth), T::zero());
        let (mut pressed, mut stiffening) = (depth, self.exponent);
        if !self.smoothing.vanishes() {
            let ramp = Ramp::new(depth.at_least(T::zero()), self.smoothing);
            (pressed, stiffening) = (ramp.value * ramp.slope, self.exponent * ramp.stiffening());
        }
        let slope = stiffening * damping + pressed * self.dissipation * per_step;
        let plain = (secant * pressed * damping, secant * slope);
        if self.is_stepped() { self.stepped_force(plain, depth, rate, per_step) } else { plain }
    }

    /// The energy that the spring stores at a depth.
    #[inline(always)]
    pub fn stored(&self, depth: T) -> T {
        self.integral(depth.at_least(T::zero()), T::zero(), T::zero())
    }

    /// The integral of the force over the depth, in a step that starts at `start`.
    #[inline(always)]
    pub fn energy(&self, depth: T, start: T, step: f64) -> T {
        let stepped =
            if self.is_stepped() { self.stepped_energy(depth, start, step) } else { T::zero() };
        if self.dissipation.vanishes() {
            return self.stored(depth) + stepped;
        }
        let viscosity = self.dissipation * (1.0 / step);
        let release = (start - (viscosity + 1e-300).recip()).at_least(T::zero());
        self.integral(depth.at_least(release), start, viscosity)
            - self.integral(release, start, viscosity)
            + stepped
    }

    /// Of the force times 1 + `viscosity` (x − `start`).
    #[inline(always)]
    fn integral(&self, depth: T, start: T, viscosity: T) -> T {
        let (mut pressed, mut surplus) = (depth, T::zero());
        if !self.smoothing.vanishes() {
            let (Ramp { value, t, .. }, width) = (Ramp::new(depth, self.smoothing), self.smoothing);
            let (seventh, bent) =
                ((t * t * t) * (t * t * t) * t * (1.0 / 256.0), value.at_most(width));
            // By how much the integral of r² exceeds r³/3, which no longer changes beyond the bend.
            let squares =
                seventh * (t * (t * (1.0 / 9.0) - 1.0) + 16.0 / 7.0) * width * width * width;
            (pressed, surplus) = (value, squares - bent * bent * bent * (1.0 / 3.0));
        }
        let stored = self.secant(pressed) * pressed * pressed / (self.exponent + 1.0);
        let centroid = pressed * (self.exponent + 1.0) / (self.exponent + 2.0) + (depth - pressed);
        stored * (viscosity * (centroid - start) + 1.0) - viscosity * self.stiffness * surplus * 0.5
    }
}

impl NormalLaw {
    /// About the depth at which an undamped mass that arrives at `speed` comes to a stop.
    pub fn stopping_depth(&self, mass: f64, speed: f64) -> f64 {
        let power = self.exponent + 1.0;
        let pressed = (power * 0.5 * mass * speed * speed / self.stiffness).powf(power.recip());
        pressed + (5.0 * pressed * self.smoothing * self.smoothing).cbrt().min(self.smoothing)
    }
}
