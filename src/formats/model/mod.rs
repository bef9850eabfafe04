//! SDFormat and URDF, read into one description of links and joints, in SI units.
//!
//! Whatever a reader neither uses nor knows to have no effect on the motion is named in a note.

mod drake;
mod frames;
mod geometry;
mod reader;
mod resources;
mod sdf;
mod urdf;
mod xml;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use nalgebra::{Isometry3, Matrix3, Vector3};

use crate::dynamics::JointKind;
use crate::energy::MaterialModel;
use crate::error::Result;

pub type Placement = Isometry3<f64>;

/// The links and joints of a file. All placements are in the file's world, with each joint at zero.
#[derive(Debug, Default)]
pub struct ModelFile {
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    /// Of the outermost model.
    pub placement: Placement,
    /// Every named frame: of links, joints, inner models, and those that the file adds.
    pub frames: IndexMap<String, Placement>,
    pub gravity: Option<[f64; 3]>,
    /// Pairs of links that pass through each other.
    pub apart: Vec<[usize; 2]>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Link {
    /// With the names of the inner models that it is in, as in `arm::hand`.
    pub name: String,
    /// `file:line`.
    pub place: String,
    pub placement: Placement,
    pub fixed: bool,
    /// Whether gravity leaves it alone.
    pub weightless: bool,
    /// The model whose links it passes through, if that has no collisions with itself.
    pub group: Option<String>,
    /// The same for links that the file welds together.
    pub whole: usize,
    pub mass: Mass,
    pub collisions: Vec<Collision>,
    pub visuals: Vec<Visual>,
    pub deformable: Option<Deformable>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Mass {
    #[default]
    None,
    /// Of its collision shapes.
    Density(f64),
    /// This mass, spread evenly over those.
    Uniform(f64),
    /// The inertia is about the centre, and both are in the link's frame.
    Given { mass: f64, centre: Vector3<f64>, inertia: Matrix3<f64> },
}

#[derive(Clone, Debug)]
pub enum Geometry {
    Plane,
    Box([f64; 3]),
    Sphere(f64),
    Ellipsoid([f64; 3]),
    /// Each with its radius and its length.
    Cylinder([f64; 2]),
    Capsule([f64; 2]),
    Cone([f64; 2]),
    Mesh {
        file: PathBuf,
        scale: [f64; 3],
        convex: bool,
    },
}

/// A geometry in its link's frame.
#[derive(Clone, Debug)]
pub struct Solid {
    pub geometry: Geometry,
    pub placement: Placement,
}

#[derive(Clone, Debug)]
pub struct Collision {
    pub solid: Solid,
    pub contact: Contact,
}

#[derive(Clone, Debug)]
pub struct Visual {
    pub solid: Solid,
    pub color: Option<[f64; 4]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contact {
    /// None if it is not hydroelastic.
    pub compliant: Option<bool>,
    pub modulus: Option<f64>,
    pub slab_thickness: Option<f64>,
    pub stiffness: Option<f64>,
    pub dissipation: Option<f64>,
    pub friction: Option<f64>,
    pub static_friction: Option<f64>,
}

impl Contact {
    /// Gazebo takes the lesser of two frictions, so a ground with this much or more leaves it to what is on it.
    pub const NO_LIMIT: f64 = 10.0;
}

#[derive(Clone, Copy, Debug)]
pub struct Deformable {
    pub model: MaterialModel,
    pub young: f64,
    pub poisson: f64,
    pub density: f64,
    pub damping: f64,
}

#[derive(Clone, Debug)]
pub struct Joint {
    pub name: String,
    pub place: String,
    pub kind: JointKind,
    /// None for the world.
    pub parent: Option<usize>,
    pub child: usize,
    pub anchor: Vector3<f64>,
    pub axis: Axis,
    /// Its coordinate at the start, once the model is posed.
    pub start: Option<f64>,
}

/// A joint's direction, and what acts on its motion.
#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    pub direction: Vector3<f64>,
    pub limits: Option<[f64; 2]>,
    pub damping: Option<f64>,
    pub friction: Option<f64>,
    /// The most that a motor exerts. Zero or less is no limit.
    pub effort: Option<f64>,
    /// The stiffness, and the coordinate at which it is slack.
    pub spring: Option<[f64; 2]>,
}

impl ModelFile {
    /// Whether a file's name is that of an SDFormat or URDF file.
    pub fn is_model_name(path: &Path) -> bool {
        ["sdf", "world", "urdf", "xacro", "xml"]
            .iter()
            .any(|ending| super::has_ending(path, ending))
    }

    /// Reads either format. `packages` gives the folders of `package://` and `model://` names.
    pub fn read(path: &Path, packages: &IndexMap<String, PathBuf>) -> Result<Self> {
        reader::Reader::new(packages).read(path)
    }
}
