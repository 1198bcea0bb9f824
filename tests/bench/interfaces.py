"""The same three jobs through each interface: hand off, pick up, report."""

from time import perf_counter

from bench.checkout import Checkout
from bench.mcp import Session, over_http, over_stdio
from bench.plan import Plan, Trial, timed_post
from bench.project import Project, subtree
from bench.table import heading, row
from support import Json, Server
from support.rest import encode
from support.rpc import Rpc
from support.work import RESUME


def _jobs(size: int) -> list[str]:
    return ["hand off", "pick up", f"Markdown report of {size} Scopes"]


def _rest(project: Project, root: str, size: int) -> list[Trial]:
    def pick_up() -> float:
        took, reply = timed_post(project.api, RESUME, {"scope_id": root})
        assert reply.json["evidence_checks"]
        return took

    return [project.one_call(project.scope(revisions=0)), pick_up, project.report(root, size, "markdown")]


def _grpc(rpc: Rpc, project: Project, root: str) -> list[Trial]:
    def timed(service: str, name: str, body: Json) -> tuple[float, Json]:
        method = rpc.method(service, name)
        request = method.encode(body)
        began = perf_counter()
        reply = method.send(request)
        return perf_counter() - began, method.reply.FromString(reply)

    own = project.scope(revisions=0)

    def hand_off() -> float:
        took, step = timed("Continuity", "HandOff", project.one_call_request(own))
        assert step.created
        return took

    def pick_up() -> float:
        took, state = timed("Continuity", "ResumeWork", {"scope_id": root})
        assert state.evidence_checks
        return took

    def report() -> float:
        took, reply = timed("ReportAssembler", "GetHandoffReport", subtree(root, "markdown"))
        assert reply.selection_digest.encode() in reply.body
        return took

    return [hand_off, pick_up, report]


def _mcp_http(project: Project, root: str) -> list[Trial]:
    session, own = over_http(project.api), project.scope(revisions=0)
    return [
        lambda: session.trial("hand_off", project.one_call_request(own), "revision")(),
        session.trial("resume_work", {"scope_id": root}, "available"),
        session.trial("get_handoff_report", subtree(root, "markdown"), "sha256:"),
    ]


def _mcp_stdio(session: Session, project: Project) -> list[Trial]:
    def hand_off() -> float:
        writer = project.writer
        arguments = {"objective": writer.title(), "state": [writer.sentence()], "next_action": writer.sentence()}
        return session.trial("handoff", arguments, "revision")()

    return [hand_off, session.trial("resume", {}, "aligned"), session.trial("report", {}, "sha256:")]


def _cli(checkout: Checkout, project: Project, *flags: str) -> list[Trial]:
    def hand_off() -> float:
        writer = project.writer
        words = ["--objective", writer.title(), "--state", writer.sentence(), "--next", writer.sentence()]
        return checkout.command(*flags, "--json", "handoff", *words, expected="revision")()

    return [
        hand_off,
        checkout.command(*flags, "resume", expected="aligned"),
        checkout.command(*flags, "handoff-report", "show", expected="sha256:"),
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


def cli(plan: Plan) -> None:
    size = plan.size(1000)
    with Server(plan.folder) as server, server.client() as api:
        checkout, _ = _workspace(plan, Project(api, plan.writer("cli")), size)
        server.stop()
    hook_input = encode({"cwd": str(checkout.path), "session_id": "bench", "hook_event_name": "SessionStart"})
    heading(f"Whole processes with no server, on a store of {size:,} Scopes", "This product", "`git status`")
    for words in [["resume"], ["hook", "session-start"]]:
        command = checkout.command(*words, expected="Measure the pick-up", stdin=hook_input)
        row(f"`{' '.join(words)}`", *plan.pair(command, lambda: checkout.run("git", "status")[0]))
