"""How the ratio of each two groups' rates has changed between two classifiers on the same rows."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from math import inf
from typing import NamedTuple

from tndpq.kernel.evidence import Tally
from tndpq.kernel.judgments import Change
from tndpq.kernel.reasons import UnseenValue
from tndpq.kernel.refusal import MORE_ROWS, SEE_RULE, Refusal, require
from tndpq.kernel.table.gap_reasons import TooManyPairs
from tndpq.kernel.table.pairs import Crossing, GapAt, Paired
from tndpq.kernel.table.strata import PAIRS
from tndpq.kernel.trusted import Shares, Weight

_Range = tuple[Fraction | float, Fraction | float]


class RatioMayHaveFallen(Refusal, code="no-evidence"):
    message = "the rows do not rule out a ratio that has fallen and is below {ratio}"
    help = MORE_ROWS
    ratio: Fraction


class NoRatioFell(Refusal, code="no-evidence"):
    message = "the rows show no ratio that has fallen and is below {ratio}"
    help = SEE_RULE
    ratio: Fraction


class RatioChange(NamedTuple):
    """What is shown of the `other` group's rate over the first one's, in a `place`."""

    place: GapAt
    meets: bool
    """The new ratio is at least the claim's."""
    kept: bool
    """It has not fallen by more than the tolerance, as a share of what it was."""
    fell: bool
    """It has, and is below the claim's."""


def ratio_changes(pairs: Paired, claim: Change, level: Fraction) -> Iterator[RatioChange]:
    """Yield each ordered pair's. The level is for one pair's `meets` or `kept`, and for all pairs' `fell`."""
    value = next((own for own in pairs.values if own.spelling == claim.favourable.spelling), claim.favourable)
    require(value in pairs.values, UnseenValue(claim.new, value, set(pairs.values)))
    require(pairs.strata.pairs <= PAIRS // 100, TooManyPairs())
    picked, allowed = level / max(1, 2 * pairs.strata.pairs), 1 - claim.tolerance
    for key in pairs.strata.compared:
        sides = {group: pairs.crossing(key, group, value) for group in pairs.strata.groups(key)}
        wide, wider = (
            {group: _growth(pairs, own, at) for group, own in sides.items()} for at in (level / 2, picked)
        )
        for one, other in permutations(sides, 2):
            ratio, higher, lower = claim.ratio, sides[one], sides[other]
            meets = _is_above(pairs, lower, higher, ratio, level / 2, strictly=False)
            kept = wide[one][1] < inf and wide[other][0] >= allowed * wide[one][1]
            fell = wider[other][1] < allowed * wider[one][0] and _is_above(
                pairs, higher, lower, 1 / ratio, picked
            )
            yield RatioChange(GapAt(key, one, other, value), meets, kept, fell)


def _is_above(
    pairs: Paired, one: Crossing, other: Crossing, times: Fraction, level: Fraction, strictly: bool = True
) -> bool:
    """Return whether one group's new rate is shown to exceed so many times the other's."""
    if pairs.data.exact:
        excess = times * Fraction(other.both + other.new + other.blank, other.n) - Fraction(
            one.both + one.new, one.n
        )
    else:
        cells = [Shares(side.n - side.blank, [side.both + side.new], side.blank) for side in (other, one)]
        excess = pairs.data.statistics.ordered_gap(cells, times, level)
    return excess < 0 if strictly else excess <= 0


def _growth(pairs: Paired, side: Crossing, level: Fraction) -> _Range:
    """Return limits for a group's new rate over its old one. Each is wrong at half the level at most."""
    data, level = pairs.data, level / 4

    def limits(hits: Weight) -> tuple[Fraction, Fraction]:
        return data.limits(Tally(side.n, hits), level)[0], data.limits(
            Tally(side.n, hits + side.blank), level
        )[1]

    (least, most), (new_least, new_most) = limits(side.both + side.old), limits(side.both + side.new)
    if not most:  # From nothing, a rate cannot have fallen.
        return inf, inf
    # The paired change is the tighter bound where few decisions differ, and the two rates where many do.
    rise, fall = side.swing(1, -1), side.swing(-1, 1)
    below, above = (0 if data.exact else data.statistics.swing_margin(own, level) for own in (rise, fall))
    low, high = rise.mean - below, above - fall.mean
    lowest = 1 + low / most if low >= 0 else 1 + low / least if least else 0
    highest = 1 + high / most if high <= 0 else 1 + high / least if least else inf
    return max(lowest, new_least / most), min(highest, new_most / least if least else inf)
