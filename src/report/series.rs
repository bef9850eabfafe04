//! A run as a time series of VTK files.

use std::path::{Path, PathBuf};

use super::recorder::Recorder;
use crate::dynamics::{BodyId, Simulation};
use crate::error::{Error, Result};
use crate::formats::{Array, Draft, Grid, WholeFile, unwritten};
use crate::geometry::Bounds;
use crate::math::{Mat3, Pose, Vec3};
use crate::scene::{Looks, Scene, Surface};

/// About how many frames a run has, unless its scene gives an `output_interval`.
const FRAMES: f64 = 200.0;
const LIST: &str = "run.pvd";

/// What a cell is of: the values of the array `kind`.
#[derive(Clone, Copy)]
enum Piece {
    Surface,
    Element,
    Patch,
    Contact,
}

/// One frame's grid, and its arrays so far.
#[derive(Default)]
struct Frame {
    grid: Grid,
    velocities: Vec<Vec3>,
    pressures: Vec<f64>,
    loads: Vec<[Vec3; 2]>,
    cells: Vec<(Piece, BodyId, Mat3)>,
}

impl Frame {
    /// Adds points with their velocities, and gives the index of the first.
    fn add_points(&mut self, points: impl Iterator<Item = (Vec3, Vec3)>) -> usize {
        let first = self.grid.points.len();
        for (point, velocity) in points {
            self.grid.points.push(point);
            self.velocities.push(velocity);
        }
        self.pressures.resize(self.velocities.len(), 0.0);
        self.loads.resize(self.velocities.len(), Default::default());
        first
    }

    fn add_cell(&mut self, first: usize, corners: &[u32], about: (Piece, BodyId, Mat3)) {
        self.grid.add_cell(first, corners);
        self.cells.push(about);
    }

    fn add_contacts(&mut self, simulation: &Simulation) {
        for contact in simulation.contacts() {
            let about = |piece| (piece, contact.bodies[0], Mat3::zero());
            for polygon in simulation.patch(contact.bodies) {
                let first = self.add_points(polygon.vertices.iter().copied().zip(polygon.slips));
                self.pressures[first..].copy_from_slice(&polygon.pressures);
                (2..polygon.vertices.len() as u32).for_each(|last| {
                    self.add_cell(first, &[0, last - 1, last], about(Piece::Patch))
                });
            }
            let first = self.add_points([(contact.point, Vec3::zero())].into_iter());
            self.loads[first] = [contact.force, contact.torque];
            self.add_cell(first, &[0], about(Piece::Contact));
        }
    }

    fn write(self, path: &Path) -> Result<()> {
        let Self { grid, velocities, pressures, loads, cells } = self;
        let over_points = [
            Array::floats("velocity", velocities.into_iter().map(Vec3::to_array)),
            Array::floats("pressure", pressures.into_iter().map(|pressure| [pressure])),
            Array::floats("force", loads.iter().map(|load| load[0].to_array())),
            Array::floats("torque", loads.iter().map(|load| load[1].to_array())),
        ];
        let over_cells = [
            Array::integers("kind", cells.iter().map(|cell| cell.0 as usize)),
            Array::integers("body", cells.iter().map(|cell| cell.1.0)),
            Array::floats("stress", cells.iter().map(|cell| cell.2.symmetric_parts())),
            Array::floats("von_mises", cells.iter().map(|cell| [cell.2.von_mises()])),
        ];
        grid.write(path, &over_points, &over_cells)
    }
}

/// The folder of `run --vtk`: a `.vtu` file for each frame, and `run.pvd`, which lists them for ParaView.
#[derive(Debug)]
pub struct VtkSeries {
    folder: PathBuf,
    /// The frames wait here, so that the folder's old ones last until the new are whole.
    drafts: Draft,
    looks: Looks,
    /// Stands in for a plane.
    sheet: Surface,
    times: Vec<f64>,
    /// Why a frame could not be written. The folder's old series then stays.
    failure: Option<Error>,
}

fn frame_name(index: usize) -> String {
    format!("frame_{index:05}.vtu")
}

