import random
from itertools import combinations, pairwise

import pytest

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.separators import smallest_separators, unblockable_path
from tndpq.kernel.graph import Graph


def test_the_smallest_sets_are_those_that_trying_every_subset_finds(random_graph, d_separated):
    sizes = set()
    for seed in range(700):
        graph, chance = random_graph(seed, size=9), random.Random(-seed)
        if seed % 8:
            apart = [
                [pair for pair in pairs if set(pair) != {"v0", "v1"}]
                for pairs in (graph.edges, graph.confounded)
            ]
            graph = Graph(*apart, graph.nodes, graph.latent)
        sources = {"v0", "v2"} if seed % 5 == 0 else {"v0"}
        others = [node for node in graph.nodes if node not in {*sources, "v1", *graph.latent}]
        atomic = {node for node in others if chance.random() < 0.1}
        compound = {node for node in others if chance.random() < 0.1} - atomic
        allowed = {node for node in others if chance.random() < 0.9} if seed % 3 == 0 else None
        free = [node for node in others if node not in atomic and (allowed is None or node in allowed)]
        for size in range(len(free) + 1):
            expected = [
                added
                for added in combinations(free, size)
                if d_separated(graph, sources, ["v1"], atomic | set(added), compound)
            ]
            if expected:
                break
        found = smallest_separators(graph, sources, {"v1"}, atomic, compound, allowed=allowed, limit=1000)
        assert sorted(found.sets) == expected
        if len(sources) == 1 and not compound and allowed is None:
            assert (unblockable_path(graph, "v0", "v1", atomic) is None) == bool(expected)
        sizes.add((size, len(expected) > 1) if expected else None)
    assert sizes >= {None, (0, False), (1, True), (2, True), (3, True), (4, False)}


def test_the_empty_set_is_not_none():
    assert smallest_separators(Graph([("a", "c"), ("t", "c")]), {"a"}, {"t"}).sets == ((),)
    assert smallest_separators(Graph([("u", "a"), ("u", "t")], latent="u"), {"a"}, {"t"}).sets == ()


def test_every_choice_is_listed_once_from_the_target_back():
    graph = Graph(edge for row in "pqrs" for edge in pairwise(["a", f"{row}1", f"{row}2", f"{row}3", "t"]))
    found = smallest_separators(graph, {"a"}, {"t"}, limit=81)
    assert len(set(found.sets)) == 81 and not found.capped
    assert found.sets[0] == ("p3", "q3", "r3", "s3")
    assert smallest_separators(graph, {"a"}, {"t"}, limit=80).capped


def test_long_and_wide_graphs():
    nodes = [f"n{index}" for index in range(20_000)]
    assert smallest_separators(Graph(pairwise(nodes)), {"n0"}, {nodes[-1]}, limit=1).sets == ((nodes[-2],),)
    wide = Graph(edge for node in nodes for edge in (("a", node), (node, "t")))
    assert smallest_separators(wide, {"a"}, {"t"}).sets == (tuple(sorted(nodes)),)


def test_the_search_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_STEPS", 10)
    with pytest.raises(TndpqError, match="limit of 10 steps"):
        smallest_separators(Graph(pairwise("abcdefgh")), {"a"}, {"h"})
    monkeypatch.setattr(limits, "GRAPH_STEPS", 200)
    found = smallest_separators(Graph(pairwise("abcdefgh")), {"a"}, {"h"})
    assert found.capped and 0 < len(found.sets) < 6
