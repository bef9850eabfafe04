//! From a model and a state to the next state, with its sensitivities.
//!
//! A *stage* is one backward-Euler minimisation: `collision` finds the touches, `islands` groups
//! the bodies, `terms` builds each island's energies, and `island` solves them and pushes
//! derivatives through. `stepper` makes steps of stages; `fixed`, `controlled` and `statics` choose the steps.

mod advice;
mod broad_phase;
mod clocks;
mod collision;
mod constraints;
mod contacts;
mod controlled;
#[cfg(test)]
mod derivative_tests;
mod distances;
mod fixed;
mod impacts;
mod island;
mod islands;
mod joint_rows;
mod joint_states;
mod joints;
mod ledger;
mod linking;
mod markers;
mod model;
mod observe;
mod pair_search;
mod parameters;
mod passes;
mod patches;
mod probe;
mod record;
mod rest;
mod samples;
mod simulation;
mod sites;
mod stage;
mod start;
mod state;
mod statics;
mod stepper;
mod tangents;
mod terms;
mod units;

pub use advice::CoarseImpact;
pub use contacts::{Contact, PatchPolygon};
pub use joint_states::JointState;
pub(crate) use joints::{DriveParameters, JointLayout, JointMemory, JointParameters};
pub use joints::{JointId, JointKind};
pub use ledger::Ledger;
pub use markers::MarkerId;
pub(crate) use markers::{MarkerLayout, MarkerParameters};
pub use model::{Analysis, BodyId, BodyKind, Concern, Integrator, Model};
pub(crate) use model::{Custom, Layout, Settings, UNCROWDED};
pub use observe::BodyState;
pub(crate) use parameters::{BodyParameters, Parameters, SoftParameters, Waypoint};
pub use probe::Probe;
pub(crate) use probe::Separation;
pub use record::{PairRecord, Statistics};
pub use simulation::Simulation;
pub(crate) use start::BodyStart;
pub(crate) use state::Motion;
pub use state::State;
pub use units::{ForceUnit, LengthUnit, MassUnit, TimeUnit, Units};
