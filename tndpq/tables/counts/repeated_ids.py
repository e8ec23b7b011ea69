"""Whether a column that a sample has picked out is a repeated id, by all the rows used.

One that is named like a person's id needs 12 values, and 10% more rows than values. In any other, a protected
variable or a group's probability must be constant in each value, but for a few slips. It needs 30 values, or
12 if it is named like `loan_id`. Columns that the question names, fractions and dates are passed over.

A column could merely code the group if it has at most 100 values, or if the groups are runs of its values. It
is then an id only if neighbouring values fare differently, as people do.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import pairwise
from math import sqrt

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.sampling import RepeatedId
from tndpq.kernel.values import Value
from tndpq.table_spec import source_columns
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.repetition import FEWEST_NAMED, MUCH_REPEATED, variation
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import TooManyCells
from tndpq.text import value_order

_FEWEST_UNNAMED, _MANY_VALUES = 30, 100
"""How many values a column needs if it is not named like an id, and to be no list of codes."""
_REPEATS = 1.1
_SLIPS = 0.06
"""How much a constant group may vary within a value, as a share of what chance would give."""


def repeated_id(
    scanner: Scanner, place: int, named: bool, group: str | None, results: Sequence[str]
) -> RepeatedId | None:
    """Return the warning if a column is an id. It may be `named` like one.

    Without a `group` it is named like a person's, and need only repeat.
    """
    column, spec = scanner.source.header[place], scanner.spec
    rows, people = scanner.source.variety(place)
    if people < FEWEST_NAMED or rows < _REPEATS * people:
        return None
    if group is None and not (spec.wheres or spec.unit):
        return RepeatedId(column, rows, people)
    try:
        counts = _kept(scanner, [column] if group is None else [column, group])
    except (TooManyCells, TndpqError):  # Then the sample has the last word.
        return RepeatedId(column, rows, people)
    sizes = Counter[Value]()
    for cell, weight in counts.items():
        sizes[cell[0]] += weight
    repeated = RepeatedId(column, sizes.total(), len(sizes))
    if repeated.people < FEWEST_NAMED or repeated.rows < _REPEATS * repeated.people:
        return None
    if group is None:
        return repeated
    seen, by_chance = variation({(value, held): n for (value, held), n in counts.items()})
    group_of = {value: held for (value, held), _ in reversed(counts.most_common())}
    if any(line.column == group for line in spec.memberships):
        group_of = _halves(group_of)
    # Where one group alone has several values, the column is something that only it can have.
    if (
        by_chance < 5
        or seen > _SLIPS * by_chance
        or sum(n > 1 for n in Counter(group_of.values()).values()) < 2
    ):
        return None
    if named:
        sure = repeated.people >= _FEWEST_UNNAMED
    elif (
        repeated.people < _FEWEST_UNNAMED
        or sum(n * n for n in sizes.values()) < MUCH_REPEATED * repeated.rows
    ):
        return None
    else:
        sure = repeated.people > _MANY_VALUES and not _bins(group_of)
    return repeated if sure or _results_cluster(scanner, column, group_of, results) else None


def _halves(probability_of: Mapping[Value, Value]) -> dict[Value, Value]:
    """Return two groups, of the lower and the higher probabilities, since each person may have their own."""
    ordered = sorted(set(probability_of.values()), key=value_order)
    lower = set(ordered[: len(ordered) // 2])
    return {value: Value("lower" if p in lower else "higher") for value, p in probability_of.items()}


def _results_cluster(
    scanner: Scanner, column: str, group_of: Mapping[Value, Value], results: Sequence[str]
) -> bool:
    """Return whether values of one group fare unlike their neighbours, as people do and ages do not."""
    if not results:
        return False
    try:
        counts = _kept(scanner, [column, source_columns(scanner.spec, results[0])[0]])
    except TooManyCells:
        return True
    totals = Counter[Value]()
    for (_, result), weight in counts.items():
        totals[result] += weight
    lower, rows, hits = set[Value](), Counter[Value](), Counter[Value]()
    left = totals.total()
    for result in sorted(totals, key=value_order):  # About half of the rows, and never all.
        if not lower or 2 * left - totals[result] > totals.total():
            lower.add(result)
            left -= totals[result]
    for (value, result), weight in counts.items():
        rows[value] += weight
        hits[value] += weight * (result in lower)
    rate = hits.total() / (rows.total() or 1)
    ordered = sorted(rows.keys() & group_of.keys(), key=lambda one: (group_of[one], value_order(one)))
    # A smooth trend moves a rate by a few points at each step, and a cutoff makes one jump.
    squares = [
        min(
            9,
            (hits[a] / rows[a] - hits[b] / rows[b]) ** 2
            / (rate * (1 - rate) * (1 / rows[a] + 1 / rows[b]) + 0.002),
        )
        for a, b in pairwise(ordered)
        if group_of[a] == group_of[b]
    ]
    return bool(squares) and sum(squares) / len(squares) > 1 + max(0.15, 5 / sqrt(len(squares)))


def _kept(scanner: Scanner, names: Sequence[str]) -> Counter[tuple[Value, ...]]:
    """Return the rows that `where` keeps, and `unit` draws, and that have all of these variables."""
    scanner = copy(scanner)
    scanner.notes = {}  # How an unused column is read concerns nobody.
    scan = scanner.scan(names)
    rows = scan.kept
    for name in names:
        rows = rows & ~scan.values[name].blank
    counts = Counts(names, [scan.values[name] for name in names], scan.weights).take(rows).added()
    if len(counts) > limits.CELLS:
        raise TooManyCells
    return Counter(dict(zip(counts.cells(), map(int, counts.weights.tolist()), strict=True)))


def _bins(group_of: Mapping[Value, Value]) -> bool:
    """Return whether the groups are runs of the values in their order, as age bands are of ages."""
    groups = [group_of[value] for value in sorted(group_of, key=value_order)]
    by_chance = len(groups) - sum(n * n for n in Counter(groups).values()) / len(groups)
    return 4 * sum(one != other for one, other in pairwise(groups)) <= by_chance
