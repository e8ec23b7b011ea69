"""Trying cells on a model, to see which of them it tells apart, and whether it reads an input at all.

To see whether a column is read, the model is asked again with its cells replaced by objects that notice any
use. If the answers are the same and none is used, it is not read on the inputs tried.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import noise_of
from tndpq.models.asking.queries import BATCH, ask
from tndpq.models.asking.twins import Twins
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import listed, series_like, taken

NONSENSE, FAR = "qzx7-no-such-value", 987_654
"""A text and a code that no model knows."""
MOST_CELLS, MOST_WORDS = 40, 120
"""How many of a column's own cells are tried, and how many that no row has."""
_ROWS = 100
_ONE_BY_ONE = 60
"""How many cells are tried singly when the model refuses them together."""

Output: TypeAlias = Any
"""The model's outputs on the probe's rows, or None if it refuses them."""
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


class Probe:
    """A sample of the queries, in which one input at a time is replaced. `baseline` is their own output."""

    def __init__(self, model: Model, twins: Twins) -> None:
        self.model, self.twins = model, twins
        self._rows, self._count = twins.sample(_ROWS), min(_ROWS, twins.queries)
        self.baseline = self._output(self._rows)
        self._copies: tuple[int, dict[str, Any]] = (-1, {})
        """The rows as they were last repeated, and how many that made. Dummies all need the same."""

    def add_spellings(self, respellings: Sequence[Mapping[str, Mapping[Any, Any]]]) -> None:
        """Add copies of the rows in the spellings that matter, since one unknown value can mask another."""
        first, count = {name: listed(cells) for name, cells in self._rows.items()}, self._count
        for respelt in filter(None, respellings):
            longer, again = {}, np.concatenate([np.arange(self._count), np.arange(count)])
            for name, cells in self._rows.items():
                spelt = respelt.get(name, {})
                more = [spelt.get(cell, cell) if isinstance(cell, str) else cell for cell in first[name]]
                longer[name] = series_like(cells, [*listed(cells), *more]) if spelt else taken(cells, again)
            output = self._output(longer)
            if output is not None and not alike(output[:count], output[self._count :]):
                self._rows, self._count, self.baseline = longer, len(again), output
                self._copies = -1, {}

    def outputs(self, name: str, cells: Sequence[Any]) -> list[Output]:
        """Return the output with each cell in turn in the place of this input."""
        outputs: dict[int, Output] = {}
        for kind in dict.fromkeys(map(type, cells)):  # A column has one type.
            places = [place for place, cell in enumerate(cells) if type(cell) is kind]
            together = self._in_one_call(name, [cells[place] for place in places])
            if together is None and len(places) > 1:
                singly = (self._in_one_call(name, [cells[place]]) for place in places[:_ONE_BY_ONE])
                together = [alone and alone[0] for alone in singly]
            outputs |= dict(zip(places, together or (), strict=False))
        return [outputs.get(place) for place in range(len(cells))]

    def differing(self, name: str, cells: Sequence[Any], reference: Output) -> list[Any]:
        """Return the cells that the model takes, and answers unlike the reference."""
        outputs = zip(cells, self.outputs(name, cells), strict=True)
        return [cell for cell, output in outputs if output is not None and not alike(reference, output)]

    def variety(self, name: str, most: int) -> int:
        """Return how many different outputs the first few of an input's own cells give."""
        kinds: list[Output] = []
        for output in self.outputs(name, self.twins.columns[name].items[:most]):
            kinds += [] if output is None or any(alike(output, kind) for kind in kinds) else [output]
        return len(kinds)

    def _in_one_call(self, name: str, cells: Sequence[Any]) -> list[Output] | None:
        which, again = np.divmod(np.arange(len(cells) * self._count), self._count)
        if self._copies[0] != len(again):
            self._copies = len(again), {other: taken(column, again) for other, column in self._rows.items()}
        rows = dict(self._copies[1])
        try:
            rows[name] = taken(series_like(self._rows[name], cells), which)
        except Exception:  # Each library has its own error for a cell that a type cannot hold.
            return None
        output = self._output(rows)
        return None if output is None else list(np.split(output, len(cells)))

    def _output(self, rows: Mapping[str, Any]) -> Output:
        """Return the model's numbers, with a last column for its labels if it gives both."""
        try:
            reply = ask(self.model, self.twins.frame(rows), quietly=True)
        except TndpqError:
            return None
        output = reply.output.reshape(len(reply.output), -1)
        if reply.labels is None or output.dtype.kind != "f":
            return output
        known = [] if reply.classes is None else list(reply.classes)
        places = [
            known.index(label) if label in known else hash(label) % 997 for label in reply.labels.tolist()
        ]
        return np.column_stack([output, np.array(places, output.dtype)])


def alike(one: Output, *others: Output) -> bool:
    """Return whether each of the others equals the first, within noise. A refusal is like nothing."""

    def same(other: Output) -> bool:
        if one is None or other is None or one.shape != other.shape:
            return False
        if one.dtype.kind == other.dtype.kind == "f":
            noise = float(max(noise_of(one), noise_of(other)))
            return bool(np.allclose(one, other, rtol=noise, atol=noise))
        return bool((one == other).all())

    return all(map(same, others))


def is_unread(model: Model, twins: Twins, name: str) -> bool:
    """Return whether the model never looks at this input, on the rows and new inputs tried.

    To leave the column out would not show it, since `get_dummies` and `reindex` fill in what is absent.
    """
    if name in twins.roles.dropped:
        return True
    if model.kind not in ("function", "estimator", "skops"):
        return False
    heading, looks = twins.rows.headings[twins.roles.inputs.index(name)], list[bool]()

    def alarm(*_: Any) -> NoReturn:
        looks.append(True)  # The model may catch the error.
        raise TypeError(f"`{name}` was read")

    unguarded, frame = (twins.frame(twins.sample(BATCH)) for _ in range(2))
    guarded = (
        _with_guarded_cells(frame, heading, alarm)
        if isinstance(frame, pandas.DataFrame)
        else _NamedColumns(frame, heading, alarm)
    )
    try:
        got, usual = (ask(model, rows, quietly=True) for rows in (guarded, unguarded))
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
