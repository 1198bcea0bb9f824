//! The Activity Events of 0.1.0, which belonged to Projects.

use std::collections::{BTreeSet, HashMap};

use futures_util::TryStreamExt;
use powercontext_gateway::Api;
use powercontext_model::{Result, json};
use powercontext_proto::{ActivityEvent, ActivitySource, ListActivitiesRequest, TimeBasis};
use serde_json::{Map, Value};

use super::{
    file::{File, Release},
    is_refusal,
    projects::UNCONFIRMED,
    summary::{REFUSED, Summary, Topic},
};

const UNASSIGNED: Topic = Topic::LeftOut("Unassigned activity of Projects", UNCONFIRMED);
const CURRENT: Topic = Topic::LeftOut(
    "Events of basis current_only",
    "They describe a checkout as it no longer is",
);
const OBSERVED: Topic = Topic::LeftOut("Events of source handoff_observation", "They name no exact revision");
const FIRST_SEEN: Topic = Topic::Changed(
    "Events of basis first_seen",
    "They are host_observed, at the time when the original saw them",
);

pub async fn import(api: &Api, file: &mut File, scope_ids: &BTreeSet<String>, summary: &mut Summary) -> Result<()> {
    if file.release != Release::Projects || !file.has("pc_handoff_report_activities") {
        return Ok(());
    }
    // A retry is answered as the first attempt was, so only counting tells which events are new.
    let mut held_before = HashMap::new();
    for (project_id,) in file
        .all::<(String,)>("SELECT DISTINCT project_id FROM pc_handoff_report_activities")
        .await?
    {
        let query = "SELECT event_id, payload FROM pc_handoff_report_activities WHERE project_id = ? ORDER BY cursor";
        let mut rows = file.rows::<(String, Vec<u8>)>(query, &project_id);
        while let Some((event_id, payload)) = rows.try_next().await? {
            let mut event = match parse(&payload, &project_id, scope_ids) {
                Ok(event) => event,
                Err(error) => {
                    summary.note(REFUSED, format!("event {event_id}: {error}"));
                    continue;
                }
            };
            let name = event
                .title
                .as_ref()
                .map_or(event_id.clone(), |title| format!("{event_id} ({title})"));
            if let Some(topic) = reason_to_leave(&event, scope_ids) {
                summary.note(topic, name);
                continue;
            }
            if event.time_basis() == TimeBasis::FirstSeen {
                summary.note(FIRST_SEEN, &name);
                event.set_time_basis(TimeBasis::HostObserved);
            }
            // The server would date the event by its own receipt of it, which would make it today's work.
            if event.time_basis() == TimeBasis::HostObserved {
                event.occurred_at = event.occurred_at.or(event.observed_at);
            }
            if !held_before.contains_key(&event.scope_id) {
                held_before.insert(event.scope_id.clone(), count(api, &event.scope_id).await?);
            }
            match api.record_handoff_report_activity(event).await {
                Err(error) if is_refusal(&error) => summary.note(REFUSED, format!("event {name}: {error}")),
                result => drop(result?),
            }
        }
    }
    for (scope_id, before) in held_before {
        summary.added.activity_events += count(api, &scope_id).await? - before;
    }
    Ok(())
}

/// An event that names no Scope of the file is unassigned activity of its Project.
fn parse(payload: &[u8], project_id: &str, scope_ids: &BTreeSet<String>) -> Result<ActivityEvent> {
    let mut event: Map<String, Value> = json::parse("payload", payload)?;
    let assigned = event
        .get("scope_id")
        .and_then(Value::as_str)
        .is_some_and(|id| scope_ids.contains(id));
    if !assigned {
        event.insert("scope_id".into(), project_id.into());
    }
    event.insert("assigned".into(), assigned.into());
    event.remove("project_id");
    json::message("payload", &Value::Object(event).to_string())
}

fn reason_to_leave(event: &ActivityEvent, scope_ids: &BTreeSet<String>) -> Option<Topic> {
    match (event.source(), event.time_basis()) {
        (ActivitySource::HandoffObservation, _) => Some(OBSERVED),
        (_, TimeBasis::CurrentOnly) => Some(CURRENT),
        _ => (!scope_ids.contains(&event.scope_id)).then_some(UNASSIGNED),
    }
}

async fn count(api: &Api, scope_id: &str) -> Result<i64> {
    let mut request = ListActivitiesRequest {
        scope_id: scope_id.into(),
        limit: Some(100),
        ..Default::default()
    };
    let mut events = 0;
    loop {
        let page = api.list_handoff_report_activities(request.clone()).await?;
        events += page.items.len() as i64;
        request.cursor = page.next_cursor;
        if request.cursor.is_none() {
            return Ok(events);
        }
    }
}
