//! The points at which two shapes touch, or nearly do.
//!
//! Two simple shapes have closed forms: `simple` and `boxes` choose a `feature`. Any other pair is
//! taken one convex `piece` at a time, and `manifold` chooses each `meeting` of two pieces.

mod boxes;
mod feature;
mod manifold;
mod meeting;
mod piece;
mod simple;

use feature::SimpleFeature;
use meeting::Meeting;

use super::{Placed, Shape};
use crate::math::{Pose, Real, Vec3};

/// Points nearer than this share of the thinner shape's thickness are one contact.
const SAME_POINT: f64 = 0.2;

/// Which parts of two shapes meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Simple(SimpleFeature),
    General(Meeting),
}

/// How two shapes meet at a feature.
#[derive(Clone, Copy, Debug)]
pub struct Proximity<T = f64> {
    pub point: Vec3<T>,
    /// From the second shape to the first.
    pub normal: Vec3<T>,
    /// Negative while they are apart.
    pub depth: T,
}

/// Sets `found` to the features whose gap is under `margin`, and returns a lower bound on the gap.
#[inline(always)]
pub fn collide(a: Placed, b: Placed, margin: f64, found: &mut Vec<(Feature, Proximity)>) -> f64 {
    found.clear();
    if a.shape.is_simple() && b.shape.is_simple() {
        simple::collide(a, b, margin, found)
    } else {
        manifold::collide(a, b, margin, found)
    }
}

/// Runs `work` on a vertex as a shape.
fn as_shape<T: Real, R>(vertex: Vec3<T>, work: impl FnOnce(Placed<T>) -> R) -> R {
    let pose = Pose::translation(vertex);
    work(Placed { shape: &Shape::sphere(T::zero(), 3), pose: &pose })
}

/// Where a vertex that will move by `travel` may meet a shape, if that is within `margin` of its path.
#[inline(always)]
pub fn vertex_feature(
    vertex: Vec3,
    travel: Vec3,
    other: Placed,
    margin: f64,
) -> Option<(Feature, Proximity)> {
    if other.shape.is_simple() {
        let feature = simple::vertex_feature(vertex, travel, other);
        return Some((Feature(Form::Simple(feature)), feature.measure_vertex(vertex, other)));
    }
    let mut found = Vec::new();
    as_shape(vertex, |vertex| manifold::collide(vertex, other, margin + travel.norm(), &mut found));
    let final_depth = |at: &Proximity| at.depth - travel.dot(at.normal).min(0.0);
    found.into_iter().max_by(|a, b| final_depth(&a.1).total_cmp(&final_depth(&b.1)))
}

impl Feature {
    /// The point, normal and depth of this feature of a pair of shapes, given about what the normal is.
    #[inline(always)]
    pub fn measure<T: Real>(&self, a: Placed<T>, b: Placed<T>, normal: Vec3) -> Proximity<T> {
        match &self.0 {
            Form::Simple(feature) => feature.measure(a, b),
            Form::General(meeting) => meeting.measure(a, b, normal),
        }
    }

    /// The same for a feature from [`vertex_feature`].
    #[inline(always)]
    pub fn measure_vertex<T: Real>(
        &self,
        vertex: Vec3<T>,
        other: Placed<T>,
        normal: Vec3,
    ) -> Proximity<T> {
        match &self.0 {
            Form::Simple(feature) => feature.measure_vertex(vertex, other),
            Form::General(meeting) => {
                as_shape(vertex, |vertex| meeting.measure(vertex, other, normal))
            }
        }
    }
}
