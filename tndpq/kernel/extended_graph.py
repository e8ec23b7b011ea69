"""The declared graph, with what the `let`, `probability` and `where` lines add to it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations, product

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import CycleError, Graph
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.spelling import folded


class AgainstDefinition(Refusal, code="wrong-graph"):
    message = "the graph and the `let` lines together make a cycle through {cycle}"
    help = "a `let` is an effect of the columns that it reads; turn the edge that says otherwise"
    cycle: Names


def extended(graph: Graph, defined: Mapping[str, Names], selected: Mapping[str, Names]) -> Graph:
    """Return the graph with each definition and selection as a child of what it reads."""
    reading = {**defined, **selected}
    edges = [(read, name) for name, reads in reading.items() for read in reads]
    unnamed = {node for edge in edges for node in edge} - graph.nodes
    nodes = {folded(node): node for node in graph.nodes}
    for name in unnamed.difference(reading):  # A column answers to both names, and a latent node to neither.
        require(folded(name) not in nodes, no.Misspelt(name, nodes.get(folded(name), name)))
    try:
        return _with_shared_causes(graph, graph.with_edges(edges, unnamed), defined)
    except CycleError as error:
        raise AgainstDefinition(tuple(error.cycle[1:])) from None


def _with_shared_causes(declared: Graph, whole: Graph, defined: Mapping[str, Names]) -> Graph:
    """Return the graph in which the columns that a definition reads may share its causes."""
    edges, confounded = list[tuple[str, str]](), list[tuple[str, str]]()
    for columns, causes, spouses in _carriers(declared, whole, defined):
        for column in columns:
            effects = reachable(whole.children, [column])
            edges += [(cause, column) for cause in causes if cause not in effects]
        confounded += [pair for pair in product(columns, spouses) if pair[0] != pair[1]]
        confounded += combinations((column for column in columns if column not in declared.nodes), 2)
    if not (edges or confounded):
        return whole
    return Graph([*whole.edges, *edges], [*whole.confounded, *confounded], whole.nodes, whole.latent)


def _carriers(
    declared: Graph, whole: Graph, defined: Mapping[str, Names]
) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Yield for each defined node the columns by which its causes and hidden causes may reach it."""
    through = {name: whole.parents[name] for name in defined if name not in declared.nodes}
    behind = {
        name: [column for column in reachable(through, whole.parents[name]) if column not in declared.nodes]
        for name in whole.nodes
        if name in declared.nodes or not (name in defined or whole.children[name])
    }
    readers = Counter(column for unnamed in behind.values() for column in unnamed)
    for name in filter(declared.nodes.__contains__, defined):
        causes, spouses = declared.parents[name], declared.spouses[name]
        if columns := [column for column in behind[name] if column not in defined]:
            # A column that nothing else reads lies on no path but those through this node.
            yield [column for column in columns if readers[column] > 1], causes, spouses
        elif spouses or not set(causes) <= set(defined[name]):
            # Every column is a node. Only an edge that the graph gives no way to act says something new.
            reads = reachable(defined, defined[name])
            earlier, later = reachable(whole.parents, reads), reachable(whole.children, reads)
            joined = {*later, *(other for read in reads for other in whole.spouses[read])}
            yield (
                [column for column in reads if column not in defined],
                [cause for cause in causes if cause not in earlier],
                [spouse for spouse in spouses if spouse not in joined],
            )
