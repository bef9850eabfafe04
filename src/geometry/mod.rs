//! Shapes and meshes, and where two of them meet: at `points`, in a `patch`, or by `samples` of
//! one against the `distance` of the other.
//!
//! Plain `f64` code chooses the features or the cells that meet. Their geometry is then one formula
//! over any real scalar, which is how it gets derivatives.

mod ball_tree;
mod boundary;
mod bounds;
mod distance;
mod mass;
mod mesh;
mod mesher;
pub mod patch;
mod points;
mod polyhedron;
pub mod repair;
mod samples;
mod separation;
mod shape;
mod soft_skin;
mod tree;

pub use boundary::Boundary;
pub use bounds::Bounds;
pub use distance::{DistanceFunction, Field, MeshDistance, Skin, nearest_on_triangle};
pub use mass::Distribution;
pub use mesh::{Mesh, Simplex};
pub use mesher::tetrahedra;
pub use points::{Feature, Proximity, collide, vertex_feature};
pub use polyhedron::Polyhedron;
pub use samples::{Clusters, QUADRATURE, Samples, SurfacePoint};
pub use shape::{Kind, Part, Placed, Shape};
pub use soft_skin::{PlacedSkin, SoftSkin};
pub use tree::BoundsTree;
