//! The findings of a scene: its meshes' defects, its numbers, its start and its first steps.

use rustc_hash::FxHashSet;

use super::finding::{Finding, Kind, Marks};
use super::{Checked, Shown, plausible};
use crate::dynamics::{BodyKind, Concern, Simulation};
use crate::error::Result;
use crate::math::Pose;
use crate::scene::{Scene, Shape};

/// The trial run has about this many steps times nodes, so it lasts a second or so.
const TRIAL: usize = 100_000;

/// A mesh that has been checked, with its body and its place among that body's shapes.
struct Placed {
    body: usize,
    part: usize,
    checked: Checked,
}

/// Each `mesh` shape, once however many bodies have it.
fn meshes(scene: &Scene) -> Vec<Placed> {
    let (mut seen, mut meshes) = (FxHashSet::default(), Vec::new());
    for (body, own) in scene.bodies.iter().enumerate() {
        let shapes =
            own.all_shapes().enumerate().filter(|(_, shape)| matches!(shape, Shape::Mesh { .. }));
        for (part, shape) in
            shapes.filter(|(_, shape)| seen.insert((format!("{shape:?}"), own.kind.is_dynamic())))
        {
            let name = shape
                .file()
                .map_or(own.name.clone(), |file| format!("{} ({})", own.name, file.display()));
            // Building the scene names a file that cannot be read, with its line.
            let mesh = scene.unscaled_mesh(shape).ok().flatten();
            meshes.extend(mesh.map(|mesh| Placed {
                body,
                part,
                checked: Checked::mesh(mesh, &name),
            }));
        }
    }
    meshes
}

/// What the first steps show, if they are fixed ones.
fn trial(start: &Simulation) -> Vec<Finding> {
    let model = start.model();
    if model.settings.accuracy.is_some() || model.settings.is_static() {
        return Vec::new();
    }
    let nodes = model.bodies.last().map_or(1, |body| body.nodes.end.max(1));
    let (mut simulation, steps) = (start.clone(), (TRIAL / nodes).max(5) as u64);
    let failure = simulation.run_while(|simulation| simulation.statistics().steps < steps).err();
    let failure = failure.map(|error| {
        Finding::new(Kind::Failure, "", error.to_string(), "`run --html FILE` plays up to there.")
    });
    Finding::coarse_step(&simulation).into_iter().chain(failure).collect()
}

fn warnings(simulation: &Simulation) -> Vec<Finding> {
    let model = simulation.model();
    let given = model.concerns.iter().zip(model.warnings()).map(|(concern, text)| {
        let kind = match concern {
            Concern::Unsupported => Kind::Unsupported,
            Concern::Units => Kind::Units,
            Concern::Inertia => Kind::Inertia,
            Concern::Setting => Kind::Setting,
        };
        Finding::new(kind, "", text.clone(), "")
    });
    let bodies = (0..model.bodies.len()).flat_map(|body| plausible::body(model, body));
    given.chain(bodies).chain(Finding::overlaps(simulation)).chain(trial(simulation)).collect()
}

impl Checked {
    /// Checks a scene, which the report calls `name`. It is an error if the scene cannot be built,
    /// unless a mesh has defects that may be the cause.
    pub fn scene(scene: &Scene, name: &str) -> Result<Self> {
        let (meshes, size) = (
            meshes(scene),
            format!(
                "{} {}",
                scene.bodies.len(),
                if scene.bodies.len() == 1 { "body" } else { "bodies" }
            ),
        );
        let simulation = match scene.simulate() {
            Ok(simulation) => simulation,
            Err(error) => {
                let mut defective = meshes
                    .into_iter()
                    .map(|mesh| mesh.checked)
                    .filter(|mesh| !mesh.defects.is_empty());
                let Some(mut first) = defective.next() else { return Err(error) };
                let unmarked = |defect| Finding { marks: Marks::default(), ..defect };
                first.defects.extend(defective.flat_map(|mesh| mesh.defects).map(unmarked));
                let warnings = vec![Finding::new(Kind::Failure, "", error.to_string(), "")];
                return Ok(Self { subject: name.into(), warnings, volume: None, size, ..first });
            }
        };
        let (parameters, mut defects, mut warnings) =
            (&simulation.model().parameters, Vec::new(), warnings(&simulation));
        for Placed { body, part, checked } in meshes {
            let own = &scene.bodies[body];
            let mut pose =
                Pose::new(parameters.bodies[body].origin, parameters.start.orientations[body])
                    .carrying(&scene.pose_of(own.shapes.get(part)));
            pose.rotation = pose.rotation * own.all_shapes().nth(part).map_or(1.0, Shape::scale);
            for mut defect in checked.defects {
                defect.marks.carry(&pose);
                // Terrain needs no inside, nor does a body whose mass is given. CAD programs make triangles of all sizes.
                let is_harmless = match defect.kind {
                    Kind::OpenEdge => !own.kind.is_dynamic() || own.is_weighed(),
                    Kind::NonUniform => own.kind != BodyKind::Soft,
                    _ => false,
                };
                if is_harmless { &mut warnings } else { &mut defects }
                    .push(defect.of_bodies([body]));
            }
        }
        Ok(Self {
            subject: name.into(),
            defects,
            warnings,
            volume: None,
            size,
            shown: Shown::Scene(Box::new((scene.clone(), simulation))),
        })
    }
}
