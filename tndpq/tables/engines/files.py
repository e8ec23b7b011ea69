"""A file of any format as a source. DuckDB reads it directly where it can, and else a clean copy."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any, TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.progress import working
from tndpq.tables.engines.duck import Duck, Unreadable
from tndpq.tables.engines.raw import Grouped, Key, Query, RawColumn, RawTable, SampledRows
from tndpq.tables.engines.sql import literal
from tndpq.tables.options import Options
from tndpq.tables.read import delimited, layout, totals
from tndpq.tables.read.arrow import disguised, ordered, zoned
from tndpq.tables.read.cells import BLANK, unescape
from tndpq.tables.read.layout import Record
from tndpq.tables.read.packed import partition_keys
from tndpq.tables.read.stored import Stored

T = TypeVar("T")

_HALF, _LONG_DECIMAL = "FLOAT16", "DECIMAL of over 38 digits"
_DECIMAL = r"DECIMAL\([0-9]+,[0-9]+\)"


def _has_zone(kind: str) -> bool:
    return "TIMESTAMP WITH TIME ZONE" in kind or "TIMESTAMPTZ" in kind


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
        parsed = [key for key in query.asked if key.cuts or key is query.weight]
        sampled = bool(parsed and self.sample)
        repetitive = sampled and prod(len(set(self.sample[key.column])) for key in parsed) < 100
        return self._ask(lambda duck: duck.group(query, repetitive))

    def empty_rows(self) -> int:
        return self._ask(Duck.empty_rows)

    def arrays(self, keys: Sequence[Key]) -> list[RawColumn]:
        return self._ask(lambda duck: duck.arrays(keys))

    def variety(self, column: int) -> tuple[int, int]:
        return self._ask(lambda duck: duck.variety(column))

    def sampled_rows(self, most: int) -> SampledRows:
        return self._ask(lambda duck: duck.sampled_rows(most))

    def first_variety(self, column: int, rows: int) -> int:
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


class ParquetFile(_File):
    def __init__(self, stored: Stored) -> None:
        super().__init__(stored)
        self._codes: dict[int, Mapping[Value, Decimal] | None] = {}
        self._small: dict[int, bool] = {}
        """For a column of whole numbers in some parts and floats in others, whether floats hold them all."""
        self._ask(lambda duck: None)

    def _connect(self) -> Duck:
        duck = Duck(self._stored, self._stored.content)
        ways = "hive_partitioning = false"
        if self._stored.parts:
            ways = "hive_partitioning = true, hive_types_autocast = false, union_by_name = true"
        scan = f"read_parquet({duck.file}, {ways})"
        described = duck.run(f"DESCRIBE FROM {scan}")
        duck.types = [kind for _, kind, *_ in described]
        layout.require_width(len(duck.types), self._stored.label)
        duck.relation = f"{scan} AS t({', '.join(f'c{n}' for n in range(len(duck.types)))})"
        self.header = [name for name, *_ in described] if self._stored.parts else self._names(duck)
        return duck

    @staticmethod
    def _names(duck: Duck) -> list[str]:
        # DuckDB renames columns that differ only in case, so the names come from the file's own schema.
        header, nested = [], 0
        for name, children in duck.run(f"SELECT name, num_children FROM parquet_schema({duck.file})")[1:]:
            if not nested:
                header.append(name)
            nested += (children or 0) - bool(nested)
        return header

    @cached_property
    def _schemas(self) -> list[bytes]:
        """What Arrow has left in the parts about types that Parquet cannot name."""
        sql = f"SELECT DISTINCT value FROM parquet_kv_metadata({self._duck.file}) WHERE key = 'ARROW:schema'"
        return [schema for (schema,) in self._ask(lambda duck: duck.run(sql))]

    @cached_property
    def _disguised(self) -> set[str]:
        return {name.lower() for schema in self._schemas for name in disguised(schema)}

    @cached_property
    def _zoned(self) -> set[str]:
        return {name.lower() for schema in self._schemas for name in zoned(schema)}

    @cached_property
    def _ordered(self) -> set[str]:
        return {name.lower() for schema in self._schemas for name in ordered(schema)}

    @cached_property
    def _arrow(self) -> RawTable:
        from tndpq.tables.engines.typed import parquet_as_arrow

        def usual(column: int) -> Any:
            return None if self._is_misread(column) else self._ask(lambda duck: duck.arrow(column))

        return parquet_as_arrow(self._stored, self.header, usual)

    @cached_property
    def _part_types(self) -> dict[str, set[str]]:
        """The types that each column has in the parts that hold it."""
        kind = (
            f"CASE WHEN starts_with(logical_type, 'Float16') THEN '{_HALF}' "
            f"WHEN duckdb_type = 'DOUBLE' AND precision > 38 THEN '{_LONG_DECIMAL}' ELSE duckdb_type END"
        )
        sql = f"SELECT DISTINCT lower(name), {kind} FROM parquet_schema({self._duck.file})"
        found: dict[str, set[str]] = {}
        for name, kind in self._ask(lambda duck: duck.run(sql)):
            found.setdefault(name, set()).update({kind} - {None, '"NULL"'})
        return found

    def _fit_together(self, column: int, kinds: set[str]) -> bool:
        """Whether the one type that DuckDB gives a column holds every value of these types as it is."""
        whole = self._duck.types[column]
        if kinds & {"FLOAT", _HALF, _LONG_DECIMAL} or 0 < sum(map(_has_zone, kinds)) < len(kinds):
            return False
        if scales := [int(kind[:-1].partition(",")[2]) for kind in kinds if re.fullmatch(_DECIMAL, kind)]:
            return whole == "VARCHAR" or whole.endswith(f",{max(scales)})")
        if whole == "DOUBLE" and kinds & {"BIGINT", "UBIGINT"}:
            if column not in self._small:
                large = f"abs(c{column}) BETWEEN {2**53} AND {2**64}"
                sql = f"SELECT 1 FROM {self._duck.relation} WHERE {large} LIMIT 1"
                self._small[column] = not self._ask(lambda duck: duck.run(sql))
            return self._small[column]
        return True

    def _require_parts_agree(self, column: int) -> None:
        """DuckDB would widen a float, round a decimal, give a time a zone, or let a folder's name win."""
        name = self.header[column]
        kinds, label = self._part_types.get(name.lower(), set()), self._stored.label
        if len(kinds) > 1 and not self._fit_together(column, kinds):
            message = f"the parts of {label} hold `{name}` as {' and as '.join(sorted(kinds))}"
            raise TndpqError("data", message, "save them all with one type")
        if kinds and name.lower() in map(str.lower, partition_keys(self._stored.parts[0])):
            rows = f"read_parquet({self._duck.file}, hive_partitioning = false, union_by_name = true)"
            cell = '"' + name.replace('"', '""') + '"'
            sql = f"SELECT 1 FROM {rows} GROUP BY file_index HAVING min({cell}) != max({cell})"
            if self._ask(lambda duck: duck.run(sql)):
                message = (
                    f"a part of {label} holds several values of `{name}`, but its folder's name gives one"
                )
                raise TndpqError("data", message, "rename the column or the folders")

    def _needs_arrow(self, asked: Iterable[int]) -> bool:
        columns = list(asked)
        for column in columns if self._stored.parts else ():
            self._require_parts_agree(column)
        return any(map(self._is_misread, columns))

    def codes(self, column: int) -> Mapping[Value, Decimal] | None:
        if self.header[column].lower() not in self._ordered:
            return None
        if column not in self._codes:
            from tndpq.tables.engines.typed import parquet_categories

            self._codes[column] = parquet_categories(self._stored, self.header[column])
        return self._codes[column]

    def _is_misread(self, column: int) -> bool:
        """Whether DuckDB would widen or round the column's numbers, drop its zone, or not know its type."""
        name, kind = self.header[column].lower(), self._duck.types[column]
        if kind in ("FLOAT", "DOUBLE"):
            return not self._part_types.get(name, set()).isdisjoint((_HALF, _LONG_DECIMAL))
        if _has_zone(kind) and not self.in_utc and name in self._zoned:
            self.pins["zones"] = "own"
            return True
        return kind.startswith(("BIGINT", "STRUCT")) and name in self._disguised

    def group(self, query: Query) -> Grouped:
        columns = [key.column for key in query.asked]
        return self._arrow.group(query) if self._needs_arrow(columns) else super().group(query)

    def arrays(self, keys: Sequence[Key]) -> list[RawColumn]:
        arrow = self._needs_arrow(key.column for key in keys)
        return self._arrow.arrays(keys) if arrow else super().arrays(keys)

    def native(self, column: int) -> Any:
        if self._needs_arrow([column]):
            return self._arrow.native(column)
        return self._ask(lambda duck: duck.native(column))


