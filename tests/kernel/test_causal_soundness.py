"""Whatever the kernel accepts of `do`, independence and causal fairness is true of the model."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations

from tests.kernel.mechanisms import VALUES, Mechanisms
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Counterfactual, Fairness, Independence, Intervened, Sequent
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES, UNDER_DO
from tndpq.kernel.values import Imposed, Values


def attempt(proof, claim, rule, *premises):
    try:
        return proof.accept("", claim, rule, premises)
    except Refusal as refusal:
        # The graph is the true one, so nothing may refute it.
        assert refusal.code != "refuted" or rule == "assume", (claim, rule, refusal)
        return None


def some_values(model, name, compound=0.25):
    values = model.chance.sample(VALUES[: model.width[name]], 2)
    return Values.of(*values) if model.chance.random() < compound else Values.of(values[0])


def some_move(model, sequent):
    """A rule, and a context that differs in one variable as that rule would have it."""
    context = sequent.context
    name = model.chance.choice([each for each in model.names if each not in sequent.event.variables])
    held, rest = dict(context).get(name), context.without([name])
    if held is None and model.chance.random() < 0.5:
        return "weakening", rest.join(Context.one(name, some_values(model, name)))
    if held is None:
        return "action", rest.join(Context.one(name, Imposed(some_values(model, name, 0).members)))
    if model.chance.random() < 0.4:
        return "action" if isinstance(held, Imposed) else "strengthening", rest
    return "exchange", rest.join(
        Context.one(name, (Values if isinstance(held, Imposed) else Imposed)(held.members))
    )


def test_every_accepted_sequent_is_true_of_its_world():
    checked = Counter()
    for seed in range(60):
        model = Mechanisms(seed, 4 + seed % 2, selected=seed % 3 == 0)
        proof = model.proof()
        for _ in range(8 if model.count(()) else 0):
            target, *others = model.chance.sample(model.names, model.chance.randint(1, 4))
            context = Context(sorted((name, some_values(model, name)) for name in others))
            theorem = attempt(proof, Sequent(context, Context.of([target], VALUES[1:2]), None), "ground")
            for _ in range(12 if theorem else 0):
                rule, moved = some_move(model, said := theorem.judgment)
                if found := attempt(proof, Sequent(moved, said.event, None), rule, theorem):
                    theorem, truth = found, model.share(moved, said.event)
                    assert truth in (None, said.p), (seed, rule, said, moved)
                    checked[rule] += truth is not None and bool(moved.imposed)
    assert min(checked.values()) > 30 and len(checked) == 4


def splits(names):
    """Each way to pick disjoint left, right and given sets, with two variables at most on a side."""
    for left in (each for size in (1, 2) for each in combinations(names, size)):
        rest = [name for name in names if name not in left]
        for right in (each for size in (1, 2) for each in combinations(rest, size)):
            free = [name for name in rest if name not in right]
            for given in (each for size in range(len(free) + 1) for each in combinations(free, size)):
                yield Independence(left, right, given)


def test_every_accepted_independence_is_true_and_so_is_what_it_licenses():
    checked = Counter()
    for seed in range(8):
        model = Mechanisms(seed, selected=seed % 4 == 0)
        if not model.count(()):
            continue
        proof, claims, known = model.proof(), list(splits(model.names)), []
        true = {claim for claim in claims if model.independent(claim.left, claim.right, claim.given)}
        for claim in claims:
            found = [attempt(proof, claim, rule) for rule in ("assume", "separation", "exhaustion")]
            assert bool(found[0]) == (claim in true), (seed, claim)
            known += filter(None, found[1:] if any(found[1:]) else found)
        derived = list(known)
        for first in model.chance.sample(known, min(len(known), 12)):
            for claim in (each for each in claims if {*each.variables} <= {*first.judgment.variables}):
                derived += (attempt(proof, claim, rule, first) for rule in ("symmetry", "subset", "union"))
            for second in known:
                one, other = first.judgment, second.judgment
                joined = Independence(one.left, (*{*one.right, *other.right},), one.given)
                derived.append(attempt(proof, joined, "contraction", first, second))
        for theorem in filter(None, derived):
            said = theorem.judgment
            assert model.independent(said.left, said.right, said.given), (seed, theorem)
            checked[theorem.rule] += 1
        for lemma in known:
            said = lemma.judgment
            event = Context.of(said.left, VALUES[:1] * len(said.left))
            smaller = Context((name, some_values(model, name, 0.1)) for name in said.given)
            larger = smaller.join(Context.one(said.right[0], some_values(model, said.right[0])))
            for rule, start, end in (("weakening", smaller, larger), ("strengthening", larger, smaller)):
                premise = attempt(proof, Sequent(start, event, None), "ground")
                if premise and attempt(proof, Sequent(end, event, None), rule, premise, lemma):
                    assert model.share(end, event) == premise.judgment.p
                    checked[rule] += 1
    assert min(checked.values()) > 10 and len(checked) == 9


def widest_effect(model, protected, target, given):
    """Among people who are really alike in `given`, the most that setting the groups moves a share."""
    widest = 0
    for key in model.keys(given):
        for value in VALUES:
            shares = [
                model.share_had(tuple(zip(protected, group, strict=True)), Context.of(given, key), event)
                for group in model.keys(protected)
                for event in [Context.of([target], [value])]
            ]
            widest = max(widest, 0 if None in shares else max(shares) - min(shares))
    return widest


def moves_nobody(model, protected, target):
    worlds = [model.world(tuple(zip(protected, group, strict=True))) for group in model.keys(protected)]
    return all(len({row[target] for row in person}) == 1 for person in zip(*worlds, strict=True))


def test_every_accepted_causal_verdict_is_true():
    checked = Counter()
    for seed in range(45):
        model = Mechanisms(seed, selected=seed % 3 == 0)
        if not model.count(()):
            continue
        # With its values declared, a group that never occurs is seen to be absent.
        proof = model.proof(ranges={name: tuple(VALUES[: model.width[name]]) for name in model.names})
        for target, *others in model.chance.sample(list(permutations(model.names)), 10):
            cut, end = model.chance.choice([(1, 1), (1, 2), (1, 3), (2, 2), (2, 3)])
            protected, given = tuple(others[:cut]), tuple(others[cut:end])
            tolerance = model.chance.choice([Fraction(0), Fraction(0), Fraction(1, 5)])
            found = [attempt(proof, Intervened(True, protected, given, tolerance, target), "action")]
            for fair, rule in (
                (True, "separation"),
                (True, "exhaustion"),
                (False, "test"),
                (False, "average"),
            ):
                fields = fair, protected, given, tolerance, target
                if plain := attempt(proof, Fairness(*fields), rule):
                    found.append(attempt(proof, Intervened(*fields), "exchange", plain))
            for theorem in filter(None, found):
                fair = theorem.judgment.fair
                assert (widest_effect(model, protected, target, given) <= tolerance) == fair, (seed, theorem)
                claim = Counterfactual(fair, protected, on=target)
                assert bool(attempt(proof, claim, "counterfactual", theorem)) != fair
                assert fair or not moves_nobody(model, protected, target)
                assert theorem.assumed
                checked[theorem.rule, fair] += 1
            if attempt(proof, Counterfactual(True, protected, on=target), "action"):
                assert moves_nobody(model, protected, target)
                checked["counterfactually"] += 1
    assert min(checked.values()) > 20 and len(checked) == 4


def test_no_rule_takes_a_world_with_do_for_an_observed_one():
    model = Mechanisms(1, zeros=False)
    proof, event = model.proof(), Context.of(["v3"], VALUES[:1])
    sequents = [
        Sequent(Context.one("v0", Imposed(frozenset([value]))), event, Fraction(at))
        for at, value in enumerate(VALUES[:2])
    ]
    supposed = [proof.accept("", sequent, "assume") for sequent in sequents]
    for rule in RULES.keys() - UNDER_DO:
        for claim, premises in ((sequents[0], ()), (Sequent(EVERYONE, event, None), supposed)):
            try:
                proof.accept("", claim, rule, premises)
            except Refusal as refusal:
                assert type(refusal).__name__ == "NotObserved"
            else:
                raise AssertionError(rule)
