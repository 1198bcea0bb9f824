"""Handing off and picking up from the command line."""

import json
import os
import pty
import re
import subprocess

import pytest

from support import Server, binary, free_port

from .machine import ACCEPT, contents

HOSTILE = "## Billing\n| a | b |\n```\n<img src=x> [link](http://example.com)\n---\n\x1b[2J\u202egnp.exe"


def test_a_second_clone_picks_up_the_work_and_the_report_shows_it_covered(either):
    root = either.json("init")["scope_id"]
    scope = either.start("parser")
    either.run("contract", "--objective", "Fix the parser", "--done-when", "The CSV tests pass")
    commit = either.commit("quotes")
    handed = either.hand_off("--omission", "Windows was not tried")
    assert (handed["scope_id"], handed["revision"], handed["commit"]) == (scope, 1, commit)

    clone = either.clone("second")
    assert clone.json("attach")["scope_id"] == root
    assert [waiting["key"] for waiting in clone.json("resume")["waiting_scopes"]] == ["parser"]
    clone.run("scope", "use", "parser")
    screen = clone.text("resume")
    for expected in [scope, "aligned", "> Handle escapes", "The CSV tests pass", "Windows was not tried", commit]:
        assert expected in screen
    assert commit in clone.text("evidence", f"git-commit:{commit}")

    clone.run("ack", "accepted", "--revision", "1", *ACCEPT)
    assert either.reported(scope)["outcome_state"] == "awaiting_outcome"
    clone.run("outcome", "succeeded", "--summary", "Escapes are handled", "--check", "cargo test=passed")
    entry = either.reported(scope)
    assert (entry["transfer_state"], entry["outcome_state"]) == ("accepted", "covered")
    assert re.search(r"Parser.*In review \(", either.text("report", "show"))
    assert "Escapes are handled" in either.text("resume")


def test_each_kind_of_failure_has_its_exit_status_and_says_what_to_run(either):
    unbound = either.hand_off(status=1)["error"]
    assert unbound["code"] == "workspace_not_bound"
    assert "powercontext init" in unbound["message"]
    assert "--state" in either.run("handoff", "--objective", "No state", status=2).stderr
    assert "--OPTION=TEXT" in either.run("handoff", "--objective", "Parse", "--state", "- a bullet", status=2).stderr

    either.run("init")
    clone = either.clone("second")
    clone.run("attach")
    either.commit("ours")
    either.hand_off()
    conflict = clone.hand_off(state="Unaware of revision 1", status=3)["error"]
    assert conflict["code"] == "revision_conflict"
    assert "--after 1" in conflict["message"]

    clone.commit("theirs")
    clone.git("fetch")
    assert clone.error("ack", "accepted", "--revision", "1", *ACCEPT, status=4)["code"] == "workspace_diverged"
    assert clone.hand_off("--after", "7", status=3)["error"]["details"]["current_revision"]["revision"] == 1
    assert clone.hand_off("--after", "1")["revision"] == 2


def test_with_json_every_command_prints_one_object_that_names_its_scope(either):
    root = either.json("init")["scope_id"]
    other = either.json("scope", "create", "Docs", "--parent", root, "--key", "docs")["scope_id"]
    scope = either.start("parser")
    named = {
        scope: [
            ["contract", "--objective", "Fix it", "--done-when", "It works"],
            ["handoff", "--objective", "Fix it", "--state", "Begun", "--prepare-only"],
            ["handoff", "--objective", "Fix it", "--state", "Begun"],
            ["resume"],
            ["ack", "accepted", "--revision", "1", *ACCEPT],
            ["outcome", "failed", "--summary", "It does not"],
            ["evidence", "handoff/handoff@1"],
            ["publish", "--to", "docs"],
            ["remember", "Amounts are cents"],
            ["context", "amounts"],
            ["scope", "show"],
            ["scope", "update", "--label", "backend"],
            ["report", "activity", "record", "--title", "Review"],
            ["report", "activity", "list"],
            ["report", "activity", "purge", "--before", "2020-01-01"],
            ["doctor"],
        ],
        other: [["scope", "archive", "docs"], ["scope", "archive", "docs", "--undo"], ["scope", "use", "docs"]],
        root: [
            ["report", "activity", "sync"],
            ["report", "workspace", "detach"],
            ["report", "workspace", "attach", root],
        ],
    }
    for scope_id, commands in named.items():
        for command in commands:
            assert either.json(*command)["scope_id"] == scope_id, command
    listings = ["scope list", "scope tree", "stats", "report workspace detect"]
    for command in listings + [f"report {kind}" for kind in ["show", "weekly", "monthly", "export"]]:
        assert root in json.dumps(either.json(*command.split())), command


