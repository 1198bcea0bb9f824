//! Attaching a checkout to its project, and binding it to a Scope.

use powercontext_model::{Code, Result};
use powercontext_proto::{
    AttachWorkspaceRequest, ClearBindingRequest, DetectWorkspaceRequest, ScopeBinding, WorkspaceBinding,
    WorkspaceDetection, WorkspaceSignal,
};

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

    /// Ties the checkout to its repository's Scope, and authorizes its Git adapter unless that was revoked.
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
            self.withdraw(workspace, old).await?;
        }
        if workspace.has_git() {
            workspace.claim_clone()?;
            match self.enable_git(workspace, &binding).await {
                // The work loop must go on while the report side is down.
                Err(error) if error.is_transient() => output::warn(format!(
                    "The Git adapter could not be authorized. If commits are missing from reports, run `powercontext attach`. {error}"
                )),
                outcome => outcome?,
            }
        }
        Ok(binding)
    }

    /// Makes this the worktree's current Scope; `None` leaves it unbound.
    pub async fn bind(&self, workspace: &mut Workspace, scope_id: Option<&str>) -> Result<()> {
        let key = Some(binding_key(&workspace.claim()?));
        if let Some(scope_id) = scope_id {
            let scope_id = scope_id.into();
            self.api.set_scope_binding(ScopeBinding { key, scope_id }).await?;
        } else {
            self.api.clear_scope_binding(ClearBindingRequest { key }).await?;
        }
        workspace.note_binding(scope_id)
    }

    /// For a linked worktree that is not attached itself: the project of the clone's other worktrees.
    pub async fn main_checkout(&self, workspace: &Workspace) -> Result<Option<String>> {
        if workspace.git(git2::Repository::is_worktree) != Some(true) || self.attachment().await?.is_some() {
            return Ok(None);
        }
        let detection = unless(Code::NotFound, self.detect(workspace).await)?.unwrap_or_default();
        if detection.binding.is_some() {
            // It was detached on purpose, and stays so.
            return Ok(None);
        }
        let related = detection.candidates.into_iter().find(|candidate| {
            candidate
                .signals()
                .any(|signal| signal == WorkspaceSignal::RelatedWorkspace)
        });
        Ok(related.map(|candidate| candidate.scope_id))
    }
}
