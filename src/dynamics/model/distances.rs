//! The signed distance to each body as it starts, for pictures.

use super::{BodyId, Model};
use crate::dynamics::results::observe::body_state;
use crate::geometry::repair::Edges;
use crate::geometry::{Kind, MeshDistance};
use crate::math::Vec3;

/// Walls of this height on the outline of triangles in the plane, facing outwards.
fn walls<'a>(
    positions: &[Vec3],
    elements: impl Iterator<Item = &'a [u32]>,
    height: f64,
) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let anticlockwise = elements.map(|corners| {
        let [a, b, c] = [0, 1, 2].map(|k| positions[corners[k] as usize]);
        if (b - a).cross(c - a).z > 0.0 { [0, 1, 2] } else { [0, 2, 1] }.map(|k| corners[k])
    });
    let (triangles, top): (Vec<_>, _) = (anticlockwise.collect(), positions.len() as u32);
    let faces = Edges::new(&triangles)
        .open(&triangles)
        .into_iter()
        .flat_map(|(_, [a, b])| [[a, b, b + top], [a, b + top, a + top]]);
    let vertices = [-height, height]
        .into_iter()
        .flat_map(|z| positions.iter().map(move |x| *x + Vec3::axis(2) * z));
    (vertices.collect(), faces.collect())
}

impl Model {
    /// A body's centre of mass.
    pub(crate) fn centre_at_start(&self, body: BodyId) -> Vec3 {
        let state = body_state(self, &self.parameters, &self.parameters.start, body.0);
        state.position + self.parameters.bodies[body.0].to_centre(state.orientation)
    }

    /// The distance from a point of the world, negative inside. It is infinite for lone points.
    pub(crate) fn distance_at_start(&self, body: BodyId) -> impl Fn(Vec3) -> f64 + Sync {
        let (layout, values, start) =
            (&self.bodies[body.0], &self.parameters.bodies[body.0], &self.parameters.start);
        let positions = &start.positions[layout.points()];
        let soft = values.soft.as_ref().map(|_| {
            let (vertices, triangles) = match &layout.skin {
                Some(soft) => (positions.to_vec(), soft.skin.triangles.clone()),
                None => walls(positions, self.elements(body), self.extent(body.0).max_abs()),
            };
            MeshDistance::new(vertices, triangles, f64::INFINITY)
        });
        let pose = start.pose(self, body.0);
        move |point| {
            let parts = values.parts.iter().filter(|part| part.shape.kind != Kind::Cloud);
            let distances = parts.map(|part| {
                part.shape.distance(part.placed(&pose, &mut None).pose.local_point(point)).0
            });
            distances
                .chain(soft.as_ref().map(|soft| soft.searched(point)))
                .fold(f64::INFINITY, f64::min)
        }
    }
}
