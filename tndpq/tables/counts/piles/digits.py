"""Exact sums of floats, each taken as the shortest decimal that reads back as it: what `repr` writes."""

from decimal import Decimal
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.tables.counts.arrays import Indices, Numbers

Wholes = NDArray[np.int64]

MOST_WEIGHT = 2**40
"""Past this many rows, the products below would overflow."""
_AT_ONCE = 2**15
_DIGIT_BITS = 57
_DECADES = np.array([float(f"1e{power}") for power in range(-6, 16)])
_SCALES = np.array([float(10**power) for power in range(23)])
"""Floats hold these exactly, and no higher power."""
_DOUBT = 1e-6


class ExactSums(NamedTuple):
    """For each run, its sum in units of 10^-places and its sum of squares in the square of that unit.

    `places` are the fewest that write every number.
    """

    totals: list[int]
    squares: list[int]
    places: int


def exact_sums(numbers: Numbers, weights: Wholes | None, starts: Indices) -> ExactSums:
    """The runs begin at `starts`. It is quick where each is in order, so that its decades lie together."""
    rows = len(numbers) if weights is None else int(weights.sum())
    bits = (62 - rows.bit_length()) // 2
    found: list[tuple[int, int, int, int]] = []
    places = 0
    for start in range(0, len(numbers), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        digits, powers = decimals(numbers[part])
        fresh = np.r_[True, powers[1:] != powers[:-1]]
        fresh[starts[slice(*starts.searchsorted([start, start + _AT_ONCE]))] - start] = True
        (edges,) = fresh.nonzero()
        own = powers[edges].tolist()
        for power, shared in set(zip(own, np.gcd.reduceat(digits, edges).tolist(), strict=True)):
            if shared:
                places = max(places, power - len(str(shared)) + len(str(shared).rstrip("0")))
        runs = (starts.searchsorted(start + edges, "right") - 1).tolist()
        sums = _moments(digits, 1 if weights is None else weights[part], edges, bits)
        found += zip(runs, own, *sums, strict=True)
    finest = max([places, *(power for _, power, _, _ in found)])
    totals, squares = [0] * len(starts), [0] * len(starts)
    for run, power, total, square in found:
        totals[run] += total * 10 ** (finest - power)
        squares[run] += square * 100 ** (finest - power)
    spare = 10 ** (finest - places)
    return ExactSums([each // spare for each in totals], [each // spare**2 for each in squares], places)


def _moments(digits: Wholes, weights: Wholes | int, edges: Indices, bits: int) -> tuple[list[int], list[int]]:
    """Long multiplication, in limbs so short that no sum of products overflows."""

    def added(terms: Wholes) -> NDArray[np.object_]:
        return np.add.reduceat(terms, edges).astype(object)

    size, signs = np.abs(digits), np.sign(digits)
    limbs = {shift: (size >> shift) & (2**bits - 1) for shift in range(0, _DIGIT_BITS, bits)}
    weighted = {shift: limb * weights for shift, limb in limbs.items()}
    totals, squares = np.zeros(len(edges), object), np.zeros(len(edges), object)
    for shift, limb in weighted.items():
        totals += added(limb * signs) * 2**shift
    for one, other in combinations_with_replacement(limbs, 2):
        squares += added(weighted[one] * limbs[other]) * 2 ** (one + other + (one != other))
    return totals.tolist(), squares.tolist()


def decimals(numbers: Numbers) -> tuple[Wholes, Indices]:
    """Each number as 17 digits × 10^-power. Where arithmetic leaves any doubt, `repr` is asked."""
    size = np.abs(numbers)
    decade = _DECADES.searchsorted(size, "right")
    # Below a power of two the floats lie closer than above it.
    doubt = (decade == 0) | (decade == len(_DECADES)) | (np.frexp(size)[0] == 0.5)
    size[doubt], decade[doubt] = 0.3, 6
    powers = 23 - decade
    scale = _SCALES[powers]
    high, low = _product(size, scale)
    whole, reach = high.astype(np.int64), np.spacing(size) * scale / 2
    digits, unsettled = whole, ~doubt
    for step in (100, 10, 1):  # The nearest decimal of 15, 16 and 17 digits: the first in reach is the one.
        floor = whole // step * step
        above = whole - floor + low
        steps = np.rint(above / step)
        away = np.abs(above - steps * step)
        close = away < reach
        doubt |= unsettled & ((np.abs(away - reach) < _DOUBT) | (close & (step / 2 - away < _DOUBT)))
        digits = np.where(unsettled, floor + steps.astype(np.int64) * step, digits)
        if not (unsettled := unsettled & ~close).any():
            break
    digits = np.where(numbers < 0, -digits, digits)
    if (doubt := doubt | unsettled).any():
        distinct, which = np.unique(numbers[doubt], return_inverse=True)
        digits[doubt], powers[doubt] = np.array([*map(_written, distinct.tolist())], np.int64)[which].T
    return digits, powers


def _written(number: float) -> tuple[int, int]:
    written = Decimal(repr(number))
    power = 16 - written.adjusted()
    return in_units(number, power), power


def in_units(number: float, places: int) -> int:
    """A number of no more than these places, in units of 10^-places."""
    sign, digits, power = Decimal(repr(number)).as_tuple()
    return int(Decimal((sign, digits, int(power) + places)))


def _product(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers]:
    """Dekker's: the rounded product and exactly what the rounding lost."""

    def halves(number: Numbers) -> tuple[Numbers, Numbers]:
        spread = number * (2**27 + 1)
        upper = spread - (spread - number)
        return upper, number - upper

    (a, b), (c, d), high = halves(one), halves(other), one * other
    return high, ((a * c - high) + a * d + b * c) + b * d
