"""Graphs from files and from networkx. A dropped edge proves a false claim, so nothing is guessed."""

import re
from pathlib import Path
from typing import Any

from tndpq.errors import TndpqError
from tndpq.files import read_text
from tndpq.graphs.formats.dot import read_dagitty_body, read_dot
from tndpq.graphs.formats.draft import DIRECT_IT, Draft
from tndpq.graphs.formats.gml import read_gml
from tndpq.graphs.formats.graphml import read_graphml
from tndpq.graphs.formats.lists import MODEL_STRING, read_bnlearn, read_tetrad, refuse_bif
from tndpq.graphs.formats.tokens import BLANK
from tndpq.kernel.graph import Graph
from tndpq.progress import working

_READERS = {"dot": read_dot, "gml": read_gml, "graphml": read_graphml, "dagitty": read_dagitty_body}
_READERS |= {"tetrad": read_tetrad, "bnlearn": read_bnlearn, "bif": refuse_bif}
_NAME = r'(?:[^\s"{/#]++|"(?:[^"\\]|\\.)*+")'
_OPENINGS = {
    "dot": rf"(?i:(?:strict\b{BLANK})?(?:digraph|graph|p?dag|[mp]ag))\b{BLANK}{_NAME}?{BLANK}\{{",
    "gml": rf'(?:\w++\s*+(?:"[^"]*+"|[0-9.]++){BLANK})*+graph{BLANK}\[',
    "graphml": "<",
    "tetrad": "Graph Nodes:",
    "bnlearn": rf"{MODEL_STRING}\[",
    "bif": rf"network\s{BLANK}{_NAME}?{BLANK}\{{\s*+(?:\}}|property\b)",
}
_PROOF_GRAPH_LINE = r'(?m)^graph[ \t]+["\w]'
_BARE_EDGE = r'(?m)^[ \t]*+(?:[\w.]++|"[^"\n]*+")[ \t]*+(?:->|<-)'
_SUFFIXES = dict.fromkeys((".dot", ".gv", ".dagitty", ".dag"), "dot") | {".gml": "gml", ".graphml": "graphml"}


def is_graph_file(path: Path) -> bool:
    """Return whether this is a graph in another program's format, and not tndpq's own `graph` lines."""
    return _format(path, read_text(path)) is not None


@working("Reading the graph")
def read_graph(path: Path) -> Graph:
    draft = Draft(str(path), read_text(path))
    if (kind := _format(path, draft.text)) is None:
        advice = "a graph file reads: digraph { a -> b }"
        raise draft.error(
            0, f"`{path}` is not DOT, dagitty, GML, GraphML, or a list from Tetrad or bnlearn", advice
        )
    return _READERS[kind](draft)


def from_networkx(graph: Any) -> Graph:
    """Return the graph of a networkx DiGraph. Nodes may have `latent=True`, and edges `dir="both"`."""
    draft = Draft()
    if not all(hasattr(graph, part) for part in ("is_directed", "nodes", "edges", "graph")):
        message = f"a {type(graph).__name__} is not a graph"
        raise draft.error(None, message, "pass a file or a networkx DiGraph")
    if not graph.is_directed():
        raise draft.error(None, "the networkx graph is undirected", f"use a DiGraph, and {DIRECT_IT}")
    # networkx keeps the defaults of a DOT file, but forgets what they applied to.
    defaults = graph.graph.get("edge")
    if isinstance(defaults, dict) and draft.arrow(_as_text(defaults), None) != "->":
        raise draft.error(None, "the graph has a default direction for edges", "pass the DOT file itself")
    names = {node: draft.new_node(str(node), _as_text(data), None) for node, data in graph.nodes(data=True)}
    for node in getattr(graph, "latents", ()):  # pgmpy keeps them beside the nodes.
        draft.describe(names[node], {"latent": "true"}, None)
    for tail, head, data in graph.edges(data=True):
        try:
            arrow = draft.arrow(_as_text(data), None)
        except TndpqError as problem:
            diagnostic = problem.diagnostic
            raise draft.error(
                None, f"from `{tail}` to `{head}`: {diagnostic.message}", diagnostic.help
            ) from None
        draft.edge(names[tail], arrow, names[head], None)
    return draft.finish(None)


def _as_text(data: dict[object, object]) -> dict[str, str]:
    return {str(key): str(value) for key, value in data.items() if value is not None}


def _format(path: Path, text: str) -> str | None:
    """Return the format that the text looks like. The suffix only picks the reader of a damaged file."""
    for name, opening in _OPENINGS.items():
        if re.match(BLANK + opening, text):
            return name
    if re.search(_PROOF_GRAPH_LINE, text):
        return None
    bare = re.search(_BARE_EDGE, text) and "|~" not in text and text.count("{") == text.count("}")
    return "dagitty" if bare else _SUFFIXES.get(path.suffix.lower())
