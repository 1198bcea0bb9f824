"""SQLite files that go missing, are damaged, are restored under running processes, or fill their disk."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from python.agent import over_stdio
from python.machine import contents
from support import STORES, Server, Split, create_scope, current_work, hand_off, report, wait_until
from support.databases import SqliteStore

WORK = {"objective": "Fix the parser", "next_action": "Handle escapes"}


@pytest.fixture
def used(project):
    """A project with a Handoff and a report, so that all four files exist."""
    project.hand_off(state="First")
    project.run("report", "show")
    return project


def state(project):
    return project.json("resume")["content"]["state"][0]["text"]


@pytest.mark.parametrize("service", ["continuity", "scope-catalog"])
@pytest.mark.parametrize("loss", ["deleted", "emptied", "foreign", "garbled"])
def test_a_lost_database_is_named_and_a_restore_mends_it(used, tmp_path, service, loss):
    used.run("backup", tmp_path / "backup")
    file = used.data / f"{service}.db"
    if loss == "deleted":
        file.unlink()
    elif loss == "foreign":
        other = used.beside("other").repository().using(POWERCONTEXT_HOME=str(tmp_path / "other"))
        other.run("init")
        other.hand_off()
        shutil.copy(other.data / file.name, file)
    else:
        file.write_bytes(b"" if loss == "emptied" else b"not a database\n" * 1000)

    # Another store's catalog does not know this checkout, so `resume` would stop before it met a second database.
    read = ["report", "show", "--all"] if (loss, service) == ("foreign", "scope-catalog") else ["resume"]
    for command in [read, ["backup", tmp_path / "copy"]]:
        error = used.error(*command)
        assert error["code"] == "store_damaged", error
        assert service in error["message"] and "try again" not in error["message"].lower()
    assert not used.json("doctor", status=1)["ok"]
    assert not list((tmp_path / "copy").iterdir())
    with pytest.raises(RuntimeError, match=service):
        Server(tmp_path / "server", "--home", used.data).start()

    used.run("restore", tmp_path / "backup")
    assert state(used) == "First"


def test_a_lost_report_database_fails_reports_alone_until_it_is_given_up(used):
    (used.data / "activity-ingest.db").unlink()
    assert used.hand_off(state="Second")["revision"] == 2
    assert state(used) == "Second"
    assert "activity-ingest.db" in used.error("report", "show")["message"]
    used.run("server", "migrate", "--forget-database", "activity-ingest")
    assert used.json("report", "show")["scopes"][0]["revision_count"] == 2


def test_handoff_read_rebuilds_its_own_database(used):
    used.run("report", "activity", "sync")
    (used.data / "handoff-read.db").unlink()
    used.run("report", "activity", "sync")
    assert used.json("report", "show")["scopes"][0]["revision_count"] == 1


def test_commands_that_start_at_once_on_a_new_folder_make_one_store(machine):
    for attempt in range(3):
        fresh = machine.using(POWERCONTEXT_HOME=str(machine.path / str(attempt)))
        for child in [fresh.spawn("report", "show", "--all") for _ in range(6)]:
            assert child.communicate()[1] == b"" and child.returncode == 0


@pytest.mark.parametrize("processes", [1, 6])
def test_running_services_show_the_restored_state_when_old_numbers_are_used_again(machine, tmp_path, processes):
    env = {"POWERCONTEXT_HOME": str(machine.data)}
    deployment = Server(tmp_path, env=env) if processes == 1 else Split(tmp_path, {}, env=env)
    with deployment, deployment.client() as api:
        scope_id = create_scope(api, "Kept")
        hand_off(api, scope_id, current_work("Kept"))
        machine.run("backup", tmp_path / "backup")
        lost = create_scope(api, "Rolled back")
        hand_off(api, scope_id, current_work("Rolled back"))
        assert "Rolled back" in str(report(api, include_history=True))

        machine.run("restore", tmp_path / "backup")
        new = create_scope(api, "New")
        assert hand_off(api, scope_id, current_work("After"))["revision"] == 2
        hand_off(api, new, current_work("New"))
        found = report(api, include_history=True)
        assert "Rolled back" not in str(found)
        assert {entry["content"]["objective"] for entry in found["scopes"] if entry["content"]} == {"After", "New"}
        assert api.request("GET", f"/v1/scopes/{lost}").code == "scope_not_found"


@pytest.mark.anyio
async def test_no_write_is_acknowledged_into_a_folder_that_was_replaced_or_deleted(used, tmp_path):
    used.run("backup", tmp_path / "backup")
    async with over_stdio(used) as agent:
        await agent.text("handoff", **WORK, state=["Rolled back"], after=1)
        shutil.rmtree(used.data)
        shutil.copytree(tmp_path / "backup", used.data)
        await agent.text("handoff", **WORK, state=["After"], after=1)
        assert (used.json("resume")["revision"], state(used)) == (2, "After")

        shutil.rmtree(used.data)
        assert (await agent.error("handoff", **WORK, state=["Nowhere"]))["code"] == "scope_not_found"


def test_mcp_leaves_no_log_behind_on_sigterm(used):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    call = {"name": "handoff", "arguments": {**WORK, "state": ["Second"], "after": 1}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with used.spawn("mcp") as child:
        child.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages).encode())
        child.stdin.flush()
        wait_until(lambda: json.loads(child.stdout.readline()).get("id") == 2, "the Handoff")
        assert list(used.data.glob("*-wal"))
        child.terminate()
        child.wait(60)
    assert not list(used.data.glob("*-wal"))
    assert state(used) == "Second"


def test_restore_sets_aside_the_files_and_the_logs_of_a_killed_process(used, tmp_path):
    used.run("backup", tmp_path / "backup")
    with Server(tmp_path / "server", "--home", used.data) as server:
        used.using(POWERCONTEXT_SERVER_URL=server.url).hand_off("--after", "1", state="Second")
    assert list(used.data.glob("*-wal"))
    aside = used.json("restore", tmp_path / "backup")["replaced_folder"]
    assert state(used) == "First"
    assert state(used.using(POWERCONTEXT_HOME=aside)) == "Second"


def test_restore_refuses_a_backup_that_is_not_whole_and_changes_nothing(used, tmp_path):
    used.run("backup", tmp_path / "backup")
    (tmp_path / "backup" / "continuity.db").unlink()
    before = contents(used.data)
    assert "continuity.db" in used.error("restore", tmp_path / "backup")["message"]
    assert "no databases" in used.error("restore", tmp_path / "absent")["message"]
    assert contents(used.data) == before


def test_backup_copies_an_earlier_releases_files_without_migrating_them(machine, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "0.1.0" / "data", machine.data)
    before = contents(machine.data)
    machine.run("backup", tmp_path / "backup")
    assert contents(machine.data) == before
    for service in STORES:
        assert SqliteStore(tmp_path / "backup").query(service, "SELECT version FROM schema_migrations") == [(1,)]


def test_damage_inside_a_file_is_named(used, tmp_path):
    file = used.data / "continuity.db"
    with closing(sqlite3.connect(file)) as database:
        ((page,),) = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'revisions'")
        ((size,),) = database.execute("PRAGMA page_size")
    with file.open("r+b") as opened:
        opened.seek((page - 1) * size)
        opened.write(b"\xff" * size)
    for command in [["resume"], ["backup", tmp_path / "copy"]]:
        error = used.error(*command)
        assert error["code"] == "store_damaged" and "continuity.db is damaged" in error["message"]


@contextmanager
def on_a_small_disk(repo):
    """Mounts 8 MiB on the data folder, in a namespace of its own. Also yields a file's path on that disk."""
    repo.data.mkdir()
    script = 'mount -t tmpfs -o size=8m,mode=700 small "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, repo.data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "this test needs user namespaces"
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield replace(repo, prefix=[*enter, f"--wd={repo.path}"]), Path(f"/proc/{holder.pid}/root{repo.data}/filler")


def test_a_full_disk_is_named_and_nothing_is_lost(repo, tmp_path):
    with on_a_small_disk(repo) as (project, filler):
        project.run("init")
        project.hand_off(state="First")
        with suppress(OSError):
            filler.write_bytes(bytes(8 << 20))

        handoff = ["handoff", "--objective", "Fix the parser", "--state", "Second"]
        for command in [["resume"], handoff, ["backup", tmp_path / "copy"], ["backup", project.data / "copy"]]:
            message = project.error(*command)["message"]
            assert "is full" in message or "No space left" in message, message

        filler.unlink()
        assert state(project) == "First"
        assert project.hand_off(state="Second")["revision"] == 2
