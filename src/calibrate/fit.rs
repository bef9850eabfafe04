//! What a fit may change, and what it found.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use indexmap::IndexMap;
use nalgebra::DVector;
use serde::Serialize;

use super::least_squares::{Squares, Stop, minimise};
use crate::dynamics::BodyId;
use crate::error::{Error, Result, refuse};
use crate::scene::{Numbers, Range, Scene, range_of};

/// The keys, anywhere in a path, of quantities that cannot be negative. A contact table has more.
const NON_NEGATIVE: [&str; 12] = [
    "stiffness",
    "damping",
    "max_force",
    "radii",
    "young",
    "mass",
    "density",
    "inertia",
    "size",
    "radius",
    "length",
    "scale",
];

/// A path to fit, and the range that its value must stay in.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    path: String,
    low: f64,
    high: f64,
}

impl Fit {
    /// Over all the values that the quantity can have.
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), low: f64::NEG_INFINITY, high: f64::INFINITY }
    }

    /// Within this range.
    #[must_use]
    pub fn within(self, low: f64, high: f64) -> Self {
        Self { low, high, ..self }
    }
}

impl From<&str> for Fit {
    fn from(path: &str) -> Self {
        Self::new(path)
    }
}

/// From `PATH` or `PATH=LOW..HIGH`, where either end may be left out.
impl std::str::FromStr for Fit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((path, range)) = text.split_once('=') else { return Ok(Self::new(text)) };
        let end = |text: &str, open: f64| {
            if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
        };
        let ends = range.split_once("..").and_then(|(low, high)| {
            Some((end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?))
        });
        let (low, high) =
            ends.ok_or_else(|| Error::Input(format!("`{range}` is not a range such as `0.1..5`")))?;
        Ok(Self::new(path.trim()).within(low, high))
    }
}

/// One fitted path, and the coordinate in which the fit moves it.
#[derive(Clone, Debug)]
pub(super) struct Coordinate {
    pub path: String,
    pub range: [f64; 2],
    pub value: f64,
    /// The value is this times the coordinate or, without it, the coordinate's exponential.
    unit: Option<f64>,
}

impl Coordinate {
    pub fn new(fit: &Fit, start: f64) -> Result<Self> {
        let keys = || fit.path.split('.').skip(1);
        let of_contact = fit.path.split_once("contact.").map(|split| split.1).or_else(|| {
            let key = fit
                .path
                .find(".sol")
                .or(fit.path.rfind('.'))
                .filter(|_| fit.path.starts_with("pair."))?;
            Some(&fit.path[key + 1..])
        });
        let natural = match (of_contact.map(range_of), keys().last()) {
            (_, Some("exponent")) => [1.0, 10.0],
            (_, Some("poisson")) => [-0.999, 0.499],
            (Some(Range::Within(low, high)), _) => [low, high],
            (Some(Range::Between(low, high)), _) => [low + 1e-3, high - 1e-3],
            (Some(Range::AtLeast(least)), _) => [least, 1e15],
            (Some(Range::Positive), _) => [0.0, 1e15],
            // `solref` keeps its sign, which tells its two forms apart.
            _ if fit.path.contains("solref") => {
                if start > 0.0 {
                    [0.0, 1e15]
                } else {
                    [-1e15, -1e-15]
                }
            }
            _ if start >= 0.0 && keys().any(|key| NON_NEGATIVE.contains(&key)) => [0.0, 1e15],
            _ => [-1e15, 1e15],
        };
        let range = [fit.low.max(natural[0]), fit.high.min(natural[1])];
        if range[0] >= range[1] || fit.low.is_nan() || fit.high.is_nan() {
            refuse!("the range {}..{} leaves `{}` no room", fit.low, fit.high, fit.path);
        }
        let value = start.clamp(range[0], range[1]);
        let unit = (natural[0] < 0.0 || value == 0.0)
            .then(|| if value == 0.0 { 1.0 } else { value.abs().max(1e-2) });
        Ok(Self { path: fit.path.clone(), range, value, unit })
    }

