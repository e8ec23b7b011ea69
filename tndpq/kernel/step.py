"""What a rule is given, and what an accepted step becomes."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, TypeVar

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import NOTHING_MEASURED, Evidence
from tndpq.kernel.judgments import Judgment
from tndpq.kernel.refusal import require

J = TypeVar("J", bound=Judgment)
Footing = Literal["sorry", "assume", "prior", "ground", "observed", "strata", "graph", "unrefuted", "test"]
"""What a result can rest on, the shakiest first."""


class Support(NamedTuple):
    """One thing that a result rests on. `detail` is a step's name, or a test's level."""

    kind: Footing
    detail: str | Fraction | None = None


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


@dataclass(slots=True)
class Step:
    """A rule reads the claim only to learn which instance is meant. It computes the conclusion."""

    name: str
    claim: Judgment
    premises: tuple[Theorem, ...]
    rests_on: list[Support] = field(default_factory=list)
    evidence: Evidence = NOTHING_MEASURED

    def rest_on(self, kind: Footing, detail: str | Fraction | None = None) -> None:
        self.rests_on.append(Support(kind, detail))

    def claim_of(self, kind: type[J]) -> J:
        if not isinstance(self.claim, kind):
            raise no.OtherKind(kind)
        return self.claim

    def premise(self, index: int, kind: type[J]) -> J:
        judgment = self.premises[index].judgment
        if not isinstance(judgment, kind):
            raise no.PremiseKind(index, kind, judgment)
        return judgment

    def takes(self, count: int) -> None:
        require(len(self.premises) == count, no.PremiseCount(count, len(self.premises)))

    def premises_of(self, kind: type[J], count: int) -> list[J]:
        self.takes(count)
        return [self.premise(index, kind) for index in range(count)]
