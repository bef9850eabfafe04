//! A body's shapes as geometry, in any scalar.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::meshes::points;
use super::topology::Form;
use super::values::Seeds;
use super::{Body, Numbers, Shape};
use crate::contact::ContactLaw;
use crate::geometry::{self, Boundary, Field, Kind, Part, Polyhedron, Samples};
use crate::math::{Pose, Quat, Real, Vec3};

/// The samples around a curved shape, by default.
const SAMPLES_AROUND: usize = 96;

/// Tells shapes apart: by kind, surface or count, and sizes.
type Key = (Kind, usize, [u64; 7]);

/// The facets and samples made so far, so that equal shapes share them.
pub struct Shared<T> {
    facets: FxHashMap<Key, Arc<Polyhedron<T>>>,
    samples: FxHashMap<Key, Arc<Samples<T>>>,
    guards: FxHashMap<Key, Option<Arc<Samples<T>>>>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self {
            facets: FxHashMap::default(),
            samples: FxHashMap::default(),
            guards: FxHashMap::default(),
        }
    }
}

/// What `make` gives for a shape and one more number, or gave for an equal one without derivatives.
fn shared<T: Real, V: Clone>(
    made: &mut FxHashMap<Key, V>,
    shape: &geometry::Shape<T>,
    source: usize,
    more: T,
    make: impl FnOnce() -> V,
) -> V {
    let ([x, y, z], [bottom, top]) = (shape.half.to_array(), shape.end_radii);
    let sizes = [x, y, z, shape.radius, bottom, top, more];
    if !sizes.iter().all(|size| size.value().is_infinite() || (*size - size.value()).vanishes()) {
        return make();
    }
    made.entry((shape.kind, source, sizes.map(|size| size.value().to_bits())))
        .or_insert_with(make)
        .clone()
}

impl<T: Real> Seeds<'_, T> {
    pub fn sizes(&mut self, table: &[&str], key: &str, values: &Numbers) -> Vec3<T> {
        self.vector(&[table, &[key]].concat(), &Some(values.clone()), Vec3::zero())
    }

    /// A shape without its facets, and its scale.
    pub fn shape(
        &mut self,
        table: &[&str],
        shape: &Shape,
        surface: Option<&Arc<Boundary>>,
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
            (Shape::Points { vertices } | Shape::Polyline { vertices }, _) => {
                geometry::Shape::cloud(&points(vertices))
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
        law: &ContactLaw<T>,
        made: &mut Shared<T>,
    ) -> Vec<Part<T>> {
        let parts =
            body.all_shapes().zip(&form.surfaces).enumerate().map(|(index, (written, surface))| {
                let (number, listed) = (index.to_string(), body.shapes.get(index));
                let table: &[&str] = if listed.is_some() {
                    &[&body.name, "shapes", &number]
                } else {
                    &[&body.name, "shape"]
                };
                let (mut shape, scale) = self.shape(table, written, surface.as_ref());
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
                let centre = surface.as_ref().map(|surface| Vec3::of(surface.centre) * scale);
                if let Some(centred) = centre.map(Pose::translation) {
                    offset = Some(offset.map_or(centred, |offset| offset.carrying(&centred)));
                }
                if let Some(function) = form.distance.clone() {
                    shape.field = Some(Field::Given {
                        function,
                        scale: law.penalty.distance_scale,
                        centre: centre.unwrap_or(Vec3::zero()),
                    });
                }
                let (sampled, [shortest, longest]) =
                    (form.in_penalty && body.kind.is_dynamic(), form.soft_edges);
                let source = |count: usize| {
                    surface.as_ref().map_or(count, |surface| Arc::as_ptr(surface).addr())
                };
                if surface.is_some()
                    || form.in_patches
                    || (shape.kind == Kind::Box
                        && (form.meets_any_shape || sampled || longest > 0.0))
                {
                    // A rigid ball can sink in whole, and its patch then has every facet.
                    let quick = form.crowded || (!form.field && shape.kind != Kind::Cone);
                    let around = shape.facets_around(form.resolution, quick);
                    let slab = if form.field && shape.is_plane() {
                        law.slab_thickness
                    } else {
                        T::of(1.0)
                    };
                    let make = || {
                        Arc::new(surface.as_ref().map_or_else(
                            || shape.faceted(around, slab),
                            |surface| surface.polyhedron(scale),
                        ))
                    };
                    (shape.facets, shape.bulge) = (
                        Some(shared(&mut made.facets, &shape, source(around), slab, make)),
                        shape.bulge_of(around),
                    );
                }
                let lifted =
                    |vertices| points(vertices).into_iter().map(Vec3::of).collect::<Vec<_>>();
                let samples = match written {
                    Shape::Points { vertices } => {
                        Some(Arc::new(Samples::of_points(&lifted(vertices))))
                    }
                    Shape::Polyline { vertices } => Some(Arc::new(Samples::of_polyline(
                        &lifted(vertices),
                        form.resolution.unwrap_or(form.thinnest),
                    ))),
                    _ => sampled.then(|| {
                        let around = form
                            .resolution
                            .map_or(SAMPLES_AROUND, |edge| shape.facets_around(Some(edge), true));
                        let spacing = form.resolution.unwrap_or(f64::INFINITY);
                        shared(&mut made.samples, &shape, source(around), T::of(spacing), || {
                            Arc::new(shape.samples(around, spacing))
                        })
                    }),
                };
                let make =
                    || shape.guards(shortest / 3.0, shape.is_small_beside(longest)).map(Arc::new);
                let guarded = longest > 0.0 && form.distance.is_none() && !written.is_cloud();
                let guards = if guarded {
                    shared(&mut made.guards, &shape, source(0), T::zero(), make)
                } else {
                    None
                };
                Part { shape, offset, samples, guards }
            });
        parts.collect()
    }
}
