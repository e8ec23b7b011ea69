"""The steps to a sequent with `do`, or from one."""

from collections.abc import Iterator
from itertools import islice

from tndpq.graphs.identification import Shape
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.structural import require_nodes
from tndpq.kernel.split import node_of
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.values import Imposed, Values
from tndpq.prover.effects.identification import by_identification, from_listed_factors
from tndpq.prover.effects.routes import Planner, Route
from tndpq.prover.search import Search
from tndpq.prover.shares import shares
from tndpq.prover.totals import cases_of, summed
from tndpq.prover.weakening import moved_to

DEPTH = 4
"""How many rules other than single moves may stand on one branch. A front door takes three."""
_ADJUSTING = 1
"""The depth of a sum over back doors. Past it, identification is tried first: it needs no search."""
_ESTIMATES = 8
"""In a sample each route gives its own estimate. So many are tried against the one that is claimed."""


def turned(kind: type[Values], context: Context, name: str) -> Context:
    """Return the context with this variable observed, or set."""
    held = dict(context)[name]
    return context.without([name]).join(Context.one(name, kind(held.members, held.negated, held.named)))


def unanswerable(search: Search, query: Sequent) -> Refusal | None:
    """Return the refusal, if a variable of the query is no node that can be asked about."""
    try:
        require_nodes(Step("", query, ()), search.theory, tuple(map(node_of, query.variables)))
    except Refusal as refusal:
        return refusal
    return None


def effects(search: Search, query: Sequent) -> Iterator[Theorem]:
    """Yield theorems about the query that need `exchange` or `action`, the simplest first."""
    if unanswerable(search, query):
        return
    solver = _Solver(search)
    yield from solver.from_earlier(query)
    if query.imposed and (theorem := from_listed_factors(search, query, _Solver(search).observed)):
        yield theorem
        return
    for depth in range(DEPTH + 1) if query.imposed else ():
        if depth == _ADJUSTING + 1 and (theorem := by_identification(search, query, solver.observed)):
            yield theorem
            if not search.theory.source.sampled:
                return
        first = list(islice(solver.along_routes(query, depth), 1))
        yield from first
        if first and search.theory.source.sampled:
            yield from islice(solver.along_routes(query, depth), 1, _ESTIMATES)
        if first:
            return


class _Solver:
    def __init__(self, search: Search) -> None:
        self._search, self._routes = search, Planner(search)
        self._solved: dict[tuple[Context, Context, int], Theorem | None] = {}

    def _solve(self, context: Context, event: Context, depth: int) -> Theorem | None:
        if (key := (context, event, depth)) not in self._solved:
            query = Sequent(context, event, None)
            theorem = next(shares(self._search, query), None) or next(self.from_earlier(query), None)
            if not theorem and context.imposed:
                theorem = next(self.along_routes(query, depth), None)
            elif not theorem:
                self._search.lacking_parts.append(query)
            self._solved[key] = theorem
        return self._solved[key]

    def observed(self, context: Context, event: Context) -> Theorem | None:
        return self._solve(context, event, 0)

    def along_routes(self, query: Sequent, depth: int) -> Iterator[Theorem]:
        for route in self._routes.of(Shape.of(query), depth):
            yield from filter(None, [self._follow(query.context, query.event, route)])

    def _follow(self, context: Context, event: Context, route: Route) -> Theorem | None:
        (kind, names, depth), search = route, self._search

        def solve(context: Context, event: Context = event) -> Theorem | None:
            return self._solve(context, event, depth)

        def conclude(rule: str, *premises: Theorem | None, left: Context = context) -> Theorem | None:
            return search.attempt(Sequent(left, event, None), rule, *premises)

        if kind in ("action", "weakening"):
            return conclude(kind, solve(context.without(names)))
        if kind == "exchange":
            return conclude(kind, solve(turned(Values, context, names[0])))
        if kind == "total":
            return summed(search, Sequent(context, event, None), cases_of(search, names), solve)
        if kind == "quotient":
            outer, known = context.without(names), context.only(names)
            return conclude(kind, solve(outer, event.join(known)), solve(outer, known))
        if kind == "product":
            first = event.only(names)
            return conclude(kind, solve(context, first), solve(context.join(first), event.less(first)))
        if kind == "detour":
            settings = (turned(Imposed, case, names[0]) for case in cases_of(search, names) if case.atomic)
            return next(
                filter(None, (conclude("action", solve(context.join(setting))) for setting in settings)), None
            )
        contexts = [context]
        for name in names[1:]:
            contexts.append(turned(Imposed, contexts[-1], name))
        reached = conclude("action", solve(contexts[-1].without(names[:1])), left=contexts.pop())
        while contexts:
            reached = conclude("exchange", reached, left=contexts.pop())
        return reached

    def from_earlier(self, query: Sequent) -> Iterator[Theorem]:
        """Yield theorems from earlier steps about the same event, where those have `do`."""
        for fact in self._search.facts_about(Sequent, query.event.variables):
            self._search.spend()
            worlds = fact.share.imposed and fact.share.context != query.context
            if worlds and fact.share.event == query.event and (start := self._search.proved(fact)):
                misses = len(self._search.misses)
                moved = moved_to(self._search, start, query.context)
                del self._search.misses[misses:]  # The graph explains a failure better than these.
                yield from filter(None, [moved])
