//! A simulation: stepping it, and reading it.

use std::time::Instant;

use numpy::{IntoPyArray, PyArray1};
use osculate::check::Finding;
use osculate::report::{Recorder, Summary, Trajectory, record_until};
use osculate::{BodyId, BodyKind, Error, JointState, Ledger, Vec3};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use crate::convert::{Array, Result, json, rows, vector, vectors};
use crate::energy;
use crate::log::{Log, Wanted};
use crate::scene::Scene;
use crate::threads::{here, interruptible};

/// Everything that a simulation needs to go on from one time. See `Simulation.state`.
#[pyclass(module = "osculate", frozen)]
pub struct State(osculate::State);

#[pymethods]
impl State {
    /// The simulated time.
    #[getter]
    fn time(&self) -> f64 {
        self.0.time()
    }
}

#[pyclass(module = "osculate._native", subclass)]
pub struct Simulation {
    inner: osculate::Simulation,
    scene: osculate::Scene,
    bodies: FxHashMap<String, BodyId>,
    setup_seconds: f64,
    log: Option<Log>,
    /// Why the last call to step fell short, for the page.
    failure: Option<Error>,
}

pub fn warnings_at_end(
    scene: &osculate::Scene,
    simulation: &osculate::Simulation,
) -> osculate::Result<Vec<String>> {
    Ok(Finding::of_run(scene, simulation)?.into_iter().map(|finding| finding.text).collect())
}

impl Simulation {
    fn id(&self, name: &str) -> Result<BodyId> {
        Ok(self.bodies.get(name).copied().map_or_else(|| self.scene.body(name), Ok)?)
    }

    fn run_until(&mut self, py: Python, end: f64, threads: Option<usize>) -> Result<()> {
        let Self { inner, log, failure, .. } = self;
        interruptible(py, threads, |stopped| {
            let mut log = log.as_mut().map(|log| log as &mut dyn Recorder);
            *failure = record_until(inner, end, log.as_mut_slice(), |_| !stopped()).err();
            failure.clone().map_or(Ok(()), Err)
        })
    }
}

