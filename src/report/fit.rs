//! The result of a fit as text.

use std::fmt::{Display, Formatter, Result};

use super::listing::Listing;
use crate::calibrate::{Fitted, TrajectoryErrors};
use crate::dynamics::Units;
use crate::formats::{rounded, to_digits};

impl TrajectoryErrors {
    /// Each error that there is, with its name and its unit.
    pub fn described(&self, units: Units) -> Vec<(&'static str, String)> {
        let errors = [
            ("position", self.position_error, "m"),
            ("rotation", self.rotation_error, "rad"),
            ("velocity", self.velocity_error, "m/s"),
            ("force", self.force_error, "N"),
        ];
        errors
            .into_iter()
            .filter_map(|(name, error, unit)| {
                Some((name, format!("{} {}", rounded(error?), units.spell(unit))))
            })
            .collect()
    }
}

impl Fitted {
    fn parameter_row(&self, path: &str) -> Vec<String> {
        let (value, error) = (self.parameters[path], self.standard_errors[path]);
        // Digits far below the error would only look like knowledge.
        let digits = error
            .map_or(6.0, |error| (value.abs() / error).log10().ceil() + 1.0)
            .clamp(2.0, 9.0) as usize;
        let cells = [
            Some(path.into()),
            Some(if self.undetermined.iter().any(|open| open == path) {
                "not determined".into()
            } else {
                to_digits(value, digits)
            }),
            error.map(|error| to_digits(error, 2)),
            self.intervals[path].map(|ends| ends.map(|end| to_digits(end, digits)).join(" to ")),
            self.step_shifts.get(path).map(|shift| to_digits(*shift, 2)),
        ];
        cells.map(Option::unwrap_or_default).into()
    }

    pub(super) fn headline(&self) -> String {
        format!(
            "Fitted in {} rollouts and {:.3} s, to a cost of {:.3e}.",
            self.rollouts, self.seconds, self.cost
        )
    }

    pub(super) fn listings(&self) -> Vec<Listing> {
        let header = ["path", "value", "standard error", "95 % interval", "moves at half the step"];
        let mut listings = vec![Listing::new(
            "Values",
            header,
            self.parameters.keys().map(|path| self.parameter_row(path)),
        )];

        let numbers: Vec<_> =
            (1..=self.correlations.len()).map(|number| number.to_string()).collect();
        let rows = self.correlations.iter().zip(&numbers).map(|((path, row), number)| {
            [format!("{number} {path}")]
                .into_iter()
                .chain(row.values().map(|correlation| format!("{correlation:+.2}")))
                .collect()
        });
        let header: Vec<_> =
            ["correlation"].into_iter().chain(numbers.iter().map(String::as_str)).collect();
        listings.push(Listing::new("Correlations", header, rows.filter(|_| numbers.len() > 1)));

        let errors = [("fitted", self.errors), ("held out", self.held_out)].into_iter().filter_map(
            |(name, errors)| {
                let described = errors?
                    .described(self.scene.units)
                    .into_iter()
                    .map(|(name, error)| format!("{name} {error}"));
                Some(vec![
                    name.into(),
                    errors?.recordings.to_string(),
                    described.collect::<Vec<_>>().join(", "),
                ])
            },
        );
        listings.push(Listing::new("Errors", ["recordings", "count", "mean error"], errors));

        let misfits = self.misfits.iter().map(|misfit| {
            let scene = if self.other_scenes.is_empty() {
                String::new()
            } else {
                format!(" in scene {}", misfit.experiment + 1)
            };
            vec![
                format!("{}{scene}", misfit.quantity),
                to_digits(misfit.rms, 2),
                to_digits(misfit.noise, 2),
            ]
        });
        listings.push(Listing::new(
            "Residuals",
            ["residual", "rms", "of which noise"],
            misfits.take(24),
        ));
        listings.retain(|listing| !listing.is_empty());
        listings
    }
}

impl Display for Fitted {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}", self.headline())?;
        self.listings().iter().try_for_each(|listing| listing.write(f, usize::MAX))?;

        if let Some(restitution) = &self.restitution {
            let values: Vec<_> =
                restitution.as_slice().iter().map(|value| format!("{value:.4}")).collect();
            writeln!(f, "\nrestitution: {}", values.join(", "))?;
        }
        self.notes.iter().enumerate().try_for_each(|(index, note)| {
            writeln!(f, "{}{note}", if index == 0 { "\n" } else { "" })
        })
    }
}
