"""A user's machine: a scratch home, the binary on PATH, and real Git repositories to run it in."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Self

from support import Json, binary, environment

ACCEPT = ["--receiver", "receiver", "--live-state", "--capability", "--authorization"]
# A report's period that holds all that a test does, even if it runs over the end of a week.
LATELY = ["custom", "--from", str(date.today() - timedelta(2)), "--to", str(date.today() + timedelta(3))]


@dataclass(frozen=True)
class Folder:
    """A place to run commands in, with the environment that they get."""

    path: Path
    env: Mapping[str, str]
    prefix: Sequence[str] = field(default=())

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=self.path / name)

    def beside(self, name: str) -> Self:
        return replace(self, path=self.path.parent / name)

    def using(self, **variables: str) -> Self:
        return replace(self, env={**self.env, **variables})

    def unprivileged(self) -> Self:
        """File permissions bind these commands, even where the tests run as root."""
        return replace(self, prefix=["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else [])

    @property
    def data(self) -> Path:
        return Path(self.env["POWERCONTEXT_HOME"])

    def spawn(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        command = [*self.prefix, binary(), *arguments]
        return subprocess.Popen(command, cwd=self.path, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe)

    def run(self, *arguments: str | Path, status: int = 0, stdin: bytes = b"") -> "subprocess.CompletedProcess[str]":
        """Runs `powercontext`, which must exit with `status`."""
        with self.spawn(*arguments) as child:
            try:
                out, err = (stream.decode() for stream in child.communicate(stdin, timeout=120))
            finally:
                child.kill()
        assert child.returncode == status, f"{arguments} exited with {child.returncode}:\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, status, out, err)

    def text(self, *arguments: str | Path) -> str:
        return self.run(*arguments).stdout

    def json(self, *arguments: str | Path, status: int = 0, stdin: bytes = b"") -> Json:
        return json.loads(self.run("--json", *arguments, status=status, stdin=stdin).stdout)

    def error(self, *arguments: str | Path, status: int = 1, stdin: bytes = b"") -> Json:
        return self.json(*arguments, status=status, stdin=stdin)["error"]

    def start(self, key: str) -> str:
        return str(self.json("start", key.title(), "--key", key)["scope_id"])

    def hand_off(self, *more: str, state: str = "Quotes are handled", status: int = 0) -> Json:
        work = ["--objective", "Fix the parser", "--state", state, "--next", "Handle escapes"]
        return self.json("handoff", *work, *more, status=status)

    def reported(self, scope_id: str, *arguments: str) -> Json:
        """One Scope's part of a report."""
        report = self.json("report", *(arguments or ["show"]))
        return next(entry for entry in report["scopes"] if entry["scope"]["scope_id"] == scope_id)

    def hook(self, *flags: str, **fields: Json) -> str:
        """The context that the start hook gives an agent in this folder."""
        given = json.dumps({"cwd": str(self.path), "session_id": "one", **fields}).encode()
        printed = self.run("hook", "session-start", *flags, stdin=given).stdout
        return str(json.loads(printed)["hookSpecificOutput"]["additionalContext"]) if printed else ""

    def git(self, *arguments: str | bytes | Path) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.path, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def commit(self, subject: str, *more: str, file: str | None = None) -> str:
        self.git("add", self.write(file or f"{subject}.txt", subject))
        self.git("commit", "--message", subject, *more)
        return self.git("rev-parse", "HEAD")

    def repository(self, *flags: str) -> Self:
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main", *flags)
        return self

    def clone(self, name: str, *flags: str) -> Self:
        self.git("clone", *flags, self.path.as_uri(), self.beside(name).path)
        return self.beside(name)

    def worktree(self, name: str) -> Self:
        self.git("worktree", "add", self.beside(name).path)
        return self.beside(name)


def new_machine(folder: Path) -> Folder:
    """Returns the place for its repositories, which is beside its home."""
    home, programs, work = (folder / name for name in ["home", "bin", "work"])
    for path in [home, programs, work]:
        path.mkdir()
    (programs / "powercontext").symlink_to(binary())
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n[maintenance]\nauto = false\n")
    search = f"{programs}{os.pathsep}{os.environ['PATH']}"
    return Folder(work, {**environment(home), "PATH": search, "TZ": "UTC", "GIT_CONFIG_NOSYSTEM": "1"})


def contents(folder: Path) -> dict[str, bytes | None]:
    """Every file's bytes, and every folder, beneath it."""
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}
