"""OceanBase plans a statement while its tables are small and keeps the plan as they grow, so none may scan a table."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pymysql

from support import Engine, Server, create_scope, current_work, database_flags, hand_off, report, unique
from support.databases import administrator
from support.work import CONTINUE, record_event

from .machine import ACCEPT

PLANS = """
    SELECT statement, table_scan FROM oceanbase.V$OB_PLAN_CACHE_PLAN_STAT
    WHERE db_id > 500000 AND statement NOT LIKE '%DBMS_STATS%' AND statement NOT LIKE '%schema_migrations%'
        AND statement NOT LIKE '%information_schema%'
"""
TABLES = """
    SELECT table_name FROM information_schema.tables
    WHERE table_schema REGEXP '^t[0-9a-f]+_' AND table_name NOT IN ('schema_migrations', 'schema_details')
"""
SECRET = "whsec_" + "A" * 32
WHOLE_BY_DESIGN = {
    "SELECT began_at FROM sweeps",
    "SELECT default_scope_id FROM catalog",
    "SELECT server_id FROM catalog",
    # A process loads the catalog once.
    "SELECT /*+ ORDERED USE_NL(r) */ r.body, r.nonce FROM scopes s "
    "CROSS JOIN scope_revisions r ON r.revision = s.revision",
    # These read backwards from the end of a key, and stop at the first row that they want.
    "SELECT event_number, nonce FROM audit_events ORDER BY event_number DESC LIMIT 1",
    "SELECT nonce FROM scope_revisions ORDER BY revision DESC LIMIT 1",
    "SELECT revision, nonce FROM scope_revisions ORDER BY revision DESC LIMIT 1",
    # These read a row for each checkout: to find a new clone's project, and to name the repositories.
    "SELECT body FROM workspaces",
    "SELECT /*+ ORDERED USE_NL(t) */ DISTINCT t.owner_id FROM (SELECT DISTINCT scope_id FROM adapters) r "
    "CROSS JOIN shipped_commits t ON t.scope_id = r.scope_id AND t.committed_at >= ? AND t.committed_at < ?",
}


def use_the_first_release_s_operations(api):
    origin, target = create_scope(api, "Origin"), create_scope(api, "Target")
    key = {"integration": "test", "kind": "session", "external_id": "one"}
    api.request("PUT", "/v1/scope-bindings", {"key": key, "scope_id": origin}).ok()
    api.post("/v1/scope-bindings/resolve", {"binding_keys": [key]})
    unknown = api.request("POST", "/v1/handoff-reports/workspace-bindings/get", {"workspace_instance_id": "none"})
    assert unknown.code == "workspace_not_bound"

    first = hand_off(api, origin, current_work("First"))
    verified = {"text": "Seen", "basis": "verified", "evidence": [{"kind": "artifact", "artifact_ref": first}]}
    second = hand_off(api, origin, {**current_work("Second"), "state": [verified]})
    api.post(CONTINUE, {"scope_id": origin, "selection": "exact", "revision": second})
    source = {"scope_id": origin, "artifact": second}
    api.post("/v1/artifact-publications", {"source": source, "target_scope_id": target, "idempotency_key": unique()})
    api.post("/v1/memory/remember", {"scope_id": origin, "kind": "fact", "text": "Quotes work"})
    api.post("/v1/context/prepare", {"scope_id": origin, "query": "quotes"})
    api.post("/v1/search", {"query": "quotes"})
    api.post("/v1/candidates/list", {"scope_id": origin})
    api.post("/v1/context/bootstrap/receipts", {"scope_id": origin, "receipt_id": "bcr_1", "outcome": "failed"})
    for listing in ["sources", "artifacts/handoff"]:
        api.request("GET", f"/v1/scopes/{target}/{listing}").ok()

    # Only a revision with no stamp, such as an imported one, has observations.
    imported = api.get(f"/v1/scopes/{origin}/artifacts/handoff/handoff/revisions/1")
    artifact = {**first, "content": imported["content"]}
    api.post("/v1/import/records", {"scope_id": create_scope(api, "Imported"), "revisions": [{"artifact": artifact}]})

    record_event(api, origin)
    api.post("/v1/handoff-reports/activities/sync", {})
    api.post("/v1/handoff-reports/activities/list", {"scope_id": origin})
    api.post("/v1/handoff-reports/continuity/get", {"scope_id": origin})
    api.post("/v1/statistics", {"selection": {"mode": "all"}})
    report(api, include_history=True)


def work_as_a_team(operator):
    """The loop, Git, reports and access, as the CLI uses them."""
    operator.run("init")
    token = operator.json("user", "add", "receiver")["token"]
    operator.run("grant", "receiver", "contributor")
    receiver = operator.using(POWERCONTEXT_TOKEN=token)
    operator.start("parser")
    operator.run("contract", "--objective", "Fix the parser", "--done-when", "The tests pass")
    operator.commit("Handle quotes")
    operator.run("report", "activity", "sync")
    operator.commit("Handle all quotes", "--amend")
    operator.hand_off("--to", "receiver")
    receiver.run("inbox")
    receiver.run("ack", "needs-clarification", "--revision", "1", "--message", "Which dialect?")
    operator.run("answer", "RFC 4180")
    receiver.run("ack", "accepted", "--revision", "2", *ACCEPT)
    receiver.run("outcome", "succeeded", "--summary", "Escapes work")
    for words in ["resume", "status", "context quotes", "report weekly --brief", "report weekly"]:
        receiver.run(*words.split())
    operator.run("done")
    operator.run("audit")


def use_the_rest(api):
    scope_id = api.post("/v1/scopes/find", {"query": "parser"})["items"][0]["scope"]["scope_id"]
    binding = {"subject": {"type": "user", "id": "receiver"}, "resource": {"type": "scope", "scope_id": scope_id}}
    api.post("/v1/access/bindings/create", {**binding, "role": "scope.viewer", "idempotency_key": unique()})
    api.request("POST", "/v1/moves/get", {"scope_id": create_scope(api, "Staying")})


@contextmanager
def collecting_plans(engine):
    """Reads the plan cache all along, because the engine keeps fewer plans than the product has statements."""
    plans, over = set(), threading.Event()

    def collect():
        with administrator(engine.socket) as cursor:
            is_last = False
            while not is_last:
                is_last = over.wait(0.1)
                cursor.execute(PLANS)
                plans.update(cursor.fetchall())

    with ThreadPoolExecutor(1) as pool:
        collector = pool.submit(collect)
        try:
            yield plans
        finally:
            over.set()
    collector.result()


def test_every_lookup_on_oceanbase_uses_an_index(repo, tmp_path):
    with (
        Engine() as engine,
        pymysql.connect(unix_socket=str(engine.socket), user="root") as database,
        socket.create_server(("127.0.0.1", 0)) as webhooks,
    ):
        cursor = database.cursor()
        cursor.execute("ALTER SYSTEM SET plan_cache_evict_interval = '1h'")
        cursor.execute("SET GLOBAL ob_plan_cache_percentage = 40")
        databases = database_flags(engine.socket)
        # A migration may read whole tables.
        repo.run("server", "migrate", *databases)
        cursor.execute("ALTER SYSTEM FLUSH PLAN CACHE")
        flags = [f"--webhook-url=http://127.0.0.1:{webhooks.getsockname()[1]}", f"--webhook-secret={SECRET}"]
        flags += ["--sweep-interval=1", *databases]
        with (
            Server(tmp_path, *flags, token="operator") as server,
            server.client() as api,
            collecting_plans(engine) as plans,
        ):
            use_the_first_release_s_operations(api)
            operator = repo.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
            work_as_a_team(operator)
            use_the_rest(api)
            webhooks.settimeout(60)
            webhooks.accept()[0].close()
        cursor.execute(TABLES)
        tables = {name for (name,) in cursor.fetchall()}

    assert tables
    assert tables - {word for statement, _ in plans for word in statement.split()} == set()
    assert {" ".join(statement.split()) for statement, scans in plans if scans} - WHOLE_BY_DESIGN == set()
