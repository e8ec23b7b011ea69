"""Graphs as DoWhy, causal-learn, igraph, Tetrad, bnlearn, dagitty and pgmpy hand them over."""

import networkx as nx
import pytest

import tndpq
from tndpq.checker.graph_sources import load_graph

DOWHY = (
    'graph[directed 1node[ id "sex" label "sex"]node[ id "job" label "job"]edge[ source "sex" target "job"]]'
)
TETRAD = "Graph Nodes:\nsex;job\n\nGraph Edges:\n1. sex --> job"


def read(tmp_path, text):
    (tmp_path / "g.txt").write_text(text)
    return load_graph(tmp_path / "g.txt")


@pytest.mark.parametrize(
    "text",
    [
        DOWHY,
        "digraph {\n0 [label=sex];\n1 [label=job];\n0 -> 1 [dir=both, arrowtail=none, arrowhead=normal];\n}",
        "/* Created by igraph */\ndigraph {\n  0 [\n name=sex\n ];\n  1 [\n name=job\n ];\n  0 -> 1;\n}",
        TETRAD,
        TETRAD.replace("\n", "\r\n") + "\r\n\r\nGraph Attributes:\r\nScore: -12.5\r\n",
        "Graph Nodes:\nsex,job\nGraph Edges:\n1. job <-- sex [job <-- sex]:1.0000;",
        "[sex][job|sex]\n",
        '[1] "[job|sex][sex]"',
        "sex -> job",
        'bb="0,0,1,1"\nsex [exposure,pos="0,1"]\njob [outcome]\njob <- sex\n',
    ],
)
def test_each_gives_the_same_graph(text, tmp_path):
    graph = read(tmp_path, text)
    assert (set(graph.nodes), list(graph.edges)) == ({"sex", "job"}, [("sex", "job")])
    assert list(nx.parse_gml(DOWHY).edges) == list(graph.edges)


def test_hidden_causes_are_kept(tmp_path):
    graph = read(tmp_path, "Graph Nodes:\n(u);a;b\n\nGraph Edges:\n1. u --> a\n2. a <-> b\n")
    assert (graph.latent, list(graph.confounded)) == ({"u"}, [("a", "b")])
    network = nx.DiGraph(["ua", "ub"])
    network.latents = {"u"}
    assert load_graph(network).latent == {"u"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TETRAD.replace("-->", "o->"), "which way"),
        (TETRAD.replace("-->", "---"), "which way"),
        (TETRAD + " pd pl", "partial ancestral"),
        (TETRAD + "\n2. job --> pay", "not among the nodes"),
        (TETRAD + "\n2. job => sex", "not understood as an edge"),
        ("[job|sex]", "no brackets of its own"),
        ("[sex][job|sex", "model string"),
        ("network unknown {\n}\nvariable sex {\n}", "BIF"),
        ("digraph { 0 [label=a]; 1 [label=a]; 0 -> 1 }", "two nodes are named"),
        ("a -> b\nb -- c", "which way"),
    ],
)
def test_what_could_lose_an_edge_is_refused(text, said, tmp_path):
    with pytest.raises(tndpq.TndpqError, match=said):
        read(tmp_path, text)


def test_a_node_and_a_flag_may_spell_a_column_differently(tmp_path):
    (tmp_path / "t.csv").write_text("sex,job,t\n" + "f,a,1\nm,a,1\nf,b,0\nm,b,0\n" * 20)
    graph = nx.DiGraph([("Sex", "job"), ("job", "T")])
    asked = {"target": "t", "protected": "sex", "given": "job", "certificate": tmp_path / "c.tndpq"}
    assert tndpq.verify(tmp_path / "t.csv", graph=graph, **asked).verdict == "fair"
    assert tndpq.check(tmp_path / "c.tndpq").ok
