"""What clients were told, what the store holds afterwards, and whether the two agree.

Every write carries a unique mark, and is repeated until it gets a definite answer. So the store must hold exactly the
acknowledged writes: none lost, none twice, and none that was refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from support import Client, Json, unique

Log = Literal["revisions", "sources", "events", "children"]


class Entry(NamedTuple):
    """`place` is a revision, a journal position or an event's place; a child Scope has none, so 0."""

    scope_id: str
    log: Log
    place: int
    mark: str


class Read(NamedTuple):
    """The head as a client read it, and the highest revision that anyone had been told of before it asked."""

    head: Entry
    at_least: int


@dataclass
class History:
    writes: list[Entry] = field(default_factory=list)
    # The base that each acknowledged commit named, by its mark.
    bases: dict[str, int] = field(default_factory=dict)
    reads: list[Read] = field(default_factory=list)


def new_mark() -> str:
    return f"mark-{unique()}"


def violations(history: History, stored: list[Entry]) -> list[str]:
    told, held = Counter(history.writes), Counter(stored)
    found = [f"acknowledged, and lost: {entry}" for entry in told - held]
    found += [f"stored twice, or never acknowledged: {entry}" for entry in held - told]

    places = defaultdict(list)
    for entry in stored:
        if entry.log != "children":
            places[entry.scope_id, entry.log].append(entry.place)
    for log, numbers in places.items():
        if sorted(numbers) != list(range(1, len(numbers) + 1)):
            found.append(f"not numbered 1 to {len(numbers)}: {log}")

    for entry in history.writes:
        if entry.log == "revisions" and history.bases[entry.mark] != entry.place - 1:
            found.append(f"overwrote a revision that its writer had not seen: {entry}")
    for read in history.reads:
        if read.head.place < read.at_least:
            found.append(f"stale read: {read}")
        if read.head.place and read.head not in held:
            found.append(f"read what was never kept: {read}")
    return found


def pages(api: Client, path: str, body: Json = None) -> Iterator[Json]:
    """Every item of a list. Without a body, the path ends in `?` or `&`."""
    cursor = None
    while True:
        if body:
            page = api.post(path, {**body, "limit": 100, "cursor": cursor})
        else:
            page = api.get(f"{path}limit=100{f'&cursor={cursor}' if cursor else ''}")
        yield from page["items"]
        if not (cursor := page["next_cursor"]):
            return


def marks_in(item: Json) -> str:
    return "+".join(sorted(set(re.findall(r"mark-\w+", str(item)))))


def read_store(api: Client, scope_ids: list[str]) -> list[Entry]:
    stored = []
    for scope_id in scope_ids:
        for item in pages(api, "/v1/handoff-reports/revisions/list", {"scope_id": scope_id}):
            stored.append(Entry(scope_id, "revisions", item["handoff_ref"]["revision"], marks_in(item["content"])))
        for item in pages(api, f"/v1/scopes/{scope_id}/sources?"):
            stored.append(Entry(scope_id, "sources", item["position"], marks_in(item["content"])))
        for place, item in enumerate(pages(api, "/v1/handoff-reports/activities/list", {"scope_id": scope_id}), 1):
            stored.append(Entry(scope_id, "events", place, item["title"]))
        for item in pages(api, f"/v1/scopes?parent_scope_id={scope_id}&"):
            stored.append(Entry(scope_id, "children", 0, item["title"]))
    return stored
