"""Which row names the columns."""

from collections import Counter
from collections.abc import Sequence

from tndpq.errors import TndpqError
from tndpq.prose import Prose
from tndpq.tables.guess.headings import further_headings, reads_as_data
from tndpq.tables.notes import Note, Remark
from tndpq.tables.options import Options, both_forms
from tndpq.tables.read.cells import all_numbers, readings
from tndpq.tables.read.clean_copy import is_repeat
from tndpq.tables.read.layout import Record, fields_of, filled, folded_name, header_at

_MOST_TITLES = 20


def usual_width(records: Sequence[Record]) -> int:
    widths = Counter(len(cells) for _, cells in records if filled(cells))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def guess_header(records: Sequence[Record]) -> Record | None:
    """Return the first row that is neither empty nor a title."""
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
        reach = 0 if line + 1 in starts else 1
    # A title with commas in it has as many cells as a header. What lies below tells them apart.
    for place in range(first + 1, min(first + 1 + reach, len(rows))):
        row = rows[place].cells
        if is_repeat(row, cells):
            break
        if filled(row) >= max(2, width - 1) and _names_columns(rows, place, width):
            return rows[place]
        if filled(row) == width and not _marked(row):
            break
    return rows[first]


def _marked(cells: Sequence[str]) -> bool:
    """Return whether the row starts with a comment, or with a label such as `Exported:`."""
    return cells[0].lstrip().startswith("#") or cells[0].rstrip().endswith(":")


def _first_full(rows: Sequence[Record], width: int, starts: set[int]) -> int:
    """Return the index of the first row that has enough cells to be the header."""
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
    """Return whether a row has words that occur nowhere below it, over numbers or few values."""
    if place + 1 >= len(rows) or len(cells := rows[place].cells) != width:
        return False
    below = [row.cells for row in rows[place + 1 :] if len(row.cells) == width]
    telling = 0
    above = {
        folded_name(cell) for row in rows[:place] if filled(row.cells) >= width - 1 for cell in row.cells
    }
    if above >= set(map(folded_name, cells)):
        return False
    for cell, column in zip(cells, zip(*below, strict=True), strict=False):
        if name := cell.strip().casefold():
            texts = {text.strip().casefold() for text in column}
            if name in texts or all_numbers([name]):
                return False
            telling += any(texts) and (all_numbers(texts) or 3 * len(texts) <= len(column))
    return telling > 0


def checked_header(
    first: Sequence[Record], options: Options, label: str, pins: dict[str, str]
) -> tuple[Record, list[Note]]:
    """Return the row of names, and notes on it. One that is only guessed must be beyond doubt."""
    record = header_at(first, options.header, label) if options.header else guess_header(first)
    if record is None:
        raise TndpqError("data", f"{label} is empty", "a table needs a line of column names, and then rows")
    header, guessed = header_at(first, record.line, label), options.header is None
    if guessed:
        pins["header"] = str(header.line)
    as_it_is = both_forms("header", str(header.line))
    if guessed and options.strict and reads_as_data(first, header):
        none = both_forms("header", "0" if header.line == 1 else f"0-{header.line - 1}")
        message = f"{label} seems to have no header: line {header.line} reads like the rows below it"
        advice = f"to count it as a row, give {none}. If it does name the columns, give {as_it_is}"
        raise TndpqError("ambiguous-header", message, advice, notes=(fields_of(header),))
    if not (more := further_headings(first, header)):
        return header, []
    message = f"line {more[0].line} of {label} reads like a second row of headings"
    advice = f"to skip it, give {both_forms('header', f'{header.line}-{more[-1].line}')}"
    if guessed and options.strict:
        advice += f". To count it as a row, give {as_it_is}"
        raise TndpqError("ambiguous-header", message, advice, notes=(fields_of(more[0]),))
    lay = f"line {more[0].line} reads like a second row of headings, but is counted"
    return header, [Remark(Prose(f"{message}, but is counted; {advice}", lay))]
