//! Reading records as plain text, by their number in one of a Scope's three series.

use std::collections::{BTreeSet, HashMap};

use powercontext_db::{Argument, Connection, Row, keys, sql, table};
use powercontext_model::{Result, ScopeId, digest};
use powercontext_proto::{
    ArtifactRef, Citation, HANDOFF, RecordKey, RecordKind, RecordText, SearchHit, Series, StoredRevision, Text, Texts,
    WorkEvent, WorkKind,
};

use crate::{artifacts::content, journal::store::Entry, work::record::Record};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub scope_id: String,
    series: Series,
    number: i64,
}

impl Key {
    pub fn new(scope_id: ScopeId<'_>, series: Series, number: i64) -> Self {
        Self {
            scope_id: scope_id.into(),
            series,
            number,
        }
    }

    fn read(row: &Row, series: Series) -> Result<Self> {
        Ok(Self::new(ScopeId::new(&row.text("scope_id")?), series, row.int("n")?))
    }
}

/// How far a Scope's series reach.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    revisions: i64,
    work_records: i64,
    changes: i64,
    redactions: i64,
}

impl Extent {
    pub fn length(self, series: Series) -> i64 {
        match series {
            Series::Revisions => self.revisions,
            Series::WorkRecords => self.work_records,
            Series::Changes | Series::Unspecified => self.changes,
        }
    }
}

pub async fn extents(connection: &mut Connection, wanted: &[RecordKey]) -> Result<HashMap<String, Extent>> {
    let scope_ids: BTreeSet<_> = wanted.iter().map(|key| &key.scope_id).collect();
    let query = sql!(
        "SELECT scope_id, revision, work_count, change_count, redaction_count FROM scope_heads WHERE scope_id IN (?)",
        keys(scope_ids)
    );
    let read = |row: &Row| {
        let extent = Extent {
            revisions: row.int("revision")?,
            work_records: row.int("work_count")?,
            changes: row.int("change_count")?,
            redactions: row.int("redaction_count")?,
        };
        Ok((row.text("scope_id")?, extent))
    };
    Ok(connection.all(query, read).await?.into_iter().collect())
}

#[derive(Default)]
pub struct Searchable {
    /// A line for each thing that the record says.
    pub text: String,
    /// What the record itself tells of a hit on it.
    pub hit: SearchHit,
}

impl Searchable {
    pub fn into_text(self, extent: Extent) -> RecordText {
        let (recorded_at, redactions) = (self.hit.recorded_at().to_le_bytes(), extent.redactions.to_le_bytes());
        RecordText {
            version: i128::from_le_bytes(digest::key(&[self.text.as_bytes(), &recorded_at, &redactions])) as i64,
            text: self.text,
            recorded_at: self.hit.recorded_at,
        }
    }
}

/// A key that stands for nothing searchable is left out.
pub async fn read(connection: &mut Connection, wanted: &[Key]) -> Result<HashMap<Key, Searchable>> {
    let revisions = sql!(
        "WITH w (scope_id, n) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ t.scope_id, w.n, t.family, t.artifact_id, t.revision, t.body FROM w
         CROSS JOIN revisions t ON t.scope_id = w.scope_id AND t.family = ? AND t.artifact_id = ? AND t.revision = w.n",
        of_series(wanted, Series::Revisions),
        HANDOFF,
        HANDOFF
    );
    let changes = sql!(
        "WITH w (scope_id, n) AS (?)
         SELECT /*+ ORDERED USE_NL(h t) */ t.scope_id, w.n, t.family, t.artifact_id, t.revision, t.body FROM w
         CROSS JOIN artifact_heads h ON h.scope_id = w.scope_id AND h.changed = w.n
         CROSS JOIN revisions t
         ON t.scope_id = h.scope_id AND t.family = h.family AND t.artifact_id = h.artifact_id AND t.revision = h.revision
         WHERE h.searchable + 0 = 1 OR h.family = ?",
        of_series(wanted, Series::Changes),
        HANDOFF
    );
    let mut found = work_records(connection, wanted).await?;
    for (series, query) in [(Series::Revisions, revisions), (Series::Changes, changes)] {
        let read = |row: &Row| Ok((Key::read(row, series)?, artifact(row)?));
        found.extend(connection.all(query, read).await?);
    }
    Ok(found)
}

