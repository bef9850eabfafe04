//! Readers and writers of files that other programs share.

mod file;
mod mesh;
mod obj;
mod recording;
mod stl;
mod vtk;

pub use file::WholeFile;
pub(crate) use file::read_text;
pub(crate) use mesh::MeshFile;
pub(crate) use recording::{COLUMNS, as_text};
pub use recording::{Recording, Sample};
