//! Scanning the repositories that an operator has configured. A request can name a Scope, and never a path.

use std::path::Path;

use powercontext_git as git;
use powercontext_model::{Code, Result, digest};
use powercontext_proto::{
    ActivitySource, AdapterKey, AdapterKind, AuthorizeAdapterRequest, ListAdaptersRequest, RecordedBatch,
    SyncActivitiesRequest, Synced,
};

use crate::{Service, adapters, batches};

impl Service {
    /// Scans every configured repository. A failure is recorded on its adapter, where reports show it.
    pub async fn scan_repositories(&self) -> Result<()> {
        sync(self, SyncActivitiesRequest::default()).await.map(drop)
    }
}

pub async fn sync(service: &Service, request: SyncActivitiesRequest) -> Result<Synced> {
    let wanted = |(scope_id, _): &&(String, _)| request.scope_id.as_ref().is_none_or(|wanted| wanted == scope_id);
    let repositories: Vec<_> = service.repositories.iter().filter(wanted).collect();
    let mut synced = Synced::default();
    for (scope_id, path) in &repositories {
        match scan(service, scope_id, path).await {
            Ok(batch) => {
                synced.recorded += batch.recorded;
                synced.adapters.extend(batch.adapter);
            }
            Err(error) if request.scope_id.is_some() => return Err(error),
            Err(error) => tracing::warn!(code = error.code.name(), "a configured repository was not scanned"),
        }
    }
    if let Some(scope_id) = request.scope_id.clone() {
        let request = ListAdaptersRequest {
            scope_id,
            instance_ids: Vec::new(),
        };
        synced.adapters = adapters::list(service, request).await?.items;
    }
    let is_git = matches!(
        request.source(),
        ActivitySource::GitCommit | ActivitySource::GitWorktree
    );
    match request.source() {
        ActivitySource::Unspecified | ActivitySource::HandoffObservation => Ok(synced),
        _ if is_git && !repositories.is_empty() => Ok(synced),
        _ if synced.adapters.iter().any(|adapter| adapter.authorized) => Err(Code::ActivitySourceUnavailable.at(
            "source",
            "cannot be scanned by the server; its adapter runs where the work is",
        )),
        _ => Err(Code::ActivityPermissionRequired.at("source", "has no authorized adapter for this Scope")),
    }
}

async fn scan(service: &Service, scope_id: &str, path: &Path) -> Result<RecordedBatch> {
    let instance_id = format!("configured_{}", digest::hex_key(&[path.as_os_str().as_encoded_bytes()]));
    let key = AdapterKey {
        scope_id: scope_id.into(),
        kind: AdapterKind::Git.into(),
        instance_id,
    };
    let known = adapters::with_cursor(&mut service.db.read().await?, &key).await?;
    // Configuring a repository is the operator's authorization, until someone withdraws it.
    let adapter = match known {
        Some(adapter) => adapter,
        None => {
            let request = AuthorizeAdapterRequest {
                adapter: Some(key),
                authorized: true,
                implied: true,
            };
            adapters::authorize(service, request).await?
        }
    };
    let target = git::Target {
        folder: path.into(),
        ..Default::default()
    };
    git::sync(target, adapter, |batch| batches::record(service, batch)).await
}
