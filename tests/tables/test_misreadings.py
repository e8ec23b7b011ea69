"""Dates and typed files that could be read, without a word, as other rows than they hold."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from tests.tables.dated import spec
from tests.tables.helpers import counts, refusal, spelt, values
from tests.tables.test_dates import column, days
from tndpq.errors import TndpqError
from tndpq.tables import open_table

TIME = datetime(2024, 6, 1, 9, 30)


def kept(source, test, *lets, **more):
    return open_table(source, spec(*lets, where=[test], **more)).rows.used


@pytest.mark.parametrize(
    ("cells", "style"),
    [
        (["3/6/24", "13/7/24"], "dmy"),
        (["1717400000000", "1727400000000"], "ms"),
        (["20240603", "20240703"], "ymd"),
    ],
)
def test_a_month_is_left_out_however_the_days_are_written(cells, style, file):
    assert kept(column(file, *cells), "d != 2024-06", options={"dates": style}) == 1
    with pytest.raises(TndpqError, match="used as dates"):
        kept(column(file, *cells), "d != 2024-06")


@pytest.mark.parametrize("test", ['d != "03/06/2024"', "d != 20240603", "m != 6", "m != June", "m != 2024"])
def test_another_spelling_of_a_date_is_not_tested_as_text(test, file):
    lets = ["m = month of d"] if test.startswith("m") else []
    with pytest.raises(TndpqError, match="holds dates such as"):
        kept(column(file, "2024-06-03", "2024-07-13"), test, *lets)


@pytest.mark.parametrize(
    ("cells", "style", "said"),
    [
        (["2024-03-04", "13/04/2024"], None, "swapped days and months"),
        (["3/4/55", "13/4/85"], "dmy", "in 2055"),
        (["1717400000"], "ms", "within a year of 1970"),
        (["45352"], "s", "within a year of 1970"),
    ],
)
def test_a_reading_that_is_likely_wrong_is_refused(cells, style, said, file):
    with pytest.raises(TndpqError, match=said):
        days(column(file, *cells), options={"dates": style} if style else {})


def test_two_spellings_that_no_spreadsheet_made(file):
    assert len(days(column(file, "2024-03-14", "2024-03-04", "13/04/2024", "04MAR2023:09:30:00"))) == 4
    assert len(days(column(file, "2024-03-04", "13/04/2024"), options={"dates": "dmy"})) == 2


@pytest.mark.parametrize(
    ("cell", "listed"), [("01/01/1900 00:00", "01/01/1900"), ("1900-01-01 00:00:00+01:00", "1900-01-01")]
)
def test_a_missing_day_takes_its_times_along(cell, listed, file):
    assert days(column(file, cell, "13/04/2024"), missing=values(listed)) == {"": 1, "2024-04-13": 1}


def test_stata_keeps_its_floats_and_its_codes_apart(tmp_path):
    scores = np.float32([0.1, 0.7, 0.5, 9])
    labels = {"g": {1: "Man", 2: "Other", 3: "Other", 9: "Refused"}, "r": {9: "Refused"}}
    frame = pd.DataFrame({"s": scores, "r": scores, "g": [1, 2, 3, 9]})
    frame.to_stata(path := tmp_path / "a", write_index=False, value_labels=labels)
    assert kept(path, "s >= 0.7") == 2
    assert kept(path, "r >= 0.7", missing=values(9, "Refused")) == 1
    assert counts(path, "g") == {"Man": 1, "Other (2)": 1, "Other (3)": 1, "Refused": 1}
    assert "`9` is read as `Refused`" in str(refusal(path, "g", missing=values(9)))
    for test in ("g != 9", "g = 1", "g != Other"):
        with pytest.raises(TndpqError, match="has value labels"):
            kept(path, test)


@pytest.mark.parametrize(
    ("writer", "shown", "count", "read"),
    [
        ("dta", "%tdDD/NN/CCYY", 23_528, "2024-06-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", 2_032_853_400_000, "2024-06-01 09:30:00"),
        ("dta", "%tm", 773, "2024-06"),
        ("dta", "%tq", -1, "1959-Q4"),
        ("sav", "MOYR8", 13_936_579_200, "2024-06-01"),
        ("xport", "MONYY7.", 23_528, "2024-06-01"),
    ],
)
def test_a_date_is_one_however_it_is_displayed(writer, shown, count, read, tmp_path):
    frame, path = pd.DataFrame({"t": 1, "d": [count, None]}), tmp_path / "a"
    getattr(pyreadstat, f"write_{writer}")(frame, str(path), variable_format={"d": shown})
    assert counts(path, "d") == {read: 1, "": 1}


def folder(root, parts):
    for name, columns in parts.items():
        (root / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), root / name)
    return root


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"a": np.float32([0.7]), "b": [0.7]}, "as DOUBLE and as FLOAT"),
        ({"a": [TIME], "b": pa.array([TIME], pa.timestamp("us", "UTC"))}, "WITH TIME ZONE"),
        ({"d=x/a": ["x", "y"]}, "several values of `d`"),
        ({"g=x/a": [1], "b": [1]}, "not partitioned by the same"),
    ],
)
def test_parts_that_disagree_are_refused(parts, said, tmp_path):
    assert said in str(refusal(folder(tmp_path, {name: {"d": cells} for name, cells in parts.items()}), "d"))


def test_parts_with_periods_are_the_same_parts(tmp_path):
    rows = pd.DataFrame({"m": pd.period_range("2024-06", periods=1, freq="M")})
    root = folder(tmp_path, {"_g=007/a": rows, "_g=7/a": rows.assign(x="late")})
    found = open_table(root, spec()).count(["_g", "m", "x"])
    assert spelt(found) == {"007|2024-06|": 1, "7|2024-06|late": 1}
