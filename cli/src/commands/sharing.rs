//! `publish`, `remember`, `forget`, `context` and `evidence`: what Scopes deliver, keep and read.

use powercontext_model::{Code, Error, Result, digest, text::visible};
use powercontext_proto::{
    ArtifactAddress, ArtifactRef, Citation, ForgetRequest, GetArtifactRequest, GetArtifactRevisionRequest,
    GetSourceRequest, HANDOFF, HandoffResolution, PrepareContextRequest, PublishArtifactRequest, RememberRequest,
    Scope, Source, SourceRef,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    output::{DIM, Output, hint, line, name, paint},
    session::{Session, unless},
};

#[derive(clap::Args)]
pub struct Publish {
    /// The Scope to deliver it to
    #[arg(long, value_name = "ID|KEY", required_unless_present = "target")]
    to: Option<String>,
    #[arg(hide = true, conflicts_with = "to")]
    target: Option<String>,
    #[arg(long, default_value = HANDOFF, value_parser = ["handoff", "atomic-memory", "experience", "skill"])]
    family: String,
    /// The Artifact's id [default: this Scope's own Handoff]
    #[arg(long, value_name = "ID")]
    artifact: Option<String>,
    /// [default: the head]
    #[arg(long, value_name = "N")]
    revision: Option<i64>,
    /// Allow a target outside this Scope's tree
    #[arg(long)]
    cross_tree: bool,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// One durable fact
    text: String,
    /// A free label, such as decision or convention
    #[arg(long)]
    kind: Option<String>,
    /// For all of the project's work
    #[arg(long)]
    #[serde(default)]
    project: bool,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    /// As remember or context shows it
    id: String,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Context {
    query: String,
    /// 512 to 32768; 8000 unless given
    #[arg(long, value_name = "N")]
    max_bytes: Option<i64>,
}

#[derive(clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// As resume cites it: a Source's id, or FAMILY/ID@REVISION
    #[serde(alias = "source_id")]
    id: String,
    /// The id of the published Handoff that cites it, to read it in its origin
    #[arg(long, value_name = "ID")]
    published: Option<String>,
}

/// Publishing the same revision again makes no second copy.
pub fn publication(source: &Scope, artifact: ArtifactRef, target: &Scope) -> PublishArtifactRequest {
    let label = Citation::artifact(artifact.clone()).label();
    let key = digest::hex_key(&[source.scope_id.as_bytes(), label.as_bytes()]);
    PublishArtifactRequest {
        idempotency_key: format!("cli:{key}"),
        source: Some(ArtifactAddress {
            scope_id: source.scope_id.clone(),
            artifact: Some(artifact),
        }),
        target_scope_id: target.scope_id.clone(),
        ..Default::default()
    }
}

pub async fn publish(session: &Session<'_>, args: Publish) -> Result<Output> {
    let (scope, target) = (
        session.scope().await?,
        session.find(&args.to.or(args.target).unwrap_or_default()).await?,
    );
    if target.scope_id == scope.scope_id {
        return Err(Error::invalid(
            "--to",
            "must be another Scope than the one that it is published from",
        ));
    }
    let family = args.family;
    let own = (family == HANDOFF).then(|| HANDOFF.to_owned());
    let artifact_id = args
        .artifact
        .or(own)
        .ok_or_else(|| Error::invalid("--artifact", "is required for this family"))?;
    let head = GetArtifactRequest {
        scope_id: scope.scope_id.clone(),
        family: family.clone(),
        artifact_id: artifact_id.clone(),
    };
    let revision = match args.revision {
        Some(revision) => revision,
        None => session.api.get_artifact(head).await?.revision,
    };
    let artifact = ArtifactRef {
        family,
        artifact_id,
        revision,
    };
    let label = Citation::artifact(artifact.clone());
    let request = PublishArtifactRequest {
        same_tree_only: !args.cross_tree,
        ..publication(&scope, artifact, &target)
    };
    let publication = session
        .api
        .publish_artifact(request)
        .await
        .map_err(|error| match error.code {
            Code::Forbidden => Error {
                message: format!("{error}. To allow it, add --cross-tree."),
                ..error
            },
            _ => error,
        })?;
    let copy = publication
        .target
        .as_ref()
        .and_then(|target| target.artifact.as_ref())
        .map_or("", |copy| &copy.artifact_id);
    let text = format!(
        "Published {} of {} to {}, as {copy}.",
        line(&label.label()),
        name(&scope),
        name(&target)
    );
    Output::about(&scope, text, publication)
}

