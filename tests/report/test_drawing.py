import sys
from itertools import combinations
from xml.etree import ElementTree

import pytest

from tndpq.errors import TndpqError
from tndpq.graphs.paths import open_path
from tndpq.kernel.graph import Graph
from tndpq.report.drawing import draw
from tndpq.text import printable


def groups(svg, kind):
    return ElementTree.fromstring(svg).findall(f".//{{*}}g[@class='{kind}']")


def words(group):
    return [text.text for text in group.findall("{*}text")]


def outline(group):
    """A node's shapes, without their colours or place."""
    shapes = [shape for shape in group if not shape.tag.endswith("text")]
    return tuple(
        (shape.tag, shape.get("points", "").count(","), shape.get("stroke-dasharray")) for shape in shapes
    )


def test_each_role_has_its_own_outline_and_is_named():
    graph = Graph([("p", "g"), ("u", "g"), ("u", "t"), ("x", "t")], [("p", "x")], latent="u")
    svg = draw(
        graph, protected=["p"], target="t", given=["g", "x"], open_path=open_path(graph, "p", "t", {"g", "x"})
    )
    drawn = {words(node)[0]: outline(node) for node in groups(svg, "node")}
    roles = dict(map(words, groups(svg, "node")))
    assert len({drawn[name] for name in "ptgu"}) == 4
    assert [roles[name] for name in "ptgu"] == ["(protected)", "(target)", "(given)", "(latent)"]
    assert all(kind in svg for kind in ("direct cause", "hidden common cause", "is an open path"))
    edges = groups(svg, "edge")
    assert (len(edges), sum(edge[0].get("stroke-width") == "3.2" for edge in edges)) == (5, 3)
    assert "from p through g and u to t" in svg


def test_of_two_edges_between_a_pair_only_the_open_one_is_marked():
    graph = Graph([("a", "m"), ("m", "t")], [("t", "m")])
    svg = draw(graph, open_path=open_path(graph, "a", "t", {"m"}))
    lines = [edge[0] for edge in groups(svg, "edge")]
    marks = sorted(("stroke-dasharray" in line.attrib, "stroke-width" in line.attrib) for line in lines)
    assert marks == [(False, False), (False, True), (True, True)]


def test_a_node_with_two_roles_names_them():
    (node,) = groups(draw(Graph(nodes="a"), protected="a", given="a"), "node")
    assert words(node) == ["a", "(protected, given)"]


def test_names_stay_text():
    names = [
        "\\N",
        "a\\",
        "<b>x</b>",
        "</svg><script>",
        '"] x -> y',
        "&lt;",
        "a\nb\x1b\0",
        "\ud800\uffff",
        "%3",
        " ",
    ]
    graph = Graph((name, "t") for name in names)
    svg = draw(graph, open_path=open_path(graph, names[3], names[6], {"t"}))
    assert sorted(words(node)[0] for node in groups(svg, "node")) == sorted(map(printable, [*names, "t"]))
    assert svg.startswith("<svg ") and "<script" not in svg and " id=" not in svg


def test_a_graph_that_would_take_minutes_is_refused():
    with pytest.raises(TndpqError, match="too large to draw"):
        draw(Graph(combinations(map(str, range(60)), 2)))


def test_without_graphviz_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(TndpqError, match="`report` extra"):
        draw(Graph(nodes="a"))
