use crate::geometry::{Bounds, Kind, Placed};
use crate::math::Affine;

/// The space within a margin of a shape.
pub struct Neighbourhood<'a> {
    placed: Placed<'a>,
    bounds: Bounds,
    margin: f64,
}

impl<'a> Neighbourhood<'a> {
    pub fn new(placed: Placed<'a>, margin: f64) -> Self {
        Self { placed, bounds: Bounds::of_shape(placed).grown(margin), margin }
    }

    #[inline]
    pub fn reaches(&self, bounds: &Bounds) -> bool {
        let Placed { shape, pose } = self.placed;
        let Some(solid) = shape.facets.as_deref().filter(|_| shape.kind != Kind::Mesh) else {
            return self.bounds.overlaps(bounds);
        };
        // Any plane that touches a convex solid may part the two; the nearest is the likeliest.
        let parted = || {
            let small = bounds.size().max_abs() < shape.reach() && solid.tetrahedra().is_none();
            small && {
                let centre = pose.local_point(bounds.centre());
                let height = if shape.is_simple() {
                    let (distance, normal) = shape.core_distance(centre);
                    Affine::through(
                        centre - normal * (distance - shape.radius - shape.bulge),
                        normal,
                    )
                } else {
                    solid.depths[solid.locate(centre, None) as usize] * -1.0
                };
                bounds.lowest(&height.placed(pose)) > self.margin
            }
        };
        self.bounds.overlaps(bounds) && !parted()
    }
}