class _TextFile(_File):
    def __init__(self, stored: Stored, options: Options, first: list[Record], header: Record) -> None:
        super().__init__(stored)
        self._options, self._header = options, header
        self.header = [unescape(name) if options.escape else name.strip() for name in header.cells]
        self.sample = layout.sample_columns(first, header, options.headings)
        self.notes += layout.title_notes(first, header, options.headings)

    @cached_property
    def _names(self) -> set[str]:
        return layout.telling_names(self._header, self.sample) if self._options.strict else set()

    def _clean_copy(self, records: Iterable[Record], literal: bool) -> Path:
        copy, label = self._stored.folder / "clean", self._stored.label
        self.notes += layout.write_clean(
            records, self._header, copy, label, literal, self._options, self._names
        )
        return copy


class DelimitedFile(_TextFile):
    """Its options give the encoding and the separator."""

    def __init__(self, stored: Stored, options: Options, first: list[Record], header: Record) -> None:
        super().__init__(stored, options, first, header)
        self._encoding, self.separator = str(options.encoding), str(options.separator)
        # DuckDB skips lines by rules of its own, so it is given only a header that is the plain first line.
        plain = header.line == 1 and not any("\n" in cell or "\r" in cell for cell in header.cells)
        plain = plain and self._encoding == "utf-8" and self.separator != " " and len(self.header) > 1
        self._direct = plain and not options.totals and options.headings <= 1
        if self._direct and not options.escape:
            last = stored.end(4096).decode(errors="replace").rstrip(f'{BLANK}"{self.separator}').splitlines()
            cells = last[-1].replace('"', "").split(self.separator) if last else []
            self._direct = not totals.label(cells)

    def _connect(self) -> Duck:
        if self._direct:
            return self._text(self._stored.content, self.separator, skip=1)
        records = delimited.file_records(self._stored, self._encoding, self.separator, self._header.line)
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

    def arrays(self, keys: Sequence[Key]) -> list[RawColumn]:
        read, columns = partial(super().arrays, keys), [key.column for key in keys]
        return self._regularly(read, columns, lambda found: [each.texts for each in found])

    def _regularly(
        self, read: Callable[[], T], columns: Sequence[int], texts_of: Callable[[T], list[list[str]]]
    ) -> T:
        """What looks irregular is read again, from a clean copy."""
        found = read()
        if self._direct and self._irregular(columns, texts_of(found)):
            self._use_copy()
            return read()
        return found

    def _irregular(self, columns: Sequence[int], texts: list[list[str]]) -> bool:
        """Whether DuckDB may have passed a repeated header, a padded quote or binary data as values."""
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
