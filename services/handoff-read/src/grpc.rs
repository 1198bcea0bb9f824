use powercontext_proto::{
    Empty, FindWorkRequest, FoundWork, GetContinuityRequest, HandoffViews, KnownScopePage, ListKnownScopesRequest,
    ListRevisionsRequest, Marks, PeriodMarksList, PeriodMarksRequest, ReadHandoffsRequest, RefreshSearchIndexRequest,
    RevisionPage, ScopeCounts, ScopeIds, SearchIndexState, SearchRequest, SearchResults, Swept, WorkContinuity,
    WorkRanges, WorkRecordLists,
    handoff_read_server::{HandoffRead, HandoffReadServer},
};

use crate::{Service, marks, relay, search, sweep, views};

powercontext_rpc::rpc!(HandoffRead, HandoffReadServer for Service {
    get_work_continuity(GetContinuityRequest) -> WorkContinuity = views::continuity;
    list_handoff_revisions(ListRevisionsRequest) -> RevisionPage = views::revisions;
    read_handoffs(ReadHandoffsRequest) -> HandoffViews = views::read;
    read_counts(ScopeIds) -> ScopeCounts = relay::counts;
    read_period_marks(PeriodMarksRequest) -> PeriodMarksList = relay::period_marks;
    read_work_records(WorkRanges) -> WorkRecordLists = relay::work_records;
    find_work(FindWorkRequest) -> FoundWork = relay::find_work;
    freeze_marks(ScopeIds) -> Marks = marks::freeze;
    sweep(Empty) -> Swept = sweep::run;
    search(SearchRequest) -> SearchResults = search::search;
    refresh_search_index(RefreshSearchIndexRequest) -> SearchIndexState = search::refresh;
    list_handoff_report_known_scopes(ListKnownScopesRequest) -> KnownScopePage = sweep::known_scopes;
});
