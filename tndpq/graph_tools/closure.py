"""Every causal label that the kernel's rules derive from a graph."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, pairwise, product

from tndpq import limits, stats
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail
from tndpq.json_fields import HIDDEN
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Judgment, Mediate, Path
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.proof import Proof
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.progress import working
from tndpq.syntax import printer

_Nodes = tuple[str, ...]
_Colliders = dict[str, frozenset[str]]
_Paths = dict[_Nodes, list[tuple[_Colliders, Theorem]]]
"""Paths of one length, under both readings of their nodes. Labels differ in their colliders' sets."""


@dataclass(frozen=True)
class ClosureStep:
    name: str
    judgment: str
    rule: str
    premises: tuple[str, ...]
    trail: Trail | None = field(metadata=HIDDEN)


@dataclass(frozen=True)
class Closure:
    steps: tuple[ClosureStep, ...]


@working("Deriving the closure")
def find_closure(graph: Graph) -> Closure:
    return Closure(tuple(_step(graph, theorem) for theorem in Derivation(graph).theorems))


class Derivation:
    """The closure of a graph: `theorems` holds each derivable label once, after its premises."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._proof = Proof(Theory(Listed({}, stats), stats, {}, graph))
        self._derived: dict[Judgment, Theorem] = {}
        self._work = 0
        self._edges = {edge: self._derive(Cause(*edge), "edge") for edge in graph.edges}
        paths = self._triples({node: self._descents(node) for node in graph.nodes})
        while paths:
            paths = self._longer(paths)
        self.theorems = list(self._derived.values())

    def _derive(self, claim: Judgment, rule: str, *premises: Theorem) -> Theorem:
        if len(self._derived) >= limits.CLOSURE:
            raise _too_large(f"has more than the limit of {limits.CLOSURE:,} judgments")
        self._derived[claim] = self._proof.accept(str(len(self._derived) + 1), claim, rule, premises)
        return self._derived[claim]

    def _spend(self, nodes: int) -> None:
        self._work += 1 + nodes
        if self._work > limits.GRAPH_STEPS // 4:
            raise _too_large("takes more search than the limit allows")

    def _descents(self, node: str) -> list[tuple[Mediate, Theorem]]:
        start = Mediate(node, node, frozenset([node]))
        descents = [(start, self._derive(start, "reflexive"))]
        for descent, theorem in descents:
            for child in self.graph.children[descent.effect]:
                self._spend(len(descent.via))
                longer = Mediate(node, child, descent.via | {child})
                edge = self._edges[descent.effect, child]
                descents.append((longer, self._derive(longer, "transitive", theorem, edge)))
        return descents

    def _add(
        self, paths: _Paths, nodes: _Nodes, colliders: _Colliders, rule: str, *premises: Theorem
    ) -> None:
        self._spend(len(nodes))
        nodes = min(nodes, nodes[::-1])
        via = frozenset(nodes[1:-1]).difference(colliders)
        claim = Path((nodes[0], nodes[-1]), via, frozenset(colliders.items()), nodes)
        if claim not in self._derived:
            theorem = self._derive(claim, rule, *premises)
            paths[nodes].append((colliders, theorem))
            paths[nodes[::-1]].append((colliders, theorem))

    def _triples(self, descents: dict[str, list[tuple[Mediate, Theorem]]]) -> _Paths:
        paths: _Paths = defaultdict(list)
        edge = self._edges
        for node in self.graph.nodes:
            parents, children = self.graph.parents[node], self.graph.children[node]
            for one, other in product(parents, children):
                self._add(paths, (one, node, other), {}, "chain", edge[one, node], edge[node, other])
            for one, other in combinations(children, 2):
                self._add(paths, (one, node, other), {}, "fork", edge[node, one], edge[node, other])
            for one, other in combinations(parents, 2):
                for descent, theorem in descents[node]:
                    premises = edge[one, node], edge[other, node], theorem
                    self._add(paths, (one, node, other), {node: descent.via}, "collider", *premises)
        return paths

    def _longer(self, paths: _Paths) -> _Paths:
        """Join paths that overlap in all but their ends. A shorter overlap gives nothing more."""
        continuing = defaultdict(list)
        for nodes in paths:
            continuing[nodes[:-1]].append(nodes)
        longer: _Paths = defaultdict(list)
        for left in paths:
            for right in continuing[left[1:]]:
                if left[0] < right[-1]:
                    for (first, one), (second, other) in product(paths[left], paths[right]):
                        joined = first | {node: first.get(node, held) | held for node, held in second.items()}
                        self._add(longer, (*left, right[-1]), joined, "transitivity", one, other)
        return longer


def _step(graph: Graph, theorem: Theorem) -> ClosureStep:
    claim, trail = theorem.judgment, None
    if isinstance(claim, Path) and claim.nodes:
        arrows = tuple("->" if pair in graph.edges else "<-" for pair in pairwise(claim.nodes))
        trail = Trail(claim.nodes, arrows)
    premises = tuple(premise.name for premise in theorem.premises)
    return ClosureStep(theorem.name, printer.judgment(claim), theorem.rule, premises, trail)


def _too_large(how: str) -> TndpqError:
    advice = "a closure grows exponentially; `tndpq graph paths` answers for two variables at any size"
    return TndpqError("limit", f"the closure of this graph {how}", advice)