    fn of(&self, value: f64) -> f64 {
        self.unit.map_or_else(|| value.max(1e-15).ln(), |unit| value / unit)
    }

    fn value_at(&self, coordinate: f64) -> f64 {
        self.unit
            .map_or_else(|| coordinate.exp(), |unit| coordinate * unit)
            .clamp(self.range[0], self.range[1])
    }

    fn slope(&self, value: f64) -> f64 {
        self.unit.unwrap_or(value)
    }
}

/// A fit of some of a scene's values to what one body should do.
///
/// ```
/// use osculate::calibrate::{Calibration, Restitution};
/// use osculate::{Body, Scene, Shape};
///
/// let mut scene = Scene::new(1.0);
/// scene.add(Body::fixed("floor", Shape::plane()));
/// let ball = scene.add(Body::rigid("ball", Shape::sphere(0.02)).position([0.0, 0.0, 1.0]));
///
/// let calibration = Calibration::new(&scene, ball).fit("contact.dissipation");
/// let fitted = calibration.to_impact(Restitution::new(0.5).at_speed(1.0))?;
/// assert!((fitted.parameters["contact.dissipation"] - 1.432751).abs() < 5e-3);
/// # Ok::<(), osculate::Error>(())
/// ```
pub struct Calibration<'a> {
    pub(super) scene: &'a Scene,
    pub(super) body: BodyId,
    pub(super) fits: Vec<Fit>,
    progress: Box<dyn Fn(usize, f64) + Sync + 'a>,
}

/// What a fit found. It serialises to the JSON of `calibrate --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fitted {
    /// The value of each fitted path.
    pub parameters: IndexMap<String, f64>,
    /// Their standard errors for independent residuals; none where the targets leave nothing to tell them by.
    pub standard_errors: IndexMap<String, Option<f64>>,
    /// Half the sum of the squared residuals.
    pub cost: f64,
    /// How many simulations were run.
    pub rollouts: usize,
    /// The wall time.
    pub seconds: f64,
    /// The restitution reached at each target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restitution: Option<Numbers>,
    /// Whether the fit ended far from a minimum, with no step that lowers a rugged cost.
    pub stalled: bool,
    /// The scene with the fitted values, and with the stepping that they were fitted under.
    #[serde(skip)]
    pub scene: Scene,
}

impl<'a> Calibration<'a> {
    /// A calibration with nothing to fit yet.
    pub fn new(scene: &'a Scene, body: BodyId) -> Self {
        Self { scene, body, fits: Vec::new(), progress: Box::new(|_, _| {}) }
    }

    /// With one more path to fit.
    #[must_use]
    pub fn fit(mut self, fit: impl Into<Fit>) -> Self {
        self.fits.push(fit.into());
        self
    }

    /// Calls `progress` with the rollouts so far and the cost, after each trial.
    #[must_use]
    pub fn on_progress(self, progress: impl Fn(usize, f64) + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Starts a search in `scene`. `guess` may replace the scene's value of a path.
    pub(super) fn search(
        &self,
        scene: Scene,
        guess: impl Fn(&str) -> Option<f64>,
    ) -> Result<Search<'_>> {
        let mut coordinates: Vec<Coordinate> = Vec::new();
        for fit in &self.fits {
            if coordinates.iter().any(|other| other.path == fit.path) {
                refuse!("`{}` is to be fitted twice", fit.path);
            }
            let written = scene.get(&fit.path)?;
            coordinates.push(Coordinate::new(fit, guess(&fit.path).unwrap_or(written))?);
        }
        if coordinates.is_empty() {
            refuse!("there is nothing to fit: name at least one path");
        }
        Ok(Search {
            scene,
            coordinates,
            rollouts: AtomicUsize::new(0),
            started: Instant::now(),
            worst_cost: 0.0,
            progress: &*self.progress,
        })
    }
}

