//! Scene files: reading and writing them, and finding the line of a value in one.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::value::RawValue;

use super::{Include, Scene};
use crate::error::{Error, Result, refuse, suggestion};
use crate::formats::{MeshFile, ModelFile, WholeFile, has_ending, read_text};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Source {
    path: PathBuf,
    text: String,
    json: bool,
}

/// What is wrong, and where: keys and list indices from the top, parted by dots (`body.2.mass`).
#[derive(Debug)]
pub struct Fault {
    pub place: String,
    pub cause: String,
}

fn is_json(path: &Path) -> bool {
    has_ending(path, "json")
}

/// A message of serde's, with the nearest known name put first where a name is unknown.
pub fn explain(message: &str) -> String {
    let message = message
        .trim()
        .replace("unknown field", "unknown key")
        .replace("missing field", "missing key");
    let message = message
        .replace("unknown variant", "unknown value")
        .replace("f64", "a number")
        .replace("usize", "a whole number");
    let mut names = message.split('`').skip(1).step_by(2);
    match (message.split_once(", expected "), names.next()) {
        (Some((unknown, known)), Some(wrong)) if message.starts_with("unknown") => {
            format!("{unknown}{} (expected {known})", suggestion(wrong, names))
        }
        _ => message,
    }
}

impl Source {
    fn at(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.text[..offset].matches('\n').count() + 1)
    }

    /// Where the value at `place` starts or, if it is left out, the nearest table around it.
    fn offset_of(&self, place: &str) -> Option<usize> {
        if self.json {
            let mut value = self.text.as_str();
            for key in place.split('.') {
                let inner = match key.parse::<usize>() {
                    Ok(index) => serde_json::from_str::<Vec<&RawValue>>(value)
                        .ok()
                        .and_then(|list| list.get(index).copied()),
                    Err(_) => serde_json::from_str::<HashMap<String, &RawValue>>(value)
                        .ok()
                        .and_then(|mut map| map.remove(key)),
                };
                let Some(inner) = inner else { break };
                value = inner.get();
            }
            return Some(value.as_ptr().addr() - self.text.as_ptr().addr());
        }
        let document = toml_edit::Document::parse(&self.text).ok()?;
        let items = place.split('.').scan(document.as_item(), |item, key| {
            *item = key.parse::<usize>().map_or_else(|_| item.get(key), |index| item.get(index))?;
            Some(*item)
        });
        items.filter_map(|item| item.span()).last().map(|span| span.start)
    }

    fn parse(self) -> Result<Scene> {
        let parsed = if self.json {
            serde_json::from_str(&self.text).map_err(|error| {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |split| split.0);
                format!("{}:{}: {}", self.path.display(), error.line(), explain(cause))
            })
        } else {
            toml_edit::de::from_str(&self.text).map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start);
                let start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
                let line: String = self.text[start..]
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .chars()
                    .take(120)
                    .collect();
                format!("{}: {}\n    {line}", self.at(offset), explain(error.message()))
            })
        };
        let mut scene = Scene { source: Some(Arc::new(self)), ..parsed.map_err(Error::Input)? };
        for (index, include) in std::mem::take(&mut scene.includes).iter().enumerate() {
            scene.include(include).map_err(|error| {
                scene.report(Fault {
                    place: format!("include.{index}"),
                    cause: format!("cannot be included: {error}"),
                })
            })?;
        }
        Ok(scene)
    }
}

