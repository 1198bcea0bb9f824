"""`search`: every revision, Work record and note, on both databases."""

import shutil

import pytest

from support import Client, Json, Server, create_scope, wait_until

from .agent import over_http, over_stdio
from .loop import CONTRACT


def hand_off(api: Client, scope_id: str, *state: str) -> Json:
    return api.post("/v1/work/hand-off", {"scope_id": scope_id, "objective": "Fix the parser", "state": state})


def search(api: Client, query: str, **fields: Json) -> Json:
    def caught_up() -> Json:
        results = api.post("/v1/search", {"query": query, **fields})
        return None if results["behind"] else results

    return wait_until(caught_up, "the index to catch up")


def found(api: Client, query: str, **fields: Json) -> list[Json]:
    return [(item["kind"], item["revision"]) for item in search(api, query, **fields)["items"]]


def subtree(scope_id: str) -> Json:
    return {"mode": "subtree", "root_scope_id": scope_id}


@pytest.fixture
def api(store, tmp_path):
    with Server(tmp_path, *store.flags) as server, server.client() as client:
        yield client


def test_stems_and_chinese_words_are_found_in_any_revision(api):
    scope_id = create_scope(api, "Parser")
    hand_off(api, scope_id, "Quotes work", "The client retries twice")
    hand_off(api, scope_id, "我们决定使用缓存策略")
    assert found(api, "parsers") == [("handoff", 2), ("handoff", 1)]
    hand_off(api, scope_id, "About done")
    assert found(api, "缓存") == [("handoff", 2)]
    assert found(api, '"about" (done*') == [("handoff", 3)]
    assert found(api, "存缓") == found(api, "retrying 缓存") == []
    [hit] = search(api, "retrying")["items"]
    assert (hit["scope_id"], hit["title"], hit["snippet"]) == (scope_id, "Parser", "The client retries twice")
    assert api.request("POST", "/v1/search", {"query": "the"}).json["error"]["details"]["field"] == "query"


def test_work_records_notes_and_published_copies_are_found(api):
    scope_id, target = create_scope(api, "Parser"), create_scope(api, "Docs")
    api.post("/v1/work/contract", {"scope_id": scope_id, "contract": {**CONTRACT, "objective": "Tame the walrus"}})
    reference = hand_off(api, scope_id, "The walrus sleeps")["reference"]
    question = {"revision": 1, "status": "needs_clarification", "message": "Which walrus?", "author": "reviewer"}
    api.post("/v1/work/acknowledge", {"scope_id": scope_id, **question})
    note = api.post("/v1/memory/remember", {"scope_id": scope_id, "kind": "note", "text": "A walrus bites"})
    source = {"scope_id": scope_id, "artifact": reference}
    api.post("/v1/artifact-publications", {"source": source, "target_scope_id": target, "idempotency_key": "one"})

    records = [("receipt", 1), ("handoff", 1), ("contract", None)]
    assert found(api, "walrus", selection=subtree(scope_id)) == [("note", 1), *records]
    assert found(api, "walrus", selection=subtree(target)) == [("handoff", 1)]
    api.post("/v1/memory/forget", {"scope_id": scope_id, "artifact_id": note["records"][0]["artifact"]["artifact_id"]})
    assert found(api, "walrus", selection=subtree(scope_id)) == records


def test_pages_cover_a_selection_that_other_matches_bury(api):
    ours, theirs = create_scope(api, "Ours"), create_scope(api, "Theirs")
    for scope_id, count in [(ours, 5), (theirs, 60)]:
        for n in range(count):
            hand_off(api, scope_id, f"Step {n}")
    pages = [search(api, "step", selection=subtree(ours), limit=2)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(search(api, "step", selection=subtree(ours), limit=2, cursor=cursor))
    assert [[item["revision"] for item in page["items"]] for page in pages] == [[5, 4], [3, 2], [1]]
    unknown = api.request("POST", "/v1/search", {"query": "nothing", "selection": subtree("scp_unknown")})
    assert unknown.code == "scope_not_found"


def test_more_scopes_and_records_than_one_step_takes_are_all_indexed(api):
    scope_ids = [f"scp_{n:026}" for n in range(520)]
    scopes = [{"scope": {"scope_id": it, "title": "Work", "summary": "Work", "version": 1}} for it in scope_ids]
    api.post("/v1/import/catalog", {"scopes": scopes})
    for n, scope_id in enumerate(scope_ids):
        hand_off(api, scope_id, f"Piece{n}")
    note = {"family": "atomic-memory", "revision": 1}
    notes = [{**note, "artifact_id": f"n{n}", "content": {"kind": "note", "text": f"Note{n}"}} for n in range(1100)]
    api.post("/v1/import/records", {"scope_id": scope_ids[0], "revisions": [{"artifact": it} for it in notes]})
    for word in ["piece0", "piece499", "piece500", "piece519", "note0", "note998", "note999", "note1099"]:
        assert len(found(api, word)) == 1, word


def test_the_index_notices_that_continuity_alone_was_restored(project, tmp_path):
    def snippets(query):
        return [item["snippet"] for item in project.json("search", query)["items"]]

    project.start("parser")
    project.hand_off(state="Zebra kept")
    shutil.copy(project.data / "continuity.db", tmp_path)
    project.hand_off(state="Zebra lost")
    assert snippets("zebra") == ["Zebra lost", "Zebra kept"]
    shutil.copy(tmp_path / "continuity.db", project.data)
    project.hand_off(state="Zebra written anew")
    assert snippets("zebra") == ["Zebra written anew", "Zebra kept"]
    assert snippets("anew") == ["Zebra written anew"]
    (project.data / "handoff-read.db").unlink()
    assert snippets("kept") == ["Zebra kept"]


def test_the_command_covers_this_project_and_names_what_to_read(project):
    other = project.beside("other").repository()
    other.commit("another first")
    other.run("init")
    other.hand_off(state="Zebra abroad")
    project.hand_off(state="Zebra at home")
    shown = project.text("search", "zebras")
    assert "Zebra at home" in shown
    assert "abroad" not in shown
    scope_id, cited = shown.split("Zebra at home\n")[1].splitlines()[0].split()
    assert "Zebra at home" in other.text("--scope", scope_id, "evidence", cited)
    assert len(project.json("search", "zebra", "--all")["items"]) == 2


@pytest.mark.anyio
async def test_both_mcp_servers_search(project, server):
    project.hand_off(state="Zebra at home")
    async with over_stdio(project) as agent:
        assert "Zebra at home" in await agent.text("search", query="zebra")
    with server.client() as client:
        scope_id = create_scope(client, "Agent")
        hand_off(client, scope_id, "Okapi on a server")
    async with over_http(server) as agent:
        assert (await agent.json("search", query="okapi"))["items"][0]["scope_id"] == scope_id
