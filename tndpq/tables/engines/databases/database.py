"""What a database is asked: SQL over one query's rows, whose columns are renamed c0, c1, …

The SQL here is what SQLite and PostgreSQL share. Users' column names never appear in it.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.tables.engines.raw import AS_IT_IS, Key, Query
from tndpq.tables.engines.sql import literal
from tndpq.tables.read.cells import BLANK
from tndpq.text import name_listing

Row = tuple[Any, ...]
BATCH = 20_000
"""Rows that are fetched at once."""
ONE_SELECT = "the query must be one SELECT that the database can run; it is opened read-only"
_ENDING = re.compile(r"(?:;\s*(?:--[^\n']*\s*|/\*[^'*]*\*/\s*)*)+\Z")
_SIMPLE_NAME = re.compile(r'(?:\w+|"[^"]+")(?:\.(?:\w+|"[^"]+"))*')


def identifier(*parts: str) -> str:
    """Return a table's name as SQL."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


class Database(ABC):
    """The rows of one query. `relation` is their SQL, with the columns of `header` renamed."""

    header: list[str]
    relation: str

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def run(self, sql: str) -> list[Row]:
        """Return the rows of a query over `relation`."""

    @abstractmethod
    def batches(self, sql: str) -> Iterator[list[Row]]:
        """Yield them a few at a time."""

    @abstractmethod
    def cell(self, column: int) -> str:
        """Return the SQL of a cell, in a form that is equal to another only if it is spelt the same."""

    def spelt(self, column: int, cells: Sequence[Any]) -> Sequence[str]:
        """Return fetched cells as a CSV file would hold them."""
        return list(map(text_of, cells))

    def number(self, column: int) -> str | None:
        """Return the SQL of a cell's float, which is null if it has none. None if no cell has one."""
        return None

    def is_single(self, column: int) -> bool:
        """Return whether a column holds floats of single precision."""
        return False

    def is_unique(self, column: int) -> bool:
        """Return whether a constraint says that no value of the column repeats."""
        return False

    def filled(self, column: int) -> str:
        """Return the SQL of a cell without the spaces around it, which is null if nothing is left."""
        text, blank = f"CAST({self.cell(column)} AS TEXT)", literal(BLANK)
        return f"nullif(ltrim(rtrim({text}, {blank}), {blank}), '')"

    def grouped_by(self, key: Key) -> list[str]:
        """Return what a key's cells are grouped by. The first is the cell."""
        return [self.cell(key.column)]

    def count(self, sql: str, reduced: bool) -> list[Row]:
        """Return the cells of a grouping, in which numbers or times may be `reduced` to intervals."""
        return self.run(sql)

    def group(self, query: Query, most: int) -> tuple[list[Sequence[str]], Sequence[int]] | None:
        """Return the texts and the amounts of the cells, or None if there are more than `most`."""
        keys, places = list[str](), list[tuple[Key, int, bool]]()
        for key in query.asked:
            own, number = self.grouped_by(key), self.number(key.column) if key.cuts else None
            places.append((key, len(keys), bool(number)))
            if number:
                slot = _slot(number, key.bands(self.is_single(key.column)))
                own = [slot, *(f"CASE WHEN {slot} = {AS_IT_IS} THEN {part} END" for part in own)]
            keys += own
        by = f"GROUP BY {', '.join(map(str, range(1, len(keys) + 1)))}" if keys else ""
        sql = f"SELECT {', '.join([*keys, 'count(*)'])} FROM {self.relation} {by} LIMIT {most + 1}"
        rows = self.count(sql, any(key.cuts or key.clock for key in query.keys))
        if len(rows) > most:
            return None
        columns, texts = list(zip(*rows, strict=True)) or [()] * (len(keys) + 1), []
        for key, at, reduced in places:
            spelt = self.spelt(key.column, columns[at + reduced])
            if reduced:
                stand_ins, slots = key.stand_ins(self.is_single(key.column)), columns[at]
                spelt = [t if n == AS_IT_IS else stand_ins[n] for t, n in zip(spelt, slots, strict=True)]
            texts.append(spelt)
        return texts, columns[-1]

    def sampled(self, cells: str, rows: str, among: int, wanted: int) -> list[Row]:
        """Return these cells of at least so many of some `rows`, of which there are `among`, drawn evenly."""
        places = ", ".join(map(str, Random(0).sample(range(1, among + 1), wanted)))
        numbered = f"(SELECT *, row_number() OVER () AS place FROM {rows}) AS tndpq_numbered"
        return self.run(f"SELECT {cells} FROM {numbered} WHERE place IN ({places})")

    def chosen(self, query: str | None, tables: Callable[[], Sequence[tuple[str, ...]]]) -> str:
        """Return the SELECT that the user means: their own, or all of a table that they name or is alone.

        `tables` lists the tables and views, each by the parts of its name.
        """
        text = _ENDING.sub("", (query or "").strip().removeprefix("\ufeff"))
        if query is not None and not text:
            raise TndpqError("option", "the query is empty", "write one such as 'SELECT * FROM loans'")
        known = tables()
        meant = [name for name in known if query is None or text in (name[-1], ".".join(name))]
        if len(meant) == 1:
            return f"SELECT * FROM {identifier(*meant[0])}"
        if query is not None:
            return f"SELECT * FROM {text}" if _SIMPLE_NAME.fullmatch(text) else text
        if not known:
            raise TndpqError("data", f"{self.name} has no table", "name another database")
        message = f"{self.name} has several tables: {name_listing([name[-1] for name in known], 10)}"
        raise TndpqError("option", message, "name one with --query TABLE, or give --query 'SELECT …'")

    def failed(self, reason: str, advice: str = ONE_SELECT) -> TndpqError:
        return TndpqError("data", f"the query on {self.name} failed: {reason}", advice)


def renamed(width: int) -> str:
    return ", ".join(f"c{n}" for n in range(width))


def _slot(number: str, bands: Sequence[tuple[float, float]]) -> str:
    """Return how many bands lie below a number, unless it is in one, is not finite or is null."""
    lows = [-1e300, *(high for _, high in bands)]
    highs = [*(low for low, _ in bands), 1e300]
    cases = (
        f"WHEN {number} > {low!r} AND {number} < {high!r} THEN {slot}"
        for slot, (low, high) in enumerate(zip(lows, highs, strict=True))
    )
    return f"CASE {' '.join(cases)} ELSE {AS_IT_IS} END"
