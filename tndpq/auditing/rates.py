"""A group's rate, as every command holds it. A result's field says which of its keys the JSON has."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Self

from tndpq.auditing.estimates import Estimate, RateEstimate
from tndpq.auditing.labels import Labels, labelled
from tndpq.json_fields import HIDDEN, INLINE, projected
from tndpq.kernel.evidence import widest_pair
from tndpq.kernel.table.source import Data
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.stats.rate_comparisons import ratio_interval
from tndpq.text import group_label, plain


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

    @classmethod
    def of(cls, tally: Tally, low: Fraction | None = None, high: Fraction | None = None) -> Self:
        sampled = low is not None and low != high
        return cls(tally.mean, low, high, plain(tally.total), plain(tally.n), tally, sampled)

    @property
    def hits(self) -> float | None:
        """`k`, unless that is a sum of probabilities."""
        return self.k if self.tally.squares is None else None

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The ends of its interval. Without one, both are the rate."""
        if self.low is None or self.high is None:
            return float(self.value), float(self.value)
        return float(self.low), float(self.high)


def rate_of(rate: Rate | None) -> RateEstimate:
    """Return it as a page draws it."""
    if rate is None:
        return RateEstimate(None)
    return RateEstimate(float(rate.value), rate.ends if rate.sampled else None, rate.hits, rate.n)


def ratio_limits(first: Rate, second: Rate) -> tuple[float | None, float | None]:
    """Return limits for first / second. The second rate must not be 0."""
    if first.low is None or second.low is None:
        return None, None
    if not first.sampled:
        return (float(first.value / second.value),) * 2
    return ratio_interval((float(first.value), *first.ends), (float(second.value), *second.ends))


def ratio_of(first: Rate | None, second: Rate | None) -> Estimate:
    """Return first / second as a page draws it."""
    if first is None or second is None or not second.value:
        return Estimate(None)
    low, high = ratio_limits(first, second) if first.sampled else (None, None)
    interval = None if low is None else (low, inf if high is None else high)
    return Estimate(float(first.value / second.value), interval)


@dataclass(frozen=True)
class IntervalEstimator:
    """Makes rates, each with its own interval at level α. In exact data an interval is a point."""

    data: Data
    alpha: Fraction
    _made: dict[tuple[Tally, bool], Rate] = field(default_factory=dict, compare=False, repr=False)

    def rate(self, tally: Tally, draws: bool = True) -> Rate | None:
        """Return the rate, if there are rows. One that is no mean of `draws` has no interval in a sample."""
        if tally.n and (tally, draws) not in self._made:
            limits = self.data.limits(tally, self.alpha) if draws or self.data.exact else (None, None)
            self._made[tally, draws] = Rate.of(tally, *limits)
        return self._made.get((tally, draws))


@dataclass(frozen=True)
class Named:
    """A group: one value for each of some protected variables. Only `key` tells groups apart for certain."""

    group: Labels
    label: str = ""
    missing: bool = False
    key: Key = field(default=(), metadata=HIDDEN)

    @classmethod
    def of(
        cls, variables: Sequence[str], key: Key, shared: Set[Value] = frozenset(), order: Sequence[str] = ()
    ) -> Self:
        """Return the group with its variables in the user's `order`. A `shared` value's label names one."""
        if order:
            variables, key = order, tuple(key[variables.index(name)] for name in order)
        return cls(labelled(variables, key), group_label(variables, key, shared), MISSING in key, key)


@dataclass(frozen=True)
class GroupRate:
    who: Named = field(metadata=INLINE)
    rate: Rate = field(metadata=INLINE)
    ratio: Fraction | None = field(default=None, kw_only=True, metadata=HIDDEN)
    """In a slice, its rate over that of the highest known group."""


def group_rate_keys(keys: str) -> Mapping[str, Mapping[str, str]]:
    """Return the metadata of a field that shows these keys of a `GroupRate`, as `verify` names them."""
    paths = {key: f"who.{key}" for key in ("group", "label", "missing")}
    paths |= {key: f"rate.{key}" for key in ("n", "low", "high")}
    return projected(keys, **paths, k="rate.hits", rate="rate.value")


def clearest_pair(groups: Sequence[GroupRate]) -> tuple[GroupRate, GroupRate]:
    """Return the higher and the lower of those whose intervals lie furthest apart, so none wins by noise."""
    _, one, other = widest_pair({at: group.rate.ends for at, group in enumerate(groups)}, surely=True)
    pair = [groups[one], groups[other]]
    if pair[0].rate.value == pair[1].rate.value:  # Two equal rates must not hide a third that differs.
        pair += groups
    higher = max(pair, key=lambda group: group.rate.value)
    return higher, min((group for group in pair if group is not higher), key=lambda group: group.rate.value)
