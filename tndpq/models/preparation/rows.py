"""The individuals of a table, as the cells that a model is handed."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas

from tndpq import limits, tables
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.loading.missing import InputNumbers, require_known_missing
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import Amounts, Codes, Column, distinct, first_places, joint_codes, taken
from tndpq.models.preparation.inputs import Roles
from tndpq.table_spec import Bins, Let, Period
from tndpq.tables import CountedTable, RowAccount, Weights
from tndpq.tables.engines.databases.opening import is_relation
from tndpq.tables.engines.raw import Key, RawColumn
from tndpq.tables.model_rows import scan_rows

_SAMPLED, _FRACTION = 200, re.compile(r"\.[0-9]*[1-9]")


def in_memory(data: Any) -> Any:
    """Return the data, with a lazy frame collected, since each run may give its rows in another order."""
    frame = None if is_relation(data) else nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.LazyFrame):
        return data
    backend: Any = "polars" if frame.implementation.is_polars() else "pandas"
    try:
        return frame.head(limits.ROWS_IN_MEMORY + 1).collect(backend).to_native()
    except Exception as problem:
        raise TndpqError("data", f"cannot collect the frame: {str(problem)[:200]}") from problem


@dataclass(frozen=True)
class Rows:
    """The rows used. Each has a code into each of the `columns`, and `values` that tndpq reads them as."""

    columns: Mapping[str, Column]
    codes: Codes
    values: Mapping[str, tables.Column]
    texts: Mapping[str, RawColumn]
    """The cells as the table writes them, for the columns that the model could be handed as text."""
    weights: Weights
    places: Any
    """Where in the source each row stands."""
    account: RowAccount
    headings: Sequence[Any]
    """What the model's frame calls its inputs."""
    backend: Any
    """The library of that frame."""
    passed: Any
    """That of the user's own frame, whose types were chosen, or None for a file."""
    own_types: frozenset[str]
    """The columns that come typed from a frame or a Parquet file, and not from text."""
    as_text: Mapping[str, bool] = field(default_factory=dict)
    """The columns that are handed as text, each with whether it keeps the spaces around it."""
    blanks: Mapping[str, str | None] = field(default_factory=dict)
    """What stands for an empty cell, where that is not NaN."""

    @cached_property
    def sizes(self) -> Any:
        """The weights as floats, for shares that only describe."""
        return self.weights.floats()

    def share(self, marked: Any) -> float:
        return 1.0 if marked.all() else float(self.sizes[marked].sum() / self.sizes.sum())

    def some(self, rows: Any) -> "Rows":
        """Return the rows at these places. The columns keep all their values."""
        return replace(
            self,
            codes={name: codes[rows] for name, codes in self.codes.items()},
            values={name: column.take(rows) for name, column in self.values.items()},
            texts={},
            weights=self.weights.take(rows),
            places=self.places[rows],
        )

    def commonest(self, name: str) -> list[Any]:
        """Return a column's distinct cells that are not empty, the commonest first."""
        column, order = self.columns[name], np.argsort(-np.bincount(self.codes[name]), kind="stable")
        cells = (column.items[code] for code in order.tolist() if column.merged[code])
        return [cell for cell in cells if isinstance(cell, Hashable)]

    def usual_codes(self, column: str, by: str) -> Any:
        """Return, for each value of `by`, the code of the column's cell that most of its rows have."""
        own, groups = self.codes[column], self.codes[by]
        pairs = joint_codes([groups, own], len(own))
        heaviest = first_places(pairs)[np.argsort(-np.bincount(pairs, self.sizes), kind="stable")]
        return own[heaviest[first_places(groups[heaviest])]]

    def written(self, name: str, padded: bool) -> "Rows":
        """Return the rows with this column as text."""
        raw, empty = self.texts[name], self.blanks.get(name, np.nan)
        written = [empty if not text.strip() else text if padded else text.strip() for text in raw.texts]
        cells = pandas.Series(written, dtype=object if empty is None else None)
        column, codes = _coded(taken(cells, raw.codes), self.values[name])
        # A text such as `NA` that the model knows is a value, and not an empty cell.
        pairs = zip(column.merged, column.items, strict=True)
        merged = [Value(cell) if isinstance(cell, str) and not value else value for value, cell in pairs]
        columns = {**self.columns, name: Column(column.cells, merged)}
        as_text = {**self.as_text, name: padded}
        return replace(self, columns=columns, codes={**self.codes, name: codes}, as_text=as_text)


