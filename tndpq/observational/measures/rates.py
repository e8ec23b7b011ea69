"""Each group's counts and rates. A count is an `int` where it is whole."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Literal, get_args

from tndpq import limits, stats
from tndpq.auditing.effects import labelled
from tndpq.errors import TndpqError
from tndpq.kernel.evidence import Scope
from tndpq.kernel.table.source import Data
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import MISSING, Key
from tndpq.observational.study.opening import Study
from tndpq.serialisation import HIDDEN, INLINE
from tndpq.stats.rates import NO_ROWS, complement
from tndpq.text import group_label, key_order, name_listing, plain

RateName = Literal["selection", "base", "tpr", "fnr", "fpr", "tnr", "ppv", "npv"]
RATES: tuple[RateName, ...] = get_args(RateName)
_TRUTHS = (True, False, None)


def pooled(tallies: Iterable[Tally]) -> Tally:
    parts = [tally for tally in tallies if tally.n]
    squares = [tally.squares for tally in parts if tally.squares is not None]
    n, total = sum(tally.n for tally in parts), sum(tally.total for tally in parts)
    return Tally(n, total, sum(squares) if squares else None)


@dataclass(frozen=True)
class Rate:
    """A rate with its interval. It is `sampled` if its tally counts independent draws, as a test needs."""

    value: Fraction
    low: Fraction | None
    high: Fraction | None
    k: float
    n: float
    tally: Tally = field(metadata=HIDDEN)
    sampled: bool = field(metadata=HIDDEN)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The ends of its interval. Without one, both are the rate."""
        if self.low is None or self.high is None:
            return float(self.value), float(self.value)
        return float(self.low), float(self.high)


@dataclass(frozen=True)
class IntervalEstimator:
    """Makes rates, each with its own interval at level α. In exact data an interval is a point."""

    data: Data
    alpha: Fraction
    _made: dict[tuple[Tally, bool], Rate] = field(default_factory=dict, compare=False, repr=False)

    def rate(self, tally: Tally, draws: bool = True) -> Rate | None:
        if not tally.n:
            return None
        if (rate := self._made.get((tally, draws))) is None:
            low, high = self.data.limits(tally, self.alpha) if draws or self.data.exact else (None, None)
            sampled = draws and not self.data.exact
            rate = Rate(tally.mean, low, high, plain(tally.total), plain(tally.n), tally, sampled)
            self._made[tally, draws] = rate
        return rate


def fisher(first: Rate, second: Rate) -> float | None:
    """Return Fisher's two-sided p-value, if both are counts in a sample."""
    if all(rate.sampled and rate.tally.squares is None for rate in (first, second)):
        return stats.fisher(first.tally, second.tally, False)
    return None


@dataclass(frozen=True)
class Named:
    """A group: one value for each of some protected variables. Only `key` tells groups apart for certain."""

    group: dict[str, str]
    label: str
    missing: bool
    key: Key = field(metadata=HIDDEN)


def named(study: Study, protected: Sequence[str], key: Key) -> Named:
    return Named(labelled(protected, key), group_label(protected, key, study.shared), MISSING in key, key)


@dataclass(frozen=True)
class GroupRate:
    who: Named = field(metadata=INLINE)
    rate: Rate = field(metadata=INLINE)


@dataclass(frozen=True)
class Group:
    """A group's counts and rates. `flagged` tallies the flag by outcome: positive, negative, unknown."""

    who: Named = field(metadata=INLINE)
    protected: tuple[str, ...]
    n: float
    tp: float | None
    fp: float | None
    fn: float | None
    tn: float | None
    without_outcome: float | None
    rates: Mapping[RateName, Rate | None]
    flagged: Mapping[bool | None, Tally] = field(metadata=HIDDEN)

    @cached_property
    def whole(self) -> Tally:
        """The flag among all its rows."""
        return pooled(self.flagged.values())

    @property
    def weight(self) -> Weight:
        """Its `n`, exactly."""
        return self.whole.n


GroupsByStratum = dict[Key, list[Group]]
"""The groups of one subset of the protected variables, in each stratum."""


def count_groups(
    study: Study, estimator: IntervalEstimator, protected: tuple[str, ...], given: tuple[str, ...]
) -> GroupsByStratum:
    if len(study.table.count((*given, *protected))) > limits.GROUPS:
        names = name_listing((*protected, *given))
        message = f"the values of {names} make more than the limit of {limits.GROUPS:,} groups"
        raise TndpqError("limit", message, "name fewer columns, or study part of the rows with --where")
    data, outcome, flag = estimator.data, study.outcome, study.flag
    truths = {outcome.positive: True, outcome.negative: False} if outcome else {}
    split = (*given, outcome.variable) if outcome else given
    cells: dict[Key, dict[Key, dict[bool | None, Tally]]] = {}
    strata = data.strata(Scope(protected, (study.target,), split))
    for key in strata.keys:
        truth = truths.get(key[-1]) if outcome else None
        for group in strata.groups(key):
            tallies = cells.setdefault(key[: len(given)], {}).setdefault(group, {})
            tallies[truth] = strata.tally(key, group, flag.positive if flag else MISSING)
    # Many strata repeat one another's groups, and small ones their counts too.
    made, order = cache(partial(_group, study, estimator, protected)), cache(key_order)
    by_stratum: GroupsByStratum = {}
    for key in sorted(cells, key=key_order):
        groups = sorted(cells[key], key=order)
        by_stratum[key] = [
            made(group, *(cells[key][group].get(at, NO_ROWS) for at in _TRUTHS)) for group in groups
        ]
    return by_stratum


def _group(
    study: Study, estimator: IntervalEstimator, protected: tuple[str, ...], key: Key, *tallies: Tally
) -> Group:
    flagged = dict(zip(_TRUTHS, tallies, strict=True))
    positives, negatives, whole = flagged[True], flagged[False], pooled(flagged.values())
    misses, passes = complement(positives), complement(negatives)
    rates: dict[RateName, Rate | None] = dict.fromkeys(RATES)
    if study.flag:
        rates["selection"] = estimator.rate(whole)
    if study.outcome:
        rates["base"] = estimator.rate(Tally(positives.n + negatives.n, positives.n))
    if errors := study.outcome and study.flag:
        draws = not study.by_probability  # A ratio of two sums of probabilities is no mean of draws.
        rates |= {
            "tpr": estimator.rate(positives),
            "fnr": estimator.rate(misses),
            "fpr": estimator.rate(negatives),
            "tnr": estimator.rate(passes),
            "ppv": estimator.rate(Tally(positives.total + negatives.total, positives.total), draws),
            "npv": estimator.rate(Tally(misses.total + passes.total, passes.total), draws),
        }
    tp, fp, fn, tn = (
        plain(cell.total) if errors else None for cell in (positives, negatives, misses, passes)
    )
    without = plain(flagged[None].n) if study.outcome else None
    return Group(
        named(study, protected, key), protected, plain(whole.n), tp, fp, fn, tn, without, rates, flagged
    )


def known(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if not group.who.missing]


def baseline_of(study: Study, groups: Sequence[Group]) -> Group | None:
    """Return the group that others are compared with: the largest known one that fits `--baseline`."""
    wanted = study.request.baseline

    def fit(group: Group) -> tuple[int, Weight]:
        pairs = zip(group.protected, group.who.key, strict=True)
        return sum(wanted.get(variable) == value for variable, value in pairs), group.weight

    return max(known(groups), key=fit, default=None)
