"""The words for each of the kernel's reservations: its reason, and the way forward."""

import shlex
from collections.abc import Sequence

from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.log.reservations import LogReservation
from tndpq.kernel.reservations import (
    AlphaOverspent,
    ConstantModel,
    Reservation,
    Untested,
    UntestedCovariance,
    VacuousTolerance,
)
from tndpq.kernel.sampling import AcrossSlices, RepeatedId, SurveyWeights
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.values import Value
from tndpq.messages.caveats import SAME_SIGNS
from tndpq.messages.scrutiny import scrutiny_text
from tndpq.numerals import amount, in_points, percent, significant
from tndpq.prose import Prose, filled, joined, option, prose
from tndpq.syntax import printer
from tndpq.text import counted, group_words, listing, value_order

_MOST_SPELT = 12
_LET, _WHERE, _BY = Prose("--let", "a definition"), Prose("--where", "a filter"), option("--by")
_TRUST, _TOLERANCE = option("--allow-untested"), Prose("--tolerance", "tolerance")
_TWINS_ALONE = prose(option("--twins-only"), " asks about twins alone.")
_ASSUMED, _NO_GAP = "Fairness follows from what is assumed, but", "so no gap could have shown."


def words(reservation: Reservation) -> tuple[str, str]:
    """Return the reason and the advice."""
    match reservation:
        case UntestedCovariance():
            return (
                f"The narrower range would decide it, but only if {SAME_SIGNS}. That is untested, and if "
                "it is false the truth can lie far outside that range.",
                prose("Audit a sample whose groups are known; ", _TRUST, " takes the assumption on trust."),
            )
        case reserved.FilteredMembership(variable):
            return (
                f"A filter may keep some groups more often than others. The probabilities of {variable} are "
                "then not calibrated for the rows kept, and no row can test that.",
                prose(
                    *(
                        "Compare people who are alike by ",
                        option("--given"),
                        ", which needs no such assumption; ",
                    ),
                    *(_TRUST, " takes it on trust."),
                ),
            )
        case Untested(coverage, missed):
            how = "untested" if coverage is None else scrutiny_text(Scrutiny(True, coverage, missed))
            return f"{_ASSUMED} the assumption is {how}.", prose(
                "Test it with more rows of different groups that are alike, or audit the classifier itself",
                Prose(" with --model; ", "; "),
                _TRUST,
                " takes it on trust.",
            )
        case reserved.SeenBeyond(gap, ratio):
            seen = (
                f"a gap of {in_points(gap)} points"
                if ratio is None
                else f"a ratio of {significant(ratio, 2)}"
            )
            return (
                f"{_ASSUMED} the rows have {seen}, and are too few to tell that from chance.",
                prose("More rows would decide it; ", _TRUST, " takes the assumption on trust."),
            )
        case LogReservation():
            from tndpq.messages.logs import reservation_words

            return reservation_words(reservation)
        case VacuousTolerance():
            return (
                "A tolerance of 1 is 100 points, which every classifier meets.",
                "It is a gap in shares of people, not in the target's units: give one such as 0.05.",
            )
        case reserved.ConstantTarget(variable):
            changes = Prose("--let or --where", "definition or filter")
            return (
                f"Every row used has the same {variable}, {_NO_GAP}",
                prose("Check that the column, and any ", changes, ", is the one meant."),
            )
        case reserved.NearlyConstant(variable, value, old, new):
            return (
                f"Now {variable} is {value} in {percent(new)} of the rows, from {percent(old)}, which leaves "
                "a gap too little room to widen.",
                prose("If that is meant, audit it alone by its ratio of rates, with `tndpq verify`."),
            )
        case ConstantModel():
            return (
                f"The model reads none of its inputs, {_NO_GAP}",
                "Check that it is the model meant, and that its training came to something.",
            )
        case reserved.NobodyFavoured(variable, value):
            return (
                f"No row used has {variable} {value}, so no ratio of its rates could have been too low.",
                "Check that it is the favourable value, as the table spells it.",
            )
        case reserved.SingleGroup(variable):
            return (
                f"The rows compared hold only one known group of {variable}, so no gap by it could have "
                "shown.",
                f"Keep the rows of its other groups, or do not protect {variable}.",
            )
        case reserved.TargetGiven(variable, given):
            return (
                f"To hold {given} fixed settles {variable} by definition, {_NO_GAP}",
                f"Leave {given} out of what is held fixed.",
            )
        case reserved.RareValues(variable, count):
            return (
                f"The {count:,} values of {variable} seldom repeat, and each is compared alone, so even a "
                "wide gap could not have shown.",
                prose("Audit the decision that they stand for, ", _as_decisions({"flag": variable}, ()), "."),
            )
        case reserved.JointGap(variable, values, gap, of_probabilities):
            way = (
                "by the sum of their probabilities"
                if of_probabilities
                else _as_decisions({"flag": variable}, values)
            )
            return (
                f"Each value of {variable} alone is within the tolerance, but for {_listed(values)} together "
                f"the rows have a gap of {in_points(gap)} points.",
                prose("Audit the values that count as one decision, ", way, "."),
            )
        case reserved.JointChange((old, new), values, change):
            way = _as_decisions({"before": old, "after": new}, values)
            return (
                f"No gap in one value alone has widened, but for {_listed(values)} together one may have, by "
                f"{in_points(change)} points.",
                prose("Compare the values that count as one decision, ", way, "."),
            )
        case reserved.ChangedSides(ahead, behind, old_gap, new_gap):
            return (
                f"The gap between {_group(ahead)} and {_group(behind)} has changed sides: it was "
                f"{in_points(old_gap)} points one way, and is now {in_points(new_gap)} the other.",
                filled(
                    "Check that both classifiers code their decisions alike, and audit the new one with "
                    "`tndpq verify`; a {tolerance} as wide as the new gap accepts it.",
                    tolerance=_TOLERANCE,
                ),
            )
        case reserved.AbsentGroups(groups):
            return (
                f"This slice has no row of {listing(groups, 4)} to compare.",
                prose("Merge it with another by ", _LET, ", or leave it out with ", _WHERE, "."),
            )
        case reserved.IncompleteRows(empty, merged):
            return _incomplete_rows(empty, merged)
        case reserved.GapOverAllRows(gap):
            return (
                "That holds of one row drawn for each person, but clearly not over all rows, which have a "
                f"gap of {in_points(gap)} points.",
                filled(
                    "Audit the people who have many rows on their own, with {where} or {by}; or, if these "
                    "rows are all the decisions that matter, {exact}.",
                    where=_WHERE,
                    by=_BY,
                    exact=Prose("give --exact in place of --unit", "audit them all as an exact table"),
                ),
            )
        case reserved.UndrawnCell(cell):
            undrawn = Prose("--unit drew none of them", "none of them was drawn")
            advice = (
                "Audit that set with {by} or {where}, which draw within it, or merge it with another by "
                "{let}."
            )
            return (
                prose(f"Some rows have {printer.context(cell)}, but ", undrawn, " to compare."),
                filled(advice, by=_BY, where=_WHERE, let=_LET),
            )
        case AcrossSlices(variable):
            return (
                f"A row is drawn for each person in each {variable}, so here a person may count several "
                "times.",
                filled("Ask `among` one value of {name}, or take `by` off the `unit` line.", name=variable),
            )
        case AlphaOverspent(made, over):
            return (
                f"The file makes {counted(made, 'test')}, but shares α over only {over:,}.",
                filled("End its `alpha` line with `over {made}`, as in `alpha 0.05 over {made}`.", made=made),
            )
        case RepeatedId(column, rows, people):
            unit = shlex.quote(printer.name(column))
            ways = Prose(
                f"Give --unit {unit}, or --independent if",
                f"A further audit can count each {unit} once, or be told that",
            )
            return (
                f"{column} looks like a repeated id: {amount(rows)} rows have {amount(people)} values, and "
                "tests take each row for another person.",
                prose(ways, " the rows are independent all the same."),
            )
        case SurveyWeights(column, mean):
            return (
                f"{column} looks like survey weights: a line weighs {amount(round(mean))} on average, and "
                "tests take weights for counts of people seen.",
                Prose(
                    "Leave out --weight if each line is one person, or give --independent if the weights are "
                    "counts.",
                    "Drop the weights if each line is one person, or state that the weights are counts.",
                ),
            )
        case reserved.GapShown(protected):
            alike = Prose("--given or --adjust compares", "a further audit can compare")
            return (
                f"Whole groups of {listing(protected)} differ, and it is not known whether by more than is "
                "allowed.",
                prose("More rows would decide it, and ", alike, " people who are alike; ", _TWINS_ALONE),
            )
        case reserved.WideGapPossible(variable, room) if room >= 1:
            adjust = Prose("--adjust", "adjust")
            return (
                f"The rows cannot bound the gap between whole groups of {variable}: a group is absent, or "
                "too few people have a counterpart in another.",
                prose(
                    "Give rows of every group, and hold less fixed, or ", adjust, " for it; ", _TWINS_ALONE
                ),
            )
        case reserved.WideGapPossible(variable, room, most):
            exact = prose(option("--exact"), " and a ", _TOLERANCE)
            return (
                f"The rows are too few to rule out a gap of {significant(100 * most, 6)} points between "
                f"whole groups of {variable}: they leave room for {in_points(room)}.",
                prose("Give more rows, or if these are everyone, ", exact, "; ", _TWINS_ALONE),
            )
        case reserved.GroupsLeftOpen():
            return "The audit left the comparison of whole groups undecided.", prose(
                "Its output says why; ", _TWINS_ALONE
            )
    raise NotImplementedError(type(reservation))


