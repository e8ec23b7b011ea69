"""The result of `verify`, for a terminal."""

import textwrap
from collections.abc import Iterator
from functools import partial

from tndpq.audit.results import SubsetFinding, Verification
from tndpq.report.findings import basis_sentence, comparison_sentence, finding_sentences, input_sentences
from tndpq.report.sentences import crossed
from tndpq.text import printable

_FULL_FINDINGS = 8
_wrap = partial(textwrap.wrap, width=100, break_long_words=False, break_on_hyphens=False)


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    return _wrap(printable(text), initial_indent=first, subsequent_indent=rest)


def verify_lines(result: Verification) -> Iterator[str]:
    target, findings = result.target, result.findings
    yield from _wrapped(f"Target {target}: {result.basis.rows_in_words}.")
    yield from _wrapped(comparison_sentence(result))
    brief, told = len(findings) > _FULL_FINDINGS, set[str]()
    if brief:
        yield ""
    for finding in findings:
        given = f" given {', '.join(finding.given) or 'nothing'}" if result.every_subset else ""
        mark = " (gerrymandering)" if brief and finding.gerrymandered else ""
        heading = f"{finding.verdict.upper():<9} {crossed(finding.protected)}{given}{mark}"
        if brief:
            yield heading
        else:
            yield from ["", heading, *_details(finding, target, told)]
    if brief and (first := next((each for each in findings if each.verdict == result.verdict), None)):
        yield from ["", f"For example, {crossed(first.protected)} (--json has every finding in full):"]
        yield from _details(first, target, told)
    if inputs := list(input_sentences(result)):
        yield ""
        for sentence in inputs:
            yield from _wrapped(sentence, rest="    ")
    yield ""
    yield from _wrapped(basis_sentence(result))
    if result.basis.certificate:
        yield f"To re-check the certificate: {result.basis.recheck}"
    yield f"Verdict: {result.verdict}"


def _details(finding: SubsetFinding, target: str, told: set[str]) -> Iterator[str]:
    """Advice that was `told` for an earlier finding is not repeated."""
    yield from _wrapped(finding.summary, "  ", "  ")
    for sentence in finding_sentences(finding, target):
        if sentence not in told:
            yield from _wrapped(sentence, "  - ", "    ")
    told.update(finding.advice)
