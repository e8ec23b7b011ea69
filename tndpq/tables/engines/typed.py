"""Files that a library reads into a frame: Feather, Stata, SPSS and SAS."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import ROUND_UP, Context, Decimal
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tndpq import limits
from tndpq.cell_text import text_of
from tndpq.errors import TndpqError, missing_extra
from tndpq.kernel.values import Value
from tndpq.progress import working
from tndpq.tables.engines.frames.grouping import Frame
from tndpq.tables.engines.frames.kinds import ArrowColumns, arrow_categories, columns_of
from tndpq.tables.notes import Remark
from tndpq.tables.read.bad_cells import bad_cell, utf_8
from tndpq.tables.read.labels import labelled, places_of
from tndpq.tables.read.layout import require_width
from tndpq.tables.read.statistical import read_statistical
from tndpq.tables.read.stored import Stored, first_line

_NAMES = {"feather": "Feather", "stata": "Stata", "spss": "SPSS", "sas": "SAS", "xport": "SAS transport"}


class TypedFile(Frame):
    """A file that is read whole into a frame, so that later changes to it do not matter."""

    def __init__(self, stored: Stored, frame: Any) -> None:
        stored.require_unchanged()
        super().__init__(columns_of(frame))
        require_width(len(self.header), stored.label)
        self.name, self.path, self._sha256 = stored.name, stored.path, stored.sha256
        self.label_codes: dict[int, dict[Value, Decimal]] = {}

    @property
    def sha256(self) -> str:
        return self._sha256

    def codes(self, column: int) -> Mapping[Value, Decimal] | None:
        return self.label_codes.get(column) or super().codes(column)


@contextmanager
def _reading(stored: Stored, what: str, *libraries: str) -> Iterator[None]:
    if not all(map(find_spec, libraries)):
        raise missing_extra("formats", f"{stored.label} holds {what}, and reading that")
    try:
        with working(f"reading {stored.name}"):
            yield
    except (TndpqError, MemoryError):
        raise
    except Exception as problem:  # Each library has errors of its own.
        raise stored.damaged(problem) from None


def open_typed(stored: Stored, kind: str, encoding: str | None) -> TypedFile:
    what = f"{_NAMES[kind]} data"
    if kind == "feather":
        with _reading(stored, what, "pyarrow"):
            return TypedFile(stored, _feather(stored))
    with _reading(stored, what, "pyreadstat", "pandas"):
        frame, facts, names = read_statistical(stored, kind, encoding)
        _require_small(stored, frame.size)
        hidden, codes = {}, {}
        for place, name in enumerate(frame.columns):
            cells = frame[name]
            if facts.readstat_variable_types[name] == "float" and cells.dtype == "float64":
                frame[name] = cells = cells.astype("float32")  # Widened, its 0.7 would be below 0.7.
            elif (
                kind in ("sas", "xport")
                and cells.dtype == "float64"
                and 0 < (width := facts.variable_storage_width[name]) < 8
            ):
                meant = {n: _untruncated(n, width, kind == "xport") for n in cells.dropna().unique().tolist()}
                frame[name] = cells = cells.map(meant)
            if labels := facts.variable_value_labels.get(name):
                words, hidden[place] = labelled(cells.dropna().unique().tolist(), labels)
                numbers = {Value(word): Value(text_of(code)).number for code, word in words.items()}
                codes[place] = {word: number for word, number in numbers.items() if number is not None}
                frame[name] = [words.get(cell, cell) for cell in cells.to_numpy()]
            elif period := re.match("%-?t([mq])", facts.original_variable_types[name] or ""):
                frame[name] = cells.map(
                    {n: _stata_period(period[1], int(n)) for n in cells.dropna().unique()}
                )
        opened = TypedFile(stored, frame.set_axis(names, axis=1))
        if hidden:
            opened.notes.append(Remark("value labels are read in place of their codes"))
        opened.labels, opened.label_codes = hidden, codes
        return opened


def _stata_period(unit: str, count: int) -> str:
    years, within = divmod(count, 12 if unit == "m" else 4)
    return f"{1960 + years}-{within + 1:02}" if unit == "m" else f"{1960 + years}-Q{within + 1}"


def _untruncated(number: float, width: int, hexadecimal: bool) -> float:
    """Return the shortest decimal that SAS would cut to this number, to store it in under 8 bytes."""
    if not math.isfinite(number) or number == int(number):
        return number
    power = math.frexp(number)[1]
    step = 2.0 ** (-(-power // 4) * 4 - 8 * (width - 1) if hexadecimal else power - (8 * width - 11))
    for digits in range(1, 17):
        rounded = float(Context(digits, ROUND_UP).create_decimal(repr(number)))
        if abs(rounded) < abs(number) + step:
            return rounded
    return number


def parquet_as_arrow(stored: Stored, header: Sequence[str], usual: Callable[[int], Any]) -> Frame:
    """Return a Parquet file as an Arrow frame, for columns whose types DuckDB does not keep.

    `usual` gives None for those columns, and the cells of any other.
    """
    what = "a type that DuckDB does not keep, such as zoned times or 16-bit floats"

    @cache
    def column(place: int) -> Any:
        with _reading(stored, what, "pyarrow"):
            cells = usual(place)
            return _parquet_column(stored, header[place]) if cells is None else cells

    with _reading(stored, what, "pyarrow"):
        return Frame(ArrowColumns(stored.name, header, column))


def parquet_categories(stored: Stored, name: str) -> Mapping[Value, Decimal] | None:
    """Return the place of each category of a column that is known to be ordered."""
    with _reading(stored, "ordered categories", "pyarrow"):
        return places_of(arrow_categories(_parquet_column(stored, name)))


def _teach_arrow() -> None:
    """Register pandas's periods and intervals with Arrow, as pandas does when it first converts one."""
    if find_spec("pandas"):
        import_module("pyarrow").array(import_module("pandas").array([], dtype="period[D]"))


