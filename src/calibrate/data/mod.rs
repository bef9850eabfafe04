//! What was measured, and its differences from a simulation.

mod curve;
mod custom;
mod experiment;
mod impact;
mod measurement;
mod residuals;
mod restitution;
mod shooting;
mod start;
mod take;

pub use custom::Rollout;
pub use experiment::Experiment;
pub(super) use impact::resolved;
pub use impact::{Impact, measure_impact};
pub use measurement::Measurement;
pub(super) use residuals::{Entry, Residuals};
pub(super) use restitution::Impacts;
pub use restitution::{ImpactTarget, Restitution};
pub(super) use shooting::Window;
pub(super) use start::Estimated;
pub(super) use take::{Channel, Kind, Subject, Take, orientation};
