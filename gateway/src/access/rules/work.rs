//! Handing off, publishing, and reading across Scopes.

use std::time::Duration;

use powercontext_model::{Code, Result, request::within, text::visible};
use powercontext_proto::{
    Action, HandOffRequest, ListWorkRequest, PrepareContextRequest, PublishArtifactRequest, Visibility,
};

use super::common::{contribute, select};
use crate::access::{Check, check::grant_command, policy::Place};

/// How long the operator's Handoff waits to learn whether its addressee is a user.
const OPERATORS_LOOKUP: Duration = Duration::from_secs(1);

/// Addressing grants nothing, so a Handoff goes only to someone who can take it up.
pub async fn hand_off(check: &Check<'_>, request: &mut HandOffRequest) -> Result<()> {
    contribute(check, &mut request.scope_id).await?;
    let scope_id = &request.scope_id;
    let Some(typed) = request.to.as_deref().map(str::trim).filter(|name| !name.is_empty()) else {
        return Ok(());
    };
    // The operator may address anyone who is no user, such as an agent, also while the catalog is down.
    if check.principal.is_none() {
        let is_user = check.policy(|policy| policy.spelling(typed).is_some());
        if !matches!(within(OPERATORS_LOOKUP, is_user).await, Ok(true)) {
            return Ok(());
        }
    }
    let addressee = check.gateway.access.mirror.find(|policy| {
        let name = policy.spelling(typed)?;
        let may_accept = policy.allows(name, Action::Contribute, Place::Scope(scope_id));
        may_accept.then(|| name.to_owned())
    });
    if let Some(name) = addressee.await? {
        request.to = Some(name);
        return Ok(());
    }
    let (name, is_user) = check
        .policy(|policy| {
            let name = policy.spelling(typed).unwrap_or(typed);
            (name.to_owned(), policy.is_active(name))
        })
        .await?;
    let (shown, grant) = (visible(&name), grant_command(&name, Action::Contribute, scope_id));
    let message = if is_user {
        format!(
            "{shown} cannot take up work in this Scope, so nothing was sent. One of its admins can allow it with {grant}."
        )
    } else {
        format!(
            "This server has no user named {shown}, so nothing was sent. `powercontext grant` lists who has access. \
             Someone new needs `powercontext user add`, then {grant}."
        )
    };
    Err(Code::AddresseeWithoutAccess
        .error(message)
        .with(serde_json::json!({"field": "to"})))
}

pub async fn publish(check: &Check<'_>, request: &mut PublishArtifactRequest) -> Result<()> {
    request.same_tree_only |= check.bound.is_some() && !check.gateway.settings.cross_tree_publication;
    if let Some(source) = &mut request.source {
        check.require_own("source.scope_id", &mut source.scope_id)?;
        check
            .require(Action::Read, "source.scope_id", Place::Scope(&source.scope_id))
            .await?;
    }
    let target = Place::Scope(&request.target_scope_id);
    check.require(Action::Contribute, "target_scope_id", target).await
}

/// A Context Reference that the caller cannot read is skipped. A bound caller still gets the notes of the project above.
pub async fn prepare_context(check: &Check<'_>, request: &mut PrepareContextRequest) -> Result<()> {
    check.fill(&mut request.scope_id);
    let scope_id = &request.scope_id;
    check.require_read("scope_id", scope_id).await?;
    if check.principal.is_none() && check.bound.is_none_or(|bound| bound == scope_id) {
        return Ok(());
    }
    let readable = check.policy(|policy| {
        let references = policy.references(scope_id).iter().map(String::as_str);
        let references = references.filter(|id| check.shows(policy, id));
        let above = policy.lineage(scope_id);
        let above = above.filter(|id| check.is_granted(policy, Action::Read, Place::Scope(id)));
        references.chain(above).map(str::to_owned).collect()
    });
    request.visibility = Some(Visibility {
        scope_ids: readable.await?,
        subtrees: Vec::new(),
    });
    Ok(())
}

pub async fn list_work(check: &Check<'_>, request: &mut ListWorkRequest) -> Result<()> {
    select(check, &mut request.selection).await?;
    request.visibility = request
        .selection
        .as_mut()
        .and_then(|selection| selection.visibility.take());
    Ok(())
}
