//! CSV files that are streamed row by row, and appear whole when finished.

use std::io::Write;
use std::path::Path;

use super::recorder::Recorder;
use crate::dynamics::{BodyKind, BodyState, JointState, Ledger, Probe, Simulation};
use crate::error::{Error, Result};
use crate::formats::{COLUMNS, WholeFile, as_text};
use crate::math::Vec3;

/// A file, or without one standard output. A reader of that which has gone, such as `head`, ends the work.
#[derive(Debug)]
struct Sink(Option<WholeFile>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.as_mut().map_or_else(|| std::io::stdout().write(bytes), |file| file.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.as_mut().map_or_else(|| std::io::stdout().flush(), WholeFile::flush)
    }
}

impl Sink {
    fn failure(&self, error: impl std::fmt::Display) -> Error {
        self.0.as_ref().map_or_else(
            || Error::Output(format!("cannot print the table: {error}")),
            |file| file.failure(&error),
        )
    }
}

#[derive(Debug)]
pub(super) struct Table(csv::Writer<Sink>);

impl Table {
    fn create(path: &Path, header: impl IntoIterator<Item = String>) -> Result<Self> {
        Self::open(Some(path), header)
    }

    pub fn open(path: Option<&Path>, header: impl IntoIterator<Item = String>) -> Result<Self> {
        let sink = Sink(path.map(WholeFile::create).transpose()?);
        let mut table = Self(csv::WriterBuilder::new().has_headers(false).from_writer(sink));
        table.add(header.into_iter().map(as_text).collect::<Vec<_>>()).map(|()| table)
    }

    pub fn add(&mut self, row: impl serde::Serialize) -> Result<()> {
        self.0.serialize(row).map_err(|error| self.0.get_ref().failure(error))
    }

    pub fn finish(self) -> Result<()> {
        let sink = self.0.into_inner().map_err(|error| {
            let cause = error.error().to_string();
            error.into_inner().get_ref().failure(cause)
        });
        sink?.0.map_or(Ok(()), WholeFile::finish)
    }
}

/// The names of the columns of a joint that has this many coordinates.
fn joint_columns(count: usize) -> impl Iterator<Item = String> {
    let numbered = move |name: &'static str| {
        (0..count).map(move |index| if count == 1 { name.into() } else { format!("{name}{index}") })
    };
    numbered("coordinate")
        .chain(numbered("rate"))
        .chain(["fx", "fy", "fz", "tx", "ty", "tz", "drive_force"].map(String::from))
}

/// The file of `run --csv`: the time, each moving body's state, each joint's, each marker's position, and then their sensitivities.
#[derive(Debug)]
pub struct Trajectory(Table);

impl Trajectory {
    /// Starts the file, with the columns of this simulation.
    pub fn create(path: &Path, simulation: &Simulation) -> Result<Self> {
        Table::create(path, Self::header(simulation)).map(Self)
    }

    /// The names of the columns.
    pub fn header(simulation: &Simulation) -> Vec<String> {
        let model = simulation.model();
        let markers = model.markers().flat_map(|marker| {
            ["x", "y", "z"].map(|axis| format!("{}.{axis}", model.marker_name(marker)))
        });
        let moving = model.bodies().filter(|body| model.kind(*body) != BodyKind::Static);
        let joints = model.joints().flat_map(|joint| {
            joint_columns(simulation.joint(joint).coordinates.len())
                .map(move |column| format!("joint.{}.{column}", model.joint_name(joint)))
        });
        let columns: Vec<_> = moving
            .flat_map(|body| COLUMNS.map(|(column, _)| format!("{}.{column}", model.name(body))))
            .chain(joints)
            .chain(markers)
            .collect();
        let derivatives = model
            .wrt()
            .iter()
            .flat_map(|path| columns.iter().map(move |column| format!("d {column} / d {path}")));
        ["time".into()].into_iter().chain(columns.iter().cloned()).chain(derivatives).collect()
    }

    /// Refuses a case of a batch whose columns are not those of the first.
    pub fn check_header(simulation: &Simulation, header: &[String]) -> Result<()> {
        if Self::header(simulation) != header {
            return Err(Error::Input(
                "the case has other moving bodies, joints or markers than the first".into(),
            ));
        }
        Ok(())
    }

    /// Adds the simulation's present state as a row.
    pub fn add(&mut self, simulation: &Simulation) -> Result<()> {
        let mut row = Vec::new();
        Self::append_row(simulation, &mut row).and_then(|()| self.0.add(row))
    }

