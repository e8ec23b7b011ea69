import random

import networkx as nx
import pytest

from tndpq.errors import TndpqError
from tndpq.graphs.files import from_networkx, is_graph_file

DOT = 'digraph G {\n\tU [latent=true];\n\t"Età" -> b -> {c d}; U -> c\n\tb -> d [dir=both] /* c */\n}'
GML = """Creator "someone"
graph [ directed 1
  node [ id 0 label "a" ]
  node [ id 1 label "b" ]
  %s
]"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="k" for="node" attr.name="label"/><key id="g" for="all"/>
<graph edgedefault="directed"><node id="n0"><data key="k">a</data></node>
<node id="n1"><data key="g"><y:ShapeNode><y:NodeLabel>b</y:NodeLabel></y:ShapeNode></data></node>
%s
</graph></graphml>"""
YED_EDGE = '<edge source="n0" target="n1"><data key="g"><y:Arrows source="%s" target="%s"/></data></edge>'


def parts(graph):
    return set(graph.nodes), set(graph.edges), set(graph.confounded), graph.latent


@pytest.mark.parametrize("lines", [nx.generate_gml, nx.generate_graphml, None])
def test_what_networkx_writes_comes_back(read, random_graph, lines):
    odd = {"v0": 'say "hi" & <go>', "v1": "Età 年齢", "v2": "7", "v3": "a]b [c #d"}
    for seed in range(30):
        graph, written = random_graph(seed), nx.MultiDiGraph()
        written.add_nodes_from((node, {"latent": node in graph.latent}) for node in graph.nodes)
        written.add_edges_from(graph.edges, weight=1e-9)
        written.add_edges_from(graph.confounded, dir="both")
        written = nx.relabel_nodes(written, odd)
        found = read("\n".join(lines(written))) if lines else from_networkx(written)
        assert parts(found) == (
            set(written),
            {(odd.get(a, a), odd.get(b, b)) for a, b in graph.edges},
            {tuple(sorted((odd.get(a, a), odd.get(b, b)))) for a, b in graph.confounded},
            {odd.get(node, node) for node in graph.latent},
        )


@pytest.mark.parametrize(
    ("text", "edges", "confounded"),
    [
        (GML % "edge [ source 1 target 0 ]", {("b", "a")}, set()),
        (GML % 'edge [ source 0 target 5 ] node [ id 5 name "0" ]', {("a", "0")}, set()),
        (GML % 'edge [ source 0 target 1 graphics [ arrow "both" ] ]', set(), {("a", "b")}),
        (GML % 'edge [ source 0 target 1 graphics [ sourceArrow "standard" ] ]', {("b", "a")}, set()),
        (GRAPHML % '<edge source="n1" target="n0"/>', {("b", "a")}, set()),
        (GRAPHML % (YED_EDGE % ("none", "standard")), {("a", "b")}, set()),
        (GRAPHML % (YED_EDGE % ("standard", "standard")), set(), {("a", "b")}),
        (GRAPHML % '<node id="x"/><edge source="n0" target="x"/>', {("n0", "x")}, set()),
        (
            GRAPHML.replace('"directed"', '"undirected"') % '<edge source="n0" target="n1" directed="true"/>',
            {("a", "b")},
            set(),
        ),
        (
            GRAPHML.replace("<graph ", '<key id="d" attr.name="dir"><default>both</default></key><graph ')
            % '<edge source="n0" target="n1"/>',
            set(),
            {("a", "b")},
        ),
    ],
)
def test_names_and_directions(read, text, edges, confounded):
    assert parts(read(text))[1:3] == (edges, confounded)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GML % 'node [ id 2 label "a" ]', "two nodes are named `a`"),
        (GML % 'node [ id 1 label "c" ]', "two nodes have the id"),
        (GML % "node [ id 2 isGroup 1 ]", "group"),
        (GML % "edge [ source 0 target 9 ]", "no node has the id `9`"),
        (GML % "edge [ source 0 ]", "no `target`"),
        (GML % "edge [ source 0 target 1 target 0 ]", "second `target`"),
        (GML % "edge [ source 0 target 1 directed 0 ]", "undirected"),
        (GML % 'edge [ source 0 target 1 graphics [ arrow "none" ] ]', "undirected"),
        (GML % "Edge [ source 0 target 1 ]", "outside an `edge`"),
        (GML % "edge [ source 0 target 1 ] source 1 target 0", "outside an `edge`"),
        (GML % "node [ id 2 edge [ source 0 target 1 ] ]", "out of place"),
        (GML % "] edge [ source 0 target 1", "out of place"),
        (GML % "] graph [ directed 1", "2 graphs"),
        (GML % "edge [ source a target b ]", "not understood"),
        (GML % "edge [ source 0 target 1 ] edge [ source 1 target 0 ]", "cycle"),
        (GML % ("x [ " * 200), "limit of 100"),
        (GRAPHML % '<node id="n2"><data key="k">a</data></node>', "two nodes are named `a`"),
        (GRAPHML % '<node id="n1"/>', "two nodes have the id"),
        (GRAPHML % '<edge source="n0" target="a"/>', "no node has the id `a`"),
        (GRAPHML % '<edge source="n0" target="n1" directed="false"/>', "undirected"),
        (GRAPHML % (YED_EDGE % ("none", "none")), "undirected"),
        (GRAPHML % '<Edge source="n0" target="n1"/>', "<Edge> is not understood"),
        (GRAPHML % '<hyperedge><endpoint node="n0"/></hyperedge>', "<hyperedge> is not understood"),
        (GRAPHML % '<node id="n2"><graph/></node>', "<graph> is not understood inside <node>"),
        (GRAPHML % '<data key="g"><edge source="n0" target="n1"/></data>', "<edge> is not understood"),
        (GRAPHML % "</graph><graph>", "2 graphs"),
        (GRAPHML % "&edges;", "undefined entity"),
        (GRAPHML % ("<data>" + "<x>" * 200), "limit of 100"),
        ('\n\n\n\n<!DOCTYPE g [<!ENTITY e "text">]>' + GRAPHML % "", "DOCTYPE"),
    ],
)
def test_what_is_not_understood_is_an_error_at_its_line(read, text, said):
    with pytest.raises(TndpqError) as caught:
        read(text)
    assert said in str(caught.value)
    assert caught.value.diagnostic.place.line == 5