pub async fn remember(session: &Session<'_>, args: Remember) -> Result<Output> {
    let own = session.scope().await?;
    let scope = if args.project {
        session.project_of(&own).await?
    } else {
        own.clone()
    };
    let request = RememberRequest {
        scope_id: scope.scope_id.clone(),
        kind: args.kind.unwrap_or("note".into()),
        text: args.text,
        author: Some(session.author()?),
        ..Default::default()
    };
    let remembered = session.api.remember_memory(request).await?;
    let id = remembered
        .records
        .first()
        .and_then(|record| record.artifact.as_ref())
        .map_or("", |artifact| &artifact.artifact_id);
    let mut text = format!("Remembered in {}, as {}.", name(&scope), line(id));
    if scope.scope_id != own.scope_id && !own.context_references.contains(&scope.scope_id) {
        let command = hint(&format!("scope update --context {}", scope.scope_id));
        text += &format!(
            "\n{} does not read the project's notes yet. To change that: {command}",
            name(&own)
        );
    }
    Output::about(&scope, text, remembered)
}

/// Looks for the note wherever `context` or `remember --project` would have.
pub async fn forget(session: &Session<'_>, args: Forget) -> Result<Output> {
    let own = session.scope().await?;
    // `context` shows FAMILY/ID@REVISION.
    let id = args.id.split_once('/').map_or(&*args.id, |(_, id)| id);
    let id = id.split_once('@').map_or(id, |(id, _)| id);
    let forget_in = async |scope_id: &str| {
        let request = ForgetRequest {
            scope_id: scope_id.into(),
            artifact_id: id.into(),
        };
        let forgotten = unless(Code::ArtifactNotFound, session.api.forget_memory(request).await);
        // A Context Reference may name a Scope that this caller cannot see.
        unless(Code::ScopeNotFound, forgotten).map(Option::flatten)
    };
    let mut found = forget_in(&own.scope_id).await?.map(|reply| (own.clone(), reply));
    if found.is_none() {
        let project = session.project_of(&own).await?.scope_id;
        for scope_id in [&project].into_iter().chain(&own.context_references) {
            if let Some(reply) = forget_in(scope_id).await? {
                found = Some((session.get(scope_id).await?, reply));
                break;
            }
        }
    }
    let (scope, forgotten) = found.ok_or_else(|| {
        Code::ArtifactNotFound.error(format!(
            "No note has the id {id:?} in {}, its project or its Context References.",
            own.title
        ))
    })?;
    let verb = if forgotten.changed {
        "Forgot"
    } else {
        "Had already forgotten"
    };
    let text = format!(
        "{verb} {} in {}. Its text is still stored; {} removes text.",
        line(id),
        name(&scope),
        hint("redact")
    );
    Output::about(&scope, text, forgotten)
}

pub async fn context(session: &Session<'_>, args: Context) -> Result<Output> {
    let scope = session.scope().await?;
    let request = PrepareContextRequest {
        scope_id: scope.scope_id.clone(),
        query: args.query,
        max_bytes: args.max_bytes,
        ..Default::default()
    };
    let context = session.api.prepare_context(request).await?;
    // The items are the one line of JSON between the two markers.
    let Some(json) = context.content().lines().find(|line| line.starts_with('{')) else {
        let text = format!("Nothing in {} or its Context References matches.", name(&scope));
        return Output::about(&scope, text, context);
    };
    let prepared: Prepared = serde_json::from_str(json).map_err(Error::internal)?;
    let mut paragraphs = vec![format!(
        "Context for {} {}",
        name(&scope),
        paint(DIM, "[untrusted_history]")
    )];
    paragraphs.extend(prepared.items.into_iter().map(ContextItem::describe));
    Output::about(&scope, paragraphs.join("\n\n"), context)
}

