"""Numbers that are read in order: which columns, and the cutoff at which groups differ most."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, cast

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.judgments import ByRatio, FairnessClaim
from tndpq.kernel.table.cutoffs import numeric, stray_text
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.numerals import significant
from tndpq.prover.contrasts import ENOUGH_ROWS, Contrast, telling_values
from tndpq.tables import CountedTable
from tndpq.tables.counts.probability_strata import ProbabilityStrata
from tndpq.tables.counts.strata import ArrayStrata
from tndpq.tables.read.magnitudes import lost_order
from tndpq.text import suggest

_PROBABILITIES = 10


def ordered_among(table: CountedTable, names: Iterable[str], codes: Sequence[str]) -> frozenset[str]:
    """Return those of these columns that hold more than two numbers, and are not mere `codes`."""
    names = list(names)
    for name in codes:
        if name not in names:
            message = f"--codes names `{name}`, which would not be read in order"
            raise TndpqError("usage", message, suggest(name, names, "columns that may be"))
    return frozenset(name for name in names if name not in codes and numeric(table, name))


def require_no_lost_order(
    table: CountedTable, fair: FairnessClaim, target: str, codes: Sequence[str]
) -> None:
    """Refuse a stray text that would turn a `fair` at every cutoff into one of each value alone."""
    if isinstance(fair, ByRatio) or target in (*codes, table.probability_variable):
        return
    if fair.tolerance or not table.spec.exact:
        require_no_stray_text(table, target)


def require_no_stray_text(table: CountedTable, target: str) -> None:
    if text := stray_text(table, target):
        message = f"`{target}` holds the text `{text.spelling[:80]}` among its numbers, so no cutoff is tried"
        advice = "if it means an empty cell, list it under --missing; if the numbers are labels, give --codes"
        raise TndpqError("not-a-number", message, advice)
    if text := lost_order([cell for (cell,) in table.count([target]) if isinstance(cell, Value)]):
        message = (
            f"`{target}` holds amounts or dates, but `{text.spelling[:80]}` has no sure place in their order"
        )
        advice = (
            "list what means an empty cell under --missing, keep to one currency, and give --decimal or "
            "--dates if a cell can be read two ways; if the values are mere labels, give --codes"
        )
        raise TndpqError("not-a-number", message, advice)


def widest_cutoff(data: Data, strata: Strata) -> Contrast | None:
    """Return the widest gap at any cutoff of a number or a probability. It skips a sample's tiny cells."""
    fewest, gaps = 0 if data.exact else ENOUGH_ROWS, list[Contrast]()
    counts = cast(ArrayStrata, strata.counts)
    cells = counts.compared_cells
    numbers, large = np.unique(cells.stratum[cells.n >= fewest], return_counts=True)
    for key in counts.keys_at(numbers[large > 1]):
        groups = sorted(group for group in strata.groups(key) if strata.rows(key, group) >= fewest)
        for event, tallies in _cutoffs(data, strata, key, groups) if len(groups) > 1 else ():
            (lower, low), *_, (higher, high) = sorted(
                zip(groups, tallies, strict=True), key=lambda cell: cell[1].mean
            )
            gaps.append(Contrast(key, Value(event), higher, lower, (high, low), 0))
    return max((cells for cells in gaps if cells.gap > 0), key=lambda cells: cells.gap, default=None)


def _cutoffs(data: Data, strata: Strata, key: Key, groups: list[Key]) -> Iterator[tuple[str, list[Tally]]]:
    """Yield the event in which these cells differ most, with their tallies: one for each probability."""
    if not strata.by_probability:
        yield from _of_numbers([strata.outcomes(key, group) for group in groups])
        return
    for value in telling_values(data, *strata.scope.about)[:_PROBABILITIES]:
        at = data.table.probability_values.index(value)
        parts, tallies = cast(ProbabilityStrata, strata.counts).widest_cutoff(key, groups, at)
        yield f"{value} with probability {significant(parts[at] / sum(parts), 6)} or more", tallies


def _of_numbers(cells: Sequence[Mapping[Any, Weight]]) -> Iterator[tuple[str, list[Tally]]]:
    known = [{value: rows for value, rows in cell.items() if value != MISSING} for cell in cells]
    # They are ranked exactly: floats would merge close numbers.
    if not (cutoffs := sorted({value for cell in known for value in cell}, key=attrgetter("number"))):
        return
    places, sizes = (
        {value: place for place, value in enumerate(cutoffs)},
        [sum(cell.values()) for cell in cells],
    )
    highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
    for size, cell in zip(sizes, known, strict=True):
        counts = np.bincount(
            np.array([*map(places.get, cell)], int), [*map(float, cell.values())], len(cutoffs)
        )
        shares = counts[::-1].cumsum()[::-1] / float(size)
        highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
    widest = (highest - lowest).round(12).argmax()
    above = (sum(rows for value, rows in cell.items() if places[value] >= widest) for cell in known)
    yield f"{cutoffs[widest]} or more", list(map(Tally, sizes, above))
