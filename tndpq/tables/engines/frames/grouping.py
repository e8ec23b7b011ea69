"""Grouping a pandas, Polars, Arrow or Spark frame in its own engine, through Narwhals."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from datetime import UTC
from decimal import Decimal
from functools import reduce
from typing import Any, cast

import narwhals as nw
import numpy as np

from tndpq import limits
from tndpq.cell_text import text_of
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.progress import working
from tndpq.tables.engines.all_columns import by_column, sampled_by_column
from tndpq.tables.engines.floats import as_doubles
from tndpq.tables.engines.frames.kinds import Columns, columns_of
from tndpq.tables.engines.raw import (
    AS_IT_IS,
    AS_NUMBER,
    LARGEST_EXACT,
    Grouped,
    Key,
    Query,
    RawColumn,
    RawTable,
    SampledRows,
    TooManyCells,
    TooManyRows,
)
from tndpq.tables.read.cells import BLANK
from tndpq.tables.read.labels import places_of
from tndpq.tables.read.stored import first_line


def open_frame(frame: object) -> RawTable:
    with _engine("the frame"):
        return Frame(columns_of(frame))


@contextmanager
def _engine(name: str) -> Iterator[None]:
    """Turn an engine's errors into ours. A lazy frame may fail in any step that its author gave it."""
    try:
        with working(f"counting {name}"):
            yield
    except (TndpqError, TooManyCells, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:  # A panic of Polars is no `Exception`.
        advice = "the columns in use must hold text, numbers, booleans or dates"
        raise TndpqError("data", f"cannot count {name}: {first_line(problem)}", advice) from problem


class Frame(RawTable):
    adds_fractions = False

    def __init__(self, columns: Columns) -> None:
        super().__init__(columns.name)
        self._columns, self.header = columns, columns.header
        self._seen: dict[Key, tuple[list[str], list[int], list[Any]]] = {}
        self._held: tuple[Any, Any] | None = None
        self._unreadable: dict[int, TndpqError] = {}

    def codes(self, column: int) -> Mapping[Value, Decimal] | None:
        with _engine(self.name):
            return places_of(self._columns.ordered_categories(column))

    def keeps_zone(self, column: int) -> bool:
        return not self.in_utc and self._columns.has_own_zone(column)

    def group(self, query: Query) -> Grouped:
        asked = query.asked
        with _engine(self.name):
            clocks = {key.column: key.clock for key in asked if key.clock}
            frame = self._columns.shortened([key.column for key in asked] or [0], clocks)
            types = frame.collect_schema()
            derived: dict[str, nw.Expr] = {}
            for key in query.keys:
                if key.cuts and key.column not in self._columns.labels:
                    derived.update(_reduced(key, types[f"c{key.column}"]))
            if query.weight and query.weight.column not in self._columns.labels:
                derived.update(_summed(query.weight, types[f"c{query.weight.column}"]))
            if query.within:
                boxes = ([self._among(key, box[key], types) for key in box] for box in query.within)
                frame = frame.filter(reduce(operator.or_, (reduce(operator.and_, box) for box in boxes)))
            frame = frame.with_columns(**derived) if derived else frame
            amount = (nw.col("share").sum() if "share" in derived else nw.len()).alias("amount")
            keys = [f"c{key.column}" for key in asked] + [name for name in derived if name.startswith("slot")]
            totals = frame.group_by(keys).agg(amount) if keys else frame.select(amount)
            cells = _collected(totals, limits.CELLS)
            if len(cells) > limits.CELLS:
                raise TooManyCells
            texts = [self._texts(key, cells, types) for key in asked]
            return Grouped(texts, list(map(int, cells["amount"].to_list())))

    def _texts(self, key: Key, cells: Any, types: Any) -> list[str]:
        kind, slot = types[f"c{key.column}"], f"slot{key.column}"
        natives = cells[f"c{key.column}"].to_list()
        texts = self._spelt(key.column, natives, kind)
        slots = cells[slot].to_list() if slot in cells.columns else []
        if slots:
            stand_ins = key.stand_ins(kind == nw.Float32) if key.cuts else ["1"]
            texts = [text if n == AS_IT_IS else stand_ins[n] for text, n in zip(texts, slots, strict=True)]
        self._seen[key] = texts, slots, natives
        return texts

    def _spelt(self, column: int, natives: list[Any], kind: Any) -> list[str]:
        spell: Callable[[Any], str] = text_of
        if column in self._columns.labels:
            spell = self._columns.labels[column].__getitem__
        elif kind == nw.Float32:
            spell = _single
        elif kind == nw.Datetime and kind.time_zone and kind.time_zone != "UTC":
            if self.keeps_zone(column):
                self.pins["zones"] = "own"
                return list(map(spell, natives))  # Where clocks go back, Python takes two times for one.
            natives = [time and time.astimezone(UTC) for time in natives]
        if kind.is_nested() or kind == nw.Unknown:
            return list(map(spell, natives))
        return list(map({native: spell(native) for native in dict.fromkeys(natives)}.__getitem__, natives))

    def _among(self, key: Key, texts: Set[str], types: Any) -> nw.Expr:
        """Return a test that is true of every row whose key had one of these texts in the last grouping."""
        seen, slots, natives = self._seen[key]
        cell, kind = nw.col(f"c{key.column}"), types[f"c{key.column}"]
        places = [n for n, text in enumerate(seen) if text in texts]
        test = cell.is_null() | ~cell.is_null()
        if kind.is_float() or kind.is_integer() or kind in (nw.String, nw.Boolean, nw.Date):
            as_they_are = (natives[n] for n in places if not slots or slots[n] == AS_IT_IS)
            listed = [native for native in set(as_they_are) if isinstance(native, str) or text_of(native)]
            test = cell.is_null() if "" in texts else ~test
            if kind.is_float():
                cell = cell.cast(nw.Float64)
                test = test | cell.is_nan() if "" in texts else test
            test = test | cell.is_in(listed) if listed else test
        if not slots:
            return test
        slot = _reduced(key, kind)[f"slot{key.column}"]
        return slot.is_in(list({slots[n] for n in places})) & ((slot != AS_IT_IS) | test)

    def empty_rows(self) -> int:
        with suppress(TndpqError), _engine(self.name):
            return self._columns.empty_rows(_blank)
        return 0

    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        for column in self._unreadable.keys() & {key.column for key in keys}:
            raise self._unreadable[column]
        with _engine(self.name):
            types, rows = self._held or self._rows(list(dict.fromkeys(key.column for key in keys)), most)
            return [self._by_row(key, rows[f"c{key.column}"], types[f"c{key.column}"]) for key in keys]

    def hold_rows(self) -> None:
        if not self._columns.is_lazy or self._held:
            return

        def fetch(columns: Sequence[int]) -> list[tuple[Any, Any]]:
            with _engine(self.name):
                return [self._rows(columns, limits.ARRAY_ROWS)] * len(columns)

        fetched = by_column(fetch, range(len(self.header)))
        self._unreadable = {column: own for column, own in fetched.items() if isinstance(own, TndpqError)}
        readable = [column for column in fetched if column not in self._unreadable]
        self._held = fetch(readable or [0])[0] if self._unreadable else cast(tuple[Any, Any], fetched[0])

    def _rows(self, columns: Sequence[int], most: int) -> tuple[Any, Any]:
        frame = self._columns.select(columns)
        if len(rows := _collected(frame, most)) > most:
            raise TooManyRows
        return frame.collect_schema(), rows

    def _by_row(self, key: Key, cells: Any, kind: Any) -> RawColumn:
        if key.numbers is None or not self._of_numbers(key.column, kind):
            return self._as_texts(key.column, cells, kind)
        numbers = as_doubles(cells.fill_null(0).to_numpy()) + 0.0  # No zero is negative.
        largest = LARGEST_EXACT if key.numbers == "exact" else np.inf
        is_text = cells.is_null().to_numpy() | ~(np.abs(numbers) < largest)
        for low, high in key.bands():
            is_text |= (low <= numbers) & (numbers <= high)
        texts, places, _ = self._as_texts(key.column, cells[is_text.nonzero()[0]], kind)
        codes = np.full(len(cells), AS_NUMBER, places.dtype)
        codes[is_text] = places
        return RawColumn(texts, codes, numbers)

    def _as_texts(self, column: int, cells: Any, kind: Any) -> RawColumn:
        if not (kind == nw.String or kind.is_integer()):
            return RawColumn.of(self._spelt(column, cells.to_list(), kind))
        natives, codes, _ = RawColumn.of(cells.to_list())  # Only the distinct ones need spelling.
        texts, places, _ = RawColumn.of(self._spelt(column, natives, kind))
        return RawColumn(texts, places[codes])

    def _of_numbers(self, column: int, kind: Any) -> bool:
        return column not in self._columns.labels and (kind.is_float() or kind.is_integer())

    def variety(self, column: int) -> tuple[int, int]:
        with _engine(self.name):
            frame, cell = self._columns.select([column]), nw.col(f"c{column}")
            frame = frame.filter(~_blank(cell, frame.collect_schema()[f"c{column}"]))
            filled, different = frame.select(nw.len(), cell.n_unique()).lazy().collect().row(0)
            return int(filled), int(different)

    def sampled_rows(self, most: int) -> SampledRows:
        def sample(some: Sequence[int]) -> SampledRows:
            with _engine(self.name):
                columns, among = self._columns.sampled(most, some)
                return SampledRows(
                    [["" if cell is None else str(cell) for cell in own] for own in columns], among
                )

        return sampled_by_column(sample, len(self.header))

    def first_variety(self, column: int, rows: int) -> int:
        with _engine(self.name):
            frame = self._columns.select([column])
            kind = frame.collect_schema()[f"c{column}"]
            if frame.implementation.is_spark_like() or not self._of_numbers(column, kind):
                return 0
            return int(frame.head(rows).select(nw.all().n_unique()).lazy().collect().item())

    def native(self, column: int) -> Any:
        with _engine(self.name):
            return self._columns.series(column)


def _collected(frame: Any, most: int) -> Any:
    return frame.head(most + 1).collect() if isinstance(frame, nw.LazyFrame) else frame


def _single(number: object) -> str:
    return text_of(number) and text_of(np.float32(number))  # type: ignore[arg-type]


def _blank(cell: nw.Expr, kind: Any) -> nw.Expr:
    if kind == nw.String:
        return cell.fill_null("").str.strip_chars(BLANK) == ""
    return cell.is_null() | cell.is_nan() if kind.is_float() else cell.is_null()


def _plain_numbers(key: Key, kind: Any) -> tuple[nw.Expr, nw.Expr, nw.Expr] | None:
    """Return whether a cell is a plain number, its float, and a cell to stand in its place."""
    cell = nw.col(f"c{key.column}")
    if kind == nw.String:
        plain = cell.fill_null("").str.contains(f"^{key.plain}$")
        digits = nw.when(plain).then(cell.str.strip_chars()).otherwise(nw.lit("0"))
        digits = digits.str.replace_all(",", ".", literal=True) if key.mark == "," else digits
        return plain, digits.cast(nw.Float64), nw.lit("0")
    if kind in (nw.Int64, nw.UInt64):  # Arrow will not round a whole number to a float.
        plain = ~cell.is_null() & cell.is_between(-(2**53) if kind == nw.Int64 else 0, 2**53)
        return plain, nw.when(plain).then(cell).otherwise(nw.lit(0, kind)).cast(nw.Float64), nw.lit(0, kind)
    if kind.is_integer() or kind.is_float():
        plain = ~cell.is_null() & cell.is_finite() if kind.is_float() else ~cell.is_null()
        return plain, cell.cast(nw.Float64).fill_null(0.0), nw.lit(0, kind)
    return None


def _reduced(key: Key, kind: Any) -> dict[str, nw.Expr]:
    """Return the slot of each plain number that is clear of the cuts, and every other cell as it is."""
    if (parsed := _plain_numbers(key, kind)) is None:
        return {}
    plain, number, filler = parsed
    bands = key.bands(kind == nw.Float32)
    started = nw.sum_horizontal(*((number >= low).cast(nw.Int32) for low, _ in bands))
    passed = nw.sum_horizontal(*((number > high).cast(nw.Int32) for _, high in bands))
    return _replaced(key, plain & (started == passed), passed, filler)


def _summed(key: Key, kind: Any) -> dict[str, nw.Expr]:
    """Whole weights go into `share`, up to a size that every float holds and no sum overflows with."""
    cell = nw.col(f"c{key.column}")
    if kind == nw.String:
        whole = cell.fill_null("").str.contains("^[1-9][0-9]{0,6}$")
    elif kind.is_integer():
        whole = ~cell.is_null() & (cell >= 1) & (cell <= 2**24)
    elif kind.is_float():
        whole = ~cell.is_null() & cell.is_between(1, 2**24) & (cell.floor() == cell)
    else:
        return {}
    one = nw.lit("1" if kind == nw.String else 1, kind)
    share = nw.when(whole).then(cell).otherwise(one)
    share = share.str.strip_chars() if kind == nw.String else share
    return {**_replaced(key, whole, nw.lit(0), one), "share": share.cast(nw.Int64)}


def _replaced(key: Key, clear: nw.Expr, slot: nw.Expr, filler: nw.Expr) -> dict[str, nw.Expr]:
    return {
        f"slot{key.column}": nw.when(clear).then(slot).otherwise(AS_IT_IS).cast(nw.Int32),
        f"c{key.column}": nw.when(~clear).then(nw.col(f"c{key.column}")).otherwise(filler),
    }
