"""The graph of a world in which some variables are set, and the ways by which they act."""

from collections.abc import Iterable, Set

from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.names import Internal


def switch(variable: str) -> Internal:
    """Return the new parent that stands for setting a variable."""
    return Internal(f"do {variable}")


def operated(graph: Graph, imposed: Set[str], switched: Iterable[str] = ()) -> Graph:
    """Return the graph with nothing entering the `imposed`, and a switch for each of the `switched`."""
    edges = [edge for edge in graph.edges if edge[1] not in imposed]
    confounded = (pair for pair in graph.confounded if imposed.isdisjoint(pair))
    return Graph(
        [*edges, *((switch(name), name) for name in switched)], confounded, graph.nodes, graph.latent
    )


def directed_path(
    graph: Graph, causes: Iterable[str], effects: Iterable[str], avoided: Set[str] = frozenset()
) -> Names:
    """Return a chain of `->` edges from a cause to an effect through no `avoided` node, or ()."""
    before = reachable({node: graph.children[node] for node in graph.nodes - avoided}, causes)
    path, node = list[str](), next((effect for effect in effects if effect in before), None)
    while node is not None:
        path.append(node)
        node = before[node]
    return tuple(reversed(path))
