"""Formulas that no spreadsheet has calculated are never read as results."""

import openpyxl
import pytest
import xlsxwriter

import tndpq
from tndpq.errors import TndpqError

PEOPLE = [("m", 0.9), ("f", 0.1)] * 40


def by_openpyxl(path):
    book = openpyxl.Workbook()
    book.active.title = "notes"
    book.active.append(["=1+1", "=1+1", "=1+1"])
    sheet = book.create_sheet("people")
    sheet.append([None, "sex", "score", "hired"])
    for line, person in enumerate(PEOPLE, 2):
        sheet.append([None, *person, f"=IF(C{line}>0.5,1,0)"])
    book.save(path)


def by_xlsxwriter(path, results=False):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("notes").write_row(1, 0, ["=1+1"] * 3)
        sheet = book.add_worksheet("people")
        sheet.write_row(0, 1, ["sex", "score", "hired"])
        for row, (sex, score) in enumerate(PEOPLE, 1):
            sheet.write_row(row, 1, [sex, score])
            sheet.write_formula(row, 3, f"=IF(C{row + 1}>0.5,1,0)", None, int(results and score > 0.5))


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_only_a_column_that_is_read_is_refused(tmp_path, write):
    write(path := tmp_path / "people.xlsx")
    with pytest.raises(TndpqError, match="`hired`, such as the one in D81, were never calculated"):
        tndpq.verify(path, sheet="people", target="hired", protected="sex", tolerance=0.05)
    assert tndpq.verify(path, sheet="people", target="score", protected="sex").verdict == "unfair"


def test_results_that_the_writer_supplied_are_read_with_a_note(tmp_path):
    by_xlsxwriter(path := tmp_path / "people.xlsx", results=True)
    result = tndpq.verify(path, sheet="people", target="hired", protected="sex")
    assert result.verdict == "unfair" and any("recalculated" in note for note in result.notes)
