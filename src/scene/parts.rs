//! A body's shapes as geometry, in any scalar.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::build::Form;
use super::values::Seeds;
use super::{Body, Numbers, Shape};
use crate::geometry::{self, Boundary, Kind, Part, Polyhedron};
use crate::math::{Pose, Quat, Real, Vec3};

/// The facets made so far, so that equal shapes share them: by kind, surface or count, and sizes.
pub type SharedFacets<T> = FxHashMap<(Kind, usize, [u64; 7]), Arc<Polyhedron<T>>>;

impl<T: Real> Seeds<'_, T> {
    pub fn sizes(&mut self, table: &[&str], key: &str, values: &Numbers) -> Vec3<T> {
        self.vector(&[table, &[key]].concat(), &Some(values.clone()), Vec3::zero())
    }

    /// A shape without its facets, and its scale.
    fn shape(
        &mut self,
        table: &[&str],
        shape: &Shape,
        surface: Option<&Boundary>,
    ) -> (geometry::Shape<T>, T) {
        let dimension = self.dimension;
        let shape = match (shape, surface) {
            (Shape::Sphere { radius }, _) => {
                geometry::Shape::sphere(self.number(table, "radius", *radius), dimension)
            }
            (Shape::Capsule { radius, length }, _) => {
                let radius = self.number(table, "radius", *radius);
                geometry::Shape::capsule(radius, self.number(table, "length", *length), dimension)
            }
            (Shape::Box { size, .. }, _) => {
                geometry::Shape::cuboid(self.sizes(table, "size", size), dimension)
            }
            (Shape::Ellipsoid { radii }, _) => {
                geometry::Shape::ellipsoid(self.sizes(table, "radii", radii))
            }
            (Shape::Cylinder { radius, length }, _) => {
                let radius = self.number(table, "radius", *radius);
                geometry::Shape::cone([radius; 2], self.number(table, "length", *length))
            }
            (Shape::Frustum { radii, length }, _) => {
                let list = [table, &["radii"]].concat();
                let radii = [self.number(&list, "0", radii[0]), self.number(&list, "1", radii[1])];
                geometry::Shape::cone(radii, self.number(table, "length", *length))
            }
            (Shape::Mesh { scale, .. } | Shape::Convex { scale, .. }, Some(surface)) => {
                let scale = self.number(table, "scale", scale.unwrap_or(1.0));
                return (geometry::Shape::bounded_by(surface, scale), scale);
            }
            _ => geometry::Shape::plane(dimension),
        };
        (shape, T::zero())
    }

    /// The shapes of a body that is not soft, each placed in the body's frame.
    pub fn parts(
        &mut self,
        body: &Body,
        form: &Form,
        slab: T,
        shared: &mut SharedFacets<T>,
    ) -> Vec<Part<T>> {
        let parts =
            body.all_shapes().zip(&form.surfaces).enumerate().map(|(index, (written, surface))| {
                let (number, listed) = (index.to_string(), body.shapes.get(index));
                let table: &[&str] = if listed.is_some() {
                    &[&body.name, "shapes", &number]
                } else {
                    &[&body.name, "shape"]
                };
                let (mut shape, scale) = self.shape(table, written, surface.as_deref());
                let mut offset = listed.map(|part| {
                    let origin =
                        self.vector(&[table, &["position"]].concat(), &part.position, Vec3::zero());
                    Pose::new(
                        origin,
                        self.orientation(
                            &[table, &["orientation"]].concat(),
                            &part.orientation,
                            Quat::identity(),
                        ),
                    )
                });
                if let Some(surface) = surface {
                    let centred = Pose::translation(Vec3::of(surface.centre) * scale);
                    offset = Some(offset.map_or(centred, |offset| offset.carrying(&centred)));
                }
                if surface.is_some()
                    || form.in_patches
                    || (form.meets_any_shape && shape.kind == Kind::Box)
                {
                    // A rigid ball can sink in whole, and its patch then has every facet.
                    let quick = form.crowded || (!form.field && shape.kind != Kind::Cone);
                    let around = shape.facets_around(form.resolution, quick);
                    let slab = if form.field && shape.is_plane() { slab } else { T::of(1.0) };
                    let make =
                        || {
                            Arc::new(surface.as_ref().map_or_else(
                                || shape.faceted(around, slab),
                                |s| s.polyhedron(scale),
                            ))
                        };
                    let [bottom, top] = shape.end_radii;
                    let sizes =
                        [shape.half.x, shape.half.y, shape.half.z, shape.radius, bottom, top, slab];
                    let facets = if sizes.iter().all(|size| (*size - size.value()).vanishes()) {
                        let source =
                            surface.as_ref().map_or(around, |surface| Arc::as_ptr(surface).addr());
                        let key = (shape.kind, source, sizes.map(|size| size.value().to_bits()));
                        Arc::clone(shared.entry(key).or_insert_with(make))
                    } else {
                        make()
                    };
                    (shape.facets, shape.bulge) = (Some(facets), shape.bulge_of(around));
                }
                Part { shape, offset }
            });
        parts.collect()
    }
}
