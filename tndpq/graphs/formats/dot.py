"""DOT, and dagitty's dialect of it. Defaults and subgraphs have the scope that Graphviz gives them."""

from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise, product

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.formats.draft import DIRECT_IT, DIRECTION_KEYS, LATENT_KEYS, MEANINGFUL_KEYS, Draft
from tndpq.graphs.formats.tokens import Token, tokens
from tndpq.kernel.graph import Graph
from tndpq.text import suggest

_KEYWORDS = ("node", "edge", "graph", "digraph", "subgraph", "strict")
_NOT_DAGS = {
    "graph": "an undirected graph",
    "pdag": "a partly directed graph",
    "mag": "an ancestral graph, whose arrows may hide common causes",
    "pag": "a partial ancestral graph, which leaves directions open",
}
_FLAGS = ("latent", "unobserved", "exposure", "outcome", "adjusted", "selected", "source", "target")
_DAGITTY_LETTERS = {flag[0]: flag for flag in ("latent", "exposure", "outcome", "adjusted", "selected")}
_DAGITTY_LETTERS["u"] = "latent"
_MISPLACED = (*LATENT_KEYS, *DIRECTION_KEYS, "selected")


@dataclass
class _Scope:
    """A graph or subgraph. One with a name can be opened again, and keeps its nodes and defaults."""

    node_defaults: ChainMap[str, str] = field(default_factory=ChainMap)
    edge_defaults: ChainMap[str, str] = field(default_factory=ChainMap)
    nodes: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


def read_dot(draft: Draft) -> Graph:
    return _Reader(draft).graph()


