"""What the kernel may ask of a classifier, however it is known: by a table, by listed lines or as a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Set
from fractions import Fraction
from typing import ClassVar, Literal, Self

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Evidence, Promise, Scope, Scrutiny
from tndpq.kernel.judgments import Frequency, Judgment, Sequent
from tndpq.kernel.values import Value, Values


class Guards:
    """What a source holds against a conclusion, whatever rule gave it.

    A guard proves nothing: it raises a `Refusal`, or has no objection.
    """

    def for_proof(self) -> Self:
        """Return itself, or a copy if it will `remember`."""
        return self

    def require_rule(self, rule: str) -> None:
        """Refuse a rule that would misread its answers."""

    def remember(self, judgment: Judgment | Promise) -> None:
        """Hold later steps to this theorem, and it to the earlier ones."""

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        """Refuse a probability within [low, high] where there is no room for one."""

    def refute_estimate(self, sequent: Sequent, level: Fraction) -> None:
        """Refuse a number from a sample that the rows of its own context rule out."""

    def refute_count(self, frequency: Frequency) -> None:
        """Refuse a count that its own counts contradict."""

    def refute_fairness(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """Refuse `fair` against answers that lie further apart."""

    def require_possible(self, context: Context) -> None:
        """Refuse an impossible context: a sequent about it says nothing, so nothing follows from it."""


class Source(Guards, ABC):
    """The variables of a classifier, and their values."""

    kind: ClassVar[Literal["table", "listed", "model", "log"]]
    sampled = False
    """Its answers are estimates, so comparing two takes a test."""

    @property
    def tabular(self) -> bool:
        """Whether it is known by rows, which have no latent variable and only the strata that occur."""
        return self.kind == "table"

    @abstractmethod
    def lacks(self, variable: str) -> bool:
        """Return whether it names all its variables, and this is not one."""

    def tells(self, variable: str) -> bool:
        """Return whether it can be asked about people with a given value of the variable."""
        return not self.lacks(variable)

    @abstractmethod
    def hides(self, variable: str) -> bool:
        """Return whether the variable is ever `missing`."""

    def spelt(self, variable: str, values: Values) -> Values:
        """Return these values as it tells them apart."""
        return values

    def known_values(self, variable: str) -> Set[Value] | None:
        """Return all the values that the variable has, if it can tell."""
        return None

    @abstractmethod
    def values(self, variable: str) -> Sequence[Value]:
        """Return the values that the variable takes in its answers."""

    def possible(self, variable: str) -> Sequence[Value]:
        """Return the declared values, or else those that it takes."""
        return self.values(variable)

    def occurs(self, context: Context) -> bool:
        """Return whether it shows that someone has this context. Refuses one that it shows nobody has."""
        return False

    @abstractmethod
    def require_groups(self, scope: Scope) -> None:
        """Refuse unless it speaks of two known groups or more, and of every declared value."""


class Population(Source):
    """A source that also says how people are distributed: a table or listed lines, but not a model.

    A method raises a `Refusal` where there is no answer.
    """

    @abstractmethod
    def answer(self, context: Context, event: Context) -> tuple[Fraction, Evidence]:
        """Return the probability of a ground sequent."""

    @abstractmethod
    def count(self, context: Context, event: Context) -> Frequency: ...

    @abstractmethod
    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> float | None:
        """Return the p-value, if a test was made and passed. With `hidden`, `missing` is a stratum too."""

    @abstractmethod
    def scrutiny(self, scope: Scope, level: Fraction) -> Scrutiny:
        """Return how hard it could test an independence."""

    def other_strata(self, scope: Scope) -> Iterable[Names]:
        """Return other sets of variables in whose strata it has answers for these groups."""
        return ()
