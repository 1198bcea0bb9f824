"""The product, as one process or as the gateway and five services."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from support.process import Process, free_port
from support.rest import Client

# Who calls whom. Each service comes after those that it calls.
CALLS: dict[str, list[str]] = {
    "scope-catalog": [],
    "continuity": ["scope-catalog"],
    "activity-ingest": ["scope-catalog"],
    "handoff-read": ["continuity", "activity-ingest"],
    "report-assembler": ["scope-catalog", "handoff-read", "activity-ingest"],
    "gateway": ["scope-catalog", "continuity", "handoff-read", "activity-ingest", "report-assembler"],
}
# The services that have a database.
STORES = ["scope-catalog", "continuity", "activity-ingest", "handoff-read"]


def binary() -> Path:
    return Path(os.environ["POWERCONTEXT_BIN"]).resolve()


def environment(folder: Path) -> dict[str, str]:
    """Keeps a process's data in `folder`, and the caller's settings and proxies away from it."""
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "POWERCONTEXT_HOME": str(folder / "data")}


class Server(Process):
    """`powercontext server run FLAGS`. With no flags it hosts everything on SQLite, in `home`."""

    def __init__(
        self,
        folder: Path,
        *flags: str | Path,
        token: str | None = None,
        env: Mapping[str, str] | None = None,
        port: int | None = None,
    ) -> None:
        port = port or free_port()
        variables = {**environment(folder), **({"POWERCONTEXT_TOKEN": token} if token else {}), **(env or {})}
        super().__init__([binary(), "server", "run", "--port", str(port), *flags], variables, folder, port)
        self.token = token
        self.home = Path(variables["POWERCONTEXT_HOME"])


class Split:
    """A process for each replica of each service: `split["continuity"][0]`. A store with no URL is on SQLite."""

    def __init__(
        self,
        folder: Path,
        databases: Mapping[str, str],
        *,
        replicas: int = 1,
        flags: Sequence[str | Path] = (),
        token: str | None = None,
        env: Mapping[str, str] | None = None,
        scheme: str = "http",
    ) -> None:
        self._services: dict[str, list[Server]] = {}
        self._flags: dict[str, list[str | Path]] = {}
        self._folder, self._token, self._env = folder, token, env
        for name, callees in CALLS.items():
            own = self._flags[name] = ["--service", name, *flags]
            if name in databases:
                own += ["--database-url", databases[name]]
            for callee in callees:
                own += [f"--{callee}-url", ",".join(f"{scheme}://127.0.0.1:{peer.port}" for peer in self[callee])]
            self._services[name] = [self.another(name) for _ in range(replicas)]

    def another(self, service: str, *flags: str | Path) -> Server:
        """A further replica, not yet started, that no other process calls."""
        return Server(self._folder / service, *self._flags[service], *flags, token=self._token, env=self._env)

    def __getitem__(self, service: str) -> list[Server]:
        return self._services[service]

    def __iter__(self) -> Iterator[Server]:
        return (server for replicas in self._services.values() for server in replicas)

    def __enter__(self) -> Self:
        try:
            for server in self:
                server.spawn()
            for server in self:
                server.wait_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in self:
            server.kill()

    @property
    def url(self) -> str:
        return self["gateway"][0].url

    def client(self, timeout: float = 60) -> Client:
        return self["gateway"][0].client(timeout)