def read_dagitty_body(draft: Draft) -> Graph:
    """Read what stands between the braces of `dag { }`, which dagitty takes on its own too."""
    reader = _Reader(draft)
    reader.dagitty = True
    while reader.next.kind != "end":
        if not reader.skip(";"):
            reader.statement()
    return draft.finish(0)


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.tokens = tokens(draft)
        self.next = next(self.tokens)
        self.dagitty = self.strict = False
        self.open = [_Scope()]
        self.clusters: dict[str, int] = {}
        self.merged: dict[tuple[str, str, str], str] = {}
        self.defaults_set = False
        self.labels: dict[str, str] = {}

    def take(self) -> Token:
        taken, self.next = self.next, next(self.tokens)
        return taken

    def skip(self, *kinds: str) -> bool:
        return self.next.kind in kinds and bool(self.take())

    def expect(self, kind: str) -> None:
        if not self.skip(kind):
            raise self.unexpected(f"`{kind}`")

    def unexpected(self, wanted: str, advice: str = "") -> TndpqError:
        actual = "the end of the file" if self.next.kind == "end" else f"`{self.next.text[:60]}`"
        return self.draft.error(self.next.at, f"expected {wanted}, but found {actual}", advice)

    def word(self) -> str:
        return self.next.text.lower() if self.next.kind == "word" else ""

    def text(self, wanted: str) -> str:
        if self.next.kind not in ("word", "string", "html"):
            raise self.unexpected(wanted)
        first = self.take()
        parts = [first.text]
        while first.kind != "word" and self.skip("+"):
            if self.next.kind != "string":
                raise self.unexpected("a quoted string after `+`")
            parts.append(self.take().text)
        return "".join(parts)

    def name(self) -> str:
        if not self.dagitty and self.word() in _KEYWORDS:
            raise self.unexpected("a name", f'this is a keyword of DOT; as a name, write "{self.next.text}"')
        return self.text("a name")

    def graph(self) -> Graph:
        self.strict = self.word() == "strict" and self.skip("word")
        kind, start = self.word(), self.next.at
        if kind in _NOT_DAGS:
            advice = f"begin with `digraph` or `dag`, and {DIRECT_IT}"
            raise self.draft.error(start, f"`{self.next.text}` begins {_NOT_DAGS[kind]}", advice)
        if kind not in ("digraph", "dag"):
            raise self.unexpected("`digraph` or `dag`", "a graph file reads: digraph { a -> b }")
        self.dagitty = kind == "dag"
        self.take()
        if self.next.kind != "{":
            self.text("`{`")
        self.body()
        self.skip(";")
        if self.next.kind != "end":
            raise self.unexpected("the end of the file", "a file holds one graph, within one pair of braces")
        for cluster, at in self.clusters.items():
            if cluster in self.open[0].nodes:
                advice = "an edge cannot end at a cluster: draw one to each of its nodes, as in `a -> {b c}`"
                raise self.draft.error(at, f"`{cluster}` is both a cluster and a node", advice)
        graph = self.draft.finish(start)
        return self.labelled(graph, start) if all(map(str.isdecimal, graph.nodes)) else graph

    def labelled(self, graph: Graph, at: int) -> Graph:
        """Return the graph with its nodes named by their labels, as programs that number nodes write them."""
        names = Draft(self.draft.file, self.draft.text)
        return graph.renamed(
            {node: names.new_node(self.labels.get(node, node), {}, at) for node in graph.nodes}
        )

    def body(self) -> None:
        self.expect("{")
        while not self.skip("}"):
            if self.next.kind == "end":
                raise self.unexpected("`}`", "the file may have been cut short")
            if not self.skip(";"):
                self.statement()

    def statement(self) -> None:
        at, word, scope = self.next.at, self.word(), self.open[-1]
        if word in ("node", "edge", "graph") and not self.dagitty:
            keyword = self.take().text
            if self.next.kind != "[":
                raise self.unexpected(f"`[` after `{keyword}`", f'as a name, write "{keyword}"')
            attributes = self.attributes()
            if word == "graph":
                self.refuse_misplaced(attributes, at)
            elif attributes:
                attributes.pop("key", None)
                (scope.node_defaults if word == "node" else scope.edge_defaults).update(attributes)
                self.defaults_set = True
        elif self.at_subgraph():
            self.chain(self.subgraph(), at)
        else:
            name = self.name()
            if self.skip("="):
                self.refuse_misplaced({name: self.text("a value")}, at)
            elif word == "graph" and self.next.kind == "[":
                self.refuse_misplaced(self.attributes(), at)
            else:
                self.chain(self.node_list(name, at), at)

    def refuse_misplaced(self, attributes: dict[str, str], at: int) -> None:
        for key in attributes:
            if key.lower() in _MISPLACED:
                kind = "edge" if key.lower() in DIRECTION_KEYS else "node"
                advice = f"put it on each {kind}, or write `{kind} [{key}=…]` before them"
                raise self.draft.error(at, f"`{key}` has no effect on a graph or subgraph", advice)

    def chain(self, first: list[str] | _Scope, at: int) -> None:
        """Read nodes or subgraphs, perhaps joined by arrows, and then their attributes."""
        ends, arrows = [first], []
        while self.next.kind == "arrow":
            arrows.append(self.take())
            start = self.next.at
            ends.append(self.subgraph() if self.at_subgraph() else self.node_list(self.name(), start))
        attributes = self.attributes()
        if arrows:
            if self.dagitty and any(isinstance(end, list) and len(end) > 1 for end in ends):
                advice = "part statements with `;`, and group nodes as in `a -> {b c}`"
                raise self.draft.error(at, "a comma beside an edge can be read in two ways", advice)
            if self.defaults_set:
                attributes = {**self.open[-1].edge_defaults, **attributes}
            members = (end.nodes if isinstance(end, _Scope) else end for end in ends)
            for arrow, (lefts, rights) in zip(arrows, pairwise(members), strict=True):
                self.join(lefts, arrow, rights, attributes)
        elif isinstance(first, _Scope):
            self.refuse_misplaced(attributes, at)
        else:
            for name in first:
                self.draft.describe(name, attributes, at)
                if (label := attributes.get("label") or attributes.get("name")) and label != "\\N":
                    self.labels[name] = label

    def join(
        self, lefts: Iterable[str], written: Token, rights: Iterable[str], attributes: dict[str, str]
    ) -> None:
        arrow = self.draft.arrow(attributes, written.at) if attributes else "->"
        if self.dagitty or written.text != "->":
            if arrow != "->" and not arrow == written.text == "<->":
                message = f"this edge is written `{written.text}`, but its attributes give it a direction too"
                raise self.draft.error(written.at, message, "let the arrow alone give the direction")
            arrow = written.text
        key = "" if self.strict else attributes.get("key")
        for left, right in product(lefts, rights):
            if key is not None and self.merged.setdefault((left, right, key), arrow) != arrow:
                message = f"Graphviz would merge the two different edges from `{left}` to `{right}`"
                advice = f"remove {'`strict`' if self.strict else 'their `key`'}, or one of the edges"
                raise self.draft.error(written.at, message, advice)
            self.draft.edge(left, arrow, right, written.at)

    def node_list(self, name: str, at: int) -> list[str]:
        names, scope = [], self.open[-1]
        while True:
            names.append(self.draft.node(name, at, scope.node_defaults if self.defaults_set else None))
            scope.nodes[names[-1]] = None
            for _ in range(2):
                if not self.dagitty and self.skip(":"):
                    self.text("a port")
            if not self.skip(","):
                return names
            at, name = self.next.at, self.name()

    def at_subgraph(self) -> bool:
        return self.next.kind == "{" or (self.word() == "subgraph" and not self.dagitty)

    def subgraph(self) -> _Scope:
        at, outer = self.next.at, self.open[-1]
        if len(self.open) > limits.NESTING:
            raise self.draft.too_deep(at)
        scope = _Scope(outer.node_defaults.new_child(), outer.edge_defaults.new_child())
        if self.skip("word") and self.next.kind != "{":
            name = self.name()
            scope = outer.subgraphs.setdefault(name, scope)
            if name.startswith("cluster"):
                self.clusters[name] = at
        self.open.append(scope)
        self.body()
        self.open.pop()
        outer.nodes.update(scope.nodes)
        return scope

    def attributes(self) -> dict[str, str]:
        """Read attributes, and return those that bear on the graph's meaning: no colour or position."""
        attributes = {}
        while self.skip("["):
            while not self.skip("]"):
                at, key = self.next.at, self.text("an attribute or `]`")
                key = _DAGITTY_LETTERS.get(key, key) if self.dagitty else key
                if self.skip("="):
                    value = self.text("a value")
                elif key.lower() in _FLAGS:
                    value = "true"
                else:
                    raise self.draft.error(at, f"`{key}` is not a known mark", suggest(key, _FLAGS, "marks"))
                if key.lower() in MEANINGFUL_KEYS or key in ("label", "name"):
                    attributes[key] = value
                self.skip(",", ";")
        return attributes
