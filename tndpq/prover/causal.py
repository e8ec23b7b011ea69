"""Mediate causes and paths. Whatever the rules derive is found here, unless the effort runs out."""

from collections.abc import Iterator, Mapping, Set
from graphlib import TopologicalSorter
from itertools import pairwise
from math import comb

from tndpq.kernel import reasons as no
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Mediate, Path
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.structural import NoNode
from tndpq.prover.search import NotFound, Proposal, Search

Chain = tuple[str, ...]
"""Nodes, each an immediate cause of the next."""
Descents = Mapping[str, tuple[Chain, ...]]
"""For each collider, the chains whose union is its set of descendants."""
_PER_NODE = 10
"""Enough effort to walk a path once and to join it by halves."""


def label(search: Search, claim: Mediate | Path) -> Proposal:
    """Return a derivation of the claim. Raises `Refusal` if the graph has none."""
    graph = search.theory.graph
    if graph is None:
        raise no.NoGraph()
    if isinstance(claim, Mediate):
        nodes = [claim.cause, claim.effect, *sorted(claim.via)]
    else:
        below = sorted(node for collider, rest in claim.colliders for node in (collider, *rest))
        nodes = [*claim.ends, *sorted(claim.via), *below]
    for node in nodes:
        require(node in graph.nodes, NoNode(node))
    if isinstance(claim, Path):
        return _path(search, graph, claim)
    chain = _sorted(graph, claim.via)
    ends = (*chain[:1], *chain[-1:]) == (claim.cause, claim.effect)
    require(ends and all(pair in graph.edges for pair in pairwise(chain)), NotFound("chain"))
    return _mediate(search, chain)


def _sorted(graph: Graph, nodes: Set[str]) -> Chain:
    """Return these nodes with causes before effects."""
    parents = {node: [parent for parent in graph.parents[node] if parent in nodes] for node in sorted(nodes)}
    return tuple(TopologicalSorter(parents).static_order())


def _edge(cause: str, effect: str) -> Proposal:
    return Proposal(Cause(cause, effect), "edge")


