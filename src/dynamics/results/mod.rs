//! What is read from a simulation: states, contacts, the ledger, extremes and advice.

pub mod advice;
pub mod contacts;
pub mod joint_states;
pub mod ledger;
pub mod observe;
pub mod probe;
pub mod record;
