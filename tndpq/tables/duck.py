"""Grouping a file in DuckDB, which may read that file and nothing else."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tndpq import limits
from tndpq.tables.source import BLANK, Grouped, Key, Query, TooManyCells, too_many_rows
from tndpq.tables.stored import Stored

_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([0-9, ]*\)")
_MEMORY = "640MiB"
_MEMORY_WITH_SPILL = "2GiB"


class Unreadable(Exception):
    """DuckDB refused the file."""


def literal(text: str) -> str:
    """Text as SQL. Binding it as a parameter would make DuckDB import pandas."""
    return " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0"))


class Duck:
    """One file, seen as `relation`, with the columns c0, c1, … of `types`."""

    def __init__(self, stored: Stored, file: Path) -> None:
        import duckdb

        self._stored, self.file = stored, literal(str(_plainly_named(file, stored)))
        self.relation = ""
        self.types: list[str] = []
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(stored.folder / "spill"),
                "max_temp_directory_size": "0KiB",
                "memory_limit": _MEMORY,
            }
        )
        self.run(
            f"SET enable_progress_bar = false; SET allowed_paths = [{self.file}]; "
            "SET enable_external_access = false; SET enable_external_file_cache = false"
        )

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        import duckdb

        try:
            return self._connection.execute(sql).fetchall()
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except (duckdb.Error, RuntimeError, UnicodeError) as problem:
            if isinstance(problem, duckdb.InterruptException) or str(problem) == "Query interrupted":
                self._connection.interrupt()
                raise KeyboardInterrupt from None
            raise Unreadable(str(problem).partition("\n")[0][:200]) from None

    def group(self, query: Query) -> Grouped:
        keys = [self._key(key) for key in query.keys]
        amount = "count(*)"
        if query.weight:
            key, share = self._weight(query.weight, query.fractions)
            keys, amount = [*keys, key], f"sum({share})"
        boxes = (
            " AND ".join(f"{self._shown(key)} IN ({', '.join(map(literal, box[key]))})" for key in box)
            for box in query.within
        )
        rows = f"FROM {self.relation} WHERE {' OR '.join(f'({box})' for box in boxes) or 'true'}"
        inner = ", ".join([*(f"{sql} AS k{n}" for n, (sql, _) in enumerate(keys)), f"{amount} AS amount"])
        outer = ", ".join([*(_as_text(f"k{n}", kind) for n, (_, kind) in enumerate(keys)), "amount"])
        count = f"CREATE OR REPLACE TEMP TABLE cells AS SELECT {inner} {rows} GROUP BY ALL LIMIT {limits.CELLS + 1}"
        try:
            self.run(count)
        except MemoryError:
            self._spill(count, f"SELECT hash({', '.join(sql for sql, _ in keys) or 0}) AS cell {rows}")
        try:
            if self.run("SELECT count(*) FROM cells")[0][0] > limits.CELLS:
                raise TooManyCells
            *texts, amounts = self._columns(f"SELECT {outer} FROM cells WHERE amount > 0", len(keys) + 1)
        finally:
            self.run("DROP TABLE cells")
        return Grouped(texts, amounts)

    def _spill(self, count: str, hashes: str) -> None:
        """Out of memory: refuse at once if the first rows show too many cells, or else use the disk."""
        self.run(f"SET memory_limit = '{_MEMORY_WITH_SPILL}'; SET max_temp_directory_size = '16GiB'")
        try:
            if (
                self.run(f"SELECT count(DISTINCT cell) FROM ({hashes} LIMIT {3 * limits.CELLS})")[0][0]
                > limits.CELLS
            ):
                raise TooManyCells
            self.run(count)
        except MemoryError:
            raise TooManyCells from None

    def empty_rows(self) -> int:
        cells = ", ".join(_as_text(f"c{n}", kind) for n, kind in enumerate(self.types))
        blank = f"regexp_full_match(concat({cells}), {literal(f'[{BLANK}]*')})"
        return int(self.run(f"SELECT count(*) FROM {self.relation} WHERE {blank}")[0][0])

    def texts(self, columns: Sequence[int]) -> list[list[str]]:
        if self.run(f"SELECT count(*) FROM {self.relation}")[0][0] > limits.ROWS_IN_MEMORY:
            raise too_many_rows(self._stored.label)
        cells = ", ".join(_as_text(f"c{n}", self.types[n]) for n in columns)
        return self._columns(f"SELECT {cells} FROM {self.relation}", len(columns))

    def native(self, column: int) -> Any:
        return self._connection.execute(f"SELECT c{column} FROM {self.relation}").df().iloc[:, 0]

    def _columns(self, sql: str, width: int) -> list[list[Any]]:
        """Fetch by column, holding each distinct text once."""
        columns: list[list[Any]] = [[] for _ in range(width)]
        seen: dict[object, object] = {}
        self.run("SELECT 1")
        result = self._connection.execute(sql)
        while rows := result.fetchmany(20_000):
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column.extend(map(seen.setdefault, cells, cells))
        return columns

    def _shown(self, key: Key) -> str:
        return _as_text(*self._key(key))

    def _key(self, key: Key) -> tuple[str, str]:
        """The expression to group by, and its type."""
        cell, kind = f"c{key.column}", self.types[key.column]
        if not key.cuts or not (kind == "VARCHAR" or _NUMERIC.fullmatch(kind)):
            return cell, kind
        if kind == "VARCHAR":
            digits = f"replace({cell}, ',', '.')" if key.mark == "," else cell
            number, plain = f"TRY_CAST({digits} AS DOUBLE)", f"regexp_full_match({cell}, '{key.plain}')"
        else:
            number = f"CAST({cell} AS DOUBLE)"
            plain = f"isfinite({number})"
        single, text = kind == "FLOAT", _as_text(cell, kind)
        *below, last = key.stand_ins(single)
        cases = " ".join(
            f"WHEN {number} < '{low!r}'::DOUBLE THEN '{stand_in}' WHEN {number} <= '{high!r}'::DOUBLE THEN {text}"
            for (low, high), stand_in in zip(key.bands(single), below, strict=True)
        )
        return f"CASE WHEN {plain} THEN CASE {cases} ELSE '{last}' END ELSE {text} END", "VARCHAR"

    def _weight(self, key: Key, fractions: bool) -> tuple[tuple[str, str], str]:
        """A unit to group by, and how many of that unit a row weighs."""
        cell, kind = f"c{key.column}", self.types[key.column]
        text = _as_text(cell, kind)
        if _NUMERIC.fullmatch(kind):
            whole = (
                f"{cell} >= 1 AND {cell} <= {2**24 if kind == 'FLOAT' else 10**15} AND {cell} = floor({cell})"
            )
        else:
            zero = "([.]0)?" if key.mark == "." else ""
            whole = f"regexp_full_match({text}, ' *[1-9][0-9]{{0,14}}{zero} *')"
        cases = [(whole, "1", f"CAST({cell if _NUMERIC.fullmatch(kind) else text} AS BIGINT)")]
        if fractions and key.mark == ".":
            part = f"regexp_full_match({text}, '(0|[1-9][0-9]{{0,7}})[.][0-9]{{1,20}}') AND trim({text}, '0.') != ''"
            digits = f"split_part({text}, '.', 1) || rpad(split_part({text}, '.', 2), 20, '0')"
            cases.append((part, "1e-20", f"CAST({digits} AS HUGEINT)"))
        units = " ".join(f"WHEN {test} THEN '{unit}'" for test, unit, _ in cases)
        shares = " ".join(f"WHEN {test} THEN {share}" for test, _, share in cases)
        return (f"CASE {units} ELSE {text} END", "VARCHAR"), f"CASE {shares} ELSE 1 END"


def _as_text(cell: str, kind: str) -> str:
    """The SQL counterpart of `cells.text_of`."""
    text = cell if kind == "VARCHAR" else f"CAST({cell} AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE") or (_NUMERIC.fullmatch(kind) and kind.startswith("DECIMAL")):
        text = rf"regexp_replace({text}, '^(-?[1-9][0-9]{{0,2}}[.][0-9]{{3}})$', '\10')"
        text = f"CASE WHEN NOT isnan({cell}) THEN {text} END"
    elif kind == "TIMESTAMP WITH TIME ZONE":
        text = f"CAST(make_timestamp(epoch_us({cell})) AS VARCHAR) || '+00:00'"
    elif kind.startswith("TIMESTAMP"):
        text = f"regexp_replace({text}, ' 00:00:00$', '')"
    elif kind == "BLOB":
        text = f"coalesce(try(decode({cell})), {text})"
    return f"coalesce({text}, '')"


def _plainly_named(file: Path, stored: Stored) -> Path:
    """DuckDB reads `*`, `?` and brackets as a pattern, so such a file is reached by another name."""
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
