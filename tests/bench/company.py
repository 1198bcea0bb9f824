"""Everyday operations on three years of a company's history, against the same on a tenth of it.

Both stores have the same open work. So whatever takes longer on the larger one pays for history that it does not show.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

from bench import history
from bench.checkout import Checkout
from bench.history import Size
from bench.mcp import Session, over_http, over_stdio
from bench.plan import Plan, Trial, timed_post
from bench.project import Project, subtree
from bench.table import attempt, heading, mebibytes, note, row
from bench.text import Writer
from support import Client, Engine, Json, Server, database_flags
from support.rest import encode
from support.rpc import Rpc
from support.work import HAND_OFF, REPORT, RESUME

THREE_YEARS = Size(finished_scopes=99_800, events=1_000_000, notes=20_000)
OPEN_SCOPES = 200
ME = "reviewer"
# Only this week's work holds the rare word. A twentieth of all the history holds the common ones.
RARE, COMMON = "zeppelin", "invoice export"
OBJECTIVE = f"Land the {RARE}"
LIST, SEARCH, CONTEXT = "/v1/work/list", "/v1/search", "/v1/context/prepare"
HEAVIEST = [["status"], ["resume"], ["search", COMMON], ["context", COMMON], ["report", "weekly", "--brief"]]


@dataclass
class Company:
    server: Server
    api: Client
    root: str
    # The Scope that `checkout` is on. `project` is another checkout, on the root.
    scope_id: str
    checkout: Checkout
    project: Checkout
    writer: Writer


def _add_open_work(api: Client, root: str, writer: Writer, count: int) -> None:
    project = Project(api, writer)
    works = [project.one_call_request("") for _ in range(count)]
    titles = [work["objective"] for work in works]
    scope_ids = history.add_scopes(api, root, titles)
    for number, (scope_id, work) in enumerate(zip(scope_ids, works, strict=True)):
        fields = {"disposition": "continuable", "next_action": writer.sentence()}
        if number % 10 == 0:
            fields |= {"disposition": "blocked", "to": ME, "objective": OBJECTIVE}
            text = f"The {RARE} needs the {COMMON}. {writer.sentence()}"
            api.post("/v1/memory/remember", {"scope_id": root, "kind": "fact", "text": text})
        api.post(HAND_OFF, work | fields | {"scope_id": scope_id})
    history.add_events(api, root, scope_ids, titles, 5 * count)


def _checkout(folder: Path, server: Server, writer: Writer, root: str, is_local: bool) -> Checkout:
    checkout = Checkout(folder)
    store = {"POWERCONTEXT_HOME": str(server.home)} if is_local else {"POWERCONTEXT_SERVER_URL": server.url}
    checkout.env |= store | {"POWERCONTEXT_AUTHOR": ME}
    checkout.make_history(writer, 50)
    checkout.cli("attach", root)
    return checkout


@contextmanager
def _company(plan: Plan, name: str, engine: Engine | None, size: Size) -> Iterator[Company]:
    folder, began = plan.folder / name, perf_counter()
    flags = database_flags(engine.socket) if engine else []
    root = history.load(folder, flags, plan.writer("history"), size)
    if engine:
        history.merge_as_at_night(engine)
    with Server(folder, *history.FLAGS, *flags) as server, server.client(timeout=600) as api:
        writer = plan.writer("open work")
        api.post("/v1/access/users/add", {"name": ME})
        api.post("/v1/access/grants/add", {"name": ME, "role": "scope.contributor", "scope_id": root})
        _add_open_work(api, root, writer, plan.size(OPEN_SCOPES))
        checkout, project = (_checkout(folder / it, server, writer, root, not flags) for it in ["work", "main"])
        scope_id = checkout.cli("start", OBJECTIVE)[1]["scope_id"]
        checkout.cli("handoff", "--objective", OBJECTIVE, "--state", writer.sentence())
        history.catch_up(api)
        print(f"{name}: loaded in {perf_counter() - began:.0f} s", file=sys.stderr)
        yield Company(server, api, root, scope_id, checkout, project, writer)


def _commands(company: Company) -> dict[str, Trial]:
    work, project = company.checkout, company.project

    def hook(checkout: Checkout, name: str, expected: str) -> Trial:
        given = encode({"cwd": str(checkout.path), "session_id": "bench"})
        return checkout.command("hook", name, expected=expected, stdin=given)

    def hand_off() -> float:
        state = company.writer.sentence()
        return work.command("handoff", "--objective", OBJECTIVE, "--state", state, expected="revision")()

    return {
        "the start hook, on a Scope": hook(work, "session-start", OBJECTIVE),
        "the start hook, on the project": hook(project, "session-start", "blocked"),
        "the start-of-turn hook": hook(work, "turn-start", ""),
        "the end-of-turn hook": hook(work, "turn-end", ""),
        "`status`": work.command("status", expected="blocked"),
        "`inbox`": work.command("inbox", expected="blocked"),
        "`resume`": work.command("resume", expected=OBJECTIVE),
        "`handoff`": hand_off,
        "`search`, a rare word": work.command("search", RARE, expected=RARE),
        "`search`, common words": work.command("search", COMMON, expected="export"),
        "`context`, a rare word": work.command("context", RARE, expected=RARE),
        "`context`, common words": work.command("context", COMMON, expected="export"),
        "`report show --standing blocked`": work.command("report", "show", "--standing", "blocked", expected=OBJECTIVE),
        "`report weekly --brief`": work.command("report", "weekly", "--brief", expected="Company"),
    }


def _stdio_tools(company: Company, stack: ExitStack) -> dict[str, Trial]:
    session = stack.enter_context(over_stdio(company.checkout))

    def hand_off() -> float:
        head = company.api.post(RESUME, {"scope_id": company.scope_id})["current_revision"]
        arguments = {"objective": OBJECTIVE, "state": [company.writer.sentence()], "after": head}
        return session.trial("handoff", arguments, "revision")()

    return {
        "status": session.trial("status", {}, "blocked"),
        "inbox": session.trial("inbox", {}, "blocked"),
        "resume": session.trial("resume", {}, OBJECTIVE),
        "hand off": hand_off,
        "search": session.trial("search", {"query": RARE}, RARE),
        "context": session.trial("context", {"query": RARE}, RARE),
        "the brief": session.trial("report", {"period": "week", "detail": "brief"}, "Company"),
    }


@dataclass
class Operation:
    """One request, which REST, `/mcp` and gRPC each take under their own name. Its reply holds `expected`."""

    path: str
    service: str
    method: str
    request: Callable[[], Json]
    expected: str


def _operations(company: Company) -> dict[str, Operation]:
    selection = {"selection": subtree(company.root)["selection"]}
    (own,) = history.add_scopes(company.api, company.root, [OBJECTIVE])

    def work() -> Json:
        return {"scope_id": own, "author": {"name": ME}, "objective": OBJECTIVE, "state": [company.writer.sentence()]}

    def unchanged() -> Json:
        return {**selection, "unless_version": company.api.post(LIST, selection)["version"]}

    def same_report() -> Json:
        request = subtree(company.root, filters={"standings": ["blocked"]})
        return {**request, "unless_selection_digest": company.api.post(REPORT, request)["selection_digest"]}

    def report(expected: str, **fields: Json) -> Operation:
        request = subtree(company.root, "markdown", locale="en", **fields)
        return Operation(REPORT, "ReportAssembler", "get_handoff_report", lambda: request, expected)

    def of_continuity(path: str, method: str, request: Json, expected: str) -> Operation:
        return Operation(path, "Continuity", method, lambda: request, expected)

    search = {**selection, "query": RARE}
    return {
        "status": of_continuity(LIST, "list_work", selection, ME),
        "inbox": of_continuity(LIST, "list_work", {"waiting_on": ME}, ME),
        "resume": of_continuity(RESUME, "resume_work", {"scope_id": company.scope_id}, OBJECTIVE),
        "hand off": Operation(HAND_OFF, "Continuity", "hand_off", work, own),
        "search": Operation(SEARCH, "HandoffRead", "search", lambda: search, RARE),
        "context": of_continuity(CONTEXT, "prepare_context", {"scope_id": company.root, "query": RARE}, RARE),
        "a filtered report": report(OBJECTIVE, filters={"standings": ["blocked"]}),
        "the brief": report("Company", period={"preset": "week", "timezone": "UTC"}, detail="brief"),
        "a refresh with no news": Operation(LIST, "Continuity", "list_work", unchanged, "untrusted"),
        "a report's refresh with no news": Operation(REPORT, "ReportAssembler", "get_handoff_report", same_report, ""),
    }


def _over_rest(api: Client, operation: Operation) -> float:
    took, reply = timed_post(api, operation.path, operation.request())
    assert operation.expected.encode() in reply.body, reply
    return took


def _over_mcp(session: Session, operation: Operation) -> float:
    return session.trial(operation.method, operation.request(), operation.expected)()


def _over_grpc(rpc: Rpc, operation: Operation) -> float:
    method = rpc.method(operation.service, operation.method.title().replace("_", ""))
    request = method.encode(operation.request())
    began = perf_counter()
    reply = method.send(request)
    took = perf_counter() - began
    assert operation.expected.encode() in reply, reply
    return took


def _trials(company: Company, stack: ExitStack) -> dict[str, Trial]:
    trials = {f"CLI: {name}": trial for name, trial in _commands(company).items()}
    trials |= {f"MCP over stdio: {name}": trial for name, trial in _stdio_tools(company, stack).items()}
    operations, session, rpc = _operations(company), over_http(company.api), stack.enter_context(Rpc(company.server))
    for interface, send in [
        ("REST", partial(_over_rest, company.api)),
        ("MCP over HTTP", partial(_over_mcp, session)),
        ("gRPC", partial(_over_grpc, rpc)),
    ]:
        trials |= {f"{interface}: {name}": partial(send, operation) for name, operation in operations.items()}
    # `/mcp` has no tool for this.
    del trials["MCP over HTTP: context"]
    return trials


def _measure(plan: Plan, database: str, engine: Engine | None) -> None:
    size = THREE_YEARS.times(0.0024 if plan.quick else plan.scale)
    with ExitStack() as stack:
        small = stack.enter_context(_company(plan, "a tenth", engine, size.times(0.1)))
        large = stack.enter_context(_company(plan, "all", engine, size))
        heading(f"A company's history, on {database}", "All of it", "A tenth")
        trials = _trials(large, stack), _trials(small, stack)
        for work in trials[0]:
            with attempt(work):
                row(work, *plan.pair(trials[0][work], trials[1][work], most=15, seconds=1))
        peaks = [max(company.checkout.peak_memory(*words) for words in HEAVIEST) for company in (large, small)]
        row("CLI: the most memory that a process takes", peaks[0], peaks[1], unit=mebibytes)
    note(
        f"All of it is {size.finished_scopes:,} finished Scopes in one project, {size.events:,} events and "
        f"{size.notes:,} notes, spread over three years. Each store also has {plan.size(OPEN_SCOPES)} open Scopes."
    )


def on_sqlite(plan: Plan) -> None:
    _measure(plan, "SQLite, where the CLI and its MCP server open the files themselves", None)


def on_oceanbase(plan: Plan) -> None:
    with Engine() as engine:
        _measure(plan, "OceanBase's engine, through one server process", engine)
