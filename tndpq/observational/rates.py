"""Each group's counts and rates. They stay exact until `to_dict`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from tndpq import limits, stats
from tndpq.audit.effects import labelled
from tndpq.errors import TndpqError
from tndpq.kernel.evidence import Scope
from tndpq.kernel.sources.data import Data
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Key
from tndpq.observational.study import Study
from tndpq.stats.rates import complement
from tndpq.text import group_label, key_order, name_listing, plain

RATES = ("selection", "base", "tpr", "fnr", "fpr", "tnr", "ppv", "npv")
NO_ROWS = Tally(0, 0)
Json = dict[str, Any]


def pooled(tallies: Iterable[Tally]) -> Tally:
    parts = [tally for tally in tallies if tally.n]
    squares = [tally.squares for tally in parts if tally.squares is not None]
    n, total = sum(tally.n for tally in parts), sum(tally.total for tally in parts)
    return Tally(n, total, sum(squares) if squares else None)


def approximate(number: Fraction | None) -> float | None:
    return None if number is None else float(number)


@dataclass(frozen=True)
class Rate:
    """`sampled` says that the tally counts independent draws, which a test can compare."""

    tally: Tally
    low: Fraction | None
    high: Fraction | None
    sampled: bool

    @cached_property
    def value(self) -> Fraction:
        return self.tally.mean

    def to_dict(self) -> Json:
        return {
            "value": float(self.value),
            "low": approximate(self.low),
            "high": approximate(self.high),
            "k": plain(self.tally.total),
            "n": plain(self.tally.n),
        }


@dataclass(frozen=True)
class Ruler:
    """Makes rates, each with its own interval at level α. In exact data an interval is a point."""

    data: Data
    alpha: Fraction

    def rate(self, tally: Tally, draws: bool = True) -> Rate | None:
        if not tally.n:
            return None
        low, high = self.data.limits(tally, self.alpha) if draws or self.data.exact else (None, None)
        return Rate(tally, low, high, draws and not self.data.exact)


def fisher(first: Rate, second: Rate) -> float | None:
    """Two-sided, where both are counts in a sample."""
    if all(rate.sampled and rate.tally.squares is None for rate in (first, second)):
        return stats.fisher(first.tally, second.tally, False)
    return None


def as_dict(rate: Rate | None) -> Json | None:
    return rate.to_dict() if rate else None


@dataclass(frozen=True)
class Named:
    """A group: one value for each of some protected variables."""

    protected: tuple[str, ...]
    key: Key

    @property
    def known(self) -> bool:
        return MISSING not in self.key

    @property
    def label(self) -> str:
        return group_label(self.protected, self.key)

    @property
    def values(self) -> dict[str, str]:
        return labelled(self.protected, self.key)

    def heading(self) -> Json:
        return {"group": self.values, "label": self.label, "missing": not self.known}


@dataclass(frozen=True)
class Group(Named):
    """`flagged` tallies the flag among the rows of each outcome: positive, negative and unknown."""

    flagged: Mapping[bool | None, Tally]
    rates: Mapping[str, Rate | None]

    @property
    def n(self) -> int | Fraction:
        return sum(tally.n for tally in self.flagged.values())

    def to_dict(self, study: Study) -> Json:
        positives, negatives = self.flagged[True], self.flagged[False]
        counts = {
            "tp": positives.total,
            "fp": negatives.total,
            "fn": positives.n - positives.total,
            "tn": negatives.n - negatives.total,
            "without_outcome": self.flagged[None].n,
        }
        return {
            **self.heading(),
            "protected": list(self.protected),
            "n": plain(self.n),
            **{name: plain(count) if study.outcome else None for name, count in counts.items()},
            "rates": {name: as_dict(self.rates.get(name)) for name in RATES},
        }


GroupsByStratum = dict[Key, list[Group]]
"""The groups of one subset of the protected variables, in each stratum."""


def count_groups(
    study: Study, ruler: Ruler, protected: tuple[str, ...], given: tuple[str, ...]
) -> GroupsByStratum:
    if len(study.table.count((*given, *protected))) > limits.GROUPS:
        names = name_listing((*protected, *given))
        message = f"the values of {names} make more than the limit of {limits.GROUPS:,} groups"
        raise TndpqError("limit", message, "group a column of many values: --let 'band = bins age at 25, 45'")
    data, outcome, flag = ruler.data, study.outcome, study.flag
    truths = {outcome.positive: True, outcome.negative: False} if outcome else {}
    split = (*given, outcome.variable) if outcome else given
    cells: dict[Key, dict[Key, dict[bool | None, Tally]]] = {}
    strata = data.strata(Scope(protected, (study.target,), split))
    for key in strata.keys:
        truth = truths.get(key[-1]) if outcome else None
        for group in strata.groups(key):
            tallies = cells.setdefault(key[: len(given)], {}).setdefault(group, {})
            tallies[truth] = strata.tally(key, group, flag.positive if flag else MISSING)
    return {
        key: [
            _group(study, ruler, protected, group, cells[key][group])
            for group in sorted(cells[key], key=key_order)
        ]
        for key in sorted(cells, key=key_order)
    }


def _group(
    study: Study, ruler: Ruler, protected: tuple[str, ...], key: Key, tallies: Mapping[bool | None, Tally]
) -> Group:
    flagged = {truth: tallies.get(truth, NO_ROWS) for truth in (True, False, None)}
    rates = {"selection": ruler.rate(pooled(flagged.values()))} if study.flag else {}
    if study.outcome:
        positives, negatives = flagged[True], flagged[False]
        misses, passes = complement(positives), complement(negatives)
        draws = not study.by_chance  # A ratio of two sums of probabilities is no mean of draws.
        rates |= {
            "base": ruler.rate(Tally(positives.n + negatives.n, positives.n)),
            "tpr": ruler.rate(positives),
            "fnr": ruler.rate(misses),
            "fpr": ruler.rate(negatives),
            "tnr": ruler.rate(passes),
            "ppv": ruler.rate(Tally(positives.total + negatives.total, positives.total), draws),
            "npv": ruler.rate(Tally(misses.total + passes.total, passes.total), draws),
        }
    return Group(protected, key, flagged, rates)


def defined(groups: Sequence[Group], name: str) -> list[tuple[Group, Rate]]:
    return [(group, rate) for group in groups if (rate := group.rates.get(name))]


def baseline_of(study: Study, groups: Sequence[Group]) -> Group | None:
    """The group that others are compared with: the largest known one that agrees with `--baseline`."""
    wanted = study.request.baseline

    def fit(group: Group) -> tuple[int, int | Fraction]:
        pairs = zip(group.protected, group.key, strict=True)
        return sum(wanted.get(variable) == value for variable, value in pairs), group.n

    return max((group for group in groups if group.known), key=fit, default=None)
