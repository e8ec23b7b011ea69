"""Each reservation in words: why it stands in the way of a verdict, and the way forward."""

import shlex
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import singledispatch
from itertools import compress
from typing import NamedTuple

from tndpq.errors import TndpqError
from tndpq.kernel import reservations as doubt
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.gate import blocking
from tndpq.kernel.reservations import Reservation, Waiver
from tndpq.kernel.values import Value
from tndpq.messages.caveats import scrutiny_text
from tndpq.numerals import amount, in_points, significant
from tndpq.syntax import printer
from tndpq.text import counted, group_words, listing, value_order

WAIVING_FLAGS: dict[Waiver, str] = {
    "untested": "--allow-untested",
    "dependence": "--independent",
    "groups": "--twins-only",
}


def waivers(
    allow_untested: bool = False, independent: bool = False, twins_only: bool = False
) -> frozenset[Waiver]:
    """What these keywords waive."""
    given = {"allow_untested": allow_untested, "independent": independent, "twins_only": twins_only}
    for keyword, value in given.items():
        if not isinstance(value, bool):  # The text "no" must not waive anything.
            raise TndpqError("usage", f"`{keyword}` is True or False, not {value!r}")
    return frozenset(compress(WAIVING_FLAGS, given.values()))


class Explanation(NamedTuple):
    """Two whole sentences, or more."""

    reason: str
    advice: str


@dataclass(frozen=True)
class ReservationReport:
    """A reservation as the results give it. `waiver` is the flag that waives it, if one does."""

    kind: str
    reason: str
    advice: str
    waiver: str | None
    waived: bool

    def sentence(self) -> str:
        """For a headline."""
        return f"Waived by {self.waiver}: {self.reason}" if self.waived else f"{self.reason} {self.advice}"

    def remark(self) -> str:
        """For a line about a proof, whose step is valid all the same."""
        return f"{f'waived ({self.waiver})' if self.waived else 'reservation'}: {self.reason.rstrip('.')}"


def reports(reservations: Iterable[Reservation], waived: Set[str]) -> list[ReservationReport]:
    """One for each of these that reads differently."""
    found = (
        ReservationReport(
            each.kind, *explained(each), each.waiver and WAIVING_FLAGS[each.waiver], each.waiver in waived
        )
        for each in reservations
    )
    return list(dict.fromkeys(found))


def blocked_by(blocks: Iterable[ReservationReport]) -> str:
    """Stands beside a finding, where a report gives the reservations themselves elsewhere."""
    kinds = ", ".join(dict.fromkeys(each.kind for each in blocks))
    return f"a reservation leaves it without a verdict ({kinds})"


def reservation_caveats(of_findings: Iterable[Iterable[ReservationReport]]) -> list[str]:
    """What a headline says of these findings' reservations: the first of each kind, and what was waived."""
    first: dict[tuple[str, bool], ReservationReport] = {}
    for found in of_findings:
        for each in found:
            first.setdefault((each.kind, each.waived), each)
    return [each.sentence() for each in first.values()]


def require_independent(doubts: Iterable[doubt.DependentRows], waived: Set[str]) -> None:
    """For a command that has estimates or tests to give, and no `undecided`."""
    for each in blocking(doubts, waived):
        reason, advice = (said.rstrip(".") for said in explained(each))
        raise TndpqError("unit", reason, advice[0].lower() + advice[1:])


@singledispatch
def explained(reservation: Reservation) -> Explanation:
    """A package that has reservations of its own registers their words beside them."""
    raise NotImplementedError(type(reservation))


def _argument(name: str) -> str:
    return shlex.quote(printer.name(name))


@explained.register
def _untested(found: doubt.Untested) -> Explanation:
    how = (
        "untested" if found.coverage is None else scrutiny_text(Scrutiny(True, found.coverage, found.missed))
    )
    return Explanation(
        f"Fairness follows from what is assumed, but the assumption is {how}.",
        "Test it with more rows of different groups that are alike, or audit the classifier itself with "
        "--model; --allow-untested takes it on trust.",
    )


