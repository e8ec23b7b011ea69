"""`auto` against networkx, a blind search with the kernel's rules, and exact distributions."""

import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations, product
from pathlib import Path as Folder

import networkx as nx
import pytest

from tndpq.checker.setting import Setting
from tndpq.kernel.judgments import Cause, Mediate, Path, Sequent
from tndpq.kernel.proof import OtherConclusion, Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.values import Value, Values
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_text


def random_graph(draw, size, density=0.35):
    nodes = list("abcdefgh"[:size])
    draw.shuffle(nodes)
    edges = [pair for pair in combinations(nodes, 2) if draw.random() < density]
    return nodes, edges, "graph " + ", ".join([*nodes, *(f"{a} -> {b}" for a, b in edges)]) + "\n"


def new_proof(text):
    return Proof(Setting(parse_text(text, "p")[0], Folder()).theory)


@pytest.mark.parametrize("seed", range(12))
def test_a_weakening_is_found_exactly_when_networkx_separates(seed, checked):
    draw = random.Random(seed)
    nodes, edges, declared = random_graph(draw, 7)
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    for _ in range(25):
        target, *rest = draw.sample(nodes, len(nodes))
        cut = draw.randint(1, 3)
        added, given = rest[:cut], rest[cut : cut + draw.randint(0, 3)]
        small, large = (", ".join(f"{name}: x" for name in names) for names in (given, given + added))
        start, goal = (small, large) if draw.random() < 0.5 else (large, small)
        step = checked(
            f"{declared}ground {start} |~ {target}: y @ 0.6\n1. {goal} |~ {target}: y @ 0.6 by auto"
        )["1"]
        assert (step.status == "ok") == nx.is_d_separator(graph, set(added), {target}, set(given))
        assert step.status == "ok" or step.error.code in ("condition-1", "condition-2")


@pytest.mark.parametrize("seed", range(25))
def test_every_context_that_a_blind_search_reaches_is_found(seed, checked):
    draw = random.Random(seed)
    (target, *others), _, declared = random_graph(draw, 5)
    if seed % 2:
        target, others[0] = others[0], target
    declared += f"graph {others[1]} <-> {others[2]}\n" * (seed % 3 == 0)
    choices = [None, Values.of(Value("x")), Values.of(Value("z")), ~Values.of(Value("x"))]
    contexts = [
        tuple(sorted((name, values) for name, values in zip(others, held, strict=True) if values))
        for held in product(choices, repeat=len(others))
    ]
    first = Sequent(draw.choice(contexts), ((target, Values.of(Value("y"))),), Fraction(3, 5))
    declared += f"ground {printer.judgment(first)}\n"
    proof = new_proof(declared)
    reached, queue = {first.context}, [proof.accept("", first, "ground")]
    for premise in queue:
        for context in contexts:
            if context not in reached and len(set(context) ^ set(premise.judgment.context)) == 1:
                rule = "weakening" if len(context) > len(premise.judgment.context) else "strengthening"
                with suppress(Refusal):
                    queue.append(proof.accept("", replace(first, context=context), rule, [premise]))
                    reached.add(context)
    lines = [
        f"{at}. {printer.judgment(replace(first, context=c))} by auto\n" for at, c in enumerate(contexts)
    ]
    steps = checked(declared + "".join(lines))
    assert {c for at, c in enumerate(contexts) if steps[str(at)].status == "ok"} == reached


