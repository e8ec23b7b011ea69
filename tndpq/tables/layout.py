"""Rows of text as people lay them out: where the header is, and a clean copy of what follows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.cells import readings
from tndpq.tables.options import both_forms
from tndpq.tables.source import BLANK
from tndpq.text import counted

SAMPLE_ROWS = 300
TOTAL = re.compile(r" *(?:grand )?totals?:? *", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    cells: list[str]


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip(BLANK))


def usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(cells) for _, cells in records if filled(cells))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def guess_header(records: Sequence[Record]) -> Record | None:
    """The first row that is neither empty nor a title, which is a row with too few cells to be the header."""
    rows = [record for record in records if filled(record.cells)]
    width, starts = usual_width(rows), {row.line for row in rows}
    body = [cells for _, cells in rows if len(cells) == width]
    in_use = sum(1 for column in zip(*body, strict=True) if 2 * filled(column) > len(body))
    for line, cells in rows[:-1]:
        count, first = filled(cells), cells[0].strip()
        if first.startswith("#") and len(cells) != width:
            continue
        if count >= in_use - (not first) and (count > 1 or len(cells) == width):
            return Record(line, cells)
        if count > max(1, in_use / 2) and line + 1 in starts and not first.endswith(":"):
            return Record(line, cells)
    return rows[0] if rows else None


def find_header(records: Sequence[Record], line: int | None, label: str) -> Record:
    if line is None:
        header = guess_header(records)
    else:
        header = next((record for record in records if record.line == line and filled(record.cells)), None)
    if header is None and line is None:
        raise TndpqError("data", f"{label} is empty", "a table needs a line of column names, and then rows")
    if header is None:
        advice = f"give the number of the line that names the columns: {both_forms('header', '1')}"
        raise TndpqError("data", f"{label} has no column names on line {line}", advice)
    require_width(len(header.cells), label)
    return header


def require_width(columns: int, label: str) -> None:
    if columns > limits.COLUMNS:
        message = f"{label} has more columns than the limit of {limits.COLUMNS:,}"
        raise TndpqError("limit", message, "save only the columns that you need")


def title_notes(records: Sequence[Record], header: Record) -> list[str]:
    titles = sum(1 for line, cells in records if line < header.line and filled(cells))
    if not titles:
        return []
    return [f"the column names are on line {header.line}; {counted(titles, 'title row')} above them skipped"]


def sample_columns(records: Sequence[Record], header: Record) -> list[Sequence[str]]:
    width = len(header.cells)
    rows = [cells[:width] for line, cells in records if line > header.line and len(cells) >= width]
    return list(zip(*(cells for cells in rows if cells != header.cells), strict=True))


def write_clean(
    records: Iterable[Record], header: Record, copy: Path, label: str, literal: bool
) -> list[str]:
    """Write the rows below the header as strict CSV, and say what was left out."""
    width, repeats, total_rows, notes = len(header.cells), 0, 0, []
    totals: list[Record] = []
    names = None if literal or width < 2 else header.cells
    needed = max((place + 1 for place, name in enumerate(header.cells) if name.strip(BLANK)), default=0)
    with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        write, write_all = writer.writerow, writer.writerows
        for line, cells in records:
            if line <= header.line or not cells:
                continue
            if len(cells) != width:
                if filled(cells[width:]) or (len(cells) < needed and filled(cells)):
                    raise _ragged(Record(line, cells), header, label)
                cells = (cells + [""] * width)[:width]
            if names and cells[1] == names[1] and [cells[0].lstrip("\ufeff"), *cells[1:]] == names:
                repeats += 1
            elif names and _is_total(cells):
                write_all(each.cells for each in totals)
                totals, total_rows = [Record(line, cells)], total_rows + 1
            else:
                if totals and filled(cells):
                    write(totals.pop().cells)
                write(cells)
        if totals and total_rows == 1:
            notes.append(f"line {totals[0].line} is a row of totals, and is skipped")
        elif total_rows:
            write_all(each.cells for each in totals)
            notes.append(
                "rows that start with `Total` are counted; if they are sums, leave them out with `where`"
            )
    return notes + ([f"{counted(repeats, 'repeat')} of the header skipped"] if repeats else [])


def _is_total(cells: list[str]) -> bool:
    """A label such as `Total`, and then only numbers."""
    if not TOTAL.fullmatch(cells[0]):
        return False
    return all(not cell.strip() or readings(cell) for cell in cells[1:])


def _ragged(record: Record, header: Record, label: str) -> TndpqError:
    long = len(record.cells) > len(header.cells)
    fix = "put quotes around a value that holds the separator" if long else "complete or remove that row"
    return TndpqError(
        "ragged-row",
        f"line {record.line} of {label} has {counted(len(record.cells), 'field')}, "
        f"but the header on line {header.line} has {len(header.cells)}",
        f"{fix}; if the wrong separator or header line was taken, "
        "give --separator or --header, or `separator` or `header` on the data line",
        notes=(f"its fields are {' | '.join(record.cells)[:200]}",),
    )
