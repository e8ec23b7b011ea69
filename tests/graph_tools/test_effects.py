"""`graph identify`, and `auto` along its derivations, against enumerated structural models."""

import io
import random
import sys
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import prod

import pytest

from tests.kernel.mechanisms import Mechanisms
from tndpq.api.proofs import check_text
from tndpq.graph_tools.effects import identify_effect
from tndpq.graph_tools.formulas import Notation
from tndpq.kernel.context import Context
from tndpq.kernel.graph import Graph
from tndpq.kernel.values import Imposed
from tndpq.serialisation import as_json
from tndpq.syntax import printer

HARD = "W1 -> W2 -> X -> Y, W3 -> W4 -> X, W1 <-> W3, W1 <-> X, W1 <-> Y, W2 <-> W3, W3 <-> W5, W4 <-> W5"


def random_question(seed, size):
    """A graph with few effects and a few hidden causes, where adjusting seldom suffices; and a question."""
    chance = random.Random(seed)
    names = [f"v{index}" for index in range(size)]
    pairs = list(combinations(names, 2))
    edges = [(a, b) for a, b in pairs if chance.random() < (0.8 if int(b[1:]) == int(a[1:]) + 1 else 0.15)]
    others = [pair for pair in pairs if pair not in edges or chance.random() < 0.1]
    graph = Graph(edges, chance.sample(others, min(len(others), chance.randint(2, size - 1))), names)
    *rest, effect = names
    chance.shuffle(rest)
    causes, effects, given = [rest.pop()], [effect], []
    for part in (causes, effects, given):
        part += [rest.pop()] if chance.random() < 0.2 else []
    return graph, causes, effects, given


def value_of(expression, model, values):
    """The number that a formula's JSON gives."""
    count = cache(model.count)

    def weight(symbols, values):
        names = tuple(symbol["variable"] for symbol in symbols)
        return count(names)[tuple(values[symbol["variable"], symbol["primes"]] for symbol in symbols)]

    def worked_out(part, values):
        if "of" in part:
            return Fraction(weight(part["of"] + part["given"], values), weight(part["given"], values))
        if "numerator" in part:
            return worked_out(part["numerator"], values) / worked_out(part["denominator"], values)
        symbols = [(symbol["variable"], symbol["primes"]) for symbol in part["over"]]
        cases = (values | dict(zip(symbols, key, strict=True)) for key in model.keys(n for n, _ in symbols))
        return sum(prod(worked_out(factor, case) for factor in part["factors"]) for case in cases)

    return worked_out(expression, {(name, 0): value for name, value in values.items()})


def query_of(model, causes, effects, given):
    values = dict(zip(model.names, model.chance.choice(list(model.keys(model.names))), strict=True))
    seen, event = (Context.of(names, [values[name] for name in names]) for names in (given, effects))
    imposed = Context((name, Imposed(frozenset([values[name]]), False)) for name in causes)
    text = [
        *(f"do {name}: {values[name]}" for name in causes),
        *(f"{name}: {values[name]}" for name in given),
    ]
    right = " * ".join(f"{name}: {values[name]}" for name in effects)
    return values, model.share(seen.join(imposed), event), f"{', '.join(text)} |~ {right} @ ?"


def lines_of(model):
    """The distribution as each variable's chances given all before it."""
    links = [f"{one} -> {other}" for one, other in model.graph.edges]
    links += [f"{one} <-> {other}" for one, other in model.graph.confounded]
    lines = [f"values {name} = {', '.join(str(v) for (v,) in model.keys([name]))}" for name in model.names]
    lines.append(f"graph {', '.join([*links, *model.names])}")
    for place, name in enumerate(model.names):
        before = model.names[:place]
        whole, parts = model.count(before), model.count([*before, name])
        for *key, value in parts:
            context = ", ".join(f"{other}: {held}" for other, held in zip(before, key, strict=True))
            if str(value) != "0":
                lines.append(f"ground {context} |~ {name}: {value} @ {parts[*key, value]}/{whole[*key]}")
    return "\n".join(lines) + "\n"


def try_question(seed, size, folder, listed=False):
    """Hold the formula and `auto` to the truth, and return what kind of question it was."""
    graph, *question = random_question(seed, size)
    answer = identify_effect(graph, *question, notation=Notation())
    if not answer.identified:
        assert set(answer.obstacle.roots) < set(answer.obstacle.nodes)
        return "unfixed"
    if answer.adjustment_sets and seed % 8:
        return "skipped"
    model = Mechanisms(seed, zeros=False, graph=graph)
    values, truth, query = query_of(model, *question)
    assert value_of(as_json(answer)["expression"], model, values) == truth, (seed, answer.formula)
    head = lines_of(model) if listed else model.file(folder)
    checked = check_text(f"{head}1. {query} by auto", folder=folder)
    assert checked.steps, (seed, checked.errors)
    (step,) = checked.steps
    assert step.theorem and step.theorem.judgment.p == truth, (seed, step.error)
    return "adjusted" if answer.adjustment_sets else "free" if answer.free else "derived"


