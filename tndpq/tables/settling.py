"""Opens a file by its options. Only this module calls `guess`, and only for an option that is not given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.tables.engines.files import ConvertedFile, DelimitedFile, ParquetFile
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark
from tndpq.tables.options import Options, both_forms, require_applicable
from tndpq.tables.read.cells import DecimalMarks
from tndpq.tables.read.delimited import file_records
from tndpq.tables.read.layout import Record, first_records, header_at
from tndpq.tables.read.stored import Stored


def open_file(stored: Stored, options: Options, given: Mapping[str, str]) -> RawTable:
    with stored.guarded():
        stored.unpack()
        opener = _Opener(stored, options)
        opened = opener.open(given)
    opened.pins = opener.pins
    if opened.pins.get("encoding") == "cp1252":
        advice = both_forms("encoding", "windows-1250")
        opened.notes.append(Remark(f"the text is read as Windows-1252; for another encoding, give {advice}"))
    return opened


def decimal_marks(opened: RawTable, options: Options) -> DecimalMarks:
    if options.decimal or options.escape:
        return DecimalMarks(options.decimal or ".", options.commas)
    from tndpq.tables.guess.marks import GuessedMarks

    return GuessedMarks(opened.sample, opened.separator)


class _Opener:
    def __init__(self, stored: Stored, options: Options) -> None:
        self.stored, self.options = stored, options
        self.pins: dict[str, str] = {}

    def open(self, given: Mapping[str, str]) -> RawTable:
        stored, kind = self.stored, self._format()
        require_applicable(given, kind, stored.label)
        options = replace(self.options, format=kind)
        if kind == "parquet":
            return ParquetFile(stored)
        if kind == "csv":
            encoding = self._encoding()
            separator = self._separator(encoding)
            first = first_records(file_records(stored, encoding, separator, options.header), options.header)
            options = replace(options, encoding=encoding, separator=separator)
            return DelimitedFile(stored, options, first, self._header(first))
        with working(f"reading {stored.name}"):
            if kind == "xlsx":
                from tndpq.tables.read.workbook import open_sheet

                chooser = "tndpq.tables.guess.sheet:guess_sheet"
                self.pins["sheet"], notes, records = open_sheet(stored, options.sheet, chooser)
            else:
                from tndpq.tables.read.jsonlines import json_records

                notes, records = [], json_records(stored, self._encoding())
            first = first_records(records, options.header)
            header = self._header(first) if kind == "xlsx" else first[0]
            converted = ConvertedFile(stored, options, first, header, records)
        converted.notes[:0] = notes
        return converted

    def _format(self) -> str:
        if self.options.format or self.options.separator:
            return self.options.format or "csv"
        from tndpq.tables.guess.format import guess_format

        kind = guess_format(self.stored)
        if kind != "csv":  # A separator says as much.
            self.pins["format"] = kind
        return kind

    def _encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        from tndpq.tables.guess.encoding import guess_encoding

        return self.pins.setdefault("encoding", guess_encoding(self.stored))

    def _separator(self, encoding: str) -> str:
        if self.options.separator:
            return self.options.separator
        from tndpq.tables.guess.separator import guess_separator

        separator = guess_separator(self.stored, encoding, self.options.header)
        self.pins["separator"] = "tab" if separator == "\t" else separator
        return separator

    def _header(self, first: Sequence[Record]) -> Record:
        line, label = self.options.header, self.stored.label
        if line is None:
            from tndpq.tables.guess.header import guess_header

            if (header := guess_header(first)) is None:
                advice = "a table needs a line of column names, and then rows"
                raise TndpqError("data", f"{label} is empty", advice)
            line = header.line
            self.pins["header"] = str(line)
        return header_at(first, line, label)
