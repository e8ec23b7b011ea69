"""Weakening, and the conditions under which it is admissible."""

from dataclasses import replace

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Sequent
from tndpq.kernel.refusal import SEE_RULE, Refusal, Twice, require
from tndpq.kernel.rules.positivity import require_telling
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


class OtherMove(Refusal, code="premise"):
    message = "`{rule}` must move {what}"
    help = SEE_RULE
    what: str


class NoNode(Refusal, code="wrong-graph", at="variable"):
    message = "`{variable}` is not a node of the graph"
    variable: str


class LatentNode(Refusal, code="wrong-graph", at="variable"):
    message = "`{variable}` is latent, so no row says its value"
    help = "use observed variables"
    variable: str


class Adjacent(Refusal, code="condition-1", at="variable"):
    message = "`{variable}` and `{other}` are directly linked"
    note = "the graph has {edge}"
    help = "no context blocks an edge; only the classifier's own answers can show fairness, by `exhaustion`"
    variable: str
    other: str
    edge: Cause


class Connected(Refusal, code="condition-2", at="variable"):
    message = "{fault}"
    added: Names
    right: Names
    atomic: Names
    compound: Names


def graph_of(step: Step, theory: Theory, *nodes: str) -> Graph:
    """Return the graph, which must have these nodes: a misspelt one would be independent of all."""
    if theory.graph is None:
        raise no.NoGraph()
    for node in nodes:
        require(node in theory.graph.nodes, NoNode(node))
    step.rest_on("graph")
    return theory.graph


def require_nodes(step: Step, theory: Theory, variables: Names) -> None:
    """Refuse a variable that is no node of the graph, or that is latent where there is a table."""
    graph_of(step, theory, *variables)
    if theory.source.tabular:
        for variable in variables:
            require(variable not in theory.bound_graph.latent, LatentNode(variable))


def require_separated(step: Step, theory: Theory, scope: Scope, compound: Names) -> None:
    """Refuse unless Conditions 1 and 2 hold. Of the known variables, the `compound` block nothing."""
    added, right = scope.groups, scope.about
    atomic = tuple(name for name in scope.given + scope.among.variables if name not in compound)
    require_nodes(step, theory, (*added, *right, *atomic, *compound))
    graph = theory.bound_graph
    for variable in added:
        for other in right:
            for edge in ((variable, other), (other, variable)):
                require(edge not in graph.edges, Adjacent(variable, other, Cause(*edge)))
    require(theory.separated(added, right, atomic, compound), Connected(added, right, atomic, compound))


def require_unrefuted(step: Step, theory: Theory, scope: Scope, hidden: bool) -> None:
    """Refuse an independence that the classifier contradicts."""
    source = theory.population
    nodes = theory.bound_graph.nodes if step.rests("graph") else frozenset[str]()
    p_value = source.refute_independence(scope, hidden, theory.alpha)
    if hidden and source.sampled:
        from tndpq.kernel.table.rules.adjusted import require_unrefuted_where_thin

        require_unrefuted_where_thin(scope, theory)
    for given in source.other_strata(scope):  # There the graph may promise as much, and be caught out.
        drawn = nodes >= {*given, *scope.groups, *scope.about}
        if drawn and theory.separated(scope.groups, scope.about, given):
            source.refute_independence(Scope(scope.groups, scope.about, given), False, theory.alpha)
    if source.tabular:
        step.rest_on("ground")
    else:  # Independence is symmetric, and lines may give the groups' chances for each outcome.
        turned = scope._replace(groups=scope.about, about=scope.groups)
        source.refute_independence(turned, hidden, theory.alpha)
    step.evidence = Evidence(p_value=p_value)


def record_scrutiny(step: Step, theory: Theory, scope: Scope) -> None:
    """Record how hard it was tested: not being refuted says little where little was compared."""
    scrutiny = theory.population.scrutiny(scope, theory.alpha)
    step.evidence = replace(step.evidence, scrutiny=scrutiny)
    if scrutiny.untested:
        step.rest_on("untested")
    elif theory.source.sampled:
        step.rest_on("unrefuted", theory.alpha)


def carried_over(step: Step, premise: Sequent) -> Sequent:
    """Return the premise's event and number, in the context that is claimed."""
    return Sequent(step.claim_of(Sequent).context, premise.event, premise.p)


def moved(premise: Sequent, conclusion: Sequent, adding: bool) -> tuple[str, Context, Context]:
    """Return the one variable by which the two contexts differ, and the context without it and with it."""
    smaller, larger = (premise, conclusion) if adding else (conclusion, premise)
    added = larger.context.less(smaller.context).variables
    by_one = len(added) == 1 and len(larger.context) == len(smaller.context) + 1
    require(by_one, OtherMove(f"one variable {'into' if adding else 'out of'} the context, and no other"))
    require(added[0] not in smaller.event.variables, Twice(added[0]))
    return added[0], smaller.context, larger.context


def move_by_graph(step: Step, theory: Theory, adding: bool) -> Sequent:
    (premise,) = step.premises_of(Sequent, 1)
    conclusion = carried_over(step, premise)
    variable, context, _ = moved(premise, conclusion, adding)
    atomic = context.atomic
    scope = Scope((variable,), premise.event.variables, atomic.variables, context.less(atomic))
    require_separated(step, theory, scope, scope.among.variables)
    require_unrefuted(step, theory, scope, hidden=False)
    if not adding:
        require_telling(step, theory)
    if theory.source.sampled:
        record_scrutiny(step, theory, scope._replace(about=scope.about[:1]))
    theory.source.refute_estimate(conclusion, theory.alpha)
    return conclusion
