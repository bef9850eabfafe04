//! Many runs of one scene, on all cores.

use std::sync::OnceLock;

use osculate::Error;
use osculate::batch::{Axis, Batch, Case, Sweep};
use osculate::report::{Trajectory, record_until};
use pyo3::prelude::*;

use crate::convert::{Array, Result, ending, rows};
use crate::scene::{Scene, Value};
use crate::simulation::warnings_at_end;
use crate::threads::watched;

/// Appends a row for each of `times`.
fn sample(
    simulation: &mut osculate::Simulation,
    times: &[f64],
    table: &mut Vec<f64>,
    stopped: &dyn Fn() -> bool,
) -> osculate::Result<()> {
    times.iter().try_for_each(|time| {
        record_until(simulation, *time, &mut [], |_| !stopped())?;
        Trajectory::append_row(simulation, table)?;
        if stopped() { Err(Error::Interrupted) } else { Ok(()) }
    })
}

/// Refuses a path that is varied twice.
#[pyfunction]
pub fn check_paths(paths: Vec<String>) -> Result<()> {
    let axes = paths.iter().map(|path| format!("{path}=0").parse::<Axis>());
    Ok(Sweep::new(axes.collect::<osculate::Result<Vec<_>>>()?).map(drop)?)
}

type Outcome<'py> = (Array<'py>, Vec<f64>, Vec<Option<Py<PyAny>>>, Vec<String>, Option<Py<PyAny>>);

/// For each case: its rows at `times` or at its end, with NaN for those that it did not reach; its
/// deepest overlap; and its error. Then the warnings of the first case's run, and the exception of a signal.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn batch<'py>(
    py: Python<'py>,
    scene: &Scene,
    wrt: Vec<String>,
    paths: Vec<String>,
    cases: Vec<Vec<Value>>,
    header: Vec<String>,
    times: Option<Vec<f64>>,
    threads: Option<usize>,
) -> Result<Outcome<'py>> {
    let case = |values: &Vec<Value>| {
        paths
            .iter()
            .zip(values)
            .try_fold(Case::new(), |case, (path, value)| Ok(case.set(path, value.parsed()?)))
    };
    let cases = cases.iter().map(case).collect::<Result<Vec<_>>>()?;
    let length = header.len() * times.as_ref().map_or(1, Vec::len);
    let (mut table, mut depths) =
        (vec![f64::NAN; cases.len() * length], vec![f64::NAN; cases.len()]);
    let (mut errors, warnings) = (vec![Some(Error::Interrupted); cases.len()], OnceLock::new());
    let (outcome, raised) = watched(py, threads, |stopped| {
        Batch::with_sensitivities(&scene.0, &wrt)?.until(stopped).run(
            cases,
            |index, mut simulation| {
                Trajectory::check_header(&simulation, &header)?;
                let (mut own, end) = (Vec::new(), [simulation.model().duration()]);
                let error =
                    sample(&mut simulation, times.as_deref().unwrap_or(&end), &mut own, stopped)
                        .err();
                match error {
                    Some(Error::Interrupted) => return Err(Error::Interrupted),
                    Some(_) if times.is_none() => Trajectory::append_row(&simulation, &mut own)?,
                    _ => {}
                }
                if index == 0 {
                    _ = warnings.set(warnings_at_end(&scene.0, &simulation).unwrap_or_default());
                }
                Ok((own, simulation.statistics().max_penetration, error))
            },
            |index, result| {
                let own;
                (own, depths[index], errors[index]) =
                    result.unwrap_or_else(|error| (Vec::new(), f64::NAN, Some(error)));
                table[index * length..][..own.len()].copy_from_slice(&own);
                Ok(())
            },
        )
    })?;
    let errors = errors.into_iter().map(|error| ending(py, None, error)).collect();
    Ok((
        rows(py, table, header.len())?,
        depths,
        errors,
        warnings.into_inner().unwrap_or_default(),
        ending(py, raised, outcome.err()),
    ))
}
