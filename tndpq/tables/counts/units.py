"""`unit`: one row of each person is drawn, so that whatever counts the table sees independent rows.

The draw is even over a person's rows, and the same whatever their order or the variables counted.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.tables.counts.arrays import Array, Mask, combinations, dense_ranks, integers
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counting import changed
from tndpq.tables.counts.counts import Weights, simplified
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines import floats
from tndpq.tables.engines.all_columns import by_column
from tndpq.tables.engines.raw import AS_NUMBER, RawColumn, TooManyRows, too_many_to_hold

_AT_ONCE = 16


class UnitScanner(Scanner):
    _by: str | None = None

    def in_slices(self) -> "UnitScanner":
        """Return one that draws a row of each person in each slice, among them this one's rows."""
        sliced = UnitScanner(self.source, self.names, self.spec, self.marks)
        sliced._by, sliced._order, sliced.notes = self.spec.by, self._order, self.notes
        return sliced

    def scan(self, wanted: Sequence[str], filtered: bool = True, rounded: Sequence[str] = ()) -> Scan:
        """The drawn rows weigh 1, and the others that `where` keeps nothing."""
        if not filtered:
            return super().scan(wanted, filtered, rounded)
        drawn, scan = self._drawn, self.by_row(wanted, rounded=rounded)
        if len(drawn) != len(scan.occurs) or (drawn & ~scan.occurs).any():
            raise changed(self.source.name)
        drawn, (numerators, unit) = drawn[scan.occurs], (scan.weights.numerators, scan.weights.denominator)
        weights = Weights(integers(np.where(scan.kept, integers([0, unit])[drawn * 1], numerators)), unit)

        def if_kept() -> Weights:
            return Weights(self._drawn_with_unsettled[scan.occurs].astype(np.int64))

        repeated = simplified(scan.weights.total() - weights.total())
        return replace(scan, weights=weights, kept=drawn, repeated=repeated, if_kept=if_kept)

    @cached_property
    def _drawn(self) -> Mask:
        return self._draw(with_unsettled=False)

    @cached_property
    def _drawn_with_unsettled(self) -> Mask:
        return self._draw(with_unsettled=True)

    @cached_property
    def _order(self) -> Array:
        """Each row's place among all of them, by their cells."""
        try:
            self.source.hold_rows()
            # The coarsest columns lead, so that a row number or a time only parts rows otherwise alike.
            ranks = sorted(self._ranks(), key=lambda column: (int(column[1].max(initial=0)), column[0]))
        except TooManyRows:
            raise too_many_to_hold(self.source) from None
        if len({len(rank) for _, rank in ranks}) > 1:
            raise changed(self.source.name)
        return combinations((rank for _, rank in ranks), len(ranks[0][1]))[1]

    def _draw(self, with_unsettled: bool) -> Mask:
        """Return which of the source's rows are drawn."""
        unit, order = str(self.spec.unit), self._order
        scan = self.by_row([unit, *filter(None, [self._by])])
        drawn = np.zeros(len(scan.occurs), bool)
        if not scan.kept.any():
            return drawn
        if len(order) != len(drawn):
            raise changed(self.source.name)
        if (scan.values[unit].blank & scan.kept).any():
            message = f"some rows have no `{unit}`, so it is not known whose they are"
            advice = f"fill them in, or leave them out with `where {unit} != missing`"
            raise TndpqError("unit", message, advice, about=("unit", unit))
        if scan.weights.total() > limits.SAMPLE_ROWS:
            raise TndpqError("limit", f"the weights add up to more than {limits.SAMPLE_ROWS:.0e} rows")
        unsettled = self.unsettled(scan) if with_unsettled else None
        kept = scan.kept | unsettled.dropped if unsettled else scan.kept
        rows, weights = scan.occurs.nonzero()[0][kept], scan.weights.take(kept).floats()
        people = scan.values[unit].take(kept)
        chosen = _one_of_each([people], order[rows], weights)[0]
        drawn[rows[chosen]] = True
        if self._by is not None:
            further, pair = _one_of_each([people, scan.values[self._by].take(kept)], order[rows], weights)
            drawn[rows[np.delete(further, pair[chosen])]] = True
        drawn[rows[people.blank]] = True  # Each may be another person's.
        return drawn

    def _ranks(self) -> Iterator[tuple[str, Array]]:
        """Yield every readable column's name, and each row's place among its values."""
        header = self.source.header
        weight = [] if self.spec.weight is None else self.names.columns(self.spec.weight)
        places = [place for place in range(len(header)) if place not in weight]

        def fetch(some: Sequence[int]) -> list[RawColumn]:
            return self.source.arrays([*map(self.rounded_key, some)], limits.ARRAY_ROWS)

        for start in range(0, len(places), _AT_ONCE):
            for place, column in by_column(fetch, places[start : start + _AT_ONCE]).items():
                if isinstance(column, RawColumn):
                    yield folded(header[place]), _rank(column)
                elif column.code != "data" or place in self.names.columns(str(self.spec.unit)):
                    raise column  # Else the draw would depend on the machine.


def _one_of_each(owners: Sequence[Column], order: Array, weights: Array) -> tuple[Array, Array]:
    """Return the row drawn for each combination of these columns, and each row's combination."""
    some, owner = combinations((column.codes for column in owners), len(order))
    names = map("\0".join, zip(*(_keys(column.take(some)) for column in owners), strict=True))
    ordered = np.lexsort((order, owner))
    sizes = np.bincount(owner, weights).astype(np.int64)
    lots = np.fromiter(map(_lot, names), np.int64, len(some)) % sizes
    return ordered[weights[ordered].cumsum().searchsorted(sizes.cumsum() - sizes + lots, "right")], owner


def _keys(column: Column) -> list[str]:
    """Return the string that each row's `Value` is, without making one of each number."""
    values = column.compact()
    digits, exponents = (part.tolist() for part in floats.significands(values.values.numbers))
    numbers = (f"{own}e{exponent}" if own else "0" for own, exponent in zip(digits, exponents, strict=True))
    keys = [*values.values.listed, *numbers]
    return [keys[entry] for entry in values.entries.tolist()]


def _rank(column: RawColumn) -> Array:
    """Return each row's place: numbers in their order and then texts in theirs, in whatever format."""
    values = [Value(text) for text in column.texts]
    words = {word: n for n, word in enumerate(sorted({cell for cell in values if cell.number is None}), 1)}
    word = np.array([*(words.get(value, 0) for value in values), 0], np.intp)[column.codes]
    number = np.array([*(float(value.number or 0) for value in values), 0.0])
    if column.numbers is None:
        return combinations([word, dense_ranks(number)[column.codes]], len(word))[1]
    number = np.where(column.codes == AS_NUMBER, column.numbers, number[column.codes])
    return combinations([word, dense_ranks(number)], len(word))[1]


def _lot(person: str) -> int:
    return int.from_bytes(hashlib.sha256(person.encode(errors="surrogatepass")).digest()[:8]) >> 1
