//! Results for people and for programs: summaries, CSV tables, HTML pages and VTK series.

mod check;
mod fit;
mod html;
mod listing;
mod recorder;
mod series;
mod summary;
mod sweep;
mod table;
mod text;

pub use html::{Page, Playback};
pub use recorder::{Recorder, record, record_until};
pub use series::VtkSeries;
pub use summary::Summary;
pub use sweep::{SweepRow, SweepTable};
pub use table::{EnergyTable, PatchTable, ProbeTable, StressTable, Trajectory};

pub use crate::formats::rounded;
