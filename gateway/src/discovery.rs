//! What a client can learn about this server.

use std::sync::Arc;

use axum::{Router, extract::State, response::Response, routing::get};
use powercontext_proto::{Empty, PreparedContext};
use powercontext_rpc::{call, edge::Refusal};
use serde_json::{Value, json};

use crate::{Gateway, openapi, reply};

pub fn routes(gateway: &Arc<Gateway>) -> Router {
    Router::new()
        .route(
            "/openapi.json",
            get(async |State(gateway): State<Arc<Gateway>>| answer(openapi::document(&gateway))),
        )
        .route("/v1/server-info", get(server_info))
        .route("/v1/capabilities", get(capabilities))
        .with_state(gateway.clone())
}

fn answer(value: Value) -> Result<Response, Refusal> {
    Ok(reply::json(value)?.respond(200))
}

async fn server_info(State(gateway): State<Arc<Gateway>>) -> Result<Response, Refusal> {
    let first = json!({"major": 1, "minor": 0});
    answer(json!({
        "schema_version": first,
        "product": "powercontext",
        "server_id": call!(gateway.catalog, get_server_id(Empty {})).await?.server_id,
        "package_version": env!("CARGO_PKG_VERSION"),
        // The version of the original's API whose shapes the shared operations have.
        "api_contract_version": {"major": 1, "minor": 4},
        "feature_contracts": {
            "access.principal": {"version": first, "operations": ["get_access_principal"]},
            "scope.selection": {"version": first, "operations": ["list_scopes", "get_scope", "get_default_scope"]},
        },
    }))
}

async fn capabilities() -> Result<Response, Refusal> {
    answer(json!({
        "source_types": ["content"],
        "artifact_families": ["atomic-memory", "experience", "handoff", "skill"],
        "memory_extraction": false,
        "handoff_generation": false,
        "search_modes": ["auto", "fts"],
        "context_versions": [PreparedContext::SCHEMA],
    }))
}
