"""The causal labels: immediate causes, mediate causes and paths."""

from itertools import pairwise

from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import Cause, Mediate, Path
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.structural import graph_of
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


class NoEdge(Refusal, code="wrong-graph"):
    message = "the graph has no edge {edge}"
    help = "`edge` is for immediate causes, in their direction"
    edge: Cause


def _path(nodes: tuple[str, ...], colliders: dict[str, frozenset[str]]) -> Path:
    nodes = min(nodes, nodes[::-1])
    via = frozenset(nodes[1:-1]).difference(colliders)
    return Path((nodes[0], nodes[-1]), via, frozenset(colliders.items()), nodes)


def edge(step: Step, theory: Theory) -> Cause:
    """i -> j, if the graph has that edge."""
    step.takes(0)
    claim = step.claim_of(Cause)
    graph = graph_of(step, theory, claim.cause, claim.effect)
    require((claim.cause, claim.effect) in graph.edges, NoEdge(claim))
    return claim


def reflexive(step: Step, theory: Theory) -> Mediate:
    """i ->* i via {i}, for a node i."""
    step.takes(0)
    node = step.claim_of(Mediate).cause
    graph_of(step, theory, node)
    return Mediate(node, node, frozenset([node]))


def transitive(step: Step, theory: Theory) -> Mediate:
    """From i ->* j via M and j -> k conclude i ->* k via M ∪ {k}."""
    step.takes(2)
    first, second = step.premise(0, Mediate), step.premise(1, Cause)
    require(first.effect == second.cause, no.PremiseShape("i ->* j, then j -> k"))
    return Mediate(first.cause, second.effect, first.via | {second.effect})


def descent(step: Step, theory: Theory) -> Mediate:
    """From i -> j, j -> k and so on up to z, conclude i ->* z via {i, j, k, …, z}.

    It is `reflexive` and then `transitive` for each edge, without the steps between.
    """
    edges = step.premises_of(Cause, max(1, len(step.premises)))
    joined = all(one.effect == other.cause for one, other in pairwise(edges))
    require(joined, no.PremiseShape("i -> j, then j -> k, and so on"))
    via = frozenset([edges[0].cause, *(link.effect for link in edges)])
    return Mediate(edges[0].cause, edges[-1].effect, via)


def chain(step: Step, theory: Theory) -> Path:
    """From i -> j and j -> k conclude i <> k via {j}."""
    first, second = step.premises_of(Cause, 2)
    require(first.effect == second.cause, no.PremiseShape("i -> j, then j -> k"))
    return _path((first.cause, first.effect, second.effect), {})


def fork(step: Step, theory: Theory) -> Path:
    """From j -> i and j -> k, with i ≠ k, conclude i <> k via {j}."""
    first, second = step.premises_of(Cause, 2)
    fits = first.cause == second.cause and first.effect != second.effect
    require(fits, no.PremiseShape("j -> i, then j -> k, with i ≠ k"))
    return _path((first.effect, first.cause, second.effect), {})


def collider(step: Step, theory: Theory) -> Path:
    """From i -> j, k -> j and j ->* z via Q, with i ≠ k, conclude i <> k colliders {j: Q}."""
    step.takes(3)
    first, second, below = step.premise(0, Cause), step.premise(1, Cause), step.premise(2, Mediate)
    fits = first.effect == second.effect == below.cause and first.cause != second.cause
    require(fits, no.PremiseShape("i -> j, then k -> j, then j ->* z, with i ≠ k"))
    return _path((first.cause, first.effect, second.cause), {first.effect: below.via})


def transitivity(step: Step, theory: Theory) -> Path:
    """Join two paths that overlap, end to start, in at least one edge.

    Either may be read in either direction. The result must be longer than both and repeat no node.
    A collider of both paths gets the union of its two sets of descendants.
    """
    first, second = step.premises_of(Path, 2)
    if first.nodes is None or second.nodes is None:
        return step.claim_of(Path)  # Only a hole lacks its order of nodes, so this is a hole too.
    colliders = dict(first.colliders)
    for node, descendants in second.colliders:
        colliders[node] = colliders.get(node, frozenset()) | descendants
    shared = len(set(first.nodes) & set(second.nodes))
    if 2 <= shared < min(len(first.nodes), len(second.nodes)):
        for left in (first.nodes, first.nodes[::-1]):
            for right in (second.nodes, second.nodes[::-1]):
                if left[-shared:] == right[:shared]:
                    return _path(left + right[shared:], colliders)
    raise no.PremiseShape("paths that overlap, end to start, in at least one edge and in no other node")
