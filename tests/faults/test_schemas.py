"""Releases side by side: schemas and replies that have grown, and migrations that were cut off or changed."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from faults.link import Link
from python.machine import ACCEPT, LATELY
from python.test_releases import as_known
from support import STORES, Server, shared_socket, wait_until
from support.databases import OceanBaseStore, SqliteStore

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["sqlite", "oceanbase"])
def store(request, machine):
    return SqliteStore(machine.data) if request.param == "sqlite" else OceanBaseStore(shared_socket())


def the_whole_loop(repo):
    repo.run("init")
    docs, scope_id = repo.start("docs"), repo.start("parser")
    repo.run("contract", "--objective", "Fix the parser", "--done-when", "The tests pass")
    repo.run("remember", "Amounts are integers")
    repo.commit("Handle quotes")
    assert repo.hand_off()["revision"] == 1
    assert repo.json("resume")["content"]["objective"] == "Fix the parser"
    repo.run("ack", "accepted", "--revision", "1", *ACCEPT)
    repo.run("outcome", "succeeded", "--summary", "Escapes work")
    repo.run("publish", "--to", docs)
    assert "integers" in repo.text("context", "amounts")
    entry = repo.reported(scope_id, *LATELY)
    assert (entry["receipt"]["receiver"], entry["activity_count"]) == ("receiver", 1)
    assert "Fix the parser" in repo.text("report", "show")


def record_a_later_migration(store, service, only_adds):
    store.query(service, f"INSERT INTO schema_migrations (version, name) VALUES (99, '{service}')")
    store.query(service, f"INSERT INTO schema_details (version, checksum, only_adds) VALUES (99, 'x', {only_adds})")


def test_the_loop_works_on_a_later_schema_that_adds_a_column_to_every_table(store, repo, tmp_path):
    repo.run("server", "migrate", *store.flags)
    for service in STORES:
        for table in store.tables(service):
            store.query(service, f"ALTER TABLE {table} ADD COLUMN added_later BIGINT NOT NULL DEFAULT 7")
        record_a_later_migration(store, service, only_adds=1)
    with Server(tmp_path / "server", *store.flags) as server:
        the_whole_loop(repo.using(POWERCONTEXT_SERVER_URL=server.url))


def test_a_later_schema_that_changes_more_and_an_edited_migration_are_refused(store, machine):
    migrate = ["server", "migrate", *store.flags]
    machine.run(*migrate)
    record_a_later_migration(store, "continuity", only_adds=0)
    assert "version 99, from a newer release" in machine.error(*migrate)["message"]
    store.query("scope-catalog", "UPDATE schema_details SET checksum = 'edited' WHERE version = 2")
    assert "Migration 2 of the scope-catalog database is not the one" in machine.error(*migrate)["message"]


def grown(value):
    """The same reply from a later release. An envelope stays as it is, since it returns in requests."""
    if isinstance(value, list):
        return [grown(item) for item in value]
    if isinstance(value, dict):
        kept = {key: item if key == "exact_selection" else grown(item) for key, item in value.items()}
        return {"added_later": {"a": [1]}, **kept}
    return value


@contextmanager
def adding_a_field_to_replies(server):
    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with server.client() as api:
                reply = api.request(self.command, self.path, body)
            kind = reply.header("Content-Type") or ""
            content = json.dumps(grown(reply.json)).encode() if "json" in kind else reply.body
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                if name not in {b"content-length", b"transfer-encoding"}:
                    self.send_header(name.decode(), value.decode().strip())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_the_loop_works_against_a_server_that_adds_a_field_to_every_object_of_its_replies(repo, tmp_path):
    with Server(tmp_path / "server") as server, adding_a_field_to_replies(server) as url:
        repo = repo.using(POWERCONTEXT_SERVER_URL=url)
        the_whole_loop(repo)
        assert repo.error("--scope", "scp_absent", "resume")["code"] == "scope_not_found"


def versions(store):
    return {service: store.query(service, "SELECT MAX(version) FROM schema_migrations")[0][0] for service in STORES}


def assert_resumes_whole(store, release, folder):
    with Server(folder, *store.flags) as server, server.client() as api:
        for read in json.loads((release / "reads.json").read_text()):
            reply = api.request(read["method"], read["path"], read["body"]).ok().json
            assert as_known(reply, read["reply"]) == read["reply"], read["path"]
    assert min(versions(store).values()) > 1


def test_a_second_migration_that_fails_at_its_end_on_sqlite_resumes(machine, tmp_path):
    store = SqliteStore(shutil.copytree(FIXTURES / "0.1.0" / "data", machine.data))
    for service in STORES:
        store.query(service, "CREATE TRIGGER cut BEFORE INSERT ON schema_migrations BEGIN SELECT RAISE(FAIL, ''); END")
        machine.run("server", "migrate", "--service", service, status=1)
        store.query(service, "DROP TRIGGER cut")
    assert set(versions(store).values()) == {1}
    assert_resumes_whole(store, FIXTURES / "0.1.0", tmp_path / "server")


def test_a_second_migration_that_is_killed_on_oceanbase_resumes(machine, tmp_path):
    store = OceanBaseStore(shared_socket())
    store.load(FIXTURES / "0.1.0-oceanbase" / "dump")
    # In the middle of the schema changes, which OceanBase commits one by one, and then after the last of them.
    cuts = [("scope-catalog", b"ALTER TABLE"), ("continuity", b"ALTER TABLE")]
    for service, words in cuts + [(service, b"INTO schema_migrations") for service in STORES]:
        with Link(store.socket) as link:
            link.stall_at(words)
            url = link.reroute(store.urls[service])
            with machine.spawn("server", "migrate", "--service", service, "--database-url", url) as child:
                wait_until(lambda: link.is_stalled or child.poll() is not None, "the cut", 180)  # noqa: B023
                child.kill()
            assert link.is_stalled
    assert set(versions(store).values()) == {1}
    assert_resumes_whole(store, FIXTURES / "0.1.0-oceanbase", tmp_path / "server")
