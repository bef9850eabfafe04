//! Results for people and for programs: the summary of a run or a fit, and CSV tables.

mod fit;
mod summary;
mod sweep;
mod table;
mod text;

pub use summary::Summary;
pub use sweep::{SweepRow, SweepTable};
pub use table::{EnergyTable, PatchTable, ProbeTable, StressTable, Trajectory};
pub use text::rounded;
