import random
from itertools import combinations

import networkx as nx
import pytest

from tndpq.graphs.files import read_graph
from tndpq.kernel.graph import Graph


@pytest.fixture
def random_graph():
    def make(seed, size=7, hidden=True):
        chance = random.Random(seed)
        nodes = [f"v{index}" for index in range(size)]
        chance.shuffle(nodes)
        density = chance.uniform(0.2, 0.55)
        edges = [pair for pair in combinations(nodes, 2) if chance.random() < density]
        confounded = [pair for pair in combinations(nodes, 2) if hidden and chance.random() < 0.07]
        latent = [node for node in nodes if hidden and node not in ("v0", "v1") and chance.random() < 0.15]
        return Graph(edges, confounded, sorted(nodes), latent)

    return make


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


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="graph.txt"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_graph(path)

    return from_text
