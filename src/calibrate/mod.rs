//! Finds the values of scene paths that give a restitution, or that best follow recordings.
//!
//! Both are least-squares fits by Levenberg-Marquardt on argmin, with exact sensitivities.

mod fit;
mod impact;
mod least_squares;
mod restitution;
mod trajectory;

pub use fit::{Calibration, Fit, Fitted};
pub use impact::{Impact, measure_impact};
pub use restitution::{ImpactTarget, Restitution};
pub use trajectory::{TrajectoryErrors, evaluate};
