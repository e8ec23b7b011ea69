"""The result of `compare`, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence

from tndpq.numerals import in_points, percent, signed_points
from tndpq.observational.compare.results import MEASURES, Contrasted, GapShift, ShiftFinding
from tndpq.observational.compare.words import between
from tndpq.report.sentences import span_text
from tndpq.report.text.blocks import Block, TextTable, more
from tndpq.text import crossed, listing

_FULL_FINDINGS, _GAPS = 3, 3


def title_of(finding: ShiftFinding) -> str:
    return f"{MEASURES[finding.measure]} by {crossed(finding.protected)}"


def gap_rows(gaps: Sequence[GapShift]) -> list[list[str]]:
    """A table with its heading."""
    several = len({gap.value for gap in gaps}) > 1
    rows = [["groups", "old rates", "new rates", "change", "bounds"]]
    for gap in gaps:
        old, new = (gap.higher.old, gap.lower.old), (gap.higher.new, gap.lower.new)
        who = between(gap) + (f", for {gap.value}" if several else "")
        rates = (", ".join(map(percent, pair)) for pair in (old, new))
        rows.append([who, *rates, signed_points(gap.change.value), span_text(gap.change)])
    return rows


def copy_sentence(result: Contrasted) -> str:
    said = f"The two decide alike in {percent(result.copy.same)} of the rows."
    if result.copy.within >= 0.5:  # Some group is too small for a bound that says anything.
        return said
    cell = listing([*result.protected, *result.given])
    return f"{said} For each {cell}, their rates are within {in_points(result.copy.within)} points."


def remarks(finding: ShiftFinding, result: Contrasted) -> list[str]:
    """What is said under a finding's figures, unless the headline says it."""
    reasons = [each.reason for each in finding.reservations if not each.waived]
    return [each for each in (*finding.caveats, *reasons, *finding.advice) if each not in result.headline]


def compare_blocks(result: Contrasted) -> Iterator[Block]:
    yield f"From {result.old} to {result.new}: {result.basis.rows_in_words}."
    yield copy_sentence(result)
    shown = sorted(result.findings, key=lambda each: each.verdict != result.verdict)[:_FULL_FINDINGS]
    for finding in shown:
        yield from ["", f"{finding.verdict.upper():<9} {title_of(finding)}"]
        if finding.gaps:
            yield TextTable(gap_rows(finding.gaps[:_GAPS]))
        yield from more(len(finding.gaps) - _GAPS, "other gap")
        yield from remarks(finding, result)
    if others := [each for each in result.findings if each not in shown]:
        yield ""
        yield from (f"{each.verdict.upper():<9} {title_of(each)}" for each in others)
    yield ""
    yield from (f"Note: {note}" for note in result.notes)
    if result.basis.certificate:
        yield f"To re-check the certificate: {result.basis.recheck}"
    yield result.headline
