"""The open path behind a refusal, and why it is open."""

from collections.abc import Container

from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.graph import Graph
from tndpq.kernel.reasons import Connected

MOST_NOTES = 4


def open_trail(graph: Graph, refusal: Connected) -> Trail:
    known = set(refusal.atomic), set(refusal.compound)
    trails = (open_path(graph, one, other, *known) for one in refusal.added for other in refusal.right)
    return next(trail for trail in trails if trail)


def why_open(trail: Trail, compound: Container[str]) -> list[str]:
    notes = []
    for node, collider in trail.inner():
        if collider:
            notes.append(f"the collider `{node}` is open, since it or a descendant is known")
        elif node in compound:
            notes.append(f"`{node}` blocks nothing, since its value is compound or may be `missing`")
    return notes
