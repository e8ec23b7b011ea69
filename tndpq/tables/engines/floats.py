"""Arrays of floats as the shortest decimals that read back as them: what `repr` writes, without the text."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Wholes = NDArray[np.int64]
Powers = NDArray[np.int16]
Marks = NDArray[np.bool_]

AT_ONCE = 2**14
"""So many numbers, and what is worked out from them, stay in a processor's cache."""
_SCALES = np.array([float(10**power) for power in range(23)])
"""Floats hold these exactly, and no higher power."""
_EXPONENT = 0x7FF << 52
_DOUBT = 1e-6


def _parts(size: int) -> Iterator[slice]:
    return (slice(start, start + AT_ONCE) for start in range(0, size, AT_ONCE))


def _short(numbers: Numbers, places: int) -> Wholes | None:
    """Return the numbers in units of 10^-places, if all have 15 digits. No two such are one float."""
    if places < len(_SCALES) and np.abs(numbers).max() * _SCALES[places] < 1e15:
        digits = np.rint(numbers * _SCALES[places])
        if (digits / _SCALES[places] == numbers).all():
            return np.asarray(digits, np.int64)
    return None


def places_of(numbers: Numbers) -> int:
    """Return the fewest decimal places that write all the numbers."""
    places = 0
    for part in map(numbers.__getitem__, _parts(len(numbers))):
        if _short(part, places) is None:
            small = part[np.abs(part) < 10.0 ** (17 - places)]  # No other has a digit beyond those places.
            places = max(places, -int(significands(small)[1].min(initial=0)))
    return places


def in_units(numbers: Numbers, places: int) -> NDArray[Any]:
    """Return numbers of no more than these places as multiples of 10^-places: Python integers, if long."""
    units: NDArray[Any] = np.empty(len(numbers), np.int64)
    for part in _parts(len(numbers)):
        if (short := _short(numbers[part], places)) is not None:
            units[part] = short
            continue
        digits, exponents = significands(numbers[part])
        distinct, which = np.unique(exponents, return_inverse=True)
        scales = np.array([10 ** (places + exponent) for exponent in distinct.tolist()], object)
        units = units.astype(object, copy=False)
        units[part] = digits.astype(object) * scales[which]
    return units


def significands(numbers: Numbers) -> tuple[Wholes, Wholes]:
    """Return each number as digits × 10^exponent, where the digits end in no zero. Zero is 0 × 10^0."""
    digits, powers = decimals(numbers)
    exponents = np.where(digits, -powers, 0).astype(np.int64)
    for step in (16, 8, 4, 2, 1):
        shorter = digits // 10**step
        ends = (shorter * 10**step == digits) & (digits != 0)
        np.copyto(digits, shorter, where=ends)
        exponents += step * ends
    return digits, exponents


def decimals(numbers: Numbers) -> tuple[Wholes, Powers]:
    """Return each number as 17 digits × 10^-power. Where arithmetic leaves any doubt, `repr` is asked."""
    digits, powers = np.empty(len(numbers), np.int64), np.empty(len(numbers), np.int16)
    doubt = np.empty(len(numbers), bool)
    for part in _parts(len(numbers)):
        size, powers[part], reach, outside = _scaled(np.abs(numbers[part]), digits=17, bits=53)
        high, low = _product(size, _SCALES[powers[part]])
        whole = high.astype(np.int64)
        hundreds = whole // 100 * 100
        rest, close_call = _shortest(whole - hundreds + low, reach, (100, 10, 1))
        digits[part], doubt[part] = hundreds + rest.astype(np.int64), outside | close_call
    np.negative(digits, out=digits, where=numbers < 0)
    if doubt.any():
        distinct, which = np.unique(numbers[doubt], return_inverse=True)
        digits[doubt], powers[doubt] = np.array([*map(_written, distinct.tolist())], np.int64)[which].T
    return digits, powers


def as_doubles(numbers: NDArray[Any]) -> Numbers:
    """Return the numbers as doubles. One of single precision means what it is written as."""
    if numbers.dtype != np.float32:
        return numbers.astype(np.float64, copy=False)
    doubles = np.empty(len(numbers))
    for rows in _parts(len(numbers)):
        singles, part = numbers[rows], doubles[rows]
        size = np.fmin(np.abs(singles, dtype=np.float64), 1e99)  # What is not a number is out of range.
        size, power, reach, doubt = _scaled(size, digits=9, bits=24)
        scale = _SCALES[power]
        digits, close_call = _shortest(size * scale, reach, (1000, 100, 10, 1))
        part[:] = digits / scale
        distinct, which = np.unique(singles[doubt | close_call], return_inverse=True)
        part[doubt | close_call] = distinct.astype(str).astype(np.float64)[which]
    np.copysign(doubles, numbers, out=doubles)
    return doubles


def _scaled(size: Numbers, digits: int, bits: int) -> tuple[Numbers, Any, Numbers, Marks]:
    """Return the power of ten that gives each size so many digits, and half the way to the next float.

    Sizes with no such power in `_SCALES` are in doubt, and replaced. So are the powers of two, below which
    floats lie closer than above.
    """
    decades = np.array([float(f"1e{power}") for power in range(digits - len(_SCALES), digits - 1)])
    lowest, highest = decades.searchsorted([size.min(), size.max()], "right")
    decade = lowest if lowest == highest else decades.searchsorted(size, "right")
    if np.any(outside := (decade == 0) | (decade == len(decades))):
        size, decade = np.where(outside, decades[0], size), np.where(outside, 1, decade)
    power, octave = len(_SCALES) - decade, (size.view(np.int64) & _EXPONENT).view(np.float64)
    return size, power, octave * (_SCALES[power] / 2**bits), outside | (size == octave)


def _shortest(exact: Numbers, reach: Numbers, steps: Sequence[int]) -> tuple[Numbers, Marks]:
    """Return the nearest multiple of the first step with one in reach, and where that is a close call.

    The last step always has one.
    """
    shortest, doubt = exact, np.zeros(len(exact), bool)
    for step in reversed(steps):
        nearest = np.rint(exact / step) * step
        away = np.abs(exact - nearest)
        close = away < reach
        doubt = (doubt & ~close) | (close & (away > step / 2 - _DOUBT)) | (np.abs(away - reach) < _DOUBT)
        shortest = np.where(close, nearest, shortest)
    return shortest, doubt


def _written(number: float) -> tuple[int, int]:
    written = Decimal(repr(number))
    sign, digits, exponent = written.as_tuple()
    power = 16 - written.adjusted()
    return int(Decimal((sign, digits, int(exponent) + power))), power


def _product(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers]:
    """Return the rounded product and exactly what the rounding lost, by Dekker's method."""

    def halves(number: Numbers) -> tuple[Numbers, Numbers]:
        spread = number * (2**27 + 1)
        upper = spread - (spread - number)
        return upper, number - upper

    (a, b), (c, d), high = halves(one), halves(other), one * other
    return high, ((a * c - high) + a * d + b * c) + b * d
