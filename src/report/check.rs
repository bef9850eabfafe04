//! What a check found, as text.

use std::fmt::{Display, Formatter, Result};

use crate::check::{Checked, Finding};
use crate::formats::rounded;

impl Checked {
    pub(super) fn verdict(&self) -> String {
        let count = |findings: &[Finding], name: &str| match findings.len() {
            0 => format!("no {name}s"),
            1 => format!("1 {name}"),
            count => format!("{count} {name}s"),
        };
        let volume =
            self.volume.map(|volume| format!(", volume {}", rounded(volume))).unwrap_or_default();
        format!(
            "{}{volume}: {}, {}.",
            self.size,
            count(&self.defects, "defect"),
            count(&self.warnings, "warning")
        )
    }
}

impl Display for Checked {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}: {}", self.subject, self.verdict())?;
        for (label, findings) in [("defect", &self.defects), ("warning", &self.warnings)] {
            for Finding { kind, subject, text, advice, .. } in findings {
                let owner = if subject.is_empty() || *subject == self.subject {
                    String::new()
                } else {
                    format!(" in {subject}")
                };
                writeln!(f, "\n{label} [{}]{owner}: {text}", kind.name())?;
                if !advice.is_empty() {
                    writeln!(f, "    {advice}")?;
                }
            }
        }
        Ok(())
    }
}
