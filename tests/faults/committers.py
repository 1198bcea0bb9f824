"""Clients that hand off without pause and never retry, so that any failure shows."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from support import Process, Split, create_scope, current_work, hand_off, unique, wait_until


class Committers:
    """Leaving the context raises whatever a client met."""

    def __init__(self, server: Process | Split, clients: int = 2) -> None:
        self._server = server
        with server.client() as api:
            self.heads = {create_scope(api, "Busy"): 0 for _ in range(clients)}
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(clients)

    def __enter__(self) -> Self:
        self._clients = [self._pool.submit(self._commit, scope_id) for scope_id in self.heads]
        self.make_progress()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for client in self._clients:
            client.result()

    def make_progress(self, commits: int = 5) -> None:
        """Returns once every client has made that many more commits."""
        goals = {scope_id: head + commits for scope_id, head in self.heads.items()}

        def reached() -> bool:
            return any(client.done() for client in self._clients) or all(self.heads[s] >= goals[s] for s in goals)

        wait_until(reached, "commits to go on")
        if any(client.done() for client in self._clients):
            self.__exit__()

    def _commit(self, scope_id: str) -> None:
        with self._server.client() as api:
            while not self._stopping.is_set():
                reference = hand_off(api, scope_id, current_work(unique()))
                assert reference["revision"] == self.heads[scope_id] + 1
                self.heads[scope_id] += 1
