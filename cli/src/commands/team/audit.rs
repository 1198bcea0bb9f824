//! `audit`.

use powercontext_model::Result;
use powercontext_proto::{AuditEvent, AuditKind, Empty, ListAuditEventsRequest, Named};

use super::words::{self, Titles};
use crate::{
    output::{Output, hint, line, table},
    session::Session,
};

#[derive(clap::Args)]
pub struct Args {
    /// Only what this user did, or what changed their access
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// How many events to show, up to 100 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go on from an earlier page
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

fn describe(event: &AuditEvent, titles: &Titles) -> String {
    let (name, place) = (line(event.name()), titles.place(&event.scope_id));
    let role = words::role(event.role());
    match event.kind() {
        AuditKind::UserAdded => format!("added {name}"),
        AuditKind::TokenIssued => format!("issued a new token to {name}"),
        AuditKind::UserRevoked => format!("revoked {name}"),
        AuditKind::Granted => format!("gave {name} the role {role} on {place}"),
        AuditKind::GrantRevoked => format!("took the role {role} on {place} from {name}"),
        AuditKind::Refused | AuditKind::Unspecified => format!(
            "was refused {}, which needs {} on {place}",
            line(&event.operation),
            event.action().name()
        ),
    }
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let whole_server = session.global.scope.is_none() && session.api.get_identity(Empty {}).await?.admin;
    let scope_id = if whole_server {
        None
    } else {
        Some(session.named_or_project().await?.scope_id)
    };
    let request = ListAuditEventsRequest {
        scope_id,
        name: args.user,
        limit: args.limit,
        cursor: args.cursor,
    };
    let page = session.api.list_audit_events(request).await?;
    if page.items.is_empty() {
        return Output::new("The audit log has no such events.", page);
    }
    let titles = Titles::of(session, page.items.iter().flat_map(|event| &event.scope_id)).await?;
    let mut rows = vec![["WHEN", "WHO", "WHAT"].map(String::from).to_vec()];
    for event in &page.items {
        let when = words::time(event.occurred_at);
        rows.push(vec![when, words::actor(&event.actor), describe(event, &titles)]);
    }
    let mut text = table(&rows);
    if let Some(cursor) = &page.next_cursor {
        text += &format!(
            "\n\nFor older events, add to the same {}: --cursor {cursor}",
            hint("audit")
        );
    }
    Output::new(text, page)
}
