"""The one formatter of numbers for readers. Numbers that must parse back are the printer's."""

from fractions import Fraction

Real = int | float | Fraction


def amount(number: Real) -> str:
    """A weighted count, with thousands separators."""
    return f"{int(number):,}" if number == int(number) else f"{float(number):,.6g}"


def significant(number: Real, digits: int = 3) -> str:
    return f"{float(number):.{digits}g}"


def percent(share: Real) -> str:
    """Only none is 0%, and only all is 100%. Rare events keep two digits, so that they can be compared."""
    if 0 < share < 0.001:
        return f"{significant(100 * share, 2)}%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{float(share):.1%}"


def p_value(p: float) -> str:
    """`p = 0.051`, or a bound where the float has run out."""
    return "p < 1e-300" if p < 1e-300 else f"p = {significant(p)}"
