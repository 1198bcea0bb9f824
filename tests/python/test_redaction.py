"""`redact`: afterwards the text is nowhere, and everything still resolves."""

import json
from contextlib import ExitStack

from support import STORES, Client, Json, Server, create_scope, current_work, report, wait_until

from .loop import CONTRACT, outcome

TEXT = "Tr0ub4dor-horse-battery"
SYNC = "/v1/handoff-reports/activities/sync"
MARK = "[redacted "


def redact(api: Client, scope_id: str, text: str = TEXT) -> Json:
    return api.post("/v1/redact", {"scope_id": scope_id, "text": text, "author": "admin"})


def writes(scope_id: str) -> list[tuple[str, Json]]:
    """One of each kind, in an order in which each can be sent again."""
    said = f"It is {TEXT}, it says"
    experience = {"situation": said, "action": "Looked", "outcome": "Found", "lesson": "Look"}
    event = {"source": "other", "source_event_id": scope_id, "time_basis": "first_seen", "title": said}
    cited = {"source_refs": [{"name": "content", "source_id": "log"}], "artifact_refs": []}
    bodies = {
        "/v1/sources/content": {"source_id": "log", "content": said, "metadata": {"note": said}},
        "/v1/work/handoffs/prepare-current": {"source_id": "boundary", "handoff": current_work(said)},
        "/v1/work/outcomes/record": {"source_id": "outcome", "outcome": {**outcome(None), "summary": said}},
        # Its summary is cut in the middle of the text.
        "/v1/work/contract": {"contract": {**CONTRACT, "objective": "x" * 185 + TEXT}},
        "/v1/work/hand-off": {"objective": "Deploy", "state": [said], "next_action": said},
        "/v1/work/acknowledge": {"revision": 1, "status": "declined", "message": said, "author": "reviewer"},
        "/v1/handoff-reports/activities/record": event,
        "/v1/memory/remember": {"kind": "note", "text": said},
        "/v1/experience/propose": {"proposal": experience, **cited},
    }
    return [(path, {"scope_id": scope_id, **body}) for path, body in bodies.items()]


def everything(api: Client, scope_id: str, copy: Json, envelope: Json) -> dict[str, str]:
    """What each way of reading says."""
    named, target = {"scope_id": scope_id}, copy["artifact"]
    replies = {
        "scope": api.get(f"/v1/scopes/{scope_id}"),
        "sources": api.get(f"/v1/scopes/{scope_id}/sources"),
        "copy": api.get(f"/v1/scopes/{copy['scope_id']}/artifacts/handoff/{target['artifact_id']}"),
        "resume": api.post("/v1/work/resume", named),
        "list": api.post("/v1/work/list", {}),
        "context": api.post("/v1/context/prepare", {**named, "query": "says"}),
        "search": api.post("/v1/search", {"query": "says"}),
        "candidates": api.post("/v1/candidates/list", named),
        "events": api.post("/v1/handoff-reports/activities/list", named),
        "continuity": api.post("/v1/handoff-reports/continuity/get", named),
        "report": report(api, scope_id, include_history=True),
        "replay": api.post("/v1/handoff-reports/get", {"exact_selection": envelope, "format": "json"}),
    }
    return {name: json.dumps(reply) for name, reply in replies.items()}


def test_the_text_is_in_no_reply_of_any_replica_and_in_no_row(store, tmp_path):
    with ExitStack() as stack:
        api = stack.enter_context(stack.enter_context(Server(tmp_path, *store.flags)).client())
        # The report side's databases are made in the background, and a sync needs them both.
        wait_until(lambda: api.request("POST", SYNC, {}).status == 200, "the report side to start", timeout=120)
        replica = stack.enter_context(stack.enter_context(Server(tmp_path, *store.flags)).client())
        project, elsewhere = create_scope(api, "Shop"), create_scope(api, "Elsewhere")
        creation = {"title": f"Use {TEXT}", "summary": "S", "parent_scope_id": project, "idempotency_key": "k"}
        scope_id = api.post("/v1/scopes", creation)["scope_id"]
        firsts = {path: api.post(path, body) for path, body in writes(scope_id)}
        source = {"scope_id": scope_id, "artifact": firsts["/v1/work/hand-off"]["reference"]}
        publication = {"source": source, "target_scope_id": elsewhere, "idempotency_key": "k"}
        copy = api.post("/v1/artifact-publications", publication)["target"]
        envelope = report(api, scope_id)["exact_selection"]
        for name, reply in everything(replica, scope_id, copy, envelope).items():
            assert TEXT in reply, name

        redacted = redact(api, project)
        assert redacted["mark"].endswith(" by admin]")
        for client in [api, replica]:
            for name, reply in everything(client, scope_id, copy, envelope).items():
                assert TEXT[:9] not in reply, name
                assert redacted["mark"] in reply, name
            assert client.post("/v1/search", {"query": TEXT})["items"] == []
            assert client.post("/v1/context/prepare", {"scope_id": scope_id, "query": TEXT})["status"] == "empty"
        digest = api.get(f"/v1/scopes/{scope_id}/artifacts/handoff/handoff")["content_digest"]
        assert digest == "sha256:" + api.post("/v1/artifact-publications", publication)["content_digest"]

        # A retry finds its first try, and stores nothing.
        assert api.post("/v1/scopes", creation)["scope_id"] == scope_id
        for path, body in writes(scope_id)[:-2]:
            if path != "/v1/work/contract":
                api.post(path, body)
        assert redact(api, project)["records"] == 0
        for service in STORES:
            for table in store.tables(service):
                assert TEXT[:9] not in repr(store.query(service, f"SELECT * FROM {table}")), table


def test_another_project_keeps_its_own_records(server):
    with server.client() as api:
        ours, theirs = create_scope(api, "Ours"), create_scope(api, f"Theirs {TEXT}")
        assert redact(api, ours)["records"] == 0
        assert TEXT in api.get(f"/v1/scopes/{theirs}")["title"]
        for text in ["abc", "redacted"]:
            refusal = api.request("POST", "/v1/redact", {"scope_id": ours, "text": text})
            assert refusal.json["error"]["details"]["field"] == "text"


def test_no_byte_of_the_data_folder_holds_it_and_no_scan_brings_it_back(project, tmp_path):
    def holders():
        return [path.name for path in project.data.rglob("*") if path.is_file() and TEXT.encode() in path.read_bytes()]

    with Server(tmp_path, f"--home={project.data}"):
        project.start("parser")
        project.commit(f"Set the password to {TEXT}")
        project.run("contract", "--objective", f"Rotate {TEXT}", "--done-when", "It is rotated")
        for n in range(20):
            project.hand_off(state=f"Try {n} with {TEXT} " + "padding " * 40 * n)
        project.run("remember", TEXT)
        assert project.json("search", TEXT)["items"]
        assert TEXT in project.text("report", "weekly")
        assert holders()
        assert MARK in project.run("redact", stdin=f"{TEXT}\n".encode()).stdout
        assert holders() == []

    project.commit("Another commit")
    project.clone("clone").run("attach")
    assert f"Set the password to {MARK}" in json.dumps(project.json("report", "weekly"))
    assert MARK in project.text("resume")
    assert holders() == []


def test_a_credential_in_a_commit_is_masked_and_can_be_redacted_from_a_note(project):
    token = "ghp_" + "Zk3Qm8Vt1Xr6" * 3
    project.commit(f"Deploy with {token}")
    assert "Deploy with [masked]" in json.dumps(project.json("report", "weekly"))
    project.run("remember", token, "--allow-secret")
    assert project.json("redact", stdin=token.encode())["records"] > 0
