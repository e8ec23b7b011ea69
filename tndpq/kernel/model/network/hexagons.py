"""Where one unit's input z, and the same unit's input z' in the other twin, can lie together."""

from typing import NamedTuple, Self

GRID = 2**40
"""Limits, multipliers and probabilities are whole numbers of such parts of 1."""
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (-1, 1), (1, -1))
"""The coefficients of z and z' in the six forms that a hexagon limits."""


class Hexagon(NamedTuple):
    """The most that each direction can be, and (z, z', relu z, relu z') at each of at most 13 corners.

    The axes cut it into parts on which both ReLUs are linear. The corners are those of the parts, so any
    linear form of the four numbers is greatest at one of them. An empty hexagon has none.
    """

    limits: tuple[int, ...]
    corners: list[tuple[int, int, int, int]]

    @classmethod
    def of(cls, limits: tuple[int, ...]) -> Self:
        firsts, seconds, gaps = (limits[0], -limits[1]), (limits[2], -limits[3]), (limits[4], -limits[5])
        crossings = {(z, y) for z in (*firsts, 0) for y in (*seconds, 0)}
        crossings |= {(z, z + gap) for z in (*firsts, 0) for gap in gaps}
        crossings |= {(y - gap, y) for y in (*seconds, 0) for gap in gaps}
        corners = [
            (z, y, max(z, 0), max(y, 0))
            for z, y in crossings
            if firsts[1] <= z <= firsts[0] and seconds[1] <= y <= seconds[0] and gaps[1] <= y - z <= gaps[0]
        ]
        return cls(limits, corners)

    def cut(self, direction: int, most: int) -> Self:
        """Return the part in which this direction is at most so much."""
        limits = list(self.limits)
        limits[direction] = min(limits[direction], most)
        return self.of(tuple(limits))
