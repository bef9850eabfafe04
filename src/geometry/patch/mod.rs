//! The patch of two solids with pressure fields: where their pressures are equal, or a rigid
//! surface inside a compliant solid.
//!
//! Both fields are affine in each cell, so the patch is made of flat convex *tiles*, each cut from a
//! plane by the walls of two cells. `search` finds the tiles by walking from one to the next.

mod across;
mod energy;
mod first_tile;
mod neighbourhood;
mod polygon;
mod search;
mod thin;
mod tile;

pub use polygon::{Chart, Corner, Line, Polygon};
pub use search::{Clue, Patch};
pub use thin::bearing;
pub use tile::{Overlap, Solid, Tile};
