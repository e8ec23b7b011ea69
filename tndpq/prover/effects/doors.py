"""Back doors: the sets that close them, and the path that stays open when none does."""

from collections.abc import Iterator, Set
from itertools import islice

from tndpq.graphs.identification import Shape
from tndpq.graphs.separators import adjustment_sets
from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.rules.interventions import Move, OpenUnderDo, obstacle
from tndpq.kernel.theory import Theory
from tndpq.messages.paths import trail_under_do
from tndpq.subsets import subsets
from tndpq.syntax import printer

_SMALLEST, _OTHERS = 6, 64


def measured(theory: Theory, variable: str) -> bool:
    """Return whether the classifier can be asked about each value of a node."""
    latent = theory.source.tabular and variable in theory.bound_graph.latent
    return not latent and variable not in theory.selected and theory.source.tells(variable)


def controls(theory: Theory, causes: Names, right: Names) -> list[str]:
    """Return the possible controls: measured, never `missing`, and no effect of the causes' columns."""
    graph = theory.bound_graph
    effects = reachable(graph.children, reachable(theory.defined, causes))
    unmoved = (node for node in graph.nodes if node not in effects and node not in right)
    return [node for node in unmoved if measured(theory, node) and not theory.source.hides(node)]


def barrier(theory: Theory, move: Move, names: Names, shape: Shape) -> OpenUnderDo | None:
    """Return why the graph does not admit this move of some variables in a query, if it does not."""
    return obstacle(theory, move, names, *shape.without(set(names)).in_order())


def closes(theory: Theory, causes: Names, right: Names, atomic: Names, compound: Names = ()) -> bool:
    """Return whether these known variables close every back door."""
    return obstacle(theory, "exchange", causes, right, (), atomic, compound) is None


def smallest_sets(
    theory: Theory,
    causes: Names,
    right: Names,
    atomic: Set[str] = frozenset(),
    compound: Set[str] = frozenset(),
) -> tuple[Names, ...]:
    """Return the smallest adjustment sets, beside what is known. The graph alone picks them."""
    allowed, known = set(controls(theory, causes, right)) - compound, (atomic, {*compound, *theory.selected})
    graph = theory.bound_graph
    return adjustment_sets(graph, set(causes), set(right), *known, controls=allowed, limit=_SMALLEST).sets


def closing_sets(
    theory: Theory, causes: Names, right: Names, atomic: Names, compound: Names
) -> Iterator[Names]:
    """Yield adjustment sets, the smallest first. A larger one may serve where rows or lines are lacking."""
    yield from (smallest := smallest_sets(theory, causes, right, set(atomic), set(compound)))
    pool = sorted({*controls(theory, causes, right)}.difference(atomic, compound)) if smallest else []
    for names in islice(subsets(pool, 1), _OTHERS):
        if names not in smallest and closes(theory, causes, right, atomic + names, compound):
            yield names


def open_door(theory: Theory, causes: Names, right: Names, atomic: Names = (), compound: Names = ()) -> str:
    """Return a back door that stays open when every ancestor that could close one is given, if any does."""
    ancestors = reachable(theory.bound_graph.parents, (*causes, *right, *atomic, *compound, *theory.selected))
    given = [name for name in controls(theory, causes, right) if name in ancestors and name not in compound]
    path = obstacle(theory, "exchange", causes, right, (), (*atomic, *given), compound)
    return trail_under_do(path).text(printer.name) if path else ""
