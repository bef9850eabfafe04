//! What exporters leave in a mesh: how it is found, and how it is mended.

mod edges;
mod elements;
mod gaps;
mod holes;
mod orient;

pub use edges::{Edges, without_repeats};
pub use elements::{inverted, is_sliver, is_thin, repeated, signed_volume, uneven};
pub use gaps::{split_at_junctions, stitch};
pub use holes::small_holes;
pub use orient::{enclosed_volume, orient};
