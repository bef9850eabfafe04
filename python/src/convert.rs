//! Errors, arrays and trees, as Python takes them.

use numpy::{IntoPyArray, PyArrayDyn, PyArrayMethods};
use osculate::{Error, Vec3};
use pyo3::prelude::*;

pyo3::import_exception!(osculate.errors, InputError);
pyo3::import_exception!(osculate.errors, OutputError);
pyo3::import_exception!(osculate.errors, SolverError);

pub type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

/// An exception, which either side's error turns into.
pub struct Raised(PyErr);

pub type Result<T> = std::result::Result<T, Raised>;

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Input(message) => InputError::new_err(message),
            Error::Output(message) => OutputError::new_err(message),
            Error::Interrupted => pyo3::exceptions::PyKeyboardInterrupt::new_err(()),
            error => SolverError::new_err(error.to_string()),
        })
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<serde_json::Error> for Raised {
    fn from(error: serde_json::Error) -> Self {
        Error::Input(error.to_string()).into()
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

/// Why work stopped short: a signal's exception, or else its own error. It goes back beside what
/// was computed, for Python to raise with that.
pub fn ending(py: Python, signal: Option<PyErr>, error: Option<Error>) -> Option<Py<PyAny>> {
    signal.or(error.map(|error| Raised::from(error).0)).map(|error| error.into_value(py).into_any())
}

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// Numbers in rows of this width, without a copy.
pub fn rows(py: Python, numbers: Vec<f64>, width: usize) -> Result<Array> {
    let shape = vec![numbers.len() / width.max(1), width];
    Ok(numbers.into_pyarray(py).reshape(shape)?)
}

pub fn vectors<'py>(py: Python<'py>, vectors: &[Vec3]) -> Result<Array<'py>> {
    rows(py, vectors.iter().flat_map(|vector| vector.to_array()).collect(), 3)
}

/// From three numbers or, in the plane, two.
pub fn vector(numbers: &[f64]) -> Result<Vec3> {
    match *numbers {
        [x, y] => Ok([x, y].into()),
        [x, y, z] => Ok([x, y, z].into()),
        _ => Err(Error::Input(format!(
            "a vector needs two or three numbers, and not {}",
            numbers.len()
        ))
        .into()),
    }
}
