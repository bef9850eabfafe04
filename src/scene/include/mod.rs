//! The table `[[include]]`: how an SDFormat or URDF model becomes bodies and joints.

mod bodies;
mod mechanism;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use nalgebra::{Quaternion, UnitQuaternion};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ContactModel, NewValue, Pair, Scene};
use crate::dynamics::BodyKind;
use crate::error::{Error, Result, refuse, suggestion};
use crate::formats::ModelFile;
use crate::formats::model::Placement;

/// Brings in an SDFormat or URDF model. Its bodies take its links' names.
///
/// ```
/// use osculate::{Include, Scene};
///
/// let mut scene = Scene::new(1.0);
/// scene.include(&Include::new("examples/models/pendulum.urdf").position([0.0, 0.0, 1.0]).fixed())?;
/// assert_eq!(scene.get("bob.mass")?, 2.0);
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Include {
    /// The model's file or its Gazebo folder, relative to the scene's file.
    pub file: PathBuf,
    /// Of the model's frame, in place of the file's own.
    pub position: Option<[f64; 3]>,
    /// Likewise, as a quaternion `[w, x, y, z]`.
    pub orientation: Option<[f64; 4]>,
    /// A link or a frame that is put at `position` and `orientation`, in place of the model's frame.
    pub frame: Option<String>,
    /// Whether the links that have no parent are static.
    #[serde(default)]
    pub fixed: bool,
    /// Goes before the name of each of its bodies and joints.
    #[serde(default)]
    pub prefix: String,
    /// The start coordinates of revolute and prismatic joints. By default each is as near 0 as its limits allow.
    #[serde(default)]
    pub joints: IndexMap<String, f64>,
    /// Values to change, by their paths without the prefix, as in `"base.velocity" = [1, 0, 0]`.
    #[serde(default)]
    pub set: IndexMap<String, Value>,
    /// The folder of each `package://` or `model://` name that is not found by itself.
    #[serde(default)]
    pub packages: IndexMap<String, PathBuf>,
}

impl Include {
    /// The model in a file, where the file puts it.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    /// With its frame at this position.
    #[must_use]
    pub fn position(self, position: [f64; 3]) -> Self {
        Self { position: Some(position), ..self }
    }

    /// With its frame turned by this quaternion.
    #[must_use]
    pub fn orientation(self, orientation: [f64; 4]) -> Self {
        Self { orientation: Some(orientation), ..self }
    }

    /// With its root links static.
    #[must_use]
    pub fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    /// What takes the file's world to the scene's, in metres.
    fn motion(&self, model: &ModelFile, metre: f64) -> Result<Placement> {
        let (from, mut to) = match &self.frame {
            None => (model.placement, model.placement),
            Some(name) => {
                let hint = || suggestion(name, model.frames.keys().map(String::as_str));
                let found = model.frames.get(name).ok_or_else(|| {
                    Error::Input(format!("no link or frame is named `{name}`{}", hint()))
                })?;
                (*found, Placement::identity())
            }
        };
        if let Some(position) = self.position {
            to.translation = position.map(|x| x / metre).into();
        }
        if let Some([w, x, y, z]) = self.orientation {
            let turn = UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 1e-20);
            to.rotation = turn.ok_or_else(|| {
                Error::Input("`orientation` is all zeros; the identity is [1, 0, 0, 0]".into())
            })?;
        }
        Ok(if from == to { Placement::identity() } else { to * from.inverse() })
    }
}

/// What a scene remembers of the models that it has included.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Included {
    pub notes: Vec<String>,
    pub files: Vec<PathBuf>,
    /// The `file:line` of each place such as `body.3`.
    origins: IndexMap<String, String>,
}

impl Included {
    pub fn origin_of(&self, place: &str) -> Option<&String> {
        let end = place.match_indices('.').nth(1).map_or(place.len(), |dot| dot.0);
        self.origins.get(&place[..end])
    }
}

/// Takes the inner models' names off each name that stays distinct without them, and puts `prefix` on.
fn shorten<'a>(names: impl Iterator<Item = &'a mut String>, prefix: &str) {
    let (names, mut counts) = (names.collect::<Vec<_>>(), FxHashMap::<String, u32>::default());
    let last = |name: &str| name.rsplit("::").next().unwrap_or(name).to_owned();
    names.iter().for_each(|name| *counts.entry(last(name)).or_default() += 1);
    for name in names {
        let short = last(name);
        *name = format!("{prefix}{}", if counts[&short] == 1 { &short } else { &*name });
        if ["simulation", "contact", "pair"].contains(&&**name) {
            name.push('_');
        }
    }
}

