"""A Git checkout with a data folder of its own, in which whole processes are timed."""

import json
import subprocess
import sys
import time
from pathlib import Path

from bench.plan import Trial
from bench.text import Writer
from support import Json, binary, environment

_PEAK_OF_CHILD = """
import os, sys
quiet = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[quiet]), 0)[2].ru_maxrss)
"""


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "repository"
        self.path.mkdir(parents=True, exist_ok=True)
        self.env = environment(folder)

    def run(self, *command: str | Path, stdin: bytes = b"") -> tuple[float, bytes]:
        began = time.perf_counter()
        done = subprocess.run(command, cwd=self.path, env=self.env, input=stdin, capture_output=True)
        took = time.perf_counter() - began
        assert done.returncode == 0, (command, done.stderr.decode())
        return took, done.stdout

    def cli(self, *words: str) -> tuple[float, Json]:
        took, output = self.run(binary(), "--json", *words)
        return took, json.loads(output)

    def command(self, *words: str, expected: str, stdin: bytes = b"", program: Path | None = None) -> Trial:
        """A trial of one whole process of the product, or of another program, which must print `expected`."""

        def trial() -> float:
            took, output = self.run(program or binary(), *words, stdin=stdin)
            assert expected.lower() in output.decode().lower(), output
            return took

        return trial

    def peak_memory(self, *words: str) -> int:
        """The bytes that a command has resident at most."""
        # A child's peak is never under its parent's size, so a bare interpreter stands between it and this one.
        return int(self.run(sys.executable, "-S", "-c", _PEAK_OF_CHILD, binary(), *words)[1]) * 1024

    def make_history(self, writer: Writer, commits: int) -> None:
        """Commits over the last 30 days, which change 40 files in turn."""
        now = int(time.time())
        stream = []
        for index in range(commits):
            author = writer.random.choice(["claude-code", "codex", "reviewer"])
            when = now - 30 * 86400 * (commits - index) // commits
            message, content = f"{writer.title()}\n\n{writer.paragraph()}\n", writer.sentence()
            stream.append(
                f"commit refs/heads/main\ncommitter {author} <{author}@example.com> {when} +0000\n"
                f"data {len(message.encode())}\n{message}\n"
                f"M 644 inline src/part{index % 40}.txt\ndata {len(content.encode())}\n{content}\n"
            )
        self.run("git", "init", "--initial-branch=main")
        self.run("git", "fast-import", "--quiet", stdin="".join(stream).encode())
        self.run("git", "reset", "--hard")
