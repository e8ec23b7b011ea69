"""Text files and workbooks as sources. DuckDB reads one directly where it can, and else a clean copy."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from math import prod
from pathlib import Path
from typing import TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.progress import working
from tndpq.tables.engines.duck import Duck, Unreadable
from tndpq.tables.engines.raw import Grouped, Key, Query, RawColumn, RawTable, SampledRows
from tndpq.tables.engines.sql import literal
from tndpq.tables.options import Options
from tndpq.tables.read import delimited, layout, totals
from tndpq.tables.read.cells import BLANK, unescape
from tndpq.tables.read.layout import Record
from tndpq.tables.read.stored import Stored

T = TypeVar("T")


class FileTable(RawTable):
    """A file that DuckDB reads. What is read is given out only if it is still the file that was hashed."""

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
        parsed = [key for key in query.asked if key.cuts or key is query.weight]
        sampled = bool(parsed and self.sample)
        repetitive = sampled and prod(len(set(self.sample[key.column])) for key in parsed) < 100
        return self._ask(lambda duck: duck.group(query, repetitive))

    def empty_rows(self) -> int:
        return self._ask(Duck.empty_rows)

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        from tndpq.tables.engines.duck_rows import arrays

        return self._ask(lambda duck: arrays(duck, keys, most))

    def variety(self, column: int) -> tuple[int, int]:
        return self._ask(lambda duck: duck.variety(column))

    def sampled_rows(self, most: int) -> SampledRows:
        return self._ask(lambda duck: duck.sampled_rows(most))

    def first_variety(self, column: int, rows: int) -> int:
        if self.is_short and self.sample:
            return len(set(self.sample[column][:rows]))
        return self._ask(lambda duck: duck.first_variety(column, rows))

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
            # With no null among the cells, DuckDB refuses extra empty fields, and does not drop them.
            "nullstr = repeat(chr(1), 77), "
            "strict_mode = true, compression = 'none', hive_partitioning = false, "
            f"max_line_size = {limits.ROW_BYTES})"
        )
        return duck


class _TextFile(FileTable):
    def __init__(self, stored: Stored, options: Options, first: list[Record], header: Record) -> None:
        super().__init__(stored)
        self._options, self._header = options, header
        self.header = [unescape(name) if options.escape else name.strip() for name in header.cells]
        self.sample = layout.sample_columns(first, header, options.headings)
        self.is_short = len(first) < layout.SAMPLE_ROWS
        self.notes += layout.title_notes(first, header, options.headings)

    @cached_property
    def _names(self) -> set[str]:
        return layout.telling_names(self._header, self.sample) if self._options.strict else set()

    def _clean_copy(self, records: Iterable[Record], literal: bool) -> Path:
        from tndpq.tables.read.clean_copy import write_clean

        copy, label = self._stored.folder / "clean", self._stored.label
        self.notes += write_clean(records, self._header, copy, label, literal, self._options, self._names)
        return copy


class DelimitedFile(_TextFile):
    """A text table whose options give the encoding and the separator."""

    def __init__(self, stored: Stored, options: Options, first: list[Record], header: Record) -> None:
        super().__init__(stored, options, first, header)
        self.separator = str(options.separator)
        # DuckDB skips lines by rules of its own, so it is given only a header that is the plain first line.
        plain = header.line == 1 and not any("\n" in cell or "\r" in cell for cell in header.cells)
        plain = plain and options.encoding == "utf-8" and self.separator != " " and len(self.header) > 1
        self._direct = plain and not options.totals and options.headings <= 1
        if self._direct and not options.escape:
            last = stored.end(4096).decode(errors="replace").rstrip(f'{BLANK}"{self.separator}').splitlines()
            cells = last[-1].replace('"', "").split(self.separator) if last else []
            self._direct = not totals.label(cells)

    def _connect(self) -> Duck:
        if self._direct:
            return self._text(self._stored.content, self.separator, skip=1)
        records = delimited.file_records(self._stored, self._options, self._header.line)
        return self._text(self._clean_copy(records, self._options.escape))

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
        columns = [key.column for key in query.asked]
        return self._regularly(partial(super().group, query), columns, lambda grouped: grouped.texts)

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        read, columns = partial(super().arrays, keys, most), [key.column for key in keys]
        return self._regularly(read, columns, lambda fetched: [column.texts for column in fetched])

    def _regularly(
        self, read: Callable[[], T], columns: Sequence[int], texts_of: Callable[[T], list[list[str]]]
    ) -> T:
        """Return what `read` gives, reading again from a clean copy if that looks irregular."""
        result = read()
        if self._direct and self._irregular(columns, texts_of(result)):
            self._use_copy()
            return read()
        return result

    def _irregular(self, columns: Sequence[int], texts: list[list[str]]) -> bool:
        """Return whether DuckDB may have read a repeated header, a padded quote or a NUL as a value."""
        distinct = [dict.fromkeys(cells) for cells in texts]
        named = zip((self.header[n].casefold() for n in columns), distinct, strict=True)
        if all(name in map(layout.folded_name, cells) for name, cells in named):
            return not self._options.escape
        held = set(map(layout.folded_name, self.header)).intersection(
            map(layout.folded_name, chain(*distinct))
        )
        if held and not self._options.escape and not held.isdisjoint(self._names):
            return True
        marked = (text for cells in distinct for text in cells if '"' in text or "\0" in text)
        return any("\0" in text or text.lstrip(" \ufeff").startswith('"') for text in marked)


class ConvertedFile(_TextFile):
    """A workbook's sheet, or JSON."""

    def __init__(
        self, stored: Stored, options: Options, first: list[Record], header: Record, rest: Iterator[Record]
    ) -> None:
        super().__init__(stored, options, first, header)
        self._copy = self._clean_copy(chain(first, rest), literal=options.format in ("jsonl", "json"))

    def _connect(self) -> Duck:
        return self._text(self._copy)
