use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg, Sub, SubAssign};

use super::{Dual, Lanes, Real, Scalar};

/// A vector in space. A planar scene leaves `z` at zero.
///
/// It converts to and from arrays and nalgebra's `Vector3`. Unlike that, it inlines into the SIMD
/// kernels and takes any [`Scalar`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Vec3<T = f64> {
    pub x: T,
    pub y: T,
    pub z: T,
}

/// Builds a vector from one expression of each component of the named vectors.
macro_rules! componentwise {
    ($($v:ident = $source:expr),* => $component:expr) => {
        Vec3 {
            x: { $(let $v = $source.x;)* $component },
            y: { $(let $v = $source.y;)* $component },
            z: { $(let $v = $source.z;)* $component },
        }
    };
}

impl<T: Copy> Vec3<T> {
    /// A vector from its components.
    #[inline(always)]
    pub const fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }

    /// A vector from a function of the axis, 0 to 2.
    #[inline(always)]
    pub fn from_fn(mut component: impl FnMut(usize) -> T) -> Self {
        Self::new(component(0), component(1), component(2))
    }

    /// Applies a function to each component.
    #[inline(always)]
    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Vec3<U> {
        componentwise!(a = self => f(a))
    }

    /// The components in order.
    #[inline(always)]
    pub fn to_array(self) -> [T; 3] {
        [self.x, self.y, self.z]
    }
}

impl<T: Scalar> Vec3<T> {
    /// The zero vector.
    #[inline(always)]
    pub fn zero() -> Self {
        Self::new(T::zero(), T::zero(), T::zero())
    }

    /// A constant vector.
    #[inline(always)]
    pub fn of(v: Vec3) -> Self {
        componentwise!(a = v => T::of(a))
    }

    /// The unit vector along an axis.
    #[inline(always)]
    pub fn axis(index: usize) -> Self {
        Self::of(Vec3::from_fn(|i| if i == index { 1.0 } else { 0.0 }))
    }

    /// The scalar product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The vector product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The squared length.
    #[inline(always)]
    pub fn norm_squared(self) -> T {
        self.dot(self)
    }

    /// The length. It is never quite zero, so that it divides and differentiates at the origin.
    #[inline(always)]
    pub fn norm(self) -> T {
        (self.norm_squared() + 1e-200).sqrt()
    }

    /// The same direction with unit length, or zero.
    #[inline(always)]
    pub fn unit(self) -> Self {
        self * self.norm().recip()
    }

    /// This vector times a constant.
    #[inline(always)]
    pub fn scaled(self, factor: f64) -> Self {
        componentwise!(a = self => a * factor)
    }

    /// The product of each component with its like.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        componentwise!(a = self, b = other => a * b)
    }

    /// The part at right angles to a unit vector.
    #[inline(always)]
    pub fn across(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    /// `yes` where the mask holds, `no` elsewhere.
    #[inline(always)]
    pub fn select(mask: T::Mask, yes: Self, no: Self) -> Self {
        componentwise!(a = yes, b = no => T::select(mask, a, b))
    }

    /// Whether every component [vanishes](Scalar::vanishes).
    #[inline(always)]
    pub fn vanishes(self) -> bool {
        self.x.vanishes() && self.y.vanishes() && self.z.vanishes()
    }
}

impl<T: Real> Vec3<T> {
    /// Two vectors that make a right-handed frame with this unit vector. They follow it smoothly,
    /// except where z = −0.3, which no common face has.
    #[inline(always)]
    pub(crate) fn tangents(self) -> [Self; 2] {
        let sign = if self.z.value() > -0.3 { 1.0 } else { -1.0 };
        let a = -(self.z + sign).recip();
        let b = self.x * self.y * a;
        [
            Self::new(self.x * self.x * a * sign + 1.0, b * sign, self.x * -sign),
            Self::new(b, self.y * self.y * a + sign, -self.y),
        ]
    }

    /// The value, without derivatives.
    #[inline(always)]
    pub fn value(self) -> Vec3 {
        componentwise!(a = self => a.value())
    }
}

impl Vec3 {
    /// The largest magnitude of a component.
    #[inline(always)]
    pub fn max_abs(self) -> f64 {
        self.x.abs().at_least(self.y.abs()).at_least(self.z.abs())
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        componentwise!(a = self => a.abs())
    }
}

impl Vec3<Dual> {
    /// The derivative by one of the [`TANGENTS`](super::TANGENTS) parameters.
    pub fn tangent(self, index: usize) -> Vec3 {
        componentwise!(a = self => a.tangents[index])
    }

    /// All derivatives, one a lane.
    #[inline(always)]
    pub(crate) fn tangent_lanes(self) -> Vec3<Lanes> {
        componentwise!(a = self => a.lanes())
    }

    #[inline(always)]
    pub(crate) fn from_parts(value: Vec3, derivatives: Vec3<Lanes>) -> Self {
        componentwise!(a = value, b = derivatives => Dual::new(a, b))
    }
}

impl Vec3<Lanes> {
    #[inline(always)]
    pub(crate) fn from_lanes([a, b, c, d]: [Vec3; 4]) -> Self {
        componentwise!(a = a, b = b, c = c, d = d => Lanes([a, b, c, d]))
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.0[lane], self.y.0[lane], self.z.0[lane])
    }

    #[inline(always)]
    pub(crate) fn set_lane(&mut self, lane: usize, v: Vec3) {
        (self.x.0[lane], self.y.0[lane], self.z.0[lane]) = (v.x, v.y, v.z);
    }
}

impl<T: Scalar> Add for Vec3<T> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        componentwise!(a = self, b = other => a + b)
    }
}

impl<T: Scalar> Sub for Vec3<T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        componentwise!(a = self, b = other => a - b)
    }
}

impl<T: Scalar> Mul<T> for Vec3<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        componentwise!(a = self => a * factor)
    }
}

impl<T: Scalar> Neg for Vec3<T> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        componentwise!(a = self => -a)
    }
}

impl<T: Scalar> AddAssign for Vec3<T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Scalar> SubAssign for Vec3<T> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl<T> Index<usize> for Vec3<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, axis: usize) -> &T {
        [&self.x, &self.y, &self.z][axis]
    }
}

impl<T> IndexMut<usize> for Vec3<T> {
    #[inline(always)]
    fn index_mut(&mut self, axis: usize) -> &mut T {
        [&mut self.x, &mut self.y, &mut self.z][axis]
    }
}

impl From<[f64; 3]> for Vec3 {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<[f64; 2]> for Vec3 {
    fn from([x, y]: [f64; 2]) -> Self {
        Self { x, y, z: 0.0 }
    }
}

impl From<nalgebra::Vector3<f64>> for Vec3 {
    fn from(v: nalgebra::Vector3<f64>) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}

impl From<Vec3> for nalgebra::Vector3<f64> {
    fn from(v: Vec3) -> Self {
        Self::new(v.x, v.y, v.z)
    }
}
