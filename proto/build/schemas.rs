//! Writes the JSON Schema of each message and enum, as OpenAPI components.

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use crate::rules::{self, Form, Rules};

pub fn generate(pool: &DescriptorPool) -> Value {
    let enums = rules::enums(pool).map(|kind| {
        let schema = json!({"type": "string", "enum": rules::names(&kind)});
        (
            kind.name().to_owned(),
            described(schema, rules::comment(&kind.parent_file(), kind.path())),
        )
    });
    enums
        .chain(crate::messages(pool).map(|message| (message.name().to_owned(), object(&message))))
        .collect()
}

fn object(message: &MessageDescriptor) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for field in message.fields() {
        let rules = Rules::of(&field);
        if rules.form == Form::Hidden {
            continue;
        }
        let has_no_default = rules.text.is_some()
            || (rules.choices.is_some() && rules.constant.is_none())
            || rules.min > Some(0)
            || matches!(field.kind(), Kind::Enum(_));
        if rules.required || (has_no_default && !field.is_list() && !field.supports_presence()) {
            required.push(field.name().to_owned());
        }
        let comment = rules::comment(&field.parent_file(), field.path());
        properties.insert(field.name().to_owned(), described(property(&field, &rules), comment));
    }
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    described(schema, rules::comment(&message.parent_file(), message.path()))
}

fn property(field: &FieldDescriptor, rules: &Rules) -> Value {
    let item = match (rules.form, field.kind()) {
        (Form::Raw, _) => return json!({}),
        (Form::Checks, _) => {
            return json!({"anyOf": [{"type": "array", "items": link("EvidenceCheck")}, {"const": "not_checked"}]});
        }
        (Form::Time, _) => json!({"type": "string", "format": "date-time"}),
        (Form::Text, Kind::Message(kind)) => json!({"anyOf": [{"type": "string", "minLength": 1}, link(kind.name())]}),
        (_, Kind::Message(kind)) => link(kind.name()),
        (_, Kind::Enum(kind)) => link(kind.name()),
        (_, Kind::Bool) => json!({"type": "boolean"}),
        (_, Kind::Int64) => present(json!({"type": "integer", "minimum": rules.min, "maximum": rules.max})),
        _ => present(json!({
            "type": "string",
            "const": rules.constant,
            "enum": rules.choices.as_ref().map(|choices| choices.split(',').collect::<Vec<_>>()),
            "minLength": rules.text.map(|_| 1),
            "maxLength": rules.text.map(|(_, most)| most),
        })),
    };
    if field.is_list() {
        let unique = rules.unique.then_some(true);
        present(json!({"type": "array", "items": item, "maxItems": rules.items, "uniqueItems": unique}))
    } else if field.supports_presence() && !rules.required {
        json!({"anyOf": [item, {"type": "null"}]})
    } else {
        item
    }
}

fn link(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// Drops the keywords that have no value.
fn present(mut schema: Value) -> Value {
    schema
        .as_object_mut()
        .expect("a schema is an object")
        .retain(|_, value| !value.is_null());
    schema
}

fn described(mut schema: Value, comment: Option<String>) -> Value {
    if let Some(comment) = comment {
        schema["description"] = comment.into();
    }
    schema
}
