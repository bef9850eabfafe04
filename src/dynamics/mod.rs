//! From a `model` and a `state` to the next state, with its sensitivities.
//!
//! `collision` finds the touches. A `stage` is one backward-Euler minimisation over them, island by island.
//! `stepping` makes steps of stages, `results` reads the outcome, and a `simulation` holds it all.

mod collision;
mod model;
mod results;
mod simulation;
mod stage;
mod state;
mod stepping;

pub(crate) use model::joints::{DriveParameters, JointLayout, JointMemory, JointParameters};
pub use model::joints::{JointId, JointKind};
pub use model::markers::MarkerId;
pub(crate) use model::markers::{MarkerLayout, MarkerParameters};
pub(crate) use model::parameters::{BodyParameters, Parameters, SoftParameters, Waypoint};
pub use model::units::{ForceUnit, LengthUnit, MassUnit, TimeUnit, Units};
pub use model::{Analysis, BodyId, BodyKind, Concern, Integrator, Model};
pub(crate) use model::{Custom, Layout, Settings, UNCROWDED};
pub use results::advice::CoarseImpact;
pub use results::contacts::{Contact, PatchPolygon};
pub use results::joint_states::JointState;
pub use results::ledger::Ledger;
pub use results::observe::BodyState;
pub use results::probe::Probe;
pub(crate) use results::probe::Separation;
pub use results::record::{PairRecord, Statistics};
pub use simulation::Simulation;
pub(crate) use state::Motion;
pub use state::State;
pub(crate) use stepping::start::BodyStart;
