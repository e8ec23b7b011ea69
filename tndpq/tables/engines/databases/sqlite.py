"""SQLite, through Python's own module. A column may hold cells of any type."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from tndpq.tables.engines.databases.database import BATCH, ONE_SELECT, Database, Row, renamed
from tndpq.tables.engines.raw import Key
from tndpq.tables.read.bad_cells import utf_8
from tndpq.tables.read.stored import first_line

Connect = Callable[[], AbstractContextManager[sqlite3.Connection]]

_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_ADVICE = {
    "SQLITE_BUSY": "run again when nothing is writing to it",
    **dict.fromkeys(("SQLITE_CORRUPT", "SQLITE_NOTADB"), "is the file damaged or cut off?"),
    "SQLITE_CANTOPEN": "copy it, with any -wal file beside it, to a folder that can be written",
}


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.text_factory = utf_8
        connection.set_progress_handler(lambda: 0, 100_000)  # Python heeds Ctrl-C only while it runs.
        yield connection


class SQLite(Database):
    """It connects for each question, so that it leaves no lock on the file."""

    def __init__(self, name: str, connect: Connect, query: str | None) -> None:
        super().__init__(name)
        self._connect = connect
        select = self.chosen(query, lambda: sorted(self.run(_TABLES)))
        with self._cursor() as cursor:
            cursor.execute(f"SELECT * FROM ({select}\n) LIMIT 0")  # Only a SELECT can stand in brackets.
            # In them, the second of two columns of one name would be renamed.
            self.header = [column[0] for column in cursor.execute(select).description]
        columns = renamed(len(self.header))
        self.relation = f"(WITH tndpq_rows({columns}) AS ({select}\n) SELECT * FROM tndpq_rows)"

    @contextmanager
    def _cursor(self) -> Iterator[sqlite3.Cursor]:
        try:
            with self._connect() as connection, closing(connection.cursor()) as cursor:
                yield cursor
        except (sqlite3.Error, UnicodeError) as problem:
            if (code := getattr(problem, "sqlite_errorname", "")) == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            raise self.failed(first_line(problem), _ADVICE.get(code, ONE_SELECT)) from None

    def run(self, sql: str) -> list[Row]:
        with self._cursor() as cursor:
            return cursor.execute(sql).fetchall()

    def batches(self, sql: str) -> Iterator[list[Row]]:
        with self._cursor() as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(BATCH):
                yield rows

    def cell(self, column: int) -> str:
        return f"c{column} COLLATE BINARY"

    def grouped_by(self, key: Key) -> list[str]:
        return [self.cell(key.column), f"typeof(c{key.column})"]  # To SQLite, 1 is 1.0.

    def number(self, column: int) -> str:
        return f"(CASE WHEN typeof(c{column}) IN ('integer', 'real') THEN c{column} END)"
