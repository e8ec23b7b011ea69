"""The verdicts of `compare` in words. Every report shows these as they are."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

from tndpq.auditing.headlines import alike_in, together
from tndpq.auditing.labels import subset_listing
from tndpq.numerals import amount, in_points, percents_apart, proportion, proportions_apart, significant
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import MEASURES, GapShift, Measure, Shift, ShiftFinding
from tndpq.text import group_words, listing


def between(gap: GapShift) -> str:
    among = f", with {group_words(gap.stratum)}" if gap.stratum else ""
    return f"{gap.higher.label} against {gap.lower.label}{among}"


def of_value(gap: GapShift, found: ShiftFinding) -> str:
    """Which result's rates these are, if the gaps are in several."""
    return f" ({gap.value})" if len({each.value for each in found.gaps}) > 1 else ""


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
    if blocks := [each.reason for each in found.reservations if not each.waived]:
        return " ".join([f"There is no verdict on the {what}.", *blocks])
    example = f"For {between(gap)}{of_value(gap, found)}, it {_course(gap)}."
    example = " ".join([example, *found.caveats])
    if found.verdict == "worse":
        return f"A {what} has widened{_beyond(request)}. {example}"
    if found.verdict == "not-worse":
        return f"No {what} has widened{_beyond(request)}. {example}"
    return f"That a {what} has widened{_beyond(request)} is neither shown nor ruled out. {example}"


def most_widened(findings: Sequence[ShiftFinding]) -> ShiftFinding:
    """Of those that are `worse`, the one that the headline names."""
    worse = (each for each in findings if each.verdict == "worse")
    return max(worse, key=lambda each: (not each.only_unknown, each.gaps[0].change.low))


def ratio_sentence(gap: GapShift, measure: Measure, request: CompareRequest) -> str:
    old, new = gap.ratios
    higher, lower = percents_apart(gap.higher.new or 0, gap.lower.new or 0)
    among = f" with {group_words(gap.stratum)}" if gap.stratum else ""
    among += {"selection": "", "fpr": " among the negatives", "fnr": " among the positives"}[measure]
    rates = f"{lower} for {gap.lower.label} against {higher} for {gap.higher.label}"
    before = "" if old is None else f", from {proportion(old)} under {request.targets[0]}"
    ratio = proportions_apart(new or 0, 1)[0]
    said = f"{request.targets[1]} is {gap.value} in {rates}"
    return f"Where the ratio is lowest{among}, {said}: a ratio of {ratio}{before}."


def starkest_ratio(findings: Sequence[ShiftFinding]) -> ShiftFinding:
    """Of those that give a ratio, the one in which it has fallen furthest, or else is lowest."""

    def starkness(found: ShiftFinding) -> tuple[float, float]:
        old, new = found.lowest_ratio.ratios if found.lowest_ratio else (None, None)
        return min(0, (new or 0) - min(1, 1 if old is None else old)), new or 0

    return min(findings, key=starkness)


def headline(verdict: Shift, findings: Sequence[ShiftFinding], request: CompareRequest) -> str:
    old, new = request.targets
    alike = [each for each in findings if each.verdict == verdict]
    among = alike_in(request.given, ",")
    if verdict == "worse":
        worst = most_widened(findings)
        gap = worst.gaps[0]
        what = f"the gap in {MEASURES[worst.measure]} for {between(gap)}{of_value(gap, worst)}"
        return f"Worse: from {old} to {new}, {what} {_course(gap)}."
    if verdict == "undecided":
        who = subset_listing(each.protected for each in alike)
        if all(any(not each.waived for each in found.reservations) for found in alike):
            return f"Undecided: from {old} to {new}, there is no verdict on the gaps by {who}."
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
    """A gap that changes sides within the tolerance passes, though a group may have fallen far."""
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
