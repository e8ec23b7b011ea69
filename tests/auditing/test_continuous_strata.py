"""A given column that is held in arrays gives just what the plain count gives. No lone stratum is lost."""

import random
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tndpq
from tests.tables.helpers import take_as_continuous
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.tables import open_table
from tndpq.tables.counts.continuous import FloatDictionary
from tndpq.tables.counts.dictionaries import value_of

ROUNDS = 1
"""More of them try more tables."""


@pytest.fixture
def both(monkeypatch):
    """Holds what a function gives one way against the other, and gives it with whether arrays were used."""

    def run(function):
        seen = []
        with monkeypatch.context() as patch:
            for fewest in (10**9, 12):
                used = take_as_continuous(patch, fewest)
                try:
                    seen.append(function())
                except TndpqError as problem:
                    seen.append((problem.code, str(problem)))
        assert seen[0] == seen[1]
        return seen[1], any(used)

    return run


def people(seed, size=80):
    """Some share of x is tied, and some columns have blanks or a second spelling."""
    draw = np.random.default_rng(seed)
    x = (draw.normal(size=size) * 10.0 ** draw.integers(-2, 4, size)).round(draw.choice([2, 20])) + 0.0
    tied = draw.random(size) < draw.choice([0, 0.3, 0.8])
    x[tied] = draw.choice([0, 1, 10, -1, 0.1, 19], tied.sum())
    x[draw.random(size) < draw.choice([0, 0.1])] = np.nan
    g = draw.choice([["a", "b", "b"], ["a", "b", "B"], ["a", "b", None]][draw.integers(3)], size)
    t = np.where(draw.random(size) < np.where(g == "a", draw.choice([0.5, 0.98]), 0.2), "yes", "no")
    rows = {"x": x, "g": g, "h": draw.integers(0, 2, size), "k": draw.choice(["u", "v", None], size), "t": t}
    rows |= {"same": x > 0, "grade": draw.integers(1, 5, size), "p": draw.integers(0, 5, size) / 4}
    rows |= {"gappy": np.where(draw.random(size) < 0.1, None, t), "n": draw.integers(0, 9, size)}
    return pd.DataFrame(rows)


def held(rows, kind, folder):
    if kind in ("csv", "parquet"):
        getattr(rows, f"to_{kind}")(path := folder / f"rows.{kind}", index=False)
        return path
    return pl.from_pandas(rows) if kind == "polars" else rows


def test_numbers_are_ranked_as_their_values_sort():
    draw = np.random.default_rng(0)
    few = draw.choice([1, 19, 199, 2, 10, 91, 99, 9], 300) * 10.0 ** draw.integers(-25, 12, 300)
    numbers = np.r_[0, 5e-324, few, draw.normal(size=300), draw.random(300).round(3), 2.0 ** np.arange(-9, 9)]
    numbers = np.unique(np.r_[numbers, -numbers]) + 0.0
    ranked = numbers[FloatDictionary([], numbers).ranks(np.arange(len(numbers))).argsort()]
    assert [*map(value_of, ranked.tolist())] == sorted(map(value_of, numbers.tolist()))


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_every_count_has_the_same_cells_in_the_same_order(both, seed):
    rows, names = people(seed), random.Random(seed).sample(["x", "g", "k", "gappy"], 4)

    def counts():
        table = open_table(rows, TableOptions(weight="n", where="h = 1").spec("gappy" if seed % 2 else "t"))
        table.use(names)
        asked = [MISSING, Value("u"), Value("0.10000000000000000001"), *map(value_of, rows.x.dropna())]
        seen = [[(table.count(["x"]).get((each,)), each in table.found("x")) for each in asked]]
        for kept in (kept for size in range(4) for kept in permutations(names, size)):
            count = table.count(kept)
            assert count.heaviest(3) == sorted(count, key=lambda cell, count=count: (-count[cell], cell))[:3]
            seen += [len(count), repr([*count.items()]), repr([*table.unanswered(kept).items()])]
        return seen, table.rows, table.notes, set(table.found("x"))

    assert both(counts)[1]


