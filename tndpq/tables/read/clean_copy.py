"""A strict CSV copy of a file that DuckDB cannot be given as it is."""

import csv
import hashlib
import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import eq
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.notes import CountedTotals, Note, Remark, SkippedTotals
from tndpq.tables.options import Options
from tndpq.tables.read import totals, totals_sums
from tndpq.tables.read.bad_cells import MARK, bad_cell
from tndpq.tables.read.cells import BLANK
from tndpq.tables.read.layout import Record, fields_of, filled, folded_name, most_of
from tndpq.text import counted

_NO_TEXT = {"csv": re.compile("[\0\ud800-\udfff]")} | dict.fromkeys(
    ("json", "jsonl"), re.compile("[\udc80-\udcff]")
)
"""What stands for bytes of no character. JSON may spell a NUL."""


def write_clean(
    records: Iterable[Record], header: Record, copy: Path, label: str, options: Options, names: set[str]
) -> list[Note]:
    """Write the rows below the header as strict CSV, and say what was left out.

    In JSON, or a file that we wrote, no row is a repeated header or totals.
    A row of most of the `names` is an error.
    """
    literal = options.escape or options.format in ("jsonl", "json")
    width, repeats, tidying = len(header.cells), 0, not literal and len(header.cells) > 1
    second = folded_name(header.cells[1]) if tidying else None
    needed = max((place + 1 for place, name in enumerate(header.cells) if name.strip(BLANK)), default=0)
    last, blanks, extra, notes = Record(0, []), 0, 0, list[Note]()
    last_row, above, headings = options.totals, max(header.line, options.headings), list[list[str]]()
    firsts: dict[int, tuple[str, int]] = {}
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
                last, blanks = readable(record, label, options, firsts), 0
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


def readable(record: Record, label: str, options: Options, firsts: dict[int, tuple[str, int]]) -> Record:
    """Return the record with a `bad_cell` for each that is not text, or that makes it too long to read.

    Equal cells stay equal, so that a repeated id still shows. `firsts` keeps each column's first.
    """
    line, cells = record
    whole = "".join(cells)
    if len(whole) > limits.ROW_BYTES // 8 and options.format == "csv":
        _require_one_row(record, str(options.separator), label)
    no_text = ("\0" in whole or not whole.isascii()) and _NO_TEXT.get(str(options.format))
    if no_text and no_text.search(whole):
        record = Record(line, cells := list(cells))
        for place, cell in enumerate(cells):
            if no_text.search(cell):
                fault = (
                    "holds a NUL byte, as no text does" if "\0" in cell else f"is not {options.encoding} text"
                )
                cells[place] = _bad(record, place, "encoding", f"{label} {fault}", firsts)
    if len(whole) > limits.ROW_BYTES // 8:
        sizes = [len(cell.encode(errors="backslashreplace")) + cell.count('"') + 3 for cell in cells]
        fault = f"{label} is longer than the limit of {limits.ROW_BYTES >> 20} MiB"
        record, excess = Record(line, cells := list(cells)), sum(sizes) - limits.ROW_BYTES
        for place in sorted(range(len(cells)), key=sizes.__getitem__, reverse=True):
            if excess >= 0:
                cells[place] = _bad(record, place, "limit", fault, firsts)
                excess += len(cells[place].encode()) + 3 - sizes[place]
    return record


def _require_one_row(record: Record, separator: str, label: str) -> None:
    """Refuse a cell beyond the limit whose lines could be rows, as between two stray quotes."""
    for cell in record.cells:
        ends = (
            max(cell.count("\n"), cell.count("\r"))
            if len(cell.encode(errors="replace")) > limits.ROW_BYTES
            else 0
        )
        if ends and 2 * cell.count(separator) >= ends * (len(record.cells) - 1):
            message = (
                f"line {record.line} of {label} has a quoted field that runs on over {counted(ends, 'line')}"
            )
            raise TndpqError("quotes", message, "close the quote where the field ends")


def _bad(record: Record, place: int, code: str, fault: str, firsts: dict[int, tuple[str, int]]) -> str:
    digest = hashlib.sha256(record.cells[place].encode(errors="surrogatepass")).hexdigest()[:16]
    first, line = firsts.setdefault(place, (digest, record.line))
    return bad_cell(code, f"{f'line {line}' if first == digest else 'some line'} of {fault}{MARK}{digest}")


def is_repeat(cells: Sequence[str], header: Sequence[str]) -> bool:
    return len(cells) == len(header) and all(map(eq, map(folded_name, cells), map(folded_name, header)))


def _adds_up(last: Record, copy: Path) -> bool:
    csv.field_size_limit(max(csv.field_size_limit(), 6 * limits.ROW_BYTES))
    with copy.open(encoding="utf-8", newline="") as file:
        return totals_sums.adds_up(last.cells, csv.reader(file))


def _other_header(record: Record, label: str) -> TndpqError:
    message = f"line {record.line} of {label} names the columns again, but not as the header does"
    advice = "if files were joined there, give them the same columns in the same order"
    return TndpqError("ambiguous-header", message, advice, notes=(fields_of(record),))


def _ragged(record: Record, header: Record, label: str) -> TndpqError:
    first = f"the header on line {header.line}" if header.line else "the first row"
    long = len(record.cells) > len(header.cells)
    fix = "put quotes around a value that holds the separator" if long else "complete or remove that row"
    if record.line == header.line + 1 and len(record.cells) == len(header.cells) + 1:
        fix += "; if each row starts with a row name, as R writes, give that column a heading"
    return TndpqError(
        "ragged-row",
        f"line {record.line} of {label} has {counted(len(record.cells), 'field')}, "
        f"but {first} has {len(header.cells)}",
        f"{fix}; if the wrong separator or header line was taken, "
        "give --separator or --header, or `separator` or `header` on the data line",
        notes=(fields_of(record),),
    )
