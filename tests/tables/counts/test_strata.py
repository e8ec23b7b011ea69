"""Counts and their strata against nested dictionaries in plain Python."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from types import SimpleNamespace

import pytest

from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import Value, Values
from tndpq.tables import Column, Counts, Weights
from tndpq.tables.counts.table import CountedTable

NAMES = ("x", "g", "k", "t")
WEIGHTS = [[1], [1, 2, 3], [Fraction(1, 3), Fraction(2, 3), Fraction(1, 10**30)], [2**62, 10**30, 1]]


def random_rows(rng, unit):
    """Rows that may repeat. With a unit, their outcomes are three probabilities."""
    cuts = [sorted(rng.randrange(unit + 1) for _ in range(2)) for _ in range(rng.choice([2, 30]))]
    outcomes = [(a, b - a, unit - b) for a, b in cuts] if unit else [*map(Value, "yn")]
    choices = [[*map(Value, texts)] for texts in ([*map(str, range(rng.choice([2, 25]))), ""], "ab", "uv")]
    weights = rng.choice(WEIGHTS)
    return [(tuple(map(rng.choice, [*choices, outcomes])), rng.choice(weights)) for _ in range(60)]


@pytest.mark.parametrize("unit", [0, 10**9, 10**18, 10**40])
@pytest.mark.parametrize("seed", range(12))
def test_strata_are_those_of_the_rows(seed, unit):
    rng = random.Random(seed)
    rows, among = random_rows(rng, unit), rng.choice([EVERYONE, Context.one("k", ~Values.of(Value("u")))])
    cells, weights = zip(*rows, strict=True)
    counts = Counts(NAMES, map(Column.of, zip(*cells, strict=True)), Weights.of(weights))
    expected = {}
    for (x, g, k, t), weight in sorted(rows):
        if among.admits([k]):
            expected.setdefault((x,), {}).setdefault((g,), Counter())[t] += weight
    table = SimpleNamespace(probability_variable="t" if unit else None)
    strata = CountedTable.stratified(
        table, counts.over(("x", "g", *among.variables, "t")), ("x",), ("g",), among, ("t",)
    )

    assert strata.compared == [key for key, groups in expected.items() if len(groups) > 1]
    assert strata.lacking(2) == next((key for key, groups in expected.items() if len(groups) < 2), None)
    assert list(strata) == list(expected) and (Value("none"),) not in strata
    every = [outcomes for groups in expected.values() for outcomes in groups.values()]
    assert strata.pooled == sum(every, Counter())
    assert strata.whole == all(weight % 1 == 0 for outcomes in every for weight in outcomes.values())
    for one, other in combinations(expected, 2):
        assert strata.pattern(one) != strata.pattern(other) or expected[one] == expected[other]
    for key, groups in expected.items():
        assert strata[key] == {group: outcomes.total() for group, outcomes in groups.items()}
        assert {group: strata.outcomes(key, group) for group in groups} == groups
        assert strata.alike(key) == all(one == other for one, other in combinations(groups.values(), 2))
        for group, outcomes in groups.items() if unit else ():
            for inside in ((True, False, False), (False, True, True), (True, False, True)):
                parts = [(sum(p * i for p, i in zip(t, inside, strict=True)), n) for t, n in outcomes.items()]
                moments = tuple(sum(n * part**power for part, n in parts) for power in range(3))
                assert strata.moments(key, group, inside) == moments
        if unit and len(groups) > 1:
            _, tallies = strata.widest_cutoff(key, list(groups), 1)
            shares = [
                [
                    Fraction(sum(n for t, n in own.items() if t[1] >= cut[1]), own.total())
                    for own in groups.values()
                ]
                for cut in sum(groups.values(), Counter())
            ]
            widest = max(abs(one - other) for one, other in shares)
            assert abs(tallies[0].mean - tallies[1].mean) == pytest.approx(widest, abs=1e-9)


def test_a_cell_is_found_without_making_the_others(monkeypatch):
    monkeypatch.setattr("tndpq.limits.CELLS", 10)
    values = [Value(str(number)) for number in range(50)]
    counts = Counts(["x"], [Column.of(values)], Weights.of(range(1, 51)))
    assert [counts[value,] for value in values] == list(range(1, 51))
    assert not any((Value(text),) in counts for text in ("", "0.5", "z"))
