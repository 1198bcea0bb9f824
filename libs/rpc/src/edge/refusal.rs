//! Writing an error in the caller's protocol, whichever layer or handler raised it.

use axum::{
    Extension,
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header};
use powercontext_model::{Code, Error};
use tonic::Status;

use super::route::Named;

/// An error on its way out. It travels in an empty response, which [`write`] fills.
pub struct Refusal(pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        Extension(self.0).into_response()
    }
}

pub fn no_such_path() -> Error {
    Code::NotFound.error("There is no such path. /openapi.json lists them all.")
}

pub async fn write(request: Request, next: Next) -> Response {
    let is_grpc = Named::of(&request).is_grpc;
    let mut response = next.run(request).await;
    let Some(error) = response.extensions_mut().remove::<Error>() else {
        return response;
    };
    let mut response = if is_grpc {
        Status::from(error.clone()).into_http()
    } else {
        as_http(&error)
    };
    response.extensions_mut().insert(error);
    response
}

fn as_http(error: &Error) -> Response {
    let status = StatusCode::from_u16(error.code.http_status()).expect("the table holds HTTP statuses");
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
        StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    };
    let content_type = [(header::CONTENT_TYPE, "application/json")];
    (status, content_type, advice, error.envelope().to_string()).into_response()
}
