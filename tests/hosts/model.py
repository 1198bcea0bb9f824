"""A stand-in for the models of Claude Code, Codex and Gemini CLI, which plays a script on loopback."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from support import Json


@dataclass(frozen=True)
class Call:
    """A turn that calls a tool. Codex groups an MCP server's tools in a namespace."""

    tool: str
    arguments: Json = field(default_factory=dict)
    namespace: str | None = None


class Hang:
    """A turn that never comes, as when a quota has run out."""


Turn = Call | Hang | str


def anthropic(turn: Call | str, number: int) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": turn}
    if isinstance(turn, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if isinstance(turn, Call) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def openai(turn: Call | str, number: int) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn}]}
    if isinstance(turn, Call):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": turn.tool, "namespace": turn.namespace}
        item["arguments"] = json.dumps(turn.arguments)
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def google(turn: Call | str, _: int) -> Iterator[Json]:
    part = {"functionCall": {"name": turn.tool, "args": turn.arguments}} if isinstance(turn, Call) else {"text": turn}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


STREAMS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Model(ThreadingHTTPServer):
    """Gives the script's turns in order, and keeps each request that asked for one."""

    def __init__(self, script: Sequence[Turn]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = list(script)
        self.requests: list[str] = []
        self.hanging = threading.Event()
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        stream = next((stream for ending, stream in STREAMS.items() if path.endswith(ending)), None)
        if not stream:
            return self.send_error(404)
        turn: Turn = "Done."
        # A host also asks for titles and summaries, with no tools.
        if json.loads(body).get("tools"):
            self.server.requests.append(body)
            turn = self.server.script.pop(0) if self.server.script else turn
        if isinstance(turn, Hang):
            self.server.hanging.set()
            self.server.stopping.wait()
            return None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(turn, len(self.server.requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, format: str, *args: object) -> None:
        pass
