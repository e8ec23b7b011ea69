import datetime
import gzip
import hashlib
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tables.helpers import counts, let, refusal, spelt, where
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table

INPUTS = Path(__file__).parent / "inputs"
HIGH = {"lets": (let("high", "score", ">=", "0.5"),), "target": "high"}
LOANS = {"québécois|true|yes": 2, "québécois|false|no": 1, "métis|true|yes": 1, "métis|false|no": 2}
CLEAN = (INPUTS / "same-clean.csv").read_bytes()


def loans(source, **options):
    found = counts(source, "group", "high", "approved", options=options, **HIGH)
    return {cell.lower(): n for cell, n in found.items()}


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("path", sorted(INPUTS.glob("same-*")), ids=lambda path: path.name)
def test_saved_forms_count_alike(path):
    assert loans(path) == LOANS


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("conflicting-columns", "2 columns named `approved`"),
        ("header-only", "no rows"),
        ("long-last-row", "line 7"),
        ("short-row", "line 4"),
        ("text-in-number-column", "`low`"),
    ],
)
def test_refusals_name_the_cause(name, words):
    assert words in str(refusal(INPUTS / f"refuse-{name}.csv", "group", "approved", **HIGH))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("compas", 7214),
        ("credit-default-predictions", 9000),
        ("adult", 32561),
        ("law-school", 21791),
        ("boston-mortgages", 1989),
        ("berkeley", 4526),
    ],
)
def test_public_tables_load(public_data, name, rows):
    table = open_table(public_data / f"{name}.csv", TableSpec(weight="Freq" if name == "berkeley" else None))
    assert sum(table.count(table.variables).values()) == table.rows.used == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\nF,1\nF,2\n", {"F": 2}),
        ("Title,\na,b\nx,1\n", {"x": 1}),
        ("a,b\n" + "1,x\n" * 31_000 + "1.6,x\n", {"1": 31_000, "1.6": 1}),
        ("a,b\n" + "x,1\n" * 31_000 + '"x",1\n', {"x": 31_001}),
        ("a;b, c\nx;1,5\ny;2,5\n", {"x": 1, "y": 1}),
        ("b, c;a;d\np, q;x;1\np, r;y;2\n", {"x": 1, "y": 1}),
        ("Loans, 2025\n\na;b\nx;1,5\ny;2,5\n", {"x": 1, "y": 1}),
        ("Exported:,today,\n,,\na,b,c\nx,1,2\n", {"x": 1}),
        ("# one, two, three\na,b\nx,1\ny,2\n", {"x": 1, "y": 1}),
        (",a\n0,x\n1,y\n", {"x": 1, "y": 1}),
        ("a,b\nx,1,\ny,2,\n", {"x": 1, "y": 1}),
        ("a,b,\nx,1\ny,2\n", {"x": 1, "y": 1}),
        ("a,b\nx,1\n  \n,,,\ny,2", {"x": 1, "y": 1}),
        ("a,b\rx,1\ry,2\r", {"x": 1, "y": 1}),
        ("a,b\nx,1\na,b\ny,2\n", {"x": 1, "y": 1}),
        ('b,a\n1,   "x"\n2, "x" \n3,"y, z"\n', {"x": 2, "y, z": 1}),
        ('a,b\n5" nail,1\n"two\nlines",2\n', {'5" nail': 1, "two\nlines": 1}),
        ('"a","b\nc"\nx,1\n', {"x": 1}),
        ("a\nx\n\ny\n", {"x": 1, "y": 1}),
        ("a,b\nx,1\ny,2\nTotal,3\n,\n", {"x": 1, "y": 1}),
        ("a,b\nTotal,1\ny,2\nTotal,3\n", {"Total": 2, "y": 1}),
        ("a,b\nx,yes\nTotal,no\n", {"x": 1, "Total": 1}),
        ('{"a": "x\\u0000y"}\n{"a": "x"}\n{}\n', {"x\0y": 1, "x": 1}),
        ("a|b\nx|1\n", {"x": 1}),
        ("a,b\n#x,1\n", {"#x": 1}),
        ("a,b\nx\\,1\n", {"x\\": 1}),
    ],
    ids=lambda each: repr(each)[:30],
)
def test_layouts(file, text, expected):
    assert counts(file(text), "a") == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("a,b\n" + "x,1\n" * 31_000 + "y\n" + "x,1\n", "line 31002"),
        ("a,b\n" + "x,1\n" * 31_000 + "y,1,2\n", "line 31002"),
        ("a,b\n" + "x,1\n" * 400 + 'x,"1\ny,2\n', "line 402"),
        ("a,b\n" + "x,1\n" * 400 + 'x,"1\ny,"2"\nz,3\n', "line 402"),
        ("a;b,c\nx;y,z\n", "--separator ';', or `separator \";\"`"),
        ("a,b\né,1\n".encode() + b"\xe9,2\n", "line 3"),
        (gzip.compress(b"a,b\nx,1\n", mtime=0)[:-6], "gzip"),
        (b"PAR1\x15\x04 cut off", "damaged"),
        (b"PK\x03\x04 cut off", "xlsx"),
        (b"\xd0\xcf\x11\xe0", "Excel"),
        ('{"a": 1}\n{"a": \n', "line 2"),
        ('{"a": 1, "a": 2}\n', "two values"),
        ('{"a": ' + "[" * 100_000, "nested"),
    ],
    ids=lambda each: repr(each)[:20],
)
def test_bad_files(file, content, words):
    assert words in str(refusal(file(content), "a"))


