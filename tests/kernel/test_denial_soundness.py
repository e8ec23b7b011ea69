"""Whatever is accepted of derived numbers, dependence, `positive` and split nodes is true of the model."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import pytest

from tests.kernel.mechanisms import VALUES, Mechanisms
from tests.kernel.test_causal_soundness import some_values, splits
from tests.kernel.worlds import attempt, theory_of
from tndpq.api.proofs import check_file, check_text
from tndpq.files import bundled
from tndpq.kernel.context import Context
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Dependence, Fairness, Independence, Positive, Sequent
from tndpq.kernel.proof import Proof
from tndpq.kernel.rules.dependence import denial
from tndpq.kernel.step import lineage
from tndpq.kernel.values import Imposed, Values
from tndpq.syntax import printer


class Joint(Mechanisms):
    """Any joint distribution of A, R and Y, from the weights of its cells."""

    def __init__(self, weights):
        self.names, self.weights = ["A", "R", "Y"], +Counter(weights)
        self.width = {name: 1 + max(cell[at] for cell in weights) for at, name in enumerate(self.names)}

    def count(self, variables):
        counts = Counter()
        for cell, weight in self.weights.items():
            counts[tuple(VALUES[cell[self.names.index(name)]] for name in variables)] += weight
        return counts


def ranges_of(model):
    return {name: tuple(VALUES[: model.width[name]]) for name in model.names}


def widest_gap(model, about, groups, given, among=()):
    names = (*given, *groups, *dict(among), about)
    cells = {}
    for key, weight in model.count(names).items():
        if all(key[names.index(name)] in values for name, values in among):
            cells.setdefault(key[: len(given) + len(groups)], Counter())[key[-1]] += weight
    pairs = (
        (cells[one], cells[other])
        for one in cells
        for other in cells
        if one[: len(given)] == other[: len(given)]
    )
    return max(
        (Fraction(a[v], a.total()) - Fraction(b[v], b.total()) for a, b in pairs for v in a), default=0
    )


def holds(model, judgment, target=None):
    match judgment:
        case Independence(left, right, given):
            return model.independent(left, right, given)
        case Dependence(left, right, given):
            return not model.independent(left, right, given)
        case Positive(names):
            return len(model.count(names)) == len(list(model.keys(names)))
        case Fairness(fair, groups, given, tolerance, on, among):
            return (widest_gap(model, on or target, groups, given, among) <= tolerance) == fair


def test_every_accepted_relation_is_true():
    """The kernel sees no rows here, so no refutation can make up for a lax side condition."""
    checked = Counter()
    for seed in range(70):
        model = Mechanisms(seed, 3, selected=seed % 5 == 0) if seed % 2 else some_joint(random.Random(seed))
        if not model.count(()):
            continue
        proof, claims = Proof(theory_of(ranges=ranges_of(model))), list(splits(model.names))
        positives = [Positive(names) for size in (2, 3) for names in combinations(model.names, size)]
        true = (claim for claim in (*claims, *map(denial, claims), *positives) if holds(model, claim))
        known = {kind: [] for kind in (Independence, Dependence, Positive)}
        for claim in true:
            known[type(claim)].append(proof.accept(str(claim), claim, "assume"))
        derived = []
        for first, second in product(known[Independence], repeat=2):
            one, other = first.judgment, second.judgment
            if one.left == other.left and other.given:
                joined = Independence(one.left, tuple({*one.right, *other.right}))
                derived += (
                    attempt(proof, joined, "intersection", (first, second, p)) for p in known[Positive]
                )
                for third in known[Dependence] if not one.given else ():
                    claim = Independence(one.left, other.given)
                    derived.append(attempt(proof, claim, "two_valued", (first, second, third)))
        for premise, claim in product(known[Dependence][::3], map(denial, claims[::2])):
            derived += (attempt(proof, claim, rule, (premise,)) for rule in ("symmetry", "subset"))
        for claim in random.Random(seed).sample(claims, 4):
            supposed = proof.accept("h", claim, "suppose")
            tried = (
                attempt(proof, weaker, rule, (supposed,)) for weaker in claims for rule in ("subset", "union")
            )
            for step, denied in product(filter(None, tried), known[Dependence] + known[Independence][:2]):
                derived.append(attempt(proof, denial(claim), "contraposition", (supposed, step, denied)))
        for theorem in filter(None, derived):
            assert holds(model, theorem.judgment), (seed, theorem)
            assert all(holds(model, support.claim) for support in theorem.rests_on if support.claim)
            checked[theorem.rule] += 1
    assert min(checked.values()) > 15 and len(checked) == 5, checked


def test_a_table_proves_exactly_the_true_dependences_and_positives():
    checked = Counter()
    for seed in range(12):
        model = Mechanisms(seed, 3)
        proof = model.proof(graph=False, ranges=ranges_of(model))
        positives = [Positive(names) for size in (1, 2, 3) for names in combinations(model.names, size)]
        for claim in (*map(denial, splits(model.names)), *positives):
            for rule in ("assume", "test" if isinstance(claim, Dependence) else "exhaustion"):
                assert bool(attempt(proof, claim, rule)) == holds(model, claim), (seed, claim, rule)
            checked[type(claim), holds(model, claim)] += 1
    assert len(checked) == 4 and min(checked.values()) > 15


def mechanism_lines(model):
    """A file with the true graph, and each variable's chances given its predecessors' possible values."""
    links = [f"{one} -> {other}" for one, other in model.graph.edges]
    links += [f"{one} <-> {other}" for one, other in model.graph.confounded]
    lines = [f"graph {', '.join([*links, *model.names])}", f"protected {', '.join(model.names)}"]
    lines += (f"values {name} = {', '.join(map(str, values))}" for name, values in ranges_of(model).items())
    for at, name in enumerate(model.names):
        earlier = model.names[:at] if model.graph.confounded else model.graph.parents[name]
        for key, value in product(model.keys(earlier), VALUES[: model.width[name]]):
            context, event = Context.of(earlier, key), Context.of([name], [value])
            if (p := model.share(context, event)) is not None:
                lines.append(f"ground {printer.judgment(Sequent(context, event, p))}")
    return lines


def unconditional(model, theorem):
    """Whether each context that it takes to be possible is so."""
    contexts = (support.detail for support in theorem.rests_on if isinstance(support.detail, Context))
    return all(model.share(context, Context()) for context in contexts)


def test_every_verdict_from_derived_numbers_is_true():
    checked = Counter()
    for seed in range(12):
        model = Mechanisms(seed, 3)
        claims = []
        for _ in range(2):
            about, group, other = model.chance.sample(model.names, 3)
            given, among = model.chance.choice(
                [((), ()), ((other,), ()), ((), Context.of([other], VALUES[:1]))]
            )
            gap = widest_gap(model, about, (group,), given, among)
            for fair, tolerance in product((True, False), {gap, gap * Fraction(99, 100)}):
                claims.append(Fairness(fair, (group,), given, Fraction(tolerance), about, Context(among)))
            claims += (Dependence((about,), (group,), given), Positive((about, group)))
        steps = [f"{at}. {printer.judgment(claim)} by auto" for at, claim in enumerate(claims)]
        result = check_text("\n".join([*mechanism_lines(model), *steps]))
        assert not result.invalid, (seed, result.errors)
        for theorem in (step.theorem for step in result.steps if step.theorem):
            assert holds(model, theorem.judgment) and unconditional(model, theorem), (seed, theorem)
            checked[type(theorem.judgment).__name__, theorem.rule] += bool(theorem.premises)
    wanted = (
        ("Fairness", "witness"),
        ("Fairness", "exhaustion"),
        ("Dependence", "witness"),
        ("Positive", "exhaustion"),
    )
    assert min(checked[kind] for kind in wanted) > 3, checked


def share_when_split(model, context, event):
    """A variable that is set is observed as it would have been, had only the others been set."""
    settings = {str(name): values.single for name, values in context.imposed}
    worlds = {
        name: model.world(tuple(pair for pair in settings.items() if pair[0] != name)) for name in model.names
    }
    whole = part = 0
    for at, ((_, weight), row) in enumerate(
        zip(model.people, model.world(tuple(settings.items())), strict=True)
    ):
        if model.kept(row) and all(
            worlds[str(name)][at][str(name)] in held for name, held in context.observed
        ):
            whole += weight
            part += weight * all(worlds[str(name)][at][str(name)] in held for name, held in event)
    return Fraction(part, whole) if whole else None


def some_move(model, context):
    """A rule, and a context that differs in one copy of one variable."""
    pairs = [(str(name), values) for name, values in context]
    name = model.chance.choice([*model.names, *(name for name, _ in pairs)])
    rest = [pair for pair in pairs if pair[0] != name]
    seen, set_ = (
        [pair for pair in pairs if pair[0] == name and type(pair[1]) is kind] for kind in (Values, Imposed)
    )
    moves = [
        ("strengthening", set_) if seen else ("weakening", [(name, some_values(model, name)), *set_]),
        ("action", seen)
        if set_
        else ("action", [*seen, (name, Imposed(some_values(model, name, 0).members))]),
    ]
    for _, values in seen + set_:
        copies = (name, Values(values.members)), (name, Imposed(values.members))
        moves.append(("exchange", model.chance.choice([copies[:1], copies[1:], copies])))
    rule, own = model.chance.choice(moves)
    return rule, Context([*rest, *own])


def is_split(sequent):
    return len({*map(str, sequent.variables)}) < len(sequent.variables)


def test_every_move_on_a_split_node_is_true():
    checked = Counter()
    for seed in range(36):
        model = Mechanisms(seed, 4, selected=seed % 4 == 0)
        proof = model.proof()
        for _ in range(6 if model.count(()) else 0):
            target, *others = model.chance.sample(model.names, model.chance.randint(1, 4))
            context, event = (
                Context((n, some_values(model, n)) for n in others),
                Context.of([target], VALUES[1:2]),
            )
            theorem = attempt(proof, Sequent(context, event, None), "ground")
            for _ in range(20 if theorem else 0):
                rule, moved = some_move(model, (before := theorem.judgment).context)
                if found := attempt(proof, Sequent(moved, event, None), rule, (theorem,)):
                    theorem, said = found, found.judgment
                    truth = share_when_split(model, said.context, said.event)
                    assert truth in (None, said.p), (seed, rule, before, said)
                    checked[rule] += truth is not None and (is_split(said) or is_split(before))
    assert min(checked.values()) > 30 and len(checked) == 4, checked


@pytest.mark.parametrize(
    ("edges", "confounded"),
    [
        ("wx wy xy", ""),  # A back door.
        ("xm my", "xy"),  # A front door.
        ("xm my wx wm", "xy"),
    ],
)
def test_auto_finds_the_effect_on_those_with_another_value(edges, confounded, tmp_path):
    graph = Graph(
        map(tuple, edges.split()), map(tuple, confounded.split()), [n for n in "wxmy" if n in edges]
    )
    model = Mechanisms(3, zeros=False, graph=graph)
    (step,) = check_text(model.file(tmp_path) + "1. x: 0, do x: 1 |~ y: 1 @ ? by auto", folder=tmp_path).steps
    known, event = Context.of(["x"], VALUES[:1]), Context.of(["y"], VALUES[1:2])
    assert step.theorem.judgment.p == model.share_had((("x", VALUES[1]),), known, event), step.error


def some_joint(chance, outcomes=None):
    """A distribution with small weights and zeros, built so that some criterion holds as often as not."""
    cells = list(
        product(range(2), range(chance.choice([2, 2, 3])), range(outcomes or chance.choice([2, 2, 3])))
    )
    factors = chance.choice([("AY", "RY"), ("AR", "RY"), ("A", "RY"), ("AY", "R"), ("AR", "Y"), ("ARY",)])
    tables = {factor: {} for factor in factors}
    weights = dict.fromkeys(cells, 1)
    for cell, factor in product(cells, factors):
        key = tuple(value for name, value in zip("ARY", cell, strict=True) if name in factor)
        weights[cell] *= tables[factor].setdefault(key, chance.choice([0, 1, 1, 2, 3]))
    return Joint(weights) if any(weights.values()) else some_joint(chance, outcomes)


@pytest.mark.parametrize("path", sorted(bundled("proofs").glob("*-or-*.tndpq")), ids=lambda path: path.stem)
def test_an_impossibility_holds_of_every_distribution_that_meets_its_hypotheses(path):
    theorem, chance, met = check_file(path).steps[-1].theorem, random.Random(0), 0
    assert theorem.kinds == {"assume"}
    hypotheses = [support.claim for support in theorem.rests_on]
    outcomes = 2 if any(step.rule == "two_valued" for step in lineage([theorem])) else None
    for _ in range(1500):
        joint = some_joint(chance, outcomes)
        if all(holds(joint, hypothesis, "R") for hypothesis in hypotheses):
            met += 1
            assert holds(joint, theorem.judgment, "R"), joint.weights
    assert met > 30
