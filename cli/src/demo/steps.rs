//! The things that a sample project's people and agents do, each through the API, at the time that a clock is set to.

use powercontext_gateway::Api;
use powercontext_model::{Clock, Result, digest, ids};
use powercontext_proto::{
    AcknowledgeWorkRequest, ActivityBatch, ActivityEvent, ActivitySource, AdapterKey, AdapterKind, Agent, Author,
    AuthorizeAdapterRequest, CatalogState, CloseWorkRequest, CreateScopeRequest, Disposition, GetScopeRequest,
    GitCommit, HandOffRequest, LiveState, OutcomeStatus, ReceiptStatus, ReceiverChecks, ReportOutcomeRequest,
    ResumeWorkRequest, ScopeKind, SetContractRequest, Sufficiency, TimeBasis, UpdateProfileRequest, WorkContract,
    WorkStep,
};

pub struct Project<'a> {
    pub api: &'a Api,
    pub clock: &'a Clock,
    pub root: String,
}

/// What a Handoff says.
#[derive(Clone, Copy, Default)]
pub struct Note<'a> {
    pub objective: &'a str,
    pub state: &'a [&'a str],
    pub next: Option<&'a str>,
    pub omissions: &'a [&'a str],
    pub to: Option<&'a str>,
    pub disposition: Option<Disposition>,
}

fn author(name: &str) -> Option<Author> {
    Some(name.to_owned().into())
}

fn all<T: From<String>>(texts: &[&str]) -> Vec<T> {
    texts.iter().map(|text| (*text).to_owned().into()).collect()
}

impl<'a> Project<'a> {
    /// Makes the project's own Scope.
    pub async fn new(api: &'a Api, clock: &'a Clock, title: &str, profile: UpdateProfileRequest) -> Result<Self> {
        let mut project = Self {
            api,
            clock,
            root: String::new(),
        };
        project.root = project.scope(title, None, profile).await?;
        Ok(project)
    }

    pub async fn scope(&self, title: &str, parent: Option<&str>, profile: UpdateProfileRequest) -> Result<String> {
        let request = CreateScopeRequest {
            title: title.into(),
            summary: title.into(),
            parent_scope_id: parent.map(str::to_owned),
            idempotency_key: ids::uuid(),
            ..Default::default()
        };
        let scope_id = self.api.create_scope(request).await?.scope_id;
        Ok(self
            .api
            .update_scope_profile(UpdateProfileRequest { scope_id, ..profile })
            .await?
            .scope_id)
    }

    /// Makes a Scope for a piece of the project's work.
    pub async fn work(&self, title: &str, key: &str, kind: ScopeKind) -> Result<String> {
        let profile = UpdateProfileRequest {
            key: Some(key.into()),
            kind: Some(kind.into()),
            ..Default::default()
        };
        self.scope(title, Some(&self.root), profile).await
    }

    pub async fn set_state(&self, scope_id: &str, state: CatalogState) -> Result<()> {
        let request = GetScopeRequest {
            scope_id: scope_id.into(),
        };
        let profile = self.api.get_scope_profile(request).await?;
        let update = UpdateProfileRequest {
            scope_id: profile.scope_id,
            expected_version: profile.version,
            key: profile.key,
            kind: profile.kind,
            catalog_state: Some(state.into()),
            ..Default::default()
        };
        self.api.update_scope_profile(update).await?;
        Ok(())
    }

    pub async fn contract(&self, name: &str, scope_id: &str, objective: &str, done_when: &str) -> Result<WorkStep> {
        let contract = WorkContract {
            objective: objective.into(),
            in_scope: vec![objective.into()],
            completion_criteria: vec![done_when.into()],
            ..Default::default()
        };
        let request = SetContractRequest {
            scope_id: scope_id.into(),
            contract: Some(contract),
            author: author(name),
            ..Default::default()
        };
        self.api.set_contract(request).await
    }

    async fn head(&self, scope_id: &str) -> Result<Option<i64>> {
        let request = ResumeWorkRequest {
            scope_id: scope_id.into(),
            ..Default::default()
        };
        Ok(self.api.resume_work(request).await?.current_revision)
    }

    pub async fn hand_off(&self, name: &str, scope_id: &str, note: Note<'_>) -> Result<WorkStep> {
        let request = HandOffRequest {
            scope_id: scope_id.into(),
            objective: note.objective.into(),
            state: all(note.state),
            next_action: note.next.map(|text| text.to_owned().into()),
            omissions: all(note.omissions),
            disposition: note.disposition.map(i32::from),
            after: self.head(scope_id).await?,
            to: note.to.map(str::to_owned),
            author: author(name),
            ..Default::default()
        };
        self.api.hand_off(request).await
    }