impl Scene {
    /// Reads a scene file: JSON if its name ends in `.json`, and otherwise TOML. An SDFormat or URDF
    /// file gives a scene that includes it alone.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if ModelFile::is_model_name(path) {
            let mut scene = Self::default();
            return scene.include(&Include::new(path)).map(|()| scene);
        }
        if MeshFile::is_mesh_name(path) || MeshFile::is_cad_name(path) {
            MeshFile::read(path)?;
            refuse!(
                "{}: this is a mesh, and no scene: name it in a body's `shape`",
                path.display()
            );
        }
        Source { path: path.into(), text: read_text(path)?, json: is_json(path) }.parse()
    }

    /// Reads a scene from TOML text. Its files are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self> {
        Source { path: "scene".into(), text: text.into(), json: false }.parse()
    }

    /// Likewise from JSON.
    pub fn from_json(text: &str) -> Result<Self> {
        Source { path: "scene".into(), text: text.into(), json: true }.parse()
    }

    /// The tree of its file, without the keys that are not set.
    pub fn to_json(&self) -> Result<serde_json::Value> {
        // By way of TOML, which leaves those out.
        let document =
            toml_edit::ser::to_document(self).map_err(|error| Error::Input(error.to_string()))?;
        toml_edit::de::from_document(document).map_err(|error| Error::Input(error.to_string()))
    }

    /// Writes the scene whole, as JSON if the name ends in `.json` and otherwise as TOML.
    ///
    /// A scene that was read from TOML and changed by [`set`](Self::set) keeps its comments and layout.
    /// If an included model was changed, or would not be found from there, its bodies are written out.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut file = WholeFile::create(path)?;
        self.write(&mut file, path)?;
        file.finish()
    }

    fn write(&self, file: &mut WholeFile, path: &Path) -> Result<()> {
        if let Some(energy) = self.energies.first() {
            refuse!("the energy `{}` is code, so this scene cannot be saved", energy.name);
        }
        let named =
            self.bodies.iter().flat_map(|body| body.all_shapes()).filter_map(|shape| shape.file());
        if let Some(lost) = named
            .filter(|file| self.carried.contains_key(*file))
            .map(|file| self.resolve(file))
            .find(|path| !path.exists())
        {
            refuse!(
                "{}: the scene came with this mesh, but a saved scene needs the file there",
                lost.display()
            );
        }
        let mut scene = self.clone();
        let folder = |file: &Path| std::path::absolute(file).ok()?.parent()?.canonicalize().ok();
        let shapes = self.bodies.iter().flat_map(|body| {
            let own =
                body.all_shapes().enumerate().map(|(index, shape)| (body.shape_key(index), shape));
            let visual = body
                .visual
                .iter()
                .enumerate()
                .map(|(index, part)| (format!("visual.{index}"), &part.shape));
            own.chain(visual).map(|(key, shape)| (format!("{}.{key}.file", body.name), shape))
        });
        for (key, shape) in shapes {
            if let Some(mesh) = shape.file()
                && let (Some(from), Some(to)) =
                    (folder(&self.resolve(Path::new("scene"))), folder(path))
                && let Some(moved) = pathdiff::diff_paths(from.join(mesh), &to)
                    .filter(|_| from != to && mesh.is_relative())
            {
                scene.set(&key, moved.to_string_lossy().as_ref())?;
            }
        }
        let fresh =
            toml_edit::ser::to_string_pretty(&scene).map_err(|error| file.failure(error))?;
        let text = if is_json(path) {
            format!("{:#}\n", scene.to_json()?)
        } else {
            scene
                .edited_source()
                .filter(|text| {
                    Source { path: path.into(), text: text.clone(), json: false }
                        .parse()
                        .is_ok_and(|read| read.same_as(&scene))
                })
                .unwrap_or(fresh)
        };
        file.write_all(text.as_bytes()).map_err(|error| file.failure(error))
    }

    fn edited_source(&self) -> Option<String> {
        let mut document: toml_edit::DocumentMut = self.source.as_ref()?.text.parse().ok()?;
        self.edits.iter().try_for_each(|edit| edit.apply(&mut document, 0))?;
        Some(document.to_string())
    }

    fn same_as(&self, other: &Self) -> bool {
        (self.units, &self.simulation, &self.contact, &self.bodies, &self.pairs, &self.joints)
            == (
                other.units,
                &other.simulation,
                &other.contact,
                &other.bodies,
                &other.pairs,
                &other.joints,
            )
    }

    /// A file that the scene names.
    pub(crate) fn resolve(&self, file: &Path) -> PathBuf {
        let path = self
            .source
            .as_ref()
            .and_then(|source| source.path.parent())
            .map_or(file.into(), |folder| folder.join(file));
        // Messages keep the short name for as long as that holds.
        let left =
            self.home.as_ref().filter(|home| std::env::current_dir().ok().as_ref() != Some(home));
        left.map_or(path.clone(), |home| home.join(path))
    }

    /// With relative file names that keep their meaning when the working directory changes.
    #[must_use]
    pub fn anchored(self) -> Self {
        Self { home: std::env::current_dir().ok(), ..self }
    }

    /// The error for a fault: its file and line, its path, and its cause.
    pub(super) fn report(&self, Fault { place, cause }: Fault) -> Error {
        let mut keys: Vec<&str> = place.split('.').collect();
        let index = keys.get(1).and_then(|key| key.parse::<usize>().ok());
        match (keys[0], index) {
            ("body", Some(index)) => drop(keys.splice(..2, [self.bodies[index].name.as_str()])),
            ("pair", Some(index)) => {
                drop(keys.splice(1..2, self.pairs[index].bodies.iter().map(String::as_str)))
            }
            ("joint", Some(index)) => keys[1] = &self.joints[index].name,
            _ => {}
        }
        let edited = self.edits.iter().any(|edit| place.starts_with(&edit.place));
        let origin = match &self.source {
            _ if let Some(origin) = self.included.origin_of(&place).filter(|_| !edited) => {
                format!("{origin}: ")
            }
            Some(source) if edited => format!("{}, as changed: ", source.path.display()),
            Some(source) => {
                source
                    .offset_of(&place)
                    .map_or(source.path.display().to_string(), |at| source.at(at))
                    + ": "
            }
            None => String::new(),
        };
        Error::Input(format!("{origin}`{}` {cause}", keys.join(".")))
    }
}
