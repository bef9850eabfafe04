use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use super::{Lanes, Real, Scalar, Vec3};

/// A 3 by 3 matrix, by rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mat3<T = f64>(pub [Vec3<T>; 3]);

macro_rules! each_row {
    ($i:ident => $row:expr) => {
        Mat3([
            {
                let $i = 0;
                $row
            },
            {
                let $i = 1;
                $row
            },
            {
                let $i = 2;
                $row
            },
        ])
    };
}

impl<T: Scalar> Mat3<T> {
    /// The zero matrix.
    #[inline(always)]
    pub fn zero() -> Self {
        Self([Vec3::zero(); 3])
    }

    /// A constant matrix.
    #[inline(always)]
    pub fn of(m: &Mat3) -> Self {
        each_row!(i => Vec3::of(m.0[i]))
    }

    /// A matrix with this diagonal and zero elsewhere.
    #[inline(always)]
    pub fn diagonal(d: Vec3<T>) -> Self {
        let o = T::zero();
        Self([Vec3::new(d.x, o, o), Vec3::new(o, d.y, o), Vec3::new(o, o, d.z)])
    }

    /// A multiple of the identity.
    #[inline(always)]
    pub fn uniform(s: T) -> Self {
        Self::diagonal(Vec3::new(s, s, s))
    }

    /// a bᵀ.
    #[inline(always)]
    pub fn outer(a: Vec3<T>, b: Vec3<T>) -> Self {
        Self([b * a.x, b * a.y, b * a.z])
    }

    /// The matrix of x ↦ a × x.
    #[inline(always)]
    pub fn skew(a: Vec3<T>) -> Self {
        let o = T::zero();
        Self([Vec3::new(o, -a.z, a.y), Vec3::new(a.z, o, -a.x), Vec3::new(-a.y, a.x, o)])
    }

    /// One column.
    #[inline(always)]
    pub fn column(&self, j: usize) -> Vec3<T> {
        Vec3::new(self.0[0][j], self.0[1][j], self.0[2][j])
    }

    /// The transpose.
    #[inline(always)]
    pub fn transpose(&self) -> Self {
        each_row!(i => self.column(i))
    }

    /// Mᵀ v.
    #[inline(always)]
    pub fn transpose_times(&self, v: Vec3<T>) -> Vec3<T> {
        self.0[0] * v.x + self.0[1] * v.y + self.0[2] * v.z
    }

    /// The derivative of the determinant by each entry.
    #[inline(always)]
    pub fn cofactors(&self) -> Self {
        let [a, b, c] = self.0;
        Self([b.cross(c), c.cross(a), a.cross(b)])
    }

    /// The determinant.
    #[inline(always)]
    pub fn determinant(&self) -> T {
        self.0[0].dot(self.0[1].cross(self.0[2]))
    }

    /// The inverse, which is not finite for a singular matrix.
    #[inline(always)]
    pub fn inverse(&self) -> Self {
        self.cofactors().transpose() * self.determinant().recip()
    }

    /// The sum of the diagonal.
    #[inline(always)]
    pub fn trace(&self) -> T {
        self.0[0].x + self.0[1].y + self.0[2].z
    }

    /// The sum of the squared entries.
    #[inline(always)]
    pub fn norm_squared(&self) -> T {
        self.0[0].norm_squared() + self.0[1].norm_squared() + self.0[2].norm_squared()
    }

    /// M skew(a)ᵀ: what M does to the velocity ω × a, as a matrix on ω.
    #[inline(always)]
    pub(crate) fn turned_by(&self, a: Vec3<T>) -> Self {
        each_row!(i => a.cross(self.0[i]))
    }

    /// skew(a) M: the moment at arm a of what M gives.
    #[inline(always)]
    pub(crate) fn moment_at(&self, a: Vec3<T>) -> Self {
        let [x, y, z] = self.0;
        Self([z * a.y - y * a.z, x * a.z - z * a.x, y * a.x - x * a.y])
    }
}

impl<T: Real> Mat3<T> {
    /// The value, without derivatives.
    #[inline(always)]
    pub fn value(&self) -> Mat3 {
        each_row!(i => self.0[i].value())
    }
}

impl Mat3 {
    /// Von Mises's equivalent of a stress.
    pub fn von_mises(&self) -> f64 {
        let mean = self.trace() / 3.0;
        (1.5 * (*self - Self::uniform(mean)).norm_squared()).sqrt()
    }

    /// The six numbers of a symmetric matrix, in VTK's order: xx, yy, zz, xy, yz, xz.
    pub fn symmetric_parts(&self) -> [f64; 6] {
        let [x, y, z] = self.0;
        [x.x, y.y, z.z, x.y, y.z, x.z]
    }
}

impl Mat3<Lanes> {
    #[inline(always)]
    pub(crate) fn from_lanes([a, b, c, d]: [Mat3; 4]) -> Self {
        each_row!(i => Vec3::from_lanes([a.0[i], b.0[i], c.0[i], d.0[i]]))
    }

    #[inline(always)]
    pub(crate) fn sum(&self) -> Mat3 {
        each_row!(i => self.0[i].map(Lanes::sum))
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Mat3 {
        each_row!(i => self.0[i].lane(lane))
    }

    #[inline(always)]
    pub(crate) fn set_lane(&mut self, lane: usize, m: &Mat3) {
        for i in 0..3 {
            self.0[i].set_lane(lane, m.0[i]);
        }
    }
}

impl<T: Scalar> Add for Mat3<T> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        each_row!(i => self.0[i] + other.0[i])
    }
}

impl<T: Scalar> Sub for Mat3<T> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        each_row!(i => self.0[i] - other.0[i])
    }
}

impl<T: Scalar> Neg for Mat3<T> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        each_row!(i => -self.0[i])
    }
}

impl<T: Scalar> AddAssign for Mat3<T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Scalar> SubAssign for Mat3<T> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl<T: Scalar> Mul<T> for Mat3<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        each_row!(i => self.0[i] * factor)
    }
}

impl<T: Scalar> Mul<Vec3<T>> for Mat3<T> {
    type Output = Vec3<T>;
    #[inline(always)]
    fn mul(self, v: Vec3<T>) -> Vec3<T> {
        Vec3::new(self.0[0].dot(v), self.0[1].dot(v), self.0[2].dot(v))
    }
}

impl<T: Scalar> Mul for Mat3<T> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        each_row!(i => other.transpose_times(self.0[i]))
    }
}
