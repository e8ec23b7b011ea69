"""What a check has found, where it belongs in the text: problems, hovers and the value of each `?`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from tndpq.checker.blame import place_of, placed
from tndpq.checker.files import Checker, examined
from tndpq.checker.groups import pinned_text
from tndpq.checker.results import CheckedStep
from tndpq.editor.document import TOP, Document, Edit, Point, Span
from tndpq.editor.navigation import Project
from tndpq.editor.vocabulary import Vocabulary
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.file_changes import file_state
from tndpq.kernel import judgments as j
from tndpq.messages.explain.entries import explain_lines, judgment_lines
from tndpq.messages.reservations import reports
from tndpq.report.text.check import step_lines
from tndpq.report.text.file_summary import tests_text
from tndpq.syntax import printer
from tndpq.syntax.invisible import invisible_lines, invisible_notes
from tndpq.syntax.spans import locate, tokens
from tndpq.syntax.statements import OpenLine, Passage
from tndpq.text import listing

_MOST = 1_000
"""Problems shown at once."""


class Problem(NamedTuple):
    """A diagnostic in the text. One that is `elsewhere`, in an imported file, stands at the `import` line."""

    severity: Literal["error", "warning", "information"]
    span: Span
    code: str
    text: str
    elsewhere: Place | None = None
    meant: str | None = None
    """The word that its help suggests."""


class Hint(NamedTuple):
    point: Point
    text: str


class CheckedDocument:
    """One version of a document, checked."""

    def __init__(self, document: Document, checker: Checker) -> None:
        self.document = document
        self.inspected = examined(document.text, document.file, document.path.parent, None, checker)
        self.setting = self.inspected.session.setting if self.inspected.session else None
        self.inputs = {path: file_state(path) for path in self.inspected.whole.inputs(document.path.parent)}

    @cached_property
    def _steps(self) -> dict[str, CheckedStep]:
        return {checked.name: checked for checked in self.inspected.steps}

    def steps_within(self, first: int, last: int) -> Iterator[tuple[CheckedStep, Passage]]:
        for checked in self.inspected.steps:
            source = checked.source
            if source and source.file == self.document.file and first + 1 < source.lines.stop:
                if source.line > last + 1:
                    return
                yield checked, source

    def problems(self) -> list[Problem]:
        diagnostics = [*self.inspected.errors, *self._of_groups()]
        errors = [self._placed("error", error) for error in diagnostics[:_MOST]]
        return errors + [self._placed(*remark) for remark in islice(self._remarks(), _MOST)]

    def _of_groups(self) -> Iterator[Diagnostic]:
        """Yield an error if a `groups` line's file is not the one pinned. It shows its own when opened."""
        if self.setting and (groups := self.setting.declarations.groups):
            try:
                pinned_text(groups, self.setting.folder / groups.path)
            except TndpqError as problem:
                yield placed(problem, self.setting.declarations.line_of(groups)).diagnostic

    def _remarks(self) -> Iterator[tuple[Literal["warning", "information"], Diagnostic]]:
        """Yield the warnings and notes that the last line of `check` would add."""
        inspected, tests = self.inspected, None
        for checked in inspected.steps:
            if checked.theorem and checked.source:
                if checked.status == "hole" and checked.step.rule in ("sorry", "auto"):
                    hole = f"step {checked.name} is not proved: it is, or rests on, a hole"
                    yield "warning", Diagnostic("sorry", hole, place=locate(checked.source, "rule"))
                waived = self.setting.declarations.waived if self.setting else frozenset()
                for report in reports(checked.theorem.reservations, waived):
                    remark = Diagnostic("reservation", report.remark(), place=locate(checked.source, "rule"))
                    yield "information" if report.waived else "warning", remark
                if checked.makes_test:
                    tests = locate(checked.source, "rule")
        if tests and (summary := inspected.summary()) and summary.tests.made > summary.tests.over:
            advice = f"share it with `alpha … over {summary.tests.made}`"
            yield "warning", Diagnostic("alpha", tests_text(summary.tests), advice, place=tests)
        for line in inspected.whole.lines:
            if type(line.statement) is OpenLine and line.source:
                undecided = Diagnostic("open", "this question is undecided", place=locate(line.source))
                yield "information", undecided
        for file, text in inspected.texts.items():
            for number, note in zip(invisible_lines(text), invisible_notes(text, file), strict=False):
                yield "warning", Diagnostic("invisible", note, place=Place(file, number))
        if self.setting and (declared := self.setting.declarations).data:
            place = place_of(declared.line_of(declared.data))
            for note in self.setting.notes:
                yield "information", Diagnostic("table", note, place=place)

    def _placed(
        self, severity: Literal["error", "warning", "information"], diagnostic: Diagnostic
    ) -> Problem:
        place = diagnostic.place or Place(self.document.file, 1)
        text = "\n".join(
            filter(
                None, (diagnostic.message, *diagnostic.notes, diagnostic.help and f"help: {diagnostic.help}")
            )
        )
        if place.file == self.document.file:
            return Problem(severity, Span.at(place), diagnostic.code, text, meant=diagnostic.meant)
        span = self._import_lines.get(os.path.realpath(place.file), TOP)
        return Problem(severity, span, diagnostic.code, f"{place.file}:{place.line}: {text}", place)

    @cached_property
    def _import_lines(self) -> dict[str, Span]:
        """For each imported file, the first `import` line that leads to it."""
        project = Project([])
        return {
            os.path.realpath(reached.path): Span.of(source)
            for source, statement in reversed(list(self.document.imports()))
            if (imported := project.read(self.document.path.parent / statement.path))
            for reached in project.closure(imported)
        }

    def hover(self, point: Point, vocabulary: Vocabulary) -> list[str]:
        """Return a rule's entry, a variable's roles and values, or a step's value and what it rests on.

        On a judgment's keyword or symbol, that judgment's entry follows.
        """
        mark = word.mark if (word := self.document.mention_at(point)) else None
        if mark and mark.role == "rule":
            with suppress(TndpqError):
                return explain_lines(f"by {mark.name}")
        if mark and mark.role == "premise":
            return self._described(self._steps[mark.name]) if mark.name in self._steps else []
        about = [self._variable(mark.name, vocabulary)] if mark and mark.role == "variable" else []
        if not about and (form := self.document.form_at(point)):
            about = judgment_lines(form)
        for checked, _ in self.steps_within(point.line, point.line):
            return [*self._described(checked), *(["", *about] if about else ())]
        return about

    def _described(self, checked: CheckedStep) -> list[str]:
        if checked.status == "blocked":
            why = "it cites a step that does not hold, or a declaration is broken"
            return [f"step {checked.name} is NOT PROVED ({why})"]
        return [*step_lines(checked), *([f"  {checked.error.message}"] if checked.error else ())]

    def _variable(self, name: str, vocabulary: Vocabulary) -> str:
        facts = []
        if self.setting:
            theory = self.setting.theory
            latent = theory.graph and name in theory.graph.latent
            roles = {
                "protected": name in theory.protected,
                "the target": name == theory.target,
                "latent": latent,
            }
            facts += [role for role, has in roles.items() if has]
            if theory.graph and (causes := theory.graph.parents.get(name)):
                facts.append(f"caused by {printer.listed(causes)}")
        if values := vocabulary.values(name):
            facts.append(f"values {listing([printer.value(value) for value in values])}")
        return f"{printer.name(name)}: {'; '.join(facts) or 'a variable'}"

    def hints(self, first: int, last: int) -> Iterator[Hint]:
        """Yield the value of each `?` in these lines."""
        for checked, source in self.steps_within(first, last):
            edits = fillings(checked, source)
            for edit in edits:
                text = f"= {edit.text}"
                if "/" in edit.text and (exact := checked.probability) and len(exact) < 999:
                    text += f" ({printer.number(printer.rounded(Fraction(exact)))})"
                yield Hint(edit.span.end, text + (qualifications(checked) if edit is edits[-1] else ""))


