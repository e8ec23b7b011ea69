"""How to reach one set of a variable's values from others, by `negation`, `sum` and `difference`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from tndpq.kernel.values import Value, Values

_How = tuple[str, tuple[Values, ...]]
Plan = dict[Values, _How]
"""For each set, in an order that works: its rule and its premises. The other sets are given."""

_COMBINATIONS = 4_000


def complement(values: Values, declared: Sequence[Value] | None) -> Values:
    return ~values if declared is None else (~values).within(declared)


def plan(
    goal: Values, given: Sequence[Values], declared: Sequence[Value] | None, spend: Callable[[int], None]
) -> Plan | None:
    """Return the steps that make the goal from the given sets, if any do."""
    spend(len(given))
    rest = complement(goal, declared)
    if rest in given:
        return {goal: ("negation", (rest,))}
    if steps := _summed(goal, given):
        return steps
    if steps := _summed(rest, given):
        return steps | {goal: ("negation", (rest,))}
    if rest and all(values.single is not None for values in given):
        return None  # From single values nothing else can be made.
    reached: Plan = {}
    for values, how in islice(_combinations(list(given), declared), _COMBINATIONS):
        spend(1)
        if values and values not in given:
            reached.setdefault(values, how)
        if values == goal:
            return _needed(goal, reached)
    return None


def _summed(goal: Values, given: Sequence[Values]) -> Plan | None:
    """Return the steps that make the goal as a disjoint union, if the largest parts do."""
    steps: Plan = {}
    total = Values.of()
    for part in sorted(given, key=lambda values: (not values.negated, -len(values.members))):
        if not part & ~goal and not part & total:
            if total:
                steps[total | part] = ("sum", (total, part))
            total |= part
    return steps if total == goal else None


def _combinations(known: list[Values], declared: Sequence[Value] | None) -> Iterator[tuple[Values, _How]]:
    """Yield, breadth first, each set that the known ones make.

    Two sets that make nothing give the empty set, so that every look is counted.
    """
    seen = set(known)
    for index, one in enumerate(known):
        made = [(complement(one, declared), ("negation", (one,)))]
        for values, how in (*made, *(_combined(one, other) for other in known[:index])):
            yield values, how
            if values and values not in seen:
                seen.add(values)
                known.append(values)


def _combined(one: Values, other: Values) -> tuple[Values, _How]:
    shared = one & other
    if not shared:
        return one | other, ("sum", (other, one))
    whole, part = (one, other) if shared == other else (other, one)
    return whole & ~part if shared == part else Values.of(), ("difference", (whole, part))


def _needed(goal: Values, reached: Plan) -> Plan:
    """Return the steps that the goal depends on."""
    needed = {goal}
    for values in reversed(reached):
        if values in needed:
            needed.update(reached[values][1])
    return {values: how for values, how in reached.items() if values in needed}
