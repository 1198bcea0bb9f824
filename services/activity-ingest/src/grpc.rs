use powercontext_proto::{activity_ingest_server::*, *};

use crate::{Service, adapters, batches, events, observations, repositories, windows};

powercontext_rpc::rpc!(ActivityIngest, ActivityIngestServer for Service {
    record_handoff_report_activity(ActivityEvent) -> RecordedActivity = events::record;
    list_handoff_report_activities(ListActivitiesRequest) -> ActivityPage = events::list;
    purge_handoff_report_activities(PurgeActivitiesRequest) -> Purged = events::purge;
    record_handoff_report_activity_batch(ActivityBatch) -> RecordedBatch = batches::record;
    sync_handoff_report_activities(SyncActivitiesRequest) -> Synced = repositories::sync;
    authorize_handoff_report_adapter(AuthorizeAdapterRequest) -> Adapter = adapters::authorize;
    list_handoff_report_adapters(ListAdaptersRequest) -> Adapters = adapters::list;
    observe_handoffs(Sightings) -> Empty = observations::record;
    freeze_activity(FreezeActivityRequest) -> FrozenActivity = windows::freeze;
    read_activity(ReadActivityRequest) -> WindowContents = windows::read;
});