def qualifications(checked: CheckedStep) -> str:
    """Return, in brackets, whatever would mislead someone who read only the step's conclusion."""
    hole, assumed = checked.status == "hole", checked.theorem and checked.theorem.rests("assume")
    remarks = ["NOT PROVED" if hole else "", "under a hypothesis" if assumed else "", *checked.qualifiers]
    return f" [{'; '.join(filter(None, remarks))}]" if any(remarks) else ""


def fillings(checked: CheckedStep, source: Passage) -> list[Edit]:
    """Return the edits that put what the kernel derived in place of each `?` of a step."""
    if checked.theorem is None or "?" not in source.text:
        return []
    asked = [Span.of(source, *token.span()) for token in tokens(source.text) if token[0] == "?"]
    claim, derived = j.unlabelled(checked.step.claim), checked.theorem.judgment
    unsaid = [
        part.name for part in fields(claim) if getattr(claim, part.name) is None and part.name != "level"
    ]
    numbers = [
        number for name in unsaid if isinstance(number := getattr(derived, name, None), int | Fraction)
    ]
    if len(numbers) == len(asked):
        rounded = isinstance(derived, j.Interval) and derived.level is not None
        texts = [printer.number(printer.rounded(Fraction(value)) if rounded else value) for value in numbers]
    else:  # One `?` stands for a whole count, or for an interval.
        texts = [printer.judgment(derived).rpartition(" @ ")[2]]
    return [Edit(*pair) for pair in zip(asked, texts, strict=True)] if len(texts) == len(asked) else []
