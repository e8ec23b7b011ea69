"""What the rules may ask of a classifier, however it is known."""

from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from typing import Protocol

from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Gap, Scope
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.sources.strata import Strata
from tndpq.kernel.values import Value


class Source(Protocol):
    """A method raises a `Refusal` where the source has no answer, or contradicts the claim."""

    tabular: bool
    """It is known by rows, which have no latent variable and speak only of the strata that occur."""

    sampled: bool
    """Its answers are estimates, so comparing two takes a test."""

    def lacks(self, variable: str) -> bool:
        """Whether it names all its variables, and this is not one."""

    def hides(self, variable: str) -> bool:
        """Whether the variable is ever `missing`."""

    def known_values(self, variable: str) -> Set[Value] | None:
        """All the values that the variable has, if it can tell."""

    def answer(self, context: Context, event: Context) -> tuple[Fraction, Evidence]:
        """The probability of a ground sequent."""

    def count(self, context: Context, event: Context) -> Frequency: ...

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        """Refuse a probability within [low, high] where there is no room for one."""

    def refute_count(self, frequency: Frequency) -> None: ...

    def refute_fairness(self, scope: Scope, tolerance: Fraction) -> None:
        """Refuse `fair`, by whatever rule, against answers that lie further apart."""

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> float | None:
        """The p-value, if a test was made. With `hidden`, `missing` is a stratum too."""

    def refute_move(self, premise: Sequent, conclusion: Sequent, level: Fraction) -> None:
        """Refuse to carry this probability to another context, though the independence may hold."""

    def require_groups(self, scope: Scope) -> None:
        """It speaks of two known groups or more, and of every declared value. `missing` is no group."""

    def gaps(self, scope: Scope, level: Fraction) -> Iterator[Gap]:
        """Bounds on every gap, which need every group in every stratum."""

    def strata(self, scope: Scope) -> Strata:
        """The counts, for the rules that pool them."""

    def dependence(self, scope: Scope, level: Fraction) -> float:
        """The stratified test's p-value. Exact counts give 0 if some stratum differs, and else 1."""

    def values(self, variable: str) -> Sequence[Value]:
        """The values that the variable takes in its answers."""

    def possible(self, variable: str) -> Sequence[Value]:
        """The declared values, or else those."""
