"""Sequents about people who have one value and are given another: `MS: married, do MS: divorced`.

Each route takes the observed copy out of the query, so that what is left is an ordinary effect.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from tndpq.graphs.identification import Shape
from tndpq.kernel.context import Context, Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.rules.interventions import Move
from tndpq.kernel.split import Natural, is_split, with_copies
from tndpq.kernel.step import Theorem
from tndpq.kernel.values import Imposed, Values
from tndpq.prover.effects.doors import barrier, closing_sets, measured
from tndpq.prover.effects.steps import effects, turned, unanswerable
from tndpq.prover.search import Search
from tndpq.prover.shares import shares
from tndpq.prover.totals import cases_of, summed
from tndpq.prover.value_sets import complement

_DEPTH = 2
"""How many sums may stand on one branch."""


def splits_a_node(query: Sequent) -> bool:
    return is_split(query.context) or is_split(query.event)


def split_effects(search: Search, query: Sequent) -> Iterator[Theorem]:
    """Yield a theorem about a query that splits a node."""
    if not unanswerable(search, query):
        solver = _Solver(search)
        theorems = (solver.solve(query.context, query.event, depth) for depth in range(_DEPTH + 1))
        yield from islice(filter(None, theorems), 1)


class _Solver:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._solved: dict[tuple[Sequent, int], Theorem | None] = {}

    def solve(self, context: Context, event: Context, depth: int) -> Theorem | None:
        query = with_copies(Sequent(context, event, None))
        key = query, depth if splits_a_node(query) else 0
        if key not in self._solved:
            self._solved[key] = None  # No route may lead back to its own start.
            routes = self._routes(query, depth) if splits_a_node(query) else effects(self._search, query)
            self._solved[key] = next(shares(self._search, query), None) or next(filter(None, routes), None)
            if not (self._solved[key] or query.imposed):
                self._search.lacking_parts.append(query)
        return self._solved[key]

    def _step(self, context: Context, event: Context, rule: str, *premises: Theorem | None) -> Theorem | None:
        return self._search.attempt(with_copies(Sequent(context, event, None)), rule, *premises)

    def _routes(self, query: Sequent, depth: int) -> Iterator[Theorem | None]:
        search, context, event = self._search, query.context, query.event
        solve, step = partial(self.solve, depth=depth), partial(self._step, context, event)
        search.spend(10 * len(context))

        def admits(move: Move, name: str) -> bool:
            return not barrier(search.theory, move, (name,), Shape.of(query))

        for name, values in context.imposed:
            if (Natural(name), Values(values.members)) in context:
                yield step("exchange", solve(context.without([name]), event))
            elif admits("action", name):
                yield step("action", solve(context.without([name]), event))
        for name in context.observed.variables:
            if admits("weakening", name):
                yield step("weakening", solve(context.without([name]), event))
        for name in context.observed.atomic.variables:
            # Once a mediator is set, the first setting may be idle.
            if name in self._mediators(query) and admits("exchange", name):
                yield step("exchange", solve(turned(Imposed, context, name), event))
        for first in (Context([pair]) for pair in event if len(event) > 1):
            if weight := solve(context, first):
                yield step("product", weight, solve(context.join(first), event.less(first)))
        if depth:
            for names in self._cases(query):
                yield summed(search, query, cases_of(search, names), partial(self.solve, depth=depth - 1))
            yield from self._by_the_others(query, depth - 1)

    def _mediators(self, query: Sequent) -> set[str]:
        graph, imposed = self._search.theory.bound_graph, query.context.imposed.variables
        earlier = reachable(graph.parents, map(str, query.event.variables))
        return (reachable(graph.children, imposed).keys() & earlier.keys()) - {
            *imposed,
            *query.event.variables,
        }

    def _cases(self, query: Sequent) -> Iterator[Names]:
        """Yield sets to sum over: those that close the back doors, possible front doors, and each cause."""
        theory, used = self._search.theory, set(map(str, query.variables))
        graph, imposed, right = theory.bound_graph, query.context.imposed.variables, query.event.variables
        seen = query.context.observed.without([Natural(name) for name in imposed])
        sets: list[set[str]] = []
        if not is_split(query.event):
            known = seen.atomic.variables, seen.less(seen.atomic).variables
            sets += map(set, closing_sets(theory, imposed, right, *known))
        free = {name for name in reachable(graph.parents, map(str, right)) if measured(theory, name)} - used
        between = self._mediators(query) & free
        sets += [between.intersection(child for name in imposed for child in graph.children[name]), between]
        sets += ({name} for name in sorted(free))
        yield from filter(None, dict.fromkeys(tuple(sorted(names)) for names in sets))

    def _by_the_others(self, query: Sequent, depth: int) -> Iterator[Theorem | None]:
        """Yield the effect on all who lack the value that is set, from that on everyone and on the rest."""
        event, step, solve = query.event, self._step, partial(self.solve, depth=depth)
        for name, values in query.context.imposed:
            lacking, outer = query.context.only([Natural(name)]), query.context.without([Natural(name)])
            having = Context.one(Natural(name), Values(values.members))
            rest = complement(values, self._search.theory.ranges.get(name))
            if lacking != Context.one(Natural(name), rest) or not (everyone := solve(outer, event)):
                continue
            share = solve(outer, having)
            both = share and step(
                outer, having.join(event), "product", share, solve(outer.join(having), event)
            )
            turned = step(outer.join(event), having, "quotient", both, everyone)
            others = step(outer.join(event), lacking, "negation", turned)
            joint = step(outer, lacking.join(event), "product", everyone, others)
            yield step(
                query.context, event, "quotient", joint, joint and step(outer, lacking, "negation", share)
            )
