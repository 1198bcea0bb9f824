"""Importing a Project that the real 0.1.0 wrote."""

import json
from types import SimpleNamespace

import pytest

from support import Server, database_flags, report, shared_socket
from support.importing import context, counts, everything, resume, run_import, scope_path, summary_of, week
from support.old_projects import EXPERIENCE, ISSUE, SKILL, first_release, write_project

CONFIRM = "--projects-as-parents"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The original is still running while its file is imported."""
    with first_release(tmp_path_factory.mktemp("original")) as original, original.client() as api:
        yield SimpleNamespace(**vars(write_project(api)), file=original.database, url=original.url, api=api)


@pytest.fixture(scope="module", params=["sqlite", "oceanbase"])
def new(request, old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("product")
    flags = database_flags(shared_socket()) if request.param == "oceanbase" else []
    with Server(folder, *flags) as server:
        arguments = [old.file, CONFIRM, *(["--server-url", server.url] if flags else [])]
        summary = summary_of(folder, *arguments)
        with server.client() as api:
            yield SimpleNamespace(api=api, summary=summary, again=lambda: summary_of(folder, *arguments))


def handoff(revision):
    return {"family": "handoff", "artifact_id": "handoff", "revision": revision}


def profile(api, scope_id):
    return api.post("/v1/handoff-reports/profiles/get", {"scope_id": scope_id})


def activities(api, scope_id):
    events = api.post("/v1/handoff-reports/activities/list", {"scope_id": scope_id})["items"]
    return {event["title"]: event for event in events}


def test_workstreams_become_scopes_with_profiles_beneath_their_project(old, new):
    parents = {scope["title"]: scope["parent_scope_id"] for scope in new.api.get("/v1/scopes")["items"]}
    assert parents == {"Shop": None, "Empty": None, "账单": old.project_id, "Old cart": old.project_id, "scratch": None}
    assert new.api.get(scope_path(old.project_id))["summary"] == "The web shop"
    assert new.api.get(scope_path(old.billing))["external_references"] == [{"kind": "issue", "value": ISSUE["url"]}]
    settings = {"key": "shop", "default_locale": "en", "timezone": "Europe/Berlin"}
    assert settings.items() <= profile(new.api, old.project_id).items()
    own = {"key": "billing", "kind": "feature", "labels": ["q1"], "timezone": None, "version": 2}
    assert own.items() <= profile(new.api, old.billing).items()
    assert profile(new.api, old.archived)["catalog_state"] == "archived"


def test_revisions_and_content_are_the_same(old, new):
    old.api.close()
    for scope_id, revision in [(old.loose, 1), (old.loose, 2), (old.billing, 1), (old.billing, 2)]:
        theirs, ours = (resume(api, scope_id, handoff(revision)) for api in [old.api, new.api])
        if (scope_id, revision) == (old.billing, 2):
            entry = {"family": "atomic-memory", "artifact_id": old.entry_id, "revision": 1}
            theirs["content"]["state"][0]["citations"][2] = {"kind": "artifact", "artifact_ref": entry}
        assert ours == {**theirs, "content": {**theirs["content"], "generation": None}}
        assert {check["status"] for check in ours["evidence_checks"]} == {"available"}
    held = everything(new.api)[old.billing]
    assert [source["position"] for source in held["sources"]] == list(range(1, 9))
    assert held["sources"][0]["content"] == " 12 passed\n\u0000cafe\u0301 ✓ "
    contents = {key[0]: revision["content"] for key, revision in held["revisions"].items()}
    assert (contents["experience"], contents["skill"]) == (EXPERIENCE, SKILL)


def test_memory_entries_become_artifacts_that_work_records_still_cite(old, new):
    held = everything(new.api)[old.billing]
    first, second = (held["revisions"]["atomic-memory", old.entry_id, revision] for revision in [1, 2])
    assert (first["content"]["text"], first["reason"]) == ("Invoices round half to even", "Agreed")
    assert second["content"]["text"] == "Invoices round half up"
    found = context(new.api, old.billing, "invoices")
    assert "half up" in found and "fax" not in found
    assert "by fax" not in str(held)
    contract = json.loads(held["sources"][1]["content"])
    assert contract["facts"][0]["evidence"][1]["artifact_ref"]["artifact_id"] == old.entry_id
    (shown,) = report(new.api, old.billing)["scopes"]
    assert (shown["transfer_state"], shown["outcome_state"]) == ("accepted", "covered")


def test_activity_keeps_its_time_and_its_scope(old, new):
    old.api.close()
    listed = old.api.post("/v1/handoff-reports/activities/list", {"project_id": old.project_id})["items"]
    theirs, ours = {event["title"]: event for event in listed}, activities(new.api, old.billing)
    assert list(ours) == ["Add VAT", "Paired", "Found", "Undated"]
    for field in ["source", "source_event_id", "source_ref", "agent", "vcs_context", "evidence_refs", "session_id"]:
        assert [event[field] for event in ours.values()] == [theirs[title][field] for title in ours]
    assert ours["Add VAT"]["occurred_at"] == "2024-03-05T09:00:00.000000Z"
    assert all(ours[title]["occurred_at"] == theirs[title]["observed_at"] for title in ["Paired", "Found"])
    then = week(new.api, "2024-03-05T00:00:00Z")
    assert [event["title"] for event in then["unassigned_activity"]] == ["Bump deps"]
    assert [event["title"] for scope in then["scopes"] for event in scope["activities"]] == ["Add VAT"]


def test_workspaces_lead_to_the_project(old, new):
    path = "/v1/handoff-reports/workspace-bindings"
    assert new.api.post(f"{path}/get", {"workspace_instance_id": "laptop"})["scope_id"] == old.project_id
    assert new.api.request("POST", f"{path}/get", {"workspace_instance_id": "old-laptop"}).code == "workspace_not_bound"
    clone = {"provider": "other", "normalized_remote": "git@example.com:acme/shop.git"}
    found = new.api.post(f"{path}/detect", {"workspace_instance_id": "clone", "repository_ref": clone})
    assert [candidate["scope_id"] for candidate in found["candidates"]] == [old.project_id]


def test_old_handoffs_are_not_this_weeks_work(new):
    weekly = week(new.api)
    assert weekly["summary"]["continuable_count"] == 2
    assert weekly["changes"]["current_period"]["new_revision_count"] == 0
    assert weekly["changes"]["scopes"] == []


def test_the_summary_counts_and_names(new):
    added = {"scopes": 5, "workspaces": 2, "sources": 16, "work_records": 14, "revisions": 8, "activity_events": 5}
    assert new.summary["added"] == {**added, "bindings": 0}
    assert counts(new.summary["left_out"]) == {
        "Events of basis current_only": 1,
        "Events of source handoff_observation": 1,
        "Review candidates": 3,
        "Revisions of forgotten memories": 1,
        "Earlier versions of Projects and Workstreams": 1,
    }
    changed = {"Versions of memory entries": 3, "Handoffs and Work records": 3, "Events of basis first_seen": 1}
    assert counts(new.summary["changed"]) == changed


def test_importing_twice_changes_nothing(new):
    week(new.api)
    before = everything(new.api), report(new.api)["selection_digest"]
    assert new.again() == {**new.summary, "added": dict.fromkeys(new.summary["added"], 0)}
    assert (everything(new.api), report(new.api)["selection_digest"]) == before


def test_a_project_becomes_a_parent_only_once_that_is_confirmed(old, tmp_path):
    output = run_import(tmp_path, old.file)
    assert all(text in output for text in [CONFIRM, "shop (Shop)", "Bump deps", "old-laptop"])
    with Server(tmp_path) as server, server.client() as api:
        parents = {scope["scope_id"]: scope["parent_scope_id"] for scope in api.get("/v1/scopes")["items"]}
        assert parents == dict.fromkeys([old.billing, old.archived, old.loose])
        assert profile(api, old.billing)["timezone"] == "Europe/Berlin"
        change = {"expected_version": 1, "title": "Renamed here", "summary": "Ours now"}
        api.request("PUT", scope_path(old.archived), change).ok()

        confirmed = summary_of(tmp_path, old.file, CONFIRM)
        assert {kind: n for kind, n in confirmed["added"].items() if n} == {
            "scopes": 2,
            "workspaces": 2,
            "activity_events": 1,
        }
        assert api.get(scope_path(old.billing))["parent_scope_id"] == old.project_id
        assert api.get(scope_path(old.archived))["parent_scope_id"] is None
        assert counts(confirmed["left_out"])["Catalog entries that differ here"] == 1
        assert week(api)["changes"]["current_period"]["new_revision_count"] == 0


def test_a_server_without_reports_takes_all_but_the_activity(old, tmp_path):
    with Server(tmp_path, "--no-reports") as server:
        summary = summary_of(tmp_path, old.file, CONFIRM, "--server-url", server.url)
    assert (summary["added"]["revisions"], counts(summary["left_out"])["Activity Events"]) == (8, 7)
