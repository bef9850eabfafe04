//! The cases of a sweep: every combination of its axes' values.

use std::path::Path;

use super::Case;
use crate::error::{Error, Result, refuse};
use crate::formats::{Sheet, read_text};
use crate::scene::{NewValue, Scene};

const MOST_CASES: usize = 1_000_000_000;

#[derive(Clone, Debug)]
enum Values {
    /// For each step, a value of each path, as in a scene file.
    Listed(Vec<Vec<String>>),
    Spaced {
        ends: [f64; 2],
        count: usize,
        geometric: bool,
    },
}

/// Paths that change together, and the values that they take.
#[derive(Clone, Debug)]
pub struct Axis {
    paths: Vec<String>,
    values: Values,
}

/// From `PATH=V1,V2,..`, or from `PATH=LOW..HIGH:COUNT` with even steps, or that with `:log` with even ratios.
impl std::str::FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || {
            Error::Input(format!(
                "`{text}` is not like `PATH=1,2,5`, `PATH=0.1..0.5:9` or `PATH=1e3..1e6:4:log`"
            ))
        };
        let (path, list) = text.split_once('=').ok_or_else(malformed)?;
        let range = list
            .split_once("..")
            .and_then(|(low, rest)| Some((low.trim().parse::<f64>().ok()?, rest)));
        let values = if let Some((low, rest)) = range {
            let (rest, geometric) =
                rest.strip_suffix(":log").map_or((rest, false), |rest| (rest, true));
            let (high, count) = rest.split_once(':').ok_or_else(malformed)?;
            let (high, count): (f64, usize) =
                high.trim().parse().ok().zip(count.trim().parse().ok()).ok_or_else(malformed)?;
            if count < 2 || !(high - low).is_finite() || (geometric && low * high <= 0.0) {
                refuse!(
                    "`{list}` needs finite ends and a count of 2 or more; with `:log`, ends of one sign"
                );
            }
            Values::Spaced { ends: [low, high], count, geometric }
        } else {
            let mut depth = 0;
            let values = list.split(|letter| {
                depth += i32::from("[{".contains(letter)) - i32::from("]}".contains(letter));
                letter == ',' && depth == 0
            });
            let values = values
                .map(|value| (!value.trim().is_empty()).then(|| vec![value.trim().to_owned()]));
            Values::Listed(values.collect::<Option<_>>().ok_or_else(malformed)?)
        };
        Ok(Self { paths: vec![path.trim().into()], values })
    }
}

impl Axis {
    /// From a CSV file of numbers, with a path over each column and a case in each row. Other columns are passed over.
    pub fn read(file: &Path, scene: &Scene) -> Result<Self> {
        let (text, name) = (read_text(file)?, file.display().to_string());
        let is_path = |name: &String| {
            name.contains('.')
                && !name.contains(' ')
                && name.starts_with(|first: char| !first.is_ascii_digit())
        };
        let is_header = |names: &[String]| {
            names.iter().any(is_path) && !names.iter().any(|name| name.contains([',', ';', '\t']))
        };
        let Some(sheet) = Sheet::parse(&text, &name, is_header) else {
            refuse!(
                "{name}: no header row has paths such as `contact.friction`, parted by commas, semicolons or tabs"
            );
        };
        let (sheet, mut paths, mut rows) = (sheet?, Vec::new(), Vec::new());
        for (column, path) in sheet.headings().enumerate().filter(|(_, path)| path.contains('.')) {
            sheet.find(&[path])?;
            let numbers = sheet.numbers(column, "", scene.units)?;
            rows.resize(numbers.len(), Vec::new());
            for (row, number) in numbers.into_iter().enumerate() {
                rows[row].push(
                    number
                        .ok_or_else(|| {
                            sheet.fault(Some(row), format!("the value of `{path}` is missing"))
                        })?
                        .to_string(),
                );
            }
            // A spreadsheet may have changed the letters' case.
            let known = |path: String| scene.clone().set(&path, 1).map(|()| path);
            let path =
                known(path.into()).or_else(|error| known(path.to_lowercase()).map_err(|_| error));
            paths.push(path.map_err(|error| sheet.fault(None, error))?);
        }
        if rows.is_empty() {
            return Err(sheet.fault(None, "no row follows the header"));
        }
        Ok(Self { paths, values: Values::Listed(rows) })
    }

    fn len(&self) -> usize {
        match &self.values {
            Values::Listed(rows) => rows.len(),
            Values::Spaced { count, .. } => *count,
        }
    }

    fn at(&self, step: usize) -> Vec<String> {
        match &self.values {
            Values::Listed(rows) => rows[step].clone(),
            &Values::Spaced { ends: [low, high], count, geometric } => {
                let share = step as f64 / (count - 1) as f64;
                let value = if geometric {
                    low * (high / low).powf(share)
                } else {
                    low * (1.0 - share) + high * share
                };
                // Fourteen digits leave 0.3 as it would be typed.
                vec![format!("{value:.13e}").parse().unwrap_or(value).to_string()]
            }
        }
    }
}

/// Every combination of the values of some axes. The last axis changes fastest.
#[derive(Clone, Debug)]
pub struct Sweep {
    axes: Vec<Axis>,
    count: usize,
}

impl Sweep {
    /// Refuses a path that is varied twice, and over a billion cases.
    pub fn new(axes: impl IntoIterator<Item = Axis>) -> Result<Self> {
        let axes: Vec<_> = axes.into_iter().collect();
        let sweep = Self { count: axes.iter().map(Axis::len).fold(1, usize::saturating_mul), axes };
        let within = |part: &str, whole: &str| {
            part.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some((_, twin)) = sweep.paths().enumerate().find(|(index, path)| {
            sweep.paths().take(*index).any(|other| within(other, path) || within(path, other))
        }) {
            refuse!("`{twin}` is varied twice");
        }
        if sweep.count > MOST_CASES {
            refuse!("the sweep has more than the limit of {MOST_CASES} cases");
        }
        Ok(sweep)
    }

    /// How many cases there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The paths that vary.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.axes.iter().flat_map(|axis| &axis.paths).map(String::as_str)
    }

    /// Their values in a case, as in a scene file.
    pub fn values(&self, case: usize) -> Vec<String> {
        let mut stride = self.count;
        let steps = self.axes.iter().flat_map(|axis| {
            stride /= axis.len();
            axis.at(case / stride % axis.len())
        });
        steps.collect()
    }

    /// The cases, in order.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        (0..self.count).map(|case| {
            self.paths().zip(self.values(case)).fold(Case::new(), |case, (path, value)| {
                case.set(path, NewValue::from_text(&value))
            })
        })
    }
}
