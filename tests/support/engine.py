"""OceanBase's single-node engine, on a Unix socket."""

import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from secrets import token_hex
from typing import Self

from support.product import STORES

_LAUNCHER = Path(__file__).parent.parent / "oceanbase.py"


def shared_socket() -> Path:
    """The socket of the engine that tests/run starts."""
    return Path(os.environ["POWERCONTEXT_TEST_OCEANBASE_SOCKET"])


def oceanbase_urls(socket: Path) -> dict[str, str]:
    """A URL for each store, with a fresh name. A service creates its database when it starts."""
    prefix = f"t{token_hex(4)}"
    return {name: f"mysql://root@localhost/{prefix}_{name.replace('-', '_')}?socket={socket}" for name in STORES}


def database_flags(socket: Path) -> list[str]:
    """Puts every store of one process on OceanBase."""
    return [f"--{name}-database-url={url}" for name, url in oceanbase_urls(socket).items()]


class Engine:
    """An engine of one's own, for a test that kills it and for the benchmark. Its data goes when the context ends.

    `seekdb` is a folder with another release of the engine's package.
    """

    def __init__(self, seekdb: Path | None = None) -> None:
        self._env = {**os.environ, "PYTHONPATH": str(seekdb)} if seekdb else None
        # Not under pytest's folders, since a socket's path has 107 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="engine-"))
        self.socket = self.folder / "run" / "sql.sock"
        self._running: tuple[subprocess.Popen[bytes], int] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        command = [sys.executable, str(_LAUNCHER), str(self.folder)]
        launcher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._env)
        assert launcher.stdout
        if not launcher.stdout.readline():
            raise RuntimeError(f"OceanBase's engine did not start; see {self.folder}/log")
        self._running = launcher, os.pidfd_open(int((self.folder / "run" / "seekdb.pid").read_text()))

    def kill(self) -> None:
        """`kill -9` of the engine itself, which is a child of the launcher."""
        if self._running:
            launcher, engine = self._running
            self._running = None
            with launcher:
                try:
                    signal.pidfd_send_signal(engine, signal.SIGKILL)
                    select.select([engine], [], [])
                finally:
                    os.close(engine)
                    launcher.kill()
