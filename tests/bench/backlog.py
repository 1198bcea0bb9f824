"""The CLI beside Backlog.md, a task manager for people and coding agents that keeps Markdown files in a repository."""

import subprocess
from pathlib import Path

from bench.checkout import Checkout
from bench.history import catch_up
from bench.plan import Plan
from bench.project import Project
from bench.table import attempt, heading, note, row
from support import Json, Server, create_scope
from support.work import HAND_OFF

VERSION = "1.52.0"
STATUSES = {"continuable": "In Progress", "blocked": "To Do", "complete": "Done"}
OBJECTIVE = "Measure the pick-up"


def _install(folder: Path) -> Path:
    """Returns its native program, so that the Node.js wrapper's start is not counted against it."""
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, f"backlog.md@{VERSION}"], check=True)
    (program,) = folder.glob("node_modules/backlog.md-*/backlog")
    return program


def _task_file(number: int, work: Json) -> str:
    """A task as `backlog task create` writes one, which would take minutes for them all."""
    notes = "\n".join(claim["text"] for claim in work["state"])
    description = (work["next_action"] or work["state"][0])["text"]
    return (
        f"---\nid: TASK-{number}\ntitle: '{work['objective']}'\nstatus: {STATUSES[work['disposition']]}\nassignee: []\n"
        f"created_date: '2026-03-01 09:00'\nlabels: []\ndependencies: []\nordinal: {number}000\n---\n\n"
        f"## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n{description}\n<!-- SECTION:DESCRIPTION:END -->\n\n"
        f"## Implementation Notes\n\n<!-- SECTION:NOTES:BEGIN -->\n{notes}\n<!-- SECTION:NOTES:END -->\n"
    )


def _fill(plan: Plan, ours: Checkout, theirs: Checkout, count: int) -> None:
    """Gives both the same texts."""
    root = ours.cli("init")[1]["scope_id"]
    with Server(ours.path.parent) as server, server.client() as api:
        project = Project(api, plan.writer("backlog"))
        for number in range(1, count):
            work = project.one_call_request("")
            scope_id = create_scope(api, work["objective"], parent_scope_id=root)
            api.post(HAND_OFF, work | {"scope_id": scope_id})
            (theirs.path / "backlog" / "tasks" / f"task-{number} - Work.md").write_text(_task_file(number, work))
        catch_up(api)
        server.stop()


def run(plan: Plan) -> None:
    count, writer = plan.size(1000), plan.writer("edits")
    program = _install(plan.folder / "npm")
    ours, theirs = Checkout(plan.folder / "ours"), Checkout(plan.folder / "theirs")
    for checkout in [ours, theirs]:
        checkout.make_history(plan.writer("git"), 50)
    theirs.run(program, "init", "bench", "--defaults", "--integration-mode", "none", "--include-remote", "false")
    _fill(plan, ours, theirs, count)
    theirs.run(program, "task", "create", OBJECTIVE, "--notes", writer.sentence())
    ours.cli("start", OBJECTIVE)
    ours.cli("handoff", "--objective", OBJECTIVE, "--state", writer.sentence())

    def backlog(*words: str, expected: str = OBJECTIVE) -> float:
        return theirs.command(*words, "--plain", expected=expected, program=program)()

    def hand_off() -> float:
        return ours.command("handoff", "--objective", OBJECTIVE, "--state", writer.sentence(), expected="revision")()

    heading(f"The CLI beside Backlog.md {VERSION}, on {count:,} items", "Backlog.md", "This product")
    for work, their_trial, our_trial in [
        (
            "`task view`; `resume`",
            lambda: backlog("task", "view", str(count)),
            ours.command("resume", expected=OBJECTIVE),
        ),
        ("`task edit`; `handoff`", lambda: backlog("task", "edit", str(count), "--notes", writer.sentence()), hand_off),
        (
            "`search`; `search`",
            lambda: backlog("search", "cache", expected="cache"),
            ours.command("search", "cache", expected="cache"),
        ),
        ("`task list`; `status`", lambda: backlog("task", "list"), ours.command("status", expected="blocked")),
    ]:
        with attempt(work):
            their_time, our_time = plan.in_turns([their_trial, our_trial])
            row(work, their_time, our_time)
    note(
        "Whole processes with no server, on the same texts. Backlog.md runs as its native program, with no remote. "
        "Its list and its search print every match; `status` prints its 100 most urgent lines, and `search` 20 results."
    )
