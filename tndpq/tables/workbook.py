"""One sheet of an xlsx workbook, as records of text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.cells import text_of
from tndpq.tables.layout import Record
from tndpq.tables.options import both_forms
from tndpq.tables.stored import CHUNK, Stored
from tndpq.text import listing, suggest

_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)([0-9]+)["'][^<>]*+(?<!/)>""")
_SAVE_AS_CSV = "save the sheet as CSV"


def sheet_records(stored: Stored, sheet: str | None, notes: list[str]) -> Iterator[Record]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _require_modest(stored)
        with stored.content.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            names = [
                name for name in visible if len(visible) == 1 or book.get_sheet_by_name(name).end is not None
            ]
            sheet = _only(names, stored.label)
            if len(sheets) > 1:
                notes.append(f"the sheet `{sheet}` is read; the others are empty or hidden")
        found = book.get_sheet_by_name(_named(sheet, [each.name for each in sheets], stored.label))
        top = found.start[0] if found.start else 0
        if merged := found.merged_cell_ranges:
            notes.append(
                f"the sheet has {len(merged)} merged ranges; all but the first cell of each are empty"
            )
        rows = found.to_python(skip_empty_area=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as problem:
        raise _damaged(stored, problem) from None
    except BaseException as problem:
        if type(problem).__name__ != "PanicException":
            raise
        raise _damaged(stored, problem) from None
    for line, cells in enumerate(rows, top + 1):
        yield Record(
            line, [text_of(int(c) if type(c) is float and c % 1 == 0 and abs(c) < 1e15 else c) for c in cells]
        )


def _damaged(stored: Stored, problem: BaseException) -> TndpqError:
    return TndpqError("data", f"{stored.label} is not a readable xlsx workbook: {problem}", _SAVE_AS_CSV)


def _only(names: list[str], label: str) -> str:
    if not names:
        raise TndpqError("data", f"{label} has no sheet with cells in it")
    if len(names) > 1:
        message = f"{label} has the sheets {listing([f'`{name}`' for name in names])}"
        raise TndpqError("ambiguous-sheet", message, f"choose one: {both_forms('sheet', names[0])}")
    return names[0]


def _named(sheet: str, names: list[str], label: str) -> str:
    alike = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    if sheet in names or alike:
        return sheet if sheet in names else alike[0]
    if sheet in map(str, range(1, len(names) + 1)):
        return names[int(sheet) - 1]
    raise TndpqError("option", f"{label} has no sheet `{sheet}`", suggest(sheet, names, "sheets"))


def _require_modest(stored: Stored) -> None:
    """The reader holds the whole rectangle that a sheet's cells span, however few they are."""
    with zipfile.ZipFile(stored.content) as archive:
        parts = archive.infolist()
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            message = f"{stored.label} is a zip archive, but not an xlsx workbook"
            raise TndpqError("data", message, "unpack it, or save it as xlsx or CSV")
        if sum(part.file_size for part in parts) > limits.WORKBOOK_BYTES:
            message = f"{stored.label} unpacks to more than the limit of {limits.WORKBOOK_BYTES >> 20} MiB"
            raise TndpqError("limit", message, _SAVE_AS_CSV)
        for part in parts:
            with archive.open(part) as file:
                if _span(file) > limits.SHEET_CELLS:
                    message = (
                        f"a sheet of {stored.label} spans more cells than the limit of {limits.SHEET_CELLS:,}"
                    )
                    raise TndpqError(
                        "limit", message, f"delete any stray cells far from the table, or {_SAVE_AS_CSV}"
                    )


def _span(xml: IO[bytes]) -> int:
    height, columns, tail = 0, set[bytes](), b""
    while chunk := xml.read(CHUNK):
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters, rows = zip(*cells, strict=True)
            height = max(height, *map(int, set(rows)))
            columns.update(letters)
        tail = chunk[-1000:]
    widths = (sum((c - 64) * 26**n for n, c in enumerate(reversed(each[:8].upper()))) for each in columns)
    return height * max(1, *widths, 1)
