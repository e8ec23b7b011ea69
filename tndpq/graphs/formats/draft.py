"""A graph as a reader gathers it: what attributes mean, the limits, and errors that point at a line."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tndpq import limits
from tndpq.errors import Place, TndpqError
from tndpq.kernel.edges import Edge
from tndpq.kernel.graph import CycleError, Graph

Attributes = Mapping[str, str]

LATENT_KEYS = ("latent", "unobserved", "observed")
DIRECTION_KEYS = ("dir", "arrowhead", "arrowtail")
MEANINGFUL_KEYS = (*LATENT_KEYS, *DIRECTION_KEYS, "selected", "bidirected", "lhead", "ltail", "key")
DIRECT_IT = "give each edge a direction, or mark it as a hidden common cause (`<->`, or `dir=both`)"
_TRUTHS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)
_DRAWN_ENDS = {"forward": (False, True), "back": (True, False), "both": (True, True), "none": (False, False)}
_ARROWS = {(False, True): "->", (True, False): "<-", (True, True): "<->"}
_CYCLE_SHOWN = 20


@dataclass
class Element:
    """A block of GML or an element of GraphML."""

    tag: str
    at: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def each(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def within(self, tag: str) -> list["Element"]:
        descendants = list(self.children)
        for element in descendants:
            descendants.extend(element.children)
        return [element for element in descendants if element.tag == tag]


class Draft:
    """A graph under construction. Each `at` is an offset into `text`, or None where there is no file."""

    def __init__(self, file: str = "", text: str = "") -> None:
        self.file, self.text = file, text
        self._latent: dict[str, bool] = {}
        self._edges: dict[Edge, int | None] = {}
        self._confounded: list[Edge] = []
        self._edges_written = 0
        self._by_id: dict[str, str] = {}

    def error(self, at: int | None, message: str, help: str = "", code: str = "graph") -> TndpqError:
        if at is None:
            return TndpqError(code, message, help)
        start, end = self.text.rfind("\n", 0, at) + 1, self.text.find("\n", at)
        source = self.text[start : end if end >= 0 else None]
        place = Place(self.file, self.text.count("\n", 0, at) + 1, at - start + 1, source=source)
        return TndpqError(code, message, help, place=place)

    def too_deep(self, at: int) -> TndpqError:
        return self.error(at, f"the nesting is deeper than the limit of {limits.NESTING}", code="limit")

    def only_graph(self, root: Element, written: str) -> Element:
        graphs = root.each("graph")
        if len(graphs) != 1:
            at = graphs[1].at if graphs else root.at
            raise self.error(at, f"the file holds {len(graphs)} graphs", f"it needs exactly one {written}")
        return graphs[0]

    def truth(self, key: str, value: str, at: int | None) -> bool:
        if (truth := _TRUTHS.get(value.strip().lower())) is None:
            message = f"`{key}` is `{value}`, which is neither true nor false"
            raise self.error(at, message, "write true or false")
        return truth

    def node(self, name: str, at: int | None, defaults: Attributes | None = None) -> str:
        """Add a node, if it is new, with these `defaults`. Returns its name in the graph."""
        name = unicodedata.normalize("NFC", name)
        if name not in self._latent:
            if not name.strip():
                raise self.error(at, "a node has an empty name", "name it after its column")
            if len(self._latent) >= limits.GRAPH_NODES:
                message = f"the graph has more nodes than the limit of {limits.GRAPH_NODES:,}"
                raise self.error(at, message, code="limit")
            self._latent[name] = False
            if defaults:
                self.describe(name, defaults, at)
        return name

    def new_node(self, name: str, attributes: Attributes, at: int | None) -> str:
        """Add a node in a format that declares each once, since two with one name would merge their edges."""
        if unicodedata.normalize("NFC", name) in self._latent:
            raise self.error(at, f"two nodes are named `{name}`", "give each node its own name")
        return self.node(name, at, attributes)

    def node_with_id(self, identity: str, name: str, attributes: Attributes, at: int) -> None:
        if identity in self._by_id:
            raise self.error(at, f"two nodes have the id `{identity}`", "give each node its own id")
        self._by_id[identity] = self.new_node(name, attributes, at)

    def names_of(self, identities: Sequence[str], at: int, advice: str) -> list[str]:
        for identity in identities:
            if identity not in self._by_id:
                raise self.error(at, f"no node has the id `{identity}`", advice)
        return [self._by_id[identity] for identity in identities]

    def describe(self, name: str, attributes: Attributes, at: int | None) -> None:
        latent = set()
        for key, value in attributes.items():
            if value and key.lower() in LATENT_KEYS:
                latent.add(self.truth(key, value, at) != (key.lower() == "observed"))
            elif value and key.lower() == "selected" and self.truth(key, value, at):
                advice = "draw the graph of the rows used, with `<->` wherever selection ties two variables"
                raise self.error(at, f"`{name}` is marked as selected, and selection can open paths", advice)
            elif key.lower() == "latent":
                latent.add(False)
        if len(latent) > 1:
            raise self.error(at, f"`{name}` is marked as both latent and observed", "keep one of the marks")
        if latent:
            self._latent[name] = latent.pop()

    def arrow(self, attributes: Attributes, at: int | None) -> str:
        """Return `->`, `<-` or `<->`: the edge as Graphviz would draw it."""
        for key, value in attributes.items():
            if value and key not in DIRECTION_KEYS and key.lower() in DIRECTION_KEYS:
                raise self.error(at, f"Graphviz ignores `{key}`", f"write `{key.lower()}`")
            if value and key in ("lhead", "ltail"):
                advice = "draw an edge to each of its nodes, as in `a -> {b c}`"
                raise self.error(at, f"`{key}` makes this edge end at a cluster", advice)
            if value and key.lower() in ("latent", "bidirected") and self.truth(key, value, at):
                advice = "mark a node as `latent`, or write `dir=both` for a hidden common cause"
                raise self.error(at, f"`{key}` on an edge is not understood", advice)
        direction = attributes.get("dir") or "forward"
        if direction not in _DRAWN_ENDS:
            raise self.error(at, f"`dir` is `{direction}`", "write forward, back or both")
        tail, head = (
            attributes.get(key, "") if drawn else "none"
            for key, drawn in zip(("arrowtail", "arrowhead"), _DRAWN_ENDS[direction], strict=True)
        )
        if any("dot" in end or "circle" in end for end in (tail, head)):
            raise self.error(at, "this edge ends in a circle, which leaves its direction open", DIRECT_IT)
        if (arrow := _ARROWS.get((tail != "none", head != "none"))) is None:
            raise self.error(at, "this edge has no arrowhead, so it is undirected", DIRECT_IT)
        return arrow

    def edge(self, left: str, arrow: str, right: str, at: int | None) -> None:
        self._edges_written += 1
        if self._edges_written > limits.GRAPH_EDGES:
            message = f"the graph has more edges than the limit of {limits.GRAPH_EDGES:,}"
            raise self.error(at, message, code="limit")
        if arrow != "<->":
            self._edges.setdefault((left, right) if arrow == "->" else (right, left), at)
        elif left == right:
            raise self.error(at, f"`{left} <-> {left}` joins a node to itself", "remove that edge")
        else:
            self._confounded.append((left, right))

    def finish(self, at: int | None) -> Graph:
        if not self._latent:
            raise self.error(at, "the graph has no nodes", "add its variables and edges")
        latent = [name for name, hidden in self._latent.items() if hidden]
        try:
            return Graph(self._edges, self._confounded, self._latent, latent)
        except CycleError as problem:
            cycle = problem.cycle
        closing = max((self._edges[edge] for edge in pairwise(cycle)), key=lambda offset: offset or 0)
        if len(cycle) > _CYCLE_SHOWN:
            cycle = [*cycle[: _CYCLE_SHOWN - 2], f"({len(cycle) - _CYCLE_SHOWN:,} more)", *cycle[-2:]]
        advice = "remove or reverse one of these edges; a hidden common cause is `<->`, or `dir=both`"
        raise self.error(closing, f"the graph has a cycle: {' -> '.join(cycle)}", advice, "cycle")
