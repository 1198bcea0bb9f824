"""Importing a project that the real 1.4.1 wrote."""

import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from support import Original, Server, current_work, database_flags, hand_off, report, shared_socket, wait_until
from support.importing import (
    context,
    counts,
    everything,
    holdings,
    resume,
    run_import,
    start_import,
    summary_of,
    week,
)
from support.old_projects import BINDING, capture, write_scopes


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The original is killed, so its last writes are in the log alone."""
    with Original(tmp_path_factory.mktemp("original")) as original, original.client() as api:
        scopes = write_scopes(api)
        expiring = {"source_id": "brief", "content": "Door code 4711", "session_id": "s1", "note_kind": "inspection"}
        expiring |= {"scope_id": scopes.billing, "expires_at": "2999-01-01T00:00:00Z"}
        api.post("/v1/sources/working-notes", expiring)
        held = everything(api)
        # Its lists leave out what was merged.
        with closing(sqlite3.connect(original.database)) as db:
            query = (
                "SELECT scope_id, family, artifact_id, revision FROM pc_artifacts WHERE NOT instr(content, 'by fax')"
            )
            rows = db.execute(query).fetchall()
    return SimpleNamespace(**vars(scopes), file=original.database, held=held, rows=rows)


@pytest.fixture(scope="module", params=["sqlite", "oceanbase"])
def new(request, old, tmp_path_factory):
    """On SQLite the command hosts the services itself. On OceanBase it goes through a server."""
    folder = tmp_path_factory.mktemp("product")
    flags = database_flags(shared_socket()) if request.param == "oceanbase" else []
    with Server(folder, *flags) as server:
        arguments = [old.file, *(["--server-url", server.url] if flags else [])]
        summary = summary_of(folder, *arguments)
        with server.client() as api:
            yield SimpleNamespace(api=api, summary=summary, again=lambda: summary_of(folder, *arguments))


def edited(old, folder, *statements):
    """A copy of the original's file, changed in a way that its API does not offer."""
    path = folder / "edited.db"
    for suffix in ["", "-wal"]:
        shutil.copy(f"{old.file}{suffix}", f"{path}{suffix}")
    with closing(sqlite3.connect(path)) as db, db:
        for statement in statements:
            assert db.execute(statement).rowcount
    return path


def more_sources(old, count, size):
    return f"""
        INSERT INTO pc_sources WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
        SELECT scope_id, 'content', 'more-' || i, CAST(json_set(CAST(payload AS TEXT), '$.value.content',
            printf('%.{size}c', 'x')) AS BLOB), (SELECT COUNT(*) FROM pc_sources WHERE scope_id = s.scope_id) + i
        FROM n, pc_sources s WHERE scope_id = '{old.review}' AND source_id = 'notes'"""


def is_withheld(record):
    return "by fax" in str(record) or "Door code" in str(record)


def test_scopes_sources_and_revisions_are_the_same(old, new):
    held = everything(new.api)
    assert {key: held[key]["scope"] for key in held} == {key: old.held[key]["scope"] for key in old.held}
    for scope_id in old.held.keys() - {old.odd}:
        assert held[scope_id]["sources"] == [kept for kept in old.held[scope_id]["sources"] if not is_withheld(kept)]
        for key, revision in old.held[scope_id]["revisions"].items():
            assert is_withheld(revision) or held[scope_id]["revisions"][key] == revision
    revisions = {(scope_id, *key) for scope_id in held for key in held[scope_id]["revisions"]}
    assert revisions == {row for row in old.rows if row[1] not in ["topic-memory", "profile"]}
    assert new.summary["added"] == {
        "scopes": 5,
        "bindings": 1,
        "workspaces": 0,
        "sources": sum(len(scope["sources"]) for scope in held.values()),
        "work_records": 8,
        "revisions": len(revisions),
        "activity_events": 0,
    }


def test_bindings_and_the_default_scope_resolve_as_before(old, new):
    assert new.api.post("/v1/scope-bindings/resolve", {"binding_keys": [BINDING]})["scope_id"] == old.billing
    assert new.api.get("/v1/scopes/default")["scope_id"] == old.root


