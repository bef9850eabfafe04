//! The rows of a sweep: each case's values, and the end of its run.

use std::path::Path;

use super::table::{Table, Trajectory};
use crate::dynamics::Simulation;
use crate::error::{Error, Result, refuse};
use crate::formats::as_text;

/// One case of a sweep.
#[derive(Clone, Debug)]
pub struct SweepRow {
    /// Of the varied paths, as in a scene file.
    pub values: Vec<String>,
    /// The last row of its trajectory, and then its deepest overlap. Empty if it could not start.
    pub numbers: Vec<f64>,
    /// Why it stopped short.
    pub error: Option<Error>,
}

impl SweepRow {
    /// The names of a sweep's columns.
    pub fn header<'a>(
        paths: impl Iterator<Item = &'a str>,
        simulation: &Simulation,
    ) -> Vec<String> {
        let results = Trajectory::header(simulation)
            .into_iter()
            .chain(["max_penetration", "error"].map(String::from));
        paths.map(String::from).chain(results).collect()
    }

    /// The numbers of a run.
    pub fn numbers_of(simulation: &Simulation) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        Trajectory::append_row(simulation, &mut numbers)?;
        numbers.push(simulation.statistics().max_penetration);
        Ok(numbers)
    }

    /// Each cell under a header: a number, a text, or nothing.
    pub fn cells(&self, header: &[String]) -> Result<Vec<serde_json::Value>> {
        let count = header.len() - self.values.len() - 1;
        if ![0, count].contains(&self.numbers.len()) {
            refuse!(
                "the case {} has other moving bodies or joints than the first, so it fits no row",
                self.values.join(", ")
            );
        }
        let values = self.values.iter().map(|text| {
            text.parse()
                .ok()
                .filter(|x: &f64| x.is_finite())
                .map_or_else(|| text.as_str().into(), serde_json::Value::from)
        });
        let numbers = (0..count).map(|index| self.numbers.get(index).copied().into());
        Ok(values
            .chain(numbers)
            .chain([self.error.as_ref().map(Error::to_string).into()])
            .collect())
    }
}

/// The file of `sweep --csv`.
#[derive(Debug)]
pub struct SweepTable {
    table: Table,
    header: Vec<String>,
}

impl SweepTable {
    /// Starts the file or, without a path, a table on standard output.
    pub fn create(path: Option<&Path>, header: &[String]) -> Result<Self> {
        Ok(Self { table: Table::open(path, header.to_vec())?, header: header.to_vec() })
    }

    /// Adds a row.
    pub fn add(&mut self, row: &SweepRow) -> Result<()> {
        let cells = row.cells(&self.header)?.into_iter().map(|cell| match cell {
            serde_json::Value::String(text) => as_text(text).into(),
            cell => cell,
        });
        self.table.add(cells.collect::<Vec<_>>())
    }

    /// Puts the file in place.
    pub fn finish(self) -> Result<()> {
        self.table.finish()
    }
}
