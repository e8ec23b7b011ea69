"""`unit`: one row of each person is drawn, so that whatever counts the table sees independent rows.

The draw is even over a person's rows, and the same whatever their order or the variables counted.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.tables.counts.arrays import Indices, ScannedRows, combinations_of, scan_by_row
from tndpq.tables.counts.counting import changed
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines.raw import AS_NUMBER, Box, Key, RowColumn

_AT_ONCE = 16


class UnitScanner(Scanner):
    def scan(self, wanted: Sequence[str], filtered: bool = True, within: tuple[Box, ...] = ()) -> Scan:
        return self.by_row(wanted).scan if filtered else super().scan(wanted, filtered)

    def by_row(self, wanted: Sequence[str], beside: Sequence[Key] = ()) -> ScannedRows:
        """The drawn rows weigh 1, and the others nothing. In the scan, filtered cells keep their weights."""
        drawn = self._drawn
        scan, cell, _, occurs, columns = scan_by_row(self, wanted, beside=beside)
        if len(cell) != len(drawn):
            raise changed(self.source.name)
        counts = np.bincount(cell[drawn], minlength=len(scan.weights)).tolist()
        cells = list(zip(scan.kept, counts, scan.weights, strict=True))
        thinned = [count if kept else weight for kept, count, weight in cells]
        left = sum(scan.weights) - sum(thinned)
        scan = replace(scan, weights=thinned, kept=[bool(count) for count in counts], repeated=left)
        return ScannedRows(scan, cell, drawn.astype(np.float64), occurs, columns)

    @cached_property
    def _drawn(self) -> NDArray[np.bool_]:
        unit = str(self.recipe.unit)
        self.source.hold_rows()
        ranks = sorted(self._ranks(), key=lambda each: (int(each[1].max(initial=0)), each[0]))
        scan, cell, weights, *_ = scan_by_row(self, [unit])
        drawn = np.zeros(len(cell), bool)
        if not any(scan.kept):
            return drawn
        if any(len(rank) != len(cell) for _, rank in ranks):
            raise changed(self.source.name)
        people = sorted({person for person, kept in zip(scan.values[unit], scan.kept, strict=True) if kept})
        if people[0] == MISSING:
            message = f"some rows have no `{unit}`, so it is not known whose they are"
            advice = f"fill them in, or leave them out with `where {unit} != missing`"
            raise TndpqError("unit", message, advice, about=("unit", unit))
        if weights.sum() > limits.SAMPLE_ROWS:
            raise TndpqError("limit", f"the weights add up to more than {limits.SAMPLE_ROWS:.0e} rows")
        places = {person: place for place, person in enumerate(people)}
        (rows,) = (np.array(scan.kept)[cell] & (weights > 0)).nonzero()
        person = np.array([places.get(each, 0) for each in scan.values[unit]], np.intp)[cell[rows]]
        # The coarsest columns lead, so that a row number or a time only parts rows that are otherwise alike.
        _, order = combinations_of([person, *(rank[rows].astype(np.intp) for _, rank in ranks)], len(rows))
        rows, sizes = rows[np.argsort(order)], np.bincount(person, weights[rows]).astype(np.int64)
        lots = np.array([_lot(each) for each in people], np.int64) % sizes
        drawn[rows[np.searchsorted(np.cumsum(weights[rows]), np.cumsum(sizes) - sizes + lots, "right")]] = (
            True
        )
        return drawn

    def _ranks(self) -> Iterator[tuple[str, NDArray[np.int32]]]:
        """Every column's name, and each row's place among its values."""
        header = self.source.header
        weight = [] if self.recipe.weight is None else self.names.columns(self.recipe.weight)
        keys = [self.number_key(place) for place in range(len(header)) if place not in weight]
        for start in range(0, len(keys), _AT_ONCE):
            some = keys[start : start + _AT_ONCE]
            for key, column in zip(some, self.source.arrays(some), strict=True):
                yield folded(header[key.column]), _rank(column).astype(np.int32)


def _rank(column: RowColumn) -> Indices:
    """Numbers in their order, and then texts in theirs, however the format holds them."""
    values = [Value(text) for text in column.texts]
    words = {word: n for n, word in enumerate(sorted({each for each in values if each.number is None}), 1)}
    word = np.array([*(words.get(each, 0) for each in values), 0], np.intp)[column.codes]
    number = np.array([*(float(each.number or 0) for each in values), 0.0])[column.codes]
    if column.numbers is not None:
        number = np.where(column.codes == AS_NUMBER, column.numbers, number)
    return combinations_of([word, np.unique(number, return_inverse=True)[1]], len(word))[1]


def _lot(person: Value) -> int:
    return int.from_bytes(hashlib.sha256(person.encode(errors="surrogatepass")).digest()[:8]) >> 1
