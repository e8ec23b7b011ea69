"""Grouping a file in DuckDB, which may read that file and nothing else."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tndpq import limits
from tndpq.tables.engines.grouping import Grouping, grouping
from tndpq.tables.engines.raw import Grouped, Query, SampledRows, TooManyCells
from tndpq.tables.engines.sql import as_text, literal
from tndpq.tables.read.cells import BLANK
from tndpq.tables.read.stored import Stored

T = TypeVar("T")

_MOST_THREADS = 16
_MIB_A_THREAD = 320
"""Ample for the cells of any usual count; one that needs more is looked at before it gets more."""
SEALED = dict.fromkeys(
    ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), False
)


@cache
def _runners(process: int) -> ThreadPoolExecutor:
    """Return threads that are kept, since a new one costs more than a small query. A fork needs its own."""
    return ThreadPoolExecutor()


def interruptibly(connection: Any, query: Callable[[], T]) -> T:
    """Run a query in another thread, since DuckDB does not heed Ctrl-C while it works."""
    work = _runners(os.getpid()).submit(query)
    try:
        while not wait([work], 0.1).done:
            pass
        return work.result()
    finally:
        while not work.done():
            connection.interrupt()
            wait([work], 0.05)


def sealed_database(allowed: str, spill: Path) -> Any:
    """Return a connection to a new database, which may read only what the setting `allowed` names."""
    import duckdb

    spilling = {"temp_directory": str(spill), "max_temp_directory_size": "0KiB"}
    connection = duckdb.connect(config={**SEALED, **spilling})
    connection.execute(
        f"SET enable_progress_bar = false; SET {allowed}; "
        "SET enable_external_access = false; SET enable_external_file_cache = false; "
        "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"  # Both would follow the machine.
    )
    return connection


class Unreadable(Exception):
    """DuckDB refused the file."""


class Duck:
    """One file, seen as `relation`, with the columns c0, c1, … of `types`."""

    def __init__(self, stored: Stored, file: Path) -> None:
        paths = _parts(stored) if stored.parts else [_plainly_named(file, stored)]
        self._stored, self.file = stored, f"[{', '.join(literal(str(path)) for path in paths)}]"
        self.relation = ""
        self.types: list[str] = []
        self._connection = sealed_database(f"allowed_paths = {self.file}", stored.folder / "spill")
        threads = min(self.run("SELECT current_setting('threads')")[0][0], _MOST_THREADS)
        self._memory = _MIB_A_THREAD * threads
        self.run(f"SET threads = {threads}; SET memory_limit = '{self._memory}MiB'")

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        return self._fetch(sql, lambda result: list(result.fetchall()))

    def _fetch(self, sql: str, take: Callable[[Any], T], relation: bool = False) -> T:
        import duckdb

        start = self._connection.sql if relation else self._connection.execute
        try:
            return interruptibly(self._connection, lambda: take(start(sql)))
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except (duckdb.Error, UnicodeError) as problem:
            raise Unreadable(problem) from None

    def group(self, query: Query, repetitive: bool) -> Grouped:
        try:
            sql = self._make_cells(query, repetitive)
        except MemoryError:
            sql = self._spill(query)
        try:
            if self.run("SELECT count(*) FROM cells")[0][0] > limits.CELLS:
                raise TooManyCells
            shown = [*sql.texts, "amount"]
            # No result may depend on the order in which threads finish.
            ordered = f"SELECT {', '.join(shown)} FROM cells WHERE amount > 0 ORDER BY ALL"
            *texts, amounts = self._columns(ordered, len(shown))
        finally:
            self.run("DROP TABLE cells")
        return Grouped(texts, amounts)

    def allow(self, mebibytes: int, spilling: bool = False) -> None:
        """Allow so much memory beyond the usual. That also hands what was freed back to the system."""
        disk = "SET max_temp_directory_size = '16GiB'" if spilling else ""
        self.run(f"SET memory_limit = '{self._memory + mebibytes}MiB'; {disk}")

    def numpy(self, sql: str) -> list[Any]:
        return self._fetch(sql, lambda result: list(result.fetchnumpy().values()))

    def _make_cells(self, query: Query, repetitive: bool) -> Grouping:
        sql = grouping(query, self.relation, self.types, repetitive)
        cells = f"SELECT {', '.join([*sql.keys, sql.amount])} AS amount {sql.rows} GROUP BY ALL"
        self.run(f"CREATE OR REPLACE TEMP TABLE cells AS {cells} LIMIT {limits.CELLS + 1}")
        return sql

    def _spill(self, query: Query) -> Grouping:
        """Out of memory: refuse at once if the first rows show too many cells, or else use the disk."""
        self.allow(1400, spilling=True)
        sql = grouping(query, self.relation, self.types, repetitive=False)
        first = f"SELECT {', '.join(sql.keys) or 0} {sql.rows} LIMIT {3 * limits.CELLS}"
        try:
            if self.run(f"SELECT count(DISTINCT hash(*COLUMNS(*))) FROM ({first})")[0][0] > limits.CELLS:
                raise TooManyCells
            return self._make_cells(query, repetitive=False)
        except MemoryError:
            raise TooManyCells from None

    def empty_rows(self) -> int:
        cells = ", ".join(as_text(f"c{n}", kind) for n, kind in enumerate(self.types))
        blank = f"regexp_full_match(concat({cells}), {literal(f'[{BLANK}]*')})"
        return int(self.run(f"SELECT count(*) FROM {self.relation} WHERE {blank}")[0][0])

    def variety(self, column: int) -> tuple[int, int]:
        cell = f"nullif(trim({as_text(f'c{column}', self.types[column])}), '')"
        filled, different = self.run(f"SELECT count({cell}), count(DISTINCT {cell}) FROM {self.relation}")[0]
        return filled, different

    def sampled_rows(self, most: int, columns: Sequence[int]) -> SampledRows:
        names = ", ".join(f"c{n}" for n in columns)
        first = f"SELECT {names}, row_number() OVER () AS place FROM {self.relation} LIMIT {100 * most}"
        cells = ", ".join(as_text(f"c{n}", self.types[n]) for n in columns)
        # The lowest hashes are chosen. Those far too high for that are dropped before their rows are copied.
        likely = f"FROM ({first}) WHERE hash(place) < {2.0**64 * (1.1 * most + 100)} / place"
        chosen = f"SELECT {cells}, place FROM ({likely} ORDER BY hash(place) LIMIT {most})"
        *texts, places = self._columns(chosen, len(columns) + 1)
        return SampledRows(texts, max(places, default=0))

    def first_variety(self, column: int, rows: int) -> int:
        if self.types[column] == "VARCHAR" and set(self.types) != {"VARCHAR"}:  # Its numbers would be typed.
            return 0
        first = f"SELECT c{column} FROM {self.relation} LIMIT {rows}"
        try:
            return int(self.run(f"SELECT count(DISTINCT c{column}) FROM ({first})")[0][0])
        except MemoryError:
            return 0

    def native(self, column: int) -> Any:
        return self._fetch(f"SELECT c{column} FROM {self.relation}", lambda result: result.df().iloc[:, 0])

    def arrow(self, column: int) -> Any:
        cells = f"SELECT c{column} FROM {self.relation}"
        return self._fetch(cells, lambda result: result.to_arrow_table()[0], relation=True)

    def _columns(self, sql: str, width: int) -> list[list[Any]]:
        """Fetch by column, holding each distinct text once."""

        def take(result: Any) -> list[list[Any]]:
            columns: list[list[Any]] = [[] for _ in range(width)]
            seen: dict[object, object] = {}
            while rows := result.fetchmany(500):
                for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                    column.extend(map(seen.setdefault, cells, cells))
            return columns

        return self._fetch(sql, take)


def _parts(stored: Stored) -> list[Path]:
    """Return the parts' paths through a link: DuckDB would take a `key=value` above for a partition too."""
    alias = stored.folder / "alias"
    if not alias.exists():
        alias.symlink_to(stored.content, target_is_directory=True)
    return [alias / part for part in stored.parts]


def _plainly_named(file: Path, stored: Stored) -> Path:
    """Return a path without `*`, `?` or brackets, which DuckDB would read as a pattern."""
    real = Path(os.path.realpath(file))
    if not re.search(r"[*?\[\]{}\ud800-\udfff]", str(real)) and (os.sep == "\\" or "\\" not in str(real)):
        return real
    alias = stored.folder / "alias"
    if not alias.exists():
        try:
            alias.symlink_to(real)
        except OSError:
            shutil.copyfile(real, alias)
    return alias
