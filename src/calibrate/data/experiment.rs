use std::path::Path;
use std::sync::Arc;

use super::custom::{Custom, Rollout};
use super::measurement::Measurement;
use super::restitution::ImpactTarget;
use crate::dynamics::BodyId;
use crate::error::{Result, refuse};
use crate::formats::{Recording, csv_files, read_text};
use crate::math::Dual;
use crate::scene::Scene;

/// A scene, and what was measured of the real thing that it stands for.
#[derive(Clone)]
pub struct Experiment<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) body: Option<BodyId>,
    pub(crate) measurements: Vec<Measurement>,
    pub(crate) held_out: Vec<Measurement>,
    pub(crate) impacts: Option<ImpactTarget>,
    pub(crate) customs: Vec<Custom<'a>>,
}

impl<'a> Experiment<'a> {
    /// With nothing measured yet.
    pub fn new(scene: &'a Scene) -> Self {
        let (body, measurements, held_out, impacts, customs) = Default::default();
        Self { scene, body, measurements, held_out, impacts, customs }
    }

    /// Names the body that bounces, or that columns without a name are of. A scene with one moving body needs none.
    #[must_use]
    pub fn body(self, body: BodyId) -> Self {
        Self { body: Some(body), ..self }
    }

    /// With more measurements to fit.
    #[must_use]
    pub fn measurements(mut self, measurements: impl IntoIterator<Item = Measurement>) -> Self {
        self.measurements.extend(measurements);
        self
    }

    /// With measurements that the fit never sees, and that its result is tested on.
    #[must_use]
    pub fn held_out(mut self, measurements: impl IntoIterator<Item = Measurement>) -> Self {
        self.held_out.extend(measurements);
        self
    }

    /// With impacts of the [`body`](Self::body) to reproduce. They are resolved by error control.
    #[must_use]
    pub fn impacts(self, target: impl Into<ImpactTarget>) -> Self {
        Self { impacts: Some(target.into()), ..self }
    }

    /// With residuals of your own: simulated less measured, each with the standard deviation `noise`.
    ///
    /// The function gets a simulation at its start, and must give as many residuals each time.
    ///
    /// ```
    /// use osculate::calibrate::{Calibration, Experiment};
    /// use osculate::{Body, Scene, Shape};
    ///
    /// let mut scene = Scene::new(1.0);
    /// scene.add(Body::fixed("floor", Shape::plane()));
    /// let block = Body::rigid("block", Shape::cuboid([0.1; 3])).position([0.0, 0.0, 0.05]);
    /// let block = scene.add(block.velocity([1.0, 0.0, 0.0]));
    ///
    /// // A ruler shows that the block stops after 0.255 m, give or take 1 mm.
    /// let experiment = Experiment::new(&scene).residuals(1e-3, |rollout| {
    ///     rollout.simulation().run()?;
    ///     Ok(vec![rollout.body(block).position.x - 0.255])
    /// });
    /// let fitted = Calibration::of(experiment).fit("contact.friction").run()?;
    /// assert!((fitted.parameters["contact.friction"] - 1.0 / (2.0 * 9.81 * 0.255)).abs() < 1e-3);
    /// # Ok::<(), osculate::Error>(())
    /// ```
    #[must_use]
    pub fn residuals(
        mut self,
        noise: f64,
        residuals: impl Fn(&mut Rollout) -> Result<Vec<Dual>> + Send + Sync + 'a,
    ) -> Self {
        self.customs.push(Custom { noise, function: Arc::new(residuals) });
        self
    }

    /// Reads CSV files of this scene, or folders of them, for [`measurements`](Self::measurements) or [`held_out`](Self::held_out).
    pub fn read(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Measurement>> {
        let read = |file: &Path| self.parse(&read_text(file)?, &file.display().to_string());
        csv_files(paths)?.iter().map(|file| read(file)).collect()
    }

    /// The same from the text of one, which messages call `name`.
    pub fn parse(&self, text: &str, name: &str) -> Result<Measurement> {
        Measurement::parse(text, name, self.scene, self.subject().ok())
    }

    /// Without the measurements that repeat another or are held out, which would count twice.
    pub(crate) fn distinct(&self) -> Self {
        let mut measurements: Vec<Measurement> = Vec::new();
        for one in &self.measurements {
            if !measurements.iter().chain(&self.held_out).any(|other| other.repeats(one)) {
                measurements.push(one.clone());
            }
        }
        Self { measurements, ..self.clone() }
    }

    /// With recordings of the body.
    pub(crate) fn recordings(self, recordings: &[Recording]) -> Result<Self> {
        let body = &self.scene[self.subject()?].name;
        Ok(self.measurements(
            recordings.iter().map(|one| Measurement::new(&one.name).track(body, one.clone())),
        ))
    }

    /// The body that was named, or else the only one that moves.
    pub(crate) fn subject(&self) -> Result<BodyId> {
        let mut moving = (0..self.scene.bodies.len())
            .map(BodyId)
            .filter(|body| self.scene[*body].kind.is_dynamic());
        match (self.body, moving.next(), moving.next()) {
            (Some(body), ..) | (_, Some(body), None) => Ok(body),
            _ => refuse!("the scene has no moving body, or several; name the one that is meant"),
        }
    }
}
