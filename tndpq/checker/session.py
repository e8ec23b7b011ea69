"""Hands steps to the kernel one at a time, by name."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Protocol

from tndpq.checker.blame import place_of, placed
from tndpq.checker.results import CheckedStep, Status
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Support, Theorem
from tndpq.syntax import printer
from tndpq.syntax.statements import Line, Passage, StepLine
from tndpq.text import nearest

_MOST_SUGGESTIONS = 200


Found = tuple[Theorem, tuple[StepLine, ...]]
"""A theorem, and the explicit steps that end in it."""


class Assistant(Protocol):
    """What `by auto` calls. It can only propose steps to the session's proof."""

    def learn(self, theorem: Theorem) -> None: ...

    def prove(
        self, step: StepLine, source: Passage | None, cited: Sequence[Theorem]
    ) -> Found | Diagnostic: ...


Summons = Callable[["Session"], Assistant]
"""Called at the first `by auto`, so that a proof without one loads no prover."""


class Session:
    """`names` are all the step names of the file, so that a step cited too early is told apart."""

    def __init__(self, setting: Setting, summon: Summons, names: frozenset[str] = frozenset()) -> None:
        self.setting, self._summon, self.names = setting, summon, names
        self.proof = Proof(setting.theory)
        self.steps: dict[str, CheckedStep] = {}
        self._worded: dict[frozenset[Support], tuple[str, ...]] = {}
        self._supposed: dict[str, str] = {}
        self._auto: Assistant | None = None

    def add(self, step: StepLine, source: Passage | None = None) -> CheckedStep:
        """Check a step and keep what became of it. A limit passed or a bad table raises `TndpqError`."""
        try:
            checked = self._check(step, source)
        except TndpqError as problem:
            line = Line(step, source)
            raise (self.setting.blamed(problem) if problem.about else placed(problem, line)) from None
        self.steps[step.name] = checked
        return checked

    def _check(self, step: StepLine, source: Passage | None) -> CheckedStep:
        line, premises = Line(step, source), list[Theorem]()
        for index, name in enumerate(step.premises):
            if name not in self.steps:
                return CheckedStep(step, source, "rejected", error=self._uncited(line, name, index))
            if theorem := self.steps[name].theorem:
                premises.append(theorem)
        if len(premises) < len(step.premises):
            return CheckedStep(step, source, "blocked")
        try:
            outcome = self._accept(step, source, premises)
        except Refusal as refusal:
            outcome = self.setting.diagnose(refusal, line, premises)
        if isinstance(outcome, Diagnostic):
            if outcome.code == "limit":
                raise TndpqError.of(outcome)
            return CheckedStep(step, source, "rejected", error=outcome)
        theorem, expansion = outcome
        if self._auto:
            self._auto.learn(theorem)
        status: Status = "hole" if theorem.hole else "ok"
        rests_on = self._rests_on(theorem)
        return CheckedStep(step, source, status, theorem, rests_on, None, expansion, self.setting.theory)

    def _accept(self, step: StepLine, source: Passage | None, premises: list[Theorem]) -> Found | Diagnostic:
        if step.rule != "auto":
            return self.proof.accept(step.name, step.claim, step.rule, premises), ()
        if self._auto is None:
            self._auto = self._summon(self)
            for earlier in self.steps.values():
                if earlier.theorem:
                    self._auto.learn(earlier.theorem)
        return self._auto.prove(step, source, premises)

    def _rests_on(self, theorem: Theorem) -> tuple[str, ...]:
        if theorem.rule in ("assume", "sorry"):
            self._supposed[theorem.name] = printer.judgment(theorem.judgment)
        if theorem.rests_on not in self._worded:
            self._worded[theorem.rests_on] = tuple(self.setting.supports(theorem, self._supposed))
        return self._worded[theorem.rests_on]

    def _uncited(self, line: Line, name: str, index: int) -> Diagnostic:
        place = place_of(line, "premise", index)
        if name in self.names:
            message = f"step {name} does not come before this one"
            return Diagnostic("premise", message, "cite an earlier step", (), place)
        close = nearest(name, islice(reversed(self.steps), _MOST_SUGGESTIONS))
        advice = f"did you mean `{close}`?" if close else "cite an earlier step by its name"
        return Diagnostic("premise", f"there is no step `{name}`", advice, (), place)
