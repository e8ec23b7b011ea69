"""What a rule is given, and what an accepted step becomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from tndpq.kernel.judgments import Judgment
from tndpq.kernel.refusal import Refusal, require

J = TypeVar("J", bound=Judgment)


class Support(NamedTuple):
    """One thing that a result rests on. `detail` is a step's name, or a test's level."""

    kind: Literal["ground", "observed", "strata", "graph", "unrefuted", "test", "prior", "assume", "sorry"]
    detail: object = None


@dataclass(frozen=True, slots=True, eq=False)
class Theorem:
    """An accepted step. It counts as a premise only in the `Proof` that accepted it."""

    name: str
    judgment: Judgment
    rule: str
    premises: tuple["Theorem", ...] = field(repr=False)
    rests_on: frozenset[Support]
    evidence: Mapping[str, Any]
    hole: bool


@dataclass(slots=True)
class Step:
    """A rule reads the claim only to learn which instance is meant. It computes the conclusion."""

    name: str
    claim: Judgment
    premises: tuple[Theorem, ...]
    rests_on: list[Support] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)

    def claim_of(self, kind: type[J]) -> J:
        if not isinstance(self.claim, kind):
            raise Refusal("mismatch/kind", kind=kind)
        return self.claim

    def premise(self, index: int, kind: type[J]) -> J:
        judgment = self.premises[index].judgment
        if not isinstance(judgment, kind):
            raise Refusal("premise/kind", index=index, kind=kind, found=judgment)
        return judgment

    def takes(self, count: int) -> None:
        require(len(self.premises) == count, "premise/count", wanted=count, cited=len(self.premises))

    def premises_of(self, kind: type[J], count: int) -> list[J]:
        self.takes(count)
        return [self.premise(index, kind) for index in range(count)]
