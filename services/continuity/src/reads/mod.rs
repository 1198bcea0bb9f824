//! The read-only RPCs of the report side. Each takes a batch, runs a fixed number of statements, and uses the pool
//! that is set aside for reports.

pub mod counts;
pub mod find;
pub mod period;

use std::collections::HashMap;

use powercontext_db::{Connection, Row, keys, sql};
use powercontext_model::{Code, Result, ScopeId};
use powercontext_proto::{
    Evidence, HandoffRevision, HandoffStamp, Histories, History, Mark, Marks, PublishedHandoff, ReadHistoriesRequest,
    ScanMarksRequest, ScopeEvidence, ScopeIds, Snapshot, Snapshots,
};

use crate::{
    Service, evidence,
    heads::{self, Head, select_heads},
    history::{Reader, Story},
    progress,
    work::record::Record,
};

pub async fn marks(service: &Service, request: ScopeIds) -> Result<Marks> {
    let heads = heads::of_scopes(&mut service.db.for_reports().read().await?, &request.scope_ids).await?;
    Ok(Marks {
        marks: heads.into_iter().map(stamped_mark).collect(),
    })
}

fn stamped_mark(head: Head) -> Mark {
    let stamp = head.progress.head.and_then(|summary| summary.stamp);
    let stamp = stamp.filter(|stamp| stamp.recorded_at.is_some());
    Mark {
        recorded_at: stamp.as_ref().and_then(|stamp| stamp.recorded_at),
        commit: stamp.as_ref().and_then(HandoffStamp::own_commit).map(str::to_owned),
        ..head.mark
    }
}

pub async fn scan(service: &Service, request: ScanMarksRequest) -> Result<Marks> {
    let query = sql!(
        select_heads!("WHERE scope_id > ? AND revision > 0 ORDER BY scope_id LIMIT ?"),
        request.after_scope_id,
        request.limit
    );
    let mut connection = service.db.for_reports().read().await?;
    Ok(Marks {
        marks: connection.all(query, |row| Head::read(row).map(stamped_mark)).await?,
    })
}

/// Refuses a mark that its Scope has not reached.
async fn check_reached(connection: &mut Connection, marks: &[Mark]) -> Result<()> {
    let query = sql!(
        "SELECT scope_id, revision, work_count, invalid_count, publication_count FROM scope_heads WHERE scope_id IN (?)",
        keys(marks.iter().map(|mark| &mark.scope_id))
    );
    let read = |row: &Row| {
        let reached = [
            row.int("revision")?,
            row.int("work_count")?,
            row.int("invalid_count")?,
            row.int("publication_count")?,
        ];
        Ok((row.text("scope_id")?, reached))
    };
    let heads: HashMap<_, _> = connection.all(query, read).await?.into_iter().collect();
    let reach = |mark: &Mark| {
        [
            mark.revision,
            mark.work_record_count,
            mark.invalid_record_count,
            mark.publication_count,
        ]
    };
    for mark in marks {
        let reached = heads.get(&mark.scope_id).copied().unwrap_or([0; 4]);
        if reach(mark)
            .into_iter()
            .zip(reached)
            .any(|(wanted, reached)| wanted > reached)
        {
            let message = format!("Scope {} has no such Handoff revision or Work records.", mark.scope_id);
            return Err(Code::SelectionNotResolvable
                .error(message)
                .with(serde_json::json!({"scope_id": mark.scope_id})));
        }
    }
    Ok(())
}

pub async fn snapshots(service: &Service, Marks { marks }: Marks) -> Result<Snapshots> {
    let mut connection = service.db.for_reports().read().await?;
    check_reached(&mut connection, &marks).await?;
    let mut reader = Reader::new(&mut connection);
    let stories = reader.stories(&marks).await?;
    let published = reader.published(&marks).await?;
    Ok(Snapshots {
        snapshots: stories.into_iter().zip(published).map(snapshot).collect(),
    })
}

fn snapshot((story, published_handoffs): (Story, Vec<PublishedHandoff>)) -> Snapshot {
    let standing = progress::standing_details(&story.progress());
    let HandoffRevision {
        handoff_ref,
        content,
        stamp,
    } = story.head.unwrap_or_default();
    let transfer = progress::transfer(handoff_ref.as_ref(), &story.events);
    Snapshot {
        content,
        published_handoffs,
        stamp,
        transfer_state: transfer.state.into(),
        outcome_state: transfer.outcome_state.into(),
        receipt: transfer.receipt.cloned().map(Box::new),
        outcome: transfer.outcome.cloned().map(Box::new),
        standing: Some(standing),
    }
}

pub async fn histories(service: &Service, request: ReadHistoriesRequest) -> Result<Histories> {
    let mut connection = service.db.for_reports().read().await?;
    let mut reader = Reader::new(&mut connection);
    let revisions = reader.revisions(&request.marks, request.revisions).await?;
    let mut histories: Vec<_> = revisions
        .into_iter()
        .map(|revisions| History {
            revisions,
            ..Default::default()
        })
        .collect();
    if !request.timeline {
        return Ok(Histories { histories });
    }
    for (history, timeline) in histories.iter_mut().zip(reader.timelines(&request.marks).await?) {
        history.timeline = timeline;
    }
    if let ([mark], [history]) = (&request.marks[..], &mut histories[..]) {
        let contract = reader.story(mark).await?.progress().contract;
        if let Some(Record::Contract(contract)) =
            Record::of_event(&mut connection, ScopeId::new(&mark.scope_id), contract.as_deref()).await?
        {
            history.contract = Some(contract);
        }
    }
    Ok(Histories { histories })
}

pub async fn missing_evidence(service: &Service, request: Evidence) -> Result<Evidence> {
    let mut citations = Vec::new();
    for scope in &request.scopes {
        citations.extend(
            scope
                .citations
                .iter()
                .map(|citation| (ScopeId::new(&scope.scope_id), citation)),
        );
    }
    let flaws = evidence::flaws(&mut service.db.for_reports().read().await?, &citations).await?;
    let missing = |(n, _): (usize, _)| ScopeEvidence {
        scope_id: citations[n].0.into(),
        citations: vec![citations[n].1.clone()],
    };
    Ok(Evidence {
        scopes: flaws.into_iter().map(missing).collect(),
    })
}
