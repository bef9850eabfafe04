//! Dual numbers as [`Scalar`]s.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use num_dual::{Derivative, Dual64, DualNum, DualSVec64, DualStruct, HyperDual64};
use wide::f64x4;

use super::{LANES, Lanes, Real, Scalar};

/// How many derivatives one [`Dual`] carries. More parameters take more passes.
pub const TANGENTS: usize = LANES;

/// A number with its derivatives by [`TANGENTS`] parameters.
///
/// It is num-dual's `DualSVec64` without the test for a missing derivative in every sum and
/// product, so each is one SIMD instruction. Functions take their derivatives from num-dual.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
#[repr(C, align(32))]
pub struct Dual {
    pub tangents: [f64; TANGENTS],
    pub value: f64,
}

impl Dual {
    #[inline(always)]
    pub(crate) fn new(value: f64, tangents: Lanes) -> Self {
        Self { value, tangents: tangents.0 }
    }

    #[inline(always)]
    pub(crate) fn lanes(self) -> Lanes {
        Lanes(self.tangents)
    }

    /// Dual code branches, which stops the optimiser from finding SIMD by itself.
    #[inline(always)]
    fn wide(self) -> f64x4 {
        f64x4::from_array(self.tangents)
    }

    #[inline(always)]
    fn join(value: f64, tangents: f64x4) -> Self {
        Self { value, tangents: tangents.to_array() }
    }

    /// The chain rule, from a function's value and slope here.
    #[inline(always)]
    fn chain(self, function: Dual64) -> Self {
        Self::join(function.re, self.wide() * function.eps)
    }

    #[inline(always)]
    fn variable(self) -> Dual64 {
        Dual64::new(self.value, 1.0)
    }
}

impl From<Dual> for DualSVec64<TANGENTS> {
    fn from(number: Dual) -> Self {
        Self::new(number.value, Derivative::some(number.tangents.into()))
    }
}

impl From<DualSVec64<TANGENTS>> for Dual {
    fn from(number: DualSVec64<TANGENTS>) -> Self {
        Self { value: number.re, tangents: number.eps.0.map_or([0.0; TANGENTS], Into::into) }
    }
}

macro_rules! dual_operators {
    ($($name:ident $method:ident ($a:ident, $b:ident: $other:ty) => $result:expr;)*) => {$(
        impl $name<$other> for Dual {
            type Output = Self;
            #[inline(always)]
            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, $b: $other) -> Self {
                let $a = self;
                $result
            }
        }
    )*};
}

dual_operators! {
    Add add (a, b: Dual) => Dual::join(a.value + b.value, a.wide() + b.wide());
    Sub sub (a, b: Dual) => Dual::join(a.value - b.value, a.wide() - b.wide());
    Mul mul (a, b: Dual) => Dual::join(a.value * b.value, a.wide() * b.value + b.wide() * a.value);
    Div div (a, b: Dual) => a * Scalar::recip(b);
    Add add (a, b: f64) => Dual::join(a.value + b, a.wide());
    Sub sub (a, b: f64) => Dual::join(a.value - b, a.wide());
    Mul mul (a, b: f64) => Dual::join(a.value * b, a.wide() * b);
}

impl Neg for Dual {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::join(-self.value, -self.wide())
    }
}

super::scalar::derived_operators!(Dual:);

/// The parts of [`Scalar`] that are the same for every [`Real`].
macro_rules! branching {
    () => {
        type Mask = bool;

        #[inline(always)]
        fn below(self, other: Self) -> bool {
            self.value() < other.value()
        }
        #[inline(always)]
        fn select(mask: bool, yes: Self, no: Self) -> Self {
            if mask { yes } else { no }
        }
        #[inline(always)]
        fn any(mask: bool) -> bool {
            mask
        }
    };
}
pub(super) use branching;

impl Scalar for Dual {
    branching!();

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::join(value, f64x4::ZERO)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        self.chain(DualNum::sqrt(&self.variable()))
    }
    #[inline(always)]
    fn recip(self) -> Self {
        self.chain(DualNum::recip(&self.variable()))
    }
    fn ln(self) -> Self {
        self.chain(DualNum::ln(&self.variable()))
    }
    fn pow(self, exponent: Self) -> Self {
        Real::exp(Scalar::ln(self) * exponent)
    }
    #[inline(always)]
    fn vanishes(self) -> bool {
        self.value == 0.0 && self.lanes().vanishes()
    }
}

impl Real for Dual {
    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }
    fn exp(self) -> Self {
        self.chain(DualNum::exp(&self.variable()))
    }
    fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = DualNum::sin_cos(&self.variable());
        (self.chain(sin), self.chain(cos))
    }
    fn atan2(self, x: Self) -> Self {
        DualNum::atan2(&DualSVec64::from(self), x.into()).into()
    }
    fn tie_with(self, other: Self) -> [Self; 2] {
        [self.wide().min(other.wide()), self.wide().max(other.wide())]
            .map(|tangents| Self::join(self.value, tangents))
    }
    #[inline(always)]
    fn shared_with(self, other: Self) -> Self {
        Self::join(self.value, self.wide() & self.wide().simd_eq(other.wide()))
    }
}

macro_rules! num_dual_scalars {
    ($($dual:ty),*) => {$(
        impl Scalar for $dual {
            branching!();

            fn of(value: f64) -> Self {
                Self::from(value)
            }
            fn sqrt(self) -> Self {
                DualNum::sqrt(&self)
            }
            fn ln(self) -> Self {
                DualNum::ln(&self)
            }
            fn pow(self, exponent: Self) -> Self {
                self.powd(exponent)
            }
            fn vanishes(self) -> bool {
                false
            }
        }

        impl Real for $dual {
            fn value(self) -> f64 {
                self.re()
            }
            fn exp(self) -> Self {
                DualNum::exp(&self)
            }
            fn sin_cos(self) -> (Self, Self) {
                DualNum::sin_cos(&self)
            }
            fn atan2(self, x: Self) -> Self {
                DualNum::atan2(&self, x)
            }
        }
    )*};
}

// These differentiate a user's value-only energy: once, once more by parameters, and twice.
num_dual_scalars!(Dual64, num_dual::Dual<DualSVec64<TANGENTS>>, HyperDual64);
