"""Sequents and frequencies: from the classifier and earlier steps, by Weakening and the compound rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from tndpq import limits
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.step import Theorem
from tndpq.kernel.values import Values
from tndpq.prover import value_sets
from tndpq.prover.facts import Fact, OutOfEffort, Share, number_of
from tndpq.prover.independences import moved_by_lemma
from tndpq.prover.search import Search, fits
from tndpq.prover.totals import cases_of, summed
from tndpq.prover.weakening import moved_to, starts, table_starts

QUOTIENTS = 2
"""How many times `quotient` may stand on one branch."""
_NESTED = 4
"""How many times `total`, or Weakening by an independence, may stand on one branch."""
_REORDERED = 4
"""A product of more variables is multiplied out in the first order that works, and in no other."""


def open_query(like: Share, context: Context, event: Context) -> Share:
    """Return a query of the same kind, with its number left open."""
    if isinstance(like, Sequent):
        return Sequent(context, event, None)
    return Frequency(context, event, None, None)


def shares(search: Search, query: Share, quotients: int = QUOTIENTS) -> Iterator[Theorem]:
    """Yield a theorem for each number that the query can be given, the simplest derivation first.

    A sample's estimates differ from context to context, and hypotheses may differ from anything.
    """
    search.spend(1 + len(query.context))
    if (key := (query, quotients, len(search.pending))) in search.underivable:
        return
    numbers = set()
    theorems = chain(
        _direct(search, query),
        _by_values(search, query),
        _composed(search, query, quotients),
        _by_other_contexts(search, query, quotients),
    )
    for theorem in theorems:
        if (number := number_of(theorem.judgment)) not in numbers:
            numbers.add(number)
            yield theorem
            if _settled(search, query):
                return
    if not numbers:
        search.underivable.add(key)


def _settled(search: Search, query: Share) -> bool:
    """Return whether the table refutes every number but one."""
    data = search.data
    if data is None or query.imposed or not (data.exact or isinstance(query, Frequency)):
        return False
    return data.answers(query.context, query.event) and data.tally(query.context, query.event) is not None


def _direct(search: Search, query: Share) -> Iterator[Theorem]:
    """Yield theorems about the same event, in the query's context or moved from another."""
    reads_classifier = search.reads_classifier and not query.imposed
    if reads_classifier and search.data:
        leaf = Fact(open_query(query, query.context, query.event))
        yield from filter(None, [search.proved(leaf)])
    cited, *others = (starts(tier, query) for tier in search.tiers)
    # The table's broadest estimate comes before earlier steps, which may hold narrow ones.
    table = table_starts(search, query) if reads_classifier and isinstance(query, Sequent) else iter(())
    groups = [*cited, islice(table, 1), *chain.from_iterable(others), table]
    wanted = query.probability if isinstance(query, Sequent) else None
    numbers, strays = set(), 0
    for facts in groups:
        for fact in facts:
            search.spend()
            stray = isinstance(fact.share, Sequent) and not fits(wanted, fact.share.p)
            strays += stray
            # One derivation of a wrong number is enough to say what the right one is.
            if number_of(fact.share) in numbers or (stray and strays > 1):
                continue
            if (start := search.proved(fact)) and (moved := moved_to(search, start, query.context, wanted)):
                numbers.add(number_of(fact.share))
                yield moved


