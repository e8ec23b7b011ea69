"""Delimited text: its lines and its records."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, count, islice

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.options import Options, both_forms
from tndpq.tables.read.bad_cells import NAME_ENCODING
from tndpq.tables.read.layout import Record
from tndpq.tables.read.stored import Stored

_ZEROED = "\0" * 512
"""A lost sector, which may have held several rows."""


def lines(stored: Stored, encoding: str, longest: int = limits.LINE_BYTES) -> Iterator[str]:
    """Yield the file's lines, with their ends, whichever those are. Bytes of no character are surrogates."""
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with stored.content.open(encoding=encoding, errors=errors, newline="") as file:
        for number in count(1):
            try:
                line = file.readline(longest + 1)
            except UnicodeError:
                message = f"{stored.label} is not {encoding} text"
                raise TndpqError("encoding", message, NAME_ENCODING) from None
            if not line:
                return
            if len(line) > longest:
                most = f"{longest >> 20} MiB"
                message = f"line {number} of {stored.label} is longer than the limit of {most}"
                raise TndpqError("limit", message)
            if "\0" in line and (number == 1 or _ZEROED in line):
                message = f"line {number} of {stored.label} holds a NUL byte, as no text does"
                raise TndpqError("encoding", message, NAME_ENCODING)
            yield line.removeprefix("\ufeff") if number == 1 else line


def records(text: Iterator[str], separator: str, label: str) -> Iterator[Record]:
    """Yield the records of strict CSV, allowing only spaces around a quoted field.

    If the first record with a backslash before a quote is not strict CSV, backslashes escape quotes.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    mark, start, held = re.escape(separator), 1, list[str]()
    padded = re.compile(rf'((?:^|{mark}) *+"(?:[^"]|"")*+") *(?={mark}|[\r\n]|$)')

    def unpadded(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield padded.sub(r"\1", line) if '" ' in line and len(held) == 1 and separator != " " else line

    def parsed(lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(unpadded(lines), delimiter=separator, skipinitialspace=True, strict=True)

    def strict_or_escaped() -> Iterator[list[str]]:
        settled, width = False, 0
        try:
            for cells in parsed(text):
                if not settled and '\\"' in (written := "".join(held)):
                    if 0 < width < len(cells) and '"' in padded.sub("", written):  # Else it is only ragged.
                        raise csv.Error
                    settled = True
                width = len(cells) or width
                yield cells
        except csv.Error:
            if settled or '\\"' not in "".join(held):
                raise
            again, held[:] = chain(held[:], text), []
            yield from parsed(re.sub(r'(\\\\)|\\(")', r"\1\2\2", line) for line in again)

    try:
        for cells in strict_or_escaped():
            yield Record(start, cells)
            start += len(held)
            held.clear()
    except csv.Error:
        advice = (
            'close the quote, and write a quote inside a field twice: "5"" nail"; '
            f"if the separator is the wrong one, give {both_forms('separator', ';')}"
        )
        if start == 1:
            advice += f"; if this line is a title, give {both_forms('header', '2')}"
        message = f"line {start} of {label} has a quoted field that is not closed where the field ends"
        raise TndpqError("quotes", message, advice) from None


def with_row_names(text: Iterator[str], separator: str) -> Iterator[str]:
    """Return the lines, with an empty heading for any row names that have none."""
    if (first := list(islice(text, 3))) and first[0].startswith('"'):
        from tndpq.tables.read.row_names import has_row_names

        if has_row_names(first[0], first[1:], separator):
            first[0] = f'""{separator}{first[0]}'
    return chain(first, text)


def file_records(stored: Stored, options: Options, header: int | None) -> Iterator[Record]:
    """Yield every record of a file but Excel's `sep=;`."""
    text = lines(stored, str(options.encoding))
    if header is None or header == 1:
        text = with_row_names(text, str(options.separator))
    elif header:  # A title need not be well-formed CSV.
        text = chain((line.replace('"', "") for line in islice(text, header - 1)), text)
    for record in records(text, str(options.separator), stored.label):
        hint = record.line == 1 and record.cells and re.fullmatch("sep=.?", record.cells[0], re.IGNORECASE)
        if not hint or header == 1:
            yield record
