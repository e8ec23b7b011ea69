"""The decider's steps for a model: two ground sequents and `witness`, or `splits`."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness, FairnessClaim, Prediction, Sequent, ValueFairness
from tndpq.kernel.model.network.reasons import NetworkTooLarge, NoRange
from tndpq.kernel.model.plain import Point
from tndpq.kernel.model.reasons import ModelTooLarge, NotAllInputs
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Splits
from tndpq.kernel.values import Exact
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.everywhere.entries import value_of
from tndpq.prover.search import NotFound


class ModelLead(NamedTuple):
    """What a search found: `twins` that may show `unfair`, and `splits` that may show `fair`."""

    twins: tuple[Point, Point] | None
    splits: Splits | None


def question_for(source: ModelSource, protected: tuple[str, ...], tolerance: Fraction) -> FairnessClaim:
    """Return `fair protected given` all the other inputs, in normal form: `in value` for a regression."""
    given = tuple(sorted(source.plain.named.keys() - set(protected)))
    kind = Fairness if source.plain.classes or not tolerance else ValueFairness
    return kind(True, tuple(sorted(protected)), given, tolerance)


def query_at(source: ModelSource, question: FairnessClaim, point: Point) -> Sequent | Prediction:
    """Return the claim about the model's answer at this input, with the answer left for `ground` to give."""
    names, target = question.protected + question.given, source.target or ""
    values = [value_of(point[name]) if name in point else source.ranges[name][0] for name in names]
    if source.plain.classes is None:
        return Prediction(Context.of(names, values), target, None)
    return Sequent(Context.of(names, values), Context.of([target], [Exact(source.plain.classes[1])]), None)


def seek(
    attempts: Attempts, source: ModelSource, decision: Decision, fair: bool, lead: object = None
) -> None:
    """Propose one side of the question. Without a `ModelLead`, the model is searched for one."""
    claim, rule = replace(decision.question, fair=fair), "splits" if fair else "witness"
    try:
        twins, splits = lead if isinstance(lead, ModelLead) else _search(source, decision, fair)
        if fair and splits is not None:
            attempts.propose(decision, claim, rule, splits=splits)
        elif twins and not fair:
            queries = (query_at(source, claim, point) for point in twins)
            premises = [attempts.proof.accept("", query, "ground", trial=True) for query in queries]
            attempts.propose(decision, claim, rule, premises)
        else:
            raise ModelTooLarge() if fair else NotFound("twins")
    except Refusal as refusal:
        attempts.missed(decision, claim, rule, refusal)


def _search(source: ModelSource, decision: Decision, fair: bool) -> ModelLead:
    """Search only until the question is decided, and once for both of its sides."""
    from tndpq.prover.everywhere.search import widest_gap

    question = decision.question
    if (bounds := decision.everywhere) is None:
        if lacking := tuple(name for name in source.plain.named if name not in question.variables):
            raise NotAllInputs(lacking)
        source.require_named(question.protected + question.given)
        bounds = decision.everywhere = widest_gap(
            source, question.protected, goal=question.tolerance, thorough=False
        )
    if fair and bounds.splits is None and source.plain.network:
        raise NoRange(bounds.unbounded[0]) if bounds.unbounded else NetworkTooLarge()
    if fair and bounds.splits is not None and not (bounds.finished or bounds.within(question.tolerance)):
        raise NotFound("effort", low=bounds.low, high=bounds.high)
    return ModelLead(bounds.witness.points if bounds.witness else None, bounds.splits)
