//! The header with which a caller, or a service on its behalf, asks to store what looks like a credential.

use axum::{extract::Request, middleware::Next, response::Response};
use powercontext_model::request;

pub async fn allow(request: Request, next: Next) -> Response {
    request::allowing_secrets(crate::allows_secrets(request.headers()), next.run(request)).await
}
