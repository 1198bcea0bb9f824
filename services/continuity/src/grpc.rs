use powercontext_proto::{
    AcknowledgeHandoffRequest, AcknowledgeWorkRequest, Acknowledgement, AnswerQuestionRequest, ApproveCandidateRequest,
    Artifact, ArtifactPage, BootstrapContext, BootstrapReceipt, BootstrapRequest, Candidate, CandidateHistory,
    CandidatePage, CaptureSourceRequest, CapturedSource, ChangedHeads, CloseProjectRequest, CloseWorkRequest,
    CommitHandoffRequest, CommittedHandoff, ContinueHandoffRequest, CreateArtifactRequest, CreateSourceRequest,
    CreateWorkContractRequest, Empty, Evidence, ExperienceArtifact, ExportParcelRequest, FinalizeHandoffRequest,
    FindWorkRequest, FlushMemoryRequest, FlushedMemory, ForgetRequest, Forgotten, FoundWork, GetArtifactRequest,
    GetArtifactRevisionRequest, GetCandidateRequest, GetExperienceRequest, GetSourceRequest, HandOffRequest,
    HandoffCurrentWorkRequest, HandoffResolution, Histories, ImportParcelRequest, ImportRecordsRequest,
    ImportedRecords, ListArtifactRevisionsRequest, ListArtifactsRequest, ListCandidatesRequest,
    ListChangedHeadsRequest, ListMemoryRequest, ListSourcesRequest, ListWorkRequest, Marks, MemoryHits, MemoryPage,
    Parcel, PeriodMarksList, PeriodMarksRequest, PrepareContextRequest, PreparedContext, PreparedHandoff, PreparedWork,
    ProposeExperienceRequest, Publication, PublishArtifactRequest, ReadHistoriesRequest, ReadSearchHitsRequest,
    RecordBootstrapRequest, RecordKeys, RecordRuns, RecordTaskOutcomeRequest, RedactRequest, Redacted,
    RejectCandidateRequest, RememberRequest, Remembered, ReplaceArtifactRequest, ReportOutcomeRequest,
    ResumeWorkRequest, ReviseCandidateRequest, RevisionRanges, ScanMarksRequest, ScopeCounts, ScopeIds, SearchHits,
    SearchMemoryRequest, SetContractRequest, Snapshots, Source, SourcePage, Statistics, StatisticsRequest, Stats,
    StatsRequest, StoredWork, WorkList, WorkRanges, WorkRecordLists, WorkState, WorkStep,
    continuity_server::{Continuity, ContinuityServer},
};

use crate::{
    Service, artifacts, candidates, changes, context, flow, handoff, heads, import, journal, moving, plugins, reads,
    redaction, search, work,
};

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
    hand_off(HandOffRequest) -> WorkStep = flow::hand_off::hand_off;
    resume_work(ResumeWorkRequest) -> WorkState = flow::resume::resume;
    acknowledge_work(AcknowledgeWorkRequest) -> WorkStep = flow::acknowledge::acknowledge;
    answer_question(AnswerQuestionRequest) -> WorkStep = flow::revise::answer;
    set_contract(SetContractRequest) -> WorkStep = flow::records::set_contract;
    report_outcome(ReportOutcomeRequest) -> WorkStep = flow::records::report_outcome;
    close_work(CloseWorkRequest) -> WorkStep = flow::revise::close;
    list_work(ListWorkRequest) -> WorkList = flow::list::list;
    create_artifact(CreateArtifactRequest) -> Artifact = artifacts::create;
    replace_artifact(ReplaceArtifactRequest) -> Artifact = artifacts::replace;
    remember_memory(RememberRequest) -> Remembered = artifacts::remember;
    forget_memory(ForgetRequest) -> Forgotten = artifacts::forget;
    get_artifact(GetArtifactRequest) -> Artifact = artifacts::read::head;
    get_artifact_revision(GetArtifactRevisionRequest) -> Artifact = artifacts::read::revision;
    list_artifacts(ListArtifactsRequest) -> ArtifactPage = artifacts::read::heads;
    list_artifact_revisions(ListArtifactRevisionsRequest) -> ArtifactPage = artifacts::read::revisions;
    publish_artifact(PublishArtifactRequest) -> Publication = artifacts::publication::publish;
    prepare_context(PrepareContextRequest) -> PreparedContext = context::prepare;
    read_marks(ScopeIds) -> Marks = reads::marks;
    scan_marks(ScanMarksRequest) -> Marks = reads::scan;
    list_changed_heads(ListChangedHeadsRequest) -> ChangedHeads = changes::list;
    find_unstamped_revisions(RevisionRanges) -> RevisionRanges = changes::unstamped;
    read_snapshots(Marks) -> Snapshots = reads::snapshots;
    read_histories(ReadHistoriesRequest) -> Histories = reads::histories;
    read_period_marks(PeriodMarksRequest) -> PeriodMarksList = reads::period::marks;
    read_work_records(WorkRanges) -> WorkRecordLists = reads::period::work_records;
    find_work(FindWorkRequest) -> FoundWork = reads::find::work;
    find_missing_evidence(Evidence) -> Evidence = reads::missing_evidence;
    get_statistics(StatisticsRequest) -> Statistics = reads::counts::statistics;
    count_records(ScopeIds) -> ScopeCounts = reads::counts::count;
    import_records(ImportRecordsRequest) -> ImportedRecords = import::records;
    propose_experience(ProposeExperienceRequest) -> Candidate = candidates::propose;
    get_experience(GetExperienceRequest) -> ExperienceArtifact = candidates::experience;
    list_candidates(ListCandidatesRequest) -> CandidatePage = candidates::list;
    get_candidate(GetCandidateRequest) -> Candidate = candidates::get;
    get_candidate_history(GetCandidateRequest) -> CandidateHistory = candidates::history;
    revise_candidate(ReviseCandidateRequest) -> Candidate = candidates::revise;
    approve_candidate(ApproveCandidateRequest) -> Candidate = candidates::approve;
    reject_candidate(RejectCandidateRequest) -> Candidate = candidates::reject;
    search_memory(SearchMemoryRequest) -> MemoryHits = plugins::memory::search;
    list_memory_entries(ListMemoryRequest) -> MemoryPage = plugins::memory::list;
    flush_memory(FlushMemoryRequest) -> FlushedMemory = plugins::memory::flush;
    prepare_bootstrap_context(BootstrapRequest) -> BootstrapContext = plugins::bootstrap::prepare;
    record_bootstrap_delivery(RecordBootstrapRequest) -> BootstrapReceipt = plugins::bootstrap::record;
    get_stats(StatsRequest) -> Stats = plugins::stats::get;
    read_record_runs(RecordKeys) -> RecordRuns = search::read_runs;
    read_search_hits(ReadSearchHitsRequest) -> SearchHits = search::read_hits;
    redact(RedactRequest) -> Redacted = redaction::redact;
    check_ready(Empty) -> Empty = heads::check_ready;
    export_project_records(ExportParcelRequest) -> Parcel = moving::export::records;
    import_project_records(ImportParcelRequest) -> Empty = moving::import::records;
    close_project_records(CloseProjectRequest) -> Empty = moving::close;
});
