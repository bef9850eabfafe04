//! Readers and writers of files that other programs share.

mod file;
mod obj;
mod recording;

pub use file::WholeFile;
pub(crate) use file::read_text;
pub(crate) use obj::read_planar_mesh;
pub(crate) use recording::{COLUMNS, as_text};
pub use recording::{Recording, Sample};
