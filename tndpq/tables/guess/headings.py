"""Whether the row taken for the header is data, and whether the rows under it are more headings."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from tndpq.kernel.values import Value
from tndpq.tables.read.cells import NO_NUMBER, readings
from tndpq.tables.read.clean_copy import is_repeat
from tndpq.tables.read.layout import Record, filled, folded_name, most_of

_MOST_HEADINGS = 3
_FEWEST_CELLS = 4
_MOST_COLUMNS = 24
"""So many tell enough, and a wide table would be slow."""

Rows = Sequence[Sequence[str]]


class _Fit(Enum):
    """How a cell stands to the cells below it."""

    RECURS = auto()
    NUMBER = auto()
    """A number over numbers, or digits set out as theirs are, as in a date or an id."""
    NEW = auto()
    """Something else over a column of few values."""
    WORD = auto()
    """A word over numbers."""


def reads_as_data(records: Sequence[Record], header: Record) -> bool:
    """Return whether this row is more like the rows below it than like their names."""
    header = Record(header.line, header.cells[:_MOST_COLUMNS])
    below = [record.cells[:_MOST_COLUMNS] for record in _below(records, header)]
    names = set(map(folded_name, header.cells))
    unlike = [cells for cells in below if not most_of(names.intersection(map(folded_name, cells)), header)]
    others = [cells for cells in below if not is_repeat(cells, header.cells)]
    fits = _fits(header.cells, unlike if len(unlike) > 0.9 * len(others) else others)
    if fits[_Fit.WORD]:
        return False
    if len(header.cells) > 1 and len(below) - len(others) >= max(3, len(below) / 4):
        return True  # Joined files would not repeat their header so often.
    numbers = 0 if _numbered(header.cells, others, bool(fits[_Fit.NEW])) else fits[_Fit.NUMBER]
    return fits[_Fit.RECURS] + numbers > max(1, fits[_Fit.NEW])


def further_headings(records: Sequence[Record], header: Record) -> list[Record]:
    """Return the rows right under the header that hold units or labels, and not values."""
    below = _below(records, header)
    if len(below) <= _FEWEST_CELLS or any(
        readings(a) and readings(b) for a, b in zip(below[0].cells, below[-1].cells, strict=False)
    ):
        return []
    repeats = [place for place, record in enumerate(below) if is_repeat(record.cells, header.cells)]
    for size in range(min(_MOST_HEADINGS, len(below), *repeats[:1]), 0, -1):
        headings = {start + step for start in (-1, *repeats) for step in range(size + 1)}
        rest = [record.cells[:_MOST_COLUMNS] for place, record in enumerate(below) if place not in headings]
        if all(_is_heading(_fits(record.cells, rest)) for record in below[:size]):
            return below[:size]
    return []


def _is_heading(fits: Counter[_Fit]) -> bool:
    return not fits[_Fit.NUMBER] and fits[_Fit.NEW] + 2 * fits[_Fit.WORD] > max(1, 2 * fits[_Fit.RECURS])


def _below(records: Sequence[Record], header: Record) -> list[Record]:
    width = len(header.cells)
    return [
        row for row in records if row.line > header.line and len(row.cells) >= width and filled(row.cells)
    ]


def _fits(row: Sequence[str], below: Rows) -> Counter[_Fit]:
    fits = (
        _fit(folded_name(cell), column) for cell, column in zip(row, zip(*below, strict=False), strict=False)
    )
    return Counter(filter(None, fits))


def _fit(cell: str, column: Sequence[str]) -> _Fit | None:
    counts = Counter(map(folded_name, column))
    texts = counts.keys() - NO_NUMBER - {""}
    if not cell or cell in NO_NUMBER or not texts:
        return None
    if readings(cell) and all(map(readings, texts)):
        return _Fit.NUMBER
    if cell in texts:
        return _Fit.RECURS
    if (size := sum(counts[text] for text in texts)) < _FEWEST_CELLS:
        return None
    if all(map(readings, texts)):
        return _Fit.WORD
    if "0" in (shape := _shape(cell)) and shape in map(_shape, texts):
        return _Fit.NUMBER
    return _Fit.NEW if 5 * len(texts) <= size or all("0" in _shape(text) for text in texts) else None


def _shape(text: str) -> str:
    return re.sub("[0-9]+", "0", text)


def _numbered(row: Sequence[str], below: Rows, beside_names: bool) -> bool:
    """Return whether the row's numbers run as names do: years, ages, cutoffs, or pandas's 0, 1, 2."""
    places = [place for place, cell in enumerate(row) if Value(cell).number is not None]
    numbers = [Value(row[place]).number or 0 for place in places]
    steps = {after - before for before, after in pairwise(numbers)}
    if not numbers or (steps and min(steps) <= 0 <= max(steps)):
        return False
    recurring = all(any(Value(cells[place]) == Value(row[place]) for cells in below) for place in places)
    years = all(1900 <= number <= 2100 and number == int(number) for number in numbers)
    return beside_names or (not recurring and (years or (steps == {1} and len(places) == len(row))))