def read_rows(
    data: Any, table: CountedTable, roles: Roles, model: Model, with_unsettled: bool = False
) -> Rows:
    """Return the rows that `where` keeps. Frames and Parquet keep their types, and text is typed."""
    names = [*roles.protected, *roles.held, *roles.coded]
    amounts = _amounts(table, [name for name in roles.held if name not in (*model.encoded, *model.listed)])
    scanner, scan = scan_rows(table, [*names, *roles.inputs], with_unsettled, amounts)
    # The rows that `where` leaves out also tell how a column is coded.
    require_known_missing(model, lambda: [_numbers(name, scan.values[name]) for name in roles.inputs])
    places, lets = np.flatnonzero(scan.occurs)[scan.kept], scanner.names.lets
    values = {name: column.take(scan.kept) for name, column in scan.values.items()}
    at = {name: scanner.names.columns(name)[0] for name in names if name not in lets}

    frame: Any = None if is_relation(data) else nw.from_native(data, pass_through=True, eager_only=True)
    passed = frame.implementation if isinstance(frame, nw.DataFrame) else None
    backend = passed if passed and model.kind == "function" else nw.Implementation.PANDAS
    cells = {name: let_cells(lets[name], values[name], backend) for name in names if name in lets}
    texts, own_types = dict[str, RawColumn](), set(at)
    for name, place in at.items():
        if not backend.is_pandas():
            cells[name] = frame[:, place][places.tolist()].to_native()
            continue
        if name in amounts and values[name].continuous:
            native = scanner.source.native(place)
            cells[name] = pandas.Series(values[name].floats()) if native is None else taken(native, places)
            own_types -= {name} if native is None else set()
            continue
        if name in amounts:  # Some cell is no plain number, after all.
            return read_rows(
                data, table, roles, replace(model, encoded=model.encoded | {name}), with_unsettled
            )
        texts[name] = raw = scan.raw[Key(place)].take(scan.kept).compact()
        if (native := scanner.source.native(place)) is not None:
            cells[name] = taken(native, places)
        else:
            cells[name] = taken(_typed(values[name].cells(first_places(raw.codes)), raw.texts), raw.codes)
            own_types.remove(name)
    coded = {name: _coded(cells[name], values[name]) for name in names}

    header = frame.columns if passed else []
    headings = [
        header[at[name]] if at.get(name, len(header)) < len(header) else name for name in roles.inputs
    ]
    used, dropped = scan.weights.total(scan.kept), scan.weights.total(~scan.kept)
    return Rows(
        columns={name: column for name, (column, _) in coded.items()},
        codes={name: codes for name, (_, codes) in coded.items()},
        values=values,
        texts=texts,
        weights=scan.weights.take(scan.kept),
        places=places,
        account=RowAccount(used, dropped, 0, scan.empty, scan.weightless),
        headings=model.names or headings,
        backend=backend,
        passed=passed,
        own_types=frozenset(own_types),
    )


def _amounts(table: CountedTable, names: Sequence[str]) -> list[str]:
    """Return the continuous columns that have fractions. A model may know whole numbers as text."""
    if (scanner := table.scanner) is None or not (continuous := [*filter(scanner.is_continuous, names)]):
        return []
    texts = scanner.source.sampled_rows(_SAMPLED).texts
    return [name for name in continuous if any(map(_FRACTION.search, texts[scanner.names.columns(name)[0]]))]


def _coded(cells: Any, values: tables.Column) -> tuple[Column, Any]:
    """Return the distinct cells, and each row's code."""
    codes, firsts = distinct(cells)
    if values.continuous:
        own = values.take(firsts)
        listed = own.entries[own.entries < len(own.values.listed)]
        if len(np.unique(listed)) == len(listed):  # Else some cells, such as 0.0 and -0.0, share a value.
            return Amounts.of(taken(cells, firsts), own), codes
    return Column(taken(cells, firsts), values.cells(firsts)), codes


def _typed(values: Sequence[Value], texts: Sequence[str]) -> Any:
    """Return texts as numbers or truths if all of them are, and else trimmed."""
    present = set(filter(None, values))
    numbers = {value: value.number for value in present if value.number is not None}
    typed: dict[Value, object]
    if len(numbers) == len(present):
        whole = all(n.adjusted() < 18 and n == n.to_integral_value() for n in numbers.values())
        # To a model that makes text of its numbers, 1.0 is not 1. So they are floats where pandas has floats.
        whole = whole and not any(text.rstrip().rstrip("0").endswith(".") for text in texts if text != ".")
        typed = {value: int(n) if whole else float(n) for value, n in numbers.items()}
    elif {Value(value.spelling) for value in present} <= {"true", "false"}:
        typed = {value: Value(value.spelling) == "true" for value in present}
    else:
        return pandas.Series(
            [text.strip() if value else np.nan for value, text in zip(values, texts, strict=True)]
        )
    return pandas.Series([typed.get(value, np.nan) for value in values])


def _numbers(name: str, values: tables.Column) -> InputNumbers:
    truths = [values.isin([Value("false")]), values.isin([Value("true")])]
    return InputNumbers(name, np.select(truths, [0.0, 1.0], values.floats()), by_row=True)


def let_kind(let: Let) -> str:
    if isinstance(let.definition, Period):
        return "whole" if let.definition.unit == "year" else "text"
    return "text" if isinstance(let.definition, Bins) else "truth"


def let_cells(let: Let, column: tables.Column, backend: Any) -> Any:
    """Return a `let`'s values as a column of this library."""
    kind, (values, places) = let_kind(let), column.factorized()
    typed = {"text": lambda value: value.spelling, "whole": lambda value: int(value.spelling)}
    cell_of: Callable[[Value], object] = typed.get(kind, lambda value: value == "true")
    if backend.is_pandas():
        return taken(pandas.Series([cell_of(value) if value else np.nan for value in values]), places)
    types = {"text": nw.String(), "whole": nw.Int64(), "truth": nw.Boolean()}
    cells = [cell_of(value) if value else None for value in values]
    return taken(nw.new_series(let.name, cells, types[kind], backend=backend).to_native(), places.astype(int))


def native_frame(columns: Mapping[Any, Any], backend: Any) -> Any:
    library = backend.to_native_namespace()
    return library.table(dict(columns)) if backend.is_pyarrow() else library.DataFrame(dict(columns))
