"""A server process on loopback that a test can kill, freeze and start again."""

import random
import re
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from support.rest import Client

T = TypeVar("T")

# Below the ephemeral range, so that no outgoing connection takes a server's port while it is down.
_ports = iter(random.SystemRandom().sample(range(12000, 32000), 20000))


def free_port() -> int:
    while True:
        port = next(_ports)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 60, every: float = 0.02) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(every)
    return found


class Process:
    """As a context manager it starts, waits until `ready_path` answers, and is killed at the end."""

    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], folder: Path, port: int) -> None:
        self.command = [str(word) for word in command]
        self.env = dict(env)
        self.folder = folder
        self.port = port
        self.host = "127.0.0.1"
        self.ready_path = "/health/ready"
        self.token: str | None = None
        self.tls: ssl.SSLContext | None = None
        self._log = folder / f"{port}.log"
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.host}:{self.port}"

    @property
    def child(self) -> subprocess.Popen[bytes]:
        assert self._child, "the process was never started"
        return self._child

    def client(self, timeout: float = 60) -> Client:
        return Client(self.url, self.token, timeout=timeout, tls=self.tls)

    def start(self) -> None:
        self.spawn()
        self.wait_ready()

    def spawn(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait_ready(self, every: float = 0.02) -> None:
        def ready() -> bool:
            if self.child.poll() is not None:
                raise RuntimeError(f"{self.command} exited with {self.child.returncode}:\n{self.log()[-3000:]}")
            return self.probe(self.ready_path) == 200

        # The original takes minutes to make its tables on OceanBase's engine.
        wait_until(ready, f"{self.command} to be ready; see {self._log}", 900, every)

    def probe(self, path: str) -> int | None:
        """The status of a GET on a new connection, or None if nothing answers."""
        with suppress(OSError), self.client() as client:
            return client.request("GET", path).status
        return None

    def kill(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.child.terminate()
        return self.child.wait(60)

    def freeze(self) -> None:
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.child.send_signal(signal.SIGCONT)

    def log(self) -> str:
        """Standard output and error, of every run so far."""
        return self._log.read_text(errors="replace")

    def peak_memory(self) -> int:
        """The most bytes that were ever resident."""
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
