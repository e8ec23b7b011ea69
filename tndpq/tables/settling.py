"""Opens a file by its options. Only this module calls `guess`, and only for an option that is not given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.tables.engines.files import ConvertedFile, DelimitedFile, ParquetFile
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark
from tndpq.tables.options import TYPED, WORKBOOKS, Options, both_forms, require_applicable
from tndpq.tables.read.cells import DecimalMarks
from tndpq.tables.read.delimited import file_records
from tndpq.tables.read.layout import Record, first_records, header_at
from tndpq.tables.read.stored import Stored


def open_file(stored: Stored, options: Options, given: Mapping[str, str]) -> RawTable:
    pins: dict[str, str] = {}
    with stored.guarded():
        stored.unpack()
        kind = _format(stored, options, pins)
        if stored.parts and kind != "parquet":
            raise TndpqError("option", f"{stored.label} is a folder, which is read only as Parquet")
        require_applicable(given, kind, stored.label)
        opened = _open(stored, replace(options, format=kind), pins)
    opened.pins = pins
    if opened.pins.get("encoding") == "cp1252":
        advice = both_forms("encoding", "windows-1250")
        opened.notes.append(Remark(f"the text is read as Windows-1252; for another encoding, give {advice}"))
    return opened


def decimal_marks(opened: RawTable, options: Options) -> DecimalMarks:
    if options.decimal or options.escape:
        return DecimalMarks(options.decimal or ".", options.commas)
    from tndpq.tables.guess.marks import GuessedMarks

    return GuessedMarks(opened.sample, opened.separator)


def _open(stored: Stored, options: Options, pins: dict[str, str]) -> RawTable:
    """Each guess is added to `pins`."""
    if options.format == "parquet":
        return ParquetFile(stored)
    if options.format in TYPED:
        from tndpq.tables.engines.typed import open_typed

        return open_typed(stored, options.format)
    if options.format == "csv":
        encoding = options.encoding or _encoding(stored, pins)
        separator = options.separator or _separator(stored, encoding, options.header, pins)
        first = first_records(file_records(stored, encoding, separator, options.header), options.header)
        options = replace(options, encoding=encoding, separator=separator)
        return DelimitedFile(stored, options, first, _header(first, options.header, stored.label, pins))
    with working(f"reading {stored.name}"):
        if options.format in WORKBOOKS:
            from tndpq.tables.read.workbook import open_sheet

            chooser = "tndpq.tables.guess.sheet:guess_sheet"
            pins["sheet"], notes, records, formulas = open_sheet(stored, options.sheet, chooser)
        else:
            from tndpq.tables.read.objects import json_records

            notes, formulas = [], []
            records = json_records(
                stored, options.encoding or _encoding(stored, pins), options.format == "json"
            )
        first = first_records(records, options.header)
        header = (
            _header(first, options.header, stored.label, pins) if options.format in WORKBOOKS else first[0]
        )
        converted = ConvertedFile(stored, options, first, header, records)
    converted.notes[:0] = notes
    converted.uncalculated = {each.column: each.cell for each in formulas if each.line > header.line}
    return converted


def _format(stored: Stored, options: Options, pins: dict[str, str]) -> str:
    if options.format or options.separator:
        return options.format or "csv"
    from tndpq.tables.guess.format import guess_format

    kind = guess_format(stored)
    if kind != "csv":  # A separator says as much.
        pins["format"] = kind
    return kind


def _encoding(stored: Stored, pins: dict[str, str]) -> str:
    from tndpq.tables.guess.encoding import guess_encoding

    return pins.setdefault("encoding", guess_encoding(stored))


def _separator(stored: Stored, encoding: str, header: int | None, pins: dict[str, str]) -> str:
    from tndpq.tables.guess.separator import guess_separator

    separator = guess_separator(stored, encoding, header)
    pins["separator"] = "tab" if separator == "\t" else separator
    return separator


def _header(first: Sequence[Record], line: int | None, label: str, pins: dict[str, str]) -> Record:
    if line is None:
        from tndpq.tables.guess.header import guess_header

        if (header := guess_header(first)) is None:
            advice = "a table needs a line of column names, and then rows"
            raise TndpqError("data", f"{label} is empty", advice)
        line = header.line
        pins["header"] = str(line)
    return header_at(first, line, label)
