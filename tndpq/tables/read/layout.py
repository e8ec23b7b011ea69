"""Rows of text as people lay them out: titles, the header, and a sample of what follows."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice, repeat
from operator import countOf
from typing import NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.notes import Note, Remark, SkippedTitles
from tndpq.tables.options import Options, both_forms
from tndpq.tables.read.cells import BLANK, readings
from tndpq.text import counted

SAMPLE_ROWS = 300


class Record(NamedTuple):
    line: int
    cells: list[str]


def filled(cells: Sequence[str]) -> int:
    """Return how many of the cells are not blank."""
    return len(cells) - countOf(map(str.strip, cells, repeat(BLANK)), "")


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
