"""The verdicts of `compare` in words. Every report shows these as they are."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, inf

from tndpq.auditing.headlines import alike_in
from tndpq.auditing.labels import subset_listing
from tndpq.kernel.judgments import Change
from tndpq.numerals import in_points, percents_apart, proportion, proportions_apart, significant
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import MEASURES, GapShift, Measure, Shift, ShiftFinding
from tndpq.text import group_words, listing


def between(gap: GapShift) -> str:
    among = f", with {group_words(gap.stratum)}" if gap.stratum else ""
    return f"{gap.higher.label} against {gap.lower.label}{among}"


def first_gap_words(gaps: Sequence[GapShift]) -> str:
    """Return whom the first gap lies between, and in which result if the gaps are in several."""
    several = len({gap.value for gap in gaps}) > 1
    return between(gaps[0]) + (f" ({gaps[0].value})" if several else "")


def change_words(gap: GapShift) -> str:
    turned = ", and changed sides" if gap.old_gap < 0 < gap.new_gap else ""
    return f"went from {in_points(abs(gap.old_gap))} to {in_points(gap.new_gap)} points{turned}"


def ratio_change_words(gap: GapShift) -> str:
    old, new = gap.ratios
    return f"went from {proportion(old)} to {proportion(new)}"


def beyond(tolerance: Fraction) -> str:
    points = significant(100 * tolerance, 10)
    return f" by more than {points} point{'s' * (points != '1')}" if tolerance else ""


def most_widened(findings: Sequence[ShiftFinding]) -> ShiftFinding:
    """Return the `worse` finding that the headline names."""
    worse = (finding for finding in findings if finding.verdict == "worse")
    return max(worse, key=lambda finding: (not finding.only_unknown, finding.gaps[0].change.low))


def ratio_sentence(gap: GapShift, measure: Measure, change: Change) -> str:
    old, new = gap.ratios
    higher, lower = percents_apart(gap.higher.new or 0, gap.lower.new or 0)
    among = f" with {group_words(gap.stratum)}" if gap.stratum else ""
    among += {"selection": "", "fpr": " among the negatives", "fnr": " among the positives"}[measure]
    rates = f"{lower} for {gap.lower.label} against {higher} for {gap.higher.label}"
    before = "" if old is None else f", from {proportion(old)} under {change.old}"
    ratio = proportions_apart(new or 0, 1)[0]
    result = f"{change.new} is {gap.value} in {rates}"
    return f"Where the ratio is lowest{among}, {result}: a ratio of {ratio}{before}."


def most_fallen_ratio(findings: Sequence[ShiftFinding]) -> ShiftFinding:
    """Return the one whose ratio has fallen furthest, or else is lowest."""

    def fall(finding: ShiftFinding) -> tuple[float, float]:
        if not finding.lowest_ratio:
            return inf, inf
        old, new = finding.lowest_ratio.ratios
        return min(0, (new or 0) - min(1, 1 if old is None else old)), new or 0

    return min(findings, key=fall)


def headline(
    verdict: Shift, findings: Sequence[ShiftFinding], request: CompareRequest, collapsed: Sequence[str]
) -> str:
    """`collapsed` are the signs that the new classifier is all but constant, which any gap narrows under."""
    old, new = request.target
    alike = [finding for finding in findings if finding.verdict == verdict]
    among, by = alike_in(request.given, ","), beyond(request.tolerance)
    if verdict == "worse":
        worst = most_widened(findings)
        gap = worst.gaps[0]
        if worst.measure == "ratio":
            return (
                f"Worse: from {old} to {new}, the impact ratio for {between(gap)} {ratio_change_words(gap)}."
            )
        what = f"the gap in {MEASURES[worst.measure]} for {first_gap_words(worst.gaps)}"
        return f"Worse: from {old} to {new}, {what} {change_words(gap)}."
    if verdict == "undecided":
        who = subset_listing(finding.protected for finding in alike)
        if all(any(not report.waived for report in blocked.reservations) for blocked in alike):
            return f"Undecided: from {old} to {new}, there is no verdict on the gaps by {who}."
        if all(finding.measure == "ratio" for finding in alike):
            return f"Undecided: from {old} to {new}, the impact ratio by {who} may or may not have fallen."
        return f"Undecided: from {old} to {new}, a gap by {who} may or may not have widened{by}."
    of_ratios = [finding for finding in findings if finding.measure == "ratio"]
    findings = [finding for finding in findings if finding.measure != "ratio"]
    measures = listing(list(dict.fromkeys(MEASURES[finding.measure] for finding in findings)))
    shown = " ".join([" But that shows no fix.", *collapsed]) if collapsed else _narrower(findings)
    widest = max(gap.new_gap for finding in findings for gap in finding.gaps)
    return (
        f"Not worse: from {old} to {new}, no gap in {measures} by {listing(request.protected)} has"
        f" widened{by}{among}.{shown}{_ratio_met(of_ratios, request)}"
        f" That does not make {new} fair: in these rows it has a gap of"
        f" {in_points(widest)} points.{_reversal(findings, request.tolerance)}"
    )


def _narrower(findings: Sequence[ShiftFinding]) -> str:
    proved, every = (
        sum(finding.narrower for finding in findings),
        sum(finding.all_gaps for finding in findings),
    )
    if not proved:
        return ""
    if every == 1:
        return f" The gap is proved narrower: it {change_words(findings[0].gaps[0])}."
    return f" {proved:,} of the {every:,} gaps {'is' if proved == 1 else 'are'} proved narrower."


def _ratio_met(findings: Sequence[ShiftFinding], request: CompareRequest) -> str:
    if request.ratio is None:
        return ""
    least = significant(request.ratio, 6)
    if all(finding.meets_ratio for finding in findings):
        return f" Every impact ratio is proved to be at least {least} now."
    return f" No impact ratio below {least} has fallen, but not all are shown to reach it."


def _reversal(findings: Sequence[ShiftFinding], tolerance: Fraction) -> str:
    """Return a sentence on a gap that changed sides within the tolerance: a group may have fallen far."""
    gaps = [(min(-gap.old_gap, gap.new_gap), finding, gap) for finding in findings for gap in finding.gaps]
    size, widest, gap = max(gaps, key=lambda turn: turn[0])
    if size <= tolerance / 2:
        return ""
    return f" The gap in {MEASURES[widest.measure]} for {between(gap)} {change_words(gap)}."


def advice(gap: GapShift, exact: bool, with_blanks: bool) -> str:
    enough = significant(ceil(1000 * gap.change.high) / 1000)
    ways = "Filling in the empty decisions, or more rows," if with_blanks else "More rows"
    more = "Fill in the empty decisions" if exact else f"{ways} may settle it"
    return f"{more}. These rows rule out only a widening of more than {enough}."
