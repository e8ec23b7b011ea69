"""The individuals of a table, as the cells that a model is handed."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.models.loading.missing import InputNumbers, require_known_missing
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import Codes, Column, coded_column
from tndpq.models.preparation.inputs import Roles
from tndpq.table_spec import Bins, Let, Period
from tndpq.tables import CountedTable, RowAccount, scan_rows
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines.raw import Key


def in_memory(data: Any) -> Any:
    """A lazy frame is run once, since each run may give its rows in another order."""
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.LazyFrame):
        return data
    backend: Any = "polars" if frame.implementation.is_polars() else "pandas"
    try:
        return frame.head(limits.ROWS_IN_MEMORY + 1).collect(backend).to_native()
    except Exception as problem:
        raise TndpqError("data", f"cannot collect the frame: {str(problem)[:200]}") from problem


@dataclass(frozen=True)
class Rows:
    """The rows used. Each has a code into each of the `columns`, and `values` that tndpq reads them as.

    `texts` are the cells as the table writes them. The model gets those for the columns in `as_text`,
    with the spaces around them where that says True. It gets `blanks` for empty cells, or else NaN.
    """

    columns: Mapping[str, Column]
    codes: Codes
    values: Mapping[str, Sequence[Value]]
    texts: Mapping[str, Sequence[str]]
    weights: Sequence[Weight]
    places: Sequence[int]
    account: RowAccount
    headings: Sequence[Any]
    backend: Any
    typed: bool
    """Whether the user passed a frame, whose types were chosen."""
    from_pandas: bool
    own_types: frozenset[str]
    """The columns that come typed from a frame or a Parquet file, and not from text."""
    as_text: Mapping[str, bool] = field(default_factory=dict)
    blanks: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def sizes(self) -> Any:
        """The weights, for shares that only describe."""
        return np.array(self.weights, float)

    def share(self, marked: Any) -> float:
        return 1.0 if marked.all() else float(self.sizes[marked].sum() / self.sizes.sum())

    def commonest(self, name: str) -> list[Any]:
        """Return a column's distinct cells that are not empty, the commonest first."""
        column, order = self.columns[name], np.argsort(-np.bincount(self.codes[name]), kind="stable").tolist()
        return [
            column.items[at] for at in order if column.merged[at] and isinstance(column.items[at], Hashable)
        ]

    def written(self, name: str, padded: bool) -> "Rows":
        """With this column as text."""
        spelt = {text: text if padded else text.strip() for text in set(self.texts[name]) if text.strip()}
        empty = self.blanks.get(name, np.nan)
        written = [spelt.get(text, empty) for text in self.texts[name]]
        cells = pandas.Series(written, dtype=object if empty is None else None)
        column, codes = coded_column(cells, self.values[name])
        column = Column(column.cells, [*map(_read_as, column.merged, column.items)])
        columns, as_text = {**self.columns, name: column}, {**self.as_text, name: padded}
        return replace(self, columns=columns, codes={**self.codes, name: codes}, as_text=as_text)


def _read_as(value: Value, cell: Any) -> Value:
    """A text such as `NA` that the model knows is a value, and not an empty cell."""
    return Value(cell) if isinstance(cell, str) and not value else value


def read_rows(
    data: Any, table: CountedTable, roles: Roles, model: Model, with_unsettled: bool = False
) -> Rows:
    own = [*roles.protected, *roles.held, *roles.coded]
    scanner, scan = scan_rows(table, [*own, *roles.inputs], with_unsettled)
    require_known_missing(model, lambda: [_numbers(name, scan.values[name].cells()) for name in roles.inputs])
    places, weights = _places(scan), scan.weights.tolist(scan.kept)
    account = RowAccount(
        scan.weights.total(scan.kept), scan.weights.total(~scan.kept), 0, scan.empty, scan.weightless
    )
    values = {name: column.cells(scan.kept) for name, column in scan.values.items()}
    at = {name: scanner.names.columns(name)[0] for name in own if name not in scanner.names.lets}

    frame: Any = nw.from_native(data, pass_through=True, eager_only=True)
    is_frame = isinstance(frame, nw.DataFrame)
    cells: dict[str, Any]
    if model.kind == "function" and is_frame and not frame.implementation.is_pandas():
        backend, texts, own_types = frame.implementation, {}, frozenset(at)
        cells = {name: frame[:, place][places].to_native() for name, place in at.items()}
        lets = scanner.names.lets
        cells |= {name: let_cells(lets[name], values[name], backend) for name in own if name not in at}
    else:
        typed, own_types = typed_frame(scanner, scan, own)
        backend, cells = nw.Implementation.PANDAS, dict(typed.items())
        texts = {name: _texts(scan, place) for name, place in at.items()}
    coded = {name: coded_column(cells[name], values[name]) for name in own}

    header = frame.columns if is_frame else []
    headings = [
        header[at[name]] if at.get(name, len(header)) < len(header) else name for name in roles.inputs
    ]
    return Rows(
        columns={name: column for name, (column, _) in coded.items()},
        codes={name: codes for name, (_, codes) in coded.items()},
        values=values,
        texts=texts,
        weights=weights,
        places=places,
        account=account,
        headings=model.names or headings,
        backend=backend,
        typed=is_frame,
        from_pandas=is_frame and frame.implementation.is_pandas(),
        own_types=own_types,
    )