/// A fit under way.
pub(super) struct Search<'a> {
    scene: Scene,
    pub coordinates: Vec<Coordinate>,
    pub rollouts: AtomicUsize,
    started: Instant,
    /// The highest cost that a descent started from.
    worst_cost: f64,
    progress: &'a (dyn Fn(usize, f64) + Sync),
}

impl Search<'_> {
    pub fn paths(&self) -> Vec<&str> {
        self.coordinates.iter().map(|coordinate| coordinate.path.as_str()).collect()
    }

    pub fn values(&self) -> Vec<f64> {
        self.coordinates.iter().map(|coordinate| coordinate.value).collect()
    }

    /// How much each value of a trial's scene changes for a unit of its coordinate.
    pub fn slopes(&self, scene: &Scene) -> Result<Vec<f64>> {
        self.coordinates
            .iter()
            .map(|coordinate| Ok(coordinate.slope(scene.get(&coordinate.path)?)))
            .collect()
    }

    pub fn scene_at(&self, values: &[f64]) -> Result<Scene> {
        let mut scene = self.scene.clone();
        self.coordinates
            .iter()
            .zip(values)
            .try_for_each(|(coordinate, value)| scene.set(&coordinate.path, *value))?;
        Ok(scene)
    }

    /// Moves the values to a minimum of the residuals, whose derivatives are by the fitted paths.
    pub fn descend(
        &mut self,
        stop: Stop,
        residuals: impl Fn(&Self, Scene) -> Result<Squares>,
    ) -> Result<Squares> {
        let values_at = |point: &[f64]| {
            self.coordinates.iter().zip(point).map(|(c, u)| c.value_at(*u)).collect::<Vec<_>>()
        };
        let at = |point: &[f64]| {
            let values = values_at(point);
            let squares = residuals(self, self.scene_at(&values)?)?;
            (self.progress)(self.rollouts.load(Ordering::Relaxed), squares.cost);
            let slopes = self
                .coordinates
                .iter()
                .zip(values)
                .map(|(coordinate, value)| coordinate.slope(value));
            Ok(squares.rescaled(&DVector::from_iterator(point.len(), slopes)))
        };
        let start =
            self.coordinates.iter().map(|coordinate| coordinate.of(coordinate.value)).collect();
        let bounds: Vec<_> = self
            .coordinates
            .iter()
            .map(|coordinate| coordinate.range.map(|end| coordinate.of(end)))
            .collect();
        let (first_cost, point, squares) = minimise(&at, start, &bounds, stop)?;
        self.worst_cost = self.worst_cost.max(first_cost);
        for (value, coordinate) in values_at(&point).into_iter().zip(&mut self.coordinates) {
            coordinate.value = value;
        }
        Ok(squares)
    }

    pub fn conclude(&self, squares: &Squares) -> Result<Fitted> {
        let inside = self.coordinates.iter().all(|c| c.range[0] < c.value && c.value < c.range[1]);
        let stalled = inside && squares.could_halve() && squares.cost > 1e-6 * self.worst_cost;
        let errors = squares.standard_errors().filter(|_| !stalled);
        let error = |(index, c): (usize, &Coordinate)| {
            (c.path.clone(), errors.as_ref().map(|errors| errors[index] * c.slope(c.value)))
        };
        Ok(Fitted {
            parameters: self
                .coordinates
                .iter()
                .map(|coordinate| (coordinate.path.clone(), coordinate.value))
                .collect(),
            standard_errors: self.coordinates.iter().enumerate().map(error).collect(),
            cost: squares.cost,
            rollouts: self.rollouts.load(Ordering::Relaxed),
            seconds: self.started.elapsed().as_secs_f64(),
            restitution: None,
            stalled,
            scene: self.scene_at(&self.values())?,
        })
    }
}
