"""PostgreSQL, through Psycopg. All of an audit's counts see one snapshot, in a read-only transaction."""

import os
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import tuple_row

from tndpq import limits
from tndpq.cell_text import number_text
from tndpq.errors import TndpqError
from tndpq.tables.engines.databases.database import BATCH, Database, Row, renamed
from tndpq.tables.engines.databases.sessions import at_end
from tndpq.tables.engines.raw import Key
from tndpq.tables.read.stored import first_line

_URL = re.compile(
    r"[^:]+://(?:(?P<user>[^:@/?]*)(?::(?![0-9]*\?[^@]*password=)[^@/]*)?@)?"
    r"(?P<place>(?:(?:\[[^\]@]*\]|[^:@/?,\[]*)(?::[0-9]*)?(?:,|(?=[/?]|\Z)))+(?:/[^@?]*)?)"
    r"(?:\?(?P<options>[^@]*))?"
)
_SECRET = re.compile("(?i)password|secret|scram")
_SETTINGS = (
    "SET TRANSACTION READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; "
    # Compiling a count takes longer than it saves, and a scan must start at the first row each time.
    "SET LOCAL jit = off; SET LOCAL synchronize_seqscans = off; SET LOCAL cursor_tuple_fraction = 1"
)
_TABLES = """SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND nspname = ANY (current_schemas(false))
ORDER BY 1, 2"""
_WHOLE, _FLOATS = ("int2", "int4", "int8"), ("float4", "float8")
_FRACTIONS, _TIMES = (*_FLOATS, "numeric", "money"), ("timestamp", "timestamptz")
_SCANS = ("Seq Scan", "Index Scan", "Index Only Scan", "Bitmap Heap Scan", "Bitmap Index Scan")
_KEEP_ROWS_SINGLE = (*_SCANS, "Gather", "Gather Merge", "Sort", "Limit", "Subquery Scan")


class Server:
    """A URL's server. Its `name` is the URL with no password, and no message repeats more than that."""

    def __init__(self, url: str) -> None:
        url = "postgresql://" + url.partition("://")[2]
        advice = (
            "write postgresql://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD or ~/.pgpass; "
            "in a URL, the characters @ / & and % of a password are written %40 %2F %26 and %25"
        )
        unreadable = TndpqError("file", "the PostgreSQL URL cannot be read", advice)
        # A user's name with a colon in it is a name and a password that were quoted as one.
        if not (parts := _URL.fullmatch(url)) or ":" in unquote(parts["user"] or ""):
            raise unreadable
        try:
            self._settings: Any = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):  # Its message would quote the URL.
            raise unreadable from None
        options = (parts["options"] or "").split("&")
        shown = "&".join(part for part in options if not _SECRET.search(unquote(part.partition("=")[0])))
        user = f"{parts['user']}@" if parts["user"] else ""
        self.name = f"postgresql://{user}{parts['place']}{'?' * bool(shown)}{shown}"
        self._connection: Any = None

    def connection(self) -> Any:
        """Return the connection, inside the transaction that holds its snapshot."""
        if self._connection is None:
            usual = {"fallback_application_name": "tndpq", "keepalives_idle": 30, "keepalives_interval": 10}
            if "PGCONNECT_TIMEOUT" not in os.environ:
                usual["connect_timeout"] = limits.CONNECT_SECONDS
            settings = usual | self._settings | {"client_encoding": "utf8"}
            try:
                self._connection = connection = psycopg.connect(**settings, prepare_threshold=None)
                weakref.finalize(self, connection.close)
                at_end(self._close)
                connection.read_only = True
                connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
                connection.execute("SELECT 1")
            except (psycopg.Error, UnicodeError) as problem:
                reason = first_line(problem).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
                advice = "check the host, the port, the database, the user and the password"
                raise TndpqError("file", f"cannot connect to {self.name}: {reason}", advice) from None
        return self._connection

    def _close(self) -> None:
        self._connection.close()
        self._connection = None


