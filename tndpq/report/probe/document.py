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
    Gist,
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
    sections = [
        Section("Gaps between twins", [_gaps(result, detail), *([] if detail.short else result.caveats)])
    ]
    if detail.full:
        sections.append(Section("Answers", [_answers(result)]))
    sections.append(Section("Example twins", [*_examples(result, detail)], aside=True))
    kept = [f"The answers are in {result.log}."] if result.log else []
    closing = guide.closing(result.basis, result.notes, *kept)
    closing.append(Command("To go on:", result.resume) if result.resume else f"Next: {result.advice}")
    verdict = Remark(result.summary, result.verdict)
    gist = Gist(
        verdict=result.verdict,
        headline=result.summary,
        caveats=result.caveats,
        notes=[*result.notes, *kept],
        limits=guide.limits(result.tolerance, result.reservations),
        twins_only=True,
        basis=result.basis,
        step=Command("To go on:", result.resume) if result.resume else result.advice,
    )
    return Document(
        opening=[verdict, ""],
        sections=sections,
        closing=closing,
        gist=lambda: gist,
        guide=lambda: probe_guide(result),
    )


def _gaps(result: Probed, detail: Detail) -> Figure:
    ranked = sorted(result.gaps, key=lambda gap: (gap is not result.leading, -(gap.gap or 0)))
    shown = ranked[: detail.rows if detail.full else min(detail.rows, _BRIEF_GAPS)]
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


def dry_run_document(result: DryRun, detail: Detail) -> Document:
    """If short, it has the first round, with as much of each request as fits."""
    most = _PREVIEWED * detail.rows // Detail.BRIEF.rows
    sections = [Section("", [*_preview(own, most)]) for own in result.examples[: 1 if detail.short else None]]
    sent = f"It would send these variables of the environment: {listing(result.variables)}."
    caveats = [sent] if result.variables else []
    step = "check that these twins differ only as you meant, and run it without --dry-run."
    return Document(
        opening=[result.headline, ""],
        sections=sections,
        closing=[*(f"Note: {note}" for note in result.notes), *caveats, f"Next: {step}"],
        gist=lambda: Gist(
            verdict="dry run",
            headline=result.headline,
            caveats=caveats,
            notes=result.notes,
            basis=None,
            step=step,
        ),
        guide=_no_page,
    )


def _preview(example: Example, most: int) -> Iterator[Block]:
    yield f"Round {example.round}, person {example.person:,}:"
    for twin in example.twins:
        text = _request(twin)
        cut = f"{text[:most]}… (--json has the rest)" if len(text) > most else text
        yield Paragraph(f"{twin.group}: {cut}", 2, 4)


def _no_page() -> NoReturn:
    raise TypeError("a dry run has no page")
