"""Which format version a statement needs. Each piece of syntax that came after the first is listed here."""

from collections.abc import Iterable

from tndpq.dates import BareDate
from tndpq.kernel.judgments import (
    Adjusted,
    CausalClaim,
    Change,
    Copy,
    Excess,
    FairnessClaim,
    Independence,
    Measure,
    Prediction,
    Searched,
    ValueFairness,
)
from tndpq.syntax.statements import (
    DataLine,
    DistinctLine,
    GroupsLine,
    Handed,
    Import,
    Looks,
    ModelLine,
    OpenLine,
    OrderedLine,
    Origin,
    Statement,
    StepLine,
    UnitLine,
    Waive,
    WeightLine,
)
from tndpq.table_spec import (
    PIN_OPTIONS,
    THIRD_PINS,
    Let,
    Where,
    atoms,
    dates_named,
    named,
    needs_dates,
    orders,
)

FORMAT_VERSION = 3

_LATER_LINES = (Import, OpenLine, ModelLine, Origin, Handed, UnitLine, Looks, OrderedLine, DistinctLine)
_LATER_CLAIMS = (
    *(Change, Copy, Prediction, ValueFairness, Adjusted, Measure, Searched),
    *(Independence, Excess, CausalClaim),
)
_LATER_RULES = ("descent", "margin", "ranks", "splits", "total", "union")
"""Those that can prove a claim of version 1 from such claims alone."""


def lowest_version(statements: Iterable[Statement]) -> int:
    """The first format version that holds all of these."""
    return max((3 if _came_third(each) else 2 if _came_second(each) else 1 for each in statements), default=1)


def _came_third(statement: Statement) -> bool:
    if isinstance(statement, DataLine):
        options = dict(statement.options)
        header = options.get("header", "1")
        return "-" in header or not header.strip("0") or not options.keys().isdisjoint(THIRD_PINS)
    match statement:
        case Origin() if statement.option("classes") is not None:
            return True
        case UnitLine(by=str()) | WeightLine(by=str()):
            return True
        case StepLine(claim=Change(cutoffs=True)) | OpenLine(claim=Change(cutoffs=True)):
            return True
    return isinstance(statement, Waive | GroupsLine)


def _came_second(statement: Statement) -> bool:
    match statement:
        case StepLine(claim=FairnessClaim() as verdict, rule=rule) if rule in (
            "assume",
            "contraction",
        ) or verdict.among.only(verdict.given):
            return True
        case StepLine(claim=claim, rule=rule):
            return rule in _LATER_RULES or isinstance(claim, _LATER_CLAIMS) or bool(claim.imposed)
        case DataLine(options=options):
            return any(name in (*PIN_OPTIONS, "dates") for name, _ in options)
        case Let() | Where():
            return any(needs_dates(each) or dates_named(each) for each in atoms(statement))
    return isinstance(statement, _LATER_LINES)


def reads_in(version: int, statement: Statement) -> bool:
    """Version 1 can test for a quoted date, though it means only that text."""
    if version > 1 or not isinstance(statement, Let | Where):
        return lowest_version([statement]) <= version
    bare = any(isinstance(value, BareDate) for atom in atoms(statement) for value in named(atom))
    return not bare and not any(orders(atom) and needs_dates(atom) for atom in atoms(statement))
