import random
from itertools import combinations, pairwise

import networkx as nx
import pytest

from tndpq import limits
from tndpq.graphs.paths import Trail, list_paths, open_path
from tndpq.kernel.graph import Graph


def every_path(graph, source, target, atomic, compound):
    """Each simple path by networkx, and whether Condition 2, read literally, leaves it open."""
    directed = nx.DiGraph(list(graph.edges))
    directed.add_nodes_from(graph.nodes)
    both_ways = nx.MultiDiGraph()
    both_ways.add_nodes_from(graph.nodes)
    for pairs, there, back in ((graph.edges, "->", "<-"), (graph.confounded, "<->", "<->")):
        for one, other in pairs:
            both_ways.add_edge(one, other, there)
            both_ways.add_edge(other, one, back)
    found = {}
    for path in nx.all_simple_edge_paths(both_ways, source, target):
        found[Trail((source, *(edge[1] for edge in path)), tuple(edge[2] for edge in path))] = all(
            ({node} | nx.descendants(directed, node)) & (atomic | compound)
            if before.endswith(">") and after.startswith("<")
            else node not in atomic
            for (_, node, before), (_, _, after) in pairwise(path)
        )
    return found


def test_paths_agree_with_networkx(random_graph, d_separated):
    for seed in range(500):
        graph, chance = random_graph(seed), random.Random(-seed)
        others = [node for node in graph.nodes if node not in ("v0", "v1")]
        atomic = {node for node in others if chance.random() < 0.3}
        compound = {node for node in others if chance.random() < 0.15} - atomic
        expected = every_path(graph, "v0", "v1", atomic, compound)

        shortest = open_path(graph, "v0", "v1", atomic, compound)
        assert (shortest is None) == d_separated(graph, ["v0"], ["v1"], atomic, compound)
        if shortest:
            assert expected[shortest]
            assert len(shortest.nodes) == min(len(path.nodes) for path in expected if expected[path])

        expected = every_path(graph, "v0", "v1", atomic, set())
        order = sorted((not is_open, len(path.nodes)) for path, is_open in expected.items())
        for limit in (1, 3, 10_000):
            listing = list_paths(graph, "v0", "v1", atomic, limit)
            assert [(not path.is_open, len(path.trail.nodes)) for path in listing.paths] == order[:limit]
            assert all(expected[path.trail] == path.is_open for path in listing.paths)
            assert listing.capped == (len(expected) > limit)


def test_a_trail_reads_as_arrows():
    trail = Trail(("a", "b", "c", "d"), ("->", "<->", "<-"))
    assert trail.text() == "a -> b <-> c <- d"
    assert trail.text(str.upper) == "A -> B <-> C <- D"
    assert list(trail.inner()) == [("b", True), ("c", True)]


def test_a_blocked_path_names_every_blocker():
    graph = Graph([("a", "m"), ("m", "c"), ("t", "c")])
    (path,) = list_paths(graph, "a", "t", {"m"}).paths
    assert (path.blocked_by.given, path.blocked_by.colliders) == (("m",), ("c",))


def test_the_one_open_path_among_a_trillion_comes_first():
    edges = [
        edge
        for n in range(40)
        for side in "lr"
        for edge in ((f"j{n}", f"{side}{n}"), (f"{side}{n}", f"j{n + 1}"))
    ]
    long_way = ["j0", *(f"w{n}" for n in range(200)), "j40"]
    listing = list_paths(Graph([*edges, *pairwise(long_way)]), "j0", "j40", {"j20"}, limit=5)
    assert [path.is_open for path in listing.paths] == [True, False, False, False, False]
    assert list(listing.paths[0].trail.nodes) == long_way
    assert listing.capped and not listing.gave_up


def test_a_dense_dead_end_does_not_hide_that_the_list_is_whole():
    clique = combinations(["m", *(f"k{n}" for n in range(30))], 2)
    listing = list_paths(Graph([("a", "m"), ("m", "t"), *clique]), "a", "t", set())
    assert len(listing.paths) == 1 and not listing.capped


def test_a_search_that_gives_up_says_so_and_keeps_the_open_path(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH", 0)
    listing = list_paths(Graph(combinations("abcdefghij", 2)), "a", "j", set(), limit=10**6)
    assert listing.gave_up and listing.capped and listing.paths[0].is_open


@pytest.mark.parametrize("given", [set(), {"n500"}])
def test_a_long_path_needs_no_recursion(given):
    nodes = [f"n{index}" for index in range(100_000)]
    listing = list_paths(Graph(pairwise(nodes)), nodes[0], nodes[-1], given)
    assert [(path.trail.nodes, path.is_open) for path in listing.paths] == [(tuple(nodes), not given)]
    assert not listing.capped
