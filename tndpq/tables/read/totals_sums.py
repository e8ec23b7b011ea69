"""Whether a row that is labelled like totals adds up. As `totals.py` says, this rule never widens."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from tndpq.tables.read.cells import readings
from tndpq.tables.read.totals import LABEL


def adds_up(last: Sequence[str], rows: Iterable[Sequence[str]]) -> bool:
    """Return whether a cell is its column's sum, or the count of rows, and too large to be a value."""
    claims = {(place, mark): n for place, cell in enumerate(last) for mark, n in _numbers(cell).items()}
    sums, largest, count = dict.fromkeys(claims, Decimal(0)), dict.fromkeys(claims, Decimal(0)), 0
    labels = {place: cell for place, cell in enumerate(last) if LABEL.match(cell.strip())}
    for cells in rows:
        if any(cells[place] == word for place, word in labels.items()):
            return False
        count += any(map(str.strip, cells))
        for place, mark in claims:
            number = _numbers(cells[place]).get(mark, Decimal(0))
            sums[place, mark] += number
            largest[place, mark] = max(largest[place, mark], abs(number))
    # A column that numbers the rows from 0 also ends in their count.
    return any(
        abs(claim) > largest[key]
        and (abs(claim - sums[key]) <= _rounding(claim) or claim == count > largest[key] + 1)
        for key, claim in claims.items()
    )


def _rounding(number: Decimal) -> Decimal:
    return max(Decimal(5).scaleb(int(number.as_tuple().exponent) - 1), abs(number) / 10**9)


def _numbers(cell: str) -> dict[str, Decimal]:
    numbers = {mark: Decimal(text) for mark, text in readings(cell).items()}
    return {mark: number for mark, number in numbers.items() if abs(number.adjusted()) < 1000}
