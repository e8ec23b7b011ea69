"""How the kernel says no."""

from collections.abc import Iterable
from fractions import Fraction
from typing import ClassVar, Literal, dataclass_transform

DIGITS = 10_000
"""The longest numerator or denominator, written or derived."""
BITS = DIGITS * 3322 // 1000
RUNS = 10**15
"""The largest sample. Beyond it a float no longer tells counts apart."""

# Advice that several reasons give.
FIX_GRAPH = "the graph lacks an edge or a hidden cause; add it, or give more variables"
SEE_RULE = "see `tndpq explain {rule}`"
MORE_ROWS = "a test that finds nothing proves nothing; more rows may decide it"
FILL_TARGETS = "fill them in, count a blank as a decision with `let`, or leave them out with `where`"
FILL_CELLS = (
    "fill them in, or count a blank decision as a value with `let`; to ask only about the people whose "
    "group or stratum x is recorded, select `where x != missing`"
)


Part = Literal["", "claim", "number", "variable", "rule", "premise", "premises"]


@dataclass_transform(eq_default=False)
class Refusal(Exception):
    """A failed side condition. A subclass gives its words, and annotates the facts that show it.

    Braces in the words name those facts, or the step's `rule`. `messages.refusals` formats them.
    """

    code: ClassVar[str]
    at: ClassVar[Part]
    """The part of the statement to underline."""
    message: ClassVar[str]
    note: ClassVar[str] = ""
    help: ClassVar[str] = ""
    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, code: str, at: Part = "claim") -> None:
        # `dataclass` would compile a constructor for each subclass, on every run.
        cls.code, cls.at, cls._fields = code, at, (*cls._fields, *cls.__annotations__)

    def __init__(self, *facts: object, **named: object) -> None:
        vars(self).update(zip(self._fields, facts, strict=False), **named)


class Inexact(Refusal, code="inexact", at="number"):
    message = "this needs an exact number"
    help = "write one such as 0.6 or 3/5; `?` and `~` need a rule"


class TooManyDigits(Refusal, code="limit"):
    message = "a number here would pass the limit of 10,000 digits"
    help = "use shorter fractions, or for a posterior fewer runs"


class Twice(Refusal, code="ill-formed", at="variable"):
    message = "`{variable}` stands twice in this judgment"
    help = "give it one value, on one side; in a fairness judgment, give it one role"
    variable: str


def require(holds: object, refusal: Refusal) -> None:
    if not holds:
        raise refusal


def bounded(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > BITS:
        raise TooManyDigits
    return number


def total(numbers: Iterable[Fraction]) -> Fraction:
    """Return a sum that stops as soon as it grows too long."""
    result = Fraction(0)
    for number in numbers:
        result = bounded(result + number)
    return result