type Logged<'py> = (Array<'py>, Option<Array<'py>>, Vec<(String, Array<'py>)>, Option<String>);
type Patch<'py> = (Array<'py>, Vec<f64>, Array<'py>, [f64; 3]);

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python, scene: &Scene, wrt: Vec<String>, wanted: Option<Wanted>) -> Result<Self> {
        let (started, scene) = (Instant::now(), &scene.0);
        here(py, || {
            let inner = scene.simulate_with(&wrt)?;
            let (setup_seconds, model) = (started.elapsed().as_secs_f64(), inner.model());
            let bodies = model.bodies().map(|body| (model.name(body).into(), body)).collect();
            let log = wanted.map(|wanted| Log::new(wanted, scene, &inner)).transpose()?;
            Ok(Self { scene: scene.clone(), bodies, setup_seconds, inner, log, failure: None })
        })
    }

    /// Takes one step. It may pass the scene's duration.
    fn step(&mut self, py: Python) -> Result<()> {
        Ok(here(py, || {
            self.failure = self.inner.step().err();
            self.failure.clone().map_or(Ok(()), Err)?;
            self.log.as_mut().map_or(Ok(()), |log| log.record(&self.inner))
        })?)
    }

    /// Steps until exactly `time`, if that is still ahead.
    fn advance_to(&mut self, py: Python, time: f64) -> Result<()> {
        self.run_until(py, time, None)
    }

    fn _run(&mut self, py: Python, threads: Option<usize>) -> Result<()> {
        self.run_until(py, self.inner.model().duration(), threads)
    }

    /// The simulated time.
    #[getter]
    fn time(&self) -> f64 {
        self.inner.time()
    }

    /// Whether the scene's duration has been reached.
    #[getter]
    fn is_finished(&self) -> bool {
        self.inner.is_finished()
    }

    /// A copy of the present state, with its sensitivities, forces and drive targets.
    #[getter]
    fn state(&self) -> State {
        State(self.inner.state().clone())
    }

    /// Goes on from a state of this scene, exactly as the run that it was taken from did.
    ///
    /// The record, and the contacts' extremes and sums, start anew there.
    fn restore(&mut self, state: &State) -> Result<()> {
        self.inner.restore(&state.0)?;
        self.inner.clear_statistics();
        self.failure = None;
        self.log = self
            .log
            .take()
            .map(|log| Log::new(log.wanted, &self.scene, &self.inner))
            .transpose()?;
        Ok(())
    }

    /// Sets the target of a drive that has a `stiffness`, in place of the scene's, until it is set again.
    fn set_target(&mut self, joint: &str, target: f64) -> Result<()> {
        Ok(self.inner.set_target(self.scene.joint(joint)?, target)?)
    }

    fn _push(&mut self, body: &str, force: Vec<f64>, torque: Vec<f64>) -> Result<()> {
        let torque = if let [about_z] = torque[..] {
            Vec3::new(0.0, 0.0, about_z)
        } else {
            vector(&torque)?
        };
        Ok(self.inner.push(self.id(body)?, vector(&force)?, torque)?)
    }

    /// The table, the energies, the vertices and the page so far, if there is a log.
    fn _read_log<'py>(
        &mut self,
        py: Python<'py>,
        title: &str,
        is_last: bool,
    ) -> Result<Option<Logged<'py>>> {
        let Some(log) = &mut self.log else { return Ok(None) };
        let (kept, page) = log.read(&self.inner, title, self.failure.as_ref(), is_last)?;
        self.log.take_if(|_| is_last);
        let vertices = kept
            .vertices
            .iter()
            .map(|(body, all)| Ok((self.inner.model().name(*body).into(), vectors(py, all)?)));
        let energy = kept.energy.map(|energy| rows(py, energy, Ledger::NAMES.len())).transpose()?;
        let width = kept.table.len() / kept.count;
        Ok(Some((
            rows(py, kept.table, width)?,
            energy,
            vertices.collect::<Result<_>>()?,
            page.map(|page| page.html()),
        )))
    }

    /// The names of a row's columns, and of the bodies, the joints with their counts of coordinates, and the markers in it.
    #[expect(clippy::type_complexity)]
    fn _layout(&self) -> (Vec<String>, Vec<&str>, Vec<(&str, usize)>, Vec<&str>, Vec<String>) {
        let model = self.inner.model();
        let bodies = model
            .bodies()
            .filter(|body| model.kind(*body) != BodyKind::Static)
            .map(|body| model.name(body));
        let joints = model
            .joints()
            .map(|joint| (model.joint_name(joint), self.inner.joint(joint).coordinates.len()));
        let markers = model.markers().map(|marker| model.marker_name(marker));
        (
            Trajectory::header(&self.inner),
            bodies.collect(),
            joints.collect(),
            markers.collect(),
            model.wrt().into(),
        )
    }

    fn _body<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        wrt: Option<&str>,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let state = match (self.id(name), wrt) {
            (Ok(body), None) => self.inner.body(body),
            (Ok(body), Some(path)) => self.inner.sensitivity(body, path)?,
            (Err(unknown), _) => {
                let marker = self.inner.model().marker(name).map_err(|_| unknown)?;
                wrt.map_or(Ok(self.inner.marker(marker)), |path| {
                    self.inner.marker_sensitivity(marker, path)
                })?
            }
        };
        Ok(PyArray1::from_slice(py, &state.to_array()))
    }

    fn _joint<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        wrt: Option<&str>,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let joint = self.scene.joint(name)?;
        let state: JointState = wrt.map_or(Ok(self.inner.joint(joint)), |path| {
            self.inner.joint_sensitivity(joint, path)
        })?;
        Ok(state.to_vec().into_pyarray(py))
    }

    fn _vertices<'py>(&self, py: Python<'py>, body: &str, wrt: Option<&str>) -> Result<Array<'py>> {
        match wrt {
            Some(path) => vectors(py, &self.inner.vertex_sensitivities(self.id(body)?, path)?),
            None => vectors(py, self.inner.vertices(self.id(body)?)),
        }
    }

    fn _elements<'py>(
        &self,
        py: Python<'py>,
        body: &str,
    ) -> Result<(Bound<'py, PyArray1<i64>>, usize)> {
        let corners =
            self.inner.model().elements(self.id(body)?).flatten().map(|corner| i64::from(*corner));
        Ok((PyArray1::from_iter(py, corners), self.inner.model().dimension() + 1))
    }

    fn _stresses<'py>(&self, py: Python<'py>, body: &str) -> Result<Array<'py>> {
        vectors(
            py,
            &Vec::from_iter(
                self.inner.stresses(self.id(body)?).into_iter().flat_map(|stress| stress.0),
            ),
        )
    }

    /// Each pair that has touched, with a row of its present contact and its extremes.
    fn _contacts<'py>(&self, py: Python<'py>) -> Result<(Vec<(&str, &str)>, Array<'py>)> {
        let (model, mut names, mut numbers) = (self.inner.model(), Vec::new(), Vec::new());
        let now: FxHashMap<_, _> =
            self.inner.contacts().into_iter().map(|contact| (contact.bodies, contact)).collect();
        for (pair, record) in self.inner.pair_records() {
            let (loads, sizes) = now
                .get(&pair)
                .map(|now| ([now.point, now.force, now.torque], [now.area, now.penetration]))
                .unwrap_or_default();
            names.push((model.name(pair[0]), model.name(pair[1])));
            numbers.extend(
                loads.into_iter().chain([record.impulse]).flat_map(Vec3::to_array).chain(sizes),
            );
            numbers.extend([record.peak_force, record.max_penetration, record.touch_time]);
        }
        Ok((names, rows(py, numbers, 17)?))
    }

    fn _patch<'py>(&self, py: Python<'py>, first: &str, second: &str) -> Result<Vec<Patch<'py>>> {
        let polygons = self.inner.patch([self.id(first)?, self.id(second)?]).into_iter();
        polygons
            .map(|one| {
                Ok((
                    vectors(py, &one.vertices)?,
                    one.pressures,
                    vectors(py, &one.slips)?,
                    one.normal.to_array(),
                ))
            })
            .collect()
    }

    fn _ledger(&self) -> Vec<(&'static str, f64)> {
        Ledger::NAMES.into_iter().zip(self.inner.ledger().to_array()).collect()
    }

    /// As JSON, and as text.
    fn _summary(&self) -> Result<(String, String)> {
        let summary = Summary::new(&self.inner, self.setup_seconds);
        Ok((json(&summary)?, summary.to_string()))
    }

    fn _warnings_at_start(&self) -> Vec<String> {
        let overlaps = Finding::overlaps(&self.inner).into_iter().map(|finding| finding.text);
        self.inner.model().warnings().iter().cloned().chain(overlaps).collect()
    }

    fn _warnings_at_end(&self) -> Result<Vec<String>> {
        Ok(warnings_at_end(&self.scene, &self.inner)?)
    }

    fn _energies(&self) -> energy::Energies {
        energy::Energies(self.inner.clone())
    }
}
