"""Two groups' rates side by side: difference, ratio and Fisher's test. They decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from tndpq import stats
from tndpq.audit.effects import labelled
from tndpq.kernel.values import Key
from tndpq.observational.rates import RATES, Group, GroupsByStratum, Json, Rate, defined, fisher
from tndpq.stats.rates import ratio_interval

_MIRRORS = {"fnr": "tpr", "tnr": "fpr"}


def ratio_limits(first: Rate, second: Rate) -> tuple[float | None, float | None]:
    """Limits for first / second. The second rate must not be 0."""
    if first.low is None or second.low is None:
        return None, None
    if not first.sampled:
        return (float(first.value / second.value),) * 2
    one, other = (
        [float(rate.value), float(rate.low or 0), float(rate.high or 1)] for rate in (first, second)
    )
    return ratio_interval(one, other)


def adjusted(p_values: Sequence[float | None], family: int = 0) -> list[float | None]:
    """Holm's p-values. `family` is the number of pairs that these were picked from, if that is more."""
    known = [p for p in p_values if p is not None]
    # Where a list is picked from more pairs, this factor is at least Holm's at every step.
    holm = iter(stats.holm(known) if family <= len(known) else [min(1.0, family * p) for p in known])
    return [None if p is None else next(holm) for p in p_values]


def against_baseline(groups: Sequence[Group], baseline: Group) -> list[Json]:
    """Each other known group against the baseline. For each rate, Holm's method corrects that list."""
    others = [group for group in groups if group.known and group is not baseline]
    entries = [{**group.heading(), "rates": dict.fromkeys(RATES)} for group in others]
    p_values: dict[str, list[float | None]] = {}
    for name in RATES:
        if (base := baseline.rates.get(name)) is None:
            continue
        rates = [group.rates.get(name) for group in others]
        tests = p_values[name] = p_values.get(_MIRRORS.get(name, "")) or [
            fisher(rate, base) if rate else None for rate in rates
        ]
        for entry, rate, p, holm in zip(entries, rates, tests, adjusted(tests), strict=True):
            if rate:
                low, high = ratio_limits(rate, base) if base.value else (None, None)
                entry["rates"][name] = {
                    "difference": float(rate.value - base.value),
                    "ratio": float(rate.value / base.value) if base.value else None,
                    "low": low,
                    "high": high,
                    "p_value": p,
                    "p_adjusted": holm,
                }
    return entries


@dataclass(frozen=True)
class RateGap:
    """Two groups that differ in one rate, picked from `pairs` that share a stratum."""

    rate: str
    stratum: Key
    higher: tuple[Group, Rate]
    lower: tuple[Group, Rate]
    pairs: int
    p_value: float | None

    @property
    def p_adjusted(self) -> float | None:
        """Holm's first step, which bounds his p-value for whichever pair was picked."""
        return None if self.p_value is None else min(1.0, self.pairs * self.p_value)

    def to_dict(self, given: Sequence[str]) -> Json:
        high, low = self.higher[1].value, self.lower[1].value
        ends = {"higher": self.higher, "lower": self.lower}
        return {
            "rate": self.rate,
            "stratum": labelled(given, self.stratum),
            **{end: group.heading() | rate.to_dict() for end, (group, rate) in ends.items()},
            "difference": float(high - low),
            "ratio": float(high / low) if low else None,
            "pairs": self.pairs,
            "p_value": self.p_value,
            "p_adjusted": self.p_adjusted,
        }


def clearest_gap(strata: GroupsByStratum, name: str) -> RateGap | None:
    """The two groups whose intervals lie furthest apart, so that a tiny group does not win by noise."""

    def ends(rate: Rate) -> tuple[float, float]:
        if rate.low is None or rate.high is None:
            return float(rate.value), float(rate.value)
        return float(rate.low), float(rate.high)

    best, clearest, pairs = None, (False, -2.0), 0
    for key, groups in strata.items():
        rated = defined(groups, name)
        pairs += len(rated) * (len(rated) - 1) // 2
        for higher in sorted(rated, key=lambda each: -ends(each[1])[0])[:2]:
            for lower in sorted(rated, key=lambda each: ends(each[1])[1])[:2]:
                clarity = higher[1].value > lower[1].value, ends(higher[1])[0] - ends(lower[1])[1]
                if higher is not lower and higher[1].value >= lower[1].value and clarity > clearest:
                    best, clearest = (key, higher, lower), clarity
    return best and RateGap(name, *best, pairs, fisher(best[1][1], best[2][1]))