ASKED = [
    {},
    {"tolerance": 0.3, "given": "k,x"},
    {"exact": True},
    {"exact": True, "target": "same"},
    {"exact": True, "target": "gappy", "tolerance": 0.9, "on_average": True},
    {"tolerance": 0.99, "on_average": True, "weight": "n"},
    {"ratio": 0.8, "favourable": "yes"},
    {"target": "same", "inputs": "x", "protected": "g"},
    {"target": "gappy", "inputs": "x,k", "given": "x,k", "protected": "h"},
    {"target": "gappy", "tolerance": 0.5, "missing": "19"},
    {"target": "grade", "where": "k != u"},
    {"target": "grade", "tolerance": 0.2, "exact": True},
    {"target": "c", "probability": "c: yes = p"},
    {"by": "k", "protected": "g"},
    {"search": "k", "protected": "g"},
    {"let": "m = k = u", "given": "m,x", "weight": "n"},
    {"let": "m = x >= 1", "given": "m,x", "where": "x > -0.5", "target": "gappy"},
]


@pytest.mark.parametrize("seed", range(len(ASKED) * ROUNDS))
def test_an_audit_and_its_certificate_are_the_same(both, tmp_path, seed):
    kind = random.Random(seed).choice(["csv", "parquet", "pandas", "polars"])
    data, proof = held(people(seed), kind, tmp_path), tmp_path / "proof.tndpq"
    asked = {"target": "t", "protected": "g" if seed % 3 else "g,h", "given": "x"} | ASKED[seed % len(ASKED)]

    if seed % len(ASKED) == 1:
        asked["report"] = tmp_path / "proof.html"

    def audit():
        result = tndpq.verify(data, certificate=proof, **asked)
        written = {path.name: path.read_bytes() for path in tmp_path.glob("proof.*")}
        return (
            result.to_dict(),
            str(result),
            written,
            result.verdict == "undecided" or tndpq.check(proof).to_dict(),
        )

    seen, used = both(audit)
    assert len(seen) == 4 and used


@pytest.mark.parametrize(("lone", "exact"), [(None, ""), (-7.0, " exact"), (0.5, ""), (99.0, " exact")])
def test_one_lone_stratum_stands_in_the_way_of_fair(both, tmp_path, lone, exact):
    """All other strata hold both groups, alike. The lone one has half the rows."""
    rows = [(x / 7, g, t, 500) for x in range(20) for g in "ab" for t in ("yes", "no")]
    rows += [] if lone is None else [(lone, "a", "yes", 40_000)]
    pd.DataFrame(rows, columns=[*"xgtn"]).to_csv(tmp_path / "rows.csv", index=False)
    claims = ["within 0.3 by exhaustion", "within 0.3 by margin", "within 0.3 on average by mean"]
    claims += ["ratio 0.5 for yes by ratio"]
    lines = ["tndpq 2", f'data "rows.csv"{exact}', "weight n", "target t", "protected g"]
    lines += [f"{at}. fair g given x {claim}" for at, claim in enumerate(claims, 1)]
    (proof := tmp_path / "proof.tndpq").write_text("\n".join(lines) + "\n")
    result, used = both(lambda: tndpq.check(proof).to_dict())
    assert used and [step["status"] for step in result["steps"]] == ["rejected" if lone else "ok"] * 4


def test_the_rank_test_refuses_a_text_where_nothing_is_compared(both, tmp_path):
    pd.DataFrame({"x": np.arange(20) / 7, "g": [*"ab"] * 10, "t": "yes"}).to_csv(tmp_path / "rows.csv")
    lines = ["tndpq 2", 'data "rows.csv"', "target t", "protected g", "1. unfair g given x by ranks"]
    (proof := tmp_path / "proof.tndpq").write_text("\n".join(lines) + "\n")
    result, used = both(lambda: tndpq.check(proof).to_dict())
    assert used and "not a column of numbers" in result["errors"][0]["message"]
