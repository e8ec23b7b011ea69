"""The causal graph on a page."""

from xml.etree import ElementTree as xml

from tndpq.auditing.estimates import TABULATED
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail
from tndpq.kernel.context import Names
from tndpq.kernel.graph import Graph
from tndpq.numerals import amount
from tndpq.report.drawing import draw, roles_of
from tndpq.report.html.content import Figure, PageTable
from tndpq.text import listing

_DRAWN_NODES = 60
_DRAWN_EDGES = 200


def graph_figure(
    graph: Graph, protected: Names, target: str, given: Names = (), trail: Trail | None = None
) -> Figure:
    said = (
        f"The thick line is the open path from {trail.nodes[0]}." if trail else "An arrow is a direct cause."
    )
    if (picture := _drawing(graph, protected, target, given, trail)) is None:
        said = "It is too large to read on a page; tndpq graph draw makes a file of it."
    roles = roles_of(graph, protected, target, given)
    columns = ["Variable", "Role", "Direct causes"]
    if graph.confounded:
        columns.append("Shares a hidden cause with")
    rows = []
    for node in list(graph.nodes)[:TABULATED]:
        cells = ", ".join(roles[node]), listing(graph.parents[node]), listing(graph.spouses[node])
        rows.append([node, *(cell or "–" for cell in cells)][: len(columns)])
    cut = f"The table lists {len(rows)} of the {amount(len(graph.nodes))} variables."
    table = PageTable(columns, rows, len(columns))
    return Figure("The causal graph", said, table, picture, cut if len(rows) < len(graph.nodes) else "")


def _drawing(
    graph: Graph, protected: Names, target: str, given: Names, trail: Trail | None
) -> xml.Element | None:
    if len(graph.nodes) > _DRAWN_NODES or len(graph.edges) + len(graph.confounded) > _DRAWN_EDGES:
        return None
    try:
        drawn = draw(graph, protected=protected, target=target, given=given, open_path=trail)
    except TndpqError as problem:
        if problem.code != "limit":
            raise
        return None
    return xml.fromstring(drawn)
