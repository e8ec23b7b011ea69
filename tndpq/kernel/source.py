"""What the rules may ask of a classifier, however it is known."""

from collections.abc import Iterable, Iterator, Sequence, Set
from fractions import Fraction
from typing import ClassVar, Literal, Protocol

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Evidence, Gap, Promise, Scope, Scrutiny
from tndpq.kernel.judgments import Frequency, Judgment, Sequent
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import Value, Values


class Source(Protocol):
    """A method raises a `Refusal` where the source has no answer, or contradicts the claim."""

    kind: ClassVar[Literal["table", "listed", "model"]]

    tabular: bool
    """It is known by rows, which have no latent variable and speak only of the strata that occur."""

    sampled: bool
    """Its answers are estimates, so comparing two takes a test."""

    def for_proof(self) -> "Source":
        """Itself, or a copy if it will `remember`."""

    def remember(self, judgment: Judgment | Promise) -> None:
        """Hold later steps to this theorem, and it to the earlier ones."""

    def spelt(self, variable: str, values: Values) -> Values:
        """These values as it tells them apart."""
        return values

    def lacks(self, variable: str) -> bool:
        """Whether it names all its variables, and this is not one."""

    def tells(self, variable: str) -> bool:
        """Whether it can be asked about people with a given value of the variable."""
        return not self.lacks(variable)

    def occurs(self, context: Context) -> bool:
        """Whether it shows that someone has this context. It refuses one that it shows nobody has."""
        return False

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

    def refute_fairness(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """Refuse `fair`, by whatever rule, against answers that lie further apart."""

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> float | None:
        """The p-value, if a test was made. With `hidden`, `missing` is a stratum too."""

    def other_strata(self, scope: Scope) -> Iterable[Names]:
        """Other sets of variables in whose strata it has answers for these groups."""

    def scrutiny(self, scope: Scope, level: Fraction) -> Scrutiny: ...

    def refute_estimate(self, sequent: Sequent, level: Fraction) -> None:
        """Refuse a number from a sample that the rows of its own context rule out."""

    def require_possible(self, context: Context) -> None:
        """A sequent about an impossible context says nothing, so nothing follows from it."""

    def require_unmerged(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """No gap far beyond chance lies hidden among spellings that count as one value."""

    def require_even_blanks(self, scope: Scope, level: Fraction) -> None:
        """Groups lack a target about equally often."""

    def require_groups(self, scope: Scope) -> None:
        """It speaks of two known groups or more, and of every declared value. `missing` is no group."""

    def gaps(self, scope: Scope, level: Fraction) -> Iterator[Gap]:
        """Bounds on every gap, which need every group in every stratum. Blanks count at their worst.

        One that is no wider than an earlier one may be left out.
        """

    def strata(self, scope: Scope) -> Strata:
        """The counts, for the rules that pool them."""

    def dependence(self, scope: Scope, level: Fraction) -> float:
        """The stratified test's p-value. Exact counts give 0 if some stratum differs, and else 1."""

    def values(self, variable: str) -> Sequence[Value]:
        """The values that the variable takes in its answers."""

    def possible(self, variable: str) -> Sequence[Value]:
        """The declared values, and those."""