@explained.register
def _seen_beyond(found: doubt.SeenBeyond) -> Explanation:
    seen = f"a gap of {in_points(found.gap)} points"
    seen = seen if found.ratio is None else f"a ratio of {significant(found.ratio, 2)}"
    return Explanation(
        f"Fairness follows from what is assumed, but the rows have {seen}, and are too few to tell that "
        "from chance.",
        "More rows would decide it; --allow-untested takes the assumption on trust.",
    )


@explained.register
def _vacuous_tolerance(found: doubt.VacuousTolerance) -> Explanation:
    return Explanation(
        "A tolerance of 1 is 100 points, which every classifier meets.",
        "It is a gap in shares of people, not in the target's units: give one such as 0.05.",
    )


@explained.register
def _constant_target(found: doubt.ConstantTarget) -> Explanation:
    return Explanation(
        f"Every row used has the same {found.variable}, so no gap could have shown.",
        "Check that the column, and any --let or --where, is the one meant.",
    )


@explained.register
def _constant_model(found: doubt.ConstantModel) -> Explanation:
    return Explanation(
        "The model reads none of its inputs, so no gap could have shown.",
        "Check that it is the model meant, and that its training came to something.",
    )


@explained.register
def _nobody_favoured(found: doubt.NobodyFavoured) -> Explanation:
    return Explanation(
        f"No row used has {found.variable} {found.value}, so no ratio of its rates could have been too low.",
        "Check that it is the favourable value, as the table spells it.",
    )


@explained.register
def _single_group(found: doubt.SingleGroup) -> Explanation:
    return Explanation(
        f"The rows compared hold only one known group of {found.variable}, so no gap by it could have shown.",
        f"Keep the rows of its other groups, or do not protect {found.variable}.",
    )


@explained.register
def _target_given(found: doubt.TargetGiven) -> Explanation:
    return Explanation(
        f"To hold {found.given} fixed settles {found.variable} by definition, so no gap could have shown.",
        f"Leave {found.given} out of what is held fixed.",
    )


@explained.register
def _rare_values(found: doubt.RareValues) -> Explanation:
    flag = shlex.quote(f"flag = {printer.name(found.variable)} in (…)")
    return Explanation(
        f"The {found.values:,} values of {found.variable} seldom repeat, and each is compared alone, so even "
        "a wide gap could not have shown.",
        f"Audit the decision that they stand for, as in --let {flag} --target flag.",
    )


def _flag_of(name: str, variable: str, values: Sequence[Value]) -> str:
    chosen = ", ".join(map(printer.value, values)) if len(values) <= 12 else "…"
    return shlex.quote(f"{name} = {printer.name(variable)} in ({chosen})")


@explained.register
def _joint_gap(found: doubt.JointGap) -> Explanation:
    values = sorted(found.values, key=value_order)
    way = f"as in --let {_flag_of('flag', found.variable, values)} --target flag"
    way = "by the sum of their probabilities" if found.of_probabilities else way
    return Explanation(
        f"Each value of {found.variable} alone is within the tolerance, but for "
        f"{listing([*map(str, values)], 6)} together the rows have a gap of {in_points(found.gap)} points.",
        f"Audit the values that count as one decision, {way}.",
    )


@explained.register
def _joint_change(found: doubt.JointChange) -> Explanation:
    values = sorted(found.values, key=value_order)
    before, after = map(_flag_of, ("before", "after"), found.variables, (values, values))
    return Explanation(
        f"No gap in one value alone has widened, but for {listing([*map(str, values)], 6)} together one may "
        f"have, by {in_points(found.change)} points.",
        f"Compare the values that count as one decision, as in --let {before} --let {after} "
        "--target before,after.",
    )


@explained.register
def _changed_sides(found: doubt.ChangedSides) -> Explanation:
    ahead, behind = (
        group_words({name: str(values.single) for name, values in cell if values.single is not None})
        for cell in (found.was_ahead, found.was_behind)
    )
    return Explanation(
        f"The gap between {ahead} and {behind} has changed sides: it was {in_points(found.old_gap)} points "
        f"one way, and is now {in_points(found.new_gap)} the other.",
        "Check that both classifiers code their decisions alike, and audit the new one with `tndpq verify`; "
        "a --tolerance as wide as the new gap accepts it.",
    )


