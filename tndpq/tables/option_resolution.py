"""Opens a file by its options. Only this module calls `guess`, and only for an option that is not given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.prose import Prose, filled, prose
from tndpq.tables.engines.files import TextFile
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Note, Remark
from tndpq.tables.options import DATABASES, TYPED, WORKBOOKS, Options, both_forms, require_applicable
from tndpq.tables.read.cells import DecimalMarks
from tndpq.tables.read.delimited import file_records
from tndpq.tables.read.layout import Record, first_records, header_at, numbered_header
from tndpq.tables.read.stored import Stored


def open_file(stored: Stored, options: Options, given: Mapping[str, str], pinned: bool) -> RawTable:
    """Open a file, guessing the options that are not given.

    One that is `pinned` by its hash was looked over when the proof was made.
    """
    pins: dict[str, str] = {}
    with stored.guarded():
        stored.unpack()
        opened = _open(stored, _with_guesses(stored, options, given, pins), pins, pinned)
    opened.pins, opened.in_utc = pins | opened.pins, options.in_utc
    if opened.pins.get("encoding") == "cp1252":
        advice = Prose(f"; for another encoding, give {both_forms('encoding', 'windows-1250')}", "")
        opened.notes.append(Remark(prose("the text is read as Windows-1252", advice)))
    return opened


def decimal_marks(opened: RawTable, options: Options) -> DecimalMarks:
    if options.decimal or options.escape:
        return DecimalMarks(options.decimal or ".", options.commas)
    from tndpq.tables.guess.marks import GuessedMarks

    return GuessedMarks(opened.sample, opened.separator)


def _with_guesses(
    stored: Stored, options: Options, given: Mapping[str, str], pins: dict[str, str]
) -> Options:
    """Return the options with the file's format, encoding and separator, and add each guess to `pins`."""
    kind, encoding, separator = options.format or "csv", options.encoding, options.separator
    if not (options.format or separator):
        from tndpq.tables.guess.format import guess_format

        if (kind := guess_format(stored)) != "csv":  # A separator says as much.
            pins["format"] = kind
    if stored.parts and kind != "parquet":
        raise TndpqError("option", f"{stored.label} is a folder, which is read only as Parquet")
    require_applicable(given, kind, stored.label)
    if not encoding and kind in ("csv", "json", "jsonl"):
        from tndpq.tables.guess.encoding import guess_encoding

        pins["encoding"] = encoding = guess_encoding(stored)
    if not separator and kind == "csv":
        from tndpq.tables.guess.separator import guess_separator

        separator = guess_separator(stored, str(encoding), options.header)
        pins["separator"] = "tab" if separator == "\t" else separator
    return replace(options, format=kind, encoding=encoding, separator=separator)


def _open(stored: Stored, options: Options, pins: dict[str, str], pinned: bool) -> RawTable:
    """Open a file of a known format, and add each guess to `pins`."""
    if options.format == "parquet":
        from tndpq.tables.engines.parquet import ParquetFile

        return ParquetFile(stored)
    if options.format in DATABASES:
        from tndpq.tables.engines.databases.opening import open_database_file

        return open_database_file(stored, options.format, options.query, pinned)
    if options.format in TYPED:
        from tndpq.tables.engines.typed import open_typed

        return open_typed(stored, options.format, options.encoding)
    if options.format == "csv":
        first = first_records(file_records(stored, options, options.header), options)
        header, notes = _header(first, options, stored.label, pins, pinned)
        opened = TextFile(stored, options, first, header)
        opened.notes += notes
        return opened
    with working(f"reading {stored.name}"):
        if options.format in WORKBOOKS:
            return _open_sheet(stored, options, pins, pinned)
        from tndpq.tables.read.objects import json_records

        records = json_records(stored, str(options.encoding), options.format == "json")
        first = first_records(records, options)
        return TextFile(stored, options, first, first[0], chain(first, records))


def _open_sheet(stored: Stored, options: Options, pins: dict[str, str], pinned: bool) -> RawTable:
    from tndpq.tables.engines.sheets import sheet_table
    from tndpq.tables.read.workbook import open_sheet

    sheet = open_sheet(stored, options.sheet, "tndpq.tables.guess.sheet:guess_sheet")
    pins["sheet"], first = sheet.name, first_records(sheet.records, options)
    header, notes = _header(first, options, stored.label, pins, pinned)
    sheet.notes.extend(notes)
    return sheet_table(stored, options, sheet, first, header)


def _header(
    first: Sequence[Record], options: Options, label: str, pins: dict[str, str], pinned: bool
) -> tuple[Record, list[Note]]:
    """Return the row of names, and notes on it."""
    if options.header == 0:
        header = numbered_header(first, options.headings, label)
        return header, [Remark(filled("the columns are named `column1` to `{last}`", last=header.cells[-1]))]
    if options.header and (pinned or options.escape or options.headings):
        return header_at(first, options.header, label), []
    from tndpq.tables.guess.header import checked_header

    return checked_header(first, options, label, pins)
