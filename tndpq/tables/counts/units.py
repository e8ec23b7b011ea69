"""`unit`: one row of each person is drawn, so that whatever counts the table sees independent rows.

The draw is even over a person's rows, and the same whatever their order or the variables counted.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import MISSING, Value
from tndpq.tables.counts.arrays import Indices, ScannedRows, combinations_of, scan_by_row
from tndpq.tables.counts.counting import changed
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.counts.unsettled import unsettled_cells
from tndpq.tables.engines.raw import AS_NUMBER, Box, Key, RowColumn

_AT_ONCE = 16


class UnitScanner(Scanner):
    _by: str | None = None

    def in_slices(self) -> "UnitScanner":
        """One that draws a row of each person in each slice. The rows that this one draws are among them."""
        sliced = UnitScanner(self.source, self.names, self.spec, self.marks)
        sliced._by, sliced._order, sliced.notes = self.spec.by, self._order, self.notes
        return sliced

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

        def if_kept() -> list[Weight]:
            return list(np.bincount(cell[self._drawn_with_unsettled], minlength=len(thinned)).tolist())

        scan = replace(scan, weights=thinned, kept=[*map(bool, counts)], repeated=left, if_kept=if_kept)
        return ScannedRows(scan, cell, drawn.astype(np.float64), occurs, columns)

    @cached_property
    def _drawn(self) -> NDArray[np.bool_]:
        return self._draw(with_unsettled=False)

    @cached_property
    def _drawn_with_unsettled(self) -> NDArray[np.bool_]:
        return self._draw(with_unsettled=True)

    @cached_property
    def _order(self) -> Indices:
        """Each row's place among all of them, by their cells."""
        self.source.hold_rows()
        # The coarsest columns lead, so that a row number or a time only parts rows that are otherwise alike.
        ranks = sorted(self._ranks(), key=lambda each: (int(each[1].max(initial=0)), each[0]))
        if len({len(rank) for _, rank in ranks}) > 1:
            raise changed(self.source.name)
        return combinations_of((rank.astype(np.intp) for _, rank in ranks), len(ranks[0][1]))[1]

    def _draw(self, with_unsettled: bool) -> NDArray[np.bool_]:
        unit, order = str(self.spec.unit), self._order
        scan, cell, weights, *_ = scan_by_row(self, [unit, *filter(None, [self._by])])
        drawn = np.zeros(len(cell), bool)
        if not any(scan.kept):
            return drawn
        if len(order) != len(cell):
            raise changed(self.source.name)
        if MISSING in compress(scan.values[unit], scan.kept):
            message = f"some rows have no `{unit}`, so it is not known whose they are"
            advice = f"fill them in, or leave them out with `where {unit} != missing`"
            raise TndpqError("unit", message, advice, about=("unit", unit))
        if weights.sum() > limits.SAMPLE_ROWS:
            raise TndpqError("limit", f"the weights add up to more than {limits.SAMPLE_ROWS:.0e} rows")
        kept = np.array(scan.kept)
        if with_unsettled and (unsettled := unsettled_cells(self, scan)):
            kept |= np.array(unsettled.dropped)
        (rows,) = (kept[cell] & (weights > 0)).nonzero()

        def one_of_each(owners: Sequence[str]) -> Indices:
            names = sorted(set(compress(owners, kept)))
            places = {name: place for place, name in enumerate(names)}
            owner = np.array([places.get(each, 0) for each in owners], np.intp)[cell[rows]]
            ordered = rows[np.lexsort((order[rows], owner))]
            sizes = np.bincount(owner, weights[rows]).astype(np.int64)
            lots = np.array([_lot(each) for each in names], np.int64) % sizes
            ends = np.cumsum(sizes)
            chosen: Indices = ordered[
                np.searchsorted(np.cumsum(weights[ordered]), ends - sizes + lots, "right")
            ]
            return chosen

        people = scan.values[unit]
        drawn[one_of_each(people)] = True
        if self._by is not None:
            pairs = ["\0".join(pair) for pair in zip(people, scan.values[self._by], strict=True)]
            have = {pairs[at] for at in cell[drawn].tolist()}
            drawn[[row for row in one_of_each(pairs).tolist() if pairs[cell[row]] not in have]] = True
        drawn[rows] |= np.array([not each for each in people])[cell[rows]]  # Each may be another person's.
        return drawn

    def _ranks(self) -> Iterator[tuple[str, NDArray[np.int32]]]:
        """Every column's name, and each row's place among its values."""
        header = self.source.header
        weight = [] if self.spec.weight is None else self.names.columns(self.spec.weight)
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


def _lot(person: str) -> int:
    return int.from_bytes(hashlib.sha256(person.encode(errors="surrogatepass")).digest()[:8]) >> 1
