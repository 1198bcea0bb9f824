//! Reminding an agent to hand off, when much of its work is in no Handoff.

use powercontext_model::Result;

use super::which::Which;
use crate::{output::plural, session::Session};

/// Either is reason enough, and a mix of the two counts in proportion.
const MANY_COMMITS: usize = 3;
const MANY_FILES: usize = 9;

/// One line, which holds no user's text. A host's session gets it again only when the amount has doubled.
pub async fn due(session: &Session<'_>, host_session: &str) -> Result<Option<String>> {
    let Some(scope) = session.chosen_scope().await? else {
        return Ok(None);
    };
    let (workspace, state) = (session.workspace()?, Which::default().read(session, &scope).await?);
    let Some(observed) = workspace.observe(&scope.scope_id, &state) else {
        return Ok(None);
    };
    let handed_files = state.checkout.and_then(|checkout| checkout.uncommitted_files);
    let new_files = observed
        .uncommitted_files
        .saturating_sub(handed_files.map_or(0, |files| files as usize));
    let amount = (observed.commit_count * MANY_FILES + new_files * MANY_COMMITS) / (MANY_COMMITS * MANY_FILES);
    let Some(doublings) = amount.checked_ilog2() else {
        return Ok(None);
    };
    let occasion = format!(
        "{host_session} {} {:?} {doublings}",
        scope.scope_id, state.current_revision
    );
    if !workspace.take_reminder(&occasion) {
        return Ok(None);
    }
    Ok(Some(format!(
        "PowerContext: {} and {} here are in no Handoff. A checkpoint with the `handoff` tool would let another session go on if this one ends.",
        plural(observed.commit_count, "commit"),
        plural(new_files, "uncommitted file"),
    )))
}
