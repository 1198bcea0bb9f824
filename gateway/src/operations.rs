//! The one table of operations. A line gives a route, an OpenAPI path, a method of [`Api`], and perhaps an MCP tool.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use powercontext_model::{Result, json, request};
use powercontext_proto::{
    AccessAuditPage, AccessBinding, AccessBindingPage, AccessDecisions, AccessProfile, AccessResourcePage, AccessRoles,
    AcknowledgeHandoffRequest, AcknowledgeWorkRequest, Acknowledgement, ActivityBatch, ActivityEvent, ActivityPage,
    Adapter, Adapters, AddGrantRequest, AddUserRequest, AddedUser, AnswerQuestionRequest, ApproveCandidateRequest,
    Artifact, ArtifactPage, AttachWorkspaceRequest, AuditEventPage, AuthorizeAdapterRequest, BootstrapContext,
    BootstrapReceipt, BootstrapRequest, Candidate, CandidateHistory, CandidatePage, CaptureSourceRequest,
    CapturedSource, CheckAccessRequest, ClearBindingRequest, ClearedBinding, CloseProjectRequest, CloseWorkRequest,
    CommitHandoffRequest, CommittedHandoff, CompareRequest, ContinueHandoffRequest, CreateAccessBindingRequest,
    CreateArtifactRequest, CreateScopeRequest, CreateSourceRequest, CreateWorkContractRequest, DetachWorkspaceRequest,
    DetectWorkspaceRequest, Document, Empty, ExperienceArtifact, ExportParcelRequest, FinalizeHandoffRequest,
    FindScopesRequest, FlushMemoryRequest, FlushedMemory, ForgetRequest, Forgotten, FoundScopes,
    GenerateExperienceRequest, GeneratedCandidate, GetArtifactRequest, GetArtifactRevisionRequest, GetCandidateRequest,
    GetContinuityRequest, GetExperienceRequest, GetScopeRequest, GetSourceRequest, GetWorkspaceRequest, Grant, Grants,
    HandOffRequest, HandoffCurrentWorkRequest, HandoffResolution, Identity, ImportCatalogRequest, ImportParcelRequest,
    ImportRecordsRequest, ImportedCatalog, ImportedRecords, KnownScopePage, ListAccessAuditRequest,
    ListAccessBindingsRequest, ListAccessResourcesRequest, ListAccessRolesRequest, ListActivitiesRequest,
    ListAdaptersRequest, ListArtifactRevisionsRequest, ListArtifactsRequest, ListAuditEventsRequest,
    ListCandidatesRequest, ListKnownScopesRequest, ListMemoryRequest, ListProfilesRequest, ListRevisionsRequest,
    ListScopesRequest, ListSourcesRequest, ListUsersRequest, ListWorkRequest, METHODS, MemoryHits, MemoryPage, Method,
    Parcel, PrepareContextRequest, PreparedContext, PreparedHandoff, PreparedWork, ProfilePage, ProjectMove,
    ProposeExperienceRequest, Publication, PublishArtifactRequest, PurgeActivitiesRequest, Purged,
    RecordBootstrapRequest, RecordTaskOutcomeRequest, RecordedActivity, RecordedBatch, RedactRequest, Redacted,
    RejectCandidateRequest, RememberRequest, Remembered, ReplaceAccessBindingRequest, ReplaceArtifactRequest,
    ReplacedAccessBinding, ReportOutcomeRequest, ReportRequest, ResolveBindingRequest, ResolveSelectionRequest,
    ResumeWorkRequest, ReviseCandidateRequest, RevisionPage, RevokeAccessBindingRequest, RevokeGrantRequest,
    RevokeUserRequest, Scope, ScopeBinding, ScopePage, ScopeProfile, SearchMemoryRequest, SearchRequest, SearchResults,
    SetContractRequest, Source, SourcePage, Statistics, StatisticsRequest, Stats, StatsRequest, StoredWork,
    SyncActivitiesRequest, Synced, UpdateProfileRequest, UpdateScopeRequest, User, UserPage, WorkContinuity, WorkList,
    WorkState, WorkStep, WorkspaceBinding, WorkspaceDetection,
};
use powercontext_rpc::call;

