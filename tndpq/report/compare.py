"""The document of `compare`."""

from collections.abc import Iterator

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import in_points, percent, proportion, signed_points
from tndpq.observational.compare.results import MEASURES, ClassifierComparison, GapShift, ShiftFinding
from tndpq.observational.compare.words import (
    between,
    change_words,
    first_gap_words,
    most_widened,
    ratio_change_words,
)
from tndpq.prose import Prose
from tndpq.report import guide
from tndpq.report.document import (
    Block,
    Card,
    Cell,
    Detail,
    Document,
    DotChart,
    Figure,
    Gist,
    Guide,
    KeyFigures,
    Mark,
    Section,
    Table,
    Tile,
    badge,
    headings,
    more,
)
from tndpq.report.figures import span_text
from tndpq.text import capitalised, crossed, group_words, listing

_WORST_FIRST = ("worse", "undecided", "not-worse")
_NOT_FAIRNESS = "Audit the new version on its own: a gap that has not widened may still be too wide."


def compare_document(result: ClassifierComparison, detail: Detail) -> Document:
    return Document(
        opening=[f"From {result.old} to {result.new}: {result.basis.rows_in_words}."],
        sections=list(_sections(result, detail)),
        closing=guide.closing(result.basis, result.notes),
        conclusion=result.headline,
        gist=lambda: _gist(result),
        guide=lambda: _guide(result),
    )


def _gist(result: ClassifierComparison) -> Gist:
    reservations = [report for finding in result.findings for report in finding.reservations]
    advice = [report.advice for report in reservations if not report.waived]
    advice += (sentence for finding in result.findings for sentence in finding.advice)
    step = guide.next_step(result.verdict, advice if result.verdict == "undecided" else ())
    first = min(result.findings, key=lambda finding: finding.verdict != result.verdict)
    return Gist(
        verdict=result.verdict,
        headline=result.headline,
        caveats=[remark for remark in _remarks(first, result) if remark != step],
        notes=result.notes,
        limits=[*guide.limits(result.tolerance, reservations), *guide.controls(result.given, None)],
        basis=result.basis,
        step=_NOT_FAIRNESS if result.verdict == "not-worse" else step,
    )


def _sections(result: ClassifierComparison, detail: Detail) -> Iterator[Section]:
    overall = [_copy_sentence(result), *_accuracy_sentence(result)]
    if not detail.short:
        yield Section("Findings", [*overall, *_findings(result, detail)])
        return
    ranked = sorted(result.findings, key=lambda finding: _WORST_FIRST.index(finding.verdict))
    yield Section("", guide.worst_rows([*map(_row, ranked)], detail.rows))
    yield Section("", overall, aside=True)


def _row(finding: ShiftFinding) -> list[str]:
    """Return its row. Only the last cell is never cut, so all that could be misread stands there."""
    words, said = ratio_change_words if finding.measure == "ratio" else change_words, []
    for gap in finding.gaps[:1]:
        lacking = [side.label for side in (gap.higher, gap.lower) if None in (side.old, side.new)]
        change = f"has no figure: no row of {lacking[0]} has both decisions" if lacking else words(gap)
        said.append(f"{first_gap_words(finding.gaps)} {change}")
    return [badge(finding.verdict), _subject(finding), "; ".join([*said, *_narrower(finding)])]


def _copy_sentence(result: ClassifierComparison) -> str:
    alike = f"The two decide alike in {percent(result.copy.same)} of the rows."
    if result.copy.within >= 0.5:  # Some group is too small for a bound that says anything.
        return alike
    cell = listing([*result.protected, *result.given])
    return f"{alike} For each {cell}, their rates are within {in_points(result.copy.within)} points."


def _accuracy_sentence(result: ClassifierComparison) -> Iterator[str]:
    if accuracy := result.accuracy:
        bounds = "" if result.basis.exact else f" ({span_text(accuracy.change)})"
        yield (
            f"Accuracy is {percent(accuracy.old)} before and {percent(accuracy.new)} after: a change of"
            f" {signed_points(accuracy.change.value)} points{bounds}."
            f" A constant answer has {percent(accuracy.constant)}."
        )


def _findings(result: ClassifierComparison, detail: Detail) -> Iterator[Block]:
    """Yield a few findings with their gaps, those that give the verdict first, and then name the rest."""
    ranked = sorted(result.findings, key=lambda finding: finding.verdict != result.verdict)
    shown = ranked[: 21 if detail.full else 3]
    for finding in shown:
        yield ""
        yield Card(finding.verdict, _title(finding), finding.summary if detail.full else "")
        if finding.gaps:
            yield (_ratio_figure if finding.measure == "ratio" else _figure)(finding, detail)
        yield from finding.advice if detail.full else _remarks(finding, result)
    yield ""
    yield from (Card(finding.verdict, _title(finding)) for finding in result.findings if finding not in shown)


