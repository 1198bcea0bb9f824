"""The gateway and five services as processes of their own, on OceanBase's engine."""

import statistics
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bench.loop import measure
from bench.plan import Plan, Trial
from bench.project import Project, subtree
from bench.table import heading, note, row
from support import Client, Engine, Original, Server, Split, oceanbase_urls, wait_until
from support.work import REPORT

FLOODERS = 4


def run(plan: Plan) -> None:
    with (
        Server(plan.folder / "embedded") as server,
        Engine() as engine,
        Split(plan.folder, oceanbase_urls(engine.socket)) as deployment,
    ):
        embedded, split = measure(plan, server, deployment)
    heading("The split deployment", "Six processes, OceanBase", "One process, SQLite")
    for work, seconds in split.seconds.items():
        row(work, seconds, embedded.seconds[work], at_most=4)
    note(f"Handoffs refused in the split deployment: {split.refused}.")
    if plan.ours_only:
        return

    with Original(plan.folder / "original", oceanbase=True) as original:
        (theirs,) = measure(plan, original)
    heading("Both on OceanBase's engine", "The original", "This product, six processes")
    for work, seconds in split.seconds.items():
        row(work, theirs.seconds[work], seconds)
    note(f"Handoffs refused by the original: {theirs.refused}.")


def _flooder(url: str, root: str, running: Path) -> Counter[int]:
    """Asks for reports until its marker file goes. It is a process, so as not to hold the timing client's lock."""
    statuses: Counter[int] = Counter()
    with Client(url) as api:
        message = api.message("POST", REPORT, subtree(root))
        api.send(message).ok()
        running.touch()
        while running.exists():
            statuses[api.send(message).status] += 1
    return statuses


def _percentiles(trial: Trial, samples: int) -> list[float]:
    return statistics.quantiles([trial() for _ in range(samples)], n=100, method="inclusive")


def flood(plan: Plan) -> None:
    size, samples = plan.size(1000), plan.size(2000)
    markers = [plan.folder / f"flooder-{index}" for index in range(FLOODERS)]
    with (
        Engine() as engine,
        Split(plan.folder, oceanbase_urls(engine.socket)) as split,
        split.client() as api,
        ProcessPoolExecutor(FLOODERS, get_context("fork")) as pool,
    ):
        project = Project(api, plan.writer("flood"))
        root = project.trees([size])[size]
        commit = project.commit(root)
        idle = _percentiles(commit, samples)
        flooders = [pool.submit(_flooder, split.url, root, marker) for marker in markers]
        try:
            wait_until(lambda: all(marker.exists() for marker in markers), "the flood to begin")
            flooded = _percentiles(commit, samples)
        finally:
            for marker in markers:
                marker.unlink(missing_ok=True)
        statuses = sum((flooder.result() for flooder in flooders), Counter[int]())

    heading(f"Commits while {FLOODERS} clients ask for {size:,}-Scope reports without pause", "Flooded", "Idle")
    row("Commit, median", flooded[49], idle[49])
    row("Commit, 99th percentile", flooded[98], idle[98], at_most=3)
    note(
        f"{samples:,} commits each, in the split deployment on OceanBase. Meanwhile {statuses[200]:,} reports were "
        f"served and {statuses.total() - statuses[200]:,} refused. Every process shares this machine's cores."
    )
