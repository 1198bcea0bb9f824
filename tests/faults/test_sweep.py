"""The sweep follows continuity's changes, and mends its own database when that does not fit continuity's."""

import shutil

import pytest

from support import Server, create_scope, current_work, hand_off
from support.databases import SqliteStore


def known(server):
    with server.client() as api:
        api.post("/v1/handoff-reports/activities/sync", {})
        items = api.post("/v1/handoff-reports/scopes/list-known", {})["items"]
    return {item["scope_id"]: item["revision"] for item in items}


def commit(server, scope_id=None):
    with server.client() as api:
        scope_id = scope_id or create_scope(api, "Work")
        hand_off(api, scope_id, current_work(f"Step {server.port}"))
    return scope_id


def age_every_head(server):
    """Puts all changes far behind the sweep's overlap."""
    SqliteStore(server.home).query("continuity", "UPDATE scope_heads SET changed_at = changed_at - 3600000000")


def put_in_place(source, home, service):
    for file in home.glob(f"{service}.db*"):
        file.unlink()
    for file in source.glob(f"{service}.db*"):
        shutil.copy(file, home)


def test_a_sweep_reads_only_what_changed_until_a_full_pass_is_due(tmp_path):
    with Server(tmp_path) as server:
        assert known(server) == {}
        unseen = commit(server)
        age_every_head(server)
        seen = commit(server)
        assert known(server) == {seen: 1}
        store = SqliteStore(server.home)
        store.query("handoff-read", "UPDATE followers SET full_pass_at = 1")
        assert known(server) == {seen: 1, unseen: 1}
        sighted = store.query("activity-ingest", "SELECT revision FROM observations WHERE time_basis = 3")
        assert sighted == [], "a stamped revision needs no first sighting"


@pytest.mark.parametrize("replacement", ["none", "another store's"])
def test_a_missing_or_foreign_database_is_rebuilt(tmp_path, replacement):
    with Server(tmp_path / "own") as server:
        scope_id = commit(server)
        age_every_head(server)
        known(server)
    other = Server(tmp_path / "other")
    if replacement != "none":
        with other:
            commit(other)
            known(other)
    put_in_place(other.home, server.home, "handoff-read")
    with server:
        assert known(server) == {scope_id: 1}


def test_the_sweep_forgets_what_a_restore_took_away(tmp_path):
    with Server(tmp_path) as server:
        kept = commit(server)
        age_every_head(server)
    backup = shutil.copytree(server.home, tmp_path / "backup")
    with Server(tmp_path) as server:
        commit(server, kept)
        lost = commit(server)
        assert known(server) == {kept: 2, lost: 1}
    put_in_place(backup, server.home, "continuity")
    with server:
        assert known(server) == {kept: 1}
