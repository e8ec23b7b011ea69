"""Dense layers with a ReLU between each and the next. Every number is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, compress
from math import lcm
from operator import mul

NETWORK_BITS = 8_000
"""The lengths of each layer's longest whole number, added up."""


@dataclass(frozen=True)
class Layer:
    """A row of weights and a bias for each unit. Each stands for itself over the `denominator`."""

    weights: tuple[tuple[int, ...], ...]
    biases: tuple[int, ...]
    denominator: int

    def combination(self, factors: Sequence[int]) -> list[int]:
        """Return the sum of the rows, each times its factor. Most factors are 0, and are passed over."""
        rows, others = compress(self.weights, factors), list(filter(None, factors))
        sums = [sum(map(mul, others, column)) for column in zip(*rows, strict=True)]
        return sums or [0] * len(self.weights[0])

    @cached_property
    def bits(self) -> int:
        return max(map(abs, chain([self.denominator], self.biases, *self.weights))).bit_length()


@dataclass(frozen=True)
class Network:
    """The last layer has one unit, and no ReLU: it gives the score."""

    layers: tuple[Layer, ...]

    def problem(self, features: int) -> str | None:
        """Return what is wrong with it as a network over so many features, if anything is."""
        for number, layer in enumerate(self.layers):
            if not layer.weights or len(layer.weights) != len(layer.biases) or layer.denominator <= 0:
                return f"layer {number} needs at least one row of weights, and a bias for each"
            if any(len(row) != features for row in layer.weights):
                return f"each row of layer {number} needs {features} weights"
            features = len(layer.weights)
        if not self.layers or features != 1:
            return "the network's last layer must have one unit"
        if sum(layer.bits for layer in self.layers) > NETWORK_BITS:
            return "the network's numbers are too long"
        return None

    @cached_property
    def live(self) -> list[int]:
        """The features from which weights other than 0 lead to the score."""
        units = [0]
        for layer in reversed(self.layers):
            columns = zip(*(layer.weights[unit] for unit in units), strict=True)
            units = [place for place, column in enumerate(columns) if any(column)]
        return units

    def score(self, features: Sequence[Fraction]) -> Fraction:
        scale = lcm(*(feature.denominator for feature in features))
        values = [feature.numerator * (scale // feature.denominator) for feature in features]
        for number, layer in enumerate(self.layers):
            values = [max(value, 0) for value in values] if number else values
            units = zip(layer.weights, layer.biases, strict=True)
            values = [sum(map(mul, row, values)) + bias * scale for row, bias in units]
            scale *= layer.denominator
        return Fraction(values[0], scale)
