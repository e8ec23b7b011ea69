"""Compound queries. The first five rules apply alike to probabilities and to counts."""

from fractions import Fraction
from itertools import combinations

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Conditional, Excess, Frequency, Sequent
from tndpq.kernel.refusal import Refusal, require, total
from tndpq.kernel.rules.interventions import require_recorded
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.split import without_copies
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Values

Share = Sequent | Frequency


class NotExhaustive(Refusal, code="premise", at="premises"):
    message = "the cases have probability {covered} in all, not 1"
    help = "add a pair for each other case"
    covered: Fraction


def _shares(step: Step, count: int) -> list[Share]:
    if isinstance(step.claim, Frequency):
        return [*step.premises_of(Frequency, count)]
    return [*step.premises_of(Sequent, count)]


def _p(share: Share) -> Fraction:
    return share.p if isinstance(share, Sequent) else Fraction(*share.counts)


def _beside(premise: Share, event: Context, p: Fraction) -> Share:
    """Return another event's share of the premise's context."""
    require(0 <= p <= 1, no.NotAProbability(p))
    if isinstance(premise, Sequent):
        return Sequent(premise.context, event, p)
    _, runs = premise.counts
    return Frequency(premise.context, event, int(p * runs), runs)


def _one_variable(premises: list[Share]) -> tuple[str, list[Values]]:
    first = premises[0]
    variable = first.event[0][0]
    for premise in premises:
        require(premise.event.variables == (variable,), no.PremiseShape("about one variable"))
        same_runs = getattr(premise, "runs", None) == getattr(first, "runs", None)
        require(premise.context == first.context and same_runs, no.PremiseShape("in the same context"))
    return variable, [premise.event[0][1] for premise in premises]


def negation(step: Step, theory: Theory) -> Share:
    """From σ |~ t: β @ p conclude σ |~ t: not β @ 1 − p."""
    (premise,) = premises = _shares(step, 1)
    variable, (values,) = _one_variable(premises)
    return _beside(premise, Context.one(variable, theory.values(variable, ~values)), 1 - _p(premise))


def sum_(step: Step, theory: Theory) -> Share:
    """From σ |~ t: β @ p and σ |~ t: δ @ q, with β and δ disjoint, conclude σ |~ t: β + δ @ p + q."""
    first, second = premises = _shares(step, 2)
    variable, (one, other) = _one_variable(premises)
    require(not one & other, no.NotDisjoint(variable, one & other))
    return _beside(first, Context.one(variable, one | other), _p(first) + _p(second))


def difference(step: Step, theory: Theory) -> Share:
    """From σ |~ t: γ @ r and σ |~ t: β @ p, with β a proper subset of γ, conclude γ less β @ r − p."""
    first, second = premises = _shares(step, 2)
    variable, (whole, part) = _one_variable(premises)
    require(not part & ~whole and whole != part, no.PremiseShape("a set, then a proper subset of it"))
    return _beside(first, Context.one(variable, whole & ~part), _p(first) - _p(second))


def product(step: Step, theory: Theory) -> Share:
    """From σ |~ e1 @ p and σ, e1 |~ e2 @ q conclude σ |~ e1 * e2 @ p·q.

    For counts, the second n must be the first k. For independent events, weaken and then multiply.
    """
    first, second = _shares(step, 2)
    require(second.context == first.context.join(first.event), no.PremiseShape("σ |~ e1, then σ, e1 |~ e2"))
    if isinstance(first, Frequency) and isinstance(second, Frequency):
        require(second.runs == first.hits, no.PremiseShape("counts whose second n is the first k"))
    return _beside(first, first.event.join(second.event), _p(first) * _p(second))


