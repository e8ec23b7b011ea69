"""Trying single cells on a model, to see which of them it tells apart."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import Model, noise_of
from tndpq.models.asking.queries import ask
from tndpq.models.asking.twins import Twins
from tndpq.models.preparation.cells import listed, series_like, taken

PROBES = 100
NONSENSE, FAR = "qzx7-no-such-value", 987_654
"""A text and a code that no model knows."""
_ONE_BY_ONE = 60
"""How many cells are tried singly when the model refuses them together."""

Echo = Any
"""The model's outputs for one cell in each of the probing rows, or None if it refuses the cell."""


class Prober:
    """A sample of the queries, into which cells are put. `plain` is the model's echo of them as they are."""

    def __init__(self, model: Model, twins: Twins) -> None:
        self.model, self.twins = model, twins
        queries = np.random.default_rng(0).choice(twins.queries, min(PROBES, twins.queries), replace=False)
        self.rows, self.count = twins.cells(queries), len(queries)
        self.plain = self._echo(self.rows, self.count)

    def widen(self, respellings: Sequence[Mapping[str, Mapping[Any, Any]]]) -> None:
        """Adds copies of the rows in other spellings, since one unknown value can mask another."""
        first, count = {name: listed(cells) for name, cells in self.rows.items()}, self.count
        for respelt in filter(None, respellings):
            longer = {}
            for name, cells in self.rows.items():
                spelt = respelt.get(name, {})
                more = [spelt.get(cell, cell) if isinstance(cell, str) else cell for cell in first[name]]
                again = np.concatenate([np.arange(self.count), np.arange(count)])
                longer[name] = series_like(cells, [*listed(cells), *more]) if spelt else taken(cells, again)
            echo = self._echo(longer, self.count + count)
            if echo is not None and not alike(echo[:count], echo[self.count :]):
                self.rows, self.count, self.plain = longer, self.count + count, echo

    def echoes(self, name: str, cells: Sequence[Any]) -> list[Echo]:
        """For each cell in turn in the place of this input."""
        found: dict[int, Echo] = {}
        for kind in dict.fromkeys(map(type, cells)):  # A column has one type.
            places = [place for place, cell in enumerate(cells) if type(cell) is kind]
            together = self._echoes(name, [cells[place] for place in places])
            if together is None and len(places) > 1:
                singly = (self._echoes(name, [cells[place]]) for place in places[:_ONE_BY_ONE])
                together = [each and each[0] for each in singly]
            found |= dict(zip(places, together or (), strict=False))
        return [found.get(place) for place in range(len(cells))]

    def variety(self, name: str, most: int) -> int:
        """How many different echoes the first few of an input's own cells have."""
        kinds: list[Echo] = []
        for echo in self.echoes(name, self.twins.columns[name].items[:most]):
            kinds += [] if echo is None or any(alike(echo, each) for each in kinds) else [echo]
        return len(kinds)

    def _echoes(self, name: str, cells: Sequence[Any]) -> list[Echo] | None:
        which, again = np.divmod(np.arange(len(cells) * self.count), self.count)
        rows = {each: taken(column, again) for each, column in self.rows.items()}
        try:
            rows[name] = taken(series_like(self.rows[name], cells), which)
        except Exception:  # Each library has its own error for a cell that a type cannot hold.
            return None
        echo = self._echo(rows, len(again))
        return None if echo is None else list(np.split(echo, len(cells)))

    def _echo(self, rows: Mapping[str, Any], count: int) -> Echo:
        try:
            reply = ask(self.model, self.twins.frame(rows), count, quietly=True)
        except TndpqError:
            return None
        output = reply.output.reshape(count, -1)
        if reply.labels is None or output.dtype.kind != "f":
            return output
        known = [] if reply.classes is None else list(reply.classes)
        places = [
            known.index(label) if label in known else hash(label) % 997 for label in reply.labels.tolist()
        ]
        return np.column_stack([output, np.array(places, output.dtype)])


def alike(one: Echo, other: Echo) -> bool:
    if one is None or other is None or one.shape != other.shape:
        return False
    if one.dtype.kind == other.dtype.kind == "f":
        noise = float(max(noise_of(one), noise_of(other)))
        return bool(np.allclose(one, other, rtol=noise, atol=noise))
    return bool((one == other).all())