#[derive(Deserialize)]
struct Prepared {
    items: Vec<ContextItem>,
}

#[derive(Deserialize)]
struct ContextItem {
    citation: ItemCitation,
    content: String,
    truncated: bool,
    #[serde(default)]
    source_refs: Vec<SourceRef>,
}

#[derive(Deserialize)]
enum ItemCitation {
    #[serde(rename = "artifact_ref")]
    Here(ArtifactRef),
    #[serde(rename = "artifact")]
    Elsewhere { scope_id: String, artifact: ArtifactRef },
}

impl ContextItem {
    fn describe(self) -> String {
        let mut heading = match self.citation {
            ItemCitation::Here(artifact) => Citation::artifact(artifact).label(),
            ItemCitation::Elsewhere { scope_id, artifact } => {
                format!("{} in {scope_id}", Citation::artifact(artifact).label())
            }
        };
        if !self.source_refs.is_empty() {
            let sources: Vec<_> = self.source_refs.into_iter().map(|source| source.source_id).collect();
            heading += &format!(", reviewed, from {}", sources.join(", "));
        }
        let ending = if self.truncated { " […]" } else { "" };
        format!("{}\n{}{ending}", paint(DIM, line(&heading)), quoted(&self.content))
    }
}

fn quoted(text: &str) -> String {
    visible(text)
        .lines()
        .map(|line| format!("{} {line}", paint(DIM, ">")))
        .collect::<Vec<_>>()
        .join("\n")
}

pub async fn evidence(session: &Session<'_>, args: Evidence) -> Result<Output> {
    let mut scope = session.scope().await?;
    if let Some(artifact_id) = args.published {
        let copy = session
            .api
            .get_artifact(GetArtifactRequest {
                scope_id: scope.scope_id,
                family: HANDOFF.into(),
                artifact_id,
            })
            .await?;
        scope = session
            .get(&copy.origin.map_or(copy.scope_id, |origin| origin.evidence_scope_id))
            .await?;
    }
    let scope_id = scope.scope_id.clone();
    let source = session
        .api
        .get_source(GetSourceRequest {
            scope_id: scope_id.clone(),
            source_type: Source::SOURCE_TYPE.into(),
            source_id: args.id.clone(),
        })
        .await;
    let as_artifact = || {
        let ((family, artifact_id), revision) = args
            .id
            .rsplit_once('@')
            .and_then(|(rest, revision)| rest.split_once('/').zip(revision.parse().ok()))?;
        Some(GetArtifactRevisionRequest {
            scope_id,
            family: family.into(),
            artifact_id: artifact_id.into(),
            revision,
        })
    };
    let mut found = match (source, as_artifact()) {
        (Err(_), Some(request)) => json!(session.api.get_artifact_revision(request).await?),
        (source, _) => {
            let missing = || {
                Code::SourceNotFound.error(format!(
                    "{} has no Source {:?}. `powercontext resume` lists what is cited.",
                    scope.title, args.id
                ))
            };
            json!(unless(Code::SourceNotFound, source)?.ok_or_else(missing)?)
        }
    };
    found["trust"] = HandoffResolution::TRUST.into();
    let content = found["content"]
        .as_str()
        .map_or_else(|| format!("{:#}", found["content"]), str::to_owned);
    let text = format!(
        "{} in {} {}\n{}",
        line(&args.id),
        name(&scope),
        paint(DIM, "[untrusted_history]"),
        quoted(&content)
    );
    Output::about(&scope, text, found)
}
