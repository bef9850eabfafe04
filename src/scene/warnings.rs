//! What a scene allows but its author may not have meant.

use super::Scene;
use super::build::{Form, Topology};
use crate::dynamics::{BodyParameters, Model};

pub fn warnings(scene: &Scene, model: &Model, topology: &Topology) -> Vec<String> {
    [sieves(model, topology), impossible_inertias(model), unused_fields(scene, topology)].concat()
}

/// A warning if the scene has keys of `hydroelastic` contact, but no such contact.
fn unused_fields(scene: &Scene, topology: &Topology) -> Vec<String> {
    let mut tables = scene.bodies.iter().map(|body| &body.contact).chain([&scene.contact]);
    let given =
        tables.any(|table| table.modulus.or(table.resolution).or(table.slab_thickness).is_some());
    let unused = given && !topology.forms.iter().any(|form| form.in_patches);
    let warning = "`modulus`, `resolution` and `slab_thickness` have no effect without `model = \"hydroelastic\"`";
    unused.then(|| warning.into()).into_iter().collect()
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
    let warning = |(soft, form): (usize, &Form)| {
        let (mesh, layout) = (form.mesh.as_ref()?, &model.bodies[soft]);
        let spacing = mesh.longest_edge(&model.parameters.start.positions[layout.nodes.clone()]);
        let (_, small) = model.bodies.iter().enumerate().find(|(other, _)| {
            let mut shapes = model.parameters.bodies[*other].parts.iter().map(|part| &part.shape);
            shapes.any(|shape| {
                !shape.is_plane() && 2.0 * (shape.radius + shape.half.max_abs()) < spacing
            }) && model.may_touch([soft as u32, *other as u32])
        })?;
        Some(format!(
            "`{}` can pass between the vertices of `{}`, which are up to {spacing:.3} m apart; give that more cells",
            small.name, layout.name
        ))
    };
    topology.forms.iter().enumerate().filter_map(warning).collect()
}
