use powercontext_proto::{continuity_server::*, *};

use crate::{Service, artifacts, context, handoff, heads, import, journal, reads, work};

powercontext_rpc::rpc!(Continuity, ContinuityServer for Service {
    capture_content_source(CaptureSourceRequest) -> CapturedSource = journal::capture;
    create_source(CreateSourceRequest) -> Source = journal::create;
    get_source(GetSourceRequest) -> Source = journal::get;
    list_sources(ListSourcesRequest) -> SourcePage = journal::list;
    finalize_handoff(FinalizeHandoffRequest) -> PreparedHandoff = handoff::finalize;
    commit_handoff(CommitHandoffRequest) -> CommittedHandoff = handoff::commit;
    continue_handoff(ContinueHandoffRequest) -> HandoffResolution = handoff::resolve;
    create_work_contract(CreateWorkContractRequest) -> StoredWork = work::create_contract;
    handoff_current_work(HandoffCurrentWorkRequest) -> PreparedWork = work::prepare_current;
    acknowledge_handoff(AcknowledgeHandoffRequest) -> Acknowledgement = work::acknowledge;
    record_task_outcome(RecordTaskOutcomeRequest) -> StoredWork = work::record_outcome;
    create_artifact(CreateArtifactRequest) -> Artifact = artifacts::create;
    replace_artifact(ReplaceArtifactRequest) -> Artifact = artifacts::replace;
    remember_memory(RememberRequest) -> Remembered = artifacts::remember;
    get_artifact(GetArtifactRequest) -> Artifact = artifacts::read::head;
    get_artifact_revision(GetArtifactRevisionRequest) -> Artifact = artifacts::read::revision;
    list_artifacts(ListArtifactsRequest) -> ArtifactPage = artifacts::read::heads;
    list_artifact_revisions(ListArtifactRevisionsRequest) -> ArtifactPage = artifacts::read::revisions;
    publish_artifact(PublishArtifactRequest) -> Publication = artifacts::publication::publish;
    prepare_context(PrepareContextRequest) -> PreparedContext = context::prepare;
    read_marks(ScopeIds) -> Marks = reads::marks;
    scan_marks(ScanMarksRequest) -> Marks = reads::scan;
    read_snapshots(Marks) -> Snapshots = reads::snapshots;
    read_histories(ReadHistoriesRequest) -> Histories = reads::histories;
    find_missing_evidence(Evidence) -> Evidence = reads::missing_evidence;
    count_records(ScopeIds) -> ScopeCounts = reads::counts::count;
    import_records(ImportRecordsRequest) -> ImportedRecords = import::records;
    check_ready(Empty) -> Empty = heads::check_ready;
});
