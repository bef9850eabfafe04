//! Has a fit's recordings simulated elsewhere. How bytes get there and back is the caller's choice.

use std::sync::Mutex;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::data::{Experiment, ImpactTarget, Measurement, Residuals, Window};
use super::solve::{Fit, Order, Problem, Watch};
use crate::dynamics::BodyId;
use crate::error::{Error, Result, refuse};
use crate::scene::{Scene, decode, encode};

/// A task is made to last about this many seconds, which pays for a trip to a cluster.
const TASK_SECONDS: f64 = 0.1;
const MOST_TASKS: usize = 256;

/// Takes tasks to [`Worker`]s in other processes or on other machines.
pub trait Courier: Sync {
    /// For each task in order, the [`answer`](Worker::answer) of a worker that was made from `setup`.
    /// That is the same throughout a fit, so a worker can be kept.
    fn deliver(&self, setup: &[u8], tasks: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>>;
}

/// An experiment that owns its scene.
#[derive(Serialize, Deserialize)]
struct Sent<S> {
    scene: S,
    body: Option<BodyId>,
    measurements: Vec<Measurement>,
    held_out: Vec<Measurement>,
    impacts: Option<ImpactTarget>,
}

/// The residuals of a task's windows, and the seconds that they took.
type Answer = (Result<Vec<Residuals>>, f64);

/// Answers the tasks of one fit. Its results are those of a local fit, bit for bit.
pub struct Worker {
    experiments: Vec<Sent<Scene>>,
    fits: Vec<Fit>,
}

impl Worker {
    /// From the `setup` that a [`Courier`] is given.
    pub fn new(setup: &[u8]) -> Result<Self> {
        let (version, setup): (String, ByteBuf) = decode(setup)?;
        if version != env!("CARGO_PKG_VERSION") {
            refuse!(
                "the fit has osculate {version}, but this worker has {}",
                env!("CARGO_PKG_VERSION")
            );
        }
        let (sent, fits): (Vec<Sent<ByteBuf>>, _) = decode(&setup)?;
        let experiments =
            sent.into_iter().map(|Sent { scene, body, measurements, held_out, impacts }| {
                Ok(Sent { scene: Scene::unpack(&scene)?, body, measurements, held_out, impacts })
            });
        Ok(Self { experiments: experiments.collect::<Result<_>>()?, fits })
    }

    /// Simulates one task.
    pub fn answer(&self, task: &[u8]) -> Result<Vec<u8>> {
        let ((order, windows), watch): ((Order, Vec<Window>), _) =
            (decode(task)?, Watch::default());
        let experiments = self.experiments.iter().map(|sent| Experiment {
            body: sent.body,
            impacts: sent.impacts.clone(),
            ..Experiment::new(&sent.scene)
                .measurements(sent.measurements.clone())
                .held_out(sent.held_out.clone())
        });
        let experiments: Vec<_> = experiments.collect();
        let (problem, started) = (Problem::new(&experiments, &self.fits, &watch)?, Instant::now());
        let answer: Answer = (problem.follow(&order, &windows), started.elapsed().as_secs_f64());
        encode(&answer)
    }
}

/// Shares a fit's simulations out in tasks.
pub(super) struct Dispatcher<'a> {
    courier: &'a dyn Courier,
    setup: Vec<u8>,
    /// The seconds that a row of a window took last time, without and with derivatives.
    row_seconds: Mutex<[Option<f64>; 2]>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(courier: &'a dyn Courier, experiments: &[Experiment], fits: &[Fit]) -> Result<Self> {
        let sent = experiments.iter().map(
            |Experiment { scene, body, measurements, held_out, impacts, customs }| {
                if !customs.is_empty() {
                    refuse!("residuals of your own are code, so they cannot be sent to workers");
                }
                Ok(Sent {
                    scene: ByteBuf::from(scene.pack()?),
                    body: *body,
                    measurements: measurements.clone(),
                    held_out: held_out.clone(),
                    impacts: impacts.clone(),
                })
            },
        );
        let setup = ByteBuf::from(encode(&(sent.collect::<Result<Vec<_>>>()?, fits))?);
        Ok(Self {
            courier,
            setup: encode(&(env!("CARGO_PKG_VERSION"), setup))?,
            row_seconds: Mutex::default(),
        })
    }

    /// As [`Problem::follow`]. What is known to be too quick for one task is done here.
    pub fn follow(
        &self,
        problem: &Problem,
        order: &Order,
        windows: &[Window],
    ) -> Result<Vec<Residuals>> {
        let (rows, kind) = (
            windows.iter().map(|window| window.rows.len()).sum::<usize>() as f64,
            usize::from(order.has_derivatives()),
        );
        let known = self.row_seconds.lock().map_or(None, |seconds| seconds[kind]);
        let (residuals, seconds) =
            match known.map_or(4, |seconds| (seconds * rows / TASK_SECONDS) as usize) {
                _ if windows.is_empty() => return Ok(Vec::new()),
                0 => {
                    let started = Instant::now();
                    (problem.follow(order, windows)?, started.elapsed().as_secs_f64())
                }
                count => self.send(order, windows, count.min(MOST_TASKS))?,
            };
        self.row_seconds.lock().iter_mut().for_each(|known| known[kind] = Some(seconds / rows));
        Ok(residuals)
    }

    fn send(
        &self,
        order: &Order,
        windows: &[Window],
        count: usize,
    ) -> Result<(Vec<Residuals>, f64)> {
        let tasks =
            windows.chunks(windows.len().div_ceil(count)).map(|chunk| encode(&(order, chunk)));
        let (mut residuals, mut seconds) = (Vec::new(), 0.0);
        for bytes in self.courier.deliver(&self.setup, tasks.collect::<Result<_>>()?)? {
            let answer: Answer = decode(&bytes)?;
            residuals.extend(answer.0?);
            seconds += answer.1;
        }
        let is_whole = residuals.len() == windows.len();
        is_whole
            .then_some((residuals, seconds))
            .ok_or_else(|| Error::Input("the workers did not answer each task once".into()))
    }
}
