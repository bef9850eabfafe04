//! Readers and writers of files that other programs share.

mod file;
mod mesh;
mod recording;
mod sheet;

pub use file::WholeFile;
pub(crate) use file::read_text;
pub use mesh::MeshFile;
pub(crate) use recording::{COLUMNS, Timetable, csv_files};
pub use recording::{Recording, Sample};
pub(crate) use sheet::{Sheet, as_text};