def test_a_repeated_handoff_makes_no_revision_and_a_prepared_one_commits_nothing(project):
    assert project.hand_off("--prepare-only")["base"] is None
    assert project.json("resume")["status"] == "empty"
    assert project.hand_off()["created"]
    assert not project.hand_off()["created"]
    assert project.hand_off("--blocked")["revision"] == 2
    assert project.json("resume")["content"]["disposition"] == "blocked"
    assert "Revision 2 has replaced" in project.text("resume", "--revision", "1")
    assert project.error("resume", "--revision", "3")["code"] == "artifact_not_found"


def test_a_question_from_the_receiver_shows_in_the_senders_next_resume(project):
    project.hand_off()
    clone = project.clone("second")
    clone.run("attach")
    ask = ["ack", "needs-clarification", "--revision", "1", "--receiver", "codex"]
    assert "message" in clone.error(*ask)["message"]
    clone.run(*ask, "--message", "Which dialect?")
    assert project.json("resume")["open_questions"] == ["Which dialect?"]
    assert "Which dialect?" in project.hook()


def test_accepting_needs_all_three_checks(project):
    project.hand_off()
    assert "--authorization" in project.error("ack", "accepted", "--revision", "1", *ACCEPT[:-1])["message"]
    project.error("ack", "accepted", "--revision", "1", *ACCEPT, "insufficient")
    assert project.json("resume")["receipt"] is None


def test_an_outcome_for_an_uncommitted_handoff_is_refused_with_the_way_forward(repo, server):
    repo = repo.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
    scope = repo.json("init")["scope_id"]
    checks = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")
    receipt = {"source_id": "early", "receiver": "codex", "status": "accepted", "receiver_checks": checks}
    with server.client() as api:
        prepared = {"scope_id": scope, "selection": "prepared", "prepared": repo.hand_off("--prepare-only")}
        api.post("/v1/work/handoffs/acknowledge", receipt | prepared)
    for citing in [[], ["--receipt", "early", "--objective", "Fix the parser"]]:
        message = repo.error("outcome", "succeeded", "--summary", "Done", *citing)["message"].lower()
        assert all(word in message for word in ["commit", "acknowledge", "exact revision"]), message


def test_an_explicit_scope_comes_before_the_binding_and_nothing_falls_back_to_the_default(project, machine):
    first, second = project.start("first"), project.start("second")
    assert project.hand_off()["scope_id"] == second
    assert project.hand_off("--scope", "first")["scope_id"] == first
    assert project.json("resume")["scope_id"] == second
    assert project.hand_off("--scope", "third", status=1)["error"]["code"] == "scope_not_found"

    unrelated = (machine / "unrelated").repository()
    assert unrelated.error("remember", "A note")["code"] == "workspace_not_bound"
    assert unrelated.json("--scope", first, "remember", "A note")["scope_id"] == first
    assert not (unrelated.path / ".git/powercontext").exists()