class Postgres(Database):
    def __init__(
        self, name: str, connect: Callable[[], Any], query: str | None, borrowed: bool = False
    ) -> None:
        super().__init__(name)
        self._connect, self._borrowed = connect, borrowed
        select = self.chosen(query, lambda: self.run(_TABLES))
        with self._cursor() as cursor:
            columns = cursor.execute(f"SELECT * FROM ({select}\n) AS tndpq_rows LIMIT 0").description
            if not columns:
                raise self.failed("it has no columns")
            self._origins = [
                (cursor.pgresult.ftable(n), cursor.pgresult.ftablecol(n)) for n in range(len(columns))
            ]
        self.header = [column.name for column in columns]
        types = (psycopg.postgres.types.get(column.type_code) for column in columns)
        self._types = [
            kind.name if kind and kind.oid == column.type_code else ""  # An array is not of its items' type.
            for kind, column in zip(types, columns, strict=True)
        ]
        self.relation = f"({select}\n) AS tndpq_rows({renamed(len(columns))})"

    @contextmanager
    def _cursor(self, name: str = "") -> Iterator[Any]:
        """Yield a cursor whose locks and settings end with it. A `name` makes it one on the server."""
        connection = self._connect()
        try:
            with connection.transaction(force_rollback=True):
                connection.execute(_SETTINGS)
                # To send results in binary, the server takes only one statement at a time.
                with connection.cursor(name, binary=True, row_factory=tuple_row) as cursor:
                    yield cursor
        except (psycopg.Error, UnicodeError) as problem:
            diagnosis = getattr(problem, "diag", None)
            reason = (diagnosis and diagnosis.message_primary) or first_line(problem)
            if connection.closed:
                message = f"the connection to {self.name} was lost: {reason}"
                raise TndpqError("file", message, "run again when the server can be reached") from None
            hint = diagnosis and diagnosis.message_hint
            raise (self.failed(reason, hint) if hint else self.failed(reason)) from None

    def run(self, sql: str) -> list[Row]:
        return self.count(sql, reduced=False)

    def count(self, sql: str, reduced: bool) -> list[Row]:
        with self._cursor() as cursor:
            if reduced:  # The planner expects as many intervals as there are numbers, and would sort.
                cursor.execute("SET LOCAL enable_sort = off")
            return list(cursor.execute(sql).fetchall())

    def batches(self, sql: str) -> Iterator[list[Row]]:
        with self._cursor("tndpq_rows") as cursor:
            cursor.execute(sql)
            while rows := cursor.fetchmany(BATCH):
                yield rows

    def sampled(self, cells: str, rows: str, among: int, wanted: int) -> list[Row]:
        if self._borrowed:  # Its seed is not ours to set.
            return super().sampled(cells, rows, among, wanted)
        self.run("SELECT 1 FROM setseed(0)")  # To number the rows would take several times as long.
        sql = f"SELECT {cells} FROM {rows} WHERE random() < {(wanted + 5 * wanted**0.5) / among!r}::float8"
        return [row for batch in self.batches(sql) for row in batch]

    def cell(self, column: int) -> str:
        return self._comparable(f"c{column}", self._types[column])

    @staticmethod
    def _comparable(cell: str, kind: str) -> str:
        if kind in (*_WHOLE, "bool", "bytea", "float8"):  # These are quicker to group as they are.
            return cell
        if kind == "timestamptz":
            return f"({cell} AT TIME ZONE 'UTC')::text || '+00:00'"
        return f'{cell}{"::numeric" * (kind == "money")}::text COLLATE "C"'

    def spelt(self, column: int, cells: Sequence[Any]) -> Sequence[str]:
        kind = self._types[column]
        if kind == "bool":
            return ["" if cell is None else "true" if cell else "false" for cell in cells]
        if kind in (*_WHOLE, "bytea", "float8"):
            return super().spelt(column, cells)
        if kind in _FRACTIONS:
            return [number_text(cell or "") for cell in cells]
        if kind == "timestamp":
            return [(cell or "").removesuffix(" 00:00:00") for cell in cells]
        return [cell or "" for cell in cells]

    def grouped_by(self, key: Key) -> list[str]:
        cell, kind = f"c{key.column}", self._types[key.column]
        if not key.clock or key.clock.kept or kind not in _TIMES:
            return super().grouped_by(key)
        time = f"({cell} AT TIME ZONE 'UTC')" if kind == "timestamptz" else cell
        days = ", ".join(f"'{day.isoformat()}'" for day in key.clock.days) or "NULL"
        short = f"(CASE WHEN {time}::date IN ({days}) THEN {time} ELSE date_trunc('day', {time}) END)::text"
        return [f"{short} || '+00:00'" if kind == "timestamptz" else short]

    def number(self, column: int) -> str | None:
        kind = self._types[column]
        return (
            f"c{column}::float8"
            if kind in (*_WHOLE, *_FLOATS)
            else f"c{column}"
            if kind == "numeric"
            else None
        )

    def is_single(self, column: int) -> bool:
        return self._types[column] == "float4"

    def filled(self, column: int) -> str:
        return f"c{column}" if self._types[column] in _WHOLE else super().filled(column)

    def is_unique(self, column: int) -> bool:
        table, place = self._origins[column]
        index = (
            f"SELECT 1 FROM pg_index WHERE indrelid = {table} AND indkey[0] = {place} AND indnkeyatts = 1 "
            "AND indisunique AND indisvalid AND indpred IS NULL"
        )
        if self._types[column] not in (*_WHOLE, "uuid") or not self.run(index):
            return False
        steps = [self.run(f"EXPLAIN (FORMAT JSON) SELECT c{column} FROM {self.relation}")[0][0][0]["Plan"]]
        for step in steps:  # A join or a union could repeat a row of that table.
            steps += step.get("Plans", [])
        return all(step["Node Type"] in _KEEP_ROWS_SINGLE for step in steps)
