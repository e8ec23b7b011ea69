"""A database's rows as a source. The database counts them, and they are copied only if each is needed.

That is so for a model, `--adjust`, `unit`, a continuous column, and conditions on very many numbers or times
that are stored as text. A column that is named like a person's id is counted once more, unless PostgreSQL
knows it to be unique.
"""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import TypeVar

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.prose import prose, quoted
from tndpq.tables.engines.all_columns import by_column
from tndpq.tables.engines.databases.copies import RowCopy
from tndpq.tables.engines.databases.database import Database
from tndpq.tables.engines.raw import Grouped, Key, Query, RawColumn, RawTable, SampledRows, TooManyCells
from tndpq.tables.notes import Remark
from tndpq.tables.read.layout import require_width

T = TypeVar("T")

_UNREDUCED_CELLS = 200_000
"""Beyond this, numbers and times that the database holds as text are quicker to count in a copy."""


class DatabaseTable(RawTable):
    adds_fractions = False
    keeps_order = False

    def __init__(self, database: Database, query: str | None = None, argument: str | None = None) -> None:
        super().__init__(database.name)
        self._database, self.argument = database, argument
        self.header = [name.strip() for name in database.header]
        require_width(len(self.header), self.name)
        if query is not None:
            self.query = query
            self.notes.append(Remark(prose("the rows are those of the query ", quoted(query))))
        self._held: RowCopy | None = None
        self._rows: int | None = None

    def group(self, query: Query) -> Grouped:
        if self._held:
            return self._held.group(query)
        reducible = query.weight or any(key.cuts or key.clock for key in query.keys)
        most = min(_UNREDUCED_CELLS, limits.CELLS) if reducible else limits.CELLS
        with working(f"counting {self.name}"):
            grouped = None if query.within else self._database.group(query, most)
        if grouped is None:
            if not (reducible or query.within):
                raise TooManyCells
            columns = [key.column for key in (*query.asked, *(query.within[0] if query.within else ()))]
            return self._copy(columns).group(query)
        texts, amounts = grouped
        if query.weight is None:
            self._rows = sum(amounts)
        # No result may depend on the order in which the database gives its cells.
        cells = sorted(cell for cell in zip(*texts, amounts, strict=True) if cell[-1])
        return Grouped([[cell[n] for cell in cells] for n in range(len(texts))], [cell[-1] for cell in cells])

    def _copy(self, columns: Sequence[int]) -> RowCopy:
        return RowCopy.of(self._database, list(dict.fromkeys(columns)), limits.ARRAY_ROWS)

    def hold_rows(self) -> None:
        self._held = self._held or self._of_readable(self._copy)

    def _of_readable(self, work: Callable[[Sequence[int]], T]) -> T:
        """Do the work on every column, or else on those that the database can compute."""
        every = range(len(self.header))
        try:
            return work(every)
        except TndpqError:
            self._counts("count(*)")  # If this fails too, the fault is no column's.
            cells = [f"count({self._database.filled(column)})" for column in every]
            counted = by_column(lambda some: self._counts(*(cells[column] for column in some)), every)
            if not 0 < len(readable := [n for n in every if isinstance(counted[n], int)]) < len(every):
                raise
        return work(readable)

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        if self._held:
            return self._held.arrays(keys, most)
        columns = self._copy([key.column for key in keys]).arrays(keys, most)
        # Which of the blank rows are empty is told from the other columns, and so needs one order.
        if np.logical_and.reduce([column.blank() for column in columns]).any() and self.empty_rows():
            self.hold_rows()
            return self.arrays(keys, most)
        return columns

    def _counts(self, *counts: str, among: str = "") -> list[int]:
        with working(f"counting {self.name}"):
            sql = f"SELECT {', '.join(counts)} FROM {among or self._database.relation}"
            return list(map(int, self._database.run(sql)[0]))

    def _first(self, rows: int) -> str:
        return f"(SELECT * FROM {self._database.relation} LIMIT {rows}) AS tndpq_first"

    def empty_rows(self) -> int:
        if self._held:
            return self._held.empty_rows()

        def count(columns: Sequence[int]) -> int:
            cases = " ".join(f"WHEN {self._database.filled(n)} IS NOT NULL THEN NULL" for n in columns)
            return (
                self._counts(f"count(CASE {cases} ELSE 1 END)")[0] if len(columns) == len(self.header) else 0
            )

        return self._of_readable(count)

    def variety(self, column: int) -> tuple[int, int]:
        if self._held:
            return self._held.variety(column)
        if self._rows is not None and self._database.is_unique(column):  # That spares sorting every row.
            return self._rows, self._rows
        cell = self._database.filled(column)
        filled, different = self._counts(f"count({cell})", f"count(DISTINCT {cell})")
        return filled, different

    def first_variety(self, column: int, rows: int) -> int:
        if self._held:
            return self._held.first_variety(column, rows)
        return self._counts(f"count(DISTINCT {self._database.cell(column)})", among=self._first(rows))[0]

    def sampled_rows(self, most: int) -> SampledRows:
        return (
            self._held.sampled_rows(most) if self._held else self._of_readable(partial(self._sampled, most))
        )

    def _sampled(self, most: int, columns: Sequence[int]) -> SampledRows:
        database, first = self._database, self._first(100 * most)
        among = self._counts("count(*)", among=first)[0] if self._rows is None else self._rows
        among, cells = min(among, 100 * most), ", ".join(map(database.cell, columns))
        with working(f"counting {self.name}"):
            if among > most:
                rows = database.sampled(cells, first, among, most)
            else:
                rows = database.run(f"SELECT {cells} FROM {first}")
        Random(0).shuffle(rows)  # The first of them are looked at first.
        texts = [[""] * len(rows[:most])] * len(self.header)
        for at, column in enumerate(columns):
            texts[column] = list(database.spelt(column, [row[at] for row in rows[:most]]))
        return SampledRows(texts, among)
