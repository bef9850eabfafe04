//! Results for people and for programs: the summary of a run, and CSV tables.

mod summary;
mod table;
mod text;

pub use summary::Summary;
pub use table::{EnergyTable, PatchTable, ProbeTable, StressTable, Trajectory};
pub use text::rounded;
