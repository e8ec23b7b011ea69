"""Impact ratios among people who are alike in the given variables.

The p-value of the worst stratum is multiplied by the number of pairs in all strata. That of Mantel and
Haenszel's ratio is the stratified test's, times the number of pairs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from math import comb
from typing import Any

from tndpq import stats
from tndpq.auditing.labels import labelled
from tndpq.auditing.rates import IntervalEstimator, Named
from tndpq.json_fields import INLINE
from tndpq.kernel.context import Names
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import Key
from tndpq.observational.measures.rates import Group, GroupsByStratum, known, pooled
from tndpq.observational.measures.selection import Impact, ImpactRatio, favoured
from tndpq.observational.study.opening import Study

Tallies = dict[Key, dict[Key, Tally]]
"""For each known group, its favourable results in each stratum."""


@dataclass(frozen=True)
class WorstStratum:
    stratum: dict[str, str]
    impact: ImpactRatio = field(metadata=INLINE)


@dataclass(frozen=True)
class CategoryGiven:
    """A group's impact ratios. `coverage` is its share of rows in strata with the highest group."""

    who: Named = field(metadata=INLINE)
    impact: ImpactRatio | None
    coverage: float
    worst: WorstStratum | None

    @property
    def lowest(self) -> Fraction:
        """The lower of its two ratios."""
        impacts = (self.impact, self.worst.impact if self.worst else None)
        return min((impact.ratio for impact in impacts if impact), default=Fraction(1))


@dataclass(frozen=True)
class ImpactGiven:
    highest: Named
    categories: list[CategoryGiven]


def impact_given(
    study: Study,
    estimator: IntervalEstimator,
    groups: list[Group],
    strata: GroupsByStratum,
    audits: Mapping[Key, Impact],
) -> ImpactGiven | None:
    """Return Mantel and Haenszel's ratio to the group that fares best, and each group's worst stratum."""
    tallies: Tallies = {group.who.key: {} for group in known(groups)}
    if len(tallies) < 2:
        return None
    for key, within in strata.items():
        for group in known(within):
            tallies[group.who.key][key] = favoured(group, study.favours_positive)
    top, pairs = _highest(tallies), comb(len(tallies), 2)
    worst, categories = _worst_strata(study.request.given, audits, estimator.alpha), []
    for group in known(groups):
        own = tallies[group.who.key]
        shared = [(tally, tallies[top][key]) for key, tally in own.items() if key in tallies[top]]
        above = sum(Fraction(one.total * best.n, one.n + best.n) for one, best in shared)
        below = sum(Fraction(best.total * one.n, one.n + best.n) for one, best in shared)
        tested = estimator.data.sampled and not study.by_probability and group.who.key != top
        p = _p_value(shared, estimator) if tested and below else None
        impact = ImpactRatio.of(Fraction(above, below), p, pairs, estimator.alpha) if below else None
        coverage = float(sum(one.n for one, _ in shared) / group.weight)
        categories.append(CategoryGiven(group.who, impact, coverage, worst.get(group.who.key)))
    return ImpactGiven(next(category.who for category in categories if category.who.key == top), categories)


def _highest(tallies: Tallies) -> Key:
    """Return the group with the most favourable results for what its strata would lead one to expect."""
    by_stratum: dict[Key, list[Tally]] = {}
    for own in tallies.values():
        for key, tally in own.items():
            by_stratum.setdefault(key, []).append(tally)
    rates = {key: pooled(cells).mean for key, cells in by_stratum.items() if len(cells) > 1}

    def observed_over_expected(group: Key) -> tuple[float, float]:
        compared = [(tally, rates[key]) for key, tally in tallies[group].items() if key in rates]
        expected = sum(float(tally.n * rate) for tally, rate in compared)
        seen = float(sum(tally.total for tally, _ in compared))
        return round(seen / expected, 12) if expected else 0, float(sum(tally.n for tally, _ in compared))

    return max(tallies, key=observed_over_expected)


def _p_value(shared: list[tuple[Tally, Tally]], estimator: IntervalEstimator) -> float:
    strata: list[Any] = [
        {at: {True: tally.total, False: tally.n - tally.total} for at, tally in enumerate(pair)}
        for pair in shared
    ]
    return stats.independence(strata, estimator.alpha)


def _worst_strata(given: Names, audits: Mapping[Key, Impact], alpha: Fraction) -> dict[Key, WorstStratum]:
    """Return each group's stratum with the least p-value, since a tiny stratum can have any ratio."""
    pairs = sum(comb(len(audit.categories), 2) for audit in audits.values())
    shortfalls = [
        (category.impact, category.who.key, key)
        for key, audit in audits.items()
        for category in audit.categories
        if category.impact and category.impact.ratio < 1
    ]
    worst = {}
    for impact, group, key in sorted(shortfalls, key=lambda entry: (entry[0].p_value or 0, entry[0].ratio)):
        if group not in worst:
            picked = ImpactRatio.of(impact.ratio, impact.p_value, pairs, alpha)
            worst[group] = WorstStratum(labelled(given, key), picked)
    return worst
