//! What a simulation keeps of its run.

use std::path::PathBuf;

use osculate::report::{Page, Playback, Recorder, Trajectory, VtkSeries};
use osculate::{BodyId, BodyKind, Error, Result, Scene, Simulation, Vec3};
use pyo3::prelude::*;

/// What is to be kept.
#[derive(Clone, FromPyObject)]
pub struct Wanted {
    trajectory: bool,
    energy: bool,
    vertices: bool,
    page: bool,
    vtk: Option<PathBuf>,
}

/// The numbers at each output time.
#[derive(Clone, Default)]
pub struct Rows {
    last_time: Option<f64>,
    pub count: usize,
    pub table: Vec<f64>,
    pub energy: Option<Vec<f64>>,
    pub vertices: Vec<(BodyId, Vec<Vec3>)>,
}

impl Recorder for Rows {
    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        if self.last_time.replace(simulation.time()) == Some(simulation.time()) {
            return Ok(());
        }
        self.count += 1;
        self.energy.iter_mut().for_each(|energy| energy.extend(simulation.ledger().to_array()));
        self.vertices.iter_mut().for_each(|(body, all)| all.extend(simulation.vertices(*body)));
        Trajectory::append_row(simulation, &mut self.table)
    }
}

pub struct Log {
    pub wanted: Wanted,
    rows: Rows,
    playback: Option<Playback>,
    series: Option<VtkSeries>,
}

impl Log {
    /// With the present state in it.
    pub fn new(wanted: Wanted, scene: &Scene, simulation: &Simulation) -> Result<Self> {
        let model = simulation.model();
        let soft =
            model.bodies().filter(|body| wanted.vertices && model.kind(*body) == BodyKind::Soft);
        let mut log = Self {
            rows: Rows {
                energy: wanted.energy.then(Vec::new),
                vertices: soft.map(|body| (body, Vec::new())).collect(),
                ..Rows::default()
            },
            playback: wanted.page.then(|| Playback::new(scene, simulation)).transpose()?,
            series: wanted
                .vtk
                .as_ref()
                .map(|folder| VtkSeries::create(folder, scene, simulation))
                .transpose()?,
            wanted,
        };
        log.record(simulation).map(|()| log)
    }

    /// The rows up to the present state, and the page. With `is_last`, the rows are moved and not copied.
    pub fn read(
        &mut self,
        simulation: &Simulation,
        title: &str,
        failure: Option<&Error>,
        is_last: bool,
    ) -> Result<(Rows, Option<Page>)> {
        let mut rows = if is_last { std::mem::take(&mut self.rows) } else { self.rows.clone() };
        rows.record(simulation)?;
        self.series.take().map_or(Ok(()), |series| series.finish(simulation))?;
        Ok((rows, self.playback.as_ref().map(|playback| playback.page(title, simulation, failure))))
    }
}

impl Recorder for Log {
    fn is_due(&self, simulation: &Simulation) -> bool {
        (self.wanted.trajectory && self.rows.is_due(simulation))
            || self.playback.as_ref().is_some_and(|playback| playback.is_due(simulation))
            || self.series.as_ref().is_some_and(|series| series.is_due(simulation))
    }

    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        fn offer(recorder: Option<&mut impl Recorder>, simulation: &Simulation) -> Result<()> {
            recorder
                .filter(|one| one.is_due(simulation))
                .map_or(Ok(()), |one| one.record(simulation))
        }
        offer(self.wanted.trajectory.then_some(&mut self.rows), simulation)?;
        offer(self.playback.as_mut(), simulation)?;
        offer(self.series.as_mut(), simulation)
    }
}
