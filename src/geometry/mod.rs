//! Shapes and meshes, and where two of them meet: at `points`, or in a `patch`.
//!
//! Plain `f64` code chooses the features or the cells that meet. Their geometry is then one formula
//! over any real scalar, which is how it gets derivatives.

mod boundary;
mod bounds;
mod mass;
mod mesh;
pub mod patch;
mod points;
mod polyhedron;
mod repair;
mod separation;
mod shape;

pub use boundary::Boundary;
pub use bounds::{Bounds, BoundsTree};
pub use mass::Distribution;
pub use mesh::{Mesh, Simplex};
pub use points::{Feature, Proximity, collide, vertex_feature};
pub use polyhedron::Polyhedron;
pub use shape::{Kind, Part, Placed, Shape};
