//! Naming a request: which operation it is for, and under which id it is logged.

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use http::{HeaderMap, HeaderValue, header};
use powercontext_model::ids;
use powercontext_proto::Method;

use crate::{REQUEST_ID, REQUEST_LIMIT};

/// Which guards and limits a request meets.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Never guarded or shed.
    Probe,
    /// A static file, which needs no token.
    Page,
    Metrics,
    Request,
    /// It has limits of its own, so that reports cannot crowd out a commit.
    Report,
}

#[derive(Clone, Copy)]
pub struct Route {
    /// Ours, and never the caller's text, so it is safe in logs and labels.
    pub operation: &'static str,
    pub class: Class,
    /// Its reply may be withheld when memory is short, as asking again loses nothing.
    pub is_read_only: bool,
    /// The largest body, in bytes. A route that takes less does so because its bodies take more memory to parse.
    pub body_limit: usize,
}

impl Route {
    pub fn new(operation: &'static str, class: Class) -> Self {
        Self {
            operation,
            class,
            is_read_only: false,
            body_limit: REQUEST_LIMIT,
        }
    }
}

/// Tells an application's routes by their method and path pattern.
pub type Classify = fn(&http::Method, &str) -> Option<Route>;

/// What the layers beneath know of a request.
#[derive(Clone)]
pub struct Named {
    pub id: String,
    pub route: Route,
    pub is_grpc: bool,
}

impl Named {
    pub fn of(request: &Request) -> Self {
        request
            .extensions()
            .get::<Self>()
            .expect("naming is the outermost layer")
            .clone()
    }
}

/// Empty if the header is missing, or is not ASCII.
pub fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
}

pub fn is_grpc(headers: &HeaderMap) -> bool {
    header_text(headers, header::CONTENT_TYPE).starts_with("application/grpc")
}

pub async fn name(State(classify): State<Classify>, mut request: Request, next: Next) -> Response {
    let is_grpc = is_grpc(request.headers());
    let inherited = header_text(request.headers(), REQUEST_ID);
    let is_peers_id = is_grpc && inherited.len() == 16 && inherited.bytes().all(|byte| byte.is_ascii_hexdigit());
    let id = if is_peers_id {
        inherited.to_owned()
    } else {
        ids::request()
    };
    let header = HeaderValue::from_str(&id).expect("an id is hexadecimal");
    let route = route(&request, is_grpc, classify);
    request.extensions_mut().insert(Named { id, route, is_grpc });
    let mut response = next.run(request).await;
    response.headers_mut().insert(REQUEST_ID, header);
    response
}

fn route(request: &Request, is_grpc: bool, classify: Classify) -> Route {
    let pattern = request
        .extensions()
        .get::<MatchedPath>()
        .map_or("", MatchedPath::as_str);
    if let Some(route) = classify(request.method(), pattern) {
        return route;
    }
    if is_grpc && let Some(method) = Method::at(request.uri().path()) {
        let is_report = method.path.starts_with("/powercontext.v1.ReportAssembler/");
        return Route::new(method.name, if is_report { Class::Report } else { Class::Request });
    }
    match pattern {
        "/metrics" => Route::new("metrics", Class::Metrics),
        _ if pattern.starts_with("/health/") || pattern.starts_with("/grpc.health.") => {
            Route::new("health", Class::Probe)
        }
        _ => Route::new("other", Class::Request),
    }
}
