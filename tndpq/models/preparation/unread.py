"""Shows that an opaque model does not read an input: it answers as before, and never looks at those cells.

To leave the column out would not show it, since `get_dummies` and `reindex` fill in what is absent.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.queries import BATCH, ask
from tndpq.models.asking.twins import Twins
from tndpq.models.loading.model import Model
from tndpq.models.preparation.probes import alike

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_USES = (
    *("getattribute", "eq", "ne", "lt", "le", "gt", "ge", "hash", "bool", "str", "repr", "format"),
    *("len", "iter", "contains", "getitem", "int", "float", "index", "round", "abs", "neg", "invert"),
    *_ARITHMETIC,
    *(f"r{operator}" for operator in _ARITHMETIC),
)
_BY_NAME = ("select", "drop", "column", "get_column")
"""The methods of Polars and Arrow that take columns by name."""

Alarm = Callable[..., NoReturn]


def is_unread(model: Model, twins: Twins, name: str) -> bool:
    """Return whether the model never looks at this input, on the rows and new inputs tried."""
    if name in twins.roles.dropped:
        return True
    if model.kind not in ("function", "estimator", "skops"):
        return False
    queries = twins.sample(BATCH)
    heading, looks = twins.rows.headings[twins.roles.inputs.index(name)], list[bool]()

    def alarm(*_: Any) -> NoReturn:
        looks.append(True)  # The model may catch the error.
        raise TypeError(f"`{name}` was read")

    unguarded, frame = (twins.frame(twins.cells(queries)) for _ in range(2))
    guarded = (
        _with_guarded_cells(frame, heading, alarm)
        if isinstance(frame, pandas.DataFrame)
        else _NamedColumns(frame, heading, alarm)
    )
    try:
        got, usual = (ask(model, rows, len(queries), quietly=True) for rows in (guarded, unguarded))
    except TndpqError:
        return False
    return not looks and alike(got.output, usual.output)


def _with_guarded_cells(frame: pandas.DataFrame, heading: Any, alarm: Alarm) -> pandas.DataFrame:
    """Return the frame, made to raise the alarm if that column is taken, its type asked or a cell used."""
    empty, guard = frame.head(0), type("Guard", (), {})

    class GuardedFrame(pandas.DataFrame):  # type: ignore[misc,unused-ignore]
        @property
        def _constructor(self) -> type:
            return GuardedFrame

        @property
        def dtypes(self) -> Any:
            return alarm() if heading in self.columns else super().dtypes

        def __getitem__(self, key: Any) -> Any:
            return alarm() if isinstance(key, str | int) and key == heading else super().__getitem__(key)

        def select_dtypes(self, *chosen: Any, **keywords: Any) -> Any:
            if heading in self.columns and heading in empty.select_dtypes(*chosen, **keywords).columns:
                alarm()
            return super().select_dtypes(*chosen, **keywords)

    frame[heading] = pandas.Series([guard()] * len(frame), dtype=object)
    guarded = GuardedFrame(frame)
    for use in _USES:  # Only now, since pandas looks at the cells of a new column.
        setattr(guard, f"__{use}__", alarm)
    return guarded


class _NamedColumns:
    """A Polars or Arrow frame that gives out its other columns by name, and raises the alarm at all else."""

    def __init__(self, frame: Any, heading: str, alarm: Alarm) -> None:
        self._frame, self._heading, self._alarm = frame, heading, alarm

    def __len__(self) -> int:
        return len(self._frame)

    def __getitem__(self, key: Any) -> Any:
        return self._call("__getitem__", key)

    def __getattr__(self, method: str) -> Any:
        return (lambda *keys: self._call(method, *keys)) if method in _BY_NAME else self._alarm()

    def _call(self, method: str, *keys: Any) -> Any:
        names = [name for key in keys for name in (key if isinstance(key, list) else [key])]
        own = getattr(self._frame, "column_names", None) or self._frame.columns
        if not all(isinstance(name, str) and name in own for name in names):
            self._alarm()
        if (self._heading in names) != (method == "drop"):
            self._alarm()
        return getattr(self._frame, method)(*keys)