def _by_values(search: Search, query: Share) -> Iterator[Theorem]:
    """Yield theorems from other values of the same variable, by `negation`, `sum` and `difference`."""
    if len(query.event) > 1:
        return
    ((variable, goal),) = query.event
    declared = search.theory.ranges.get(variable)

    def about(values: Values) -> Share:
        return open_query(query, query.context, Context.one(variable, values))

    def follow(steps: value_sets.Plan, proved: dict[Values, Theorem]) -> Iterator[Theorem]:
        for values, (rule, parts) in steps.items():
            if not (theorem := search.attempt(about(values), rule, *(proved[part] for part in parts))):
                return
            proved[values] = theorem
        yield proved[goal]

    events = (event for tier in search.tiers for event in tier.near(query) if event != query.event)
    given = [event[0][1] for event in dict.fromkeys(events)]
    while given and (steps := value_sets.plan(goal, given, declared, search.spend)):
        needed = [part for _, parts in steps.values() for part in parts if part not in steps]
        choices = {part: _direct(search, about(part)) for part in needed}
        first = {part: first_choice for part in choices if (first_choice := next(choices[part], None))}
        if len(first) == len(choices):
            yield from follow(steps, dict(first))
            for part, others in choices.items():
                for other in others:
                    yield from follow(steps, first | {part: other})
            return
        given = [values for values in given if values in first or values not in choices]


def _composed(search: Search, query: Share, quotients: int) -> Iterator[Theorem]:
    """Yield theorems by `update`, `product` and `quotient`."""
    context, event = query.context, query.event
    if isinstance(query, Frequency):
        yield from _pooled(search, query, quotients)
    if not _has_facts(search, query) and not (search.reads_classifier and search.data and not query.imposed):
        return
    if len(event) > limits.NESTING:
        raise OutOfEffort
    for first in _first_factors(search, query):
        factors, multiplied = ((context, first), (context.join(first), event.less(first))), False
        for theorem in _from_two(search, query, "product", factors, quotients):
            multiplied = True
            yield theorem
        if multiplied and len(event) > _REORDERED:
            return
    if not quotients:
        return
    yield from _divided(search, query, quotients - 1)
    if len(event) == 1:
        ((variable, values),) = event
        if rest := value_sets.complement(values, search.theory.ranges.get(variable)):
            negated = open_query(query, context, Context.one(variable, rest))
            for opposite in _divided(search, negated, quotients - 1):
                yield from filter(
                    None, [search.attempt(open_query(query, context, event), "negation", opposite)]
                )
    if isinstance(query, Sequent) and (core := search.core(context, event.variables)) != context:
        for theorem in _divided(search, open_query(query, core, event), quotients - 1):
            yield from filter(None, [moved_to(search, theorem, context)])


def _by_other_contexts(search: Search, query: Share, quotients: int) -> Iterator[Theorem]:
    """Yield theorems by an independence, or by `total` over a variable that the event is conditioned on."""
    key = query.context, query.event
    if not isinstance(query, Sequent) or key in search.pending or len(search.pending) >= _NESTED:
        return

    def solve(context: Context, event: Context) -> Theorem | None:
        search.pending.add(key)
        try:
            return next(shares(search, Sequent(context, event, None), min(quotients, 1)), None)
        finally:
            search.pending.discard(key)

    yield from moved_by_lemma(search, query, solve)
    # A sum of the table's own shares says nothing that it does not.
    by_rows = search.data and search.reads_classifier
    if by_rows and not (
        search.supposing and (query.imposed or any(map(search.theory.source.lacks, query.variables)))
    ):
        return
    known = set[str]().union(
        *(tier.mentioned.get((Sequent, query.event.variables), ()) for tier in search.tiers)
    )
    for name in sorted(known.difference(query.variables)):
        weighed = _has_facts(search, Sequent(EVERYONE, Context.one(name, Values.of()), None))
        if weighed or (by_rows and search.theory.source.tells(name)):
            yield from filter(None, [summed(search, query, cases_of(search, (name,)), solve)])


def _first_factors(search: Search, query: Share) -> list[Context]:
    """Return the events to split off a product: each variable, and parts whose joint is known."""
    firsts = [Context.one(*pair) for pair in query.event]
    for right, _ in search.shapes(type(query)):
        if len(right) > 1:
            part = query.event.only(right)
            firsts += [part, query.event.less(part)]
    return [first for first in dict.fromkeys(firsts) if first and first != query.event]


def _has_facts(search: Search, query: Share) -> bool:
    """Return whether each variable of the event stands on the right of some fact."""
    rights = [right for right, _ in search.shapes(type(query))]
    return all(any(name in right for right in rights) for name, _ in query.event)


