"""The steps of the work loop that people tried, the journal afterwards, and whether the two agree.

Each step carries a unique mark, which its journal entry then holds, and names the position that its author had seen.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from faults.history import pages
from support import Client
from support.work import RESUME

# A step is uncertain if a reply was lost, and the repeat met a Scope that had moved on.
Verdict = Literal["stored", "refused", "uncertain"]
MAKE_A_REVISION = {"hand-off", "answer", "close"}


class Step(NamedTuple):
    scope_id: str
    author: str
    operation: str
    mark: str
    seen_position: int
    verdict: Verdict


class Record(NamedTuple):
    """A journal entry. An Outcome's `receipt` is the id of the acceptance that it is credited to."""

    source_id: str
    mark: str
    receipt: str | None = None


class Journal(NamedTuple):
    records: list[Record]
    head_revision: int


def violations(steps: list[Step], journals: dict[str, Journal]) -> list[str]:
    by_scope = defaultdict(list)
    for step in steps:
        by_scope[step.scope_id].append(step)
    return [found for scope_id, journal in journals.items() for found in _of_one_scope(by_scope[scope_id], journal)]


def _of_one_scope(steps: list[Step], journal: Journal) -> Iterator[str]:
    copies = Counter(record.mark for record in journal.records)
    for step in steps:
        if copies[step.mark] not in {"stored": [1], "refused": [0], "uncertain": [0, 1]}[step.verdict]:
            yield f"in the journal {copies[step.mark]} times: {step}"

    by_mark = {step.mark: step for step in steps}
    yield from (f"made by no step: {record}" for record in journal.records if record.mark not in by_mark)
    kept = [(record, by_mark[record.mark]) for record in journal.records if record.mark in by_mark]
    authors = {record.source_id: step.author for record, step in kept}
    last_positions: dict[str, int] = {}
    position = 0
    for record, step in kept:
        if any(author != step.author and last > step.seen_position for author, last in last_positions.items()):
            yield f"overrode what its author had not seen: {step}"
        if record.receipt and authors.get(record.receipt) != step.author:
            yield f"credited to another's acceptance: {step}"
        # A Scope's position counts its Work records and its revisions, and a Handoff is one of each.
        position += 2 if step.operation == "hand-off" else 1
        last_positions[step.author] = position

    revisions = sum(step.operation in MAKE_A_REVISION for _, step in kept)
    if revisions != journal.head_revision:
        yield f"{revisions} steps made a revision, and the head is {journal.head_revision}"


def read_journal(api: Client, scope_id: str) -> Journal:
    records = []
    for source in pages(api, f"/v1/scopes/{scope_id}/sources?"):
        receipt = None
        if "powercontext.task-outcome" in source["content"]:
            receipt = (json.loads(source["content"])["handoff_receipt_ref"] or {}).get("source_id")
        # The boundary of an answer or a closing repeats what the head said, and its own text comes last.
        mark = re.findall(r"mark-\w+", source["content"])[-1]
        records.append(Record(source["source_id"], mark, receipt))
    return Journal(records, api.post(RESUME, {"scope_id": scope_id})["current_revision"] or 0)
