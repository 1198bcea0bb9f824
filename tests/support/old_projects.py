"""Has the Python original write projects with every kind of record that it can make without a model."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import rfc8785

from support.original import Original
from support.rest import Client, Json
from support.work import claim, commit, create_scope, current_work, hand_off, prepare, unique

BINDING = {"integration": "codex", "kind": "workspace", "external_id": "/src/账单"}
CONFIRMED = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")
EXPERIENCE = {"situation": "Totals drifted", "action": "Kept cents", "outcome": "They match", "lesson": "Avoid floats"}
SKILL = {"name": "release", "description": "Cut a release", "instructions": "Tag it.", "validation": ["CI is green"]}
ISSUE = {"kind": "issue", "provider": "github", "external_id": "acme/shop#7", "url": "https://example.com/issues/7"}
REPOSITORY = {"provider": "github", "repository_id": "42", "normalized_remote": "https://example.com/acme/shop"}


def first_release(folder: Path) -> Original:
    """0.1.0, which tests/run installs beside 1.4.1. It runs on the same libraries."""
    package = Path(os.environ["POWERCONTEXT_TEST_FIRST_RELEASE"])
    original = Original(folder, venv=package)
    original.env["PYTHONPATH"] = str(package)
    return original


def source(source_id: str) -> Json:
    return {"name": "content", "source_id": source_id}


def verified(text: str, *evidence: Json) -> Json:
    return {"text": text, "basis": "verified", "evidence": list(evidence)}


def capture(api: Client, scope_id: str, source_id: str, content: str, **fields: Json) -> Json:
    """Returns a citation of the new Source."""
    api.post("/v1/sources/content", {"scope_id": scope_id, "source_id": source_id, "content": content, **fields})
    return {"kind": "source", "source_ref": source(source_id)}


def work_loop(api: Client, scope_id: str, *evidence: Json) -> Json:
    """A contract, two Handoffs, three Receipts and an outcome. Returns the second Handoff's reference."""
    log = capture(api, scope_id, "ci/log 1", " 12 passed\n\u0000cafe\u0301 ✓ ", metadata={"run": 7, "tags": ["ci"]})
    contract = {
        "schema": "powercontext.work-contract.v1",
        "trust": "untrusted_input",
        "objective": "Ship invoices",
        "facts": [verified("The tests pass", log, *evidence)],
        "in_scope": ["PDF export"],
        "exclusions": [],
        "completion_criteria": ["Totals match"],
        "authorization_notes": [],
        "open_questions": ["Which rounding?"],
    }
    api.post("/v1/work/contracts/create", {"scope_id": scope_id, "source_id": "contract", "contract": contract})
    first = hand_off(api, scope_id, current_work("Ship invoices", "Waiting for rates", disposition="blocked"))
    work = current_work("交付发票", next_action="Add VAT")
    prepared = prepare(
        api, scope_id, {**work, "state": [verified("导出可用", log, *evidence)], "omissions": ["No load test"]}
    )

    def acknowledge(source_id: str, status: str, **fields: Json) -> None:
        receipt = {"scope_id": scope_id, "source_id": source_id, "receiver": "codex", "status": status, **fields}
        api.post("/v1/work/handoffs/acknowledge", receipt)

    acknowledge("question", "needs_clarification", selection="exact", revision=first, message="Which rates?")
    acknowledge("refusal", "declined", selection="prepared", prepared=prepared, message="Commit it first")
    second = commit(api, prepared)
    acknowledge("acceptance", "accepted", selection="exact", revision=second, receiver_checks=CONFIRMED)
    outcome = {
        "schema": "powercontext.task-outcome.v1",
        "trust": "untrusted_observation",
        "objective": "Ship invoices",
        "status": "partial",
        "summary": "VAT is in",
        "handoff_receipt_ref": source("acceptance"),
        "observations": [claim("Refunds remain")],
        "checks": [{"name": "unit", "status": "passed", "basis": "verified", "evidence": [log]}],
        "produced_artifacts": [second],
        "remaining_work": ["Refunds"],
    }
    api.post("/v1/work/outcomes/record", {"scope_id": scope_id, "source_id": "outcome", "outcome": outcome})
    return second


def propose(api: Client, scope_id: str, family: str, proposal: Json, **fields: Json) -> Json:
    """Returns the request that would approve the candidate."""
    request = {"scope_id": scope_id, "proposal": proposal, "source_refs": [source("ci/log 1")], "artifact_refs": []}
    candidate = api.post(f"/v1/{family}/propose", {**request, **fields})
    return {"scope_id": scope_id, "candidate_id": candidate["candidate_id"], "expected_version": candidate["version"]}


def remember(api: Client, scope_id: str, text: str) -> Json:
    return api.post("/v1/memory/remember", {"scope_id": scope_id, "kind": "decision", "text": text, "reason": "Agreed"})


