"""The search for the widest gap between twins, and the decider's verdict on what it found."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.judgments import FairnessClaim, Judgment
from tndpq.kernel.model.plain import Point
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.prose import Prose
from tndpq.prover.decision import Decision
from tndpq.prover.everywhere.deciding import ModelLead, question_for
from tndpq.prover.everywhere.results import GapBounds, WorstPair
from tndpq.prover.everywhere.search import widest_gap
from tndpq.text import capitalised

_ROUNDED_UP = Context(4, ROUND_CEILING)


@dataclass(frozen=True)
class GapSearch:
    """The search for one set of protected variables. It has no `bounds` if there are no groups to compare."""

    decision: Decision
    bounds: GapBounds | None = None
    high: Fraction | None = None
    """The upper bound, if the kernel accepted it."""
    by_row: bool = False
    """Whether a row of the table and its twin show an `unfair`."""
    advice: Sequence[str] = ()
    """What might give a theorem, if there is none."""

    @property
    def bounded(self) -> bool:
        """Whether it is proved that no gap passes the tolerance. The gate has the last word."""
        return _proves_fair(self.decision)

    @property
    def witness(self) -> WorstPair | None:
        return self.bounds.witness if self.bounds else None


def _proves_fair(decision: Decision) -> bool:
    theorem = decision.theorem or decision.reserved
    return theorem is not None and cast(FairnessClaim, theorem.judgment).fair


def search_gap(
    auditor: Auditor,
    part: Names,
    tolerance: Fraction,
    noise: Fraction,
    effort: int,
    row: tuple[Point, Point] | None,
) -> GapSearch:
    """Search and decide. A `row` and its twin make a better witness than any other pair, so they go first."""
    source = cast(ModelSource, auditor.theory.source)
    question = question_for(source, part, tolerance)
    try:
        source.require_groups(auditor.theory.scope(question))
    except Refusal as refusal:
        obstacle = f"{capitalised(auditor.explain(refusal, question, 'splits').message)}."
        return GapSearch(
            Decision(question), advice=[Prose(obstacle, "The inputs leave no two groups to compare.")]
        )
    bounds = widest_gap(source, part, effort, tolerance)
    if not (row or bounds.within(tolerance)) and bounds.low <= tolerance + noise:
        # The library itself could not show so small an excess.
        question = question_for(source, part, tolerance + noise)

    def decide(lead: ModelLead) -> Decision:
        return auditor.decide([question], leads={question: lead})[0]

    decision = decide(ModelLead(row, None))
    if not (by_row := decision.verdict == "unfair"):
        twins = bounds.witness.points if bounds.witness and bounds.low > question.tolerance else None
        decision = decide(ModelLead(twins, bounds.splits if bounds.within(question.tolerance) else None))
    high = bounds.high if _proves_fair(decision) or _state_bound(auditor, source, part, bounds) else None
    advice = [] if decision.theorem or decision.reserved else [_advice(bounds, effort)]
    return GapSearch(decision, bounds, high, by_row, advice)


def _state_bound(auditor: Auditor, source: ModelSource, part: Names, bounds: GapBounds) -> bool:
    """Add a step that says how large the gap can be, and return whether that bound holds."""
    if bounds.high is None or (source.plain.classes and bounds.high >= 1):
        return bounds.high is not None
    most = Fraction(_ROUNDED_UP.divide(bounds.high.numerator, bounds.high.denominator))
    try:
        auditor.accept(cast(Judgment, question_for(source, part, most)), "splits", splits=bounds.splits)
    except TndpqError:
        return False
    return True


def _advice(bounds: GapBounds, effort: int) -> str:
    if bounds.splits is None:
        return "The model is too large for a proof, and no pair of twins that would decide it was found."
    if not bounds.finished:
        return Prose(
            f"The search stopped at --effort {effort}. More may decide it, or narrow it with --where.",
            f"The search stopped after {effort:,} splits. More may decide it, or narrow it with a filter.",
        )
    return "The tolerance lies between the widest gap found and the bound. Choose one outside them."
