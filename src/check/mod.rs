//! Looks a mesh or a scene over for what would spoil a simulation, and mends meshes.
//!
//! ```
//! use osculate::check::{Checked, Kind};
//! use osculate::formats::MeshFile;
//!
//! // A tetrahedron that lacks a face.
//! let text = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
//! let checked = Checked::mesh(MeshFile::parse(text, "cup.obj".as_ref())?, "cup");
//! assert_eq!((checked.defects[0].kind, checked.defects[0].count), (Kind::OpenEdge, 3));
//! # Ok::<(), osculate::Error>(())
//! ```

mod finding;
mod mend;
mod mesh;
mod plausible;
mod scene;
mod simulation;

use std::path::Path;

pub use finding::{Finding, Kind};
pub use mend::mended;
use serde::Serialize;

use crate::dynamics::Simulation;
use crate::error::Result;
use crate::formats::MeshFile;
use crate::scene::{Scene, Surface};

/// What a check found. It serialises to the JSON of `check --json`, and displays as its text.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// What was checked.
    pub subject: String,
    /// The faults of meshes.
    pub defects: Vec<Finding>,
    /// All else that may not be what its author meant.
    pub warnings: Vec<Finding>,
    /// Of a lone mesh, in its own units, once it is mended. An open surface has none.
    pub volume: Option<f64>,
    /// How much there was to check, in words.
    #[serde(skip)]
    pub(crate) size: String,
    #[serde(skip)]
    pub(crate) shown: Shown,
}

/// What the findings' places are on.
#[derive(Debug)]
pub(crate) enum Shown {
    Mesh(Surface),
    Scene(Box<(Scene, Simulation)>),
}

impl Checked {
    /// Checks a mesh file, a scene file or an SDFormat or URDF model, by the ending of its name.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        match MeshFile::is_mesh_name(path) {
            true => Ok(Self::mesh(MeshFile::read(path)?, &name)),
            false => Self::scene(&Scene::load(path)?, &name),
        }
    }
}
