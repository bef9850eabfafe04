//! From a scene to a model: meshes are loaded, names resolved, and sensitivities seeded.

use std::array::from_fn;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::soft::HOLDS_NOTHING;
use super::topology::{Form, Topology};
use super::validate::{Checked, fault};
use super::values::spells;
use super::warnings::warnings;
use super::{Analysis, Integrator, Pair, Point, Scene};
use crate::contact::{ContactLaw, ContactModel};
use crate::dynamics::{BodyKind, Custom, Layout, Model, Parameters, Settings};
use crate::error::{Error, Result, suggestion};
use crate::geometry::{Bounds, Part};
use crate::math::{Dual, Pose, Scalar, TANGENTS, Vec3};

const DEFAULT_ACCURACY: f64 = 1e-4;
/// A quasi-static analysis has this many steps, unless the scene gives their length.
const LOAD_STEPS: f64 = 100.0;
/// Newton's, and that of equilibrium, in a static analysis.
const STATIC_TOLERANCE: f64 = 1e-6;
/// The longest error-controlled step in seconds, unless the scene gives one.
const LONGEST_STEP: f64 = 0.01;

/// See [`Layout::halo`].
fn halo(law: &ContactLaw<f64>) -> f64 {
    (law.penalty.onset(true) + law.penalty.distance_error).max(0.0)
}

impl Scene {
    /// As [`build`](Self::build), with sensitivities to these paths.
    pub fn build_with<S: AsRef<str>>(&self, wrt: &[S]) -> Result<Model> {
        let paths: Vec<_> = wrt.iter().map(|path| vec![path.as_ref()]).collect();
        self.build_along(&paths)
    }

