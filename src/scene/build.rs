//! From a scene to a model: meshes are loaded, names resolved, and sensitivities seeded.

use std::array::from_fn;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::check::{Checked, fault};
use super::topology::{Form, Topology};
use super::values::spells;
use super::warnings::warnings;
use super::{Pair, Point, Scene};
use crate::contact::{ContactLaw, ContactModel};
use crate::dynamics::{BodyKind, Custom, Layout, Model, Parameters, Settings};
use crate::error::{Error, Result, suggestion};
use crate::geometry::{Bounds, Part};
use crate::math::{Dual, Pose, TANGENTS, Vec3};

const DEFAULT_ACCURACY: f64 = 1e-4;
/// The longest error-controlled step, unless the scene gives one.
const LONGEST_STEP: f64 = 0.01;

/// See [`Layout::halo`].
fn halo(law: &ContactLaw<f64>) -> f64 {
    (law.penalty.onset(true) + law.penalty.distance_error).max(0.0)
}

impl Scene {
    /// As [`build`](Self::build), with sensitivities to these paths.
    pub fn build_with<S: AsRef<str>>(&self, wrt: &[S]) -> Result<Model> {
        let wrt: Vec<String> = wrt.iter().map(|path| path.as_ref().into()).collect();
        if let Some(scene) = self.with_pairs_of(&wrt)? {
            return scene.build_with(&wrt);
        }
        let topology = self.topology().map_err(|fault| self.report(fault))?;
        let mut model = self.model(&topology).map_err(|fault| self.report(fault))?;
        let surfaces = topology
            .forms
            .iter()
            .filter(|form| form.in_penalty && model.merges_samples())
            .flat_map(|form| &form.surfaces);
        surfaces.flatten().for_each(|surface| _ = surface.voxels());
        for paths in wrt.chunks(TANGENTS) {
            let mut seeded = [false; TANGENTS];
            model.tangents.push(self.parameters(&topology, &mut |keys, value: Dual| {
                let unit: [bool; TANGENTS] =
                    from_fn(|lane| paths.get(lane).is_some_and(|path| spells(keys, path)));
                seeded = from_fn(|lane| seeded[lane] || unit[lane]);
                if unit.contains(&true) {
                    value + Dual { value: 0.0, tangents: unit.map(f64::from) }
                } else {
                    value
                }
            }));
            if let Some((path, _)) = paths.iter().zip(seeded).find(|(_, seeded)| !seeded) {
                return Err(self.unknown_path(path, &topology));
            }
        }
        Ok(Model { wrt, warnings: warnings(self, &model, &topology), ..model })
    }

    /// The physical number at a path, whether it is written in the scene or left at its default.
    pub fn get(&self, path: &str) -> Result<f64> {
        if let Some(scene) = self.with_pairs_of(&[path])? {
            return scene.get(path);
        }
        let (topology, mut found) = (self.topology().map_err(|fault| self.report(fault))?, None);
        self.parameters(&topology, &mut |keys, value: f64| {
            found = found.or(spells(keys, path).then_some(value));
            value
        });
        found.ok_or_else(|| self.unknown_path(path, &topology))
    }

    /// The scene with one more `[[pair]]`, if one of the paths is of a pair that it does not list.
    fn with_pairs_of(&self, paths: &[impl AsRef<str>]) -> Result<Option<Self>> {
        for path in paths {
            if let Some(([a, b], _)) =
                self.pair_in(path.as_ref())?.filter(|(names, _)| self.listed_pair(*names).is_none())
            {
                let mut scene = self.clone();
                scene.pairs.push(Pair::new(a, b));
                return Ok(Some(scene));
            }
        }
        Ok(None)
    }

    fn unknown_path(&self, path: &str, topology: &Topology) -> Error {
        let mut known = Vec::new();
        self.parameters(topology, &mut |keys, value: f64| {
            known.push(keys.join("."));
            value
        });
        let hint = suggestion(path, known.iter().map(String::as_str));
        Error::Input(format!(
            "`{path}` is not one of the physical numbers that this scene uses{hint}"
        ))
    }

    pub(super) fn settings(&self) -> Settings {
        let given = &self.simulation;
        Settings {
            dimension: self.dimension(),
            duration: given.duration,
            step: given.time_step.unwrap_or(LONGEST_STEP),
            accuracy: given.accuracy.or(given.time_step.is_none().then_some(DEFAULT_ACCURACY)),
            tolerance: given.tolerance,
            output_interval: given.output_interval,
        }
    }