    pub async fn accept(&self, name: &str, scope_id: &str) -> Result<WorkStep> {
        self.answer(name, scope_id, ReceiptStatus::Accepted, None).await
    }

    /// Answers the Scope's latest Handoff.
    pub async fn answer(
        &self,
        name: &str,
        scope_id: &str,
        status: ReceiptStatus,
        message: Option<&str>,
    ) -> Result<WorkStep> {
        let checks = ReceiverChecks {
            live_state: LiveState::Confirmed.into(),
            capability: Sufficiency::Confirmed.into(),
            authorization: Sufficiency::Confirmed.into(),
        };
        let request = AcknowledgeWorkRequest {
            scope_id: scope_id.into(),
            status: status.into(),
            revision: self.head(scope_id).await?,
            message: message.map(str::to_owned),
            receiver_checks: Some(checks),
            author: author(name),
            ..Default::default()
        };
        self.api.acknowledge_work(request).await
    }

    pub async fn outcome(&self, name: &str, scope_id: &str, status: OutcomeStatus, summary: &str) -> Result<WorkStep> {
        let request = ReportOutcomeRequest {
            scope_id: scope_id.into(),
            status: status.into(),
            summary: summary.into(),
            author: author(name),
            ..Default::default()
        };
        self.api.report_outcome(request).await
    }

    pub async fn close(&self, name: &str, scope_id: &str) -> Result<WorkStep> {
        let request = CloseWorkRequest {
            scope_id: scope_id.into(),
            author: author(name),
            ..Default::default()
        };
        self.api.close_work(request).await
    }

    /// A commit made just now, on a Scope's branch or on none.
    pub fn new_commit(&self, name: &str, subject: &str, scope_id: Option<&str>) -> GitCommit {
        let now = self.clock.now();
        GitCommit {
            sha: digest::hex_key(&[subject.as_bytes()]),
            author: Some(name.into()),
            authored_at: now,
            committed_at: Some(now),
            subject: Some(subject.into()),
            bound_scope_id: scope_id.map(str::to_owned),
            ..Default::default()
        }
    }

    pub async fn commit(&self, name: &str, subject: &str, scope_id: &str) -> Result<()> {
        self.scan(vec![self.new_commit(name, subject, Some(scope_id))]).await
    }

    /// A commit on the default branch.
    pub async fn ship(&self, name: &str, subject: &str, scope_id: Option<&str>) -> Result<()> {
        let commit = self.new_commit(name, subject, scope_id);
        self.scan(vec![GitCommit {
            shipped_order: Some(0),
            ..commit
        }])
        .await
    }

    /// A scan of the repository that finds these commits.
    pub async fn scan(&self, commits: Vec<GitCommit>) -> Result<()> {
        self.record(
            AdapterKind::Git,
            ActivityBatch {
                commits,
                ..Default::default()
            },
        )
        .await
    }

    pub async fn session(&self, agent: &str, scope_id: &str) -> Result<()> {
        let event = ActivityEvent {
            scope_id: scope_id.into(),
            source: ActivitySource::CodingSession.into(),
            source_event_id: ids::uuid(),
            time_basis: TimeBasis::HostObserved.into(),
            title: Some("Session started".into()),
            agent: Some(Agent {
                provider: None,
                label: Some(agent.into()),
            }),
            ..Default::default()
        };
        self.record(
            AdapterKind::CodingSession,
            ActivityBatch {
                events: vec![event],
                ..Default::default()
            },
        )
        .await
    }

    pub async fn record(&self, kind: AdapterKind, batch: ActivityBatch) -> Result<()> {
        let key = AdapterKey {
            scope_id: self.root.clone(),
            kind: kind.into(),
            instance_id: "demo".into(),
        };
        let authorize = AuthorizeAdapterRequest {
            adapter: Some(key),
            authorized: true,
            implied: false,
        };
        let adapter = self.api.authorize_handoff_report_adapter(authorize).await?;
        let batch = ActivityBatch {
            adapter: adapter.key,
            expected_version: adapter.version,
            ..batch
        };
        self.api.record_handoff_report_activity_batch(batch).await?;
        Ok(())
    }
}

/// Sets a clock to a time, from which it runs on.
pub fn set(clock: &Clock, time: i64) {
    clock.shift(time - Clock::default().now());
}
