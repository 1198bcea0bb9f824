//! The one table of operations. A line gives a route, an OpenAPI path, a method of [`Api`], and perhaps an MCP tool.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use powercontext_model::{Result, json};
use powercontext_proto::*;
use powercontext_rpc::call;

use crate::{
    Api, Gateway,
    bound::{Bound, admit},
    endpoint::Endpoint,
    host,
    remote::Remote,
    reply::{self, Reply},
};

pub struct Operation {
    /// The RPC's name, in snake case.
    pub name: &'static str,
    pub endpoint: Endpoint,
    pub status: u16,
    pub tool: Tool,
    pub run: fn(Arc<Gateway>, Call) -> BoxFuture<'static, Result<Reply>>,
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
    pub bound: Option<String>,
    /// The format of a document whose request names none.
    pub format: &'static str,
}

impl Operation {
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

/// Each line is: verb, path, status, whether it is an MCP tool, what a bound caller may do (see [`admit`]), and the RPC.
/// `via` adds the gateway's own part as a host, and `as` writes a reply that is more than JSON.
macro_rules! operations {
    ($($verb:ident $path:literal $status:literal $tool:ident $access:ident
       $service:ident.$name:ident($request:ty) -> $response:ident $(, via $via:path)? $(, as $reply:path)?;)*) => {
        pub static OPERATIONS: &[Operation] = &[$(Operation {
            name: stringify!($name),
            endpoint: Endpoint { verb: http::Method::$verb, path: $path },
            status: $status,
            tool: Tool::$tool,
            run: |gateway, call| Box::pin(async move {
                #[allow(unused_mut)]
                let mut request: $request = json::parse("", &call.json)?;
                drop(call.json);
                admit!($access, request, Bound::new(&gateway, call.bound), call.format);
                first!($($reply,)? reply::json)(gateway.$name(request).await?)
            }),
        }),*];

        // The futures are boxed, so that each is compiled here once and not again in every caller.
        impl Gateway {$(
            fn $name(&self, request: $request) -> BoxFuture<'_, Result<$response>> {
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
    POST "/v1/scopes" 201 OptIn child catalog.create_scope(CreateScopeRequest) -> Scope;
    GET "/v1/scopes" 200 Yes open catalog.list_scopes(ListScopesRequest) -> ScopePage;
    POST "/v1/scopes/find" 200 No open catalog.find_scopes(FindScopesRequest) -> FoundScopes;
    GET "/v1/scopes/default" 200 No open catalog.get_default_scope(Empty) -> Scope;
    PUT "/v1/scopes/default" 200 No host catalog.set_default_scope(GetScopeRequest) -> Scope;
    POST "/v1/scopes/selection/resolve" 200 No open catalog.resolve_scope_selection(ResolveSelectionRequest) -> ScopePage;
    GET "/v1/scopes/{scope_id}" 200 Yes read catalog.get_scope(GetScopeRequest) -> Scope;
    PUT "/v1/scopes/{scope_id}" 200 OptIn host catalog.update_scope(UpdateScopeRequest) -> Scope;
    PUT "/v1/scope-bindings" 200 OptIn host catalog.set_scope_binding(ScopeBinding) -> ScopeBinding;
    POST "/v1/scope-bindings/resolve" 200 Yes open catalog.resolve_scope_binding(ResolveBindingRequest) -> Scope;
    POST "/v1/scope-bindings/clear" 200 OptIn host catalog.clear_scope_binding(ClearBindingRequest) -> ClearedBinding;
    POST "/v1/import/catalog" 200 No host catalog.import_catalog(ImportCatalogRequest) -> ImportedCatalog;

    POST "/v1/sources/content" 202 Yes own continuity.capture_content_source(CaptureSourceRequest) -> CapturedSource;
    POST "/v1/scopes/{scope_id}/sources" 201 No own continuity.create_source(CreateSourceRequest) -> Source, as reply::new_source;
    GET "/v1/scopes/{scope_id}/sources" 200 Yes read continuity.list_sources(ListSourcesRequest) -> SourcePage;
    GET "/v1/scopes/{scope_id}/sources/{source_type}/{source_id}" 200 Yes read continuity.get_source(GetSourceRequest) -> Source;
    POST "/v1/handoff/finalize" 200 Yes own continuity.finalize_handoff(FinalizeHandoffRequest) -> PreparedHandoff;
    POST "/v1/handoff/commit" 200 Yes own continuity.commit_handoff(CommitHandoffRequest) -> CommittedHandoff, via host::observe;
    POST "/v1/handoff/continue" 200 Yes read continuity.continue_handoff(ContinueHandoffRequest) -> HandoffResolution;
    POST "/v1/work/contracts/create" 202 Yes own continuity.create_work_contract(CreateWorkContractRequest) -> StoredWork;
    POST "/v1/work/handoffs/prepare-current" 200 Yes own continuity.handoff_current_work(HandoffCurrentWorkRequest) -> PreparedWork;
    POST "/v1/work/handoffs/acknowledge" 200 Yes own continuity.acknowledge_handoff(AcknowledgeHandoffRequest) -> Acknowledgement;
    POST "/v1/work/outcomes/record" 202 Yes own continuity.record_task_outcome(RecordTaskOutcomeRequest) -> StoredWork;
    POST "/v1/work/hand-off" 200 Yes own continuity.hand_off(HandOffRequest) -> WorkStep;
    POST "/v1/work/resume" 200 Yes read continuity.resume_work(ResumeWorkRequest) -> WorkState;
    POST "/v1/work/acknowledge" 200 Yes own continuity.acknowledge_work(AcknowledgeWorkRequest) -> WorkStep;
    POST "/v1/work/answer" 200 Yes own continuity.answer_question(AnswerQuestionRequest) -> WorkStep;
    POST "/v1/work/contract" 200 Yes own continuity.set_contract(SetContractRequest) -> WorkStep;
    POST "/v1/work/outcome" 200 Yes own continuity.report_outcome(ReportOutcomeRequest) -> WorkStep;
    POST "/v1/work/close" 200 Yes own continuity.close_work(CloseWorkRequest) -> WorkStep;
    POST "/v1/work/list" 200 Yes open continuity.list_work(ListWorkRequest) -> WorkList;
    POST "/v1/scopes/{scope_id}/artifacts" 201 No own continuity.create_artifact(CreateArtifactRequest) -> Artifact, as reply::new_artifact;
    GET "/v1/scopes/{scope_id}/artifacts/{family}" 200 No read continuity.list_artifacts(ListArtifactsRequest) -> ArtifactPage;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}" 200 No read continuity.get_artifact(GetArtifactRequest) -> Artifact, as reply::artifact;
    PUT "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}" 200 No own continuity.replace_artifact(ReplaceArtifactRequest) -> Artifact, as reply::artifact;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}/revisions" 200 No read continuity.list_artifact_revisions(ListArtifactRevisionsRequest) -> ArtifactPage;
    GET "/v1/scopes/{scope_id}/artifacts/{family}/{artifact_id}/revisions/{revision}" 200 Yes read continuity.get_artifact_revision(GetArtifactRevisionRequest) -> Artifact;
    POST "/v1/artifact-publications" 201 Yes publish continuity.publish_artifact(PublishArtifactRequest) -> Publication;
    POST "/v1/memory/remember" 200 No own continuity.remember_memory(RememberRequest) -> Remembered;
    POST "/v1/memory/forget" 200 No own continuity.forget_memory(ForgetRequest) -> Forgotten;
    POST "/v1/context/prepare" 200 No read continuity.prepare_context(PrepareContextRequest) -> PreparedContext;
    POST "/v1/import/records" 200 No host continuity.import_records(ImportRecordsRequest) -> ImportedRecords;

    POST "/v1/statistics" 200 No open continuity.get_statistics(StatisticsRequest) -> Statistics;
    POST "/v1/handoff-reports/get" 200 Yes report assembler.get_handoff_report(ReportRequest) -> Document, via host::flush, as reply::document;
    POST "/v1/handoff-reports/compare" 200 Yes document assembler.compare_handoff_reports(CompareRequest) -> Document, as reply::document;
    POST "/v1/handoff-reports/profiles/get" 200 No read catalog.get_scope_profile(GetScopeRequest) -> ScopeProfile;
    POST "/v1/handoff-reports/profiles/update" 200 OptIn host catalog.update_scope_profile(UpdateProfileRequest) -> ScopeProfile;
    POST "/v1/handoff-reports/profiles/list" 200 No open catalog.list_scope_profiles(ListProfilesRequest) -> ProfilePage;
    POST "/v1/handoff-reports/scopes/list-known" 200 No open handoffs.list_handoff_report_known_scopes(ListKnownScopesRequest) -> KnownScopePage;
    POST "/v1/handoff-reports/revisions/list" 200 No read handoffs.list_handoff_revisions(ListRevisionsRequest) -> RevisionPage;
    POST "/v1/handoff-reports/continuity/get" 200 Yes read handoffs.get_work_continuity(GetContinuityRequest) -> WorkContinuity;
    POST "/v1/handoff-reports/workspace-bindings/detect" 200 Yes open catalog.detect_handoff_report_workspace(DetectWorkspaceRequest) -> WorkspaceDetection;
    POST "/v1/handoff-reports/workspace-bindings/get" 200 Yes open catalog.get_handoff_report_workspace(GetWorkspaceRequest) -> WorkspaceBinding;
    POST "/v1/handoff-reports/workspace-bindings/attach" 200 OptIn host catalog.attach_handoff_report_workspace(AttachWorkspaceRequest) -> WorkspaceBinding;
    POST "/v1/handoff-reports/workspace-bindings/detach" 200 OptIn host catalog.detach_handoff_report_workspace(DetachWorkspaceRequest) -> WorkspaceBinding;
    POST "/v1/handoff-reports/activities/record" 201 OptIn own activity.record_handoff_report_activity(ActivityEvent) -> RecordedActivity;
    POST "/v1/handoff-reports/activities/record-batch" 200 No host activity.record_handoff_report_activity_batch(ActivityBatch) -> RecordedBatch;
    POST "/v1/handoff-reports/activities/sync" 200 OptIn open activity.sync_handoff_report_activities(SyncActivitiesRequest) -> Synced, via host::sweep;
    POST "/v1/handoff-reports/activities/list" 200 No read activity.list_handoff_report_activities(ListActivitiesRequest) -> ActivityPage;
    POST "/v1/handoff-reports/activities/purge" 200 No host activity.purge_handoff_report_activities(PurgeActivitiesRequest) -> Purged;
    POST "/v1/handoff-reports/adapters/authorize" 200 No host activity.authorize_handoff_report_adapter(AuthorizeAdapterRequest) -> Adapter;
    POST "/v1/handoff-reports/adapters/list" 200 No read activity.list_handoff_report_adapters(ListAdaptersRequest) -> Adapters;
}
