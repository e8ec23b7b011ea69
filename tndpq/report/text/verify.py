"""The result of `verify`, for a terminal or a notebook."""

from collections.abc import Iterator
from functools import partial

from tndpq.auditing.results import Finding, GroupComparison, Verification
from tndpq.report import notebook
from tndpq.report.findings import (
    WHOLE_GROUPS,
    all_notes,
    basis_sentence,
    between,
    comparison_sentence,
    finding_sentences,
    fresh_sentences,
    groups_sentence,
    input_sentences,
    marks,
    verdict_sentence,
)
from tndpq.report.text.blocks import lines, snippet
from tndpq.report.text.slices import slice_blocks
from tndpq.report.text.terminal import wrapped
from tndpq.text import crossed, listing

_FULL_FINDINGS = 8
_tag = partial(notebook.tag, style="text-align:left;vertical-align:top")


def verify_lines(result: Verification) -> Iterator[str]:
    yield from wrapped(f"Target {result.target}: {result.basis.rows_in_words}.")
    own = [*wrapped(comparison_sentence(result)), *_findings(result, between(result))]
    if result.groups and result.groups_lead:
        own = [*_groups(result.groups), "", *own]
    elif result.groups and (result.groups.compared.slices or not result.groups.passed):
        own += ["", *_groups(result.groups)]
    yield from own
    if inputs := list(input_sentences(result)):
        yield ""
        for sentence in inputs:
            yield from wrapped(sentence, rest="    ")
    yield ""
    for note in all_notes(result):
        yield from wrapped(note, "Note: ", "  ")
    yield from wrapped(basis_sentence(result))
    if result.written:
        yield from wrapped(f"Wrote {listing([*map(str, result.written)], len(result.written))}.", rest="  ")
    if result.basis.certificate:
        yield f"To re-check the certificate: {result.basis.recheck}"
    yield from wrapped(verdict_sentence(result), rest="  ")


def _groups(groups: GroupComparison) -> Iterator[str]:
    yield from wrapped(groups_sentence(groups))
    yield from _findings(groups.compared, WHOLE_GROUPS, most=1)


def _findings(result: Verification, whose: str, most: int = _FULL_FINDINGS) -> Iterator[str]:
    """Of more than the `most`, only one is given in full."""
    target, findings = result.target, result.findings
    brief, told = len(findings) > most, set[str]()
    if brief:
        yield ""
    for finding in findings:
        mark = " (gerrymandering)" if brief and finding.gerrymandered else ""
        heading = f"{finding.verdict.upper():<9} {_question(finding, result)}{marks(finding, whose)}{mark}"
        if brief:
            yield heading
        else:
            yield from ["", heading, *_details(finding, target, told)]
    worst = result.twins or result.verdict
    if brief and (first := next((each for each in findings if each.verdict == worst), None)):
        yield from ["", f"For example, {crossed(first.protected)} (--json has every finding in full):"]
        yield from _details(first, target, told)
    if result.by and result.slices:
        yield from ["", *lines(slice_blocks(result.by, result.slices, result.controls))]


def _question(finding: Finding, result: Verification) -> str:
    given = f" given {', '.join(finding.given) or 'nothing'}" if result.every_subset else ""
    return crossed(finding.protected) + given


def _details(finding: Finding, target: str, told: set[str]) -> Iterator[str]:
    yield from wrapped(finding.summary, "  ", "  ")
    for sentence in fresh_sentences(finding, target, told):
        yield from wrapped(sentence, "  - ", "    ")


def verify_snippet(result: Verification) -> str:
    rows = [[_tag("th", head) for head in ("Protected", "Verdict", "Why")]]
    parts, said = [(result, between(result))], [comparison_sentence(result)]
    if groups := result.groups:
        place = 0 if result.groups_lead else 1
        parts.insert(place, (groups.compared, WHOLE_GROUPS))
        said.insert(place, groups_sentence(groups))
    after = _tag("p", *input_sentences(result), basis_sentence(result), *all_notes(result))
    for part, whose in parts:
        for each in part.findings:
            why = _tag("td", each.summary, *finding_sentences(each, part.target))
            rows.append(
                [_tag("td", _question(each, part)), _tag("th", each.verdict + marks(each, whose)), why]
            )
        if part.by and part.slices:
            after = snippet(slice_blocks(part.by, part.slices, part.controls)) + after
    lead = _tag("p", f"Target {result.target}: {result.basis.rows_in_words}.", *said)
    return notebook.snippet([_tag("h4", verdict_sentence(result)), lead, notebook.table(rows), after])
