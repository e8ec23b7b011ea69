"""Three accounts of when Weakening is admissible must agree: the paper's, the kernel's and networkx's."""

from fractions import Fraction
from itertools import permutations, product

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kernel.worlds import RANGE, attempt, conclude, random_graph, theory_of
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Mediate, Sequent
from tndpq.kernel.proof import Proof
from tndpq.kernel.values import MISSING, Values

ATOMIC = Values.of(RANGE[0])
COMPOUND = (Values.of(*RANGE[:2]), ~ATOMIC, Values.of(MISSING))


def spelt_out(graph):
    """The edges, with a node for each hidden cause."""
    return [*graph.edges, *((one + other, end) for one, other in graph.confounded for end in (one, other))]


def closure(edges):
    """Path labels, by the kernel's rules alone. Joining three nodes at a time reaches every path."""
    proof = Proof(theory_of(Graph(edges)))
    causes = [proof.accept("s", Cause(*edge), "edge") for edge in edges]
    descents = [
        conclude(proof, "reflexive", [], Mediate(node, node, None)) for node in proof.theory.graph.nodes
    ]
    for descent in descents:
        descents += filter(None, (conclude(proof, "transitive", [descent, cause]) for cause in causes))
    triples = []
    for pair in permutations(causes, 2):
        triples += [conclude(proof, "chain", pair), conclude(proof, "fork", pair)]
        if pair[0].judgment.effect == pair[1].judgment.effect:
            triples += [conclude(proof, "collider", [*pair, descent]) for descent in descents]
    triples = {triple.judgment: triple for triple in triples if triple}
    paths, labels = list(triples.values()), set(triples)
    for path in paths:
        for triple in triples.values():
            longer = conclude(proof, "transitivity", [path, triple])
            if longer and longer.judgment not in labels:
                labels.add(longer.judgment)
                paths.append(longer)
    return labels


def by_the_paper(edges, labels, added, target, atomic, compound):
    def blocked(label):
        return label.via & atomic or any(not found & (atomic | compound) for _, found in label.colliders)

    linked = (added, target) in edges or (target, added) in edges
    return not linked and all(blocked(label) for label in labels if set(label.ends) == {added, target})


def by_networkx(graph, added, target, atomic, compound):
    seen = [(node, f"{node}?") for node in compound]
    network = nx.DiGraph([*spelt_out(graph), *seen])
    network.add_nodes_from(graph.nodes)
    return nx.is_d_separator(network, {added}, {target}, atomic | {child for _, child in seen})


def by_the_kernel(graph, added, target, atomic, compound, vague):
    proof, event = Proof(theory_of(graph)), ((target, ATOMIC),)
    context = (*((node, ATOMIC) for node in atomic), *((node, vague) for node in compound))
    smaller, larger = (Sequent(left, event, Fraction(1, 2)) for left in (context, (*context, (added, vague))))
    down = attempt(proof, larger, "weakening", [proof.accept("h", smaller, "assume")])
    up = attempt(proof, smaller, "strengthening", [proof.accept("h", larger, "assume")])
    assert bool(down) == bool(up)
    return bool(down)


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_closure_reachability_and_networkx_agree(rng):
    graph = random_graph(rng, "abcde")
    edges = spelt_out(graph)
    labels = closure(edges)
    for added, target in ("ab", "dc"):
        rest = sorted(graph.nodes - {added, target})
        for kinds in product("-ac", repeat=len(rest)):
            known = [{node for node, kind in zip(rest, kinds, strict=True) if kind == k} for k in "ac"]
            expected = by_networkx(graph, added, target, *known)
            assert by_the_paper(edges, labels, added, target, *known) == expected
            assert by_the_kernel(graph, added, target, *known, rng.choice(COMPOUND)) == expected


@given(st.randoms(use_true_random=True))
def test_larger_graphs_agree_with_networkx(rng):
    graph = random_graph(rng, "abcdefghijkl", density=0.2)
    for _ in range(10):
        added, target, *rest = rng.sample(list(graph.nodes), rng.randint(2, 9))
        known = set(rest[1:]), set(rest[:1])
        expected = by_networkx(graph, added, target, *known)
        assert by_the_kernel(graph, added, target, *known, COMPOUND[0]) == expected