def _places(scan: Scan) -> list[int]:
    """Return where in the source the rows that `where` keeps stand."""
    return list(scan.occurs.nonzero()[0][scan.kept].tolist())


def _texts(scan: Scan, column: int) -> list[str]:
    texts, codes, _ = scan.raw[Key(column)]
    return [texts[code] for code in codes[scan.kept].tolist()]


def typed_frame(scanner: Scanner, scan: Scan, columns: Sequence[str]) -> tuple[Any, frozenset[str]]:
    """The rows that `where` keeps, as a pandas frame, and the columns that came with types of their own.

    Frames and Parquet keep their types. From text, numbers are numbers, and text is only trimmed.
    """
    places = _places(scan)
    series, own_types = {}, set()
    for name in columns:
        values = scan.values[name].cells(scan.kept)
        if name in scanner.names.lets:
            series[name] = _typed(values, [value.spelling for value in values])
            continue
        column = scanner.names.columns(name)[0]
        if (native := scanner.source.native(column)) is not None:
            series[name] = native.iloc[places].reset_index(drop=True)
            own_types.add(name)
        else:
            series[name] = _typed(values, _texts(scan, column))
    return pandas.DataFrame(series, index=range(len(places))), frozenset(own_types)


def _typed(values: list[Value], texts: list[str]) -> Any:
    present = {value for value in set(values) if value}
    numbers = {value: value.number for value in present if value.number is not None}
    typed: dict[Value, object]
    if len(numbers) == len(present):
        whole = all(n.adjusted() < 18 and n == n.to_integral_value() for n in numbers.values())
        # To a model that makes text of its numbers, 1.0 is not 1. So they are floats where pandas has floats.
        whole = whole and not any(
            text.rstrip().rstrip("0").endswith(".") for text in set(texts) if text != "."
        )
        typed = {value: int(n) if whole else float(n) for value, n in numbers.items()}
    elif {Value(value.spelling) for value in present} <= {"true", "false"}:
        typed = {value: Value(value.spelling) == "true" for value in present}
    else:
        pairs = zip(values, texts, strict=True)
        return pandas.Series([text.strip() if value else float("nan") for value, text in pairs])
    return pandas.Series([typed.get(value, float("nan")) for value in values])


def _numbers(name: str, values: Sequence[Value]) -> InputNumbers:
    """Of every row, since those that `where` leaves out also tell how the column is coded."""
    truths = {Value("false"): 0.0, Value("true"): 1.0}
    numbers = {
        each: truths.get(each, np.nan) if each.number is None else float(each.number) for each in set(values)
    }
    return InputNumbers(name, np.array([numbers[each] for each in values]), by_row=True)


def let_kind(let: Let) -> str:
    if isinstance(let.definition, Period):
        return "whole" if let.definition.unit == "year" else "text"
    return "text" if isinstance(let.definition, Bins) else "truth"


def let_cells(let: Let, values: Sequence[Value], backend: Any) -> Any:
    kind = let_kind(let)
    typed = {"text": lambda value: value.spelling, "whole": lambda value: int(value.spelling)}
    cell_of: Callable[[Value], object] = typed.get(kind, lambda value: value == "true")
    cells = [cell_of(value) if value else None for value in values]
    if backend.is_pandas():
        return pandas.Series([np.nan if cell is None else cell for cell in cells])
    types = {"text": nw.String(), "whole": nw.Int64(), "truth": nw.Boolean()}
    return nw.new_series(let.name, cells, types[kind], backend=backend).to_native()


def native_frame(columns: Mapping[Any, Any], backend: Any) -> Any:
    library = backend.to_native_namespace()
    return library.table(dict(columns)) if backend.is_pyarrow() else library.DataFrame(dict(columns))
