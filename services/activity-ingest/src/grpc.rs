use powercontext_proto::{
    ActiveScopes, ActiveScopesRequest, ActivityBatch, ActivityEvent, ActivityPage, Adapter, Adapters,
    AuthorizeAdapterRequest, CloseProjectRequest, Empty, ExportParcelRequest, FreezeActivityRequest, FrozenActivity,
    ImportParcelRequest, ListActivitiesRequest, ListAdaptersRequest, Parcel, PurgeActivitiesRequest, Purged,
    ReadActivityRequest, ReadShippedRequest, RecordedActivity, RecordedBatch, RedactRequest, Redacted, Shipped,
    Sightings, SyncActivitiesRequest, Synced, WindowContents,
    activity_ingest_server::{ActivityIngest, ActivityIngestServer},
};

use crate::{
    Service, adapters, batches, events, freeze, moving, observations, purge, redaction, repositories, shipped, windows,
};

powercontext_rpc::rpc!(ActivityIngest, ActivityIngestServer for Service {
    record_handoff_report_activity(ActivityEvent) -> RecordedActivity = events::record;
    list_handoff_report_activities(ListActivitiesRequest) -> ActivityPage = events::list;
    purge_handoff_report_activities(PurgeActivitiesRequest) -> Purged = purge::purge;
    record_handoff_report_activity_batch(ActivityBatch) -> RecordedBatch = batches::record;
    sync_handoff_report_activities(SyncActivitiesRequest) -> Synced = repositories::sync;
    authorize_handoff_report_adapter(AuthorizeAdapterRequest) -> Adapter = adapters::authorize;
    list_handoff_report_adapters(ListAdaptersRequest) -> Adapters = adapters::list;
    observe_handoffs(Sightings) -> Empty = observations::record;
    freeze_activity(FreezeActivityRequest) -> FrozenActivity = freeze::freeze;
    read_activity(ReadActivityRequest) -> WindowContents = windows::read;
    list_active_scopes(ActiveScopesRequest) -> ActiveScopes = windows::active_scopes;
    redact_activity(RedactRequest) -> Redacted = redaction::redact;
    read_shipped(ReadShippedRequest) -> Shipped = shipped::read;
    export_project_activity(ExportParcelRequest) -> Parcel = moving::export::activity;
    import_project_activity(ImportParcelRequest) -> Empty = moving::import::activity;
    close_project_activity(CloseProjectRequest) -> Empty = moving::close;
});
