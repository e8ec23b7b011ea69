"""The causal graph of a proof file, a graph file or a networkx graph."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from tndpq import limits
from tndpq.checker.blame import invalid, placed, refused
from tndpq.checker.declarations import Declarations, selections
from tndpq.checker.inputs import AFRESH, Supplier
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.edges import Edge, reachable
from tndpq.kernel.graph import CycleError, Graph
from tndpq.kernel.judgments import Labelled
from tndpq.kernel.refusal import Refusal
from tndpq.progress import working
from tndpq.syntax import printer
from tndpq.syntax.statements import Declaration, GraphFrom, GraphLine, Ground, Latent, Line, WeightLine
from tndpq.table_spec import Let, ProbabilityColumn, Where, columns_read


@working("Building the graph")
def declared_graph(
    lines: Sequence[Line], folder: Path, supplier: Supplier = AFRESH
) -> tuple[Graph | None, dict[str, Line]]:
    """Return the graph that these statements declare, and the statement that first names each node."""
    parts, latent = list[tuple[GraphLine, Line]](), list[str]()
    for line in lines:
        match line.statement:
            case GraphLine() as part:
                parts.append((part, line))
            case Latent(variables):
                latent += variables
            case GraphFrom(path):
                try:
                    read = supplier.graph(folder / path)
                except TndpqError as problem:
                    raise placed(problem, line) from None
                parts.append((GraphLine(tuple(read.edges), tuple(read.confounded), tuple(read.nodes)), line))
                latent += read.latent
    for line in lines:
        if (
            not parts
            and isinstance(ground := line.statement, Ground)
            and isinstance(ground.sequent, Labelled)
        ):
            parts.append((GraphLine(ground.sequent.edges, ground.sequent.confounded), line))
    if not parts:
        return None, {}
    origins, edges, confounded = dict[str, Line](), dict[Edge, Line](), list[Edge]()
    for part, line in parts:
        for one, other in part.confounded:
            if one == other:
                raise invalid(line, f"`{one}` cannot share a hidden cause with itself")
        for node in (*(node for pair in part.edges + part.confounded for node in pair), *part.nodes):
            origins.setdefault(node, line)
        for edge in part.edges:
            edges.setdefault(edge, line)
        confounded += part.confounded
        if len(origins) > limits.GRAPH_NODES or len(edges) + len(confounded) > limits.GRAPH_EDGES:
            limit = f"{limits.GRAPH_NODES:,} nodes or {limits.GRAPH_EDGES:,} edges"
            raise invalid(line, f"the graph passes the limit of {limit}", code="limit")
    try:
        return Graph(edges, confounded, origins, latent), origins
    except CycleError as error:
        cycle = set(pairwise(error.cycle))
        last = [line for edge, line in edges.items() if edge in cycle][-1]
        advice = "remove an edge; for feedback over time, give each moment a node of its own"
        raise invalid(last, f"the graph has a cycle: {printer.chain(error.cycle)}", advice, "cycle") from None


def with_lets(graph: Graph, lets: Iterable[Let]) -> Graph:
    """Return the graph with each `let` that it lacks, if all the columns that this reads are nodes."""
    waiting = {let.name: columns_read(let.definition) for let in lets if let.name not in graph.nodes}
    nodes, edges = set(graph.nodes), list[Edge]()
    while ready := [name for name, columns in waiting.items() if nodes.issuperset(columns)]:
        nodes.update(ready)
        edges += [(column, name) for name in ready for column in waiting.pop(name)]
    return graph.with_edges(edges)


def bound_graph(graph: Graph, lines: Sequence[Line]) -> tuple[Graph, Names]:
    """Return the graph that the rules use under these statements, and the selections joined to it."""
    from tndpq.kernel.extended_graph import extended

    stated = [line.statement for line in lines]
    lets = [let for let in stated if isinstance(let, Let)]
    columns = [column for column in stated if isinstance(column, ProbabilityColumn)]
    weight = next((line.variable for line in stated if isinstance(line, WeightLine)), None)
    selected = selections([where for where in stated if isinstance(where, Where)], weight)
    try:
        whole = extended(graph, Declarations.definitions(lets, columns), selected)
    except Refusal as refusal:
        raise refused(refusal, Line(GraphLine())) from None
    around = {
        node: [*whole.parents[node], *whole.children[node], *whole.spouses[node]] for node in whole.nodes
    }
    joined = reachable(around, graph.nodes)
    return whole, tuple(name for name in selected if name in joined)


def respelt(graph: Graph, spelling: Callable[[str], str]) -> Graph:
    """Return the graph with its nodes spelt as the columns are, unless two would then be one."""
    names = {node: spelling(node) for node in graph.nodes if node not in graph.latent}
    return graph.renamed(names) if len({*names.values(), *graph.latent}) == len(graph.nodes) else graph


def graph_statements(graph: Graph) -> list[Declaration]:
    """Return lines that declare this graph: one for each cause, so that they can be read."""
    lines: list[Declaration] = [Latent(tuple(sorted(graph.latent)))] if graph.latent else []
    for cause, effects in graph.children.items():
        if effects:
            lines.append(GraphLine(tuple((cause, effect) for effect in effects)))
    linked = {node for pair in (*graph.edges, *graph.confounded) for node in pair}
    alone = (node for node in graph.nodes if node not in linked)
    rest = GraphLine((), tuple(graph.confounded), tuple(alone))
    return lines if rest == GraphLine() else [*lines, rest]


def load_graph(source: object, lets: bool = True) -> Graph:
    """Return the graph of a path or of a networkx graph. With `lets`, a proof file's `let`s join it."""
    from tndpq.checker.imports import read_development
    from tndpq.graphs.files import from_networkx, is_graph_file, read_graph

    if isinstance(source, Graph):
        return source
    if not isinstance(source, str | os.PathLike):
        return from_networkx(source)
    path = Path(source)
    if is_graph_file(path):
        return read_graph(path)
    lines = read_development(path).lines
    graph, _ = declared_graph(lines, path.parent)
    if graph is None:
        advice = "add a line such as `graph a -> b -> c`"
        raise TndpqError("declaration", f"`{path}` declares no graph", advice)
    return with_lets(graph, (line.statement for line in lines if lets and isinstance(line.statement, Let)))


def graph_files(source: object) -> list[Path]:
    """Return the file of a graph and, if that is a proof file, all that it imports or names."""
    from tndpq.checker.imports import read_development
    from tndpq.graphs.files import is_graph_file

    if not isinstance(source, str | os.PathLike):
        return []
    path = Path(source)
    return [path] if is_graph_file(path) else [path, *read_development(path).inputs(path.parent)]
