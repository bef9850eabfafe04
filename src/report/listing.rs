//! A table of text, for the terminal and for pages.

use std::fmt::{Formatter, Result};

use serde::Serialize;

#[derive(Debug, Serialize)]
pub(super) struct Listing {
    /// Pages show it. On the terminal, the first column's name does that job.
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Listing {
    /// Rows are cut to the header's length.
    pub fn new(
        title: &str,
        header: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let header: Vec<_> = header.into_iter().map(Into::into).collect();
        let rows =
            rows.into_iter().map(|row| row.into_iter().take(header.len()).collect()).collect();
        Self { title: title.into(), header, rows }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// An empty line and then aligned columns, cut short after `most_rows`.
    pub fn write(&self, f: &mut Formatter, most_rows: usize) -> Result {
        let rows = || [&self.header].into_iter().chain(self.rows.iter().take(most_rows));
        let width =
            |column: usize| rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.header.len()).map(width).collect();
        writeln!(f)?;
        for row in rows() {
            let cells =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:0$}", width + 3));
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        match self.rows.len().saturating_sub(most_rows) {
            0 => Ok(()),
            hidden => writeln!(f, "… and {hidden} more"),
        }
    }
}
