"""`handed` lines: from the values that a certificate holds, back to the cells that the model was given."""

import datetime
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.asking.twins import Twins
from tndpq.models.preparation.cells import EMPTY, listed, value_of
from tndpq.models.preparation.rows import let_kind
from tndpq.syntax.statements import Handed

_READERS: dict[str, Callable[[str], Any]] = {
    "text": str,
    "category": str,
    "whole": int,
    "number": float,
    "single": lambda text: float(np.float32(text)),
    "truth": lambda text: {"true": True, "false": False}[text.casefold()],
    "time": pandas.Timestamp,
    "date": datetime.date.fromisoformat,
    "mixed": json.loads,
}
_KINDS = {str: "text", int: "whole", float: "number", bool: "truth", datetime.date: "date"}


def handed_lines(twins: Twins, strata: Sequence[int]) -> Iterator[Handed]:
    """One for each input, in the model's order. They name no cell that these strata lack."""
    roles = twins.roles
    for name, heading in zip(roles.inputs, map(str, twins.rows.headings), strict=True):
        if name not in twins.columns:
            (let,) = (each for each in roles.derived if each.name == name)
            yield Handed(heading, let_kind(let), name)
            continue
        variable, column = roles.coded.get(name, name), twins.columns[name]
        codes = np.arange(len(twins.columns[variable]))
        codes = np.unique(twins.held[name][list(strata)]) if name in twins.held else codes
        own = twins.follows[name][codes] if name in roles.coded else codes
        values = [twins.columns[variable].names[code] for code in codes.tolist()]
        yield handed(heading, variable, values, [column.items[code] for code in own.tolist()], column.cells)


def handed(
    heading: str,
    variable: str,
    values: Sequence[Value],
    cells: Sequence[Any],
    column: Any,
    every: bool = False,
) -> Handed:
    """Unless `every` is wanted, it lists only the cells that do not follow from their values."""
    for kind in (_kind(cells, column), "mixed"):
        with suppress(TypeError, ValueError):
            unusual = [pair for pair in zip(values, cells, strict=True) if every or not _follows(kind, *pair)]
            said = tuple((value, _text(kind, cell)) for value, cell in unusual)
            read = (_read(kind, text) for _, text in said)
            if all(map(_same, read, (cell for _, cell in unusual))):
                return Handed(heading, kind, variable, said)
    return Handed(heading, "other", variable, tuple((value, "") for value in values if every))


def _kind(cells: Sequence[Any], column: Any) -> str:
    types, stored = (
        {type(cell) for cell in cells if value_of(cell)},
        str(getattr(column, "dtype", "")).lower(),
    )
    # To scikit-learn, None among text is not NaN.
    if len(types) > 1 or (stored == "object" and any(cell is None for cell in cells) and types <= {str}):
        return "mixed"
    kind = next(iter(types), float)
    if issubclass(kind, datetime.datetime):
        return "time"
    special = {(float, "float32"): "single", (str, "category"): "category"}
    return special.get((kind, stored)) or _KINDS.get(kind, "mixed")


def _text(kind: str, cell: Any) -> str:
    return json.dumps(cell) if kind == "mixed" else cell if isinstance(cell, str) else value_of(cell).spelling


def _read(kind: str, text: str) -> Any:
    return _READERS[kind](text) if text else np.nan


def _follows(kind: str, value: Value, cell: Any) -> bool:
    with suppress(KeyError, ValueError):
        return kind != "mixed" and _same(_read(kind, "" if value == EMPTY else value.spelling), cell)
    return False


def _same(one: Any, other: Any) -> bool:
    if all(not isinstance(each, str) and not value_of(each) for each in (one, other)):
        return True
    return bool(one == other) and (not isinstance(one, float) or repr(one) == repr(other))


def cell_for(said: Handed, value: Value) -> Any:
    return cells_for(said, [value])[0]


def cells_for(said: Handed, values: Sequence[Value]) -> list[Any]:
    if said.kind not in _READERS:
        message = f"the cells of `{said.input}` are of a type that a certificate cannot hold"
        raise TndpqError("model", message, "to confirm the answers, run the audit again")
    texts = {EMPTY: "", **dict(said.cells)}
    try:
        cells = {value: _read(said.kind, texts.get(value, value.spelling)) for value in set(values)}
    except (KeyError, ValueError, RecursionError):
        raise TndpqError("model", f"not every value of `{said.variable}` is `{said.kind}`") from None
    return [cells[value] for value in values]


def column_for(said: Handed, values: Sequence[Value], backend: Any) -> Any:
    cells = cells_for(said, values)
    types = {"single": "float32", "category": "category", "mixed": object}
    column = pandas.Series(cells, dtype=types.get(said.kind))
    if backend.is_pandas():
        return column
    present = [None if gap else cell for cell, gap in zip(cells, listed(column.isna()), strict=True)]
    kind = nw.Float32() if said.kind == "single" else None
    return nw.new_series(said.input, present, kind, backend=backend).to_native()
