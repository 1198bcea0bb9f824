"""No failure on the report side reaches a commit. Six processes, on OceanBase."""

import time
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
    with Split(tmp_path_factory.mktemp("isolation"), urls, flags=["--sweep-interval", "1"]) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def gateway(split):
    """Gives up on a report soon. What has to succeed at its first try uses `api`, so that a slow machine passes."""
    with split.another("gateway", "--report-timeout", "1") as running:
        yield running


@pytest.fixture
def hasty(gateway):
    with gateway.client() as client:
        yield client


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
            if how == "cut":
                # A pool trusts a connection that worked in the last half second, so a shorter cut outlasts its mending.
                time.sleep(0.5)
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
def test_commits_go_on_while_a_report_service_fails_and_reports_recover(gateway, api, hasty, fault, service, how):
    scope_id = create_scope(api, "Quiet")
    record_event(api, scope_id)
    needs_it = {
        "activity-ingest": ("/v1/handoff-reports/activities/list", {"scope_id": scope_id}),
        "handoff-read": ("/v1/handoff-reports/scopes/list-known", {}),
        "report-assembler": (REPORT, report_request(scope_id)),
    }[service]

    with Committers(gateway) as committers:
        with fault(service, how):
            committers.make_progress()
            assert_unavailable(hasty.request("POST", *needs_it))
            reply = hasty.request("POST", REPORT, report_request(scope_id))
            if reply.status == 200:
                # Whole, or with the gap stated; never "no activity".
                (entry,) = reply.json["report"]["scopes"]
                assert entry["activity_count"] == 1 or entry["activity_status"] == "unknown"
            else:
                assert_unavailable(reply)
            gateway.wait_ready()
            committers.make_progress()
        until_it_succeeds(hasty, *needs_it)
        until_it_succeeds(hasty, REPORT, report_request(scope_id))
        committers.make_progress()

    entries = report(api, *committers.heads)["scopes"]
    assert {entry["scope"]["scope_id"]: entry["revision_count"] for entry in entries} == committers.heads
    assert report(api, scope_id)["scopes"][0]["activity_count"] == 1


def test_reports_recover_from_database_connections_that_go_silent_for_good(api, hasty, links):
    request = report_request(create_scope(api, "Failed over"))
    # Each round loses a connection in the middle of a statement, and the catalog has four for reports.
    for _ in range(4):
        until_it_succeeds(hasty, REPORT, request)
        links["scope-catalog"].fail_over()
    until_it_succeeds(hasty, REPORT, request)


@pytest.mark.parametrize("how", ["kill", "freeze", "cut"])
def test_commits_to_known_scopes_go_on_without_the_catalog(gateway, hasty, fault, how):
    with Committers(gateway) as committers:
        with fault("scope-catalog", how):
            committers.make_progress()
            assert_unavailable(hasty.request("POST", REPORT, report_request()))
            gateway.wait_ready()
            committers.make_progress()
        until_it_succeeds(hasty, REPORT, report_request(*committers.heads))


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


REPORTS = {"report"}
READ_SIDE = {"revisions", "projection"}
ACTIVITY = {"record activity", "list activity", "sync"}
CATALOG = {"scope", "binding", "workspace", "first write", "open work", "statistics"}
CONTINUITY = {"handoff", "resume", "first write", "artifacts", "open work", "statistics"}


@pytest.mark.parametrize(
    ("service", "how", "failing"),
    [
        ("report-assembler", "kill", REPORTS),
        ("handoff-read", "kill", REPORTS | READ_SIDE | {"known scopes", "sync"}),
        ("handoff-read", "cut", {"known scopes", "sync"}),
        *(("activity-ingest", how, {"report"} | ACTIVITY) for how in ["kill", "cut"]),
        *(("scope-catalog", how, REPORTS | CATALOG | ACTIVITY) for how in ["kill", "cut"]),
        *(("continuity", how, REPORTS | READ_SIDE | CONTINUITY | {"sync"}) for how in ["kill", "cut"]),
    ],
)
def test_what_fails_when_a_part_is_down_is_what_the_operations_page_says(split, api, fault, service, how, failing):
    known, unused = {"scope_id": create_scope(api, "Known")}, {"scope_id": create_scope(api, "Never written to")}
    hand_off(api, known["scope_id"], current_work("Before"))
    record_event(api, known["scope_id"])
    work = {"source_id": unique(), "handoff": current_work("During")}
    event = {"source": "other", "source_event_id": unique(), "time_basis": "host_observed"}
    reports = "/v1/handoff-reports"
    requests = {
        "handoff": ("POST", PREPARE, known | work),
        "resume": ("POST", "/v1/work/resume", known),
        "open work": ("POST", "/v1/work/list", {}),
        "first write": ("POST", PREPARE, unused | work),
        "artifacts": ("GET", f"/v1/scopes/{known['scope_id']}/artifacts/skill"),
        "scope": ("GET", f"/v1/scopes/{known['scope_id']}"),
        "binding": ("POST", "/v1/scope-bindings/resolve", {}),
        "workspace": ("POST", f"{reports}/workspace-bindings/detect", {"workspace_instance_id": unique()}),
        "report": ("POST", REPORT, report_request(known["scope_id"])),
        "statistics": ("POST", "/v1/statistics", {"selection": {"mode": "all"}}),
        "revisions": ("POST", f"{reports}/revisions/list", known),
        "projection": ("POST", f"{reports}/continuity/get", known),
        "known scopes": ("POST", f"{reports}/scopes/list-known", {}),
        "record activity": ("POST", f"{reports}/activities/record", known | event),
        "list activity": ("POST", f"{reports}/activities/list", known),
        "sync": ("POST", f"{reports}/activities/sync", known),
    }
    with fault(service, how):
        refused = {name: reply for name in requests if (reply := api.request(*requests[name])).status >= 300}
    assert refused.keys() == failing, refused
    for name, reply in refused.items():
        assert_unavailable(reply)
        wait_until(lambda name=name: api.request(*requests[name]).status < 300, f"{name} to recover")
