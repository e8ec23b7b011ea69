"""What to mark in a drawing: the roles from the flags or the proof file, and an open path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tndpq.checker.graph_sources import bound_graph, load_graph
from tndpq.checker.imports import read_development
from tndpq.checker.inputs import Development
from tndpq.graph_tools.queries import ask, nodes_listed, nodes_named
from tndpq.graphs.files import is_graph_file
from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.syntax import statements as s


@dataclass(frozen=True)
class MarkedGraph:
    graph: Graph
    protected: tuple[str, ...]
    target: str | None
    given: tuple[str, ...]
    open_path: Trail | None
    files: tuple[Path, ...]
    """Those that it was read from or that they name, which a drawing must not overwrite."""


def marked_graph(
    path: Path, protected: Sequence[str], target: str | None, given: Sequence[str]
) -> MarkedGraph:
    """Return the graph that the rules use under a proof file's lines, with its selections as given."""
    drawn, proof = load_graph(path), proof_in(path)
    whole, selected = bound_graph(drawn, proof.lines)
    graph = _joined(whole, drawn, selected)
    declared = [line.statement for line in proof.lines]
    stated = [
        name for statement in declared if isinstance(statement, s.Protected) for name in statement.variables
    ]
    sources = nodes_listed(graph, protected) or stated
    if target is None:
        target = next((statement.variable for statement in declared if isinstance(statement, s.Target)), None)
    sources, known, trails = nodes_named(graph, sources), nodes_listed(graph, given), []
    if target is not None:
        (target,) = nodes_named(graph, [target])
        questions = [ask(graph, source, target, known) for source in sources if source not in known]
        trails = [open_path(graph, question.source, target, {*known}, {*selected}) for question in questions]
    shortest = min(filter(None, trails), key=lambda trail: len(trail.nodes), default=None)
    files = (path, *proof.inputs(path.parent))
    return MarkedGraph(graph, tuple(sources), target, (*known, *selected), shortest, files)


def _joined(whole: Graph, drawn: Graph, selected: Sequence[str]) -> Graph:
    """Return the part of the whole graph that some path joins to the drawn one."""
    around = {
        node: [*whole.parents[node], *whole.children[node], *whole.spouses[node]] for node in whole.nodes
    }
    kept = reachable(around, drawn.nodes)
    return Graph(
        [edge for edge in whole.edges if edge[0] in kept],
        [pair for pair in whole.confounded if pair[0] in kept],
        [node for node in whole.nodes if node in kept],
        [node for node in whole.latent if node in kept and node not in selected],
    )


def proof_in(path: Path) -> Development:
    """Return the statements of a file whose graph has loaded: none, if it is a graph file."""
    return Development([]) if is_graph_file(path) else read_development(path)
