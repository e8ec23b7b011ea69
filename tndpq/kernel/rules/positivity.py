"""That a context is possible. A sequent about one that is not says nothing, so nothing follows from it."""

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.edges import reachable
from tndpq.kernel.split import affected, is_split, renamed
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


def require_possible(step: Step, theory: Theory, context: Context) -> None:
    """Rest on someone's having this context, unless the source shows that someone does.

    `Proof` holds what a step rests on to the lines, and to the steps before it and after.
    """
    if not context.observed:
        return
    if is_split(context):
        return _require_possible_when_split(step, theory, context)
    # Whoever has a value would keep all else if it were set.
    if _is_shown(theory, context.as_observed):
        return
    source = theory.source
    if context.imposed:
        if theory.graph and theory.graph.nodes >= {*context.variables}:
            effects = reachable(theory.bound_graph.children, context.imposed.variables)
            require_possible(step, theory, context.without(effects))
    elif source.tabular and not source.sampled:
        source.occurs(context)
    if not theory.model:
        step.rest_on("positivity", context)


def _require_possible_when_split(step: Step, theory: Theory, context: Context) -> None:
    """What the setting cannot change is possible just if it is in fact."""
    factual = EVERYONE
    if theory.graph and theory.graph.nodes >= {*map(str, context.variables)}:
        step.rest_on("graph")
        factual = renamed(context.without(affected(theory.bound_graph, context.imposed.variables)), ())
        require_possible(step, theory, factual)
    if len(factual) < len(context.observed):
        step.rest_on("positivity", context)


def _is_shown(theory: Theory, context: Context) -> bool:
    if theory.lines:
        return theory.lines.shows(context)
    try:
        return theory.source.occurs(context)
    except no.NoRows:
        return False


def require_telling(step: Step, theory: Theory) -> None:
    """Require that the first premise of a move by the graph is about people who exist.

    Such moves are sound through contexts that nobody has, if they start from one that somebody has. A number
    from rows always does, and one with `do` has been asked already unless a hypothesis gave it.
    """
    context = step.premises[0].judgment.contexts["context"]
    if step.premises[0].supposed or not (theory.source.tabular or context.imposed):
        require_possible(step, theory, context)
