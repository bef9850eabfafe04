//! Chooses the frames of a run's page.

use serde_json::json;

use super::Page;
use super::bodies::Bodies;
use super::frame::Frame;
use crate::dynamics::{Model, Simulation};
use crate::error::{Error, Result};
use crate::report::{Recorder, Summary};
use crate::scene::Scene;

/// The bytes that the frames may take.
const BUDGET: f64 = 15e6;
/// How many even frames a run has, if they fit.
const FRAMES: f64 = 750.0;
/// Early frames are this share of the time so far apart, so that a run which fails soon still has some.
const EARLY: f64 = 0.02;
/// A contact load this many times that of the last frame makes a frame of its own.
const RISE: f64 = 1.03;

/// Keeps the frames of `run --html`: at even times, and at the hardest instant between each two.
///
/// ```
/// use osculate::report::{Playback, record};
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// scene.add(Body::rigid("ball", Shape::sphere(0.05)).position([0.0, 0.0, 0.5]));
/// let mut simulation = scene.simulate()?;
///
/// let mut playback = Playback::new(&scene, &simulation)?;
/// let outcome = record(&mut simulation, &mut [&mut playback], |_| true);
/// let page = playback.page("A bounce", &simulation, outcome.err().as_ref());
/// assert!(page.html().contains("A bounce"));
/// # Ok::<(), osculate::Error>(())
/// ```
#[derive(Debug)]
pub struct Playback {
    bodies: Bodies,
    frames: Vec<Frame>,
    /// The hardest instant since the last even frame.
    peak: Option<Frame>,
    /// The contact load of the latest frame of either kind.
    load: f64,
    /// When the next even frame is due.
    next: f64,
    bytes: usize,
}

/// The bodies that an error is about.
fn at_fault(model: &Model, error: &Error) -> Vec<usize> {
    let named = |body: &usize| match error {
        Error::NoConvergence { bodies, .. } => bodies.contains(&model.bodies[*body].name),
        Error::Jammed { joints, .. } => model.joints.iter().any(|joint| {
            joints.contains(&joint.name) && joint.moving(model).any(|own| own == *body)
        }),
        Error::NoEquilibrium(message) => {
            message.contains(&format!("`{}` keeps", model.bodies[*body].name))
        }
        _ => false,
    };
    (0..model.bodies.len()).filter(named).collect()
}

impl Playback {
    /// With no frames yet, for a simulation of this scene.
    pub fn new(scene: &Scene, simulation: &Simulation) -> Result<Self> {
        let bodies = Bodies::of_scene(scene, simulation.model())?;
        Ok(Self {
            bodies,
            frames: Vec::new(),
            peak: None,
            load: 0.0,
            next: f64::NEG_INFINITY,
            bytes: 0,
        })
    }

    /// The page of the run up to the simulation's present state, with the error that ended it, if any.
    pub fn page(&self, title: &str, simulation: &Simulation, failure: Option<&Error>) -> Page {
        let (model, summary) = (simulation.model(), Summary::new(simulation, 0.0));

        let notes = [model.warnings(), &self.bodies.notes, summary.advice.as_slice()].concat();
        let page = Page::new(
            "run",
            [title, &summary.headline()],
            model.units(),
            &notes,
            &summary.listings(),
        );
        let last = Frame::new(simulation, &self.bodies.skins);
        let earlier = self.frames.iter().chain(&self.peak).filter(|frame| frame.time < last.time);
        let frames = earlier.chain([&last]).map(|frame| json!(frame)).collect();
        let failure = failure
            .map(|error| json!({ "message": error.to_string(), "bodies": at_fault(model, error) }));
        self.bodies.on(page, frames).with("failure", failure)
    }
}

impl Recorder for Playback {
    fn is_due(&self, simulation: &Simulation) -> bool {
        !simulation.needs_balance()
            && (simulation.time() >= self.next || simulation.contact_load() > RISE * self.load)
    }

    fn record(&mut self, simulation: &Simulation) -> Result<()> {
        let (frame, time) = (Frame::new(simulation, &self.bodies.skins), simulation.time());
        self.load = simulation.contact_load();
        if time < self.next {
            self.peak = Some(frame);
            return Ok(());
        }
        let bytes = frame.bytes() + self.peak.as_ref().map_or(0, Frame::bytes);
        self.frames.extend(self.peak.take().into_iter().chain([frame]));
        self.bytes += bytes;
        // What is left of the budget is spread over what is left of the run.
        let duration = simulation.model().duration();
        let affordable = (duration - time) * bytes as f64 / (BUDGET - self.bytes as f64).max(1.0);
        self.next = time + 0.999 * (duration / FRAMES).min(EARLY * time).max(affordable);
        Ok(())
    }
}
