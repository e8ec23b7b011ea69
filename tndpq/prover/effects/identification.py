"""Whether the graph fixes an effect, and the steps along the derivation by which it does."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError
from itertools import islice

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.identification import Derivation, Identifier, Shape
from tndpq.kernel.context import Context, Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Imposed, Values
from tndpq.prover.effects.doors import measured
from tndpq.prover.search import Search
from tndpq.prover.totals import Solve, cases_of, summed

_SETTINGS = 64
"""How many values are tried where any would do, but not all need have rows."""


def is_identifiable(theory: Theory, causes: Names, right: Names, given: Names = ()) -> bool | None:
    """Return whether all models of the graph that give one table give one effect, or None if unknown."""
    graph = theory.bound_graph
    nodes = graph.nodes - graph.latent - theory.selected.keys()
    if reachable(graph.parents, theory.selected).keys() & nodes or not nodes >= {*causes, *right, *given}:
        return None
    if Identifier(graph, nodes).hedge(Shape(frozenset(right), frozenset(causes), frozenset(given))):
        return False
    needed = reachable(graph.parents, (*right, *given)).keys() & nodes - {*right}
    return None if any(map(theory.source.hides, needed)) else True


def by_identification(
    search: Search, query: Sequent, observed: Solve, factors: dict[str, set[str]] | None = None
) -> Theorem | None:
    """Return a theorem about a query with `do`, if the graph fixes it and `observed` answers the rest."""
    graph, shape = search.theory.bound_graph, Shape.of(query)
    nodes = {node for node in graph.nodes if measured(search.theory, node)}
    if shape.compound or not nodes >= {*query.variables}:
        return None
    if not (identifier := Identifier(graph, nodes, factors)).hedge(shape):
        # The factors may follow no one order, and the formula may be past its limit.
        with suppress(CycleError, TndpqError), search.allowance(limits.IDENTIFIED_STATES):
            derivation = identifier.derivation(shape)
            return _Follower(search, observed).follow(derivation, query.context, query.event)
    return None


def from_listed_factors(search: Search, query: Sequent, observed: Solve) -> Theorem | None:
    """Return such a theorem from lines that give each node's chances, given some before it.

    A search for any other observed share among many such lines is slow, and seldom ends well.
    """
    if search.data or search.supposing or not search.reads_classifier:
        return None
    nodes = {node for node in search.theory.bound_graph.nodes if measured(search.theory, node)}
    factors = {node: set[str]() for node in nodes}
    for node in nodes:
        for fact in search.tiers[1].facts.get((Sequent, (node,)), ()):
            factors[node] |= nodes.intersection(fact.share.context.variables)
    lacking, misses = [*search.lacking_parts], [*search.misses]
    theorem = by_identification(search, query, observed, factors)
    search.lacking_parts, search.misses = lacking, misses  # Another way may need less.
    return theorem


class _Follower:
    """Takes the steps of a derivation, for the values of one query."""

    def __init__(self, search: Search, observed: Solve) -> None:
        self._search, self._observed = search, observed
        self._followed: dict[tuple[Derivation, Context, Context], Theorem | None] = {}

    def follow(self, derivation: Derivation, context: Context, event: Context) -> Theorem | None:
        if (key := (derivation, context, event)) not in self._followed:
            self._followed[key] = self._last_step(derivation, context, event)
        return self._followed[key]

    def _last_step(self, derivation: Derivation, context: Context, event: Context) -> Theorem | None:
        if derivation.rule == "observed":
            return self._observed(context, event)
        if derivation.rule == "same":
            return next(filter(None, self._moved(derivation, context, event)), None)
        query, (first, second) = Sequent(context, event, None), derivation.premises
        if derivation.rule == "total":

            def part(left: Context, right: Context) -> Theorem | None:
                return self.follow(second if right == event else first, left, right)

            return summed(self._search, query, cases_of(self._search, (*first.shape.right,)), part)
        values = context.join(event)
        premises = list[Theorem]()
        for premise in derivation.premises:
            right = values.only(premise.shape.right)
            if not (theorem := self.follow(premise, _context(premise.shape, values), right)):
                return None
            premises.append(theorem)
        return self._search.attempt(query, derivation.rule, *premises)

    def _moved(self, derivation: Derivation, context: Context, event: Context) -> Iterator[Theorem | None]:
        """Yield an outcome for each choice of values for the variables that the moves bring in."""
        (premise,), shapes = (
            derivation.premises,
            [derivation.shape, *(move.shape for move in derivation.moves)],
        )
        new = {name for shape in shapes for name in shape.imposed}.difference(context.variables)
        cases = cases_of(self._search, tuple(sorted(new))) if new else [Context()]
        for case in islice((case for case in cases if case.atomic == case), _SETTINGS):
            values = context.join(case)
            reached = self.follow(premise, _context(premise.shape, values), event)
            for move, shape in zip(reversed(derivation.moves), reversed(shapes[:-1]), strict=True):
                claim = Sequent(_context(shape, values), event, None)
                reached = self._search.attempt(claim, move.rule, reached)
            yield reached


def _context(shape: Shape, values: Context) -> Context:
    """Return the context of this shape, in which each variable has its value from `values`."""
    return Context(
        (name, (Imposed if name in shape.imposed else Values)(held.members, held.negated, held.named))
        for name, held in values.only(shape.imposed | shape.atomic)
    )
