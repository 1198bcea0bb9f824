//! A Scope as a caller uses it. A method that returns a `Reply` leaves the verdict to the test; the rest must succeed.

use super::*;

/// The status of a recorded Activity Event.
pub const RECORDED: u16 = 201;

#[derive(Clone)]
pub struct Scope {
    pub id: String,
    pub api: Api,
}

pub fn new_scope(title: &str) -> Value {
    json!({"title": title, "summary": "Made by a test", "idempotency_key": unique()})
}

/// A top-level Scope in the shared deployment.
pub fn scope(title: &str) -> Scope {
    api().scope(title)
}

impl Api {
    pub fn scope(&self, title: &str) -> Scope {
        self.create_scope(new_scope(title))
    }

    #[track_caller]
    pub fn create_scope(&self, request: Value) -> Scope {
        Scope {
            id: self.post("/v1/scopes", request).is(201)["scope_id"].text().to_owned(),
            api: self.clone(),
        }
    }

    /// The Scope that a binding key leads to.
    pub fn bound_scope(&self, key: &Value) -> Scope {
        let found = self.post(
            "/v1/scope-bindings/resolve",
            json!({"binding_keys": [key], "allow_default": false}),
        );
        Scope {
            id: found.ok()["scope_id"].text().to_owned(),
            api: self.clone(),
        }
    }
}

/// The catalog.
impl Scope {
    pub fn through(&self, api: &Api) -> Self {
        Self {
            id: self.id.clone(),
            api: api.clone(),
        }
    }

    /// As a caller that the host has bound to this Scope.
    pub fn bound(&self) -> Self {
        self.through(&self.api.header("x-powercontext-scope", &self.id))
    }

    pub fn path(&self, rest: &str) -> String {
        format!("/v1/scopes/{}{rest}", self.id)
    }

    #[track_caller]
    pub fn get(&self, rest: &str) -> Reply {
        self.api.get(&self.path(rest))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.api.post(path, body.with(json!({"scope_id": self.id})))
    }

    #[track_caller]
    pub fn reports(&self, operation: &str, body: Value) -> Reply {
        self.api.reports(operation, body.with(json!({"scope_id": self.id})))
    }

    pub fn child(&self, title: &str) -> Self {
        self.api
            .create_scope(new_scope(title).with(json!({"parent_scope_id": self.id})))
    }

    /// Changes these fields and keeps the rest.
    pub fn update(&self, fields: Value) -> Reply {
        self.api
            .put(&self.path(""), replacement(&self.get("").ok()).with(fields))
    }

    /// Changes these fields of the profile and keeps the rest.
    pub fn profile(&self, fields: Value) -> Reply {
        self.reports(
            "profiles/update",
            replacement(&self.reports("profiles/get", json!({})).ok()).with(fields),
        )
    }

    pub fn archive(&self) {
        self.profile(json!({"catalog_state": "archived"})).ok();
    }

    pub fn bind(&self, key: &Value) {
        self.api
            .put("/v1/scope-bindings", json!({"key": key, "scope_id": self.id}))
            .ok();
    }
}

fn replacement(current: &Value) -> Value {
    current
        .without(&["scope_id", "version"])
        .with(json!({"expected_version": current["version"]}))
}

/// Sources, Handoffs and Work records.
impl Scope {
    pub fn capture(&self, source_id: &str, content: &str) -> Reply {
        self.post(
            "/v1/sources/content",
            json!({"source_id": source_id, "content": content}),
        )
    }

    /// Stores a Source, and returns its citation.
    pub fn evidence(&self, source_id: &str) -> Value {
        self.capture(source_id, "12 tests passed").is(202);
        cite(source_id)
    }

    pub fn source(&self, source_id: &str) -> Reply {
        self.get(&format!("/sources/content/{}", escaped(source_id)))
    }

    pub fn sources(&self) -> Value {
        self.api.list(&self.path("/sources?"))
    }

    /// The Work record that a Source holds.
    pub fn stored(&self, source_ref: &Value) -> Value {
        serde_json::from_str(self.source(source_ref["source_id"].text()).ok()["content"].text()).unwrap()
    }

    /// Removes a Source from the shared database, as a partial restore would. No operation can.
    pub fn lose(&self, source_id: &str) {
        let (scope, source) = (bytes_literal(&self.id), bytes_literal(source_id));
        let statement = format!("DELETE FROM sources WHERE scope_id = {scope} AND source_id = {source}");
        assert_eq!(shared().store.connect("continuity").execute(&statement), 1);
    }

    pub fn finalize(&self, draft: Value) -> Reply {
        self.post("/v1/handoff/finalize", json!({"draft": draft}))
    }

    pub fn prepare_as(&self, source_id: &str, work: Value) -> Reply {
        self.post(
            "/v1/work/handoffs/prepare-current",
            json!({"source_id": source_id, "handoff": work}),
        )
    }

    #[track_caller]
    pub fn prepare(&self, work: Value) -> Value {
        self.prepare_as(&unique(), work).ok()["handoff"].take()
    }

    pub fn commit(&self, prepared: &Value) -> Reply {
        self.post("/v1/handoff/commit", json!({"handoff": prepared}))
    }

    /// Prepares and commits, and returns the revision's reference.
    #[track_caller]
    pub fn hand_off(&self, work: Value) -> Value {
        self.commit(&self.prepare(work)).ok()["reference"].take()
    }

