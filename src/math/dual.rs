//! num-dual's numbers as [`Scalar`]s.

use nalgebra::Vector4;
use num_dual::{Derivative, DualNum, DualSVec64, DualStruct, HyperDual64};

use super::{Real, Scalar};

/// How many derivatives one [`Dual`] carries. More parameters take more passes.
pub const TANGENTS: usize = 4;

/// A number with its derivatives by [`TANGENTS`] parameters.
pub type Dual = DualSVec64<TANGENTS>;

/// The derivatives that a dual number carries.
#[inline(always)]
pub fn tangents(number: Dual) -> [f64; TANGENTS] {
    number.eps.0.map_or([0.0; TANGENTS], Into::into)
}

/// A dual number from its value and its derivatives.
#[inline(always)]
pub fn with_tangents(value: f64, tangents: [f64; TANGENTS]) -> Dual {
    Dual::new(value, Derivative::some(Vector4::from(tangents)))
}

macro_rules! dual_scalar {
    ($dual:ty, $vanishes:expr) => {
        impl Scalar for $dual {
            type Mask = bool;

            #[inline(always)]
            fn of(value: f64) -> Self {
                Self::from(value)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                DualNum::sqrt(&self)
            }
            #[inline(always)]
            fn recip(self) -> Self {
                DualNum::recip(&self)
            }
            fn ln(self) -> Self {
                DualNum::ln(&self)
            }
            fn pow(self, exponent: Self) -> Self {
                self.powd(exponent)
            }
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
            #[inline(always)]
            fn vanishes(self) -> bool {
                $vanishes(self)
            }
        }

        impl Real for $dual {
            #[inline(always)]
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
    };
}

dual_scalar!(Dual, |x: Dual| x.re == 0.0 && tangents(x) == [0.0; TANGENTS]);
// These differentiate a user's value-only energy: once, once more by parameters, and twice.
dual_scalar!(num_dual::Dual<f64>, |_| false);
dual_scalar!(num_dual::Dual<Dual>, |_| false);
dual_scalar!(HyperDual64, |_| false);