    /// Appends the numbers of the present state to `row`.
    pub fn append_row(simulation: &Simulation, row: &mut Vec<f64>) -> Result<()> {
        let model = simulation.model();
        row.push(simulation.time());
        let mut extend =
            |states: Vec<BodyState>, joints: Vec<JointState>, markers: Vec<BodyState>| {
                let moving = model
                    .bodies()
                    .zip(states)
                    .filter(|(body, _)| model.kind(*body) != BodyKind::Static);
                moving.for_each(|(_, state)| row.extend_from_slice(&state.to_array()));
                row.extend(joints.into_iter().flat_map(JointState::to_vec));
                row.extend(markers.iter().flat_map(|marker| marker.position.to_array()));
            };
        let markers = model.markers().map(|marker| simulation.marker(marker)).collect();
        extend(
            simulation.bodies(),
            model.joints().map(|joint| simulation.joint(joint)).collect(),
            markers,
        );
        for path in model.wrt() {
            let joints = model.joints().map(|joint| simulation.joint_sensitivity(joint, path));
            let markers = model.markers().map(|marker| simulation.marker_sensitivity(marker, path));
            extend(
                simulation.sensitivities(path)?,
                joints.collect::<Result<_>>()?,
                markers.collect::<Result<_>>()?,
            );
        }
        Ok(())
    }

    /// Puts the file in place.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

impl Recorder for Trajectory {
    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        self.add(simulation)
    }
}

/// The file of `run --energy`: the time and the [`Ledger`].
#[derive(Debug)]
pub struct EnergyTable(Table);

impl EnergyTable {
    /// Starts the file.
    pub fn create(path: &Path) -> Result<Self> {
        Table::create(path, ["time"].into_iter().chain(Ledger::NAMES).map(String::from)).map(Self)
    }

    /// Adds the simulation's present ledger as a row.
    pub fn add(&mut self, simulation: &Simulation) -> Result<()> {
        self.0.add((simulation.time(), simulation.ledger().to_array()))
    }

    /// Puts the file in place.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

impl Recorder for EnergyTable {
    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        self.add(simulation)
    }
}

/// The file of `run --patches`: a row for each vertex of each polygon of each hydroelastic patch.
#[derive(Debug)]
pub struct PatchTable(Table);

impl PatchTable {
    /// Starts the file.
    pub fn create(path: &Path) -> Result<Self> {
        let header = "first second polygon x y z pressure slip_x slip_y slip_z nx ny nz";
        Table::create(path, header.split(' ').map(String::from)).map(Self)
    }

    /// Writes the simulation's present patches, and puts the file in place.
    pub fn finish(mut self, simulation: &Simulation) -> Result<()> {
        for contact in simulation.contacts() {
            let names = contact.bodies.map(|body| as_text(simulation.model().name(body).into()));
            for (number, polygon) in simulation.patch(contact.bodies).iter().enumerate() {
                for (corner, pressure) in polygon.pressures.iter().enumerate() {
                    let [at, slip, normal] =
                        [polygon.vertices[corner], polygon.slips[corner], polygon.normal]
                            .map(Vec3::to_array);
                    self.0.add((&names, number, at, pressure, slip, normal))?;
                }
            }
        }
        self.0.finish()
    }
}

/// The file of `run --stress`: a row for each element of each soft body.
#[derive(Debug)]
pub struct StressTable(Table);

impl StressTable {
    /// Starts the file.
    pub fn create(path: &Path) -> Result<Self> {
        Table::create(
            path,
            "body element x y z xx yy zz xy yz xz von_mises".split(' ').map(String::from),
        )
        .map(Self)
    }

    /// Writes the simulation's present stresses, and puts the file in place.
    pub fn finish(mut self, simulation: &Simulation) -> Result<()> {
        let model = simulation.model();
        for body in model.bodies() {
            let (name, vertices) = (as_text(model.name(body).into()), simulation.vertices(body));
            for (number, (corners, stress)) in
                model.elements(body).zip(simulation.stresses(body)).enumerate()
            {
                let sum = corners
                    .iter()
                    .fold(Vec3::zero(), |sum, &corner| sum + vertices[corner as usize]);
                let centre = sum * (corners.len() as f64).recip();
                self.0.add((
                    &name,
                    number,
                    centre.to_array(),
                    stress.symmetric_parts(),
                    stress.von_mises(),
                ))?;
            }
        }
        self.0.finish()
    }
}

/// The file of `probe --csv`.
#[derive(Debug)]
pub struct ProbeTable(Table);

impl ProbeTable {
    /// The names of the columns.
    pub const HEADER: [&str; 7] = ["x", "y", "z", "energy", "fx", "fy", "fz"];

    /// Starts the file.
    pub fn create(path: &Path) -> Result<Self> {
        Table::create(path, Self::HEADER.map(String::from)).map(Self)
    }

    /// The numbers of one row.
    pub fn row(at: Vec3, Probe { energy, force }: Probe) -> [f64; 7] {
        [at.x, at.y, at.z, energy, force.x, force.y, force.z]
    }

    /// Adds a row.
    pub fn add(&mut self, position: Vec3, probe: Probe) -> Result<()> {
        self.0.add(Self::row(position, probe))
    }

    /// Puts the file in place.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}
