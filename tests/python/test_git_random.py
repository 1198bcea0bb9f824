"""Real Git, driven through random work and scanned at random moments, against a model of what should count."""

import random
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import pytest

from .activity import activity_status, commits, dated, shipped, sync
from .machine import Folder

STEPS = 45


@dataclass
class Branch:
    """A linked worktree, whose branch and Scope are both named `key`."""

    key: str
    folder: Folder
    # The subjects of its commits that main lacks, oldest first.
    own: list[str] = field(default_factory=list)
    # It has made new content since its Handoff.
    has_worked: bool = False


class Team:
    """Each method does one thing in Git, and notes which subjects should count afterwards, and on which Scope."""

    def __init__(self, main: Folder, seed: int) -> None:
        self.main = main
        self.random = random.Random(seed)
        self.branches: list[Branch] = []
        self.removed: list[Branch] = []
        self.expected: dict[str, str | None] = {"first": None}
        self.serial = 0

    def fresh(self, word: str) -> str:
        self.serial += 1
        return f"{word}-{self.serial}"

    def replace(self, branch: Branch, count: int, subject: str) -> None:
        """The branch's last commits have become one."""
        for old in branch.own[-count:]:
            del self.expected[old]
        branch.own[-count:] = [subject]
        self.expected[subject] = branch.key

    def add(self, branch: Branch, subject: str) -> None:
        branch.own.append(subject)
        branch.has_worked = True
        self.expected[subject] = branch.key

    def open(self) -> None:
        key = self.fresh("work")
        folder = self.main.worktree(key)
        folder.start(key)
        folder.hand_off()
        self.branches.append(Branch(key, folder))

    def commit(self, branch: Branch) -> None:
        subject = self.fresh("change")
        # Some clocks are behind.
        folder = self.random.choice([branch.folder, dated(branch.folder, datetime.now(UTC) - timedelta(hours=3))])
        folder.commit(subject)
        self.add(branch, subject)

    def commit_on_main(self) -> None:
        subject = self.fresh("chore")
        self.main.commit(subject)
        self.expected[subject] = "root"

    def amend(self, branch: Branch) -> None:
        branch.folder.git("add", branch.folder.write(self.fresh("file"), "more"))
        branch.folder.git("commit", "--amend", "--no-edit")

    def reword(self, branch: Branch) -> None:
        subject = self.fresh("reworded")
        branch.folder.git("commit", "--amend", "--allow-empty", "--message", subject)
        self.replace(branch, 1, subject)

    def revert(self, branch: Branch) -> None:
        subject = self.fresh("revert")
        editor = f"echo {subject} >"
        branch.folder.using(GIT_EDITOR=editor).git("revert", "--edit", "HEAD")
        self.add(branch, subject)

    def rebase(self, branch: Branch) -> None:
        branch.folder.git("rebase", "main")

    def has_change(self, branch: Branch, since: str) -> bool:
        return bool(branch.folder.git("diff", "--name-only", since))

    def fix_up(self, branch: Branch) -> None:
        if len(branch.own) >= 2 and self.has_change(branch, "HEAD~2"):
            branch.folder.using(GIT_SEQUENCE_EDITOR="sed -i.old 2s/pick/fixup/").git("rebase", "-i", "HEAD~2")
            self.replace(branch, 2, branch.own[-2])

    def squash(self, branch: Branch) -> None:
        count, subject = self.random.randint(1, len(branch.own)), self.fresh("squashed")
        if self.has_change(branch, f"HEAD~{count}"):
            branch.folder.git("reset", "--soft", f"HEAD~{count}")
            branch.folder.git("commit", "--message", subject)
            self.replace(branch, count, subject)

    def squash_merge(self, branch: Branch) -> None:
        if self.has_change(branch, "main..."):
            subject = self.fresh("merged")
            self.main.git("merge", "--squash", branch.key)
            self.main.git("commit", "--message", subject)
            self.replace(branch, len(branch.own), subject)
            self.remove(branch)

    def merge(self, branch: Branch) -> None:
        subject = self.fresh("merge")
        self.main.git("merge", "--no-ff", "--message", subject, branch.key)
        self.expected[subject] = "root"
        self.remove(branch)

    def remove(self, branch: Branch) -> None:
        # Git deletes a worktree's reflog with it, so it is scanned first, as an agent's last Handoff would do.
        sync(self.main)
        self.main.git("worktree", "remove", branch.folder.path)
        if self.random.random() < 0.5:
            self.main.git("branch", "--delete", "--force", branch.key)
        self.branches.remove(branch)
        self.removed.append(branch)

    def abandon(self, branch: Branch) -> None:
        """A last commit, which no scan can see: its worktree and its branch go at once."""
        sync(self.main)
        branch.folder.commit(self.fresh("lost"))
        branch.has_worked = True
        self.main.git("worktree", "remove", branch.folder.path)
        self.main.git("branch", "--delete", "--force", branch.key)
        self.branches.remove(branch)
        self.removed.append(branch)

    def step(self) -> None:
        roll = self.random.random()
        if not self.branches or (roll < 0.12 and len(self.branches) < 3):
            self.open()
        elif roll < 0.25:
            self.commit_on_main()
        else:
            branch = self.random.choice(self.branches)
            actions = [self.commit] * 4 + [self.rebase] * 2
            if branch.own:
                actions += [self.amend, self.reword, self.revert, self.fix_up, self.fix_up, self.squash]
                actions += [self.squash_merge, self.merge, self.abandon]
            self.random.choice(actions)(branch)
        if self.random.random() < 0.25:
            sync(self.random.choice([self.main, *(branch.folder for branch in self.branches)]))


@pytest.fixture(params=range(6))
def team(request, project):
    team = Team(project, request.param)
    for _ in range(STEPS):
        team.step()
    return team


def test_each_change_counts_once_what_shipped_is_gits_own_list_and_no_work_is_called_idle(team):
    counted = sorted((subject, key) for key, subjects in commits(team.main).items() for subject in subjects)
    assert counted == sorted(team.expected.items())

    for branch in team.branches + team.removed:
        status = activity_status(team.main, branch.key)
        assert not (branch.has_worked and status == "none_observed"), branch.key

    period = [str(date.today() + timedelta(days)) for days in (-2, 3)]
    first_parents = team.main.git("log", "--first-parent", "--format=%H", "main").splitlines()
    assert [commit["sha"] for commit in shipped(team.main, *period)] == first_parents
