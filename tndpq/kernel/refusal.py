"""How the kernel says no."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, dataclass_transform

DIGITS = 10_000
"""The longest numerator or denominator, written or derived."""
BITS = DIGITS * 3322 // 1000
RUNS = 10**15
"""The largest sample. Beyond it a float no longer tells counts apart."""


@dataclass_transform(eq_default=False)
class Refusal(Exception):
    """A failed side condition. Each kind is a dataclass of the facts that show it; most are in `reasons`."""

    code: ClassVar[str]

    def __init_subclass__(cls, code: str) -> None:
        cls.code = code
        dataclass(cls, eq=False, repr=False)


class Inexact(Refusal, code="inexact"): ...


class TooManyDigits(Refusal, code="limit"): ...


class Twice(Refusal, code="ill-formed"):
    variable: str


def require(holds: object, refusal: Refusal) -> None:
    if not holds:
        raise refusal


def bounded(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > BITS:
        raise TooManyDigits
    return number


def total(numbers: Iterable[Fraction]) -> Fraction:
    """A sum that stops as soon as it grows too long."""
    result = Fraction(0)
    for number in numbers:
        result = bounded(result + number)
    return result
