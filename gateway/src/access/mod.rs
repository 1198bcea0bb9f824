//! Who is calling, and what they may do.
//!
//! The edge admits the operator by itself, and passes any other bearer token to [`Access::authenticate`]. Each line of
//! the operation table then names one of the [`rules`], which asks a [`Check`]. Checks are answered from this
//! process's copy of the catalog's users, grants and parents, so an allowed request costs no call.

mod caller;
mod check;
mod mirror;
mod oidc;
mod policy;
pub mod replies;
pub mod rules;

use std::{sync::Arc, time::Duration};

use caller::Principal;
pub use caller::{BOUND_HEADER, Caller};
pub use check::Check;
use http::Extensions;
use mirror::Mirror;
use moka::sync::Cache;
pub use oidc::{Issuer, IssuerSettings};
use powercontext_access::token;
use powercontext_model::{Clock, Code, Error, Result, request};
use powercontext_proto::{RecordRefusalRequest, UserRequest};
use powercontext_rpc::{CatalogClient, call};

/// The same refusal is logged once in this time, so that a client that polls cannot fill the audit log.
const REPEAT_REFUSAL_AFTER: Duration = Duration::from_secs(60);
const AUDIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Access {
    catalog: CatalogClient,
    mirror: Arc<Mirror>,
    issuer: Option<Arc<Issuer>>,
    recent_refusals: Cache<RecordRefusalRequest, ()>,
}

fn unauthorized() -> Error {
    Code::Unauthorized.error("This server does not take that token: it is wrong, expired or revoked.")
}

impl Access {
    pub fn new(clock: Clock, catalog: CatalogClient, issuer: Option<Arc<Issuer>>) -> Self {
        Self {
            mirror: Mirror::new(clock, catalog.clone()),
            catalog,
            issuer,
            recent_refusals: Cache::builder()
                .max_capacity(10_000)
                .time_to_live(REPEAT_REFUSAL_AFTER)
                .build(),
        }
    }

    /// Names the principal whose token this is, or gives `None` for a token of no kind that this server knows. A token
    /// that is refused leaves nothing in the store.
    pub async fn authenticate(&self, bearer: &str) -> Result<Option<Extensions>> {
        let name = if bearer.starts_with(token::PREFIX) {
            let hash = token::hash(bearer);
            let owner = self.mirror.find(|policy| policy.token_owner(&hash)).await?;
            owner.ok_or_else(unauthorized)?
        } else if let Some(issuer) = &self.issuer {
            let subject = issuer.subject(bearer).await?;
            self.admit_from_issuer(subject.ok_or_else(unauthorized)?).await?
        } else {
            return Ok(None);
        };
        let mut extensions = Extensions::new();
        extensions.insert(Principal(name));
        Ok(Some(extensions))
    }

    /// The provider says who someone is, but an admin here may still have revoked them.
    async fn admit_from_issuer(&self, name: String) -> Result<String> {
        if self.mirror.holds(|policy| policy.is_active(&name)).await? {
            return Ok(name);
        }
        let registration = call!(self.catalog, register_user(UserRequest { name: name.clone() }));
        match request::as_principal(name.clone(), registration).await {
            Ok(_) => Ok(name),
            Err(error) if error.code.http_status() >= 500 => Err(error),
            Err(error) => {
                Err(Code::Unauthorized.error(format!("The token is valid, but its name is refused. {error}")))
            }
        }
    }

    /// Lets this gateway's next request see a change that it has just made. Other gateways see it a moment later.
    pub async fn catch_up(&self) {
        self.mirror.catch_up().await;
    }

    /// The caller is refused whether or not this succeeds.
    async fn record(&self, refusal: RecordRefusalRequest) {
        if !self.recent_refusals.entry_by_ref(&refusal).or_default().is_fresh() {
            return;
        }
        let recording = call!(self.catalog, record_refusal(refusal.clone()));
        if let Err(error) = request::within(AUDIT_TIMEOUT, recording).await {
            self.recent_refusals.invalidate(&refusal);
            tracing::warn!(code = error.code.name(), "a refusal is missing from the audit log");
        }
    }
}
