//! A scene as bytes that hold its mesh files too, for another process or machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::include::Included;
use super::source::Source;
use super::{Scene, Shape};
use crate::error::{Error, Result, refuse};
use crate::formats::{MeshFile, read_bytes};

const VERSION: u32 = 1;

/// The contents of the mesh files that came with a scene, by its names for them.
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
    pub(super) fn read_mesh(&self, file: &Path) -> Result<MeshFile> {
        let path = self.resolve(file);
        self.carried
            .get(file)
            .map_or_else(|| MeshFile::read(&path), |bytes| MeshFile::parse(bytes, &path))
    }

    /// The mesh and model files that the scene names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let shapes = self
            .bodies
            .iter()
            .flat_map(|body| body.all_shapes().chain(body.visual.iter().map(|part| &part.shape)));
        shapes
            .filter_map(Shape::file)
            .map(|file| self.resolve(file))
            .chain(self.included.files.iter().cloned())
    }

    /// Reads a mesh file into the scene, so that it is packed with it even if no shape names it yet.
    pub fn carry(&mut self, file: &Path) -> Result<()> {
        if !self.carried.contains_key(file) {
            let bytes = read_bytes(&self.resolve(file))?;
            Arc::make_mut(&mut self.carried).insert(file.into(), bytes.into());
        }
        Ok(())
    }

    /// The scene with its mesh files, as bytes. [`unpack`](Self::unpack) needs nothing else.
    pub fn pack(&self) -> Result<Vec<u8>> {
        if !self.energies.is_empty() || !self.distances.is_empty() {
            refuse!("an energy or a distance of your own is code, so this scene cannot be packed");
        }
        let mut whole = self.clone();
        for body in &self.bodies {
            body.all_shapes().filter_map(Shape::file).try_for_each(|file| whole.carry(file))?;
            // A visual that cannot be read is only left out of pages.
            body.visual
                .iter()
                .filter_map(|part| part.shape.file())
                .for_each(|file| _ = whole.carry(file));
        }
        let files = Arc::unwrap_or_clone(std::mem::take(&mut whole.carried));
        let (source, edited) = (
            self.source.as_deref().cloned(),
            self.edits.iter().map(|edit| edit.place.clone()).collect(),
        );
        encode(&(
            VERSION,
            Packed { scene: whole, source, edited, included: self.included.clone(), files },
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
