//! The things that the sample project's people and agents do, each through the API.

use std::ops::Range;

use powercontext_gateway::Api;
use powercontext_model::{Clock, Result, clock::DAY, digest, ids};
use powercontext_proto::*;

pub struct Story<'a> {
    pub api: &'a Api,
    pub clock: &'a Clock,
    pub week: Range<i64>,
    pub root: String,
}

impl Story<'_> {
    /// Moves the clock to so many hundredths into the week; below zero, into the week before.
    pub fn at(&self, hundredths: i64) -> i64 {
        let length = if hundredths < 0 {
            7 * DAY
        } else {
            self.week.end - self.week.start
        };
        let time = self.week.start + length / 100 * hundredths;
        self.clock.shift(time - Clock::default().now());
        time
    }

    pub async fn scope(&self, title: &str, parent: Option<&str>, profile: UpdateProfileRequest) -> Result<String> {
        let request = CreateScopeRequest {
            title: title.into(),
            summary: title.into(),
            parent_scope_id: parent.map(str::to_owned),
            idempotency_key: title.into(),
            ..Default::default()
        };
        let scope_id = self.api.create_scope(request).await?.scope_id;
        self.api
            .update_scope_profile(UpdateProfileRequest { scope_id, ..profile })
            .await
            .map(|profile| profile.scope_id)
    }

    pub async fn work(&self, title: &str, key: &str, kind: ScopeKind) -> Result<String> {
        self.scope(
            title,
            Some(&self.root),
            UpdateProfileRequest {
                key: Some(key.into()),
                kind: Some(kind.into()),
                ..Default::default()
            },
        )
        .await
    }

    pub async fn contract(&self, scope_id: &str, objective: &str, done: &str) -> Result<()> {
        let contract = WorkContract {
            objective: objective.into(),
            in_scope: vec![objective.into()],
            completion_criteria: vec![done.into()],
            ..Default::default()
        };
        self.api
            .create_work_contract(CreateWorkContractRequest {
                author: None,
                scope_id: scope_id.into(),
                source_id: "contract".into(),
                contract: Some(contract),
            })
            .await
            .map(drop)
    }

    pub async fn hand_off(
        &self,
        scope_id: &str,
        disposition: Disposition,
        objective: &str,
        state: &[&str],
        next: Option<&str>,
        omissions: &[&str],
    ) -> Result<()> {
        let work = CurrentWork {
            objective: objective.into(),
            state: state.iter().map(|text| Claim::new(*text, Vec::new())).collect(),
            disposition: disposition.into(),
            next_action: next.map(|text| Claim::new(text, Vec::new())),
            omissions: omissions.iter().map(|text| (*text).into()).collect(),
            ..Default::default()
        };
        let source_id = ids::hex("handoff-")[..14].to_owned();
        let request = HandoffCurrentWorkRequest {
            author: None,
            scope_id: scope_id.into(),
            source_id,
            handoff: Some(work),
            expected_revision: None,
        };
        let handoff = self.api.handoff_current_work(request).await?.handoff;
        self.api
            .commit_handoff(CommitHandoffRequest {
                author: None,
                scope_id: scope_id.into(),
                handoff,
            })
            .await
            .map(drop)
    }

    pub async fn answer(
        &self,
        scope_id: &str,
        revision: i64,
        receiver: &str,
        status: ReceiptStatus,
        message: Option<&str>,
    ) -> Result<Option<SourceRef>> {
        let confirmed = Sufficiency::Confirmed.into();
        let request = AcknowledgeHandoffRequest {
            author: None,
            scope_id: scope_id.into(),
            source_id: format!("receipt-{revision}"),
            receiver: receiver.into(),
            status: status.into(),
            selection: HandoffSelection::Exact.into(),
            receiver_checks: Some(ReceiverChecks {
                live_state: LiveState::Confirmed.into(),
                capability: confirmed,
                authorization: confirmed,
            }),
            revision: ArtifactRef::handoff(revision),
            message: message.map(str::to_owned),
            prepared: None,
        };
        Ok(self
            .api
            .acknowledge_handoff(request)
            .await?
            .receipt
            .and_then(|receipt| receipt.source))
    }

    pub async fn outcome(
        &self,
        scope_id: &str,
        receipt: Option<SourceRef>,
        objective: &str,
        summary: &str,
    ) -> Result<()> {
        let outcome = TaskOutcome {
            objective: objective.into(),
            status: OutcomeStatus::Succeeded.into(),
            summary: summary.into(),
            handoff_receipt_ref: receipt,
            observations: vec![Claim::new(summary, Vec::new())],
            ..Default::default()
        };
        self.api
            .record_task_outcome(RecordTaskOutcomeRequest {
                author: None,
                scope_id: scope_id.into(),
                source_id: "outcome".into(),
                outcome: Some(outcome),
            })
            .await
            .map(drop)
    }

    pub async fn commit(&self, hundredths: i64, author: &str, subject: &str, scope_id: Option<&String>) -> Result<()> {
        let commit = GitCommit {
            sha: digest::hex_key(&[subject.as_bytes(), &hundredths.to_le_bytes()]),
            author: Some(author.into()),
            authored_at: self.at(hundredths) - DAY / 100,
            subject: Some(subject.into()),
            bound_scope_id: scope_id.cloned(),
            ..Default::default()
        };
        self.record(
            AdapterKind::Git,
            ActivityBatch {
                commits: vec![commit],
                ..Default::default()
            },
        )
        .await
    }

    pub async fn session(&self, hundredths: i64, scope_id: &str, agent: &str) -> Result<()> {
        let event = ActivityEvent {
            scope_id: scope_id.into(),
            source: ActivitySource::CodingSession.into(),
            source_event_id: self.at(hundredths).to_string(),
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
        let adapter = self
            .api
            .authorize_handoff_report_adapter(AuthorizeAdapterRequest {
                adapter: Some(key),
                authorized: true,
                implied: false,
            })
            .await?;
        self.api
            .record_handoff_report_activity_batch(ActivityBatch {
                adapter: adapter.key,
                expected_version: adapter.version,
                ..batch
            })
            .await
            .map(drop)
    }
}
