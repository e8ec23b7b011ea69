"""The result of `verify`, for a terminal or a notebook."""

from collections.abc import Iterator
from functools import partial

from tndpq.audit.results import SubsetFinding, Verification
from tndpq.report import notebook
from tndpq.report.findings import (
    basis_sentence,
    comparison_sentence,
    finding_sentences,
    fresh_sentences,
    input_sentences,
    marks,
    verdict_sentence,
)
from tndpq.report.text.blocks import lines, snippet
from tndpq.report.text.slices import slice_blocks
from tndpq.report.text.terminal import wrapped
from tndpq.text import crossed

_FULL_FINDINGS = 8
_tag = partial(notebook.tag, style="text-align:left;vertical-align:top")


def verify_lines(result: Verification) -> Iterator[str]:
    target, findings = result.target, result.findings
    yield from wrapped(f"Target {target}: {result.basis.rows_in_words}.")
    yield from wrapped(comparison_sentence(result))
    brief, told = len(findings) > _FULL_FINDINGS, set[str]()
    if brief:
        yield ""
    for finding in findings:
        mark = " (gerrymandering)" if brief and finding.gerrymandered else ""
        heading = f"{finding.verdict.upper():<9} {_question(finding, result)}{marks(finding)}{mark}"
        if brief:
            yield heading
        else:
            yield from ["", heading, *_details(finding, target, told)]
    if brief and (first := next((each for each in findings if each.verdict == result.verdict), None)):
        yield from ["", f"For example, {crossed(first.protected)} (--json has every finding in full):"]
        yield from _details(first, target, told)
    if result.by and result.slices:
        yield from ["", *lines(slice_blocks(result.by, result.slices, result.controls))]
    if inputs := list(input_sentences(result)):
        yield ""
        for sentence in inputs:
            yield from wrapped(sentence, rest="    ")
    yield ""
    for note in result.notes:
        yield from wrapped(note, "Note: ", "  ")
    yield from wrapped(basis_sentence(result))
    if result.basis.certificate:
        yield f"To re-check the certificate: {result.basis.recheck}"
    yield from wrapped(verdict_sentence(result), rest="  ")


def _question(finding: SubsetFinding, result: Verification) -> str:
    given = f" given {', '.join(finding.given) or 'nothing'}" if result.every_subset else ""
    return crossed(finding.protected) + given


def _details(finding: SubsetFinding, target: str, told: set[str]) -> Iterator[str]:
    yield from wrapped(finding.summary, "  ", "  ")
    for sentence in fresh_sentences(finding, target, told):
        yield from wrapped(sentence, "  - ", "    ")


def verify_snippet(result: Verification) -> str:
    rows = [[_tag("th", head) for head in ("Protected", "Verdict", "Why")]]
    for each in result.findings:
        why = _tag("td", each.summary, *finding_sentences(each, result.target))
        rows.append([_tag("td", _question(each, result)), _tag("th", each.verdict + marks(each)), why])
    lead = _tag("p", f"Target {result.target}: {result.basis.rows_in_words}.", comparison_sentence(result))
    after = _tag("p", *input_sentences(result), basis_sentence(result), *result.notes)
    if result.by and result.slices:
        after = snippet(slice_blocks(result.by, result.slices, result.controls)) + after
    return notebook.snippet([_tag("h4", verdict_sentence(result)), lead, notebook.table(rows), after])
