"""Whatever the kernel derives from true premises is true of the joint distribution."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from random import Random

import pytest

from tests.kernel.forking import fork
from tests.kernel.worlds import (
    RANGE,
    attempt,
    conclude,
    random_assignments,
    random_graph,
    random_values,
    random_world,
    theory_of,
)
from tndpq import stats
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Conditional, Fairness, Frequency, Sequent
from tndpq.kernel.listed.reasons import AgainstLines
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.proof import Proof
from tndpq.kernel.table.source import Data

NAMES = "abct"
ARITHMETIC = ("sum", "difference", "product", "quotient")
ROLES = {"protected": frozenset("abc"), "target": "t"}


def worlds(count):
    for seed in range(count):
        rng = Random(seed)
        graph = random_graph(rng, NAMES)
        yield rng, graph, random_world(rng, graph), dict.fromkeys(NAMES, RANGE) if seed % 2 else {}


def is_true(world, judgment):
    context = judgment.context + getattr(judgment, "condition", ())
    if isinstance(judgment, Frequency):
        return judgment.counts == (world.mass(context + judgment.event), world.mass(context))
    return world.chance(context, judgment.event) in (None, judgment.probability)


def related_queries(rng):
    """Queries that fit together as premises, and others that nearly do."""
    first, second, *rest = rng.sample(NAMES, 4)
    context = random_assignments(rng, rest[: rng.randint(0, 2)])
    for _ in range(3):
        one, other = random_assignments(rng, first), random_assignments(rng, second)
        yield from [(context, one), (context + one, other), (context, one + other), (context[1:], other)]


def moved(rng, sequent):
    """A Weakening or a strengthening to try."""
    name = rng.choice(NAMES)
    if name in dict(sequent.context):
        context, rule = tuple(pair for pair in sequent.context if pair[0] != name), "strengthening"
    else:
        context, rule = (*sequent.context, (name, random_values(rng))), "weakening"
    return Sequent(context, sequent.event, None), rule


def test_every_derivable_sequent_is_true():
    """The kernel knows only the graph here, so no recount can hide a faulty rule."""
    used = Counter()
    for rng, graph, world, ranges in worlds(60):
        proof = Proof(theory_of(graph, ranges=ranges))
        true = [Sequent(*query, world.chance(*query)) for query in related_queries(rng)]
        known = [proof.accept("h", sequent, "assume") for sequent in true if sequent.probability is not None]
        seen = {theorem.judgment for theorem in known}
        for _ in range(150 if known else 0):
            one, other = rng.choices(known, k=2)
            found = [conclude(proof, rule, [one, other]) for rule in ARITHMETIC]
            found += [conclude(proof, rule, [one]) for rule in ("negation", "application")]
            hint = Conditional((), Context(one.judgment.context[:1]), (), None)
            found += [
                conclude(proof, "abstraction", [one], hint),
                attempt(proof, *moved(rng, one.judgment), [one]),
            ]
            for theorem in filter(None, found):
                assert is_true(world, theorem.judgment), (theorem, theorem.premises, graph.edges)
                used[theorem.rule] += 1
                known += [theorem] * (theorem.judgment not in seen)
                seen.add(theorem.judgment)
    assert len(used) == 9 and min(used.values()) > 20, used


def test_every_weakening_is_true_and_never_refuted_by_its_own_world():
    accepted = 0
    for rng, graph, world, ranges in worlds(60):
        blind = Proof(theory_of(graph, ranges=ranges))
        counted = Proof(theory_of(graph, Data(world, True, stats, ranges), ranges))
        for _ in range(40):
            right, *rest = rng.sample(NAMES, rng.randint(1, 4))
            query = random_assignments(rng, rest), random_assignments(rng, right)
            if (p := world.chance(*query)) is None:
                continue
            premise = Sequent(*query, p)
            claim, rule = moved(rng, premise)
            theorem = attempt(blind, claim, rule, [blind.accept("h", premise, "assume")])
            assert bool(theorem) == bool(
                attempt(counted, claim, rule, [counted.accept("g", premise, "ground")])
            )
            if theorem:
                accepted += 1
                assert is_true(world, theorem.judgment)
    assert accepted > 300


def test_every_derivable_count_is_true():
    """The true counts enter as holes, so that the kernel has no table to recount."""
    used = Counter()
    for rng, _, world, ranges in worlds(60):
        proof, queries = Proof(theory_of(ranges=ranges)), list(related_queries(rng))
        queries += [(random_assignments(rng, "a"), Context.of("t", RANGE[:1])) for _ in range(3)]
        known = [
            proof.accept("h", Frequency(context, event, world.mass(context + event), runs), "sorry")
            for context, event in queries
            if (runs := world.mass(context))
        ]
        for _ in range(150):
            one, other = rng.choices(known, k=2)
            found = [conclude(proof, rule, [one, other], one.judgment) for rule in (*ARITHMETIC, "update")]
            for theorem in filter(None, [*found, conclude(proof, "negation", [one], one.judgment)]):
                assert is_true(world, theorem.judgment), (theorem, theorem.premises)
                used[theorem.rule] += 1
                known += [theorem] * (rng.random() < 0.2)
    assert len(used) == 6 and min(used.values()) > 10, used


def widest_gap(world, claim):
    """The definition, by brute force."""
    gaps = [0]
    for stratum, value in product(product(RANGE, repeat=len(claim.given)), RANGE):
        context, event = (
            claim.among + Context.of(claim.given, stratum),
            Context.of([claim.on or "t"], [value]),
        )
        groups = product(RANGE, repeat=len(claim.protected))
        chances = [world.chance(context + Context.of(claim.protected, group), event) for group in groups]
        if chances := [p for p in chances if p is not None]:
            gaps.append(max(chances) - min(chances))
    return max(gaps)


def listed_from(world, ranges):
    listed = Listed(ranges, stats)
    for names in (names for size in range(4) for names in combinations("abc", size)):
        for key, value in product(product(RANGE, repeat=len(names)), RANGE[:2]):
            query = Context.of(names, key), Context.of("t", [value])
            if (p := world.chance(*query)) is not None:
                listed.add(Sequent(*query, p))
    return listed


def verdicts(rng, proof, extended):
    """What each fairness rule says of one random question."""
    names = rng.sample("abc", 3)
    size = rng.randint(1, 2)
    protected, given, spare = tuple(names[:size]), tuple(names[size : rng.randint(size, 3)]), names[2]
    on, among = None, ()
    if extended and spare not in given:
        on, among = rng.choice([(None, ()), (spare, ()), (None, random_assignments(rng, spare))])
    scope = given, Fraction(rng.choice([0, 0, 1, 3, 6]), 12), on, among
    fair, unfair = Fairness(True, protected, *scope), Fairness(False, protected, *scope)
    stratum = among + Context.of(given, rng.choices(RANGE, k=len(given)))
    cells = [stratum + Context.of(protected, rng.choices(RANGE, k=size)) for _ in range(2)]
    pair = [
        attempt(proof, Sequent(cell, Context.of([on or "t"], RANGE[:1]), None), "ground") for cell in cells
    ]
    trials = [
        (fair, "separation", []),
        (fair, "exhaustion", []),
        (unfair, "test", []),
        (unfair, "average", []),
    ]
    for claim, rule, premises in trials + [(unfair, "witness", pair)] * all(pair):
        alone = fork(proof)  # so that no earlier verdict can refute a false one
        if theorem := attempt(alone, claim, rule, premises):
            yield theorem
            for others in (names[:1], names[:2], names):
                yield attempt(alone, Fairness(claim.fair, tuple(others), *scope), "subset", [theorem])
            if among:
                wider = Fairness(claim.fair, protected, (*given, spare), scope[1])
                yield attempt(alone, wider, "subset", [theorem])


@pytest.mark.parametrize("source", ["graph alone", "listed", "exact", "exact, with a wrong graph"])
def test_every_verdict_is_true(source):
    used = Counter()
    for rng, graph, world, _ in worlds(20):
        ranges, counted = dict.fromkeys(NAMES, RANGE), source.startswith("exact")
        known = (
            Data(world, True, stats, ranges)
            if counted
            else listed_from(world, ranges)
            if source == "listed"
            else None
        )
        graph = random_graph(rng, NAMES, density=0.2) if "wrong" in source else graph
        proof = Proof(theory_of(graph, known, ranges, **ROLES))
        for _ in range(12):
            for theorem in filter(None, verdicts(rng, proof, counted)):
                verdict = theorem.judgment
                assert (widest_gap(world, verdict) <= verdict.tolerance) == verdict.fair, theorem
                used[theorem.rule] += 1
    assert len(used) == {"graph alone": 2, "listed": 4}.get(source, 6), used


def test_true_listed_sequents_refute_no_true_hypothesis_and_every_false_one():
    for rng, _, world, _ in worlds(20):
        ranges = dict.fromkeys(NAMES, RANGE)
        proof = Proof(theory_of(source=listed_from(world, ranges), ranges=ranges))
        for _ in range(10):
            query = Context.of("ab", rng.choices(RANGE, k=2)), random_assignments(rng, "t")
            if (p := world.chance(*query)) is not None:
                proof.accept("h", Sequent(*query, p), "assume")
                with pytest.raises(AgainstLines):
                    proof.accept("h", Sequent(*query, abs(p - Fraction(1, 997))), "assume")
