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
from tndpq.editor.document import Caret, Document, Edit, Stretch
from tndpq.editor.navigation import Project
from tndpq.editor.vocabulary import Lexicon
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import file_state
from tndpq.kernel import judgments as j
from tndpq.messages.explain.entries import explain_lines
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
    """`elsewhere` is the place in an imported file; the problem then stands at the `import` line."""

    severity: Literal["error", "warning", "information"]
    span: Stretch
    code: str
    text: str
    elsewhere: Place | None = None
    meant: str | None = None
    """The word that its help suggests."""


class Hint(NamedTuple):
    point: Caret
    text: str


class Checkup:
    """One version of a document, checked."""

    def __init__(self, document: Document, checker: Checker) -> None:
        self.document = document
        self.found = found = examined(document.text, document.file, document.path.parent, None, checker)
        self.setting = found.session.setting if found.session else None
        self.inputs = {path: file_state(path) for path in found.whole.inputs(document.path.parent)}

    @cached_property
    def _steps(self) -> dict[str, CheckedStep]:
        return {checked.name: checked for checked in self.found.steps}

    def steps_within(self, first: int, last: int) -> Iterator[tuple[CheckedStep, Passage]]:
        for checked in self.found.steps:
            source = checked.source
            if source and source.file == self.document.file and first + 1 < source.lines.stop:
                if source.line > last + 1:
                    return
                yield checked, source

    def problems(self) -> list[Problem]:
        found = [*self.found.errors, *self._of_groups()]
        errors = [self._placed("error", error) for error in found[:_MOST]]
        return errors + [self._placed(*each) for each in islice(self._remarks(), _MOST)]

    def _of_groups(self) -> Iterator[Diagnostic]:
        """Only whether the file is the one pinned. It shows its own faults when it is opened."""
        if self.setting and (said := self.setting.declarations.groups):
            try:
                pinned_text(said, self.setting.folder / said.path)
            except TndpqError as problem:
                yield placed(problem, self.setting.declarations.line_of(said)).diagnostic

    def _remarks(self) -> Iterator[tuple[Literal["warning", "information"], Diagnostic]]:
        """What the headline of `check` would add."""
        found, tests = self.found, None
        for checked in found.steps:
            if checked.theorem and checked.source:
                if checked.status == "hole" and checked.step.rule in ("sorry", "auto"):
                    hole = f"step {checked.name} is not proved: it is, or rests on, a hole"
                    yield "warning", Diagnostic("sorry", hole, place=locate(checked.source, "rule"))
                waived = self.setting.declarations.waived if self.setting else frozenset()
                for each in reports(checked.theorem.reservations, waived):
                    said = Diagnostic("reservation", each.remark(), place=locate(checked.source, "rule"))
                    yield "information" if each.waived else "warning", said
                if checked.makes_test:
                    tests = locate(checked.source, "rule")
        if tests and (summary := found.summary()) and summary.tests.made > summary.tests.over:
            advice = f"share it with `alpha … over {summary.tests.made}`"
            yield "warning", Diagnostic("alpha", tests_text(summary.tests), advice, place=tests)
        for line in found.whole.lines:
            if type(line.statement) is OpenLine and line.source:
                undecided = Diagnostic("open", "this question is undecided", place=locate(line.source))
                yield "information", undecided
        for file, text in found.texts.items():
            for number, note in zip(invisible_lines(text), invisible_notes(text, file), strict=False):
                yield "warning", Diagnostic("invisible", note, place=Place(file, number))
        if self.setting and (declared := self.setting.declarations).data:
            place = place_of(declared.line_of(declared.data))
            for note in self.setting.notes:
                yield "information", Diagnostic("table", note, place=place)

    def _placed(self, severity: Literal["error", "warning", "information"], found: Diagnostic) -> Problem:
        place = found.place or Place(self.document.file, 1)
        text = "\n".join(filter(None, (found.message, *found.notes, found.help and f"help: {found.help}")))
        if place.file == self.document.file:
            return Problem(severity, Stretch.at(place), found.code, text, meant=found.meant)
        return Problem(
            severity, self._way_to(place.file), found.code, f"{place.file}:{place.line}: {text}", place
        )

    @cached_property
    def _ways(self) -> dict[str, Stretch]:
        """For each imported file, the first `import` line that leads to it."""
        project, ways = Project([]), dict[str, Stretch]()
        for source, said in self.document.imports():
            imported = project.read(self.document.path.parent / said.path)
            if imported:
                for each in project.closure(imported):
                    ways.setdefault(os.path.realpath(each.path), Stretch.of(source))
        return ways

    def _way_to(self, file: str) -> Stretch:
        return self._ways.get(os.path.realpath(file), Stretch(Caret(0, 0), Caret(0, 1)))

    def hover(self, point: Caret, vocabulary: Lexicon) -> list[str]:
        """A rule's entry, a variable's roles and values, or a step's value and what it rests on."""
        mark = found[1] if (found := self.document.mark_at(point)) else None
        if mark and mark.role == "rule":
            with suppress(TndpqError):
                return explain_lines(mark.name)
        if mark and mark.role == "premise":
            return self._described(self._steps[mark.name]) if mark.name in self._steps else []
        about = [self._variable(mark.name, vocabulary)] if mark and mark.role == "variable" else []
        for checked, _ in self.steps_within(point.line, point.line):
            return [*self._described(checked), *(line for text in about for line in ("", text))]
        return about

    def _described(self, checked: CheckedStep) -> list[str]:
        if checked.status == "blocked":
            why = "it cites a step that does not hold, or a declaration is broken"
            return [f"step {checked.name} is NOT PROVED ({why})"]
        return [*step_lines(checked), *([f"  {checked.error.message}"] if checked.error else ())]

    def _variable(self, name: str, vocabulary: Lexicon) -> str:
        said = []
        if self.setting:
            theory = self.setting.theory
            latent = theory.graph and name in theory.graph.latent
            roles = {
                "protected": name in theory.protected,
                "the target": name == theory.target,
                "latent": latent,
            }
            said += [role for role, has in roles.items() if has]
            if theory.graph and (causes := theory.graph.parents.get(name)):
                said.append(f"caused by {printer.listed(causes)}")
        if values := vocabulary.values(name):
            said.append(f"values {listing([printer.value(value) for value in values])}")
        return f"{printer.name(name)}: {'; '.join(said) or 'a variable'}"

    def hints(self, first: int, last: int) -> Iterator[Hint]:
        """A hint is read without its step's footing, so it names whatever would mislead."""
        for checked, source in self.steps_within(first, last):
            edits = fillings(checked, source)
            for edit in edits:
                text = f"= {edit.text}"
                if "/" in edit.text and (exact := checked.probability) and len(exact) < 999:
                    text += f" ({printer.number(printer.rounded(Fraction(exact)))})"
                if (theorem := checked.theorem) and edit is edits[-1]:
                    shaky = {"NOT PROVED": theorem.hole, "under a hypothesis": theorem.rests("assume")}
                    remarks = [*(remark for remark, holds in shaky.items() if holds), *checked.qualifiers]
                    text += f" [{'; '.join(remarks)}]" if remarks else ""
                yield Hint(edit.span.end, text)


def fillings(checked: CheckedStep, source: Passage) -> list[Edit]:
    """What the kernel found for each `?` of a step."""
    if checked.theorem is None or "?" not in source.text:
        return []
    asked = [Stretch.of(source, *token.span()) for token in tokens(source.text) if token[0] == "?"]
    claim, derived = j.unlabelled(checked.step.claim), checked.theorem.judgment
    unsaid = [
        each.name for each in fields(claim) if getattr(claim, each.name) is None and each.name != "level"
    ]
    numbers = [found for name in unsaid if isinstance(found := getattr(derived, name, None), int | Fraction)]
    if len(numbers) == len(asked):
        rounded = isinstance(derived, j.Interval) and derived.level is not None
        texts = [printer.number(printer.rounded(Fraction(each)) if rounded else each) for each in numbers]
    else:  # One `?` stands for a whole count, or for an interval.
        texts = [printer.judgment(derived).rpartition(" @ ")[2]]
    return [Edit(*each) for each in zip(asked, texts, strict=True)] if len(texts) == len(asked) else []
