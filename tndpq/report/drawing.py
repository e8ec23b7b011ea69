"""A causal graph as SVG. Graphviz lays it out but never sees a user's text, which goes in afterwards."""

from collections.abc import Iterable, Set
from graphlib import TopologicalSorter
from itertools import pairwise
from xml.etree import ElementTree as xml

from tndpq import limits
from tndpq.errors import TndpqError, missing_extra
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph
from tndpq.progress import working
from tndpq.report.text.terminal import width
from tndpq.text import counted, printable, shortened

_SVG = "http://www.w3.org/2000/svg"
_FONT = "Helvetica,Arial,sans-serif"
_LONGEST_NAME, _LEGEND_WIDTH = 60, 230
_QUICK_LAYOUT_FROM = 300
# Tints of Okabe and Ito's palette. Each role has its own outline too, so none rests on colour.
_UNMARKED = {"shape": "ellipse", "style": "filled", "fillcolor": "white", "color": "#333333"}
_ROLES = {
    "protected": {"shape": "hexagon", "fillcolor": "#f8dca0"},
    "target": {"peripheries": "2", "fillcolor": "#b5dff6"},
    "given": {"shape": "box", "fillcolor": "#d9d9d9"},
    "latent": {"style": "filled,dashed", "fontcolor": "#555555"},
}
_CAUSE = {"color": "#555555"}
_HIDDEN_CAUSE = {"dir": "both", "style": "dashed"}
_OPEN = {"color": "#d55e00", "penwidth": "3.2"}


@working("Drawing the graph")
def draw(
    graph: Graph,
    protected: Iterable[str] = (),
    target: str | None = None,
    given: Iterable[str] = (),
    open_path: Trail | None = None,
) -> str:
    """Return one <svg> element with a legend, for a file or a page. It has no ids, links or scripts."""
    size = layout_size(graph)
    if size > limits.DRAWING:
        raise TndpqError(
            "limit",
            f"the graph is too large to draw: it needs {size:,} points, and the limit is {limits.DRAWING:,}",
            "`tndpq graph paths` works at any size",
        )
    try:
        import pygraphviz
    except ImportError:
        raise missing_extra("report", "drawing a graph") from None

    legend = ["An arrow is a direct cause."]
    legend += ["A dashed one is a hidden common cause."] if graph.confounded else []
    legend += ["The thick line is an open path."] if open_path else []
    layout = pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", pad="0.1")
    layout.node_attr.update(_UNMARKED, fontname="Helvetica", fontsize="14")
    if size > _QUICK_LAYOUT_FROM:
        layout.graph_attr.update(splines="line", nslimit="2", nslimit1="2", mclimit="0.3")
    labels, number = [], {node: index for index, node in enumerate(graph.nodes)}
    for node, roles in roles_of(graph, protected, target, given).items():
        name = printable(shortened(node, _LONGEST_NAME))
        labels.append([name, f"({', '.join(roles)})"] if roles else [name])
        style = {key: value for role in roles for key, value in _ROLES[role].items()}
        layout.add_node(number[node], id=number[node], label=r"\n".join(map(_stand_in, labels[-1])), **style)
    steps = zip(pairwise(open_path.nodes), open_path.arrows, strict=True) if open_path else ()
    on_path = {(frozenset(ends), arrow == "<->") for ends, arrow in steps}
    for pairs, hidden in ((graph.edges, False), (graph.confounded, True)):
        for one, other in pairs:
            style = _HIDDEN_CAUSE if hidden else {}
            mark = _OPEN if (frozenset((one, other)), hidden) in on_path else {}
            layout.add_edge(number[one], number[other], **_CAUSE | style | mark)
    summary = f"Causal graph of {counted(len(graph.nodes), 'variable')}"
    summary += f", with the open path {printable(open_path.text().lay)}" if open_path else ""
    return _finished(xml.fromstring(layout.draw(format="svg", prog="dot")), labels, legend, summary)


def roles_of(
    graph: Graph, protected: Iterable[str], target: str | None, given: Iterable[str]
) -> dict[str, list[str]]:
    members: dict[str, Set[str | None]]
    members = {"protected": {*protected}, "target": {target}, "given": {*given}, "latent": graph.latent}
    return {node: [role for role in _ROLES if node in members[role]] for node in graph.nodes}


def layers(graph: Graph) -> dict[str, int]:
    """Return each node's layer, which is one after its last parent."""
    layer: dict[str, int] = {}
    for node in TopologicalSorter(graph.parents).static_order():
        layer[node] = 1 + max(map(layer.__getitem__, graph.parents[node]), default=-1)
    return layer


def layout_size(graph: Graph) -> int:
    """Return the nodes and the points at which edges cross a layer. Graphviz's time depends on these."""
    layer = layers(graph)
    spans = (max(1, abs(layer[one] - layer[other])) for one, other in (*graph.edges, *graph.confounded))
    return len(graph.nodes) + sum(spans)


def _finished(picture: xml.Element, labels: list[list[str]], legend: list[str], summary: str) -> str:
    """Return Graphviz's picture with each node's own lines and the legend, and without ids and titles."""
    for element in picture.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
    for group in picture.iter("g"):
        identity = group.attrib.pop("id", "")
        for title in group.findall("title"):
            group.remove(title)
        if group.get("class") == "node":
            for text, line in zip(group.findall("text"), labels[int(identity)], strict=False):
                text.text = line
                text.set("font-family", _FONT)
    wide, high = map(float, picture.attrib["viewBox"].split()[2:])
    wide, font = max(wide, _LEGEND_WIDTH), {"font-family": _FONT, "font-size": "11"}
    for line in legend:
        high += 15
        xml.SubElement(picture, "text", font, x="8", y=f"{high - 4:g}").text = line
    picture.attrib |= {"xmlns": _SVG, "role": "img", "viewBox": f"0 0 {wide:g} {high:g}"}
    picture.attrib |= {"width": f"{wide:g}pt", "height": f"{high:g}pt"}
    picture.insert(0, xml.Element("rect", width="100%", height="100%", fill="white"))
    picture.insert(0, title := xml.Element("title"))
    title.text = summary
    return xml.tostring(picture, encoding="unicode") + "\n"


def _stand_in(text: str) -> str:
    """Return harmless letters, about as wide as `text`."""
    return "".join(char if char.isascii() and char.isalnum() else "o" * width(char) for char in text) or "o"
