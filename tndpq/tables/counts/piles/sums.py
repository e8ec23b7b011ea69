"""Exact sums of floats, each taken as the shortest decimal that reads back as it."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.tables.counts.arrays import Indices
from tndpq.tables.engines.floats import AT_ONCE, Numbers, Wholes, decimals, rounded

MOST_WEIGHT = 2**40
"""Past this many rows, the products below would overflow."""


class ExactSums(NamedTuple):
    """For each run, its sum in units of 10^-places and its sum of squares in the square of that unit.

    `places` are the fewest that write every number, or as many as were asked for.
    """

    totals: list[int]
    squares: list[int]
    places: int


def exact_sums(numbers: Numbers, weights: Wholes | None, starts: Indices, places: int = 0) -> ExactSums:
    """The runs begin at `starts`. It is quick where each is in order, so that its decades lie together."""
    found: list[tuple[int, int, int, int]] = []
    for start in range(0, len(numbers), AT_ONCE):
        part = slice(start, start + AT_ONCE)
        digits, powers = rounded(numbers[part], places) or decimals(numbers[part])
        fresh = np.r_[True, powers[1:] != powers[:-1]]
        fresh[starts[slice(*starts.searchsorted([start, start + AT_ONCE]))] - start] = True
        (edges,) = fresh.nonzero()
        own = powers[edges].tolist()
        if max(own) > places:
            shared = set(zip(own, np.gcd.reduceat(digits, edges).tolist(), strict=True))
            places = max([places, *(power - _final_zeros(each) for power, each in shared if each)])
        runs = (starts.searchsorted(start + edges, "right") - 1).tolist()
        sums = _moments(digits, None if weights is None else weights[part], edges)
        found += zip(runs, own, *sums, strict=True)
    finest = max([places, *(power for _, power, _, _ in found)])
    totals, squares = [0] * len(starts), [0] * len(starts)
    for run, power, total, square in found:
        totals[run] += total * 10 ** (finest - power)
        squares[run] += square * 100 ** (finest - power)
    spare = 10 ** (finest - places)
    return ExactSums([each // spare for each in totals], [each // spare**2 for each in squares], places)


def _final_zeros(whole: int) -> int:
    return len(str(whole)) - len(str(whole).rstrip("0"))


def _moments(digits: Wholes, weights: Wholes | None, edges: Indices) -> tuple[list[int], list[int]]:
    """Long multiplication, in limbs so short that no sum of products overflows. The highest has the sign."""

    def added(terms: Wholes) -> NDArray[np.object_]:
        return np.add.reduceat(terms, edges).astype(object)

    rows = len(digits) if weights is None else int(weights.sum())
    bits = (62 - rows.bit_length()) // 2
    *lower, highest = range(0, int(max(digits.max(), -digits.min(), 1)).bit_length(), bits)
    limbs = {shift: (digits >> shift) & (2**bits - 1) for shift in lower} | {highest: digits >> highest}
    weighted = limbs if weights is None else {shift: limb * weights for shift, limb in limbs.items()}
    totals, squares = np.zeros(len(edges), object), np.zeros(len(edges), object)
    for shift, limb in weighted.items():
        totals += added(limb) * 2**shift
    for one, other in combinations_with_replacement(limbs, 2):
        squares += added(weighted[one] * limbs[other]) * 2 ** (one + other + (one != other))
    return totals.tolist(), squares.tolist()
