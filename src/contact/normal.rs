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
        (secant * pressed * damping, secant * slope)
    }

    /// The energy U that the spring stores at a depth, and the integral of that over the depth.
    #[inline(always)]
    pub fn stored(&self, depth: T) -> [T; 2] {
        let (mut pressed, mut extra) = (depth.at_least(T::zero()), T::zero());
        if !self.smoothing.vanishes() {
            let (Ramp { value, t, .. }, width) =
                (Ramp::new(pressed, self.smoothing), self.smoothing);
            let seventh = (t * t * t) * (t * t * t) * t * (1.0 / 256.0);
            let squares =
                seventh * (t * (t * (1.0 / 9.0) - 1.0) + 16.0 / 7.0) * width * width * width;
            // Beyond the bend, the integral of r² grows as r³/3 does.
            let bent = value.at_most(width);
            (pressed, extra) =
                (value, self.stiffness * (squares - bent * bent * bent * (1.0 / 3.0)) * 0.5);
        }
        let energy = self.secant(pressed) * pressed * pressed / (self.exponent + 1.0);
        [energy, energy * pressed / (self.exponent + 2.0) + extra]
    }

    /// The integral of the force over the depth, in a step that starts at `start`.
    #[inline(always)]
    pub fn energy(&self, depth: T, start: T, step: f64) -> T {
        if self.dissipation.vanishes() {
            return self.stored(depth)[0];
        }
        let viscosity = self.dissipation * (1.0 / step);
        let release = (start - (viscosity + 1e-300).recip()).at_least(T::zero());
        self.integral(depth.at_least(release), start, viscosity)
            - self.integral(release, start, viscosity)
    }

    #[inline(always)]
    fn integral(&self, depth: T, start: T, viscosity: T) -> T {
        let [energy, sum] = self.stored(depth);
        energy + viscosity * (energy * (depth - start) - sum)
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
