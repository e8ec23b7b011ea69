"""Numbers that are read in order: which columns, and the cutoff at which groups differ most."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from tndpq.errors import TndpqError
from tndpq.kernel.sources.cutoffs import numeric
from tndpq.kernel.sources.data import Data
from tndpq.kernel.sources.strata import Strata
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.numerals import significant
from tndpq.prover.contrasts import ENOUGH_ROWS, Contrast, telling_values
from tndpq.tables import CountedTable
from tndpq.text import suggest

_CHANCES = 10


def ordered_among(table: CountedTable, names: Iterable[str], codes: Sequence[str]) -> frozenset[str]:
    """Those of these columns that hold more than two numbers, and are not said to be mere `codes`."""
    names = list(names)
    for name in codes:
        if name not in names:
            message = f"--codes names `{name}`, which would not be read in order"
            raise TndpqError("usage", message, suggest(name, names, "columns that may be"))
    return frozenset(name for name in names if name not in codes and numeric(table, name))


def widest_cutoff(data: Data, strata: Strata) -> Contrast | None:
    """The widest gap at any cutoff of a number or a probability. It skips a sample's tiny cells."""
    fewest, found = 0 if data.exact else ENOUGH_ROWS, list[Contrast]()
    for key in sorted(strata.keys):
        groups = sorted(group for group in strata.groups(key) if strata.rows(key, group) >= fewest)
        if len(groups) > 1:
            found += (_in_stratum(strata, key, groups, *scale) for scale in _scales(data, strata))
    return max((each for each in found if each.gap > 0), key=lambda each: each.gap, default=None)


def _scales(data: Data, strata: Strata) -> Iterator[tuple[Callable[[Any], Any], Callable[[Any], str]]]:
    """Ways to put outcomes in order, each with the words for "this outcome or a higher one"."""
    if not strata.by_chance:
        yield (lambda value: value.number), lambda value: f"{value} or more"
        return
    for value in telling_values(data, *strata.scope.about)[:_CHANCES]:
        part = itemgetter(data.table.chance_values.index(value))

        def words(chances: Any, value: Value = value, part: Any = part) -> str:
            return f"{value} with probability {significant(part(chances) / sum(chances), 6)} or more"

        yield part, words


def _in_stratum(
    strata: Strata, key: Key, groups: list[Key], number: Callable[[Any], Any], words: Callable[[Any], str]
) -> Contrast:
    import numpy as np

    cells = [strata.outcomes(key, group) for group in groups]
    known = [[outcome for outcome in cell if outcome != MISSING] for cell in cells]
    numbers = [np.array([float(number(outcome)) for outcome in each]) for each in known]
    cutoffs, first = np.unique(np.concatenate(numbers), return_index=True)
    if not len(cutoffs):
        return Contrast(key, MISSING, groups[0], groups[1], (Tally(1, 0), Tally(1, 0)), 0)
    highest, lowest = np.zeros(len(cutoffs)), np.ones(len(cutoffs))
    for group, cell, outcomes, own in zip(groups, cells, known, numbers, strict=True):
        counts = np.bincount(
            cutoffs.searchsorted(own), [float(cell[each]) for each in outcomes], len(cutoffs)
        )
        shares = counts[::-1].cumsum()[::-1] / float(strata.rows(key, group))
        highest, lowest = np.maximum(highest, shares), np.minimum(lowest, shares)
    cutoff = [outcome for each in known for outcome in each][first[(highest - lowest).round(12).argmax()]]
    tallies = {
        group: Tally(strata.rows(key, group), sum(cell[one] for one in each if number(one) >= number(cutoff)))
        for group, cell, each in zip(groups, cells, known, strict=True)
    }
    lower, *_, higher = sorted(groups, key=lambda group: tallies[group].mean)
    return Contrast(key, Value(words(cutoff)), higher, lower, (tallies[higher], tallies[lower]), 0)
