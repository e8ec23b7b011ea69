"""How hard a table's rows could test an independence that the graph promises."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache

from tndpq.kernel.evidence import Scrutiny, Weight
from tndpq.kernel.table.bounds import known_groups, paired_tallies
from tndpq.kernel.table.strata import PAIRS, Pair, Strata
from tndpq.kernel.values import Key, Value

_FEWEST_COMPARED, _WIDEST_MISSED = Fraction(1, 20), Fraction(1, 2)
_SIZEABLE = Fraction(1, 10)
_ENOUGH_TO_COMPARE = 100
"""A group of so many rows may not go without a comparison, however small its share."""


def sizeable_groups(strata: Strata) -> set[Key]:
    """Return the known groups that have a tenth of all known groups' rows."""
    rows = {group: strata.group_rows[group] for group in known_groups(strata)}
    least = _SIZEABLE * sum(rows.values())
    return {group for group, n in rows.items() if n >= least}


def scrutinise(strata: Strata, values: Sequence[Value], blank: Weight, level: Fraction) -> Scrutiny:
    """Return what these rows could have missed in these values, beside so many rows without a target."""
    compared: Iterable[Iterable[Key]] = ()
    if strata.exact:
        gaps = [Fraction(not strata.pairs)]
        compared = {frozenset(strata.groups(key)) for key in strata.compared}
    elif not 0 < strata.pairs * len(values) <= PAIRS:
        gaps = [Fraction(1)]
    else:
        widest: dict[Pair, Fraction] = {}
        average_gap = cache(strata.statistics.average_gap)  # Many small groups have the same tallies.
        for pair, _, tallies in paired_tallies(strata, values):
            _, low, high = average_gap(tuple(tallies), level)
            widest[pair] = max(widest.get(pair, high), high, -low)
        gaps = list(widest.values())
        compared = (pair for pair, gap in widest.items() if gap < _WIDEST_MISSED)
    # A row without a target tests nothing, and could hold any gap.
    seen = 1 - Fraction(blank, blank + strata.all_rows) if blank else 1
    coverage, least, most = seen * strata.coverage, *(seen * gap + 1 - seen for gap in (min(gaps), max(gaps)))
    if least < _WIDEST_MISSED and not _joins_large_groups(compared, strata):
        return Scrutiny(True, coverage, Fraction(1))
    return Scrutiny(coverage < _FEWEST_COMPARED or least >= _WIDEST_MISSED, coverage, most)


def _joins_large_groups(compared: Iterable[Iterable[Key]], strata: Strata) -> bool:
    """Return whether a chain of these comparisons leads from each large known group to each other one."""
    large = {group for group in known_groups(strata) if strata.group_rows[group] >= _ENOUGH_TO_COMPARE}
    large |= sizeable_groups(strata)
    parts = {group: {group} for group in strata.group_rows}
    for first, *others in compared:
        for other in others:
            if other not in parts[first]:
                parts[first] |= (joined := parts[other])
                parts.update(dict.fromkeys(joined, parts[first]))
    return not large or (len(part := parts[min(large)]) > 1 and large <= part)
