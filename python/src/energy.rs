//! The energies of one step, with their derivatives.

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use osculate::energy::{Curvature, Energy, Loads};
use osculate::math::Hessian;
use osculate::{Error, Vec3};
use pyo3::prelude::*;

use crate::convert::{Array, Result, rows, vectors};
use crate::threads::here;

/// A copy of a simulation, so that its energies stay those of the time when it was made.
#[pyclass(module = "osculate._native", frozen)]
pub struct Energies(pub osculate::Simulation);

/// A name, velocities, a value, a gradient, and a row, a column and nine numbers for each block of a Hessian.
type Evaluated<V, B> = (String, V, f64, V, B);

/// At `velocities`, with the loads held as they are at the `solution`.
fn evaluate(
    name: &str,
    energy: &mut dyn Energy,
    solution: &[Vec3],
    velocities: &[Vec3],
) -> Evaluated<Vec<Vec3>, Vec<f64>> {
    let (mut gradient, mut hessian, mut blocks) =
        (vec![Vec3::zero(); solution.len()], Hessian::default(), Vec::new());
    energy.gradient(solution, Loads::Actual, &mut gradient.clone());
    energy.refresh(1.0);
    let value = energy.gradient(velocities, Loads::Held, &mut gradient);
    hessian.reset(velocities.len());
    energy.hessian(velocities, Curvature::Exact, &mut hessian);
    hessian.for_each_block(|row, column, block| {
        blocks.extend(
            [row, column]
                .map(f64::from)
                .into_iter()
                .chain(block.0.into_iter().flat_map(Vec3::to_array)),
        );
    });
    (name.into(), velocities.into(), value, gradient, blocks)
}

#[pymethods]
impl Energies {
    /// Each at the step's solution or, given one's index and velocities, that alone at those.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        one: Option<(usize, PyReadonlyArray2<f64>)>,
    ) -> Result<Vec<Evaluated<Array<'py>, Array<'py>>>> {
        let one = one.map(|(index, given)| {
            let at = |node: usize| {
                Vec3::from(
                    [0, 1, 2].map(|axis| given.get([node, axis]).copied().unwrap_or(f64::NAN)),
                )
            };
            (index, Vec::from_iter((0..given.shape()[0]).map(at)))
        });
        let (mut all, mut count) = (Vec::new(), 0);
        here(py, || {
            self.0.for_each_energy(|name, energy, solution| {
                match &one {
                    None => all.push(evaluate(name, energy, solution, solution)),
                    Some((index, given)) if *index == count && given.len() == solution.len() => {
                        all.push(evaluate(name, energy, solution, given))
                    }
                    Some(_) => {}
                }
                count += 1;
            })
        })?;
        if one.is_some() && all.is_empty() {
            return Err(Error::Input(
                "the velocities need a row for each of the energy's nodes".into(),
            )
            .into());
        }
        let arrays = all.into_iter().map(|(name, velocities, value, gradient, blocks)| {
            Ok((
                name,
                vectors(py, &velocities)?,
                value,
                vectors(py, &gradient)?,
                rows(py, blocks, 11)?,
            ))
        });
        arrays.collect()
    }
}
