"""Some columns of a database in a private CSV file, for work that needs each row in a fixed order."""

import csv
import weakref
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import discard, new_folder, reason_of
from tndpq.progress import working
from tndpq.tables.engines.databases.database import Database
from tndpq.tables.engines.duck import Duck
from tndpq.tables.engines.files import FileTable, text_duck
from tndpq.tables.engines.raw import TooManyRows
from tndpq.tables.engines.sql import literal
from tndpq.tables.options import Options
from tndpq.tables.read.bad_cells import bad_cell
from tndpq.tables.read.clean_copy import readable
from tndpq.tables.read.layout import Record
from tndpq.tables.read.stored import Stored


class RowCopy(FileTable):
    """Its `columns` keep the places that they have in the database."""

    def __init__(self, stored: Stored, columns: Sequence[int], width: int) -> None:
        super().__init__(stored)
        self._columns, self._width = columns, width

    @staticmethod
    def of(database: Database, columns: Sequence[int], most: int) -> "RowCopy":
        """Return a copy of these columns, or raise `TooManyRows` if there are more than `most`."""
        folder = new_folder()
        try:
            _write(database, columns, most, folder / "rows")
        except BaseException:
            discard(folder)
            raise
        copy = RowCopy(Stored(folder / "rows", database.name), columns, len(database.header))
        weakref.finalize(copy, discard, folder)
        return copy

    def _connect(self) -> Duck:
        duck = text_duck(self._stored, self._stored.content, len(self._columns))
        own = {column: f"c{place}" for place, column in enumerate(self._columns)}
        absent = literal(bad_cell("data", f"the query on {self.name} fails"))
        cells = ", ".join(f"{own.get(column, absent)} AS c{column}" for column in range(self._width))
        duck.relation, duck.types = f"(SELECT {cells} FROM {duck.relation})", ["VARCHAR"] * self._width
        return duck


def _write(database: Database, columns: Sequence[int], most: int, path: Path) -> None:
    sql = f"SELECT {', '.join(map(database.cell, columns))} FROM {database.relation}"
    try:
        with (
            working(f"reading {database.name}") as task,
            path.open("w", encoding="utf-8", newline="") as file,
            closing(cast(Any, database.batches(sql))) as batches,
        ):
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for rows in batches:
                start, task.done = int(task.done) + 1, task.done + len(rows)
                if task.done > most:
                    raise TooManyRows
                texts = list(map(database.spelt, columns, zip(*rows, strict=True)))
                spelt: Iterable[Any] = zip(*texts, strict=True)
                if sum(max(map(len, cells)) for cells in texts) > limits.ROW_BYTES // 8:
                    spelt = (
                        readable(Record(*row), database.name, Options(), {}).cells
                        for row in enumerate(spelt, start)
                    )
                writer.writerows(spelt)
    except OSError as problem:
        message = f"cannot copy the rows of {database.name}: {reason_of(problem)}"
        raise TndpqError("file", message, "free some space in the temporary folder, or set TMPDIR") from None
