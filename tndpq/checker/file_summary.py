"""What a whole file amounts to: its verdicts, the questions that it leaves open, and its tests."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import cast

from tndpq.checker.origins import Provenance, provenance
from tndpq.checker.setting import Setting
from tndpq.json_fields import HIDDEN, IF_SET
from tndpq.kernel.context import Names
from tndpq.kernel.gate import SHIFTS, Answer, Screening, Shift, Verdict, gate, is_proved
from tndpq.kernel.judgments import Change, Claim, FairnessClaim
from tndpq.kernel.reservations import AlphaOverspent, Reservation, Waiver
from tndpq.kernel.step import Theorem, lineage
from tndpq.kernel.theory import Theory
from tndpq.syntax import printer
from tndpq.syntax.statements import Line, OpenLine


@dataclass(frozen=True)
class OpenQuestion:
    file: str
    line: int
    question: str
    claim: Claim | None = field(default=None, metadata=HIDDEN)


@dataclass(frozen=True)
class TestCount:
    """The tests `made` that take a share of α, against the N of `alpha … over N`."""

    made: int
    over: int
    alpha: Fraction
    looks: int | None = field(default=None, metadata=IF_SET)


@dataclass(frozen=True)
class FileSummary:
    """`fair` and `unfair` are proved outright, and the `supposed` verdicts are not.

    `framing` says how the table's rows and variables were chosen, and `invisible` has the lines that
    hold a character which cannot be seen.
    """

    file: str
    theory: Theory = field(repr=False)
    fair: Sequence[Theorem]
    unfair: Sequence[Theorem]
    worse: Sequence[Theorem]
    no_worse: Sequence[Theorem]
    supposed: Sequence[Theorem]
    open: Sequence[OpenQuestion]
    without_verdict: Names
    holes: bool
    tests: TestCount
    framing: Sequence[str]
    invisible: Sequence[int | str]
    provenance: Provenance
    waived: frozenset[Waiver]
    groups: "FileSummary | None" = None
    """Of the file that its `groups` line names."""
    screening: Screening | None = None
    """Of its open questions, if it is such a file."""

    @property
    def of_twins(self) -> bool:
        """Whether its verdicts compare a model's answers for twins."""
        return bool(self.theory.model or self.provenance.handed)

    def waiving(self, more: frozenset[Waiver]) -> "FileSummary":
        waived = self.waived | more
        return replace(self, waived=waived, groups=self.groups and self.groups.waiving(waived))

    @property
    def _overspent(self) -> list[Reservation]:
        made, over = self.tests.made, self.tests.over
        return [AlphaOverspent(made, over)] if made > over else []

    @property
    def _of_file(self) -> list[Reservation]:
        return self._overspent if self.fair else []

    @property
    def reservations(self) -> list[Reservation]:
        """Those of its verdicts, and of the file as a whole."""
        theorems = (*self.unfair, *self.worse, *self.fair, *self.no_worse)
        screened = self.screening.reservations if self.screening else ()
        return [
            *(reservation for theorem in theorems for reservation in theorem.reservations),
            *self._of_file,
            *screened,
        ]

    @property
    def outcome(self) -> Verdict | None:
        """None if the file neither asks nor answers a question of fairness."""
        if not (self.fair or self.unfair or self.supposed or self.open):
            return gate([None, self.groups.outcome], self.waived) if self.groups else None
        doubted = any(not item.fair for item in verdicts_of(self.supposed))
        unasked = set(self.without_verdict)
        for item in self.open if self.screening else ():
            unasked -= set(cast(FairnessClaim, item.claim).protected)
        unsettled = unasked or self.holes or self.worse or doubted
        answers: list[Answer] = [*self.unfair, *self.fair, *([None] if unsettled else [])]
        answers += [self.screening] if self.open else []
        answers += [self.groups.outcome] if self.groups else []
        return gate(answers, self.waived, self._of_file)

    @property
    def change(self) -> Shift | None:
        """The verdict on two classifiers, as `compare` gives it. None if the file compares none."""
        left_open = [None for question in self.open if isinstance(question.claim, Change)]
        if not (answers := [*self.worse, *self.no_worse, *left_open]):
            return None
        return SHIFTS[gate(answers, self.waived, self._overspent)]


