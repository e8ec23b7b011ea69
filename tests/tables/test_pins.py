"""A certificate pins what was guessed, and its check guesses nothing."""

import gzip
import io
import random
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import tndpq
from tests.tables.helpers import counts, let, refusal, spelt
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table
from tndpq.tables.guess import encoding, format, header, marks, separator
from tndpq.tables.notes import CountedTotals, MergedSpellings, SkippedTitles, SkippedTotals

CLEAN = "g,y,n\na,1,90\na,0,10\nb,1,10\nb,0,90\n"
FRAME = pandas.read_csv(io.StringIO(CLEAN))
PLAIN = 'encoding "utf-8" separator "," decimal "." header "1"'


def workbook():
    FRAME.to_excel(saved := io.BytesIO(), sheet_name="Loans", startrow=2, index=False)
    return saved.getvalue()


TABLES = {
    "clean": (CLEAN, 1, PLAIN),
    "gzip": (gzip.compress(CLEAN.encode()), 1, PLAIN),
    "windows": (
        ("Prêts\n\n" + CLEAN.replace(",", "\t").replace("0\n", "0,0\n")).encode("cp1252"),
        1,
        'encoding "cp1252" separator "tab" decimal "," header "3"',
    ),
    "parquet": (FRAME.to_parquet(), 1, 'format "parquet" decimal "."'),
    "xlsx": (workbook(), 1, 'format "xlsx" decimal "." header "3" sheet "Loans"'),
    "jsonl": (FRAME.to_json(orient="records", lines=True), 1, 'format "jsonl" encoding "utf-8" decimal "."'),
    "frame": (None, 1, 'escape "percent"'),
    "totals": (CLEAN + "Total,,200\n", 2, PLAIN + ' totals "6"'),
    "no sum": (CLEAN + "Total,1,3\n", 2, PLAIN + ' totals "none"'),
    "two marks": ("g;y;n\na;1.0;90,0\na;0.0;10\nb;1.000;10\nb;0;90\n", 2, 'header "1" commas "3"'),
}
LOADED = """
import sys, tndpq
for path in sys.argv[1:]:
    assert tndpq.check(path).ok, path
untrusted = ("tndpq.tables.guess", "chardet", "tndpq.prover", "tndpq.auditing")
print([name for name in sys.modules if name.startswith(untrusted)])
"""


@pytest.fixture
def certify(file, tmp_path):
    def write(kind):
        content, path = TABLES[kind][0], tmp_path / f"{kind}.tndpq"
        tndpq.verify(
            file(content) if content else FRAME, target="y", protected="g", weight="n", certificate=path
        )
        return path

    return write


def notes(path, **options):
    table = open_table(path, TableSpec(options=options))
    table.use(["g"])
    return table.notes


@pytest.mark.parametrize("kind", TABLES)
def test_a_changed_guesser_changes_no_result(kind, certify, cli, monkeypatch):
    path, (_, version, pins) = certify(kind), TABLES[kind]
    assert f"\ntndpq {version}\n" in path.read_text() and f" {pins} sha256" in path.read_text()
    before = cli("check", path)
    monkeypatch.setattr(format, "guess_format", lambda *_: "jsonl")
    monkeypatch.setattr(encoding, "guess_encoding", lambda *_: "utf-16")
    monkeypatch.setattr(separator, "guess_separator", lambda *_: "|")
    monkeypatch.setattr(header, "guess_header", lambda rows: rows[-1])
    monkeypatch.setattr(marks, "GuessedMarks", None)
    assert cli("check", path) == before and before.status == 0


def test_checking_loads_no_guessing(certify):
    command = [sys.executable, "-c", LOADED, *map(certify, TABLES)]
    ran = subprocess.run(command, cwd=Path(tndpq.__file__).parent.parent, capture_output=True, text=True)
    assert ran.stdout == "[]\n", ran.stderr


def test_version_1_has_no_totals_option_but_skips_totals(certify, cli):
    path = certify("totals")
    path.write_text(path.read_text().replace("tndpq 2", "tndpq 1"))
    ran = cli("check", path)
    assert ran.status == 2 and "write `tndpq 2`" in ran.out + ran.err
    path.write_text(path.read_text().replace(' totals "6"', ""))
    ran = cli("check", path, "--verbose")
    assert ran.status == 0 and "line 6 is a row of totals" in ran.err


@pytest.mark.parametrize(
    ("last", "line"),
    [("", "5"), ("Total,,150", "6"), ("c,1,200", "6"), ("Total,,200", "5"), ("Total,,200", "7"), ("", "all")],
)
def test_a_pin_hides_no_row(file, last, line):
    assert refusal(file(CLEAN + last), "g", options={"totals": line}).code == "option"


def test_what_pins_skip_or_keep_is_noted(file):
    path = file("Loans\n" + CLEAN.replace("b,0", "B,0") + "Total,,200\n")
    merged = MergedSpellings("g", (("B", "b"),))
    assert notes(path, header="2", totals="7") == [SkippedTitles(2, 1), SkippedTotals(7), merged]
    assert CountedTotals(7, "Total", adds_up=True) in notes(path, totals="none")
    assert counts(path, "g", options={"totals": "none"})["Total"] == 1


@pytest.mark.parametrize("options", [{"commas": "1"}, {"decimal": ".", "commas": "g"}])
def test_bad_commas(file, options):
    assert "`commas`" in str(refusal(file(CLEAN), "g", options=options))


def test_pins_give_the_numbers_that_were_guessed(file):
    draw, decimals = random.Random(0), set()
    cells = ["1", "2", "0.5", "1.500", "0,5", "1,500", "1.234,5", "1,234.5", "50%", "", "x", "1 234"]
    for _ in range(80):
        columns = [draw.sample(cells, 2) for _ in "abc"]
        mark = draw.choice(";\t")
        rows = [mark.join(map(draw.choice, columns)) for _ in range(4)]
        path = file("\n".join([mark.join("abc"), *rows[:1] * draw.choice([1, 310]), *rows]))
        lets = (let("high", "c", *draw.choice([(">", "1.2"), ("=", "1.5"), ("=", "0,5")])),)
        table = open_table(path, TableSpec(lets=lets))
        try:
            guessed = spelt(table.count(["a", "b", "high"]))
        except TndpqError:
            continue
        assert counts(path, "a", "b", "high", lets=lets, options=table.pins) == guessed, path
        decimals.add((table.pins["decimal"], "commas" in table.pins))
    assert decimals == {(".", False), (",", False), (".", True)}
