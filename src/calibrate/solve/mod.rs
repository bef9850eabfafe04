//! The search for the values that explain the data, and how sure they are.

mod coordinate;
mod errors;
mod least_squares;
mod noise;
mod order;
mod problem;
mod search;
mod squares;
mod survey;
mod uncertainty;
mod windows;

pub(super) use coordinate::Coordinate;
pub use coordinate::Fit;
pub use errors::{TrajectoryErrors, evaluate};
pub(super) use order::Order;
pub(super) use problem::{Problem, Solution, Watch};
pub(super) use search::Search;
pub(super) use uncertainty::Uncertainty;
