//! Four elements at a time, on the widest instructions that the running processor has.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, AddAssign, BitAnd, Div, Mul, Neg, Sub, SubAssign};

use super::Scalar;

pub const LANES: usize = 4;

/// Runs `kernel` compiled for AVX2 or AVX-512 where the processor has them.
///
/// Only inlined code is recompiled, so the closure and all beneath it are `#[inline(always)]`.
/// Nothing is fused or reordered, so every processor gives the same bits.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// Puts lanes in memory before they are taken apart. The optimiser builds SIMD code backwards from
/// whole stores, and would otherwise split all the arithmetic that feeds them.
#[inline(always)]
pub fn whole<T>(lanes: T) -> T {
    std::hint::black_box(lanes)
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Lanes(pub [f64; LANES]);

/// All ones or all zeros in each lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct LaneMask([u64; LANES]);

macro_rules! each_lane {
    ($i:ident => $lane:expr) => {
        [
            {
                let $i = 0;
                $lane
            },
            {
                let $i = 1;
                $lane
            },
            {
                let $i = 2;
                $lane
            },
            {
                let $i = 3;
                $lane
            },
        ]
    };
}

impl Lanes {
    #[inline(always)]
    pub fn transpose([a, b, c, d]: [Self; LANES]) -> [Self; LANES] {
        #[cfg(target_arch = "x86_64")]
        if let Some(pulp::x86::V3 { avx, .. }) = pulp::x86::V3::try_new() {
            let [a, b, c, d] = pulp::cast::<_, [_; LANES]>([a.0, b.0, c.0, d.0]);
            let (ab, cd) = (avx._mm256_unpacklo_pd(a, b), avx._mm256_unpacklo_pd(c, d));
            let (ba, dc) = (avx._mm256_unpackhi_pd(a, b), avx._mm256_unpackhi_pd(c, d));
            let [x, y, z, w]: [_; LANES] = pulp::cast([
                avx._mm256_permute2f128_pd::<0x20>(ab, cd),
                avx._mm256_permute2f128_pd::<0x20>(ba, dc),
                avx._mm256_permute2f128_pd::<0x31>(ab, cd),
                avx._mm256_permute2f128_pd::<0x31>(ba, dc),
            ]);
            return [Self(x), Self(y), Self(z), Self(w)];
        }
        each_lane!(i => Self([a.0[i], b.0[i], c.0[i], d.0[i]]))
    }

    /// Of what is within ±700.
    #[inline(always)]
    fn exp(self) -> Self {
        // With x = n ln 2 + r, it is 2ⁿ times the series of r. Adding this leaves n in the low bits.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let x = self.at_least(Self::of(-700.0)).at_most(Self::of(700.0));
        let n = x * LOG2_E + ROUNDER;
        let (r, mut series) = (x - (n - ROUNDER) * LN_2, Self::of(1.0));
        for k in (1..=12).rev() {
            series = series * (r * (1.0 / f64::from(k))) + 1.0;
        }
        Self(
            each_lane!(i => f64::from_bits(series.0[i].to_bits().wrapping_add(n.0[i].to_bits() << 52))),
        )
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        (self.0[0] + self.0[2]) + (self.0[1] + self.0[3])
    }
}

macro_rules! lane_operators {
    ($($name:ident $method:ident $op:tt),*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each_lane!(i => self.0[i] $op other.0[i]))
            }
        }
    )*};
}
lane_operators!(Add add +, Sub sub -, Mul mul *, Div div /);
super::scalar::derived_operators!(Lanes: Add add +, Sub sub -, Mul mul *);

impl Neg for Lanes {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(each_lane!(i => -self.0[i]))
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(each_lane!(i => self.0[i] & other.0[i]))
    }
}

impl Scalar for Lanes {
    type Mask = LaneMask;

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self([value; LANES])
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each_lane!(i => self.0[i].sqrt()))
    }
    #[inline(always)]
    fn ln(self) -> Self {
        // With x = 2ⁿ m and m within a factor √2 of 1, ln m = 2 artanh((m − 1)/(m + 1)).
        const ONE: u64 = 1f64.to_bits();
        const MAGIC: f64 = (1u64 << 52) as f64;
        let biased =
            each_lane!(i => self.0[i].to_bits().wrapping_add(ONE - FRAC_1_SQRT_2.to_bits()) >> 52);
        let m = Self(
            each_lane!(i => f64::from_bits(self.0[i].to_bits().wrapping_sub(biased[i] << 52).wrapping_add(ONE))),
        );
        let n =
            Self(each_lane!(i => f64::from_bits(MAGIC.to_bits() | biased[i]))) - (MAGIC + 1023.0);
        let s = (m - 1.0) / (m + 1.0);
        let (s2, term) = (s * s, |k: u32| 2.0 / f64::from(2 * k + 1));
        let (s4, pair) = (
            s2 * s2,
            #[inline(always)]
            |k: u32| s2 * term(k + 1) + term(k),
        );
        let s8 = s4 * s4;
        s * (pair(0) + pair(2) * s4 + (pair(4) + pair(6) * s4 + pair(8) * s8) * s8) + n * LN_2
    }
    #[cold]
    #[inline(never)]
    fn pow(self, exponent: Self) -> Self {
        vectorised(
            #[inline(always)]
            || {
                // Hertz's law, beside linear lanes.
                if (exponent * (exponent - 0.5)).vanishes() {
                    return Self::select(exponent.positive(), self.sqrt(), Self::of(1.0));
                }
                (self.ln() * exponent).exp()
            },
        )
    }
    #[inline(always)]
    fn below(self, other: Self) -> LaneMask {
        LaneMask(each_lane!(i => if self.0[i] < other.0[i] { u64::MAX } else { 0 }))
    }
    #[inline(always)]
    fn select(mask: LaneMask, yes: Self, no: Self) -> Self {
        Self(each_lane!(i => if mask.0[i] != 0 { yes.0[i] } else { no.0[i] }))
    }
    #[inline(always)]
    fn any(mask: LaneMask) -> bool {
        (mask.0[0] | mask.0[1] | mask.0[2] | mask.0[3]) != 0
    }
    #[inline(always)]
    fn vanishes(self) -> bool {
        !Self::any(LaneMask(each_lane!(i => self.0[i].to_bits() << 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_are_those_of_the_standard_library() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..1000 {
            let bases = [(); LANES].map(|()| 10f64.powf(40.0 * rng.f64() - 30.0));
            let any = [0.0, 0.5, 8.0 * rng.f64(), -rng.f64()];
            let exponents = if round % 10 == 0 { [0.5, 0.0, 0.5, 0.5] } else { any };
            let powers = Lanes(bases).pow(Lanes(exponents)).0;
            for lane in 0..LANES {
                let ratio = powers[lane] / bases[lane].powf(exponents[lane]);
                assert!((ratio - 1.0).abs() < 1e-12, "{bases:?} {exponents:?}");
            }
        }
    }
}
