"""Guesses that could drop or change a row, and values that may not be what was meant."""

import datetime
import random

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.tables.helpers import counts, refusal
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table

ROWS = "g,s,y\na,x,1\nb,x,0\nb,z,1\nb,z,1\n"
GROUPS = {"a": 1, "b": 3}


def notes(source, *variables):
    table = open_table(source, TableSpec())
    table.use(variables)
    return " ".join(map(str, table.notes))


@pytest.mark.parametrize(
    "last", ["Total,,3", "Total,-,3", ",Total,3", "Sum:,,3", "All,,3", "TOTAL,4,", "Grand total,,3.0\n,,"]
)
def test_a_last_row_that_adds_up_is_skipped(file, last):
    assert counts(file(ROWS + last), "g") == GROUPS
    assert "line 6 is a row of totals" in notes(file(ROWS + last), "g")


@pytest.mark.parametrize("last", ["Total,,0", "Total,,1", "Total,x,3", "Total,,17"])
def test_a_last_row_that_is_no_sum_is_counted_with_a_note(file, last):
    assert counts(file(ROWS + last), "g") == GROUPS | {"Total": 1}
    assert "`Total`" in notes(file(ROWS + last), "g")


@pytest.mark.parametrize("start", [0, 1])
def test_a_row_number_is_not_a_total(file, start):
    rows = "".join(f"{name},{start + n}\n" for n, name in enumerate(["a", "b", "c", "d", "Total"]))
    assert "Total" in counts(file("g,id\n" + rows), "g")


@pytest.mark.parametrize(
    "title",
    [
        "Loans, 2024",
        "Loans, by region, 2024",
        "Loans, by region, and sex\n",
        "Loans, by region, sex, age and job",
        "# made by a, b, c",
        "Report:,Loans,\nDate:,2024,\n",
        "Report,Loans,\nDate,2024,",
    ],
)
def test_a_title_may_hold_the_separator(file, title):
    assert counts(file(f"{title}\n{ROWS}"), "g") == GROUPS


def test_the_header_option_passes_over_any_title(file):
    path = file('"Big" loans\n' + ROWS)
    assert "--header" in str(refusal(path, "g"))
    assert counts(path, "g", options={"header": "2"}) == GROUPS


def test_columns_of_an_unnamed_index_are_no_title(file):
    assert counts(file(",,g,y\n0,0,a,1\n1,1,b,0\n"), "g") == {"a": 1, "b": 1}


@pytest.mark.parametrize("header", ["g,s,y", "g,s,y,", "g,s,y\n", "g,s,", "g,1,2", "g,s,y:"])
def test_a_true_header_is_not_taken_for_a_title(file, header):
    draw = random.Random(header)
    for _ in range(10):
        choices = ("ab", ["x", "z"], ["yes", "no"])
        rows = sorted([*map(draw.choice, choices)] for _ in range(draw.randint(1, 12)))
        text = "\n".join([header, *map(",".join, rows)])
        assert sum(counts(file(text), "g").values()) == len(rows), text


@pytest.mark.parametrize("again", ["G,S,Y", "g ,s ,y "])
def test_a_repeated_header_may_differ_in_case_and_spaces(file, again):
    assert counts(file(f"{ROWS}{again}\na,x,0\n"), "g") == {"a": 2, "b": 3}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("TRUE,1\n1,0", "`true` and `1` are two values"),
        ("a,1\n\u200ba,0", "look alike"),
        ("a b,1\na\u00a0b,0", "look alike"),
        ('"a,1\nb,0\nc",1', "stray quote"),
        ("a,1\nSubtotal,1\nb,0", "if such rows are sums"),
    ],
)
def test_doubtful_values_get_a_note(file, rows, words):
    assert words in notes(file("g,y\n" + rows), "g")


@pytest.mark.parametrize(("cell", "words"), [("=1-1", "no saved result"), ("#DIV/0!", "errors such as")])
def test_cells_that_a_workbook_cannot_give_get_a_note(tmp_path, cell, words):
    book = openpyxl.Workbook()
    for row in (["g", "y"], ["a", 1], ["b", cell]):
        book.active.append(row)
    book.calculation.fullCalcOnLoad = False
    book.save(tmp_path / "book.xlsx")
    assert words in notes(tmp_path / "book.xlsx", "y")


@pytest.mark.parametrize(
    ("cells", "engines"),
    [
        (pd.to_datetime([0, 1, 1500, 10**9, 10**10]), [pl.from_pandas, pa.table]),
        ([datetime.timedelta(1), datetime.timedelta(0, 90)], [pl.from_pandas, pa.table]),
        (pd.period_range("2020-01", periods=2, freq="M"), [pa.table]),
        (pd.interval_range(0, 2), [pa.table]),
    ],
)
def test_engines_agree_on_times_and_intervals(cells, engines):
    frame = pd.DataFrame({"g": cells})
    expected = counts(frame, "g")
    assert len(expected) == len(cells)
    assert [counts(engine(frame), "g") for engine in engines] == [expected] * len(engines)


def test_polars_counts_a_column_of_intervals():
    frame = pl.from_pandas(pd.DataFrame({"g": pd.interval_range(0, 2).repeat([1, 2])}))
    assert sorted(counts(frame, "g").values()) == [1, 2]
