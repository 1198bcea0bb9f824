"""Writers that race on a few Scopes, through whichever gateway answers, and note what they are told."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from faults.history import Entry, History, Read, new_mark
from faults.steps import Step, Verdict
from support import Client, Json, Process, Reply, current_work, unique
from support.work import COMMIT, CONTINUE, PREPARE, RESUME


class Race:
    """What the writers share."""

    def __init__(self, scope_ids: list[str], loop_scope_ids: list[str]) -> None:
        self.history = History()
        self.steps: list[Step] = []
        self.loop_scope_ids = loop_scope_ids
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


class Caller:
    """Repeats the very same request, through any gateway, until its answer is definite."""

    def __init__(self, race: Race, gateways: Sequence[Process], token: str | None) -> None:
        self._race = race
        self._clients = [Client(gateway.url, token) for gateway in gateways]
        # Whether the last request was sent more than once.
        self.repeated = False

    def until_the_race_is_over(self, act: Callable[[], None]) -> None:
        try:
            while not self._race.over.is_set():
                act()
        finally:
            for client in self._clients:
                client.close()

    def ask(self, path: str, body: Json) -> Reply:
        self.repeated = False
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                reply = random.choice(self._clients).request("POST", path, body)
                if reply.status != 503:
                    self._race.count("operations")
                    return reply
            except OSError:
                pass
            self.repeated = True
            self._race.count("retries")
            time.sleep(0.02)
        raise TimeoutError(f"no definite answer from {path}")


class Racer:
    """Uses the original's operations, with the operator's token."""

    def __init__(self, race: Race, gateways: Sequence[Process]) -> None:
        self._race = race
        self._history = race.history
        self._caller = Caller(race, gateways, gateways[0].token)

    def run(self) -> None:
        self._caller.until_the_race_is_over(self._act)

    def _act(self) -> None:
        operations = {self._hand_off: 10, self._read: 4, self._capture: 3, self._record_event: 2, self._add_child: 1}
        (operation,) = random.choices(list(operations), list(operations.values()))
        operation(random.choice(list(self._race.heads)), new_mark())

    def _hand_off(self, scope_id: str, mark: str) -> None:
        work = {"scope_id": scope_id, "source_id": unique(), "handoff": current_work(mark)}
        prepared = self._caller.ask(PREPARE, work).ok().json
        self._history.writes.append(Entry(scope_id, "sources", prepared["boundary"]["position"], mark))
        reply = self._caller.ask(COMMIT, {"scope_id": scope_id, "handoff": prepared["handoff"]})
        if reply.status == 409 and reply.code == "revision_conflict":
            self._race.count("conflicts")
            return
        revision = reply.ok().json["reference"]["revision"]
        self._history.bases[mark] = (prepared["handoff"]["base"] or {"revision": 0})["revision"]
        self._history.writes.append(Entry(scope_id, "revisions", revision, mark))
        self._race.saw(scope_id, revision)

    def _read(self, scope_id: str, _: str) -> None:
        at_least = self._race.heads[scope_id]
        found = self._caller.ask(CONTINUE, {"scope_id": scope_id, "selection": "latest"}).ok().json
        revision = found["selected_revision"]["revision"] if found["content"] else 0
        mark = found["content"]["objective"] if revision else ""
        self._history.reads.append(Read(Entry(scope_id, "revisions", revision, mark), at_least))
        self._race.saw(scope_id, revision)

    def _capture(self, scope_id: str, mark: str) -> None:
        reply = self._caller.ask("/v1/sources/content", {"scope_id": scope_id, "source_id": unique(), "content": mark})
        self._history.writes.append(Entry(scope_id, "sources", reply.ok().json["position"], mark))

    def _record_event(self, scope_id: str, mark: str) -> None:
        event = {"source": "other", "source_event_id": mark, "time_basis": "unknown", "title": mark}
        reply = self._caller.ask("/v1/handoff-reports/activities/record", {"scope_id": scope_id, **event})
        self._history.writes.append(Entry(scope_id, "events", reply.ok().json["cursor"], mark))

    def _add_child(self, scope_id: str, mark: str) -> None:
        child = {"title": mark, "summary": "A child", "parent_scope_id": scope_id, "idempotency_key": mark}
        self._caller.ask("/v1/scopes", child).ok()
        self._history.writes.append(Entry(scope_id, "children", 0, mark))


def _any_step(mark: str, revision: int | None) -> tuple[str, Json]:
    """An operation of the work loop, and its own fields. Others copy the objective, so the mark is never in that."""
    checks = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")
    answer = {"revision": revision or 1, "message": mark}
    contract = {"objective": "Win the race", "in_scope": [mark], "completion_criteria": ["It is over"]}
    steps: list[tuple[str, Json]] = [
        ("hand-off", {"objective": "Win the race", "state": [mark], "after": revision or 0}),
        ("acknowledge", {**answer, "status": "accepted", "receiver_checks": checks, "take_over": True}),
        ("acknowledge", {**answer, "status": "needs_clarification"}),
        ("answer", {"text": mark, "after": revision or 0}),
        ("outcome", {"status": "succeeded", "summary": mark}),
        ("contract", {"contract": contract}),
        ("close", {"summary": mark}),
    ]
    return random.choices(steps, [4, 4, 2, 3, 4, 1, 1])[0]


class Worker:
    """A person who uses the work loop, with a personal token."""

    def __init__(self, race: Race, gateways: Sequence[Process], name: str, token: str) -> None:
        self._race = race
        self._name = name
        self._caller = Caller(race, gateways, token)

    def run(self) -> None:
        self._caller.until_the_race_is_over(self._work)

    def run_without_access(self) -> None:
        self._caller.until_the_race_is_over(self._be_refused)

    def _work(self) -> None:
        scope_id, mark = random.choice(self._race.loop_scope_ids), new_mark()
        seen = self._caller.ask(RESUME, {"scope_id": scope_id}).ok().json
        operation, fields = _any_step(mark, seen["current_revision"])
        request = {"scope_id": scope_id, "seen_position": seen["position"], **fields}
        reply = self._caller.ask(f"/v1/work/{operation}", request)
        assert reply.status in {200, 404, 409, 422}, reply

        verdict: Verdict = "refused"
        if reply.status == 200 and reply.json["created"]:
            assert (reply.json["author"]["name"], reply.json["author"]["verified"]) == (self._name, True)
            verdict = "stored"
        elif reply.status == 200:
            # A repeat, ours or the gateway's. But accepting what one holds, or closing what is closed, stores nothing.
            verdict = "uncertain" if operation in {"acknowledge", "close"} else "stored"
        elif self._caller.repeated and operation != "hand-off":
            # A Handoff names the revision that it follows, so the server always knows its repeat.
            verdict = "uncertain"
        self._race.steps.append(Step(scope_id, self._name, operation, mark, seen["position"], verdict))
        self._race.count(f"{verdict} steps")

    def _be_refused(self) -> None:
        scope_id = random.choice(self._race.loop_scope_ids)
        operation, fields = _any_step(new_mark(), None) if random.random() < 0.5 else ("resume", {})
        reply = self._caller.ask(f"/v1/work/{operation}", {"scope_id": scope_id, **fields})
        assert reply.status == 404 and reply.code == "scope_not_found", reply
        self._race.count("refusals of access")
