//! What a fit may change, and the coordinates in which it does.

use crate::error::{Error, Result, refuse};
use crate::scene::{Range, range_of};

/// An open range ends here.
const OPEN: f64 = 1e15;
/// And is explored to this factor of the value, to tell what can be reached.
const EXPLORED: f64 = 1e3;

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

/// A value to fit, and the range that it must stay in.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Fit {
    pub(super) paths: Vec<String>,
    low: f64,
    high: f64,
}

impl Fit {
    /// Over all the values that the quantity can have.
    pub fn new(path: &str) -> Self {
        Self { paths: vec![path.into()], low: f64::NEG_INFINITY, high: f64::INFINITY }
    }

    /// With one more path that has the same value, such as another edge of a cube.
    #[must_use]
    pub fn and(mut self, path: &str) -> Self {
        self.paths.push(path.into());
        self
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

/// From `PATH` or `PATH=LOW..HIGH`, where either end may be left out. `A,B` are paths with one value.
impl std::str::FromStr for Fit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (paths, range) = text.split_once('=').unwrap_or((text, ".."));
        let end = |text: &str, open: f64| {
            if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() }
        };
        let ends = range.split_once("..").and_then(|(low, high)| {
            Some((end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?))
        });
        let (low, high) =
            ends.ok_or_else(|| Error::Input(format!("`{range}` is not a range such as `0.1..5`")))?;
        Ok(Self { paths: paths.split(',').map(|path| path.trim().into()).collect(), low, high })
    }
}

/// One fitted value, and the coordinate in which the fit moves it. A change of 1 in that is large:
/// a factor of e, or half of a narrower range.
#[derive(Clone, Debug)]
pub struct Coordinate {
    pub paths: Vec<String>,
    range: [f64; 2],
    pub start: f64,
    /// The value is this times the hyperbolic sine of `scale` times the coordinate or, without it, the exponential.
    unit: Option<f64>,
    scale: f64,
}

impl Coordinate {
    /// `size` is a large change of a position.
    pub fn new(fit: &Fit, start: f64, size: f64) -> Result<Self> {
        let path = &fit.paths[0];
        let keys = || path.split('.').skip(1);
        let of_contact = path.split_once("contact.").map(|split| split.1).or_else(|| {
            let key =
                path.find(".sol").or(path.rfind('.')).filter(|_| path.starts_with("pair."))?;
            Some(&path[key + 1..])
        });
        let natural = match (of_contact.map(range_of), keys().last()) {
            (_, Some("exponent")) => [1.0, 10.0],
            (_, Some("poisson")) => [-0.999, 0.499],
            (Some(Range::Within(low, high)), _) => [low, high],
            (Some(Range::Between(low, high)), _) => [low + 1e-3, high - 1e-3],
            (Some(Range::AtLeast(least)), _) => [least, OPEN],
            (Some(Range::Positive), _) => [0.0, OPEN],
            // `solref` keeps its sign, which tells its two forms apart.
            _ if path.contains("solref") => {
                if start > 0.0 {
                    [0.0, OPEN]
                } else {
                    [-OPEN, -1e-15]
                }
            }
            _ if start >= 0.0 && keys().any(|key| NON_NEGATIVE.contains(&key)) => [0.0, OPEN],
            _ => [-OPEN, OPEN],
        };
        let range = [fit.low.max(natural[0]), fit.high.min(natural[1])];
        if range[0] >= range[1] || fit.low.is_nan() || fit.high.is_nan() {
            refuse!("the range {}..{} leaves `{}` no room", fit.low, fit.high, path);
        }
        let start = start.clamp(range[0], range[1]);
        let usual = if path.contains(".position.") {
            size
        } else if start == 0.0 {
            1.0
        } else {
            start.abs().max(1e-2)
        };
        let unit = (natural[0] < 0.0 || start == 0.0).then_some(usual);
        let mut coordinate = Self { paths: fit.paths.clone(), range, start, unit, scale: 1.0 };
        let [low, high] = coordinate.bounds();
        coordinate.scale = (0.5 * (high - low)).min(1.0);
        Ok(coordinate)
    }

    /// The coordinate of a value.
    pub fn of(&self, value: f64) -> f64 {
        self.unit.map_or_else(|| value.max(OPEN.recip()).ln(), |unit| (value / unit).asinh())
            / self.scale
    }

    pub fn bounds(&self) -> [f64; 2] {
        self.range.map(|end| self.of(end))
    }

    pub fn value_at(&self, coordinate: f64) -> f64 {
        let (u, [low, high]) = (coordinate * self.scale, self.bounds());
        match self.unit {
            _ if coordinate == self.of(self.start) => self.start,
            _ if coordinate <= low && (self.unit.is_some() || self.range[0] > 0.0) => self.range[0],
            _ if coordinate >= high => self.range[1],
            Some(unit) => unit * u.sinh(),
            None => u.exp(),
        }
    }

    /// The value's derivative by the coordinate.
    pub fn slope(&self, coordinate: f64) -> f64 {
        let value = self.value_at(coordinate);
        self.scale * self.unit.map_or(value, |unit| unit.hypot(value))
    }

    pub fn is_logarithmic(&self) -> bool {
        self.unit.is_none()
    }

    /// What the coordinate is times the logarithm.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The ends of the range, and values far below and above this one within it.
    pub fn extremes(&self, value: f64) -> Vec<f64> {
        let far = value.abs().max(1e-2) * EXPLORED;
        let ends = self.range.map(|end| if end.abs() < OPEN { end } else { far.copysign(end) });
        // Most quantities cannot be zero.
        ends.into_iter().chain((ends[0] == 0.0).then_some(value / EXPLORED)).collect()
    }

    pub fn name(&self) -> String {
        self.paths.join(",")
    }
}
