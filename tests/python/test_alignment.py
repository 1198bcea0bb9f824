"""Whether a checkout matches a Handoff is a matter of commits, and never of branch names."""

import pytest

from .machine import ACCEPT


def alignment(folder):
    return folder.json("resume")["alignment"]


def test_alignment_follows_commits_whatever_the_branch_is_called(project):
    project.commit("second")
    project.hand_off()
    project.git("switch", "--create", "another-name")
    assert alignment(project) == "aligned"
    project.commit("third")
    resumed = project.json("resume")
    assert resumed["alignment"] == "ahead"
    assert [commit["subject"] for commit in resumed["checkout"]["commits_since"]] == ["third"]
    project.git("switch", "main")
    project.git("reset", "--hard", "HEAD~1")
    assert alignment(project) == "behind"
    project.commit("other")
    assert alignment(project) == "diverged"


def test_a_diverged_checkout_is_never_shown_the_next_action_and_accepts_only_on_purpose(project):
    project.hand_off()
    project.commit("rewritten", "--amend")
    for shown in [project.text("resume"), project.text("--json", "resume"), project.hook()]:
        assert "diverged" in shown
        assert "Handle escapes" not in shown
    accept = ["ack", "accepted", "--revision", "1", *ACCEPT]
    assert "--accept-diverged" in project.error(*accept, status=4)["message"]
    project.run(*accept, "--accept-diverged")
    assert "diverged" in project.json("resume")["receipt"]["summary"]


def test_a_commit_that_a_shallow_clone_lacks_is_unknown(project):
    project.hand_off()
    project.commit("second")
    clone = project.clone("shallow", "--depth=1")
    clone.run("attach")
    assert alignment(clone) == "unknown"


def test_a_report_from_a_shallow_clone_says_that_history_is_cut(repo):
    repo.commit("second")
    clone = repo.clone("shallow", "--depth=1")
    clone.run("init")
    assert clone.json("report", "show")["coverage"]["adapters"][0]["gaps"] == ["history_cut"]
    assert "cut" in clone.text("report", "weekly")


def test_two_commits_that_a_shallow_clone_cannot_relate_are_unknown(project):
    project.hand_off()
    project.git("branch", "old")
    project.commit("second")
    project.commit("third")
    clone = project.clone("shallow", "--depth=1", "--no-single-branch")
    clone.run("attach")
    assert alignment(clone) == "unknown"


def test_uncommitted_files_are_named_to_the_sender_and_the_receiver(project):
    project.write("draft.txt", "not committed")
    assert project.hand_off()["uncommitted_files"] == 1
    assert "1 uncommitted file" in project.text("resume")


def test_no_branch_operation_creates_or_changes_a_scope(project):
    scope = project.start("parser")
    before = project.json("scope", "list", "--all")
    for operation in [
        "switch --create feature",
        "commit --allow-empty --message work",
        "branch --move renamed",
        "switch main",
        "merge --no-ff --message merge renamed",
        "branch --delete renamed",
        "switch --detach HEAD~1",
    ]:
        project.git(*operation.split())
        project.run("report", "activity", "sync")
    assert project.hand_off()["scope_id"] == scope
    assert project.json("scope", "list", "--all") == before


@pytest.mark.parametrize(
    ("rewrite", "expected"),
    [
        (["commit --amend --message reworded"], "aligned"),
        (["rebase main"], "aligned"),
        (["rebase main", "commit --allow-empty --message later"], "ahead"),
        (["switch main", "merge --squash work", "commit --message squashed"], "aligned"),
        (["switch main", "cherry-pick work~1"], "diverged"),
        (["rebase main", "reset --hard HEAD~1"], "diverged"),
    ],
)
def test_the_same_change_in_a_rewritten_history_is_no_divergence(project, rewrite, expected):
    project.git("switch", "--create", "work")
    project.commit("quotes")
    project.commit("escapes")
    project.hand_off()
    project.git("switch", "main")
    project.commit("someone else's")
    project.git("switch", "work")
    for command in rewrite:
        project.git(*command.split())
    assert alignment(project) == expected
    assert ("Handle escapes" in project.text("resume")) == (expected != "diverged")


@pytest.mark.parametrize(("sent", "ours"), [(b"\0one", b"\0two"), (b"if a:\n    b\n", b"if a:\nb\n")])
def test_another_change_to_the_same_file_is_divergence(project, sent, ours):
    project.git("add", project.write("file", sent))
    project.git("commit", "--message", "Add the file")
    project.hand_off()
    project.git("add", project.write("file", ours))
    project.git("commit", "--amend", "--no-edit")
    assert alignment(project) == "diverged"
