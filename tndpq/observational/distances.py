"""How far apart groups' whole distributions of the target lie, as in BRIO. Logarithms are to base 2."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from math import fsum, log2

from tndpq import limits
from tndpq.audit.effects import labelled
from tndpq.audit.subsets import subsets
from tndpq.errors import TndpqError
from tndpq.kernel.evidence import Scope
from tndpq.kernel.sources.data import Data
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import MISSING, Value
from tndpq.observational.rates import Group, Json
from tndpq.observational.sides import known_values
from tndpq.observational.study import Study
from tndpq.text import key_order, name_listing, plain, suggest

MOST_PAIRS = 20_000
"""Beyond this many pairs for one subset, each group is compared with the baseline only."""
Counts = Sequence[Weight]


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
    """`None` stands for infinity: a value occurs that the reference rules out."""
    if any(a and not b for a, b in zip(counts, reference, strict=True)):
        return None
    return _divergence(counts, reference)


def target_values(study: Study) -> list[Value]:
    return (
        [study.flag.negative, study.flag.positive] if study.flag else known_values(study.table, study.target)
    )


def value_label(study: Study, value: Value) -> str:
    """Of two values, one may have no name, when only the other has a probability column."""
    return str(value) if value or not study.flag else f"not {study.flag.positive}"


def reference_shares(study: Study, reference: Mapping[Value, Fraction]) -> list[Fraction]:
    """The reference in the order of `target_values`, and then its share of values that no row has."""
    labels = [Value(value_label(study, value)) for value in target_values(study)]
    if unlisted := [label for label in labels if label not in reference]:
        stray = [str(value) for value in reference if value not in labels]
        message = f"--reference gives no share to {name_listing(unlisted, 5)}"
        advice = "list every value of the target, with 0 where that is meant"
        if stray:
            advice = f"`{stray[0]}` is not a value of the target; {suggest(stray[0], labels, 'values')}"
        raise TndpqError("unknown-value", message, advice)
    shares = [reference[label] for label in labels]
    return [*shares, 1 - sum(shares, Fraction(0))]


def distances(study: Study, data: Data, groups: list[Group], baseline: Group | None) -> Iterator[Json]:
    """One entry for all the rows, and one for each stratum that occurs."""
    request, values, protected = study.request, target_values(study), groups[0].protected
    reference = request.reference and reference_shares(study, request.reference)

    def distribution(group: Group, own: Counts | None) -> Json:
        entry = group.heading() | {"n": plain(sum(own)) if own else 0}
        entry["shares"] = own and [float(count / sum(own)) for count in own]
        if reference:
            entry["kl"] = kullback_leibler([*own, 0], reference) if own else None
            entry["kl_infinite"] = bool(own) and entry["kl"] is None
        return entry

    def pair(first: Group, second: Group, one: Counts | None, other: Counts | None) -> Json:
        return {
            "groups": [first.label, second.label],
            "total_variation": total_variation(one, other) if one and other else None,
            "jensen_shannon": jensen_shannon(one, other) if one and other else None,
        }

    known = [group for group in groups if MISSING not in group.key]
    conditions = subsets(request.given) if request.every_subset else list(dict.fromkeys([(), request.given]))
    tables = {given: data.strata(Scope(protected, (study.target,), given)) for given in conditions}
    cells = sum(map(len, tables.values()))
    if cells * len(groups) > limits.CELLS:
        message = f"distances in these strata take more than the limit of {limits.CELLS:,} cells"
        raise TndpqError("limit", message, "name fewer columns in --given, or put them into `bins`")
    every_pair = len(known) < 3 or cells * len(known) * (len(known) - 1) // 2 <= MOST_PAIRS
    pairs = (
        list(combinations(known, 2))
        if every_pair or baseline is None
        else [(baseline, group) for group in known if group is not baseline]
    )
    for given, strata in tables.items():
        for key in sorted(strata.keys, key=key_order):
            found = {
                group: [strata.tally(key, group, value).total for value in values]
                for group in strata.groups(key)
            }
            yield {
                "protected": list(protected),
                "stratum": labelled(given, key),
                "groups": [distribution(group, found.get(group.key)) for group in groups],
                "every_pair": every_pair,
                "pairs": [pair(one, other, found.get(one.key), found.get(other.key)) for one, other in pairs],
            }