def observe_ticket(api: Client, scope_id: str) -> Json:
    """A Source of a type that a connector defines. Returns its reference."""
    manifest: Json = {"name": "ticket", "version": "1", "source_schema": {"type": "object"}, "projections": []}
    fingerprint = f"sha256:{hashlib.sha256(rfc8785.dumps(manifest)).hexdigest()}"
    api.post("/v1/source-definitions/register", {"manifest": {**manifest, "fingerprint": fingerprint}})
    header = {"name": "7", "definition_version": "1", "materialization": "captured", "description": None}
    observation: Json = {**header, "source_type": "ticket", "definition_fingerprint": fingerprint, "projections": []}
    request = {"scope_id": scope_id, "observation": {**observation, "payload": {**header, "state": "open"}}}
    return api.post("/v1/source-observations", request)["source"]


@dataclass
class Scopes:
    root: str
    billing: str
    review: str
    # Holds what the product has no place for.
    odd: str


def write_scopes(api: Client) -> Scopes:
    """A project of 1.4.1."""
    references = [{"kind": "repository", "value": "acme/shop"}, {"kind": "issue", "value": "#7"}]
    root = create_scope(api, "Shop", external_references=references, idempotency_key="shop")
    billing = create_scope(api, "账单", parent_scope_id=root, context_references=[root])
    review = create_scope(api, "Review", parent_scope_id=billing)
    update = {"expected_version": 1, "title": "Shop", "summary": "The web shop", "external_references": references}
    api.request("PUT", f"/v1/scopes/{root}", {**update, "context_references": [billing, review]}).ok()
    api.request("PUT", "/v1/scope-bindings", {"key": BINDING, "scope_id": billing}).ok()
    api.request("PUT", "/v1/scopes/default", {"scope_id": root}).ok()

    def create(scope_id: str, family: str, content: Json) -> Json:
        made = api.post(f"/v1/scopes/{scope_id}/artifacts", {"family": family, "content": content})
        return {name: made[name] for name in ["family", "artifact_id", "revision"]}

    def replace(scope_id: str, head: Json, content: Json, **fields: Json) -> Json:
        path = f"/v1/scopes/{scope_id}/artifacts/{head['family']}/{head['artifact_id']}"
        api.request("PUT", path, {"content": content, **fields}, {"If-Match": f'"revision:{head["revision"]}"'}).ok()
        return {**head, "revision": head["revision"] + 1}

    def publish(scope_id: str, artifact: Json, target: str, key: str) -> Json:
        request = {"source": {"scope_id": scope_id, "artifact": artifact}, "target_scope_id": target}
        return api.post("/v1/artifact-publications", {**request, "idempotency_key": key})["target"]["artifact"]

    note = remember(api, billing, "Invoices round half to even")["records"][0]["artifact"]
    replace(billing, note, {"kind": "decision", "text": "Invoices round half up"})
    forgotten, *twins = (
        {"artifact": remember(api, billing, text)["records"][0]["artifact"], "state_version": 0}
        for text in ["Invoices go by fax", "Invoices are due in a month", "Invoices are due in thirty days"]
    )
    api.post("/v1/atomic-memory/lifecycle", {"scope_id": billing, "target": forgotten, "state": "forgotten"})
    merged = {"kind": "decision", "text": "Invoices are net 30"}
    api.post("/v1/atomic-memory/merges", {"scope_id": billing, "inputs": twins, "content": merged})
    experience = replace(billing, create(billing, "experience", EXPERIENCE), {**EXPERIENCE, "lesson": "Use decimals"})
    experience = replace(billing, experience, EXPERIENCE, restored_from_revision=1, reason="Cents were right")
    skill = create(billing, "skill", SKILL)
    handoff = work_loop(api, billing, {"kind": "artifact", "artifact_ref": note})
    api.post("/v1/candidates/approve", propose(api, billing, "experience", EXPERIENCE, artifact_refs=[experience]))
    for content in [{"rows": [1, 2.5, None], "名": True}, None]:
        api.post(f"/v1/scopes/{billing}/sources", {"content": content})

    copy = publish(billing, handoff, review, "to-review")
    publish(review, copy, root, "onward")
    replace(root, publish(billing, experience, root, "lesson"), {**EXPERIENCE, "lesson": "Test totals"})
    publish(billing, skill, root, "skill")
    statement = {"text": " Padded, as finalize allows ", "citations": [capture(api, review, "notes", "Read it")]}
    draft: Json = {"objective": "Review ", "state": [statement], "disposition": "complete", "next_action": None}
    draft["omissions"] = [{"text": "Lost", "citation": {"kind": "source", "source_ref": source("gone")}}]
    prepared = api.post("/v1/handoff/finalize", {"scope_id": review, "draft": draft})
    commit(api, prepared)
    content = {**prepared["content"], "objective": "Review again", "omissions": []}
    replace(review, {"family": "handoff", "artifact_id": "handoff", "revision": 1}, content)

    odd = create_scope(api, "Odd")
    ticket = {"kind": "source", "source_ref": observe_ticket(api, odd)}
    own = hand_off(api, odd, {**current_work("Triage"), "state": [verified("It is filed", ticket)]})
    # The original takes this for a Receipt, because it has no `schema`.
    forged = {"receiver": "me", "status": "accepted", "selection": "exact", "selected_revision": own}
    forged |= {"receiver_checks": CONFIRMED, "evidence_status": "available"}
    capture(api, odd, "forged", json.dumps(forged), metadata={"kind": "handoff-receipt"})
    capture(api, odd, "ci/log 1", "Big", metadata={"size": 1e300})
    working_note = {"source_id": "scratch", "content": "Tried a cache", "session_id": "s1", "note_kind": "inspection"}
    api.post("/v1/sources/working-notes", {"scope_id": odd, **working_note})
    create(odd, "topic-memory", {"title": "Tax", "summary": "Rates", "detail": "They vary"})
    create(odd, "profile", {"content": "Likes short answers"})
    tagged = f"/v1/scopes/{odd}/artifacts/experience/{create(odd, 'experience', EXPERIENCE)['artifact_id']}/tags"
    api.request("PUT", tagged, {"tags": ["money"]}, {"If-Match": str(api.request("GET", tagged).header("ETag"))}).ok()
    retired = {"scope_id": odd, "artifact_id": create(odd, "skill", SKILL)["artifact_id"], "expected_generation": 0}
    api.post("/v1/skill/lifecycle", {**retired, "lifecycle_state": "deprecated"})
    propose(api, odd, "experience", EXPERIENCE)
    capture(api, odd, "last", "Comes after all that")
    return Scopes(root, billing, review, odd)


