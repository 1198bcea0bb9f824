"""Writers that race on a few Scopes, through whichever gateway answers, and note what they are told."""

import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack

from faults.history import Entry, History, Read, new_mark
from support import Client, Json, Process, Reply, current_work, unique
from support.work import COMMIT, CONTINUE, PREPARE


class Race:
    """What the writers share."""

    def __init__(self, scope_ids: list[str]) -> None:
        self.history = History()
        self.heads = dict.fromkeys(scope_ids, 0)
        self.tally: Counter[str] = Counter()
        self.lock = threading.Lock()
        self.over = threading.Event()

    def count(self, what: str) -> None:
        with self.lock:
            self.tally[what] += 1

    def saw(self, scope_id: str, revision: int) -> None:
        with self.lock:
            self.heads[scope_id] = max(self.heads[scope_id], revision)


class Racer:
    def __init__(self, race: Race, gateways: Sequence[Process]) -> None:
        self._race = race
        self._history = race.history
        self._clients: list[Client] = [gateway.client() for gateway in gateways]

    def run(self) -> None:
        operations = {self._hand_off: 10, self._read: 4, self._capture: 3, self._record_event: 2, self._add_child: 1}
        with ExitStack() as stack:
            for client in self._clients:
                stack.enter_context(client)
            while not self._race.over.is_set():
                (operation,) = random.choices(list(operations), list(operations.values()))
                operation(random.choice(list(self._race.heads)), new_mark())

    def _ask(self, path: str, body: Json) -> Reply:
        """Repeats the very same request until its answer is definite."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                reply = random.choice(self._clients).request("POST", path, body)
                if reply.status != 503:
                    self._race.count("operations")
                    return reply
            except OSError:
                pass
            self._race.count("retries")
            time.sleep(0.02)
        raise TimeoutError(f"no definite answer from {path}")

    def _hand_off(self, scope_id: str, mark: str) -> None:
        work = {"scope_id": scope_id, "source_id": unique(), "handoff": current_work(mark)}
        prepared = self._ask(PREPARE, work).ok().json
        self._history.writes.append(Entry(scope_id, "sources", prepared["boundary"]["position"], mark))
        reply = self._ask(COMMIT, {"scope_id": scope_id, "handoff": prepared["handoff"]})
        if reply.status == 409 and reply.code == "revision_conflict":
            self._race.count("conflicts")
            return
        revision = reply.ok().json["reference"]["revision"]
        self._history.bases[mark] = (prepared["handoff"]["base"] or {"revision": 0})["revision"]
        self._history.writes.append(Entry(scope_id, "revisions", revision, mark))
        self._race.saw(scope_id, revision)

    def _read(self, scope_id: str, _: str) -> None:
        at_least = self._race.heads[scope_id]
        found = self._ask(CONTINUE, {"scope_id": scope_id, "selection": "latest"}).ok().json
        revision = found["selected_revision"]["revision"] if found["content"] else 0
        mark = found["content"]["objective"] if revision else ""
        self._history.reads.append(Read(Entry(scope_id, "revisions", revision, mark), at_least))
        self._race.saw(scope_id, revision)

    def _capture(self, scope_id: str, mark: str) -> None:
        reply = self._ask("/v1/sources/content", {"scope_id": scope_id, "source_id": unique(), "content": mark})
        self._history.writes.append(Entry(scope_id, "sources", reply.ok().json["position"], mark))

    def _record_event(self, scope_id: str, mark: str) -> None:
        event = {"source": "other", "source_event_id": mark, "time_basis": "unknown", "title": mark}
        reply = self._ask("/v1/handoff-reports/activities/record", {"scope_id": scope_id, **event})
        self._history.writes.append(Entry(scope_id, "events", reply.ok().json["cursor"], mark))

    def _add_child(self, scope_id: str, mark: str) -> None:
        child = {"title": mark, "summary": "A child", "parent_scope_id": scope_id, "idempotency_key": mark}
        self._ask("/v1/scopes", child).ok()
        self._history.writes.append(Entry(scope_id, "children", 0, mark))
