"""Traces, logs and metrics: what they show, and what they never hold."""

import json
import socket
import subprocess

import pytest

from faults.collector import Collector
from support import CALLS, Server, Split, binary, create_scope, current_work, environment, hand_off, unique
from support.work import CONTINUE, PREPARE, REPORT, record_event, report_request


@pytest.fixture
def collector():
    with Collector() as running:
        yield running


def exporting(endpoint, protocol="http/protobuf"):
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_one_report_is_one_trace_across_every_service(tmp_path, collector, protocol):
    trace_id, caller = bytes.fromhex(f"{unique()}00000001"), bytes.fromhex(unique()[:16])
    env = exporting(collector.grpc_url if protocol == "grpc" else collector.url, protocol)
    with Split(tmp_path, {}, env=env) as split, split.client() as api:
        scope_id = create_scope(api, "Traced")
        hand_off(api, scope_id, current_work("Trace it"))
        api.request("POST", REPORT, report_request(), {"traceparent": f"00-{trace_id.hex()}-{caller.hex()}-01"}).ok()
        # A process sends its last spans as it stops.
        assert [server.stop() for server in reversed(list(split))] == [0] * len(CALLS)

    trace = [(name.removeprefix("powercontext-"), span) for name, span in collector.spans if span.trace_id == trace_id]
    owners = {span.span_id: name for name, span in trace} | {caller: "caller"}
    calls = {(owners[span.parent_span_id], name) for name, span in trace if owners[span.parent_span_id] != name}
    assert calls >= {
        ("caller", "gateway"),
        ("gateway", "report-assembler"),
        *(("report-assembler", callee) for callee in CALLS["report-assembler"]),
        ("handoff-read", "continuity"),
    }
    assert all(callee in CALLS[name] for name, callee in calls if name != "caller")


def test_a_collector_that_never_answers_fails_no_request(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        Server(tmp_path, env=exporting(f"http://127.0.0.1:{silent.getsockname()[1]}")) as server,
        server.client() as api,
    ):
        scope_id = create_scope(api, "Untraced")
        assert [hand_off(api, scope_id, current_work(unique()))["revision"] for _ in range(50)] == list(range(1, 51))


def test_json_logs_carry_the_request_id_through_every_service(tmp_path):
    with Split(tmp_path, {}, flags=["--log-format", "json"]) as split, split.client() as api:
        hand_off(api, create_scope(api, "Logged"), current_work("Log it"))
        request_id = api.request("POST", REPORT, report_request()).ok().header("X-PowerContext-Request-ID")
    for server in split:
        lines = [json.loads(line) for line in server.log().splitlines() if not line.startswith("listening on ")]
        assert any(line.get("request_id") == request_id for line in lines), server.command


def samples(server):
    with server.client() as scraper:
        text = scraper.request("GET", "/metrics").ok().body.decode()
    pairs = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name.removeprefix("powercontext_"): float(value) for name, _, value in pairs}


def test_each_service_s_metrics_count_its_part_of_a_report(split):
    with split.client() as api:
        scope_id = create_scope(api, "Counted")
        hand_off(api, scope_id, current_work("Count it", "One", "Two"))
        record_event(api, scope_id)
        api.post(REPORT, report_request(scope_id, locale="en"))
        api.request("POST", REPORT, report_request("scp_missing"))

    expected = {
        "gateway": {
            'request_duration_seconds_count{operation="commit_handoff",outcome="ok"}': 1,
            'request_duration_seconds_count{operation="get_handoff_report",outcome="ok"}': 1,
            'request_duration_seconds_count{operation="get_handoff_report",outcome="scope_not_found"}': 1,
        },
        "report-assembler": {
            'report_scopes_sum{stage="candidate"}': 1,
            'report_scopes_sum{stage="selected"}': 1,
            "report_activity_events_sum": 1,
            'report_output_bytes_count{format="json",locale="en"}': 1,
        },
        "handoff-read": {
            'report_evidence_checks_total{status="available"}': 2,
            'report_evidence_checks_total{status="unavailable"}': 0,
        },
    }
    for service, counts in expected.items():
        found = samples(split[service][0])
        assert {name: found.get(name) for name in counts} == counts


def test_logs_metrics_and_spans_hold_no_scope_id_user_text_path_remote_or_branch(tmp_path, collector):
    secret = "zq9private"
    checkout = tmp_path / f"{secret}-path"
    checkout.mkdir()
    flags = ["--log-level", "debug", "--sweep-interval", "1"]
    token = f"{secret}-token"

    with Split(tmp_path / "servers", {}, flags=flags, token=token, env=exporting(collector.url)) as split:
        env = {**environment(tmp_path), "POWERCONTEXT_SERVER_URL": split.url, "POWERCONTEXT_TOKEN": token}

        def run(*command):
            return subprocess.run(command, cwd=checkout, env=env, check=True, stdout=subprocess.PIPE).stdout

        run("git", "init", f"--initial-branch={secret}-branch")
        run("git", "remote", "add", "origin", f"https://git.example.com/{secret}-remote.git")
        run(
            "git",
            "-c",
            f"user.name={secret}",
            "-c",
            "user.email=a@example.com",
            "commit",
            "--allow-empty",
            "-m",
            secret,
        )
        root = json.loads(run(binary(), "--json", "init", "--title", secret))["scope_id"]
        child = json.loads(run(binary(), "--json", "start", secret, "--key", secret))["scope_id"]
        run(binary(), "handoff", "--objective", secret, "--state", secret, "--next", secret)
        run(binary(), "resume")
        run(binary(), "remember", secret)
        run(binary(), "handoff-report", "weekly")

        (ingest,) = split["activity-ingest"]
        ingest.stop()
        ingest.command += ["--repository", f"{root}={checkout}", "--repository", f"{child}={checkout}-missing"]
        ingest.start()
        with split.client() as api:
            for method, path, body, status in [
                ("POST", "/v1/handoff-reports/activities/sync", {"scope_id": root}, 200),
                ("POST", "/v1/handoff-reports/activities/sync", {"scope_id": child}, 503),
                ("GET", f"/v1/scopes/{child}/sources/content/{secret}", None, 404),
                ("GET", f"/v1/scopes?query={secret}&query_field=title", None, 200),
                ("GET", f"/{secret}/{child}", None, 404),
                (secret.upper(), f"/v1/scopes/{child}", None, 405),
                ("POST", f"/powercontext.v1.Continuity/{secret}", {}, 404),
                ("POST", CONTINUE, {"scope_id": secret, "selection": "latest"}, 404),
                ("POST", PREPARE, {"scope_id": child, secret: secret}, 422),
                ("POST", REPORT, report_request(child, locale=secret), 422),
                ("POST", REPORT, report_request(child, format=secret), 422),
            ]:
                assert api.request(method, path, body).status == status, path
            call = {"name": "continue_handoff", "arguments": {"scope_id": child, "selection": secret}}
            message = {"jsonrpc": "2.0", "id": secret, "method": "tools/call", "params": call}
            api.request("POST", "/mcp", message, {"Accept": "application/json, text/event-stream"}).ok()

        scans = samples(ingest)
        assert len([name for name in scans if name.startswith("adapter_scan_duration_seconds_count")]) == 2, scans

        outputs = []
        for server in reversed(list(split)):
            with server.client() as scraper:
                outputs.append(scraper.request("GET", "/metrics").ok().body.decode())
            server.stop()
            outputs.append(server.log())

    outputs.append(str(collector.spans))
    assert collector.spans and all(outputs)
    leaks = [line for text in outputs for line in text.splitlines() if secret in line.lower() or "scp_" in line]
    assert leaks == []
