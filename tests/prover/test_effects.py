"""`by auto` for effects, total probability and independence, against enumerated models."""

from collections import Counter
from fractions import Fraction
from itertools import chain, combinations

import networkx as nx
import pytest

import tndpq
from tests.kernel.mechanisms import VALUES, Mechanisms
from tndpq.api.proofs import check_text
from tndpq.kernel.context import Context
from tndpq.kernel.graph import Graph
from tndpq.syntax import printer


def back_door_sets(model, cause, effect):
    """Pearl's criterion, by networkx."""
    graph = nx.DiGraph(list(model.graph.edges))
    graph.add_nodes_from(model.names)
    free = [name for name in model.names if name not in {cause, effect, *nx.descendants(graph, cause)}]
    graph.remove_edges_from(list(graph.out_edges(cause)))
    graph.add_edges_from((pair, name) for pair in model.graph.confounded for name in pair)
    subsets = chain.from_iterable(combinations(free, size) for size in range(len(free) + 1))
    return [names for names in subsets if nx.is_d_separator(graph, {cause}, {effect}, set(names))]


def spelled(head, step):
    return head + "\n".join(map(printer.statement, step.expansion))


def test_auto_finds_the_true_effect_whenever_a_back_door_set_exists(tmp_path):
    seen = Counter()
    for seed in range(14):
        model = Mechanisms(seed, 5, zeros=seed % 2)
        pairs = [
            pair for pair in combinations(model.names, 2) if all(len(model.count([n])) > 1 for n in pair)
        ]
        queries = [f"do {a}: {min(model.count([a]))[0]} |~ {t}: {min(model.count([t]))[0]}" for a, t in pairs]
        for a, t in pairs[:4]:  # Among some people, too.
            other = next(name for name in model.names if name not in (a, t))
            queries.append(f"{other}: {min(model.count([other]))[0]}, {queries[pairs.index((a, t))]}")
        head = model.file(tmp_path)
        text = head + "\n".join(f"q{at}. {query} @ ? by auto" for at, query in enumerate(queries))
        steps = check_text(text, folder=tmp_path).steps
        assert len(steps) == len(queries)
        for at, step in enumerate(steps):
            if step.theorem:
                said = step.theorem.judgment
                assert model.share(said.context, said.event) in (said.p, None), (seed, queries[at])
                seen[step.theorem.rule] += 1
            elif at < len(pairs):
                (cause, effect), value = pairs[at], step.step.claim.context[0][1].single
                for names in back_door_sets(model, cause, effect):
                    cells = model.count((cause, *names))
                    assert any((value, *key) not in cells for key in model.count(names)), (seed, queries[at])
                seen[step.error.message[:20]] += 1
    assert seen["total"] > 10 and seen["exchange"] > 10 and seen["the graph does not f"] > 3


def graph_of(text):
    names = sorted({*text.replace("-", " ").replace("=", " ").split()}, key="WZAMKT".index)
    links = [[tuple(link.split(mark)) for link in text.split() if mark in link] for mark in "-="]
    return Graph(*links, names)


@pytest.mark.parametrize(
    "links",
    [
        "A-M M-T A=T",
        "Z-A Z-M Z-T A-M M-T A=T",
        "A-M A-K M-T K-T A=T",
        "A-M M-K K-T A=T",
        "W-Z Z-A A-T W=A W=T",
        "Z-A A-T Z=T",
    ],
)
def test_auto_finds_front_doors_and_the_napkin(links, tmp_path):
    model = Mechanisms(3, zeros=False, graph=graph_of(links))
    head = model.file(tmp_path)
    (step,) = check_text(head + "e. do A: 1 |~ T: 1 @ ? by auto", folder=tmp_path).steps
    assert step.theorem.judgment.p == model.share_had((("A", VALUES[1]),), (), Context.of("T", VALUES[1:2]))
    assert check_text(spelled(head, step), folder=tmp_path).ok


@pytest.mark.parametrize(
    ("links", "path"),
    [
        ("A-T A=T", "A <-> T"),
        ("A-M M-T A=M", "A <-> M -> T"),
        ("Z-A A-T A=T", "A <-> T"),
        ("A-M M-T A-T A=T", "A <-> T"),
    ],
)
def test_auto_says_when_the_graph_does_not_fix_an_effect(links, path, tmp_path):
    head = Mechanisms(3, zeros=False, graph=graph_of(links)).file(tmp_path)
    (error,) = check_text(head + "e. do A: 1 |~ T: 1 @ ? by auto", folder=tmp_path).errors
    assert error.message.startswith("the graph does not fix this") and error.notes[0].endswith(path)


def test_a_stratum_without_the_value_is_blamed_and_not_the_graph(tmp_path):
    (tmp_path / "t.csv").write_text("Z,A,T\n0,0,0\n0,1,1\n1,0,1\n")
    text = 'data "t.csv" exact\ngraph Z -> A -> T, Z -> T\n1. do A: 1 |~ T: 1 @ ? by auto'
    (error,) = check_text(text, folder=tmp_path).errors
    assert "the graph fixes this" in error.message and "A: 1, Z: 1 |~ T: 1" in error.message


LINES = """\
values Z = a, b
ground |~ Z: a @ 1/4
ground Z: a, A: 1 |~ T: 1 @ 0.2
ground Z: b, A: 1 |~ T: 1 @ 0.6
"""
TESTS = """\
values ill = yes, no
graph ill -> one, ill -> two
ground |~ ill: yes @ 0.02
ground ill: yes |~ one: pos @ 0.9
ground ill: no |~ one: pos @ 0.1
ground ill: yes |~ two: pos @ 0.9
ground ill: no |~ two: pos @ 0.1
"""
ROLES = "protected A, B\ntarget T\n"
PARTS = "assume a. independent T of A given X\nassume b. independent B of T given A, X\n"


