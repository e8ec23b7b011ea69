"""What a rule is given, and what an accepted step becomes."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, TypeVar, cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import NOTHING_MEASURED, Evidence, Scope
from tndpq.kernel.judgments import BaseJudgment, CausalClaim, FairnessClaim, Judgment
from tndpq.kernel.model.splits import Splits
from tndpq.kernel.refusal import SEE_RULE, Refusal, require
from tndpq.kernel.reservations import Reservation

J = TypeVar("J", bound=Judgment)
AssumptionKind = Literal[
    "sorry",
    "disputed",
    "assume",
    "possible",
    "positivity",
    "prior",
    "untested",
    "fitted",
    "estimate",
    "ground",
    "observed",
    "strata",
    "graph",
    "unrefuted",
    "test",
    "picked",
    "searched",
]
"""What a result can rest on, the shakiest first.

`possible` and `positivity` both take a context to be possible. With the first, no line even speaks of it.
"""


class OtherKind(Refusal, code="mismatch", at="rule"):
    message = "this rule concludes {kind}"
    help = SEE_RULE
    kind: type[BaseJudgment]


class PremiseCount(Refusal, code="premise", at="premises"):
    message = "`{rule}` takes {wanted}, and this cites {cited}"
    help = SEE_RULE
    wanted: int
    cited: int


class PremiseKind(Refusal, code="premise", at="premise"):
    message = "this premise must be {kind}"
    note = "it is {found}"
    help = SEE_RULE
    index: int
    kind: type[BaseJudgment]
    found: Judgment


class Support(NamedTuple):
    """One thing that a result rests on. `detail` is a step's name, a test's level, a count or people."""

    kind: AssumptionKind
    detail: str | Fraction | int | Context | Scope | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Theorem:
    """An accepted step. It counts as a premise only in the `Proof` that accepted it."""

    name: str
    judgment: Judgment
    rule: str
    premises: tuple["Theorem", ...] = field(repr=False)
    rests_on: frozenset[Support]
    evidence: Evidence
    hole: bool
    tests: int
    """How many shares of α the step itself takes."""
    splits: Splits | None = field(default=None, repr=False)
    reservations: tuple[Reservation, ...] = ()
    """Why it may not count as a verdict, although it is valid."""

    def rests(self, kind: AssumptionKind) -> bool:
        return any(support.kind == kind for support in self.rests_on)

    @property
    def supposed(self) -> bool:
        """Whether it holds only if a hole, a hypothesis or a context that nothing speaks of does."""
        return self.hole or self.rests("assume") or self.rests("possible")

    @property
    def presumes(self) -> list[Context | Scope]:
        """What the step itself takes to be possible: a context, or each group in each stratum of a scope."""
        needs = {each for each in self.rests_on if isinstance(each.detail, Context | Scope)}
        own = needs.difference(*(premise.rests_on for premise in self.premises)) if needs else ()
        return sorted((cast(Context | Scope, each.detail) for each in own), key=str)

    @property
    def estimated(self) -> bool:
        """Whether its number comes from a sample's shares."""
        return self.rests("estimate")

    @property
    def assumed(self) -> bool:
        """Whether it is a verdict that takes the graph on trust: a `fair`, or a causal one of either kind."""
        said = self.judgment
        return (
            isinstance(said, FairnessClaim)
            and (said.fair or isinstance(said, CausalClaim))
            and self.rests("graph")
        )


@dataclass(slots=True)
class Step:
    """A rule reads the claim only to learn which instance is meant. It computes the conclusion."""

    name: str
    claim: Judgment
    premises: tuple[Theorem, ...]
    rests_on: list[Support] = field(default_factory=list)
    evidence: Evidence = NOTHING_MEASURED
    tests: int = 0
    splits: Splits | None = None
    """Where to cut, for the one rule that needs telling."""

    def rest_on(
        self, kind: AssumptionKind, detail: str | Fraction | int | Context | Scope | None = None
    ) -> None:
        self.rests_on.append(Support(kind, detail))

    def rests(self, kind: AssumptionKind) -> bool:
        """So far, or through a premise."""
        own = any(support.kind == kind for support in self.rests_on)
        return own or any(premise.rests(kind) for premise in self.premises)

    @property
    def imposed(self) -> Names:
        """The variables under `do`, in the claim or in a premise."""
        said = (self.claim, *(premise.judgment for premise in self.premises))
        return tuple(name for judgment in said for name in judgment.imposed)

    def tested(self, level: Fraction, shared: bool = True) -> None:
        self.rest_on("test", level)
        self.tests = int(shared)

    def claim_of(self, kind: type[J]) -> J:
        if not isinstance(self.claim, kind):
            raise OtherKind(kind)
        return self.claim

    def premise(self, index: int, kind: type[J]) -> J:
        judgment = self.premises[index].judgment
        if not isinstance(judgment, kind):
            raise PremiseKind(index, kind, judgment)
        return judgment

    def takes(self, count: int) -> None:
        require(len(self.premises) == count, PremiseCount(count, len(self.premises)))

    def premises_of(self, kind: type[J], count: int) -> list[J]:
        self.takes(count)
        return [self.premise(index, kind) for index in range(count)]