    #[track_caller]
    pub fn latest(&self) -> Value {
        self.post("/v1/handoff/continue", json!({"selection": "latest"})).ok()
    }

    pub fn exact(&self, revision: Value) -> Reply {
        self.post(
            "/v1/handoff/continue",
            json!({"selection": "exact", "revision": revision}),
        )
    }

    pub fn contract(&self, contract: Value) -> Reply {
        self.post(
            "/v1/work/contracts/create",
            json!({"source_id": unique(), "contract": contract}),
        )
    }

    pub fn acknowledge(&self, receipt: Value) -> Reply {
        self.post("/v1/work/handoffs/acknowledge", receipt)
    }

    /// Returns the Receipt's reference.
    #[track_caller]
    pub fn accept(&self, number: i64) -> Value {
        self.acknowledge(acceptance(revision(number))).ok()["receipt"]["source"].take()
    }

    pub fn outcome(&self, outcome: Value) -> Reply {
        self.post(
            "/v1/work/outcomes/record",
            json!({"source_id": unique(), "outcome": outcome}),
        )
    }

    #[track_caller]
    pub fn continuity(&self) -> Value {
        self.reports("continuity/get", json!({})).ok()
    }
}

/// Artifacts and context.
impl Scope {
    /// Returns the new Artifact's reference.
    #[track_caller]
    pub fn create(&self, family: &str, content: Value) -> Value {
        let made = self
            .api
            .post(&self.path("/artifacts"), json!({"family": family, "content": content}))
            .is(201);
        json!({"family": made["family"], "artifact_id": made["artifact_id"], "revision": made["revision"]})
    }

    pub fn artifact_path(&self, artifact: &Value) -> String {
        self.path(&format!(
            "/artifacts/{}/{}",
            artifact["family"].text(),
            artifact["artifact_id"].text()
        ))
    }

    /// Adds the revision after the referenced one.
    pub fn replace(&self, artifact: &Value, request: Value) -> Reply {
        let etag = format!("\"revision:{}\"", artifact["revision"]);
        self.api
            .header("if-match", &etag)
            .put(&self.artifact_path(artifact), request)
    }

    pub fn artifacts(&self, family: &str) -> Value {
        self.api.list(&self.path(&format!("/artifacts/{family}?")))
    }

    #[track_caller]
    pub fn remember(&self, text: &str) -> Value {
        self.post("/v1/memory/remember", json!({"kind": "decision", "text": text}))
            .ok()["records"][0]["artifact"]
            .take()
    }

    pub fn publish_as(&self, key: &str, artifact: &Value, target: &Self) -> Reply {
        let source = json!({"scope_id": self.id, "artifact": artifact});
        let request = json!({"source": source, "target_scope_id": target.id, "idempotency_key": key});
        self.api.post("/v1/artifact-publications", request)
    }

    /// Returns the copy's reference.
    #[track_caller]
    pub fn publish(&self, artifact: &Value, target: &Self) -> Value {
        self.publish_as(&unique(), artifact, target).is(201)["target"]["artifact"].take()
    }

    /// The prepared context, which is empty if nothing matched.
    #[track_caller]
    pub fn context(&self, query: &str) -> String {
        self.post("/v1/context/prepare", json!({"query": query})).ok()["content"]
            .as_str()
            .unwrap_or_default()
            .into()
    }
}

/// Activity and reports.
impl Scope {
    pub fn subtree(&self) -> Value {
        json!({"selection": {"mode": "subtree", "root_scope_id": self.id}})
    }

    pub fn alone(&self) -> Value {
        json!({"selection": {"mode": "exact", "scope_ids": [self.id]}})
    }

    /// Asks for a report of the subtree.
    pub fn request_report(&self, options: Value) -> Reply {
        self.api.reports("get", self.subtree().with(options))
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        self.report_with(json!({}))
    }

    #[track_caller]
    pub fn report_with(&self, options: Value) -> Value {
        self.api.report(self.subtree().with(options))
    }

    /// In English, unless the options say otherwise.
    #[track_caller]
    pub fn markdown(&self, options: Value) -> String {
        self.request_report(json!({"locale": "en"}).with(options)).markdown()
    }

    /// This Scope's part of a report.
    #[track_caller]
    pub fn within<'a>(&self, report: &'a Value) -> &'a Value {
        report["scopes"].only(json!({"scope": {"scope_id": self.id}}))
    }

    /// A time after the observations of all commits so far, which a gateway records before it serves a report.
    pub fn instant(&self) -> String {
        self.api.report(self.alone());
        now()
    }

    #[track_caller]
    pub fn record(&self, event: Value) -> Value {
        self.reports("activities/record", event).is(RECORDED)["event"].take()
    }

    pub fn activities(&self, filters: Value) -> Value {
        self.api
            .list_reports("activities/list", filters.with(json!({"scope_id": self.id})))
    }

    /// Purges every event so far, and returns how many there were.
    pub fn purge(&self) -> Value {
        self.reports("activities/purge", json!({"observed_before": now()})).ok()["deleted_count"].take()
    }

    #[track_caller]
    pub fn statistics(&self) -> Value {
        self.api.post("/v1/statistics", self.subtree()).ok()
    }
}