@pytest.mark.parametrize(("size", "seeds", "listed"), [(5, 60, False), (5, 30, True)])
def test_the_formula_and_auto_give_the_true_effect(size, seeds, listed, tmp_path):
    seen = Counter(try_question(seed, size, tmp_path, listed) for seed in range(seeds))
    assert seen["derived"] >= 3 and seen["unfixed"] >= 3, seen


def test_auto_proves_an_effect_that_needs_nested_quotients(tmp_path):
    names = ["W1", "W2", "W3", "W4", "W5", "X", "Y"]
    links = [link.split() for link in HARD.split(", ")]
    edges = [pair for link in links if "->" in link for pair in zip(link[::2], link[2::2], strict=False)]
    model = Mechanisms(
        1, zeros=False, graph=Graph(edges, [(a, b) for a, kind, b, *_ in links if kind == "<->"], names)
    )
    _, truth, query = query_of(model, ["X"], ["Y"], [])
    head = model.file(tmp_path)
    (step,) = check_text(f"{head}1. {query} by auto", folder=tmp_path).steps
    assert step.theorem.judgment.p == truth
    spelt = head + "\n".join(map(printer.statement, step.expansion))
    assert check_text(spelt, folder=tmp_path).steps[-1].theorem.judgment.p == truth


def identify(cli, tmp_path, graph, *arguments):
    (path := tmp_path / "g.tndpq").write_text(f"graph {graph}\n")
    return cli("graph", "identify", path, *arguments)


@pytest.mark.parametrize(
    ("graph", "formula", "sets"),
    [
        ("X -> Y", "P(Y | X)", [[]]),
        ("Y -> X", "P(Y)", []),
        ("Z -> X -> Y, Z -> W -> Y", "sum_{W} P(W) * P(Y | W, X)", [["W"], ["Z"]]),
        ("X -> M -> Y, X <-> Y", "sum_{M, X'} P(M | X) * P(X') * P(Y | M, X')", []),
        ("X -> M -> Y, U -> X, U -> Y\nlatent U", "sum_{M, X'} P(M | X) * P(X') * P(Y | M, X')", []),
        (
            "W -> R -> X -> Y, W <-> X, W <-> Y",
            "[sum_{W} P(W) * P(X, Y | R, W)] / [sum_{W} P(W) * P(X | R, W)]",
            [],
        ),
    ],
)
def test_the_textbook_formulas(cli, tmp_path, graph, formula, sets):
    done = identify(cli, tmp_path, graph, "X", "Y", "--json")
    assert (done.status, done.json["formula"]) == (0, f"P(Y | do(X)) = {formula}")
    assert done.json["adjustment_sets"] == sets


def test_an_effect_that_is_not_fixed_names_the_hedge(cli, tmp_path):
    done = identify(cli, tmp_path, "Z -> X -> M -> Y, U -> X, U -> M\nlatent U", "X", "Y")
    assert done.status == 3
    assert done.out.splitlines()[2:4] == ["  hidden causes: U", "  effects:       X -> M"]


def test_names_stay_text_in_latex(cli, tmp_path):
    done = identify(cli, tmp_path, '"a_$" -> X -> Y, "a_$" -> Y', "X", "Y", "--latex")
    assert r"\sum_{\textit{\texttt{\char34}a\_\$" in done.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["X", "X"], "named twice"),
        (["U", "Y"], "is latent"),
        (["X", "y"], "did you mean `Y`"),
        ([",", "Y"], "needs"),
    ],
)
def test_a_question_that_cannot_be_asked(cli, tmp_path, arguments, said):
    done = identify(cli, tmp_path, "U -> X -> Y\nlatent U", *arguments)
    assert done.status == 2 and said in done.err


def test_the_repl_identifies_too(cli, monkeypatch):
    typed = "graph Z -> A -> Y, Z -> Y, B -> Y\n:identify A, B Y\n:identify A Y given Z latex\n:paths A, B\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    out = cli("repl").out
    assert "P(Y | do(A, B)) = sum_{Z} P(Z) * P(Y | A, B, Z)" in out
    assert r"\mathrm{do}(\textit{A}), \textit{Z}) = P(" in out
    assert "A and B are separated" in out


def test_every_variable_that_no_sum_binds_is_named_as_free(cli, tmp_path):
    assert identify(cli, tmp_path, HARD, "X", "Y", "--json").json["free"] == ["W2", "W4"]


def test_what_a_let_reads_is_a_cause_of_it(cli, tmp_path):
    done = identify(cli, tmp_path, "X -> Y, Z -> Y\nlet X = Z > 1", "X", "Y", "--json")
    assert done.json["adjustment_sets"] == [["Z"]]
    assert "make a cycle" in identify(cli, tmp_path, "X -> Y\nlet X = Y > 1", "X", "Y").err


def test_the_formula_is_not_offered_for_rows_that_were_picked(cli, tmp_path):
    assert "needs all rows" in identify(cli, tmp_path, "X -> Y, X <-> S, S <-> Y\nwhere S = 1", "X", "Y").out
