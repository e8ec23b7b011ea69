"""The plain lists that Tetrad and bnlearn print."""

import re

from tndpq.graphs.formats.draft import DIRECT_IT, Draft
from tndpq.kernel.graph import Graph

_LINE = re.compile(r"(?m)^[ \t]*+(\S[^\n]*+)")
_TETRAD_EDGE = re.compile(
    r"(?:\d++\.\s*+)?(.+?)\s+([<o-]-[>o-])\s+(\S.*?)((?:\s+(?:dd|nl|pd|pl))*)\s*(?:\[.*)?"
)
_TETRAD_ARROWS = {"-->": "->", "<--": "<-", "<->": "<->"}
_FAMILY = re.compile(r"\s*+\[([^][|:]++)(?:\|([^][|]++))?\]")
MODEL_STRING = r'(?:\[1\] ")?'
"""What R prints before a string."""


def read_tetrad(draft: Draft) -> Graph:
    part, nodes = "", dict[str, str]()
    for line in _LINE.finditer(draft.text):
        text, at = line[1].strip(), line.start(1)
        edge = _TETRAD_EDGE.fullmatch(text) if len(text) < 1000 else None
        if text.endswith(":") and not edge:
            part = text
        elif part == "Graph Nodes:":
            for written in filter(None, map(str.strip, text.split(";" if ";" in text else ","))):
                hidden = written.startswith("(") and written.endswith(")")
                name = written[1:-1] if hidden else written
                nodes[name] = nodes[written] = draft.new_node(name, {"latent": str(hidden)}, at)
        elif part == "Graph Edges:" or edge:
            if not edge:
                raise draft.error(at, "this is not understood as an edge", "Tetrad writes `1. a --> b`")
            left, arrow, right, marks = edge.groups()
            if arrow not in _TETRAD_ARROWS:
                raise draft.error(at, f"`{arrow}` does not say which way the edge points", DIRECT_IT)
            if marks:
                message = (
                    "these marks belong to a partial ancestral graph, whose arrows may hide common causes"
                )
                raise draft.error(at, message, DIRECT_IT)
            for name in (left, right):
                if name not in nodes:
                    raise draft.error(at, f"`{name}` is not among the nodes", "list it under `Graph Nodes:`")
            draft.edge(nodes[left], _TETRAD_ARROWS[arrow], nodes[right], at)
    return draft.finish(0)


def read_bnlearn(draft: Draft) -> Graph:
    """A model string: `[a][b][c|a:b]`."""
    opening = re.match(r"\s*+" + MODEL_STRING, draft.text)
    at, families = opening.end() if opening else 0, dict[str, tuple[list[str], int]]()
    while family := _FAMILY.match(draft.text, at):
        parents = [name.strip() for name in family[2].split(":")] if family[2] else []
        families[draft.new_node(family[1].strip(), {}, family.start(1))] = parents, family.start(1)
        at = family.end()
    if draft.text[at:].strip() not in ("", '"'):
        raise draft.error(at, "this is not understood as bnlearn's model string", "it reads [a][b][c|a:b]")
    for child, (parents, at) in families.items():
        for parent in parents:
            if (name := draft.node(parent, at)) not in families:
                raise draft.error(at, f"`{name}` has no brackets of its own", f"add [{name}]")
            draft.edge(name, "->", child, at)
    return draft.finish(0)


def refuse_bif(draft: Draft) -> Graph:
    advice = "save its structure as DOT or GML, or from Python pass pgmpy's network itself"
    raise draft.error(None, f"`{draft.file}` is a Bayesian network in BIF, which is not read", advice)
