"""How wide the gaps in some counts may be, and how wide they surely are.

A gap is `factor` × one group's share, less another's. A ratio lies below r just when that is positive for
the factor r. Exact counts are compared exactly.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Gap
from tndpq.kernel.refusal import require
from tndpq.kernel.table.reasons import TooManyPairs
from tndpq.kernel.table.strata import PAIRS, Blanks, Pair, Strata
from tndpq.kernel.trusted import Extreme, Shares, Tally, Weight
from tndpq.kernel.values import MISSING, Key, Value

ONE = Fraction(1)
_BOUNDED = 10 * PAIRS
"""The most gaps that one rule bounds, in one stratum or for one mean."""


class MeanBound(NamedTuple):
    size: Fraction
    pair: Pair
    """The group over whose rows the mean is taken, and the other."""
    value: Value


def _shares(strata: Strata, key: Key, group: Key, values: list[Value], blanks: Blanks) -> Shares:
    blank = blanks[key].get(group, 0) if key in blanks else 0
    return Shares(strata.rows(key, group), strata.hits(key, group, values), blank)


def _exact_gap(one: Shares, other: Shares, event: int, factor: Fraction) -> Fraction:
    most = Fraction(one.hits[event] + one.blank, one.n + one.blank)
    return factor * most - Fraction(other.hits[event], other.n + other.blank)


def _exact_extreme(cells: Sequence[Shares], factor: Fraction) -> Iterator[Extreme]:
    for event in range(len(cells[0].hits)):
        least = [Fraction(cell.hits[event], cell.n + cell.blank) for cell in cells]
        most = [Fraction(cell.hits[event] + cell.blank, cell.n + cell.blank) for cell in cells]
        # A group is never compared with itself, so the runners-up count too.
        for one in sorted(range(len(cells)), key=most.__getitem__)[-2:]:
            for other in sorted(range(len(cells)), key=least.__getitem__)[:2]:
                if one != other:
                    yield Extreme(factor * most[one] - least[other], event, one, other)


def _extreme(
    strata: Strata,
    key: Key,
    groups: list[Key],
    values: list[Value],
    blanks: Blanks,
    factor: Fraction,
    level: Fraction,
    surely: bool,
) -> Gap:
    cells = [_shares(strata, key, group, values, blanks) for group in groups]
    if strata.exact:
        size, event, one, other = max(_exact_extreme(cells, factor), key=lambda each: each.size)
    else:
        require(len(groups) ** 2 * len(values) <= 10 * _BOUNDED, TooManyPairs())
        size, event, one, other = strata.statistics.extreme_gap(cells, factor, level, surely)
    first, second = (strata.tally(key, groups[at], values[event]) for at in (one, other))
    unknown = cells[one].blank, cells[other].blank
    return Gap(size, key, groups[one], groups[other], strata.label(values[event]), (first, second), unknown)


def widest(
    strata: Strata, values: Sequence[Value] | None, blanks: Blanks, level: Fraction, factor: Fraction = ONE
) -> Gap:
    """The most that any gap may be, however the blanks are filled. Each stratum holds two groups.

    Without `values`, it takes those of each stratum. A claim that no gap is wider is false only if some
    one gap is, so the bounds need not share the level.
    """
    gaps = (
        _extreme(strata, key, sorted(strata.groups(key)), events, blanks, factor, level, surely=False)
        for key in sorted(strata.keys)
        if (events := strata.events(key) if values is None else list(values))
    )
    found = max(gaps, key=lambda gap: gap.size, default=None)
    if found is None:
        raise no.NoRows(strata.scope.among)
    return found


def _known(strata: Strata, key: Key) -> list[Key]:
    return sorted(group for group in strata.groups(key) if MISSING not in group)


def surest(
    strata: Strata, values: Sequence[Value], level: Fraction, factor: Fraction = ONE
) -> tuple[Fraction, Gap | None]:
    """The least that the widest gap between known groups can be, and its cells if one stratum shows it.

    It pays for every stratum, ordered pair and value. Half the level goes to averages over the strata.
    """
    compared = {key: groups for key in sorted(strata.compared) if len(groups := _known(strata, key)) > 1}
    choices = len(values) * sum(len(groups) * (len(groups) - 1) for groups in compared.values())
    if not choices:
        return Fraction(0), None
    pooling = not strata.exact and len(compared) > 1 and choices <= PAIRS
    if pooling:
        level /= 2
    gaps = (
        _extreme(strata, key, groups, list(values), {}, factor, level / choices, surely=True)
        for key, groups in compared.items()
    )
    best = max(gaps, key=lambda gap: gap.size)
    if pooling and best.size < (pooled := _pooled(strata, values, level, factor)):
        return pooled, None
    return best.size, best


def _pooled(strata: Strata, values: Sequence[Value], level: Fraction, factor: Fraction) -> Fraction:
    """An average of gaps cannot exceed a bound unless one of them does."""

    def scaled(tally: Tally) -> Tally:
        squares = tally.total if tally.squares is None else tally.squares
        return Tally(tally.n, factor * tally.total, factor**2 * squares)

    pairs, best = strata.paired(lambda group: MISSING not in group), -ONE
    level /= len(pairs) * len(values)
    for pair, keys in pairs.items():
        for value in values:
            tallies = strata.tallies(pair, keys, value)
            if factor == 1:
                _, low, high = strata.statistics.average_gap(tallies, level)
                best = max(best, low, -high)
                continue
            for one, other in ((0, 1), (1, 0)):
                gaps = [(scaled(cells[one]), cells[other]) for cells in tallies]
                best = max(best, strata.statistics.average_gap(gaps, level)[1])
    return best


def mean_bound(
    strata: Strata, groups: Sequence[Key], values: list[Value], blanks: Blanks, level: Fraction, surely: bool
) -> MeanBound | None:
    """Over ordered pairs of groups and over values, the highest bound on the first group's mean absolute gap.

    A stratum weighs by that group's rows in it, so a large group cannot drown a small one. Where it lacks
    the other group, the gap is 1 for an upper bound and 0 for a lower one. Only a lower bound pays for
    having been picked.
    """
    pairs, found = list(combinations(sorted(groups), 2)), list[MeanBound]()
    require(len(pairs) * len(strata) * len(values) <= _BOUNDED and len(pairs) <= PAIRS, TooManyPairs())
    if not values:
        return None
    sides = (0, 1) if strata.scope.given else (0,)  # With nothing given, both groups have the same gap.
    if surely:
        level /= max(1, len(sides) * len(pairs) * len(values))
    rows, shared = dict(strata.group_rows), strata.paired()
    for group, blank in (each for stratum in blanks.values() for each in stratum.items()):
        rows[group] = rows.get(group, 0) + blank
    for pair in pairs:
        both = [
            [_shares(strata, key, group, values, blanks) for group in pair]
            for key in sorted(shared.get(pair, ()))
        ]
        for side in sides:
            cells = [(each[side], each[1 - side]) for each in both]
            alone = rows.get(pair[side], 0) - sum(own.n + own.blank for own, _ in cells)
            if not cells:
                size, event = Fraction(not surely), 0
            elif strata.exact:
                means = [_exact_mean(cells, event, alone, surely) for event in range(len(values))]
                size, event = max(means), means.index(max(means))
            else:
                size, event = strata.statistics.mean_gap(cells, Fraction(alone), level, surely)
            found.append(MeanBound(size, (pair[side], pair[1 - side]), strata.label(values[event])))
    return max(found, key=lambda each: each.size, default=None)


def _exact_mean(cells: Sequence[tuple[Shares, Shares]], event: int, alone: Weight, surely: bool) -> Fraction:
    rows = [own.n + own.blank for own, _ in cells]
    gaps = (max(_exact_gap(a, b, event, ONE), _exact_gap(b, a, event, ONE)) for a, b in cells)
    total = sum((n * gap for n, gap in zip(rows, gaps, strict=True)), Fraction(0 if surely else alone))
    return total / (sum(rows) + alone)
