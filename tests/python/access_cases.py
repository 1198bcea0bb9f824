"""For every operation: the least role that may call it, and a request on a closed project that then succeeds.

`test_access_table.py` fails for an operation that has no case here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from support import Client, Json, create_scope, current_work, prepare, report, unique
from support.team import add_user, grant, send

from .loop import CONTRACT, acceptance, outcome

MARKER = "closedmarker"
TITLE = "Closedtitle"
HANDOFF: Json = {"family": "handoff", "artifact_id": "handoff", "revision": 1}
NOTE: Json = {"kind": "decision", "text": f"Keep {MARKER} quiet"}
EXPERIENCE: Json = dict.fromkeys(["situation", "action", "outcome", "lesson"], MARKER)
REPOSITORY: Json = {"provider": "github", "normalized_remote": "https://example.com/closed/shop"}


class Role(IntEnum):
    """Each may do what those before it may, except that a reviewer does not contribute."""

    OUTSIDER = 0
    VIEWER = 1
    CONTRIBUTOR = 2
    REVIEWER = 3
    ADMIN = 4
    SERVER_ADMIN = 5


class Project:
    """A project with one of everything, made by the operator. Its methods make more for a case that uses one up."""

    def __init__(self, operator: Client) -> None:
        self.api = operator
        self.secrets = [MARKER, TITLE]
        self.root = self.new_scope(None)
        self.scope = self.handed_off()
        self.source = operator.post(f"/v1/scopes/{self.scope}/sources", {"content": MARKER})["source_id"]
        self.note = self.new_note()
        self.workspace = self.attached()
        self.key = self.bound_key()
        operator.request("PUT", "/v1/scopes/default", {"scope_id": self.scope}).ok()
        operator.post("/v1/handoff-reports/activities/record", self.event())
        operator.post("/v1/handoff-reports/activities/sync", {})

    def new_scope(self, parent: str | None) -> str:
        scope_id = create_scope(self.api, TITLE, summary=MARKER, parent_scope_id=parent)
        self.secrets.append(scope_id)
        return scope_id

    def fresh(self) -> str:
        return self.new_scope(self.root)

    def handed_off(self) -> str:
        scope_id = self.fresh()
        send(self.api, scope_id, f"Ship {MARKER}", author="sender")
        return scope_id

    def questioned(self) -> str:
        scope_id = self.handed_off()
        question = {"status": "needs_clarification", "revision": 1, "message": "Which?", "author": "receiver"}
        self.api.post("/v1/work/acknowledge", {"scope_id": scope_id, **question})
        return scope_id

    def accepted(self) -> Json:
        """An Outcome's request for a Handoff that was just accepted."""
        scope_id = self.handed_off()
        receipt = self.api.post("/v1/work/handoffs/acknowledge", {"scope_id": scope_id, **acceptance(HANDOFF)})
        return {"scope_id": scope_id, "source_id": unique(), "outcome": outcome(receipt["receipt"]["source"])}

    def prepared(self) -> Json:
        return prepare(self.api, self.fresh(), current_work(MARKER))

    def new_note(self) -> Json:
        """The fields that name it in a path."""
        made = self.api.post(f"/v1/scopes/{self.scope}/artifacts", {"family": "atomic-memory", "content": NOTE})
        return {"scope_id": self.scope, "family": "atomic-memory", "artifact_id": made["artifact_id"]}

    def evidence(self) -> Json:
        return {**self.named, "source_refs": [{"name": "content", "source_id": self.source}]}

    def candidate(self) -> Json:
        made = self.api.post("/v1/experience/propose", {**self.evidence(), "proposal": EXPERIENCE})
        return {**self.named, "candidate_id": made["candidate_id"]}

    def decision(self) -> Json:
        return {**self.candidate(), "expected_version": 1}

    def experience(self) -> Json:
        return {**self.named, "artifact": self.api.post("/v1/candidates/approve", self.decision())["result_artifact"]}

    def attachment(self) -> Json:
        return {"workspace_instance_id": unique(), "scope_id": self.root, "repository_ref": REPOSITORY}

    def attached(self) -> Json:
        binding = self.api.post("/v1/handoff-reports/workspace-bindings/attach", self.attachment())
        return {"workspace_instance_id": binding["workspace_instance_id"]}

    def bound_key(self) -> Json:
        key = new_key()
        self.api.request("PUT", "/v1/scope-bindings", {"key": key, "scope_id": self.scope}).ok()
        return key

    def event(self) -> Json:
        identity = {"source": "other", "source_event_id": unique()}
        return {"scope_id": self.scope, "time_basis": "host_observed", "title": MARKER, **identity}

    def adapter(self) -> Json:
        return {"scope_id": self.root, "kind": "other", "instance_id": unique()}

    def batch(self) -> Json:
        request = {"adapter": self.adapter(), "authorized": True}
        adapter = self.api.post("/v1/handoff-reports/adapters/authorize", request)
        return {"adapter": adapter["key"], "expected_version": adapter["version"], "events": [self.event()]}

    def user(self) -> str:
        name = unique()
        add_user(self.api, name)
        return name

    def granted(self) -> Json:
        return grant(self.api, self.user(), "viewer", self.root)

    def binding(self) -> Json:
        return {"binding_id": self.granted()["grant_id"], "expected_version": 1, "idempotency_key": unique()}

    @cached_property
    def envelope(self) -> Json:
        return report(self.api, self.scope)["exact_selection"]

    @property
    def named(self) -> Json:
        return {"scope_id": self.scope}

    @property
    def subtree(self) -> Json:
        return {"selection": {"mode": "subtree", "root_scope_id": self.root}}

    @property
    def resource(self) -> Json:
        return {"type": "scope", "scope_id": self.root}


