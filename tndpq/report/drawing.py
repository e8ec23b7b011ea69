"""A causal graph as SVG. Graphviz lays it out but never sees a user's text, which goes in afterwards."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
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
_LONGEST_NAME = 60
_QUICK_LAYOUT_FROM = 300
# Tints of Okabe and Ito's palette. Each role has its own outline too, so none rests on colour.
_PLAIN = {"shape": "ellipse", "style": "filled", "fillcolor": "white", "color": "#333333"}
_ROLES = {
    "protected": {"shape": "hexagon", "fillcolor": "#f8dca0"},
    "target": {"peripheries": "2", "fillcolor": "#b5dff6"},
    "given": {"shape": "box", "fillcolor": "#d9d9d9"},
    "latent": {"style": "filled,dashed", "fontcolor": "#555555"},
}
_CAUSES = {"color": "#555555"}
_HIDDEN_CAUSE = {"dir": "both", "style": "dashed"}
_OPEN = {"color": "#d55e00", "penwidth": "3.2"}


@dataclass(frozen=True)
class _Node:
    lines: tuple[str, ...]
    style: Mapping[str, str]


_Edge = tuple[int, int, Mapping[str, str]]


@working("Drawing the graph")
def draw(
    graph: Graph,
    *,
    protected: Iterable[str] = (),
    target: str | None = None,
    given: Iterable[str] = (),
    open_path: Trail | None = None,
) -> str:
    """One <svg> element with a legend, fit for a file or for a page. It has no ids, links or scripts."""
    size = layout_size(graph)
    if size > limits.DRAWING:
        raise TndpqError(
            "limit",
            f"the graph is too large to draw: it needs {size:,} points, and the limit is {limits.DRAWING:,}",
            "`tndpq graph paths` works at any size",
        )
    roles = roles_of(graph, protected, target, given)
    number = {node: index for index, node in enumerate(graph.nodes)}
    lit = _edges_of(open_path) if open_path else set()
    edges = [
        (number[one], number[other], _CAUSES | style | (_OPEN if (one, arrow, other) in lit else {}))
        for pairs, arrow, style in ((graph.edges, "->", {}), (graph.confounded, "<->", _HIDDEN_CAUSE))
        for one, other in pairs
    ]
    picture = _render([_node(*entry) for entry in roles.items()], edges, quick=size > _QUICK_LAYOUT_FROM)
    used = [role for role in _ROLES if any(role in own for own in roles.values())]
    summary = f"Causal graph of {counted(len(graph.nodes), 'variable')}"
    if open_path:
        summary += f", with the open path {open_path.text(printable)}"
    return _stack([picture, *_legend(used, bool(graph.confounded), bool(lit))], summary)


def roles_of(
    graph: Graph, protected: Iterable[str], target: str | None, given: Iterable[str]
) -> dict[str, list[str]]:
    members: dict[str, Set[str | None]]
    members = {"protected": {*protected}, "target": {target}, "given": {*given}, "latent": graph.latent}
    return {node: [role for role in _ROLES if node in members[role]] for node in graph.nodes}


def layers(graph: Graph) -> dict[str, int]:
    """Each node stands one layer after its last parent."""
    layer: dict[str, int] = {}
    for node in TopologicalSorter(graph.parents).static_order():
        layer[node] = 1 + max(map(layer.__getitem__, graph.parents[node]), default=-1)
    return layer


def layout_size(graph: Graph) -> int:
    """Nodes, and the points at which edges cross a layer. Graphviz's time depends on these."""
    layer = layers(graph)
    spans = (max(1, abs(layer[one] - layer[other])) for one, other in (*graph.edges, *graph.confounded))
    return len(graph.nodes) + sum(spans)


def _edges_of(trail: Trail) -> set[tuple[str, str, str]]:
    edges = set()
    for (left, right), arrow in zip(pairwise(trail.nodes), trail.arrows, strict=True):
        if arrow != "<-":
            edges.add((left, arrow, right))
        if arrow != "->":
            edges.add((right, "->" if arrow == "<-" else arrow, left))
    return edges