def closure(declared):
    """Every label, by applying each rule to everything until nothing is new."""
    proof = new_proof(declared)
    graph, found = proof.theory.graph, {}

    def derive(rule, *premises, claim=None):
        # A rule computes its conclusion, and a wrong claim's refusal says what that is.
        try:
            theorem = proof.accept("", claim or Cause("", ""), rule, premises)
        except Refusal as refusal:
            if not isinstance(refusal, OtherConclusion) or refusal.derived in found:
                return []
            theorem = proof.accept("", refusal.derived, rule, premises)
        found[theorem.judgment] = theorem
        return [theorem]

    edges = [t for edge in graph.edges for t in derive("edge", claim=Cause(*edge))]
    chains = [t for n in graph.nodes for t in derive("reflexive", claim=Mediate(n, n, frozenset([n])))]
    for chain in chains:
        chains += [t for edge in edges for t in derive("transitive", chain, edge)]
    paths = []
    for pair in permutations(edges, 2):
        paths += derive("chain", *pair) + derive("fork", *pair)
        paths += [t for chain in chains for t in derive("collider", *pair, chain)]
    for at, path in enumerate(paths):
        paths += [t for other in paths[:at] for t in derive("transitivity", path, other)]
    return {replace(label, nodes=None) if isinstance(label, Path) else label for label in found}


def near_misses(label, nodes):
    for node in nodes:
        if not isinstance(label, Cause):
            yield replace(label, via=label.via ^ {node})
        for collider, below in getattr(label, "colliders", ()):
            yield replace(
                label, colliders=label.colliders - {(collider, below)} | {(collider, below ^ {node})}
            )


@pytest.mark.parametrize("seed", range(8))
def test_a_label_is_found_exactly_when_the_rules_derive_it(seed, checked):
    nodes, _, declared = random_graph(random.Random(seed), 6, 0.4)
    if seed < 2:  # Colliders with several chains of descendants, and room on the path to unite some.
        declared = (
            "graph a -> b -> c, d -> c, c -> e, c -> f, c -> g, h -> d" + ", e -> g, i -> h" * seed + "\n"
        )
        nodes = "abcdefgh"
    labels = closure(declared)
    asked = list(labels | {miss for label in labels for miss in near_misses(label, nodes)})
    steps = checked(
        declared + "".join(f"{at}. {printer.judgment(c)} by auto\n" for at, c in enumerate(asked))
    )
    assert {label for at, label in enumerate(asked) if steps[str(at)].status == "ok"} == labels


@pytest.mark.parametrize("seed", range(4))
def test_compound_queries_get_the_probability_of_the_joint_distribution(seed, checked):
    draw = random.Random(seed)
    ranges = {"a": "pq", "b": "rst", "c": "uvw"}
    weights = {cell: draw.randint(1, 9) for cell in product(*ranges.values())}

    def chance(event, context):
        def mass(held):
            fits = (all(v in held.get(n, v) for n, v in zip(ranges, cell, strict=True)) for cell in weights)
            return sum(weight for weight, fit in zip(weights.values(), fits, strict=True) if fit)

        return Fraction(mass(event | context), mass(context))

    def text(held, between):
        return between.join(f"{name}: {' + '.join(values)}" for name, values in held.items())

    lines = [f"values {name} = {', '.join(values)}" for name, values in ranges.items()]
    for context in [{}, *({"a": a} for a in "pq"), *({"a": a, "b": b} for a in "pq" for b in "rst")]:
        name = "abc"[len(context)]
        for value in ranges[name][:-1]:
            lines.append(
                f"ground {text(context, ', ')} |~ {name}: {value} @ {chance({name: value}, context)}"
            )
    for b in "rst":
        lines += [f"ground |~ b: {b} @ {chance({'b': b}, {})}"]
    queries = [
        ({"c": "w"}, {"a": "p", "b": "t"}),
        ({"c": "uv"}, {"a": "q", "b": "r"}),
        ({"b": "rt"}, {"a": "q"}),
        ({"a": "q", "b": "st"}, {}),
        ({"a": "q", "b": "t", "c": "vw"}, {}),
        ({"b": "s", "c": "w"}, {"a": "p"}),
        ({"a": "p"}, {"b": "s"}),
        ({"a": "q", "c": "u"}, {"b": "r"}),
    ]
    for event, context in queries:
        claim = f"\n1. {text(context, ', ')} |~ {text(event, ' * ')} @ ? by auto"
        assert checked("\n".join(lines) + claim)["1"].probability == str(chance(event, context)), claim
