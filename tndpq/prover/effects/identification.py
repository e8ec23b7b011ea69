"""Whether the graph fixes an effect at all: the criterion of Tian and Pearl, which is complete.

It only words a failure. Shpitser and Pearl (2006) reduce an effect among some people to a joint one.
"""

from collections.abc import Iterable, Set

from tndpq.kernel.context import Names
from tndpq.kernel.graph import reachable
from tndpq.kernel.rules.interventions import obstacle
from tndpq.kernel.theory import Theory


class _Projection:
    """The graph on its observed nodes. Two share a hidden cause if their `hidden` sets meet."""

    def __init__(self, theory: Theory) -> None:
        graph = theory.bound_graph
        self.nodes = graph.nodes - graph.latent - theory.selected.keys()
        self.parents, self.hidden = dict[str, list[str]](), dict[str, set[object]]()
        behind = {
            node: [each for each in graph.parents[node] if each in graph.latent] for node in graph.nodes
        }
        for node in self.nodes:
            own = reachable(behind, [node])
            self.parents[node] = [each for one in own for each in graph.parents[one] if each in self.nodes]
            pairs = (frozenset((one, other)) for one in own for other in graph.spouses[one])
            self.hidden[node] = {*own.keys() - {node}, *pairs}

    def ancestors(self, nodes: Iterable[str], within: Set[str]) -> set[str]:
        links = {node: [each for each in self.parents[node] if each in within] for node in within}
        return set(reachable(links, nodes))

    def district(self, node: str, within: Set[str]) -> set[str]:
        """The nodes that a chain of shared hidden causes joins to this one."""
        found, causes = {node}, set(self.hidden[node])
        while more := [each for each in within - found if not causes.isdisjoint(self.hidden[each])]:
            found.update(more)
            causes.update(*(self.hidden[each] for each in more))
        return found

    def fixes(self, causes: Set[str], effects: Set[str]) -> bool:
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


def is_fixed(theory: Theory, causes: Names, right: Names, given: Names = ()) -> bool | None:
    """Whether all models of the graph that give one table give one effect. None if that is not known."""
    projection = _Projection(theory)
    selecting = reachable(theory.bound_graph.parents, theory.selected).keys() & projection.nodes
    if selecting or not projection.nodes >= {*causes, *right, *given}:
        return None
    for name in given:
        rest = tuple(each for each in given if each != name)
        if obstacle(theory, "exchange", (name,), right, causes, rest, ()) is None:
            return is_fixed(theory, (*causes, name), right, rest)
    if not projection.fixes(set(causes), {*right, *given}):
        return False
    needed = projection.ancestors((*right, *given), projection.nodes) - {*right}
    return None if any(map(theory.source.hides, needed)) else True
