//! Numbers and small linear algebra.
//!
//! Every formula of the simulator is written once, over [`Scalar`]. It then runs on `f64`, on dual
//! numbers for derivatives, and on SIMD lanes for speed.

mod affine;
mod dual;
mod halves;
mod hessian;
mod lanes;
mod link;
mod matrix;
mod mesh_blocks;
mod narrow;
mod rotation;
mod scalar;
mod sets;
mod vector;

pub(crate) use affine::Affine;
pub use dual::{Dual, TANGENTS};
pub(crate) use halves::{among_threads, in_halves};
pub use hessian::Hessian;
pub(crate) use lanes::{LANES, Lanes, vectorised, whole};
pub(crate) use link::{Attachment, Link, NO_NODE};
pub use matrix::Mat3;
pub(crate) use mesh_blocks::{Block, MeshBlocks};
pub(crate) use narrow::Narrow;
pub(crate) use rotation::Pose;
pub use rotation::Quat;
pub use scalar::{Real, Scalar};
pub(crate) use sets::DisjointSets;
pub use vector::Vec3;
