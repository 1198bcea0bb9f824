//! Freezing how far Scopes reach.

use std::collections::HashMap;

use powercontext_model::{Code, Result};
use powercontext_proto::{ContinueHandoffRequest, HandoffSelection, Mark, Marks, ScopeIds};
use powercontext_rpc::call;

use crate::Service;

const RETRIES: usize = 3;

/// One page is one statement, and so a snapshot. Several are stable once two passes in a row agree on every head.
pub async fn freeze(service: &Service, ScopeIds { scope_ids }: ScopeIds) -> Result<Marks> {
    let mut marks = pass(service, &scope_ids).await?;
    if scope_ids.len() <= service.head_page_size {
        return Ok(Marks { marks });
    }
    for _ in 0..=RETRIES {
        let again = pass(service, &scope_ids).await?;
        if again.iter().zip(&marks).all(|(a, b)| a.revision == b.revision) {
            return Ok(Marks { marks: again });
        }
        marks = again;
    }
    Err(Code::HandoffReportBusy
        .error("Handoffs kept being committed while they were read. Try again, or select fewer Scopes."))
}

async fn pass(service: &Service, scope_ids: &[String]) -> Result<Vec<Mark>> {
    let mut found = HashMap::with_capacity(scope_ids.len());
    for page in scope_ids.chunks(service.head_page_size) {
        let marks = service
            .guarded(call!(
                service.continuity,
                read_marks(ScopeIds {
                    scope_ids: page.to_vec()
                })
            ))
            .await?
            .marks;
        found.extend(marks.into_iter().map(|mark| (mark.scope_id.clone(), mark)));
    }
    Ok(scope_ids
        .iter()
        .map(|id| {
            found.remove(id).unwrap_or_else(|| Mark {
                scope_id: id.clone(),
                ..Default::default()
            })
        })
        .collect())
}

/// One Scope's mark, at `revision` if given.
pub async fn one(service: &Service, scope_id: &str, field: &str, revision: Option<i64>) -> Result<Mark> {
    let mark = pass(service, &[scope_id.to_owned()]).await?.remove(0);
    let head = mark.revision;
    if head == 0 {
        // A Scope with nothing in it looks like none at all. Continue tells them apart.
        let latest = ContinueHandoffRequest {
            scope_id: scope_id.into(),
            selection: HandoffSelection::Latest.into(),
            ..Default::default()
        };
        service
            .guarded(call!(service.continuity, continue_handoff(latest)))
            .await?;
    }
    match revision {
        Some(revision) if revision > head => {
            Err(Code::ArtifactNotFound.at(field, &format!("must be at most {head}, the head")))
        }
        _ => Ok(Mark {
            revision: revision.unwrap_or(head),
            ..mark
        }),
    }
}
