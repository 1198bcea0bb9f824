"""Three years of a company's work on one project, loaded through the public API.

The server's clock is set back for each quarter with libfaketime, so that finished work really lies in the past.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.project import Project
from bench.text import Writer
from support import Client, Engine, Json, Server, create_scope, unique, wait_until
from support.databases import administrator
from support.work import HAND_OFF

QUARTERS = 12
CLIENTS = 4
BATCH = 5000
REPORTS = "/v1/handoff-reports"
# Loading is slow work that nobody reads the log of, and the benchmark alone says when to sweep.
FLAGS = ["--log-level=warn", "--request-timeout=600", "--report-timeout=600", "--sweep-interval=3600"]


@dataclass(frozen=True)
class Size:
    finished_scopes: int
    events: int
    notes: int

    def times(self, factor: float) -> "Size":
        return Size(*(max(1, round(count * factor)) for count in (self.finished_scopes, self.events, self.notes)))


def _days_ago(days: int) -> dict[str, str]:
    library = next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        raise SystemExit("This section needs libfaketime. On Debian: apt-get install libfaketime")
    return {"LD_PRELOAD": str(library), "FAKETIME": f"-{days}d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def add_scopes(api: Client, root: str, titles: Sequence[str]) -> list[str]:
    scope_ids = [f"scp_{unique()}00" for _ in titles]
    for first in range(0, len(titles), BATCH):
        scopes = [
            {"scope": {"scope_id": scope_id, "title": title, "summary": title, "parent_scope_id": root, "version": 1}}
            for scope_id, title in zip(scope_ids[first : first + BATCH], titles[first:], strict=False)
        ]
        api.post("/v1/import/catalog", {"scopes": scopes})
    return scope_ids


def add_events(api: Client, root: str, scope_ids: Sequence[str], titles: Sequence[str], count: int) -> None:
    key = {"scope_id": root, "kind": "coding_session", "instance_id": "bench"}
    adapter = api.post(f"{REPORTS}/adapters/authorize", {"adapter": key, "authorized": True})
    for first in range(0, count, BATCH):
        prefix = unique()
        events = [
            {
                "scope_id": scope_ids[number * len(scope_ids) // count],
                "source": "coding_session",
                "source_event_id": f"{prefix}-{number}",
                "time_basis": "host_observed",
                "title": titles[number % len(titles)],
            }
            for number in range(first, min(first + BATCH, count))
        ]
        batch = {"adapter": key, "expected_version": adapter["version"], "events": events}
        recorded = api.post(f"{REPORTS}/activities/record-batch", batch)
        assert recorded["recorded"] == len(events)
        adapter = recorded["adapter"]


def catch_up(api: Client) -> None:
    """Does what a running server's sweeps would have done by now."""
    api.post(f"{REPORTS}/activities/sync", {})
    search = {"query": "anything"}
    wait_until(lambda: not api.request("POST", "/v1/search", search).json.get("behind"), "the search index", 600)


def merge_as_at_night(engine: Engine) -> None:
    """OceanBase reads past an index's old entries until its daily merge, which would have run a thousand times."""

    def last_merge() -> int:
        cursor.execute("SELECT last_scn FROM oceanbase.DBA_OB_MAJOR_COMPACTION")
        return int(cursor.fetchall()[0][0])

    with administrator(engine.socket) as cursor:
        before = last_merge()
        cursor.execute("ALTER SYSTEM MAJOR FREEZE")
        wait_until(lambda: last_merge() > before, "the merge", 1800, every=1)


def _post_each(server: Server, path: str, bodies: list[Json]) -> None:
    def send(share: list[Json]) -> None:
        with server.client(timeout=600) as api:
            for body in share:
                api.request("POST", path, body).ok()

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send, [bodies[first::CLIENTS] for first in range(CLIENTS)]))


def _add_quarter(server: Server, root: str, writer: Writer, size: Size) -> None:
    with server.client(timeout=600) as api:
        project = Project(api, writer)
        # Writing a fresh text for each of them would take longer than storing it.
        texts = [project.one_call_request("") for _ in range(min(500, size.finished_scopes))]
        works = [texts[number % len(texts)] for number in range(size.finished_scopes)]
        titles = [work["objective"] for work in works]
        scope_ids = add_scopes(api, root, titles)
        finished = {"disposition": "complete", "next_action": None}
        bodies = [work | finished | {"scope_id": scope_id} for work, scope_id in zip(works, scope_ids, strict=True)]
        notes = [{"scope_id": root, "kind": "fact", "text": writer.paragraph()} for _ in range(size.notes)]
        _post_each(server, HAND_OFF, bodies)
        _post_each(server, "/v1/memory/remember", notes)
        add_events(api, root, scope_ids, titles, size.events)
        catch_up(api)


def load(folder: Path, flags: Sequence[str], writer: Writer, size: Size) -> str:
    """Returns the project's Scope. Its last finished work is a month old."""
    server_at = partial(Server, folder, *FLAGS, *flags)
    root = None
    for quarter in reversed(range(QUARTERS)):
        with server_at(env=_days_ago(31 + 91 * quarter)) as server:
            if root is None:
                with server.client() as api:
                    root = create_scope(api, "Company")
            _add_quarter(server, root, writer, size.times(1 / QUARTERS))
            server.stop()
    assert root
    return root
