//! Fastens markers to their bodies.

use super::topology::Topology;
use super::validate::{Checked, fault};
use super::values::Seeds;
use super::{Numbers, Scene};
use crate::dynamics::{Layout, MarkerLayout, MarkerParameters};
use crate::geometry::Mesh;
use crate::math::{Real, Vec3};

/// How far outside a soft body a marker may be, over the body's radius.
const LONGEST_STALK: f64 = 0.25;

/// A point's barycentric weights in an element, and how far it is outside the element's worst face.
fn weights<T: Real>(
    mesh: &Mesh,
    element: &[u32; 4],
    rest: &[Vec3<T>],
    point: Vec3<T>,
) -> ([T; 4], f64) {
    let gradients = mesh.simplex(element, rest).corner_gradients(mesh.dimension == 2);
    let mut weights = gradients.map(|gradient| gradient.dot(point - rest[element[0] as usize]));
    weights[0] += T::of(1.0);
    let outside = (0..=mesh.dimension).map(|k| -weights[k].value() / gradients[k].value().norm());
    (weights, outside.fold(f64::NEG_INFINITY, f64::max))
}

impl Scene {
    pub(super) fn marker_parameters<T: Real>(
        &self,
        topology: &Topology,
        seeds: &mut Seeds<T>,
    ) -> Vec<MarkerParameters<T>> {
        let mut markers = Vec::new();
        for (body, form) in
            self.bodies.iter().zip(&topology.forms).filter(|(body, _)| !body.marker.is_empty())
        {
            let rest = form.mesh.as_ref().map(|mesh| (mesh, seeds.rest_shape(body, mesh)));
            for (number, marker) in body.marker.iter().enumerate() {
                let position: Option<Numbers> = Some(marker.position.clone());
                let point = seeds.vector(
                    &[&body.name, "marker", &number.to_string(), "position"],
                    &position,
                    Vec3::zero(),
                );
                let nearest = rest.iter().flat_map(|(mesh, rest)| {
                    mesh.elements
                        .iter()
                        .map(|element| (mesh.corners(element), weights(mesh, element, rest, point)))
                });
                markers.push(match nearest.min_by(|a, b| a.1.1.total_cmp(&b.1.1)) {
                    Some((corners, (weights, outside))) => MarkerParameters::Embedded {
                        vertices: corners.iter().copied().zip(weights).collect(),
                        outside,
                    },
                    None => MarkerParameters::Fixed(point),
                });
            }
        }
        markers
    }

    pub(super) fn marker_layouts(
        &self,
        bodies: &[Layout],
        values: &[MarkerParameters<f64>],
    ) -> Checked<Vec<MarkerLayout>> {
        let markers = self.bodies.iter().enumerate().flat_map(|(index, body)| {
            body.marker.iter().enumerate().map(move |(number, marker)| (index, number, marker))
        });
        let layouts = markers.zip(values).map(|((body, number, marker), values)| match values {
            MarkerParameters::Embedded { outside, .. }
                if *outside > LONGEST_STALK * bodies[body].arm =>
            {
                fault(
                    format!("body.{body}.marker.{number}.position"),
                    format!("is {outside:.3e} outside the soft body; give it in the body's frame"),
                )
            }
            _ => Ok(MarkerLayout { name: marker.name.clone(), body }),
        });
        layouts.collect()
    }
}
