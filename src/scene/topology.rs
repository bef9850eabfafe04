//! What no parameter changes: each body's meshes, and what its contacts need of it.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::source::Fault;
use super::validate::{Checked, fault};
use super::values::Seeds;
use super::{Body, ContactModel, Scene};
use crate::dynamics::{BodyKind, UNCROWDED};
use crate::error::suggestion;
use crate::geometry::{Boundary, DistanceFunction, Mesh, SoftSkin};

#[derive(Clone, Default)]
pub struct Form {
    /// If it is soft; the skin only in space.
    pub mesh: Option<Arc<Mesh>>,
    pub skin: Option<Arc<SoftSkin>>,
    /// Whether the mesher made that mesh.
    pub is_filled: bool,
    /// Of each of its shapes that is a hull or a mesh.
    pub surfaces: Vec<Option<Arc<Boundary>>>,
    pub distance: Option<DistanceFunction>,
    /// Among the model's.
    pub nodes: Range<usize>,
    /// The body of each of its `attach`.
    pub attached_to: Vec<usize>,
    /// The contact models that it may have: its own, and those of its listed pairs.
    pub models: Vec<ContactModel>,
    /// Whether it may have patches, and whether it is compliant in them.
    pub in_patches: bool,
    pub field: bool,
    /// Whether it may have `penalty` contact.
    pub in_penalty: bool,
    pub resolution: Option<f64>,
    /// Of the whole scene: whether it has shapes that are not simple, whether it is a crowd, and the
    /// least and the greatest of its soft bodies' longest edges.
    pub meets_any_shape: bool,
    pub crowded: bool,
    pub soft_edges: [f64; 2],
    /// The least thickness of any solid shape, if a polyline needs that.
    pub thinnest: f64,
}

pub struct Topology {
    pub forms: Vec<Form>,
    /// The bodies of each listed pair, in the order that contact takes them.
    pub pairs: Vec<[u32; 2]>,
    /// The parent, unless it is the world, and the child of each joint.
    pub joints: Vec<[Option<usize>; 2]>,
}

impl Scene {
    pub(super) fn topology(&self) -> Checked<Topology> {
        self.check()?;
        let all = || self.bodies.iter().map(|body| body.name.as_str());
        let names: FxHashMap<&str, usize> = all().zip(0..).collect();
        let find = |name: &str, place: String| match names.get(name) {
            Some(body) => Ok(*body),
            None => fault(place, format!("names no body `{name}`{}", suggestion(name, all()))),
        };
        let (pairs, joints) = (self.listed_bodies(find)?, self.jointed_bodies(find)?);
        let mut models: Vec<_> =
            self.bodies.iter().map(|body| vec![self.model_of(body).0]).collect();
        for (pair, ends) in self.pairs.iter().zip(&pairs) {
            for &body in ends {
                let own = &mut models[body as usize];
                own.extend(pair.model.filter(|model| !own.contains(model)));
            }
        }
        let mut forms: Vec<Form> = Vec::new();
        for (index, (body, models)) in self.bodies.iter().zip(models).enumerate() {
            let attached = body.attach.iter().enumerate().map(|(number, attach)| {
                let place = format!("body.{index}.attach.{number}.body");
                match find(&attach.body, place.clone())? {
                    to if self.bodies[to].kind == BodyKind::Soft => {
                        fault(place, "must be a body that is not soft")
                    }
                    to => Ok(to),
                }
            });
            let form = Form {
                attached_to: attached.collect::<Checked<_>>()?,
                in_patches: models.iter().any(|model| model.has_fields()),
                in_penalty: models.contains(&ContactModel::Penalty),
                models,
                ..Form::default()
            };
            let (form, first) =
                (self.body_form(index, form)?, forms.last().map_or(0, |last| last.nodes.end));
            let nodes = first..first + form.mesh.as_ref().map_or(2, |mesh| mesh.vertices.len());
            forms.push(Form { nodes, ..form });
        }

        let mut shapes = self
            .bodies
            .iter()
            .filter(|body| body.kind != BodyKind::Soft)
            .flat_map(Body::all_shapes);
        let any_shape = shapes.any(|shape| !shape.is_simple());
        let crowded = self.bodies.iter().filter(|body| body.kind.is_dynamic()).count() > UNCROWDED;
        let edges = forms.iter().filter_map(|form| Some(form.skin.as_ref()?.longest_edge));
        let soft_edges = edges
            .fold([f64::INFINITY, 0.0], |[least, most], edge| [edge.min(least), edge.max(most)]);
        let solids = self
            .bodies
            .iter()
            .zip(&forms)
            .flat_map(|(body, form)| body.all_shapes().zip(&form.surfaces));
        let (clouds, solids): (Vec<_>, Vec<_>) = solids.partition(|(shape, _)| shape.is_cloud());
        let thicknesses = solids.iter().filter(|_| !clouds.is_empty()).map(|(shape, surface)| {
            Seeds::plain(3, |seeds| seeds.shape(&[], shape, surface.as_ref()).0.thickness)
        });
        let thinnest = thicknesses.fold(soft_edges[0], f64::min);
        for form in &mut forms {
            form.thinnest = thinnest;
            (form.meets_any_shape, form.crowded, form.soft_edges) =
                (any_shape, crowded, soft_edges);
        }
        Ok(Topology { forms, pairs, joints })
    }

