"""No criterion holds where empty cells or merged spellings could hide a gap."""

import random
from fractions import Fraction
from itertools import product

import pandas
import pytest

import tndpq

EVEN = [(g, flag, y, 400 if flag == y else 100) for g in "ab" for flag in (0, 1) for y in (0, 1)]


def frame(rows, columns="g flag y n"):
    return pandas.DataFrame(rows, columns=columns.split(), dtype=object)


def test_blank_outcomes_leave_open_all_that_needs_them(counted, tmp_path):
    rows = [*EVEN, ("b", 1, "", 300), ("b", 0, "", 300)]
    result = counted(*rows, exact=True, tolerance=0.05, certificate=tmp_path / "c.tndpq")
    assert [name for name, verdict in result.verdicts().items() if verdict != "undecided"] == ["independence"]
    assert "--where 'y != missing'" in result.criterion("separation")["reservations"][0]["advice"]
    assert (tmp_path / "c.tndpq").read_text(encoding="utf-8").count("\ntheorem") == 1
    assert tndpq.check(tmp_path / "c.tndpq").ok
    assert set(counted(*rows, exact=True, where="y != missing").verdicts().values()) == {"holds"}


def test_a_few_blank_outcomes_hide_nothing(counted):
    result = counted(*EVEN, ("b", 1, "", 2), exact=True, tolerance=0.05)
    assert set(result.verdicts().values()) == {"holds"}


def test_a_row_with_neither_target_nor_outcome_counts_too(counted):
    assert "holds" not in counted(*EVEN, ("b", "", "", 500), exact=True, tolerance=0.05).verdicts().values()


@pytest.mark.parametrize("levels", [2, 30])
def test_blank_scores_leave_the_score_open(measure, levels):
    rows = [(*row, score) for row in EVEN for score in range(levels)]
    rows += [(*row[:3], row[3] * levels, "") for row in EVEN if row[0] == "b"]
    roles = {"target": "flag", "protected": "g", "outcome": "y", "score": "s"}
    result = measure(frame(rows, "g flag y n s"), weight="n", exact=True, **roles)
    assert {(each["of"], each["verdict"]) for each in result["criteria"]} == {
        ("target", "holds"),
        ("score", "undecided"),
    }
    assert {each["verdict"] for each in result["score"]["cutoffs"]} == {"undecided"}


@pytest.mark.parametrize(("where", "verdict"), [((), "undecided"), ("y != missing", "holds")])
def test_blanks_in_any_column_of_the_target_count(measure, where, verdict):
    table, flags = frame([*EVEN, ("b", 1, "", 900)]), {"weight": "n", "exact": True, "where": where}
    result = measure(table, target="flag: 1 * y: 1", protected="g", **flags)
    assert result.verdicts() == {"independence": verdict}


@pytest.mark.parametrize("target", ["flag", "flag: 1"])
def test_merged_spellings_that_fare_apart_leave_it_open(measure, target):
    rows = [("AA", 1, 90), ("AA", 0, 10), ("aa", 1, 10), ("aa", 0, 90), ("u", 1, 50), ("u", 0, 50)]
    result = measure(frame(rows, "g flag n"), weight="n", exact=True, target=target, protected="g")
    assert result.verdicts() == {"independence": "undecided"}


def test_an_event_keeps_the_spellings_of_the_value_that_it_does_not_name(measure):
    rows = [("a", "yes", 50), ("a", "no", 50), ("b", "yes", 50), ("b", "NO", 50)]
    result = measure(frame(rows, "g flag n"), weight="n", exact=True, target="flag: yes", protected="g")
    assert result.verdicts() == {"independence": "undecided"}


def widest(rows, about, held, values):
    gaps = [Fraction(0)]
    for value in values:
        cells = [[row for row in rows if row[0] == g and (held is None or row[held] == value)] for g in "ab"]
        one, other = (
            Fraction(sum(row[3] * row[about] for row in cell), sum(row[3] for row in cell)) for cell in cells
        )
        gaps.append(abs(one - other))
    return max(gaps)


def test_what_holds_does_so_under_every_filling(counted):
    asks = {
        "independence": (1, None, [None]),
        "separation": (1, 2, [0, 1]),
        "sufficiency": (2, 1, [0, 1]),
        "predictive_parity": (2, 1, [1]),
        "equal_fpr": (1, 2, [0]),
        "equal_fnr": (1, 2, [1]),
    }
    draw, seen = random.Random(1), set()
    for _ in range(25):
        kinds = draw.sample([(0, ""), (1, ""), ("", 0), ("", 1), ("", "")], 2)
        blank = [(draw.choice("ab"), *kind, draw.randint(1, 90)) for kind in kinds]
        verdicts = counted(*EVEN, *blank, exact=True, tolerance=0.1).verdicts()
        seen.update(verdicts.values())
        ways = [product(*([0, 1] if cell == "" else [cell] for cell in row)) for row in blank]
        for filled in product(*ways):
            for name in (name for name in asks if verdicts[name] == "holds"):
                assert widest([*EVEN, *filled], *asks[name]) <= Fraction(1, 10)
    assert seen == {"holds", "undecided"}


def test_merged_spellings_of_the_slices_are_noted_beside_an_event(measure):
    rows = [(at, "ab"[at % 2], ["yes", "no"][at % 3 > 0], "uUv"[at % 5 % 3]) for at in range(60)]
    result = measure(frame(rows, "who g flag x"), target="flag: yes", protected="g", by="x", unit="who")
    assert any("count as one value" in note for note in result["notes"])