@pytest.mark.parametrize("lines", [nx.generate_gml, nx.generate_graphml])
def test_undirected_files_are_refused(read, lines):
    with pytest.raises(TndpqError, match="undirected"):
        read("\n".join(lines(nx.path_graph("abc"))))


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        (nx.path_graph("abc"), "undirected"),
        (nx.DiGraph([(1, "1")]), "two nodes are named `1`"),
        (nx.DiGraph(["ab", "ba"]), "cycle"),
        (nx.DiGraph([("a", "b", {"dir": "none"})]), "from `a` to `b`"),
        (nx.DiGraph(["ab"], edge={"dir": "both"}), "default direction"),
        ({"a": ["b"]}, "not a graph"),
    ],
)
def test_networkx_graphs_that_are_refused(graph, said):
    with pytest.raises(TndpqError, match=said):
        from_networkx(graph)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + DOT.encode(),
        DOT.encode("utf-16"),
        DOT.replace("\n", "\r\n"),
        DOT.replace("à", "a\u0300"),
        "// a comment\n/* another */\n# and a third\n" + DOT + "\n\n",
    ],
)
def test_files_as_editors_save_them(read, saved):
    assert parts(read(saved)) == parts(read(DOT))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.tndpq", DOT, True),
        ("g", "dag{a->b}", True),
        ("g.dot", GML % "", True),
        ("g.xml", GRAPHML % "", True),
        ("g.txt", 'strict graph "my graph"\n{ a -- b }', True),
        ("g.dot", "diagraph { a -> b }", True),
        ("g.dot", "# digraph { }\ngraph a -> b, c\nlatent c", False),
        ("g.dot", 'graph "age [years]" -> b', False),
        ("g.tndpq", "dag. a -> b by edge\ngraph a -> b", False),
        ("g.txt", 'tndpq 1\ngraph from "g.gml"', False),
        ("g.txt", "", False),
    ],
)
def test_content_decides_the_format(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert is_graph_file(tmp_path / name) == expected


def test_mutated_files_give_only_diagnostics(read):
    chance, outcomes = random.Random(0), set()
    samples = [
        DOT,
        'dag { bb="0" a [latent] a <-> b }',
        GML % "edge [ source 0 target 1 ]",
        GRAPHML % YED_EDGE,
    ]
    for _ in range(2000):
        text = chance.choice(samples)
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randrange(len(text)), chance.randrange(len(text))
            piece = chance.choice([text[other : other + 9], "", *'<>[]{}"\\&#-=\n\0\x1c\u0301\u2028'])
            text = text[:at] + piece + text[at + chance.randint(0, 3) :]
        try:
            outcomes.add(bool(read(text, chance.choice(["g.dot", "g.gml", "g.graphml"])).nodes))
        except TndpqError as problem:
            outcomes.add(False)
            assert 1 <= problem.diagnostic.place.line <= text.count("\n") + 1
    assert outcomes == {True, False}
