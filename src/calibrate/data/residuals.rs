use crate::error::Error;
use crate::math::{Dual, TANGENTS};

/// One vector, simulated less measured, in the components that were measured.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Entry {
    /// None if it is already divided by its noise.
    pub channel: Option<u32>,
    /// The row of its take, if it has one.
    pub row: u32,
    pub values: [Option<f64>; 3],
}

impl Entry {
    pub fn length(&self) -> f64 {
        self.values.iter().flatten().map(|x| x * x).sum::<f64>().sqrt()
    }
}

/// The residuals of one simulation, with their derivatives by the fit's coordinates and then by its own.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Residuals {
    pub entries: Vec<Entry>,
    /// How many of the first entries are of the state that the simulation started from.
    pub leading: usize,
    /// Whether that state is held at its measurement, so that those entries tell nothing.
    pub pinned: bool,
    /// Why the simulation stopped short. Its last state then stands for the rest.
    pub failure: Option<Error>,
    pub width: usize,
    /// A row of `width` for each component of each entry.
    slopes: Vec<f64>,
}

impl Residuals {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// Adds an entry with `slope(component, coordinate)`.
    pub fn add(&mut self, entry: Entry, slope: impl Fn(usize, usize) -> f64) {
        for (component, value) in entry.values.iter().enumerate() {
            self.slopes.extend(
                (0..self.width).map(|column| value.map_or(0.0, |_| slope(component, column))),
            );
        }
        self.entries.push(entry);
    }

    /// Adds a residual over its noise, given with each group of its derivatives by values that have these `slopes`.
    pub fn add_weighted(&mut self, slopes: &[f64], residual: impl Fn(usize) -> Dual) {
        let entry = Entry { channel: None, row: 0, values: [Some(residual(0).value), None, None] };
        self.add(entry, |_, column| {
            residual(column / TANGENTS).tangents[column % TANGENTS] * slopes[column]
        });
    }

    pub fn slopes(&self, entry: usize, component: usize) -> &[f64] {
        &self.slopes[(3 * entry + component) * self.width..][..self.width]
    }

    /// The entries that count in a fit, with their indices.
    pub fn telling(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().skip(if self.pinned { self.leading } else { 0 })
    }
}
