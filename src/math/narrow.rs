//! Four lanes in single precision, for iterations that need few digits and much speed.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use wide::f32x4;

use super::{LANES, Lanes, Scalar, Vec3};

#[derive(Clone, Copy, Debug, Default)]
pub struct Narrow(f32x4);

macro_rules! narrow_operators {
    ($($name:ident $method:ident $op:tt),*) => {$(
        impl $name for Narrow {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0 $op other.0)
            }
        }
    )*};
}
narrow_operators!(Add add +, Sub sub -, Mul mul *, Div div /);
super::scalar::derived_operators!(Narrow: Add add +, Sub sub -, Mul mul *);

impl Neg for Narrow {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Scalar for Narrow {
    type Mask = f32x4;

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self(f32x4::splat(value as f32))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }
    #[inline(always)]
    fn ln(self) -> Self {
        Self(self.0.ln())
    }
    fn pow(self, exponent: Self) -> Self {
        Self((self.0.ln() * exponent.0).exp())
    }
    #[inline(always)]
    fn below(self, other: Self) -> f32x4 {
        self.0.simd_lt(other.0)
    }
    #[inline(always)]
    fn select(mask: f32x4, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0))
    }
    #[inline(always)]
    fn any(mask: f32x4) -> bool {
        mask.any()
    }
    #[inline(always)]
    fn vanishes(self) -> bool {
        self.0 == f32x4::ZERO
    }
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self(self.0.fast_max(other.0))
    }
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self(self.0.fast_min(other.0))
    }
}

impl Narrow {
    #[inline(always)]
    pub fn from_lanes(Lanes([a, b, c, d]): Lanes) -> Self {
        Self(f32x4::from_array([a as f32, b as f32, c as f32, d as f32]))
    }

    #[inline(always)]
    pub fn to_lanes(self) -> Lanes {
        let [a, b, c, d] = self.0.to_array();
        Lanes([a.into(), b.into(), c.into(), d.into()])
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> f64 {
        self.0.to_array()[lane].into()
    }

    /// Rounded towards zero, if within the range of an `i32`.
    #[inline(always)]
    pub fn truncated(self) -> Self {
        Self(f32x4::from_i32x4(self.0.fast_trunc_int()))
    }

    /// Of whole numbers that are not negative.
    #[inline(always)]
    pub fn to_indices(self) -> [usize; LANES] {
        let [a, b, c, d] = self.0.fast_trunc_int().to_array();
        [a as usize, b as usize, c as usize, d as usize]
    }

    /// For each lane, the two values from its first on, and the two from `stride` further.
    #[inline(always)]
    pub fn gather_pairs(values: &[f32], [a, b, c, d]: [usize; LANES], stride: usize) -> [Self; 4] {
        let of = |first: usize| {
            let values = &values[first..first + stride + 2];
            f32x4::from_array([values[0], values[1], values[stride], values[stride + 1]])
        };
        let [a, b, c, d] = f32x4::transpose([of(a), of(b), of(c), of(d)]);
        [Self(a), Self(b), Self(c), Self(d)]
    }

    /// One lane's value in every lane.
    #[inline(always)]
    pub fn spread(&self, lane: usize) -> Self {
        Self(f32x4::splat(self.0.as_array()[lane]))
    }

    /// One vector, with its components in the first three lanes.
    #[inline(always)]
    pub fn from_vector(v: Vec3) -> Self {
        Self::from_lanes(Lanes([v.x, v.y, v.z, 0.0]))
    }

    #[inline(always)]
    pub fn to_vector(self) -> Vec3 {
        let Lanes([x, y, z, _]) = self.to_lanes();
        Vec3::new(x, y, z)
    }

    /// From four such vectors to one with a lane for each.
    #[inline(always)]
    pub fn interleave([a, b, c, d]: [Self; LANES]) -> Vec3<Self> {
        let [x, y, z, _] = f32x4::transpose([a.0, b.0, c.0, d.0]);
        Vec3::new(Self(x), Self(y), Self(z))
    }

    /// The inverse of [`interleave`](Self::interleave).
    #[inline(always)]
    pub fn separate(v: Vec3<Self>) -> [Self; LANES] {
        let [a, b, c, d] = f32x4::transpose([v.x.0, v.y.0, v.z.0, f32x4::ZERO]);
        [Self(a), Self(b), Self(c), Self(d)]
    }
}
