"""Text files and workbooks as sources. DuckDB reads one directly where it can, and else a clean copy."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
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
from tndpq.tables.read import layout, totals
from tndpq.tables.read.cells import BLANK, unescape
from tndpq.tables.read.delimited import file_records
from tndpq.tables.read.layout import Record
from tndpq.tables.read.stored import Stored

T = TypeVar("T")


def text_duck(stored: Stored, file: Path, width: int, separator: str | None = None) -> Duck:
    """Return DuckDB over a copy that we wrote, or over text with a header and this `separator`."""
    # DuckDB would take a line end in the first row's cells for that of the file.
    dialect = f"skip = 1, delim = {literal(separator)}" if separator else r"delim = ',', new_line = '\n'"
    duck = Duck(stored, file)
    duck.types = ["VARCHAR"] * width
    columns = ", ".join(f"'c{n}': 'VARCHAR'" for n in range(width))
    duck.relation = (
        f"read_csv({duck.file}, columns = {{{columns}}}, auto_detect = false, header = false, "
        f"{dialect}, quote = '\"', escape = '\"', comment = '', "
        # With no null among the cells, DuckDB refuses extra empty fields, and does not drop them.
        "nullstr = repeat(chr(1), 77), "
        "strict_mode = true, compression = 'none', hive_partitioning = false, "
        f"max_line_size = {limits.ROW_BYTES})"
    )
    return duck


class FileTable(RawTable):
    """A file that DuckDB reads. What is read is given out only if it is still the file that was hashed."""

    def __init__(self, stored: Stored) -> None:
        super().__init__(stored.name, stored.path)
        self._stored = stored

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
        return self._ask(lambda duck: duck.sampled_rows(most, range(len(duck.types))))

    def first_variety(self, column: int, rows: int) -> int:
        if self.is_short and self.sample:
            return len(set(self.sample[column][:rows]))
        return self._ask(lambda duck: duck.first_variety(column, rows))

    def _ask(self, question: Callable[[Duck], T]) -> T:
        """Return DuckDB's answer. A file that has changed is refused for that, whatever else went wrong."""
        label = self._stored.label
        try:
            with working(f"counting {self.name}"), self._stored.guarded():
                answer = self._answer(question)
        except MemoryError:
            raise TndpqError("limit", f"reading {label} takes too much memory", "use fewer columns") from None
        except (Unreadable, TndpqError) as problem:
            self._stored.require_unchanged()
            raise self._stored.damaged(problem) if isinstance(problem, Unreadable) else problem from None
        self._stored.require_unchanged()
        return answer

    def _answer(self, question: Callable[[Duck], T]) -> T:
        return question(self._duck)


class TextFile(FileTable):
    """Delimited text, or else the `converted` records of a sheet or of JSON.

    DuckDB reads delimited text directly until anything looks irregular, and then a clean copy.
    """

    def __init__(
        self,
        stored: Stored,
        options: Options,
        first: list[Record],
        header: Record,
        converted: Iterable[Record] | None = None,
    ) -> None:
        super().__init__(stored)
        self._options, self._header, self.separator = options, header, options.separator or ""
        names = (re.sub("[\ud800-\udfff]", "\ufffd", name.strip()) for name in header.cells)
        self.header = list(map(unescape, names) if options.escape else names)
        self.sample = layout.sample_columns(first, header, options.headings)
        self.is_short = len(first) < layout.SAMPLE_ROWS
        self.notes += layout.title_notes(first, header, options.headings)
        self._copy = None if converted is None else self._clean_copy(converted)
        self._direct = converted is None and self._is_plain()

    def _is_plain(self) -> bool:
        """Return whether DuckDB can be given the file itself. It skips lines by rules of its own."""
        options, header = self._options, self._header
        if header.line != 1 or options.headings > 1 or re.search("[\r\n]", "".join(header.cells)):
            return False
        if options.encoding != "utf-8" or self.separator == " " or len(self.header) == 1 or options.totals:
            return False
        end = self._stored.end(4096).decode(errors="replace").rstrip(f'{BLANK}"{self.separator}').splitlines()
        return options.escape or not end or not totals.label(end[-1].replace('"', "").split(self.separator))

    @cached_property
    def _names(self) -> set[str]:
        return layout.telling_names(self._header, self.sample) if self._options.strict else set()

    def _clean_copy(self, records: Iterable[Record]) -> Path:
        from tndpq.tables.read.clean_copy import write_clean

        copy, label = self._stored.folder / "clean", self._stored.label
        self.notes += write_clean(records, self._header, copy, label, self._options, self._names)
        return copy

    def _connect(self) -> Duck:
        if self._direct:
            return text_duck(self._stored, self._stored.content, len(self.header), self.separator)
        copy = self._copy or self._clean_copy(file_records(self._stored, self._options, self._header.line))
        return text_duck(self._stored, copy, len(self.header))

    def _answer(self, question: Callable[[Duck], T]) -> T:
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
        if self._direct and self._irregular(query.asked, grouped.texts):
            self._use_copy()
            return super().group(query)
        return grouped

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        columns = super().arrays(keys, most)
        if self._direct and self._irregular(keys, [column.texts for column in columns]):
            self._use_copy()
            return super().arrays(keys, most)
        return columns

    def _irregular(self, keys: Sequence[Key], texts: list[list[str]]) -> bool:
        """Return whether DuckDB may have read a repeated header, a padded quote or a NUL as a value."""
        distinct = [set(cells) for cells in texts]
        if not self._options.escape:
            header = set(map(layout.folded_name, self.header))
            held = [header.intersection(map(layout.folded_name, cells)) for cells in distinct]
            if all(
                layout.folded_name(self.header[key.column]) in names
                for key, names in zip(keys, held, strict=True)
            ):
                return True
            if any(names and not names.isdisjoint(self._names) for names in held):
                return True
        marked = (text for cells in distinct for text in cells if '"' in text or "\0" in text)
        return any("\0" in text or text.lstrip(" \ufeff").startswith('"') for text in marked)
