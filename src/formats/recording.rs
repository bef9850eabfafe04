//! One body's measured motion, from CSV as trackers and spreadsheets write it.

use std::path::{Path, PathBuf};

use super::file::read_text;
use crate::dynamics::Units;
use crate::error::{Error, Result, refuse};

/// Each column of a body, with its unit, in the order of [`Sample::values`].
pub const COLUMNS: [(&str, &str); 16] = [
    ("x", "m"),
    ("y", "m"),
    ("z", "m"),
    ("qw", "1"),
    ("qx", "1"),
    ("qy", "1"),
    ("qz", "1"),
    ("vx", "m/s"),
    ("vy", "m/s"),
    ("vz", "m/s"),
    ("wx", "rad/s"),
    ("wy", "rad/s"),
    ("wz", "rad/s"),
    ("fx", "N"),
    ("fy", "N"),
    ("fz", "N"),
];
const TIME: (&str, &str) = ("time", "s");
/// What stands in a cell where nothing was measured.
const BLANKS: [&str; 7] = ["", "nan", "na", "n/a", "#n/a", "null", "-"];

/// What was measured at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// In seconds.
    pub time: f64,
    /// `x y z`, `qw qx qy qz`, `vx vy vz`, `wx wy wz` and `fx fy fz`, where they are known.
    pub values: [Option<f64>; 16],
}

/// One body's motion. Its first sample gives the start time and the start state.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// What messages call it.
    pub name: String,
    /// In order of time.
    pub samples: Vec<Sample>,
}

/// A header cell that a spreadsheet will not take for a formula.
pub fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

/// A header cell as (name, unit), from `name`, `name (unit)` or `name [unit]`.
fn heading(cell: &str) -> (String, Option<&str>) {
    let cell = cell.trim_start_matches(['\'', '#', ' ']);
    let with_unit = cell.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    let (name, unit) = with_unit.map_or((cell, None), |(name, unit)| (name, Some(unit.trim())));
    (name.trim().to_lowercase(), unit)
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // The text is valid UTF-8 and rows may differ in length, so no row can fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

/// A spreadsheet's errors, such as `#REF!`, start like a comment but are none.
fn is_comment(row: &csv::StringRecord) -> bool {
    row[0].starts_with("# ") || (row[0].starts_with('#') && row.len() == 1)
}

impl Recording {
    /// Reads each file, and each folder's `.csv` files in order of name.
    pub fn read_all(paths: &[PathBuf], body: &str) -> Result<Vec<Self>> {
        Self::read_all_in(paths, body, Units::default())
    }

    /// The same for a scene with other units than SI. Columns that name a unit must name these.
    pub fn read_all_in(paths: &[PathBuf], body: &str, units: Units) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for path in paths {
            let Ok(entries) = path.read_dir() else {
                files.push(path.clone());
                continue;
            };
            let hidden = |file: &PathBuf| {
                file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            };
            let is_csv = |file: &PathBuf| {
                file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
            };
            let mut found: Vec<_> = entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|f| is_csv(f) && !hidden(f))
                .collect();
            if found.is_empty() {
                refuse!("{}: the folder has no .csv files", path.display());
            }
            found.sort();
            files.extend(found);
        }
        files
            .iter()
            .map(|file| Self::parse_in(&read_text(file)?, &file.display().to_string(), body, units))
            .collect()
    }

    /// Reads the columns of `body`, which may lack its name, from a CSV file.
    pub fn read(path: &Path, body: &str) -> Result<Self> {
        Self::parse(&read_text(path)?, &path.display().to_string(), body)
    }

    /// As [`read`](Self::read), from text that messages call `name`.
    pub fn parse(text: &str, name: &str, body: &str) -> Result<Self> {
        Self::parse_in(text, name, body, Units::default())
    }

    fn parse_in(text: &str, name: &str, body: &str, units: Units) -> Result<Self> {
        let is_header = |row: &csv::StringRecord| {
            row.len() > 1 && row.iter().any(|cell| heading(cell).0 == TIME.0)
        };
        let Some(delimiter) = [b';', b'\t', b',']
            .into_iter()
            .find(|d| rows(text, *d).take(100).any(|row| is_header(&row)))
        else {
            refuse!(
                "{name}: no header row has a `time` column among cells parted by commas, semicolons or tabs"
            );
        };
        let mut rows = rows(text, delimiter).skip_while(|row| !is_header(row));
        let header = rows.next().unwrap_or_default();
        let fault = |row: &csv::StringRecord, cause: String| {
            let start = row.position().map_or(0, |position| position.byte() as usize);
            let skipped =
                text[start..].len() - text[start..].trim_start_matches(['\r', '\n']).len();
            Error::Input(format!(
                "{name}:{}: {cause}",
                text[..start + skipped].matches('\n').count() + 1
            ))
        };
        let columns = Columns::find(&header, body, units).map_err(|cause| fault(&header, cause))?;

        let mut samples: Vec<Sample> = Vec::new();
        for row in rows.filter(|row| !(row.as_slice().is_empty() || is_comment(row))) {
            let sample = columns.sample(&row, &header).map_err(|cause| fault(&row, cause))?;
            if let Some(last) = samples.last().filter(|last| sample.time <= last.time) {
                return Err(fault(
                    &row,
                    format!("the time {} does not come after {}", sample.time, last.time),
                ));
            }
            // Rows before tracking began hold no start state.
            if !samples.is_empty() || sample.values.iter().any(Option::is_some) {
                samples.push(sample);
            }
        }
        if samples.len() < 2 {
            refuse!(
                "{name}: a recording needs at least two rows of numbers, but has {}",
                samples.len()
            );
        }
        Ok(Self { name: name.into(), samples })
    }
}

