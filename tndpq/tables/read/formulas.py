"""Finds the formulas that a program wrote into a workbook, and that no spreadsheet has calculated since.

Such a program saves 0 or nothing as each result, and sets `fullCalcOnLoad`. It sets that on workbooks
without formulas too, so the mark alone says nothing.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from tndpq.tables.read.stored import CHUNK


class Formula(NamedTuple):
    column: int
    """From 0."""
    line: int
    cell: str


def uncalculated(path: str, sheet: str, notes: list[str]) -> list[Formula]:
    """Return the last formula of each column in which none has a result other than 0."""
    last, calculated = dict[int, Formula](), set[int]()
    with ZipFile(path) as archive:
        part = _marked_part(archive, sheet)
        if part and found_in(archive, part, [rb"/f>", rb":f>"]):
            for formula, result in _formulas(archive, part):
                last[formula.column] = formula
                if result not in ("", "0"):
                    calculated.add(formula.column)
    if calculated:
        notes.append("the workbook asks to be recalculated; its formulas are read as their saved results")
    return [formula for column, formula in last.items() if column not in calculated]


def _marked_part(archive: ZipFile, sheet: str) -> str | None:
    """Return the name of the sheet's file, if the workbook asks to be calculated on opening."""
    parts = {name.lower(): name for name in archive.namelist()}
    folder, file = posixpath.split(min((name for name in parts if name.endswith("workbook.xml")), key=len))
    book = ElementTree.fromstring(archive.read(parts[posixpath.join(folder, file)]))
    if not any(element.get("fullCalcOnLoad") in ("1", "true") for element in book.iterfind("{*}calcPr")):
        return None
    entry = next(element for element in book.iterfind("{*}sheets/{*}sheet") if element.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read(parts[posixpath.join(folder, "_rels", f"{file}.rels")]))
    target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
    return parts[posixpath.normpath(posixpath.join(folder, target)).lstrip("/").lower()]


def found_in(archive: ZipFile, part: str, patterns: Collection[bytes]) -> set[bytes]:
    """Return those of these short patterns that a part holds. It is much quicker than parsing a sheet."""
    present, tail = set[bytes](), b""
    with archive.open(part) as content:
        while len(present) < len(patterns) and (chunk := content.read(CHUNK)):
            present.update(pattern for pattern in patterns if re.search(pattern, tail + chunk))
            tail = chunk[-20:]
    return present


def _formulas(archive: ZipFile, part: str) -> Iterator[tuple[Formula, str]]:
    """Yield each formula with its saved result. A row or cell with no address follows the one before."""
    line = 0
    with archive.open(part) as content:
        for _, row in ElementTree.iterparse(content):
            if row.tag.rpartition("}")[2] != "row":
                continue
            line, column = int(row.get("r", line + 1)), -1
            for cell in row.iterfind("{*}c"):
                address = cell.get("r")
                column = _column(address) if address else column + 1
                if cell.find("{*}f") is not None:
                    yield Formula(column, line, address or f"row {line}"), cell.findtext("{*}v", "").strip()
            row.clear()


def _column(address: str) -> int:
    number = 0
    for letter in filter(str.isalpha, address.upper()):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
