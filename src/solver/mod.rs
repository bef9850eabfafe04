//! Minimises a sum of energies, and differentiates the minimiser. It knows no model.

mod body_blocks;
mod body_factor;
mod couplings;
mod factor;
mod krylov;
mod line_search;
mod linear;
mod newton;
mod norm;
mod pattern;
mod pivot;
mod ssor;

pub use krylov::dot;
pub use linear::{Method, Unknowns};
pub use newton::{Newton, Problem};
pub use norm::Norm;
