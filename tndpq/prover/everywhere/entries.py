"""An entry for a piece of an input, as a person would write it, and as a proof does."""

from decimal import Decimal
from fractions import Fraction
from math import floor

from tndpq import limits
from tndpq.kernel.model.plain import Entry
from tndpq.kernel.model.space import Axis, pieces_in
from tndpq.kernel.values import MISSING, Exact, Value

OTHER = "(any other)"
_LARGEST_FLOAT = 10**308


def entry_in(axis: Axis, piece: int, near: Fraction | None = None, slack: Fraction = Fraction(1)) -> Entry:
    """Return an entry in this piece: the shortest decimal within `slack` of `near`, or else near its end."""
    if piece == axis.size - 1:
        return None
    if not axis.numeric:
        other = OTHER
        while Value(other) in map(Value, axis.texts):
            other += "'"
        return axis.texts[piece] if piece < len(axis.texts) else other
    low, high = axis.ends(piece)
    anchor = next((end for end in (near, low, high) if end is not None), Fraction(0))
    anchor = anchor if low is None else max(anchor, low)
    anchor = anchor if high is None else min(anchor, high)
    fallback = None
    for places in range(limits.MODEL_DIGITS):
        step = Fraction(1, 10**places)
        below = floor(anchor / step) * step
        for number in sorted(
            (below, below + step, below - step), key=lambda candidate: abs(candidate - anchor)
        ):
            if axis.piece(number) == piece and (near is None or abs(number - anchor) <= slack):
                # The library that the model came from will see the nearest float.
                if abs(number) > _LARGEST_FLOAT or axis.piece(Fraction(float(number))) == piece:
                    return number
                fallback = number if fallback is None else fallback
        if fallback is not None and places > 60:
            break
    return anchor if fallback is None else fallback


def any_entry(axis: Axis) -> Entry:
    """Return some entry in its domain. The empty text cannot be written."""
    return next((entry for piece in pieces_in(axis.domain) if (entry := entry_in(axis, piece)) != ""), None)


def value_of(entry: Entry) -> Value:
    """Return it as a value. A number that is no finite decimal becomes text, which the kernel refuses."""
    if not isinstance(entry, Fraction):
        return Exact(entry) if entry else MISSING
    places = entry.denominator.bit_length()
    digits, rest = divmod(entry.numerator * 10**places, entry.denominator)
    if rest:
        return Value(str(entry))
    sign, figures, _ = Decimal(digits).as_tuple()
    text = f"{Decimal((sign, figures, -places)):f}"
    return Value(text.rstrip("0").rstrip("."))
