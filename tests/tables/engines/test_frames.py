import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.tables.helpers import counts, let, raw_rows, refusal, where
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table

DAY, NOON = datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 12, 0, 0, 500_000)


@pytest.fixture(params=["pandas", "pandas-arrow", "polars", "lazy", "arrow", "parquet"])
def as_kind(request, tmp_path):
    def convert(table):
        pq.write_table(table, tmp_path / "t.parquet")
        return {
            "pandas": lambda: table.to_pandas(integer_object_nulls=True),
            "pandas-arrow": lambda: table.to_pandas(types_mapper=pd.ArrowDtype),
            "polars": lambda: pl.from_arrow(table),
            "lazy": lambda: pl.from_arrow(table).lazy(),
            "arrow": lambda: table,
            "parquet": lambda: tmp_path / "t.parquet",
        }[request.param]()

    return convert


def test_types(as_kind):
    columns = {
        "text": (pa.array(["a", " A", None, ""]), {"a": 2, "": 2}),
        "coded": (
            pa.DictionaryArray.from_arrays([0, 0, 2, None], ["a", "unused", "b"]),
            {"a": 2, "b": 1, "": 1},
        ),
        "bool": (pa.array([True, True, False, None]), {"true": 2, "false": 1, "": 1}),
        "int": (pa.array([2**60 + 1, 2**60, 0, None]), {str(2**60 + 1): 1, str(2**60): 1, "0": 1, "": 1}),
        "float": (pa.array([1.0, 1.234, float("nan"), None]), {"1": 1, "1.234": 1, "": 2}),
        "single": (pa.array([0.1, 0.7, -0.0, None], pa.float32()), {"0.1": 1, "0.7": 1, "0": 1, "": 1}),
        "decimal": (pa.array([Decimal("1.500")] * 3 + [None]), {"1.5": 3, "": 1}),
        "date": (pa.array([DAY] * 3 + [None]), {"2020-01-02": 3, "": 1}),
        "time": (
            pa.array([NOON, NOON, datetime.datetime(2020, 1, 2), None]),
            {"2020-01-02 12:00:00.5": 2, "2020-01-02": 1, "": 1},
        ),
        "zoned": (
            pa.array([NOON] * 4, pa.timestamp("us", "Europe/Rome")),
            {"2020-01-02 13:00:00.5+01:00": 4},
        ),
        "bytes": (pa.array(["é".encode()] * 4), {"é": 4}),
        "null": (pa.nulls(4), {"": 4}),
    }
    source = as_kind(
        pa.table({"id": range(4), "unused": [[1]] * 4, **{k: v for k, (v, _) in columns.items()}})
    )
    for name, (_, expected) in columns.items():
        assert counts(source, name, options={"decimal": ","}) == expected, name
    for name, cut, above in [
        ("single", "0.7", 1),
        ("int", 2**60 + 1, 1),
        ("float", 1, 2),
        ("decimal", 1.5, 3),
    ]:
        assert counts(source, "c", lets=(let("c", name, ">=", cut),))["true"] == above, name


def test_empty_rows_weights_and_single_rows(as_kind):
    table = pa.table(
        {
            "g": ["a", None, "b", None],
            "x": pa.array([0.1, None, 0.2, 0.3], pa.float32()),
            "n": [2, None, 0, 5],
        }
    )
    counted = open_table(as_kind(table), TableSpec(weight="n", wheres=(where("x", "<", 1),)))
    assert counted.rows.sentence() == "7 rows used; 1 row of weight 0; 1 empty row skipped"
    frame, weights = raw_rows(counted, ["x"])
    assert (list(frame["x"]), weights) == ([np.float32(0.1), np.float32(0.3)], [2, 5])


def test_infinity_is_no_number(as_kind):
    assert "`inf`" in str(
        refusal(as_kind(pa.table({"x": [1.0, float("inf")]})), wheres=(where("x", ">", 0),))
    )


def test_names_that_differ_in_case(as_kind):
    assert counts(as_kind(pa.table({"s": [{"p": 1}], "a": ["x"], "A": ["y"], "^.*$": [1]})), "A", "^.*$") == {
        "y|1": 1
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            pd.Series([True, 1, 1.0, "1", None, pd.NA, pd.NaT, [1]], dtype=object),
            {"true": 1, "1": 3, "": 3, "[1]": 1},
        ),
        (pd.Series([0.5, None, np.float32(0.1)], dtype=object), {"0.5": 1, "": 1, "0.1": 1}),
        (pd.Series([1, None], dtype="Int64"), {"1": 1, "": 1}),
        (pd.Series([0.1, None], dtype="Float32"), {"0.1": 1, "": 1}),
        (pd.Series([0.1, None], dtype="float16"), {"0.1": 1, "": 1}),
        (pd.Series([True, None], dtype="boolean"), {"true": 1, "": 1}),
        (pd.Series(["x", None], dtype="string[python]"), {"x": 1, "": 1}),
        (pd.Series([1, "1", 2], dtype="category"), {"1": 2, "2": 1}),
        (pd.Series([1.0, None], dtype="Sparse[float]"), {"1": 1, "": 1}),
        (pd.Series(pd.cut([1, 9], [0, 5, 7])), {"(0, 5]": 1, "": 1}),
    ],
)
def test_pandas_columns(cells, expected):
    assert counts(pd.DataFrame({"a": cells, "b": 0}), "a") == expected


def test_pandas_names_and_index():
    frame = pd.DataFrame([[1, "x", "X", "p", "q"]] * 2, columns=[0, "a", "a", "b", "b"])
    frame.index = pd.Index(["f", "f"], name="sex")
    before = frame.copy()
    assert counts(frame, "0", "a", "sex") == {"1|x|f": 2}
    assert refusal(frame, "b").code == "repeated-column"
    assert frame.equals(before)


def test_a_failing_lazy_frame():
    assert refusal(pl.LazyFrame({"a": ["x"]}).select(pl.col("a").cast(pl.Int64)), "a").code == "data"


def test_polars_objects():
    frame = pl.DataFrame({"a": pl.Series([1, 1.0, True, None], dtype=pl.Object), "b": 0})
    assert counts(frame, "a") == {"1": 2, "true": 1, "": 1}
