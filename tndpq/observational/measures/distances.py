"""How far apart groups' whole distributions of the target lie, as in BRIO. Logarithms are to base 2."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import fsum, log2

from tndpq import limits
from tndpq.auditing.labels import labelled
from tndpq.auditing.rates import Named
from tndpq.errors import TndpqError
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.evidence import Scope
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Key, Value
from tndpq.observational.measures.rates import Group, known
from tndpq.observational.study.opening import Study
from tndpq.observational.study.sides import known_values
from tndpq.serialisation import LazyList
from tndpq.subsets import subsets
from tndpq.text import key_order, name_listing, plain, suggest

MOST_PAIRS = 20_000
"""Beyond this many pairs for one subset, each group is compared with the baseline only."""
Counts = Sequence[Weight]


@dataclass(frozen=True)
class Divergence:
    kl: float | None
    kl_infinite: bool


@dataclass(frozen=True)
class Distribution:
    """One group's distribution of the target, and how far it lies from the reference."""

    who: Named = field(metadata=INLINE)
    n: float
    shares: list[float] | None
    divergence: Divergence | None = field(metadata=INLINE)
    counts: Counts = field(metadata=HIDDEN)


@dataclass(frozen=True)
class Distance:
    groups: tuple[str, str]
    total_variation: float | None
    jensen_shannon: float | None
    fewest: float = field(metadata=HIDDEN)


@dataclass(frozen=True)
class Distances:
    stratum: dict[str, str]
    groups: Sequence[Distribution]
    every_pair: bool
    pairs: Sequence[Distance]
    measurable: bool = field(metadata=HIDDEN)
    """Whether some pair has a distance, which is known without working any out."""

    @property
    def furthest(self) -> Distance | None:
        measured = (pair for pair in self.pairs if pair.total_variation is not None)
        return max(measured, key=lambda pair: pair.total_variation or 0, default=None)

    def rows_with(self, place: int) -> float:
        """Return the rows of all groups that have the value in this place."""
        return float(sum(group.counts[place] for group in self.groups if group.counts))


def total_variation(first: Counts, second: Counts) -> float:
    n, m = sum(first), sum(second)
    gaps = [a * m - b * n for a, b in zip(first, second, strict=True)]
    return float(sum(gap for gap in gaps if gap > 0) / (n * m))


def _divergence(first: Counts, second: Counts) -> float:
    n, m = sum(first), sum(second)
    return fsum(a / n * log2(a * m / (b * n)) for a, b in zip(first, second, strict=True) if a)


def jensen_shannon(first: Counts, second: Counts) -> float:
    n, m = sum(first), sum(second)
    middle = [a * m + b * n for a, b in zip(first, second, strict=True)]
    return (_divergence(first, middle) + _divergence(second, middle)) / 2


def kullback_leibler(counts: Counts, reference: Counts) -> float | None:
    """Return the divergence, or None for infinity: a value occurs that the reference rules out."""
    if any(a and not b for a, b in zip(counts, reference, strict=True)):
        return None
    return _divergence(counts, reference)


def target_values(study: Study) -> list[Value]:
    flag = study.flag
    return [flag.negative, flag.positive] if flag else known_values(study.table, study.target)


def reference_shares(study: Study, reference: Mapping[Value, Fraction]) -> list[Fraction]:
    """Return the reference in the order of `target_values`, and then its share of any others."""
    labels = [value or Value(str(value)) for value in target_values(study)]
    if unlisted := [label for label in labels if label not in reference]:
        stray = [str(value) for value in reference if value not in labels]
        message = f"--reference gives no share to {name_listing(unlisted, 5)}"
        advice = "list every value of the target, with 0 where that is meant"
        if stray:
            advice = f"`{stray[0]}` is not a value of the target; {suggest(stray[0], labels, 'values')}"
        raise TndpqError("unknown-value", message, advice)
    shares = [reference[label] for label in labels]
    return [*shares, 1 - sum(shares, Fraction(0))]


def distances(study: Study, data: Data, groups: list[Group], baseline: Group | None) -> Sequence[Distances]:
    """Return the distances among all the rows, and then in each stratum that occurs."""
    request, values, protected = study.request, target_values(study), groups[0].protected
    reference = request.reference and reference_shares(study, request.reference)

    def distribution(who: Named, own: Counts) -> Distribution:
        n, divergence = sum(own), None
        if reference:
            kl = kullback_leibler([*own, 0], reference) if own else None
            divergence = Divergence(kl, bool(own) and kl is None)
        return Distribution(who, plain(n), [float(count / n) for count in own] or None, divergence, own)

    def distance(one: Distribution, other: Distribution) -> Distance:
        labels, both = (one.who.label, other.who.label), (one.counts, other.counts)
        if not all(both):
            return Distance(labels, None, None, 0)
        return Distance(labels, total_variation(*both), jensen_shannon(*both), min(one.n, other.n))

    keys = [group.who.key for group in known(groups)]
    conditions = subsets(request.given) if request.every_subset else list(dict.fromkeys([(), request.given]))
    tables = {given: data.strata(Scope(protected, (study.target,), given)) for given in conditions}
    cells = sum(map(len, tables.values()))
    if cells * len(groups) > limits.CELLS:
        message = f"distances in these strata take more than the limit of {limits.CELLS:,} cells"
        raise TndpqError(
            "limit", message, "name fewer columns in --given, or study part of the rows with --where"
        )
    every_pair = len(keys) < 3 or cells * len(keys) * (len(keys) - 1) // 2 <= MOST_PAIRS
    centre = None if every_pair or baseline is None else baseline.who.key

    def distributions(strata: Strata, key: Key) -> Iterator[Distribution]:
        counts = {at: [strata.tally(key, at, value).total for value in values] for at in strata.groups(key)}
        return (distribution(group.who, counts.get(group.who.key, ())) for group in groups)

    def apart(distributions: Sequence[Distribution]) -> Iterator[Distance]:
        own = {group.who.key: group for group in distributions}
        pairs = combinations(keys, 2) if centre is None else ((centre, key) for key in keys if key != centre)
        return (distance(own[one], own[other]) for one, other in pairs)

    def in_strata() -> Iterator[Distances]:
        for given, strata in tables.items():
            for key in sorted(strata.keys, key=key_order):
                present = strata.groups(key) & keys if values else set()
                measurable = len(present) > 1 and (centre is None or centre in present)
                own = LazyList(partial(distributions, strata, key))
                yield Distances(
                    labelled(given, key), own, every_pair, LazyList(partial(apart, own)), measurable
                )

    return LazyList(in_strata)
