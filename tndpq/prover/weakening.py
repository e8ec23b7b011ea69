"""Chains that move a sequent to another context: Weakening, strengthening, and their kin under `do`."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Number, Sequent
from tndpq.kernel.listed.reasons import AgainstLines
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.reasons import AgainstRows, AgainstTable
from tndpq.kernel.values import Imposed
from tndpq.prover.facts import Fact, Share, Tier
from tndpq.prover.search import Miss, Search, fits
from tndpq.subsets import subsets

_COMPARED = 32
"""Of many facts that would serve, the nearest of so many is tried first."""
_SHAPES = 64
"""Sets of further columns in which a sample is searched for a claimed estimate."""
_OF_THE_CONTEXT = (AgainstLines, AgainstTable, AgainstRows)
"""Refusals that no other route to the same context would escape."""


def distance(one: Context, other: Context) -> int:
    return len(set(one) ^ set(other))


def moved_to(search: Search, start: Theorem, goal: Context, wanted: Number = None) -> Theorem | None:
    """Return the sequent `start` in the context `goal`, if a chain of steps leads there.

    The graph admits any order, but the classifier may refute a step in one context and not in another. So
    this backtracks through every order of the additions and removals.
    """
    sequent = start.judgment
    if not isinstance(sequent, Sequent) or sequent.context == goal:
        return start
    seen = {sequent.context}
    trail = [(start, _moves(sequent.context, goal))]
    while trail:
        premise, moves = trail[-1]
        rule, context = next(moves, ("", EVERYONE))
        search.spend()
        if not rule:
            trail.pop()
        elif context not in seen:
            claim = Sequent(context, sequent.event, sequent.p)
            outcome = search.outcome(claim, rule, premise)
            if isinstance(outcome, Theorem):
                if context == goal:
                    return outcome
                seen.add(context)
                trail.append((outcome, _moves(context, goal)))
                continue
            search.misses.append(Miss(outcome, claim, rule, (premise,), not fits(wanted, sequent.p)))
            if isinstance(outcome, _OF_THE_CONTEXT):
                seen.add(context)
            if goal in seen or outcome.code in ("wrong-graph", "not-ground"):
                return None
    return None


def _moves(context: Context, goal: Context) -> Iterator[tuple[str, Context]]:
    """Yield each rule that brings the context one variable nearer to the goal, with the context it gives."""
    wanted = dict(goal)
    for name, values in context.less(goal):
        if name in wanted and values.blocks and wanted[name].single == values.single:
            yield "exchange", context.without([name]).join(goal.only([name]))
        else:
            yield "action" if isinstance(values, Imposed) else "strengthening", context.without([name])
    for name, values in goal.without(context.variables):
        yield "action" if isinstance(values, Imposed) else "weakening", context.join(goal.only([name]))


def starts(tier: Tier, query: Share) -> list[Iterator[Fact]]:
    """Return the facts about the query's event, by number. One that its own context has comes first."""
    groups = tier.near(query).get(query.event, {}).values()
    ordered = sorted(groups, key=lambda alike: query.context not in alike)
    return [_nearest(alike, query.context) for alike in ordered]


def _nearest(alike: dict[Context, Fact], goal: Context) -> Iterator[Fact]:
    """Yield facts that differ only in their context, those nearer to the goal first."""
    if goal in alike:
        yield alike[goal]
    facts = iter(alike.values())
    yield from sorted(islice(facts, _COMPARED), key=lambda fact: distance(fact.share.context, goal))
    yield from facts


def table_starts(search: Search, query: Sequent) -> Iterator[Fact]:
    """Yield the table's sequents in other contexts with the query's core, those with the most rows first."""
    data, right = search.data, query.event.variables
    core = search.core(query.context, right)
    if data is None or not data.answers(core, query.event) or not data.tally(core, query.event):
        return
    outside = (pair for pair in query.context if pair not in core)
    spare = [pair for pair in outside if data.answers(Context([pair]), query.event)]
    for extra in subsets(spare):
        search.spend(50)
        context = core.join(Context(extra))
        if context != query.context and (tally := data.tally(context, query.event)):
            yield Fact(Sequent(context, query.event, tally.mean))
    if not data.exact and isinstance(query.probability, Fraction):
        yield from _other_estimates(search, query, core)


def _other_estimates(search: Search, query: Sequent, core: Context) -> Iterator[Fact]:
    """Yield the sequents of a sample, in other contexts, whose estimate is exactly the claimed one."""
    data, graph, right = search.data, search.theory.graph, query.event.variables
    if data is None or graph is None or not all(name in graph.nodes for name in (*right, *dict(core))):
        return
    atomic = {name for name, values in core if values.blocks}
    free = [
        name
        for name in dict.fromkeys((*dict(query.context), *islice(graph.nodes, _SHAPES)))
        if name in graph.nodes and name not in (*right, *dict(core), data.table.probability_variable)
        if data.table.has(name) and graph.separated({name}, set(right), atomic, dict(core).keys() - atomic)
    ]
    for shape in islice(subsets(free, 1), _SHAPES):
        strata = data.strata(Scope((), right, shape, core))
        for key in strata.keys:
            search.spend()
            if strata.share(key, (), query.event).mean == query.probability:
                yield Fact(Sequent(core.join(Context.of(shape, key)), query.event, query.probability))


def obstacle(search: Search, query: Sequent) -> Miss | None:
    """Return the kernel's refusal on the way from the likeliest starting point to the query's context."""
    goal, right = query.context, query.event.variables
    held = dict(goal)

    def remoteness(fact: Fact) -> tuple[bool, bool, int]:
        share = fact.share
        same = share.event == query.event
        fitting = same and isinstance(share, Sequent) and fits(query.probability, share.p)
        return not fitting, not same, distance(share.context, goal)

    # A fact about another value of a variable that matters is no starting point at all.
    facts = [
        fact
        for fact in search.facts_about(Sequent, right)
        if (core := search.core(fact.share.context, right)) != search.core(goal, right)
        if all(held.get(name, values) == values for name, values in core)
    ]
    if not facts:
        return None
    nearest = min(facts, key=remoteness)
    # Unless it gives the very number claimed, a lacking line may be the better explanation.
    if query.probability is None or remoteness(nearest)[0]:
        other_number = query.probability is not None and nearest.share.event == query.event
        if other_number or search.theory.graph is None or any(tier.near(query) for tier in search.tiers):
            return None
    reached = search.proved(nearest)
    while reached and isinstance(sequent := reached.judgment, Sequent):
        premise, reached, miss = reached, None, None
        for rule, context in _moves(sequent.context, goal):
            claim = Sequent(context, sequent.event, sequent.p)
            outcome = search.outcome(claim, rule, premise)
            if not isinstance(outcome, Refusal):
                reached = outcome
                break
            miss = Miss(outcome, claim, rule, (premise,))
        else:
            return miss
    return None
