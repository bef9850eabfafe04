use std::fmt::Debug;
use std::ops::{Add, AddAssign, BitAnd, Div, Mul, Neg, Sub, SubAssign};

/// A number that formulas are written over: `f64`, a dual number, or a group of SIMD lanes.
///
/// Lanes cannot branch, so comparisons give a mask for [`select`](Scalar::select).
pub trait Scalar:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + AddAssign
    + SubAssign
{
    /// The outcome of a comparison.
    type Mask: Copy + BitAnd<Output = Self::Mask>;

    /// A constant.
    fn of(value: f64) -> Self;
    /// The square root. Its derivative at zero is not finite.
    fn sqrt(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// A positive number to a power.
    fn pow(self, exponent: Self) -> Self;
    /// Where `self < other`.
    fn below(self, other: Self) -> Self::Mask;
    /// `yes` where the mask holds, `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Whether the mask holds anywhere.
    fn any(mask: Self::Mask) -> bool;
    /// Whether this is zero in every lane and every derivative, so that a term can be skipped.
    fn vanishes(self) -> bool;

    /// Zero.
    #[inline(always)]
    fn zero() -> Self {
        Self::of(0.0)
    }

    /// Where `self > 0`.
    #[inline(always)]
    fn positive(self) -> Self::Mask {
        Self::zero().below(self)
    }

    /// One over this number.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::of(1.0) / self
    }

    /// The larger of two numbers.
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self::select(self.below(other), other, self)
    }

    /// The smaller of two numbers.
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self::select(other.below(self), other, self)
    }
}

/// A [`Scalar`] with one value, so that code can branch on it: `f64` or a dual number.
pub trait Real: Scalar<Mask = bool> {
    /// The value, without derivatives.
    fn value(self) -> f64;
    /// The exponential.
    fn exp(self) -> Self;
    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self);
    /// The angle of the point (`x`, `self`).
    fn atan2(self, x: Self) -> Self;

    /// Two equal numbers, as one with the lesser of each derivative and one with the greater.
    #[inline(always)]
    fn tie_with(self, other: Self) -> [Self; 2] {
        [self, other]
    }

    /// This number with only those derivatives by parameters that `other` has too.
    #[inline(always)]
    fn shared_with(self, _other: Self) -> Self {
        self
    }
}

/// Gives a scalar `+=` and `-=`, and the listed operators with an `f64` on the right.
macro_rules! derived_operators {
    ($type:ty: $($name:ident $method:ident $op:tt),*) => {
        $(impl $name<f64> for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self $op Self::of(other)
            }
        })*

        impl AddAssign for $type {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $type {
            #[inline(always)]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }
    };
}
pub(super) use derived_operators;

impl Scalar for f64 {
    super::dual::branching!();

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
    #[inline(always)]
    fn ln(self) -> Self {
        f64::ln(self)
    }
    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        self.powf(exponent)
    }
    #[inline(always)]
    fn vanishes(self) -> bool {
        self == 0.0
    }
}

impl Real for f64 {
    #[inline(always)]
    fn value(self) -> f64 {
        self
    }
    fn exp(self) -> Self {
        f64::exp(self)
    }
    fn sin_cos(self) -> (Self, Self) {
        f64::sin_cos(self)
    }
    fn atan2(self, x: Self) -> Self {
        f64::atan2(self, x)
    }
}
