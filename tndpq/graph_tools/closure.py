"""Every causal label that the kernel's rules derive from a graph, as a proof file."""

from collections import defaultdict
from itertools import combinations, pairwise, product

from tndpq import limits, stats
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Judgment, Mediate, Path
from tndpq.kernel.proof import Proof
from tndpq.kernel.sources.listed import Listed, Observed
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.progress import working
from tndpq.syntax import printer
from tndpq.syntax import statements as s

_Nodes = tuple[str, ...]
_Colliders = dict[str, frozenset[str]]
_Paths = dict[_Nodes, list[tuple[_Colliders, Theorem]]]
"""Paths of one length, under both readings of their nodes. Labels differ in their colliders' sets."""


class Closure:
    """`theorems` holds each derivable label once, after its premises."""

    @working("Deriving the closure")
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._proof = Proof(Theory(Listed({}), Observed({}), stats, {}, graph))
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
        found = [(start, self._derive(start, "reflexive"))]
        for descent, theorem in found:
            for child in self.graph.children[descent.effect]:
                self._spend(len(descent.via))
                longer = Mediate(node, child, descent.via | {child})
                found.append(
                    (longer, self._derive(longer, "transitive", theorem, self._edges[descent.effect, child]))
                )
        return found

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

    def lines(self) -> list[str]:
        """A proof file. A path's arrows follow it as a comment, since its label does not order its nodes."""
        graph = self.graph
        lines = ["tndpq 1"]
        if graph.confounded:
            lines.append("# No rule labels a path through `<->`, though Weakening heeds such paths too.")
        lines += [f"graph {relation}" for relation in printer.relations(graph.edges, graph.confounded)]
        joined = {node for pair in (*graph.edges, *graph.confounded) for node in pair}
        lines += [f"graph {printer.name(node)}" for node in graph.nodes if node not in joined]
        lines += [printer.statement(s.Latent(tuple(sorted(graph.latent))))] if graph.latent else []
        lines.append("")
        for theorem in self.theorems:
            cited = ", ".join(premise.name for premise in theorem.premises)
            line = f"{theorem.name}. {printer.judgment(theorem.judgment)} by {theorem.rule} {cited}".rstrip()
            if isinstance(path := theorem.judgment, Path) and path.nodes:
                arrows = tuple("->" if pair in graph.edges else "<-" for pair in pairwise(path.nodes))
                line += f"  # {Trail(path.nodes, arrows).text(printer.name)}"
            lines.append(line)
        return lines

    def to_dict(self) -> dict[str, object]:
        steps = [
            {
                "name": theorem.name,
                "judgment": printer.judgment(theorem.judgment),
                "rule": theorem.rule,
                "premises": [premise.name for premise in theorem.premises],
            }
            for theorem in self.theorems
        ]
        return {"steps": steps}


def _too_large(how: str) -> TndpqError:
    advice = "a closure grows exponentially; `tndpq graph paths` answers for two variables at any size"
    return TndpqError("limit", f"the closure of this graph {how}", advice)
