//! Columns of numbers from CSV, as trackers, testing machines and spreadsheets write it.

use csv::StringRecord;

use crate::dynamics::Units;
use crate::error::{Error, Result};

/// What stands in a cell where nothing was measured.
const BLANKS: [&str; 8] = ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "-"];
/// The header is looked for in this many rows.
const LONGEST_TITLE: usize = 200;

/// A header cell that a spreadsheet will not take for a formula.
pub fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}

/// A header cell as (name, unit), from `name`, `name (unit)` or `name [unit]`.
fn heading(cell: &str) -> (&str, &str) {
    let cell = cell.trim_start_matches(['\'', '#', ' ']);
    let with_unit = cell.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    with_unit.map_or((cell.trim(), ""), |(name, unit)| (name.trim(), unit.trim()))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // The text is valid UTF-8 and rows may differ in length, so no row can fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

/// A spreadsheet's errors, such as `#REF!`, start like a comment but are none.
fn is_comment(row: &StringRecord) -> bool {
    row[0].starts_with("# ") || (row[0].starts_with('#') && row.len() == 1)
}

/// A number's characters, without the spaces or apostrophes that may group its thousands.
fn bare(cell: &str) -> String {
    cell.replace('−', "-").replace(['\u{a0}', '\u{202f}', '\'', '’'], "")
}

/// Whether `mark` stands in a whole number just where it would to group the thousands.
fn groups(number: &str, mark: char) -> bool {
    let mut parts = number.trim_start_matches(['-', '+']).split(mark);
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    parts.next().is_some_and(|first| {
        (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0')
    }) && parts.all(|part| part.len() == 3 && digits(part))
}

fn other_than(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// A number with this decimal mark, whose thousands the other mark may group.
fn number_with(cell: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    if whole.contains(other_than(mark)) && !groups(whole, other_than(mark)) {
        return None;
    }
    let point = if cell.contains(mark) { "." } else { "" };
    format!("{}{point}{fraction}", whole.replace(other_than(mark), "")).parse().ok()
}

/// The decimal mark of a cell that can be read in one way alone, unlike `1,250`.
fn sure_mark(cell: &str) -> Option<char> {
    match ['.', ','].map(|mark| number_with(cell, mark).is_some()) {
        [true, false] => Some('.'),
        [false, true] => Some(','),
        _ => None,
    }
}

/// A header and the rows under it.
pub struct Sheet<'a> {
    pub name: &'a str,
    text: &'a str,
    header: StringRecord,
    /// Each column's name in lower case, and its unit.
    columns: Vec<(String, String)>,
    rows: Vec<StringRecord>,
    delimiter: u8,
}

impl<'a> Sheet<'a> {
    /// The table under the first row whose names, in lower case, pass for a header.
    pub fn parse(
        text: &'a str,
        name: &'a str,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Option<Result<Self>> {
        let names = |row: &StringRecord| {
            row.iter().map(|cell| heading(cell).0.to_lowercase()).collect::<Vec<_>>()
        };
        let is_header = |row: &StringRecord| is_header(&names(row));
        let delimiter = b";\t,".iter().copied().find(|delimiter| {
            rows(text, *delimiter).take(LONGEST_TITLE).any(|row| is_header(&row))
        })?;
        let mut rows = rows(text, delimiter).skip_while(|row| !is_header(row));
        let header = rows.next()?;
        let mut rows =
            rows.filter(|row| !(row.as_slice().is_empty() || is_comment(row))).peekable();
        let is_unit =
            |cell: &str| !cell.contains(|letter: char| letter.is_ascii_digit() || letter == '#');

        let units = rows.next_if(|row| row.iter().all(is_unit)).unwrap_or_default();
        let columns = header.iter().enumerate().map(|(index, cell)| {
            let (name, unit) = heading(cell);
            let below = units.get(index).unwrap_or_default().trim_matches(['(', ')', '[', ']']);
            (name.to_lowercase(), if unit.is_empty() { below } else { unit }.to_owned())
        });
        let sheet = Self {
            name,
            text,
            columns: columns.collect(),
            header,
            rows: rows.collect(),
            delimiter,
        };
        let width = sheet.header.len();
        Some(
            match sheet
                .rows
                .iter()
                .position(|row| row.iter().skip(width).any(|cell| !cell.is_empty()))
            {
                Some(row) => Err(sheet.fault(
                    Some(row),
                    format!(
                        "the row has {} cells, but the header has {width}",
                        sheet.rows[row].len()
                    ),
                )),
                None => Ok(sheet),
            },
        )
    }

    /// The columns' names as they are written.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(|cell| heading(cell).0)
    }

    /// An error at a row, or else at the header.
    pub fn fault(&self, row: Option<usize>, cause: impl std::fmt::Display) -> Error {
        let record = row.map_or(&self.header, |row| &self.rows[row]);
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = self.text.len() - self.text[start..].trim_start_matches(['\r', '\n']).len();
        Error::Input(format!(
            "{}:{}: {cause}",
            self.name,
            self.text[..start].matches('\n').count() + 1
        ))
    }

    /// The one column with any of these names, in any letter case.
    pub fn find(&self, names: &[&str]) -> Result<Option<usize>> {
        let names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
        let mut matches =
            (0..self.columns.len()).filter(|&index| names.contains(&self.columns[index].0));
        match (matches.next(), matches.next()) {
            (Some(first), Some(twin)) => Err(self.fault(
                None,
                format!(
                    "`{}` and `{}` are the same column",
                    &self.header[first], &self.header[twin]
                ),
            )),
            (found, _) => Ok(found),
        }
    }

    /// The first of these names that a column has.
    pub fn find_first(&self, names: &[&str]) -> Result<Option<usize>> {
        names.iter().find_map(|name| self.find(&[name]).transpose()).transpose()
    }

    /// A column's cells, one for each row.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.get(column).unwrap_or_default())
    }

    /// The decimal mark for cells such as `1,250`: that of their column's other cells, or else of the file's.
    fn decimal_mark(&self, column: usize, cell: &str) -> Option<char> {
        let marks = |cells: &mut dyn Iterator<Item = &str>| {
            let mut marks: Vec<_> = cells.filter_map(|cell| sure_mark(&bare(cell))).collect();
            marks.dedup();
            marks
        };
        let mut found = marks(&mut self.cells(column));
        if found.is_empty() {
            found = marks(&mut self.rows.iter().flatten());
        }
        match found[..] {
            [mark] => Some(mark),
            [] if cell.contains('.') => Some('.'),
            [] if self.delimiter == b';' => Some(','),
            _ => None,
        }
    }

    /// A column's numbers in the scene's `units`. `si` is the SI unit of its kind.
    pub fn numbers(&self, column: usize, si: &str, units: Units) -> Result<Vec<Option<f64>>> {
        let (title, unit) = (&self.header[column], &*self.columns[column].1);
        let factor =
            if ["", "-"].contains(&unit) { Some(1.0) } else { units.factor_from(unit, si) };
        let unknown = || {
            self.fault(
                None,
                format!(
                    "`{title}` is in {unit}, which is no known unit of its kind: convert it to {}",
                    units.spell(si)
                ),
            )
        };
        let (factor, mut usual) = (factor.ok_or_else(unknown)?, None);
        let numbers = self.cells(column).enumerate().map(|(row, cell)| {
            if BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank)) {
                return Ok(None);
            }
            let mut value = cell.parse().ok().filter(|_| !(cell.contains('.') && groups(cell, '.')));
            if value.is_none() {
                let cell = bare(cell);
                value = match ['.', ','].map(|mark| number_with(&cell, mark)) {
                    [Some(point), Some(comma)] if point != comma && point.is_finite() => {
                        match *usual.get_or_insert_with(|| self.decimal_mark(column, &cell)) {
                            Some(mark) => Some(if mark == '.' { point } else { comma }),
                            None => return Err(self.fault(Some(row), format!(
                                "`{cell}` under `{title}` may be {point} or {comma}; save the file with one decimal mark, and none between thousands"
                            ))),
                        }
                    }
                    [point, comma] => point.or(comma),
                };
            }
            let bad = || self.fault(Some(row), format!("`{cell}` under `{title}` is not a number"));
            value.filter(|value: &f64| value.abs() < 1e30).map(|value| Some(value * factor)).ok_or_else(bad)
        });
        numbers.collect()
    }
}
