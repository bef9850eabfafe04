//! Four elements at a time, on the widest instructions that the running processor has.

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
        Self(each_lane!(i => self.0[i].ln()))
    }
    #[cold]
    #[inline(never)]
    fn pow(self, exponent: Self) -> Self {
        Self(each_lane!(i => self.0[i].powf(exponent.0[i])))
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
