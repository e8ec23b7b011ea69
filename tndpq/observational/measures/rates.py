"""Each group's counts and rates. A count is an `int` where it is whole."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Literal, get_args

from tndpq import limits, stats
from tndpq.auditing.rates import GroupRate, IntervalEstimator, Named, Rate
from tndpq.errors import TndpqError
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.evidence import Scope
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import MISSING, Key
from tndpq.observational.study.opening import Study
from tndpq.stats.rates import NO_ROWS, complement
from tndpq.text import key_order, name_listing, plain

RateName = Literal["selection", "base", "tpr", "fnr", "fpr", "tnr", "ppv", "npv"]
RATES: tuple[RateName, ...] = get_args(RateName)
_TRUTHS = (True, False, None)


def pooled(tallies: Iterable[Tally]) -> Tally:
    parts = [tally for tally in tallies if tally.n]
    squares = [tally.squares for tally in parts if tally.squares is not None]
    n, total = sum(tally.n for tally in parts), sum(tally.total for tally in parts)
    return Tally(n, total, sum(squares) if squares else None)


def fisher(first: Rate, second: Rate) -> float | None:
    """Return Fisher's two-sided p-value, if both are counts in a sample."""
    if all(rate.sampled and rate.tally.squares is None for rate in (first, second)):
        return stats.fisher(first.tally, second.tally, False)
    return None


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
    who = Named.of(protected, key, study.shared)
    return Group(who, protected, plain(whole.n), tp, fp, fn, tn, without, rates, flagged)


def known(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if not group.who.missing]


def rated(groups: Iterable[Group], name: RateName) -> list[GroupRate]:
    """Return this rate of each group that has it."""
    return [GroupRate(group.who, rate) for group in groups if (rate := group.rates[name])]


def baseline_of(study: Study, groups: Sequence[Group]) -> Group | None:
    """Return the group that others are compared with: the largest known one that fits `--baseline`."""
    wanted = study.request.baseline

    def fit(group: Group) -> tuple[int, Weight]:
        pairs = zip(group.protected, group.who.key, strict=True)
        return sum(wanted.get(variable) == value for variable, value in pairs), group.weight

    return max(known(groups), key=fit, default=None)
