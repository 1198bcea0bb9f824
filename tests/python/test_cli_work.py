"""What the command line and the stdio tools add to the loop: names, lists, the checkout, and lenient input."""

import json
import subprocess

import pytest

from support import Split

from .agent import over_stdio
from .interfaces import CHECKS
from .machine import ACCEPT

CONFIRM = ACCEPT[2:]
WORK = {"objective": "Fix the parser", "state": ["Quotes work"]}


def keys(listing):
    return [item["key"] for item in listing["items"]]


def test_the_author_is_the_variable_else_gits_name_else_the_systems(project):
    assert project.using(POWERCONTEXT_AUTHOR=" reviewer\n").hand_off()["author"]["name"] == "reviewer"
    in_agents_shell = project.using(CLAUDECODE="1").hand_off("--after", "1")
    assert in_agents_shell["author"] == {"name": "dev", "agent": "claude-code", "verified": False}
    assert 'by "dev" through "claude-code", under a minute ago' in project.hook()
    project.git("config", "--global", "--unset", "user.name")
    user = subprocess.run(["id", "-un"], capture_output=True, text=True, check=True).stdout.strip()
    assert project.hand_off("--after", "2")["author"]["name"] == user


def test_status_lists_open_work_by_urgency_and_the_inbox_what_waits_on_me(project, machine):
    for key, flags in {"ready": ["--to", "codex"], "finished": ["--complete"], "stuck": ["--blocked"]}.items():
        project.start(key)
        project.hand_off(*flags)
    other = (machine / "other").repository()
    other.run("init")
    other.start("elsewhere")
    other.hand_off("--to", "Codex")
    assert keys(project.json("status")) == ["stuck", "ready"]
    assert keys(project.json("status", "--all")) == ["stuck", "ready", "elsewhere"]
    assert all(word in project.text("status").splitlines()[2] for word in ["ready", "codex", "Handle escapes"])
    codex = project.using(POWERCONTEXT_AUTHOR="codex")
    assert keys(codex.json("inbox")) == ["ready", "elsewhere"]
    assert "elsewhere" in codex.hook().partition("Waiting on you")[2]
    assert "Nothing waits on" in project.using(POWERCONTEXT_AUTHOR="claude").text("inbox")


def test_the_inbox_waits_until_something_is_addressed_to_me(project):
    project.start("parser")
    with project.using(POWERCONTEXT_AUTHOR="codex").spawn("--json", "inbox", "--wait") as waiting:
        try:
            project.hand_off("--to", "claude")
            assert waiting.poll() is None
            project.hand_off("--to", "codex", state="Now for codex")
            assert [item["waiting_on"] for item in json.loads(waiting.communicate(timeout=60)[0])["items"]] == ["codex"]
        finally:
            waiting.kill()


def test_resume_shows_a_question_with_its_answer_and_an_outcome_in_place_of_the_next_action(project, machine):
    scope = project.start("parser")
    project.hand_off()
    codex = project.using(POWERCONTEXT_AUTHOR="codex")
    codex.run("ack", "Needs_Clarification", "--revision", "1", "--message", "Which dialect?")
    project.run("answer", "RFC 4180")
    assert all(text in codex.text("resume") for text in ["Which dialect?", "RFC 4180", "Handle escapes"])
    codex.run("ack", "Accepted", "--revision", "2", *CONFIRM)
    assert "--take-over" in project.error("ack", "accepted", "--revision", "2", *CONFIRM, status=3)["message"]
    codex.run("outcome", "failed", "--summary", "Tabs break it", "--check", "cargo test=Timed out")
    assert "Handle escapes" not in project.hook()
    (machine / "unrelated").repository().commit("unrelated")
    (machine / "unrelated").run("--scope", scope, "done")
    screen = project.text("resume")
    assert all(text in screen for text in [": done", "Outcome: failed", "Check timed out: cargo test", "aligned"])
    assert "none yet" not in screen
    assert "from a Handoff to its acceptance, over 1 Handoff" in project.text("stats")


def test_a_receiver_without_the_commit_is_told_the_branch_and_its_receipt_says_so(project):
    clone = project.clone("second")
    clone.run("attach")
    assert clone.hand_off()["pushed"]
    clone.git("switch", "--create", "escapes")
    clone.commit("unpushed")
    assert "not pushed" in clone.text("handoff", "--objective", "Fix it", "--state", "Begun")
    assert 'fetch the branch "escapes"' in project.text("resume")
    project.run("ack", "accepted", "--revision", "2", *ACCEPT)
    assert clone.json("resume")["receipt"]["alignment"] == "commit_missing"


def test_an_outcome_cites_evidence_and_names_what_it_produced(project):
    commit = project.hand_off()["commit"]
    project.run("ack", "accepted", "--revision", "1", *ACCEPT)
    cited = ["--evidence", f"git-commit:{commit}", "--produced", "handoff/handoff@1"]
    project.run("outcome", "succeeded", "--summary", "Done", *cited)
    outcome = project.json("resume")["outcome_details"]
    assert outcome["observations"][0]["basis"] == "verified"
    assert outcome["produced_artifacts"][0]["revision"] == 1
    project.run("outcome", "--file", "-", stdin=json.dumps({**outcome, "status": "partial"}).encode())
    assert project.json("resume")["outcome"]["status"] == "partial"


