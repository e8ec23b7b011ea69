"""GML, as networkx, igraph, Gephi, yEd and DoWhy write it."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tndpq import limits
from tndpq.graphs.formats.draft import DIRECT_IT, DIRECTION_KEYS, LATENT_KEYS, Draft
from tndpq.kernel.graph import Graph

_BLANK = r"(?:\s++|#[^\n]*+)*+"
_NUMBER = r"[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?|(?i:inf|nan))(?![\w.])"
_ITEM = re.compile(
    rf'{_BLANK}(?P<item>(?P<key>[A-Za-z_]\w*+){_BLANK}(?:(?P<open>\[)|"(?P<text>[^"]*+)"|(?P<number>{_NUMBER}))'
    r"|(?P<close>\])|(?P<end>\Z)|.)"
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_HOME = {"graph": "", "node": "graph", "edge": "graph"}
_DIRECTIONS = {"last": "forward", "first": "back"}
_SINGLE = ("id", "label", "name", "source", "target", "directed", *DIRECTION_KEYS, *LATENT_KEYS)


@dataclass
class _Block:
    key: str
    at: int
    values: dict[str, str] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)

    def each(self, key: str) -> Iterator["_Block"]:
        return (block for block in self.blocks if block.key == key)


def read_gml(draft: Draft) -> Graph:
    graphs = list(_parse(draft).each("graph"))
    if len(graphs) != 1:
        at = graphs[1].at if graphs else 0
        raise draft.error(at, f"the file holds {len(graphs)} graphs", "it needs exactly one `graph [ … ]`")
    graph = graphs[0]
    if not draft.truth("directed", graph.values.get("directed", "0"), graph.at):
        raise draft.error(
            graph.at, "the graph is undirected", "add `directed 1`, if each source causes its target"
        )
    for node in graph.each("node"):
        identity = _required(draft, node, "id")
        if node.values.get("isGroup", "0") != "0":
            raise draft.error(
                node.at, "this node is a group of nodes", "ungroup it, and draw each edge to a node"
            )
        name = node.values.get("label") or node.values.get("name") or identity
        draft.node_with_id(identity, name, node.values, node.at)
    for edge in graph.each("edge"):
        ends = _required(draft, edge, "source"), _required(draft, edge, "target")
        source, target = draft.names_of(ends, edge.at, "an edge names its ends by their ids")
        if not draft.truth("directed", edge.values.get("directed", "1"), edge.at):
            raise draft.error(edge.at, "this edge is undirected", DIRECT_IT)
        draft.edge(source, draft.arrow(_drawn(edge) | edge.values, edge.at), target, edge.at)
    return draft.finish(graph.at)


def _required(draft: Draft, block: _Block, key: str) -> str:
    if key not in block.values:
        raise draft.error(block.at, f"this {block.key} has no `{key}`", f"add one, as in `{key} 1`")
    return block.values[key]


def _drawn(edge: _Block) -> dict[str, str]:
    """An editor's arrowheads, as Graphviz's attributes."""
    style = {key: value for block in edge.each("graphics") for key, value in block.values.items()}
    if "sourceArrow" in style or "targetArrow" in style:
        tail, head = style.get("sourceArrow", "none"), style.get("targetArrow", "none")
        return {"dir": "both", "arrowtail": tail, "arrowhead": head}
    return {"dir": _DIRECTIONS.get(style["arrow"], style["arrow"])} if "arrow" in style else {}


def _parse(draft: Draft) -> _Block:
    stack = [_Block("", 0)]
    for match in _ITEM.finditer(draft.text):
        at, key, block = match.start("item"), match["key"], stack[-1]
        if match["open"]:
            if len(stack) > limits.NESTING:
                raise draft.too_deep(at)
            if key in _HOME and _HOME[key] != block.key:
                advice = "nodes and edges stand directly inside one `graph [ … ]`: check the brackets"
                raise draft.error(at, f"this `{key}` is out of place", advice)
            stack.append(_Block(key, at))
            block.blocks.append(stack[-1])
        elif key:
            value = match["number"] or _ENTITY.sub(lambda entity: html.unescape(entity[0]), match["text"])
            if block.values.setdefault(key, value) != value and key in _SINGLE:
                raise draft.error(at, f"this {block.key or 'file'} has a second `{key}`", "keep one of them")
            if block.key != "edge" and "source" in block.values and "target" in block.values:
                advice = "write each edge as `edge [ source 1 target 2 ]`"
                raise draft.error(at, "`source` and `target` stand outside an `edge`", advice)
        elif match["close"] and len(stack) > 1:
            stack.pop()
        elif match["end"] is None:
            advice = 'GML is a list of keys, each with a number, a "string" or a `[ list ]`'
            raise draft.error(at, "this is not understood as GML", advice)
    if len(stack) > 1:
        raise draft.error(stack[-1].at, f"this `{stack[-1].key}` is never closed", "end it with `]`")
    return stack[0]
