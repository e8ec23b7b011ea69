"""Where one unit's input z, and the same unit's input z' in the other twin, can lie together."""

from typing import NamedTuple, Self

GRID = 2**40
"""Limits, multipliers and probabilities are whole numbers of such parts of 1."""
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (-1, 1), (1, -1))
"""The coefficients of z and z' in the six forms that a hexagon limits."""


class Hexagon(NamedTuple):
    """The most that each direction can be, and the parts into which the axes cut it. An empty one has none.

    A part says whether each ReLU is on, and then gives the least and the greatest z, z' and z' - z in it.
    """

    limits: tuple[int, ...]
    parts: list[tuple[bool, bool, int, int, int, int, int, int]]

    @classmethod
    def of(cls, limits: tuple[int, ...]) -> Self:
        least, most, parts = -limits[5], limits[4], []
        for on, low, high in _sides(-limits[1], limits[0]):
            for twin_on, twin_low, twin_high in _sides(-limits[3], limits[2]):
                # Any two of z, z' and z' - z narrow the third.
                first = max(low, twin_low - most), min(high, twin_high - least)
                second = max(twin_low, low + least), min(twin_high, high + most)
                gap = max(least, twin_low - high), min(most, twin_high - low)
                if low <= high and twin_low <= twin_high and gap[0] <= gap[1]:
                    parts.append((on, twin_on, *first, *second, *gap))
        return cls(limits, parts)

    def most(self, a: int, b: int, c: int, d: int) -> int | None:
        """Return the most that a·relu z + b·relu z' + cz + dz' can be, or None if it is empty."""
        greatest, a, b = None, a + c, b + d
        for on, twin_on, low, high, twin_low, twin_high, least, most in self.parts:
            u, v = a if on else c, b if twin_on else d
            # Here the form is uz + vz', which is also (u + v)z + v(z' - z) and (u + v)z' - u(z' - z).
            if u < 0 < v:
                value = both * low + v * most if (both := u + v) < 0 else both * twin_high - u * most
            elif v < 0 < u:
                value = both * twin_low - u * least if (both := u + v) < 0 else both * high + v * least
            else:
                value = u * low + v * twin_low if u < 0 or v < 0 else u * high + v * twin_high
            if greatest is None or value > greatest:
                greatest = value
        return greatest

    def cut(self, direction: int, most: int) -> Self:
        """Return the part in which this direction is at most so much."""
        limits = list(self.limits)
        limits[direction] = min(limits[direction], most)
        return self.of(tuple(limits))


def _sides(low: int, high: int) -> list[tuple[bool, int, int]]:
    """Return the stretches of a range on which a ReLU is linear, each after whether it is on there."""
    return [(False, low, 0), (True, 0, high)] if low < 0 < high else [(high > 0, low, high)]