use crate::{
    Api, Gateway,
    access::{Caller, Check, replies, rules},
    endpoint::Endpoint,
    generation, host, redaction,
    remote::Remote,
    reply::{self, Reply},
};

const CATALOG_METHODS: &str = "/powercontext.v1.ScopeCatalog/";

pub struct Operation {
    /// The RPC's name, in snake case.
    pub name: &'static str,
    pub endpoint: Endpoint,
    pub status: u16,
    pub tool: Tool,
    /// Checks the line's rule, and makes the call.
    checked_call: fn(Arc<Gateway>, Call) -> BoxFuture<'static, Result<Reply>>,
}

/// Whether `/mcp` offers an operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Yes,
    /// With `--mcp-writes`.
    OptIn,
    No,
}

/// A request from REST or MCP.
pub struct Call {
    /// The RPC's request, as one JSON object.
    pub json: Bytes,
    pub caller: Caller,
    /// The format of a document whose request names none.
    pub format: &'static str,
}

impl Operation {
    pub async fn run(&self, gateway: &Arc<Gateway>, call: Call) -> Result<Reply> {
        let principal = call.caller.principal.clone();
        let calling = (self.checked_call)(gateway.clone(), call);
        let reply = match principal {
            Some(name) => request::as_principal(name, calling).await?,
            None => calling.await?,
        };
        let method = self.method();
        if !method.read_only && method.path.starts_with(CATALOG_METHODS) {
            gateway.access.catch_up().await;
        }
        Ok(reply)
    }

    pub fn method(&self) -> &'static Method {
        METHODS
            .iter()
            .find(|method| method.name == self.name)
            .expect("the table's calls compile only for real RPCs")
    }
}

impl Gateway {
    pub(crate) fn operations(&self) -> impl Iterator<Item = &'static Operation> {
        OPERATIONS
            .iter()
            .filter(|operation| self.reports.is_some() || !operation.endpoint.needs_reports())
    }
}

/// Each line is: verb, path, status, whether it is an MCP tool, its rule of access, and the RPC.
///
/// The rule is a function of [`rules`]. It is given the field of the request that the line names, or else the whole
/// request. The store's owner, who calls through [`Api::Local`], meets no rule. After the RPC may come:
///
/// - `through`, a function of [`replies`] that makes the call, and withholds what the caller may not see;
/// - `default`, the field that takes the caller's usual format when it is left out;
/// - `via`, which adds the gateway's own part as a host;
/// - `as`, which writes a reply that is more than JSON.
macro_rules! operations {
    ($($verb:ident $path:literal $status:literal $tool:ident $rule:ident($($field:ident)?)
       $service:ident.$name:ident($request:ty) -> $response:ident $(, through $through:ident)?
       $(, default $format:ident)? $(, via $via:path)? $(, as $reply:path)?;)*) => {
        pub static OPERATIONS: &[Operation] = &[$(Operation {
            name: stringify!($name),
            endpoint: Endpoint { verb: http::Method::$verb, path: $path },
            status: $status,
            tool: Tool::$tool,
            checked_call: |gateway, call| Box::pin(async move {
                let mut request: $request = json::parse("", &call.json)?;
                drop(call.json);
                $(request.$format.get_or_insert_with(|| call.format.into());)?
                let check = Check::new(&gateway, stringify!($name), &call.caller);
                rules::$rule(&check, &mut request$(.$field)?).await?;
                first!($($reply,)? reply::json)(send!(check, $name(request) $(, $through)?).await?)
            }),
        }),*];

        // The futures are boxed, so that each is compiled here once and not again in every caller.
        impl Gateway {$(
            pub(crate) fn $name(&self, request: $request) -> BoxFuture<'_, Result<$response>> {
                let send = move |request: $request| async move { call!(self.$service()?, $name(request)).await };
                Box::pin(first!($($via,)? host::plain)(self, request, send))
            }
        )*}

        impl Api {$(
            #[inline(never)]
            pub fn $name(&self, request: $request) -> BoxFuture<'_, Result<$response>> {
                match self {
                    Self::Local(gateway) => gateway.$name(request),
                    Self::Remote(remote) => {
                        let endpoint = Endpoint { verb: http::Method::$verb, path: $path };
                        Box::pin(remote_call!($response)(remote, endpoint, serde_json::to_value(request)))
                    }
                }
            }
        )*}
    };
}

