"""The document of `audit`: the requirements, the groups' rates, what drives the gap, and twins."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tndpq.numerals import significant
from tndpq.prose import joined, prose
from tndpq.repairs.request import OF_DECISIONS
from tndpq.report.audit import drivers, rates, twins
from tndpq.report.audit.guide import audit_guide
from tndpq.report.document import Block, Card, Command, Detail, Document, Remark, Section, Table, badge, more
from tndpq.report.slices import slice_blocks
from tndpq.report.text.layout import lines
from tndpq.requirements.requirement import TWINS
from tndpq.requirements.results import AS_CRITERION, WORST_FIRST, AuditFindings, RequirementResult, worst
from tndpq.text import capitalised, counted, crossed

_CARDS, _SCREEN, _NAMING_FILES = 24, 25, 3
_SIZES = ((5, 2), (4, 2), (3, 2), (3, 1), (2, 1), (0, 1))
"""The rows of a table and the notes that a terminal shows, from the most to the fewest."""


def audit_document(result: AuditFindings, detail: Detail, last: Sequence[Block] = ()) -> Document:
    """Return the document. A terminal ends it with the `last` blocks, and gets as much as fits a screen."""
    room = _SCREEN - _NAMING_FILES * bool(result.basis.certificate or not last)
    for rows, notes in _SIZES:
        document = _document(result, detail, last, rows, notes)
        if detail.full or len(list(lines(document))) <= room:
            break
    return document


def _document(
    result: AuditFindings, detail: Detail, last: Sequence[Block], rows: int, notes: int
) -> Document:
    """Return it with, in brief, so many `rows` to a table and so many `notes`."""
    noted: list[str] = [prose("Note: ", note) for note in result.notes[:notes]]
    left = more(len(result.notes) - notes, "more note" if notes else "note")
    headline = joined([result.lead.partition(": ")[2], *result.caveats])
    return Document(
        opening=[Remark(capitalised(headline), result.verdict), ""],
        sections=[
            Section("The requirements", list(_cards(result) if detail.full else [_table(result)])),
            *rates.sections(result, detail, rows),
            *_slices(result, detail),
            *drivers.sections(result, detail, rows),
            *twins.sections(result, detail),
        ],
        closing=[*noted, *filter(None, [left]), _rests_on(result), *last],
        guide=lambda: audit_guide(result),
    )


def _table(result: AuditFindings) -> Table:
    """Return a row for each requirement, with its worst result."""

    def row(first: RequirementResult) -> list[str]:
        where = f"in {first.slice}: " if first.slice else ""
        by = f"by {crossed(first.protected)}: " if result.protected[1:] else ""
        return [badge(AS_CRITERION[first.verdict]), first.title, prose(where, by, first.found)]

    return Table([], [row(worst(results)) for results in result.by_name.values()], 3)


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
    if result.verdict == "unfair" and _may_be_repaired(result) and result.basis.recheck:
        return [Command("To look for a repair:", again.replace("tndpq audit", "tndpq remedy", 1))]
    return [Command("For a page and a proof to hand over:", f"{again} --bundle audit.zip")]


def _may_be_repaired(result: AuditFindings) -> bool:
    """Return whether `remedy` takes such a file. It also needs a model that it can edit, and says so."""
    metrics = result.metrics
    usual = metrics is not None and metrics.outcome and metrics.parts and not metrics.adjust
    return bool(usual and result.model and result.by_name.keys() <= {*OF_DECISIONS, TWINS})
