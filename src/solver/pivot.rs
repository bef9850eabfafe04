use crate::math::{Mat3, Scalar, Vec3};

/// A 3 by 3 block as L D U, with unit diagonals in L and U.
///
/// A stiff contact can outweigh a mass by 1e12. An inverse loses the square of that in digits when
/// it is used in elimination, and these factors do not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pivot {
    /// The entries (1, 0), (2, 0) and (2, 1) of L, and of Uᵀ.
    lower: [f64; 3],
    upper: [f64; 3],
    inverse_diagonal: Vec3,
}

impl Pivot {
    /// None if the block is singular, or should be `positive` definite and is not.
    #[inline(always)]
    pub fn new(Mat3([a, b, c]): Mat3, positive: bool) -> Option<Self> {
        let x = a.x.recip();
        let (b_by_a, c_by_a) = (b.x * x, c.x * x);
        let (b, c) = (b - a * b_by_a, c - a * c_by_a);
        let y = b.y.recip();
        let z = (c.z - c.y * y * b.z).recip();
        let usable = |d: f64| d.is_finite() && (d > 0.0 || !positive);
        (usable(x) && usable(y) && usable(z)).then_some(Self {
            lower: [b_by_a, c_by_a, c.y * y],
            upper: [a.y * x, a.z * x, b.z * y],
            inverse_diagonal: Vec3::new(x, y, z),
        })
    }

    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { lower: self.upper, upper: self.lower, ..*self }
    }

    #[inline(always)]
    pub fn solve<T: Scalar>(&self, b: Vec3<T>) -> Vec3<T> {
        let (Self { lower: l, upper: u, inverse_diagonal: d }, first) = (self, b.x);
        let second = b.y - first * l[0];
        let z = (b.z - first * l[1] - second * l[2]) * d.z;
        let y = second * d.y - z * u[2];
        Vec3::new(first * d.x - y * u[0] - z * u[1], y, z)
    }

    /// The inverse times the transpose of `m`.
    #[inline(always)]
    pub fn solve_rows(&self, Mat3([x, y, z]): &Mat3) -> Mat3 {
        Mat3([self.solve(*x), self.solve(*y), self.solve(*z)]).transpose()
    }
}
