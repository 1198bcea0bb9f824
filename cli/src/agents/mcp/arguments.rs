//! A tool's arguments: their schema, and reading them as hosts really send them.

use powercontext_gateway::mcp::arguments::unquote;
use rmcp::model::JsonObject;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json};

/// A plain object, in as few bytes as say it: an agent reads every schema in every session.
pub fn schema<T: JsonSchema>() -> JsonObject {
    let generated = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>();
    let mut properties = JsonObject::new();
    for (name, property) in generated
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        properties.insert(name.clone(), plain(property));
    }
    properties.insert(
        "workspace".into(),
        json!({"type": "string", "description": "Your folder, if changed"}),
    );
    let mut schema = JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    if let Some(required) = generated.get("required") {
        schema.insert("required".into(), required.clone());
    }
    schema
}

/// An optional field is left out rather than null, so its one real type is all that needs saying.
fn plain(property: &Value) -> Value {
    let mut plain = json!({"type": property["type"].get(0).unwrap_or(&property["type"])});
    if let Some(values) = property["enum"].as_array() {
        plain["enum"] = values.iter().filter(|value| !value.is_null()).cloned().collect();
    }
    for keyword in ["items", "description"] {
        if let Some(value) = property.get(keyword) {
            plain[keyword] = value.clone();
        }
    }
    plain
}

/// Drops nulls, and mends the values whose meaning is plain although their type is not the schema's.
pub fn mend(arguments: &mut JsonObject, schema: &JsonObject) {
    arguments.retain(|_, value| !value.is_null());
    unquote(arguments, schema);
    for (name, value) in arguments {
        let is_check = schema["properties"][name]["enum"][0] == "confirmed";
        if let (true, Some(is_confirmed)) = (is_check, value.as_bool().or_else(|| value.as_str()?.parse().ok())) {
            *value = if is_confirmed { "confirmed" } else { "not_checked" }.into();
        }
    }
}