def quotient(step: Step, theory: Theory) -> Share:
    """From σ |~ e1 * e2 @ r and either premise of `product`, which is not 0, conclude the other."""
    joint, factor = _shares(step, 2)
    rest = joint.event.less(factor.event)
    first_factor = factor.context == joint.context
    fits = rest and set(factor.event) < set(joint.event)
    shape = "σ |~ e1 * e2, then σ |~ e1 or σ, e1 |~ e2"
    require(fits and (first_factor or factor.context == joint.context.join(rest)), no.PremiseShape(shape))
    require(_p(factor), no.PremiseShape("a product, then a factor that is not 0"))
    context = joint.context.join(factor.event) if first_factor else joint.context
    if isinstance(joint, Frequency) and isinstance(factor, Frequency):
        if first_factor:
            require(factor.runs == joint.runs, no.PremiseShape("counts of the same runs"))
            return Frequency(context, rest, joint.hits, factor.hits)
        require(factor.hits == joint.hits, no.PremiseShape("counts with the same k"))
        return Frequency(context, rest, factor.runs, joint.runs)
    return Sequent(context, rest, _p(joint) / _p(factor))


def abstraction(step: Step, theory: Theory) -> Conditional:
    """From σ, e1 |~ e2 @ p conclude σ |~ e1 => e2 @ p."""
    (premise,) = step.premises_of(Sequent, 1)
    moved = step.claim_of(Conditional).condition.variables
    kept, condition = premise.context.without(moved), premise.context.only(moved)
    require(condition, no.PremiseShape("σ, e1 |~ e2, for the conclusion σ |~ e1 => e2"))
    require(not condition.imposed, no.PremiseShape("σ, e1 |~ e2, with no `do` in e1"))
    return Conditional(kept, condition, premise.event, premise.p)


def application(step: Step, theory: Theory) -> Sequent:
    """From σ |~ e1 => e2 @ p conclude σ, e1 |~ e2 @ p."""
    (premise,) = step.premises_of(Conditional, 1)
    return premise.applied


def total_(step: Step, theory: Theory) -> Sequent:
    """From pairs σ |~ z: v @ q and σ, z: v |~ e @ p conclude σ |~ e @ the sum of each q·p.

    The values of z must be disjoint, and the q must sum to 1. z may be a product of variables.
    """
    premises = step.premises_of(Sequent, max(2, len(step.premises) + len(step.premises) % 2))
    weights, parts = premises[::2], premises[1::2]
    context, names, event = weights[0].context, weights[0].event.variables, parts[0].event
    for weight, part in zip(weights, parts, strict=True):
        alike = (weight.context, weight.event.variables, part.event) == (context, names, event)
        fits = alike and part.context == context.join(weight.event)
        require(fits, no.PremiseShape("pairs σ |~ z: v and σ, z: v |~ e, with one σ, z and e"))
    _require_disjoint([weight.event for weight in weights])
    covered = total(weight.p for weight in weights)
    require(covered == 1, NotExhaustive(covered))
    if context.imposed and theory.rows and step.rests("estimate"):
        from tndpq.kernel.table.blanks import require_settled

        # Empty cells that are lost in the noise of each part add up, and the noise does not.
        if outcome := without_copies(event):
            require_settled(theory.rows, without_copies(context).as_observed, outcome, theory.alpha)
    return Sequent(
        context, event, total(weight.p * part.p for weight, part in zip(weights, parts, strict=True))
    )


def _require_disjoint(events: list[Context]) -> None:
    if len(set(events)) == len(events) and all(event.single == event for event in events):
        return
    for one, other in combinations(events, 2):
        shared = [mine & theirs for (_, mine), (_, theirs) in zip(one, other, strict=True)]
        require(not all(shared), no.NotDisjoint(one[0][0], shared[0]))


def excess(step: Step, theory: Theory) -> Excess:
    """From σ1 |~ e @ p and σ2 |~ e @ q, with p > q, conclude excess σ1 vs σ2 |~ e.

    Neither may be a sample's estimate: compare those by their counts, with `|-`. Each context must be
    possible. Beside a `do`, an observed share must hold however empty cells are filled.
    """
    first, second = step.premises_of(Sequent, 2)
    require(first.event == second.event, no.PremiseShape("about one event"))
    require(first.context != second.context, no.PremiseShape("about two contexts"))
    for index, sequent in enumerate((first, second)):
        require(
            not step.premises[index].estimated,
            no.PremiseShape("exact; in a sample compare counts, with `|-`"),
        )
        require_possible(step, theory, sequent.context)
        if step.imposed and not sequent.imposed:
            require_recorded(theory, step.premises[index])
    require(first.p > second.p, no.PremiseShape("a higher probability, then a lower"))
    return Excess(first.context, second.context, first.event)
