"""A cell that cannot be read is an error in a column that is used, and harmless in any other."""

import datetime
import sqlite3
from contextlib import closing

import duckdb
import pandas
import polars
import pyarrow
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import feather, parquet

import tndpq
from tests.tables.helpers import counts, refusal, where
from tndpq import limits
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table

ROWS = {"who": ["a", "b", "c", None], "g": ["é", "m", "m", None]}
NOT_TEXT = pyarrow.array([b"\xff\x81"] * 4).view(pyarrow.string())
NO_DAY = pyarrow.array([2**31 - 2] * 4, pyarrow.int32()).view(pyarrow.date32())
HUGE = "z" * limits.ROW_BYTES


def assert_only_x_is_refused(source):
    assert counts(source, "g") == {"é": 1, "m": 2, "": 1}
    assert refusal(source, "x").code in ("data", "encoding", "limit")
    assert open_table(source, TableSpec()).scanner.source.sampled_rows(9).texts[1].count("m") == 2


@pytest.mark.parametrize("cell", [b"\x81\xff", b"a\0b", HUGE.encode()], ids=["bytes", "nul", "huge"])
def test_text(file, cell):
    assert_only_x_is_refused(file("who,g,x\na,é,1\nb,m,".encode() + cell + b"\nc,m,1\n,,1\n"))


def test_half_an_emoji_in_utf_16(file):
    text = "who,g,x\na,é,1\nb,m,\ud83d\nc,m,1\n,,1\n"
    assert_only_x_is_refused(file(text.encode("utf-16", "surrogatepass")))


def test_a_lost_sector_is_refused_since_it_may_have_held_rows(file):
    assert refusal(file(b"g,x\nf,1\nm,a" + b"\0" * 4096 + b"b\n"), "g").code == "encoding"


@pytest.mark.parametrize("cell", [b'"\x81\xff"', b'1, "x": 2'])
def test_json(file, cell):
    rows = '{"who": 1, "g": "é"}\n{"g": "m"}\n{"g": "m"}\n{"x": '.encode() + cell + b"}\n"
    assert_only_x_is_refused(file(rows))


@pytest.mark.parametrize("cells", [NOT_TEXT, NO_DAY], ids=["bytes", "date"])
def test_arrow_and_feather(tmp_path, cells):
    feather.write_feather(table := pyarrow.table({**ROWS, "x": cells}), tmp_path / "t")
    assert_only_x_is_refused(table)
    assert_only_x_is_refused(tmp_path / "t")


@pytest.mark.parametrize("number", [2e9, -1e18])
def test_a_workbook_with_a_duration_that_overflows(tmp_path, number):
    with xlsxwriter.Workbook(tmp_path / "t") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.write_column(0, 0, ["g", "f", "m"])
        sheet.write_column(0, 1, ["x", number, 1.5], hours)
    assert counts(tmp_path / "t", "g") == {"f": 1, "m": 1}
    assert "1 day, 12:00:00" in counts(tmp_path / "t", "x")


@pytest.mark.parametrize("cells", [NOT_TEXT, pyarrow.array([2**62] * 4).view(pyarrow.timestamp("ms"))])
def test_parquet(tmp_path, cells):
    parquet.write_table(pyarrow.table({**ROWS, "x": cells}), tmp_path / "t")
    assert counts(tmp_path / "t", "g", unit="g", wheres=(where("g", "!=", ""),)) == {"é": 1, "m": 1}
    assert_only_x_is_refused(tmp_path / "t")


def test_a_lazy_column_that_fails():
    assert_only_x_is_refused(
        polars.LazyFrame(ROWS).with_columns(x=polars.col("g").fill_null("?").cast(polars.Int8))
    )


def test_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t")) as connection, connection:
        pandas.DataFrame({**ROWS, "x": ""}).to_sql("t", connection, index=False)
        connection.execute("UPDATE t SET x = iif(who = 'a', hex(zeroblob(2000000)), CAST(x'ff81' AS TEXT))")
    assert_only_x_is_refused(tmp_path / "t")
    assert counts(tmp_path / "t", "g", unit="g", wheres=(where("g", "!=", ""),)) == {"é": 1, "m": 1}


def test_a_query_with_a_column_that_fails():
    rows = duckdb.connect().from_arrow(pyarrow.table(ROWS)).project("*, coalesce(g, '?')::INT AS x")
    assert_only_x_is_refused(rows)
    drawn = {"unit": "g", "wheres": (where("g", "!=", ""),)}
    assert counts(rows, "g", **drawn) == {"é": 1, "m": 1}
    assert refusal(rows, "x", **drawn).code == "data"


