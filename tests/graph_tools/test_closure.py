from itertools import product

import pytest

from tndpq import limits, stats
from tndpq.api.proofs import check_text
from tndpq.errors import TndpqError
from tndpq.graph_tools.closure import Derivation, find_closure
from tndpq.graph_tools.queries import ask, find_paths
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Mediate, Path
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES, load
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.theory import Theory
from tndpq.report.text.graph import closure_lines

PREMISES = {
    "transitive": (Mediate, Cause),
    "chain": (Cause, Cause),
    "fork": (Cause, Cause),
    "collider": (Cause, Cause, Mediate),
    "transitivity": (Path, Path),
}
TWO_DESCENTS = Graph(map(tuple, ["ab", "bc", "dc", "ed", "cx", "cy"]))


def saturate(graph):
    """Try every rule on every choice of premises until nothing is new."""
    theory = Theory(Listed({}, stats), stats, {}, graph)
    known = {Cause(*edge) for edge in graph.edges} | {Mediate(n, n, frozenset([n])) for n in graph.nodes}
    while True:
        before = [Theorem("", judgment, "", (), frozenset(), {}, False, 0) for judgment in known]
        for rule, kinds in PREMISES.items():
            for premises in product(*([t for t in before if isinstance(t.judgment, kind)] for kind in kinds)):
                try:
                    known.add(load(RULES[rule])(Step("", None, premises), theory))
                except Refusal:
                    continue
        if len(known) == len(before):
            return known


def test_the_closure_is_all_that_the_rules_derive(random_graph):
    for graph in [TWO_DESCENTS, *(random_graph(seed, size=5 + seed % 2, hidden=False) for seed in range(16))]:
        if len(graph.edges) <= 7:
            derived = [theorem.judgment for theorem in Derivation(graph).theorems]
            assert len(derived) == len(set(derived))
            assert set(derived) == saturate(graph)


def test_a_collider_in_both_paths_gets_the_union():
    assert "a <> e via {b, d} colliders {c: {c, x, y}}" in [
        step.judgment for step in find_closure(TWO_DESCENTS).steps
    ]


def test_the_closure_is_a_proof_that_checks(random_graph):
    for seed in range(8):
        graph = random_graph(seed, size=6)
        closure = find_closure(graph)
        result = check_text("\n".join(closure_lines(graph, closure)))
        assert result.ok and len(result.steps) == len(closure.steps)


def test_every_label_of_a_listed_path_can_be_derived(random_graph):
    labels = 0
    for seed in range(20):
        graph = random_graph(seed, size=6, hidden=False)
        closure = {
            (judgment.ends, judgment.via, judgment.colliders)
            for judgment in (theorem.judgment for theorem in Derivation(graph).theorems)
            if isinstance(judgment, Path)
        }
        for path in find_paths(graph, ask(graph, "v0", "v1", ["v2"])).paths:
            if isinstance(label := path.judgment, Path):
                assert (label.ends, label.via, label.colliders) in closure
                labels += 1
    assert labels > 30


@pytest.mark.parametrize("limit", ["CLOSURE", "GRAPH_STEPS"])
def test_a_large_closure_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 30)
    with pytest.raises(TndpqError, match="limit") as caught:
        find_closure(TWO_DESCENTS)
    assert caught.value.code == "limit"
