//! The bodies on a page: the meshes that they share, and each one's parts or skin.

use serde_json::{Value, json};

use super::{Page, indices, points};
use crate::dynamics::{BodyId, BodyKind, Ledger, Model};
use crate::error::Result;
use crate::math::{Pose, Vec3};
use crate::scene::{Look, Looks, Scene, Surface};

/// The triangles by which a soft body is drawn: its surface or, in the plane, its elements.
#[derive(Debug)]
pub struct Skin {
    pub body: BodyId,
    /// The body's vertices that are on it.
    pub vertices: Vec<u32>,
    /// Of indices into those.
    triangles: Vec<[u32; 3]>,
}

impl Skin {
    fn new(model: &Model, body: BodyId) -> Self {
        let triangles: Vec<_> = match &model.bodies[body.0].skin {
            Some(soft) => soft.skin.triangles.clone(),
            None => {
                model.elements(body).map(|corners| [corners[0], corners[1], corners[2]]).collect()
            }
        };
        let mut vertices = triangles.concat();
        vertices.sort_unstable();
        vertices.dedup();
        let renumbered = triangles
            .iter()
            .map(|corners| corners.map(|corner| vertices.partition_point(|v| *v < corner) as u32));
        Self { body, triangles: renumbered.collect(), vertices }
    }
}

#[derive(Debug)]
pub struct Bodies {
    pub skins: Vec<Skin>,
    /// Why each visual that is left out could not be read.
    pub notes: Vec<String>,
    dimension: usize,
    meshes: Vec<Value>,
    bodies: Vec<Value>,
}

fn mesh(surface: &Surface) -> Value {
    json!({ "positions": points(&surface.vertices), "triangles": indices(&surface.triangles) })
}

fn part(Look { surface, pose, color, visual }: &Look) -> Value {
    let rotation = pose.rotation.0.map(Vec3::to_array);
    json!({ "mesh": surface, "origin": pose.origin.to_array(), "rotation": rotation.as_flattened(), "color": color, "visual": visual })
}

impl Bodies {
    pub fn of_scene(scene: &Scene, model: &Model) -> Result<Self> {
        let Looks { surfaces, bodies: looks, notes } = scene.looks()?;
        let skins: Vec<_> = model
            .bodies()
            .filter(|body| model.kind(*body) == BodyKind::Soft)
            .map(|body| Skin::new(model, body))
            .collect();
        let bodies = model.bodies().zip(&looks).map(|(body, looks)| {
            let skin = skins.iter().find(|skin| skin.body == body);
            let skin = skin.map(|skin| json!({ "triangles": indices(&skin.triangles), "vertices": skin.vertices.len() }));
            json!({ "name": model.name(body), "kind": model.kind(body), "parts": Value::from_iter(looks.iter().map(part)), "skin": skin })
        });
        Ok(Self {
            notes,
            dimension: model.dimension(),
            meshes: surfaces.iter().map(mesh).collect(),
            bodies: bodies.collect(),
            skins,
        })
    }

    /// A lone mesh, as one static body.
    pub fn of_surface(surface: &Surface, name: &str) -> Self {
        let look = Look {
            surface: Some(0),
            pose: Pose::translation(Vec3::zero()),
            color: None,
            visual: false,
        };
        let body =
            json!({ "name": name, "kind": BodyKind::Static, "parts": [part(&look)], "skin": null });
        Self {
            skins: Vec::new(),
            notes: Vec::new(),
            dimension: 3,
            meshes: vec![mesh(surface)],
            bodies: vec![body],
        }
    }

    /// The page with these bodies in these frames.
    pub fn on(&self, page: Page, frames: Vec<Value>) -> Page {
        let page = page
            .with("dimension", self.dimension)
            .with("meshes", &self.meshes[..])
            .with("bodies", &self.bodies[..]);
        page.with("energy_names", Ledger::NAMES).with("frames", frames).with("failure", Value::Null)
    }
}
