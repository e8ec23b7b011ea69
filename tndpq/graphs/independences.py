"""The independences that a graph implies among its observed variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter

from tndpq import limits
from tndpq.graphs.separators import smallest_separators
from tndpq.kernel.graph import Graph


@dataclass(frozen=True)
class Testable:
    """An independence: `variable` is independent `of` these others together, once `given` is known."""

    variable: str
    of: tuple[str, ...]
    given: tuple[str, ...]


@dataclass(frozen=True)
class Implied:
    independences: tuple[Testable, ...]
    capped: bool
    """There are more, or the search stopped before it had tried every pair."""


def implied_independences(graph: Graph, limit: int = 1000) -> Implied:
    """Return one smallest separator for each pair that has one, and then the joint statements.

    Pairs alone miss an effect that shows only in an intersection. So each variable is also stated to be
    independent of all the earlier ones together, given those of them that cannot be left out.
    """
    independences: list[Testable] = []
    size, steps = len(graph.nodes) + len(graph.edges) + len(graph.confounded), 0
    for independence in _attempts(graph):
        steps += size
        if (independence and len(independences) >= limit) or (steps > limits.GRAPH_STEPS and steps > size):
            return Implied(tuple(independences), capped=True)
        if independence:
            independences.append(independence)
    return Implied(tuple(independences), capped=False)


def _attempts(graph: Graph) -> Iterator[Testable | None]:
    """Yield one item for each search of the graph, so that the caller can bound the work."""
    order = [node for node in TopologicalSorter(graph.parents).static_order() if node not in graph.latent]

    def apart(index: int) -> list[str]:
        neighbours = {*graph.parents[order[index]], *graph.spouses[order[index]]}
        return [node for node in order[:index] if node not in neighbours]

    for index, variable in enumerate(order):
        for other in apart(index):
            sets = smallest_separators(graph, {other}, {variable}, limit=1).sets
            yield Testable(variable, (other,), sets[0]) if sets else None
    for index, variable in enumerate(order):
        earlier, others = set(order[:index]), []
        for other in apart(index):
            if graph.separated({other}, {variable}, earlier - {other}, set()):
                others.append(other)
            yield None
        if len(others) > 1:
            yield Testable(variable, tuple(sorted(others)), tuple(sorted(earlier.difference(others))))
