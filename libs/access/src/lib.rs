//! What roles and grants allow. `scope-catalog` stores grants and the gateway enforces them, and both judge them by
//! these rules. It does no I/O.

mod rights;
pub mod roles;
pub mod token;

use powercontext_model::{Code, Error, Result};
use powercontext_proto::{AccessResource, ResourceType};
pub use rights::{Rights, is_active};

/// What the Python original's API calls the operator. No principal may have this name.
pub const OPERATOR: &str = "server-token";
/// What that API calls the server.
pub const DEPLOYMENT: &str = "powercontext";

/// The Scope that a resource names, or `None` for the server.
pub fn scope_of<'a>(field: &str, resource: &'a Option<AccessResource>) -> Result<Option<&'a str>> {
    let Some(resource) = resource else {
        return Err(Error::invalid(field, "is required"));
    };
    match (resource.r#type(), resource.deployment_id.as_deref(), &resource.scope_id) {
        (ResourceType::Server, Some(DEPLOYMENT), None) => Ok(None),
        (ResourceType::Scope, None, Some(scope_id)) => Ok(Some(scope_id)),
        _ => Err(Code::InvalidAccessRequest.at(
            field,
            "must be a server with the deployment_id powercontext, or a scope with a scope_id",
        )),
    }
}

/// The answer for a binding that does not exist, and for one that the caller may not know of.
pub fn no_such_binding() -> Error {
    Code::AccessBindingNotFound.at("binding_id", "names no binding")
}
