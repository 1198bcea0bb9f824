"""The Git adapter, on repositories that the `git` command makes."""

import os
import subprocess
import time

import pytest

from .activity import commits
from .machine import contents


def working_tree(folder):
    """What a report says of the working tree: `changed`, `unreadable` or `clean`."""
    report = folder.json("report", "show")
    if "worktree_unreadable" in report["coverage"]["adapters"][0]["gaps"]:
        return "unreadable"
    events = report["unassigned_activity"] + [event for entry in report["scopes"] for event in entry["activities"]]
    return "changed" if any(event["time_basis"] == "current_only" for event in events) else "clean"


def git_files(folder):
    return {name: data for name, data in contents(folder.path / ".git").items() if not name.startswith("powercontext")}


def test_every_git_file_stays_byte_for_byte(repo):
    # A file whose time no longer matches the index is what tempts a status to rewrite it.
    os.utime(repo.path / "first.txt", (1, 1))
    repo.write("untracked.txt", "new")
    before = git_files(repo)
    repo.run("init")
    repo.start("parser")
    repo.hand_off()
    repo.hook()
    for command in ["resume", "report weekly", "report activity sync", "report workspace detect", "doctor"]:
        repo.run(*command.split())
    assert git_files(repo) == before


def test_a_repository_with_no_commits_works(machine):
    empty = (machine / "empty").repository()
    empty.run("init")
    empty.start("parser")
    assert empty.hand_off()["commit"] is None
    assert empty.json("resume")["alignment"] == "unknown"
    empty.commit("first")
    assert commits(empty) == {"parser": ["first"]}


def detached(repo):
    repo.git("switch", "--detach")
    return repo


def bare(repo):
    return repo.clone("bare.git", "--bare")


def submodule(repo):
    outer = repo.beside("outer").repository()
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", repo.path, "inner")
    return outer / "inner"


def subfolder(repo):
    (repo / "deep/down").path.mkdir(parents=True)
    return repo / "deep/down"


@pytest.mark.parametrize("layout", [detached, bare, submodule, subfolder])
def test_an_unusual_checkout_works(repo, layout):
    folder = layout(repo)
    folder.run("init")
    assert folder.hand_off()["commit"] == repo.git("rev-parse", "HEAD")
    assert folder.json("resume")["alignment"] == "aligned"
    assert commits(folder) == {None: ["first"]}


