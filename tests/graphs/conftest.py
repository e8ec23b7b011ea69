import networkx as nx
import pytest


@pytest.fixture
def d_separated():
    """networkx's verdict, with hidden causes as nodes and each compound value as an observed child."""

    def decide(graph, sources, targets, atomic, compound=()):
        plain = nx.DiGraph(list(graph.edges))
        plain.add_nodes_from(graph.nodes)
        plain.add_edges_from((pair, node) for pair in graph.confounded for node in pair)
        plain.add_edges_from((node, (node,)) for node in compound)
        return nx.is_d_separator(
            plain, set(sources), set(targets), {*atomic, *((node,) for node in compound)}
        )

    return decide
