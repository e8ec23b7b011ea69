"""From a database's file, a URL, a DuckDB relation or an Ibis table to a source."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tndpq import limits
from tndpq.errors import TndpqError, missing_extra
from tndpq.passwords import without_passwords
from tndpq.tables.engines.databases.database import Database
from tndpq.tables.engines.databases.table import DatabaseTable
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.read.stored import Stored, first_line


def _shown(query: str | None) -> str | None:
    """Return the query on one line, as results repeat it."""
    if query is not None and len(query) > limits.QUERY_CHARACTERS:
        message = f"the query is longer than the limit of {limits.QUERY_CHARACTERS:,} characters"
        raise TndpqError("limit", message, "make it a view of the database")
    return query and without_passwords(" ".join(query.split()))


def open_url(url: str, query: str | None) -> RawTable:
    if not find_spec("psycopg"):
        raise missing_extra("postgres", "reading PostgreSQL")
    from tndpq.tables.engines.databases.postgres import Postgres, Server

    server, shown = Server(url), _shown(query)
    return DatabaseTable(Postgres(server.name, server.connection, query), shown, server.name)


def open_database_file(stored: Stored, kind: str, query: str | None, pinned: bool) -> RawTable:
    """Open a file of SQLite or DuckDB. One that is `pinned` by its hash must hold all its rows itself."""
    path, shown = Path(os.path.realpath(stored.content)), _shown(query)
    log = Path(f"{path}{'-wal' if kind == 'sqlite' else '.wal'}")
    if pinned and _stamp(log):
        message = f"{stored.label} has changes in `{log.name}`, which its `sha256` does not cover"
        raise TndpqError("sha256", message, "close the programs that have it open")
    database: Database
    if kind == "sqlite":
        from tndpq.tables.engines.databases import sqlite

        connect = _unchanged(partial(sqlite.read_only, path), stored, [path, log])
        database = sqlite.SQLite(stored.name, connect, query)
    else:
        from tndpq.tables.engines.databases import duck

        connect = _unchanged(partial(duck.read_only, path, stored.folder / "spill"), stored, [path, log])
        database = duck.DuckFile(stored.name, connect, query)
    return DatabaseTable(database, shown, str(stored.path) if stored.path else None)


def _stamp(path: Path) -> tuple[int, ...]:
    """Return what changes when a file is written. An empty log is as good as none."""
    with suppress(OSError):
        if (status := path.stat()).st_size:
            return status.st_size, status.st_mtime_ns, status.st_ino
    return ()


def _unchanged(
    connect: Callable[[], AbstractContextManager[Any]], stored: Stored, files: list[Path]
) -> Callable[[], AbstractContextManager[Any]]:
    """Return `connect`, which now refuses a database that has been written since, so that counts agree."""
    stamps = list(map(_stamp, files))

    @contextmanager
    def checked() -> Iterator[Any]:
        with connect() as connection:
            yield connection
        if list(map(_stamp, files)) != stamps:
            message = f"{stored.label} changed while it was being read"
            raise TndpqError("data-changed", message, "run again when nothing is writing to it")

    return checked


def is_relation(source: object) -> bool:
    """Return whether it is a DuckDB relation or an Ibis table."""
    kinds = (("duckdb", "DuckDBPyRelation"), ("ibis", "Table"))
    return any(isinstance(source, getattr(sys.modules.get(name), kind, ())) for name, kind in kinds)


def open_relation(source: Any) -> RawTable:
    if not hasattr(source, "get_backend"):
        from tndpq.tables.engines.databases.duck import DuckRelation

        return DatabaseTable(DuckRelation("a DuckDB relation", source))
    try:
        return _open_ibis(source)
    except TndpqError:
        raise
    except Exception as problem:  # Each backend has errors of its own.
        raise TndpqError("data", f"the query on an Ibis table failed: {first_line(problem)}") from None


def _open_ibis(table: Any) -> RawTable:
    """Ibis has no way to ask for a collation, so its SQL is counted on its connection as any query is."""
    name, backend = "an Ibis table", table.get_backend()
    if backend.name not in ("duckdb", "sqlite", "postgres"):
        from tndpq.tables.engines.frames.grouping import Frame
        from tndpq.tables.engines.frames.kinds import ArrowColumns

        if len(rows := table.limit(limits.ROWS_IN_MEMORY + 1).to_pyarrow()) > limits.ROWS_IN_MEMORY:
            message = f"{name} in {backend.name} has more rows than the limit of {limits.ROWS_IN_MEMORY:,}"
            raise TndpqError(
                "limit", message, "group it by the columns in use, and name the count as `weight`"
            )
        return Frame(ArrowColumns(name, rows.column_names, rows.column))
    if backend.name == "sqlite":  # There they are 0 and 1.
        truths = (column for column, kind in table.schema().items() if kind.is_boolean())
        spelt = [table[column].cases((True, "true"), (False, "false")).name(column) for column in truths]
        table = table.mutate(spelt) if spelt else table
    table.limit(0).to_pyarrow()  # This hands the backend any tables in memory that the expression reads.
    select = str(backend.compile(table))
    if backend.name == "duckdb":
        from tndpq.tables.engines.databases.duck import DuckRelation

        return DatabaseTable(DuckRelation(name, backend.con.sql(select)))
    if backend.name == "sqlite":
        from tndpq.tables.engines.databases.sqlite import SQLite

        return DatabaseTable(SQLite(name, lambda: nullcontext(backend.con), select))
    from tndpq.tables.engines.databases.postgres import Postgres

    return DatabaseTable(Postgres(name, lambda: backend.con, select, borrowed=True))
