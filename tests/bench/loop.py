"""The Handoff loop and reports over REST, beside the original, both on SQLite."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

from bench.plan import Plan, Trial
from bench.project import Project, send_handoff
from bench.table import heading, mebibytes, note, row
from support import Original, Process, Refused, Server, Split, unique
from support.work import PREPARE

CLIENTS = 8


@dataclass
class Figures:
    seconds: dict[str, float] = field(default_factory=dict)
    targets: dict[str, float] = field(default_factory=dict)
    refused: str = ""

    def add(self, work: str, target: float, seconds: float) -> None:
        self.seconds[work], self.targets[work] = seconds, target


def _trials(plan: Plan, project: Project) -> list[tuple[str, float, Trial]]:
    small, medium, large = (plan.size(size) for size in (10, 100, 1000))
    roots = project.trees([small, medium, large])
    return [
        (f"Report, {small} Scopes", 100, project.report(roots[small], small)),
        (f"Report, {medium} Scopes, JSON", 300, project.report(roots[medium], medium)),
        (f"Report, {medium} Scopes, Markdown", 300, project.report(roots[medium], medium, "markdown")),
        (f"Report, {medium} Scopes, right after a commit", 250, project.report_after_commit(roots[medium], medium)),
        (f"Report, {large:,} Scopes", 400, project.report(roots[large], large)),
        ("Prepare and commit", 25, project.prepare_and_commit(project.scope())),
        ("Continue", 30, project.resume(project.scope())),
        ("Acknowledge", 25, project.acknowledge(project.scope())),
    ]


def measure(plan: Plan, *servers: Process | Split) -> list[Figures]:
    """The servers take turns at each kind of work, so that a slow spell of the machine weighs on them alike."""
    figures = [Figures() for _ in servers]
    with ExitStack() as stack:
        projects = [Project(stack.enter_context(it.client(timeout=600)), plan.writer("loop")) for it in servers]
        for alike in zip(*(_trials(plan, project) for project in projects), strict=True):
            work, target, _ = alike[0]
            for project in projects:
                # A slow server takes fewer samples, so each trial starts its text afresh.
                project.writer = plan.writer(work)
                # The original closes a connection that has been idle for a few seconds.
                project.api.close()
            for own, seconds in zip(figures, plan.in_turns([trial for *_, trial in alike]), strict=True):
                own.add(work, target, seconds)
        for server, project, own in zip(servers, projects, figures, strict=True):
            project.writer = plan.writer("clients")
            project.api.close()
            _many_clients(plan, server, project, own)
    return figures


def _many_clients(plan: Plan, server: Process | Split, project: Project, figures: Figures) -> None:
    def client(messages: list[bytes]) -> int:
        done = 0
        with server.client() as api:
            for message in messages:
                try:
                    send_handoff(api, message)
                    done += 1
                except Refused:
                    # The original drops the connection after a 500.
                    api.close()
        return done

    each = plan.size(50) // (5 if plan.quick else 1)
    scopes = [project.scope() for _ in range(CLIENTS)]
    work = [[project.api.message("POST", PREPARE, project.prepare_request(s)) for _ in range(each)] for s in scopes]
    with ThreadPoolExecutor(CLIENTS) as pool:
        began = perf_counter()
        done = sum(pool.map(client, work))
        took = perf_counter() - began
    figures.add(f"Prepare and commit, {CLIENTS} clients, mean per Handoff", 40, took / done)
    figures.refused = f"{CLIENTS * each - done} of {CLIENTS * each}"


def _start_to_ready(server: Process) -> float:
    try:
        began = perf_counter()
        server.spawn()
        server.wait_ready(every=0.001)
        return perf_counter() - began
    finally:
        server.kill()


def _starts(plan: Plan, make: Callable[[Path], Process], server: Process, figures: Figures) -> None:
    figures.add("Start to ready, on that data", 100, plan.median(lambda: _start_to_ready(server), most=20))
    empty = plan.median(lambda: _start_to_ready(make(plan.folder / unique())), most=20)
    figures.add("Start to ready, on an empty folder", 100, empty)


def run(plan: Plan) -> None:
    makers: list[Callable[[Path], Process]] = [Server] if plan.ours_only else [Server, Original]
    with ExitStack() as stack:
        servers = [stack.enter_context(make(plan.folder / unique())) for make in makers]
        figures = measure(plan, *servers)
        memory = [server.peak_memory() for server in servers]
        for server in servers:
            server.stop()
    for make, server, own in zip(makers, servers, figures, strict=True):
        _starts(plan, make, server, own)
    ours, our_memory = figures[0], memory[0]
    theirs, their_memory = (Figures(refused="not run"), None) if plan.ours_only else (figures[1], memory[1])
    heading("The Handoff loop and reports: REST, SQLite", "The original", "This product")
    for work, seconds in ours.seconds.items():
        row(work, theirs.seconds.get(work), seconds, at_least=ours.targets[work])
    row("Peak memory over all of these", their_memory, our_memory, at_least=4, unit=mebibytes)
    note(f"Handoffs refused with {CLIENTS} clients: ours {ours.refused} (the target is none); its {theirs.refused}.")