impl VtkSeries {
    /// Starts the series of a scene's simulation, and makes its folder if there is none.
    pub fn create(folder: &Path, scene: &Scene, simulation: &Simulation) -> Result<Self> {
        let drafts = std::fs::create_dir_all(folder)
            .and_then(|()| Draft::beside(&folder.join("run"), |name| std::fs::create_dir(name)));
        let (drafts, model) =
            (drafts.map_err(|error| Error::Input(unwritten(folder, error)))?.1, simulation.model());
        let span = Bounds::of_points(simulation.bodies().iter().map(|state| state.position))
            .size()
            .max_abs();
        let sizes = model
            .bodies()
            .map(|body| model.extent(body.0).max_abs())
            .filter(|size| size.is_finite());
        let sheet = Surface::sheet(span + 2.0 * sizes.fold(0.0, f64::max), model.dimension());
        Ok(Self {
            folder: folder.into(),
            drafts,
            looks: scene.looks()?,
            sheet,
            times: Vec::new(),
            failure: None,
        })
    }

    /// Adds the last state if that is missing, and puts the files in place of an earlier run's.
    pub fn finish(mut self, simulation: &Simulation) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        if self.times.last() != Some(&simulation.time()) {
            self.record(simulation)?;
        }
        WholeFile::create(&self.drafts.path().join(LIST))?.fill(|out| {
            writeln!(out, "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>")?;
            for (index, time) in self.times.iter().enumerate() {
                writeln!(out, r#"<DataSet timestep="{time}" file="{}"/>"#, frame_name(index))?;
            }
            writeln!(out, "</Collection>\n</VTKFile>")
        })?;
        for name in (0..self.times.len()).map(frame_name).chain([LIST.into()]) {
            let moved = std::fs::rename(self.drafts.path().join(&name), self.folder.join(name));
            moved.map_err(|error| Error::Output(unwritten(&self.folder, error)))?;
        }
        // ParaView would take a longer run's last frames for this one's.
        _ = (self.times.len()..)
            .try_for_each(|index| std::fs::remove_file(self.folder.join(frame_name(index))));
        Ok(())
    }
}

impl Recorder for VtkSeries {
    fn is_due(&self, simulation: &Simulation) -> bool {
        let settings = &simulation.model().settings;
        let slot = |time: f64| (FRAMES * time / settings.duration + 1e-6).floor();
        simulation.is_output_time()
            && (settings.output_interval.is_some()
                || self.times.last().is_none_or(|last| slot(simulation.time()) > slot(*last)))
    }

    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        let (model, mut frame) = (simulation.model(), Frame::default());
        for ((body, state), looks) in
            model.bodies().zip(simulation.bodies()).zip(&self.looks.bodies)
        {
            let centre =
                state.position + model.parameters.bodies[body.0].to_centre(state.orientation);
            for look in looks.iter().filter(|look| !look.visual) {
                let surface = look.surface.map_or(&self.sheet, |index| &self.looks.surfaces[index]);
                let pose = Pose::new(state.position, state.orientation).carrying(&look.pose);
                let points = surface.vertices.iter().map(|vertex| pose.world_point(*vertex));
                let first = frame.add_points(points.map(|point| {
                    (point, state.velocity + state.angular_velocity.cross(point - centre))
                }));
                surface.triangles.iter().for_each(|corners| {
                    frame.add_cell(first, corners, (Piece::Surface, body, Mat3::zero()))
                });
            }
            let first = frame.add_points(
                simulation
                    .vertices(body)
                    .iter()
                    .copied()
                    .zip(simulation.vertex_velocities(body).iter().copied()),
            );
            for (corners, stress) in model.elements(body).zip(simulation.stresses(body)) {
                frame.add_cell(first, corners, (Piece::Element, body, stress));
            }
        }
        frame.add_contacts(simulation);
        let written = frame.write(&self.drafts.path().join(frame_name(self.times.len())));
        written.inspect_err(|error| self.failure = Some(error.clone()))?;
        self.times.push(simulation.time());
        Ok(())
    }
}
