"""Two groups' rates side by side: difference, ratio and Fisher's test. They decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import comb

from tndpq import stats
from tndpq.auditing.labels import labelled
from tndpq.auditing.rates import GroupRate, Named, clearest_pair, ratio_limits
from tndpq.json_fields import INLINE, projected
from tndpq.kernel.values import Key
from tndpq.observational.measures import rates
from tndpq.observational.measures.rates import Group, GroupsByStratum, RateName
from tndpq.serialisation import LazyList

_MIRRORS: dict[RateName, RateName] = {"fnr": "tpr", "tnr": "fpr"}


def bonferroni(p_value: float | None, choices: int) -> float | None:
    """Return the p-value of a pair of groups that was picked, by its rates, from so many."""
    return None if p_value is None else min(1.0, choices * p_value)


def _holm(p_values: Sequence[float | None]) -> list[float | None]:
    adjusted = iter(stats.holm([p for p in p_values if p is not None]))
    return [None if p is None else next(adjusted) for p in p_values]


@dataclass(frozen=True)
class RateRatio:
    """A rate against the baseline's. With a `low` but no `high`, the ratio has no upper bound."""

    difference: Fraction
    ratio: Fraction | None
    low: float | None
    high: float | None
    p_value: float | None
    p_adjusted: float | None


@dataclass(frozen=True)
class Compared:
    who: Named = field(metadata=INLINE)
    rates: dict[RateName, RateRatio | None]


def against_baseline(groups: Sequence[Group], baseline: Group) -> Sequence[Compared]:
    """Return each other known group against the baseline, with Holm's correction for each rate."""
    return LazyList(lambda: _compared(groups, baseline))


def _compared(groups: Sequence[Group], baseline: Group) -> list[Compared]:
    others = [group for group in rates.known(groups) if group is not baseline]
    entries = [Compared(group.who, dict.fromkeys(rates.RATES)) for group in others]
    p_values: dict[RateName, list[float | None]] = {}
    for name in rates.RATES:
        if (base := baseline.rates[name]) is None:
            continue
        own = [group.rates[name] for group in others]
        mirrored = p_values.get(_MIRRORS.get(name, name))
        tests = p_values[name] = mirrored or [rates.fisher(rate, base) if rate else None for rate in own]
        for entry, rate, p, holm in zip(entries, own, tests, _holm(tests), strict=True):
            if rate:
                ratio = rate.value / base.value if base.value else None
                low, high = ratio_limits(rate, base) if base.value else (None, None)
                entry.rates[name] = RateRatio(rate.value - base.value, ratio, low, high, p, holm)
    return entries


@dataclass(frozen=True)
class RateGap:
    """Two groups that differ in a `rate` that has a name, or else in the share of an `event`.

    `p_adjusted` allows for the `pairs` that share a stratum, from which they were picked.
    """

    rate: RateName | None
    stratum: dict[str, str]
    higher: GroupRate
    lower: GroupRate
    event: str | None = None
    pairs: int = 1
    p_value: float | None = None

    @property
    def p_adjusted(self) -> float | None:
        return bonferroni(self.p_value, self.pairs)

    @property
    def difference(self) -> Fraction:
        return self.higher.rate.value - self.lower.rate.value

    @property
    def ratio(self) -> Fraction | None:
        """The lower rate over the higher."""
        return self.lower.rate.value / self.higher.rate.value if self.higher.rate.value else None

    @property
    def times(self) -> Fraction | None:
        """The higher rate over the lower."""
        return 1 / self.ratio if self.ratio else None


AS_A_GAP = projected("rate stratum higher lower difference ratio pairs p_value p_adjusted", ratio="times")
AS_CITED = projected("rate event stratum higher lower ratio")


def lowest_ratio_first(gap: RateGap) -> tuple[float, Fraction]:
    """Return a sort key by which the ratio that is most surely low comes first."""
    floor, ceiling = gap.higher.rate.ends[0], gap.lower.rate.ends[1]
    return min(ceiling / floor, 1) if floor else 1, Fraction(1) if gap.ratio is None else gap.ratio


def clearest_pairs(strata: GroupsByStratum, name: RateName) -> dict[Key, tuple[GroupRate, GroupRate]]:
    """Return the clearest pair of each stratum that has two groups with this rate, the clearest first."""

    def clarity(key: Key) -> tuple[bool, float]:
        higher, lower = (group.rate for group in pairs[key])
        return higher.value > lower.value, higher.ends[0] - lower.ends[1]

    rated = {key: rates.rated(groups, name) for key, groups in strata.items()}
    pairs = {key: clearest_pair(groups) for key, groups in rated.items() if len(groups) > 1}
    return {key: pairs[key] for key in sorted(pairs, key=clarity, reverse=True)}


def clearest_gap(strata: GroupsByStratum, name: RateName, given: Sequence[str] = ()) -> RateGap | None:
    """Return the groups whose intervals lie furthest apart, so that no tiny group wins by noise."""
    if not (clearest := clearest_pairs(strata, name)):
        return None
    key, (higher, lower) = next(iter(clearest.items()))
    pairs = sum(comb(sum(bool(group.rates[name]) for group in groups), 2) for groups in strata.values())
    return RateGap(
        name, labelled(given, key), higher, lower, None, pairs, rates.fisher(higher.rate, lower.rate)
    )
