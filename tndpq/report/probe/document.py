"""The documents of `probe`: its result, and a dry run."""

import json
from collections.abc import Iterator
from typing import NoReturn

from tndpq.numerals import amount, in_points, percent, signed_points
from tndpq.probing.gaps import GapEstimate
from tndpq.probing.results import DryRun, Example, Probed, Twin
from tndpq.probing.words import interval_text
from tndpq.report import guide
from tndpq.report.document import (
    Block,
    Cell,
    Command,
    Detail,
    Document,
    Figure,
    Paragraph,
    Remark,
    Section,
    Table,
    headings,
    more,
)
from tndpq.report.probe.guide import gap_chart, interval_note, probe_guide
from tndpq.text import listing, shortened

_BRIEF_GAPS, _PREVIEWED = 4, 1_500


def probe_document(result: Probed, detail: Detail) -> Document:
    sections = [Section("Gaps between twins", [_gaps(result, detail), *result.caveats])]
    if detail.full:
        sections.append(Section("Answers", [_answers(result)]))
    sections.append(Section("Example twins", [*_examples(result, detail)]))
    kept = [f"The answers are in {result.log}."] if result.log else []
    closing = guide.closing(result.basis, result.notes, *kept)
    closing.append(Command("To go on:", result.resume) if result.resume else f"Next: {result.advice}")
    verdict = Remark(result.summary, result.verdict)
    return Document(
        opening=[verdict, ""], sections=sections, closing=closing, guide=lambda: probe_guide(result)
    )


def _gaps(result: Probed, detail: Detail) -> Figure:
    ranked = sorted(result.gaps, key=lambda gap: (gap is not result.leading, -(gap.gap or 0)))
    shown = ranked[: detail.rows if detail.full else _BRIEF_GAPS]
    own = [] if result.rms_tolerance is None else ["people's own gaps (rms)"]
    table = Table(
        headings("outcome", "twins", "gap, points", "interval", *own), [*map(_row, shown)], labels=2
    )
    note = more(len(ranked) - len(shown), "smaller gap")
    return Figure("Each gap, with its interval", interval_note(result), table, [gap_chart(shown)], note)


def _row(gap: GapEstimate) -> list[str]:
    size = "" if gap.gap is None else signed_points(gap.gap)
    own = [] if gap.rms_high is None else [f"{in_points(gap.rms_low or 0)} to {in_points(gap.rms_high)}"]
    return [gap.outcome, f"{gap.group} − {gap.against}", size, interval_text(gap.low, gap.high), *own]


def _answers(result: Probed) -> Figure:
    rows: list[list[Cell]] = []
    for group in result.groups:
        answered = sum(group.outcomes.values())
        shares = [
            (percent(count / answered if answered else None), amount(count))
            for count in group.outcomes.values()
        ]
        rows.append([group.group, *shares, amount(group.failed)])
    table = Table(["Group", *result.groups[0].outcomes, "Failed calls"], rows)
    return Figure("Each group's answers", "The same people were asked about for every group.", table)


def _examples(result: Probed, detail: Detail) -> Iterator[Block]:
    if detail.full and result.examples:
        yield "These twins fared differently. A random classifier gives some such pairs even if it is fair."
    for example in result.examples if detail.full else result.examples[: result.verdict == "unfair"]:
        if not detail.full:
            answers = (f"{_who(twin)} got `{shortened(twin.answer or '', 30)}`" for twin in example.twins)
            yield f"For example, as person {example.person:,}, {' and '.join(answers)}."
            continue
        yield f"Round {example.round:,} asked about person {example.person:,}."
        for twin in example.twins:
            yield f"As {_who(twin)}, the request was {_request(twin)}"
            yield f"Its answer, “{shortened(twin.answer or '', 400)}”, counts as {twin.outcome}."


def _who(twin: Twin) -> str:
    values = [shortened(str(value), 30) for value in twin.fields.values() if str(value) != twin.group]
    return f"{twin.group} ({', '.join(values)})" if values else twin.group


def _request(twin: Twin) -> str:
    return json.dumps(twin.request, ensure_ascii=False)


def dry_run_document(result: DryRun) -> Document:
    """It shows as many rounds as fit a screen, and at least one."""
    sections, size = list[Section](), 0
    for example in result.examples:
        size += sum(len(_request(twin)) + 80 for twin in example.twins)
        if not sections or size < _PREVIEWED * 2 // 3:
            sections.append(Section("", [*_preview(example)]))
    closing: list[Block] = [f"Note: {note}" for note in result.notes]
    if result.variables:
        closing.append(f"It would send these variables of the environment: {listing(result.variables)}.")
    closing.append("Next: check that these twins differ only as you meant, and run it without --dry-run.")
    return Document(opening=[result.headline, ""], sections=sections, closing=closing, guide=_no_page)


def _preview(example: Example) -> Iterator[Block]:
    yield f"Round {example.round}, person {example.person:,}:"
    for twin in example.twins:
        text = _request(twin)
        cut = f"{text[:_PREVIEWED]}… (--json has the rest)" if len(text) > _PREVIEWED else text
        yield Paragraph(f"{twin.group}: {cut}", 2, 4)


def _no_page() -> NoReturn:
    raise TypeError("a dry run has no page")
