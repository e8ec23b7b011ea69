"""Whatever `auto` proves from a file with `let`, `where`, empty cells and `among` is true of the model."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from tests.kernel.mechanisms import VALUES, Mechanisms
from tndpq.api.proofs import check_text
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import Imposed

ONE = VALUES[1]


def graph_without(graph, column):
    """The graph that is true of the other variables, and of `flag`, which is worked out from the column."""
    effects = [*graph.children[column], "flag"]
    edges = [edge for edge in graph.edges if column not in edge]
    edges += [(cause, effect) for cause in graph.parents[column] for effect in effects]
    hidden = [pair for pair in graph.confounded if column not in pair] + list(combinations(effects, 2))
    hidden += [(other, effect) for other in graph.spouses[column] for effect in effects if other != effect]
    links = [*(f"{a} -> {b}" for a, b in edges), *(f"{a} <-> {b}" for a, b in hidden)]
    return ", ".join([*links, *(node for node in graph.nodes if node != column), "flag"])


def table(model, gappy):
    """Who lacks the `gappy` variable depends on all that they are."""
    rows = []
    for key, weight in model.count(model.names).items():
        lost = model.chance.choice([0, 0, 0, 1, 8]) if gappy else 0
        blank = ["" if name == gappy else str(value) for name, value in zip(model.names, key, strict=True)]
        rows += [[*key, weight * (10 - lost)], *([[*blank, weight * lost]] if lost else [])]
    return "\n".join(",".join(map(str, row)) for row in [[*model.names, "n"], *rows])


def effect(model, group, outcome, values, strata):
    """The most that setting the group moves the share of one of these values, in one of these strata."""
    widest = 0
    for stratum in strata:
        for value in values:
            event = Context.of([outcome], [value])
            shares = [model.share_had(((group, each),), stratum, event) for (each,) in model.keys([group])]
            widest = max(widest, 0 if None in shares else max(shares) - min(shares))
    return widest


def truths(model, group, other, outcome, values):
    """Claims, each with whether it holds."""
    worlds = [model.world(((group, each),)) for (each,) in model.keys([group])]
    people = ([row[outcome] for row in person] for person in zip(*worlds, strict=True))
    moved = any(len({each == value for each in person}) > 1 for person in people for value in values)
    yield f"counterfactually fair {group}", not moved
    yield f"counterfactually unfair {group}", moved
    for words, strata in (
        ("", [EVERYONE]),
        (f" given {other}", [Context.of([other], key) for key in model.keys([other])]),
        (f" among {other}: 1", [Context.of([other], [ONE])]),
    ):
        widest = effect(model, group, outcome, values, strata)
        for tolerance in (Fraction(0), Fraction(1, 4)):
            yield f"fair do {group}{words} within {tolerance}", widest <= tolerance
            yield f"unfair do {group}{words} beyond {tolerance}", widest > tolerance


def trial(seed, folder):
    """How many claims of each kind were accepted."""
    model = Mechanisms(seed, zeros=False)
    group, other, third, column = model.chance.sample(model.names, 4)
    outcome = model.chance.choice([column, third])
    gappy = model.chance.choice([None, group, other, outcome]) if seed % 2 else None
    (folder / "t.csv").write_text(table(model, gappy))
    target, hit = ("flag", "true") if outcome == column else (outcome, "1")
    lines = ['data "t.csv" exact', "weight n", f"let flag = {column} = 1", f"protected {group}"]
    lines += [f"target {target}", f"graph {graph_without(model.graph, column)}"]
    if seed % 4 == 0:
        model.selector = column
        lines.append(f"where {column} != 0")
    claims = dict(truths(model, group, other, outcome, [ONE] if outcome == column else VALUES))
    setting = Context.one(group, Imposed(frozenset([ONE])))
    contexts = {
        f"do {group}: 1": setting,
        f"do {group}: 1, {other}: 1": setting.join(Context.of([other], [ONE])),
    }
    queries = {f"{words} |~ {target}: {hit} @ ?": context for words, context in contexts.items()}
    lines += [f"s{at}. {claim} by auto" for at, claim in enumerate([*claims, *queries])]
    accepted = Counter()
    for claim, step in zip(
        [*claims, *queries], check_text("\n".join(lines), folder=folder).steps, strict=True
    ):
        if step.theorem and claim in claims:
            assert claims[claim], (seed, claim)
        elif step.theorem:
            truth = model.share(queries[claim], Context.of([outcome], [ONE]))
            assert truth in (None, step.theorem.judgment.p), (seed, claim)
        kind = " ".join(claim.split()[:2]) if claim in claims else "do"
        accepted[kind, bool(gappy)] += bool(step.theorem)
    return accepted


def test_every_accepted_claim_is_true(tmp_path):
    accepted = sum((trial(seed, tmp_path) for seed in range(16)), Counter())
    assert len({kind for kind, _ in accepted}) == 5 and any(gappy for _, gappy in accepted)