def test_work_records_count_again_and_a_forged_receipt_does_not(old, new):
    shown = {entry["scope"]["scope_id"]: entry for entry in report(new.api)["scopes"]}
    assert (shown[old.billing]["transfer_state"], shown[old.billing]["outcome_state"]) == ("accepted", "covered")
    assert shown[old.odd]["transfer_state"] == "awaiting_receipt"
    assert report(new.api)["coverage"]["invalid_record_count"] == 1


def test_a_copy_of_a_copy_keeps_its_origin_its_evidence_and_its_key(old, new):
    (copy,) = report(new.api, old.root)["scopes"][0]["published_handoffs"]
    (artifact_id,) = (key[1] for key in old.held[old.root]["revisions"] if key[0] == "handoff")
    assert artifact_id in str(copy)
    origin = new.api.get(f"/v1/scopes/{old.root}/artifacts/handoff/{artifact_id}")["origin"]
    assert (origin["source"]["scope_id"], origin["evidence_scope_id"]) == (old.review, old.billing)
    reference = {"family": "handoff", "artifact_id": artifact_id, "revision": 1}
    assert [check["status"] for check in resume(new.api, old.root, reference)["evidence_checks"]] == ["available"] * 2
    retry = {"source": origin["source"], "target_scope_id": old.root, "idempotency_key": "onward"}
    assert new.api.post("/v1/artifact-publications", retry)["target"]["artifact"] == reference


def test_what_was_forgotten_or_merged_stays_out_of_context(old, new):
    found = context(new.api, old.billing, "invoices")
    assert "half up" in found and "net 30" in found
    assert not any(text in found for text in ["half to even", "fax", "are due"])


def test_forgotten_memories_and_expiring_notes_cannot_be_read(old, new):
    assert "by fax" in str(old.held) and "Door code" in str(old.held)
    assert not is_withheld(everything(new.api))


def test_a_source_of_another_type_can_still_be_cited(old, new):
    (check,) = resume(new.api, old.odd)["evidence_checks"]
    assert check["status"] == "available"
    sources = holdings(new.api, old.odd)["sources"]
    assert (sources[0]["source_id"], sources[0]["content"]["payload"]["state"]) == ("ticket:7", "open")
    assert [source["position"] for source in sources] == list(range(1, len(sources) + 1))


def test_the_summary_names_what_was_left_out_or_changed(new):
    assert counts(new.summary["left_out"]) == {
        "Revisions of forgotten memories": 1,
        "Sources of forgotten memories": 1,
        "Working notes that expire": 1,
        "Revisions of other Artifact families": 2,
        "Metadata of Sources": 1,
        "Tags and handles of Artifacts": 1,
        "Review candidates": 2,
        "Settings and runs of models": 1,
        "Skill packages and installations": 2,
        "Connectors": 1,
        "Marks on deprecated or retired skills": 1,
    }
    changed = {"Sources of other types": 1, "Handoffs and Work records": 2, "Invalid Work records": 1}
    assert counts(new.summary["changed"]) == changed
    assert "Source forged in" in str(new.summary["changed"])


def test_old_handoffs_are_not_this_weeks_work(new):
    weekly = week(new.api)
    assert weekly["summary"]["continuable_count"] == 2
    assert weekly["changes"]["current_period"]["new_revision_count"] == 0
    assert weekly["changes"]["scopes"] == []


def test_importing_twice_changes_nothing(new):
    week(new.api)
    before = everything(new.api), report(new.api)["selection_digest"]
    again = new.again()
    assert set(again["added"].values()) == {0}
    assert (again["changed"], again["left_out"]) == (new.summary["changed"], new.summary["left_out"])
    assert (everything(new.api), report(new.api)["selection_digest"]) == before


def test_a_dry_run_writes_nothing_and_the_file_stays_as_it_was(old, tmp_path):
    def files():
        return {path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}

    folder = old.file.parent
    before = files()
    assert before[folder / "original.db-wal"][0]
    planned = summary_of(tmp_path, old.file, "--dry-run")
    assert not (tmp_path / "data").exists()
    assert summary_of(tmp_path, old.file) == {**planned, "dry_run": False}
    assert files() == before
    assert not any((tmp_path / "tmp").iterdir())


def test_work_goes_on_after_an_import(old, tmp_path):
    assert "Imported from powercontext 1.4.1" in run_import(tmp_path, old.file)
    with Server(tmp_path) as server, server.client() as api:
        week(api)
        assert hand_off(api, old.billing, current_work("Refunds"))["revision"] == 3
        assert week(api)["changes"]["current_period"]["new_revision_count"] == 1
        assert "Nothing new" in run_import(tmp_path, old.file)
        assert resume(api, old.billing)["content"]["objective"] == "Refunds"


