"""Edges, and what they lead to. A `let` that reads a column is one too, so no graph is needed."""

from collections.abc import Iterable, Mapping

Edge = tuple[str, str]


def reachable(links: Mapping[str, Iterable[str]], starts: Iterable[str]) -> dict[str, str | None]:
    """Return these nodes and all that the links lead to, nearest first, each with the node that led to it."""
    before: dict[str, str | None] = dict.fromkeys(starts)
    queue = list(before)
    for node in queue:
        for other in links.get(node, ()):
            if other not in before:
                before[other] = node
                queue.append(other)
    return before
