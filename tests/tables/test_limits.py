"""Each limit, in a process with caps on memory and processor time."""

import gzip
import io
import subprocess
import sys
import zipfile

import duckdb
import pytest

from tests.effort import effort
from tests.tables.helpers import counts, let, refusal, where
from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table
from tndpq.tables.engines import duck
from tndpq.tables.model_rows import scan_rows

SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import *
from tndpq.tables import *
from tndpq.tables.model_rows import scan_rows
path = sys.argv[1]
try:
    print({})
except TndpqError as error:
    print(error.code, error)
except KeyboardInterrupt:
    print("interrupted")
"""


def capped(path, expression='open_table(path, TableSpec()).count(["a"])'):
    command = [sys.executable, "-c", SCRIPT.format(expression), path]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


@pytest.fixture(scope="module")
def distinct(tmp_path_factory):
    path, rows = tmp_path_factory.mktemp("limits") / "distinct.parquet", limits.ROWS_IN_MEMORY + 1
    duckdb.connect().execute(f"COPY (SELECT range AS a FROM range({rows})) TO '{path}' (PARQUET_VERSION v2)")
    return path


def test_cells(distinct):
    assert capped(distinct).startswith("limit the values of `a` make more than the limit of 2,000,000")


def test_a_column_that_is_only_compared_takes_few_cells(distinct):
    spec = 'TableSpec(lets=(Let("big", Comparison("a", ">", Value("4999990"))),))'
    assert capped(distinct, f'open_table(path, {spec}).count(["big"])[Value("true"),]') == "10\n"


def test_rows_for_a_model(distinct):
    assert capped(distinct, 'scan_rows(open_table(path, TableSpec()), ["a"])').startswith("limit")


def test_ctrl_c(distinct):
    counted = "(table := open_table(path, TableSpec())).scanner.source._duck"
    alarm = "(s := __import__('signal')).signal(s.SIGALRM, s.default_int_handler), s.setitimer(0, 0.2)"
    endless = f"(duck := {counted}), {alarm}, duck.run('SELECT max(hash(range)) FROM range(1e15::BIGINT)')"
    assert capped(distinct, endless) == "interrupted\n"


def test_a_gzip_bomb(file):
    assert limits.UNPACKED_BYTES == 1024 * 2**20
    mebibytes = effort(128, 1024)
    bomb = gzip.compress(b"a,b\n") + gzip.compress(b"x,1\n" * 2**22) * (200 * mebibytes // 1024)
    lowered = f"setattr(limits, 'UNPACKED_BYTES', {mebibytes} * 2**20)"
    said = capped(file(bomb), f"{lowered}, open_table(path, TableSpec()).count(['a'])")
    assert f"limit of {mebibytes:,} MiB" in said


def book(cell, padding=0):
    import openpyxl

    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active[cell] = "a", 1
    workbook.save(content)
    with (
        zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x", "w") as x,
    ):
        for _ in range(padding):
            x.write(bytes(2**20))
    return content.getvalue()


def test_workbook_bombs(file):
    assert "more memory than the limit" in capped(file(book("XFD1048576")))
    assert "spans more cells than the limit" in capped(file(book("T1000001")))
    assert "more memory than the limit" in capped(file(book("CA1000000")))
    assert "limit of 512 MiB" in capped(file(book("A2", padding=513)))


def test_a_long_row(file):
    assert "line 402" in capped(file("a,b\n" + "x,1\n" * 400 + "x" * (limits.ROW_BYTES + 1) + ",1\n"))


def test_columns(file):
    assert capped(file(",".join(f"c{n}" for n in range(limits.COLUMNS + 1)) + "\n")).startswith("limit")


@pytest.mark.parametrize("role", ['weight="a"', 'probabilities=(ProbabilityColumn("t", Value("yes"), "a"),)'])
def test_digits(file, role):
    assert capped(file("a,b\n1e-999999999,x\n"), f"open_table(path, TableSpec({role})).rows").startswith(
        "limit"
    )


@pytest.mark.parametrize("order", [list, reversed])
def test_lets_of_lets(file, order):
    def chain(length):
        return tuple(order([let(f"v{n + 1}", f"v{n}", "=", "true") for n in range(length)]))

    path = file("v0\ntrue\n")
    assert counts(path, f"v{limits.NESTING}", lets=chain(limits.NESTING)) == {"true": 1}
    assert refusal(path, lets=chain(5000)).code == "limit"


def test_a_count_that_outgrows_its_memory(distinct, monkeypatch):
    monkeypatch.setattr(duck, "_MIB_A_THREAD", 4)
    assert "combinations" in str(refusal(distinct, "a"))
    assert len(counts(distinct, "a", wheres=(where("a", "<", 10),))) == 10


def test_standard_input(monkeypatch):
    monkeypatch.setattr(limits, "PIPED_BYTES", 2**21)
    with open("/dev/zero") as endless:
        monkeypatch.setattr(sys, "stdin", endless)
        assert refusal("-").code == "limit"


def test_frames_have_the_same_limits(monkeypatch):
    import polars

    monkeypatch.setattr(limits, "CELLS", 5)
    monkeypatch.setattr(limits, "ROWS_IN_MEMORY", 5)
    frame = polars.LazyFrame({"a": range(6)})
    assert refusal(frame, "a").code == "limit"
    with pytest.raises(TndpqError, match="limit of 5"):
        scan_rows(open_table(frame, TableSpec()), ["a"])
