//! A soft body's rest shape, masses and pins, in any scalar.

use std::sync::Arc;

use super::values::Seeds;
use super::{Attach, Body, Numbers, Pin, Shape};
use crate::dynamics::SoftParameters;
use crate::energy::{Elastic, Solid};
use crate::geometry::{Mesh, SoftSkin};
use crate::math::{Pose, Real, Vec3};

impl<T: Real> Seeds<'_, T> {
    /// The vertices of a soft body's mesh at their true size, in its frame.
    pub fn rest_shape(&mut self, body: &Body, mesh: &Mesh) -> Vec<Vec3<T>> {
        let (table, vertices) = (&[&body.name, "shape"], mesh.vertices.iter());
        let stretch = match &body.shape {
            Shape::Box { size, .. } => self.sizes(table, "size", size),
            Shape::Mesh { scale, .. } | Shape::Convex { scale, .. } => {
                let scale = self.number(table, "scale", scale.unwrap_or(1.0));
                Vec3::new(scale, scale, scale)
            }
            shape => {
                let shape = self.shape(table, shape, None).0;
                return vertices.map(|vertex| shape.carry(*vertex)).collect();
            }
        };
        vertices.map(|vertex| Vec3::of(*vertex).times(stretch)).collect()
    }

    /// A soft body's parameters and mass, and its vertices in the world.
    pub fn soft(
        &mut self,
        body: &Body,
        mesh: &Arc<Mesh>,
        skin: Option<&SoftSkin>,
        pose: Pose<T>,
    ) -> (SoftParameters<T>, T, Vec<Vec3<T>>) {
        let (material, table) = (body.material.unwrap_or_default(), &[&body.name, "material"]);
        let [metre, _, newton, _] = self.units.of_si();
        let [young, poisson, damping] = [
            (
                "young",
                material
                    .given_young()
                    .unwrap_or(material.young * newton / metre.powi(self.dimension as i32 - 1)),
            ),
            ("poisson", material.poisson),
            ("damping", material.damping),
        ]
        .map(|(key, value)| self.number(table, key, value));
        // Turned as at the start, which a linear material would otherwise take for a strain.
        let rest: Vec<_> =
            self.rest_shape(body, mesh).into_iter().map(|vertex| pose.rotation * vertex).collect();
        let solid = Arc::new(Solid::new(
            Arc::clone(mesh),
            &rest,
            Elastic::new(material.model, young, poisson, damping),
        ));
        let (volumes, sum) =
            (solid.lumped_volumes(), |all: &[T]| all.iter().fold(T::zero(), |sum, one| sum + *one));
        let (volume, positions) =
            (sum(&volumes), rest.iter().map(|vertex| *vertex + pose.origin).collect::<Vec<_>>());
        let mass = self.mass(body, volume);
        let mut springs = Vec::new();
        for (index, pin) in body.pin.iter().enumerate() {
            if let Some(stiffness) = pin.stiffness {
                let stiffness =
                    self.number(&[&body.name, "pin", &index.to_string()], "stiffness", stiffness);
                springs.extend(pin.held(&positions).map(|vertex| (vertex, stiffness)));
            }
        }
        let masses = volumes.iter().map(|share| *share * mass / volume).collect();
        let spans = skin.iter().flat_map(|SoftSkin { skin, .. }| {
            (0..skin.triangles.len() as u32)
                .map(|face| skin.span(face, |vertex| rest[vertex as usize]))
        });
        let weights: Vec<_> = spans.map(|span| span.norm() * (1.0 / 6.0)).collect();
        let (mean_weight, thickness) =
            (sum(&weights) * (weights.len() as f64).recip(), volume * 0.5 / sum(&weights));
        (
            SoftParameters { solid, masses, weights, mean_weight, thickness, springs },
            mass,
            positions,
        )
    }
}

pub const HOLDS_NOTHING: &str =
    "holds no vertex: none starts between `min` and `max`, in the world frame";

/// The vertices that lie in a box, give or take rounding.
fn within<'a, T: Real>(
    min: &'a Numbers,
    max: &'a Numbers,
    positions: &'a [Vec3<T>],
) -> impl Iterator<Item = usize> + 'a {
    let slack = 1e-12 * positions.iter().map(|x| x.value().max_abs()).fold(0.0, f64::max);
    (0..positions.len()).filter(move |&vertex| {
        let mut ranges = min.as_slice().iter().zip(max.as_slice()).enumerate();
        ranges.all(|(axis, (min, max))| {
            (min - slack..=max + slack).contains(&positions[vertex][axis].value())
        })
    })
}

impl Pin {
    pub(super) fn held<'a, T: Real>(
        &'a self,
        positions: &'a [Vec3<T>],
    ) -> impl Iterator<Item = usize> + 'a {
        within(&self.min, &self.max, positions)
    }
}

impl Attach {
    pub(super) fn held<'a, T: Real>(
        &'a self,
        positions: &'a [Vec3<T>],
    ) -> impl Iterator<Item = usize> + 'a {
        within(&self.min, &self.max, positions)
    }
}
