//! Attaching a checkout, binding it to a Scope, and running its Git adapter.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use powercontext_git::{self as git, Target};
use powercontext_model::{Code, Result};
use powercontext_proto::*;

use super::{Session, binding_key, unless};
use crate::{output, workspace::Workspace};

impl Session<'_> {
    /// Writes nothing, so a checkout with no id yet asks under the one that its Handoffs would have.
    pub async fn detect(&self, workspace: &Workspace) -> Result<WorkspaceDetection> {
        let (reference, signals) = workspace.signals();
        let request = DetectWorkspaceRequest {
            workspace_instance_id: workspace.sender(),
            repository_ref: Some(reference),
            transient_signals: Some(signals),
            ..Default::default()
        };
        self.api.detect_handoff_report_workspace(request).await
    }

    /// Ties the checkout to its repository's Scope, and authorizes its Git adapter if it has Git.
    pub async fn attach(
        &self,
        workspace: &mut Workspace,
        scope_id: &str,
        known: Option<&WorkspaceBinding>,
    ) -> Result<WorkspaceBinding> {
        let (reference, signals) = workspace.signals();
        let request = AttachWorkspaceRequest {
            workspace_instance_id: workspace.claim()?,
            scope_id: scope_id.into(),
            repository_ref: Some(reference),
            expected_version: known.map(|binding| binding.version),
            transient_signals: Some(signals),
        };
        let binding = self.api.attach_handoff_report_workspace(request).await?;
        if let Some(old) = known.filter(|old| old.scope_id != scope_id) {
            self.withdraw(old).await?;
        }
        if workspace.has_git() {
            self.authorize(&binding, AdapterKind::Git, true).await?;
        }
        Ok(binding)
    }

    pub async fn authorize(&self, binding: &WorkspaceBinding, kind: AdapterKind, authorized: bool) -> Result<Adapter> {
        let key = AdapterKey {
            scope_id: binding.scope_id.clone(),
            kind: kind.into(),
            instance_id: binding.workspace_instance_id.clone(),
        };
        self.api
            .authorize_handoff_report_adapter(AuthorizeAdapterRequest {
                adapter: Some(key),
                authorized,
                implied: false,
            })
            .await
    }

    /// Withdraws every authorization that a checkout has under this binding.
    pub async fn withdraw(&self, binding: &WorkspaceBinding) -> Result<()> {
        for kind in [AdapterKind::Git, AdapterKind::CodingSession] {
            if self.adapter(binding, kind).await?.is_some() {
                self.authorize(binding, kind, false).await?;
            }
        }
        Ok(())
    }

    /// This checkout's adapter of a kind, if it is authorized.
    pub async fn adapter(&self, binding: &WorkspaceBinding, kind: AdapterKind) -> Result<Option<Adapter>> {
        let adapters = self
            .api
            .list_handoff_report_adapters(ListAdaptersRequest {
                scope_id: binding.scope_id.clone(),
                instance_ids: Vec::new(),
            })
            .await?
            .items;
        let is_own = |key: &AdapterKey| key.kind() == kind && key.instance_id == binding.workspace_instance_id;
        Ok(adapters
            .into_iter()
            .find(|adapter| adapter.authorized && adapter.key.as_ref().is_some_and(is_own)))
    }

    /// Makes this the worktree's current Scope; `None` leaves it unbound.
    pub async fn bind(&self, workspace: &mut Workspace, scope_id: Option<&str>) -> Result<()> {
        let key = Some(binding_key(&workspace.claim()?));
        match scope_id {
            Some(scope_id) => self
                .api
                .set_scope_binding(ScopeBinding {
                    key,
                    scope_id: scope_id.into(),
                })
                .await
                .map(drop)?,
            None => self
                .api
                .clear_scope_binding(ClearBindingRequest { key })
                .await
                .map(drop)?,
        }
        workspace.note_binding(scope_id)
    }

    /// For a linked worktree that is not attached itself: the Scope of the checkout that it was made from.
    pub async fn main_checkout(&self, workspace: &Workspace) -> Result<Option<String>> {
        if workspace.git(git2::Repository::is_worktree) != Some(true) || self.attachment().await?.is_some() {
            return Ok(None);
        }
        let detection = unless(Code::NotFound, self.detect(workspace).await)?.unwrap_or_default();
        let related = detection.candidates.into_iter().find(|candidate| {
            candidate
                .signals()
                .any(|signal| signal == WorkspaceSignal::RelatedWorkspace)
        });
        // One that was detached on purpose stays so.
        Ok(related
            .filter(|_| detection.binding.is_none())
            .map(|candidate| candidate.scope_id))
    }

    /// Scans this checkout, if its adapter is authorized. `existed_at` is a time by which its commits had been made.
    pub async fn sync(
        &self,
        workspace: &Workspace,
        binding: &WorkspaceBinding,
        existed_at: Option<i64>,
    ) -> Result<Option<RecordedBatch>> {
        let Some(adapter) = self.adapter(binding, AdapterKind::Git).await? else {
            return Ok(None);
        };
        let bound = self
            .bound_to(&binding.workspace_instance_id)
            .await?
            .map(|scope| scope.scope_id);
        let mut spans = workspace.spans().to_vec();
        // The binding was changed from elsewhere, at a time that nobody noted, so the latest commits could be anyone's.
        if let Some(last) = spans.last_mut().filter(|last| last.scope_id != bound) {
            last.scope_id = None;
        }
        let target = Target {
            folder: workspace.root.clone(),
            subpath: workspace.subpath().map(str::to_owned),
            spans,
            existed_at,
        };
        let style = ProgressStyle::with_template("{spinner} Reading Git history: {human_pos} commits")
            .expect("the template is valid");
        let progress = ProgressBar::new_spinner().with_style(style);
        let send = |batch: ActivityBatch| {
            // Only a scan of more than one batch is long enough to show.
            if batch.partial {
                progress.enable_steady_tick(Duration::from_millis(100));
                progress.inc(batch.commits.len() as u64);
            }
            self.api.record_handoff_report_activity_batch(batch)
        };
        let synced = git::sync(target, adapter, send).await;
        progress.finish_and_clear();
        synced.map(Some)
    }

    /// A sync that the command does not depend on. Its failure is a warning here, and a gap in reports.
    pub async fn try_sync(&self, existed_at: Option<i64>) {
        let sync = async {
            match self.attachment().await? {
                Some(binding) => self.sync(self.workspace()?, &binding, existed_at).await,
                None => Ok(None),
            }
        };
        if let Err(error) = sync.await {
            output::warn(format!("Git activity was not recorded. {error}"));
        }
    }
}
