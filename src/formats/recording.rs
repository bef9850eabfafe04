//! Measured motion, from CSV.

use std::path::{Path, PathBuf};

use super::file::read_text;
use super::sheet::Sheet;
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
/// The names of the time's column, the likeliest first.
const TIME: [&str; 3] = ["time", "t", "timestamp"];

/// What was measured at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sample {
    /// In seconds.
    pub time: f64,
    /// `x y z`, `qw qx qy qz`, `vx vy vz`, `wx wy wz` and `fx fy fz`, where they are known.
    pub values: [Option<f64>; 16],
}

/// One body's or one marker's motion. Its first sample gives the start time and the start state.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Recording {
    /// What messages call it.
    pub name: String,
    /// In order of time.
    pub samples: Vec<Sample>,
}

/// The files among `paths`, and each folder's `.csv` files in order of name.
pub fn csv_files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let Ok(entries) = path.read_dir() else {
            files.push(path.into());
            continue;
        };
        let wanted = |file: &PathBuf| {
            file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
                && file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
        };
        let mut found: Vec<_> =
            entries.flatten().map(|entry| entry.path()).filter(wanted).collect();
        if found.is_empty() {
            refuse!("{}: the folder has no .csv files", path.display());
        }
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

/// A table with a time in each row.
pub struct Timetable<'a> {
    pub sheet: Sheet<'a>,
    times: Vec<f64>,
    units: Units,
}

impl<'a> Timetable<'a> {
    /// Whether a row's names make it the header.
    pub fn is_header(names: &[String]) -> bool {
        let is_column = |name: &String| {
            COLUMNS.iter().any(|(column, _)| name.rsplit('.').next() == Some(column))
        };
        names.iter().any(|name| TIME.contains(&&**name)) && names.iter().any(is_column)
    }

    pub fn parse(text: &'a str, name: &'a str, units: Units) -> Result<Self> {
        let Some(sheet) = Sheet::parse(text, name, Self::is_header) else {
            refuse!(
                "{name}: no header row has a `time` column and one such as `x`, `qw`, `vx` or `fx`, among cells parted by commas, semicolons or tabs"
            );
        };
        let (sheet, mut times) = (sheet?, Vec::new());
        let column = sheet.find_first(&TIME)?.unwrap_or_default();
        for (row, time) in sheet.numbers(column, "s", units)?.into_iter().enumerate() {
            match (time, times.last()) {
                (None, _) => return Err(sheet.fault(Some(row), "the time is missing")),
                (Some(time), Some(last)) if time <= *last => {
                    return Err(sheet
                        .fault(Some(row), format!("the time {time} does not come after {last}")));
                }
                (Some(time), _) => times.push(time),
            }
        }
        Ok(Self { sheet, times, units })
    }

    /// The columns `SUBJECT.x` and so on, if there are any. If it is `the_one`, they may lack its name.
    pub fn recording(&self, subject: &str, the_one: bool) -> Result<Option<Recording>> {
        let (sheet, mut found) = (&self.sheet, [None; 16]);
        for (index, (column, _)) in found.iter_mut().zip(COLUMNS) {
            *index = sheet
                .find(&[&format!("{subject}.{column}"), column][..1 + usize::from(the_one)])?;
        }
        if found.iter().all(Option::is_none) {
            return Ok(None);
        }
        if (1..4).contains(&found[3..7].iter().flatten().count()) {
            return Err(sheet.fault(None, "an orientation needs all of `qw`, `qx`, `qy` and `qz`"));
        }
        let mut samples: Vec<_> =
            self.times.iter().map(|&time| Sample { time, ..Sample::default() }).collect();
        for (slot, column) in
            found.into_iter().enumerate().filter_map(|(slot, column)| Some((slot, column?)))
        {
            let numbers = sheet.numbers(column, COLUMNS[slot].1, self.units)?;
            samples
                .iter_mut()
                .zip(numbers)
                .for_each(|(sample, number)| sample.values[slot] = number);
        }
        for (row, sample) in samples.iter_mut().enumerate() {
            let orientation = &mut sample.values[3..7];
            if orientation.iter().any(Option::is_none) {
                orientation.fill(None);
            } else if orientation.iter().flatten().all(|x| x.abs() < 1e-20) {
                return Err(sheet.fault(
                    Some(row),
                    "the orientation is all zeros; leave the cells empty where tracking was lost",
                ));
            }
        }
        // Rows before tracking began hold no start state.
        samples.drain(
            ..samples.iter().take_while(|sample| sample.values.iter().all(Option::is_none)).count(),
        );
        Ok(Some(Recording { name: sheet.name.into(), samples }))
    }

    /// The error for a table with no column of the body.
    pub fn lacks(&self, body: &str) -> Error {
        self.sheet.fault(
            None,
            format!("no column is of `{body}`; they are named like `x`, `qw`, `vx` or `{body}.x`"),
        )
    }
}

impl Recording {
    /// Reads the columns of `body`, which may lack its name, from a CSV file, in SI. `Experiment::read`
    /// takes several files, and gives them in its scene's units.
    pub fn read(path: &Path, body: &str) -> Result<Self> {
        Self::parse(&read_text(path)?, &path.display().to_string(), body)
    }

    /// As [`read`](Self::read), from text that messages call `name`.
    pub fn parse(text: &str, name: &str, body: &str) -> Result<Self> {
        let table = Timetable::parse(text, name, Units::default())?;
        let recording = table.recording(body, true)?.ok_or_else(|| table.lacks(body))?;
        if recording.samples.len() < 2 {
            refuse!(
                "{name}: a recording needs at least two rows of numbers, but has {}",
                recording.samples.len()
            );
        }
        Ok(recording)
    }
}
