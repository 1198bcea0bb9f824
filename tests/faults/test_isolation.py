"""No failure on the report side reaches a commit. Six processes, on OceanBase."""

from contextlib import ExitStack, contextmanager

import pytest

from faults.committers import Committers
from faults.link import Link
from support import (
    STORES,
    Split,
    create_scope,
    current_work,
    hand_off,
    oceanbase_urls,
    report,
    shared_socket,
    unique,
    wait_until,
)
from support.work import CONTINUE, PREPARE, REPORT, record_event, report_request

REPORT_SERVICES = ["activity-ingest", "handoff-read", "report-assembler"]
UNAVAILABLE = {"service_unavailable", "database_unavailable", "deadline_exceeded", "handoff_data_unavailable"}


@pytest.fixture(scope="module")
def links():
    with ExitStack() as stack:
        yield {name: stack.enter_context(Link(shared_socket())) for name in STORES}


@pytest.fixture(scope="module")
def split(tmp_path_factory, links):
    urls = {name: links[name].reroute(url) for name, url in oceanbase_urls(shared_socket()).items()}
    flags = ["--report-timeout", "2", "--sweep-interval", "1"]
    with Split(tmp_path_factory.mktemp("isolation"), urls, flags=flags) as deployment:
        yield deployment


@pytest.fixture
def api(split):
    with split.client() as client:
        yield client


@pytest.fixture
def fault(split, links):
    @contextmanager
    def during(service, how):
        (process,), link = split[service], links.get(service)
        begin, end = {
            "kill": (process.kill, process.start),
            "freeze": (process.freeze, process.thaw),
            "cut": link and (link.cut, link.mend),
            "stall": link and (link.stall, link.mend),
        }[how]
        begin()
        try:
            yield
        finally:
            end()
            process.wait_ready()

    return during


def assert_unavailable(reply):
    assert reply.status == 503 and reply.code in UNAVAILABLE, reply
    assert reply.header("Retry-After")


def until_it_succeeds(api, path, body):
    wait_until(lambda: api.request("POST", path, body).status < 300, f"{path} to recover")


@pytest.mark.parametrize(
    ("service", "how"),
    [(service, how) for service in REPORT_SERVICES for how in ["kill", "freeze"]]
    + [(service, how) for service in REPORT_SERVICES if service in STORES for how in ["cut", "stall"]],
)
def test_commits_go_on_while_a_report_service_fails_and_reports_recover(split, api, fault, service, how):
    scope_id = create_scope(api, "Quiet")
    record_event(api, scope_id)
    needs_it = {
        "activity-ingest": ("/v1/handoff-reports/activities/list", {"scope_id": scope_id}),
        "handoff-read": ("/v1/handoff-reports/scopes/list-known", {}),
        "report-assembler": (REPORT, report_request(scope_id)),
    }[service]

    with Committers(split) as committers:
        with fault(service, how):
            committers.make_progress()
            assert_unavailable(api.request("POST", *needs_it))
            reply = api.request("POST", REPORT, report_request(scope_id))
            if reply.status == 200:
                # Whole, or with the gap stated; never "no activity".
                (entry,) = reply.json["report"]["scopes"]
                assert entry["activity_count"] == 1 or entry["activity_status"] == "unknown"
            else:
                assert_unavailable(reply)
            assert split["gateway"][0].probe("/health/ready") == 200
            committers.make_progress()
        until_it_succeeds(api, *needs_it)
        until_it_succeeds(api, REPORT, report_request(scope_id))
        committers.make_progress()

    entries = report(api, *committers.heads)["scopes"]
    assert {entry["scope"]["scope_id"]: entry["revision_count"] for entry in entries} == committers.heads
    assert report(api, scope_id)["scopes"][0]["activity_count"] == 1


def test_reports_recover_from_database_connections_that_go_silent_for_good(split, api, links):
    request = report_request(create_scope(api, "Failed over"))
    # Each round loses a connection in the middle of a statement, and the catalog has four for reports.
    for _ in range(4):
        until_it_succeeds(api, REPORT, request)
        links["scope-catalog"].fail_over()
    until_it_succeeds(api, REPORT, request)


@pytest.mark.parametrize("how", ["kill", "freeze", "cut"])
def test_commits_to_known_scopes_go_on_without_the_catalog(split, api, fault, how):
    with Committers(split) as committers:
        with fault("scope-catalog", how):
            committers.make_progress()
            assert_unavailable(api.request("POST", REPORT, report_request()))
            assert split["gateway"][0].probe("/health/ready") == 200
            committers.make_progress()
        until_it_succeeds(api, REPORT, report_request())


def test_a_fresh_continuity_serves_known_scopes_with_all_other_services_down(split, api, fault):
    known, unused = create_scope(api, "Known"), create_scope(api, "Never written to")
    hand_off(api, known, current_work("Before"))
    first_use = {"scope_id": unused, "source_id": unique(), "handoff": current_work("First")}
    with ExitStack() as stack:
        for service in [*reversed(REPORT_SERVICES), "scope-catalog"]:
            stack.enter_context(fault(service, "kill"))
        with fault("continuity", "kill"):
            assert_unavailable(api.request("POST", CONTINUE, {"scope_id": known, "selection": "latest"}))
        until_it_succeeds(api, CONTINUE, {"scope_id": known, "selection": "latest"})
        assert hand_off(api, known, current_work("After"))["revision"] == 2
        assert_unavailable(api.request("POST", PREPARE, first_use))
    until_it_succeeds(api, PREPARE, first_use)
    until_it_succeeds(api, REPORT, report_request())


def test_without_its_database_continuity_refuses_is_not_ready_and_recovers(split, api, fault):
    scope_id = create_scope(api, "Cut off")
    request = {"scope_id": scope_id, "source_id": unique(), "handoff": current_work("Once")}
    (continuity,) = split["continuity"]
    with fault("continuity", "cut"):
        reply = api.request("POST", PREPARE, request)
        assert (reply.status, reply.code) == (503, "database_unavailable")
        assert (continuity.probe("/health/live"), continuity.probe("/health/ready")) == (200, 503)
    until_it_succeeds(api, PREPARE, request)
    assert len(api.get(f"/v1/scopes/{scope_id}/sources")["items"]) == 1
