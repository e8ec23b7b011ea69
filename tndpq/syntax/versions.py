"""Which format version a statement needs. Each piece of syntax that came after the first is listed here."""

from collections.abc import Iterable

from tndpq import table_spec as spec
from tndpq.kernel import judgments as j
from tndpq.syntax import statements as s

FORMAT_VERSION = 3

_LATER_LINES = (
    s.Import,
    s.OpenLine,
    s.ModelLine,
    s.Origin,
    s.Handed,
    s.UnitLine,
    s.Looks,
    s.OrderedLine,
    s.DistinctLine,
)
_LATER_CLAIMS = (
    *(j.Change, j.Copy, j.Prediction, j.ValueFairness, j.Adjusted, j.Measure, j.Searched),
    *(j.Independence, j.Excess, j.CausalClaim),
)
_LATER_RULES = ("descent", "margin", "ranks", "splits", "sweeps", "total", "union")
"""Those that can prove a claim of version 1 from such claims alone."""
_THIRD_RULES = ("suppose", "contraposition", "intersection", "two_valued")


def lowest_version(statements: Iterable[s.Statement]) -> int:
    """Return the first format version that holds all of these."""
    return max((3 if _came_third(line) else 2 if _came_second(line) else 1 for line in statements), default=1)


def _came_third(statement: s.Statement) -> bool:
    if isinstance(statement, s.DataLine):
        options = dict(statement.options)
        header = options.get("header", "1")
        return "-" in header or not header.strip("0") or not options.keys().isdisjoint(spec.THIRD_PINS)
    match statement:
        case s.Origin(options=pins) if not dict(pins).keys().isdisjoint(("classes", "points")):
            return True
        case s.StepLine(claim=j.BetweenTwins()) | s.OpenLine(claim=j.BetweenTwins()):
            return True
        case s.UnitLine(by=str()) | s.WeightLine(by=str()) | s.StepLine(rule="frechet" | "covariance"):
            return True
        case s.StepLine(claim=claim) | s.OpenLine(claim=claim) if isinstance(claim, j.Change | j.Narrower):
            return isinstance(claim, j.Narrower) or claim.cutoffs or bool(claim.ratio)
        case s.StepLine(claim=claim, rule=rule, premises=cited):
            by_rule = rule in _THIRD_RULES or (rule == "exhaustion" and bool(cited))
            return by_rule or isinstance(claim, j.Dependence | j.Positive) or _splits_a_node(claim)
    return isinstance(statement, s.Waive | s.GroupsLine | s.Sweep | s.LogLine | spec.MembershipColumn)


def _splits_a_node(claim: j.Claim) -> bool:
    sides = (
        (claim.context.variables, claim.other.variables) if isinstance(claim, j.Excess) else [claim.variables]
    )
    return bool(claim.imposed) and any(len({*map(str, names)}) < len(names) for names in sides)


def _came_second(statement: s.Statement) -> bool:
    match statement:
        case s.StepLine(claim=j.FairnessClaim() as verdict, rule=rule) if rule in (
            "assume",
            "contraction",
        ) or verdict.among.only(verdict.given):
            return True
        case s.StepLine(claim=claim, rule=rule):
            return rule in _LATER_RULES or isinstance(claim, _LATER_CLAIMS) or bool(claim.imposed)
        case s.DataLine(options=options):
            return any(name in (*spec.PIN_OPTIONS, "dates") for name, _ in options)
        case spec.Let() | spec.Where():
            return any(spec.needs_dates(atom) or spec.dates_named(atom) for atom in spec.atoms(statement))
    return isinstance(statement, _LATER_LINES)
