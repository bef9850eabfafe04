//! What a scene allows but its author may not have meant.

use std::collections::BTreeSet;

use super::topology::{Form, Topology};
use super::{Analysis, Body, ContactModel, Integrator, Numbers, Pair, Scene, Shape};
use crate::dynamics::{Concern, Model};
use crate::formats::to_digits;

/// A moving mesh of this many metres is more likely one of as many millimetres.
pub const GIANT: f64 = 5.0;

pub fn warnings(scene: &Scene, model: &Model, topology: &Topology) -> (Vec<Concern>, Vec<String>) {
    let lists = [
        (Concern::Unsupported, scene.included.notes.clone()),
        (Concern::Units, giants(scene, model)),
        (Concern::Setting, sieves(model, topology)),
        (Concern::Inertia, impossible_inertias(model)),
        (Concern::Setting, unused_fields(scene, topology)),
        (Concern::Setting, unused_settings(scene, model)),
        (Concern::Setting, ghosts(scene, topology)),
        (Concern::Setting, fine_meshes(scene, topology)),
    ];
    lists
        .into_iter()
        .flat_map(|(concern, texts)| texts.into_iter().map(move |text| (concern, text)))
        .unzip()
}

/// A warning for each moving body whose mesh, at no `scale`, seems to be drawn in millimetres.
fn giants(scene: &Scene, model: &Model) -> Vec<String> {
    let warning = |(index, body): (usize, &Body)| {
        let unscaled = |shape: &Shape| {
            matches!(
                shape,
                Shape::Mesh { file: Some(_), scale: None, .. }
                    | Shape::Convex { file: Some(_), scale: None, .. }
            )
        };
        if !body.kind.is_dynamic() || !body.all_shapes().any(unscaled) {
            return None;
        }
        let [metre, kilogram, ..] = model.units.of_si();
        let width = model.extent(index).max_abs() / metre;
        let tonnes =
            model.parameters.bodies[index].mass / (1e3 * kilogram * model.units.model_mass());
        (width >= GIANT).then(|| {
            format!(
                "`{}` is {} m wide and weighs {} t: if its mesh is drawn in mm, give its shape `scale = {}`",
                body.name, to_digits(width, 3), to_digits(tonnes, 3), 1e-3 * metre
            )
        })
    };
    scene.bodies.iter().enumerate().filter_map(warning).collect()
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
            table
                .numbers
                .into_iter()
                .filter_map(|number| number.0.split('.').next())
                .chain(flags.into_iter().flatten())
        })
        .collect();
    let models: Vec<_> = topology.forms.iter().flat_map(|form| &form.models).collect();
    let has_soft = topology.forms.iter().any(|form| form.mesh.is_some());
    let unused = keys.into_iter().filter(|key| {
        !(models.iter().any(|model| model.uses(key)) || (*key == "resolution" && has_soft))
    });
    let warning = |key: &str| {
        let users = ContactModel::ALL.into_iter().filter(|model| model.uses(key));
        let users: Vec<_> = users.map(|model| format!("\"{}\"", model.name())).collect();
        format!("`{key}` has no effect without `model = {}`", users.join(" or "))
    };
    unused.map(warning).collect()
}

/// A warning for each setting that the stepping or the analysis leaves aside.
fn unused_settings(scene: &Scene, model: &Model) -> Vec<String> {
    let settings = &model.settings;
    let moving =
        scene.bodies.iter().flat_map(|body| [&body.velocity, &body.angular_velocity]).flatten();
    let weaker = model
        .parameters
        .bodies
        .iter()
        .map(|body| &body.law)
        .chain(model.parameters.pairs.iter().flatten());
    let cases = [
        (
            settings.integrator != Integrator::BackwardEuler
                && (settings.accuracy.is_some() || settings.is_static()),
            "`integrator` is for fixed steps of a dynamic analysis: give a `time_step` and no `accuracy`",
        ),
        (
            settings.is_static() && moving.flat_map(Numbers::as_slice).any(|x| *x != 0.0),
            "a static analysis starts from rest, so the bodies' velocities have no effect",
        ),
        (
            settings.analysis == Analysis::Static
                && model.keyframes.last().is_some_and(|time| *time > 0.0),
            "a static analysis takes paths and drives at time 0; `analysis = \"quasi-static\"` follows them",
        ),
        (
            weaker.into_iter().any(|law| law.breakaway.coefficient < law.friction.coefficient),
            "`static_friction` has no effect where it is below `friction`",
        ),
    ];
    cases.into_iter().filter(|case| case.0).map(|case| case.1.into()).collect()
}

/// A warning for each body with a moment of inertia over the sum of the other two, as no real one has.
fn impossible_inertias(model: &Model) -> Vec<String> {
    let bodies = model.bodies.iter().zip(&model.parameters.bodies);
    let impossible = bodies.filter(|(_, values)| {
        let (inertia, mut moments) = (values.inertia(), values.moments);
        if values.products.is_some() {
            moments =
                nalgebra::Matrix3::from_fn(|i, j| inertia.0[i][j]).symmetric_eigenvalues().into();
        }
        2.0 * moments.max_abs() > 1.01 * inertia.trace()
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
            "`{}` can pass between the vertices of `{}`, which are up to {spacing:.3} {} apart; give that more cells",
            small.name,
            layout.name,
            model.units.length.symbol()
        ))
    };
    topology.forms.iter().enumerate().filter_map(warning).collect()
}
