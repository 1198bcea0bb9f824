//! Tool schemas and arguments as agent hosts need and send them.

use serde_json::{Map, Value};

/// Hosts are known to send a list, a number or a boolean as JSON text. Each argument whose schema takes no string is
/// read as the JSON that it holds. One that holds none is left for the parser to refuse.
pub fn unquote(arguments: &mut Map<String, Value>, schema: &Map<String, Value>) {
    for (name, argument) in arguments {
        let property = schema.get("properties").and_then(|properties| properties.get(name));
        if let (Some(property), Some(text)) = (property, argument.as_str())
            && let Ok(meant) = serde_json::from_str::<Value>(text)
            && !takes(property, "string")
            && takes(property, kind(&meant))
        {
            *argument = meant;
        }
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn takes(schema: &Value, kind: &str) -> bool {
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    schema["type"] == kind || choices.into_iter().any(|choice| takes(choice, kind))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json_text_is_read_only_where_no_string_is_taken() {
        let optional = |kind| json!({"anyOf": [{"type": kind}, {"type": "null"}]});
        let properties = json!({"list": {"type": "array"}, "n": optional("integer"), "text": optional("string"), "flag": {"type": "boolean"}});
        let mut arguments = json!({"list": "[\"a\"]", "n": "3", "text": "[1]", "flag": "maybe"});
        unquote(
            arguments.as_object_mut().unwrap(),
            json!({"properties": properties}).as_object().unwrap(),
        );
        assert_eq!(
            arguments,
            json!({"list": ["a"], "n": 3, "text": "[1]", "flag": "maybe"})
        );
    }
}