def _mediate(search: Search, chain: Chain) -> Proposal:
    stepwise = len(chain) + len(chain) ** 2 // 40  # Each step writes out all the nodes so far.
    if len(chain) > 1 and not search.affords(stepwise):
        search.spend(len(chain) // 5)
        edges = tuple(_edge(*pair) for pair in pairwise(chain))
        return Proposal(Mediate(chain[0], chain[-1], frozenset(chain)), "descent", edges)
    search.spend(stepwise)
    via = frozenset(chain[:1])
    proposal = Proposal(Mediate(chain[0], chain[0], via), "reflexive")
    for cause, effect in pairwise(chain):
        via |= {effect}
        proposal = Proposal(Mediate(chain[0], effect, via), "transitive", (proposal, _edge(cause, effect)))
    return proposal


def _path(search: Search, graph: Graph, claim: Path) -> Proposal:
    colliders = dict(claim.colliders)
    named = [*claim.ends, *claim.via, *(node for node, _ in claim.colliders)]
    require(len(named) == len(set(named)) > 2, NotFound("path"))
    search.allow(_PER_NODE * len(named))
    descents = {node: _descents(search, graph, node, colliders[node]) for node in sorted(colliders)}
    refusal = NotFound("path")
    for nodes in _orders(search, graph, claim):
        several = [(at, node) for at, node in enumerate(nodes) if len(descents.get(node, ())) > 1]
        crowded = [node for at, node in several if len(descents[node]) > _room(at, len(nodes))]
        if not crowded:
            return _joined(search, graph, nodes, descents)
        refusal = NotFound("room", variable=crowded[0], chains=len(descents[crowded[0]]))
    raise refusal


def _room(place: int, length: int) -> int:
    """Return how many chains a collider at this place in a path can gather.

    Two sets are united only where the collider lies inside both paths that `transitivity` joins, and each of
    those lacks one end. That is Pascal's rule.
    """
    return comb(length - 3, place - 1)


def _orders(search: Search, graph: Graph, claim: Path) -> Iterator[Chain]:
    """Yield each path between the ends that has exactly these non-colliders and colliders."""
    (start, end), colliders = claim.ends, dict(claim.colliders)
    inner = claim.via | colliders.keys()

    def onward(node: str, entered: bool) -> Iterator[tuple[str, bool]]:
        if node not in colliders:
            yield from ((child, True) for child in graph.children[node])
        if node == start or entered == (node in colliders):
            yield from ((parent, False) for parent in graph.parents[node])

    trail = {start: onward(start, False)}
    while trail:
        search.spend()
        node, entered = next(trail[next(reversed(trail))], (None, False))
        if node is None:
            trail.popitem()
        elif node == end and len(trail) == len(inner) + 1:
            yield (*trail, end)
        elif node in inner and node not in trail:
            trail[node] = onward(node, entered)


def _descents(search: Search, graph: Graph, collider: str, nodes: Set[str]) -> tuple[Chain, ...]:
    """Return the fewest chains from the collider that cover these nodes and stay among them."""
    order = _sorted(graph, nodes)
    reached = (node == collider or not nodes.isdisjoint(graph.parents[node]) for node in order)
    require(collider in nodes and all(reached), NotFound("descent", variable=collider))
    if all(pair in graph.edges for pair in pairwise(order)):
        return (order,)
    below: dict[str, dict[str, str]] = {}  # For each descendant, the first node on the way to it.
    for node in reversed(order):
        children = [child for child in graph.children[node] if child in nodes]
        search.spend(sum(len(below[child]) for child in children) // 5)
        below[node] = {far: child for child in children for far in (*below[child], child)}
    following = _matching(order, below)
    chains = []
    for first in (node for node in order if node not in following.values()):
        chain, goal = [collider], first
        while True:
            while chain[-1] != goal:
                chain.append(below[chain[-1]][goal])
            if goal not in following:
                break
            goal = following[goal]
        chains.append(tuple(chain))
    return tuple(chains)


def _matching(order: Chain, below: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Match as many nodes as can be with distinct descendants. That leaves the fewest chains (Dilworth)."""
    import networkx

    place = {node: at for at, node in enumerate(order)}  # Numbers hash alike in every run.
    pairs = networkx.Graph((place[node], ~place[far]) for node in order for far in below[node])
    matched = networkx.bipartite.hopcroft_karp_matching(pairs, [at for at in pairs if at >= 0])
    return {order[one]: order[~other] for one, other in matched.items() if one >= 0}


def _joined(search: Search, graph: Graph, nodes: Chain, descents: Descents) -> Proposal:
    """Return the derivation of a path, by `transitivity` from two overlapping halves."""
    search.spend(1 + len(nodes) // 5)
    descents = {node: descents[node] for node in nodes[1:-1] if node in descents}
    colliders = frozenset((node, frozenset().union(*chains)) for node, chains in descents.items())
    order = min(nodes, nodes[::-1])
    path = Path((order[0], order[-1]), frozenset(nodes[1:-1]).difference(descents), colliders, order)
    if len(nodes) == 3:
        one, middle, other = nodes
        if descents:
            descent = _mediate(search, descents[middle][0])
            return Proposal(path, "collider", (_edge(one, middle), _edge(other, middle), descent))
        if (other, middle) in graph.edges:
            one, other = other, one
        if (one, middle) in graph.edges:
            return Proposal(path, "chain", (_edge(one, middle), _edge(middle, other)))
        return Proposal(path, "fork", (_edge(middle, one), _edge(middle, other)))
    left, right = dict(descents), dict(descents)
    end, start = len(nodes) // 2 + 1, len(nodes) // 2 - 1
    for at, node in enumerate(nodes):
        if len(chains := descents.get(node, ())) > 1:
            end, start = len(nodes) - 1, 1
            share = max(len(chains) // 2, len(chains) - _room(at - 1, end))
            share = min(share, _room(at, end))
            left[node], right[node] = chains[:share], chains[share:]
    halves = _joined(search, graph, nodes[:end], left), _joined(search, graph, nodes[start:], right)
    return Proposal(path, "transitivity", halves)
