//! The questions that a rule asks about one call, and the refusals that it gets.
//!
//! Two things limit a caller. A principal has only what is granted. A caller whose host has fixed its Scope, with the
//! header `X-PowerContext-Scope`, writes only there, and reads its subtree and its references. That header keeps an
//! agent from straying, and is no permission: whoever sets it can leave it out.

use powercontext_access::roles;
use powercontext_model::{Code, Error, Result, text::visible};
use powercontext_proto::{Action, Named, RecordRefusalRequest, Role, Visibility};

use super::{
    caller::Caller,
    policy::{Current, Place},
};
use crate::Gateway;

pub struct Check<'a> {
    pub gateway: &'a Gateway,
    operation: &'static str,
    /// `None` for the operator.
    pub principal: Option<&'a str>,
    /// The Scope that the caller is bound to.
    pub bound: Option<&'a str>,
}

fn least_role(action: Action) -> &'static str {
    roles::least_for(action).name().trim_start_matches("scope.")
}

/// The command that gives someone what they lack.
pub fn grant_command(name: &str, action: Action, scope_id: &str) -> String {
    let role = least_role(action);
    let [name, scope_id] = [name, scope_id].map(|word| match shlex::try_quote(&visible(word)) {
        Ok(quoted) => quoted.into_owned(),
        Err(_) => "…".into(),
    });
    format!("`powercontext grant {name} {role} --scope {scope_id}`")
}

impl<'a> Check<'a> {
    pub fn new(gateway: &'a Gateway, operation: &'static str, caller: &'a Caller) -> Self {
        Self {
            gateway,
            operation,
            principal: caller.principal.as_deref(),
            bound: caller.bound.as_deref(),
        }
    }

    /// Neither limit applies, so nothing need be looked up.
    pub fn is_unlimited(&self) -> bool {
        self.principal.is_none() && self.bound.is_none()
    }

    pub(super) async fn policy<T>(&self, question: impl Fn(Current) -> T) -> Result<T> {
        self.gateway.access.mirror.read(question).await
    }

    pub(super) async fn holds(&self, question: impl Fn(Current) -> bool) -> Result<bool> {
        self.gateway.access.mirror.holds(question).await
    }

    /// By the principal's grants alone.
    pub(super) fn is_granted(&self, policy: Current, action: Action, place: Place) -> bool {
        self.principal.is_none_or(|name| policy.allows(name, action, place))
    }

    /// By both limits.
    pub(super) fn shows(&self, policy: Current, scope_id: &str) -> bool {
        self.is_granted(policy, Action::Read, Place::Scope(scope_id))
            && self.bound.is_none_or(|bound| policy.is_readable_from(bound, scope_id))
    }

    /// Fails unless the principal's grants allow the action. `field` is where the request names the place.
    pub(super) async fn require(&self, action: Action, field: &str, place: Place<'_>) -> Result<()> {
        let Some(name) = self.principal else { return Ok(()) };
        if place.scope_id() == Some("") {
            return Err(Error::invalid(field, "is required, and must not be blank"));
        }
        if self.holds(|policy| policy.allows(name, action, place)).await? {
            return Ok(());
        }
        let Some(scope_id) = place.scope_id() else {
            self.record(name, action, None).await;
            let role = match roles::least_for(action) {
                Role::ServerObserver => "an observer or an admin",
                _ => "an admin",
            };
            return Err(Code::Forbidden.error(format!("Only {role} of the server may do this.")));
        };
        let (exists, is_readable) = self
            .policy(|policy| {
                (
                    policy.has_scope(scope_id),
                    policy.allows(name, Action::Read, Place::Scope(scope_id)),
                )
            })
            .await?;
        if exists {
            self.record(name, action, Some(scope_id)).await;
        }
        if !is_readable {
            return Err(Error::no_scope(field));
        }
        let extent = match place {
            Place::Subtree(_) => "this Scope and all beneath it",
            _ => "this Scope",
        };
        Err(Code::Forbidden.error(format!(
            "This needs the {} role on {extent}. One of its admins can give it with {}.",
            least_role(action),
            grant_command(name, action, scope_id)
        )))
    }

    /// Fails unless both limits let the caller read the Scope.
    pub(super) async fn require_read(&self, field: &str, scope_id: &str) -> Result<()> {
        self.require(Action::Read, field, Place::Scope(scope_id)).await?;
        let Some(bound) = self.bound.filter(|bound| *bound != scope_id) else {
            return Ok(());
        };
        if self.holds(|policy| policy.is_readable_from(bound, scope_id)).await? {
            return Ok(());
        }
        Err(Code::ScopeNotFound.at(
            field,
            "names no Scope in the subtree or the references of the one that this caller is bound to",
        ))
    }

    /// What the caller may read, or `None` if that is everything.
    pub(super) async fn visibility(&self) -> Result<Option<Visibility>> {
        if self.is_unlimited() {
            return Ok(None);
        }
        self.policy(|policy| {
            let granted = self.principal.and_then(|name| policy.readable_by(name));
            match (granted, self.bound.map(|bound| policy.readable_from(bound))) {
                (Some(granted), Some(bound)) => Some(policy.overlap(&granted, &bound)),
                (granted, bound) => granted.or(bound),
            }
        })
        .await
    }

    /// A bound caller need not name its own Scope.
    pub(super) fn fill(&self, scope_id: &mut String) {
        if let Some(bound) = self.bound
            && scope_id.is_empty()
        {
            *scope_id = bound.into();
        }
    }

    pub(super) fn require_own(&self, field: &str, scope_id: &mut String) -> Result<()> {
        self.fill(scope_id);
        if self.bound.is_some_and(|bound| bound != scope_id) {
            return Err(Code::Forbidden.at(field, "must be the Scope that this caller is bound to"));
        }
        Ok(())
    }

    pub(super) fn require_unbound(&self) -> Result<()> {
        match self.bound {
            Some(_) => Err(Code::Forbidden.error("A caller that is bound to a Scope cannot do this.")),
            None => Ok(()),
        }
    }

    async fn record(&self, name: &str, action: Action, scope_id: Option<&str>) {
        let refusal = RecordRefusalRequest {
            name: name.into(),
            operation: self.operation.into(),
            action: action.into(),
            scope_id: scope_id.map(str::to_owned),
        };
        self.gateway.access.record(refusal).await;
    }
}
