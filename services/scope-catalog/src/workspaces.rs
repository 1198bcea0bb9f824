//! Tying checkouts to their repository's Scope. Only an explicit attach ever makes a tie.

use std::collections::{BTreeMap, BTreeSet};

use powercontext_db::{Connection, sql};
use powercontext_model::{Code, Error, Result, remote};
use powercontext_proto::{
    AttachWorkspaceRequest, CatalogState, DetachWorkspaceRequest, DetectWorkspaceRequest, ExternalReference,
    GetWorkspaceRequest, RepositoryRef, SignalStrength, WorkspaceBinding, WorkspaceCandidate, WorkspaceDetection,
    WorkspaceSignal, WorkspaceSignals, WorkspaceState,
};
use prost::Message;
use serde_json::json;

use crate::{
    Service,
    store::{self, Change},
    tree::Tree,
};

const MOST_CANDIDATES: usize = 20;

pub async fn record(connection: &mut Connection, workspace_id: &str) -> Result<Option<WorkspaceBinding>> {
    connection
        .optional(
            sql!("SELECT body FROM workspaces WHERE workspace_id = ?", workspace_id),
            |row| row.message("body"),
        )
        .await
}

fn confirmed(record: Option<WorkspaceBinding>) -> Result<WorkspaceBinding> {
    let binding = record.filter(|record| record.state() == WorkspaceState::Confirmed);
    binding.ok_or_else(|| Code::WorkspaceNotBound.at("workspace_instance_id", "has no confirmed binding"))
}

pub async fn get(service: &Service, request: GetWorkspaceRequest) -> Result<WorkspaceBinding> {
    confirmed(record(&mut service.db.read().await?, &request.workspace_instance_id).await?)
}

pub async fn attach(service: &Service, request: AttachWorkspaceRequest) -> Result<WorkspaceBinding> {
    let repository = normalized(request.repository_ref.unwrap_or_default())?;
    let mut change = service.change().await?;
    store::get(&mut change.transaction, "scope_id", &request.scope_id).await?;
    let current = record(&mut change.transaction, &request.workspace_instance_id).await?;
    check_version(current.as_ref(), request.expected_version)?;
    let binding = WorkspaceBinding {
        schema: WorkspaceBinding::SCHEMA.into(),
        workspace_instance_id: request.workspace_instance_id,
        scope_id: request.scope_id,
        repository_ref: Some(repository),
        state: WorkspaceState::Confirmed.into(),
        confirmed_at: change.effective_at,
        version: request.expected_version.unwrap_or(0) + 1,
        root_commit: request.transient_signals.and_then(|signals| signals.root_commit),
    };
    save(change, binding).await
}

pub async fn detach(service: &Service, request: DetachWorkspaceRequest) -> Result<WorkspaceBinding> {
    let mut change = service.change().await?;
    let current = record(&mut change.transaction, &request.workspace_instance_id).await?;
    if current.is_some() {
        check_version(current.as_ref(), Some(request.expected_version))?;
    }
    let current = confirmed(current)?;
    save(
        change,
        WorkspaceBinding {
            state: WorkspaceState::Detached.into(),
            version: current.version + 1,
            ..current
        },
    )
    .await
}

fn check_version(current: Option<&WorkspaceBinding>, expected: Option<i64>) -> Result<()> {
    let version = current.map(|binding| binding.version);
    if version == expected {
        return Ok(());
    }
    let rule = version.map_or("must be null: this workspace has no record".into(), |version| {
        format!("must be {version}")
    });
    let error = Code::WorkspaceBindingConflict.at("expected_version", &rule);
    Err(error.with(json!({"expected_version": expected, "current_version": version})))
}

async fn save(mut change: Change, binding: WorkspaceBinding) -> Result<WorkspaceBinding> {
    change
        .transaction
        .execute(sql!(
            "REPLACE INTO workspaces (workspace_id, body) VALUES (?, ?)",
            &binding.workspace_instance_id,
            binding.encode_to_vec()
        ))
        .await?;
    change.commit().await?;
    Ok(binding)
}

pub fn normalized(repository: RepositoryRef) -> Result<RepositoryRef> {
    let subpath = repository.subpath().replace('\\', "/");
    let folders: Vec<_> = subpath
        .split('/')
        .filter(|folder| !matches!(*folder, "" | "."))
        .collect();
    if (subpath.starts_with('/') && !folders.is_empty()) || subpath.get(1..3) == Some(":/") || folders.contains(&"..") {
        return Err(Error::invalid(
            "repository_ref.subpath",
            "must be a relative path within the repository",
        ));
    }
    Ok(RepositoryRef {
        normalized_remote: repository.normalized_remote.as_deref().and_then(remote::normalize),
        subpath: Some(if folders.is_empty() {
            ".".into()
        } else {
            folders.join("/")
        }),
        ..repository
    })
}

