"""The Handoff loop and reports over REST, beside the original."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter

from bench.plan import Plan, Trial
from bench.project import Project, send_handoff
from bench.table import heading, mebibytes, note, row
from support import Client, Original, Process, Refused, Server, Split, unique
from support.work import HAND_OFF, PREPARE

CLIENTS = 8

Deployment = Process | Split


def _ratio_row(work: str, figures: Sequence[float]) -> None:
    """Ours comes first, and then the original's if it was run."""
    row(work, figures[1] if len(figures) > 1 else None, figures[0])


def _restart(server: Deployment) -> None:
    processes = list(server) if isinstance(server, Split) else [server]
    for process in processes:
        process.stop()
    for process in processes:
        process.start()


def _cold(server: Deployment, project: Project, report: Trial, before: Trial | None) -> Trial:
    """A report from processes that have just started. The original is not restarted, which can only favour it."""
    if isinstance(server, Original):
        return report

    def trial() -> float:
        project.api.close()
        _restart(server)
        project.api.get("/health/live")
        if before:
            before()
        return report()

    return trial


def _trials(plan: Plan, server: Deployment, project: Project) -> dict[str, Trial]:
    few, many = plan.size(10), plan.size(100)
    roots = project.trees([few, many])
    report, unrelated = project.report(roots[many], many), project.report(project.scope(), 1)
    hand_off = project.prepare_and_commit if isinstance(server, Original) else project.one_call
    return {
        f"Report, {many} Scopes, cold cache": _cold(server, project, report, unrelated),
        f"Report, {many} Scopes, a new process's first request": _cold(server, project, report, None),
        f"Report, {many} Scopes, warm cache": report,
        f"Report, {many} Scopes, right after a commit": project.report_after_commit(roots[many], many),
        f"Report, {many} Scopes, Markdown": project.report(roots[many], many, "markdown"),
        f"Report, {few} Scopes": project.report(roots[few], few),
        "Hand off: our one call, and its two": hand_off(project.scope(revisions=0)),
        "Hand off: the same two calls": project.prepare_and_commit(project.scope()),
        "Continue": project.resume(project.scope()),
        "Acknowledge": project.acknowledge(project.scope()),
    }


def compare(plan: Plan, servers: Sequence[Deployment]) -> None:
    """The servers take turns at each kind of work, so that a slow spell of the machine weighs on them alike."""
    with ExitStack() as stack:
        projects = [Project(stack.enter_context(it.client(timeout=600)), plan.writer("loop")) for it in servers]
        trials = [_trials(plan, server, project) for server, project in zip(servers, projects, strict=True)]
        for work in trials[0]:
            for project in projects:
                # A slow server takes fewer samples, so each trial starts its text afresh.
                project.writer = plan.writer(work)
            _ratio_row(work, plan.in_turns([own[work] for own in trials]))
    results = [_many_clients(plan, server) for server in servers]
    _ratio_row(f"Hand off, {CLIENTS} clients, mean per Handoff: our one call, and its two", [it for it, _ in results])
    if isinstance(servers[0], Process) and isinstance(servers[-1], Process):
        theirs = None if plan.ours_only else servers[-1].peak_memory()
        row("Peak memory", theirs, servers[0].peak_memory(), unit=mebibytes)
    note(f"Handoffs refused with {CLIENTS} clients: {' against '.join(refused for _, refused in reversed(results))}.")


def _many_clients(plan: Plan, server: Deployment) -> tuple[float, str]:
    """Returns the seconds for each Handoff that was made, and how many were refused."""
    two_calls = isinstance(server, Original)

    def client(messages: list[bytes]) -> int:
        done = 0
        with server.client() as api:
            for message in messages:
                try:
                    reply = send_handoff(api, message) if two_calls else api.send(message).ok()
                    done += bool(reply.json["reference"])
                except Refused:
                    # The original drops the connection after a 500.
                    api.close()
        return done

    def messages(api: Client, project: Project) -> list[bytes]:
        scope_id = project.scope(revisions=0)
        path, request = (PREPARE, project.prepare_request) if two_calls else (HAND_OFF, project.one_call_request)
        return [api.message("POST", path, request(scope_id)) for _ in range(each)]

    each = 3 if plan.quick else 25 if two_calls else 250
    with server.client() as api:
        project = Project(api, plan.writer("clients"))
        work = [messages(api, project) for _ in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        began = perf_counter()
        done = sum(pool.map(client, work))
        took = perf_counter() - began
    return took / done, f"{CLIENTS * each - done} of {CLIENTS * each:,}"


def _makers(plan: Plan) -> list[Callable[[Path], Process]]:
    return [Server] if plan.ours_only else [Server, Original]


@contextmanager
def _on_sqlite(plan: Plan, title: str) -> Iterator[list[Process]]:
    with ExitStack() as stack:
        servers = [stack.enter_context(make(plan.folder / unique())) for make in _makers(plan)]
        heading(title, "The original", "This product")
        yield servers


def run(plan: Plan) -> None:
    with _on_sqlite(plan, "Beside the original, both on SQLite") as servers:
        compare(plan, servers)


def large(plan: Plan) -> None:
    size = plan.size(1000)
    with _on_sqlite(plan, "A large report, on SQLite") as servers:
        figures = []
        for server in servers:
            with server.client(timeout=600) as api:
                project = Project(api, plan.writer("large"))
                figures.append(plan.median(project.report(project.trees([size])[size], size)))
        _ratio_row(f"Report, {size:,} Scopes, warm cache", figures)


def start(plan: Plan) -> None:
    def to_ready(make: Callable[[Path], Process]) -> Trial:
        def trial() -> float:
            server = make(plan.folder / unique())
            try:
                began = perf_counter()
                server.spawn()
                server.wait_ready(every=0.001)
                return perf_counter() - began
            finally:
                server.kill()

        return trial

    heading("Starting, on SQLite", "The original", "This product")
    _ratio_row("From start to ready, on an empty folder", [plan.median(to_ready(it), most=20) for it in _makers(plan)])
