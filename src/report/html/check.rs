//! The page of a check.

use std::path::Path;

use serde_json::{Value, json};

use super::bodies::Bodies;
use super::frame::Frame;
use super::{Page, points};
use crate::check::{Checked, Finding, Shown};
use crate::dynamics::Units;
use crate::error::Result;

/// A finding is marked in this many points at most.
const MOST_POINTS: usize = 120_000;

fn finding(finding: &Finding, severity: &str) -> Value {
    let (mut value, marks) = (json!(finding), &finding.marks);
    for (corners, key) in (1..).zip(["points", "edges", "triangles"]) {
        let count = if corners == marks.corners { marks.points.len().min(MOST_POINTS) } else { 0 };
        value[key] = points(&marks.points[..count]).into();
    }
    (value["severity"], value["bodies"]) = (severity.into(), json!(finding.bodies));
    value
}

impl Page {
    /// The mesh or the scene, with each finding marked on it.
    pub fn of_check(checked: &Checked) -> Result<Self> {
        let (bodies, frame, units) = match &checked.shown {
            Shown::Mesh(surface) => {
                (Bodies::of_surface(surface, &checked.subject), Frame::still(), Units::default())
            }
            Shown::Scene(shown) => {
                let (scene, simulation) = &**shown;
                let bodies = Bodies::of_scene(scene, simulation.model())?;
                let frame = Frame::new(simulation, &bodies.skins);
                (bodies, frame, scene.units)
            }
        };
        let defects = checked.defects.iter().map(|defect| finding(defect, "error"));
        let findings =
            defects.chain(checked.warnings.iter().map(|warning| finding(warning, "warning")));
        let title = Path::new(&checked.subject).file_name().unwrap_or_default().to_string_lossy();
        let page = Self::new("check", [&title, &checked.verdict()], units, &bodies.notes, &[]);
        Ok(bodies.on(page, vec![json!(frame)]).with("findings", Value::from_iter(findings)))
    }
}
