"""Edits that an editor can offer: a spelling, the steps of `auto`, a number, and a proof for a hole."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tndpq.checker.files import Checker
from tndpq.checker.results import CheckedStep
from tndpq.editor.answers import CheckedDocument, Problem, fillings, qualifications
from tndpq.editor.document import Document, Edit, Span
from tndpq.editor.marks import marks
from tndpq.prover.auto.spelling import explicit, needed_version, needs_own_version, outgrown, raised
from tndpq.syntax import printer
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import Line, Passage
from tndpq.syntax.words import quoted
from tndpq.text import nearest

_MOST_TRIES = 5
"""Holes in one selection that `auto` is tried on."""


class Action(NamedTuple):
    """An edit on offer. One that `mends` a problem is a quick fix."""

    title: str
    edits: Sequence[Edit]
    mends: Problem | None = None


def actions(answers: CheckedDocument, first: int, last: int, checker: Checker) -> Iterator[Action]:
    """Yield the actions for these lines. Trying `auto` checks the text again, with a search."""
    problems = [nearby for nearby in answers.problems() if first <= nearby.span.start.line <= last]
    for problem in problems:
        yield from _respelling(answers.document, problem)
    tries = 0
    for checked, source in answers.steps_within(first, last):
        if edits := fillings(checked, source):
            yield Action(f"Fill in {', '.join(edit.text for edit in edits)[:60]}", edits)
        if checked.expansion:
            yield from _expansion(answers.inspected.whole.lines, checked, source)
        if checked.step.rule == "sorry" and (tries := tries + 1) <= _MOST_TRIES:
            rule = next(mark for mark in marks(source.text) if mark.role == "rule")
            edit = Edit(Span.of(source, rule.start, rule.end), "auto")
            tried = CheckedDocument(answers.document.edited(edit), checker)
            for after, _ in tried.steps_within(source.line - 1, source.line - 1):
                if after.theorem and after.status == "ok":
                    hole = next((nearby for nearby in problems if nearby.span == edit.span), None)
                    yield Action(f"Prove step {checked.name} `by auto`{qualifications(after)}", [edit], hole)


def _expansion(lines: Sequence[Line], checked: CheckedStep, source: Passage) -> Iterator[Action]:
    title = f"Expand `by auto` in step {checked.name}"
    spelt = Edit(Span.of(source), explicit(checked, source.text, "\n"))
    if not (stated := outgrown(lines, checked)):
        yield Action(title, [spelt])
    elif not needs_own_version(lines, [checked]):
        versions = (Edit(Span.of(line), raised(line.text, [checked])) for line in stated)
        yield Action(f"{title}, and write `tndpq {needed_version([checked])}`", [*versions, spelt])


def _respelling(document: Document, problem: Problem) -> Iterator[Action]:
    """Yield the edit that puts the suggestion in place of the nearest word, if possible underlined."""
    source = document.passage_at(problem.span.start.line)
    if problem.elsewhere or not source or (meant := problem.meant) is None:
        return
    roles = {mark.start: mark for mark in marks(source.text)}
    words: dict[Span, tuple[str, str]] = {}
    for token in tokens(source.text):
        span, mark = Span.of(source, *token.span()), roles.get(token.start())
        if mark and mark.role == "file" and problem.code == "file":
            words = {span: (meant, quoted(Path(mark.name).with_name(Path(meant).name).as_posix()))}
            break
        named = mark and mark.role in ("variable", "value")
        if (word := mark.name if mark else token[0]) != meant:
            words[span] = word, printer.name(meant) if named else meant
    inside = {
        span: spellings
        for span, spellings in words.items()
        if problem.span.start <= span.start < problem.span.end
    }
    for among in (inside, words):
        if close := nearest(meant, (word for word, _ in among.values())):
            edits = [Edit(span, written) for span, (word, written) in among.items() if word == close]
            yield Action(f"Change to {edits[0].text}", edits, problem)
            return
