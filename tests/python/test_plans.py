"""OceanBase plans a statement while its tables are small and keeps the plan as they grow, so none may scan a table."""

import socket

import pymysql

from support import Engine, Server, create_scope, current_work, database_flags, hand_off, report, unique
from support.work import CONTINUE, record_event

from .machine import ACCEPT

PLANS = """
    SELECT statement, table_scan FROM oceanbase.V$OB_PLAN_CACHE_PLAN_STAT
    WHERE db_id > 500000 AND statement NOT LIKE '%DBMS_STATS%' AND statement NOT LIKE '%schema_migrations%'
"""
TABLES = """
    SELECT table_name FROM information_schema.tables
    WHERE table_schema REGEXP '^t[0-9a-f]+_' AND table_name <> 'schema_migrations'
"""
SECRET = "whsec_" + "A" * 32
WHOLE_BY_DESIGN = {
    "SELECT began_at FROM sweeps",
    "SELECT default_scope_id FROM catalog",
    "SELECT server_id FROM catalog",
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
    for listing in ["sources", "artifacts/handoff"]:
        api.request("GET", f"/v1/scopes/{target}/{listing}").ok()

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


def test_every_lookup_on_oceanbase_uses_an_index(repo, tmp_path):
    with (
        Engine() as engine,
        pymysql.connect(unix_socket=str(engine.socket), user="root") as database,
        socket.create_server(("127.0.0.1", 0)) as webhooks,
    ):
        cursor = database.cursor()
        cursor.execute("ALTER SYSTEM SET plan_cache_evict_interval = '1h'")
        flags = [f"--webhook-url=http://127.0.0.1:{webhooks.getsockname()[1]}", f"--webhook-secret={SECRET}"]
        flags += ["--sweep-interval=1", *database_flags(engine.socket)]
        with Server(tmp_path, *flags, token="operator") as server, server.client() as api:
            use_the_first_release_s_operations(api)
            operator = repo.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
            work_as_a_team(operator)
            api.post("/v1/scopes/find", {"query": "parser"})
            webhooks.settimeout(60)
            webhooks.accept()[0].close()
            cursor.execute(PLANS)
            plans = cursor.fetchall()
        cursor.execute(TABLES)
        tables = {name for (name,) in cursor.fetchall()}

    assert tables
    assert tables - {word for statement, _ in plans for word in statement.split()} == set()
    assert {" ".join(statement.split()) for statement, scans in plans if scans} - WHOLE_BY_DESIGN == set()
