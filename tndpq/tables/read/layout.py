"""Rows of text as people lay them out: titles, the header, and a clean copy of what follows."""

import csv
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice, repeat
from operator import countOf, eq
from pathlib import Path
from typing import NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.notes import CountedTotals, Note, Remark, SkippedTitles, SkippedTotals
from tndpq.tables.options import Options, both_forms
from tndpq.tables.read import totals
from tndpq.tables.read.cells import BLANK, readings
from tndpq.text import counted

SAMPLE_ROWS = 300


class Record(NamedTuple):
    line: int
    cells: list[str]


def filled(cells: Sequence[str]) -> int:
    """Return how many of the cells are not blank."""
    return len(cells) - countOf(map(str.strip, cells, repeat(BLANK)), "")


def is_repeat(cells: Sequence[str], header: Sequence[str]) -> bool:
    return len(cells) == len(header) and all(map(eq, map(folded_name, cells), map(folded_name, header)))


def folded_name(name: str) -> str:
    return name.lstrip("\ufeff").strip().casefold()


def first_records(records: Iterator[Record], options: Options) -> list[Record]:
    first, size, above = [], 0, max(options.header or 0, options.headings)
    for record in islice(records, SAMPLE_ROWS + above):
        first.append(record)
        size += sum(map(len, record.cells)) + len(record.cells)
        if size > 2 * limits.ROW_BYTES and record.line >= above:
            break
    return first


def header_at(records: Sequence[Record], line: int, label: str) -> Record:
    header = next((record for record in records if record.line == line and filled(record.cells)), None)
    if header is None:
        advice = f"give the number of the line that names the columns: {both_forms('header', '1')}"
        raise TndpqError("data", f"{label} has no column names on line {line}", advice)
    require_width(len(header.cells), label)
    return header


def numbered_header(records: Sequence[Record], above: int, label: str) -> Record:
    """Return names for a file that has none, as if on line 0. Its rows start after the line `above`."""
    row = next((cells for line, cells in records if line > above and filled(cells)), None)
    if row is None:
        raise TndpqError("data", f"{label} is empty")
    require_width(len(row), label)
    return Record(0, [f"column{number}" for number in range(1, len(row) + 1)])


def fields_of(record: Record) -> str:
    return f"its fields are {' | '.join(record.cells)[:200]}"


def require_width(columns: int, label: str) -> None:
    if columns > limits.COLUMNS:
        message = f"{label} has more columns than the limit of {limits.COLUMNS:,}"
        raise TndpqError("limit", message, "save only the columns that you need")


def title_notes(records: Sequence[Record], header: Record, headings: int) -> list[Note]:
    titles = sum(1 for line, cells in records if line < header.line and filled(cells))
    notes: list[Note] = [SkippedTitles(header.line, titles)] if titles else []
    if more := sum(1 for line, cells in records if header.line < line <= headings and filled(cells)):
        notes.append(Remark(f"{counted(more, 'row')} of headings skipped, up to line {headings}"))
    return notes


def sample_columns(records: Sequence[Record], header: Record, headings: int) -> list[Sequence[str]]:
    width, above = len(header.cells), max(header.line, headings)
    rows = [cells[:width] for line, cells in records if line > above and len(cells) >= width]
    return list(zip(*(cells for cells in rows if cells != header.cells), strict=True))


def telling_names(header: Record, sample: Sequence[Sequence[str]]) -> set[str]:
    """Return the names that give away a repeated header: those that no ordinary row holds."""
    names = {name for name in map(folded_name, header.cells) if name and not readings(name)}
    held = (names.intersection(map(folded_name, cells)) for cells in zip(*sample, strict=True))
    return names.difference(*(in_row for in_row in held if not most_of(in_row, header)))


def most_of(names: Set[str], header: Record) -> bool:
    """Return whether these are most of the header's names, and more than one."""
    return len(names) > max(1, filled(header.cells) / 2)


