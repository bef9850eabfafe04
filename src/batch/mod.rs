//! Many runs of one scene, over its values or its start states, on all cores.

mod grid;

use std::sync::Arc;

pub use grid::{Axis, Sweep};
use rayon::prelude::*;

use crate::dynamics::{BodyId, BodyState, Model, Simulation};
use crate::error::{Error, Result};
use crate::scene::{NewValue, Scene};

/// How many cases each thread is given at a time. Their results are all that a batch holds.
const CASES_A_THREAD: usize = 128;

/// How one run differs from the scene.
#[derive(Clone, Debug, Default)]
pub struct Case {
    values: Vec<(String, NewValue)>,
    starts: Vec<(BodyId, BodyState)>,
}

impl Case {
    /// The scene as it is.
    pub fn new() -> Self {
        Self::default()
    }

    /// With another value at a path. See [`Scene::set`].
    #[must_use]
    pub fn set(mut self, path: &str, value: impl Into<NewValue>) -> Self {
        self.values.push((path.into(), value.into()));
        self
    }

    /// With another start state of a body. See [`Simulation::start_from`].
    #[must_use]
    pub fn start(mut self, body: BodyId, state: BodyState) -> Self {
        self.starts.push((body, state));
        self
    }
}

/// Runs [`Case`]s of a scene. Those that set no value share one model, and the others its meshes.
///
/// ```
/// use osculate::batch::{Batch, Case};
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// let block = Body::rigid("block", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.05]);
/// let block = scene.add(block.velocity([1.0, 0.0, 0.0]));
///
/// let frictions = [0.2, 0.3, 0.4];
/// Batch::new(&scene)?.run(
///     frictions.map(|friction| Case::new().set("contact.friction", friction)),
///     |_, mut simulation| simulation.run().map(|()| simulation.body(block).position.x),
///     |index, distance| {
///         assert!((distance? - 1.0 / (2.0 * 9.81 * frictions[index])).abs() < 1e-3);
///         Ok(())
///     },
/// )?;
/// # Ok::<(), osculate::Error>(())
/// ```
pub struct Batch<'a> {
    scene: &'a Scene,
    model: Arc<Model>,
    stopped: Box<dyn Fn() -> bool + Sync + 'a>,
}

impl<'a> Batch<'a> {
    /// Of a scene, without sensitivities.
    pub fn new(scene: &'a Scene) -> Result<Self> {
        Self::with_sensitivities::<&str>(scene, &[])
    }

    /// With sensitivities to these paths in every run.
    pub fn with_sensitivities<S: AsRef<str>>(scene: &'a Scene, wrt: &[S]) -> Result<Self> {
        Ok(Self { scene, model: Arc::new(scene.build_with(wrt)?), stopped: Box::new(|| false) })
    }

    /// Starts no more cases once `stopped` turns true.
    #[must_use]
    pub fn until(self, stopped: impl Fn() -> bool + Sync + 'a) -> Self {
        Self { stopped: Box::new(stopped), ..self }
    }

    /// One case's simulation, at its start.
    pub fn simulate(&self, case: &Case) -> Result<Simulation> {
        let mut simulation = if case.values.is_empty() {
            Simulation::new(Arc::clone(&self.model))
        } else {
            let mut scene = self.scene.clone();
            case.values.iter().try_for_each(|(path, value)| scene.set(path, value.clone()))?;
            scene.simulate_with(self.model.wrt())?
        };
        if !case.starts.is_empty() {
            simulation.start_from(&case.starts)?;
        }
        Ok(simulation)
    }

    /// Gives each case's index and simulation to `work`, in parallel, and what that returns to
    /// `collect`, in order. The cases are drawn as they are needed, so there may be any number.
    ///
    /// A case that fails is `collect`'s to judge, and an error of that ends the batch. A batch that
    /// is stopped collects all that was finished, and then gives [`Error::Interrupted`].
    pub fn run<R: Send>(
        &self,
        cases: impl IntoIterator<Item = Case>,
        work: impl Fn(usize, Simulation) -> Result<R> + Sync,
        mut collect: impl FnMut(usize, Result<R>) -> Result<()>,
    ) -> Result<()> {
        let mut cases = cases.into_iter().enumerate().peekable();
        while cases.peek().is_some() {
            let chunk: Vec<_> =
                cases.by_ref().take(CASES_A_THREAD * rayon::current_num_threads()).collect();
            let results = chunk.into_par_iter().with_max_len(1).map(|(index, case)| {
                let simulation =
                    if (self.stopped)() { Err(Error::Interrupted) } else { self.simulate(&case) };
                (index, simulation.and_then(|simulation| work(index, simulation)))
            });
            let mut outcome = Ok(());
            for (index, result) in results.collect::<Vec<_>>() {
                match result {
                    Err(Error::Interrupted) => outcome = Err(Error::Interrupted),
                    result => collect(index, result)?,
                }
            }
            outcome?;
        }
        Ok(())
    }
}
