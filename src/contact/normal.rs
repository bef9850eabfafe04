//! Hunt and Crossley's law: f = k xⁿ (1 + d ẋ)₊ at depth x > 0.
//!
//! Within a step ẋ = (x − x₀)/h, so f depends on x alone and its integral is an energy.

use crate::math::Scalar;

#[derive(Clone, Copy, Debug, Default)]
pub struct NormalLaw<T = f64> {
    pub stiffness: T,
    pub exponent: T,
    pub dissipation: T,
}

impl<T: Scalar> NormalLaw<T> {
    /// k xⁿ⁻¹, the elastic force over the depth.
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
        let slope = self.exponent * damping + depth * self.dissipation * per_step;
        (secant * depth * damping, secant * slope)
    }

    /// The energy that the spring stores at a depth.
    #[inline(always)]
    pub fn stored(&self, depth: T) -> T {
        let depth = depth.at_least(T::zero());
        self.secant(depth) * depth * depth / (self.exponent + 1.0)
    }

    /// The integral of the force over the depth, in a step that starts at `start`.
    #[inline(always)]
    pub fn energy(&self, depth: T, start: T, step: f64) -> T {
        let viscosity = self.dissipation * (1.0 / step);
        let release = (start - (viscosity + 1e-300).recip()).at_least(T::zero());
        self.integral(depth.at_least(release), start, viscosity)
            - self.integral(release, start, viscosity)
    }

    #[inline(always)]
    fn integral(&self, depth: T, start: T, viscosity: T) -> T {
        let centroid = depth * (self.exponent + 1.0) / (self.exponent + 2.0);
        self.stored(depth) * (viscosity * (centroid - start) + 1.0)
    }
}

impl NormalLaw {
    /// The depth at which an undamped mass that arrives at `speed` comes to a stop.
    pub fn stopping_depth(&self, mass: f64, speed: f64) -> f64 {
        let power = self.exponent + 1.0;
        (power * 0.5 * mass * speed * speed / self.stiffness).powf(power.recip())
    }
}
