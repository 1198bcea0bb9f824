"""A change counts once, on the right Scope, however Git rewrites it and wherever it is made."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from .activity import activity_status, commits, commits_in, dated, period_titles, shipped, sync


@pytest.fixture
def parser(project):
    """The project, on a branch and a Scope of their own."""
    project.start("parser")
    project.git("switch", "--create", "feature")
    return project


def squash_elsewhere(folder, branch, subject):
    """Squashes a branch into main in another clone, as a forge would, and pulls the result."""
    forge = folder.clone("forge", "--branch=main")
    forge.git("merge", "--squash", f"origin/{branch}")
    forge.git("commit", "--message", subject)
    folder.git("switch", "main")
    return lambda: folder.git("pull", "--ff-only", forge.path, "main")


@pytest.mark.parametrize("scanned", [False, True])
def test_commits_squashed_by_a_reset_and_a_fixup_count_once(parser, scanned):
    step = sync if scanned else lambda _: None
    parser.commit("wip 1")
    parser.commit("wip 2")
    step(parser)
    parser.git("reset", "--soft", "HEAD~2")
    step(parser)
    parser.git("commit", "--message", "Add the lexer")
    parser.commit("fixup! Add the lexer", file="wip 1.txt")
    step(parser)
    parser.using(GIT_SEQUENCE_EDITOR=":").git("rebase", "--interactive", "--autosquash", "main")
    assert commits(parser) == {"parser": ["Add the lexer"], None: ["first"]}


@pytest.mark.parametrize("count", [1, 3])
def test_a_squash_merge_replaces_its_branch_even_if_that_was_deleted_first(parser, count):
    for number in range(count):
        parser.commit(f"step {number}")
    pull = squash_elsewhere(parser, "feature", "Add the lexer (#12)")
    sync(parser)
    parser.git("branch", "--delete", "--force", "feature")
    sync(parser)
    pull()
    assert commits(parser) == {"parser": ["Add the lexer (#12)"], None: ["first"]}


def test_a_squash_merge_is_recognized_by_a_clone_that_never_had_the_branch(parser):
    parser.commit("one")
    parser.commit("two")
    sync(parser)
    squash_elsewhere(parser, "feature", "Both (#3)")
    other = parser.beside("forge").clone("other")
    other.run("attach", parser.json("scope", "show")["scope_id"])
    assert commits(other) == {"parser": ["Both (#3)"], None: ["first"]}


def test_scripted_commits_with_one_subject_in_one_second_stay_distinct(parser):
    script = dated(parser, datetime.now(UTC))
    for number in range(3):
        script.commit("Update", file=f"{number}.txt")
    script.git("switch", "main")
    script.commit("Update", file="main.txt")
    assert commits(parser)["parser"] == ["Update"] * 4
    parser.git("rebase", "main", "feature")
    assert commits(parser)["parser"] == ["Update"] * 4


def test_a_change_that_comes_back_after_its_revert_does_not_replace_its_ancestor(parser):
    parser.commit("Add the lexer")
    pull = squash_elsewhere(parser, "feature", "Add the lexer (#1)")
    pull()
    for _ in range(2):
        sync(parser)
        parser.git("revert", "--no-edit", "HEAD")
    assert len(commits(parser)["parser"]) == 3


def test_a_rebase_that_is_under_way_or_given_up_adds_nothing(parser):
    parser.commit("one")
    parser.commit("two", file="shared.txt")
    parser.git("switch", "main")
    parser.commit("base", file="shared.txt")
    parser.git("switch", "feature")
    expected = {"parser": ["base", "one", "two"], None: ["first"]}
    for ending in ["--abort", "--continue"]:
        subprocess.run(["git", "rebase", "main"], cwd=parser.path, env=parser.env, capture_output=True)
        assert commits(parser) == expected
        parser.git("add", parser.write("shared.txt", "resolved"))
        parser.using(GIT_EDITOR=":").git("rebase", ending)
        assert commits(parser) == expected


def test_a_replacement_takes_the_place_of_its_period_only_and_no_replay_changes(parser, tmp_path):
    march, april = datetime(2026, 3, 10, tzinfo=UTC), datetime(2026, 4, 10, tzinfo=UTC)
    dated(parser, march).commit("wip 1")
    dated(parser, march + timedelta(1)).commit("wip 2")
    export = tmp_path / "before.json"
    before = parser.json("report", "custom", "--from", "2026-03-01", "--to", "2026-05-01")
    export.write_text(json.dumps(before))
    parser.git("reset", "--soft", "HEAD~2")
    dated(parser, april).git("commit", "--message", "Add the lexer")

    assert period_titles(parser, "2026-03-01", "2026-04-01") == ["wip 1", "wip 2"]
    assert period_titles(parser, "2026-04-01", "2026-05-01") == []
    assert period_titles(parser, "2026-03-01", "2026-05-01") == ["Add the lexer"]
    assert commits_in(parser.json("report", "show", "--replay", export)) == commits_in(before)


def test_an_amend_after_the_project_was_moved_counts_once(parser):
    parser.commit("one")
    project_id = parser.json("report", "workspace", "detect")["binding"]["scope_id"]
    sync(parser)
    company = (parser.beside("company")).repository().json("init")["scope_id"]
    parser.run("--scope", project_id, "scope", "update", "--parent", company)
    parser.git("commit", "--amend", "--message", "one, reworded")
    assert commits(parser) == {"parser": ["one, reworded"], None: ["first"]}


def amend_with_content(folder):
    folder.git("add", folder.write("more.txt", "more"))
    folder.git("commit", "--amend", "--no-edit")


AFTER_A_HANDOFF = {
    "revert": (lambda folder: folder.git("revert", "--no-edit", "HEAD"), "activity_after_handoff"),
    "amend with new content": (amend_with_content, "activity_after_handoff"),
    "backdated": (lambda it: dated(it, datetime(2020, 1, 6, tzinfo=UTC)).commit("old"), "activity_after_handoff"),
    "reword": (lambda folder: folder.git("commit", "--amend", "--message", "Reworded"), "none_observed"),
    "nothing": (lambda _: None, "none_observed"),
}


@pytest.mark.parametrize("name", AFTER_A_HANDOFF)
def test_only_new_content_is_activity_after_a_handoff_whatever_its_date(parser, name):
    act, expected = AFTER_A_HANDOFF[name]
    parser.commit("from a fast clock", "--date", (datetime.now(UTC) + timedelta(hours=1)).isoformat())
    parser.commit("last")
    parser.hand_off()
    act(parser)
    assert activity_status(parser, "parser") == expected


def test_a_commit_ships_when_it_is_merged_and_no_longer_once_it_is_rewritten(parser):
    march, april = datetime(2026, 3, 10, tzinfo=UTC), datetime(2026, 4, 10, tzinfo=UTC)
    dated(parser, march).commit("Release 2.0")
    assert shipped(parser, "2026-03-01", "2026-05-01") == []
    parser.git("switch", "main")
    dated(parser, april).git("merge", "--no-ff", "--message", "Merge the release", "feature")
    assert shipped(parser, "2026-03-01", "2026-04-01") == []
    dated(parser, april).git("commit", "--amend", "--message", "Merge 2.0")
    (merge,) = shipped(parser, "2026-04-01", "2026-05-01")
    assert (merge["title"], merge["scope_id"]) == ("Merge 2.0", parser.json("scope", "show")["scope_id"])


def test_authors_and_subjects_read_as_in_git_log(parser):
    parser.write(".mailmap", "reviewer <reviewer@example.com> <old@example.com>\n")
    parser.commit("mapped", "--author", "old name <old@example.com>")
    parser.git("-c", "i18n.commitEncoding=GBK", "commit", "--allow-empty", "--message", "修复金额".encode("gbk"))
    sync(parser)
    events = parser.json("report", "activity", "list", "--source", "git-commit")["items"]
    shown = [f"{event['agent']['label']} {event['title']}" for event in events]
    assert shown == parser.git("log", "--reverse", "--format=%aN %s", "main..").splitlines()
    assert {event["vcs_context"]["branch"] for event in events} == {"feature"}


def test_uncommitted_files_are_counted_as_git_status_counts_them(parser):
    library = parser.beside("library").repository()
    library.commit("library")
    parser.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "library")
    # A filter that stores what Git LFS would: a pointer to the content.
    pointer = 'f=$(mktemp); cat >"$f"; printf "version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n"'
    parser.git("config", "filter.lfs.clean", f'{pointer} $(sha256sum <"$f" | cut -c1-64) $(wc -c <"$f"); rm "$f"')
    parser.write(".gitattributes", "*.bin filter=lfs\n")
    touched, edited = parser.write("touched.bin", "large"), parser.write("edited.bin", "large")
    parser.git("add", ".")
    parser.git("commit", "--message", "Add a submodule and large files")

    os.utime(touched, (1, 1))
    edited.write_text("LARGE")
    os.utime(edited, (1, 1))
    parser.write("library/library.txt", "edited")
    parser.git("mv", "first.txt", "renamed.txt")
    for number in range(7):
        parser.write(f"new/{number}.txt", "new")
    sync(parser)
    (event,) = parser.json("report", "activity", "list", "--time-basis", "current-only")["items"]
    listed = parser.git("status", "--short", "--untracked-files=all").splitlines()
    assert int(event["source_ref"]["external_id"]) == len(listed) == 10


def test_a_credential_in_a_subject_is_masked_and_does_not_stop_the_scan(parser):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    parser.commit(f"Use {token} for CI", file="ci.txt")
    (subject,) = commits(parser)["parser"]
    assert token not in subject
    assert subject.endswith("for CI")