def new_key() -> Json:
    return {"integration": "editor", "kind": "window", "external_id": unique()}


def subject() -> Json:
    return {"type": "user", "id": unique()}


def scope_fields(**more: Json) -> Json:
    return {"title": "New", "summary": "New", **more}


def finalization(prepared: Json) -> Json:
    return {"scope_id": prepared["scope_id"], "draft": prepared["content"]}


def commitment(prepared: Json) -> Json:
    return {"scope_id": prepared["scope_id"], "handoff": prepared}


@dataclass(frozen=True)
class Case:
    least: Role
    request: Callable[[Project], Json]
    # An outsider's call succeeds, and must leave out what it gives a viewer.
    filtered: bool = False
    # What a call that is allowed comes to, on a server that cannot serve it.
    error: str | None = None


def anyone(request: Callable[[Project], Json] = lambda _: {}) -> Case:
    return Case(Role.OUTSIDER, request)


def filtered(request: Callable[[Project], Json] = lambda _: {}) -> Case:
    return Case(Role.OUTSIDER, request, filtered=True)


def viewer(request: Callable[[Project], Json] = lambda p: p.named) -> Case:
    return Case(Role.VIEWER, request)


def contributor(request: Callable[[Project], Json]) -> Case:
    return Case(Role.CONTRIBUTOR, request)


def reviewer(request: Callable[[Project], Json]) -> Case:
    return Case(Role.REVIEWER, request)


def admin(request: Callable[[Project], Json]) -> Case:
    return Case(Role.ADMIN, request)


def server_admin(request: Callable[[Project], Json] = lambda _: {}) -> Case:
    return Case(Role.SERVER_ADMIN, request)


ALL: Json = {"selection": {"mode": "all"}}
WEEK: Json = {"period": {"preset": "week", "timezone": "UTC"}}

