"""One sheet of a workbook, as records of text.

A few bytes of xlsx can make the reader ask for terabytes, and abort when refused. So it runs in a
process of its own, with a cap on memory.
"""

import json
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from tndpq import limits
from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.processes import run_process
from tndpq.prose import Prose, in_lay_words, prose, quoted
from tndpq.tables.notes import Note, Remark
from tndpq.tables.read.formulas import Formula, found_in, uncalculated
from tndpq.tables.read.layout import Record
from tndpq.tables.read.merged import Merge, merges_in_ods
from tndpq.tables.read.stored import Stored
from tndpq.text import suggest

_SAVE_AS_CSV = "save the sheet as CSV"
_ROWS_A_LINE = 100
_UNREAD = {
    rb' t="e"': "errors such as #DIV/0!",
    rb"</f>(?:<v ?/>|<v></v>|</c>)": "formulas with no saved result",
}
_READER = (
    "import json, sys; sys.path[:], *task = json.load(sys.stdin); "
    "from tndpq.tables.read.workbook import write_sheet; write_sheet(*task)"
)


class Sheet(NamedTuple):
    name: str
    notes: list[Note]
    records: Iterator[Record]
    uncalculated: list[Formula]
    merges: list[Merge]


def open_sheet(stored: Stored, sheet: str | None, chooser: str) -> Sheet:
    """Read a sheet in a process of its own. If none is given, it asks the function named `chooser`."""
    copy = stored.folder / "sheet"
    task = [list(map(str, sys.path)), str(stored.content), stored.label, sheet, chooser, str(copy)]
    command = [sys.executable, "-I", "-c", _READER]
    ran = run_process(command, json.dumps(task).encode())
    if ran.returncode and (ran.returncode < 0 or re.search(b"(?i)memory|cell limit", ran.stderr)):
        raise _too_large(f"reading {stored.label} takes more memory", f"{limits.WORKBOOK_MEMORY >> 30} GiB")
    if ran.returncode and (failure := re.search(rb"^\w+Error: \[Errno ([0-9]+)", ran.stderr, re.MULTILINE)):
        raise OSError(int(failure[1]), os.strerror(int(failure[1])))  # Such as a full temporary folder.
    if ran.returncode:
        reason = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
        message = f"cannot read {stored.label} as an Excel or OpenDocument workbook: {reason}"
        raise TndpqError("data", message, f"is it damaged, or locked by a password? Else {_SAVE_AS_CSV}")
    outcome = json.loads(ran.stdout)
    if "error" in outcome:
        raise TndpqError(*outcome["error"])
    formulas = [Formula(*fields) for fields in outcome["formulas"]]
    merges = [Merge(*fields) for fields in outcome["merges"]]
    notes: list[Note] = [Remark(Prose(*wordings)) for wordings in outcome["notes"]]
    return Sheet(outcome["name"], notes, _records(copy), formulas, merges)


def _records(copy: Path) -> Iterator[Record]:
    with copy.open() as batches:
        for batch in batches:
            yield from map(Record._make, json.loads(batch))


def write_sheet(path: str, label: str, sheet: str | None, chooser: str, copy: str) -> None:
    """In the reader's process: write the rows as lines of JSON, and print the notes or the error."""
    with suppress(ImportError, ValueError, OSError):  # Not every system has such caps.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (limits.WORKBOOK_MEMORY, limits.WORKBOOK_MEMORY))
    notes: list[str] = []
    try:
        worksheet = _read_sheet(path, label, sheet, chooser, notes)
    except TndpqError as error:
        print(json.dumps({"error": error.args}))
        return
    try:
        rows = worksheet.to_python(skip_empty_area=True)
    except BaseException:  # A date that overflows may also be a panic of Rust.
        plain = _without_huge_dates(path, f"{copy}.zip")
        rows = _read_sheet(plain, label, worksheet.name, chooser, []).to_python(skip_empty_area=True)
    texts = ([cell if type(cell) is str else _text(cell) for cell in cells] for cells in rows)
    records = enumerate(texts, (worksheet.start or [0])[0] + 1)
    with open(copy, "w") as out:
        while batch := list(islice(records, _ROWS_A_LINE)):
            print(json.dumps(batch), file=out)
    first = worksheet.start[1] if worksheet.start else 0
    unsaved = uncalculated(path, worksheet.name, notes) if _is_xlsx(path) else []
    formulas = [formula._replace(column=formula.column - first) for formula in unsaved]
    merges = [merge._replace(column=merge.column - first) for merge in _merges(path, worksheet)]
    wordings = [(note, in_lay_words(note)) for note in notes]
    print(json.dumps({"name": worksheet.name, "notes": wordings, "formulas": formulas, "merges": merges}))


