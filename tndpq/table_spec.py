"""How a table becomes the rows used: plain descriptions, shared by the parser and the counting."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from tndpq.kernel.edges import reachable
from tndpq.kernel.record import Record
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import Value, Verbatim

if TYPE_CHECKING:
    from tndpq.dates import Times

Operator = Literal["=", "!=", "<", "<=", ">", ">="]


class Comparison(Record):
    column: str
    operator: Operator
    value: Value


class Membership(Record):
    column: str
    values: tuple[Value, ...]


class Not(Record):
    part: "Condition"


class And(Record):
    parts: tuple["Condition", ...]


class Or(Record):
    parts: tuple["Condition", ...]


Condition = Comparison | Membership | Not | And | Or


class Bins(Record):
    """`bins age at 25, 45`. The cuts are numbers or dates, in rising order."""

    column: str
    cuts: tuple[Value, ...]

    @property
    def rises(self) -> bool:
        numbers = [cut.number for cut in self.cuts if cut.number is not None]
        places = numbers or [Decimal(span.start) for span in dates_named(self)]
        return 0 < len(places) == len(self.cuts) and all(low < high for low, high in pairwise(places))


class Period(Record):
    """`month of d`. The unit is one of `dates.UNITS`."""

    column: str
    unit: str


Atom = Comparison | Membership | Bins | Period
Definition = Condition | Bins | Period


class Let(Record):
    name: str
    definition: Definition


class Where(Record):
    condition: Condition


class ProbabilityColumn(Record):
    """`probability variable: value = column`."""

    variable: str
    value: Value
    column: str


class MembershipColumn(Record):
    """`membership variable: value = column`: the column has each row's probability of that group."""

    variable: str
    value: Value
    column: str


READ_OPTIONS = ("format", "encoding", "separator", "decimal", "dates", "header", "sheet", "escape")
"""What settles an ambiguous file: `data "f.csv" separator ";"` in a proof, `--separator ';'` as a flag."""
PIN_OPTIONS = ("commas", "totals")
"""What a certificate may need besides. They have no flags, and came with format version 2."""
THIRD_PINS = ("zones", "merged", "order")
"""Those that came with format version 3."""
DATA_OPTIONS = (*READ_OPTIONS, *PIN_OPTIONS, *THIRD_PINS)


@dataclass(frozen=True)
class TableSpec:
    """Every declaration that bears on counting, on how the rows were sampled, or on what is waived."""

    exact: bool = False
    sha256: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    target: str | None = None
    weight: str | None = None
    lets: tuple[Let, ...] = ()
    wheres: tuple[Where, ...] = ()
    probabilities: tuple[ProbabilityColumn, ...] = ()
    memberships: tuple[MembershipColumn, ...] = ()
    missing: tuple[Value, ...] = ()
    ranges: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    distinct: tuple[str, ...] = ()
    unit: str | None = None
    by: str | None = None
    """Whatever is counted by this variable has a draw of `unit` in each slice, or weighs `slice_weight`."""
    slice_weight: str | None = None
    looks: int = 1
    scores: tuple[str, ...] = ()
    """The columns that, like the target, keep the order of their amounts, dates or labels."""
    controls: tuple[str, ...] = ()
    """The columns that are adjusted for or searched. Many amounts or dates keep their order there too."""
    events: tuple[str, ...] = ()
    """The `let`s that stand in for a column, and so take over the spellings of all its values."""
    waived: frozenset[Waiver] = frozenset()
    dates_as_text: bool = False
    """In a file of format version 1, a date in a condition matches only the same text."""
    before_version_3: bool = False
    """In such a file, a time with a zone is read in UTC, and a merged cell only in its first row."""


def atoms(whole: Let | Where | Definition) -> Iterator[Atom]:
    waiting = [whole]
    while waiting:
        match waiting.pop():
            case Let(_, part) | Where(part) | Not(part):
                waiting.append(part)
            case And(parts) | Or(parts):
                waiting.extend(reversed(parts))
            case atom:
                yield atom


def conjuncts(wheres: Iterable[Where]) -> list[Condition]:
    """Return the conditions that `and` joins. They select apart, so open no path between columns."""
    conditions = [where.condition for where in wheres]
    for condition in conditions:
        if isinstance(condition, And):
            conditions += condition.parts
    return [part for part in conditions if not isinstance(part, And)]


def named(atom: Atom) -> tuple[Value, ...]:
    match atom:
        case Comparison(value=value):
            return (value,)
        case Membership(values=values) | Bins(cuts=values):
            return values
    return ()


def orders(atom: Atom) -> bool:
    return atom.operator not in ("=", "!=") if isinstance(atom, Comparison) else type(atom) is not Membership


def dates_named(atom: Atom) -> "list[Times]":
    """Return the dates that it names. A `distinct` column's value is a spelling, unless put in order."""
    from tndpq.dates import span_of

    values = (value for value in named(atom) if orders(atom) or not isinstance(value, Verbatim))
    return [span for value in values if (span := span_of(value.spelling))]


def needs_dates(atom: Atom) -> bool:
    """Return whether its column must hold dates. A test for `2011-12` does not: that may be a season."""
    return isinstance(atom, Period) or any(orders(atom) or not span.is_period for span in dates_named(atom))


def columns_read(definition: Definition) -> list[str]:
    """Return the variables that a condition or a `let` reads, each once."""
    return list(dict.fromkeys(atom.column for atom in atoms(definition)))


def share_a_column(spec: TableSpec, one: str, other: str) -> bool:
    return not set(source_columns(spec, one)).isdisjoint(source_columns(spec, other))


def source_columns(spec: TableSpec, name: str) -> list[str]:
    """Return the columns that a variable is, or is derived from."""
    reads = {let.name: columns_read(let.definition) for let in spec.lets}
    return [column for column in reachable(reads, [name]) if column not in reads]


def following(spec: TableSpec, names: Iterable[str]) -> frozenset[str]:
    """Return these variables, and every `let` that reads one of them, however indirectly."""
    readers: dict[str, list[str]] = {}
    for let in spec.lets:
        for column in columns_read(let.definition):
            readers.setdefault(column, []).append(let.name)
    return frozenset(reachable(readers, names))


def values_named(*statements: Let | Where) -> set[Value]:
    return {value for statement in statements for atom in atoms(statement) for value in named(atom)}
