"""The one formatter of numbers for readers. Numbers that must parse back are the printer's."""

from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from math import inf

Real = int | float | Fraction
UNDEFINED = "undefined"


def amount(number: Real) -> str:
    """A weighted count, with thousands separators."""
    return f"{int(number):,}" if number == int(number) else f"{float(number):,.6g}"


def significant(number: Real, digits: int = 3) -> str:
    return f"{float(number):.{digits}g}"


def at_most(bound: Real, digits: int = 3) -> str:
    """`significant`, but rounded up, so that it is still a bound."""
    return significant(float(Context(digits, ROUND_CEILING).create_decimal(significant(bound, 12))), digits)


def at_least(bound: Real, digits: int = 3) -> str:
    """`significant`, but rounded down, so that it is still a bound."""
    return significant(float(Context(digits, ROUND_FLOOR).create_decimal(significant(bound, 12))), digits)


def fixed(number: Real | None, places: int = 3, signed: bool = False) -> str:
    """For a column whose points line up."""
    return UNDEFINED if number is None else f"{float(number):{'+' if signed else ''}.{places}f}"


def proportion(share: Real | None) -> str:
    """A `percent` for a narrow column."""
    if share is not None and 0 < share < 0.001:
        return significant(share, 2)
    return ">0.999" if share is not None and 0.9995 <= share < 1 else fixed(share)


def rough_amount(number: float) -> str:
    """An `amount` for a narrow column."""
    if number == int(number):
        return amount(number)
    return f"{number:,.1f}" if number >= 10 else significant(number)


def decimal(number: Real | None) -> str:
    """A number of any size."""
    if number is None:
        return UNDEFINED
    return f"{float(number):,.3f}" if 0.01 <= abs(float(number)) < 1e9 else significant(number)


def times(ratio: Real | None) -> str:
    if ratio is None:
        return UNDEFINED
    if ratio == inf:
        return "∞"
    return f"{float(ratio):,.2f}×" if 0.1 <= ratio < 1000 else f"{significant(ratio, 2)}×"


def percent(share: Real | None) -> str:
    """Only none is 0%, and only all is 100%. Rare events keep two digits, so that they can be compared."""
    if share is None:
        return UNDEFINED
    if 0 < share < 0.001:
        return f"{significant(100 * share, 2)}%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{float(share):.1%}"


def _apart(shares: Sequence[Real], usual: Callable[[Real], str], scale: int, unit: str) -> list[str]:
    shown, distinct = [usual(share) for share in shares], len(set(shares))
    for places in range(4 if scale == 1 else 2, 16):
        if len(set(shown)) == distinct:
            break
        shown = [fixed(scale * share, places) + unit for share in shares]
    return shown


def proportions_apart(*shares: Real) -> list[str]:
    """Each as a `proportion`, with more digits if two that differ would look alike."""
    return _apart(shares, proportion, 1, "")


def percents_apart(*shares: Real) -> list[str]:
    """Each as a `percent`, with more digits if two that differ would look alike."""
    return _apart(shares, percent, 100, "%")


def whole_percent(share: Real) -> str:
    return f"{float(share):.0%}" if share in (0, 1) or 0.005 < share < 0.995 else percent(share)


def in_points(gap: Real) -> str:
    """A gap between shares, in percentage points. Only none is 0.0."""
    return significant(100 * gap, 2) if 0 < abs(float(gap)) < 0.001 else fixed(100 * gap, 1)


def signed_points(gap: Real) -> str:
    return f"{'+' * (gap > 0)}{in_points(gap)}" if gap else "0"


def percentage_points(gap: Real) -> str:
    points = significant(100 * gap, 10)
    return f"{points} percentage point{'s' * (points != '1')}"


def power_of_ten(number: Real) -> str:
    return f"{float(number):.0e}".replace("e-0", "e-")


def p_value(p: float) -> str:
    """`p = 0.051`, or a bound where the float has run out."""
    return "p < 1e-300" if p < 1e-300 else f"p = {significant(p)}"
