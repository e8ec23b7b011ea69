"""`handed` lines, which map the values in a certificate to the cells that the model was given."""

import datetime
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import EMPTY, listed, value_of
from tndpq.syntax.statements import Handed

if TYPE_CHECKING:
    from tndpq.models.asking.twins import Twins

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


class Disagreement(Exception):
    """The model is not the one that the certificate is about. Its text says how that shows."""


def require_inputs(model: Model, lines: Sequence[Handed]) -> None:
    headings = tuple(line.input for line in lines)
    if (model.names or headings) != headings or (model.width or len(lines)) != len(lines):
        raise Disagreement("it takes other inputs than those that the certificate lists")


def handed(
    heading: str, twins: "Twins", name: str, codes: Sequence[int] | None = None, every: bool = False
) -> Handed:
    """Return the line for an input, over all the values of its variable or those with these `codes`.

    Unless `every` is wanted, it lists only the cells that do not follow from their values.
    """
    variable, column = twins.roles.coded.get(name, name), twins.columns[name]
    codes = range(len(twins.columns[variable])) if codes is None else codes
    values = [twins.columns[variable].names[code] for code in codes]
    cells = [column.items[twins.follows[name][code] if name != variable else code] for code in codes]
    for kind in (_kind(cells, column.cells), "mixed"):
        with suppress(TypeError, ValueError):
            unusual = [pair for pair in zip(values, cells, strict=True) if every or not _follows(kind, *pair)]
            if all(_same(_read(kind, _text(kind, cell)), cell) for _, cell in unusual):
                return Handed(
                    heading, kind, variable, tuple((value, _text(kind, cell)) for value, cell in unusual)
                )
    return Handed(heading, "other", variable, tuple((value, "") for value in values if every))


def _kind(cells: Sequence[Any], column: Any) -> str:
    types = {type(cell) for cell in cells if value_of(cell)}
    stored = str(getattr(column, "dtype", "")).lower()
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
    if all(not isinstance(cell, str) and not value_of(cell) for cell in (one, other)):
        return True
    return bool(one == other) and (not isinstance(one, float) or repr(one) == repr(other))


def cells_for(line: Handed, values: Sequence[Value]) -> list[Any]:
    if line.kind not in _READERS:
        message = f"the cells of `{line.input}` are of a type that a certificate cannot hold"
        raise TndpqError("model", message, "to confirm the answers, run the audit again")
    texts = {EMPTY: "", **dict(line.cells)}
    try:
        cells = {value: _read(line.kind, texts.get(value, value.spelling)) for value in set(values)}
    except (KeyError, ValueError, RecursionError):
        raise TndpqError("model", f"not every value of `{line.variable}` is `{line.kind}`") from None
    return [cells[value] for value in values]


def column_for(line: Handed, values: Sequence[Value], backend: Any) -> Any:
    cells = cells_for(line, values)
    types = {"single": "float32", "category": "category", "mixed": object}
    column = pandas.Series(cells, dtype=types.get(line.kind))
    if backend.is_pandas():
        return column
    present = [None if gap else cell for cell, gap in zip(cells, listed(column.isna()), strict=True)]
    kind = nw.Float32() if line.kind == "single" else None
    return nw.new_series(line.input, present, kind, backend=backend).to_native()