impl Scene {
    /// Adds the bodies and the joints of an SDFormat or URDF model.
    pub fn include(&mut self, include: &Include) -> Result<()> {
        if self.dimension() != 3 {
            refuse!("a model needs 3 dimensions");
        }
        let packages =
            include.packages.iter().map(|(name, folder)| (name.clone(), self.resolve(folder)));
        let mut model = ModelFile::read(&self.resolve(&include.file), &packages.collect())?;
        let [metre, .., second] = self.units.of_si();
        mechanism::pose(&mut model, include, metre)?;
        shorten(model.links.iter_mut().map(|link| &mut link.name), &include.prefix);
        shorten(model.joints.iter_mut().map(|joint| &mut joint.name), &include.prefix);
        let mut scene = self.clone();
        if let Some(gravity) = model.gravity.filter(|_| scene.simulation.gravity.is_none()) {
            scene.simulation.gravity = Some(gravity.map(|g| g * metre / (second * second)).into());
        }
        let (first, efforts): (_, FxHashMap<_, _>) = (
            scene.joints.len(),
            model
                .joints
                .iter()
                .filter_map(|joint| Some((joint.name.clone(), scene.effort_of(joint)?)))
                .collect(),
        );
        scene.add_model(model, include)?;
        for (path, value) in &include.set {
            scene.set_all(&format!("{}{path}", include.prefix), value)?;
        }
        for joint in &mut scene.joints[first..] {
            joint.drive.iter_mut().for_each(|drive| {
                drive.max_force = drive.max_force.or(efforts.get(&joint.name).copied())
            });
        }
        // Reading the source again makes these changes again.
        scene.edits.truncate(self.edits.len());
        *self = scene;
        Ok(())
    }

    /// Sets a value, or each value of a table.
    fn set_all(&mut self, path: &str, value: &Value) -> Result<()> {
        match value {
            Value::Object(table) if !table.contains_key("type") => table
                .iter()
                .try_for_each(|(key, value)| self.set_all(&format!("{path}.{key}"), value)),
            _ => self.set(path, NewValue::try_from(value)?),
        }
    }

    fn add_model(&mut self, mut model: ModelFile, include: &Include) -> Result<()> {
        let markers = mechanism::simplify(&mut model, include.fixed);
        let grips = mechanism::grips(&mut model);
        mechanism::divide(&mut model);
        let (taken, first) = (
            self.bodies.iter().map(|body| body.name.clone()).collect::<FxHashSet<_>>(),
            self.bodies.len(),
        );
        for link in &model.links {
            if taken.contains(&link.name) {
                refuse!(
                    "{}: the scene has a body `{}` already; give the [[include]] a `prefix`",
                    link.place,
                    link.name
                );
            }
            let body = self.body_of(link, first, &mut model.notes)?;
            self.included.origins.insert(format!("body.{}", self.bodies.len()), link.place.clone());
            self.bodies.push(body);
        }
        for (name, link, position) in
            markers.into_iter().filter(|marker| !taken.contains(&marker.0))
        {
            // A joint of the scene's own may name such a link.
            let ends =
                self.joints.iter_mut().flat_map(|joint| [&mut joint.parent, &mut joint.child]);
            ends.filter(|end| **end == name)
                .for_each(|end| end.clone_from(&model.links[link].name));
            let position = (position * self.units.length.in_si_unit()).into();
            self.bodies[first + link].marker.push(super::Marker { name, position });
        }
        for joint in &model.joints {
            self.included
                .origins
                .insert(format!("joint.{}", self.joints.len()), joint.place.clone());
            self.joints.push(self.joint_of(joint, &model.links, &mut model.notes));
        }
        let listed: FxHashSet<_> = self
            .pairs
            .iter()
            .flat_map(|Pair { bodies: [a, b], .. }| {
                [[a.clone(), b.clone()], [b.clone(), a.clone()]]
            })
            .collect();
        let apart = mechanism::apart(&model).into_iter().map(|pair| (pair, None));
        let special: IndexMap<_, _> =
            grips.into_iter().map(|(pair, friction)| (pair, Some(friction))).chain(apart).collect();
        for (pair, friction) in special {
            let bodies = pair.map(|link| model.links[link].name.clone());
            if !listed.contains(&bodies) {
                self.pairs.push(Pair {
                    bodies,
                    friction,
                    collide: friction.is_none().then_some(false),
                    ..Pair::default()
                });
            }
        }
        self.included.notes.append(&mut model.notes);
        self.included.files.push(self.resolve(&include.file));
        self.spread_hydroelastic();
        Ok(())
    }

    /// Once a link is hydroelastic, bodies that have no model are rigid ones of that model, so that all can touch.
    fn spread_hydroelastic(&mut self) {
        let hydroelastic = Some(ContactModel::Hydroelastic);
        let mut included = self
            .bodies
            .iter()
            .enumerate()
            .filter(|(index, _)| self.included.origin_of(&format!("body.{index}")).is_some());
        if self.contact.model.is_none()
            && included.any(|(_, body)| body.contact.model == hydroelastic)
        {
            for body in self
                .bodies
                .iter_mut()
                .filter(|body| body.contact.model.is_none() && body.kind != BodyKind::Soft)
            {
                body.contact.model = hydroelastic;
                body.contact.rigid.get_or_insert(body.contact.modulus.is_none());
            }
        }
    }

    /// A file as the scene would name it.
    fn relative(&self, file: &Path) -> PathBuf {
        file.strip_prefix(self.resolve(Path::new("")))
            .map_or_else(|_| std::path::absolute(file).unwrap_or(file.into()), PathBuf::from)
    }
}