def _listed(values: Sequence[Value]) -> str:
    return listing([*map(str, sorted(values, key=value_order))], 6)


def _group(cell: Context) -> str:
    return group_words({name: str(values.single) for name, values in cell.single})


def _as_decisions(variables: dict[str, str], values: Sequence[Value]) -> Prose:
    """Return how to audit, under each new name, whether its variable has one of these values."""
    spelt = ", ".join(map(printer.value, sorted(values, key=value_order)))
    chosen = spelt if 0 < len(values) <= _MOST_SPELT else "…"
    lets = [f"{name} = {printer.name(variable)} in ({chosen})" for name, variable in variables.items()]
    flags, targets = " ".join(f"--let {shlex.quote(let)}" for let in lets), ",".join(variables)
    definitions = " and ".join(f"the definition “{let}”" for let in lets)
    return Prose(f"as in {flags} --target {targets}", f"as in {definitions}, with “{targets}” as the target")


def _incomplete_rows(empty: Sequence[str], merged: Sequence[str]) -> tuple[str, str]:
    rows, ways = [], []
    if empty:
        condition = " and ".join(f"{printer.name(name)} != missing" for name in empty)
        where = Prose(f"--where {shlex.quote(condition)}", f"the filter “{condition}”")
        rows.append(f"without {' or '.join(empty)}")
        ways.append(
            filled("Add {where} to leave them out, or keep them by testing for `missing` too.", where=where)
        )
    if merged:
        distinct = Prose(f" with --distinct {shlex.quote(','.join(map(printer.name, merged)))}", "")
        rows.append(f"that spell {' or '.join(merged)} otherwise than the filter does")
        ways.append(prose("Name every spelling in the filter, or keep them apart", distinct, "."))
    return f"The rows {', and those '.join(rows)} could hide a gap.", joined(ways)
