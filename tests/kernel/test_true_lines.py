"""Lines that one joint distribution makes true are never held against each other."""

import random
from fractions import Fraction
from itertools import product

import pytest

from tndpq import stats
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.listed.lines import Lines
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.values import Value, Values

RANGES = {name: tuple(map(Value, values)) for name, values in {"a": "xy", "b": "xyz", "t": "xyz"}.items()}


def some(chance, name, declared):
    values = Values.of(*chance.sample(RANGES[name], chance.randint(1, len(RANGES[name]) - 1)))
    if chance.random() < 0.8:
        return values
    return (~values).within(RANGES[name]) if name in declared else ~values


def size(people, context):
    return sum(n for person, n in people if all(person[name] in values for name, values in context))


def queries(chance, people, declared, count):
    for _ in range(count):
        about, *others = chance.sample(sorted(RANGES), chance.randint(1, 3))
        context = Context(sorted((name, some(chance, name, declared)) for name in others))
        event = Context.one(about, some(chance, about, declared))
        if runs := size(people, context):
            yield context, event, size(people, context.join(event)), runs


@pytest.mark.parametrize("effort", [30, 20_000])
def test_a_room_does_not_depend_on_what_was_asked_before(effort, monkeypatch):
    monkeypatch.setattr("tndpq.kernel.listed.lines.EFFORT", effort)
    for seed in range(8):
        chance = random.Random(seed)
        people = [
            (dict(zip(RANGES, key, strict=True)), chance.randint(1, 9)) for key in product(*RANGES.values())
        ]
        lines, asked = Lines(RANGES), [Context(), Context.of(["a"], RANGES["a"][:1])]
        for context, event, hits, runs in queries(chance, people, RANGES, 80):
            if event[0][1].single is not None:
                lines.add(Sequent(context, event, Fraction(hits, runs)))
                afresh = Lines(RANGES)
                for line in lines.listing:
                    afresh.add(line)
                query = chance.choice(asked), "t", Values.of(RANGES["t"][0])
                assert lines.room(*query) == afresh.room(*query), seed


def test_true_lines_are_never_refused_and_their_bounds_hold():
    narrowed = 0
    for seed in range(40):
        chance = random.Random(seed)
        cells = [dict(zip(RANGES, key, strict=True)) for key in product(*RANGES.values())]
        people = [(cell, chance.choice([0, 0, 1, 2, 9])) for cell in cells]
        declared = {name: values for name, values in RANGES.items() if chance.random() < 0.7}
        listed = Listed(declared, stats)
        lines = list(queries(chance, people, declared, 60))
        for context, event, hits, runs in lines:
            listed.add(Frequency(context, event, hits, runs))
            if event[0][1].single is not None:
                listed.add(Sequent(context, event, Fraction(hits, runs)))
        for context, event, hits, runs in lines:
            assert listed.count(context, event).counts == (hits, runs)
            assert event[0][1].single is None or not listed.answer(context, event)[1].disputed
        proof = listed.for_proof()
        for context, event, hits, runs in queries(chance, people, declared, 20):
            p, room = Fraction(hits, runs), listed.lines.room(context, *event[0])
            assert room.low <= p <= room.high, seed
            narrowed += room[:2] != listed.lines.own(context, *event[0])[:2]
            proof.require_possible(context)
            proof.refute_count(Frequency(context, event, hits, runs))
            proof.refute_share(context, event, p, p)
            proof.remember(Sequent(context, event, p))
        groups = [Context.of(["a"], [value]) for value in RANGES["a"]]
        if all(size(people, group) for group in groups):
            rates = [
                [Fraction(size(people, g.join(Context.of(["t"], [t]))), size(people, g)) for g in groups]
                for t in RANGES["t"]
            ]
            proof.refute_fairness(
                Scope(("a",), ("t",)), max(abs(one - other) for one, other in rates), Fraction(1, 20)
            )
    assert narrowed > 40
