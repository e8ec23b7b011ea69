"""A network's twins as arrays of floats."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from tndpq.kernel.model.network.bounds import TwinNetwork
from tndpq.kernel.model.network.features import InputFeatures
from tndpq.kernel.model.network.layers import Layer
from tndpq.kernel.model.space import Axis, pieces_in

Floats = Any


def float_layer(layer: Layer) -> tuple[Floats, Floats]:
    """Return the weights, by unit and input, and the biases. Raises `OverflowError` if they are vast."""
    weights = [[weight / layer.denominator for weight in row] for row in layer.weights]
    return np.array(weights, float), np.array([bias / layer.denominator for bias in layer.biases])


class Run(NamedTuple):
    """Adjoining pieces of a number, from `first` to `last`, or one piece that holds no number."""

    first: int
    last: int
    low: float = 0.0
    high: float = 0.0
    is_number: bool = False


@dataclass(frozen=True)
class Slot:
    """An input that both twins share, or one twin's protected input. `runs` are its places among all runs."""

    axis: Axis
    place: int
    twins: tuple[bool, bool]
    runs: range


def _runs(axis: Axis) -> Iterator[Run]:
    numbers = axis.domain & ~axis.missing if axis.numeric else 0
    edges = list(pieces_in(numbers ^ numbers << 1))
    for first, end in zip(edges[::2], edges[1::2], strict=True):
        low, high = axis.ends(first)[0], axis.ends(end - 1)[1]
        yield Run(
            first,
            end - 1,
            -np.inf if low is None else float(low),
            np.inf if high is None else float(high),
            True,
        )
    yield from (Run(piece, piece) for piece in pieces_in(axis.domain & ~numbers))


class TwinArrays:
    """Each slot is in one of its runs, and holds a number there, or 0.

    It then adds `number * slopes[slot] + constants[constant_of[run]]` to the first layer of its twins.
    """

    def __init__(self, exact: TwinNetwork) -> None:
        self.exact, self.logistic = exact, exact.twins.model.link == "logistic"
        self.layers = [float_layer(layer) for layer in exact.layers]
        self.slots: list[Slot] = []
        self.runs: list[Run] = []
        slopes, constants, constant_of = [], [self._added([])], []
        for place, features in exact.inputs.items():
            runs, rows = self._runs_of(features), []
            for run in runs:
                rows.append(0 if run.is_number else len(constants))
                constants += [] if run.is_number else [self._added(features.constants[run.first])]
            shared = place not in exact.twins.protected
            for twins in [(True, True)] if shared else [(True, False), (False, True)]:
                places = range(len(self.runs), len(self.runs) + len(runs))
                self.slots.append(Slot(features.axis, place, twins, places))
                self.runs += runs
                constant_of += rows
                slopes.append(self._added(features.slopes))
        self.slopes, self.constants, self.constant_of = map(np.array, (slopes, constants, constant_of))
        self.low, self.high = np.array([(run.low, run.high) for run in self.runs]).T
        self.is_number = np.array([run.is_number for run in self.runs])
        self.starts = np.array([slot.runs.start for slot in self.slots])
        self.sizes = np.array([len(slot.runs) for slot in self.slots])
        self.slot_of = np.repeat(np.arange(len(self.slots)), self.sizes)
        self.in_twin = np.array([slot.twins for slot in self.slots], float).T
        """By twin and slot, 1 if the twin reads it."""

    @staticmethod
    def _runs_of(features: InputFeatures) -> list[Run]:
        runs = list(_runs(features.axis))
        if features.slopes:
            return runs
        # Only a flag for a missing value reads this input, so all its numbers are one.
        return [run._replace(low=0.0, high=0.0) for run in runs]

    def _added(self, features: list[tuple[int, Fraction]]) -> Floats:
        places, values = [place for place, _ in features], [float(value) for _, value in features]
        return self.layers[0][0][:, places] @ np.array(values)

    @property
    def unbounded(self) -> list[str]:
        """The inputs whose numbers lack an end."""
        slots = self.slot_of[np.isinf(self.low) | np.isinf(self.high)]
        return list(dict.fromkeys(self.slots[slot].axis.name for slot in slots))

    def first_layer(self, runs: Any, numbers: Floats) -> Floats:
        """Return the first layer's inputs by twin, point and unit. The arguments are by point and slot."""
        sums = np.stack([(numbers * reads) @ self.slopes + self.layers[0][1] for reads in self.in_twin])
        rows = self.constant_of[runs]
        for slot in np.flatnonzero(rows.any(axis=0)):
            sums += self.in_twin[:, slot, None, None] * self.constants[rows[:, slot]]
        return sums

    def scores(self, sums: Floats) -> Floats:
        """Return the scores by twin and point, from what `first_layer` gives."""
        for weights, biases in self.layers[1:]:
            sums = np.maximum(sums, 0) @ weights.T + biases
        return sums[..., 0]

    def log_gaps(self, sums: Floats, scale: float = 1.0) -> Floats:
        """Return the logarithm of each pair's gap, which tells pairs apart where the logistic is flat.

        The scores are first multiplied by the `scale`. If that is small, only their difference counts.
        """
        first, second = scale * self.scores(sums)
        apart = np.abs(first - second) + 1e-300
        if not self.logistic:
            return np.log(apart)
        high, low = np.maximum(first, second), np.minimum(first, second)
        return np.log(-np.expm1(-apart)) - np.logaddexp(0, -high) - np.logaddexp(0, low)
