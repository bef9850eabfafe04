//! The JSON Schema of scene files, which is derived from the types that read them.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::Scene;

/// Keeps a description's first paragraph, since the rest is about Rust.
fn shorten(schema: &mut Schema) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    }
}

/// Adds what serde takes or refuses, and the derived schema does not know of.
fn complete(types: &mut Value) {
    let pair =
        json!({ "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 2 });
    types["Setpoint"] = json!({ "anyOf": [types["Setpoint"], pair] });
    types["JointKind"] = json!({ "anyOf": [types["JointKind"], { "enum": ["weld", "hinge", "slide", "translational", "spherical"] }] });
    // A part has its own keys beside its shape's, and no others.
    let own = types["Part"]["properties"].as_object().cloned().unwrap_or_default();
    for shape in types["Part"]["oneOf"].as_array_mut().into_iter().flatten() {
        own.keys().for_each(|key| shape["properties"][key] = true.into());
        shape["additionalProperties"] = false.into();
    }
}

impl Scene {
    /// The JSON Schema of scene files in TOML or JSON, for completion in editors.
    pub fn json_schema() -> Value {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(shorten));
        let mut schema = settings.into_generator().into_root_schema_for::<Self>().to_value();
        complete(&mut schema["definitions"]);
        schema
    }
}
