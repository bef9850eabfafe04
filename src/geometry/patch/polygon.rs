//! Convex polygons in a plane's own coordinates, and cutting them by lines.

use crate::math::{Affine, Pose, Real, Vec3};

/// The label of an edge with nothing beyond it.
pub const RIM: u32 = u32::MAX;

/// Coordinates on a plane. The axes are at right angles, and anticlockwise about the normal.
#[derive(Clone, Copy, Debug)]
pub struct Chart<T = f64> {
    pub origin: Vec3<T>,
    pub axes: [Vec3<T>; 2],
    pub normal: Vec3<T>,
}

/// The function a x + b y + c of a chart's coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Line<T = f64>(pub [T; 3]);

#[derive(Clone, Copy, Debug)]
pub struct Corner<T = f64> {
    pub at: [T; 2],
    /// What lies beyond the edge to the next corner.
    pub label: u32,
}

#[derive(Clone, Debug)]
pub struct Polygon<T = f64> {
    pub corners: Vec<Corner<T>>,
    spare: Vec<Corner<T>>,
}

impl<T: Real> Line<T> {
    #[inline(always)]
    pub fn at(&self, [x, y]: [T; 2]) -> T {
        self.0[0] * x + self.0[1] * y + self.0[2]
    }
}

impl<T: Real> Chart<T> {
    /// On the plane where `height`, whose gradient is a unit vector, is zero, and centred below `near`.
    #[inline(always)]
    pub fn new(height: Affine<T>, near: Vec3) -> Self {
        let (normal, near) = (height.gradient, Vec3::of(near));
        Self { origin: near - normal * height.at(near), axes: normal.tangents(), normal }
    }

    #[inline(always)]
    pub fn point(&self, [x, y]: [T; 2]) -> Vec3<T> {
        self.origin + self.axes[0] * x + self.axes[1] * y
    }

    #[inline(always)]
    pub fn coordinates(&self, point: Vec3<T>) -> [T; 2] {
        [self.axes[0].dot(point - self.origin), self.axes[1].dot(point - self.origin)]
    }

    #[inline(always)]
    pub fn line(&self, function: &Affine<T>) -> Line<T> {
        Line([
            function.gradient.dot(self.axes[0]),
            function.gradient.dot(self.axes[1]),
            function.at(self.origin),
        ])
    }

    /// The same chart as seen from a frame.
    #[inline(always)]
    pub fn seen_from(&self, pose: &Pose<T>) -> Self {
        let turned = |v| pose.rotation.transpose_times(v);
        let axes = [turned(self.axes[0]), turned(self.axes[1])];
        Self { origin: pose.local_point(self.origin), axes, normal: turned(self.normal) }
    }
}

impl<T> Default for Polygon<T> {
    fn default() -> Self {
        Self { corners: Vec::new(), spare: Vec::new() }
    }
}

impl<T: Real> Polygon<T> {
    #[inline(always)]
    pub fn set(&mut self, corners: impl IntoIterator<Item = [T; 2]>) {
        self.corners.clear();
        self.corners.extend(corners.into_iter().map(|at| Corner { at, label: RIM }));
    }

    /// Makes this a square around the chart's origin that holds a disk of this radius.
    #[inline(always)]
    pub fn set_square(&mut self, radius: f64) {
        let (low, high) = (T::of(-radius), T::of(radius));
        self.set([[low, low], [high, low], [high, high], [low, high]]);
    }

    /// Keeps the part where a line is positive, and tells whether there is any.
    #[inline(always)]
    pub fn clip(&mut self, line: Line<T>, label: u32) -> bool {
        let plain = Line(line.0.map(T::value));
        let height = |corner: &Corner<T>| plain.at(corner.at.map(T::value));
        let inside = self.corners.iter().filter(|corner| height(corner) > 0.0).count();
        if inside == 0 || inside == self.corners.len() {
            return inside > 0;
        }
        self.spare.clear();
        let mut from = self.corners[self.corners.len() - 1];
        let mut start = line.at(from.at);
        for &to in &self.corners {
            let end = line.at(to.at);
            let (was_inside, is_inside) = (start.value() > 0.0, end.value() > 0.0);
            if was_inside != is_inside {
                let fraction = start / (start - end);
                let at = [0, 1].map(|k| from.at[k] + (to.at[k] - from.at[k]) * fraction);
                self.spare.push(Corner { at, label: if was_inside { label } else { from.label } });
            }
            if is_inside {
                self.spare.push(to);
            }
            (from, start) = (to, end);
        }
        std::mem::swap(&mut self.corners, &mut self.spare);
        true
    }
}

/// The area of a polygon and its centroid.
#[inline(always)]
pub fn area_and_centroid(corners: &[Corner]) -> (f64, [f64; 2]) {
    let ([x, y], mut sums) = (corners[0].at, [1e-300, 0.0, 0.0]);
    for ends in corners.windows(2).skip(1) {
        let [p, q] = [ends[0].at, ends[1].at].map(|at| [at[0] - x, at[1] - y]);
        let twice = (p[0] * q[1] - p[1] * q[0]).abs();
        sums = [sums[0] + twice, sums[1] + twice * (p[0] + q[0]), sums[2] + twice * (p[1] + q[1])];
    }
    let third = (3.0 * sums[0]).recip();
    (0.5 * sums[0], [x + sums[1] * third, y + sums[2] * third])
}
