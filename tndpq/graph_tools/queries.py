"""Questions about two variables of a graph: which paths join them, and what would block those."""

import unicodedata
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any

from tndpq import limits
from tndpq.audit.options import name_list
from tndpq.errors import TndpqError
from tndpq.graphs.paths import MarkedPath, PathListing, Trail, list_paths
from tndpq.graphs.separators import Separators, smallest_separators, unblockable_path
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Path
from tndpq.progress import working
from tndpq.syntax import printer
from tndpq.text import suggest

_DESCENT_SHOWN = 4


@dataclass(frozen=True)
class Question:
    """Two variables, and those known by an `atomic` or a `compound` value."""

    source: str
    target: str
    atomic: frozenset[str]
    compound: frozenset[str]

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source, "target": self.target, "given": sorted(self.atomic | self.compound)}


@dataclass(frozen=True)
class LabelledPath:
    marked: MarkedPath
    label: Cause | Path
    opened_by: dict[str, str]
    """For each open collider, the given variable that opens it: itself, or a descendant."""

    def to_dict(self) -> dict[str, Any]:
        marked = self.marked
        return {
            "nodes": list(marked.trail.nodes),
            "arrows": list(marked.trail.arrows),
            "label": printer.judgment(self.label),
            "open": marked.is_open,
            "blocked_by": {"given": list(marked.given_blockers), "colliders": list(marked.collider_blockers)},
            "opened_by": self.opened_by,
        }


@dataclass(frozen=True)
class PathsAnswer:
    question: Question
    separated: bool
    """The kernel's verdict, which never reads the list."""
    listing: PathListing
    paths: tuple[LabelledPath, ...]

    def to_dict(self) -> dict[str, Any]:
        paths = [path.to_dict() for path in self.paths]
        return self.question.to_dict() | {
            "separated": self.separated,
            "paths": paths,
            "capped": self.listing.capped,
        }


@dataclass(frozen=True)
class SeparatorsAnswer:
    question: Question
    found: Separators
    obstacle: Trail | None
    """Where no set exists, a path that shows why."""

    def to_dict(self) -> dict[str, Any]:
        sets, obstacle = self.found.sets, self.obstacle
        return self.question.to_dict() | {
            "exists": bool(sets),
            "size": len(sets[0]) if sets else None,
            "separators": [list(members) for members in sets],
            "capped": self.found.capped,
            "obstacle": obstacle and {"nodes": list(obstacle.nodes), "arrows": list(obstacle.arrows)},
        }


def nodes_named(graph: Graph, names: Iterable[str]) -> list[str]:
    """These names as the graph has them. One that it lacks would be independent of everything."""
    nodes = [unicodedata.normalize("NFC", name) for name in names]
    for node in nodes:
        if node not in graph.nodes:
            raise TndpqError(
                "wrong-graph", f"the graph has no node `{node}`", suggest(node, graph.nodes, "nodes")
            )
    return nodes


def nodes_listed(graph: Graph, flags: Iterable[str]) -> list[str]:
    """The nodes in flags such as `X,Y`. A name with a comma in it is quoted, or takes a flag of its own."""
    names: list[str] = []
    for text in flags:
        whole = unicodedata.normalize("NFC", text) in graph.nodes
        names += [text] if whole else name_list(text)
    return nodes_named(graph, names)


def ask(
    graph: Graph, source: str, target: str, atomic: Iterable[str] = (), compound: Iterable[str] = ()
) -> Question:
    source, target = nodes_named(graph, (source, target))
    single = frozenset(nodes_named(graph, atomic))
    question = Question(source, target, single, frozenset(nodes_named(graph, compound)) - single)
    if source == target:
        raise TndpqError("usage", f"`{source}` is both ends of the path", "name two different variables")
    for end in (source, target):
        if end in question.atomic | question.compound:
            raise TndpqError(
                "usage",
                f"`{end}` is an end of the path, so it cannot be given",
                "leave it out of those given",
            )
    return question


@working("Finding paths")
def find_paths(graph: Graph, question: Question, limit: int = 20) -> PathsAnswer:
    source, target, atomic, compound = question.source, question.target, question.atomic, question.compound
    listing = list_paths(graph, source, target, atomic, compound, limit)
    labeller = _Labeller(graph, atomic | compound)
    separated = graph.separated({source}, {target}, atomic, compound)
    return PathsAnswer(question, separated, listing, tuple(map(labeller.label, listing.paths)))


@working("Finding separators")
def find_separators(graph: Graph, question: Question, limit: int = 10) -> SeparatorsAnswer:
    source, target, atomic, compound = question.source, question.target, question.atomic, question.compound
    found = smallest_separators(graph, {source}, {target}, atomic, compound, limit=limit)
    obstacle = None if found.sets else unblockable_path(graph, source, target, atomic, compound)
    return SeparatorsAnswer(question, found, obstacle)


class _Labeller:
    """Gives each collider one line of descent, as the rule `collider` does, so the label can be derived."""

    def __init__(self, graph: Graph, known: Set[str]) -> None:
        self.graph, self.steps_left = graph, limits.GRAPH_STEPS
        queue = sorted(known)
        self.towards_known: dict[str, str | None] = dict.fromkeys(queue)
        for node in queue:
            for parent in graph.parents[node]:
                if parent not in self.towards_known:
                    self.towards_known[parent] = node
                    queue.append(parent)

    def descent(self, collider: str) -> list[str]:
        """Down to the nearest given variable, or else a few steps."""
        line = [collider]
        if collider in self.towards_known:
            while (child := self.towards_known[line[-1]]) is not None:
                line.append(child)
        else:
            while (children := self.graph.children[line[-1]]) and len(line) < _DESCENT_SHOWN:
                line.append(children[0])
        self.steps_left -= len(line)
        if self.steps_left < 0:
            message = f"the labels of these paths name more nodes than the limit of {limits.GRAPH_STEPS:,}"
            raise TndpqError("limit", message, "ask for fewer paths")
        return line

    def label(self, marked: MarkedPath) -> LabelledPath:
        trail = marked.trail
        if trail.arrows in (("->",), ("<-",)):
            cause, effect = trail.nodes if trail.arrows == ("->",) else trail.nodes[::-1]
            return LabelledPath(marked, Cause(cause, effect), {})
        lines = {node: self.descent(node) for node, collider in trail.inner() if collider}
        label = Path(
            (trail.nodes[0], trail.nodes[-1]),
            frozenset(trail.nodes[1:-1]).difference(lines),
            frozenset((node, frozenset(line)) for node, line in lines.items()),
        )
        return LabelledPath(
            marked, label, {node: line[-1] for node, line in lines.items() if node in self.towards_known}
        )