@pytest.mark.parametrize(("kind", "day"), [("dta", "%td"), ("sav", "DATE11"), ("xport", "DATE9.")])
def test_stata_spss_and_sas(tmp_path, kind, day):
    write, path = getattr(pyreadstat, f"write_{kind}"), tmp_path / "t"
    write(pandas.DataFrame({**ROWS, "x": 1e18, "d": 0.0}), path, variable_format={"x": day, "d": day})
    assert_only_x_is_refused(path)
    assert counts(path, "d") == {"1582-10-14" if kind == "sav" else "1960-01-01": 4}
    write(pandas.DataFrame({**ROWS, "x": "QQQQ"}), path, column_labels={"x": "QQQQ"})
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"a\x81\xffb"))
    assert_only_x_is_refused(path)
    assert counts(path, "x", options={"encoding": "latin-1"}) == {"a\x81ÿb": 4}


def test_a_sas_datetime_that_is_shown_as_a_day(tmp_path):
    seconds = (datetime.datetime(2024, 6, 1, 9) - datetime.datetime(1960, 1, 1)).total_seconds()
    frame = pandas.DataFrame({"at": [seconds, None], "g": "f"})
    pyreadstat.write_xport(frame, tmp_path / "t", variable_format={"at": "DTDATE9."})
    assert counts(tmp_path / "t", "at") == {"2024-06-01 09:00:00": 1, "": 1}


@pytest.fixture
def accounts(tmp_path):
    """Four rows for each account, beside a column that cannot be read."""
    rows = [{"acct": f"a{n // 4}", "g": "fm"[n // 4 % 2], "y": n // 8 % 2} for n in range(800)]
    table = pyarrow.Table.from_pylist(rows).add_column(0, "x", pyarrow.concat_arrays([NOT_TEXT] * 200))
    parquet.write_table(table, tmp_path / "t")
    return tmp_path / "t"


def test_repeated_people_are_still_noticed_and_drawn(accounts):
    ask = {"target": "y", "protected": "g", "tolerance": 0.3}
    assert tndpq.verify(accounts, **ask).verdict == "undecided"
    assert tndpq.verify(accounts, **ask, unit="acct").verdict == "fair"


def test_a_model_is_asked_and_the_column_stays_unusable(accounts):
    ask = {"model": lambda rows: rows["y"], "inputs": "y", "target": "t", "protected": "g"}
    assert tndpq.metrics(accounts, **ask).to_dict()["rows"] == 800
    with pytest.raises(tndpq.TndpqError, match="Invalid string encoding"):
        tndpq.metrics(accounts, **ask, given="x")


@pytest.mark.parametrize("name", ["patient", "who"])
def test_people_whose_names_are_not_text_are_still_noticed(file, tmp_path, name):
    rows = [(b"\x81\xff%d" % (n // 4), "fm"[n // 4 % 2], n // 8 % 2) for n in range(800)]
    text = b"".join(b"%s,%s,%d\n" % (who, g.encode(), y) for who, g, y in rows)
    who, g, y = map(pyarrow.array, zip(*rows, strict=True))
    table = pyarrow.table({name: who.view(pyarrow.string()), "g": g, "y": y})
    feather.write_feather(table, tmp_path / "f")
    parquet.write_table(table, tmp_path / "p")
    with closing(sqlite3.connect(tmp_path / "s")) as database, database:
        database.execute(f"CREATE TABLE t ({name} TEXT, g TEXT, y INTEGER)")
        database.executemany("INSERT INTO t VALUES (CAST(? AS TEXT), ?, ?)", rows)
    path = file(name.encode() + b",g,y\n" + text)
    for source in (*(tmp_path / own for own in "fps"), path):
        assert tndpq.verify(source, target="y", protected="g", tolerance=0.3).verdict == "undecided", source
        asked = {"model": lambda rows: rows["y"], "inputs": "y", "target": "t", "protected": "g"}
        assert tndpq.metrics(source, **asked, tolerance=0.3, require="independence").verdict == "undecided"
        with pytest.raises(tndpq.TndpqError):
            tndpq.metrics(source, **asked | {"model": lambda rows: rows[name] > "a", "inputs": name})
    assert "line 2 of" in str(refusal(path, name))


def test_rows_between_two_stray_quotes_are_no_huge_cell(file):
    rows = f"m,{'z' * 1000}\n" * (limits.ROW_BYTES // 1000)
    assert refusal(file(f'g,x\nf,1\nm,"big\n{rows}f,5"\n'), "g").code == "quotes"
    assert counts(file(f'g,x\nf,1\nm,"big\n{rows.replace(",", " ")}"\n'), "g") == {"f": 1, "m": 1}


@pytest.mark.parametrize(
    "text",
    [
        '{"é": "f"}\n'.encode() + '{"é": "m"}\n'.encode("cp1252"),
        '{"é": {"0": "f", "1": "m", "0": "f"}, "x": {"0": 1, "1": 2, "0": 3}}'.encode(),
        '{"é": {"a": 1, "a": 2}}\n{"é": {"a": 3, "a": 4}}\n'.encode(),
    ],
    ids=["a key in two encodings", "two rows with one key", "two values within a cell"],
)
def test_a_fault_in_json_that_reaches_the_column_in_use(file, text):
    assert refusal(file(text), "é").code in ("data", "encoding")
