"""Which cells differ most, and by how much on average. This only chooses what to show or to propose."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import nlargest
from math import sqrt
from statistics import NormalDist
from typing import Any

from tndpq.kernel.sources.data import Data, Key, Strata, count_pairs
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Value
from tndpq.text import plain, value_order

FEWEST_ROWS = 5
"""In a sample, a smaller cell is never part of a witness."""
ENOUGH_ROWS = 10
"""In a sample, a smaller cell is named only if the kernel accepts it as a witness."""
_COMPARED_GROUPS = 30
_LOOSEST = 4
_POSITIVE = {Value(text) for text in ("1", "true", "yes")}


def labelled(variables: Sequence[str], key: Key) -> dict[str, str]:
    return {variable: str(value) for variable, value in zip(variables, key, strict=True)}


@dataclass(frozen=True)
class Contrast:
    """Two groups' shares of one target value in one stratum. `score` is roughly the gap's lower bound."""

    stratum: Key
    value: Value
    higher: Key
    lower: Key
    tallies: tuple[Tally, Tally]
    score: float

    @property
    def gap(self) -> Fraction:
        return self.tallies[0].mean - self.tallies[1].mean

    @property
    def rows(self) -> int | Fraction:
        return min(tally.n for tally in self.tallies)

    @property
    def known(self) -> bool:
        return MISSING not in (*self.stratum, *self.higher, *self.lower, self.value)

    def to_dict(self, protected: Sequence[str], given: Sequence[str]) -> dict[str, Any]:
        def cell(group: Key, tally: Tally) -> dict[str, Any]:
            hits = plain(tally.total) if tally.squares is None else None
            return {
                "group": labelled(protected, group),
                "k": hits,
                "n": plain(tally.n),
                "rate": float(tally.mean),
            }

        return {
            "stratum": labelled(given, self.stratum),
            "value": str(self.value),
            "higher": cell(self.higher, self.tallies[0]),
            "lower": cell(self.lower, self.tallies[1]),
            "gap": float(self.gap),
        }


@dataclass(frozen=True)
class Effect:
    """Two groups' gap in one target value, averaged over the strata that hold both."""

    value: Value
    higher: Key
    lower: Key
    gap: Fraction
    low: Fraction
    high: Fraction
    strata: int

    def to_dict(self, protected: Sequence[str]) -> dict[str, Any]:
        groups = {"higher": labelled(protected, self.higher), "lower": labelled(protected, self.lower)}
        sizes = {"gap": float(self.gap), "low": float(self.low), "high": float(self.high)}
        return {"value": str(self.value), **groups, **sizes, "strata": self.strata}


def telling_values(data: Data, target: str) -> list[Value]:
    """The values worth comparing: of two, one mirrors the other."""
    values = data.values(target)
    if len(values) != 2:
        return values
    return [max(values, key=lambda value: (value != MISSING, value in _POSITIVE, value_order(value)))]


def _rough_limits(tally: Tally, z: float) -> tuple[float, float]:
    n, mean = float(tally.n), float(tally.total / tally.n)
    if tally.squares is not None:
        reach = z * sqrt(max(float(tally.squares) / n - mean * mean, 0) / n) + z * z / (4 * n)
        return mean - reach, mean + reach
    centre, reach = mean + z * z / (2 * n), z * sqrt(mean * (1 - mean) / n + (z / n) ** 2 / 4)
    return (centre - reach) / (1 + z * z / n), (centre + reach) / (1 + z * z / n)


def contrasts(data: Data, strata: Strata, target: str, level: Fraction) -> list[Contrast]:
    """The most telling pair of cells in each stratum, the strongest first."""
    values = telling_values(data, target)
    z = -NormalDist().inv_cdf(float(level) / (2 * max(1, count_pairs(strata) * len(values))))
    found = [contrast for key in strata for contrast in _in_stratum(data, strata, key, target, values, z)]
    return sorted(found, key=lambda each: (-each.score, -each.rows, each.stratum, each.value, each.higher))


