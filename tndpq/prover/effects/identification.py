"""Whether an effect is identifiable from the graph: the criterion of Tian and Pearl, which is complete.

It only words a failure. Shpitser and Pearl (2006) reduce an effect among some people to a joint one.
"""

from collections.abc import Iterable, Set

from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.rules.interventions import obstacle
from tndpq.kernel.theory import Theory


class _Projection:
    """The latent projection of the graph. Two nodes share a hidden cause if their `hidden` sets meet."""

    def __init__(self, theory: Theory) -> None:
        graph = theory.bound_graph
        self.nodes = graph.nodes - graph.latent - theory.selected.keys()
        self.parents, self.hidden = dict[str, list[str]](), dict[str, set[object]]()
        behind = {
            node: [parent for parent in graph.parents[node] if parent in graph.latent] for node in graph.nodes
        }
        for node in self.nodes:
            own = reachable(behind, [node])
            self.parents[node] = [
                parent for one in own for parent in graph.parents[one] if parent in self.nodes
            ]
            pairs = (frozenset((one, other)) for one in own for other in graph.spouses[one])
            self.hidden[node] = {*own.keys() - {node}, *pairs}

    def ancestors(self, nodes: Iterable[str], within: Set[str]) -> set[str]:
        links = {node: [parent for parent in self.parents[node] if parent in within] for node in within}
        return set(reachable(links, nodes))

    def district(self, node: str, within: Set[str]) -> set[str]:
        """Return the nodes that a chain of shared hidden causes joins to this one."""
        district, causes = {node}, set(self.hidden[node])
        while more := [other for other in within - district if not causes.isdisjoint(self.hidden[other])]:
            district.update(more)
            causes.update(*(self.hidden[other] for other in more))
        return district

    def identifies(self, causes: Set[str], effects: Set[str]) -> bool:
        needed = self.ancestors(effects, self.nodes - causes)
        while needed:
            part = self.district(node := min(needed), needed)
            around = self.district(node, self.nodes)
            while (ancestors := self.ancestors(part, around)) != part:
                if ancestors == around:
                    return False
                around = self.district(node, ancestors)
            needed -= part
        return True


def is_identifiable(theory: Theory, causes: Names, right: Names, given: Names = ()) -> bool | None:
    """Return whether all models of the graph that give one table give one effect, or None if unknown."""
    projection = _Projection(theory)
    selecting = reachable(theory.bound_graph.parents, theory.selected).keys() & projection.nodes
    if selecting or not projection.nodes >= {*causes, *right, *given}:
        return None
    for name in given:
        rest = tuple(other for other in given if other != name)
        if obstacle(theory, "exchange", (name,), right, causes, rest, ()) is None:
            return is_identifiable(theory, (*causes, name), right, rest)
    if not projection.identifies(set(causes), {*right, *given}):
        return False
    needed = projection.ancestors((*right, *given), projection.nodes) - {*right}
    return None if any(map(theory.source.hides, needed)) else True