@pytest.mark.parametrize("shared", [True, False], ids=["one Scope", "a Scope each"])
def test_eight_processes_that_hand_off_at_once_lose_nothing(project, shared):
    scopes = [project.start("one")] * 8 if shared else [project.start(f"part{n}") for n in range(8)]
    children = [
        project.spawn("--json", "--scope", scope, "handoff", "--objective", "Race", "--state", f"Racer {n}")
        for n, scope in enumerate(scopes)
    ]
    results = [child.communicate(timeout=120) for child in children]
    assert [(child.returncode, err) for child, (_, err) in zip(children, results, strict=True)] == [(0, b"")] * 8
    revisions = [json.loads(out)["revision"] for out, _ in results]
    assert sorted(revisions) == (list(range(1, 9)) if shared else [1] * 8)
    for n, (scope, revision) in enumerate(zip(scopes, revisions, strict=True)):
        assert f"Racer {n}" in project.text("--scope", scope, "resume", "--revision", str(revision))


def test_eight_processes_can_be_the_first_to_use_a_data_folder(machine):
    children = [(machine / f"repository{n}").repository().spawn("init") for n in range(8)]
    assert [(child.communicate(timeout=120)[1], child.returncode) for child in children] == [(b"", 0)] * 8
    assert sum(scope["title"].startswith("repository") for scope in machine.json("scope", "list")["items"]) == 8
    assert all(path.stat().st_mode & 0o077 == 0 for path in [machine.data, *machine.data.iterdir()])


def test_resume_changes_no_record(project):
    project.hand_off()
    before = project.json("report", "show", "--no-sync")["selection_digest"]
    project.commit("later")
    files = contents(project.path)
    project.run("resume")
    assert contents(project.path) == files
    assert project.json("report", "show", "--no-sync")["selection_digest"] == before


def test_users_text_cannot_steer_the_terminal_or_pass_for_the_products_own(project):
    project.run("start", "Evil \x1b[31m\u202e title")
    project.run("handoff", "--objective", HOSTILE, "--state", HOSTILE, "--next", HOSTILE)
    project.run("remember", HOSTILE)
    coloured = project.using(CLICOLOR_FORCE="1")
    for command in ["resume", "context billing", "scope tree", "stats", "report show", "--json resume"]:
        printed = coloured.text(*command.split())
        assert not re.search("\u202e|\x1b\\[2J|Evil \x1b", printed), command
        assert not re.search("^(\x1b\\[1m)?(## Billing|```|<img)", printed, re.MULTILINE), command
    assert project.json("resume")["content"]["objective"] == HOSTILE


def test_colour_is_for_terminals_alone(project):
    project.hand_off()

    def on_terminal(**variables):
        ours, theirs = pty.openpty()
        env = {**project.env, "TERM": "xterm", **variables}
        subprocess.run([binary(), "resume"], cwd=project.path, env=env, stdout=theirs, check=True)
        printed = os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return printed

    assert b"\x1b[" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR="1")
    assert "\x1b" not in project.text("resume")


def test_a_server_that_is_down_or_wants_its_token_is_named_as_the_cause(project, server):
    down = f"http://127.0.0.1:{free_port()}"
    assert down in project.error("--server-url", down, "resume")["message"]
    refused = project.error("--server-url", server.url, "resume")
    assert refused["code"] == "unauthorized"
    assert "POWERCONTEXT_TOKEN" in refused["message"]
    stranger = project.error("--server-url", server.url, "--token", server.token, "resume")
    assert "does not know this checkout" in stranger["message"]


def test_handing_off_works_against_a_server_with_reports_switched_off(repo, tmp_path):
    with Server(tmp_path / "server", "--no-reports") as server:
        repo = repo.using(POWERCONTEXT_SERVER_URL=server.url)
        repo.run("init")
        repo.run("start", "Parser")
        repo.hand_off()
        assert repo.json("resume")["alignment"] == "aligned"
        receipt = repo.json("ack", "accepted", "--revision", "1", *ACCEPT)["receipt"]["source"]["source_id"]
        repo.run("outcome", "succeeded", "--summary", "Done", "--objective", "Fix the parser", "--receipt", receipt)
        assert "--no-reports" in repo.error("report", "show")["message"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_commands(machine, shell):
    assert "accept-diverged" in machine.text("completions", shell)
