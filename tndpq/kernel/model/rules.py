"""Rules that read a plain model."""

from fractions import Fraction

from tndpq.kernel import reasons
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Fairness, Interval, Judgment, Prediction, Sequent, ValueFairness, exact
from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.link import Bounds
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.model.splits import UNSPLIT, replay
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.theory import Theory


def _model(theory: Theory) -> ModelSource:
    if theory.model is None:
        raise no.NoModel()
    return theory.model


def _verdict(step: Step, theory: Theory, fair: bool) -> Fairness | ValueFairness:
    """Return the claim: in probability for a classifier, in value for a regression, or of no gap."""
    claim = step.claim if isinstance(step.claim, ValueFairness) else step.claim_of(Fairness)
    require(claim.fair == fair, reasons.OtherVerdict("fair" if fair else "unfair"))
    regression = _model(theory).plain.classes is None
    in_value = isinstance(claim, ValueFairness)
    require(in_value == regression or (regression and not claim.tolerance), no.OtherOutput())
    return claim


def ground(step: Step, theory: Theory) -> Judgment:
    """A `model` answers wherever σ fixes the inputs that matter. A logistic probability is irrational, so
    state it rounded, as `~0.73`, or leave it as `?`. A regression gives a value: σ |~ t = v.
    """
    step.takes(0)
    model, claim = _model(theory), step.claim
    step.rest_on("ground")
    step.basis = Basis(answered=True)
    if isinstance(claim, Prediction):
        require(model.target is not None, reasons.NoTarget())
        require(claim.variable == model.target, no.NotTheOutput())
        require(model.plain.classes is None, no.OtherOutput())
        return Prediction(claim.context, claim.variable, model.score(claim.context))
    query = claim if isinstance(claim, Interval) else step.claim_of(Sequent)
    low, high = model.chance(query.context, query.event)
    if low == high:
        return Sequent(query.context, query.event, low)
    return Interval(query.context, query.event, low, high, Fraction(0))  # An interval that is never wrong.


def witness(step: Step, theory: Theory) -> Fairness | ValueFairness:
    """For a `model`, `missing` is a value too, and the gap is the least that the two answers' bounds
    allow.
    """
    step.takes(2)
    claim = _verdict(step, theory, fair=False)
    answers: list[tuple[Bounds, Sequent | Interval | Prediction]] = []
    require(theory.about(claim) == _model(theory).target, no.NotTheOutput())
    for index, premise in enumerate(step.premises):
        require(premise.basis.answered, reasons.PremiseShape("the classifier's own answers, `by ground`"))
        if isinstance(sequent := premise.judgment, Prediction):
            answers.append(((exact(sequent.value), exact(sequent.value)), sequent))
        elif isinstance(sequent, Interval):
            answers.append(((exact(sequent.low), exact(sequent.high)), sequent))
        else:
            sequent = step.premise(index, Sequent)
            answers.append(((sequent.p, sequent.p), sequent))
        named = sequent.context.single.variables == sequent.context.variables
        whole = sequent.context.variables == tuple(sorted(claim.protected + claim.given))
        require(
            named and whole,
            reasons.PremiseShape("about one value of each protected and given variable alone"),
        )
    ((_, low), one), ((high, _), other) = sorted(answers, key=lambda answer: answer[0])
    same = one.contexts.get("event") == other.contexts.get("event")
    require(same, reasons.PremiseShape("about one value of the target"))
    alike = one.context.only(claim.given) == other.context.only(claim.given)
    require(alike, reasons.PremiseShape("alike in what is given"))
    gap = max(high - low, Fraction(0))
    require(gap > claim.tolerance, reasons.SmallGap(gap, claim.tolerance))
    step.evidence = Evidence(gap=gap, bound=gap)
    return claim


def splits(step: Step, theory: Theory) -> Fairness | ValueFairness:
    """fair A given X within ε, for every input of a `model`, if a tree of splits leaves no box beyond ε.

    X must hold every input that is not in A. Twins agree on X, and may have any values of A. Within a
    box, the gap between their scores is at most the sum of each tree's greatest difference there. A gap
    of d moves a logistic probability by at most tanh(d/4), and by less where the box keeps the scores
    from the middle. The step says only where to cut, as `by splits "…"` or `by splits from "FILE"`:
    the kernel works out each box and each bound. Without either, all inputs are one box. A model that
    averages folds takes a tree for each, one after the other, and the mean of their bounds must be within ε.
    A network's tree also splits on the signs of its units, and its leaves give multipliers for a bound.

    Missing values, and values that the model does not list, are among the inputs unless `values` or
    `where` leaves them out. Each variable of A must be left two values. For a regression, write
    `within ε in value`.
    """
    step.takes(0)
    claim, model = _verdict(step, theory, fair=True), _model(theory)
    model.require_groups(theory.scope(claim))
    if model.folds:
        from tndpq.kernel.model.folds import replay_folds

        widest = replay_folds(
            [fold.twins(claim.protected) for fold in model.folds], step.splits, claim.tolerance
        )
    elif model.plain.network:
        from tndpq.kernel.model.network.replay import replay_network

        twins = model.twins(claim.protected)
        widest = replay_network(twins, model.plain.network, step.splits or UNSPLIT, claim.tolerance)
    else:
        widest = replay(model.twins(claim.protected), step.splits or UNSPLIT, claim.tolerance)
    step.rest_on("ground")
    step.evidence = Evidence(widest=widest)
    return claim