def _from_two(
    search: Search, query: Share, rule: str, premises: Sequence[tuple[Context, Context]], quotients: int
) -> Iterator[Theorem]:
    """Yield theorems by a rule with two premises, each given as a context and an event."""
    claim = open_query(query, query.context, query.event)
    one, other = (open_query(query, *premise) for premise in premises)
    for first in shares(search, one, quotients):
        for second in shares(search, other, quotients):
            yield from filter(None, [search.attempt(claim, rule, first, second)])


def _divided(search: Search, query: Share, quotients: int) -> Iterator[Theorem]:
    """Yield theorems by `quotient`: from a known joint, or by Bayes's rule from one that can be made."""
    context, event = query.context, query.event
    if not _has_facts(search, query):
        return
    joints = (
        fact.share.event
        for tier in search.tiers
        for (kind, right), facts in tier.facts.items()
        if kind is type(query) and set(right) > dict(event).keys()
        for fact in facts
    )
    rests = [joint.less(event) for joint in dict.fromkeys(joints) if set(joint) > set(event)]
    # Bayes's rule turns round only what is known in the light of the event.
    shapes = search.shapes(type(query))
    turned = {name for right, mentioned in shapes if not mentioned.isdisjoint(dict(event)) for name in right}
    conditions = context.observed.only(turned)
    for rest in dict.fromkeys((*rests, *(Context.one(*pair) for pair in conditions), conditions)):
        search.spend()
        if rest and set(rest) <= set(context):
            outer = context.less(rest)
            premises = (outer, event.join(rest)), (outer, rest)
            yield from _from_two(search, query, "quotient", premises, quotients)
        elif rest and dict(rest).keys().isdisjoint(dict(context)):
            premises = (context, event.join(rest)), (context.join(event), rest)
            yield from _from_two(search, query, "quotient", premises, quotients)


def _pooled(search: Search, query: Frequency, quotients: int) -> Iterator[Theorem]:
    """Yield theorems by `update`, from counts whose contexts split one variable's values."""
    counted = {name for _, mentioned in search.shapes(Frequency) for name in mentioned}
    ranges, unnamed = search.theory.ranges, sorted(counted.difference(query.variables))
    # A variable that the query leaves out is pooled over all that it can be.
    wholes = [(name, Values.of(*ranges[name]) if name in ranges else ~Values.of()) for name in unnamed]
    for variable, whole in (*query.context, *wholes):
        if whole.single is not None:
            continue
        held = (
            values
            for name in dict(query.event)
            for right in dict.fromkeys(((name,), query.event.variables))
            for fact in search.facts_about(Frequency, right)
            if (values := dict(fact.share.context).get(variable)) and values != whole and not values & ~whole
        )
        parts: dict[Values, Theorem] = {}
        for values in sorted(dict.fromkeys(held), key=lambda values: len(values.members)):
            context = query.context.without([variable]).join(Context.one(variable, values))
            for theorem in islice(shares(search, open_query(query, context, query.event), quotients), 1):
                parts[values] = theorem
        if cover := _cover(search, whole, list(parts)):
            claim = replace(query, hits=None, runs=None)
            yield from filter(None, [search.attempt(claim, "update", *(parts[part] for part in cover))])


def _cover(search: Search, whole: Values, parts: Sequence[Values]) -> list[Values] | None:
    """Return disjoint parts that make up the whole, if there are such."""
    left: list[tuple[Values, list[Values]]] = [(whole, [])]
    while left:
        rest, chosen = left.pop()
        search.spend(1 + len(parts) // 50)
        if not rest:
            return chosen
        # Some part must hold the least value that is left, or the values that have no name.
        least = None if rest.negated else min(rest.members)
        fitting = (part for part in parts if (part.negated if least is None else least in part))
        left += [(rest & ~part, [*chosen, part]) for part in fitting if not part & ~rest]
    return None
