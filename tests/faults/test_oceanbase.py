"""OceanBase's engine at its default limits: logins, prepared statements and abandoned locks."""

import random

import pymysql
import pytest

from faults.link import Link
from support import (
    Server,
    create_scope,
    current_work,
    hand_off,
    report,
    shared_socket,
    unique,
    wait_until,
)
from support.databases import OceanBaseStore, administrator

PASSWORD = "s3cret#w0rd@/x"
REPORTS = "/v1/handoff-reports"


def create_user(cursor, user):
    """The engine refuses this now and then while any schema changes, even in another database."""

    def created():
        try:
            cursor.execute("CREATE USER IF NOT EXISTS %s IDENTIFIED BY %s", (user, PASSWORD))
        except pymysql.OperationalError as error:
            if error.args[0] != pymysql.constants.ER.CANNOT_USER:
                raise
            return False
        return True

    wait_until(created, "the user to be created")


def test_a_user_connects_is_told_what_to_create_and_never_sees_the_password_logged(tmp_path):
    name = f"u{unique()}"
    # The single-node engine has no tenants, so this whole login is the user's name.
    user = f"{name}@sys#cluster"

    def catalog(password):
        url = f"mysql://{user}:{password}@localhost/{name}?socket={shared_socket()}"
        flags = ["--service", "scope-catalog", "--log-level", "debug"]
        return Server(tmp_path, *flags, env={"POWERCONTEXT_DATABASE_URL": url})

    no_database, wrong_password, allowed = catalog(PASSWORD), catalog(f"{PASSWORD}!"), catalog(PASSWORD)
    with administrator(shared_socket()) as cursor:
        create_user(cursor, user)
        with pytest.raises(RuntimeError, match=f"CREATE DATABASE IF NOT EXISTS `{name}`"):
            no_database.start()
        cursor.execute(f"CREATE DATABASE {name}")
        cursor.execute(f"GRANT ALL ON {name}.* TO %s", (user,))
    with pytest.raises(RuntimeError, match="Access denied"):
        wrong_password.start()
    with allowed:
        pass
    for server in [no_database, wrong_password, allowed]:
        assert "s3cret" not in server.log() and "w0rd" not in server.log()


def test_a_thousand_mixed_operations_of_varied_sizes_meet_no_limit_of_the_engine(tmp_path):
    chance = random.Random(82)
    with Server(tmp_path, *OceanBaseStore(shared_socket()).flags) as server, server.client() as api:
        root = create_scope(api, "Root")
        scope_ids = [root]
        key = {"scope_id": root, "kind": "git", "instance_id": "one"}
        adapter = api.post(f"{REPORTS}/adapters/authorize", {"adapter": key, "authorized": True})

        def some_scopes():
            return chance.sample(scope_ids, chance.randint(1, len(scope_ids)))

        def sync():
            nonlocal adapter
            commits = [
                {"sha": unique().ljust(40, "0"), "subject": unique(), "authored_at": "2026-03-01T00:00:00Z"}
                for _ in range(chance.randint(1, 40))
            ]
            batch = {"adapter": key, "expected_version": adapter["version"], "commits": commits}
            reply = api.post(f"{REPORTS}/activities/record-batch", batch)
            assert reply["recorded"] == len(commits)
            adapter = reply["adapter"]

        def hand_off_somewhere():
            state = [unique() for _ in range(chance.randint(1, 20))]
            hand_off(api, chance.choice(scope_ids), current_work("Go on", *state))

        def remember():
            words = " ".join(unique() for _ in range(chance.randint(1, 20)))
            api.post("/v1/memory/remember", {"scope_id": root, "kind": "fact", "text": words})
            assert api.post("/v1/context/prepare", {"scope_id": root, "query": words})["content"]

        operations = [
            sync,
            hand_off_somewhere,
            remember,
            lambda: scope_ids.append(create_scope(api, "Part", parent_scope_id=root)),
            lambda: api.post("/v1/statistics", {"selection": {"mode": "exact", "scope_ids": some_scopes()}}),
            lambda: report(api, *some_scopes()[:40], include_history=True),
            lambda: api.get(f"/v1/scopes/{chance.choice(scope_ids)}/sources?limit={chance.randint(1, 100)}"),
            lambda: api.post(f"{REPORTS}/activities/list", {"scope_id": root, "limit": chance.randint(1, 100)}),
            lambda: api.post(f"{REPORTS}/activities/sync", {}),
        ]
        for operation in chance.choices(operations, k=1000):
            operation()
    # A retry inside the server would hide a refusal from the client, but not from the log.
    assert "OceanBase error" not in server.log()


def test_the_lock_of_a_replica_that_vanishes_with_its_socket_open_is_released(tmp_path):
    url = OceanBaseStore(shared_socket()).urls["scope-catalog"]
    flags = ["--no-reports", "--request-timeout", "3"]
    scope = {"title": "Unfinished", "summary": "Unfinished", "idempotency_key": unique()}
    with (
        Link(shared_socket()) as link,
        Server(tmp_path, *flags, "--scope-catalog-database-url", url) as survivor,
        Server(tmp_path, *flags, "--scope-catalog-database-url", link.reroute(url)) as vanishing,
        vanishing.client() as doomed,
        survivor.client() as api,
    ):
        create_scope(doomed, "Before")
        link.stall_at(b"COMMIT")
        doomed.write(doomed.message("POST", "/v1/scopes", scope))
        wait_until(lambda: link.is_stalled, "the transaction to hold its lock")
        vanishing.freeze()

        later = {**scope, "title": "After", "idempotency_key": unique()}
        wait_until(lambda: api.request("POST", "/v1/scopes", later).status == 201, "the lock to be released")
        assert {item["title"] for item in api.get("/v1/scopes")["items"]} == {"Before", "After"}
