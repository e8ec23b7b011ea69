"""The document of `audit`: the requirements, the groups' rates, what drives the gap, and twins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tndpq.numerals import significant
from tndpq.prose import joined, prose
from tndpq.repairs.request import OF_DECISIONS
from tndpq.report import guide
from tndpq.report.audit import drivers, rates, twins
from tndpq.report.audit.guide import audit_guide
from tndpq.report.document import Block, Card, Command, Detail, Document, Gist, Remark, Section, badge, more
from tndpq.report.metrics.common import lacking_sentences
from tndpq.report.slices import slice_blocks
from tndpq.requirements.requirement import TWINS
from tndpq.requirements.results import AS_CRITERION, WORST_FIRST, AuditFindings, RequirementResult, worst
from tndpq.text import capitalised, counted, crossed

_CARDS = 24


def audit_document(result: AuditFindings, detail: Detail, last: Sequence[Block] = ()) -> Document:
    """Return the document. A terminal ends it with the `last` blocks."""
    lead = capitalised(result.lead.partition(": ")[2])
    return Document(
        opening=[Remark(joined([lead, *result.caveats]), result.verdict), ""],
        sections=[
            Section("The requirements", list(_cards(result)) if detail.full else _table(result, detail)),
            *rates.sections(result, detail),
            *_slices(result, detail),
            *drivers.sections(result, detail),
            *twins.sections(result, detail),
        ],
        closing=[*(prose("Note: ", note) for note in result.notes), _rests_on(result), *last],
        gist=lambda: _gist(result, lead, last),
        guide=lambda: audit_guide(result),
    )


def _gist(result: AuditFindings, lead: str, last: Sequence[Block]) -> Gist:
    metrics = result.metrics
    # Each requirement's title has its tolerance, but the table may be cut short.
    reservations = [report for own in result.requirements for report in own.reservations]
    limits = guide.limits(
        0,
        reservations,
        within_tolerances=result.verdict == "fair" and any(own.tolerance for own in result.requirements),
    )
    advice = [report.advice for report in reservations if not report.waived]
    step = last[0] if last and isinstance(last[0], Command) else guide.next_step(result.verdict, advice)
    return Gist(
        verdict=result.verdict,
        headline=lead,
        caveats=result.caveats,
        notes=[*result.notes, *(lacking_sentences(metrics) if metrics else ())],
        limits=[*limits, *(guide.controls(metrics.given, metrics.adjust) if metrics else ())],
        twins_only=[*result.by_name] == [TWINS],
        basis=replace(result.basis, let=metrics.definitions) if metrics else result.basis,
        step=step,
    )


def _table(result: AuditFindings, detail: Detail) -> list[Block]:
    """Return a row for each requirement, with its worst result. The worst requirements come first."""

    def row(first: RequirementResult) -> list[str]:
        where = f"in {first.slice}: " if first.slice else ""
        lead = "for each, such as" if first.verdict == "fair" else "by"
        by = f"{lead} {crossed(first.protected)}: " if result.protected[1:] else ""
        return [badge(AS_CRITERION[first.verdict]), first.title, prose(where, by, first.found)]

    ranked = sorted(map(worst, result.by_name.values()), key=lambda own: WORST_FIRST.index(own.verdict))
    return guide.worst_rows([*map(row, ranked)], detail.rows, "requirement")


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


def next_step(result: AuditFindings, page: Path | None, bundled: bool) -> list[Block]:
    """Return the last line, if the audit wrote no bundle, whose own line then stands there."""
    if result.basis.certificate:
        return [Command("To re-check the certificate:", str(result.basis.recheck))]
    if bundled:
        return []
    if page:
        return [Command("Next, read the page:", str(page))]
    if result.verdict == "undecided" and not any(own.reservations for own in result.requirements):
        return [Command("Next:", "gather more rows of the groups named, and audit again.")]
    if not (again := result.basis.recheck):  # The file alone would give another audit than this one.
        how = "run it again with --bundle audit.zip, or in Python bundle='audit.zip'."
        return [Command("To hand over a proof,", how)]
    if result.verdict == "unfair" and _may_be_repaired(result):
        return [Command("To look for a repair:", again.replace("tndpq audit", "tndpq remedy", 1))]
    return [Command("For a page and a proof to hand over:", f"{again} --bundle audit.zip")]


def _may_be_repaired(result: AuditFindings) -> bool:
    """Return whether `remedy` takes such a file. It also needs a model that it can edit, and says so."""
    metrics = result.metrics
    usual = metrics is not None and metrics.outcome and metrics.parts and not metrics.adjust
    return bool(usual and result.model and result.by_name.keys() <= {*OF_DECISIONS, TWINS})
