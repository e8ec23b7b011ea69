"""How the kernel says no."""

from collections.abc import Iterable
from fractions import Fraction

DIGITS = 10_000
"""The longest numerator or denominator, written or derived."""
BITS = DIGITS * 3322 // 1000
RUNS = 10**15
"""The largest sample. Beyond it a float no longer tells counts apart."""


class Refusal(Exception):
    """A failed side condition, `code/case`, with the facts that show it. The checker words it."""

    def __init__(self, reason: str, /, **facts: object) -> None:
        super().__init__(reason)
        self.reason, self.facts = reason, facts
        self.code = reason.partition("/")[0]


def require(holds: object, reason: str, /, **facts: object) -> None:
    if not holds:
        raise Refusal(reason, **facts)


def bounded(number: Fraction) -> Fraction:
    require(max(number.numerator.bit_length(), number.denominator.bit_length()) <= BITS, "limit/digits")
    return number


def total(numbers: Iterable[Fraction]) -> Fraction:
    """A sum that stops as soon as it grows too long."""
    result = Fraction(0)
    for number in numbers:
        result = bounded(result + number)
    return result