CASES: dict[str, list[Case]] = {
    # Scopes and what is tied to them
    "create_scope": [
        anyone(lambda p: scope_fields(idempotency_key=unique())),
        viewer(lambda p: scope_fields(idempotency_key=unique(), context_references=[p.scope])),
        contributor(lambda p: scope_fields(idempotency_key=unique(), parent_scope_id=p.root)),
    ],
    "list_scopes": [filtered(), filtered(lambda p: {"query": TITLE, "query_field": "title"})],
    "find_scopes": [filtered(), filtered(lambda p: {"query": TITLE}), filtered(lambda p: {"scope_ids": [p.scope]})],
    "get_scope": [viewer()],
    "update_scope": [admin(lambda p: scope_fields(scope_id=p.fresh(), expected_version=1, parent_scope_id=p.root))],
    "get_default_scope": [viewer(lambda p: {})],
    "set_default_scope": [server_admin(lambda p: p.named)],
    "resolve_scope_selection": [filtered(lambda p: ALL), viewer(lambda p: p.subtree)],
    "set_scope_binding": [contributor(lambda p: {"key": new_key(), **p.named})],
    "resolve_scope_binding": [
        viewer(lambda p: {"binding_keys": [p.key]}),
        viewer(lambda p: {"explicit_scope_id": p.scope}),
        viewer(lambda p: {}),
    ],
    "clear_scope_binding": [contributor(lambda p: {"key": p.bound_key()})],
    "get_scope_profile": [viewer()],
    "update_scope_profile": [
        contributor(lambda p: {"scope_id": p.fresh(), "expected_version": 0, "key": unique()}),
        admin(lambda p: {"scope_id": p.fresh(), "expected_version": 0, "catalog_state": "archived"}),
    ],
    "list_scope_profiles": [filtered(), viewer(lambda p: p.subtree)],
    "detect_handoff_report_workspace": [
        filtered(lambda p: {"workspace_instance_id": unique(), "repository_ref": REPOSITORY}),
        filtered(lambda p: p.workspace),
    ],
    "get_handoff_report_workspace": [viewer(lambda p: p.workspace)],
    "attach_handoff_report_workspace": [contributor(Project.attachment)],
    "detach_handoff_report_workspace": [contributor(lambda p: {**p.attached(), "expected_version": 1})],
    "import_catalog": [server_admin()],
    "import_records": [server_admin(lambda p: p.named)],
    # Sources and Artifacts
    "capture_content_source": [contributor(lambda p: {**p.named, "source_id": unique(), "content": "Seen"})],
    "create_source": [contributor(lambda p: {**p.named, "content": "Seen"})],
    "list_sources": [viewer()],
    "get_source": [viewer(lambda p: {**p.named, "source_type": "content", "source_id": p.source})],
    "create_artifact": [contributor(lambda p: {**p.named, "family": "atomic-memory", "content": NOTE})],
    "replace_artifact": [contributor(lambda p: {**p.new_note(), "content": NOTE, "if_match": '"revision:1"'})],
    "list_artifacts": [viewer(lambda p: {**p.named, "family": "atomic-memory"})],
    "get_artifact": [viewer(lambda p: p.note)],
    "list_artifact_revisions": [viewer(lambda p: p.note)],
    "get_artifact_revision": [viewer(lambda p: {**p.note, "revision": 1})],
    "publish_artifact": [
        contributor(
            lambda p: {
                "source": {**p.named, "artifact": HANDOFF},
                "target_scope_id": p.fresh(),
                "idempotency_key": unique(),
            }
        )
    ],
    "remember_memory": [contributor(lambda p: {**p.named, **NOTE})],
    "prepare_context": [viewer(lambda p: {**p.named, "query": "quiet"})],
    "forget_memory": [contributor(lambda p: {**p.named, "artifact_id": p.new_note()["artifact_id"]})],
    "search_memory": [viewer(lambda p: {**p.named, "query": "quiet"})],
    "list_memory_entries": [viewer()],
    "flush_memory": [viewer()],
    "prepare_bootstrap_context": [viewer(lambda p: {**p.named, "lifecycle": "startup", "integration": "codex"})],
    "record_bootstrap_delivery": [
        contributor(lambda p: {**p.named, "receipt_id": f"bcr_{unique()}", "outcome": "failed"})
    ],
    "get_stats": [viewer(lambda p: p.subtree), filtered(lambda _: {"selection": {"mode": "all"}})],
    "search": [viewer(lambda p: {**p.subtree, "query": "ship"}), filtered(lambda _: {"query": "quiet"})],
    "redact": [admin(lambda p: {"scope_id": p.root, "text": "in no record"})],
    # Candidates
    "propose_experience": [contributor(lambda p: {**p.evidence(), "proposal": EXPERIENCE})],
    "generate_experience": [Case(Role.CONTRIBUTOR, Project.evidence, error="generation_unavailable")],
    "get_experience": [viewer(Project.experience)],
    "list_candidates": [viewer()],
    "get_candidate": [viewer(Project.candidate)],
    "get_candidate_history": [viewer(Project.candidate)],
    "revise_candidate": [reviewer(lambda p: {**p.decision(), "proposal": EXPERIENCE})],
    "approve_candidate": [reviewer(Project.decision)],
    "reject_candidate": [reviewer(lambda p: {**p.decision(), "reason": "Obvious"})],
    # The work loop, in the original's operations and in ours
    "finalize_handoff": [contributor(lambda p: finalization(p.prepared()))],
    "commit_handoff": [contributor(lambda p: commitment(p.prepared()))],
    "continue_handoff": [viewer(lambda p: {**p.named, "selection": "latest"})],
    "create_work_contract": [contributor(lambda p: {"scope_id": p.fresh(), "source_id": "c", "contract": CONTRACT})],
    "handoff_current_work": [
        contributor(lambda p: {"scope_id": p.fresh(), "source_id": "b", "handoff": current_work("Ship")})
    ],
    "acknowledge_handoff": [contributor(lambda p: {"scope_id": p.handed_off(), **acceptance(HANDOFF)})],
    "record_task_outcome": [contributor(Project.accepted)],
    "hand_off": [contributor(lambda p: {"scope_id": p.fresh(), "objective": "Ship", "state": ["Begun"]})],
    "resume_work": [viewer()],
    "acknowledge_work": [
        contributor(lambda p: {"scope_id": p.handed_off(), "status": "declined", "revision": 1, "message": "Busy"})
    ],
    "answer_question": [contributor(lambda p: {"scope_id": p.questioned(), "text": "That one", "after": 1})],
    "set_contract": [contributor(lambda p: {"scope_id": p.fresh(), "contract": CONTRACT})],
    "report_outcome": [
        contributor(lambda p: {"scope_id": p.fresh(), "status": "succeeded", "summary": "Done", "objective": "Ship"})
    ],
    "close_work": [contributor(lambda p: {"scope_id": p.handed_off()})],
    "list_work": [
        filtered(),
        viewer(lambda p: p.subtree),
        viewer(lambda p: {"selection": {"mode": "exact", "scope_ids": [p.scope]}}),
    ],
    # Reports and activity
    "get_statistics": [filtered(), viewer(lambda p: p.subtree)],
    "get_handoff_report": [
        filtered(),
        filtered(lambda p: {**ALL, **WEEK, "compare_to_previous_period": True}),
        filtered(lambda p: {**WEEK, "detail": "brief"}),
        viewer(lambda p: p.subtree),
        viewer(lambda p: {"exact_selection": p.envelope}),
        viewer(lambda p: {"selection": p.envelope["selection"], **WEEK, "baseline_selection": p.envelope}),
    ],
    "compare_handoff_reports": [viewer(lambda p: {"baseline": p.envelope, "end": p.envelope})],
    "list_handoff_report_known_scopes": [filtered()],
    "list_handoff_revisions": [viewer()],
    "get_work_continuity": [viewer()],
    "record_handoff_report_activity": [contributor(Project.event)],
    "record_handoff_report_activity_batch": [contributor(Project.batch)],
    "sync_handoff_report_activities": [anyone(), viewer(lambda p: {"scope_id": p.root})],
    "list_handoff_report_activities": [viewer()],
    "purge_handoff_report_activities": [admin(lambda p: {**p.named, "observed_before": "2001-01-01T00:00:00Z"})],
    "authorize_handoff_report_adapter": [contributor(lambda p: {"adapter": p.adapter(), "authorized": True})],
    "list_handoff_report_adapters": [viewer(lambda p: {"scope_id": p.root})],
    # Access itself
    "get_identity": [filtered()],
    "add_user": [server_admin(lambda p: {"name": unique()})],
    "list_users": [server_admin()],
    "revoke_user": [server_admin(lambda p: {"name": p.user()})],
    "add_grant": [
        admin(lambda p: {"name": p.user(), "role": "scope.viewer", "scope_id": p.root}),
        server_admin(lambda p: {"name": p.user(), "role": "server.observer"}),
    ],
    "revoke_grant": [admin(lambda p: {"name": p.granted()["name"], "role": "scope.viewer", "scope_id": p.root})],
    "list_grants": [viewer()],
    "list_audit_events": [admin(lambda p: {"scope_id": p.root}), server_admin()],
    "get_access_principal": [anyone()],
    "check_access": [
        anyone(lambda p: {"match": "all", "requirements": [{"action": "scope.read", "resource": p.resource}]})
    ],
    "list_access_roles": [anyone()],
    "list_access_resources": [filtered(lambda p: {"action": "scope.read", "resource_type": "scope"})],
    "list_access_bindings": [admin(lambda p: {"management_resource": p.resource})],
    "create_access_binding": [
        admin(
            lambda p: {
                "subject": subject(),
                "resource": p.resource,
                "role": "scope.viewer",
                "idempotency_key": unique(),
            }
        )
    ],
    "revoke_access_binding": [admin(Project.binding)],
    "replace_access_binding": [admin(lambda p: {**p.binding(), "replacement": {"subject": subject()}})],
    "list_access_audit": [
        admin(lambda p: {"resource": p.resource}),
        server_admin(lambda p: {"resource": {"type": "server", "deployment_id": "powercontext"}}),
    ],
}
