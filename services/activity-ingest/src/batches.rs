//! An adapter's batch: its events and its cursor, stored together or not at all.

use std::collections::{BTreeSet, HashMap};

use powercontext_model::{Code, Result, digest};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::{
    Service, adapters,
    events::{
        self, commit_twin,
        store::{Ledger, NewEvent},
    },
};

/// The Scopes that a batch may credit.
struct Targets {
    existing: BTreeSet<String>,
    /// The Scopes of the adapter's tree, by id and by key. An ambiguous key names none.
    by_name: HashMap<String, Option<String>>,
}

async fn targets(service: &Service, batch: &ActivityBatch, root: &str) -> Result<Targets> {
    // As of the end of time, a Scope that does not exist is left out instead of being an error.
    let resolve = |selection| {
        let request = ResolveCatalogRequest {
            selection: Some(selection),
            include_archived: true,
            as_of: Some(json::TIMES.end - 1),
        };
        call!(service.catalog, resolve_catalog(request))
    };
    let bound = batch.commits.iter().filter_map(|commit| commit.bound_scope_id.clone());
    let named: BTreeSet<_> = bound
        .chain(batch.events.iter().map(|event| event.scope_id.clone()))
        .collect();
    let mut targets = Targets {
        existing: BTreeSet::new(),
        by_name: HashMap::new(),
    };
    if !named.is_empty() {
        let found = resolve(ScopeSelection::exact(named.into_iter().collect()))
            .await?
            .entries;
        targets.existing = found
            .into_iter()
            .filter_map(|entry| Some(entry.scope?.scope_id))
            .collect();
    }
    if batch.commits.iter().any(|commit| commit.trailer.is_some()) {
        for ScopeProfile { scope_id, key, .. } in resolve(ScopeSelection::subtree(root))
            .await?
            .entries
            .into_iter()
            .filter_map(|entry| entry.profile)
        {
            for name in key.into_iter().chain([scope_id.clone()]) {
                targets
                    .by_name
                    .entry(name)
                    .and_modify(|taken| *taken = None)
                    .or_insert(Some(scope_id.clone()));
            }
        }
    }
    Ok(targets)
}

/// A commit is assigned only on an explicit signal: its trailer, else the worktree's own reflog.
fn commit_event(commit: GitCommit, repository_scope: &str, targets: &Targets) -> ActivityEvent {
    let trailer = commit.trailer.and_then(|name| targets.by_name.get(&name)?.clone());
    let assigned = trailer.or(commit.bound_scope_id.filter(|id| targets.existing.contains(id)));
    let scope_id = assigned.clone().unwrap_or_else(|| repository_scope.into());
    ActivityEvent {
        schema: ActivityEvent::SCHEMA.into(),
        trust: ActivityEvent::TRUST.into(),
        source_event_id: format!("{scope_id}:{}", commit.sha),
        scope_id,
        assigned: Some(assigned.is_some()),
        source: ActivitySource::GitCommit.into(),
        source_ref: Some(ActivityRef {
            kind: "commit".into(),
            external_id: commit.sha,
            ..Default::default()
        }),
        occurred_at: Some(commit.authored_at),
        time_basis: TimeBasis::SourceReported.into(),
        title: commit.subject,
        agent: commit.author.map(|label| Agent {
            provider: None,
            label: Some(label),
        }),
        ..Default::default()
    }
}

pub async fn record(service: &Service, mut batch: ActivityBatch) -> Result<RecordedBatch> {
    let key = batch.adapter.take().unwrap_or_default();
    let (root, now) = (service.root_of(&key.scope_id).await?, service.clock.now());
    let targets = targets(service, &batch, &root).await?;
    let prepare = |event| events::prepare(event, &root, now, batch.existed_at.unwrap_or(now));
    let current_twin = digest::key(&[
        key.scope_id.as_bytes(),
        &key.kind.to_le_bytes(),
        key.instance_id.as_bytes(),
    ]);

    let mut new = Vec::new();
    for (i, event) in batch.events.into_iter().enumerate() {
        if !targets.existing.contains(&event.scope_id) {
            return Err(Code::ScopeNotFound.at(&format!("events[{i}].scope_id"), "names no Scope"));
        }
        let prepared = prepare(event).map_err(|violation| violation.within(&format!("events[{i}]")))?;
        let is_current = prepared.event.time_basis() == TimeBasis::CurrentOnly;
        new.push(if is_current {
            NewEvent {
                twin: current_twin,
                ..prepared
            }
        } else {
            prepared
        });
    }
    for commit in batch.commits {
        let mut prepared = prepare(commit_event(commit, &key.scope_id, &targets))?;
        // On the repository's own Scope, the assigned and the unassigned copy have one id, and both must be stored.
        if prepared.event.assigned() && prepared.event.scope_id == key.scope_id {
            prepared.key = digest::key(&[&prepared.key]);
        }
        new.push(prepared);
    }
    let amended = batch
        .amended
        .iter()
        .map(|commit| commit_twin(&root, commit.author(), commit.authored_at, commit.subject()));
    let withdrawn: Vec<_> = amended.chain(batch.replaces_current.then_some(current_twin)).collect();

    let mut ledger = Ledger::open(&service.db, &root).await?;
    let adapter = adapters::get(&mut ledger.transaction, &key)
        .await?
        .filter(|adapter| adapter.authorized);
    let mut adapter =
        adapter.ok_or_else(|| Code::ActivityPermissionRequired.at("adapter", "is not authorized for this Scope"))?;
    if adapter.version != batch.expected_version {
        let error = Code::AdapterConflict.at("expected_version", "is stale: another scan has moved the cursor");
        return Err(error.with(serde_json::json!({"current_version": adapter.version})));
    }
    ledger.withdraw(&withdrawn).await?;
    let recorded = ledger.add(new).await?;

    adapter.version += 1;
    adapter.cursor = batch.cursor.or(adapter.cursor);
    if batch.error.is_some() {
        (adapter.last_error, adapter.last_error_at) = (batch.error, Some(now));
    } else if !batch.partial {
        (adapter.last_error, adapter.last_success_at, adapter.gaps) = (None, Some(now), batch.gaps);
    }
    Ok(RecordedBatch {
        adapter: Some(adapters::save(ledger, &root, adapter).await?),
        recorded,
    })
}
