"""Every type of number compares as its shortest decimal, from every source."""

import struct
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet

from tests.tables.helpers import counts, let, refusal

TEXTS = ["0.3", "0.7", "0.8", "0.8", None]
LONG = "0.79999999999999999999999999999"


def floats(kind):
    return pa.array(np.array([text or 0 for text in TEXTS], kind), mask=np.array([not t for t in TEXTS]))


def decimals(kind):
    return pa.array([text and Decimal(text) for text in TEXTS], kind)


def coded(kind):
    return pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, 2, None]), floats(kind)[:3])


COLUMNS = {
    **{kind: floats(kind) for kind in ("float16", "float32", "float64")},
    **{f"dictionary of {kind}": coded(kind) for kind in ("float16", "float32")},
    "decimal": decimals(pa.decimal128(38, 30)),
    "long decimal": decimals(pa.decimal256(60, 45)),
}


def saved(write):
    def save(table, path):
        write(table, path)
        return path

    return save


def in_parts(table, path):
    (path / "k=1").mkdir(parents=True)
    parquet.write_table(table[:4], path / "k=1" / "a")
    parquet.write_table(table[4:].select(["g"]), path / "k=1" / "b")
    return path


SOURCES = {
    "arrow": lambda table, path: table,
    "pandas": lambda table, path: table.to_pandas(),
    "pandas on arrow": lambda table, path: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda table, path: pl.from_arrow(table),
    "parquet": saved(parquet.write_table),
    "parquet of polars": saved(lambda table, path: pl.from_arrow(table).write_parquet(path)),
    "bare parquet": saved(lambda table, path: parquet.write_table(table, path, store_schema=False)),
    "parts": in_parts,
    "feather": saved(feather.write_feather),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("source", SOURCES)
def test_a_number_is_its_shortest_decimal(kind, source, tmp_path):
    if ("polars" in source and kind.startswith(("long", "dictionary"))) or (source, kind) == (
        "pandas",
        "dictionary of float16",
    ):
        pytest.skip("the library has no such type")
    if "polars" in source and kind == "float16" and not hasattr(pl, "Float16"):
        pytest.skip("this Polars widens such floats as it loads them")
    table = SOURCES[source](pa.table({"g": ["a"] * 5, "x": COLUMNS[kind]}), tmp_path / "t")
    assert counts(table, "x") == {"0.3": 1, "0.7": 1, "0.8": 2, "": 1}
    lets = (let("a", "x", ">=", 0.7), let("b", "x", ">=", 0.8), let("c", "x", "<=", 0.3))
    expected = {"false|false|true": 1, "true|false|false": 1, "true|true|false": 2, "||": 1}
    assert counts(table, "a", "b", "c", lets=lets) == expected


@pytest.mark.parametrize("kind", [pa.decimal128(38, 30), pa.decimal256(60, 45)], ids=str)
@pytest.mark.parametrize("source", ["arrow", "pandas", "pandas on arrow", "parquet", "feather"])
def test_a_decimal_keeps_digits_that_no_float_holds(kind, source, tmp_path):
    table = SOURCES[source](pa.table({"x": pa.array([Decimal(LONG), Decimal("0.8")], kind)}), tmp_path / "t")
    assert counts(table, "b", lets=(let("b", "x", ">=", 0.8),)) == {"true": 1, "false": 1}


@pytest.mark.parametrize(
    ("one", "other", "read"),
    [
        (pa.array([Decimal("0.55")]), pa.array([Decimal("10.1255")]), {"0.55", "10.1255"}),
        (pa.array([3]), pa.array([0.55]), {"3", "0.55"}),
        (pa.array([3], pa.int32()), pa.array([Decimal("0.55")]), {"3", "0.55"}),
        (pa.array([Decimal("0.55")], pa.decimal128(38, 18)), pa.array([0], pa.decimal128(38, 0)), None),
        (pa.array([Decimal(LONG)]), pa.array([0.8]), None),
        (pa.array([2**53 + 1]), pa.array([0.5]), None),
        (floats("float16"), floats("float32"), None),
        (decimals(pa.decimal256(60, 45)), floats("float64"), None),
    ],
)
def test_parts_of_different_types_are_read_exactly_or_refused(one, other, read, tmp_path):
    for name, column in (("a", one), ("b", other)):
        parquet.write_table(pa.table({"x": column}), tmp_path / name)
    if read:
        assert set(counts(tmp_path, "x")) == read
    else:
        assert "the parts of" in str(refusal(tmp_path, "x"))


def test_a_number_that_sas_stored_in_four_bytes(tmp_path):
    pyreadstat.write_xport(
        pd.DataFrame({"X": [0.7, -0.3, 12.345, 5]}), str(path := tmp_path / "t"), file_format_version=5
    )
    raw = bytearray(path.read_bytes())
    struct.pack_into(">h", raw, raw.index(b"NAMESTR") - 20 + 80 + 4, 4)
    rows = b"".join(raw[start : start + 4] for start in range(len(raw) - 80, len(raw) - 48, 8))
    path.write_bytes(raw[:-80] + rows.ljust(80))
    assert set(counts(path, "X")) == {"0.7", "-0.3", "12.345", "5"}
