"""The report of `compare`."""

from tndpq.auditing.estimates import Estimate
from tndpq.messages.reservations import blocked_by
from tndpq.numerals import in_points, percent, signed_points
from tndpq.observational.compare.results import Contrasted, GapShift, ShiftFinding
from tndpq.observational.compare.words import most_widened
from tndpq.report.html import basis
from tndpq.report.html.charts.canvas import NARROW
from tndpq.report.html.charts.dots import points_chart, rate_chart
from tndpq.report.html.content import Card, Figure, KeyFigures, Page, PageTable, Section, Tile, Verdicts
from tndpq.report.sentences import span_text
from tndpq.report.text.compare import copy_sentence, gap_rows, remarks, title_of
from tndpq.text import capitalised, group_words, listing

_FINDINGS, _CHARTED = 21, 12
_STEPS = {
    "worse": [
        "Hold back the new version, or record why the wider gap is acceptable.",
        "Look at the people whose decision changed in the groups named above.",
        "Compare again after the next change.",
    ],
    "undecided": [
        "Do not read this as a pass: a gap may have widened unseen.",
        "Decide how much widening is acceptable, and compare again with that tolerance, or on more rows.",
    ],
    "not-worse": [
        "Keep this report, and its certificate if there is one, with the new version.",
        "Audit the new version on its own: a gap that has not widened may still be too wide.",
    ],
}


def content(result: Contrasted) -> Page:
    findings = sorted(result.findings, key=lambda each: each.verdict != result.verdict)[:_FINDINGS]
    leading = most_widened(result.findings) if result.verdict == "worse" else findings[0]
    cards = [_card(each, result) for each in findings]
    cut = f"These are {len(findings)} of {len(result.findings)} findings."
    by = basis.beyond(result.tolerance)
    given = basis.given(result.given)
    question = (
        f"From {result.old} to {result.new}, has a gap by {listing(result.protected)} widened{by}{given}?"
    )
    return Page(
        title=f"Comparison: {result.old} and {result.new}",
        source=result.basis,
        verdict=result.verdict,
        headline=result.headline,
        lead=[],
        verdicts=Verdicts(
            "Findings", cards, cut if result.findings[_FINDINGS:] else "", intro=[copy_sentence(result)]
        ),
        meanings={
            "worse": f"The gap between two groups has widened{by}, and chance does not explain it.",
            "undecided": "The evidence settles it neither way.",
            "not-worse": f"No gap has widened{by}. That does not say that either version is fair.",
        },
        cautions=["A gap is the distance between two groups' rates, whichever is higher.", basis.NO_OPINION],
        basis=[("Question", [question]), *basis.facts(result.basis, result.notes)],
        recheck=basis.recheck(result.basis),
        sections=[Section("Changes in each gap", figures=[_figure(each) for each in findings if each.gaps])],
        glance=_glance(result, leading, leading.gaps[0]) if leading.gaps else None,
        steps=_STEPS[result.verdict],
    )


def _card(finding: ShiftFinding, result: Contrasted) -> Card:
    if blocks := [each for each in finding.reservations if not each.waived]:
        return Card(
            finding.verdict, _title(finding), f"{capitalised(blocked_by(blocks))}.", remarks(finding, result)
        )
    return Card(finding.verdict, _title(finding), finding.summary, finding.advice)


def _title(finding: ShiftFinding) -> str:
    return capitalised(title_of(finding))


def _glance(result: Contrasted, finding: ShiftFinding, gap: GapShift) -> KeyFigures:
    def rates(higher: float | None, lower: float | None) -> str:
        return f"{percent(higher)} against {percent(lower)}"

    tiles = [
        Tile(in_points(abs(gap.old_gap)), "points before", rates(gap.higher.old, gap.lower.old)),
        Tile(in_points(gap.new_gap), "points after", rates(gap.higher.new, gap.lower.new)),
        Tile(signed_points(gap.change.value), "change", span_text(gap.change)),
    ]
    sides = gap.higher, gap.lower
    rows = [(f"{result.old}: {group_words(side.group)}", [Estimate(side.old)]) for side in sides]
    rows += [(f"{result.new}: {group_words(side.group)}", [Estimate(side.new)]) for side in sides]
    return KeyFigures(
        _title(finding), tiles, rate_chart([""], rows, _title(finding), NARROW), group_words(gap.stratum)
    )


def _figure(finding: ShiftFinding) -> Figure:
    columns, *rows = gap_rows(finding.gaps)
    changes = [Estimate(gap.change.value, (gap.change.low, gap.change.high)) for gap in finding.gaps]
    charted = [(row[0], [change]) for row, change in zip(rows[:_CHARTED], changes, strict=False)]
    picture = points_chart(["Change in the gap, in points"], charted, _title(finding))
    caption = "Right of zero, the gap has widened. The lines are the bounds that the verdict uses."
    cut = f"Of {finding.all_gaps:,} gaps, {len(charted)} are charted."
    table = PageTable(list(map(capitalised, columns)), rows)
    return Figure(_title(finding), caption, table, picture, cut if finding.all_gaps > len(charted) else "")
