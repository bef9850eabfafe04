//! The JSON Schema of scene files, which is derived from the types that read them.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::Scene;

/// Keeps a description's first paragraph, since the rest is about Rust.
fn shorten(schema: &mut Schema) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    }
}

impl Scene {
    /// The JSON Schema of scene files in TOML or JSON, for completion in editors.
    pub fn json_schema() -> Value {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(shorten));
        settings.into_generator().into_root_schema_for::<Self>().to_value()
    }
}