/// Where each quantity stands in a row.
struct Columns {
    time: usize,
    values: [Option<usize>; 16],
}

impl Columns {
    fn find(header: &csv::StringRecord, body: &str, units: Units) -> Result<Self, String> {
        let find = |(column, unit): (&str, &str)| {
            let unit = &units.spell(unit);
            let prefixed = format!("{}.{column}", body.to_lowercase());
            let mut matches = header
                .iter()
                .enumerate()
                .filter(|(_, cell)| [column, &prefixed].contains(&&*heading(cell).0));
            let Some((index, cell)) = matches.next() else { return Ok(None) };
            if let Some((_, twin)) = matches.next() {
                return Err(format!("`{cell}` and `{twin}` are the same column"));
            }
            match heading(cell).1 {
                Some(given) if !given.eq_ignore_ascii_case(unit) && !["", "-"].contains(&given) => {
                    Err(format!(
                        "`{cell}` is in {given}, but recordings are in the scene's units, SI by default: convert it to {unit}"
                    ))
                }
                _ => Ok(Some(index)),
            }
        };
        let mut values = [None; 16];
        for (value, column) in values.iter_mut().zip(COLUMNS) {
            *value = find(column)?;
        }
        if values.iter().all(Option::is_none) {
            return Err(format!(
                "no column is of `{body}`; they are named like `x`, `qw`, `vx` or `{body}.x`"
            ));
        }
        if values[3..7].iter().any(Option::is_some) && values[3..7].iter().any(Option::is_none) {
            return Err("an orientation needs all of `qw`, `qx`, `qy` and `qz`".into());
        }
        Ok(Self { time: find(TIME)?.unwrap_or_default(), values })
    }

    fn sample(
        &self,
        row: &csv::StringRecord,
        header: &csv::StringRecord,
    ) -> Result<Sample, String> {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "the row has {} cells, but the header has {}",
                row.len(),
                header.len()
            ));
        }
        let number = |index: usize| {
            let cell = row.get(index).unwrap_or_default();
            if BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank)) {
                return Ok(None);
            }
            let value = cell
                .replace(',', ".")
                .replace('−', "-")
                .parse()
                .ok()
                .filter(|x: &f64| x.abs() < 1e30);
            value
                .map(Some)
                .ok_or_else(|| format!("`{cell}` under `{}` is not a number", &header[index]))
        };
        let mut sample =
            Sample { time: number(self.time)?.ok_or("the time is missing")?, ..Sample::default() };
        for (value, index) in sample.values.iter_mut().zip(self.values) {
            *value = index.map_or(Ok(None), number)?;
        }
        let orientation = &mut sample.values[3..7];
        if orientation.iter().any(Option::is_none) {
            orientation.fill(None);
        } else if orientation.iter().all(|x| *x == Some(0.0)) {
            return Err(
                "the orientation is all zeros; leave the cells empty where tracking was lost"
                    .into(),
            );
        }
        Ok(sample)
    }
}
