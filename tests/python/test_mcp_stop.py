"""A host that stops `powercontext mcp` with a signal."""

import json
import signal

import pytest

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}}
HANDOFF = {"name": "handoff", "arguments": {"objective": "Fix the parser", "state": ["Quotes are handled"]}}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_closes_the_databases(project, stop):
    with project.spawn("mcp") as server:
        for message in [
            {"id": 1, "method": "initialize", "params": HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": HANDOFF},
        ]:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        assert not replies[1]["result"].get("isError")
        assert list(project.data.glob("*-wal"))
        server.send_signal(stop)
        assert server.wait(timeout=60) == 0
    assert not list(project.data.glob("*-wal"))
    assert project.json("resume")["revision"] == 1
