"""Hands steps to the kernel one at a time, by name."""

from collections.abc import Callable, Sequence, Set
from typing import Protocol

from tndpq.checker.blame import placed
from tndpq.checker.results import CheckedStep, Status
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.syntax.statements import Line, Passage, StepLine

Found = tuple[Theorem, tuple[StepLine, ...]]
"""A theorem, and the explicit steps that end in it."""


class Assistant(Protocol):
    """What `by auto` calls. It can only propose steps to the session's proof."""

    def learn(self, theorem: Theorem) -> None: ...

    def prove(
        self, step: StepLine, source: Passage | None, cited: Sequence[Theorem]
    ) -> Found | Diagnostic: ...


ProverFactory = Callable[["Session"], Assistant]
"""Called at the first `by auto`, so that a proof without one loads no prover."""


class Session:
    """`names` are all the step names of the file, so that a step cited too early is told apart.

    A step that cites one of the `broken` is blocked. The steps of `imported` files are private to them,
    unless they are theorems.
    """

    def __init__(self, setting: Setting, summon: ProverFactory) -> None:
        self.setting, self._summon = setting, summon
        self.names: Set[str] = frozenset()
        self.broken: Set[str] = frozenset()
        self.imported: Set[str] = frozenset()
        self._scope = ""
        self.proof = Proof(setting.theory)
        self.steps: dict[str, CheckedStep] = {}
        self._source_words: Sequence[str] = ()
        self._auto: Assistant | None = None

    def add(self, step: StepLine, source: Passage | None = None) -> CheckedStep:
        """Check a step and keep what became of it. A limit passed or a bad table raises `TndpqError`."""
        try:
            checked = self._check(step, source)
        except TndpqError as problem:
            line = Line(step, source)
            raise (
                self.setting.declarations.blamed(problem) if problem.about else placed(problem, line)
            ) from None
        self.steps[step.name] = checked
        return checked

    def _check(self, step: StepLine, source: Passage | None) -> CheckedStep:
        premises: list[Theorem] = []
        for index, name in enumerate(step.premises):
            if name not in self.steps and name not in self.broken:
                from tndpq.checker.citations import uncited

                error = uncited(Line(step, source), name, index, self.names, self.steps)
                return CheckedStep(step, source, "rejected", error=error)
            if name in self.steps and (theorem := self.steps[name].theorem):
                premises.append(theorem)
        if len(premises) < len(step.premises):
            return CheckedStep(step, source, "blocked")
        self._enter(source)
        try:
            outcome = self._accept(step, source, premises)
        except Refusal as refusal:
            outcome = self.setting.diagnose(refusal, Line(step, source), premises)
        if isinstance(outcome, Diagnostic):
            if outcome.code == "limit":
                raise TndpqError.of(outcome)
            return CheckedStep(step, source, "rejected", error=outcome)
        theorem, expansion = outcome
        if self._auto:
            self._auto.learn(theorem)
        status: Status = "hole" if theorem.hole else "ok"
        if theorem.rests("ground") and not self._source_words:  # It may read the table, so it cannot wait.
            self._source_words = self.setting.source_words()
        theory = self.setting.theory
        return CheckedStep(step, source, status, theorem, self._source_words, None, expansion, theory)

    def _accept(self, step: StepLine, source: Passage | None, premises: list[Theorem]) -> Found | Diagnostic:
        if step.rule != "auto":
            splits = None
            if step.splits:
                from tndpq.checker.model_sources import stated_splits

                splits = stated_splits(step.splits, self.setting.folder)
            return self.proof.accept(step.name, step.claim, step.rule, premises, splits=splits), ()
        self.setting.theory.source.require_rule(step.rule)
        if self._auto is None:
            self._auto = self._summon(self)
            for earlier in self.steps.values():
                self._teach(earlier)
        return self._auto.prove(step, source, premises)

    def _teach(self, earlier: CheckedStep) -> None:
        """Let `auto` cite a step and those found for it, or of another file only the theorem."""
        if self._auto is None or earlier.theorem is None:
            return
        if self._scope_of(earlier.source) == self._scope:
            by_name = {earlier.name: earlier.theorem}
            for line in reversed(earlier.expansion):
                by_name |= {premise.name: premise for premise in by_name[line.name].premises}
            for line in earlier.expansion[:-1]:
                self._auto.learn(by_name[line.name])
        elif not earlier.step.theorem:
            return
        self._auto.learn(earlier.theorem)

    def _enter(self, source: Passage | None) -> None:
        if self.imported and self._scope != self._scope_of(source):
            self._scope, self._auto = self._scope_of(source), None

    def _scope_of(self, source: Passage | None) -> str:
        return source.file if source and source.file in self.imported else ""
