"""GML, as networkx, igraph, Gephi, yEd and DoWhy write it."""

import html
import re

from tndpq import limits
from tndpq.graphs.formats.draft import DIRECT_IT, DIRECTION_KEYS, LATENT_KEYS, Draft, Element
from tndpq.kernel.graph import Graph

_BLANK = r"(?:\s++|#[^\n]*+)*+"
_NUMBER = r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?+(?!\.)|(?i:inf|nan)(?![\w.]))"
_ITEM = re.compile(
    rf'{_BLANK}(?P<item>(?P<key>[A-Za-z_]\w*+){_BLANK}(?:(?P<open>\[)|"(?P<text>[^"]*+)"|(?P<number>{_NUMBER}))'
    r"|(?P<close>\])|(?P<end>\Z)|.)"
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_HOME = {"graph": "", "node": "graph", "edge": "graph"}
_DIRECTIONS = {"last": "forward", "first": "back"}
_SINGLE = ("id", "label", "name", "source", "target", "directed", *DIRECTION_KEYS, *LATENT_KEYS)


def read_gml(draft: Draft) -> Graph:
    graph = draft.only_graph(_parse(draft), "`graph [ … ]`")
    if not draft.truth("directed", graph.attributes.get("directed", "0"), graph.at):
        message = "the graph is undirected"
        raise draft.error(graph.at, message, "add `directed 1`, if each source causes its target")
    for node in graph.each("node"):
        identity = _required(draft, node, "id")
        if node.attributes.get("isGroup", "0") != "0":
            message = "this node is a group of nodes"
            raise draft.error(node.at, message, "ungroup it, and draw each edge to a node")
        name = node.attributes.get("label") or node.attributes.get("name") or identity
        draft.node_with_id(identity, name, node.attributes, node.at)
    for edge in graph.each("edge"):
        ends = _required(draft, edge, "source"), _required(draft, edge, "target")
        source, target = draft.names_of(ends, edge.at, "an edge names its ends by their ids")
        if not draft.truth("directed", edge.attributes.get("directed", "1"), edge.at):
            raise draft.error(edge.at, "this edge is undirected", DIRECT_IT)
        draft.edge(source, draft.arrow(_drawn(edge) | edge.attributes, edge.at), target, edge.at)
    return draft.finish(graph.at)


def _required(draft: Draft, block: Element, key: str) -> str:
    if key not in block.attributes:
        raise draft.error(block.at, f"this {block.tag} has no `{key}`", f"add one, as in `{key} 1`")
    return block.attributes[key]


def _drawn(edge: Element) -> dict[str, str]:
    """Return an editor's arrowheads as Graphviz's attributes."""
    style = {key: value for block in edge.each("graphics") for key, value in block.attributes.items()}
    if "sourceArrow" in style or "targetArrow" in style:
        tail, head = style.get("sourceArrow", "none"), style.get("targetArrow", "none")
        return {"dir": "both", "arrowtail": tail, "arrowhead": head}
    return {"dir": _DIRECTIONS.get(style["arrow"], style["arrow"])} if "arrow" in style else {}


def _parse(draft: Draft) -> Element:
    stack = [Element("", 0)]
    for match in _ITEM.finditer(draft.text):
        at, key, block = match.start("item"), match["key"], stack[-1]
        if match["open"]:
            if len(stack) > limits.NESTING:
                raise draft.too_deep(at)
            if key in _HOME and _HOME[key] != block.tag:
                advice = "nodes and edges stand directly inside one `graph [ … ]`: check the brackets"
                raise draft.error(at, f"this `{key}` is out of place", advice)
            stack.append(Element(key, at))
            block.children.append(stack[-1])
        elif key:
            value = match["number"] or _ENTITY.sub(lambda entity: html.unescape(entity[0]), match["text"])
            if block.attributes.setdefault(key, value) != value and key in _SINGLE:
                raise draft.error(at, f"this {block.tag or 'file'} has a second `{key}`", "keep one of them")
            if block.tag != "edge" and "source" in block.attributes and "target" in block.attributes:
                advice = "write each edge as `edge [ source 1 target 2 ]`"
                raise draft.error(at, "`source` and `target` stand outside an `edge`", advice)
        elif match["close"] and len(stack) > 1:
            stack.pop()
        elif match["end"] is None:
            advice = 'GML is a list of keys, each with a number, a "string" or a `[ list ]`'
            raise draft.error(at, "this is not understood as GML", advice)
    if len(stack) > 1:
        raise draft.error(stack[-1].at, f"this `{stack[-1].tag}` is never closed", "end it with `]`")
    return stack[0]
