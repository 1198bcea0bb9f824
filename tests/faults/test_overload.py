"""Load shedding, deadlines and retries."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from faults.link import Link
from support import Server, create_scope, current_work, hand_off, wait_until
from support.work import CONTINUE, REPORT, report_request


@contextmanager
def saturated(gateway, frozen, path, body, limit):
    """Sends more requests than `limit` while their service is frozen: the excess is shed, and the rest wait."""

    def ask():
        with gateway.client() as api:
            return api.request("POST", path, body)

    with ThreadPoolExecutor(limit + 3) as pool:
        frozen.freeze()
        try:
            calls = [pool.submit(ask) for _ in range(limit + 3)]
            wait_until(lambda: sum(call.done() for call in calls) >= 3, "the excess to be refused")
            yield
        finally:
            frozen.thaw()
    replies = sorted((call.result() for call in calls), key=lambda reply: reply.status)
    assert [reply.status for reply in replies] == [200] * limit + [503] * 3
    assert all(reply.code == "server_overloaded" and reply.header("Retry-After") for reply in replies[limit:])


def test_excess_reports_are_shed_and_take_no_room_from_commits(split):
    with split.another("gateway", "--max-reports", "4", "--max-requests", "2") as gateway, gateway.client() as api:
        scope_id = create_scope(api, "Crowded")
        with saturated(gateway, split["report-assembler"][0], REPORT, report_request(), limit=4):
            assert hand_off(api, scope_id, current_work("Still works"))["revision"] == 1


def test_excess_requests_are_shed_while_probes_still_answer(split):
    with split.another("gateway", "--max-requests", "4") as gateway, gateway.client() as api:
        request = {"scope_id": create_scope(api, "Crowded"), "selection": "latest"}
        with saturated(gateway, split["continuity"][0], CONTINUE, request, limit=4):
            assert gateway.probe("/health/live") == 200


def test_a_request_to_a_frozen_service_ends_at_its_deadline(split):
    with split.another("gateway", "--request-timeout", "1") as gateway, gateway.client() as api:
        split["continuity"][0].freeze()
        reply = api.request("POST", CONTINUE, {"scope_id": "scp_any", "selection": "latest"})
        assert (reply.status, reply.code) == (503, "deadline_exceeded")


class FailingCatalog(grpc.GenericRpcHandler):
    """Notes each call with the seconds that it had left, then breaks the connection."""

    def __init__(self, link):
        self.url = f"http://127.0.0.1:{link.port}"
        self._link = link
        self._calls = []

    def service(self, details):
        def fail(_, context):
            self._calls.append((details.method.rpartition("/")[2], context.time_remaining()))
            self._link.reset()
            return b""

        return grpc.unary_unary_rpc_method_handler(fail)

    def seconds_left(self, method):
        return [left for name, left in self._calls if name == method]


@pytest.fixture
def catalog(tmp_path):
    with Link(tmp_path / "sock") as link:
        failing = FailingCatalog(link)
        server = grpc.server(ThreadPoolExecutor(4), [failing])
        server.add_insecure_port(f"unix:{tmp_path}/sock")
        server.start()
        yield failing
        server.stop(None).wait()


def calling(folder, service, peers, *flags):
    server = Server(folder, "--service", service, *(f"--{name}-url={url}" for name, url in peers.items()), *flags)
    server.ready_path = "/health/live"
    return server


def test_a_deadline_reaches_the_services_behind_a_service(tmp_path, split, catalog):
    peers = {name: split[name][0].url for name in ["handoff-read", "activity-ingest"]} | {"scope-catalog": catalog.url}
    with calling(tmp_path, "report-assembler", peers) as assembler:
        peers |= {"continuity": split["continuity"][0].url, "report-assembler": assembler.url}
        with calling(tmp_path, "gateway", peers, "--report-timeout", "7") as gateway, gateway.client() as api:
            assert api.request("POST", REPORT, report_request()).status == 503
    # The assembler's own deadline is 20 s.
    assert 0 < max(catalog.seconds_left("ResolveCatalog")) < 7.5


def test_only_calls_that_are_safe_to_repeat_are_retried(tmp_path, split, catalog):
    peers = {"scope-catalog": catalog.url, "continuity": split["continuity"][0].url}
    with calling(tmp_path, "gateway", peers, "--no-reports") as gateway, gateway.client() as api:
        update = {"expected_version": 1, "title": "New", "summary": "New"}
        assert api.request("PUT", "/v1/scopes/scp_any", update).status == 503
        assert api.request("GET", "/v1/scopes/scp_any").status == 503
    assert len(catalog.seconds_left("UpdateScope")) == 1
    assert len(catalog.seconds_left("GetScope")) > 1
