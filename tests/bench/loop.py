"""The Handoff loop and reports over REST, beside the original, both on SQLite."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

from bench.plan import Plan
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


def measure(plan: Plan, server: Process | Split) -> Figures:
    figures = Figures()
    small, medium, large = (plan.size(size) for size in (10, 100, 1000))
    with server.client(timeout=600) as api:
        project = Project(api, plan.writer("loop"))
        roots = project.trees([small, medium, large])
        for work, target, trial in [
            (f"Report, {small} Scopes", 100, project.report(roots[small], small)),
            (f"Report, {medium} Scopes, JSON", 300, project.report(roots[medium], medium)),
            (f"Report, {medium} Scopes, Markdown", 300, project.report(roots[medium], medium, "markdown")),
            (f"Report, {medium} Scopes, right after a commit", 250, project.report_after_commit(roots[medium], medium)),
            (f"Report, {large:,} Scopes", 400, project.report(roots[large], large)),
            ("Prepare and commit", 25, project.prepare_and_commit(project.scope())),
            ("Continue", 30, project.resume(project.scope())),
            ("Acknowledge", 25, project.acknowledge(project.scope())),
        ]:
            # A slow server takes fewer samples, so each trial starts its text afresh.
            project.writer = plan.writer(work)
            figures.add(work, target, plan.median(trial))
        project.writer = plan.writer("clients")
        _many_clients(plan, server, project, figures)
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


def _whole(plan: Plan, make: Callable[[Path], Process]) -> tuple[Figures, int]:
    with make(plan.folder / unique()) as server:
        figures = measure(plan, server)
        memory = server.peak_memory()
        server.stop()
    figures.add("Start to ready, on that data", 100, plan.median(lambda: _start_to_ready(server), most=20))
    empty = plan.median(lambda: _start_to_ready(make(plan.folder / unique())), most=20)
    figures.add("Start to ready, on an empty folder", 100, empty)
    return figures, memory


def run(plan: Plan) -> None:
    ours, our_memory = _whole(plan, Server)
    theirs, their_memory = (Figures(refused="not run"), None) if plan.ours_only else _whole(plan, Original)
    heading("The Handoff loop and reports: REST, SQLite", "The original", "This product")
    for work, seconds in ours.seconds.items():
        row(work, theirs.seconds.get(work), seconds, at_least=ours.targets[work])
    row("Peak memory over all of these", their_memory, our_memory, at_least=4, unit=mebibytes)
    note(f"Handoffs refused with {CLIENTS} clients: ours {ours.refused} (the target is none); its {theirs.refused}.")
