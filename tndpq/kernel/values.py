"""Values, and the sets of values that a context gives its variables."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

# A leading zero makes a code, not a number: 007 is text.
_NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])(0|[1-9][0-9]*|)(?:\.([0-9]*))?(?:e([+-]?[0-9]{1,9}))?")


class Value(str):
    """An atomic value. The string itself is a canonical key, so `27.0 == 27` and `Sì == sì`.

    `spelling` is the text as it was written, and `number` is set when that text is a number.
    """

    __slots__ = ("number", "spelling", "written")
    number: Decimal | None
    spelling: str
    written: str
    """With the spaces around it."""

    def __new__(cls, spelling: str) -> "Value":
        written, spelling = spelling, spelling.strip()
        key = unicodedata.normalize("NFC", unicodedata.normalize("NFD", spelling).casefold())
        number = None
        if match := _NUMBER.fullmatch(key):
            sign, whole, part, exponent = match.groups("")
            digits = (whole + part).rstrip("0")
            power = int(exponent or 0) + len(whole) - len(digits)
            key = f"{sign.strip('+')}{digits.lstrip('0')}e{power}" if digits else "0"
            number = Decimal(key)
        value = super().__new__(cls, key)
        value.spelling, value.number, value.written = spelling, number, written
        return value

    def __getnewargs__(self) -> tuple[str]:
        return (self.spelling,)

    def __str__(self) -> str:
        return self.spelling or "missing"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"Value({self.spelling!r})"


class Verbatim(Value):
    """A value of a `distinct` column. It equals only another that is spelt just the same."""

    __slots__ = ()

    def __new__(cls, spelling: str) -> "Verbatim":
        plain = Value(spelling)
        value = str.__new__(cls, plain + "\0" + plain.spelling if plain else "")
        value.spelling, value.number, value.written = plain.spelling, plain.number, spelling
        return value


class Exact(Value):
    """A category of a model, to which even a space before it makes it another."""

    __slots__ = ()

    def __new__(cls, spelling: str) -> "Exact":
        value = str.__new__(cls, "\0" + spelling if spelling else "")
        value.spelling, value.number, value.written = spelling, Value(spelling).number, spelling
        return value


class Complement(Value):
    """The unnamed value of a variable with one probability column. It is held as `missing`."""

    __slots__ = ("of",)
    of: Value

    def __new__(cls, of: Value) -> "Complement":
        value = str.__new__(cls, "")
        value.spelling, value.number, value.written, value.of = "", None, "", of
        return value

    def __getnewargs__(self) -> tuple[str]:
        return (self.of,)

    def __str__(self) -> str:
        return f"not {self.of}"


MISSING = Value("")
"""An empty cell. The text "missing" is another value."""


@dataclass(frozen=True, slots=True)
class Values:
    """A set of values: `members`, or everything but them."""

    members: frozenset[Value]
    negated: bool = False
    named: tuple[Value, ...] = field(default=(), compare=False)
    """Every value written, so that a misspelling is seen even where it cancels out."""

    @staticmethod
    def of(*values: Value) -> "Values":
        return Values(frozenset(values), False, values)

    def __contains__(self, value: object) -> bool:
        return (value in self.members) != self.negated

    def __bool__(self) -> bool:
        return self.negated or bool(self.members)

    def __invert__(self) -> "Values":
        return Values(self.members, not self.negated, self.named)

    def __and__(self, other: "Values") -> "Values":
        named = tuple(dict.fromkeys(self.named + other.named))
        if self.negated and other.negated:
            return Values(self.members | other.members, True, named)
        finite, rest = (other, self) if self.negated else (self, other)
        return Values(frozenset(value for value in finite.members if value in rest), False, named)

    def __or__(self, other: "Values") -> "Values":
        return ~(~self & ~other)

    def within(self, declared: Iterable[Value]) -> "Values":
        """Return the same set, with `not` taken within a declared range."""
        return Values.of(*(value for value in declared if value in self))

    @property
    def single(self) -> Value | None:
        """The only member, if there is just one."""
        return next(iter(self.members)) if len(self.members) == 1 and not self.negated else None

    @property
    def blocks(self) -> bool:
        """Whether knowing this blocks a path: only one value does, and `missing` hides its value."""
        return bool(self.single)


@dataclass(frozen=True, slots=True)
class Imposed(Values):
    """What `do` sets a variable to. It equals no value that is merely observed."""


Key = tuple[Value, ...]
"""One value for each of some variables."""

Ranges = Mapping[str, Key]
"""The declared values of some variables."""
