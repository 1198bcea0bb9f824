"""A relay from a port to a Unix socket, such as the database's, which a test can cut or stall."""

import itertools
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from support import free_port


class Link:
    def __init__(self, target: Path) -> None:
        self._target = target
        self.port = free_port()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._ends: list[socket.socket] = []
        self._is_cut = False
        self._flowing = threading.Event()
        self._flowing.set()
        self._abandoned: list[threading.Event] = []
        self._stalls_at: Callable[[bytes], bool] = lambda _: False

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()
        for gate in [self._flowing, *self._abandoned]:
            gate.set()
        _hang_up(self._listener)
        self._listener.close()

    def reroute(self, url: str) -> str:
        return url.replace("@localhost/", f"@127.0.0.1:{self.port}/").partition("?")[0]

    def cut(self) -> None:
        """Breaks every connection, and hangs up on new ones."""
        self._is_cut = True
        self.reset()

    def reset(self) -> None:
        """Breaks the connections that are open now."""
        ends, self._ends = self._ends, []
        for end in ends:
            _hang_up(end)

    def stall(self) -> None:
        """Keeps connections open and passes nothing, as a network that drops packets does."""
        self._flowing.clear()

    def stall_at(self, words: bytes, occurrence: int = 1) -> None:
        """Stalls just before the caller's words would pass, which cuts its work off at a known point."""
        seen = itertools.count(1)
        self._stalls_at = lambda data: words in data and next(seen) == occurrence

    @property
    def is_stalled(self) -> bool:
        return not self._flowing.is_set()

    def fail_over(self) -> None:
        """Leaves the open connections silent for good and serves new ones, as when the database changes machines."""
        self._flowing.clear()
        self._abandoned.append(self._flowing)
        self._flowing = threading.Event()
        self._flowing.set()

    def mend(self) -> None:
        self._is_cut = False
        self._flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, near: socket.socket) -> None:
        with near, socket.socket(socket.AF_UNIX) as far:
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            far.connect(str(self._target))
            self._ends += [near, far]
            if not self._is_cut:
                gate = self._flowing
                back = threading.Thread(target=self._pump, args=[far, near, gate], daemon=True)
                back.start()
                self._pump(near, far, gate)
                back.join()

    def _pump(self, source: socket.socket, sink: socket.socket, gate: threading.Event) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self._stalls_at(data):
                    self.stall()
                gate.wait()
                sink.sendall(data)
        _hang_up(sink)


def _hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
