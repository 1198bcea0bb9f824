"""Bodies that are too large, too deep or too wide are refused within a bound on memory."""

import select
import socket

import grpc
import pytest

from support import Server, create_scope, current_work, hand_off
from support.rpc import Rpc
from support.work import COMMIT, PREPARE

MIB = 2**20
MEMORY_CAP = 256 * MIB
MCP = {"Accept": "application/json, text/event-stream"}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running
        assert running.peak_memory() < MEMORY_CAP
        with running.client() as api:
            assert hand_off(api, create_scope(api, "Afterwards"), current_work("Still serves"))["revision"] == 1


@pytest.mark.parametrize(("path", "limit"), [(COMMIT, 16 * MIB), ("/mcp", MIB)])
def test_a_body_declared_too_large_is_refused_before_it_is_sent(server, path, limit):
    with server.client(timeout=20) as api:
        reply = api.request("POST", path, b"{", {**MCP, "Content-Length": str(limit + 1)})
    assert (reply.status, reply.code) == (413, "request_too_large")


@pytest.mark.parametrize("path", [COMMIT, "/mcp"])
def test_a_body_of_undeclared_length_is_cut_off(server, path):
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAccept: {MCP['Accept']}\r\n"
        "Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    chunk = b"%x\r\n%s\r\n" % (MIB, b" " * MIB)
    sent = 0
    with socket.create_connection((server.host, server.port), timeout=20) as link:
        link.sendall(head.encode())
        try:
            while sent < 2 * MEMORY_CAP and not select.select([link], [], [], 0)[0]:
                link.sendall(chunk)
                sent += MIB
        except ConnectionError:
            pass
        assert link.recv(12) == b"HTTP/1.1 413"
    assert sent < 64 * MIB


# Under the 1 MiB that /mcp and free-form JSON take, so that it reaches the parser.
DEEP = b"[" * 500_000 + b"]" * 500_000
CAPTURE = b'{"scope_id":"SCOPE","source_id":"s","content":"text","metadata":{"a":%s}}'
WORK = b'{"scope_id":"SCOPE","source_id":"s","handoff":{"objective":"o","disposition":"blocked","omissions":%s}}'
CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"handoff_current_work","arguments":%s}}'


def wide(item, size=15 * MIB):
    """Just under the limit on a body's size, and many times that once parsed."""
    return b"[" + b",".join([item] * (size // (len(item) + 1))) + b"]"


BODIES = {
    "deep at the top": (PREPARE, lambda: DEEP),
    "deep in a typed field": (PREPARE, lambda: WORK % DEEP),
    "deep in free-form content": ("/v1/sources/content", lambda: CAPTURE % DEEP),
    "deep over MCP": ("/mcp", lambda: CALL % (WORK % DEEP)),
    "wide in a typed field": (PREPARE, lambda: WORK % wide(b'""')),
    "wide in free-form content": ("/v1/sources/content", lambda: CAPTURE % wide(b"0")),
    "wide over MCP": ("/mcp", lambda: CALL % (WORK % wide(b"0", MIB - 1024))),
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_body_that_is_costly_to_parse_is_refused(server, kind):
    path, body = BODIES[kind]
    with server.client() as api:
        scope_id = create_scope(api, "Target")
        reply = api.request("POST", path, body().replace(b"SCOPE", scope_id.encode()), MCP)
        assert len(reply.body) < 4096
        assert 400 <= reply.status < 500 or b'"isError":true' in reply.body, reply
        assert api.get(f"/v1/scopes/{scope_id}/sources")["items"] == []


def test_an_oversized_grpc_message_is_refused(server):
    with Rpc(server) as rpc, pytest.raises(grpc.RpcError) as refusal:
        rpc.method("Continuity", "CaptureContentSource")(scope_id="s", source_id="s", content="x" * MEMORY_CAP)
    assert refusal.value.code() in {grpc.StatusCode.OUT_OF_RANGE, grpc.StatusCode.RESOURCE_EXHAUSTED}
