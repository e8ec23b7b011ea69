"""The document of `metrics`: the verdicts first, then the figures."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.numerals import significant
from tndpq.observational.results import Metrics
from tndpq.report.document import Block, Detail, Document, Remark, Section
from tndpq.report.guide import closing
from tndpq.report.membership import membership_sections
from tndpq.report.metrics import criteria, distances, impact, rates, scores
from tndpq.report.metrics.common import lacking_sentences, question
from tndpq.report.metrics.guide import metrics_gist, metrics_guide
from tndpq.report.slices import slice_blocks
from tndpq.text import counted


def metrics_document(result: Metrics, detail: Detail) -> Document:
    required: list[Block] = (
        ["", Remark(result.required.summary, result.required.verdict)] if result.required else []
    )
    return Document(
        opening=[*_opening(result), ""],
        sections=list(_sections(result, detail)),
        closing=[*closing(result.basis, result.notes, *_rests_on(result)), *required],
        gist=lambda: metrics_gist(result),
        guide=lambda: metrics_guide(result),
    )


def _opening(result: Metrics) -> Iterator[str]:
    yield f"{question(result)}. {result.basis.rows_in_words}."
    if result.basis.where:
        yield f"Filters: {'; '.join(result.basis.where)}."
    yield from lacking_sentences(result)


def _sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    yield from criteria.sections(result, detail)
    if result.by and result.slices and result.slices_summary:
        blocks = slice_blocks(result.by, result.slices, result.controls, result.basis.alpha, detail)
        yield Section(f"By {result.by}", [*blocks] if detail.short else [*blocks, result.slices_summary])
    yield from membership_sections((criterion.membership for criterion in result.judged), detail)
    # Where room is short, what was asked for by a flag comes before the usual rates.
    topics = (distances, impact, rates, scores) if detail.short else (rates, scores, impact, distances)
    for topic in topics if result.parts else ():
        yield from (replace(section, aside=True) for section in topic.sections(result, detail))


def _rests_on(result: Metrics) -> Iterator[str]:
    basis = result.basis
    if result.outcome_note:
        yield result.outcome_note
    within = f"Gaps up to {significant(result.tolerance, 6)} are allowed. " if result.tolerance else ""
    if basis.exact:
        yield f"{within}The table is taken as the whole classifier, so there are no tests."
    else:
        level = f"α = {significant(basis.alpha, 6)}"
        if basis.tests > 1 or basis.looks:
            level += f" shared by {counted(basis.tests, 'test')}: {significant(result.level, 2)} each"
        level += f", for one of {basis.looks} looks" if basis.looks else ""
        yield f"{within}The rows are taken as a sample, with {level}."
    if any(criterion.verdict == "undecided" for criterion in result.criteria):
        advice = ": only --tolerance or --exact can show that a criterion holds"
        yield f"Undecided is not a pass{'' if basis.exact or within or result.adjust else advice}."
