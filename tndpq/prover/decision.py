"""What became of a question, and the record of the steps that were tried for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

from tndpq.kernel.gate import Verdict as Verdict
from tndpq.kernel.gate import gate
from tndpq.kernel.judgments import FairnessClaim, Judgment
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import Reservation, Waiver
from tndpq.kernel.step import Splits, Theorem
from tndpq.prover.contrasts import Contrast
from tndpq.prover.everywhere.results import GapBounds
from tndpq.prover.search import Miss

Q = TypeVar("Q", bound=FairnessClaim)


@dataclass
class Decision:
    """What became of a question, which is a `fair`. Its keys follow the question's sorted variables."""

    question: FairnessClaim
    theorem: Theorem | None = None
    witness: Contrast | None = None
    """The cells that the kernel accepted as a witness, if they are large enough to name."""

    refusals: dict[str, Refusal] = field(default_factory=dict)
    everywhere: GapBounds | None = None
    """For a model, what its search found, which serves both sides."""
    basis: "Decision | None" = None
    """The plain question that was put in order to answer this one."""
    shortfall: Refusal | None = None
    """Why the rows themselves do not show `fair`, by the last rule that was tried."""

    named: list[Theorem] = field(default_factory=list)
    """Of a search, the subgroups that the kernel accepted."""

    waived: frozenset[Waiver] = frozenset()
    reserved: Theorem | None = None
    """The theorem that a reservation keeps from being the answer."""

    @property
    def reservations(self) -> tuple[Reservation, ...]:
        """Those of its theorem, waived or not."""
        theorem = self.theorem or self.reserved
        return theorem.reservations if theorem else ()

    @property
    def verdict(self) -> Verdict:
        return gate([self.theorem], self.waived)


class Attempts:
    """The steps put to one proof: `proved` has each accepted verdict, in order, and `misses` the rest."""

    def __init__(self, proof: Proof) -> None:
        self.proof, self.theory, self.source = proof, proof.theory, proof.theory.source
        self.proved: list[Theorem] = []
        self.misses: list[Miss] = []

    def attempt(self, decision: Decision, fair: bool, rule: str, premises: Sequence[Theorem] = ()) -> bool:
        """Propose the question or its denial, and return whether the kernel accepts it."""
        return self.propose(decision, replace(decision.question, fair=fair), rule, premises)

    def propose(
        self,
        decision: Decision,
        claim: FairnessClaim,
        rule: str,
        premises: Sequence[Theorem] = (),
        splits: Splits | None = None,
    ) -> bool:
        """Return whether the kernel accepts the claim. The first accepted is the decision's theorem."""
        try:
            self.proved.append(self.proof.accept("", cast(Judgment, claim), rule, premises, splits=splits))
        except Refusal as refusal:
            self.missed(decision, claim, rule, refusal, premises)
            return False
        decision.theorem = decision.theorem or self.proved[-1]
        return True

    def missed(
        self,
        decision: Decision,
        claim: FairnessClaim,
        rule: str,
        refusal: Refusal,
        cited: Sequence[Theorem] = (),
    ) -> None:
        decision.refusals[rule] = refusal
        if claim.fair and rule != "separation":
            decision.shortfall = refusal
        self.misses.append(Miss(refusal, cast(Judgment, claim), rule, tuple(cited)))
