"""The people whom a probe asks about: the cells of a table, as text and as typed values."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from tndpq.auditing.options import TableOptions
from tndpq.kernel.log.plan import Entry
from tndpq.kernel.values import Value
from tndpq.tables import open_table
from tndpq.tables.counts.counting import RowAccount
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import Key
from tndpq.tables.model_rows import scan_rows


class Cells(NamedTuple):
    """A column's different cells, and each person's place among them."""

    texts: list[str]
    typed: Sequence[Entry | None]
    """Numbers or truth values if all the cells are, and else the texts."""
    codes: Any


class People:
    """The rows that `where` keeps. `read` fetches their columns."""

    def __init__(self, source: Any, reading: TableOptions) -> None:
        self.table = open_table(source, replace(reading, exact=True).spec(None))
        self.headings = [name for name in self.table.variables if name]
        self.columns: dict[str, Cells] = {}
        self.account = RowAccount(0, 0, 0)

    def heading(self, name: str) -> str | None:
        """Return the heading of the column that this name means, if there is one."""
        places = cast(Scanner, self.table.scanner).names.columns(name)
        return cast(Scanner, self.table.scanner).names.header[places[0]] if places else None

    def read(self, headings: Sequence[str]) -> None:
        spelt = {name: self.table.spelling(name) for name in headings or self.headings[:1]}
        scanner, scan = scan_rows(self.table, [*spelt.values()])
        for name, spelling in spelt.items():
            raw = scan.raw[Key(scanner.names.columns(spelling)[0])].take(scan.kept).compact()
            texts = [text.strip().replace("\r\n", "\n") for text in raw.texts]
            values = scan.values[spelling].take(scan.kept).cells(np.unique(raw.codes, return_index=True)[1])
            self.columns[name] = Cells(texts, _typed(values, texts), raw.codes)
        self.account = RowAccount(int(scan.kept.sum()), int((~scan.kept).sum()), 0, scan.empty)

    @property
    def count(self) -> int:
        return int(self.account.used)

    @cached_property
    def sha256(self) -> str:
        """A hash of the columns that were read, as they are sent, however their file was saved."""
        digest = hashlib.sha256()
        for name, cells in sorted(self.columns.items()):
            sent = [(cells.texts[code], cells.typed[code]) for code in cells.codes.tolist()]
            digest.update(json.dumps([name, sent]).encode())
        return digest.hexdigest()


def _typed(values: Sequence[Value], texts: list[str]) -> Sequence[Entry | None]:
    present = [*filter(None, values)]
    numbers = [
        value.number for value in present if value.number is not None and value.number.adjusted() < 300
    ]
    if present and len(numbers) == len(present):
        kind = int if all(number == number.to_integral_value() for number in numbers) else float
        return [None if value.number is None else kind(value.number) for value in values]
    if present and {*present} <= {"true", "false"}:
        return [value == "true" if value else None for value in values]
    return texts
