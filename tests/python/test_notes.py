"""Notes: remembering, finding and forgetting them, on both databases."""

import json
import shutil

from support import Client, Server, create_scope


def remember(api: Client, scope_id: str, text: str) -> str:
    reply = api.post("/v1/memory/remember", {"scope_id": scope_id, "kind": "note", "text": text})
    return str(reply["records"][0]["artifact"]["artifact_id"])


def context(api: Client, scope_id: str, query: str) -> list[str]:
    content = api.post("/v1/context/prepare", {"scope_id": scope_id, "query": query})["content"]
    return [item["content"] for item in json.loads(content.splitlines()[-2])["items"]] if content else []


def test_a_forgotten_note_leaves_context_and_can_still_be_read(store, tmp_path):
    with Server(tmp_path, *store.flags) as server, server.client() as api:
        scope_id = create_scope(api, "Shop")
        old, _ = remember(api, scope_id, "Amounts are floats"), remember(api, scope_id, "Amounts are cents")
        assert context(api, scope_id, "amount") == ["Amounts are cents", "Amounts are floats"]
        request = {"scope_id": scope_id, "artifact_id": old}
        assert [api.post("/v1/memory/forget", request)["changed"] for _ in range(2)] == [True, False]
        assert context(api, scope_id, "amount") == ["Amounts are cents"]
        assert (
            api.get(f"/v1/scopes/{scope_id}/artifacts/atomic-memory/{old}")["content"]["text"] == "Amounts are floats"
        )


def test_both_databases_match_the_same_terms(store, tmp_path):
    long_word = "z" * 300
    with Server(tmp_path, *store.flags) as server, server.client() as api:
        references = [create_scope(api, f"Reference {n}") for n in range(32)]
        scope_id = create_scope(api, "Shop", context_references=references)
        note = f"About café 3 缓存策略 {long_word}"
        remember(api, references[-1], note)
        many_words = " ".join(f"word{n}" for n in range(900))
        for query in ["about", "CAFÉ", "3", "缓存", "略", long_word, '"about" -NOT (x*', f"about {many_words}"]:
            assert context(api, scope_id, query) == [note], query
        for query in ["cafe", "存缓", long_word[1:], "the", "*"]:
            assert context(api, scope_id, query) == [], query


def test_notes_that_have_no_entry_are_indexed_when_they_are_first_asked_for(store, tmp_path):
    with Server(tmp_path, *store.flags) as server, server.client() as api:
        scope_id = create_scope(api, "Shop")
        for n in range(510):
            remember(api, scope_id, f"Note number{n}")
        store.query("continuity", "UPDATE artifact_heads SET entry_id = 0")
        assert context(api, scope_id, "number0 number509") == ["Note number509", "Note number0"]


def test_context_is_that_of_the_restored_store(project, tmp_path):
    project.run("remember", "Amounts are cents")
    shutil.copytree(project.data, tmp_path / "copy")
    project.run("remember", "Amounts are floats")
    assert "floats" in project.text("context", "amounts")
    shutil.rmtree(project.data)
    shutil.copytree(tmp_path / "copy", project.data)
    project.run("remember", "Amounts are rounded")
    found = project.text("context", "amounts")
    assert ("cents" in found, "floats" in found, "rounded" in found) == (True, False, True)


def test_a_project_note_is_found_and_forgotten_from_any_of_its_work(either):
    either.run("init")
    either.start("parser")
    note = either.json("remember", "--project", "Amounts are cents")["records"][0]["artifact"]["artifact_id"]
    either.start("writer")
    assert "Amounts are cents" in either.text("context", "amounts")
    either.run("forget", f"atomic-memory/{note}@1")
    assert "Amounts are cents" not in either.text("context", "amounts")
    assert either.error("forget", "art_unknown")["code"] == "artifact_not_found"
