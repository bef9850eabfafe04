//! From a model and a state to the next state, with its sensitivities.
//!
//! A *stage* is one backward-Euler minimisation: `collision` finds the touches, `islands` groups
//! the bodies, `terms` builds each island's energies, and `island` solves them and pushes
//! derivatives through. A fixed step is one stage; an error-controlled step (`controlled`) is two.

mod broad_phase;
mod clocks;
mod collision;
mod contacts;
mod controlled;
#[cfg(test)]
mod derivative_tests;
mod impacts;
mod island;
mod islands;
mod linking;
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
mod tangents;
mod terms;

pub use contacts::{Contact, PatchPolygon};
pub use model::{BodyId, BodyKind, Model};
pub(crate) use model::{Custom, Layout, Settings, UNCROWDED};
pub use observe::BodyState;
pub(crate) use parameters::{BodyParameters, Parameters, SoftParameters, Waypoint};
pub use probe::Probe;
pub(crate) use probe::Separation;
pub use record::{PairRecord, Statistics};
pub use simulation::Simulation;
pub(crate) use state::Motion;
pub use state::State;
