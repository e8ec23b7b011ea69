"""What a step can claim. In a claim a number may be rounded, or `None` to leave it to the kernel."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor
from typing import Literal

from tndpq.kernel.refusal import Refusal
from tndpq.kernel.values import Assignments


@dataclass(frozen=True, slots=True)
class Rounded:
    """`~0.448`: any number that rounds to this, half up."""

    value: Fraction
    places: int

    @staticmethod
    def of(number: Fraction, places: int) -> "Rounded":
        scale = Fraction(10) ** places
        return Rounded(floor(number * scale + Fraction(1, 2)) / scale, places)


Number = Fraction | Rounded | None


def exact(number: Number) -> Fraction:
    if not isinstance(number, Fraction):
        raise Refusal("inexact")
    return number


@dataclass(frozen=True, slots=True)
class Sequent:
    """σ |~ e @ p"""

    context: Assignments
    event: Assignments
    probability: Number

    @property
    def p(self) -> Fraction:
        return exact(self.probability)


@dataclass(frozen=True, slots=True)
class Conditional:
    """σ |~ e1 => e2 @ p"""

    context: Assignments
    condition: Assignments
    event: Assignments
    probability: Number


@dataclass(frozen=True, slots=True)
class Interval:
    """σ |~ e @ [low, high], wrong with chance at most `level`."""

    context: Assignments
    event: Assignments
    low: Number
    high: Number
    level: Fraction | None = None


@dataclass(frozen=True, slots=True)
class Cause:
    """i -> j"""

    cause: str
    effect: str


@dataclass(frozen=True, slots=True)
class Labelled:
    """A sequent with the causal relations written on its left."""

    edges: tuple[tuple[str, str], ...]
    confounded: tuple[tuple[str, str], ...]
    sequent: Sequent | Conditional | Interval


@dataclass(frozen=True, slots=True)
class Mediate:
    """i ->* k via M"""

    cause: str
    effect: str
    via: frozenset[str]


@dataclass(frozen=True, slots=True)
class Path:
    """x <> y via M colliders N. The kernel keeps the `nodes` of a derived path in order."""

    ends: tuple[str, str]
    via: frozenset[str]
    colliders: frozenset[tuple[str, frozenset[str]]]
    nodes: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Fairness:
    """fair A given X within ε, or unfair A given X beyond ε

    It is about the target unless it is `on` another variable, and about the rows `among` a context.
    """

    fair: bool
    protected: tuple[str, ...]
    given: tuple[str, ...] = ()
    tolerance: Fraction = Fraction(0)
    on: str | None = None
    among: Assignments = ()

    def widened(self, given: tuple[str, ...]) -> "Fairness":
        """The same, given those of these variables that `among` holds at one value. Sound for `unfair`."""
        freed = {name for name, values in self.among if name in given and values.single is not None}
        among = tuple(pair for pair in self.among if pair[0] not in freed)
        return replace(self, given=tuple(sorted({*self.given, *freed})), among=among)


@dataclass(frozen=True, slots=True)
class Frequency:
    """σ |- e @ k of n"""

    context: Assignments
    event: Assignments
    hits: int | None
    runs: int | None

    @property
    def counts(self) -> tuple[int, int]:
        if self.hits is None or self.runs is None:
            raise Refusal("inexact")
        return self.hits, self.runs


@dataclass(frozen=True, slots=True)
class Expectation:
    """expect σ |- e @ a·n of n"""

    context: Assignments
    event: Assignments
    expected: Number
    runs: int


@dataclass(frozen=True, slots=True)
class Trust:
    """trust σ |- e against a, or untrust"""

    trusted: bool
    context: Assignments
    event: Assignments
    probability: Number


@dataclass(frozen=True, slots=True)
class Versus:
    """trust σ1 vs σ2 |- e, or untrust, or excess"""

    verdict: Literal["trust", "untrust", "excess"]
    context: Assignments
    other: Assignments
    event: Assignments


@dataclass(frozen=True, slots=True)
class Posterior:
    """posterior σ |- e at a prior {a: weight, …} @ p"""

    context: Assignments
    event: Assignments
    hypothesis: Fraction
    prior: tuple[tuple[Fraction, Fraction], ...]
    probability: Number


Query = Sequent | Conditional | Interval | Frequency | Expectation | Trust | Versus | Posterior
Judgment = Query | Cause | Mediate | Path | Fairness
Claim = Judgment | Labelled


def agrees(claim: Judgment, derived: Judgment) -> bool:
    """Whether a claim says what was derived, in every field that it does not leave open."""
    if isinstance(claim, Sequent) and isinstance(derived, Interval) and claim.probability is None:
        claim = Interval(claim.context, claim.event, None, None)
    if type(claim) is not type(derived):
        return False
    if isinstance(claim, Fairness):  # Here an unsaid variable is the target, not left open.
        return claim == derived
    for name in claim.__slots__:
        said, found = getattr(claim, name), getattr(derived, name)
        if isinstance(said, Rounded):
            found = Rounded.of(found, said.places)
        if said is not None and said != found:
            return False
    return True
