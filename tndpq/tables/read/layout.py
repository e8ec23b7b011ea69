"""Rows of text as people lay them out: where the header is, and a clean copy of what follows."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.engines.raw import BLANK
from tndpq.tables.notes import (
    CountedTotals,
    Note,
    SkippedRepeats,
    SkippedTitles,
    SkippedTotals,
)
from tndpq.tables.options import both_forms
from tndpq.tables.read import totals
from tndpq.tables.read.cells import all_numbers, readings
from tndpq.text import counted

SAMPLE_ROWS = 300
_MOST_TITLES = 20


class Record(NamedTuple):
    line: int
    cells: list[str]


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip(BLANK))


def usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(cells) for _, cells in records if filled(cells))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def guess_header(records: Sequence[Record]) -> Record | None:
    """The first row that is neither empty nor a title."""
    rows = [record for record in records if filled(record.cells)]
    if not rows:
        return None
    width, starts = usual_width(rows), {row.line for row in rows}
    first = _first_full(rows, width, starts)
    line, cells = rows[first]
    if first and any(map(readings, cells)) and _names_columns(rows, first - 1, width):
        above = rows[first - 1].cells
        # Its first columns may have no names, as when pandas saves an index.
        if filled(above) > 1 and not filled(above[: width - filled(above)]):
            return rows[first - 1]
    if _marked(cells) or filled(cells) != width or any(map(readings, cells)):
        reach = _MOST_TITLES
    else:
        reach = line + 1 not in starts
    # A title with commas in it has as many cells as a header. What lies below tells them apart.
    for place in range(first + 1, min(first + 1 + reach, len(rows))):
        row = rows[place].cells
        if _is_repeat(row, cells):
            break
        if filled(row) >= max(2, width - 1) and _names_columns(rows, place, width):
            return rows[place]
        if filled(row) == width and not _marked(row):
            break
    return rows[first]


def _marked(cells: Sequence[str]) -> bool:
    """A comment, or a label such as `Exported:`."""
    return cells[0].lstrip().startswith("#") or cells[0].rstrip().endswith(":")


def _first_full(rows: Sequence[Record], width: int, starts: set[int]) -> int:
    """The place of the first row that has enough cells to be the header."""
    body = [cells for _, cells in rows if len(cells) == width]
    in_use = sum(1 for column in zip(*body, strict=True) if 2 * filled(column) > len(body))
    for place, (line, cells) in enumerate(rows[:-1]):
        count, first = filled(cells), cells[0].strip()
        if first.startswith("#") and len(cells) != width:
            continue
        if count >= in_use - (not first) and (count > 1 or len(cells) == width):
            return place
        if count > max(1, in_use / 2) and line + 1 in starts and not first.endswith(":"):
            return place
    return 0


def _names_columns(rows: Sequence[Record], place: int, width: int) -> bool:
    """Whether this row holds words that occur nowhere below it, over columns of numbers or of few values."""
    if place + 1 >= len(rows) or len(cells := rows[place].cells) != width:
        return False
    below = [row.cells for row in rows[place + 1 :] if len(row.cells) == width]
    telling = 0
    above = {plain_name(cell) for row in rows[:place] if filled(row.cells) >= width - 1 for cell in row.cells}
    if above >= set(map(plain_name, cells)):
        return False
    for cell, column in zip(cells, zip(*below, strict=True), strict=False):
        if name := cell.strip().casefold():
            texts = {text.strip().casefold() for text in column}
            if name in texts or all_numbers([name]):
                return False
            telling += any(texts) and (all_numbers(texts) or 3 * len(texts) <= len(column))
    return telling > 0


def _is_repeat(cells: Sequence[str], header: Sequence[str]) -> bool:
    return list(map(plain_name, cells)) == list(map(plain_name, header))


def plain_name(name: str) -> str:
    return name.lstrip("\ufeff").strip().casefold()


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


def title_notes(records: Sequence[Record], header: Record) -> list[Note]:
    titles = sum(1 for line, cells in records if line < header.line and filled(cells))
    return [SkippedTitles(header.line, titles)] if titles else []


def sample_columns(records: Sequence[Record], header: Record) -> list[Sequence[str]]:
    width = len(header.cells)
    rows = [cells[:width] for line, cells in records if line > header.line and len(cells) >= width]
    return list(zip(*(cells for cells in rows if cells != header.cells), strict=True))


def write_clean(
    records: Iterable[Record], header: Record, copy: Path, label: str, literal: bool
) -> list[Note]:
    """Write the rows below the header as strict CSV, and say what was left out."""
    width, repeats, guessing = len(header.cells), 0, not literal and len(header.cells) > 1
    second = plain_name(header.cells[1]) if guessing else None
    needed = max((place + 1 for place, name in enumerate(header.cells) if name.strip(BLANK)), default=0)
    last, blanks, notes = Record(0, []), 0, list[Note]()
    with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for record in records:
            line, cells = record
            if line <= header.line or not cells:
                continue
            if len(cells) != width:
                if filled(cells[width:]) or (len(cells) < needed and filled(cells)):
                    raise _ragged(record, header, label)
                record = Record(line, cells := (cells + [""] * width)[:width])
            if guessing and cells[1].strip().casefold() == second and _is_repeat(cells, header.cells):
                repeats += 1
            elif not cells[0].strip(BLANK) and not filled(cells):
                blanks += 1
            else:  # Each row is written when the next is seen, since the last may be totals.
                if last.cells:
                    writer.writerow(last.cells)
                if blanks:
                    writer.writerows(repeat([""] * width, blanks))
                last, blanks = record, 0
        file.flush()
        word = totals.label(last.cells) if guessing else None
        if word and _adds_up(last, copy):
            notes.append(SkippedTotals(last.line))
        elif last.cells:
            writer.writerow(last.cells)
            if word:
                notes.append(CountedTotals(last.line, word))
        writer.writerows(repeat([""] * width, blanks))
    return notes + ([SkippedRepeats(repeats)] if repeats else [])


def _adds_up(last: Record, copy: Path) -> bool:
    csv.field_size_limit(max(csv.field_size_limit(), 6 * limits.ROW_BYTES))
    with copy.open(encoding="utf-8", newline="") as file:
        return totals.adds_up(last.cells, csv.reader(file))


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
