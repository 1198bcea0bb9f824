"""The Git adapter, and a weekly report."""

import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from time import perf_counter

from bench.checkout import Checkout
from bench.floors import durable_sqlite
from bench.plan import Plan, Trial, timed_post
from bench.project import Project, subtree
from bench.table import heading, row
from support import Server, unique
from support.work import REPORT


def _repository(plan: Plan, commits: int) -> Checkout:
    checkout = Checkout(plan.folder / unique())
    checkout.make_history(plan.writer("git"), commits)
    return checkout


def _first_sync(plan: Plan, template: Checkout, commits: int) -> Trial:
    def trial() -> float:
        checkout = Checkout(plan.folder / unique())
        shutil.copytree(template.path, checkout.path, dirs_exist_ok=True)
        checkout.run("git", "status")
        # Creates the databases, which is no part of a sync.
        checkout.cli("scope", "list")
        took, _ = checkout.cli("init")
        _, report = checkout.cli("handoff-report", "show")
        assert report["coverage"]["unassigned_activity_count"] >= commits
        return took

    return trial


def _log_and_insert(plan: Plan, checkout: Checkout, commits: int) -> Trial:
    def trial() -> float:
        logging, output = checkout.run("git", "log", "-z", "--format=%H%n%an%n%at%n%s%n%(trailers:key=Scope)")
        rows = [entry.split(b"\n", 4) for entry in output.split(b"\0")[:-1]]
        assert len(rows) == commits
        with closing(durable_sqlite(plan.folder / f"{unique()}.db")) as database:
            database.execute("CREATE TABLE commits (sha PRIMARY KEY, author, authored_at, subject, trailer)")
            began = perf_counter()
            database.execute("BEGIN")
            database.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, ?)", rows)
            database.execute("COMMIT")
            return logging + perf_counter() - began

    return trial


def _idle_sync(checkout: Checkout) -> Trial:
    checkout.cli("init")

    def trial() -> float:
        took, synced = checkout.cli("handoff-report", "activity", "sync")
        assert synced["recorded"] == 0
        return took

    return trial


def _git_log(checkout: Checkout) -> Trial:
    return lambda: checkout.run("git", "log")[0]


def _worktrees(plan: Plan) -> None:
    count, files = plan.size(20), plan.size(2000)
    checkout = _repository(plan, plan.size(200))
    for index in range(files):
        path = checkout.path / f"module{index % 50}" / f"file{index}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(index))
    checkout.run("git", "add", ".")
    checkout.run("git", "-c", "user.name=codex", "-c", "user.email=codex@example.com", "commit", "--message", "Files")
    folders = [checkout.path, *(checkout.path.with_name(f"worktree{index}") for index in range(1, count))]
    for folder in folders[1:]:
        checkout.run("git", "worktree", "add", folder)

    def status_in_each() -> float:
        return sum(checkout.run("git", "-C", folder, "status", "--short")[0] for folder in folders)

    took, reference = plan.pair(_idle_sync(checkout), status_in_each)
    work = f"`activity sync` with nothing new, over {count} worktrees of {files:,} files; `git status` in each"
    row(work, took, reference)


def _weekly(plan: Plan) -> None:
    size, events = plan.size(100), plan.size(5000)
    with Server(plan.folder / "weekly") as server, server.client() as api:
        project = Project(api, plan.writer("weekly"))
        writer = project.writer
        root = project.trees([size])[size]
        point_in_time = plan.median(project.report(root, size))

        now = datetime.now(UTC)
        monday = (now - timedelta(days=now.weekday())).replace(hour=0, minute=0, second=0, microsecond=0)
        scope_ids = api.post(REPORT, subtree(root))["report"]["scope_ids"]
        for _ in range(events):
            event = {
                "scope_id": writer.random.choice(scope_ids),
                "source": writer.random.choice(["coding_session", "other"]),
                "source_event_id": writer.key(),
                "time_basis": "source_reported",
                "occurred_at": (monday + (now - monday) * writer.random.random()).isoformat(),
                "title": writer.title(),
                "agent": {"label": writer.random.choice(["claude-code", "codex"])},
            }
            api.post("/v1/handoff-reports/activities/record", event)

        def weekly() -> float:
            period = {"preset": "week", "start": now.isoformat(), "timezone": "UTC"}
            took, reply = timed_post(api, REPORT, subtree(root, period=period))
            assert sum(len(entry["activities"]) for entry in reply.json["report"]["scopes"]) == events
            return took

        work = f"Weekly report of {size} Scopes and {events:,} events; their point-in-time report with no events"
        row(work, plan.median(weekly), point_in_time)


def run(plan: Plan) -> None:
    many, few = plan.size(100_000), plan.size(200)
    large, small = _repository(plan, many), _repository(plan, few)
    heading("Activity", "This product", "Reference")
    took, floor = plan.pair(_first_sync(plan, large, many), _log_and_insert(plan, large, many), most=7)
    row(f"`init`, syncing {many:,} commits; `git log` and one bulk insert", took, floor)
    took, floor = plan.pair(_first_sync(plan, large, many), _git_log(large), most=7)
    row(f"`init`, syncing {many:,} commits; `git log` alone", took, floor)
    took, reference = plan.pair(_idle_sync(large), _idle_sync(small))
    row(f"`activity sync` with nothing new, at {many:,} commits; at {few}", took, reference)
    _worktrees(plan)
    _weekly(plan)
