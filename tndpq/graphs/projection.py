"""The latent projection of a graph, and Tian and Pearl's criterion on it, which is complete."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph


class Hedge(NamedTuple):
    """Why an effect is not identifiable, after Shpitser and Pearl (2006).

    Hidden causes join all the `nodes`, and each is an ancestor of the `roots` by way of the others. A cause
    is among the nodes, but not among the roots, which lead to the effect.
    """

    nodes: frozenset[str]
    roots: frozenset[str]


class Projection:
    """The graph as seen from these `nodes`. Two of them share a hidden cause if their `hidden` sets meet."""

    def __init__(self, graph: Graph, nodes: Iterable[str]) -> None:
        self.graph, self.nodes = graph, frozenset(nodes)
        self.parents, self.hidden = dict[str, list[str]](), dict[str, set[object]]()
        behind = {
            node: [parent for parent in graph.parents[node] if parent not in self.nodes]
            for node in graph.nodes
        }
        self._sharing: dict[object, list[str]] = {}
        for node in sorted(self.nodes):
            own = reachable(behind, [node])
            self.parents[node] = [
                parent for one in own for parent in graph.parents[one] if parent in self.nodes
            ]
            pairs = (frozenset((one, other)) for one in own for other in graph.spouses[one])
            self.hidden[node] = {*own.keys() - {node}, *pairs}
            for cause in self.hidden[node]:
                self._sharing.setdefault(cause, []).append(node)

    def ancestors(self, nodes: Iterable[str], within: Set[str]) -> frozenset[str]:
        """Return these nodes, and those that lead to them without leaving `within`."""
        reached = set(queue := list(nodes))
        for node in queue:
            queue += (more := {parent for parent in self.parents[node] if parent in within} - reached)
            reached |= more
        return frozenset(reached)

    def district(self, node: str, within: Set[str]) -> frozenset[str]:
        """Return the nodes that a chain of shared hidden causes joins to this one."""
        reached, queue, causes = {node}, [node], set[object]()
        for member in queue:
            for cause in self.hidden[member] - causes:
                queue += (more := {other for other in self._sharing[cause] if other in within} - reached)
                reached |= more
            causes |= self.hidden[member]
        return frozenset(reached)

    def enclosing(self, district: frozenset[str]) -> tuple[frozenset[str], frozenset[str]] | Hedge:
        """Return a set whose distribution, when all else is set, gives this district's.

        With it come the district's ancestors within that set, among which it is a whole district.
        """
        free, node = self.nodes, min(district)
        while True:
            ancestors = self.ancestors(district, free)
            around = self.district(node, ancestors)
            if around == district:
                return free, ancestors
            if around == free:
                return Hedge(around, district)
            free = around

    def hedge(self, causes: Set[str], effects: Set[str]) -> Hedge | None:
        """Return what keeps the joint effect on these variables from being identified, if anything does."""
        needed = self.ancestors(effects, self.nodes - causes)
        while needed:
            district = self.district(min(needed), needed)
            whole = district == self.district(min(district), self.nodes)
            if not whole and isinstance(hedge := self.enclosing(district), Hedge):
                return hedge
            needed -= district
        return None
