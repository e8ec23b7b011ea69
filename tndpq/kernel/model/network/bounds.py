"""An upper bound on a linear form of one unit in two twins, from any multipliers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import add, mul
from typing import NamedTuple

from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.network.features import InputFeatures, Vector
from tndpq.kernel.model.network.hexagons import GRID, Hexagon
from tndpq.kernel.model.network.layers import Network
from tndpq.kernel.model.twins import TwinSpace

ONE = GRID**2
"""A form's coefficients are whole numbers of such parts of 1, and its bound of `ONE * GRID` parts."""


class Region(NamedTuple):
    """The twins whose inputs lie in the box, and whose units lie in these hexagons, by layer and unit."""

    box: Box
    hexagons: tuple[tuple[Hexagon, ...], ...] = ()


def rounded_up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


class TwinNetwork:
    """A network, applied to two inputs that differ only in what is protected."""

    def __init__(self, twins: TwinSpace, network: Network) -> None:
        self.twins, self.layers, space = twins, network.layers, twins.space
        by_input = defaultdict[str, list[int]](list)
        for place in network.live:  # No other feature can move the score, so each may be taken to be 0.
            by_input[space.model.terms[place].input].append(place)
        self.inputs = {space.place[name]: InputFeatures(space, name, own) for name, own in by_input.items()}
        self._extremes = lru_cache(2**16)(lambda place, pieces: self.inputs[place].extremes(pieces))
        self._slots = lru_cache(16)(lambda box: list(self._slots_in(dict(box))))

    def _pieces(self, box: Box, place: int) -> int:
        return box.get(place, self.twins.domains[place])

    def are_alike(self, box: Box) -> bool:
        """Return whether both twins must have the same features."""
        return all(
            len(self._extremes(place, self._pieces(box, place) | self._pieces(box, second))[0]) == 1
            for place in self.inputs
            if (second := self.twins.second(place)) != place
        )

    def _slots_in(self, box: Box) -> Iterator[tuple[str, set[Vector], int]]:
        """Yield which twins read each input, and the extremes of its features with their scale."""
        for place in self.inputs:
            other = self.twins.second(place)
            for readers, at in [("both", place)] if other == place else [("first", place), ("second", other)]:
                yield readers, *self._extremes(place, self._pieces(box, at))

    def most(
        self, region: Region, depth: int, unit: int, form: tuple[int, int], multipliers: Sequence[int] = ()
    ) -> int | None:
        """Return a bound on the form of this unit's (z, z'), or None if a hexagon before it is empty.

        Each earlier unit has two multipliers, one for each twin, in the order of the layers. They only add
        multiples of `weights · inputs + bias - z`, which is 0, so the bound holds whatever they are.
        """
        layer, end = self.layers[depth], len(multipliers)
        total = rounded_up(sum(form) * layer.biases[unit] * GRID, layer.denominator)
        # The coefficients of the previous layer's outputs, times `ONE` and this layer's denominator.
        first, second = ([factor * weight for weight in layer.weights[unit]] for factor in form)
        for earlier in reversed(range(depth)):
            hexagons, scale = region.hexagons[earlier], GRID * layer.denominator
            start, greatest = end - 2 * len(hexagons), 0
            own = multipliers[start:end] if multipliers else [0] * (2 * len(hexagons))
            ones, others, end = own[::2], own[1::2], start
            for hexagon, a, b, one, other in zip(hexagons, first, second, ones, others, strict=True):
                if (value := hexagon.most(a, b, -one * scale, -other * scale)) is None:
                    return None
                greatest += value
            total += rounded_up(greatest, layer.denominator)
            if not multipliers:
                return total
            layer = self.layers[earlier]
            total += rounded_up(sum(map(mul, map(add, ones, others), layer.biases)) * ONE, layer.denominator)
            first, second = ([GRID * entry for entry in layer.combination(own)] for own in (ones, others))
        return total + rounded_up(self._over_inputs(region.box, first, second), layer.denominator)

    def _over_inputs(self, box: Box, first: list[int], second: list[int]) -> int:
        """Return the most that the features can add, with these coefficients for the two twins."""
        total, by_readers = 0, {"first": first, "second": second, "both": list(map(add, first, second))}
        for readers, vectors, scale in self._slots(tuple(box.items())):
            coefficients, values = by_readers[readers], []
            for vector in vectors:
                value = 0
                for place, feature in vector:  # Most have one entry, for which `sum` is slow.
                    value += coefficients[place] * feature
                values.append(value)
            total += rounded_up(max(values) * GRID, scale)
        return total