def _without_huge_dates(path: str, copy: str) -> str:
    """Return a copy of a workbook in which a number that no date or duration can hold has no format."""
    huge = rb' s="[0-9]+"(?=[^<>]*>(?:<f[^<]*</f>)?<v>-?(?:[0-9]{9}|[0-9.]+[eE][+0-9]))'
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as plain:
        for name in archive.namelist():
            plain.writestr(name, re.sub(huge, b"", archive.read(name)))
    return copy


def _text(cell: object) -> str:
    """Return a cell as text. A workbook has only floats, so a whole one loses its point."""
    return text_of(int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell)


def _parts(path: str) -> list[zipfile.ZipInfo]:
    """Return the files in a workbook's archive. An xls file is no zip archive, and has none."""
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            return []
    with zipfile.ZipFile(path) as archive:
        return archive.infolist()


def _is_xlsx(path: str) -> bool:
    return any(part.filename.lower().endswith("workbook.xml") for part in _parts(path))


def _is_ods(path: str) -> bool:
    return any(part.filename == "content.xml" for part in _parts(path))


def _read_sheet(path: str, label: str, sheet: str | None, chooser: str, notes: list[str]) -> Any:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    parts = _parts(path)
    if parts and not any(
        re.search(r"(?i)(workbook\.(xml|bin)|^content.xml)$", part.filename) for part in parts
    ):
        message = f"{label} is a zip archive or an Office document, but not a workbook"
        raise TndpqError("data", message, "save it as xlsx or CSV")
    if sum(part.file_size for part in parts) > limits.WORKBOOK_BYTES:
        raise _too_large(f"{label} unpacks to more", f"{limits.WORKBOOK_BYTES >> 20} MiB")
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [metadata for metadata in book.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        sheet = str(resolve_name(chooser)(book, sheets, label))
        if len(sheets) > 1:
            notes.append(prose("the sheet ", quoted(sheet), " is read; the others are empty or hidden"))
    name = _named(sheet, [metadata.name for metadata in sheets], label)
    try:
        worksheet = book.get_sheet_by_name(name, load_merged_cells=not _is_ods(path))
    except TypeError:  # Older versions always load them, and have no such keyword.
        worksheet = book.get_sheet_by_name(name)
    if worksheet.height * worksheet.width > limits.SHEET_CELLS:
        raise _too_large(f"the sheet `{worksheet.name}` spans more cells", f"{limits.SHEET_CELLS:,}")
    notes += _unread_cells(path) if _is_xlsx(path) else []
    return worksheet


def _merges(path: str, sheet: Any) -> list[Merge]:
    if _is_ods(path):
        return list(merges_in_ods(path, sheet.name))
    return [Merge(top + 1, bottom + 1, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges or ()]


def _unread_cells(path: str) -> list[str]:
    """Return notes on the kinds of cell that the reader silently gives as empty."""
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if re.search(r"worksheets/[^/]*\.xml$", name)]
        kinds = {_UNREAD[pattern] for name in sheets for pattern in found_in(archive, name, _UNREAD)}
    return [f"the workbook has {what}; such cells are read as empty" for what in sorted(kinds)]


def _too_large(what: str, limit: str) -> TndpqError:
    advice = f"delete any stray cells far from the table, or {_SAVE_AS_CSV}"
    return TndpqError("limit", f"{what} than the limit of {limit}", advice)


def _named(sheet: str, names: list[str], label: str) -> str:
    alike = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    if sheet in names or alike:
        return sheet if sheet in names else alike[0]
    if sheet in map(str, range(1, len(names) + 1)):
        return names[int(sheet) - 1]
    raise TndpqError("option", f"{label} has no sheet `{sheet}`", suggest(sheet, names, "sheets"))
