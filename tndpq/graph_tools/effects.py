"""Whether a graph fixes an effect: its formula and adjustment sets, or the obstacle."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tndpq.errors import TndpqError
from tndpq.graph_tools.formulas import Formula, Notation, Probability, Sum, formula_of, plain_symbols
from tndpq.graphs.identification import Identifier, Shape
from tndpq.graphs.projection import Hedge, Projection
from tndpq.graphs.separators import Separators, smallest_separators
from tndpq.kernel.context import Names
from tndpq.kernel.edges import Edge, reachable
from tndpq.kernel.extended_graph import AgainstDefinition, extended
from tndpq.kernel.graph import Graph
from tndpq.kernel.spelling import folded
from tndpq.kernel.surgery import operated
from tndpq.progress import working
from tndpq.syntax import printer
from tndpq.syntax.statements import Line
from tndpq.table_spec import Let, Where, columns_read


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
    lines: Iterable[Line] = (),
) -> EffectAnswer:
    """`variables` are the causes, the effects and those given, each as the graph names them.

    As for the rules, each `let` among a proof file's `lines` is a child of what it reads.
    """
    declared = [line.statement for line in lines]
    if lets := [let for let in declared if isinstance(let, Let)]:
        graph = _with_definitions(graph, lets)
    causes, effects, given = (tuple(sorted(set(names))) for names in variables)
    _require_askable(graph, causes, effects, given)
    shape, measured = (
        Shape(frozenset(effects), frozenset(causes), frozenset(given)),
        graph.nodes - graph.latent,
    )
    identifier, sets = Identifier(graph, measured), _adjustment_sets(graph, shape, limit)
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
    picks = any(isinstance(statement, Where) for statement in declared)
    return EffectAnswer(
        causes, effects, given, True, formula, expression, free, sets.sets, sets.capped, before_where=picks
    )


def _with_definitions(graph: Graph, lets: Iterable[Let]) -> Graph:
    nodes = {folded(node): node for node in graph.nodes}

    def node(name: str) -> str:
        return name if name in graph.nodes else nodes.get(folded(name), name)

    try:
        return extended(graph, {let.name: tuple(map(node, columns_read(let.definition))) for let in lets}, {})
    except AgainstDefinition as refusal:
        message = refusal.message.format(cycle=printer.chain(refusal.cycle))
        raise TndpqError("wrong-graph", message, refusal.help) from None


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


def _adjustment_sets(graph: Graph, shape: Shape, limit: int) -> Separators:
    """Return the smallest sets that meet the adjustment criterion of Shpitser, VanderWeele and Robins.

    Beside given variables, which the causes must not affect, only what they do not affect is used.
    """
    causes, after = shape.imposed, operated(graph, shape.imposed)
    affected = reachable(after.children, causes).keys() - causes
    on_the_way = affected & reachable(after.parents, shape.right).keys()
    forbidden = affected if shape.atomic else reachable(graph.children, on_the_way).keys()
    if not forbidden.isdisjoint(shape.atomic):
        return Separators(())
    edges = (edge for edge in graph.edges if not (edge[0] in causes and edge[1] in on_the_way))
    back_doors = Graph(edges, graph.confounded, graph.nodes, graph.latent)
    allowed = graph.nodes - forbidden
    return smallest_separators(back_doors, causes, shape.right, shape.atomic, allowed=allowed, limit=limit)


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
