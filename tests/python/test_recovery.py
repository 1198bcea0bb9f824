"""Work that nobody handed off, and the hooks that run on each turn."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from .agent import over_stdio


def turn(folder, hook, **fields):
    given = json.dumps({"cwd": str(folder.path), "session_id": "one", **fields}).encode()
    done = folder.run("hook", hook, stdin=given)
    assert done.stderr == ""
    return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else None


@pytest.mark.parametrize("before", ["nothing", "a contract", "a Handoff"])
def test_the_next_session_is_shown_what_an_agent_left_when_it_died(project, before):
    project.commit("before the work")
    project.start("parser")
    if before == "a contract":
        project.run("contract", "--objective", "Fix the parser", "--done-when", "The tests pass")
    if before == "a Handoff":
        project.commit("handed off")
        project.hand_off()
    project.git("switch", "--create", "escapes")
    project.commit("Read quotes")
    project.commit("Read escapes")
    project.write("src/half done.rs", "fn")
    for screen in [project.hook(), project.text("resume")]:
        observed = screen.partition("Observed")[2]
        assert all(text in observed for text in ["2 commits", "Read quotes", "Read escapes", "escapes", "src/"])
        assert "before the work" not in screen
        assert "handed off" not in observed
        assert ("The tests pass" in screen) == (before == "a contract")
    assert project.json("resume")["observed"]["uncommitted_files"] == 1
    project.start("next")
    assert project.json("resume")["observed"]["commits"] == []
    assert project.json("--scope", "parser", "resume")["observed"] is None


@pytest.mark.anyio
async def test_a_fresh_worktree_is_shown_the_open_work_and_the_tool_that_joins_it(project):
    project.start("parser")
    project.hand_off("--blocked")
    linked = project.worktree("linked")
    assert all(text in linked.hook() for text in ["parser: Parser, blocked", "switch_scope"])
    assert linked.json("resume")["bound"] is False
    assert [item["key"] for item in linked.json("status")["items"]] == ["parser"]
    async with over_stdio(linked) as agent:
        refusal = (await agent.error("handoff", objective="Fix it", state="Begun"))["message"]
        assert "switch_scope" in refusal
        assert "init" not in refusal
        await agent.text("switch_scope", scope="parser")
        assert "Quotes are handled" in await agent.text("resume")


def test_a_started_scope_finds_its_projects_notes(project):
    project.run("remember", "Amounts are integer cents")
    project.start("parser")
    assert "integer cents" in project.text("context", "amounts")


def test_the_reminder_is_one_line_that_comes_again_only_when_the_work_has_doubled(project):
    project.start("parser")
    reminded = []
    for n in range(1, 7):
        project.commit(f"step {n}")
        if reminder := turn(project, "turn-start", prompt="PRIVATE"):
            reminded.append(n)
    assert reminded == [3, 6]
    assert reminder["hookEventName"] == "UserPromptSubmit"
    assert len(reminder["additionalContext"].splitlines()) == 1
    gemini = turn(project, "turn-start", session_id="two", hook_event_name="BeforeAgent")
    assert gemini["hookEventName"] == "BeforeAgent"
    assert project.json("resume")["status"] == "empty"
    project.hand_off()
    assert turn(project, "turn-start", session_id="three") is None


def test_the_end_of_a_turn_records_commits_and_prints_nothing(project):
    project.start("parser")
    project.commit("Read quotes")
    assert turn(project, "turn-end") is None
    assert [event["title"] for event in project.json("report", "activity", "list")["items"]] == ["Read quotes"]


def test_in_a_clone_that_never_used_it_no_hook_makes_anything(repo):
    linked = repo.worktree("linked")
    assert [turn(it, hook) for it in [repo, linked] for hook in ["session-start", "turn-start", "turn-end"]] == [
        None
    ] * 6
    assert not repo.data.exists()


@pytest.mark.parametrize("fault", ["fails", "hangs"])
def test_when_the_waiting_work_cannot_be_listed_that_is_said(repo, server, fault):
    release = threading.Event()

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path == "/v1/work/list":
                release.wait(60 if fault == "hangs" else 0)
                return
            with server.client() as api:
                reply = api.request(self.command, self.path, body)
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(reply.body)

        do_GET = do_POST = relay

    repo.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token).run("init")
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            repo = repo.using(POWERCONTEXT_SERVER_URL=f"http://127.0.0.1:{relay.server_port}")
            assert "unknown" in repo.hook()
            resumed = repo.json("resume")
            assert resumed["waiting_scopes"] is None
            assert resumed["waiting_error"]
        finally:
            release.set()
            relay.shutdown()
