"""Each kind of frame, as columns named c0, c1, … in types that its engine can group."""

import operator
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from random import Random
from typing import Any

import narwhals as nw
import numpy as np

from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.tables.engines.clocks import Clock, Rule
from tndpq.tables.read.cells import BLANK

Blank = Callable[[nw.Expr, Any], nw.Expr]


def columns_of(frame: Any) -> "Columns":
    def is_a(module: str, *kinds: str) -> bool:
        loaded = sys.modules.get(module)
        return loaded is not None and isinstance(frame, tuple(getattr(loaded, kind) for kind in kinds))

    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return columns_of(frame.to_native())
    if is_a("pandas", "DataFrame"):
        return PandasColumns(frame)
    if is_a("polars", "DataFrame", "LazyFrame"):
        return PolarsColumns(frame)
    if is_a("pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        table = sys.modules["pyarrow"].table(frame)
        return ArrowColumns("an Arrow table", table.column_names, table.column)
    if is_a("pyspark.sql", "DataFrame"):
        return SparkColumns("a Spark frame", frame.columns, frame.toDF(*_ids(frame.columns)))
    advice = "give a path, or a pandas, Polars, Arrow or Spark frame"
    raise TndpqError("data", f"an object of type `{type(frame).__name__}` is not a table", advice)


def _ids(header: Sequence[object]) -> list[str]:
    return [f"c{n}" for n in range(len(header))]


def arrow_categories(cells: Any) -> list[object]:
    """Return a dictionary's categories, if those of its chunks together leave only one order."""
    lists = {tuple(chunk.dictionary.to_pylist()) for chunk in cells.chunks}
    longest = max(lists, key=len, default=())
    agree = all(own == tuple(filter(set(own).__contains__, longest)) for own in lists)
    return list(longest) if agree else []


def _float_texts(numbers: Any) -> list[str]:
    """Return a NumPy array of floats that Python has no type for, each as its shortest decimal."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return list(np.array([*map(text_of, distinct)], object)[places])


def _may_be_id(kind: Any) -> bool:
    return not (kind.is_nested() or kind in (nw.Unknown, nw.Object))


def _some_of(rows: int, most: int) -> list[int]:
    return Random(0).sample(range(rows), min(rows, most))


class Columns:
    _GROUP = r"\\\1"
    """How its engine writes a group in a replacement, as a template for `re.sub`."""

    def __init__(self, name: str, header: Iterable[object], frame: Any) -> None:
        self.name, self._frame = name, frame
        self.header = [str(heading).strip() for heading in header]
        self.is_lazy = hasattr(type(frame), "collect")
        """Whether its rows may come in another order each time."""
        self.labels: dict[int, list[str]] = {}
        """The texts of each column that `select` gives as codes."""
        if not self.header:
            raise TndpqError("data", f"{name} has no columns")

    def select(self, columns: Sequence[int]) -> Any:
        frame = nw.from_native(self._frame).select(*(f"c{n}" for n in columns))
        coded = [name for name, kind in frame.collect_schema().items() if kind in (nw.Categorical, nw.Enum)]
        return frame.with_columns(nw.col(coded).cast(nw.String)) if coded else frame

    def shortened(self, columns: Sequence[int], clocks: Mapping[int, Clock]) -> Any:
        """As `select`, with the times in some columns shortened."""

        def replaced(cell: nw.Expr, rules: Sequence[Rule]) -> nw.Expr:
            for pattern, replacement in rules:
                cell = cell.str.replace_all(pattern, re.sub(r"\\([12])", self._GROUP, replacement))
            return cell

        frame = self.select(columns)
        for column, clock in clocks.items():
            name, cell = f"c{column}", nw.col(f"c{column}")
            if (kind := frame.collect_schema()[name]) == nw.Datetime:
                frame = nw.from_native(self._times_as_text(frame.to_native(), name, bool(kind.time_zone)))
            elif kind != nw.String:
                continue
            short = replaced(cell, clock.far)
            if clock.near:
                short = (
                    nw.when(cell.str.contains(clock.near)).then(replaced(cell, clock.close)).otherwise(short)
                )
            for text in clock.kept:
                short = nw.when(cell.str.starts_with(text)).then(cell).otherwise(short)
            frame = frame.with_columns(short.alias(name))
        return frame

    def _times_as_text(self, frame: Any, name: str, zoned: bool) -> Any:
        """Return the engine's own frame, with this column in ISO 8601."""
        raise NotImplementedError

    def sampled(self, most: int, columns: Sequence[int]) -> tuple[list[list[Any]], int]:
        """Return some rows' cells by column, with None for a null, and of how many rows they are."""
        frame = nw.from_native(self._frame).select(names := [f"c{n}" for n in columns])
        usual = [name for name, kind in frame.collect_schema().items() if _may_be_id(kind)]
        if isinstance(frame := frame.select(usual), nw.LazyFrame):
            # Spark would have to send them all.
            frame = frame.head((10 if frame.implementation.is_spark_like() else 100) * most).collect()
        rows = frame[_some_of(len(frame), most)]
        return [rows[name].to_list() if name in usual else [None] * len(rows) for name in names], len(frame)

    def empty_rows(self, blank: Blank) -> int:
        frame = self.select(range(len(self.header)))
        tests = [blank(nw.col(name), kind) for name, kind in frame.collect_schema().items()]
        while len(tests) > 50:  # One long chain of `&` would overflow the stack.
            tests = [reduce(operator.and_, tests[n : n + 50]) for n in range(0, len(tests), 50)]
        return int(frame.filter(*tests).select(nw.len()).lazy().collect().item())

    def has_own_zone(self, column: int) -> bool:
        """Return whether the engine writes a column's times in the data's zone, and not in the machine's."""
        return True

    def ordered_categories(self, column: int) -> Sequence[object]:
        """Return the categories from the lowest, if the column's type puts them in order."""
        return ()

    def series(self, column: int) -> Any:
        return nw.from_native(self._frame).select(f"c{column}").lazy().collect().to_pandas().iloc[:, 0]


class SparkColumns(Columns):
    _GROUP = r"$\1"

    def has_own_zone(self, column: int) -> bool:
        return bool(self._frame.dtypes[column][1] != "timestamp")

    def _times_as_text(self, frame: Any, name: str, zoned: bool) -> Any:
        from pyspark.sql import functions

        if not zoned:
            return frame.withColumn(name, frame[name].cast("string"))
        return frame.withColumn(name, functions.date_format(name, "yyyy-MM-dd HH:mm:ss.SSSSSSXXX"))


class PolarsColumns(Columns):
    _GROUP = r"${\1}"

    def _times_as_text(self, frame: Any, name: str, zoned: bool) -> Any:
        import polars as pl

        return frame.with_columns(pl.col(name).dt.to_string("%F %T%.f" + "%:z" * zoned))

    def __init__(self, frame: Any) -> None:
        import polars as pl

        schema = frame.collect_schema()

        def as_written(halves: Any) -> Any:
            return pl.Series(_float_texts(halves.to_numpy()), dtype=pl.String)

        def plain(cells: Any, kind: Any) -> Any:
            if kind == pl.Object:  # As objects, True and 1 would be one value.
                return cells.map_elements(text_of, pl.String)
            if kind == getattr(pl, "Float16", None):  # Python has no such float, and would widen it.
                return cells.map_batches(as_written, pl.String)
            if kind == pl.Datetime and kind.time_unit == "ns" and not kind.time_zone:
                # Python's own times end at microseconds.
                text = cells.dt.to_string("%F %T%.9f")
                return text.str.replace(r"( 00:00:00)?\.0+$|(\.[0-9]*[1-9])0+$", "$2")
            return cells

        columns = {f"c{n}": plain(pl.nth(n), kind) for n, kind in enumerate(schema.dtypes())}
        super().__init__("a Polars frame", schema.names(), frame.lazy().select(**columns))
        self._given = frame

    def ordered_categories(self, column: int) -> Sequence[object]:
        import polars as pl

        kind = self._given.collect_schema().dtypes()[column]
        return list(kind.categories) if kind == pl.Enum else ()

    def series(self, column: int) -> Any:
        import polars as pl

        if self._given.collect_schema().dtypes()[column] == pl.Object:
            return super().series(column)
        return self._given.lazy().select(pl.nth(column)).collect().to_pandas().iloc[:, 0]


class ArrowColumns(Columns):
    def __init__(self, name: str, header: Iterable[object], column: Callable[[int], Any]) -> None:
        super().__init__(name, header, None)
        self._column = column

    def ordered_categories(self, column: int) -> Sequence[object]:
        cells = self._column(column)
        return arrow_categories(cells) if getattr(cells.type, "ordered", False) else ()

    def series(self, column: int) -> Any:
        return self._column(column).to_pandas()

    def sampled(self, most: int, columns: Sequence[int]) -> tuple[list[list[Any]], int]:
        import pyarrow as pa

        whole = list(map(self._column, columns))
        places = pa.array(_some_of(rows := len(whole[0]), most), pa.int64())
        # Arrow cannot take from views.
        plain = (own.cast(pa.large_string()) if str(own.type) == "string_view" else own for own in whole)
        return [own.take(places).to_pylist() for own in plain], rows

    def select(self, columns: Sequence[int]) -> Any:
        import pyarrow as pa

        def plain(cells: Any) -> Any:
            if pa.types.is_dictionary(cells.type):
                chunks = [plain(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks]
                return plain(pa.chunked_array(chunks or [[]], None if chunks else cells.type.value_type))
            if isinstance(cells.type, pa.BaseExtensionType):  # Such as pandas's periods and intervals.
                return pa.array(map(text_of, cells.to_pandas()), pa.large_string())
            if pa.types.is_float16(cells.type):
                return pa.array(_float_texts(cells.to_numpy(zero_copy_only=False)), pa.large_string())
            if pa.types.is_nested(cells.type):
                return pa.array(map(text_of, cells.to_numpy(zero_copy_only=False)), pa.large_string())
            return cells.cast(pa.large_string()) if str(cells.type) in ("null", "string_view") else cells

        return nw.from_native(pa.table({f"c{n}": plain(self._column(n)) for n in columns}))

    def _times_as_text(self, frame: Any, name: str, zoned: bool) -> Any:
        import pyarrow as pa

        return frame.set_column(frame.column_names.index(name), name, frame[name].cast(pa.large_string()))


class PandasColumns(Columns):
    """Named levels of the index are columns too."""

    def __init__(self, frame: Any) -> None:
        levels = frame.index.names
        self._levels = [n for n, name in enumerate(levels) if name is not None and name not in frame]
        names = [*frame.columns, *(levels[n] for n in self._levels)]
        header = (" ".join(map(str, name)) if isinstance(name, tuple) else name for name in names)
        super().__init__("a pandas frame", header, frame)

    def series(self, column: int) -> Any:
        width = self._frame.shape[1]
        if column < width:
            return self._frame.iloc[:, column].reset_index(drop=True)
        level = self._frame.index.get_level_values(self._levels[column - width])
        return level.to_series().reset_index(drop=True)

    def ordered_categories(self, column: int) -> Sequence[object]:
        cells = self.series(column)
        if getattr(getattr(cells.dtype, "pyarrow_dtype", None), "ordered", False):
            return arrow_categories(cells.array.__arrow_array__())
        return list(cells.cat.categories) if getattr(cells.dtype, "ordered", False) else ()

    def select(self, columns: Sequence[int]) -> Any:
        return self.shortened(columns, {})

    def shortened(self, columns: Sequence[int], clocks: Mapping[int, Clock]) -> Any:
        import pandas

        cells = {
            f"c{n}": self._short(n, clocks[n]) if n in clocks else self._groupable(n, self.series(n))
            for n in columns
        }
        return nw.from_native(pandas.DataFrame(cells, copy=False))

    def sampled(self, most: int, columns: Sequence[int]) -> tuple[list[list[Any]], int]:
        places = np.array(_some_of(rows := len(self._frame), most), np.intp)
        taken = (self.series(column).iloc[places] for column in columns)
        return [cells.astype(object).where(cells.notna(), None).tolist() for cells in taken], rows

    def _short(self, column: int, clock: Clock) -> Any:
        import pandas

        cells = self.series(column)
        if cells.dtype == object and pandas.api.types.infer_dtype(cells) != "string":
            cells = cells.map(text_of)  # To pandas, one instant in two zones is one value.
        if cells.dtype.kind == "M" and not isinstance(cells.dtype, pandas.ArrowDtype):
            local = cells.dt.tz_localize(None)
            days = local.dt.floor("D")  # Spelling every time would take far longer.
            near = [
                day
                for day in days.dropna().unique()
                if day.date() in clock.days or text_of(day).startswith(clock.kept)
            ]
            if cells.dt.tz is None:
                cells = cells.where(days.isin(near), days)
            else:  # Midnight may not exist in the zone, so the first time of each day stands for the others.
                utc_days = cells.dt.tz_convert("UTC").dt.floor("D")
                cells = cells.where(
                    days.isin(near), cells.groupby([days, utc_days], dropna=False).transform("min")
                )
        codes, distinct = pandas.factorize(cells)
        short = [*(clock.shortened(text_of(cell)) for cell in distinct), ""]
        places, labels = pandas.factorize(np.array(short, object))
        self.labels[column] = list(labels)
        return places[codes]

    def _groupable(self, column: int, cells: Any) -> Any:
        import pandas

        self.labels.pop(column, None)
        if cells.dtype == object:
            held = pandas.api.types.infer_dtype(cells)
            if held == "floating" and {type(cell) for cell in cells} <= {float, type(None)}:
                cells = cells.astype(float)
            elif held not in ("string", "boolean", "integer"):
                # To pandas True, 1 and 1.0 are one value, and a list is none.
                cells = pandas.Series([text_of(cell) for cell in cells], dtype=object)
        if isinstance(cells.dtype, pandas.ArrowDtype) and str(cells.dtype).startswith("dictionary"):
            cells = cells.astype(pandas.ArrowDtype(cells.dtype.pyarrow_dtype.value_type))
        if isinstance(cells.dtype, pandas.SparseDtype):
            cells = cells.sparse.to_dense()
        kind = cells.dtype.kind
        number = kind in "iu" or (kind == "f" and cells.dtype.itemsize in (4, 8))
        if number or isinstance(cells.dtype, pandas.StringDtype):
            return cells
        if kind == "f":
            # pandas would widen Arrow's 16-bit floats if some are null.
            own = cells.array.__arrow_array__() if isinstance(cells.dtype, pandas.ArrowDtype) else cells
            cells = pandas.Series(_float_texts(own.to_numpy()), dtype=object)
        if isinstance(cells.dtype, pandas.CategoricalDtype):
            codes, distinct = cells.cat.codes.to_numpy(), cells.cat.categories
        else:
            codes, distinct = pandas.factorize(cells)
        labels = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
        self.labels[column] = [*map(text_of, labels), ""]  # A null has the code -1, the last label.
        return codes

    def empty_rows(self, blank: Blank) -> int:
        columns = map(self.series, range(len(self.header)))
        rows = np.arange(len(self._frame))
        for column in sorted(columns, key=lambda cells: cells.dtype.kind not in "biuf"):
            cells = column.iloc[rows]
            empty = cells.isna().to_numpy(bool, copy=True)
            if cells.dtype.kind not in "biuf":
                empty[~empty] = [not text_of(cell).strip(BLANK) for cell in cells[~empty]]
            rows = rows[empty]
        return len(rows)
