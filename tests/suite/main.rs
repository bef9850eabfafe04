//! The whole product against closed forms, published values and finite differences.

mod batches;
mod calibration;
mod checks;
#[cfg(feature = "cli")]
mod command_line;
mod common;
mod drives;
mod finite_differences;
mod fits;
mod friction;
mod gradients;
mod hydroelastic;
mod impacts;
mod input;
mod integrators;
mod joints;
mod laws;
mod ledger;
mod materials;
mod mesh_files;
mod mesh_formats;
mod mesh_writers;
mod mesher;
mod meshes;
mod models;
mod patches;
mod penalty;
mod robustness;
mod shapes;
mod soft;
mod soft_contact;
mod solids;
mod statics;
mod stress;
mod units;