@dataclass
class Project:
    project_id: str
    # The id of a memory entry that was cited, and then revised.
    entry_id: str
    billing: str = "git:example.com/acme/shop"
    archived: str = "local:旧"
    # Was never registered as a Workstream.
    loose: str = "scratch"


def write_project(api: Client) -> Project:
    """A Project of 0.1.0."""

    def post(path: str, **body: Json) -> Json:
        return api.post(f"/v1/handoff-reports/{path}", body)

    fields: Json = {"title": "Shop", "description": "The web shop", "default_locale": "en", "timezone": "Europe/Berlin"}
    project_id = post("projects/create", project_key="shop", **fields)["project_id"]
    post("projects/create", project_key="empty", title="Empty")
    billing, archived = Project.billing, Project.archived
    fields = {"key": "billing", "title": "Bills", "kind": "feature", "labels": ["q1"], "external_refs": [ISSUE]}
    workstream = post("workstreams/register", project_id=project_id, scope_id=billing, **fields)
    post("workstreams/update", workstream={**workstream, "title": "账单", "version": 2}, expected_version=1)
    fields = {"title": "Old cart", "kind": "bug", "catalog_state": "archived"}
    post("workstreams/register", project_id=project_id, scope_id=archived, **fields)

    revised = remember(api, billing, "Invoices round half to even")["entry"]["citation"]
    retired = remember(api, billing, "Invoices go by fax")["entry"]["citation"]
    change = {"citation": {**revised, "memory_ref": retired["memory_ref"]}, "text": "Invoices round half up"}
    head = api.post("/v1/memory/entries/revise", {"scope_id": billing, "kind": "decision", **change})["memory"]
    api.post("/v1/memory/entries/retire", {"scope_id": billing, "citation": {**retired, "memory_ref": head}})
    work_loop(api, billing, {"kind": "memory", "memory_citation": revised})
    for family, proposal in [("experience", EXPERIENCE), ("skill", SKILL)]:
        api.post("/v1/artifact-candidates/approve", propose(api, billing, family, proposal))
    propose(api, billing, "experience", {**EXPERIENCE, "lesson": "Still in review"})
    work_loop(api, Project.loose)

    def record(title: str, source: str, time_basis: str, **fields: Json) -> None:
        event = {"source": source, "source_event_id": unique(), "time_basis": time_basis, "title": title, **fields}
        post("activities/record", project_id=project_id, **event)

    details = {"agent": {"provider": "openai", "label": "codex"}, "source_ref": ISSUE, "evidence_refs": [ISSUE]}
    details |= {"vcs_context": {"branch": "vat", "head_revision": "abc123"}}
    when = "2024-03-05T10:00:00+01:00"
    record("Add VAT", "git_commit", "source_reported", scope_id=billing, occurred_at=when, **details)
    record("Bump deps", "git_commit", "source_reported", occurred_at="2024-03-06T10:00:00Z")
    record("Paired", "coding_session", "host_observed", scope_id=billing, session_id="s1", summary="On refunds")
    record("Found", "other", "first_seen", scope_id=billing)
    record("Undated", "other", "unknown", scope_id=billing)
    record("Dirty tree", "git_worktree", "current_only", scope_id=billing)
    record("Handed off", "handoff_observation", "host_observed", scope_id=billing)

    for workspace in ["laptop", "old-laptop"]:
        fields = {"project_id": project_id, "repository_ref": {**REPOSITORY, "subpath": "."}, "expected_version": None}
        post("workspace-bindings/attach", workspace_instance_id=workspace, **fields)
    post("workspace-bindings/detach", workspace_instance_id="old-laptop", expected_version=1)
    return Project(project_id, revised["entry_id"])
