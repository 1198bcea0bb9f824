//! Whether citations resolve. Evidence is a Source or an exact Artifact revision of the same Scope.

use powercontext_db::{Connection, sql, table};
use powercontext_model::{Code, Error, Result, ScopeId};
use powercontext_proto::{ArtifactRef, Citation, CitationKind, EvidenceCheck, HandoffContent, Source, SourceRef};
use serde_json::json;

use crate::journal::store::SYSTEM;

/// A field's name in errors. An empty `parent` is the request itself.
pub fn path(parent: &str, field: &str) -> String {
    if parent.is_empty() {
        field.into()
    } else {
        format!("{parent}.{field}")
    }
}

/// A citation and where in the request it stands, such as `("draft.state", Some(2))`.
pub struct Cited<'a> {
    pub field: &'static str,
    pub index: Option<usize>,
    pub citation: &'a Citation,
}

impl Cited<'_> {
    pub fn all<'a>(
        field: &'static str,
        index: Option<usize>,
        citations: &'a [Citation],
    ) -> impl Iterator<Item = Cited<'a>> {
        citations.iter().map(move |citation| Cited { field, index, citation })
    }

    fn path(&self, parent: &str) -> String {
        match self.index {
            Some(index) => format!("{}[{index}]", path(parent, self.field)),
            None => path(parent, self.field),
        }
    }

    pub fn check_shape(&self, parent: &str) -> Result<()> {
        let rule = match (
            self.citation.kind(),
            &self.citation.source_ref,
            &self.citation.artifact_ref,
        ) {
            (_, _, Some(artifact)) if artifact.family == "memory" => "must cite a memory by the family atomic-memory",
            (CitationKind::Source, Some(_), None) | (CitationKind::Artifact, None, Some(_)) => return Ok(()),
            _ => "must cite with source_ref alone for kind source, and with artifact_ref alone for kind artifact",
        };
        Err(Error::invalid(&self.path(parent), rule))
    }
}

pub fn of_content(content: &HandoffContent) -> Vec<Cited<'_>> {
    let state = content
        .state
        .iter()
        .enumerate()
        .flat_map(|(i, s)| Cited::all("state", Some(i), &s.citations));
    state
        .chain(
            content
                .next_action
                .iter()
                .flat_map(|next| Cited::all("next_action", None, &next.citations)),
        )
        .collect()
}

#[derive(Clone, Copy)]
pub enum Flaw {
    Missing,
    /// An Artifact's own Source, which only repeats the Artifact.
    NotCitable,
}

/// The indexes in `citations` that do not resolve, ascending. One statement for Sources, and one for Artifacts.
pub async fn flaws(connection: &mut Connection, citations: &[(ScopeId<'_>, &Citation)]) -> Result<Vec<(usize, Flaw)>> {
    let (mut flaws, mut sources, mut artifacts) = (Vec::new(), Vec::new(), Vec::new());
    for (n, (scope_id, citation)) in citations.iter().enumerate() {
        match (&citation.source_ref, &citation.artifact_ref) {
            (Some(SourceRef { name, source_id }), _) if name == Source::SOURCE_TYPE => {
                sources.push([(n as i64).into(), (*scope_id).into(), source_id.into()]);
            }
            (
                None,
                Some(ArtifactRef {
                    family,
                    artifact_id,
                    revision,
                }),
            ) => {
                artifacts.push([
                    (n as i64).into(),
                    (*scope_id).into(),
                    family.into(),
                    artifact_id.into(),
                    (*revision).into(),
                ]);
            }
            _ => flaws.push((n, Flaw::Missing)),
        }
    }
    let query = sql!(
        "WITH w (n, scope_id, source_id) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n, COALESCE(t.role, 0) AS role FROM w
         LEFT JOIN sources t ON t.scope_id = w.scope_id AND t.source_id = w.source_id
         WHERE t.role IS NULL OR t.role = ?",
        table(sources),
        SYSTEM
    );
    let flaw = |role| {
        if role == SYSTEM {
            Flaw::NotCitable
        } else {
            Flaw::Missing
        }
    };
    flaws.extend(
        connection
            .all(query, |row| Ok((row.index("n")?, flaw(row.int("role")?))))
            .await?,
    );
    let query = sql!(
        "WITH w (n, scope_id, family, artifact_id, revision) AS (?) SELECT /*+ ORDERED USE_NL(t) */ w.n FROM w
         LEFT JOIN revisions t ON t.scope_id = w.scope_id AND t.family = w.family AND t.artifact_id = w.artifact_id AND t.revision = w.revision
         WHERE t.revision IS NULL",
        table(artifacts)
    );
    flaws.extend(
        connection
            .all(query, |row| Ok((row.index("n")?, Flaw::Missing)))
            .await?,
    );
    flaws.sort_by_key(|(n, _)| *n);
    Ok(flaws)
}

/// Fails, naming the field within `parent`, unless every citation is well formed and resolves.
pub async fn require(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    parent: &str,
    mut cited: Vec<Cited<'_>>,
) -> Result<()> {
    cited.dedup_by_key(|cited| cited.citation);
    for one in &cited {
        one.check_shape(parent)?;
    }
    let citations: Vec<_> = cited.iter().map(|cited| (scope_id, cited.citation)).collect();
    let Some(&(n, flaw)) = flaws(connection, &citations).await?.first() else {
        return Ok(());
    };
    let (field, citation) = (cited[n].path(parent), cited[n].citation);
    Err(match flaw {
        Flaw::Missing => Code::HandoffEvidenceNotFound
            .at(&field, "cites something that this Scope does not hold")
            .with(json!({"citation": citation})),
        Flaw::NotCitable => Code::SourceNotEligible
            .at(&field, "cites an Artifact's own Source; cite the Artifact")
            .with(json!({"source_ref": citation.source_ref})),
    })
}

/// Checks a Handoff statement by statement.
pub async fn check(
    connection: &mut Connection,
    scope_id: ScopeId<'_>,
    content: &HandoffContent,
) -> Result<Vec<EvidenceCheck>> {
    let citations: Vec<_> = content
        .citations()
        .into_iter()
        .map(|citation| (scope_id, citation))
        .collect();
    let missing: Vec<_> = flaws(connection, &citations)
        .await?
        .iter()
        .map(|(n, _)| citations[*n].1.clone())
        .collect();
    Ok(content.evidence_checks(&missing))
}
