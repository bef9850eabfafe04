//! The signed distance to a shape, negative inside, and its gradient.

mod grid;
mod skin;
mod voxels;

use std::sync::Arc;

pub use grid::MeshDistance;
pub use skin::{Skin, nearest_on_triangle};

pub use voxels::Voxels;

use super::{Boundary, Kind, Shape};
use crate::math::{Real, Vec3};

/// A user's signed distance and its gradient, at a point of a body's frame.
#[derive(Clone)]
pub struct DistanceFunction(pub Arc<dyn Fn(Vec3) -> (f64, Vec3) + Send + Sync>);

impl std::fmt::Debug for DistanceFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("DistanceFunction")
    }
}

/// A distance that has no closed form: `scale` times that of something else at x/`scale`.
#[derive(Clone, Debug)]
pub enum Field<T> {
    Mesh {
        surface: Arc<Boundary>,
        scale: T,
    },
    /// `centre` is where the shape's frame is in the function's.
    Given {
        function: DistanceFunction,
        scale: T,
        centre: Vec3<T>,
    },
}

impl DistanceFunction {
    /// With derivatives, by central differences of the gradient over `nudge`.
    fn at<T: Real>(&self, point: Vec3<T>, nudge: f64) -> (T, Vec3<T>) {
        let (plain, (distance, gradient)) = (point.value(), self.0(point.value()));
        let (change, mut turned) = (point - Vec3::of(plain), Vec3::of(gradient));
        for axis in (0..3).filter(|&axis| !change[axis].vanishes()) {
            let [ahead, behind] = [nudge, -nudge].map(|by| self.0(plain + Vec3::axis(axis) * by).1);
            turned += Vec3::of((ahead - behind) * (0.5 / nudge)) * change[axis];
        }
        (change.dot(Vec3::of(gradient)) + distance, turned.unit())
    }
}

impl<T: Real> Shape<T> {
    /// At a point of the shape's frame.
    #[inline(always)]
    pub fn distance(&self, point: Vec3<T>) -> (T, Vec3<T>) {
        match &self.field {
            Some(Field::Mesh { surface, scale }) => {
                let (distance, normal) =
                    surface.distance().at(point * scale.recip(), f64::INFINITY);
                (distance * *scale, normal)
            }
            Some(Field::Given { function, scale, centre }) => {
                let nudge = 1e-6 * self.thickness.min(1.0) / scale.value();
                let (distance, normal) = function.at((point + *centre) * scale.recip(), nudge);
                (distance * *scale, normal)
            }
            None if self.kind == Kind::Cone => self.distance_to_cone(point),
            None if self.kind == Kind::Ellipsoid => self.distance_to_ellipsoid(point),
            None => {
                let (distance, normal) = self.core_distance(point);
                (distance - self.radius, normal)
            }
        }
    }

    fn distance_to_cone(&self, point: Vec3<T>) -> (T, Vec3<T>) {
        let (zero, half, [bottom, top]) = (T::zero(), self.half.z, self.end_radii);
        let outward = Vec3::new(point.x + 1e-30, point.y, zero).unit();
        // In the half-plane through the axis, as (radius, 0, z).
        let flat = Vec3::new(point.dot(outward), zero, point.z);
        let [low, high] = [Vec3::new(bottom, zero, -half), Vec3::new(top, zero, half)];
        let flank = Vec3::new(half * 2.0, zero, bottom - top).unit();
        let sides = [(low, -Vec3::axis(2)), (high, Vec3::axis(2)), (low, flank)]
            .map(|(on, normal)| ((flat - on).dot(normal), normal));
        let (mut distance, mut normal) =
            sides.into_iter().fold(sides[0], |a, b| if b.0.value() > a.0.value() { b } else { a });
        for (rim, end, along) in [(low, sides[0].1, high - low), (high, sides[1].1, low - high)] {
            let offset = flat - rim;
            if offset.x.value() > 0.0
                && offset.dot(along).value() < 0.0
                && offset.dot(end + flank).value() > 0.0
            {
                (distance, normal) = (offset.norm(), offset.unit());
            }
        }
        (distance, outward * normal.x + Vec3::axis(2) * normal.z)
    }

    /// The nearest point is rᵢ² pᵢ/(t + rᵢ²), at the t that puts it on the surface.
    fn distance_to_ellipsoid(&self, point: Vec3<T>) -> (T, Vec3<T>) {
        fn improved<T: Real>(t: T, radii: Vec3<T>, point: Vec3<T>) -> T {
            let inverses = radii.map(|r| (t + r * r).recip());
            let ratios = radii.times(point).times(inverses);
            t + (ratios.norm_squared() - 1.0) / (ratios.times(ratios).dot(inverses) * 2.0 + 1e-100)
        }
        let (radii, plain) = (self.half.value(), point.value());
        let least = -self.thickness * self.thickness * (1.0 - 1e-9);
        let mut t = (0..3).map(|i| radii[i] * (plain[i].abs() - radii[i])).fold(least, f64::max);
        for _ in 0..60 {
            let next = improved(t, radii, plain);
            if next - t <= 1e-14 * self.thickness * self.thickness {
                break;
            }
            t = next;
        }
        let t = improved(T::of(t), self.half, point).at_least(T::of(least));
        let gradient =
            (point + Vec3::axis(2).scaled(1e-30)).times(self.half.map(|r| (t + r * r).recip()));
        if t.value() == least {
            (T::of(-self.thickness), gradient.unit())
        } else {
            (t * gradient.norm(), gradient.unit())
        }
    }
}

impl Shape {
    /// A quick lower bound on the distance.
    #[inline(always)]
    pub fn least_distance(&self, point: Vec3) -> f64 {
        match &self.field {
            Some(Field::Mesh { surface, scale }) => {
                surface.distance().at_least(point * scale.recip()) * scale
            }
            _ => self.distance(point).0,
        }
    }

    /// The distance and its gradient, if that is under `limit`.
    #[inline(always)]
    pub fn distance_within(&self, point: Vec3, limit: f64) -> Option<(f64, Vec3)> {
        let (distance, normal) = match &self.field {
            Some(Field::Mesh { surface, scale }) => {
                let (distance, normal) =
                    surface.distance().at(point * scale.recip(), limit / scale);
                (distance * scale, normal)
            }
            _ => self.distance(point),
        };
        (distance < limit).then_some((distance, normal))
    }
}