def _node(name: str, roles: list[str]) -> _Node:
    """Where two roles share one outline, they are written under the name."""
    shown = printable(shortened(name, _LONGEST_NAME))
    style = _PLAIN | {key: value for role in roles for key, value in _ROLES[role].items()}
    return _Node((shown, f"({', '.join(roles)})") if len(roles) > 1 else (shown,), style)


def _legend(roles: list[str], hidden_cause: bool, open_path: bool) -> list[xml.Element]:
    """A row of nodes and a row of edges, drawn as they are in the picture."""
    small = {"fontsize": "11", "height": "0.3"}
    kinds = {"causes": _CAUSES}
    if hidden_cause:
        kinds["hidden common cause"] = _CAUSES | _HIDDEN_CAUSE
    if open_path:
        kinds["open path"] = _OPEN
    start = _Node((), {"shape": "point", "style": "invis", "width": "0.01"})
    words = [_Node((kind,), small | {"shape": "plaintext", "width": "0", "margin": "0.06"}) for kind in kinds]
    gap = {"style": "invis", "minlen": "1"}
    samples = [_Node((role,), _PLAIN | _ROLES[role] | small) for role in roles]
    rows = [(samples, [gap] * (len(samples) - 1), "0.15")] if samples else []
    links = [link for style in kinds.values() for link in ({**style, "minlen": "3"}, gap)]
    rows.append(([part for word in words for part in (start, word)], links[:-1], "0.2"))
    return [
        _render(nodes, [(index, index + 1, style) for index, style in enumerate(styles)], spacing=spacing)
        for nodes, styles, spacing in rows
    ]


def _render(
    nodes: list[_Node], edges: Sequence[_Edge], quick: bool = False, spacing: str = "0.55"
) -> xml.Element:
    try:
        import pygraphviz
    except ImportError:
        raise missing_extra("report", "drawing a graph") from None

    layout = pygraphviz.AGraph(
        directed=True, strict=False, rankdir="LR", ranksep=spacing, bgcolor="transparent"
    )
    if quick:
        layout.graph_attr.update(splines="line", nslimit="2", nslimit1="2", mclimit="0.3")
    layout.node_attr.update(fontname="Helvetica", fontsize="14")
    for index, node in enumerate(nodes):
        layout.add_node(index, id=f"v{index}", label=r"\n".join(map(_stand_in, node.lines)), **node.style)
    for tail, head, style in edges:
        layout.add_edge(tail, head, **style)
    picture = xml.fromstring(layout.draw(format="svg", prog="dot"))
    for element in picture.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
    for group in picture.iter("g"):
        identity = group.attrib.pop("id", "")
        for title in group.findall("title"):
            group.remove(title)
        if group.get("class") == "node":
            for text, line in zip(group.findall("text"), nodes[int(identity[1:])].lines, strict=False):
                text.text = line
                text.set("font-family", _FONT)
    return picture


def _stand_in(text: str) -> str:
    """Harmless letters, about as wide as `text`."""
    return "".join(char if char.isascii() and char.isalnum() else "o" * width(char) for char in text) or "o"


def _stack(parts: list[xml.Element], summary: str) -> str:
    """The pictures one under another, centred on a white sheet."""
    sizes = [[float(number) for number in part.attrib["viewBox"].split()[2:]] for part in parts]
    margin = 10
    across = max(wide for wide, _ in sizes) + 2 * margin
    sheet = xml.Element("svg", xmlns=_SVG, role="img")
    xml.SubElement(sheet, "title").text = summary
    xml.SubElement(sheet, "rect", width="100%", height="100%", fill="white")
    down = float(margin)
    for index, (part, (wide, high)) in enumerate(zip(parts, sizes, strict=True)):
        if index == 1:
            rule = f"M{margin},{down + margin:g} H{across - margin:g}"
            xml.SubElement(sheet, "path", d=rule, stroke="#cccccc")
            down += 2 * margin
        place = {"transform": f"translate({(across - wide) / 2:g} {down:g})"}
        xml.SubElement(sheet, "g", {"class": "legend" if index else "causal-graph"} | place).extend(part)
        down += high
    down += margin
    sheet.attrib |= {"width": f"{across:g}pt", "height": f"{down:g}pt", "viewBox": f"0 0 {across:g} {down:g}"}
    return xml.tostring(sheet, encoding="unicode") + "\n"