def write_clean(
    records: Iterable[Record],
    header: Record,
    copy: Path,
    label: str,
    literal: bool,
    options: Options,
    names: set[str],
) -> list[Note]:
    """Write the rows below the header as strict CSV, and say what was left out.

    In a `literal` file no row is a repeated header or totals. A row of most of the `names` is an error.
    """
    width, repeats, tidying = len(header.cells), 0, not literal and len(header.cells) > 1
    second = folded_name(header.cells[1]) if tidying else None
    needed = max((place + 1 for place, name in enumerate(header.cells) if name.strip(BLANK)), default=0)
    last, blanks, extra, notes = Record(0, []), 0, 0, list[Note]()
    last_row, above, headings = options.totals, max(header.line, options.headings), list[list[str]]()
    with copy.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for record in records:
            line, cells = record
            if line <= above or not cells:
                if line > header.line and filled(cells):
                    headings.append(cells)
                continue
            if cells in headings:
                repeats += 1
                continue
            if len(cells) != width:
                if filled(cells[width:]) or (len(cells) < needed and filled(cells)):
                    raise _ragged(record, header, label)
                extra += len(cells) > width and bool(filled(cells))
                record = Record(line, cells := (cells + [""] * width)[:width])
            if tidying and cells[1].strip().casefold() == second and is_repeat(cells, header.cells):
                repeats += 1
            elif (
                tidying
                and (folded_name(cells[1]) in names or folded_name(cells[-1]) in names)
                and most_of(names.intersection(map(folded_name, cells)), header)
            ):
                raise _other_header(record, label)
            elif not cells[0].strip(BLANK) and not filled(cells):
                blanks += 1
            else:  # Each row is written when the next is seen, since the last may be totals.
                if last.cells:
                    writer.writerow(last.cells)
                if blanks:
                    writer.writerows(repeat([""] * width, blanks))
                last, blanks = record, 0
        file.flush()
        word = totals.label(last.cells) if tidying else None
        adds_up = bool(word) and _adds_up(last, copy)
        if last_row not in (None, "none") and not (adds_up and last_row == str(last.line)):
            message = f"line {last_row} of {label} is not a last row of totals that adds up"
            raise TndpqError("option", message, "leave out `totals`; to leave out other rows, use `where`")
        if adds_up and last_row != "none":
            notes.append(SkippedTotals(last.line))
        elif last.cells:
            writer.writerow(last.cells)
            if word:
                notes.append(CountedTotals(last.line, word, adds_up))
        writer.writerows(repeat([""] * width, blanks))
    if extra:
        notes.append(Remark(f"empty fields beyond the last column are dropped from {counted(extra, 'row')}"))
    return [*notes, Remark(f"{counted(repeats, 'repeat')} of the header skipped")] if repeats else notes


def _adds_up(last: Record, copy: Path) -> bool:
    csv.field_size_limit(max(csv.field_size_limit(), 6 * limits.ROW_BYTES))
    with copy.open(encoding="utf-8", newline="") as file:
        return totals.adds_up(last.cells, csv.reader(file))


def _other_header(record: Record, label: str) -> TndpqError:
    message = f"line {record.line} of {label} names the columns again, but not as the header does"
    advice = "if files were joined there, give them the same columns in the same order"
    return TndpqError("ambiguous-header", message, advice, notes=(fields_of(record),))


def _ragged(record: Record, header: Record, label: str) -> TndpqError:
    first = f"the header on line {header.line}" if header.line else "the first row"
    long = len(record.cells) > len(header.cells)
    fix = "put quotes around a value that holds the separator" if long else "complete or remove that row"
    return TndpqError(
        "ragged-row",
        f"line {record.line} of {label} has {counted(len(record.cells), 'field')}, "
        f"but {first} has {len(header.cells)}",
        f"{fix}; if the wrong separator or header line was taken, "
        "give --separator or --header, or `separator` or `header` on the data line",
        notes=(fields_of(record),),
    )
