"""Weakening, and the conditions under which it is admissible."""

from tndpq.kernel.judgments import Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.causal import graph_of
from tndpq.kernel.sources.data import Data
from tndpq.kernel.step import Step, Support
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Assignments

Names = tuple[str, ...]


def require_separated(
    step: Step, theory: Theory, added: Names, right: Names, atomic: Names, compound: Names
) -> None:
    """The graph is whole, and Conditions 1 and 2 hold."""
    variables = (*added, *right, *atomic, *compound)
    graph = graph_of(step, theory, *variables)
    if isinstance(theory.source, Data):
        for variable in variables:
            require(variable not in graph.latent, "wrong-graph/latent", variable=variable)
    for variable in added:
        for other in right:
            for pair in ((variable, other), (other, variable)):
                require(pair not in graph.edges, "condition-1", variable=variable, other=other, edge=pair)
    if not graph.separated(set(added), set(right), set(atomic), set(compound)):
        raise Refusal("condition-2", added=added, right=right, atomic=atomic, compound=compound)


def require_unrefuted(
    step: Step, theory: Theory, added: Names, right: Names, given: Names, within: Assignments, hidden: bool
) -> None:
    """The classifier does not contradict the independence of `right` from `added`."""
    source = theory.source
    if not isinstance(source, Data):
        for variable in right:
            source.refute_independence(frozenset(added), variable, frozenset(given), within, hidden)
        return
    tested: list[Names] = [(variable,) for variable in right]
    if len(right) > 1 and not source.exact and source.table.chance_variable not in right:
        tested.append(right)  # In exact data the conclusion itself is recounted.
    for variables in tested:
        p_value, gap = source.dependence(added, variables, given, within, hidden, theory.alpha)
        if rejects(p_value, theory.alpha):
            facts = {"added": added, "right": variables, "given": given, "within": within}
            raise Refusal("refuted/gap" if gap else "refuted/test", gap=gap, p_value=p_value, **facts)
        if not source.exact:
            step.evidence["p_value"] = min(p_value, step.evidence.get("p_value", 1))
    step.rests_on.append(Support("ground"))
    if not source.exact:
        step.rests_on.append(Support("unrefuted", theory.alpha))


def _move(step: Step, theory: Theory, adding: bool) -> Sequent:
    (premise,) = step.premises_of(Sequent, 1)
    conclusion = Sequent(step.claim_of(Sequent).context, premise.event, premise.p)
    context, larger = (
        (premise.context, conclusion.context) if adding else (conclusion.context, premise.context)
    )
    kept, right = set(context), tuple(dict(premise.event))
    added = tuple(variable for variable, values in larger if (variable, values) not in kept)
    if len(added) != 1 or len(larger) != len(context) + 1:
        raise Refusal("premise/one-variable", premise=premise, verb="add" if adding else "remove")
    require(added[0] not in right, "ill-formed/twice", variable=added[0])
    atomic = tuple(variable for variable, values in context if values.blocks)
    within = tuple((variable, values) for variable, values in context if not values.blocks)
    require_separated(step, theory, added, right, atomic, tuple(dict(within)))
    require_unrefuted(step, theory, added, right, atomic, within, hidden=False)
    source = theory.source
    if not isinstance(source, Data):
        # A sequent about an impossible context says nothing, so nothing follows from it.
        if not adding and (known := source.distribution(context, added[0])):
            _, most = known.bounds(dict(larger)[added[0]])
            require(most, "refuted/impossible", variable=added[0], sequents=list(known.listed.values()))
    elif not source.exact and (tally := source.tally(conclusion.context, premise.event)):
        low, high = theory.statistics.interval(tally, theory.alpha / 100)
        require(low <= premise.p <= high, "refuted/estimate", p=premise.p, tally=tally, low=low, high=high)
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
