"""Weakening, and the conditions under which it is admissible."""

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.judgments import Cause, Sequent
from tndpq.kernel.refusal import Twice, require
from tndpq.kernel.rules.causal import graph_of
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


def require_separated(step: Step, theory: Theory, scope: Scope, compound: Names) -> None:
    """The graph is whole, and Conditions 1 and 2 hold. Of the known variables, `compound` block nothing."""
    added, right = scope.groups, scope.about
    atomic = tuple(name for name in scope.given + scope.among.variables if name not in compound)
    variables = (*added, *right, *atomic, *compound)
    graph = graph_of(step, theory, *variables)
    for variable in variables:
        require(not (theory.source.tabular and variable in graph.latent), no.LatentNode(variable))
    for variable in added:
        for other in right:
            for edge in ((variable, other), (other, variable)):
                require(edge not in graph.edges, no.Adjacent(variable, other, Cause(*edge)))
    separated = graph.separated(set(added), set(right), set(atomic), set(compound))
    require(separated, no.Connected(added, right, atomic, compound))


def require_unrefuted(step: Step, theory: Theory, scope: Scope, hidden: bool) -> None:
    """The classifier does not contradict the independence."""
    p_value = theory.source.refute_independence(scope, hidden, theory.alpha)
    if theory.source.tabular:
        step.rest_on("ground")
    if p_value is not None:
        step.evidence = Evidence(p_value=p_value)
        step.rest_on("unrefuted", theory.alpha)


def _move(step: Step, theory: Theory, adding: bool) -> Sequent:
    (premise,) = step.premises_of(Sequent, 1)
    conclusion = Sequent(step.claim_of(Sequent).context, premise.event, premise.p)
    smaller, larger = (premise, conclusion) if adding else (conclusion, premise)
    context, added = smaller.context, larger.context.less(smaller.context).variables
    by_one = len(added) == 1 and len(larger.context) == len(context) + 1
    require(by_one, no.NotOneVariable("add" if adding else "remove"))
    require(added[0] not in premise.event.variables, Twice(added[0]))
    atomic = context.atomic
    scope = Scope(added, premise.event.variables, atomic.variables, context.less(atomic))
    require_separated(step, theory, scope, scope.among.variables)
    require_unrefuted(step, theory, scope, hidden=False)
    theory.source.refute_move(premise, conclusion, theory.alpha)
    return conclusion


def weakening(step: Step, theory: Theory) -> Sequent:
    """From σ |~ t: δ @ p conclude σ, a: α |~ t: δ @ p.

    Condition 1: neither a -> t nor t -> a.

    Condition 2: σ blocks every path between a and t. A compound value, or `missing`, opens a
    collider but blocks nothing.

    Every variable must be a node of the graph, and the classifier must not refute the independence.
    For a product on the right, the conditions must hold for each of its variables.
    """
    return _move(step, theory, adding=True)


def strengthening(step: Step, theory: Theory) -> Sequent:
    """From σ, a: α |~ t: δ @ p conclude σ |~ t: δ @ p, under the conditions of `weakening`.

    The listed sequents must not give a: α probability 0 in σ, since the premise would then say nothing.
    """
    return _move(step, theory, adding=False)
