"""The verdicts of `compare` in words. Every report shows these as they are."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

from tndpq.audit.headlines import alike_in, together
from tndpq.audit.labels import subset_listing
from tndpq.numerals import amount, in_points, significant
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import MEASURES, GapShift, Shift, ShiftFinding
from tndpq.text import group_words, listing


def between(gap: GapShift) -> str:
    among = f", with {group_words(gap.stratum)}" if gap.stratum else ""
    return f"{gap.higher.label} against {gap.lower.label}{among}"


def _course(gap: GapShift) -> str:
    turned = ", and changed sides" if gap.old_gap < 0 < gap.new_gap else ""
    return f"went from {in_points(abs(gap.old_gap))} to {in_points(gap.new_gap)} points{turned}"


def _beyond(request: CompareRequest) -> str:
    points = significant(100 * request.tolerance, 10)
    return f" by more than {points} point{'s' * (points != '1')}" if request.tolerance else ""


def summary(found: ShiftFinding, request: CompareRequest) -> str:
    what = f"gap in {MEASURES[found.measure]} by {together(found.protected)}"
    if not found.gaps:
        return f"No two groups share a stratum, so no {what} can be compared."
    gap = found.gaps[0]
    example = f"For {between(gap)}, it {_course(gap)}."
    example = " ".join([example, *(each.sentence() for each in found.reservations)])
    if found.verdict == "worse":
        return f"A {what} has widened{_beyond(request)}. {example}"
    if found.verdict == "not-worse":
        return f"No {what} has widened{_beyond(request)}. {example}"
    return f"That a {what} has widened{_beyond(request)} is neither shown nor ruled out. {example}"


def most_widened(findings: Sequence[ShiftFinding]) -> ShiftFinding:
    """Of those that are `worse`, the one that the headline names."""
    worse = (each for each in findings if each.verdict == "worse")
    return max(worse, key=lambda each: each.gaps[0].change.low)


def headline(verdict: Shift, findings: Sequence[ShiftFinding], request: CompareRequest) -> str:
    old, new = request.targets
    alike = [each for each in findings if each.verdict == verdict]
    among = alike_in(request.given, ",")
    if verdict == "worse":
        worst = most_widened(findings)
        gap = worst.gaps[0]
        what = f"the gap in {MEASURES[worst.measure]} for {between(gap)}"
        return f"Worse: from {old} to {new}, {what} {_course(gap)}."
    if verdict == "undecided":
        who = subset_listing(each.protected for each in alike)
        return (
            f"Undecided: from {old} to {new}, a gap by {who} may or may not have widened{_beyond(request)}."
        )
    measures = listing(list(dict.fromkeys(MEASURES[each.measure] for each in findings)))
    widest = max(gap.new_gap for each in findings for gap in each.gaps)
    return (
        f"Not worse: from {old} to {new}, no gap in {measures} by {listing(request.protected)} has"
        f" widened{_beyond(request)}{among}. That does not make {new} fair: in these rows it has a gap of"
        f" {in_points(widest)} points.{_reversal(findings, request.tolerance)}"
    )


def _reversal(findings: Sequence[ShiftFinding], tolerance: Fraction) -> str:
    """A gap that changes sides has not widened, however far a group has fallen."""
    gaps = [(min(-gap.old_gap, gap.new_gap), each, gap) for each in findings for gap in each.gaps]
    size, found, gap = max(gaps, key=lambda each: each[0])
    if size <= tolerance / 2:
        return ""
    return f" The gap in {MEASURES[found.measure]} for {between(gap)} {_course(gap)}."


def way_on(gap: GapShift, exact: bool, gappy: bool) -> str:
    enough = significant(ceil(1000 * gap.change.high) / 1000)
    ways = "Filling in the empty decisions, or more rows," if gappy else "More rows"
    more = "Fill in the empty decisions" if exact else f"{ways} may settle it"
    return f"{more}. These rows rule out only a widening of more than {enough}."


def blank_decisions(rows: int | Fraction) -> str:
    return f"The rows that lack a decision, {amount(rows)} in all, count against either verdict."


def blank_outcomes(rows: int | Fraction) -> str:
    return f"The error rates leave out the rows without an outcome, {amount(rows)} in all."


def blanks_left_out(columns: Sequence[str]) -> str:
    return f"A filter leaves out the rows that lack {listing(columns)}, so it may hide a gap."
