//! Readers and writers of files that other programs share.

mod file;
mod mesh;
mod obj;
mod recording;
mod sheet;
mod stl;
mod vtk;

pub use file::WholeFile;
pub(crate) use file::read_text;
pub(crate) use mesh::MeshFile;
pub(crate) use recording::{COLUMNS, Timetable, csv_files};
pub use recording::{Recording, Sample};
pub(crate) use sheet::{Sheet, as_text};
