"""Numbers that are read in order: which columns, and the cutoff at which groups differ most."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, cast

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
from tndpq.tables.counts.cutoffs import widest_probability_cutoff
from tndpq.tables.counts.strata import ArrayStrata
from tndpq.tables.read.magnitudes import lost_order
from tndpq.text import suggest

_CHANCES = 10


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
    fewest, found = 0 if data.exact else ENOUGH_ROWS, list[Contrast]()
    for key in sorted(strata.compared):
        groups = sorted(group for group in strata.groups(key) if strata.rows(key, group) >= fewest)
        if len(groups) > 1:
            found += (_in_stratum(strata, key, groups, *scale) for scale in _scales(data, strata))
    return max((each for each in found if each.gap > 0), key=lambda each: each.gap, default=None)


def _scales(data: Data, strata: Strata) -> Iterator[tuple[int | None, Callable[[Any], str]]]:
    """Return the places of the probabilities to order, if any, and words for "this outcome or more"."""
    if not strata.by_probability:
        yield None, lambda value: f"{value} or more"
        return
    for value in telling_values(data, *strata.scope.about)[:_CHANCES]:
        at = data.table.probability_values.index(value)

        def words(chances: Any, value: Value = value, at: int = at) -> str:
            return f"{value} with probability {significant(chances[at] / sum(chances), 6)} or more"

        yield at, words


def _in_stratum(
    strata: Strata, key: Key, groups: list[Key], at: int | None, words: Callable[[Any], str]
) -> Contrast:
    found: tuple[Any, list[Tally]] | None
    if at is None:
        cells = [strata.outcomes(key, group) for group in groups]
        found = _widest(cells, [strata.rows(key, group) for group in groups])
    else:
        found = widest_probability_cutoff(
            [cast(ArrayStrata, strata.counts).cell_rows(key, g) for g in groups], at
        )
    if found is None:
        return Contrast(key, MISSING, groups[0], groups[1], (Tally(1, 0), Tally(1, 0)), 0)
    tallies = dict(zip(groups, found[1], strict=True))
    lower, *_, higher = sorted(groups, key=lambda group: tallies[group].mean)
    return Contrast(key, Value(words(found[0])), higher, lower, (tallies[higher], tallies[lower]), 0)


def _widest(cells: list[Any], sizes: list[Weight]) -> tuple[Any, list[Tally]] | None:
    """Return the outcome from which on the cells' shares differ most, and those shares."""
    import numpy as np

    number: Callable[[Any], Any] = attrgetter("number")
    known = [[outcome for outcome in cell if outcome != MISSING] for cell in cells]
    # They are ranked exactly: floats would merge close numbers.
    outcome_of = {number(outcome): outcome for each in known[::-1] for outcome in each[::-1]}
    if not (cutoffs := sorted(outcome_of)):
        return None
    places = {cutoff: place for place, cutoff in enumerate(cutoffs)}
    highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
    for size, cell, outcomes in zip(sizes, cells, known, strict=True):
        own = np.array([places[number(each)] for each in outcomes], int)
        counts = np.bincount(own, [float(cell[each]) for each in outcomes], len(cutoffs))
        shares = counts[::-1].cumsum()[::-1] / float(size)
        highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
    cutoff = cutoffs[(highest - lowest).round(12).argmax()]
    return outcome_of[cutoff], [
        Tally(size, sum(cell[one] for one in each if number(one) >= cutoff))
        for size, cell, each in zip(sizes, cells, known, strict=True)
    ]
