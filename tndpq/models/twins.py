"""The individuals of a table, and frames of their twins: the same rows with other protected values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from math import prod
from typing import Any

import narwhals as nw
import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.models.answers import Model
from tndpq.models.cells import distinct, listed, named
from tndpq.models.inputs import Roles
from tndpq.recipe import Bins, Let, columns_read
from tndpq.tables import CountedTable, RowAccount, scan_rows
from tndpq.tables.counts import conditions
from tndpq.tables.counts.counting import plainly
from tndpq.tables.counts.rows import kept_places, typed_frame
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
    """The rows used. `cells` are what the model is handed, and `values` what tndpq reads them as.

    `padded` has the columns of a text file whose cells have spaces around them, as they are written.
    """

    cells: Mapping[str, Any]
    padded: Mapping[str, Any]
    values: Mapping[str, Sequence[Value]]
    weights: Sequence[Weight]
    places: Sequence[int]
    account: RowAccount
    headings: Sequence[Any]
    backend: Any


def read_rows(data: Any, table: CountedTable, roles: Roles, model: Model) -> Rows:
    own = [*roles.protected, *roles.held]
    scanner, scan = scan_rows(table, [*own, *roles.inputs])
    places = kept_places(scan)
    weights = list(compress(scan.weights, scan.kept))
    used = sum(weights)
    account = RowAccount(plainly(used), plainly(sum(scan.weights) - used), 0, scan.empty, scan.weightless)
    values = {name: list(compress(scan.values[name], scan.kept)) for name in (*own, *roles.inputs)}
    at = {name: scanner.names.columns(name)[0] for name in own if name not in scanner.names.lets}

    frame: Any = nw.from_native(data, pass_through=True, eager_only=True)
    is_frame = isinstance(frame, nw.DataFrame)
    cells: dict[str, Any]
    if model.kind == "function" and is_frame and not frame.implementation.is_pandas():
        backend = frame.implementation
        cells = {name: frame[:, place][places].to_native() for name, place in at.items()}
        lets = scanner.names.lets
        cells |= {name: _let_cells(lets[name], values[name], backend) for name in own if name not in at}
    else:
        backend, cells = nw.Implementation.PANDAS, dict(typed_frame(scanner, scan, own).items())
    padded = {}
    for name, place in at.items():
        if not is_frame and cells[name].dtype.kind == "O":
            texts = list(compress(scan.texts[Key(place)], scan.kept))
            pairs = zip(cells[name].tolist(), texts, strict=True)
            written = pandas.Series([text if isinstance(cell, str) else cell for cell, text in pairs])
            if any(text != text.strip() for text in set(texts)) and not written.equals(cells[name]):
                padded[name] = written

    header = frame.columns if is_frame else []
    headings = [
        header[at[name]] if at.get(name, len(header)) < len(header) else name for name in roles.inputs
    ]
    as_fitted = model.names if model.kind != "onnx" else None
    return Rows(cells, padded, values, weights, places, account, as_fitted or headings, backend)


def _let_cells(let: Let, values: Sequence[Value], backend: Any) -> Any:
    bins = isinstance(let.definition, Bins)
    cells = [(value.spelling if bins else value == "true") if value else None for value in values]
    if backend.is_pandas():
        return pandas.Series([np.nan if cell is None else cell for cell in cells])
    return nw.new_series(let.name, cells, nw.String() if bins else nw.Boolean(), backend=backend).to_native()


@dataclass(frozen=True)
class Column:
    """`codes` has one for each row. `firsts`, `names` and `merged` have one entry for each code."""

    cells: Any
    codes: Any
    firsts: Any
    names: list[Value]
    merged: list[Value]

    def take(self, rows: Any) -> Any:
        taken = self.cells.gather(rows) if hasattr(self.cells, "gather") else self.cells.take(rows)
        return taken.reset_index(drop=True) if isinstance(taken, pandas.Series) else taken

    def distinct_cells(self) -> list[Any]:
        return listed(self.take(self.firsts))


def _column(cells: Any, values: Sequence[Value]) -> Column:
    codes, firsts = distinct(cells)
    merged = [values[row] for row in firsts]
    every = listed(cells)
    return Column(cells, codes, firsts, named([every[row] for row in firsts], merged), merged)


class Twins:
    """Rows that agree on all that is held form a stratum. Each is asked about in every protected group.

    `sizes` counts each protected variable's values, and `asked` is 1 instead for one that the model is
    not handed: those twins are one and the same query.
    """

    def __init__(self, rows: Rows, roles: Roles, padded: bool) -> None:
        self.rows, self.roles, self.padded = rows, roles, padded
        cells = {**rows.cells, **(rows.padded if padded else {})}
        self.columns = {name: _column(column, rows.values[name]) for name, column in cells.items()}
        self.stratum_of = np.zeros(len(rows.weights), np.int64)
        for name in roles.held:
            column = self.columns[name]
            self.stratum_of = pandas.factorize(self.stratum_of * len(column.names) + column.codes)[0]
        self.first_rows = np.unique(self.stratum_of, return_index=True)[1]
        self.sizes = tuple(len(self.columns[name].names) for name in roles.protected)
        if len(self.first_rows) * prod(self.sizes) > limits.CELLS:
            raise TndpqError(
                "limit",
                f"{len(self.first_rows):,} distinct rows in {prod(self.sizes):,} combinations of the "
                f"protected values make more than the limit of {limits.CELLS:,} answers",
                "keep fewer rows with --where, or protect fewer variables at a time",
            )
        codes = [self.columns[name].codes for name in roles.protected]
        self.group_of = np.ravel_multi_index(codes, self.sizes)
        sizes = zip(roles.protected, self.sizes, strict=True)
        self.asked = tuple(size if roles.reaches_model(name) else 1 for name, size in sizes)
        self.queries = len(self.first_rows) * prod(self.asked)

    def frame(self, queries: Any) -> Any:
        """The model's inputs for these queries, which are numbered by stratum and then by group."""
        strata, *groups = np.unravel_index(queries, (len(self.first_rows), *self.asked))
        source = dict.fromkeys(self.roles.held, self.first_rows[strata])
        for name, codes in zip(self.roles.protected, groups, strict=True):
            source[name] = self.columns[name].firsts[codes]
        cells = {name: self.columns[name].take(source[name]) for name in self.roles.inputs if name in source}
        values: dict[str, Sequence[Value]] = {}
        for let in self.roles.derived:
            for name in set(columns_read(let.definition)) - values.keys():
                values[name] = [self.rows.values[name][row] for row in source[name]]
            values[let.name] = conditions.derive(let, values)
            cells[let.name] = _let_cells(let, values[let.name], self.rows.backend)
        headed = dict(zip(self.rows.headings, (cells[name] for name in self.roles.inputs), strict=True))
        library = self.rows.backend.to_native_namespace()
        return library.table(headed) if self.rows.backend.is_pyarrow() else library.DataFrame(headed)

    def stratum(self, index: int) -> dict[str, Value]:
        row = self.first_rows[index]
        return {name: self.columns[name].names[self.columns[name].codes[row]] for name in self.roles.held}

    def group(self, index: int) -> dict[str, Value]:
        codes = zip(self.roles.protected, np.unravel_index(index, self.sizes), strict=True)
        return {name: self.columns[name].names[code] for name, code in codes}
