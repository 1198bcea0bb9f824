"""Bare MCP clients: the official SDK would take longer than the calls that it made."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from bench.checkout import Checkout
from bench.plan import Trial
from support import Client, Json, binary
from support.rest import encode

_VERSION = "2025-06-18"
_HELLO = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


class Session:
    """`exchange` sends one message and returns the answer, or nothing for a notification."""

    def __init__(self, exchange: Callable[[bytes, bool], bytes]) -> None:
        self._exchange = exchange
        self._sent = 0
        self._request("initialize", _HELLO)
        exchange(encode({"jsonrpc": "2.0", "method": "notifications/initialized"}), False)

    def call(self, tool: str, arguments: Json) -> tuple[float, Json]:
        took, result = self._request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return took, result

    def trial(self, tool: str, arguments: Json, expected: str) -> Trial:
        def trial() -> float:
            took, result = self.call(tool, arguments)
            assert expected in json.dumps(result, ensure_ascii=False), result
            return took

        return trial

    def _request(self, method: str, params: Json) -> tuple[float, Json]:
        self._sent += 1
        message = encode({"jsonrpc": "2.0", "id": self._sent, "method": method, "params": params})
        began = perf_counter()
        answer = self._exchange(message, True)
        took = perf_counter() - began
        # Over HTTP the JSON may come as a server-sent event.
        return took, json.loads(answer[answer.index(b"{") :])["result"]


def over_http(api: Client) -> Session:
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": _VERSION}
    return Session(lambda message, _: api.request("POST", "/mcp/", message, headers).ok().body)


@contextmanager
def over_stdio(checkout: Checkout) -> Iterator[Session]:
    pipe = subprocess.PIPE
    with subprocess.Popen([binary(), "mcp"], cwd=checkout.path, env=checkout.env, stdin=pipe, stdout=pipe) as server:

        def exchange(message: bytes, answered: bool) -> bytes:
            assert server.stdin and server.stdout
            server.stdin.write(message + b"\n")
            server.stdin.flush()
            return server.stdout.readline() if answered else b""

        yield Session(exchange)
