"""Delimited text: its encoding, its separator and its records."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.options import both_forms
from tndpq.tables.read.cells import readings
from tndpq.tables.read.layout import SAMPLE_ROWS, Record, filled, guess_header, usual_width
from tndpq.tables.read.stored import CHUNK, Stored

_MARKED = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NAME_ENCODING = f"save it as UTF-8, or name its encoding: {both_forms('encoding', 'windows-1250')}"


def guess_encoding(stored: Stored, whole: bool) -> str:
    """By the byte-order mark, else UTF-8, else Windows-1252 if no part of the file is UTF-8."""
    start = stored.start(4096)
    for mark, encoding in _MARKED:
        if start.startswith(mark):
            return encoding
    if start.count(0) * 4 > len(start):
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    decoder, invalid, valid = codecs.getincrementaldecoder("utf-8")("surrogateescape"), False, False
    with stored.content.open("rb") as file:
        while True:
            chunk = file.read(CHUNK)
            if not (text := decoder.decode(chunk, not chunk)).isascii():
                invalid = invalid or bool(re.search("[\udc80-\udcff]", text))
                valid = valid or bool(re.search("[^\0-\x7f\udc80-\udcff]", text))
            if not chunk or not whole:
                return "cp1252" if invalid and not valid else "utf-8"


def lines(stored: Stored, encoding: str) -> Iterator[str]:
    """The file's lines, with their ends, whichever those are."""
    with stored.content.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        number = 0
        while line := _next_line(file, stored, encoding):
            number += 1
            if len(line) > limits.ROW_BYTES:
                most = f"{limits.ROW_BYTES >> 20} MiB"
                raise TndpqError(
                    "limit", f"line {number} of {stored.label} is longer than the limit of {most}"
                )
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                fault = "holds a NUL byte, as no text does" if "\0" in line else f"is not {encoding} text"
                raise TndpqError("encoding", f"line {number} of {stored.label} {fault}", _NAME_ENCODING)
            yield line.removeprefix("\ufeff") if number == 1 else line


def _next_line(file: TextIO, stored: Stored, encoding: str) -> str:
    try:
        return file.readline(limits.ROW_BYTES + 1)
    except UnicodeError:
        raise TndpqError("encoding", f"{stored.label} is not {encoding} text", _NAME_ENCODING) from None


def records(text: Iterator[str], separator: str, label: str) -> Iterator[Record]:
    """Strict CSV, but for spaces around a quoted field."""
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
        raise TndpqError(
            "quotes",
            f"line {start} of {label} has a quoted field that is not closed where the field ends",
            'close the quote, and write a quote inside a field twice: "5"" nail"; '
            f"if the separator is the wrong one, give {both_forms('separator', ';')}"
            + f"; if this line is a title, give {both_forms('header', '2')}"
            * (start == 1),
        ) from None


def guess_separator(stored: Stored, encoding: str, header: int | None) -> str:
    """The one that splits the first rows most like a table. Excel's `sep=;` line settles it."""
    start = io.StringIO(newline="")
    for line in islice(lines(stored, encoding), (header or 1) - 1, (header or 1) + SAMPLE_ROWS):
        if start.write(line) and start.tell() > 2 * limits.ROW_BYTES:
            break
    text = start.getvalue()
    if hint := re.match(r'"?sep=([,;\t|:])', text, re.IGNORECASE):
        return hint[1]
    scores = {mark: score for mark in ",;\t|" if mark in text and (score := _score(text, mark))}
    best = [mark for mark, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        names = ["tab" if mark == "\t" else mark for mark in best]
        message = f"{stored.label} splits into columns equally well at `{names[0]}` and at `{names[1]}`"
        raise TndpqError("ambiguous-separator", message, f"choose one: {both_forms('separator', names[1])}")
    return best[0] if best else ";" if re.search("[0-9],[0-9]", text) and ";" not in text else ","


def _score(text: str, separator: str) -> tuple[float, ...] | None:
    rows: list[Record] = []
    try:
        rows.extend(records(io.StringIO(text, newline=""), separator, ""))
        clean = True
    except TndpqError:
        clean = False  # Or the sample ends within a field: then that is so for the right separator alone.
    header = guess_header(rows)
    if header is None or len(header.cells) < 2:
        return None
    body = [cells for line, cells in rows if line > header.line and filled(cells)]
    if header.line > rows[0].line and all(readings(cell) for cell in header.cells):
        return None
    width = usual_width(rows)
    even = sum(len(cells) == width for cells in body) / max(len(body), 1) if width > 1 else 0
    named = not any(readings(cell) for cell in header.cells)
    decimals = separator == "," and not any(re.search("[^0-9],|,[^0-9]", ",".join(cells)) for cells in body)
    covered = len(body) + 1 >= sum(1 for _, cells in rows if filled(cells))
    return even > 0.5, clean or len(rows) > 20, covered and even == 1, named, even, not decimals, width
