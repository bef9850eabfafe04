//! Pages, checks, probes and the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use osculate::check::{Checked, mended};
use osculate::formats::{MeshFile, WholeFile};
use osculate::report::{Page, ProbeTable};
use pyo3::prelude::*;

use crate::convert::{Array, Result, json, rows, vector};
use crate::scene::Scene;
use crate::threads::{here, interruptible};

/// Writes a file whole, or not at all.
#[pyfunction]
pub fn write(path: PathBuf, text: &str) -> Result<()> {
    Ok(WholeFile::create(&path)?.fill(|out| out.write_all(text.as_bytes()))?)
}

/// As JSON, as text and as a page.
fn described(
    py: Python,
    check: impl FnOnce() -> osculate::Result<Checked> + Send,
) -> Result<(String, String, String)> {
    here(py, || {
        let checked = check()?;
        Ok((json(&checked)?, checked.to_string(), Page::of_check(&checked)?.html()))
    })
}

#[pyfunction]
pub fn check_file(py: Python, path: PathBuf) -> Result<(String, String, String)> {
    described(py, || Checked::file(path))
}

#[pyfunction]
pub fn check_scene(py: Python, scene: &Scene, name: &str) -> Result<(String, String, String)> {
    described(py, || Checked::scene(&scene.0, name))
}

#[pyfunction]
pub fn mend(py: Python, path: PathBuf, out: PathBuf) -> Result<()> {
    Ok(here(py, || mended(MeshFile::read(&path)?).write(&out))?)
}

#[pyfunction]
pub fn probe<'py>(
    py: Python<'py>,
    scene: &Scene,
    body: &str,
    positions: Vec<Vec<f64>>,
    page: bool,
) -> Result<(Array<'py>, Option<String>)> {
    let positions =
        positions.iter().map(|position| vector(position)).collect::<Result<Vec<_>>>()?;
    let (page, probes) = interruptible(py, None, |stopped| {
        let (model, body) = (scene.0.build()?, scene.0.body(body)?);
        let probes = positions
            .into_iter()
            .take_while(|_| !stopped())
            .map(|position| Ok((position, model.probe(body, position)?)));
        let probes = probes.collect::<osculate::Result<Vec<_>>>()?;
        Ok((page.then(|| Page::of_probe("Probe", &model, body, &probes).html()), probes))
    })?;
    let table = probes.into_iter().flat_map(|(position, probe)| ProbeTable::row(position, probe));
    Ok((rows(py, table.collect(), ProbeTable::HEADER.len())?, page))
}

#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| osculate::cli::main(arguments))
}