def test_options_settle_a_file_and_are_recorded(file):
    options = {"separator": ";", "header": "2", "encoding": "windows-1250", "decimal": ","}
    table = open_table(file("x;y\na;b,c\nŁódź;1.500\n".encode("cp1250")), TableSpec(options=options))
    assert spelt(table.count(["a", "b,c"])) == {"Łódź|1500": 1}
    assert table.pins == options


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "ab"},
        {"header": "2-1"},
        {"encoding": "hex"},
        {"format": "doc"},
        {"sheet": "1"},
        {"shete": "1"},
    ],
)
def test_bad_options(file, options):
    assert refusal(file("a,b\nx,1\n"), "a", options=options).code == "option"


def test_late_windows_1252(file):
    assert counts(file(b"a,b\n" + b"x,1\n" * 300_000 + b"\xe9\x80,2\n"), "a") == {"x": 300_000, "é€": 1}


def test_gzip_and_standard_input(file, monkeypatch):
    packed = gzip.compress(CLEAN)
    assert loans(file(packed, "any.name")) == LOANS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    table = open_table("-", TableSpec())
    assert (table.name, table.path, table.rows.used) == ("standard input", None, 6)
    assert table.sha256 == hashlib.sha256(packed).hexdigest()
    assert spelt(table.count(["approved"])) == {"yes": 3, "no": 3}


def test_a_path_named_dash_is_a_file(file, tmp_path, monkeypatch):
    file(CLEAN, "-")
    monkeypatch.chdir(tmp_path)
    assert loans(Path("-")) == LOANS


def test_json_lines(file):
    text = '{"a": 1.0, "b": true}\n\n{"b": null, "a": 1}\n{"a": NaN, "c": [1]}\n{"a": 9007199254740993}\n'
    assert counts(file(text), "a", "b") == {"1|true": 1, "1|": 1, "|": 1, "9007199254740993|": 1}


def test_workbooks(tmp_path):
    rows = [["Loans"], [], ["a", "b"], [1, datetime.date(2020, 1, 2)], [1.234, True], ["0,5", None]]
    path = workbook(tmp_path / "one.xlsx", Empty=[], Loans=rows)
    assert counts(path, "a", "b") == {"1|2020-01-02": 1, "1.234|true": 1, "0.5|": 1}
    path = workbook(tmp_path / "two.xlsx", Notes=[["a"], ["x"]], Loans=rows)
    assert "--sheet Notes" in str(refusal(path, "a"))
    assert counts(path, "a", options={"sheet": "notes"}) == {"x": 1}
    assert "did you mean `Loans`" in str(refusal(path, "a", options={"sheet": "Lons"}))


@pytest.mark.parametrize(
    "name", ["*.csv", "t[1].csv", 'it\'s "?".csv', "a\\b.csv", "c0=z.csv", "x.gz", "\udce9.csv"]
)
@pytest.mark.parametrize("parquet", [False, True])
def test_a_file_name_is_only_a_name(file, name, parquet):
    import pandas

    file("a,b\ndecoy,1\n", "t1.csv")
    content = pandas.DataFrame({"a": ["x"], "b": [1]}).to_parquet() if parquet else "a,b\nx,1\n"
    assert counts(file(content, name), "a") == {"x": 1}


def test_names_and_values_never_reach_sql(file):
    name, value = "a\"); DROP TABLE t; --'", "'); SELECT 1; --"
    path = file('"{}",b\n{},1\nother,2\n'.format(name.replace('"', '""'), value))
    assert counts(path, "b", wheres=(where(name, "=", value),), options={"separator": ","}) == {"1": 1}


def test_what_is_not_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "regular file" in str(refusal(tmp_path / "pipe"))
    assert "regular file" in str(refusal(tmp_path))
    assert "no file" in str(refusal(tmp_path / "none.csv"))
    assert "not a table" in str(refusal([{"a": 1}]))


def test_sha256(file):
    path, digest = file(CLEAN), hashlib.sha256(CLEAN).hexdigest()
    assert open_table(path, TableSpec(sha256=digest.upper())).sha256 == digest
    assert refusal(file(CLEAN + b"\n"), sha256=digest).code == "sha256"


@pytest.mark.parametrize("counted_before", [False, True])
def test_a_change_is_noticed(file, counted_before):
    path = file("a,b\nx,1\n")
    table, before = open_table(path, TableSpec()), path.stat()
    assert table.sha256
    if counted_before:
        table.use(["b"])
    path.write_text("a,b\ny,1\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(TndpqError, match="changed"):
        table.count(["a"])


def test_imports_stay_light_and_nothing_is_left(file, tmp_path):
    script = f"""
import sys
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table
print(sorted({{"duckdb", "narwhals"}} & set(sys.modules)))
open_table({str(file(gzip.compress(CLEAN)))!r}, TableSpec()).count(["age"])
print(sorted({{"pandas", "narwhals", "pyarrow"}} & set(sys.modules)))
"""
    (scratch := tmp_path / "scratch").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=scratch, env=environment, capture_output=True, text=True
    )
    assert ran.stdout == "[]\n[]\n", ran.stderr
    assert not list(scratch.iterdir())
