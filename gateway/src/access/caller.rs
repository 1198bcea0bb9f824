//! Who an HTTP request is from.

use http::request::Parts;

pub const BOUND_HEADER: &str = "x-powercontext-scope";

/// The name that a personal token proved. The edge adds it to the request's extensions.
#[derive(Clone)]
pub struct Principal(pub String);

#[derive(Clone)]
pub struct Caller {
    /// `None` for the operator, since the edge lets nobody else through without one.
    pub principal: Option<String>,
    /// The Scope that the caller's host has fixed.
    pub bound: Option<String>,
}

impl Caller {
    pub fn of(head: &Parts) -> Self {
        let bound = head.headers.get(BOUND_HEADER);
        Self {
            principal: head.extensions.get().map(|Principal(name)| name.clone()),
            bound: bound.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()),
        }
    }
}
