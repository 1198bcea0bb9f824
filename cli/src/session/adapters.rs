//! A checkout's adapters: authorizing them, and running the one for Git.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use powercontext_git::{self as git, Audience, StatusOf, Target};
use powercontext_model::Result;
use powercontext_proto::{
    ActivityBatch, Adapter, AdapterKey, AdapterKind, AuthorizeAdapterRequest, ListAdaptersRequest, RecordedBatch,
    WorkspaceBinding,
};

use super::Session;
use crate::{output, workspace::Workspace};

/// A scan shows its progress once it has read this many commits.
const LONG_SCAN: u64 = 2000;

impl Session<'_> {
    /// The key of a checkout's adapter, and that adapter if it has ever been authorized.
    ///
    /// A clone has one Git adapter for all of its worktrees. Release 0.1.0 gave each its own, which serves until the
    /// clone has one.
    async fn find_adapter(
        &self,
        workspace: &Workspace,
        binding: &WorkspaceBinding,
        kind: AdapterKind,
    ) -> Result<(AdapterKey, Option<Adapter>)> {
        let mut instance_ids = vec![binding.workspace_instance_id.clone()];
        if kind == AdapterKind::Git {
            instance_ids.splice(..0, workspace.clone_id());
        }
        let request = ListAdaptersRequest {
            scope_id: binding.scope_id.clone(),
            instance_ids: instance_ids.clone(),
        };
        let mut adapters = self.api.list_handoff_report_adapters(request).await?.items;
        let key = |instance_id: &String| AdapterKey {
            scope_id: binding.scope_id.clone(),
            kind: kind.into(),
            instance_id: instance_id.clone(),
        };
        for key in instance_ids.iter().map(key) {
            if let Some(index) = adapters.iter().position(|it| it.key.as_ref() == Some(&key)) {
                return Ok((key, Some(adapters.swap_remove(index))));
            }
        }
        Ok((key(&instance_ids[0]), None))
    }

    /// This checkout's adapter of a kind, if it is authorized.
    pub async fn adapter(&self, binding: &WorkspaceBinding, kind: AdapterKind) -> Result<Option<Adapter>> {
        let (_, adapter) = self.find_adapter(self.workspace()?, binding, kind).await?;
        Ok(adapter.filter(|adapter| adapter.authorized))
    }

    /// Allows or revokes an adapter, as the user's own choice.
    pub async fn authorize(&self, binding: &WorkspaceBinding, kind: AdapterKind, authorized: bool) -> Result<Adapter> {
        let (key, _) = self.find_adapter(self.workspace()?, binding, kind).await?;
        let request = AuthorizeAdapterRequest {
            adapter: Some(key),
            authorized,
            implied: false,
        };
        self.api.authorize_handoff_report_adapter(request).await
    }

    /// Authorizes the Git adapter of a checkout that has just been attached, unless someone has revoked it.
    pub(super) async fn enable_git(&self, workspace: &Workspace, binding: &WorkspaceBinding) -> Result<()> {
        let (key, known) = self.find_adapter(workspace, binding, AdapterKind::Git).await?;
        // Authorizing it again would interrupt another worktree's scan.
        if known.is_none_or(|adapter| !adapter.authorized) {
            let request = AuthorizeAdapterRequest {
                adapter: Some(key),
                authorized: true,
                implied: true,
            };
            self.api.authorize_handoff_report_adapter(request).await?;
        }
        Ok(())
    }

    /// Withdraws the authorizations that a checkout has under a binding. The Git adapter stays while another worktree
    /// of the clone is bound.
    pub async fn withdraw(&self, workspace: &Workspace, binding: &WorkspaceBinding) -> Result<()> {
        let mut kinds = vec![AdapterKind::CodingSession];
        if !workspace.has_bound_sibling() {
            kinds.push(AdapterKind::Git);
        }
        for kind in kinds {
            if let (key, Some(_)) = self.find_adapter(workspace, binding, kind).await? {
                let request = AuthorizeAdapterRequest {
                    adapter: Some(key),
                    authorized: false,
                    implied: true,
                };
                self.api.authorize_handoff_report_adapter(request).await?;
            }
        }
        Ok(())
    }

    /// Scans the checkout's clone. `None` if its adapter is not authorized.
    pub async fn sync(&self, workspace: &Workspace, binding: &WorkspaceBinding) -> Result<Option<RecordedBatch>> {
        self.scan(workspace, binding, Target::default()).await
    }

    /// A scan that the command does not depend on. Its failure is a warning here, and a gap in reports.
    ///
    /// A Handoff gives the time at which it began as `existed_at`, and counts only its own worktree's files anew.
    pub async fn try_sync(&self, existed_at: Option<i64>) {
        let status_of = match existed_at {
            Some(_) => StatusOf::OwnWorktree,
            None => StatusOf::EveryWorktree,
        };
        self.try_scan(existed_at, status_of).await;
    }

    /// As [`Self::try_sync`], but its cost does not grow with the files of the clone's other worktrees.
    pub async fn try_sync_own(&self) {
        self.try_scan(None, StatusOf::OwnWorktree).await;
    }

    async fn try_scan(&self, existed_at: Option<i64>, status_of: StatusOf) {
        let options = Target {
            existed_at,
            status_of,
            ..Default::default()
        };
        let scan = async {
            match self.attachment().await? {
                Some(binding) => self.scan(self.workspace()?, &binding, options).await,
                None => Ok(None),
            }
        };
        if let Err(error) = scan.await {
            output::warn(format!("Git activity was not recorded. {error}"));
        }
    }

    /// Fills in what the checkout says of itself, and takes the rest of the target from `options`.
    async fn scan(
        &self,
        workspace: &Workspace,
        binding: &WorkspaceBinding,
        options: Target,
    ) -> Result<Option<RecordedBatch>> {
        let (_, adapter) = self.find_adapter(workspace, binding, AdapterKind::Git).await?;
        let Some(adapter) = adapter.filter(|adapter| adapter.authorized) else {
            return Ok(None);
        };
        let own_id = &binding.workspace_instance_id;
        let bound = self.bound_to(own_id).await?.map(|scope| scope.scope_id);
        let mut bindings = workspace.bindings();
        let own = bindings.values_mut().find(|it| it.workspace_id == *own_id);
        // The binding was changed from elsewhere, at a time that nobody noted, so the latest commits could be anyone's.
        if let Some(last) = own.and_then(|own| own.spans.last_mut())
            && last.scope_id != bound
        {
            last.scope_id = None;
        }
        let target = Target {
            folder: workspace.root.clone(),
            subpath: workspace.subpath().map(str::to_owned),
            bindings,
            audience: if self.databases.is_empty() {
                Audience::Server
            } else {
                Audience::Owner
            },
            ..options
        };

        let style = ProgressStyle::with_template("{spinner} Reading Git history: {human_pos} commits");
        let progress = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        let send = |batch: ActivityBatch| {
            let commits = batch.commits.len() as u64;
            if progress.position() + commits >= LONG_SCAN {
                progress.enable_steady_tick(Duration::from_millis(100));
                progress.inc(commits);
            }
            self.api.record_handoff_report_activity_batch(batch)
        };
        let synced = git::sync(target, adapter, send).await;
        progress.finish_and_clear();
        synced.map(Some)
    }
}
