"""No row is taken for names, and no names for a row."""

import random

import pandas as pd
import pyreadstat
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow

import tndpq
from tests.tables.helpers import counts, refusal

CELLS = {
    "sex": lambda chance: chance.choice(["Male", "Female"]),
    "yes": lambda chance: chance.choice(["yes", "no"]),
    "bit": lambda chance: chance.choice("01"),
    "age": lambda chance: str(chance.randrange(18, 90)),
    "pay": lambda chance: f"{chance.uniform(0, 4000):.2f}",
    "id": lambda chance: f"A{chance.randrange(10**6)}",
    "name": lambda chance: "".join(chance.choices("abcdefgh", k=7)),
}


def rows(kinds, seed=0, size=60):
    chance = random.Random(seed)
    return "".join(",".join(CELLS[kind](chance) for kind in kinds.split()) + "\n" for _ in range(size))


def total(path, column, **options):
    return sum(counts(path, column, options=options).values())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kinds", ["sex yes", "bit bit", "age sex yes", "pay age bit bit", "id name sex bit"])
def test_a_file_with_no_header_is_refused_and_then_read_whole(kinds, seed, file):
    path = file(rows(kinds, seed))
    assert "--header 0" in str(refusal(path, "column1"))
    assert total(path, "column2", header="0") == 60


def test_adult_without_its_header(public_data, file):
    path = file((public_data / "adult.csv").read_text().partition("\n")[2])
    assert "no header" in str(refusal(path, "column10"))
    assert counts(path, "column10", options={"header": "0"}) == {"Male": 21790, "Female": 10771}


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("sex,2019,2020,2021", "sex pay pay pay"),
        ("name,2021,2020", "name pay pay"),
        ("2019,2020", "bit bit"),
        ("0,1,2", "age bit bit"),
        ("0,1,2", "sex bit bit"),
        ("sex,25,45,65", "sex age age age"),
        ("female,yes,age", "sex yes age"),
        ("name,yes", "name yes"),
        (",sex,hired", "age sex bit"),
    ],
)
def test_names_that_look_like_values_are_still_names(header, kinds, file):
    assert total(file(f"{header}\n{rows(kinds)}"), header.split(",")[1]) == 60


@pytest.mark.parametrize(
    ("more", "kinds"),
    [
        (",,years", "sex bit age"),
        ("Sex of applicant,Was hired,Name", "sex yes name"),
        ("---,---,---", "sex bit age"),
        ("Your sex?,Hired?,Your age?\nQID1,QID2,QID3", "sex bit age"),
    ],
)
def test_further_headings_are_refused_and_then_skipped(more, kinds, file):
    block, lines = f"g,t,x\n{more}\n{rows(kinds)}", f"1-{2 + more.count(chr(10))}"
    path = file(block * 2)
    assert f"--header {lines}," in str(refusal(path, "g"))
    assert total(path, "g", header=lines) == 120
    assert total(path, "x", header="1") > 120


def test_a_first_row_with_a_stray_text_is_a_row(file):
    assert total(file("g,t,x\nMale,1,unknown\n" + rows("sex bit age")), "g") == 61


@pytest.mark.parametrize("again", ["t,g,x", "gender,t,x", "x,G,T"])
@pytest.mark.parametrize("size", [60, 400])
def test_files_joined_under_different_headers_are_refused(again, size, file):
    path = file(f"g,t,x\n{rows('sex bit age', size=size)}{again}\n{rows('bit sex age')}")
    assert f"line {size + 2} " in str(refusal(path, "g", "t"))


def test_ticked_boxes_that_hold_their_own_names_are_rows(file):
    assert total(file("id,red,green,blue\n" + "1,red,,\n2,,green,blue\n3,red,green,blue\n" * 9), "red") == 27


@pytest.mark.parametrize(("content", "header"), [("", "0"), ("g,t\nsex,1/0\n", "1-2")])
def test_the_certificate_reads_the_same_rows(content, header, file, tmp_path):
    g, t = ("g", "t") if content else ("column1", "column2")
    proof = tmp_path / "c.tndpq"
    result = tndpq.verify(
        file(content + "f,0\nm,1\n" * 30), target=t, protected=g, header=header, certificate=proof
    )
    assert result.rows == 60 and tndpq.check(proof).ok and "\ntndpq 3\n" in proof.read_text()


def merged_xlsx(path):
    index = pd.MultiIndex.from_arrays([["f"] * 3 + ["m"] * 3, range(6)], names=["g", "n"])
    pd.DataFrame({"t": [0, 0, 0, 1, 1, 1]}, index).to_excel(path, startrow=2, startcol=1)


def merged_ods(path):
    book, sheet = OpenDocumentSpreadsheet(), Table(name="rows")
    sheet.addElement(blank := TableRow(numberrowsrepeated=2))
    blank.addElement(TableCell())
    for g, t in zip(["g", "f", "", "", "m", "", ""], "t000111", strict=True):
        sheet.addElement(row := TableRow())
        row.addElement(TableCell(numbercolumnsrepeated=2))
        span = 1 if g == "g" else 3
        row.addElement(
            TableCell(valuetype="string", stringvalue=g, numberrowsspanned=span) if g else CoveredTableCell()
        )
        row.addElement(TableCell(valuetype="string", stringvalue=t))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


@pytest.mark.parametrize("write", [merged_xlsx, merged_ods])
def test_a_merged_cell_counts_in_each_of_its_rows(write, tmp_path):
    write(path := tmp_path / "t.xlsx")
    assert counts(path, "g", "t") == {"f|0": 3, "m|1": 3}
    assert counts(path, "g", before_version_3=True) == {"f": 1, "m": 1, "": 4}
    tndpq.verify(path, target="t", protected="g", exact=True, certificate=(proof := tmp_path / "c.tndpq"))
    assert 'merged "filled"' in proof.read_text() and tndpq.check(proof).ok


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_holds_one_whole_data_set(version, file, tmp_path):
    frame = pd.DataFrame({"G": [1.0, 2.0] * 50, "T": 1.0, "X": "abc"})
    pyreadstat.write_xport(frame, str(path := tmp_path / "t"), file_format_version=version)
    assert total(path, "G") == 100
    raw = path.read_bytes()
    for joined in (raw + raw[240:], raw + raw):
        assert "2 data sets" in str(refusal(file(joined), "G"))
    for lost in (19, 80, 160, 401):
        assert "cut-off" in str(refusal(file(raw[:-lost]), "G"))
