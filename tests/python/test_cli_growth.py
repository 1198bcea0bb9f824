"""What an everyday command reads does not grow with the finished work. Bytes are counted, as times vary."""

import json
import os
import re
from pathlib import Path

from support import Server

FEW = 150


def bytes_read(folder, *arguments):
    with folder.spawn(*arguments) as child:
        child.stdin.write(json.dumps({"cwd": str(folder.path)}).encode())
        child.stdin.close()
        # The counters go once the process is reaped.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        counters = Path(f"/proc/{child.pid}/io").read_text()
        assert (child.wait(), child.stderr.read()) == (0, b""), arguments
    return int(re.search(r"rchar: (\d+)", counters)[1])


def finish(folder, root, numbers):
    with Server(folder.path.parent / "server", f"--home={folder.data}") as server, server.client() as api:
        common = {"title": "Finished", "summary": "Long ago. " * 20, "parent_scope_id": root, "version": 1}
        scopes = [{"scope_id": f"scp_{n:026}", **common} for n in numbers]
        for start in range(0, len(scopes), 500):
            api.post("/v1/import/catalog", {"scopes": [{"scope": scope} for scope in scopes[start : start + 500]]})
        for scope in scopes:
            work = {"objective": "Finish", "state": ["Finished"], "disposition": "complete"}
            api.post("/v1/work/hand-off", {"scope_id": scope["scope_id"], **work})
        server.stop()


def test_ten_times_the_finished_work_costs_the_everyday_commands_little_more(project):
    root = project.json("scope", "show")["scope_id"]
    project.start("parser")
    fresh = project.worktree("fresh")

    def measure(state):
        commands = {
            "handoff": (project, "handoff", "--objective", "Fix the parser", "--state", state),
            "resume": (project, "resume"),
            "by key": (fresh, "--scope", "parser", "resume"),
            "status": (project, "status"),
            "inbox": (project, "inbox"),
            "new worktree": (fresh, "hook", "session-start"),
            **{hook: (project, "hook", hook) for hook in ["session-start", "turn-start", "turn-end"]},
        }
        # The first list after new Scopes were made reads each of them once.
        project.run("status")
        return {name: bytes_read(*command) for name, command in commands.items()}

    finish(project, root, range(FEW))
    before = measure("Begun")
    finish(project, root, range(FEW, 10 * FEW))
    after = measure("Further")
    assert {name: read for name, read in after.items() if read > 1.5 * before[name]} == {}, before
    assert len(project.json("scope", "list")["items"]) == 10 * FEW + 2