@explained.register
def _absent_groups(found: doubt.AbsentGroups) -> Explanation:
    return Explanation(
        f"This slice has no row of {listing(found.groups, 4)} to compare.",
        "Merge it with another by --let, or leave it out with --where.",
    )


@explained.register
def _incomplete_rows(found: doubt.IncompleteRows) -> Explanation:
    rows, ways = [], []
    if found.empty:
        where = shlex.quote(" and ".join(f"{printer.name(name)} != missing" for name in found.empty))
        rows.append(f"without {' or '.join(found.empty)}")
        ways.append(f"Add --where {where} to leave them out, or keep them by testing for `missing` too.")
    if found.merged:
        columns = shlex.quote(",".join(map(printer.name, found.merged)))
        rows.append(f"that spell {' or '.join(found.merged)} otherwise than the filter does")
        ways.append(f"Name every spelling in the filter, or keep them apart with --distinct {columns}.")
    return Explanation(f"The rows {', and those '.join(rows)} could hide a gap.", " ".join(ways))


@explained.register
def _gap_over_all_rows(found: doubt.GapOverAllRows) -> Explanation:
    return Explanation(
        "That holds of one row drawn for each person, but clearly not over all rows, which have a gap of "
        f"{in_points(found.gap)} points.",
        "Audit the people who have many rows on their own, with --where or --by; or, if these rows are all "
        "the decisions that matter, give --exact in place of --unit.",
    )


@explained.register
def _undrawn_cell(found: doubt.UndrawnCell) -> Explanation:
    return Explanation(
        f"Some rows have {printer.context(found.cell)}, but --unit drew none of them to compare.",
        "Audit that stratum with --by or --where, which draw within it, or merge it with another by --let.",
    )


@explained.register
def _across_slices(found: doubt.AcrossSlices) -> Explanation:
    return Explanation(
        f"A row is drawn for each person in each {found.variable}, so here a person may count several times.",
        f"Ask `among` one value of {found.variable}, or take `by` off the `unit` line.",
    )


@explained.register
def _alpha_overspent(found: doubt.AlphaOverspent) -> Explanation:
    return Explanation(
        f"The file makes {counted(found.made, 'test')}, but shares α over only {found.over:,}.",
        f"End its `alpha` line with `over {found.made}`, as in `alpha 0.05 over {found.made}`.",
    )


@explained.register
def _repeated_id(found: doubt.RepeatedId) -> Explanation:
    return Explanation(
        f"{found.column} looks like a repeated id: {amount(found.rows)} rows have {amount(found.people)} "
        "values, and tests take each row for another person.",
        f"Give --unit {_argument(found.column)}, or --independent if the rows are independent all the same.",
    )


@explained.register
def _survey_weights(found: doubt.SurveyWeights) -> Explanation:
    return Explanation(
        f"{found.column} looks like survey weights: a line weighs {amount(round(found.mean))} on average, "
        "and tests take weights for counts of people seen.",
        "Leave out --weight if each line is one person, or give --independent if the weights are counts.",
    )


_TWINS_ALONE = "--twins-only asks about twins alone."


@explained.register
def _gap_shown(found: doubt.GapShown) -> Explanation:
    return Explanation(
        f"Whole groups of {listing(found.protected)} differ, and it is not known whether by more than is "
        "allowed.",
        f"More rows would decide it, and --given or --adjust compares people who are alike; {_TWINS_ALONE}",
    )


@explained.register
def _wide_gap_possible(found: doubt.WideGapPossible) -> Explanation:
    if found.room >= 1:
        return Explanation(
            f"The rows cannot bound the gap between whole groups of {found.variable}: a group is absent, or "
            "too few people have a counterpart in another.",
            f"Give rows of every group, and hold less fixed, or --adjust for it; {_TWINS_ALONE}",
        )
    return Explanation(
        f"The rows are too few to rule out a gap of {significant(100 * found.most, 6)} points between whole "
        f"groups of {found.variable}: they leave room for {in_points(found.room)}.",
        f"Give more rows, or if these are everyone, --exact and a --tolerance; {_TWINS_ALONE}",
    )


@explained.register
def _groups_left_open(found: doubt.GroupsLeftOpen) -> Explanation:
    return Explanation(
        "The audit left the comparison of whole groups undecided.", f"Its output says why; {_TWINS_ALONE}"
    )