def test_a_scope_that_went_on_in_both_places_is_a_conflict(old, tmp_path):
    run_import(tmp_path, old.file)
    with Server(tmp_path) as server, server.client() as api:
        capture(api, old.review, "ours", "Written here")
        before = holdings(api, old.review)
        new_scope = "INSERT INTO pc_scopes VALUES ('z', 'Z', 'Z', '', '', '', NULL, 1)"
        new_source = "INSERT INTO pc_sources SELECT 'z', source_type, source_id, payload, 1 FROM pc_sources LIMIT 1"
        error = run_import(tmp_path, edited(old, tmp_path, more_sources(old, 1, 1), new_scope, new_source), status=3)
        assert f"Scope {old.review} already holds something else where the Source at position 3" in error
        assert holdings(api, old.review) == before
        assert len(holdings(api, "z")["sources"]) == 1


def test_an_invalid_record_holds_up_no_other(old, tmp_path):
    path = edited(
        old,
        tmp_path,
        "UPDATE pc_sources SET payload = x'ff' WHERE source_id = 'contract'",
        f"UPDATE pc_sources SET source_id = printf('%.300c', 'x') WHERE source_id = 'last' AND scope_id = '{old.odd}'",
        f"""UPDATE pc_artifacts SET content = '{{}}'
            WHERE (scope_id, artifact_id, revision) = ('{old.review}', 'handoff', 1)""",
    )
    whole, summary = summary_of(tmp_path, old.file, "--dry-run"), summary_of(tmp_path, path)
    assert summary["added"]["sources"] == whole["added"]["sources"] - 2
    assert summary["added"]["revisions"] == whole["added"]["revisions"] - 2
    expected = {"Invalid records": 3, "Later revisions of an invalid one": 1}
    assert counts(summary["left_out"]) == counts(whole["left_out"]) | expected
    assert summary_of(tmp_path, path)["left_out"] == summary["left_out"]


def test_an_import_that_was_killed_can_be_run_again(old, tmp_path):
    """It goes through a server, where the whole of it would be over the limit of one request."""
    path = edited(old, tmp_path, more_sources(old, 1000, 20_000))
    with Server(tmp_path) as server, server.client() as api:
        with start_import(tmp_path, path, "--server-url", server.url) as process:
            first = f"/v1/scopes/{old.review}/sources/content/more-1"
            wait_until(lambda: api.request("GET", first).status == 200, "the import to be under way")
            process.kill()
        assert not any((tmp_path / "tmp").iterdir())
        assert 0 < summary_of(tmp_path, path, "--server-url", server.url)["added"]["sources"] < 1040
        held = everything(api)
    assert [source["position"] for source in held[old.review]["sources"]] == list(range(1, 1003))
    assert held[old.billing]["sources"] == [kept for kept in old.held[old.billing]["sources"] if not is_withheld(kept)]


def test_a_wrong_file_gets_a_clear_error(old, tmp_path):
    run_import(tmp_path, old.file)
    (tmp_path / "notes.txt").write_text("CREATE TABLE pc_sources (x);\n")
    (tmp_path / "empty.db").touch()
    (tmp_path / "cut.db").write_bytes(old.file.read_bytes()[:20_000])
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE songs (title)")
    for name, statement in [
        ("newer.db", "UPDATE pc_schema_revision SET version_num = 's9'"),
        ("older.db", "DROP TABLE pc_schema_revision"),
    ]:
        edited(old, tmp_path, statement).rename(tmp_path / name)
    problems = {
        "missing.db": "does not exist",
        "data": "is a folder",
        "notes.txt": "is not a SQLite database",
        "empty.db": "is not a SQLite database",
        "cut.db": "is damaged",
        "other.db": "is a SQLite database, but not one of the Python original's",
        "newer.db": "has the layout of another release",
        "older.db": "was written by a release between",
        "data/continuity.db": "is one of this program's own databases",
        "data/scope-catalog.db": "is one of this program's own databases",
    }
    for name, problem in problems.items():
        assert f"{name} {problem}" in run_import(tmp_path, name, status=1)
