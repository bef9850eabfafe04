//! The page of a fit.

use serde_json::{Value, json};

use super::Page;
use crate::calibrate::Fitted;

impl Page {
    /// Measured against fitted motion, the descent of the cost, and each value's interval.
    pub fn of_fit(title: &str, fitted: &Fitted) -> Self {
        let parameters = fitted.parameters.iter().map(|(path, value)| {
            json!({
                "path": path, "start": fitted.start[path], "value": value, "interval": fitted.intervals[path],
                "undetermined": fitted.undetermined.contains(path),
            })
        });
        Self::new(
            "calibrate",
            [title, &fitted.headline()],
            fitted.scene.units,
            &fitted.notes,
            &fitted.listings(),
        )
        .with("parameters", Value::from_iter(parameters))
        .with("descent", json!(fitted.descent))
        .with("comparisons", json!(fitted.comparisons))
    }
}
