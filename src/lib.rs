//! A differentiable contact simulator for rigid and soft bodies.
//!
//! Describe a [`Scene`], in Rust or in a file, and run a [`Simulation`] of it. Name any of the
//! scene's numbers to get sensitivities to them, or let [`calibrate`] fit them.
//!
//! ```
//! use osculate::{Body, Scene, Shape};
//!
//! let mut scene = Scene::new(0.5);
//! scene.contact.dissipation = Some(0.1);
//! scene.add(Body::fixed("floor", Shape::plane()));
//! let ball = scene.add(Body::rigid("ball", Shape::sphere(0.05)).position([0.0, 0.0, 0.55]));
//!
//! let mut simulation = scene.simulate_with(&["contact.dissipation"])?;
//! simulation.run()?;
//!
//! // The ball is on its way up, and more dissipation would leave it lower.
//! assert!(simulation.body(ball).velocity.z > 0.0);
//! assert!(simulation.sensitivity(ball, "contact.dissipation")?.position.z < 0.0);
//! # Ok::<(), osculate::Error>(())
//! ```
//!
//! Each module uses only those before it: [`math`], `geometry`, [`energy`], `solver`, [`contact`],
//! `dynamics`, [`formats`], [`scene`], [`check`], [`batch`], [`calibrate`] and [`report`].

#![warn(missing_docs)]
#![forbid(unsafe_code)]

pub mod batch;
pub mod calibrate;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod contact;
mod dynamics;
pub mod energy;
mod error;
pub mod formats;
mod geometry;
pub mod math;
pub mod report;
pub mod scene;
mod solver;

pub use dynamics::{
    BodyId, BodyKind, BodyState, CoarseImpact, Contact, JointId, JointKind, JointState, Ledger,
    MarkerId, Model, PairRecord, PatchPolygon, Probe, Simulation, State, Statistics,
};
pub use energy::{MaterialModel, Potential};
pub use error::{Error, Result};
pub use math::{Mat3, Quat, Real, Scalar, Vec3};
pub use scene::{
    Attach, Body, ContactModel, ContactParams, ContactSettings, CustomEnergy, Drive, Include,
    Joint, Keyframe, Lock, Marker, Material, Pair, Part, Pin, Point, Scene, Shape, Units,
};

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
