"""Delimited text: its lines and its records."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, count, islice

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.options import Options, both_forms
from tndpq.tables.read.layout import Record
from tndpq.tables.read.stored import Stored

NAME_ENCODING = f"save it as UTF-8, or name its encoding: {both_forms('encoding', 'windows-1250')}"


def lines(stored: Stored, encoding: str, longest: int | None = None) -> Iterator[str]:
    """Yield the file's lines, with their ends, whichever those are."""
    longest = longest or limits.ROW_BYTES
    with stored.content.open(encoding=encoding, errors="surrogateescape", newline="") as file:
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
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                fault = "holds a NUL byte, as no text does" if "\0" in line else f"is not {encoding} text"
                raise TndpqError("encoding", f"line {number} of {stored.label} {fault}", NAME_ENCODING)
            yield line.removeprefix("\ufeff") if number == 1 else line


def records(text: Iterator[str], separator: str, label: str) -> Iterator[Record]:
    """Yield the records of strict CSV, allowing only spaces around a quoted field."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    mark, start = re.escape(separator), 1
    padded = re.compile(rf'((?:^|{mark}) *+"(?:[^"]|"")*+") *(?={mark}|[\r\n]|$)')

    def unpadded() -> Iterator[str]:
        for number, line in enumerate(text, 1):
            yield padded.sub(r"\1", line) if number == start and '" ' in line and separator != " " else line

    reader = csv.reader(unpadded(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield Record(start, cells)
            start = reader.line_num + 1
    except csv.Error:
        advice = (
            'close the quote, and write a quote inside a field twice: "5"" nail"; '
            f"if the separator is the wrong one, give {both_forms('separator', ';')}"
        )
        if start == 1:
            advice += f"; if this line is a title, give {both_forms('header', '2')}"
        message = f"line {start} of {label} has a quoted field that is not closed where the field ends"
        raise TndpqError("quotes", message, advice) from None


def file_records(stored: Stored, options: Options, header: int | None) -> Iterator[Record]:
    """Yield every record of a file but Excel's `sep=;`."""
    text = lines(stored, str(options.encoding))
    if header:  # A title need not be well-formed CSV.
        text = chain((line.replace('"', "") for line in islice(text, header - 1)), text)
    for record in records(text, str(options.separator), stored.label):
        hint = record.line == 1 and record.cells and re.fullmatch("sep=.?", record.cells[0], re.IGNORECASE)
        if not hint or header == 1:
            yield record
