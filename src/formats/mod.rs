//! Readers and writers of files that other programs share.

mod file;
mod grid;
mod mesh;
pub(crate) mod model;
mod number;
mod recording;
mod sheet;
mod whole_file;

pub(crate) use file::{has_ending, read_bytes, read_text};
pub(crate) use grid::{Array, Grid};
pub use mesh::MeshFile;
pub(crate) use model::ModelFile;
pub use number::rounded;
pub(crate) use number::{point_text, to_digits};
pub(crate) use recording::{COLUMNS, Timetable, csv_files};
pub use recording::{Recording, Sample};
pub(crate) use sheet::{Sheet, as_text};
pub use whole_file::WholeFile;
pub(crate) use whole_file::{Draft, unwritten};
