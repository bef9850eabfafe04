//! Self-contained HTML pages. This folder makes their data; the scripts in `viewer/` draw it.

mod bodies;
mod check;
mod fit;
mod frame;
mod playback;
mod probe;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use playback::Playback;
use serde_json::{Value, json};

use super::listing::Listing;
use crate::dynamics::Units;
use crate::error::Result;
use crate::formats::WholeFile;
use crate::math::Vec3;

const TEMPLATE: &str = include_str!("../../../viewer/page.html");
const STYLE: &str = include_str!("../../../viewer/style.css");
const SCRIPT: &str = include!("../../../viewer/scripts.rs");

/// A page that needs no network: of a run, a check, a probe or a fit.
#[derive(Clone, Debug)]
pub struct Page(Value);

/// Numbers in single precision, as base64.
fn floats(numbers: impl IntoIterator<Item = f64>) -> String {
    BASE64_STANDARD
        .encode(numbers.into_iter().flat_map(|x| (x as f32).to_le_bytes()).collect::<Vec<_>>())
}

fn points(points: &[Vec3]) -> String {
    floats(points.iter().flat_map(|point| point.to_array()))
}

fn indices(triangles: &[[u32; 3]]) -> String {
    BASE64_STANDARD.encode(
        triangles.as_flattened().iter().flat_map(|index| index.to_le_bytes()).collect::<Vec<_>>(),
    )
}

impl Page {
    fn new(
        kind: &str,
        [title, subtitle]: [&str; 2],
        units: Units,
        notes: &[String],
        tables: &[Listing],
    ) -> Self {
        let pressure = if units.is_si() { "Pa".into() } else { units.spell("N/m²") };
        let units = json!({
            "length": units.spell("m"), "time": units.spell("s"), "force": units.spell("N"), "torque": units.spell("N m"),
            "pressure": pressure, "energy": units.energy_symbol(),
        });
        Self(
            json!({ "kind": kind, "title": title, "subtitle": subtitle, "units": units, "notes": notes, "tables": tables }),
        )
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }

    /// The page's text.
    pub fn html(&self) -> String {
        // With no `<`, no name can end the script element.
        let data = self.0.to_string().replace('<', "\\u003c");
        let (head, tail) = TEMPLATE.split_once("/*DATA*/").unwrap_or_default();
        let [head, tail] =
            [head, tail].map(|part| part.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT));
        head + &data + &tail
    }

    /// Writes the page whole.
    pub fn write(&self, path: &Path) -> Result<()> {
        WholeFile::create(path)?.fill(|out| out.write_all(self.html().as_bytes()))
    }
}
