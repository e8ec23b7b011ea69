"""The decider's steps for a model: two ground sequents and `witness`, or `splits`."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness, FairnessClaim, Prediction, Sequent, ValueFairness
from tndpq.kernel.model.plain import Point
from tndpq.kernel.model.reasons import ModelTooLarge, NotAllInputs
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.values import Exact
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.everywhere.entries import value_of
from tndpq.prover.everywhere.results import GapBounds
from tndpq.prover.search import NotFound


def question_for(source: ModelSource, protected: tuple[str, ...], tolerance: Fraction) -> FairnessClaim:
    """`fair protected given` all the other inputs, in normal form. For a regression it is `in value`."""
    given = tuple(sorted(source.plain.named.keys() - set(protected)))
    kind = Fairness if source.plain.classes or not tolerance else ValueFairness
    return kind(True, tuple(sorted(protected)), given, tolerance)


def query_at(source: ModelSource, question: FairnessClaim, point: Point) -> Sequent | Prediction:
    """What the model gives at this input, left for `ground` to say."""
    names, target = question.protected + question.given, source.target or ""
    values = [value_of(point[name]) if name in point else source.ranges[name][0] for name in names]
    if source.plain.classes is None:
        return Prediction(Context.of(names, values), target, None)
    return Sequent(Context.of(names, values), Context.of([target], [Exact(source.plain.classes[1])]), None)


def seek(attempts: Attempts, source: ModelSource, decision: Decision, fair: bool) -> None:
    claim, rule = replace(decision.question, fair=fair), "splits" if fair else "witness"
    try:
        bounds = decision.everywhere = decision.everywhere or _searched(attempts, source, decision.question)
        if fair and bounds.splits is None:
            raise ModelTooLarge()
        if fair and not bounds.finished and (bounds.high is None or bounds.high > claim.tolerance):
            raise NotFound("effort", low=bounds.low, high=bounds.high)
        if fair:
            attempts.propose(decision, claim, rule, splits=bounds.splits)
        elif pair := bounds.witness:
            queries = (query_at(source, claim, point) for point in (pair.higher, pair.lower))
            premises = [attempts.proof.accept("", query, "ground", trial=True) for query in queries]
            attempts.propose(decision, claim, rule, premises)
        else:
            raise NotFound("twins")
    except Refusal as refusal:
        attempts.missed(decision, claim, rule, refusal)


def _searched(attempts: Attempts, source: ModelSource, question: FairnessClaim) -> GapBounds:
    from tndpq.prover.everywhere.search import widest_gap

    if lacking := tuple(name for name in source.plain.named if name not in question.variables):
        raise NotAllInputs(lacking)
    source.require_named(question.protected + question.given)
    return widest_gap(source, question.protected, attempts.effort, question.tolerance, attempts.thorough)