def _feather(stored: Stored) -> Any:
    _teach_arrow()
    table = import_module("pyarrow.feather").read_table(str(stored.content))
    _require_small(stored, table.num_rows * table.num_columns)
    for place, cells in enumerate(table.columns):
        try:
            cells.validate(full=True)
        except ValueError as problem:
            bad = bad_cell("data", f"{stored.label} is damaged: {first_line(problem)}")
            texts = _decoded(cells) or [bad] * len(table)
            table = table.set_column(place, table.column_names[place], [texts])
    return table


def _decoded(cells: Any) -> list[str | None] | None:
    """Return a column of text cell by cell, if only its encoding is at fault. It may hold repeated ids."""
    binary = {"string": "binary", "large_string": "large_binary"}.get(str(cells.type))
    if binary is None:
        return None
    try:
        (raw := cells.cast(binary)).validate(full=True)
    except ValueError:
        return None
    return [cell if cell is None else utf_8(cell) for cell in raw.to_pylist()]


def _parquet_column(stored: Stored, name: str) -> Any:
    """Return one column of all the parts. As in DuckDB, its name may differ in case between them."""
    import pyarrow
    from pyarrow import parquet

    _teach_arrow()
    pieces, rows = list[Any](), 0
    for path in [stored.content / part for part in stored.parts] or [stored.content]:
        with parquet.ParquetFile(path) as file:
            _require_small(stored, rows := rows + file.metadata.num_rows)
            names = file.schema_arrow.names
            own = [name] if name in names else [other for other in names if other.lower() == name.lower()][:1]
            pieces.append(
                file.read(own)[0] if own else pyarrow.chunked_array([pyarrow.nulls(file.metadata.num_rows)])
            )
    kinds = {str(piece.type): piece.type for piece in pieces if piece.type != pyarrow.null()}
    if len(kinds) > 1:
        message = f"the parts of {stored.label} hold `{name}` as {' and as '.join(sorted(kinds))}"
        raise TndpqError("data", message, "save them all with one type")
    (kind,) = kinds.values()
    chunks = (
        chunk if chunk.type == kind else pyarrow.nulls(len(chunk), kind)
        for piece in pieces
        for chunk in piece.chunks
    )
    cells = pyarrow.chunked_array(list(chunks), kind)
    cells.validate(full=True)
    stored.require_unchanged()
    return cells


def _require_small(stored: Stored, cells: int) -> None:
    if cells > limits.TYPED_CELLS:
        message = f"{stored.label} has more cells than the limit of {limits.TYPED_CELLS:,} for its format"
        raise TndpqError("limit", message, "save the columns that you need as CSV or plain Parquet")
