//! The summary as text.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;

use super::summary::{BodySummary, JointSummary, Sensitivities, Summary};
use crate::dynamics::Analysis;
use crate::scene::Numbers;

/// Longer lists are cut short; the JSON has them whole.
const MOST_ROWS: usize = 12;

/// A number to six significant digits, without trailing zeros.
pub fn rounded(value: f64) -> String {
    to_digits(value, 6)
}

pub(super) fn to_digits(value: f64, digits: usize) -> String {
    let short: f64 = format!("{value:.0$e}", digits - 1).parse().unwrap_or(value);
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

/// Aligned columns, cut short after `most_rows`.
pub(super) fn table(
    f: &mut Formatter,
    header: Vec<String>,
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    most_rows: usize,
) -> Result {
    let columns = header.len();
    let hidden = rows.len().saturating_sub(most_rows);
    let rows: Vec<Vec<String>> = [header].into_iter().chain(rows.take(most_rows)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &rows {
        let cells = row[..columns]
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column) + 3));
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    if hidden > 0 { writeln!(f, "… and {hidden} more") } else { Ok(()) }
}

impl Summary {
    /// Writes a table after an empty line. The units in its header are given in SI.
    fn section(
        &self,
        f: &mut Formatter,
        header: &[&str],
        rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> Result {
        if rows.len() == 0 {
            return Ok(());
        }
        let spelt = header.iter().enumerate().map(|(column, cell)| {
            match cell.split_once('(').filter(|_| column > 0) {
                Some((name, unit)) => format!("{name}({}", self.units.spell(unit)),
                None => cell.to_string(),
            }
        });
        writeln!(f)?;
        table(f, spelt.collect(), rows, MOST_ROWS)
    }

    /// What to do about the hardest impact that fixed steps were too long for.
    pub fn advice(&self) -> Option<String> {
        let (impact, others) = self.coarse_impacts.split_first()?;
        let ([first, second], time) = (&impact.bodies, self.units.time.symbol());
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(", the hardest of {} such pairs", others.len() + 1)
        };
        Some(format!(
            "the steps damp the impact of `{first}` on `{second}`{others}. The contact's frequency is {} Hz: a `time_step` of \
             {:.1e} {time} resolves it, and {:.1e} {time} gets its rebound to 1 %. Without `time_step`, every impact is resolved",
            to_digits(impact.frequency * self.units.time.in_si_unit(), 3),
            impact.resolving_step,
            impact.accurate_step,
        ))
    }
}

fn body_rows(bodies: &IndexMap<String, BodySummary>) -> impl ExactSizeIterator<Item = Vec<String>> {
    bodies.iter().map(|(name, body)| {
        vec![name.clone(), list(&body.position), list(&body.velocity), list(&body.contact_force)]
    })
}

fn joint_rows(
    joints: &IndexMap<String, JointSummary>,
) -> impl ExactSizeIterator<Item = Vec<String>> {
    joints.iter().map(|(name, joint)| {
        vec![
            name.clone(),
            list(&joint.coordinate),
            list(&joint.force),
            list(&joint.torque),
            rounded(joint.drive_force),
        ]
    })
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (counts, time) =
            (&self.statistics, format!("{} {}", rounded(self.time), self.units.time.symbol()));
        match self.analysis {
            Analysis::Static => write!(f, "Looked for equilibrium in")?,
            _ => write!(f, "Simulated {time} in {} steps and", counts.steps)?,
        }
        writeln!(
            f,
            " {} Newton iterations, in {:.3} ms.",
            counts.newton_iterations,
            counts.step_seconds * 1e3
        )?;
        self.section(
            f,
            &["body", "position (m)", "velocity (m/s)", "contact force (N)"],
            body_rows(&self.bodies),
        )?;
        let header =
            ["joint", "coordinate (m or rad)", "force (N)", "torque (N m)", "drive (N or N m)"];
        self.section(f, &header, joint_rows(&self.joints))?;

        let mut contacts: Vec<_> = self.contacts.iter().collect();
        contacts.sort_by(|a, b| b.peak_force.total_cmp(&a.peak_force));
        let rows = contacts.iter().map(|pair| {
            let impulse = pair.impulse.as_slice().iter().map(|x| x * x).sum::<f64>().sqrt();
            let numbers =
                [pair.peak_force, impulse, pair.max_penetration, pair.penetration, pair.area];
            [pair.bodies.join(" on ")].into_iter().chain(numbers.map(rounded)).collect()
        });
        let header = [
            "contact",
            "peak force (N)",
            "impulse (N s)",
            "deepest (m)",
            "depth now (m)",
            "area (m²)",
        ];
        let patches = self.contacts.iter().any(|pair| pair.area > 0.0);
        self.section(f, &header[..5 + usize::from(patches)], rows)?;

        let title = format!(
            "energy ({})",
            if self.units.is_si() { "J".into() } else { self.units.spell("N m") }
        );
        let header = [
            &title,
            "kinetic",
            "potential",
            "in contact",
            "lost to damping",
            "friction",
            "integrator",
            "work done",
        ];
        let energies = list(&Numbers::from(self.energy.to_array()));
        self.section(
            f,
            &header,
            [[""].into_iter().chain(energies.split(", ")).map(String::from).collect()].into_iter(),
        )?;

        for (path, Sensitivities { bodies, joints }) in &self.sensitivities {
            let title = format!("by {path}");
            self.section(
                f,
                &[&title, "d position", "d velocity", "d contact force"],
                body_rows(bodies),
            )?;
            self.section(
                f,
                &[&title, "d coordinate", "d force", "d torque", "d drive"],
                joint_rows(joints),
            )?;
        }
        Ok(())
    }
}
