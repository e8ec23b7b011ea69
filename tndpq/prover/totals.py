"""Total probability: the cases to sum over, and the sum."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import product
from typing import cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.step import Theorem
from tndpq.kernel.values import Key, Values
from tndpq.prover.search import Search

Solve = Callable[[Context, Context], Theorem | None]
"""A theorem about an event in a context, if one is found."""


def cases_of(search: Search, names: Names) -> Iterator[Context]:
    """Yield values for these variables: those that rows have, or else that lines and steps name."""
    if search.data and all(map(search.data.tells, names)):
        keys = sorted(cast(Iterable[Key], search.data.table.count(names)))
        return (Context.of(names, key) for key in keys)
    return (
        Context(zip(names, held, strict=True)).join()
        for held in product(*(known_values(search, n) for n in names))
    )


def known_values(search: Search, name: str) -> list[Values]:
    """Return a variable's known values. Those in some context come first, since a case needs such a fact."""
    shares = [fact.share for fact in search.facts()]
    search.spend(len(shares) // 10)
    pairs = [pair for share in shares for pair in share.context.observed]
    pairs += [pair for share in shares for pair in share.event]
    declared = map(Values.of, search.theory.ranges.get(name, ()))
    return list(dict.fromkeys([*(values for variable, values in pairs if variable == name), *declared]))


def summed(search: Search, query: Sequent, cases: Iterable[Context], solve: Solve) -> Theorem | None:
    """Derive the query by `total`, over the first disjoint cases that have all the probability."""
    premises, taken, covered = list[Theorem](), list[Context](), Fraction(0)
    for case in cases:
        search.spend()
        if not search.data and any(_overlap(case, other) for other in taken):
            continue
        weight = solve(query.context, case)
        if not weight or not (share := cast(Sequent, weight.judgment).p):
            continue
        if part := solve(query.context.join(case), query.event):
            premises, covered = [*premises, weight, part], covered + share
            taken.append(case)
        elif search.data:  # No other case could stand in for this one.
            return None
        if covered == 1:
            return search.attempt(Sequent(query.context, query.event, None), "total", *premises)
    return None


def _overlap(one: Context, other: Context) -> bool:
    return all(mine & theirs for (_, mine), (_, theirs) in zip(one, other, strict=True))