@pytest.mark.anyio
async def test_a_prepared_handoff_passes_from_one_agent_to_another(project):
    file = project.beside("passed").write("prepared.json", json.dumps(project.hand_off("--prepare-only")))
    assert "Quotes are handled" in project.text("resume", "--prepared", file)
    project.run("ack", "needs-clarification", "--prepared", file, "--message", "Why?")
    async with over_stdio(project) as agent:
        prepared = await agent.text("handoff", **WORK, prepare_only=True)
        assert "Quotes work" in await agent.text("resume", prepared=prepared)
        await agent.text("acknowledge", status="accepted", prepared=json.loads(prepared), **CHECKS)
    assert project.json("resume")["status"] == "empty"


@pytest.mark.anyio
async def test_tools_take_values_as_hosts_send_them_and_refuse_in_their_own_terms(project):
    async with over_stdio(project) as agent:
        await agent.text("handoff", objective="[1]", state='["Quotes work", "Escapes do not"]', omissions="[]")
        content = project.json("resume")["content"]
        assert (content["objective"], len(content["state"]), content["omissions"]) == ("[1]", 2, [])
        await agent.text("handoff", objective="Fix it", state="[WIP] begun", after="1")
        unchecked = await agent.error("acknowledge", status="accepted", revision=2, live_state=True, capability=False)
        assert "capability" in unchecked["message"]
        assert "--" not in unchecked["message"]
        await agent.text("acknowledge", status="Accepted", revision="2", **dict.fromkeys(CHECKS, True))
        schemas = {tool.name: tool.inputSchema["properties"] for tool in (await agent.session.list_tools()).tools}
    assert schemas["acknowledge"]["status"]["enum"] == ["accepted", "needs_clarification", "declined"]
    assert project.json("resume")["receipt"]["author"]["agent"] == "mcp"


@pytest.mark.anyio
async def test_two_sessions_in_one_checkout_keep_their_scopes_and_its_commits_go_to_neither(project):
    def credited(key):
        project.run("report", "activity", "sync")
        events = project.json("--scope", key, "report", "activity", "list", "--source", "git-commit")["items"]
        return [event["title"] for event in events]

    project.start("found")
    async with over_stdio(project) as idle, over_stdio(project) as second:
        async with over_stdio(project) as first:
            await first.text("start_scope", title="Parser", key="parser")
            assert "unassigned" in await second.text("start_scope", title="Lexer", key="lexer")
            project.commit("either's")
            await second.text("handoff", objective="The lexer", state="Begun")
            assert "stays on its own Scope" in await first.text("handoff", objective="The parser", state="Begun")
            assert "Found" in await idle.text("resume")
        project.commit("the lexer's")
    for key in ["parser", "lexer"]:
        assert project.json("--scope", key, "resume")["content"]["objective"] == f"The {key}"
    assert (credited("parser"), credited("lexer")) == ([], ["the lexer's"])


@pytest.mark.anyio
async def test_a_session_that_only_saved_a_note_follows_the_shell(project):
    async with over_stdio(project) as agent:
        await agent.text("remember", text="Amounts are cents")
        assert project.start("parser") in await agent.text("handoff", **WORK)


@pytest.mark.anyio
async def test_a_session_stays_in_the_worktree_where_it_started_a_scope(project):
    linked = project.worktree("linked")
    commit = linked.commit("in the worktree")
    async with over_stdio(project) as agent:
        await agent.text("start_scope", title="Aside", workspace=str(linked.path))
        await agent.text("handoff", **WORK)
    assert linked.json("resume")["checkout"]["handoff_commit"] == commit
    assert project.json("resume")["status"] == "empty"


@pytest.mark.anyio
async def test_the_whole_loop_works_with_the_report_services_dead(repo, tmp_path):
    with Split(tmp_path / "split", {}) as split:
        repo = repo.using(POWERCONTEXT_SERVER_URL=split.url)
        repo.run("init")
        for service in ["activity-ingest", "handoff-read", "report-assembler"]:
            split[service][0].kill()
        repo.start("parser")
        repo.run("contract", "--objective", "Fix the parser", "--done-when", "The tests pass")
        repo.hand_off("--to", "codex")
        linked = repo.worktree("linked").using(POWERCONTEXT_AUTHOR="codex")
        assert "parser" in linked.hook()
        async with over_stdio(linked) as agent:
            assert "parser" in await agent.text("inbox")
            await agent.text("switch_scope", scope="parser")
            await agent.text("acknowledge", status="needs_clarification", revision=1, message="Which dialect?")
            repo.run("answer", "RFC 4180")
            await agent.text("acknowledge", status="accepted", revision=2, **CHECKS)
            await agent.text("outcome", status="succeeded", summary="It parses")
            screens = [await agent.text("resume"), repo.text("resume"), repo.hook()]
        for screen in screens:
            assert all(text in screen for text in ["The tests pass", 'accepted, from "codex"', "It parses"])
        repo.run("done")
        assert repo.json("status")["items"] == []


def test_a_handoff_beneath_an_archived_scope_says_that_nobody_will_see_it(project):
    project.start("parser")
    project.run("--scope", "parser", "start", "Escapes")
    work = ["handoff", "--objective", "Handle escapes", "--state"]
    assert "archived" not in project.run(*work, "Begun").stderr
    project.run("scope", "archive", "parser")
    assert "inboxes and reports leave this Handoff out" in project.run(*work, "Half done").stderr


def test_status_says_how_much_it_left_out(project):
    for key in ["parser", "writer", "docs"]:
        project.start(key)
    assert "most urgent" not in project.text("status")
    assert "These are the 2 most urgent of 3." in project.text("status", "--limit", "2")