    /// With one sensitivity for each list of paths, to a value that they all share. The caller
    /// seeds that of an empty list, in a start state.
    pub(crate) fn build_along(&self, lanes: &[Vec<&str>]) -> Result<Model> {
        if let Some(scene) = self.with_pairs_of(&lanes.concat())? {
            return scene.build_along(lanes);
        }
        let topology = self.topology().map_err(|fault| self.report(fault))?;
        let mut model = self.model(&topology).map_err(|fault| self.report(fault))?;
        let surfaces = topology
            .forms
            .iter()
            .filter(|form| form.in_penalty && model.merges_samples())
            .flat_map(|form| &form.surfaces);
        surfaces.flatten().for_each(|surface| _ = surface.voxels());
        let mut wrt_sizes = Vec::new();
        for paths in lanes.chunks(TANGENTS) {
            let (mut seeded, mut sizes) = ([false; TANGENTS], [1.0; TANGENTS]);
            model.tangents.push(self.parameters(&topology, &mut |keys, value: Dual| {
                let unit: [bool; TANGENTS] = from_fn(|lane| {
                    paths
                        .get(lane)
                        .is_some_and(|shared| shared.iter().any(|path| spells(keys, path)))
                });
                seeded = from_fn(|lane| seeded[lane] || unit[lane]);
                if unit.contains(&true) {
                    sizes = from_fn(|lane| {
                        if unit[lane] && value.value != 0.0 {
                            value.value.abs()
                        } else {
                            sizes[lane]
                        }
                    });
                    value + Dual { value: 0.0, tangents: unit.map(f64::from) }
                } else {
                    value
                }
            }));
            let missed = paths.iter().zip(seeded).filter(|(_, seeded)| !seeded);
            if let Some(path) = missed.flat_map(|(shared, _)| shared).next() {
                return Err(self.unknown_path(path, &topology));
            }
            wrt_sizes.extend(sizes);
        }
        for (index, joint) in model.joints.iter_mut().enumerate() {
            joint.damped |=
                model.tangents.iter().any(|tangents| !tangents.joints[index].damping.vanishes());
        }
        let wrt = lanes.iter().map(|shared| shared.join(",")).collect();
        let (concerns, warnings) = warnings(self, &model, &topology);
        Ok(Model { wrt, wrt_sizes, warnings, concerns, ..model })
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

    pub(crate) fn settings(&self) -> Settings {
        let (given, analysis) = (&self.simulation, self.simulation.analysis.unwrap_or_default());
        let dynamic = analysis == Analysis::Dynamic;
        let usual_step = match analysis {
            Analysis::QuasiStatic if given.duration > 0.0 => given.duration / LOAD_STEPS,
            _ => LONGEST_STEP * self.units.time.in_si_unit(),
        };
        let accuracy = given.accuracy.or(given.time_step.is_none().then_some(DEFAULT_ACCURACY));
        Settings {
            integrator: given.integrator.unwrap_or_default(),
            analysis,
            dimension: self.dimension(),
            duration: if analysis == Analysis::Static { 0.0 } else { given.duration },
            step: given.time_step.unwrap_or(usual_step),
            accuracy: accuracy.filter(|_| dynamic),
            tolerance: given.tolerance.or((!dynamic).then_some(STATIC_TOLERANCE)),
            output_interval: given.output_interval,
        }
    }

    fn model(&self, topology: &Topology) -> Checked<Model> {
        let parameters = self.parameters(topology, &mut |_, value| value);
        let groups = self.bodies.iter().filter_map(|body| body.group.as_deref());
        let groups: FxHashMap<&str, u32> = groups.zip(0..).collect();
        let bodies = topology
            .forms
            .iter()
            .enumerate()
            .map(|(index, form)| self.layout(index, form, &groups, &parameters));
        let mut bodies: Vec<_> = bodies.collect::<Checked<_>>()?;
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
        let joints = self.joint_layouts(topology, &bodies, &parameters)?;
        // Jointed and attached bodies do not touch, and those of a listed pair do unless that is ruled out.
        let apart = joints.iter().enumerate().filter(|(index, _)| {
            self.joints.get(*index).is_none_or(|joint| joint.collide != Some(true))
        });
        let apart = apart.filter_map(|(_, joint)| {
            Some((self.ordered([joint.bodies[0]?, joint.bodies[1]?]), None))
        });
        let mut special_pairs: FxHashMap<_, _> = apart.collect();
        for (&pair, &index) in &listed {
            let [own, theirs] = pair.map(|body| &bodies[body as usize]);
            let ignored = pair[0] != pair[1] && (own.ignores(theirs) || theirs.ignores(own));
            let collides =
                self.pairs[index].collide.unwrap_or(!ignored && !special_pairs.contains_key(&pair));
            special_pairs.insert(pair, collides.then_some(index));
        }
        let paths = parameters.bodies.iter().flat_map(|body| &body.path).map(|key| key.time);
        let drives = parameters
            .joints
            .iter()
            .filter_map(|joint| joint.drive.as_ref())
            .filter(|drive| drive.targets.len() > 1);
        let mut keyframes: Vec<_> =
            paths.chain(drives.flat_map(|drive| &drive.targets).map(|key| key.0)).collect();
        keyframes.sort_by(f64::total_cmp);
        let has = |wanted: fn(ContactModel) -> bool| {
            topology.forms.iter().any(|form| form.models.iter().copied().any(wanted))
        };
        let model = Model {
            settings: self.settings(),
            special_pairs,
            customs: self.customs(&bodies)?,
            dynamic_bodies: bodies.iter().filter(|body| body.kind.is_dynamic()).count(),
            has_patches: topology.forms.iter().any(|form| form.field),
            has_penalty: has(|model| model == ContactModel::Penalty),
            has_ideal: has(|model| model == ContactModel::Ideal),
            has_constraints: has(ContactModel::is_constraint),
            has_loads: parameters
                .bodies
                .iter()
                .any(|body| !(body.force.vanishes() && body.torque.vanishes())),
            units: self.units,
            joints,
            markers: self.marker_layouts(&bodies, &parameters.markers)?,
            keyframes,
            warnings: Vec::new(),
            concerns: Vec::new(),
            bodies,
            parameters,
            tangents: Vec::new(),
            wrt: Vec::new(),
            wrt_sizes: Vec::new(),
        };
        if model.has_ideal && model.settings.integrator == Integrator::Midpoint {
            return fault(
                "simulation.integrator",
                "is `midpoint`, which cannot hold `ideal` contact at the ends of its steps: take `sdirk2`",
            );
        }
        self.check_laws(&model, &listed).map(|()| model)
    }

    fn layout(
        &self,
        index: usize,
        form: &Form,
        groups: &FxHashMap<&str, u32>,
        parameters: &Parameters<f64>,
    ) -> Checked<Layout> {
        let (body, values, planar) =
            (&self.bodies[index], &parameters.bodies[index], self.dimension() == 2);
        let mesh = form.mesh.as_deref();
        let arm = |part: &Part| {
            part.offset.map_or(0.0, |offset| offset.origin.norm()) + part.shape.core_reach()
        };
        let moves = Vec3::new(1.0, 1.0, f64::from(!planar));
        let ignored = body.ignore.iter().map(|name| match groups.get(name.as_str()) {
            Some(group) => Ok(*group),
            None => fault(
                format!("body.{index}.ignore"),
                format!(
                    "names `{name}`, which is no body's `group`{}",
                    suggestion(name, self.bodies.iter().filter_map(|body| body.group.as_deref()))
                ),
            ),
        });
        let mut layout = Layout {
            name: body.name.clone(),
            kind: body.kind,
            nodes: form.nodes.clone(),
            free: if planar || !body.lock.is_empty() {
                body.freedom(self.dimension()).to_vec()
            } else {
                Vec::new()
            },
            group: body.group.as_deref().map(|name| groups[name]),
            ignored: ignored.collect::<Checked<_>>()?,
            ghost: body.collide == Some(false),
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
                return fault(format!("body.{index}.pin.{number}"), HOLDS_NOTHING);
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
