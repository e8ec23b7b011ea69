"""A file of any format as a source. DuckDB reads it directly where it can, and else a clean copy."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from math import prod
from pathlib import Path
from typing import Any, TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.tables.engines.duck import Duck, Unreadable
from tndpq.tables.engines.raw import BLANK, Grouped, Query, RawTable
from tndpq.tables.engines.sql import literal
from tndpq.tables.notes import (
    Remark,
)
from tndpq.tables.options import Options, both_forms, require_applicable
from tndpq.tables.read import delimited, layout, totals
from tndpq.tables.read.cells import unescape
from tndpq.tables.read.layout import SAMPLE_ROWS, Record
from tndpq.tables.read.stored import Stored

T = TypeVar("T")

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF-": "a PDF document",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "an Arrow or Feather file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}


def open_file(stored: Stored, options: Options, given: Mapping[str, str]) -> RawTable:
    with stored.guarded():
        stored.unpack()
        kind = options.format or ("csv" if options.separator else _guess_format(stored))
        require_applicable(given, kind, stored.label)
        if kind == "parquet":
            return ParquetFile(stored)
        if kind == "csv":
            return DelimitedFile(stored, options)
        return ConvertedFile(stored, options, kind)


def _guess_format(stored: Stored) -> str:
    start = stored.start(4096)
    if re.match(b"PAR1[\0-\x08\x0e-\x1f]", start):
        return "parquet"
    if start.startswith(b"PK\x03\x04"):
        return "xlsx"
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise TndpqError(
                "data", f"{stored.label} is {what}", "save it as CSV, Parquet, JSON Lines or xlsx"
            )
    plain = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return "jsonl" if re.match(rb'\s*(\[\s*)?\{\s*["}]', plain) else "csv"


class _File(RawTable):
    """Whatever is read from the file is given out only if the file is still the one that was hashed."""

    def __init__(self, stored: Stored) -> None:
        self._stored, self.name, self.path, self.notes = stored, stored.name, stored.path, []

    @property
    def sha256(self) -> str:
        return self._stored.sha256

    @cached_property
    def _duck(self) -> Duck:
        return self._connect()

    @abstractmethod
    def _connect(self) -> Duck: ...

    def group(self, query: Query) -> Grouped:
        parsed = [key for key in (*query.keys, query.weight) if key and (key.cuts or key is query.weight)]
        repetitive = (
            bool(parsed and self.sample) and prod(len(set(self.sample[k.column])) for k in parsed) < 100
        )
        return self._ask(lambda duck: duck.group(query, repetitive))

    def empty_rows(self) -> int:
        return self._ask(Duck.empty_rows)

    def texts(self, columns: Sequence[int]) -> list[list[str]]:
        return self._ask(lambda duck: duck.texts(columns))

    def _ask(self, question: Callable[[Duck], T]) -> T:
        with self._reading():
            return question(self._duck)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        label = self._stored.label
        try:
            with working(f"counting {self.name}"), self._stored.guarded():
                yield
        except Unreadable as problem:
            self._stored.require_unchanged()
            raise TndpqError("data", f"cannot read {label}: {problem}", "is it damaged or cut off?") from None
        except MemoryError:
            raise TndpqError("limit", f"reading {label} takes too much memory", "use fewer columns") from None
        except TndpqError:
            self._stored.require_unchanged()
            raise
        self._stored.require_unchanged()

    def _text(self, file: Path, separator: str = ",", skip: int = 0) -> Duck:
        duck = Duck(self._stored, file)
        duck.types = ["VARCHAR"] * len(self.header)
        columns = ", ".join(f"'c{n}': 'VARCHAR'" for n in range(len(self.header)))
        duck.relation = (
            f"read_csv({duck.file}, columns = {{{columns}}}, auto_detect = false, header = false, "
            f"skip = {skip}, delim = {literal(separator)}, quote = '\"', escape = '\"', comment = '', "
            "strict_mode = true, compression = 'none', hive_partitioning = false, "
            f"max_line_size = {limits.ROW_BYTES})"
        )
        return duck


class ParquetFile(_File):
    def __init__(self, stored: Stored) -> None:
        super().__init__(stored)
        self._ask(lambda duck: None)

    def _connect(self) -> Duck:
        duck = Duck(self._stored, self._stored.content)
        scan = f"read_parquet({duck.file}, hive_partitioning = false)"
        duck.types = [kind for _, kind, *_ in duck.run(f"DESCRIBE FROM {scan}")]
        layout.require_width(len(duck.types), self._stored.label)
        # DuckDB renames columns that differ only in case, so the names come from the file's own schema.
        self.header, nested = [], 0
        for name, children in duck.run(f"SELECT name, num_children FROM parquet_schema({duck.file})")[1:]:
            if not nested:
                self.header.append(name)
            nested += (children or 0) - bool(nested)
        duck.relation = f"{scan} AS t({', '.join(f'c{n}' for n in range(len(duck.types)))})"
        return duck

    def native(self, column: int) -> Any:
        return self._ask(lambda duck: duck.native(column))


class DelimitedFile(_File):
    def __init__(self, stored: Stored, options: Options) -> None:
        super().__init__(stored)
        self._options = options
        self._encoding = options.encoding or delimited.guess_encoding(stored, whole=False)
        if not options.encoding and self._encoding == "cp1252":
            self._encoding = delimited.guess_encoding(stored, whole=True)
        self.separator = options.separator or delimited.guess_separator(
            stored, self._encoding, options.header
        )
        first = first_records(self._records(), options.header)
        self._header = layout.find_header(first, 1 if options.escape else options.header, stored.label)
        self.header = [unescape(name) if options.escape else name.strip() for name in self._header.cells]
        self.sample = layout.sample_columns(first, self._header)
        self.notes += layout.title_notes(first, self._header)
        # DuckDB skips lines by rules of its own, so it is given only a header that is the plain first line.
        plain = self._header.line == 1 and not any(
            "\n" in cell or "\r" in cell for cell in self._header.cells
        )
        self._direct = plain and self._encoding == "utf-8" and self.separator != " " and len(self.header) > 1
        if self._direct and not options.escape:
            last = stored.end(4096).decode(errors="replace").rstrip(f'{BLANK}"{self.separator}').splitlines()
            cells = last[-1].replace('"', "").split(self.separator) if last else []
            self._direct = not totals.label(cells)
        self._note_encoding()

    def _note_encoding(self) -> None:
        if self._encoding == "cp1252" and not self._options.encoding:
            advice = both_forms("encoding", "windows-1250")
            self.notes.append(
                Remark(f"the text is read as Windows-1252; for another encoding, give {advice}")
            )

    def _records(self) -> Iterator[Record]:
        text = delimited.lines(self._stored, self._encoding)
        if self._options.header:  # A title need not be well-formed CSV.
            text = chain((line.replace('"', "") for line in islice(text, self._options.header - 1)), text)
        for record in delimited.records(text, self.separator, self._stored.label):
            hint = (
                record.line == 1 and record.cells and re.fullmatch("sep=.?", record.cells[0], re.IGNORECASE)
            )
            if not hint or self._options.header == 1:
                yield record

    def _connect(self) -> Duck:
        if self._direct:
            return self._text(self._stored.content, self.separator, skip=1)
        if self._encoding == "utf-8" and not self._options.encoding:
            self._encoding = delimited.guess_encoding(self._stored, whole=True)
            self._note_encoding()
        copy = self._stored.folder / "clean"
        self.notes += layout.write_clean(
            self._records(), self._header, copy, self._stored.label, self._options.escape
        )
        return self._text(copy)

    def _ask(self, question: Callable[[Duck], T]) -> T:
        with self._reading():
            if self._direct:
                try:
                    return question(self._duck)
                except Unreadable:
                    self._use_copy()
            return question(self._duck)

    def _use_copy(self) -> None:
        self._direct = False
        vars(self).pop("_duck", None)

    def group(self, query: Query) -> Grouped:
        grouped = super().group(query)
        columns = [key.column for key in (*query.keys, query.weight) if key]
        if self._direct and self._irregular(columns, grouped.texts):
            self._use_copy()
            return super().group(query)
        return grouped

    def texts(self, columns: Sequence[int]) -> list[list[str]]:
        texts = super().texts(columns)
        if self._direct and self._irregular(columns, texts):
            self._use_copy()
            return super().texts(columns)
        return texts

    def _irregular(self, columns: Sequence[int], texts: list[list[str]]) -> bool:
        """Whether DuckDB may have passed a repeated header, a padded quote or binary data as values."""
        distinct = [dict.fromkeys(cells) for cells in texts]
        if all(
            any(layout.plain_name(text) == name for text in cells)
            for name, cells in zip((self.header[n].casefold() for n in columns), distinct, strict=True)
        ):
            return not self._options.escape
        marked = (text for cells in distinct for text in cells if '"' in text or "\0" in text)
        return any("\0" in text or text.lstrip(" \ufeff").startswith('"') for text in marked)


class ConvertedFile(_File):
    """A workbook's sheet, or JSON Lines."""

    def __init__(self, stored: Stored, options: Options, kind: str) -> None:
        super().__init__(stored)
        self._copy = stored.folder / "clean"
        with working(f"reading {self.name}"):
            if kind == "xlsx":
                from tndpq.tables.read.workbook import sheet_records

                records = sheet_records(stored, options.sheet, self.notes)
                first = first_records(records, options.header)
                header = layout.find_header(first, options.header, stored.label)
                self.notes += layout.title_notes(first, header)
            else:
                from tndpq.tables.read.jsonlines import json_records

                records = json_records(stored, options.encoding)
                first = first_records(records, None)
                header = first[0]
            self.header = [name.strip() for name in header.cells]
            self.sample = layout.sample_columns(first, header)
            rows = (record for part in (first, records) for record in part)
            self.notes += layout.write_clean(rows, header, self._copy, stored.label, kind == "jsonl")

    def _connect(self) -> Duck:
        return self._text(self._copy)


def first_records(records: Iterator[Record], header: int | None) -> list[Record]:
    first, size = [], 0
    for record in islice(records, SAMPLE_ROWS + (header or 0)):
        first.append(record)
        size += sum(map(len, record.cells)) + len(record.cells)
        if size > 2 * limits.ROW_BYTES and record.line >= (header or 0):
            break
    return first
