//! Finds the values of scene paths that explain measurements, and how well those determine them.
//!
//! A [`Calibration`] names the paths. Each [`Experiment`] is a scene with what was measured of it:
//! recordings, a press's curve, restitutions, or residuals of your own. The result is a [`Fitted`].

mod calibration;
mod comparison;
mod data;
mod fitted;
mod remote;
mod solve;

pub use calibration::Calibration;
pub use comparison::{Comparison, Curve, Plot};
pub use data::{
    Experiment, Impact, ImpactTarget, Measurement, Restitution, Rollout, measure_impact,
};
pub use fitted::{Fitted, Misfit};
pub use remote::{Courier, Worker};
pub use solve::{Fit, TrajectoryErrors, evaluate};