    fn model(&self, topology: &Topology) -> Checked<Model> {
        let parameters = self.parameters(topology, &mut |_, value| value);
        let mut bodies: Vec<Layout> = Vec::new();
        for (index, form) in topology.forms.iter().enumerate() {
            bodies.push(self.layout(
                index,
                form,
                bodies.last().map_or(0, |last| last.nodes.end),
                &parameters,
            )?);
        }
        let mut listed = FxHashMap::default();
        for (index, pair) in topology.pairs.iter().enumerate() {
            for (&body, law) in pair
                .iter()
                .rev()
                .zip(&parameters.pairs[index])
                .filter(|(_, law)| law.model == ContactModel::Penalty)
            {
                bodies[body as usize].halo = halo(law).max(bodies[body as usize].halo);
            }
            let lone = pair[0] == pair[1] && bodies[pair[0] as usize].kind != BodyKind::Soft;
            if lone || listed.insert(*pair, index).is_some() {
                return fault(
                    format!("pair.{index}.bodies"),
                    "must be two different bodies, or a soft one twice, that no other pair names",
                );
            }
        }
        self.check_laws(&listed)?;
        let collides = |index: usize| (self.pairs[index].collide != Some(false)).then_some(index);
        Ok(Model {
            settings: self.settings(),
            special_pairs: listed
                .into_iter()
                .map(|(pair, index)| (pair, collides(index)))
                .collect(),
            customs: self.customs(&bodies)?,
            dynamic_bodies: bodies.iter().filter(|body| body.kind.is_dynamic()).count(),
            has_patches: topology.forms.iter().any(|form| form.field),
            has_penalty: topology.forms.iter().any(|form| form.in_penalty),
            warnings: Vec::new(),
            bodies,
            parameters,
            tangents: Vec::new(),
            wrt: Vec::new(),
        })
    }

    fn layout(
        &self,
        index: usize,
        form: &Form,
        first: usize,
        parameters: &Parameters<f64>,
    ) -> Checked<Layout> {
        let (body, values, planar) =
            (&self.bodies[index], &parameters.bodies[index], self.dimension() == 2);
        let mesh = form.mesh.as_deref();
        let arm = |part: &Part| {
            part.offset.map_or(0.0, |offset| offset.origin.norm()) + part.shape.core_reach()
        };
        let moves = Vec3::new(1.0, 1.0, f64::from(!planar));
        let mut layout = Layout {
            name: body.name.clone(),
            kind: body.kind,
            nodes: first..first + mesh.map_or(2, |mesh| mesh.vertices.len()),
            free: if planar { vec![moves, Vec3::axis(2)] } else { Vec::new() },
            surface: Vec::new(),
            skin: form.skin.clone(),
            halo: if form.in_penalty { halo(&values.law) } else { 0.0 },
            thickness: values
                .parts
                .iter()
                .map(|part| part.shape.thickness)
                .fold(f64::INFINITY, f64::min),
            arm: values.parts.iter().map(arm).fold(0.0, f64::max),
        };
        let Some(mesh) = mesh else { return Ok(layout) };

        values.soft.iter().for_each(|soft| _ = soft.solid.packing());
        let positions = &parameters.start.positions[layout.nodes.clone()];
        layout.free = vec![moves; positions.len()];
        for (number, pin) in body.pin.iter().enumerate() {
            if pin.held(positions).next().is_none() {
                return fault(
                    format!("body.{index}.pin.{number}"),
                    "holds no vertex: none starts between `min` and `max`, in the world frame",
                );
            }
            if pin.stiffness.is_none() {
                pin.held(positions).for_each(|vertex| layout.free[vertex] = Vec3::zero());
            }
        }
        layout.free.truncate(if layout.free.iter().all(|free| *free == Vec3::new(1.0, 1.0, 1.0)) {
            0
        } else {
            usize::MAX
        });
        let frame = Pose::new(values.origin, parameters.start.orientations[index]);
        let half = Bounds::of_points(positions.iter().map(|x| frame.local_point(*x))).size() * 0.5;
        layout.thickness =
            half.to_array()[..self.dimension()].iter().copied().fold(f64::INFINITY, f64::min);
        Ok(Layout { surface: mesh.boundary_vertices(), arm: half.norm(), ..layout })
    }

    fn customs(&self, bodies: &[Layout]) -> Checked<Vec<Custom>> {
        let customs = self.energies.iter().map(|energy| {
            let points = energy.points.iter().map(|point| {
                let soft = |body: usize| bodies.get(body).map(|layout| layout.kind == BodyKind::Soft);
                match *point {
                    Point::On(body, offset) if soft(body.0) == Some(false) && offset.norm().is_finite() => Ok((body.0, 0)),
                    Point::Vertex(body, vertex) if soft(body.0) == Some(true) && vertex < bodies[body.0].nodes.len() => Ok((body.0, vertex as u32)),
                    _ => fault(&energy.name, format!("acts on {point:?}, which is neither a soft body's vertex nor a point of another body")),
                }
            });
            Ok(Custom { potential: Arc::clone(&energy.potential), points: points.collect::<Checked<_>>()? })
        });
        customs.collect()
    }
}
