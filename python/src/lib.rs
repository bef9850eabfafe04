//! The compiled part of the Python package. It passes calls on to the crate, with numbers in arrays
//! and trees in JSON. `osculate/_native.pyi` lists its names, and the package's modules wrap them.

#![forbid(unsafe_code)]

mod batch;
mod convert;
mod energy;
mod fit;
mod log;
mod reports;
mod scene;
mod simulation;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::batch::{batch, check_paths};
    #[pymodule_export]
    use crate::energy::Energies;
    #[pymodule_export]
    use crate::fit::{Experiment, Worker, calibrate};
    #[pymodule_export]
    use crate::reports::{check_file, check_scene, main, mend, probe, write};
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::simulation::{Simulation, State};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
