//! What a scene allows but its author may not have meant.

use std::collections::BTreeSet;

use super::laws::PENALTY_KEYS;
use super::topology::{Form, Topology};
use super::{Body, ContactModel, Pair, Scene, Shape};
use crate::dynamics::{BodyParameters, Model};

pub fn warnings(scene: &Scene, model: &Model, topology: &Topology) -> Vec<String> {
    [
        sieves(model, topology),
        impossible_inertias(model),
        unused_fields(scene, topology),
        ghosts(scene, topology),
        fine_meshes(scene, topology),
    ]
    .concat()
}

/// A warning if bodies under `penalty` contact pass through others for want of a distance.
fn ghosts(scene: &Scene, topology: &Topology) -> Vec<String> {
    let bodies = scene
        .bodies
        .iter()
        .zip(&topology.forms)
        .filter(|(_, form)| form.in_penalty)
        .map(|(body, _)| body);
    let is_cloud = |body: &Body| body.all_shapes().all(Shape::is_cloud);
    let blind: Vec<_> = bodies
        .filter(|body| {
            is_cloud(body) || body.contact.collider.or(scene.contact.collider) == Some(false)
        })
        .collect();
    let fixed = blind.iter().find(|body| !body.kind.is_dynamic() && !is_cloud(body));
    match (fixed, &blind[..]) {
        (Some(body), _) => vec![format!(
            "`{}` is no collider and gives no samples, so nothing touches it",
            body.name
        )],
        (_, [a, b, ..]) => vec![format!(
            "neither `{}` nor `{}` is a collider, so they pass through each other",
            a.name, b.name
        )],
        _ => Vec::new(),
    }
}

/// A warning for each soft body that came to very many tetrahedra unasked.
fn fine_meshes(scene: &Scene, topology: &Topology) -> Vec<String> {
    let made =
        scene.bodies.iter().zip(&topology.forms).filter(|(_, form)| form.resolution.is_none());
    let counts = made.filter_map(|(body, form)| {
        Some((body, form.mesh.as_ref().filter(|_| form.is_filled)?.elements.len()))
    });
    let many = counts.filter(|(_, count)| *count > 100_000);
    many.map(|(body, count)| {
        format!("`{}` is so thin that it takes {count} tetrahedra, and will be slow", body.name)
    })
    .collect()
}

/// A warning for each key of a contact model that the scene does not use.
fn unused_fields(scene: &Scene, topology: &Topology) -> Vec<String> {
    let tables = scene
        .bodies
        .iter()
        .map(|body| body.contact.choices())
        .chain([scene.contact.choices()])
        .chain(scene.pairs.iter().map(Pair::choices));
    let keys: BTreeSet<_> = tables
        .flat_map(|table| {
            let flags = [
                table.collider.map(|_| "collider"),
                table.friction_normal.map(|_| "friction_normal"),
            ];
            table.numbers.into_iter().map(|number| number.0).chain(flags.into_iter().flatten())
        })
        .collect();
    let any = |holds: fn(&Form) -> bool| topology.forms.iter().any(holds);
    let needed = |key: &str| match key {
        "resolution" if any(|form| form.in_penalty || form.mesh.is_some()) => None,
        "modulus" | "resolution" | "slab_thickness" => {
            (!any(|form| form.in_patches)).then_some("hydroelastic")
        }
        _ if PENALTY_KEYS.contains(&key) || ["collider", "friction_normal"].contains(&key) => {
            (!any(|form| form.in_penalty)).then_some("penalty")
        }
        _ => None,
    };
    keys.into_iter()
        .filter_map(|key| {
            Some(format!("`{key}` has no effect without `model = \"{}\"`", needed(key)?))
        })
        .collect()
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
/// In space, guards see to that under every model but `nodal`.
fn sieves(model: &Model, topology: &Topology) -> Vec<String> {
    let warning = |(soft, form): (usize, &Form)| {
        let (mesh, layout) = (form.mesh.as_ref()?, &model.bodies[soft]);
        if form.skin.is_some() && model.parameters.bodies[soft].law.model != ContactModel::Nodal {
            return None;
        }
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
