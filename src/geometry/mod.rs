//! Shapes and meshes, and where two of them come closest.
//!
//! Plain `f64` code chooses the [`Feature`]s at which shapes may touch. A feature's point, normal
//! and depth are then one formula over any real scalar, which is how they get derivatives.

mod bounds;
mod boxes;
mod collide;
mod feature;
mod mesh;
mod shape;

pub use bounds::{Bounds, BoundsTree};
pub use collide::{collide, vertex_feature};
pub use feature::{Feature, Placed, Proximity};
pub use mesh::{Mesh, Simplex};
pub use shape::Shape;