FORMATS = {
    "sparse index": ([], "sparse-checkout set --sparse-index kept"),
    "split index": ([], "update-index --split-index"),
    "index version 4": ([], "update-index --index-version 4"),
    "many files": ([], "-c feature.manyFiles=true update-index --force-write-index"),
    "sha256": (["--object-format=sha256"], "status"),
    "reftable": (["--ref-format=reftable"], "status"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_newer_format_reports_its_commits_and_never_calls_a_changed_tree_clean(machine, name):
    flags, command = FORMATS[name]
    repo = (machine / "shop").repository(*flags)
    repo.commit("kept", file="kept/file.txt")
    head = repo.commit("left out", file="left/file.txt")
    repo.git(*command.split())
    repo.write("kept/file.txt", "changed")
    repo.run("init")
    assert commits(repo) == {None: ["kept", "left out"]}
    assert working_tree(repo) != "clean"
    handed = repo.hand_off()
    assert handed["commit"] == head
    assert handed["uncommitted_files"] != 0
    assert repo.json("resume")["alignment"] == "aligned"


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_is_read_without_fetching(repo, omitted):
    repo.commit("second", file="first.txt")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", f"--filter={omitted}")
    before = git_files(clone)
    clone.run("init")
    assert commits(clone) == {None: ["first", "second"]}
    assert git_files(clone) == before


def test_names_that_are_not_utf8_do_not_stop_the_scan(project):
    project.start("parser")
    project.git("switch", "--create", b"caf\xe9")
    project.commit("committed", file=os.fsdecode(b"\xff\xfe.txt"))
    project.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "--allow-empty", "--message", b"d\xe9j\xe0 vu")
    project.write(os.fsdecode(b"\xfd.txt"), "untracked")
    committed, latin = commits(project)["parser"]
    assert (committed, latin[-3:]) == ("committed", " vu")
    assert project.hand_off()["uncommitted_files"] == 1


def test_rewriting_history_between_syncs_counts_nothing_twice_and_leaves_no_cursor_stuck(project):
    project.start("parser")
    project.git("switch", "--create", "feature")
    project.commit("one")
    expected = {"parser": ["one"], None: ["first"]}
    assert commits(project) == expected

    project.git("add", project.write("one.txt", "amended"))
    project.git("commit", "--amend", "--no-edit")
    assert commits(project) == expected

    project.git("switch", "main")
    project.commit("base")
    project.git("rebase", "main", "feature")
    project.git("branch", "--move", "renamed")
    expected["parser"] = ["base", "one"]
    assert commits(project) == expected

    # The commits that the cursor names are gone for good after this.
    project.git("reset", "--hard", "main")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")
    project.commit("two")
    assert sorted(sum(commits(project).values(), [])) == ["base", "first", "one", "two"]


def test_a_force_push_counts_nothing_twice_across_clones(project):
    project.start("parser")
    project.commit("one")
    clone = project.clone("second")
    clone.run("attach")
    project.git("add", project.write("one.txt", "amended"))
    project.git("commit", "--amend", "--no-edit")
    project.run("report", "activity", "sync")
    clone.git("fetch")
    clone.git("reset", "--hard", "origin/main")
    assert commits(clone) == {"parser": ["one"], None: ["first"]}


def test_each_commit_goes_to_the_scope_that_was_bound_when_it_was_made(project):
    for key in ["a", "b"]:
        project.start(key)
        project.commit(f"for {key}")
    assert commits(project) == {"a": ["for a"], "b": ["for b"], None: ["first"]}


def test_pulled_commits_are_unassigned_unless_a_trailer_names_a_scope(repo):
    clone = repo.clone("bound")
    clone.run("init")
    docs = clone.start("docs")
    clone.start("parser")
    clone.commit("mine")
    repo.commit("theirs")
    repo.commit("by id", "--trailer", f"Scope: {docs}")
    repo.commit("by key", "--trailer", "Scope: docs")
    clone.git("pull", "--rebase")
    assert commits(clone) == {"parser": ["mine"], "docs": ["by id", "by key"], None: ["first", "theirs"]}


def test_commits_after_a_handoff_are_counted_beside_its_unchanged_state(project):
    scope = project.start("parser")
    project.commit("before")
    assert project.reported(scope)["reporting_status"] == "activity_without_handoff"
    project.hand_off()
    assert project.reported(scope)["activity_status"] == "none_observed"
    project.commit("after", "--date", f"@{int(time.time()) + 60}")
    entry = project.reported(scope)
    assert (entry["status"], entry["activity_status"]) == ("continuable", "activity_after_handoff")
    assert entry["activity_count"] == 1


def test_a_revoked_adapter_is_a_gap_and_reads_nothing(project):
    project.run("report", "activity", "authorize", "--revoke")
    project.commit("private")
    assert project.error("report", "activity", "sync")["code"] == "activity_permission_required"
    assert "git_commit" in project.json("report", "show")["coverage"]["unavailable_activity_sources"]
    assert commits(project) == {None: ["first"]}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder to another user")
def test_another_users_repository_is_refused_by_naming_safe_directory(repo, machine):
    subprocess.run(["chown", "--recursive", "65534", repo.path], check=True)
    assert "safe.directory" in repo.error("init")["message"]
    assert "safe.directory" in repo.hook()
    assert not (repo.path / ".powercontext").exists()
    machine.git("config", "--global", "safe.directory", repo.path)
    assert repo.json("init")["recorded"] == 1


def test_with_a_read_only_git_folder_handing_off_works_and_rebinding_says_what_to_do(project):
    scope = project.start("parser")
    project.commit("work")
    subprocess.run(["chmod", "--recursive", "a-w", project.path / ".git"], check=True)
    before, sandboxed = contents(project.path), project.unprivileged()
    assert sandboxed.hand_off()["scope_id"] == scope
    assert sandboxed.json("resume")["alignment"] == "aligned"
    assert commits(sandboxed)["parser"] == ["work"]
    scopes = project.json("scope", "list")
    for command in [["start", "Another"], ["scope", "use", scopes["items"][-1]["scope_id"]]]:
        assert "outside the agent's sandbox" in sandboxed.error(*command)["message"]
    assert project.json("scope", "list") == scopes
    assert contents(project.path) == before
