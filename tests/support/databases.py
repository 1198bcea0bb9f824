"""A store's four databases, and a way into them for what no request can do."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pymysql

from support.engine import oceanbase_urls
from support.product import STORES

Rows = list[tuple[Any, ...]]


class SqliteStore:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.flags = [f"--home={home}"]

    def query(self, service: str, statement: str) -> Rows:
        with closing(sqlite3.connect(self.home / f"{service}.db", timeout=30, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def tables(self, service: str) -> list[str]:
        """Without full-text indexes, which SQLite also calls tables."""
        listed = self.query(service, "PRAGMA main.table_list")
        return [name for _, name, kind, *_ in listed if kind == "table" and not name.startswith("sqlite_")]


class OceanBaseStore:
    """Its databases have fresh names, and do not exist until a service starts or a dump is loaded."""

    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self.urls = oceanbase_urls(socket)
        self.flags = flags_for(self.urls)

    def database(self, service: str) -> str:
        return urlsplit(self.urls[service]).path[1:]

    def query(self, service: str, statement: str) -> Rows:
        with administrator(self.socket, self.database(service)) as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def tables(self, service: str) -> list[str]:
        return [name for (name,) in self.query(service, "SHOW TABLES")]

    def snapshot(self) -> dict[tuple[str, str], Rows]:
        """The rows of each service's tables."""
        tables = [(service, table) for service in STORES for table in self.tables(service)]
        return {(service, table): self.query(service, f"SELECT * FROM {table}") for service, table in tables}

    def put_back(self, snapshot: Mapping[tuple[str, str], Rows]) -> None:
        """Stands in for a tenant's restore, which the single-node engine lacks."""
        with administrator(self.socket) as cursor:
            cursor.execute("SET ob_query_timeout = 600000000, ob_trx_timeout = 600000000")
            cursor.execute("BEGIN")
            for (service, table), rows in snapshot.items():
                name = f"{self.database(service)}.{table}"
                cursor.execute(f"DELETE FROM {name}")
                for first in range(0, len(rows), 200):
                    values = ", ".join(f"({', '.join(map(_literal, row))})" for row in rows[first : first + 200])
                    cursor.execute(f"REPLACE INTO {name} VALUES {values}")
            cursor.execute("COMMIT")

    def dump(self, folder: Path) -> None:
        """Writes each database as SQL: its tables as the engine describes them, and their rows."""
        folder.mkdir()
        for service in STORES:
            statements = []
            for table in self.tables(service):
                statements.append(self.query(service, f"SHOW CREATE TABLE {table}")[0][1].strip())
                for row in self.query(service, f"SELECT * FROM {table}"):
                    statements.append(f"INSERT INTO {table} VALUES ({', '.join(map(_literal, row))})")
            (folder / f"{service}.sql").write_text("".join(f"{statement};\n" for statement in statements))

    def load(self, folder: Path) -> None:
        for service in STORES:
            with administrator(self.socket) as cursor:
                cursor.execute(f"CREATE DATABASE {self.database(service)}")
                cursor.execute(f"USE {self.database(service)}")
                for statement in (folder / f"{service}.sql").read_text().split(";\n")[:-1]:
                    # A dump names its engine's storage settings, which a later engine may not have.
                    cursor.execute(re.sub(r"\) ORGANIZATION INDEX .*", ")", statement))


def flags_for(urls: Mapping[str, str]) -> list[str]:
    return [f"--{service}-database-url={url}" for service, url in urls.items()]


@contextmanager
def administrator(socket: Path, database: str | None = None) -> Iterator[pymysql.cursors.Cursor]:
    with pymysql.connect(unix_socket=str(socket), user="root", database=database, autocommit=True) as connection:
        yield connection.cursor()


def _literal(value: bytes | str | int | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value)
    return f"x'{(value.encode() if isinstance(value, str) else value).hex()}'"
