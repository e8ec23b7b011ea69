"""What checking gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Literal, get_args

from tndpq.checker.file_summary import FileSummary
from tndpq.errors import Diagnostic
from tndpq.kernel.gate import Verdict
from tndpq.kernel.judgments import Conditional, Frequency, Posterior, Sequent, exact
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.caveats import qualifiers
from tndpq.messages.evidence import supports
from tndpq.syntax import printer
from tndpq.syntax.statements import Passage, StepLine

Status = Literal["ok", "rejected", "blocked", "hole"]


@dataclass(frozen=True, slots=True)
class CheckedStep:
    """One step and what became of it. For `by auto`, `expansion` holds the steps that were found."""

    step: StepLine
    source: Passage | None
    status: Status
    theorem: Theorem | None = None
    source_words: Sequence[str] = ()
    error: Diagnostic | None = None
    expansion: tuple[StepLine, ...] = ()
    theory: Theory | None = field(default=None, repr=False, compare=False)

    @property
    def rests_on(self) -> list[str]:
        return supports(self.theorem, self.theory, self.source_words) if self.theorem and self.theory else []

    @property
    def qualifiers(self) -> list[str]:
        return qualifiers(self.theorem, self.theory) if self.theorem else []

    @property
    def makes_test(self) -> bool:
        """Whether it, or a step that was found for it, may take a share of α."""
        if self.theorem is None:
            return False
        return bool(self.theorem.tests or (self.expansion and self.theorem.rests("test")))

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def probability(self) -> str | None:
        match self.theorem and self.theorem.judgment:
            case Sequent(probability=p) | Conditional(probability=p) | Posterior(probability=p):
                return printer.ratio(exact(p))
            case Frequency() as frequency:
                return printer.ratio(Fraction(*frequency.counts))
        return None


@dataclass(frozen=True)
class CheckedFile:
    """The outcome of checking. `ok` means that every step was accepted and none is a hole.

    With `expects_fair` it also means that each file's outcome is `fair`. An invalid file has no summary.
    """

    steps: list[CheckedStep] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: Diagnostic | None = None
    """The first of the errors that make it invalid."""
    summaries: list[FileSummary] = field(default_factory=list)
    expects_fair: bool = False
    inputs: list[Path] = field(default_factory=list)
    """The files that it names or imports."""

    @property
    def invalid(self) -> bool:
        return self.fault is not None

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the files'. None if one has an error, or if none is about fairness."""
        outcomes = {summary.outcome for summary in self.summaries}
        if self.invalid or self.errors or outcomes <= {None}:
            return None
        return min((outcome or "undecided" for outcome in outcomes), key=get_args(Verdict).index)

    @property
    def exit_code(self) -> int:
        if self.invalid or not self.expects_fair:
            return self.validity
        if self.errors or self.verdict == "unfair":
            return 1
        return 0 if self.verdict == "fair" else 3

    @property
    def validity(self) -> int:
        """The exit code when no verdict is expected."""
        if self.invalid or self.errors:
            return 2 if self.invalid else 1
        in_groups = any(summary.groups and summary.groups.holes for summary in self.summaries)
        return 3 if in_groups or any(step.status != "ok" for step in self.steps) else 0

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def expecting(self, fair: bool, waived: Iterable[Waiver]) -> "CheckedFile":
        """Return it with what its reader expects, and with the reservations that the reader waives."""
        more = frozenset(waived)
        return replace(self, summaries=[own.waiving(more) for own in self.summaries], expects_fair=fair)

    def __bool__(self) -> bool:
        return self.ok

    def __add__(self, other: "CheckedFile") -> "CheckedFile":
        return CheckedFile(
            self.steps + other.steps,
            self.errors + other.errors,
            self.notes + other.notes,
            self.fault or other.fault,
            self.summaries + other.summaries,
            self.expects_fair or other.expects_fair,
            self.inputs + other.inputs,
        )
