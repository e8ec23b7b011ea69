"""A Parquet file, or a folder of parts, as a source. Arrow reads the columns that DuckDB would misread.

A column that a part lacks is empty there. Using one is an error if no one type holds all the parts' values
exactly, or if it varies within a folder that is named for it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.tables.engines.all_columns import sampled_by_column
from tndpq.tables.engines.duck import Duck
from tndpq.tables.engines.duck_rows import arrays
from tndpq.tables.engines.files import FileTable
from tndpq.tables.engines.raw import Grouped, Key, Query, RawColumn, RawTable, SampledRows
from tndpq.tables.read import layout
from tndpq.tables.read.arrow import disguised, ordered, zoned
from tndpq.tables.read.bad_cells import MARK, bad_cell
from tndpq.tables.read.packed import partition_keys
from tndpq.tables.read.stored import Stored

_HALF, _LONG_DECIMAL = "FLOAT16", "DECIMAL of over 38 digits"
_DECIMAL = r"DECIMAL\([0-9]+,[0-9]+\)"


def _has_zone(kind: str) -> bool:
    return "TIMESTAMP WITH TIME ZONE" in kind or "TIMESTAMPTZ" in kind


class ParquetFile(FileTable):
    def __init__(self, stored: Stored) -> None:
        super().__init__(stored)
        self._codes: dict[int, Mapping[Value, Decimal] | None] = {}
        self._agreed: set[int] = set()
        """The columns that the parts have been found to agree on."""
        self._ask(lambda duck: None)

    def _run(self, sql: str) -> list[tuple[Any, ...]]:
        return self._ask(lambda duck: duck.run(sql))

    def _connect(self) -> Duck:
        duck = Duck(self._stored, self._stored.content)
        ways = "hive_partitioning = false"
        if self._stored.parts:
            ways = "hive_partitioning = true, hive_types_autocast = false, union_by_name = true"
        scan = f"read_parquet({duck.file}, {ways})"
        described = duck.run(f"DESCRIBE FROM {scan}")
        duck.types = [kind for _, kind, *_ in described]
        layout.require_width(len(duck.types), self._stored.label)
        named = f"AS t({', '.join(f'c{n}' for n in range(len(duck.types)))})"
        duck.relation = f"{scan} {named}"
        self._lenient_relation = f"read_parquet({duck.file}, {ways}, utf8_validation = 'replace') {named}"
        if self._stored.parts:  # DuckDB decodes a partition's value, but not its key.
            keys = partition_keys(self._stored.parts[0])
            self.header = [unquote(name) if name in keys else name for name, *_ in described]
        else:
            self.header = self._names(duck)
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
        return [schema for (schema,) in self._run(sql)]

    def _is(self, kind: Callable[[bytes], list[str]], column: int) -> bool:
        """Return whether Arrow's schema lists a column among those of this kind."""
        name = self.header[column].lower()
        return any(name in map(str.lower, kind(schema)) for schema in self._schemas)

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
        types: dict[str, set[str]] = {}
        for name, kind in self._run(sql):
            types.setdefault(name, set()).update({kind} - {None, '"NULL"'})
        return types

    def _fit_together(self, column: int, kinds: set[str]) -> bool:
        """Return whether the one type that DuckDB gives a column holds every value of these types."""
        whole = self._duck.types[column]
        if kinds & {"FLOAT", _HALF, _LONG_DECIMAL} or 0 < sum(map(_has_zone, kinds)) < len(kinds):
            return False
        if scales := [int(kind[:-1].partition(",")[2]) for kind in kinds if re.fullmatch(_DECIMAL, kind)]:
            return whole == "VARCHAR" or whole.endswith(f",{max(scales)})")
        if whole == "DOUBLE" and kinds & {"BIGINT", "UBIGINT"}:
            large = f"abs(c{column}) BETWEEN {2**53} AND {2**64}"
            return not self._run(f"SELECT 1 FROM {self._duck.relation} WHERE {large} LIMIT 1")
        return True

    def _require_parts_agree(self, column: int) -> None:
        """Refuse parts in which DuckDB would change a value, or let a folder's name replace one."""
        name = self.header[column]
        kinds, label = self._part_types.get(name.lower(), set()), self._stored.label
        if len(kinds) > 1 and not self._fit_together(column, kinds):
            message = f"the parts of {label} hold `{name}` as {' and as '.join(sorted(kinds))}"
            raise TndpqError("data", message, "save them all with one type")
        if kinds and name.lower() in map(str.lower, partition_keys(self._stored.parts[0])):
            rows = f"read_parquet({self._duck.file}, hive_partitioning = false, union_by_name = true)"
            cell = '"' + name.replace('"', '""') + '"'
            sql = f"SELECT 1 FROM {rows} GROUP BY file_index HAVING min({cell}) != max({cell})"
            if self._run(sql):
                message = (
                    f"a part of {label} holds several values of `{name}`, but its folder's name gives one"
                )
                raise TndpqError("data", message, "rename the column or the folders")

    def _needs_arrow(self, columns: Sequence[int]) -> bool:
        for column in columns:
            if self._stored.parts and column not in self._agreed:
                self._require_parts_agree(column)
                self._agreed.add(column)
        return any(map(self._is_misread, columns))

    def codes(self, column: int) -> Mapping[Value, Decimal] | None:
        if not self._is(ordered, column):
            return None
        if column not in self._codes:
            from tndpq.tables.engines.typed import parquet_categories

            self._codes[column] = parquet_categories(self._stored, self.header[column])
        return self._codes[column]

    def _is_misread(self, column: int) -> bool:
        """Return whether DuckDB would widen or round a column, drop its zone, or not know its type."""
        name, kind = self.header[column].lower(), self._duck.types[column]
        if kind in ("FLOAT", "DOUBLE"):
            return not self._part_types.get(name, set()).isdisjoint((_HALF, _LONG_DECIMAL))
        if _has_zone(kind) and not self.in_utc and self._is(zoned, column):
            self.pins["zones"] = "own"
            return True
        return kind.startswith(("BIGINT", "STRUCT")) and self._is(disguised, column)

    def group(self, query: Query) -> Grouped:
        columns = [key.column for key in query.asked]
        return self._arrow.group(query) if self._needs_arrow(columns) else super().group(query)

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        if self._needs_arrow([key.column for key in keys]):
            return self._arrow.arrays(keys, most)
        try:
            return super().arrays(keys, most)
        except TndpqError as problem:
            if [*keys] != [Key(keys[0].column)]:
                raise
            # Each cell is an error if it is used, but still tells one person from another.
            (column,) = self._ask(lambda duck: arrays(self._lenient(duck), keys, most))
            bad = bad_cell(problem.code, problem.diagnostic.message) + MARK
            return [column._replace(texts=[text and bad + text for text in column.texts])]

    def empty_rows(self) -> int:
        try:
            return super().empty_rows()
        except TndpqError:
            self._stored.require_unchanged()
            return 0

    def _lenient(self, duck: Duck) -> Duck:
        """Return the file with `?` for bytes that are no UTF-8. They must not hide a repeated id."""
        lenient = copy(duck)
        lenient.relation = self._lenient_relation
        return lenient

    def variety(self, column: int) -> tuple[int, int]:
        return self._ask(lambda duck: self._lenient(duck).variety(column))

    def sampled_rows(self, most: int) -> SampledRows:
        return sampled_by_column(
            lambda some: self._ask(lambda duck: self._lenient(duck).sampled_rows(most, some)),
            len(self.header),
        )

    def native(self, column: int) -> Any:
        if self._needs_arrow([column]):
            return self._arrow.native(column)
        return self._ask(lambda duck: duck.native(column))
