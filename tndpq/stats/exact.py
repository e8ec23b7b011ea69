"""The exact law of the first cell of 2×2 tables with fixed margins, and of its sum over strata."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

NEGLIGIBLE = 1e-130
"""Probabilities that `sum_law` drops. Products of those kept do not underflow."""


class Law(NamedTuple):
    """The chances of the counts from `start` on. Those left out are negligible."""

    start: int
    chances: Floats

    def at_least(self, count: int) -> float:
        return self._share(self.chances[max(0, count - self.start) :])

    def as_rare_as(self, count: int) -> float:
        """Return the two-sided p-value: the chance of a count that is no likelier than this one."""
        if not 0 <= count - self.start < len(self.chances):
            return 0.0
        tied = self.chances[count - self.start] * (1 + 1e-10)
        return self._share(self.chances[self.chances <= tied])

    def _share(self, part: Floats) -> float:
        return min(1.0, float(part.sum() / self.chances.sum()))


def hypergeometric(total: int, row: int, column: int) -> Law:
    """Return the law, built outwards from the mode by ratios, which are more precise than factorials."""
    mode = (row + 1) * (column + 1) // (total + 2)
    a, b, c, d = mode, row - mode, column - mode, total - row - column + mode
    spread = math.sqrt(row * (total - row) * column * (total - column) / total**3)
    reach = int(40 * spread) + 300  # Probabilities further out underflow.

    def slope(rising: tuple[int, int], falling: tuple[int, int]) -> Floats:
        step = np.arange(min(reach, *falling), dtype=np.float64)
        first, second = (
            (float(f) - step) / (float(r) + 1 + step) for r, f in zip(rising, falling, strict=True)
        )
        return np.cumprod(first * second, dtype=np.float64)

    below, above = slope((b, c), (a, d)), slope((a, d), (b, c))
    chances = np.concatenate((below[::-1], [1.0], above))
    return Law(mode - len(below), chances / chances.sum())


def sum_law(margins: Iterable[tuple[int, int, int]]) -> Law:
    """Return the law of a sum of independent counts, each given by its (total, row, column)."""
    law = Law(0, np.ones(1))
    for margin, copies in sorted(Counter(margins).items()):
        term = _trim(hypergeometric(*margin))
        while copies:
            if copies % 2:
                law = _add(law, term)
            if copies := copies // 2:
                term = _add(term, term)
    return law


def _add(first: Law, second: Law) -> Law:
    return _trim(Law(first.start + second.start, np.convolve(first.chances, second.chances)))


def _trim(law: Law) -> Law:
    (kept,) = (law.chances > NEGLIGIBLE).nonzero()
    return Law(law.start + int(kept[0]), law.chances[kept[0] : kept[-1] + 1])
