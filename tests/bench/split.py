"""The gateway and five services as processes of their own, on OceanBase's engine."""

import statistics
import subprocess
import sys
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

from bench.loop import compare
from bench.plan import Plan, Trial
from bench.project import Project, subtree
from bench.table import duration, heading, note, row
from support import Client, Engine, Original, Process, Split, oceanbase_urls, wait_until
from support.work import REPORT

FLOODERS = 4
ROUNDS = 3
COMMITS = 700
# The original does not start on the next release, which refuses its tables' compression. So both run on this one.
SEEKDB = "1.4.0.post1"


def run(plan: Plan) -> None:
    seekdb = plan.folder / "seekdb"
    install = ["install", "--quiet", "--disable-pip-version-check", "--no-deps", f"--target={seekdb}"]
    subprocess.run([sys.executable, "-m", "pip", *install, f"pylibseekdb=={SEEKDB}"], check=True)
    with ExitStack() as stack:
        engine = stack.enter_context(Engine(seekdb))
        servers: list[Process | Split] = [stack.enter_context(Split(plan.folder, oceanbase_urls(engine.socket)))]
        if not plan.ours_only:
            servers.append(stack.enter_context(Original(plan.folder / "original", seekdb=seekdb)))
        heading("Beside the original, both on OceanBase's engine", "The original", "This product, six processes")
        compare(plan, servers)
    note(f"The engine is seekdb {SEEKDB}, as the original does not start on 1.4.1.")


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


def _flooded(plan: Plan, pool: Executor, url: str, root: str, commit: Trial) -> tuple[list[float], Counter[int]]:
    markers = [plan.folder / f"flooder-{index}" for index in range(FLOODERS)]
    flooders = [pool.submit(_flooder, url, root, marker) for marker in markers]
    try:
        wait_until(lambda: all(marker.exists() for marker in markers), "the flood to begin")
        samples = [commit() for _ in range(plan.size(COMMITS))]
    finally:
        for marker in markers:
            marker.unlink(missing_ok=True)
    return samples, sum((flooder.result() for flooder in flooders), Counter[int]())


def _percentile(samples: list[float], rank: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]


def flood(plan: Plan) -> None:
    """Flooding a stranger, which shares only the cores, shows how much of the delay is the machine's."""
    size = plan.size(1000)
    own: list[float] = []
    beside: list[float] = []
    idle: list[float] = []
    statuses: Counter[int] = Counter()
    with (
        Engine() as engine,
        Engine() as other_engine,
        Split(plan.folder / "own", oceanbase_urls(engine.socket)) as split,
        Split(plan.folder / "stranger", oceanbase_urls(other_engine.socket)) as stranger,
        split.client() as api,
        stranger.client() as other_api,
        ProcessPoolExecutor(FLOODERS, get_context("fork")) as pool,
    ):
        other_root = Project(other_api, plan.writer("flood")).trees([size])[size]
        project = Project(api, plan.writer("flood"))
        root = project.trees([size])[size]
        commit = project.commit(root)
        for _ in range(ROUNDS):
            samples, answered = _flooded(plan, pool, split.url, root, commit)
            own += samples
            statuses += answered
            beside += _flooded(plan, pool, stranger.url, other_root, commit)[0]
            idle += [commit() for _ in samples]

    title = f"Commits while {FLOODERS} clients ask for {size:,}-Scope reports without pause"
    heading(title, "This deployment flooded", "An unrelated one flooded")
    row("Commit, median", _percentile(own, 50), _percentile(beside, 50))
    row("Commit, 99th percentile", _percentile(own, 99), _percentile(beside, 99))
    note(
        f"With no flood the median is {duration(_percentile(idle, 50))} and the 99th percentile "
        f"{duration(_percentile(idle, 99))}. Each figure is from {len(own):,} commits in {ROUNDS} turns, in six "
        f"processes on OceanBase's engine. This deployment meanwhile served {statuses[200]:,} reports and refused "
        f"{statuses.total() - statuses[200]:,}. Both deployments, their engines and the clients share the cores."
    )
