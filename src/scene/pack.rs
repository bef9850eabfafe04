//! A scene as bytes that hold its mesh files too, for another process or machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Scene;
use super::include::Included;
use super::source::Source;
use crate::error::{Error, Result, refuse};
use crate::formats::{MeshFile, read_bytes};

const VERSION: u32 = 1;

/// The contents of the mesh files that came with a scene, by the paths that it gives them.
pub type Carried = Arc<IndexMap<PathBuf, ByteBuf>>;

#[derive(Serialize, Deserialize)]
struct Packed {
    /// With the keys of a scene file.
    scene: Scene,
    source: Option<Source>,
    /// Where it no longer is as in its source.
    edited: Vec<String>,
    included: Included,
    files: IndexMap<PathBuf, ByteBuf>,
}

/// MessagePack, with the names of fields.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value)
        .map_err(|error| Error::Input(format!("this cannot be sent: {error}")))
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|error| {
        Error::Input(format!("the data is corrupt, or from a later version of osculate: {error}"))
    })
}

impl Scene {
    /// A mesh file that the scene names.
    pub(super) fn read_mesh(&self, path: &Path) -> Result<MeshFile> {
        self.carried
            .get(path)
            .map_or_else(|| MeshFile::read(path), |bytes| MeshFile::parse(bytes, path))
    }

    /// The scene with its mesh files, as bytes. [`unpack`](Self::unpack) needs nothing else.
    pub fn pack(&self) -> Result<Vec<u8>> {
        if !self.energies.is_empty() || !self.distances.is_empty() {
            refuse!("an energy or a distance of your own is code, so this scene cannot be packed");
        }
        let mut files = IndexMap::new();
        let shapes = self.bodies.iter().flat_map(|body| {
            body.all_shapes()
                .map(|shape| (shape, true))
                .chain(body.visual.iter().map(|part| (&part.shape, false)))
        });
        for (path, is_needed) in
            shapes.filter_map(|(shape, is_needed)| Some((self.resolve(shape.file()?), is_needed)))
        {
            if !files.contains_key(&path) {
                match self
                    .carried
                    .get(&path)
                    .cloned()
                    .map_or_else(|| read_bytes(&path).map(ByteBuf::from), Ok)
                {
                    Err(_) if !is_needed => {}
                    bytes => _ = files.insert(path, bytes?),
                }
            }
        }
        let (source, edited) = (
            self.source.as_deref().cloned(),
            self.edits.iter().map(|edit| edit.place.clone()).collect(),
        );
        encode(&(
            VERSION,
            Packed { scene: self.clone(), source, edited, included: self.included.clone(), files },
        ))
    }

    /// A scene that was [packed](Self::pack). It takes its meshes from the bytes, and not from the disk.
    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let (version, Packed { scene, source, edited, included, files }): (u32, _) = decode(bytes)?;
        if version > VERSION {
            refuse!("the scene was packed by a later version of osculate");
        }
        let edits = edited.into_iter().map(super::edit::Edit::unknown).collect();
        Ok(Self {
            source: source.map(Arc::new),
            edits,
            included,
            carried: Arc::new(files),
            ..scene
        })
    }
}
