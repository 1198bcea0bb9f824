"""The gateway and five services as processes of their own, on OceanBase's engine."""

import statistics
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bench.loop import measure
from bench.plan import Plan, Trial
from bench.project import Project, subtree
from bench.table import heading, note, row
from support import Client, Engine, Original, Server, Split, oceanbase_urls, wait_until
from support.work import REPORT

FLOODERS = 4
COMMITS = 2000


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


def _flooded(plan: Plan, pool: Executor, url: str, root: str, commit: Trial) -> tuple[list[float], Counter[int]]:
    markers = [plan.folder / f"flooder-{index}" for index in range(FLOODERS)]
    flooders = [pool.submit(_flooder, url, root, marker) for marker in markers]
    try:
        wait_until(lambda: all(marker.exists() for marker in markers), "the flood to begin")
        percentiles = _percentiles(commit, plan.size(COMMITS))
    finally:
        for marker in markers:
            marker.unlink(missing_ok=True)
    return percentiles, sum((flooder.result() for flooder in flooders), Counter[int]())


def flood(plan: Plan) -> None:
    """Flooding a stranger, which shares only the cores, shows how much of the delay is the machine's."""
    size, samples = plan.size(1000), plan.size(COMMITS)
    with (
        Engine() as engine,
        Engine() as other_engine,
        Split(plan.folder / "own", oceanbase_urls(engine.socket)) as split,
        Split(plan.folder / "stranger", oceanbase_urls(other_engine.socket)) as stranger,
        split.client() as api,
        stranger.client() as other_api,
        ProcessPoolExecutor(FLOODERS, get_context("fork")) as pool,
    ):
        project = Project(api, plan.writer("flood"))
        root = project.trees([size])[size]
        other_root = Project(other_api, plan.writer("flood")).trees([size])[size]
        commit = project.commit(root)
        flooded, statuses = _flooded(plan, pool, split.url, root, commit)
        beside, _ = _flooded(plan, pool, stranger.url, other_root, commit)
        # Last, furthest from the loading: a slow baseline would flatter the ratio.
        idle = _percentiles(commit, samples)

    heading(f"Commits while {FLOODERS} clients ask for {size:,}-Scope reports without pause", "Flooded", "Idle")
    row("Commit, median", flooded[49], idle[49])
    row("Commit, 99th percentile", flooded[98], idle[98], at_most=3)
    row("The same, when they flood another deployment and engine on this machine", beside[98], idle[98])
    note(
        f"{samples:,} commits each, in the split deployment on OceanBase. Meanwhile {statuses[200]:,} reports were "
        f"served and {statuses.total() - statuses[200]:,} refused. Every process shares this machine's cores."
    )
