"""The same three jobs through each interface: hand off, pick up, report."""

import json
from time import perf_counter

from bench.checkout import Checkout
from bench.mcp import Session, over_http, over_stdio
from bench.plan import Plan, Trial
from bench.project import Project, subtree
from bench.table import heading, row
from support import Json, Original, Process, Server, binary
from support.rest import encode
from support.rpc import Method, Rpc


def _jobs(size: int) -> list[str]:
    return ["hand off", "pick up", f"Markdown report of {size} Scopes"]


def _rest(project: Project, root: str, size: int) -> list[Trial]:
    return [project.prepare_and_commit(root), project.resume(root), project.report(root, size, "markdown")]


def _grpc(rpc: Rpc, project: Project, root: str) -> list[Trial]:
    names = ["HandoffCurrentWork", "CommitHandoff", "ContinueHandoff"]
    prepare, commit, resume = (rpc.method("Continuity", name) for name in names)
    document = rpc.method("ReportAssembler", "GetHandoffReport")

    def timed(method: Method, **fields: Json) -> tuple[float, Json]:
        request = method.request(**fields).SerializeToString()
        began = perf_counter()
        reply = method.send(request)
        return perf_counter() - began, method.reply.FromString(reply)

    def hand_off() -> float:
        request = project.prepare_request(root)
        work = request["handoff"]
        work["disposition"] = f"DISPOSITION_{work['disposition'].upper()}"
        for claim in filter(None, [*work["state"], work["next_action"]]):
            claim["basis"] = "CLAIM_BASIS_DECLARED"
        preparing, prepared = timed(prepare, **request)
        committing, committed = timed(commit, scope_id=root, handoff=prepared.handoff)
        assert committed.created
        return preparing + committing

    def pick_up() -> float:
        took, resolution = timed(resume, scope_id=root, selection="HANDOFF_SELECTION_LATEST")
        assert resolution.evidence_checks
        return took

    def report() -> float:
        selection = {"mode": "SELECTION_MODE_SUBTREE", "root_scope_id": root}
        took, reply = timed(document, selection=selection, format="markdown")
        assert reply.selection_digest.encode() in reply.body
        return took

    return [hand_off, pick_up, report]


def _tool(session: Session, name: str, arguments: Json, expected: str) -> Trial:
    def trial() -> float:
        took, result = session.call(name, arguments)
        assert expected in json.dumps(result, ensure_ascii=False), result
        return took

    return trial


def _mcp_http(project: Project, root: str) -> list[Trial]:
    session = over_http(project.api)

    def hand_off() -> float:
        preparing, result = session.call("handoff_current_work", project.prepare_request(root))
        prepared = result["structuredContent"]["handoff"]
        committing, result = session.call("commit_handoff", {"scope_id": root, "handoff": prepared})
        assert result["structuredContent"]["reference"]["revision"] == prepared["base"]["revision"] + 1
        return preparing + committing

    return [
        hand_off,
        _tool(session, "continue_handoff", {"scope_id": root, "selection": "latest"}, "resolved"),
        _tool(session, "get_handoff_report", subtree(root, "markdown"), "sha256:"),
    ]


def _mcp_stdio(session: Session, project: Project) -> list[Trial]:
    def hand_off() -> float:
        writer = project.writer
        arguments = {"objective": writer.title(), "state": [writer.sentence()], "next_action": writer.sentence()}
        return _tool(session, "handoff", arguments, "revision")()

    return [hand_off, _tool(session, "resume", {}, "aligned"), _tool(session, "report", {}, "sha256:")]


def _command(checkout: Checkout, *words: str, expected: str, stdin: bytes = b"") -> Trial:
    def trial() -> float:
        took, output = checkout.run(binary(), *words, stdin=stdin)
        assert expected in output.decode(), output
        return took

    return trial


def _cli(checkout: Checkout, project: Project, *flags: str) -> list[Trial]:
    def hand_off() -> float:
        writer = project.writer
        words = ["--objective", writer.title(), "--state", writer.sentence(), "--next", writer.sentence()]
        return _command(checkout, *flags, "--json", "handoff", *words, expected="revision")()

    return [
        hand_off,
        _command(checkout, *flags, "resume", expected="aligned"),
        _command(checkout, *flags, "handoff-report", "show", expected="sha256:"),
    ]


def _workspace(plan: Plan, project: Project, size: int) -> tuple[Checkout, str]:
    """A small repository on the server's data folder, bound to one Scope of a tree of `size`."""
    checkout = Checkout(plan.folder)
    checkout.make_history(project.writer, 50)
    root = checkout.cli("init", "--locale", "en")[1]["scope_id"]
    project.hand_off(root)
    for _ in range(size - 2):
        project.scope(root)
    checkout.cli("start", project.writer.title())
    checkout.cli("handoff", "--objective", "Measure the pick-up", "--state", project.writer.sentence())
    return checkout, root


def _mcp_of(plan: Plan, server: Process, size: int) -> list[float]:
    with server, server.client(timeout=600) as api:
        project = Project(api, plan.writer("mcp"))
        return [plan.median(trial) for trial in _mcp_http(project, project.trees([size])[size])]


def run(plan: Plan) -> None:
    size = plan.size(100)
    with Server(plan.folder) as server, server.client() as api, Rpc(server) as rpc:
        project = Project(api, plan.writer("interfaces"))
        checkout, root = _workspace(plan, project, size)
        rest = [plan.median(trial) for trial in _rest(project, root, size)]
        heading("Each interface, on SQLite", "That interface", "REST")
        with over_stdio(checkout) as session:
            for interface, trials in {
                "gRPC": _grpc(rpc, project, root),
                "MCP over HTTP": _mcp_http(project, root),
                "MCP over stdio": _mcp_stdio(session, project),
                "CLI process": _cli(checkout, project),
                "CLI process with `--server-url`": _cli(checkout, project, "--server-url", server.url),
            }.items():
                for job, trial, reference in zip(_jobs(size), trials, rest, strict=True):
                    row(f"{interface}: {job}", plan.median(trial), reference)
    if plan.ours_only:
        return

    ours = _mcp_of(plan, Server(plan.folder / "ours"), size)
    theirs = _mcp_of(plan, Original(plan.folder / "original"), size)
    heading("MCP over HTTP, on SQLite", "The original", "This product")
    for job, their_time, our_time in zip(_jobs(size), theirs, ours, strict=True):
        row(job[0].upper() + job[1:], their_time, our_time)


def cli(plan: Plan) -> None:
    size = plan.size(1000)
    with Server(plan.folder) as server, server.client() as api:
        checkout, _ = _workspace(plan, Project(api, plan.writer("cli")), size)
        server.stop()
    hook_input = encode({"cwd": str(checkout.path), "session_id": "bench", "hook_event_name": "SessionStart"})
    heading(f"Whole processes with no server, on a store of {size:,} Scopes", "This product", "`git status`")
    for words in [["resume"], ["hook", "session-start"]]:
        command = _command(checkout, *words, expected="Measure the pick-up", stdin=hook_input)
        row(f"`{' '.join(words)}`", *plan.pair(command, lambda: checkout.run("git", "status")[0]), at_most=10)
