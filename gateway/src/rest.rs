//! REST: a request's path, query, headers and body become one RPC request.

use std::sync::Arc;

use axum::{
    Router,
    body::Body,
    extract::{FromRequestParts, RawPathParams, Request},
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use bytes::Bytes;
use http::{Method, StatusCode, header, request::Parts};
use http_body_util::BodyExt;
use powercontext_model::{Error, Result, json, text::clip};
use powercontext_rpc::edge::{Refusal, header_text};
use serde::{Deserialize, Serialize};
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};
use serde_with::Same;

use crate::{
    Gateway,
    access::Caller,
    operations::{Call, Operation},
    reply::JSON,
};

/// The original's client sends this with every request, and expects a report in JSON.
const DREAM_CONTRACT: &str = "x-powercontext-dream-contract";

pub fn routes(gateway: &Arc<Gateway>) -> Router {
    gateway.operations().fold(Router::new(), |router, operation| {
        let (gateway, verb) = (
            gateway.clone(),
            MethodFilter::try_from(operation.endpoint.verb.clone()).expect("the table has standard verbs"),
        );
        router.route(
            operation.endpoint.path,
            on(verb, move |request| handle(gateway, operation, request)),
        )
    })
}

async fn handle(gateway: Arc<Gateway>, operation: &'static Operation, request: Request) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let parameters = parameters(operation, &mut head).await?;
    let body = match operation.endpoint.verb {
        Method::GET => Bytes::from_static(b"{}"),
        _ if is_json(header_text(&head.headers, header::CONTENT_TYPE)) => read(body).await?,
        _ => return Err(Error::invalid("Content-Type", "must be application/json").into()),
    };
    let accept = header_text(&head.headers, header::ACCEPT);
    let wants_json = (accept.split(',').any(is_json) && !accept.contains("text/markdown"))
        || head.headers.contains_key(DREAM_CONTRACT);
    let call = Call {
        json: merge(parameters, body)?,
        caller: Caller::of(&head),
        format: if wants_json { "json" } else { "markdown" },
    };
    let response = operation.run(&gateway, call).await?.respond(operation.status);
    let known = header_text(&head.headers, header::IF_NONE_MATCH)
        .split(',')
        .map(|tag| tag.trim().trim_start_matches("W/"));
    match response
        .headers()
        .get(header::ETAG)
        .filter(|etag| operation.endpoint.verb == Method::GET && known.clone().any(|tag| *etag == tag))
    {
        Some(etag) => Ok((StatusCode::NOT_MODIFIED, [(header::ETAG, etag.clone())]).into_response()),
        None => Ok(response),
    }
}

fn is_json(media_type: &str) -> bool {
    media_type
        .split(';')
        .next()
        .is_some_and(|essence| essence.trim().eq_ignore_ascii_case(JSON))
}

/// The edge has received the whole body already, within the route's limit.
pub async fn read(body: Body) -> Result<Bytes> {
    Ok(body.collect().await.map_err(Error::internal)?.to_bytes())
}

/// The request's fields that come from outside its body.
async fn parameters(operation: &Operation, head: &mut Parts) -> Result<Map<String, Value>> {
    let path = RawPathParams::from_request_parts(head, &())
        .await
        .map_err(|_| Error::invalid("path", "must be UTF-8"))?;
    let mut pairs: Vec<_> = path.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let query = head.uri.query().unwrap_or_default();
    if operation.endpoint.verb != Method::GET && !query.is_empty() {
        return Err(Error::invalid(
            "query",
            "must be empty; this operation takes its fields in the body",
        ));
    }
    pairs.extend(url::form_urlencoded::parse(query.as_bytes()));
    if operation.name == "replace_artifact" && head.headers.contains_key(header::IF_MATCH) {
        pairs.push(("if_match".into(), header_text(&head.headers, header::IF_MATCH).into()));
    }
    let mut fields = Map::new();
    for (name, value) in pairs {
        let value = match &*name {
            "limit" | "revision" => value
                .parse::<i64>()
                .map_err(|_| Error::invalid(&name, "must be an integer"))?
                .into(),
            _ => value.into(),
        };
        if fields.insert(name.to_string(), value).is_some() {
            return Err(Error::invalid(&clip(&name, 200), "must be given only once"));
        }
    }
    Ok(fields)
}

/// A JSON object's members, unparsed and with any repeats, so that the request's parser sees the body as it was sent.
#[derive(Deserialize, Serialize)]
struct Members(#[serde(with = "serde_with::As::<serde_with::Map<Same, Same>>")] Vec<(String, Box<RawValue>)>);

/// One object with the body's fields and the parameters. The request's parser refuses a field that both have.
fn merge(parameters: Map<String, Value>, body: Bytes) -> Result<Bytes> {
    let start = body
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&body)
        .trim_ascii_start();
    if !start.starts_with(b"{") {
        return Err(Error::invalid("body", "must be a JSON object, in UTF-8"));
    }
    if parameters.is_empty() {
        return Ok(body);
    }
    let mut members: Members = json::parse("", &body)?;
    for (name, value) in parameters {
        members.0.push((name, to_raw_value(&value).map_err(Error::internal)?));
    }
    Ok(json::write(&members)?.into())
}
