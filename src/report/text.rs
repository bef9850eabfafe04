//! The summary as text.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;

use super::summary::{BodySummary, Summary};
use crate::scene::Numbers;

/// Longer lists are cut short; the JSON has them whole.
const MOST_ROWS: usize = 12;

/// A number to six significant digits, without trailing zeros.
pub fn rounded(value: f64) -> String {
    let short: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if short == 0.0 || (1e-4..1e6).contains(&short.abs()) {
        format!("{}", short + 0.0)
    } else {
        format!("{short:e}")
    }
}

/// Components that are rounding beside the largest show as zero.
fn list(numbers: &Numbers) -> String {
    let largest = numbers.as_slice().iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    let shown =
        numbers.as_slice().iter().map(|x| rounded(if x.abs() < 1e-9 * largest { 0.0 } else { *x }));
    shown.collect::<Vec<_>>().join(", ")
}

fn table(
    f: &mut Formatter,
    header: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
) -> Result {
    let hidden = rows.len().saturating_sub(MOST_ROWS);
    let rows: Vec<Vec<String>> = [header.iter().map(|cell| cell.to_string()).collect()]
        .into_iter()
        .chain(rows.take(MOST_ROWS))
        .collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &rows {
        let cells = row[..header.len()]
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column) + 3));
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    if hidden > 0 { writeln!(f, "… and {hidden} more") } else { Ok(()) }
}

fn body_table(
    f: &mut Formatter,
    header: [&str; 4],
    bodies: &IndexMap<String, BodySummary>,
) -> Result {
    let rows = bodies.iter().map(|(name, body)| {
        vec![name.clone(), list(&body.position), list(&body.velocity), list(&body.contact_force)]
    });
    writeln!(f)?;
    table(f, &header, rows)
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let counts = &self.statistics;
        writeln!(
            f,
            "Simulated {} s in {} steps and {} Newton iterations, in {:.3} ms.",
            rounded(self.time),
            counts.steps,
            counts.newton_iterations,
            counts.step_seconds * 1e3
        )?;
        body_table(
            f,
            ["body", "position (m)", "velocity (m/s)", "contact force (N)"],
            &self.bodies,
        )?;
        if !self.contacts.is_empty() {
            let mut contacts: Vec<_> = self.contacts.iter().collect();
            contacts.sort_by(|a, b| b.peak_force.total_cmp(&a.peak_force));
            let rows = contacts.iter().map(|pair| {
                vec![
                    pair.bodies.join(" on "),
                    rounded(pair.peak_force),
                    rounded(pair.max_penetration),
                    rounded(pair.penetration),
                    rounded(pair.area),
                ]
            });
            writeln!(f)?;
            let header = ["contact", "peak force (N)", "deepest (m)", "depth now (m)", "area (m²)"];
            let patches = self.contacts.iter().any(|pair| pair.area > 0.0);
            table(f, &header[..4 + usize::from(patches)], rows)?;
        }
        for (path, sensitivities) in &self.sensitivities {
            body_table(
                f,
                [&format!("by {path}"), "d position", "d velocity", "d contact force"],
                &sensitivities.bodies,
            )?;
        }
        Ok(())
    }
}
