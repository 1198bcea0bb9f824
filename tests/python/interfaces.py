"""The work loop through each interface, behind the same two calls: take a step, and read where the work stands."""

import json
import re
from contextlib import AsyncExitStack
from typing import NamedTuple, Protocol

import grpc

from support import Json, Server
from support.rpc import Rpc

from .agent import Agent, over_http, over_stdio, text_of
from .machine import Folder

CHECKS = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")
# Each step's REST path beneath /v1/work, and its gRPC method. Its tool on /mcp is that name in snake case.
OPERATIONS = {
    "contract": ("contract", "SetContract"),
    "handoff": ("hand-off", "HandOff"),
    "acknowledge": ("acknowledge", "AcknowledgeWork"),
    "answer": ("answer", "AnswerQuestion"),
    "outcome": ("outcome", "ReportOutcome"),
    "done": ("close", "CloseWork"),
    "resume": ("resume", "ResumeWork"),
}


class Seen(NamedTuple):
    standing: str
    waiting_on: str | None
    sender: str | None
    outcome_author: str | None


class Interface(Protocol):
    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        """Returns the code of the refusal, if there is one."""

    async def seen(self) -> Seen: ...


def seen_in(state: Json) -> Seen:
    sender, outcome = state["author"], state["outcome"]
    return Seen(
        state["standing"], state["waiting_on"], sender and sender["name"], outcome and outcome["author"]["name"]
    )


def request(scope_id: str, actor: str, step: str, fields: Json) -> Json:
    if step == "contract":
        kind = {"schema": "powercontext.work-contract.v1", "trust": "untrusted_input"}
        fields = {"contract": {**kind, **fields, "in_scope": [fields["objective"]]}}
    if fields.get("status") == "accepted":
        fields = {**fields, "receiver_checks": CHECKS}
    return {"scope_id": scope_id, "author": {"name": actor}, "session": actor, **fields}


class CommandLine:
    def __init__(self, folder: Folder, scope_id: str) -> None:
        self.folder, self.scope_id = folder, scope_id

    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        words = ["--json", "--scope", self.scope_id, step]
        for name, value in fields.items():
            if name not in {"status", "text"}:
                words.append("--" + name.replace("_", "-"))
            if value is not True:
                words += value if isinstance(value, list) else [str(value)]
        if fields.get("status") == "accepted":
            words += ["--live-state", "--capability", "--authorization"]
        with self.folder.using(POWERCONTEXT_AUTHOR=actor).spawn(*words) as command:
            error = json.loads(command.communicate(timeout=120)[0]).get("error")
        return str(error["code"]) if error else None

    async def seen(self) -> Seen:
        return seen_in(self.folder.json("--scope", self.scope_id, "resume"))


class Stdio:
    """A session for each actor."""

    def __init__(self, folder: Folder, scope_id: str, sessions: AsyncExitStack) -> None:
        self.folder, self.scope_id, self.sessions = folder, scope_id, sessions
        self.agents: dict[str, Agent] = {}

    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        if actor not in self.agents:
            session = over_stdio(self.folder.using(POWERCONTEXT_AUTHOR=actor), "--scope", self.scope_id)
            self.agents[actor] = await self.sessions.enter_async_context(session)
        checks = CHECKS if fields.get("status") == "accepted" else {}
        return await refusal(self.agents[actor], step, {**fields, **checks})

    async def seen(self) -> Seen:
        screen = await next(iter(self.agents.values())).text("resume")

        def found(pattern: str) -> str | None:
            match = re.search(pattern, screen, re.MULTILINE)
            return match[1] if match else None

        standing = found(r"(?:revision \d+:|It is) ([a-z ]+?) (?:for |under |\d)") or "not started"
        names = [r'\A.*waiting on "(\w+)"', r'^Sent +by "(\w+)"', r'^Outcome: \w+, by "(\w+)"']
        return Seen(standing.replace(" ", "_"), *map(found, names))


async def refusal(agent: Agent, tool: str, arguments: Json) -> str | None:
    result = await agent.session.call_tool(tool, arguments)
    return str(json.loads(text_of(result))["error"]["code"]) if result.isError else None


class HttpTools:
    def __init__(self, agent: Agent, scope_id: str) -> None:
        self.agent, self.scope_id = agent, scope_id

    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        tool = re.sub("(?<=.)([A-Z])", r"_\1", OPERATIONS[step][1]).lower()
        return await refusal(self.agent, tool, request(self.scope_id, actor, step, fields))

    async def seen(self) -> Seen:
        return seen_in(await self.agent.json("resume_work", scope_id=self.scope_id))


class Rest:
    def __init__(self, server: Server, scope_id: str, connections: AsyncExitStack) -> None:
        self.api, self.scope_id = connections.enter_context(server.client()), scope_id

    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        path = f"/v1/work/{OPERATIONS[step][0]}"
        reply = self.api.request("POST", path, request(self.scope_id, actor, step, fields))
        return reply.code if reply.status >= 300 else None

    async def seen(self) -> Seen:
        return seen_in(self.api.post("/v1/work/resume", {"scope_id": self.scope_id}))


class Grpc:
    def __init__(self, server: Server, scope_id: str, connections: AsyncExitStack) -> None:
        self.rpc, self.scope_id = connections.enter_context(Rpc(server)), scope_id

    async def step(self, actor: str, step: str, fields: Json) -> str | None:
        method = self.rpc.method("Continuity", OPERATIONS[step][1])
        message = request(self.scope_id, actor, step, fields)
        for name in {"status", "disposition"} & set(message):
            values = method.request.DESCRIPTOR.fields_by_name[name].enum_type.values
            message[name] = next(value.number for value in values if value.name.endswith(message[name].upper()))
        if "state" in message:
            message["state"] = [{"text": text, "basis": "CLAIM_BASIS_DECLARED"} for text in message["state"]]
        if "receiver_checks" in message:
            message["receiver_checks"] = dict.fromkeys(CHECKS, 1)
        try:
            method(**message)
        except grpc.RpcError as error:
            # The code is the reason of a google.rpc.ErrorInfo, just before its domain.
            trailers: Json = error.trailing_metadata()
            details = dict(trailers)["grpc-status-details-bin"]
            (reason,) = re.findall(rb"([a-z_]+)\x12\x0cpowercontext", details)
            return str(reason.decode())
        return None

    async def seen(self) -> Seen:
        state = self.rpc.method("Continuity", "ResumeWork")(scope_id=self.scope_id)
        standing = state.DESCRIPTOR.fields_by_name["standing"].enum_type.values_by_number[state.standing].name
        names = [state.waiting_on, state.author.name, state.outcome.author.name]
        return Seen(standing.removeprefix("STANDING_").lower(), *(name or None for name in names))


async def connect(name: str, server: Server, folder: Folder, scope_id: str, stack: AsyncExitStack) -> Interface:
    folder = folder.using(POWERCONTEXT_SERVER_URL=server.url)
    match name:
        case "cli":
            return CommandLine(folder, scope_id)
        case "stdio":
            return Stdio(folder, scope_id, stack)
        case "mcp":
            return HttpTools(await stack.enter_async_context(over_http(server)), scope_id)
        case "rest":
            return Rest(server, scope_id, stack)
        case _:
            return Grpc(server, scope_id, stack)
