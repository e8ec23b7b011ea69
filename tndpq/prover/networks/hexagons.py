"""The kernel's hexagons and its bound on a linear form, in floats, and each a little wider."""

from typing import Any

import numpy as np

from tndpq.kernel.model.network.hexagons import DIRECTIONS, GRID
from tndpq.prover.networks.arrays import Floats, TwinArrays

_ERROR = 1e-13
"""More than the share of a sum's parts by which its floats are wrong."""


class Corners:
    """One layer's hexagons. Each array is by unit and by crossing of two lines; `real` ones are corners."""

    def __init__(self, limits: Floats, extents: Floats) -> None:
        self.limits, zero = limits, np.zeros(len(limits))
        firsts, seconds, gaps = ((limits[:, at], -limits[:, at + 1]) for at in (0, 2, 4))
        crossings = [(z, y) for z in (zero, *firsts) for y in (zero, *seconds)]
        crossings += [(z, z + gap) for z in (zero, *firsts) for gap in gaps]
        crossings += [(y - gap, y) for y in (zero, *seconds) for gap in gaps]
        self.sums = np.array(crossings).transpose(1, 2, 0)
        """z and z', by twin first."""
        self.outputs = np.maximum(self.sums, 0)
        forms = np.einsum("dt,tuc->ucd", np.array(DIRECTIONS, float), self.sums)
        self.real = (forms <= limits[:, None] + 1e-15 * extents[:, None, None]).all(axis=2)

    def allowed(self, signs: Any) -> Any:
        """Return the corners that have these signs, which are by twin and unit: 1, -1, or 0 for either."""
        return self.real & (self.sums * signs[..., None] >= 0).all(axis=0)

    @property
    def dead(self) -> Any:
        """Which units give 0 in both twins."""
        return (self.limits[:, 0] <= 0) & (self.limits[:, 2] <= 0)

    @property
    def linear(self) -> Any:
        """Which units pass on their input in both twins."""
        return (self.limits[:, 1] <= 0) & (self.limits[:, 3] <= 0)


class Hexagons:
    """The hexagons of each hidden layer so far, for the twins whose slots are in the `runs` that are True."""

    def __init__(self, arrays: TwinArrays, runs: Any) -> None:
        self.arrays, self.runs = arrays, runs
        self.layers: list[Corners] = []
        self._values = [
            end[:, None] * arrays.slopes[arrays.slot_of] + arrays.constants[arrays.constant_of]
            for end in (arrays.low, arrays.high)
        ]
        extent = np.maximum.reduceat(np.maximum(*map(abs, self._values)), arrays.starts).sum(axis=0)
        self.extents = [extent + abs(arrays.layers[0][1])]
        """For each unit, more than the size of any part of its sum."""
        for weights, biases in arrays.layers[1:]:
            self.extents.append(abs(weights) @ self.extents[-1] + abs(biases))
        self._first = self._over_inputs()
        del self._values

    def _over_inputs(self) -> Floats:
        arrays, out = self.arrays, np.where(self.runs, 0, np.inf)[:, None]
        most = np.maximum.reduceat(np.maximum(*self._values) - out, arrays.starts)
        least = np.minimum.reduceat(np.minimum(*self._values) + out, arrays.starts)
        factors = np.array(DIRECTIONS) @ arrays.in_twin
        return (np.maximum(factors, 0) @ most + np.minimum(factors, 0) @ least).T

    def unhinted(self, depth: int) -> Floats:
        """Return a layer's limits by unit and direction, as the kernel has them with no multipliers."""
        weights, biases = self.arrays.layers[depth]
        limits = self._first
        if depth:
            before = self.layers[depth - 1]
            forms = np.einsum("dt,tuc->udc", np.array(DIRECTIONS, float), before.outputs)
            most = np.where(before.real[:, None], forms, -np.inf).max(axis=2)
            limits = np.maximum(weights, 0) @ most - np.minimum(weights, 0) @ most[:, [1, 0, 3, 2, 5, 4]]
        margin = 2 / GRID + 2 * _ERROR * self.extents[depth]
        return limits + np.outer(biases, np.sum(DIRECTIONS, axis=1)) + margin[:, None]

    def add(self, limits: Floats) -> None:
        self.layers.append(Corners(limits, self.extents[len(self.layers)]))

    def most(
        self, depth: int, unit: int, form: Floats, multipliers: Floats, runs: Any, corners: list[Any]
    ) -> float:
        """Return `TwinNetwork.most` over these runs and corners. `multipliers` are by twin and unit."""
        arrays, end = self.arrays, multipliers.shape[1]
        weights, biases = arrays.layers[depth]
        factors, total = np.outer(form, weights[unit]), form.sum() * biases[unit]
        size = abs(form).sum() * self.extents[depth][unit]
        for earlier in reversed(range(depth)):
            layer, (weights, biases) = self.layers[earlier], arrays.layers[earlier]
            own, end = multipliers[:, end - len(biases) : end], end - len(biases)
            values = (factors[..., None] * layer.outputs - own[..., None] * layer.sums).sum(axis=0)
            total += np.where(corners[earlier], values, -np.inf).max(axis=1).sum() + (own @ biases).sum()
            size += (abs(own) @ self.extents[earlier]).sum()
            factors = own @ weights if earlier else own
        if not depth:
            factors = np.outer(form, np.arange(len(biases)) == unit)
        slopes = (factors @ arrays.slopes.T * arrays.in_twin).sum(axis=0)[arrays.slot_of]
        constants = (factors @ arrays.constants.T)[:, arrays.constant_of] * arrays.in_twin[:, arrays.slot_of]
        values = np.maximum(slopes * arrays.low, slopes * arrays.high) + constants.sum(axis=0)
        total += np.maximum.reduceat(np.where(runs, values, -np.inf), arrays.starts).sum()
        return float(total + 2 / GRID + 2 * _ERROR * size)
