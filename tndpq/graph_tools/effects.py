"""Whether a graph fixes an effect: its formula and adjustment sets, or the obstacle."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tndpq.checker.graph_sources import bound_graph
from tndpq.errors import TndpqError
from tndpq.graph_tools.formulas import Formula, Notation, Probability, Sum, formula_of, plain_symbols
from tndpq.graphs.identification import Identifier, Shape
from tndpq.graphs.projection import Hedge, Projection
from tndpq.graphs.separators import adjustment_sets
from tndpq.kernel.context import Names
from tndpq.kernel.edges import Edge, reachable
from tndpq.kernel.graph import Graph
from tndpq.progress import working
from tndpq.syntax.statements import Line
from tndpq.table_spec import Where


@dataclass(frozen=True)
class Obstacle:
    """A hedge: its nodes, the effects among them, and the hidden causes that join them."""

    nodes: Names
    roots: Names
    edges: tuple[Edge, ...]
    confounded: tuple[Edge, ...]
    latent: Names


@dataclass(frozen=True)
class EffectAnswer:
    cause: Names
    effect: Names
    given: Names
    identified: bool
    formula: str | None = None
    expression: Formula | None = None
    """The formula's right side, as a tree."""
    free: Names = ()
    """Variables in the formula that may have any value."""
    adjustment_sets: tuple[Names, ...] = ()
    capped: bool = False
    obstacle: Obstacle | None = None
    before_where: bool = False
    """The file has a `where`, and the formula's probabilities are those of all rows, picked or not."""


@working("Identifying the effect")
def identify_effect(
    graph: Graph,
    *variables: Iterable[str],
    notation: Notation,
    limit: int = 10,
    lines: Sequence[Line] = (),
) -> EffectAnswer:
    """`variables` are the causes, the effects and those given, each as the graph names them.

    As for the rules, each `let` among a proof file's `lines` is a child of what it reads.
    """
    graph, _ = bound_graph(graph, lines)
    causes, effects, given = (tuple(sorted(set(names))) for names in variables)
    _require_askable(graph, causes, effects, given)
    shape, measured = (
        Shape(frozenset(effects), frozenset(causes), frozenset(given)),
        graph.nodes - graph.latent,
    )
    identifier = Identifier(graph, measured)
    sets = adjustment_sets(graph, shape.imposed, shape.right, shape.atomic, limit=limit)
    if not sets.sets and (hedge := identifier.hedge(shape)):
        return EffectAnswer(causes, effects, given, False, obstacle=_obstacle(identifier.projection, hedge))
    free: Names = ()
    expression: Formula
    if reachable(graph.children, causes).keys().isdisjoint((*effects, *given)):
        expression = Probability(plain_symbols(effects), plain_symbols(given))
    elif sets.sets:
        expression = _adjusted(shape, sets.sets[0])
    else:
        expression, free = formula_of(identifier.derivation(shape))
    setting = notation.do.format(notation.symbols(plain_symbols(causes)))
    left = notation.probability(plain_symbols(effects), setting, notation.symbols(plain_symbols(given)))
    formula = f"{left} = {notation.spelt(expression)}"
    picks = any(isinstance(line.statement, Where) for line in lines)
    return EffectAnswer(
        causes, effects, given, True, formula, expression, free, sets.sets, sets.capped, before_where=picks
    )


def _require_askable(graph: Graph, causes: Names, effects: Names, given: Names) -> None:
    if not causes or not effects:
        raise TndpqError("usage", "an effect needs a cause and a variable that it acts on", "name both")
    for name, roles in Counter((*causes, *effects, *given)).items():
        if roles > 1:
            message = f"`{name}` is named twice"
            raise TndpqError("usage", message, "a variable is a cause, an effect or given, and only one")
        if name in graph.latent:
            message = f"`{name}` is latent, so no table says its value"
            raise TndpqError("wrong-graph", message, "ask about observed variables")


def _adjusted(shape: Shape, controls: Names) -> Formula:
    outcome = Probability(
        plain_symbols(shape.right), plain_symbols({*shape.imposed, *shape.atomic, *controls})
    )
    over = plain_symbols(controls)
    return Sum(over, (Probability(over, plain_symbols(shape.atomic)), outcome)) if controls else outcome


def _obstacle(projection: Projection, hedge: Hedge) -> Obstacle:
    nodes = sorted(hedge.nodes)
    edges = {(parent, node) for node in nodes for parent in projection.parents[node] if parent in hedge.nodes}
    shared = [
        cause for cause, n in Counter(c for node in nodes for c in projection.hidden[node]).items() if n > 1
    ]
    confounded = sorted((min(cause), max(cause)) for cause in shared if isinstance(cause, frozenset))
    latent = sorted(cause for cause in shared if isinstance(cause, str))
    return Obstacle(
        tuple(nodes), tuple(sorted(hedge.roots)), tuple(sorted(edges)), tuple(confounded), tuple(latent)
    )
