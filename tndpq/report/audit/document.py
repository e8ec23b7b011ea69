"""The document of `audit`: the requirements, the groups' rates, what drives the gap, and twins."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tndpq.auditing.labels import subset_listing
from tndpq.numerals import significant
from tndpq.prose import joined, prose
from tndpq.report.audit import drivers, rates, twins
from tndpq.report.audit.guide import audit_guide
from tndpq.report.document import Block, Card, Command, Detail, Document, Remark, Section, Table, badge, more
from tndpq.report.slices import slice_blocks
from tndpq.requirements.results import AS_CRITERION, WORST_FIRST, AuditFindings, RequirementResult, worst
from tndpq.text import capitalised, counted, crossed

_CARDS, _NOTES = 24, 2


def audit_document(result: AuditFindings, detail: Detail, last: Sequence[Block] = ()) -> Document:
    """Return the document. A terminal ends it with the `last` blocks."""
    notes: list[str] = [prose("Note: ", note) for note in result.notes[:_NOTES]]
    notes += filter(None, [more(len(result.notes) - _NOTES, "more note")])
    headline = joined([result.lead.partition(": ")[2], *result.caveats])
    return Document(
        opening=[Remark(capitalised(headline), result.verdict), ""],
        sections=[
            Section("The requirements", list(_cards(result) if detail.full else [_table(result)])),
            *rates.sections(result, detail),
            *_slices(result, detail),
            *drivers.sections(result, detail),
            *twins.sections(result, detail),
        ],
        closing=[*notes, _rests_on(result), *last],
        guide=lambda: audit_guide(result),
    )


def _table(result: AuditFindings) -> Table:
    """Return a row for each requirement, with its worst result."""

    def row(results: list[RequirementResult]) -> list[str]:
        first = worst(results)
        by = subset_listing(own.protected for own in results) if first.verdict == "fair" else ""
        where = f"in {first.slice}: " if first.slice else ""
        whom = [by if len(by) < 25 and by else crossed(first.protected)] if result.protected[1:] else []
        return [badge(AS_CRITERION[first.verdict]), first.title, *whom, prose(where, first.found)]

    rows = list(map(row, result.by_name.values()))
    return Table([], rows, len(rows[0]))


def _cards(result: AuditFindings) -> Iterator[Block]:
    whole = [own for own in result.requirements if own.slice is None]
    if len(whole) > _CARDS:
        whole.sort(key=lambda own: WORST_FIRST.index(own.verdict))
    of_errors = any(own.cited and own.cited.rate not in (None, "selection") for own in whole)
    if of_errors and (metrics := result.metrics):
        yield f"“Selected” means {metrics.positive}. “The outcome” means {metrics.outcome}."
    for own in whole[:_CARDS]:
        title = f"{capitalised(own.title)}, by {crossed(own.protected)}"
        yield Card(AS_CRITERION[own.verdict], title, own.summary)
    yield more(len(whole) - _CARDS, "result with no worse verdict", "results with no worse verdict")


def _slices(result: AuditFindings, detail: Detail) -> Iterator[Section]:
    if detail.full and (metrics := result.metrics) and metrics.by and metrics.slices:
        blocks = slice_blocks(metrics.by, metrics.slices, metrics.controls, result.basis.alpha, detail)
        yield Section(f"By {metrics.by}", list(blocks))


def _rests_on(result: AuditFindings) -> str:
    basis = result.basis
    parts = [basis.rows_in_words, *basis.where]
    if result.metrics and result.metrics.required:
        shared = f"α = {significant(basis.alpha, 6)} for all requirements together"
        parts.append("taken as everyone, with no test" if basis.exact else shared)
        parts += [f"over {counted(basis.looks, 'look')}"] if basis.looks else []
    return f"{capitalised('; '.join(parts))}."


def next_step(result: AuditFindings, file: Path, page: Path | None, bundled: bool) -> list[Block]:
    """Return the last line, if the audit of this `file` wrote no bundle, whose own line then stands there."""
    if result.basis.certificate:
        return [Command("To re-check the certificate:", str(result.basis.recheck))]
    if bundled:
        return []
    if page:
        return [Command("Next, read the page:", str(page))]
    if result.verdict == "undecided" and not any(own.reservations for own in result.requirements):
        return [Command("Next:", "gather more rows of the groups named, and audit again.")]
    again = result.basis.recheck or shlex.join(["tndpq", "audit", str(file)])
    return [Command("For a page and a proof to hand over:", f"{again} --bundle audit.zip")]
