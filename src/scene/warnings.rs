//! What a scene allows but its author may not have meant.

use std::sync::Arc;

use super::build::Topology;
use crate::dynamics::{BodyKind, BodyParameters, Model};
use crate::geometry::Mesh;

pub fn warnings(model: &Model, topology: &Topology) -> Vec<String> {
    [sieves(model, topology), impossible_inertias(model)].concat()
}

/// A warning for each body with a moment of inertia over the sum of the other two, as no real one has.
fn impossible_inertias(model: &Model) -> Vec<String> {
    let bodies = model.bodies.iter().zip(&model.parameters.bodies);
    let impossible = bodies.filter(|(_, BodyParameters { moments: m, .. })| {
        2.0 * m.max_abs() > 1.01 * (m.x + m.y + m.z)
    });
    impossible
        .map(|(body, _)| {
            format!(
                "`{}.inertia` is no real body's: one moment exceeds the sum of the other two",
                body.name
            )
        })
        .collect()
}

/// A warning for each soft body whose vertices are so far apart that a shape fits between them.
fn sieves(model: &Model, topology: &Topology) -> Vec<String> {
    let warning = |(soft, mesh): (usize, &Option<Arc<Mesh>>)| {
        let (mesh, layout) = (mesh.as_ref()?, &model.bodies[soft]);
        let spacing = mesh.longest_edge(&model.parameters.start.positions[layout.nodes.clone()]);
        let (_, small) = model.bodies.iter().enumerate().find(|(other, body)| {
            let shape = &model.parameters.bodies[*other].shape;
            let width = 2.0 * (shape.radius + shape.half.max_abs());
            body.kind != BodyKind::Soft
                && !shape.is_plane()
                && width < spacing
                && model.may_touch([soft as u32, *other as u32])
        })?;
        Some(format!(
            "`{}` can pass between the vertices of `{}`, which are up to {spacing:.3} m apart; give that more cells",
            small.name, layout.name
        ))
    };
    topology.meshes.iter().enumerate().filter_map(warning).collect()
}
