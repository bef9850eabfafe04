//! From a scene to a model: meshes are loaded, names resolved, and sensitivities seeded.

use std::array::from_fn;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::check::{Checked, fault};
use super::source::Fault;
use super::values::spells;
use super::warnings::warnings;
use super::{Body, ContactModel, Pair, Point, Scene};
use crate::dynamics::{BodyKind, Custom, Layout, Model, Parameters, Settings, UNCROWDED};
use crate::error::{Error, Result, suggestion};
use crate::geometry::{Boundary, Bounds, Mesh, Part};
use crate::math::{Dual, Pose, TANGENTS, Vec3};

const DEFAULT_ACCURACY: f64 = 1e-4;
/// The longest error-controlled step, unless the scene gives one.
const LONGEST_STEP: f64 = 0.01;

/// What no parameter changes of one body.
pub struct Form {
    /// If it is soft.
    pub mesh: Option<Arc<Mesh>>,
    /// Of each of its shapes that is a hull or a mesh.
    pub surfaces: Vec<Option<Arc<Boundary>>>,
    /// Whether it may have `hydroelastic` contact, and whether it is compliant in that.
    pub in_patches: bool,
    pub field: bool,
    pub resolution: Option<f64>,
    /// Whether the scene has shapes that are not simple.
    pub meets_any_shape: bool,
    pub crowded: bool,
}

/// What no parameter changes.
pub struct Topology {
    pub forms: Vec<Form>,
    /// The bodies of each listed pair.
    pub pairs: Vec<[u32; 2]>,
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

    fn topology(&self) -> Checked<Topology> {
        self.check()?;
        let names: FxHashMap<&str, u32> =
            self.bodies.iter().map(|body| body.name.as_str()).zip(0..).collect();
        let pairs = self.pairs.iter().enumerate().map(|(index, pair)| {
            let find = |name: &str| match names.get(name) {
                Some(body) => Ok(*body),
                None => fault(
                    format!("pair.{index}.bodies"),
                    format!(
                        "names no body `{name}`{}",
                        suggestion(name, self.bodies.iter().map(|body| body.name.as_str()))
                    ),
                ),
            };
            Ok([find(&pair.bodies[0])?, find(&pair.bodies[1])?])
        });
        let pairs: Vec<[u32; 2]> = pairs.collect::<Checked<_>>()?;

        let mut in_patches: Vec<_> = self
            .bodies
            .iter()
            .map(|body| self.form(body).0 == ContactModel::Hydroelastic)
            .collect();
        for (_, ends) in self
            .pairs
            .iter()
            .zip(&pairs)
            .filter(|(pair, _)| pair.model == Some(ContactModel::Hydroelastic))
        {
            ends.iter().for_each(|&body| in_patches[body as usize] = true);
        }
        let mut shapes = self
            .bodies
            .iter()
            .filter(|body| body.kind != BodyKind::Soft)
            .flat_map(Body::all_shapes);
        let any_shape = shapes.any(|shape| !shape.is_simple());
        let crowded = self.bodies.iter().filter(|body| body.kind.is_dynamic()).count() > UNCROWDED;
        let forms = (0..self.bodies.len())
            .map(|index| self.body_form(index, in_patches[index], any_shape, crowded));
        Ok(Topology { forms: forms.collect::<Checked<_>>()?, pairs })
    }

    /// `in_patches` if the body may have `hydroelastic` contact.
    fn body_form(
        &self,
        index: usize,
        in_patches: bool,
        meets_any_shape: bool,
        crowded: bool,
    ) -> Checked<Form> {
        let body = &self.bodies[index];
        let field = in_patches && body.contact.rigid.or(self.contact.rigid) != Some(true);
        let resolution = body.contact.resolution.or(self.contact.resolution);
        let mut form = Form {
            mesh: None,
            surfaces: Vec::new(),
            in_patches,
            field,
            resolution,
            meets_any_shape,
            crowded,
        };
        for (number, shape) in body.all_shapes().enumerate() {
            let at_shape =
                |cause| Fault { place: format!("body.{index}.{}", body.shape_key(number)), cause };
            if body.kind == BodyKind::Soft {
                form.mesh = Some(Arc::new(self.soft_mesh(shape).map_err(at_shape)?));
                continue;
            }
            let surface = self.surface(shape, field).map_err(at_shape)?;
            if let Some(surface) = surface.as_ref().filter(|_| body.kind == BodyKind::Rigid) {
                surface.check_encloses().map_err(at_shape)?;
            }
            form.surfaces.push(surface);
        }
        Ok(form)
    }

    fn model(&self, topology: &Topology) -> Checked<Model> {
        let parameters = self.parameters(topology, &mut |_, value| value);
        let mut bodies: Vec<Layout> = Vec::new();
        for (index, form) in topology.forms.iter().enumerate() {
            bodies.push(self.layout(
                index,
                form.mesh.as_deref(),
                bodies.last().map_or(0, |last| last.nodes.end),
                &parameters,
            )?);
        }
        let mut listed = FxHashMap::default();
        for (index, pair) in topology.pairs.iter().enumerate() {
            if pair[0] == pair[1] || listed.insert(Model::ordered(&bodies, *pair), index).is_some()
            {
                return fault(
                    format!("pair.{index}.bodies"),
                    "must be two different bodies that no other pair names",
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
        mesh: Option<&Mesh>,
        first: usize,
        parameters: &Parameters<f64>,
    ) -> Checked<Layout> {
        let (body, values, planar) =
            (&self.bodies[index], &parameters.bodies[index], self.dimension() == 2);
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
            thickness: values
                .parts
                .iter()
                .map(|part| part.shape.thickness)
                .fold(f64::INFINITY, f64::min),
            arm: values.parts.iter().map(arm).fold(0.0, f64::max),
        };
        let Some(mesh) = mesh else { return Ok(layout) };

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
