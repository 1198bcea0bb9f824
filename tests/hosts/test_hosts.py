"""One host commits, edits and is killed. Another starts in that checkout, and goes on."""

import pytest

from .hosts import ClaudeCode, Codex, Gemini, running
from .model import Hang, Model

TIMEOUT = 180
SUBJECTS = ["Read quoted fields", "Read doubled quotes", "Read line breaks"]
WORK = " && ".join(
    [f"echo {n} > part{n}.rs && git add . && git commit -m '{subject}'" for n, subject in enumerate(SUBJECTS)]
    + ["echo unfinished > escapes.rs"]
)


@pytest.mark.parametrize(
    ("first", "second"),
    [(ClaudeCode(), Codex()), (Codex(), ClaudeCode()), (ClaudeCode(), Gemini())],
    ids=lambda host: host.name,
)
def test_what_a_killed_host_left_reaches_the_next_hosts_model(project, first, second):
    for host in [first, second]:
        project.run("setup", host.name)
    project.git("add", ".")
    project.git("commit", "--message", "Set up the agents")
    project.start("parser")
    project.run("contract", "--objective", "Fix the parser", "--done-when", "The CSV tests pass")

    with Model([first.shell(WORK), Hang()]) as model, running(first, project, model):
        assert model.hanging.wait(TIMEOUT)
    assert project.git("log", "-1", "--format=%s") == SUBJECTS[-1]
    assert project.json("resume")["status"] == "empty"

    script = [
        second.tool("handoff", {"objective": "Fix the parser", "state": ["Escapes are begun"]}),
        second.shell("git add . && git commit -m 'Read escapes'"),
    ]
    with Model(script) as model, running(second, project, model) as host:
        assert host.wait(TIMEOUT) == 0
    from_the_start_hook = [*SUBJECTS, "escapes.rs", "The CSV tests pass", "Observed in this checkout"]
    for text in [*from_the_start_hook, "are in no Handoff", "project-context"]:
        assert text in model.requests[0]
    assert "Handed off revision 1" in model.requests[1]
    assert second.name.split("-")[0] in project.json("resume")["author"]["agent"]
    # Nothing but the hook at the end of the turn has scanned since that commit.
    assert "Read escapes" in [event["title"] for event in project.json("report", "activity", "list")["items"]]
