"""One scan covers a whole clone, in any layout, and says no more than it saw or may pass on."""

import json
import shutil
import subprocess
from datetime import date, timedelta

import pytest

from .activity import activity_status, commits, sync, uncommitted
from .machine import LATELY


@pytest.fixture
def lexer(project):
    """A linked worktree with a Scope of its own, which has just handed off."""
    worktree = project.worktree("lexer")
    worktree.start("lexer")
    worktree.hand_off()
    return worktree


def test_a_report_sees_the_commits_and_files_of_every_worktree(project, lexer):
    assert activity_status(project, "lexer") == "none_observed"
    lexer.write("draft.txt", "draft")
    assert activity_status(project, "lexer") == "current_only"
    lexer.commit("Add the lexer")
    assert activity_status(project, "lexer") == "activity_after_handoff"
    assert commits(project) == {"lexer": ["Add the lexer"], None: ["first"]}


@pytest.mark.parametrize("ending", ["kept", "merged and deleted", "deleted"])
def test_a_worktree_that_is_removed_unscanned_is_never_said_to_have_been_idle(project, lexer, ending):
    lexer.commit("Add the lexer")
    if ending == "merged and deleted":
        project.git("merge", "lexer")
    project.git("worktree", "remove", lexer.path)
    if ending != "kept":
        project.git("branch", "--delete", "--force", "lexer")
    assert activity_status(project, "lexer") == ("unknown" if ending == "deleted" else "activity_after_handoff")


@pytest.mark.parametrize("pruned", [False, True])
def test_a_removed_worktree_leaves_no_uncommitted_files(project, lexer, pruned):
    lexer.write("draft.txt", "draft")
    assert uncommitted(project) == ["Uncommitted files: 1"]
    shutil.rmtree(lexer.path)
    if pruned:
        project.git("worktree", "prune")
    assert uncommitted(project) == []


def test_a_fetched_branch_is_read_with_a_scope_line_above_its_trailers(project):
    project.start("parser")
    mate = project.clone("mate")
    project.git("remote", "add", "origin", mate.path)
    project.hand_off()
    mate.git("switch", "--create", "lex")
    mate.commit("Theirs", "--message", "Scope: parser", "--message", "Co-authored-by: codex <codex@example.com>")
    project.git("fetch")
    assert activity_status(project, "parser") == "activity_after_handoff"


def test_a_scope_that_a_silent_clone_is_bound_to_is_not_said_to_be_idle(project):
    project.start("parser")
    second = project.clone("second")
    second.run("attach", "parser")
    project.hand_off()
    second.commit("Unseen")
    assert activity_status(project, "parser") == "unknown"


def test_a_scan_with_no_news_changes_no_report(project, lexer):
    lexer.write("draft.txt", "draft")
    digests = {project.json("report", "show")["selection_digest"] for _ in range(2)}
    assert len(digests) == 1


def test_a_server_gets_a_subject_only_once_its_commit_is_pushed_or_assigned(repo, server):
    clone = repo.clone("clone").using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
    clone.git("switch", "--create", "job-hunt")
    clone.commit("Private", "--message", "Scope: nobody")
    clone.run("init", "--new")
    clone.start("parser")
    clone.git("switch", "main")
    clone.commit("Mine")
    assert commits(clone) == {"parser": ["Mine"], None: ["", "first"]}
    stored = b"".join(path.read_bytes() for path in server.home.glob("activity-ingest.db*"))
    assert b"Mine" in stored
    assert b"Private" not in stored
    assert b"job-hunt" not in stored

    clone.git("push", "origin", "job-hunt")
    assert commits(clone) == {"parser": ["Mine"], None: ["Private", "first"]}


def test_a_revoked_adapter_stays_revoked_through_attach_detach_and_new_worktrees(project):
    project_id = project.json("scope", "show")["scope_id"]
    project.run("report", "activity", "authorize", "--revoke")
    project.commit("Private")
    assert "stays revoked" in project.text("attach")
    project.run("report", "workspace", "detach")
    project.run("attach", project_id)
    project.worktree("lexer").start("lexer")
    assert commits(project) == {None: ["first"]}
    project.run("report", "activity", "authorize")
    assert "Private" in json.dumps(commits(project))


def test_what_is_purged_stays_purged_in_a_new_worktree_or_clone(project):
    parser = project.start("parser")
    project.commit("Add the parser")
    project.write("draft.txt", "draft")
    sync(project)
    project_id = project.json("report", "workspace", "detect")["binding"]["scope_id"]
    for scope_id in [project_id, parser]:
        tomorrow = str(date.today() + timedelta(1))
        assert project.json("--scope", scope_id, "report", "activity", "purge", "--before", tomorrow)["deleted_count"]
    project.worktree("lexer").start("lexer")
    project.clone("second").run("attach", project_id)
    assert "Add the parser" not in json.dumps(project.json("report", *LATELY))
    assert commits(project) == {}
    assert uncommitted(project) == ["Uncommitted files: 1"]


def test_start_works_in_a_bare_repository_with_a_worktree_for_each_branch(repo):
    bare = repo.clone("project/.git", "--bare")
    main, feature = bare.beside("main"), bare.beside("feature")
    bare.git("worktree", "add", main.path)
    bare.git("worktree", "add", feature.path)
    main.run("init")
    feature.start("feature")
    feature.commit("Work")
    assert commits(main) == {"feature": ["Work"], None: ["first"]}


def test_a_repository_that_only_the_environment_names_is_found(repo):
    git_folder = repo.beside("elsewhere.git").path
    (repo.path / ".git").rename(git_folder)
    folder = repo.using(GIT_DIR=str(git_folder), GIT_WORK_TREE=str(repo.path))
    folder.run("init")
    folder.commit("Work")
    assert commits(folder) == {"root": ["Work"], None: ["first"]}
    assert uncommitted(folder) == []


def test_a_partial_clone_as_older_git_marked_it_is_read(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", "--filter=blob:none")
    clone.git("config", "core.repositoryformatversion", "1")
    clone.git("config", "extensions.partialclone", "origin")
    assert clone.json("init")["recorded"] == 1


def test_24000_branch_tips_fit_in_the_cursor(repo):
    header = "committer dev <dev@example.com> 1600000000 +0000"
    marks = repo.beside("marks").path
    # One branch and one file of packed references, because 24,000 loose ones take Git most of a minute to write.
    stream = "".join(
        f"reset refs/heads/all\ncommit refs/heads/all\nmark :{n}\n{header}\ndata 5\n{n:05}\n" for n in range(1, 24_001)
    )
    subprocess.run(
        ["git", "fast-import", "--quiet", f"--export-marks={marks}"],
        cwd=repo.path,
        env=repo.env,
        input=stream.encode(),
        check=True,
    )
    tips = (line.split() for line in marks.read_text().splitlines())
    repo.write(".git/packed-refs", "".join(f"{sha} refs/remotes/origin/b{mark[1:]}\n" for mark, sha in tips))
    assert repo.json("init")["recorded"] == 24_001
    repo.commit("One more")
    assert repo.json("report", "activity", "sync")["recorded"] == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://dev.azure.com/org/shop/_git/api", "git@ssh.dev.azure.com:v3/org/shop/api"),
        ("https://github.com/Shop/API", "work:shop/api.git"),
    ],
)
def test_init_offers_the_known_project_to_a_clone_with_another_address_for_it(repo, first, second):
    repo.git("remote", "add", "origin", first)
    known = repo.json("init")["scope_id"]
    clone = repo.clone("second")
    clone.git("remote", "set-url", "origin", second)
    assert known in clone.error("init", status=3)["message"]