def _in_stratum(
    data: Data, strata: Strata, key: Key, target: str, values: list[Value], z: float
) -> Iterator[Contrast]:
    cells = {
        group: outcomes
        for group, outcomes in strata[key].items()
        if data.exact or sum(outcomes.values()) >= FEWEST_ROWS
    }
    first = next(iter(cells.values()), None)
    if all(outcomes == first for outcomes in cells.values()):
        return
    if len(values) > 2 and target != data.table.chance_variable:
        values = sorted({value for outcomes in cells.values() for value in outcomes})
    # Only known groups can be a witness, so a missing one must not crowd them out.
    known = [group for group in cells if MISSING not in group]
    for groups in [known, list(cells)][: 1 + (len(known) < len(cells))]:
        best: Contrast | None = None
        for value in values if len(groups) > 1 else ():
            tallies = {group: data.share_of(cells[group], target, value) for group in sorted(groups)}
            limits = {
                group: (tally.mean,) * 2 if data.exact else _rough_limits(tally, z)
                for group, tally in tallies.items()
            }
            higher = max(tallies, key=lambda group: limits[group][0])
            lower = min((group for group in tallies if group != higher), key=lambda group: limits[group][1])
            if tallies[higher].mean < tallies[lower].mean:
                higher, lower = lower, higher
            score = float(limits[higher][0] - limits[lower][1])
            contrast = Contrast(key, value, higher, lower, (tallies[higher], tallies[lower]), score)
            if (
                contrast.gap
                and (groups is known or not contrast.known)
                and (best is None or score > best.score)
            ):
                best = contrast
        if best:
            yield best


def loosest_strata(data: Data, strata: Strata, target: str, level: Fraction) -> Strata:
    """The few strata of a sample in which the widest gap is least ruled out."""
    z, values = -NormalDist().inv_cdf(float(level) / 2), telling_values(data, target)[:_COMPARED_GROUPS]

    def reach(key: Key) -> float:
        limits = [
            [_rough_limits(data.share_of(cell, target, value), z) for cell in strata[key].values()]
            for value in values
        ]
        return max(max(high for _, high in each) - min(low for low, _ in each) for each in limits)

    return {key: strata[key] for key in nlargest(_LOOSEST, strata, key=reach)}


def effect(data: Data, strata: Strata, target: str, level: Fraction) -> Effect | None:
    """The clearest average gap. Its limits allow for its having been picked."""
    sizes: Counter[Key] = Counter()
    for stratum in strata.values():
        sizes.update({group: float(sum(outcomes.values())) for group, outcomes in stratum.items()})
    largest = set(sorted(sizes, key=lambda group: (-sizes[group], group))[:_COMPARED_GROUPS])
    pairs = data.paired(
        {
            key: {group: cell for group, cell in stratum.items() if group in largest}
            for key, stratum in strata.items()
        }
    )
    values, best, clearest = telling_values(data, target)[:_COMPARED_GROUPS], None, -1.0
    for (first, second), shared in sorted(pairs.items()):
        for value in values:
            tallies = [
                (data.share_of(one, target, value), data.share_of(other, target, value))
                for one, other in shared
            ]
            weights = [float(one.n * other.n / (one.n + other.n)) for one, other in tallies]
            gaps = (float(one.total / one.n) - float(other.total / other.n) for one, other in tallies)
            gap = sum(weight * each for weight, each in zip(weights, gaps, strict=True)) / sum(weights)
            if (clarity := round(abs(gap) * (1 if data.exact else sqrt(sum(weights))), 9)) > clearest:
                best, clearest = (value, first, second, tallies, Fraction(round(gap, 12))), clarity
    if best is None:
        return None
    value, first, second, tallies, size = best
    low = high = size
    if not data.exact:
        size, low, high = data.statistics.average_gap(tallies, level / (len(pairs) * len(values)))
    if size < 0:
        first, second, size, low, high = second, first, -size, -high, -low
    return Effect(value, first, second, size, low, high, len(tallies))
