//! `/openapi.json`, from the table of operations and the schemas of the proto messages.

use std::sync::LazyLock;

use powercontext_proto::SCHEMAS;
use serde_json::{Map, Value, json};

use crate::{Gateway, operations::Operation};

const PREFIX: &str = "#/components/schemas/";

static ALL: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(SCHEMAS).expect("the build wrote JSON"));

pub fn schema(name: &str) -> Value {
    ALL[name].clone()
}

/// A schema with each reference replaced by what it refers to. Agent hosts do not follow `$ref`.
pub fn inlined(name: &str) -> Value {
    let mut whole = schema(name);
    inline(&mut whole);
    whole
}

fn inline(value: &mut Value) {
    match value {
        Value::Object(members) => {
            if let Some(Value::String(reference)) = members.shift_remove("$ref") {
                // The field's own description says more than its type's.
                for (keyword, setting) in ALL[&reference[PREFIX.len()..]].as_object().into_iter().flatten() {
                    members.entry(keyword).or_insert_with(|| setting.clone());
                }
            }
            members.values_mut().for_each(inline);
        }
        Value::Array(items) => items.iter_mut().for_each(inline),
        _ => {}
    }
}

fn link(name: &str) -> Value {
    json!({"$ref": format!("{PREFIX}{name}")})
}

/// Adds each schema that `value` refers to, however indirectly.
fn collect_referenced(value: &Value, found: &mut Map<String, Value>) {
    match value {
        Value::Object(members) => members.values().for_each(|member| collect_referenced(member, found)),
        Value::Array(items) => items.iter().for_each(|item| collect_referenced(item, found)),
        Value::String(text) => {
            if let Some(name) = text.strip_prefix(PREFIX).filter(|name| !found.contains_key(*name)) {
                found.insert(name.into(), schema(name));
                collect_referenced(&ALL[name], found);
            }
        }
        _ => {}
    }
}

/// Takes a property out of an object's schema. Also says whether it was required.
pub fn take(object: &mut Value, name: &str) -> Option<(Value, bool)> {
    let property = object["properties"].as_object_mut()?.shift_remove(name)?;
    Some((property, make_optional(object, name)))
}

pub fn make_optional(object: &mut Value, name: &str) -> bool {
    object["required"]
        .as_array_mut()
        .is_some_and(|required| required.extract_if(.., |field| field == name).count() > 0)
}

fn content(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

pub fn document(gateway: &Gateway) -> Value {
    let mut paths = json!({});
    for operation in gateway.operations() {
        paths[operation.endpoint.path][operation.endpoint.verb.as_str().to_lowercase()] = describe(operation);
    }
    for (path, name, summary) in [
        (
            "/health/live",
            "get_liveness",
            "Answer while the process runs. Needs no token.",
        ),
        (
            "/health/ready",
            "get_readiness",
            "Answer 200 while Handoffs can be committed, and 503 otherwise. Needs no token.",
        ),
        (
            "/v1/server-info",
            "get_server_info",
            "Identify this deployment and its API's version.",
        ),
        ("/v1/capabilities", "get_capabilities", "List what this server can do."),
    ] {
        let responses = json!({"200": {"description": "Success", "content": content(json!({"type": "object"}))}, "default": {"description": "Failure"}});
        paths[path]["get"] =
            json!({"operationId": name, "tags": ["server"], "summary": summary, "responses": responses});
        if path.starts_with("/health/") {
            paths[path]["get"]["security"] = json!([]);
        }
    }
    let mut schemas = Map::new();
    collect_referenced(&paths, &mut schemas);
    schemas.sort_keys();
    open_replies(gateway, &mut schemas);
    let error = json!({
        "type": "object",
        "required": ["code", "message", "details"],
        "properties": {"code": {"type": "string"}, "message": {"type": "string"}, "details": {"type": ["object", "null"]}},
    });
    let envelope = json!({"type": "object", "required": ["error"], "properties": {"error": error}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "PowerContext", "version": env!("CARGO_PKG_VERSION"), "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"}},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {"Error": {"description": "A refusal or a failure. A 503 may be retried.", "content": content(envelope)}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}, {}],
    })
}

/// Requests refuse unknown fields. What only replies hold may gain fields, so a generated client must not refuse those.
fn open_replies(gateway: &Gateway, schemas: &mut Map<String, Value>) {
    let mut in_requests = Map::new();
    for operation in gateway.operations() {
        collect_referenced(&link(operation.method().request), &mut in_requests);
    }
    for (name, schema) in schemas {
        if let (false, Some(keywords)) = (in_requests.contains_key(name), schema.as_object_mut()) {
            keywords.shift_remove("additionalProperties");
        }
    }
}

fn describe(operation: &Operation) -> Value {
    let method = operation.method();
    let mut request = schema(method.request);
    let mut places: Vec<_> = operation
        .endpoint
        .path_fields()
        .map(|field| (field.to_owned(), field.to_owned(), "path"))
        .collect();
    places.push(("if_match".into(), "If-Match".into(), "header"));
    if operation.endpoint.verb == http::Method::GET {
        let fields = request["properties"].as_object().into_iter().flat_map(Map::keys);
        places.extend(fields.map(|field| (field.clone(), field.clone(), "query")));
    }
    let parameter = |(field, name, place): (String, String, &str)| {
        let (schema, required) = take(&mut request, &field)?;
        // A parameter is left out; it is never null.
        let schema = schema.pointer("/anyOf/0").unwrap_or(&schema);
        Some(json!({"name": name, "in": place, "required": required || place == "path", "schema": schema}))
    };
    let parameters: Vec<_> = places.into_iter().filter_map(parameter).collect();
    let body = if parameters.is_empty() {
        link(method.request)
    } else {
        request
    };
    let mut described = json!({
        "operationId": operation.name,
        "tags": [operation.endpoint.path.split('/').nth(2)],
        "summary": method.summary,
        "parameters": parameters,
        "responses": responses(operation),
    });
    if operation.endpoint.verb != http::Method::GET {
        described["requestBody"] = json!({"required": true, "content": content(body)});
    }
    described
}

fn responses(operation: &Operation) -> Value {
    let document = |model: &str| {
        let digest = json!({"type": "string"});
        let fields = json!({"format": {"const": "json"}, "report": link(model), "markdown": {"type": "null"}, "selection_digest": digest, "report_digest": digest});
        let wrapped = json!({"type": "object", "required": ["format", "report", "markdown", "selection_digest", "report_digest"], "properties": fields});
        json!({"application/json": {"schema": {"anyOf": [wrapped, link(model)]}}, "text/markdown": {"schema": {"type": "string"}}})
    };
    let (success, empty) = match operation.name {
        "get_handoff_report" => (
            document("Report"),
            Some(("204", "The selection still has `unless_selection_digest`")),
        ),
        "compare_handoff_reports" => (document("Comparison"), None),
        "get_artifact" => (
            content(link("Artifact")),
            Some(("304", "The head is the one in `If-None-Match`")),
        ),
        _ => (content(link(operation.method().response)), None),
    };
    let mut responses = json!({operation.status.to_string(): {"description": "Success", "content": success}});
    if let Some((status, description)) = empty {
        responses[status] = json!({"description": description});
    }
    responses["default"] = json!({"$ref": "#/components/responses/Error"});
    responses
}
