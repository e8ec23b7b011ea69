"""What the steps so far say of dependence, and whether one more contradicts it.

| | clashes with |
|---|---|
| `fair`, `independent` | any gap that it rules out: an `unfair` of any kind, `untrust … vs`, `excess` |
| `fair` by some measure | `unfair` by the same |
| a causal `fair` | a causal `unfair`, two `do` sequents, and any gap that its graph denies |

The source holds each of these to the rows and the lines.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from tndpq.kernel import judgments as j
from tndpq.kernel.consistency.dependence import Variation, dependence_of, independence_of, rules_out
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory

if TYPE_CHECKING:
    from tndpq.kernel.consistency.causal import CausalSteps


class AgainstStep(Refusal, code="refuted"):
    message = "this contradicts step {name}"
    note = "that step proves {earlier}"
    help = "one of the two rests on a wrong graph or an unlucky test"
    name: str
    earlier: j.Judgment


def _question(verdict: j.FairnessClaim) -> j.FairnessClaim:
    return replace(verdict, fair=True, tolerance=Fraction(0))


class Established:
    """The accepted steps that later ones are held to."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._independences: dict[Variation, Theorem] = {}
        self._gaps: dict[Variation, Theorem] = {}
        self._answers: dict[j.FairnessClaim, dict[j.FairnessClaim, Theorem]] = {}
        self._causal: CausalSteps | None = None

    def add(self, theorem: Theorem) -> None:
        judgment = theorem.judgment
        if even := independence_of(theorem, self._theory):
            self._independences.setdefault(even, theorem)
        if gap := dependence_of(judgment, self._theory):
            self._gaps.setdefault(gap, theorem)
        if isinstance(judgment, j.Measure | j.ValueFairness):
            self._answers.setdefault(_question(judgment), {}).setdefault(judgment, theorem)
        if causal := self._causal_steps(judgment):
            causal.add(theorem)

    def refute(self, theorem: Theorem) -> None:
        for earlier in self._against(theorem):
            raise AgainstStep(earlier.name, earlier.judgment)

    def _causal_steps(self, judgment: j.Judgment) -> "CausalSteps | None":
        """Return them, from the first causal judgment on."""
        if self._causal is None and (isinstance(judgment, j.CausalClaim) or judgment.imposed):
            from tndpq.kernel.consistency.causal import CausalSteps

            self._causal = CausalSteps(self._theory, self._gaps)
        return self._causal

    def _against(self, theorem: Theorem) -> Iterator[Theorem]:
        new = theorem.judgment
        if even := independence_of(theorem, self._theory):
            gaps = self._gaps.items()
            yield from (step for gap, step in gaps if even.fixed <= gap.fixed and rules_out(even, gap))
        if gap := dependence_of(new, self._theory):
            evens = self._independences.items()
            yield from (step for other, step in evens if other.fixed <= gap.fixed and rules_out(other, gap))
        if causal := self._causal_steps(new):
            yield from causal.against(theorem, gap)
        if isinstance(new, j.Measure | j.ValueFairness):
            for other, step in self._answers.get(_question(new), {}).items():
                fair, unfair = (new, other) if new.fair else (other, new)
                if fair.fair and not unfair.fair and unfair.tolerance >= fair.tolerance:
                    yield step
