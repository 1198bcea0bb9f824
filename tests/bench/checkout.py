"""A Git checkout with a data folder of its own, in which whole processes are timed."""

import json
import subprocess
import time
from pathlib import Path

from bench.text import Writer
from support import Json, binary, environment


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
