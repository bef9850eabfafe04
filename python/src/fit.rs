//! Fits, here or with the help of workers.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::PyReadonlyArray2;
use osculate::Error;
use osculate::calibrate::{
    self as fitting, Calibration, Courier, Fit, ImpactTarget, Measurement, Restitution,
};
use pyo3::prelude::*;

use crate::convert::{Result, ending, json};
use crate::scene::Scene;
use crate::threads::{PATIENCE, here, watched};

/// A scene, and what was measured of it.
#[pyclass(module = "osculate._native")]
#[derive(Clone)]
pub struct Experiment {
    scene: osculate::Scene,
    body: Option<osculate::BodyId>,
    /// Those that are fitted, and those that are held out.
    measurements: [Vec<Measurement>; 2],
    impacts: ImpactTarget,
}

impl Experiment {
    fn bare(&self) -> fitting::Experiment<'_> {
        self.body.into_iter().fold(fitting::Experiment::new(&self.scene), fitting::Experiment::body)
    }

    fn whole(&self) -> fitting::Experiment<'_> {
        let ([fitted, held_out], impacts) = (self.measurements.clone(), self.impacts.clone());
        let experiment = self.bare().measurements(fitted).held_out(held_out);
        if impacts == ImpactTarget::default() { experiment } else { experiment.impacts(impacts) }
    }
}

/// Columns as the text of a CSV file, so that arrays and files have one reader. NaN is an empty cell.
fn as_csv(header: &[String], table: &PyReadonlyArray2<f64>) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for row in table.as_array().rows() {
        writer.serialize(Vec::from_iter(row.iter().map(|x| Some(*x).filter(|x| !x.is_nan()))))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

#[pymethods]
impl Experiment {
    #[new]
    fn new(scene: &Scene, body: Option<&str>) -> Result<Self> {
        let body = body.map(|name| scene.0.body(name)).transpose()?;
        Ok(Self {
            scene: scene.0.clone(),
            body,
            measurements: Default::default(),
            impacts: ImpactTarget::default(),
        })
    }

    fn read(&mut self, py: Python, path: PathBuf, held_out: bool) -> Result<()> {
        let read = here(py, || self.bare().read(&[path]))?;
        self.measurements[usize::from(held_out)].extend(read);
        Ok(())
    }

    fn take(
        &mut self,
        name: &str,
        header: Vec<String>,
        table: PyReadonlyArray2<f64>,
        held_out: bool,
    ) -> Result<()> {
        let text =
            as_csv(&header, &table).map_err(|error| Error::Input(format!("{name}: {error}")))?;
        let measurement = self.bare().parse(&String::from_utf8_lossy(&text), name)?;
        self.measurements[usize::from(held_out)].push(measurement);
        Ok(())
    }

    fn keep_poses(&mut self) {
        self.measurements[0] = self.measurements[0].drain(..).map(Measurement::pose_only).collect();
    }

    fn aim(
        &mut self,
        restitutions: Vec<(f64, Option<f64>)>,
        bounces: Option<Vec<f64>>,
        contact_time: Option<f64>,
        peak_depth: Option<f64>,
    ) -> Result<()> {
        let given = restitutions.into_iter().map(|(value, speed)| {
            speed.into_iter().fold(Restitution::new(value), Restitution::at_speed)
        });
        let bounces =
            bounces.map(|heights| Restitution::of_bounces(&self.scene, &heights)).transpose()?;
        self.impacts = ImpactTarget {
            restitutions: given.chain(bounces.into_iter().flatten()).collect(),
            contact_time,
            peak_depth,
        };
        Ok(())
    }

    fn errors(&self, py: Python, estimate_start: bool, threads: Option<usize>) -> Result<String> {
        let (errors, raised) =
            watched(py, threads, |stopped| self.whole().errors_until(estimate_start, stopped))?;
        raised.map_or_else(|| json(&errors?), |raised| Err(raised.into()))
    }
}

/// Hands tasks to a Python function, which gives an object with `wait(seconds)` and `cancel()`.
struct Sender<'a> {
    send: &'a Py<PyAny>,
    stopped: &'a (dyn Fn() -> bool + Sync),
    /// What Python raised. The fit then ends as if interrupted, and keeps its best values.
    raised: &'a Mutex<Option<PyErr>>,
}

impl Courier for Sender<'_> {
    fn deliver(&self, setup: &[u8], tasks: Vec<Vec<u8>>) -> osculate::Result<Vec<Vec<u8>>> {
        let answers = Python::attach(|py| {
            let pending = self.send.bind(py).call1((setup, tasks))?;
            while !(self.stopped)() {
                if let Some(answers) =
                    pending.call_method1("wait", (PATIENCE.as_secs_f64(),))?.extract()?
                {
                    return Ok(Some(answers));
                }
            }
            pending.call_method0("cancel").map(|_| None)
        });
        let answers = answers
            .map_err(|error| self.raised.lock().map(|mut raised| _ = raised.get_or_insert(error)));
        answers.ok().flatten().ok_or(Error::Interrupted)
    }
}

type Outcome = ((String, String, Vec<Scene>, String), Option<Py<PyAny>>);

/// The result as JSON and as text, the fitted scenes, the page, and what interrupted the fit.
#[pyfunction]
pub fn calibrate(
    py: Python,
    experiments: Vec<PyRef<Experiment>>,
    fits: Vec<String>,
    starts: usize,
    threads: Option<usize>,
    send: Option<Py<PyAny>>,
) -> Result<Outcome> {
    let (experiments, fits): (Vec<&Experiment>, _) = (
        experiments.iter().map(|one| &**one).collect(),
        fits.iter().map(|fit| fit.parse()).collect::<osculate::Result<Vec<Fit>>>()?,
    );
    let ([first, others @ ..], lost) = (&experiments[..], Mutex::new(None)) else {
        return Err(Error::Input("a fit needs an experiment".into()).into());
    };
    let (fitted, raised) = watched(py, threads, |stopped| {
        let sender = send.as_ref().map(|send| Sender { send, stopped, raised: &lost });
        let calibration = others
            .iter()
            .map(|other| other.whole())
            .fold(Calibration::of(first.whole()), Calibration::and);
        let calibration =
            fits.into_iter().fold(calibration, Calibration::fit).starts(starts).until(stopped);
        sender.iter().fold(calibration, |calibration, sender| calibration.through(sender)).run()
    })?;
    let (fitted, raised) = match (fitted, raised.or(lost.into_inner().ok().flatten())) {
        (Err(_), Some(raised)) => return Err(raised.into()),
        (fitted, raised) => (fitted?, raised),
    };
    let scenes =
        [&fitted.scene].into_iter().chain(&fitted.other_scenes).cloned().map(Scene).collect();
    let page = osculate::report::Page::of_fit("Calibration", &fitted).html();
    Ok((
        (json(&(&fitted, &fitted.comparisons))?, fitted.to_string(), scenes, page),
        ending(py, raised, None),
    ))
}

/// Answers the tasks of one fit.
#[pyclass(module = "osculate._native", frozen)]
pub struct Worker(fitting::Worker);

#[pymethods]
impl Worker {
    #[new]
    fn new(py: Python, setup: &[u8]) -> Result<Self> {
        Ok(Self(here(py, || fitting::Worker::new(setup))?))
    }

    fn answer(&self, py: Python, task: &[u8]) -> Result<Vec<u8>> {
        Ok(here(py, || self.0.answer(task))?)
    }
}
