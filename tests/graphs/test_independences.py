from itertools import combinations

from tndpq import limits
from tndpq.graphs.independences import implied_independences
from tndpq.kernel.graph import Graph


def test_each_is_implied_and_no_separable_pair_is_missed(random_graph, d_separated):
    joint = 0
    for seed in range(60):
        graph = random_graph(seed, size=6)
        observed = sorted(graph.nodes - graph.latent)
        implied = implied_independences(graph)
        for said in implied.independences:
            assert {said.variable, *said.of, *said.given} <= set(observed)
            assert d_separated(graph, said.of, [said.variable], said.given)
            joint += len(said.of) > 1
        separable = [
            [one, other]
            for one, other in combinations(observed, 2)
            if any(
                d_separated(graph, [one], [other], given)
                for size in range(5)
                for given in combinations(set(observed) - {one, other}, size)
            )
        ]
        pairs = [sorted((said.variable, *said.of)) for said in implied.independences if len(said.of) == 1]
        assert sorted(pairs) == separable and not implied.capped
    assert joint > 20


def test_caps_are_reported(monkeypatch):
    graph = Graph(nodes="abc")
    assert [implied_independences(graph, limit).capped for limit in (3, 4)] == [True, False]
    monkeypatch.setattr(limits, "GRAPH_STEPS", 4)
    assert implied_independences(graph).capped
