"""GraphML, as networkx, igraph, Gephi and yEd write it."""

import re
from itertools import accumulate
from xml.parsers import expat

from tndpq import limits
from tndpq.graphs.formats.draft import DIRECT_IT, MEANINGFUL_KEYS, Draft, Element
from tndpq.kernel.graph import Graph

_CHILDREN = {
    "": ("graphml",),
    "graphml": ("desc", "key", "data", "graph"),
    "key": ("desc", "default"),
    "graph": ("desc", "data", "node", "edge"),
    "node": ("desc", "data", "port"),
    "edge": ("desc", "data"),
    "port": ("desc", "data", "port"),
}
_GENERATED_ID = re.compile(r"n?[0-9]+")


def read_graphml(draft: Draft) -> Graph:
    root = _parse(draft)
    graph, keys = draft.only_graph(root, "<graph>"), _Keys(draft, root)
    nodes = graph.each("node")
    # Editors number their nodes and keep the names in labels; elsewhere the id is the name.
    numbered = all(_GENERATED_ID.fullmatch(_required(draft, node, "id")) for node in nodes)
    for node in nodes:
        identity, data = _required(draft, node, "id"), keys.data(node)
        labels = (data.get("name"), data.get("label"), *(label.text for label in node.within("NodeLabel")))
        name = next(filter(None, labels), identity) if numbered else identity
        draft.node_with_id(identity, name, data, node.at)
    by_default = str(graph.attributes.get("edgedefault") == "directed")
    for edge in graph.each("edge"):
        ends = _required(draft, edge, "source"), _required(draft, edge, "target")
        source, target = draft.names_of(ends, edge.at, "declare it with <node>")
        if not draft.truth("directed", edge.attributes.get("directed", by_default), edge.at):
            advice = DIRECT_IT if "directed" in edge.attributes else 'write <graph edgedefault="directed">'
            raise draft.error(edge.at, "this edge is undirected", advice)
        arrow = draft.arrow(_drawn(edge) | edge.attributes | keys.data(edge), edge.at)
        draft.edge(source, arrow, target, edge.at)
    return draft.finish(graph.at)


class _Keys:
    """The names and defaults that <key> elements give to <data>."""

    def __init__(self, draft: Draft, root: Element) -> None:
        self.draft = draft
        self.names: dict[tuple[str, str], str] = {}
        self.defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        for key in root.each("key"):
            identity = _required(draft, key, "id")
            name = key.attributes.get("attr.name", identity)
            name = name.lower() if name.lower() in ("name", "label") else name
            for tag, defaults in self.defaults.items():
                if key.attributes.get("for", "all") in (tag, "all"):
                    if self.names.setdefault((tag, identity), name) != name:
                        raise draft.error(key.at, f"two keys have the id `{identity}`", "keep one of them")
                    if name.lower() in MEANINGFUL_KEYS:
                        defaults.update((name, default.text) for default in key.each("default"))

    def data(self, element: Element) -> dict[str, str]:
        attributes: dict[str, str] = {}
        for data in element.each("data"):
            key = _required(self.draft, data, "key")
            name = self.names.get((element.tag, key), key)
            if attributes.setdefault(name, data.text) != data.text:
                message = f"this {element.tag} has a second `{name}`"
                raise self.draft.error(data.at, message, "keep one of them")
        return self.defaults[element.tag] | attributes


def _required(draft: Draft, element: Element, name: str) -> str:
    if name not in element.attributes:
        raise draft.error(element.at, f"this <{element.tag}> has no `{name}`", f'add {name}="…"')
    return element.attributes[name]


def _drawn(edge: Element) -> dict[str, str]:
    """yEd's arrowheads, as Graphviz's attributes."""
    for arrows in edge.within("Arrows"):
        tail, head = (arrows.attributes.get(end, "none") for end in ("source", "target"))
        return {"dir": "both", "arrowtail": tail, "arrowhead": head}
    return {}


def _parse(draft: Draft) -> Element:
    line_starts = [0, *accumulate(len(line) + 1 for line in draft.text.split("\n"))]
    parser = expat.ParserCreate(namespace_separator=" ")
    stack = [Element("", 0)]

    def here() -> int:
        return min(line_starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber, len(draft.text))

    def start(name: str, attributes: dict[str, str]) -> None:
        tag, parent = name.rpartition(" ")[2], stack[-1]
        if len(stack) > limits.NESTING:
            raise draft.too_deep(here())
        # Anything may stand inside <data>, except what would have been part of the graph.
        allowed = _CHILDREN.get(parent.tag)
        if tag in ("graph", "node", "edge", "hyperedge") if allowed is None else tag not in allowed:
            inside = f"inside <{parent.tag}>" if parent.tag else "as the root of GraphML"
            advice = "only one flat <graph> of <node> and <edge> elements is read"
            raise draft.error(here(), f"<{tag}> is not understood {inside}", advice)
        stack.append(Element(tag, here(), attributes))
        parent.children.append(stack[-1])

    def doctype(*_: object) -> None:
        message = "a DOCTYPE can define entities and defaults, which are not read"
        raise draft.error(here(), message, "remove it, and write any entity out in full")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: stack.pop()
    parser.CharacterDataHandler = lambda piece: stack[-1].pieces.append(piece)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(draft.text, True)
    except expat.ExpatError as problem:
        message = f"this is not well-formed XML: {expat.ErrorString(problem.code)}"
        raise draft.error(here(), message, "export the graph again") from None
    return stack[0].children[0]
