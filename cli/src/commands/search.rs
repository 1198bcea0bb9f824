//! `search`: finding Handoffs of every revision, Work records and notes by their words.

use powercontext_model::Result;
use powercontext_proto::{Citation, Named, RecordKind, SearchHit, SearchRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    output::{BOLD, DIM, Output, hint, line, paint},
    session::Session,
};

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// Words that must all occur
    query: String,
    /// Every project, not only this one
    #[arg(long)]
    #[serde(skip)]
    all: bool,
    /// 1 to 100; 20 unless given
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go on from an earlier page
    #[arg(long, hide_short_help = true)]
    #[serde(skip)]
    cursor: Option<String>,
}

/// A person in an unbound folder is shown every project. An agent is not.
pub async fn for_agent(session: &Session<'_>, args: Args) -> Result<Output> {
    session.scope().await?;
    run(session, args).await
}

pub async fn run(session: &Session<'_>, args: Args) -> Result<Output> {
    let request = SearchRequest {
        query: args.query,
        selection: Some(session.selection(args.all).await?),
        limit: args.limit,
        cursor: args.cursor,
    };
    let results = session.api.search(request).await?;
    let mut paragraphs = Vec::new();
    if results.items.is_empty() {
        paragraphs.push("No record has all of those words.".to_owned());
    } else {
        paragraphs.push(format!("Newest first {}", paint(DIM, "[untrusted_history]")));
        paragraphs.extend(results.items.iter().map(describe));
        let read = session.word(
            hint("--scope SCOPE evidence ID"),
            "evidence, within its Scope".to_owned(),
        );
        paragraphs.push(format!("To read one whole: {read}"));
    }
    if results.next_cursor.is_some() {
        paragraphs.push("There are more. Add a word, or raise the limit.".to_owned());
    }
    if results.behind {
        paragraphs.push("The index has yet to read some records. Search again to take it further.".to_owned());
    }
    Output::new(paragraphs.join("\n\n"), results)
}

fn describe(hit: &SearchHit) -> String {
    let mut facts = vec![match (hit.kind(), hit.revision) {
        (RecordKind::Handoff, Some(revision)) => format!("handoff, revision {revision}"),
        (kind @ (RecordKind::Receipt | RecordKind::Outcome), Some(revision)) => {
            format!("{} on revision {revision}", kind.name())
        }
        (kind, _) => kind.name().to_owned(),
    }];
    facts.extend(hit.author.as_ref().map(|author| format!("by {}", line(&author.name))));
    if let Some(time) = hit
        .recorded_at
        .and_then(|time| jiff::Timestamp::from_microsecond(time).ok())
    {
        facts.push(time.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string());
    }
    let id = hit.citation.as_ref().map(Citation::label).unwrap_or_default();
    format!(
        "{}: {}\n{} {}\n{}",
        paint(BOLD, line(&hit.title)),
        facts.join(", "),
        paint(DIM, ">"),
        line(&hit.snippet),
        paint(DIM, line(&format!("{} {id}", hit.scope_id)))
    )
}
