//! The tables `shape` and `shapes` of a body, and builders for them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::settings::Numbers;

/// A body's geometry, centred on its frame. "Up" is z in space and y in the plane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Shape {
    /// The half-space below the frame's origin.
    Plane {},
    /// A ball, or in the plane a disk.
    Sphere {
        /// In metres.
        radius: f64,
    },
    /// A cuboid, or in the plane a rectangle.
    Box {
        /// The full edge lengths.
        size: Numbers,
        /// How many cells a soft body has along each edge. 4 by default.
        cells: Option<Vec<usize>>,
    },
    /// An upright cylinder with round ends.
    Capsule {
        /// In metres.
        radius: f64,
        /// Of the straight part.
        length: f64,
    },
    /// An upright cylinder.
    Cylinder {
        /// In metres.
        radius: f64,
        /// From end to end.
        length: f64,
    },
    /// A ball that is stretched along its axes.
    Ellipsoid {
        /// Along x, y and z.
        radii: Numbers,
    },
    /// An upright cone with its tip cut off.
    Frustum {
        /// At the bottom and at the top. One may be zero.
        radii: [f64; 2],
        /// From end to end.
        length: f64,
    },
    /// The convex hull of some points. It keeps their origin.
    Convex {
        /// A mesh file, relative to the scene's file.
        file: Option<PathBuf>,
        /// In place of a file: the points.
        vertices: Option<Vec<Numbers>>,
        /// Multiplies all coordinates. 1 by default.
        scale: Option<f64>,
    },
    /// Lone points, which are samples of `penalty` contact and nothing else.
    Points {
        /// In the body's frame, whose origin is its centre of mass.
        vertices: Vec<Numbers>,
    },
    /// A line, which gives samples to `penalty` contact and nothing else.
    Polyline {
        /// In order, in the body's frame, whose origin is its centre of mass.
        vertices: Vec<Numbers>,
    },
    /// Stands in for the `shape` of a body that has `shapes`.
    #[default]
    #[serde(skip)]
    Parts,
    /// A surface of triangles, or tetrahedra, or in the plane a soft body's triangles. It keeps their origin.
    Mesh {
        /// A mesh file, relative to the scene's file.
        file: Option<PathBuf>,
        /// In place of a file: the vertices.
        vertices: Option<Vec<Numbers>>,
        /// And the vertices of each element, counted from 0.
        elements: Option<Vec<Vec<u32>>>,
        /// Multiplies all coordinates. 1 by default.
        scale: Option<f64>,
    },
}

impl Shape {
    /// The half-space below the frame's origin.
    pub fn plane() -> Self {
        Self::Plane {}
    }

    /// A ball or a disk.
    pub fn sphere(radius: f64) -> Self {
        Self::Sphere { radius }
    }

    /// A box with these full edge lengths.
    pub fn cuboid(size: impl Into<Numbers>) -> Self {
        Self::Box { size: size.into(), cells: None }
    }

    /// A box that a soft body divides into this many cells.
    pub fn grid<const N: usize>(size: [f64; N], cells: [usize; N]) -> Self {
        Self::Box { size: size.into(), cells: Some(cells.to_vec()) }
    }

    /// An upright capsule whose straight part has this length.
    pub fn capsule(radius: f64, length: f64) -> Self {
        Self::Capsule { radius, length }
    }

    /// An upright cylinder.
    pub fn cylinder(radius: f64, length: f64) -> Self {
        Self::Cylinder { radius, length }
    }

    /// An ellipsoid with these radii along x, y and z.
    pub fn ellipsoid(radii: [f64; 3]) -> Self {
        Self::Ellipsoid { radii: radii.into() }
    }

    /// An upright frustum with these radii at the bottom and at the top.
    pub fn frustum(radii: [f64; 2], length: f64) -> Self {
        Self::Frustum { radii, length }
    }

    /// The convex hull of some points.
    pub fn convex(points: &[[f64; 3]]) -> Self {
        Self::Convex {
            file: None,
            vertices: Some(points.iter().map(|point| (*point).into()).collect()),
            scale: None,
        }
    }

    /// The convex hull of a mesh file.
    pub fn convex_file(file: impl Into<PathBuf>) -> Self {
        Self::Convex { file: Some(file.into()), vertices: None, scale: None }
    }

    /// Lone points.
    pub fn points(points: &[[f64; 3]]) -> Self {
        Self::Points { vertices: points.iter().map(|point| (*point).into()).collect() }
    }

    /// A line through some points.
    pub fn polyline(points: &[[f64; 3]]) -> Self {
        Self::Polyline { vertices: points.iter().map(|point| (*point).into()).collect() }
    }

    pub(super) fn is_cloud(&self) -> bool {
        matches!(self, Self::Points { .. } | Self::Polyline { .. })
    }

    /// This shape as a part of a body, at a position in the body's frame.
    pub fn at(self, position: impl Into<Numbers>) -> Part {
        Part { shape: self, position: Some(position.into()), orientation: None, color: None }
    }

    pub(crate) fn scale(&self) -> f64 {
        match self {
            Self::Mesh { scale, .. } | Self::Convex { scale, .. } => scale.unwrap_or(1.0),
            _ => 1.0,
        }
    }

    /// The file that it is read from, if any.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::Mesh { file, .. } | Self::Convex { file, .. } => file.as_deref(),
            _ => None,
        }
    }

    pub(super) fn is_simple(&self) -> bool {
        matches!(
            self,
            Self::Plane {} | Self::Sphere { .. } | Self::Capsule { .. } | Self::Box { .. }
        )
    }

    pub(super) fn is_parts(&self) -> bool {
        *self == Self::Parts
    }

    /// The mesh of an OBJ, STL, PLY, VTK or Gmsh file.
    pub fn mesh_file(file: impl Into<PathBuf>) -> Self {
        Self::Mesh { file: Some(file.into()), vertices: None, elements: None, scale: None }
    }

    /// Triangles or tetrahedra, each as its vertices counted from 0.
    pub fn mesh<const N: usize, const K: usize>(
        vertices: &[[f64; N]],
        elements: &[[u32; K]],
    ) -> Self {
        Self::Mesh {
            file: None,
            vertices: Some(vertices.iter().map(|vertex| (*vertex).into()).collect()),
            elements: Some(elements.iter().map(|element| element.to_vec()).collect()),
            scale: None,
        }
    }
}

/// One of the shapes of a body that has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Part {
    /// Its keys stand beside the others.
    #[serde(flatten)]
    pub shape: Shape,
    /// Of the shape's frame, in the body's.
    pub position: Option<Numbers>,
    /// A quaternion, or in the plane an angle.
    pub orientation: Option<Numbers>,
    /// Its colour in pages, in place of the body's.
    pub color: Option<Numbers>,
}

impl Part {
    /// With this orientation in the body's frame.
    #[must_use]
    pub fn orientation(self, orientation: impl Into<Numbers>) -> Self {
        Self { orientation: Some(orientation.into()), ..self }
    }
}