macro_rules! send {
    ($check:ident, $name:ident($request:ident)) => {
        $check.gateway.$name($request)
    };
    ($check:ident, $name:ident($request:ident), $through:ident) => {
        replies::$through(&$check, $request)
    };
}

macro_rules! remote_call {
    (Document) => {
        Remote::download
    };
    ($message:ident) => {
        Remote::call
    };
}

macro_rules! first {
    ($first:path $(, $rest:path)?) => {
        $first
    };
}

operations! {
    POST "/v1/scopes" 201 OptIn create_scope() catalog.create_scope(CreateScopeRequest) -> Scope, through create_scope;
    GET "/v1/scopes" 200 Yes filter(visibility) catalog.list_scopes(ListScopesRequest) -> ScopePage;
    POST "/v1/scopes/find" 200 No filter(visibility) catalog.find_scopes(FindScopesRequest) -> FoundScopes;
    GET "/v1/scopes/default" 200 No anyone() catalog.get_default_scope(Empty) -> Scope, through default_scope;
    PUT "/v1/scopes/default" 200 No server_admin() catalog.set_default_scope(GetScopeRequest) -> Scope;
    POST "/v1/scopes/selection/resolve" 200 No select(selection) catalog.resolve_scope_selection(ResolveSelectionRequest) -> ScopePage;
    GET "/v1/scopes/{scope_id}" 200 Yes read(scope_id) catalog.get_scope(GetScopeRequest) -> Scope;
    PUT "/v1/scopes/{scope_id}" 200 OptIn update_scope() catalog.update_scope(UpdateScopeRequest) -> Scope;
    PUT "/v1/scope-bindings" 200 OptIn set_binding() catalog.set_scope_binding(ScopeBinding) -> ScopeBinding;
    POST "/v1/scope-bindings/resolve" 200 Yes anyone() catalog.resolve_scope_binding(ResolveBindingRequest) -> Scope, through resolve_binding;
    POST "/v1/scope-bindings/clear" 200 OptIn clear_binding() catalog.clear_scope_binding(ClearBindingRequest) -> ClearedBinding;
    POST "/v1/import/catalog" 200 No server_admin() catalog.import_catalog(ImportCatalogRequest) -> ImportedCatalog;

    GET "/v1/access/whoami" 200 No anyone() catalog.get_identity(Empty) -> Identity;
    POST "/v1/access/users/add" 201 No server_admin() catalog.add_user(AddUserRequest) -> AddedUser;
    POST "/v1/access/users/list" 200 No server_admin() catalog.list_users(ListUsersRequest) -> UserPage;
    POST "/v1/access/users/revoke" 200 No server_admin() catalog.revoke_user(RevokeUserRequest) -> User;
    POST "/v1/access/grants/add" 200 No add_grant() catalog.add_grant(AddGrantRequest) -> Grant;
    POST "/v1/access/grants/revoke" 200 No admin_or_server(scope_id) catalog.revoke_grant(RevokeGrantRequest) -> Grants;
    POST "/v1/access/grants/list" 200 No read(scope_id) catalog.list_grants(GetScopeRequest) -> Grants;
    POST "/v1/access/events/list" 200 No subtree_admin_or_server(scope_id) catalog.list_audit_events(ListAuditEventsRequest) -> AuditEventPage;
    GET "/v1/access/me" 200 No anyone() catalog.get_access_principal(Empty) -> AccessProfile;
    POST "/v1/access/check" 200 No anyone() catalog.check_access(CheckAccessRequest) -> AccessDecisions;
    POST "/v1/access/roles/list" 200 No anyone() catalog.list_access_roles(ListAccessRolesRequest) -> AccessRoles;
    POST "/v1/access/resources/list" 200 No unbound() catalog.list_access_resources(ListAccessResourcesRequest) -> AccessResourcePage;
    POST "/v1/access/bindings/list" 200 No manage_resource(management_resource) catalog.list_access_bindings(ListAccessBindingsRequest) -> AccessBindingPage;
    POST "/v1/access/bindings/create" 201 No manage_resource(resource) catalog.create_access_binding(CreateAccessBindingRequest) -> AccessBinding;
    POST "/v1/access/bindings/revoke" 200 No change_binding(binding_id) catalog.revoke_access_binding(RevokeAccessBindingRequest) -> AccessBinding;
    POST "/v1/access/bindings/replace" 200 No change_binding(binding_id) catalog.replace_access_binding(ReplaceAccessBindingRequest) -> ReplacedAccessBinding;
    POST "/v1/access/audit/list" 200 No manage_resource(resource) catalog.list_access_audit(ListAccessAuditRequest) -> AccessAuditPage;

    POST "/v1/sources/content" 202 Yes contribute(scope_id) continuity.capture_content_source(CaptureSourceRequest) -> CapturedSource;
    POST "/v1/scopes/{scope_id}/sources" 201 No contribute(scope_id) continuity.create_source(CreateSourceRequest) -> Source, as reply::new_source;
    GET "/v1/scopes/{scope_id}/sources" 200 Yes read(scope_id) continuity.list_sources(ListSourcesRequest) -> SourcePage;
    GET "/v1/scopes/{scope_id}/sources/{source_type}/{source_id}" 200 Yes read(scope_id) continuity.get_source(GetSourceRequest) -> Source;
    POST "/v1/handoff/finalize" 200 Yes contribute(scope_id) continuity.finalize_handoff(FinalizeHandoffRequest) -> PreparedHandoff;
    POST "/v1/handoff/commit" 200 Yes contribute(scope_id) continuity.commit_handoff(CommitHandoffRequest) -> CommittedHandoff;
    POST "/v1/handoff/continue" 200 Yes read(scope_id) continuity.continue_handoff(ContinueHandoffRequest) -> HandoffResolution;
    POST "/v1/work/contracts/create" 202 Yes contribute(scope_id) continuity.create_work_contract(CreateWorkContractRequest) -> StoredWork;
    POST "/v1/work/handoffs/prepare-current" 200 Yes contribute(scope_id) continuity.handoff_current_work(HandoffCurrentWorkRequest) -> PreparedWork;
    POST "/v1/work/handoffs/acknowledge" 200 Yes contribute(scope_id) continuity.acknowledge_handoff(AcknowledgeHandoffRequest) -> Acknowledgement;
    POST "/v1/work/outcomes/record" 202 Yes contribute(scope_id) continuity.record_task_outcome(RecordTaskOutcomeRequest) -> StoredWork;
    POST "/v1/work/hand-off" 200 Yes hand_off() continuity.hand_off(HandOffRequest) -> WorkStep;
    POST "/v1/work/resume" 200 Yes read(scope_id) continuity.resume_work(ResumeWorkRequest) -> WorkState;
    POST "/v1/work/acknowledge" 200 Yes contribute(scope_id) continuity.acknowledge_work(AcknowledgeWorkRequest) -> WorkStep;
    POST "/v1/work/answer" 200 Yes contribute(scope_id) continuity.answer_question(AnswerQuestionRequest) -> WorkStep;
    POST "/v1/work/contract" 200 Yes contribute(scope_id) continuity.set_contract(SetContractRequest) -> WorkStep;
    POST "/v1/work/outcome" 200 Yes contribute(scope_id) continuity.report_outcome(ReportOutcomeRequest) -> WorkStep;
    POST "/v1/work/close" 200 Yes contribute(scope_id) continuity.close_work(CloseWorkRequest) -> WorkStep;
    POST "/v1/work/list" 200 Yes list_work() continuity.list_work(ListWorkRequest) -> WorkList, through work_list;
    POST "/v1/scopes/{scope_id}/artifacts" 201 No contribute(scope_id) continuity.create_artifact(CreateArtifactRequest) -> Artifact, as reply::new_artifact;
    GET "/v1/scopes/{scope_id}/artifacts/{family}" 200 No read(scope_id) continuity.list_artifacts(ListArtifactsRequest) -> ArtifactPage;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}" 200 Yes read(scope_id) continuity.get_artifact(GetArtifactRequest) -> Artifact, as reply::artifact;
    PUT "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}" 200 No contribute(scope_id) continuity.replace_artifact(ReplaceArtifactRequest) -> Artifact, as reply::artifact;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}/revisions" 200 No read(scope_id) continuity.list_artifact_revisions(ListArtifactRevisionsRequest) -> ArtifactPage;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}/revisions/{revision}" 200 Yes read(scope_id) continuity.get_artifact_revision(GetArtifactRevisionRequest) -> Artifact;
    POST "/v1/artifact-publications" 201 Yes publish() continuity.publish_artifact(PublishArtifactRequest) -> Publication;
    POST "/v1/memory/remember" 200 Yes contribute(scope_id) continuity.remember_memory(RememberRequest) -> Remembered;
    POST "/v1/memory/forget" 200 Yes contribute(scope_id) continuity.forget_memory(ForgetRequest) -> Forgotten;
    POST "/v1/context/prepare" 200 No prepare_context() continuity.prepare_context(PrepareContextRequest) -> PreparedContext;
    POST "/v1/memory/flush" 200 No read(scope_id) continuity.flush_memory(FlushMemoryRequest) -> FlushedMemory;
    POST "/v1/memory/search" 200 Yes read(scope_id) continuity.search_memory(SearchMemoryRequest) -> MemoryHits;
    POST "/v1/memory/entries/list" 200 Yes read(scope_id) continuity.list_memory_entries(ListMemoryRequest) -> MemoryPage;
    POST "/v1/context/bootstrap" 200 No read(scope_id) continuity.prepare_bootstrap_context(BootstrapRequest) -> BootstrapContext;
    POST "/v1/context/bootstrap/receipts" 200 No contribute(scope_id) continuity.record_bootstrap_delivery(RecordBootstrapRequest) -> BootstrapReceipt;
    POST "/v1/stats" 200 No select(selection) continuity.get_stats(StatsRequest) -> Stats;
    POST "/v1/experience/propose" 201 Yes contribute(scope_id) continuity.propose_experience(ProposeExperienceRequest) -> Candidate;
    POST "/v1/experience/generate" 200 No contribute(scope_id) assembler.generate_experience(GenerateExperienceRequest) -> GeneratedCandidate, via generation::candidate;
    POST "/v1/experience/get" 200 Yes read(scope_id) continuity.get_experience(GetExperienceRequest) -> ExperienceArtifact;
    POST "/v1/candidates/list" 200 Yes read(scope_id) continuity.list_candidates(ListCandidatesRequest) -> CandidatePage;
    POST "/v1/candidates/get" 200 Yes read(scope_id) continuity.get_candidate(GetCandidateRequest) -> Candidate;
    POST "/v1/candidates/history" 200 No read(scope_id) continuity.get_candidate_history(GetCandidateRequest) -> CandidateHistory;
    POST "/v1/candidates/revise" 200 No review(scope_id) continuity.revise_candidate(ReviseCandidateRequest) -> Candidate;
    POST "/v1/candidates/approve" 200 No review(scope_id) continuity.approve_candidate(ApproveCandidateRequest) -> Candidate;
    POST "/v1/candidates/reject" 200 No review(scope_id) continuity.reject_candidate(RejectCandidateRequest) -> Candidate;
    POST "/v1/search" 200 Yes select(selection) handoffs.search(SearchRequest) -> SearchResults;
    POST "/v1/redact" 200 No subtree_admin(scope_id) continuity.redact(RedactRequest) -> Redacted, via redaction::everywhere;
    POST "/v1/import/records" 200 No server_admin() continuity.import_records(ImportRecordsRequest) -> ImportedRecords;

    POST "/v1/moves/get" 200 No subtree_admin(scope_id) catalog.get_project_move(GetScopeRequest) -> ProjectMove;
    POST "/v1/moves/finish" 200 No subtree_admin(scope_id) catalog.finish_project_move(GetScopeRequest) -> Empty;
    POST "/v1/moves/catalog/export" 200 No subtree_admin(scope_id) catalog.export_project_catalog(ExportParcelRequest) -> Parcel;
    POST "/v1/moves/catalog/import" 200 No unbound() catalog.import_project_catalog(ImportParcelRequest) -> Empty;
    POST "/v1/moves/catalog/close" 200 No server_admin() catalog.close_project_catalog(CloseProjectRequest) -> Empty;
    POST "/v1/moves/records/export" 200 No subtree_admin(scope_id) continuity.export_project_records(ExportParcelRequest) -> Parcel;
    POST "/v1/moves/records/import" 200 No subtree_admin(scope_id) continuity.import_project_records(ImportParcelRequest) -> Empty;
    POST "/v1/moves/records/close" 200 No server_admin() continuity.close_project_records(CloseProjectRequest) -> Empty;
    POST "/v1/handoff-reports/moves/export" 200 No subtree_admin(scope_id) activity.export_project_activity(ExportParcelRequest) -> Parcel;
    POST "/v1/handoff-reports/moves/import" 200 No subtree_admin(scope_id) activity.import_project_activity(ImportParcelRequest) -> Empty;
    POST "/v1/handoff-reports/moves/close" 200 No server_admin() activity.close_project_activity(CloseProjectRequest) -> Empty;

    POST "/v1/statistics" 200 No select(selection) continuity.get_statistics(StatisticsRequest) -> Statistics;
    POST "/v1/handoff-reports/get" 200 Yes report() assembler.get_handoff_report(ReportRequest) -> Document, default format, as reply::document;
    POST "/v1/handoff-reports/compare" 200 Yes compare() assembler.compare_handoff_reports(CompareRequest) -> Document, default format, as reply::document;
    POST "/v1/handoff-reports/profiles/get" 200 No read(scope_id) catalog.get_scope_profile(GetScopeRequest) -> ScopeProfile;
    POST "/v1/handoff-reports/profiles/update" 200 OptIn update_profile() catalog.update_scope_profile(UpdateProfileRequest) -> ScopeProfile;
    POST "/v1/handoff-reports/profiles/list" 200 No select(selection) catalog.list_scope_profiles(ListProfilesRequest) -> ProfilePage;
    POST "/v1/handoff-reports/scopes/list-known" 200 No anyone() handoffs.list_handoff_report_known_scopes(ListKnownScopesRequest) -> KnownScopePage, through known_scopes;
    POST "/v1/handoff-reports/revisions/list" 200 No read(scope_id) handoffs.list_handoff_revisions(ListRevisionsRequest) -> RevisionPage;
    POST "/v1/handoff-reports/continuity/get" 200 Yes read(scope_id) handoffs.get_work_continuity(GetContinuityRequest) -> WorkContinuity;
    POST "/v1/handoff-reports/workspace-bindings/detect" 200 Yes filter(visibility) catalog.detect_handoff_report_workspace(DetectWorkspaceRequest) -> WorkspaceDetection;
    POST "/v1/handoff-reports/workspace-bindings/get" 200 Yes anyone() catalog.get_handoff_report_workspace(GetWorkspaceRequest) -> WorkspaceBinding, through workspace;
    POST "/v1/handoff-reports/workspace-bindings/attach" 200 OptIn attach_workspace() catalog.attach_handoff_report_workspace(AttachWorkspaceRequest) -> WorkspaceBinding;
    POST "/v1/handoff-reports/workspace-bindings/detach" 200 OptIn detach_workspace() catalog.detach_handoff_report_workspace(DetachWorkspaceRequest) -> WorkspaceBinding;
    POST "/v1/handoff-reports/activities/record" 201 OptIn contribute(scope_id) activity.record_handoff_report_activity(ActivityEvent) -> RecordedActivity;
    POST "/v1/handoff-reports/activities/record-batch" 200 No contribute_to_tree(adapter) activity.record_handoff_report_activity_batch(ActivityBatch) -> RecordedBatch;
    POST "/v1/handoff-reports/activities/sync" 200 OptIn read_if_named(scope_id) activity.sync_handoff_report_activities(SyncActivitiesRequest) -> Synced, through synced, via host::sweep;
    POST "/v1/handoff-reports/activities/list" 200 No read(scope_id) activity.list_handoff_report_activities(ListActivitiesRequest) -> ActivityPage;
    POST "/v1/handoff-reports/activities/purge" 200 No admin(scope_id) activity.purge_handoff_report_activities(PurgeActivitiesRequest) -> Purged;
    POST "/v1/handoff-reports/adapters/authorize" 200 No contribute_to_tree(adapter) activity.authorize_handoff_report_adapter(AuthorizeAdapterRequest) -> Adapter;
    POST "/v1/handoff-reports/adapters/list" 200 No read(scope_id) activity.list_handoff_report_adapters(ListAdaptersRequest) -> Adapters;
}