fn of_series(wanted: &[Key], series: Series) -> Argument<'_> {
    let keys = wanted.iter().filter(|key| key.series == series);
    table(keys.map(|key| [(&key.scope_id).into(), key.number.into()]))
}

fn artifact(row: &Row) -> Result<Searchable> {
    let reference = ArtifactRef {
        family: row.text("family")?,
        artifact_id: row.text("artifact_id")?,
        revision: row.int("revision")?,
    };
    let mut stored: StoredRevision = row.message("body")?;
    let (kind, text) = match (&mut stored.handoff, reference.family.as_str()) {
        (Some(handoff), _) => (RecordKind::Handoff, words_of(handoff)?),
        (None, content::MEMORY) => (RecordKind::Note, content::text(content::MEMORY, &stored)?),
        (None, family) => (RecordKind::Experience, content::text(family, &stored)?),
    };
    let stamp = stored.stamp.unwrap_or_default();
    let hit = SearchHit {
        kind: kind.into(),
        revision: Some(reference.revision),
        citation: Some(Citation::artifact(reference)),
        author: stamp.author,
        recorded_at: stamp.recorded_at.or(stored.created_at),
        ..Default::default()
    };
    Ok(Searchable { text, hit })
}

/// A boundary is left out, since its Handoff says the same.
async fn work_records(connection: &mut Connection, wanted: &[Key]) -> Result<HashMap<Key, Searchable>> {
    let query = sql!(
        "WITH w (scope_id, n) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ t.scope_id, w.n, t.body FROM w
         CROSS JOIN work_records t ON t.scope_id = w.scope_id AND t.ordinal = w.n WHERE t.kind + 0 <> ?",
        of_series(wanted, Series::WorkRecords),
        WorkKind::Boundary as i64
    );
    let read = |row: &Row| Ok((Key::read(row, Series::WorkRecords)?, row.message::<WorkEvent>("body")?));
    let events = connection.all(query, read).await?;
    let positions = (0_i64..).zip(&events);
    let query = sql!(
        "WITH w (n, scope_id, place) AS (?)
         SELECT /*+ ORDERED USE_NL(t) */ w.n, t.source_id, t.place, t.role, t.body FROM w
         CROSS JOIN sources t ON t.scope_id = w.scope_id AND t.place = w.place",
        table(positions.map(|(n, (key, event))| [n.into(), (&key.scope_id).into(), event.position.into()]))
    );
    let read = |row: &Row| {
        let (key, event) = &events[row.index("n")?];
        Ok((key.clone(), work_record(event, &Entry::read(row)?)?))
    };
    Ok(connection.all(query, read).await?.into_iter().collect())
}

fn work_record(event: &WorkEvent, entry: &Entry) -> Result<Searchable> {
    let mut record = Record::from_source(event.kind(), &entry.stored)?;
    let kind = match record {
        Record::Contract(_) => RecordKind::Contract,
        Record::Boundary(_) => RecordKind::Handoff,
        Record::Receipt(_) => RecordKind::Receipt,
        Record::Outcome(_) => RecordKind::Outcome,
    };
    let hit = SearchHit {
        kind: kind.into(),
        revision: event.handoff_ref.as_ref().map(|handoff| handoff.revision),
        citation: Some(Citation::source(&entry.source_id)),
        author: event.author.clone(),
        recorded_at: event.recorded_at,
        ..Default::default()
    };
    Ok(Searchable {
        text: words_of(record.message())?,
        hit,
    })
}

fn words_of(message: &mut dyn Texts) -> Result<String> {
    let mut lines = Vec::new();
    message.visit_texts(&mut |kind, text| {
        if let Text::Words(_) = kind {
            lines.push(text.clone());
        }
        Ok(())
    })?;
    Ok(lines.join("\n"))
}
