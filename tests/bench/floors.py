"""Ours against what the machine allows, and against itself as data grows."""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any

import pydantic_core
import pymysql

from bench.plan import Plan, Trial
from bench.project import Project, subtree
from bench.table import heading, row
from support import Engine, Json, Server, database_flags
from support.work import REPORT


def durable_sqlite(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    return database


def _bare_transaction(cursor: Any, placeholder: str) -> Trial:
    """One row of a Handoff's size."""
    cursor.execute("CREATE TABLE bare (id VARBINARY(16) PRIMARY KEY, body BLOB)")

    def trial() -> float:
        values = os.urandom(16), os.urandom(600)
        began = perf_counter()
        cursor.execute("BEGIN")
        cursor.execute(f"INSERT INTO bare VALUES ({placeholder}, {placeholder})", values)
        cursor.execute("COMMIT")
        return perf_counter() - began

    return trial


def _serialize_and_hash(report: Json) -> Trial:
    def trial() -> float:
        began = perf_counter()
        # This is serde_json, the product's own serializer, called from Python.
        hashlib.sha256(pydantic_core.to_json(report)).digest()
        return perf_counter() - began

    return trial


def _breadth(plan: Plan, project: Project, roots: dict[int, str]) -> None:
    small, *larger = sorted(roots)
    for size in larger:
        # The largest selection is over the 10 MiB limit in full detail.
        for detail in ["summary"] if size == larger[-1] else ["full", "summary"]:
            many, few = plan.pair(
                project.report(roots[size], size, detail=detail), project.report(roots[small], small, detail=detail)
            )
            row(f"Report per Scope, {size:,} against {small}, {detail}", many / size, few / small)


def _depth(plan: Plan, project: Project) -> None:
    depth, samples = plan.size(10_000), plan.size(100)
    deep = project.scope(revisions=depth)
    # A commit deepens its Scope, so each sample gets a shallow one of its own.
    shallow = [project.scope(revisions=10) for _ in range(samples + 1)]
    against = f"{depth:,} revisions and Sources against 10"
    for work, fields in [("Report", {}), ("Report with history", {"include_history": True})]:
        many, few = plan.pair(
            project.report(deep, 1, "json", **fields), project.report(shallow[0], 1, "json", **fields)
        )
        # History lists up to 20 revisions and 64 records, so the deep Scope's is longer.
        row(f"{work}, {against}", many, few)
    many, few = plan.pair(project.commit(deep), lambda: project.commit(shallow.pop())(), most=samples)
    row(f"Commit, {against}", many, few)


def _measure(plan: Plan, database: str, server: Server, bare_transaction: Trial) -> None:
    with server, server.client() as api:
        project = Project(api, plan.writer("floors"))
        roots = project.trees(plan.size(size) for size in (100, 1000, 5000))
        heading(f"Against the floor, in one process on {database}", "This product, over REST", "Floor")
        took, floor = plan.pair(project.commit(project.scope()), bare_transaction)
        row("Commit; a bare durable transaction", took, floor)

        size = plan.size(1000)
        reply = api.request("POST", REPORT, subtree(roots[size])).ok()
        took, floor = plan.pair(project.report(roots[size], size), _serialize_and_hash(reply.json))
        row(f"Report, {size:,} Scopes; serializing and hashing its {len(reply.body):,} bytes", took, floor)

        heading(f"As data grows, on {database}", "Large", "Small")
        _breadth(plan, project, roots)
        _depth(plan, project)


def run(plan: Plan) -> None:
    with closing(durable_sqlite(plan.folder / "bare.db")) as file:
        _measure(plan, "SQLite", Server(plan.folder / "sqlite"), _bare_transaction(file.cursor(), "?"))
    with Engine() as engine, pymysql.connect(unix_socket=str(engine.socket), user="root", database="test") as bare:
        server = Server(plan.folder / "oceanbase", *database_flags(engine.socket))
        _measure(plan, "OceanBase", server, _bare_transaction(bare.cursor(), "%s"))
