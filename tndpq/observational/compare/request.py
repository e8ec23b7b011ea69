"""What `compare` is asked, as claims about a table.

Two scores must be on one scale: less than a quarter of either's rows may lie beyond the other's range.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated

from tndpq.auditing.flags import NAMES, RATIO, TOLERANCE, Flag
from tndpq.auditing.order import ordered_among
from tndpq.auditing.request import GroupRequest
from tndpq.auditing.two_values import require_one_other_value
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.judgments import Change
from tndpq.kernel.values import MISSING, Value, Values
from tndpq.observational.compare.results import Measure
from tndpq.observational.study import sides
from tndpq.observational.study.request import ROLE, TARGET_VALUE, Role
from tndpq.subsets import subsets
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.tables.counts.matches import require_matches
from tndpq.text import name_listing


@dataclass(frozen=True)
class ShiftQuestion:
    """With two decisions, `shown` is the one whose rates are given. The other's gaps are as wide."""

    claim: Change
    measure: Measure
    shown: Value | None


@dataclass(frozen=True, kw_only=True)
class CompareRequest(GroupRequest):
    """What `compare` is asked."""

    target: Annotated[
        Names, Flag(NAMES, "OLD,NEW", "The two columns of decisions.", "What is compared", common=True)
    ] = ()
    outcome: Annotated[
        Role | None, Flag(ROLE, "Y", "What then happened. Adds error rates and accuracy.", common=True)
    ] = None
    tolerance: Annotated[Fraction, Flag(TOLERANCE, "E", "Let a gap widen by this much.", common=True)] = (
        Fraction(0)
    )
    favourable: Annotated[
        Value | None, Flag(TARGET_VALUE, "VALUE", "The decision whose rates are shown.", common=True)
    ] = None
    ratio: Annotated[
        Fraction | None,
        Flag(
            RATIO, "R", "Let no ratio of two groups' rates fall, unless it stays at R or more.", common=True
        ),
    ] = None
    codes: Annotated[Names, Flag(NAMES, "OLD,NEW", "Their numbers are mere codes, with no order.")] = ()

    def __post_init__(self) -> None:
        if len(self.target) != 2:
            advice = "write --target OLD,NEW"
            raise TndpqError("usage", "--target must name two columns of decisions", advice)
        if len(self.outcomes) > 1:
            raise TndpqError("usage", "--outcome must be of one column", "define one with --let")
        if self.ratio is not None and self.favourable is None:
            raise TndpqError("usage", "--ratio needs --favourable", "add that, or leave it out")
        self._require_roles({"target": self.target, "outcome": self.outcomes})

    @property
    def outcomes(self) -> list[str]:
        return self.outcome.variables if self.outcome else []

    @property
    def variables(self) -> list[str]:
        return [*self.target, *self.protected, *self.given, *self.outcomes]

    def _in_order(self, table: CountedTable) -> bool:
        """Return whether both are scores, whose shares are also compared at every cutoff."""
        ordered = ordered_among(table, self.target, self.codes)
        if self.codes or not ordered:
            return False
        # One of them may have come to give only two of its numbers.
        others = set(self.target) - ordered
        return all(value.number is not None for name in others for value in sides.known_values(table, name))

    def questions(self, table: CountedTable) -> list[ShiftQuestion]:
        old, new = self.target
        if table.probability_variable is not None:
            advice = "define each decision with --let, as in --let 'approved = p >= 0.5'"
            raise TndpqError("usage", "compare takes decisions, not --probability", advice)
        table.use(self.variables)
        for name in self.target:
            if not sides.are_classes(table, name, 1):
                message = (
                    f"`{name}` does not hold decisions: it is empty, or has fractions or too many values"
                )
                advice = f"give a cutoff, as in --let 'flag = {printer.name(name)} >= 0.5'"
                raise TndpqError("data", message, advice)
        flag = sides.plain_sides(table, new, old)
        if self.favourable is not None:
            sides.require_value(table, new, self.favourable, "favourable")
            require_one_other_value(table, self.target, [self.favourable], "favourable")
        shown = self.favourable or (flag.positive if flag else None)
        measures: list[tuple[Measure, Context, Value | None]] = [("selection", EVERYONE, shown)]
        measures += [("ratio", EVERYONE, shown)] if self.ratio else []
        if self.outcome:
            if flag is None:
                advice = f"define both decisions with --let, as in --let 'flag = {printer.name(new)} = VALUE'"
                values = sorted({*sides.known_values(table, old), *sides.known_values(table, new)})
                message = f"it is not plain which of the decisions {name_listing(values, 6)} is positive"
                raise TndpqError(
                    "no-positive", message, f"{advice}; list under --missing any that means none"
                )
            positive, negative = _outcomes(table, self.outcome)
            measures += [("fpr", negative, flag.positive), ("fnr", positive, flag.negative)]
        require_matches(table, [*self.target, *self.outcomes])
        claim = Change(False, (), old, new, self.given, self.tolerance, cutoffs=self._in_order(table))
        by_ratio = replace(claim, cutoffs=False, ratio=self.ratio or claim.ratio, favourable=shown or MISSING)
        return [
            ShiftQuestion(
                replace(by_ratio if measure == "ratio" else claim, protected=part, among=among),
                measure,
                value,
            )
            for part in subsets(self.protected, 1)
            for measure, among, value in measures
        ]


def _outcomes(table: CountedTable, role: Role) -> tuple[Context, Context]:
    """Return the rows with a positive outcome, and those with a negative one."""
    if role.event:
        ((_, positive),) = role.event
        sides.require_values(table, role)
        sides.require_named_sides(table, role.event, role.flag)
    elif plain := sides.plain_sides(table, role.variable):
        positive = Values.of(plain.positive)
    else:
        raise sides.no_positive(table, role)
    known = sides.known_values(table, role.variable)
    halves = [values.within(known) for values in (positive, ~positive)]
    if not all(halves):
        message = f"`{role.variable}` has only one outcome in the rows used, so there are no two error rates"
        raise TndpqError("no-rows", message, "drop --outcome")
    return Context.one(role.variable, halves[0]), Context.one(role.variable, halves[1])
