//! The JSON schemas of what handlers take and give.

use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

/// Makes the schema of one type.
pub(crate) type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Removes what only says how the Rust is written: line breaks, integer widths and blank defaults.
pub(crate) fn tidy(schema: &mut Schema) {
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if schema.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uint"))
    {
        schema.remove("format");
    }
    if schema.get("default").is_some_and(|default| default == "") {
        schema.remove("default");
    }
}