pub async fn detect(service: &Service, mut request: DetectWorkspaceRequest) -> Result<WorkspaceDetection> {
    request.repository_ref = request.repository_ref.map(normalized).transpose()?;
    let mut connection = service.db.for_reports().read().await?;
    let records: Vec<WorkspaceBinding> = connection
        .all(sql!("SELECT body FROM workspaces"), |row| row.message("body"))
        .await?;
    // Only an outside reference can point to a Scope that no checkout is tied to.
    let hints = request.transient_signals.as_ref();
    let tree = if hints.is_some_and(|hints| !hints.external_references.is_empty()) {
        service.tree(&mut connection).await?
    } else {
        let tied: Vec<_> = records.iter().map(|record| &record.scope_id).collect();
        service.tree_around(&mut connection, tied).await?
    };
    let is_visible = tree.visible(request.visibility.as_ref());
    let shows = |scope_id: &str| tree.find(scope_id).is_some_and(&is_visible);
    let mut candidates = candidates(&tree, &records, &request);
    candidates.retain(|candidate| shows(&candidate.scope_id));
    let more_candidates = candidates.len() > MOST_CANDIDATES;
    candidates.truncate(MOST_CANDIDATES);
    let binding = records
        .into_iter()
        .find(|record| record.workspace_instance_id == request.workspace_instance_id && shows(&record.scope_id));
    Ok(WorkspaceDetection {
        binding,
        candidates,
        more_candidates,
    })
}

/// A checkout with a long or a shallow history names no first commit. One with no commits has no history to share.
fn may_share_history(ours: &WorkspaceSignals, theirs: &WorkspaceBinding) -> bool {
    match (&ours.root_commit, &theirs.root_commit) {
        (Some(one), Some(other)) => one == other,
        _ => ours.head_commit.is_some(),
    }
}

fn candidates(tree: &Tree, records: &[WorkspaceBinding], request: &DetectWorkspaceRequest) -> Vec<WorkspaceCandidate> {
    let ours = request.repository_ref.clone().unwrap_or_default();
    let hints = request.transient_signals.clone().unwrap_or_default();
    let same = |a: &Option<String>, b: &Option<String>| a.is_some() && a == b;

    let mut found: BTreeMap<&str, BTreeSet<WorkspaceSignal>> = BTreeMap::new();
    for record in records
        .iter()
        .filter(|record| record.state() == WorkspaceState::Confirmed)
    {
        let theirs = record.repository_ref.clone().unwrap_or_default();
        // The parts of a monorepo share everything but their subpath.
        let same_part = same(&ours.subpath, &theirs.subpath);
        let same_id = ours.provider == theirs.provider && same(&ours.repository_id, &theirs.repository_id);
        // A provider's id outranks a remote, whose name may have passed to another repository.
        let other_id = ours.repository_id.is_some() && theirs.repository_id.is_some() && !same_id;
        let same_remote = match (&ours.normalized_remote, &theirs.normalized_remote) {
            (Some(one), Some(other)) if one == other => true,
            (Some(one), Some(other)) => remote::have_same_name(one, other) && may_share_history(&hints, record),
            _ => false,
        };
        let signals = [
            (
                WorkspaceSignal::Binding,
                record.workspace_instance_id == request.workspace_instance_id,
            ),
            (WorkspaceSignal::RepositoryId, same_part && same_id),
            (WorkspaceSignal::Remote, same_part && !other_id && same_remote),
            (
                WorkspaceSignal::RelatedWorkspace,
                same_part && hints.related_workspace_ids.contains(&record.workspace_instance_id),
            ),
            (
                WorkspaceSignal::Lineage,
                same_part && same(&hints.root_commit, &record.root_commit),
            ),
        ];
        for (signal, _) in signals.into_iter().filter(|(_, holds)| *holds) {
            found.entry(&record.scope_id).or_default().insert(signal);
        }
    }
    for hint in &hints.external_references {
        for node in tree
            .nodes()
            .filter(|node| node.scope.external_references.contains(hint))
        {
            let signals = found.entry(&node.scope.scope_id).or_default();
            signals.insert(WorkspaceSignal::ExternalReference);
        }
    }

    let candidate = |(scope_id, mut signals): (&str, BTreeSet<WorkspaceSignal>)| {
        let node = tree.find(scope_id)?;
        let archived = tree
            .lineage(node)
            .any(|node| node.profile.catalog_state() == CatalogState::Archived);
        // Names only order and explain candidates. Alone they associate nothing.
        let on_branch = |r: &ExternalReference| r.kind == "branch" && r.value == hints.branch();
        signals.extend(same(&node.profile.key, &hints.folder_name).then_some(WorkspaceSignal::Key));
        signals.extend((node.scope.title == hints.folder_name()).then_some(WorkspaceSignal::Name));
        signals.extend(
            node.scope
                .external_references
                .iter()
                .any(on_branch)
                .then_some(WorkspaceSignal::Branch),
        );
        let strength = match signals.first()? {
            WorkspaceSignal::Binding => SignalStrength::Exact,
            WorkspaceSignal::RepositoryId | WorkspaceSignal::Remote | WorkspaceSignal::RelatedWorkspace => {
                SignalStrength::Strong
            }
            _ => SignalStrength::Weak,
        };
        (request.include_archived || !archived).then(|| WorkspaceCandidate {
            scope_id: scope_id.into(),
            key: node.profile.key.clone(),
            title: node.scope.title.clone(),
            strength: strength.into(),
            signals: signals.into_iter().map(i32::from).collect(),
        })
    };
    let mut candidates: Vec<_> = found.into_iter().filter_map(candidate).collect();
    // The sentinel puts a candidate with more signals before one with only the first of them. Ties stay in id order.
    let orders = |signal: &i32| *signal <= WorkspaceSignal::Key.into();
    candidates.sort_by_cached_key(|c| {
        c.signals
            .iter()
            .copied()
            .filter(orders)
            .chain([i32::MAX])
            .collect::<Vec<_>>()
    });
    candidates
}