def _remarks(finding: ShiftFinding, result: ClassifierComparison) -> list[str]:
    """Return what is said under a finding's figures, unless the headline says it."""
    reasons = [reservation.reason for reservation in finding.reservations if not reservation.waived]
    return [
        remark for remark in (*finding.caveats, *reasons, *finding.advice) if remark not in result.caveats
    ]


def _title(finding: ShiftFinding) -> str:
    title = ": ".join([_subject(finding), *_narrower(finding)])
    return Prose(title, capitalised(title))


def _subject(finding: ShiftFinding) -> str:
    return f"{MEASURES[finding.measure]} by {crossed(finding.protected)}"


def _narrower(finding: ShiftFinding) -> list[str]:
    some = f"{finding.narrower:,} of {finding.all_gaps:,} gaps " if finding.all_gaps > 1 else ""
    return [f"{some}proved narrower"] if finding.narrower else []


def _ratio_figure(finding: ShiftFinding, detail: Detail) -> Figure:
    gaps = finding.gaps[: 12 if detail.full else 3]
    rows = [[between(gap), *_rates(gap), *map(proportion, gap.ratios)] for gap in gaps]
    table = Table(headings("groups", "old rates", "new rates", "old ratio", "new ratio"), rows)
    dots = [(between(gap), [Estimate(ratio) for ratio in gap.ratios]) for gap in gaps]
    note = more(len(finding.gaps) - len(gaps), "other ratio")
    caption = "Each ratio is the second group's rate over the first one's."
    return Figure(
        f"Changes in the {_title(finding)}", caption, table, [DotChart("ratios", dots, ["Old", "New"])], note
    )


def _rates(gap: GapShift) -> list[str]:
    old, new = (gap.higher.old, gap.lower.old), (gap.higher.new, gap.lower.new)
    return [", ".join(map(percent, pair)) for pair in (old, new)]


def _figure(finding: ShiftFinding, detail: Detail) -> Figure:
    gaps = finding.gaps[: 12 if detail.full else 3]
    several = len({gap.value for gap in gaps}) > 1
    rows, changes = list[list[Cell]](), []
    for gap in gaps:
        who = between(gap) + (f", for {gap.value}" if several else "")
        bounds = (span_text(gap.change), Mark("narrower")) if gap.narrower else span_text(gap.change)
        rows.append([who, *_rates(gap), signed_points(gap.change.value), bounds])
        changes.append((who, [Estimate(gap.change.value, (gap.change.low, gap.change.high))]))
    chart = DotChart("points", changes, ["In points"])
    note = more(len(finding.gaps) - len(gaps), "other gap")
    if detail.full and finding.all_gaps > len(gaps):
        note = f"Of {finding.all_gaps:,} gaps, these bear most on the verdict."
    caption = "Right of zero, the gap has widened. The lines are the bounds that the verdict uses."
    table = Table(headings("groups", "old rates", "new rates", "change", "bounds"), rows)
    return Figure(f"Changes in the gaps in {_title(finding)}", caption, table, [chart], note)


def _guide(result: ClassifierComparison) -> Guide:
    leading = min(result.findings, key=lambda finding: finding.verdict != result.verdict)
    leading = most_widened(result.findings) if result.verdict == "worse" else leading
    by = guide.beyond(result.tolerance)
    question = f"has a gap by {listing(result.protected)} widened{by}{guide.given(result.given)}?"
    facts = guide.facts(result.basis, result.notes)
    return Guide(
        title=guide.title("Two classifiers compared", result.protected),
        basis=result.basis,
        verdict=result.verdict,
        headline=result.headline,
        key_figures=_key_figures(result, leading, leading.gaps[0]) if leading.gaps else None,
        steps=[*guide.steps(result.verdict, result.tolerance), _NOT_FAIRNESS],
        meanings={
            "worse": f"The gap between two groups has widened{by}, and chance does not explain it.",
            "undecided": "The evidence settles it neither way.",
            "not-worse": f"No gap has widened{by}. That does not say that either version is fair.",
        },
        cautions=["A gap is the distance between two groups' rates, whichever is higher.", guide.NO_OPINION],
        facts={"Question": [f"From {result.old} to {result.new}, {question}"], **facts},
        recheck=guide.recheck(result.basis),
    )


def _key_figures(result: ClassifierComparison, finding: ShiftFinding, gap: GapShift) -> KeyFigures:
    sides = gap.higher, gap.lower
    tiles = [Tile(in_points(abs(gap.old_gap)), "points before"), Tile(in_points(gap.new_gap), "points after")]
    tiles.append(Tile(signed_points(gap.change.value), "change", span_text(gap.change)))
    if finding.measure == "ratio":
        tiles = [
            Tile(proportion(own), f"ratio {when}")
            for own, when in zip(gap.ratios, ("before", "after"), strict=True)
        ]
    rows = [(f"{result.old}: {group_words(side.group)}", [Estimate(side.old)]) for side in sides]
    rows += [(f"{result.new}: {group_words(side.group)}", [Estimate(side.new)]) for side in sides]
    return KeyFigures(_title(finding), tiles, DotChart("rates", rows), group_words(gap.stratum))