    fn listed_bodies(
        &self,
        find: impl Fn(&str, String) -> Checked<usize>,
    ) -> Checked<Vec<[u32; 2]>> {
        let pairs = self.pairs.iter().enumerate().map(|(index, pair)| {
            let [a, b] =
                pair.bodies.each_ref().map(|name| find(name, format!("pair.{index}.bodies")));
            Ok(self.ordered([a?, b?]))
        });
        pairs.collect()
    }

    /// Two bodies in the order that contact takes them.
    pub(super) fn ordered(&self, pair: [usize; 2]) -> [u32; 2] {
        crate::Model::ordered(|body| self.bodies[body].kind, pair.map(|body| body as u32))
    }

    /// Completes a body's form.
    fn body_form(&self, index: usize, mut form: Form) -> Checked<Form> {
        let body = &self.bodies[index];
        form.field = form.in_patches && body.contact.rigid.or(self.contact.rigid) != Some(true);
        form.resolution = body.contact.resolution.or(self.contact.resolution);
        form.distance =
            self.distances.iter().find(|given| given.0 == index).map(|given| given.1.clone());
        if form.distance.is_some()
            && (!form.in_penalty
                || body.kind == BodyKind::Soft
                || body.shape.is_parts()
                || body.shape.is_cloud())
        {
            return fault(
                format!("body.{index}"),
                "has a distance function, so it needs `penalty` contact and one solid `shape`, and cannot be soft",
            );
        }
        self.with_meshes(index, form, |form| self.add_meshes(index, form))
    }

    fn add_meshes(&self, index: usize, mut form: Form) -> Checked<Form> {
        let body = &self.bodies[index];
        for (number, shape) in body.all_shapes().enumerate() {
            let at_shape =
                |cause| Fault { place: format!("body.{index}.{}", body.shape_key(number)), cause };
            if body.kind == BodyKind::Soft {
                let given = self.given_mesh(shape).map_err(at_shape)?;
                form.is_filled = given.is_none();
                let mesh = given
                    .map_or_else(|| self.filled_mesh(shape, form.resolution), Ok)
                    .map_err(at_shape)?;
                let rest = || Seeds::plain(3, |seeds| seeds.rest_shape(body, &mesh));
                form.skin = (mesh.dimension == 3).then(|| Arc::new(SoftSkin::new(&mesh, &rest())));
                form.mesh = Some(Arc::new(mesh));
                continue;
            }
            let surface = self.surface(shape, form.field, form.resolution).map_err(at_shape)?;
            if let Some(surface) =
                surface.as_ref().filter(|_| body.kind == BodyKind::Rigid && !body.is_weighed())
            {
                surface.check_encloses().map_err(at_shape)?;
            }
            form.surfaces.push(surface);
        }
        Ok(form)
    }
}
