//! The summary as text.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexMap;

use super::listing::Listing;
use super::summary::{BodySummary, JointSummary, Sensitivities, Summary};
use crate::dynamics::Analysis;
use crate::formats::{rounded, to_digits};
use crate::scene::Numbers;

/// Longer lists are cut short; the JSON has them whole.
const MOST_ROWS: usize = 12;

/// Components that are rounding beside the largest show as zero.
fn list(numbers: &Numbers) -> String {
    let largest = numbers.as_slice().iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    let shown =
        numbers.as_slice().iter().map(|x| rounded(if x.abs() < 1e-9 * largest { 0.0 } else { *x }));
    shown.collect::<Vec<_>>().join(", ")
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

impl Summary {
    /// What to do about the hardest impact that fixed steps were too long for.
    pub fn advice(&self) -> Option<String> {
        self.advice.clone()
    }

    pub(super) fn headline(&self) -> String {
        let counts = &self.statistics;
        let work = match self.analysis {
            Analysis::Static => "Looked for equilibrium in".into(),
            _ => format!(
                "Simulated {} {} in {} steps and",
                rounded(self.time),
                self.units.time.symbol(),
                counts.steps
            ),
        };
        format!(
            "{work} {} Newton iterations, in {} ms.",
            counts.newton_iterations,
            to_digits(counts.step_seconds * 1e3, 4)
        )
    }

    /// The units in the header are given in SI.
    fn listing(
        &self,
        title: &str,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Listing {
        let spelt = header.iter().enumerate().map(|(column, cell)| {
            match cell.split_once('(').filter(|_| column > 0) {
                Some((name, unit)) => format!("{name}({}", self.units.spell(unit)),
                None => cell.to_string(),
            }
        });
        Listing::new(title, spelt, rows)
    }

    /// Every pair that has touched, the dearest to compute first.
    fn contact_listing(&self) -> Listing {
        let mut contacts: Vec<_> = self.contacts.iter().collect();
        contacts.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let rows = contacts.iter().map(|pair| {
            let impulse = pair.impulse.as_slice().iter().map(|x| x * x).sum::<f64>().sqrt();
            let numbers = [
                pair.touch_time,
                pair.max_penetration,
                pair.peak_force,
                impulse,
                pair.penetration,
                pair.area,
            ];
            [pair.bodies.join(" on "), to_digits(1e3 * pair.seconds, 2)]
                .into_iter()
                .chain(numbers.map(rounded))
                .collect()
        });
        let header = [
            "contact",
            "computing (ms)",
            "in touch (s)",
            "deepest (m)",
            "peak force (N)",
            "impulse (N s)",
            "depth now (m)",
            "area (m²)",
        ];
        let patches = self.contacts.iter().any(|pair| pair.area > 0.0);
        self.listing("Contacts", &header[..7 + usize::from(patches)], rows)
    }

    pub(super) fn listings(&self) -> Vec<Listing> {
        let energy = format!("energy ({})", self.units.energy_symbol());
        let ledger = [
            &energy,
            "kinetic",
            "potential",
            "in contact",
            "lost to damping",
            "friction",
            "integrator",
            "work done",
        ];
        let energies = list(&Numbers::from(self.energy.to_array()));
        let mut listings = vec![
            self.listing(
                "Bodies at the end",
                &["body", "position (m)", "velocity (m/s)", "contact force (N)"],
                body_rows(&self.bodies),
            ),
            self.listing(
                "Joints at the end",
                &[
                    "joint",
                    "coordinate (m or rad)",
                    "force (N)",
                    "torque (N m)",
                    "drive (N or N m)",
                ],
                joint_rows(&self.joints),
            ),
            self.contact_listing(),
            self.listing(
                "Energy at the end",
                &ledger,
                [[""].into_iter().chain(energies.split(", ")).map(String::from).collect()],
            ),
        ];
        for (path, Sensitivities { bodies, joints }) in &self.sensitivities {
            let (title, by) = (format!("Sensitivities to {path}"), format!("by {path}"));
            listings.push(self.listing(
                &title,
                &[&by, "d position", "d velocity", "d contact force"],
                body_rows(bodies),
            ));
            listings.push(self.listing(
                &title,
                &[&by, "d coordinate", "d force", "d torque", "d drive"],
                joint_rows(joints),
            ));
        }
        listings.retain(|listing| !listing.is_empty());
        listings
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}", self.headline())?;
        self.listings().iter().try_for_each(|listing| listing.write(f, MOST_ROWS))
    }
}
