"""The ways in which the graph lets a query with `do` be reduced, whatever the values."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tndpq.graphs.identification import Shape
from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.rules.interventions import Move
from tndpq.prover.effects.doors import barrier, closing_sets, measured
from tndpq.prover.search import Search

_NONE = frozenset[str]()


class Route(NamedTuple):
    """The last rule, the variables that it is about, and the depth left to its premises.

    A `swap` sets the observed variables that follow the first, which can then be dropped. A `detour` sets
    one more variable, to any value.
    """

    kind: Literal["action", "exchange", "weakening", "swap", "total", "quotient", "product", "detour"]
    names: Names
    depth: int


class Planner:
    """Finds routes whose premises have routes too, down to queries without `do`."""

    def __init__(self, search: Search) -> None:
        self._search, self._theory, self._graph = search, search.theory, search.theory.bound_graph
        self._solvable: dict[tuple[Shape, int], bool] = {}
        self._admitted: dict[object, bool] = {}

    def solvable(self, shape: Shape, depth: int) -> bool:
        if (shape, depth) not in self._solvable:
            self._solvable[shape, depth] = not shape.imposed or any(self.of(shape, depth))
        return self._solvable[shape, depth]

    def of(self, shape: Shape, depth: int) -> Iterator[Route]:
        for route, premises in self._candidates(shape, depth):
            self._search.spend()
            if all(self.solvable(premise, route.depth) for premise in premises):
                yield route

    def _admits(self, move: Move, name: str, shape: Shape) -> bool:
        if (key := (move, name, shape.without({name}))) not in self._admitted:
            self._search.spend(5 + len(self._graph.edges) // 5)
            self._admitted[key] = not barrier(self._theory, move, (name,), shape)
        return self._admitted[key]

    def _candidates(self, shape: Shape, depth: int) -> Iterator[tuple[Route, list[Shape]]]:
        for name in _sorted(shape.imposed):
            if self._admits("exchange", name, shape):
                yield Route("exchange", (name,), depth), [shape.seeing({name})]
            if self._admits("action", name, shape):
                yield Route("action", (name,), depth), [shape.without({name})]
        for name in _sorted(shape.atomic | shape.compound):
            if self._admits("weakening", name, shape):
                yield Route("weakening", (name,), depth), [shape.without({name})]
        if depth:
            yield from self._deeper(shape, depth - 1)

    def _deeper(self, shape: Shape, depth: int) -> Iterator[tuple[Route, list[Shape]]]:
        set_, moved = shape, list[str]()
        for name in _sorted(shape.atomic) * 2:  # Setting one may let another be set.
            if name not in moved and self._admits("exchange", name, set_):
                set_, moved = set_.setting({name}), [*moved, name]
        for name in _sorted(shape.imposed) if moved else ():
            if self._admits("action", name, set_):
                yield Route("swap", (name, *moved), depth), [set_.without({name})]
        for names in self._cases(shape):
            cases = frozenset(names)
            yield Route("total", names, depth), [shape._replace(right=cases), shape.seeing(cases)]
        known = shape.atomic | shape.compound
        if later := known.intersection(reachable(self._graph.children, shape.imposed)):
            outer = shape.without(later)
            premises = [outer._replace(right=shape.right | later), outer._replace(right=later)]
            yield Route("quotient", _sorted(later), depth), premises
        for name in _sorted(shape.right) if len(shape.right) > 1 else ():
            rest = shape.seeing({name})._replace(right=shape.right - {name})
            yield Route("product", (name,), depth), [shape._replace(right=frozenset([name])), rest]
        parents = {parent for name in shape.imposed for parent in self._graph.parents[name]}
        for name in _sorted(parents - _NONE.union(*shape)):
            if measured(self._theory, name) and self._admits("action", name, shape):
                yield Route("detour", (name,), depth), [shape.setting({name})]

    def _cases(self, shape: Shape) -> Iterator[Names]:
        """Yield sets to sum over: those that close the back doors, possible front doors, and each cause."""
        right, imposed, atomic, compound = shape.in_order()
        yield from filter(None, closing_sets(self._theory, imposed, right, atomic, compound))
        graph, used = self._graph, _NONE.union(*shape)
        causes = reachable(self._theory.world(shape.imposed, ()).parents, (*right, *atomic, *compound))
        free = {name for name in causes if name not in used and measured(self._theory, name)}
        between = free.intersection(reachable(graph.children, imposed))
        first = {child for name in imposed for child in graph.children[name]} & between
        last = {parent for name in right for parent in graph.parents[name]} & between
        sets = (first, last, between, *({name} for name in sorted(free)), free - between, free)
        yield from filter(None, dict.fromkeys(map(_sorted, sets)))


def _sorted(names: frozenset[str] | set[str]) -> Names:
    return tuple(sorted(names))