def verdicts_of(theorems: Iterable[Theorem]) -> list[FairnessClaim]:
    return [theorem.judgment for theorem in theorems if isinstance(theorem.judgment, FairnessClaim)]


def open_questions(lines: Iterable[Line], texts: Mapping[str, str]) -> list[OpenQuestion]:
    """Return the `open` lines, and the comments that stand for them in the texts of these files."""
    questions = [
        OpenQuestion(line.source.file, line.source.line, printer.judgment(statement.claim), statement.claim)
        for line in lines
        if isinstance(statement := line.statement, OpenLine) and line.source
    ]
    for file, text in texts.items():
        if "Undecided" in text:
            from tndpq.checker.migrations import commented_questions

            questions += (OpenQuestion(file, *question) for question in commented_questions(text))
    order = {file: index for index, file in enumerate(texts)}
    return sorted(questions, key=lambda asked: (order.get(asked.file, 0), asked.line))


def summarise(
    file: str,
    theorems: Sequence[Theorem],
    setting: Setting,
    questions: Sequence[OpenQuestion],
    invisible: Sequence[int | str] = (),
    texts: Collection[str] = (),
) -> FileSummary:
    theory = setting.theory
    fair, unfair, supposed = list[Theorem](), list[Theorem](), list[Theorem]()
    for theorem in theorems:
        if isinstance(verdict := theorem.judgment, FairnessClaim) and not theorem.rests("suppose"):
            proved = fair if verdict.fair else unfair
            (proved if is_proved(theorem) else supposed).append(theorem)
    # `fair a, b` gives `fair a`, but `unfair a, b` says nothing of either alone.
    judged = {name for step in verdicts_of(fair) for name in step.protected}
    judged |= {step.protected[0] for step in verdicts_of(unfair) if len(step.protected) == 1}
    changes = [
        (step, step.judgment) for step in theorems if isinstance(step.judgment, Change) and is_proved(step)
    ]
    if not (fair or unfair):  # The file only compares two classifiers.
        judged |= {name for _, change in changes for name in change.protected}
    # A test that is written twice is made once. The steps that `auto` found are only among the premises.
    tests = {(step.judgment, step.rule): step.tests for step in lineage(theorems) if step.tests}
    return FileSummary(
        file=file,
        theory=theory,
        fair=fair,
        unfair=unfair,
        worse=[step for step, change in changes if change.worse],
        no_worse=[step for step, change in changes if not change.worse],
        supposed=supposed,
        open=questions,
        without_verdict=tuple(sorted(theory.protected - judged)),
        holes=any(theorem.hole for theorem in theorems),
        tests=TestCount(
            sum(tests.values()), theory.family, theory.alpha, theory.looks if theory.looks > 1 else None
        ),
        framing=list(_framing(setting, fair)),
        invisible=invisible,
        provenance=provenance(setting.declarations, setting.table, texts),
        waived=setting.declarations.waived,
    )


def _framing(setting: Setting, verdicts: Sequence[Theorem]) -> Iterator[str]:
    if model := setting.theory.model:
        from tndpq.messages.models import model_text

        yield f"of {model_text(model)}"
        return
    if setting.theory.source.kind == "log":
        yield from (f"resting on {words}" for words in setting.source_words())
        return
    if (table := setting.table) is None:
        yield "of the listed lines, which are taken on trust"
        return
    if wheres := table.spec.wheres:
        yield f"only {' and '.join(map(printer.statement, wheres))} ({table.rows.sentence()})"
    elif table.rows.without_target:
        yield f"only of the rows that have a target ({table.rows.sentence()})"
    named = {setting.theory.target, *(name for verdict in verdicts for name in verdict.judgment.variables)}
    yield from (f"after `{printer.statement(let)}`" for let in table.spec.lets if let.name in named)
    if table.spec.unit is not None:
        yield f"of one row drawn for each {printer.name(table.spec.unit)} ({table.rows.sentence()})"
    if table.spec.exact:
        yield "of a table that is taken to be the whole classifier"