@pytest.mark.parametrize(
    ("head", "claim"),
    [
        (LINES + "graph Z -> A -> T, Z -> T\n", "do A: 1 |~ T: 1 @ 0.5"),
        (LINES + "graph Z -> A -> T, Z -> T\n", "do A: 1 |~ T: not 1 @ 0.5"),
        (LINES + "graph Z -> A -> T, Z -> T\n", "do A: 1 |~ Z: b => T: 1 @ 0.6"),
        (LINES, "excess Z: b, A: 1 vs Z: a, A: 1 |~ T: 1"),
        (TESTS, "|~ one: pos @ 0.116"),
        (TESTS, "one: pos |~ two: pos @ 13/58"),
        (TESTS, "one: pos, two: pos |~ ill: yes @ 81/130"),
        ("graph A -> T, B\nassume h. do A: 1 |~ T: 1 @ 0.3\n", "A: 1, do B: 0 |~ T: 1 @ 0.3"),
        ("graph A -> T\nassume h. do A: 1 |~ T: 1 @ 0.3\n", "A: 1 |~ T: 1 @ 0.3"),
        (PARTS, "independent A, B of T given X"),
        (PARTS, "independent T of A given X, B"),
        (PARTS, "independent T of A given X"),
        (PARTS + "ground X: 1 |~ T: 1 @ 0.3\n", "X: 1, A: 0, B: 1 + 2 |~ T: 1 @ 0.3"),
        (PARTS + "ground X: 1, A: 0, B: 0 |~ T: 1 @ 0.3\n", "X: 1, A: 1 |~ T: 1 @ 0.3"),
        (ROLES + PARTS, "fair A, B given X"),
        (ROLES + "assume a. fair A\nassume b. fair B given A\n", "fair A, B"),
        (ROLES + "assume a. fair A\nassume b. fair B given A\n", "fair A given B"),
        (ROLES + "assume a. fair A, B\n", "independent B of T"),
        (ROLES + "graph X -> A -> T, X -> T\nassume a. fair A given X\n", "fair do A given X"),
        (ROLES + "graph X -> A -> T, X -> T\nassume a. unfair A given X\n", "counterfactually unfair A"),
        (ROLES + "graph X -> A, X -> T\n", "counterfactually fair A"),
        ("graph X -> A, X -> T, X -> B\n", "independent A, B of T given X"),
    ],
)
def test_auto_proves_it_and_its_steps_check(head, claim):
    result = check_text(f"{head}goal. {claim} by auto")
    assert result.ok, result.errors
    assert check_text(spelled(head, result.steps[-1])).ok


@pytest.mark.parametrize(
    ("head", "claim", "said"),
    [
        (PARTS, "independent T of A", "leads from the earlier steps"),
        ("", "independent T of A", "needs a causal graph"),
        ("graph A -> X -> T\n", "independent T of A", "may tell us more"),
        (ROLES + "assume a. fair A\nassume b. fair B\n", "fair A, B", ""),
        (LINES, "do A: 1 |~ T: 1 @ ?", "needs a causal graph"),
        (LINES + "graph Z -> A -> T, Z -> T\n", "do A: 1 |~ T: 1 @ 0.4", "the probability is 0.5"),
        (LINES + "graph Z -> A -> T, Z -> T\n", "do A: 0 |~ T: 1 @ ?", "A: 0"),
        (LINES, "excess Z: a, A: 1 vs Z: b, A: 1 |~ T: 1", "a higher probability"),
        (ROLES + "graph A -> T, A <-> T\n", "counterfactually unfair A", "the graph does not fix this"),
        (ROLES + "graph A -> M -> T, A <-> T\n", "counterfactually unfair A", "I did not find a proof"),
        (ROLES + "graph A -> T\n", "counterfactually fair A", "lets `A` affect"),
        (ROLES + "graph A, T\n", "counterfactually unfair A", "the graph leaves no way"),
        (ROLES + "graph X -> A -> T, X -> T\n", "unfair do A", "than to set it"),
    ],
)
def test_auto_says_why_it_cannot(head, claim, said):
    (error,) = check_text(f"{head}goal. {claim} by auto").errors
    assert said in error.message


def test_an_effect_from_a_sample_is_an_estimate(tmp_path):
    head = Mechanisms(3, zeros=False, graph=graph_of("Z-A A-T Z-T")).file(tmp_path).replace(" exact", "")
    (step,) = check_text(head + "e. do A: 1 |~ T: 1 @ ? by auto", folder=tmp_path).steps
    assert step.theorem.estimated and isinstance(step.theorem.judgment.p, Fraction)


def test_no_step_keeps_an_observed_copy_without_its_do(tmp_path):
    """From step 1, the search for step 2 once reached `z: 1, z: 0`, and the table refused the whole file."""
    rows = "".join(f"{b},{z},0,{t}\n" for b in (0, 1) for z in (0, 1) for t in (0, 1))
    (tmp_path / "t.csv").write_text(f"b,z,d,t\n{rows}0,0,1,0\n")
    (tmp_path / "p.tndpq").write_text(
        'data "t.csv" exact\ngraph b -> z -> t, b -> t, d -> t\nwhere d != 1\n'
        "1. b: 1, z: 1, do z: 0 |~ t: 1 @ 1/2 by auto\n2. d: 1, do d: 1 |~ t: 1 @ ? by auto\n"
    )
    assert [step["status"] for step in tndpq.check(tmp_path / "p.tndpq").steps] == ["ok", "rejected"]
