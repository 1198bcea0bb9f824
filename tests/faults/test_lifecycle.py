"""Draining, replicas that come and go, and restoring a backup."""

import subprocess

import pytest

from faults.committers import Committers
from support import CALLS, Server, Split, binary, create_scope, current_work, prepare, report, wait_until
from support.work import REPORT, report_request


def test_on_sigterm_a_process_turns_unready_keeps_serving_and_finishes_what_is_in_flight(split):
    # Not continuity, whose silence would fail the gateway's readiness by itself.
    (assembler,) = split["report-assembler"]
    with split.another("gateway", "--drain-delay", "5") as gateway, gateway.client() as api:
        scope_id = create_scope(api, "Draining")
        assembler.freeze()
        api.write(api.message("POST", REPORT, report_request(scope_id)))

        gateway.child.terminate()
        wait_until(lambda: gateway.probe("/health/ready") == 503, "readiness to fail")
        assert gateway.probe(f"/v1/scopes/{scope_id}") == 200
        wait_until(lambda: gateway.probe("/health/live") is None, "the port to close")
        assert gateway.child.poll() is None

        assembler.thaw()
        assert api.read().ok().json["report"]["scope_ids"] == [scope_id]
        assert gateway.child.wait(60) == 0


@pytest.fixture
def replicated(tmp_path):
    with Split(tmp_path, {}, replicas=2) as deployment:
        yield deployment


def commits_served(replica):
    return replica.log().count("commit_handoff")


def test_a_rolling_restart_fails_no_commit_and_no_report(replicated):
    with Committers(replicated) as committers, replicated.client() as api:
        for replica in (replica for service in CALLS if service != "gateway" for replica in replicated[service]):
            assert replica.stop() == 0
            assert len(report(api, *committers.heads)["scopes"]) == 2
            committers.make_progress()
            replica.start()


def test_calls_spread_over_replicas_avoid_a_dead_one_and_return_to_it(replicated):
    replicas = replicated["continuity"]
    with Committers(replicated) as committers:
        wait_until(lambda: all(map(commits_served, replicas)), "both replicas to serve")
        for replica in replicas:
            replica.kill()
            committers.make_progress()
            before = commits_served(replica)
            replica.start()
            wait_until(lambda replica=replica, before=before: commits_served(replica) > before, "calls to return")


def test_a_backup_taken_under_writes_restores_with_every_reference_resolved(tmp_path):
    copy = tmp_path / "backup"
    with Server(tmp_path / "live") as server, Committers(server) as committers:
        acknowledged = dict(committers.heads)
        subprocess.run([binary(), "backup", copy], env=server.env, check=True)
        committers.make_progress()

    with Server(tmp_path / "restored", "--home", copy) as restored, restored.client() as api:
        found = report(api, *acknowledged)
        assert all(entry["revision_count"] >= acknowledged[entry["scope"]["scope_id"]] for entry in found["scopes"])
        assert found["coverage"]["unavailable_evidence_scopes"] == found["coverage"]["unchecked_evidence_scopes"] == 0
        assert prepare(api, found["scope_ids"][0], current_work("Goes on"))["base"]
