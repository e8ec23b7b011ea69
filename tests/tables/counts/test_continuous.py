"""A column whose numbers stay in arrays gives just what it gives when each is read from its text."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tndpq
from tests.tables.helpers import take_as_continuous
from tndpq.errors import TndpqError
from tndpq.observational.study import opening
from tndpq.tables.counts import cutoffs
from tndpq.tables.counts.arrays import sums
from tndpq.tables.counts.probability_dictionaries import FloatProbabilities
from tndpq.tables.engines import floats as written

ROWS = 300
CHANCE = {"target": "t", "probability": "t: yes = p", "protected": "g,h"}


def floats(size):
    draw = np.random.default_rng(size)
    even, tens = draw.random(size), 10.0 ** np.arange(-30, 15)
    edges = [
        0.0,
        1.0,
        5e-324,
        *2.0 ** np.arange(-60, 40),
        *tens,
        *np.nextafter(tens, 0),
        *np.nextafter(tens, 1e99),
    ]
    ties = draw.integers(1, 2**18, size) / 2**18
    wide = np.exp(draw.normal(size=size) * 8) * draw.choice([-1, 1], size)
    return np.concatenate([even, even.round(9), even.astype(np.float32), ties, wide, edges])


def test_the_digits_are_those_of_repr():
    numbers = floats(4_000)
    found = zip(*(each.tolist() for each in written.decimals(numbers)), strict=True)
    assert [m * Fraction(10) ** -power for m, power in found] == [Fraction(repr(x)) for x in numbers.tolist()]


def test_a_single_is_what_numpy_writes():
    singles = np.r_[floats(2_000), np.inf, np.nan, -0.0, 2**24 + 2, 3e38].astype(np.float32)
    for numbers in (singles, np.sort(singles[singles > 0.1][:1_000])):
        assert written.as_doubles(numbers).tobytes() == numbers.astype(str).astype(float).tobytes()


@pytest.mark.parametrize("heaviest", [2, 2**28, 2**52])
@pytest.mark.parametrize("inside", [(True, False), (False, False)])
def test_sums_of_probabilities_are_exact(heaviest, inside):
    numbers, draw = np.unique(floats(60).clip(0, 1)), np.random.default_rng(0)
    weights, group = draw.integers(1, heaviest, len(numbers)), draw.integers(0, 5, len(numbers))
    assert written.places_of(numbers) == 324
    chances = FloatProbabilities(numbers, 0, 324)
    totals, squares = chances.moments(np.arange(len(numbers)), weights, group, 5, inside)
    exact = (Fraction(repr(x)) for x in numbers.tolist())
    parts = [(inside[0] * p + inside[1] * (1 - p)) * 10**324 for p in exact]
    rows = list(zip(group.tolist(), weights.tolist(), parts, strict=True))
    assert totals.tolist() == [sum(n * x for own, n, x in rows if own == at) for at in range(5)]
    assert squares.tolist() == [sum(n * x * x for own, n, x in rows if own == at) for at in range(5)]


@pytest.mark.parametrize("bits", [3, 20, 31, 45, 62])
def test_no_sum_of_products_overflows(bits):
    one, two, three = np.random.default_rng(bits).integers(-(2**bits), 2**bits, (3, 50))
    group = np.arange(50) % 2
    terms = [a * b * c for a, b, c in zip(one.tolist(), two.tolist(), three.tolist(), strict=True)]
    assert sums(group, 2, one, two, three).tolist() == [sum(terms[::2]), sum(terms[1::2])]


def test_numbers_find_their_places(monkeypatch):
    monkeypatch.setattr(written, "AT_ONCE", 2)
    numbers = np.array([0, 0, -3, 1e14, 0.5, -0.2, 0.1, 0.7, 1e14, 0.3, 0.25, 0.1, 0.75, -8.01])
    assert written.places_of(numbers) == 2
    assert written.in_units(numbers, 2).tolist() == [Fraction(repr(x)) * 100 for x in numbers.tolist()]


def people(seed=0):
    draw = np.random.default_rng(seed)
    g = draw.choice(["a", "b", "B"] if seed % 2 else ["a", "b", "c"], ROWS)
    p = draw.random(ROWS) ** np.where(g == "a", 4, 1)
    p[::3], p[:4] = p[::3].round(2), (0, 1, 1e-9, 0.5)
    p[draw.random(ROWS) < 0.03] = np.nan
    columns = {"g": g, "h": draw.integers(0, 2, ROWS), "x": draw.choice(["u", "v", None], ROWS), "p": p}
    return pd.DataFrame(columns | {"n": draw.integers(0, 4, ROWS), "y": (draw.random(ROWS) < p).astype(int)})


def held(rows, kind, folder):
    if kind in ("csv", "parquet"):
        getattr(rows, f"to_{kind}")(path := folder / f"rows.{kind}", index=False)
        return path
    return {"polars": pl.from_pandas, "arrow": pa.Table.from_pandas}.get(kind, pd.DataFrame)(rows)


@pytest.fixture
def both(monkeypatch, tmp_path):
    """Runs an audit both ways, holds each against the other, and says whether numbers stayed in arrays."""

    def run(audit, data, **options):
        seen = []
        for fewest, stride in ((10**9, 1), (15, 9)):
            monkeypatch.setattr(cutoffs, "_STRIDE", stride)
            used = take_as_continuous(monkeypatch, fewest)
            try:
                result = audit(data, certificate=tmp_path / "proof.tndpq", **options)
                files = {path.name: path.read_bytes() for path in tmp_path.glob("proof.*")}
                seen.append((result.to_dict(), str(result), files))
            except TndpqError as problem:
                seen.append((problem.code, str(problem)))
        assert seen[0] == seen[1]
        return any(used) and len(seen[0]) == 3

    return run


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("csv", {"given": "x", "weight": "n", "where": "y = 1 or h = 0"}),
        ("csv", {"missing": "0.5", "tolerance": 0.9, "values": "t = no, yes"}),
        ("parquet", {"exact": True, "weight": "n", "given": "x", "tolerance": 0.1}),
        ("parquet", {"by": "x", "protected": "g"}),
        ("pandas", {"weight": "n", "where": "x != u", "values": "t = yes, no"}),
        ("polars", {"given": "x", "inputs": "x,y", "protected": "h"}),
    ],
)
def test_probabilities(both, tmp_path, kind, options):
    assert both(tndpq.verify, held(people(len(options)), kind, tmp_path), **CHANCE | options)


CHOICES = [
    {"given": "x"},
    {"weight": "n"},
    {"exact": True},
    {"missing": "0.5"},
    {"values": "t = no, yes"},
    {"where": "p > 0.25 and p != 0.5"},
    {"where": "y = 1 or p <= 0.9"},
    {"let": "band = bins p at 0.3, 0.61", "given": "band"},
    {"protected": "g"},
]


@pytest.mark.parametrize("seed", range(10))
def test_random_audits(both, tmp_path, seed):
    draw, rows = random.Random(seed), people(seed)
    kind = ("csv", "parquet", "pandas", "polars", "arrow")[seed % 5]
    rows.loc[5:7] = None  # Empty rows, which also turn whole numbers into floats.
    rows["p"] = rows["p"].round(draw.choice([3, 9, 30])).astype(draw.choice(["float32", "float64"]))
    options = {name: value for each in draw.sample(CHOICES, 3) for name, value in each.items()}
    assert both(tndpq.verify, held(rows, kind, tmp_path), **CHANCE | options)


@pytest.mark.parametrize("odd", ["0.777", "0.5", "0.12340"])
def test_numbers_filled_with_zeros(both, tmp_path, odd):
    rows = people().dropna().assign(p=lambda rows: [odd, "0.1234", *map("{:.4f}".format, rows["p"][2:])])
    rows = pd.concat([rows[1:]] * 6 + [rows])  # The odd one lies beyond those that show the form.
    assert both(tndpq.verify, held(rows, "csv", tmp_path), **CHANCE | {"protected": "h"})


@pytest.mark.parametrize("higher", ["0.10000000000000002", "0.10000000000000000001"])
def test_a_cutoff_parts_probabilities_however_close(both, tmp_path, higher):
    (path := tmp_path / "rows.csv").write_text("g,p\n" + f"a,0.1\nb,{higher}\n" * 50)
    asked = {"target": "t", "probability": "t: yes = p", "protected": "g", "tolerance": 0.1, "exact": True}
    both(tndpq.verify, path, **asked)
    assert "The widest gap at any cutoff is 100" in " ".join(str(tndpq.verify(path, **asked)).split())


def test_a_probability_next_to_nothing(both):
    rows = people()
    rows.loc[9, "p"] = 1.2345678901234567e-305
    assert both(tndpq.verify, rows, **CHANCE)


@pytest.mark.parametrize("kind", ["parquet", "pandas"])
def test_single_precision(both, tmp_path, kind):
    assert both(tndpq.verify, held(people().astype({"p": "float32"}), kind, tmp_path), **CHANCE)


@pytest.mark.parametrize(
    "cell", ["0.1230", "NA", " .777", "0.50", "45%", "0,4", "1.5", "-0.0", "high", "0.1234567890123456789012"]
)
def test_an_odd_cell(both, tmp_path, cell):
    rows = people().astype({"p": object})
    rows.loc[9, "p"] = cell
    assert both(tndpq.verify, held(rows, "csv", tmp_path), **CHANCE | {"protected": "h"}) == (
        cell not in ("0,4", "1.5", "high")
    )


@pytest.mark.parametrize(("name", "parts"), [("File_Row_Number", None), ("z", ["h"])])
def test_parquet_is_listed_whole_whatever_its_columns(both, tmp_path, name, parts):
    people().assign(**{name: -1}).to_parquet(path := tmp_path / "rows.parquet", partition_cols=parts)
    assert both(tndpq.verify, path, **CHANCE | {"protected": "h"})


def test_cells_are_not_made_past_the_limit(monkeypatch, tmp_path):
    take_as_continuous(monkeypatch, 15)
    monkeypatch.setattr("tndpq.limits.CELLS", 100)
    assert tndpq.verify(people(), **CHANCE).verdict == "unfair"
    with pytest.raises(TndpqError, match="more than the limit of 100"):
        tndpq.verify(people(), **CHANCE, certificate=tmp_path / "proof.tndpq")


@pytest.mark.parametrize("kind", ["csv", "pandas"])
def test_parts_of_a_row(both, tmp_path, kind):
    rows = people().assign(n=np.random.default_rng(0).random(ROWS) * 3)
    assert both(tndpq.verify, held(rows, kind, tmp_path), **CHANCE, weight="n", exact=True)


def test_groups_with_the_same_numbers_are_fair(both):
    draw = random.Random(0)
    rows = pd.DataFrame({"p": [draw.random() for _ in range(200)] * 2, "g": ["a"] * 200 + ["b"] * 200})
    assert both(tndpq.verify, rows, **CHANCE | {"protected": "g"}, exact=True)


@pytest.fixture
def few_cells(monkeypatch):
    """No count may make as many cells as the table has numbers."""
    take_as_continuous(monkeypatch, 15)
    monkeypatch.setattr("tndpq.limits.CELLS", 150)


@pytest.mark.usefixtures("few_cells")
def test_a_file_is_audited_without_an_object_for_each_number(tmp_path):
    path, proof = held(people(), "csv", tmp_path), tmp_path / "proof.tndpq"
    assert tndpq.verify(path, **CHANCE, given="x", certificate=proof).verdict == "unfair"
    assert tndpq.verify(path, **CHANCE, by="x", tolerance=0.9).verdict != "unfair"
    assert tndpq.check(proof)


@pytest.mark.parametrize("places", [4, 30])
def test_a_frames_certificate_is_checked_in_arrays(monkeypatch, tmp_path, places):
    proof, rows = tmp_path / "proof.tndpq", people().round(places)
    tndpq.verify(rows, **CHANCE, weight="n", given="x", certificate=proof)
    plainly = tndpq.check(proof)
    used = take_as_continuous(monkeypatch, 15)
    assert plainly
    assert tndpq.check(proof).to_dict() == plainly.to_dict()
    assert any(used)


@pytest.fixture
def few_strata(monkeypatch):
    monkeypatch.setattr(opening, "MOST_SCORE_STRATA", 102)


@pytest.mark.usefixtures("few_strata")
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("csv", {"outcome": "y", "weight": "n", "where": "x != u or h = 0"}),
        ("parquet", {"target": "h", "outcome": "y", "given": "x"}),
        ("pandas", {"by": "h", "favourable": "low", "missing": "-20"}),
        ("polars", {"target": "x: u", "weight": "n", "exact": True}),
    ],
)
def test_scores(both, tmp_path, kind, options):
    rows = pd.concat([people(len(options)), people(8)]).assign(p=lambda rows: rows["p"] * 50 - 20)
    assert both(tndpq.metrics, held(rows, kind, tmp_path), score="p", protected="g", **options)


@pytest.mark.usefixtures("few_strata")
@pytest.mark.parametrize(
    ("kind", "number"),
    [
        ("csv", int),
        ("csv", lambda x: float(int(x))),
        ("parquet", int),
        ("parquet", lambda x: Decimal(int(x)) / 1000),
        ("pandas", int),
    ],
)
def test_scores_that_are_no_floats(both, tmp_path, kind, number):
    rows = people().dropna().assign(p=lambda rows: (rows["p"] * 9000 - 2000).map(number))
    assert both(tndpq.metrics, held(rows, kind, tmp_path), score="p", protected="h")


@pytest.mark.parametrize("odd", ["7.0", "7e0"])
def test_a_whole_score_spelt_twice(both, tmp_path, odd):
    rows = pd.concat([people()] * 2).assign(p=[*map(str, range(2 * ROWS - 1)), odd])
    assert both(tndpq.metrics, held(rows, "csv", tmp_path), score="p", protected="h")


@pytest.mark.usefixtures("few_strata")
@pytest.mark.usefixtures("few_cells")
def test_scores_are_studied_without_an_object_for_each(monkeypatch):
    monkeypatch.setattr("tndpq.limits.CELLS", 280)
    rows = people().assign(y=lambda rows: rows["p"] > 0.4321)
    assert tndpq.metrics(rows, score="p", outcome="y", protected="h").to_dict()


@pytest.mark.usefixtures("few_strata")
def test_a_score_that_separates(both):
    rows = people().assign(y=lambda rows: rows["p"] > 0.4321)
    assert both(tndpq.metrics, rows, score="p", outcome="y", protected="g")


def test_few_scores(both):
    assert both(
        tndpq.metrics,
        people().round(1).assign(p=lambda rows: rows["p"] + rows["h"] / 2),
        score="p",
        protected="h",
    )


@pytest.mark.usefixtures("few_strata")
def test_a_decision_that_is_cut_from_the_score(both, tmp_path):
    options = {"let": "high = p >= 0.5", "target": "high", "outcome": "y", "protected": "h"}
    assert both(tndpq.metrics, held(people(), "csv", tmp_path), score="p", **options)


@pytest.mark.usefixtures("few_strata")
def test_probabilities_beside_a_score_that_is_a_category(both):
    rows = people().assign(s=pd.Categorical(np.arange(ROWS) % 150))
    assert both(tndpq.metrics, rows, **CHANCE | {"protected": "h"}, score="s", outcome="y")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("pandas", {"outcome": "y"}),
        ("parquet", {"outcome": "x: u", "weight": "n", "tolerance": 0.9}),
        ("csv", {"outcome": "x: u", "by": "y", "ratio": 0.8, "favourable": "yes", "values": "t = no, yes"}),
    ],
)
def test_metrics_of_probabilities(both, tmp_path, kind, options):
    assert both(tndpq.metrics, held(people(), kind, tmp_path), **CHANCE | {"protected": "h"} | options)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_widest_cutoff_of_many_rows_is_that_of_a_plain_count(weighted):
    draw, size = np.random.default_rng(3), 80_000
    rows = pd.DataFrame({"g": draw.choice([*"abc"], size), "h": draw.choice([*"uv"], size)})
    rows["p"] = (draw.random(size) ** (1 + (rows.g == "a") / 4 + (rows.h == "u") / 9)).round(7)
    rows["n"] = draw.integers(1, 4 if weighted else 2, size)
    result = tndpq.verify(rows, **CHANCE, weight="n" if weighted else None).to_dict()
    for finding, names in zip(result["findings"], (["g"], ["h"], ["g", "h"]), strict=True):
        by_number = rows.pivot_table("n", "p", names, "sum", fill_value=0)
        shares = by_number[::-1].cumsum() / by_number.sum()
        assert finding["cutoff"]["gap"] == pytest.approx((shares.max(axis=1) - shares.min(axis=1)).max())
