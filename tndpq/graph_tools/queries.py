"""Questions about two variables of a graph: which paths join them, and what would block those."""

import unicodedata
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace

from tndpq import limits
from tndpq.auditing.flags import name_list
from tndpq.checker.graph_sources import bound_graph
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Blockers, MarkedPath, Trail, list_paths
from tndpq.graphs.separators import smallest_separators, unblockable_path
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Cause, Path
from tndpq.progress import working
from tndpq.syntax import printer
from tndpq.syntax.statements import Line
from tndpq.text import suggest

_DESCENT_SHOWN = 4


@dataclass(frozen=True)
class Question:
    source: str
    target: str
    given: tuple[str, ...]
    selected: tuple[str, ...] = ()
    """A proof file's `where` conditions and weight, each a known child of what it reads."""


@dataclass(frozen=True)
class LabelledPath:
    trail: Trail = field(metadata=INLINE)
    judgment: Cause | Path = field(metadata=HIDDEN)
    label: str
    open: bool
    blocked_by: Blockers
    opened_by: dict[str, str]
    """For each open collider, the given variable that opens it: itself, or a descendant."""


@dataclass(frozen=True)
class PathsAnswer:
    question: Question = field(metadata=INLINE)
    separated: bool
    """The kernel's verdict, which never reads the list."""
    paths: tuple[LabelledPath, ...]
    capped: bool
    gave_up: bool = field(metadata=HIDDEN)


@dataclass(frozen=True)
class SeparatorsAnswer:
    question: Question = field(metadata=INLINE)
    exists: bool
    size: int | None
    separators: tuple[tuple[str, ...], ...]
    capped: bool
    obstacle: Trail | None
    """Where no set exists, a path that shows why."""


def nodes_named(graph: Graph, names: Iterable[str]) -> list[str]:
    """Return these names as the graph has them. One that it lacks would be independent of everything."""
    nodes = [unicodedata.normalize("NFC", name) for name in names]
    for node in nodes:
        if node not in graph.nodes:
            advice = suggest(node, graph.nodes, "nodes")
            raise TndpqError("wrong-graph", f"the graph has no node `{node}`", advice)
    return nodes


def nodes_listed(graph: Graph, flags: Iterable[str]) -> list[str]:
    """Return the nodes in flags such as `X,Y`. A name with a comma is quoted, or has its own flag."""
    names: list[str] = []
    for text in flags:
        whole = unicodedata.normalize("NFC", text) in graph.nodes
        names += [text] if whole else name_list(text)
    return nodes_named(graph, names)


def ask(graph: Graph, source: str, target: str, given: Iterable[str] = ()) -> Question:
    source, target = nodes_named(graph, (source, target))
    known = set(nodes_named(graph, given))
    if source == target:
        raise TndpqError("usage", f"`{source}` is both ends of the path", "name two different variables")
    for end in (source, target):
        if end in known:
            message = f"`{end}` is an end of the path, so it cannot be given"
            raise TndpqError("usage", message, "leave it out of those given")
    return Question(source, target, tuple(sorted(known)))


@working("Finding paths")
def find_paths(graph: Graph, question: Question, limit: int = 20, lines: Sequence[Line] = ()) -> PathsAnswer:
    """Return the paths in the graph that the rules would use under a proof file's `lines`."""
    graph, selected = bound_graph(graph, lines)
    question = replace(question, selected=selected)
    source, target, given = question.source, question.target, set(question.given)
    listing = list_paths(graph, source, target, given, limit, set(selected))
    paths = tuple(map(_Labeller(graph, {*given, *selected}).labelled, listing.paths))
    separated = graph.separated({source}, {target}, given, set(selected))
    return PathsAnswer(question, separated, paths, listing.capped, listing.gave_up)


@working("Finding separators")
def find_separators(
    graph: Graph, question: Question, limit: int = 10, lines: Sequence[Line] = ()
) -> SeparatorsAnswer:
    """Return the smallest separators in the graph that the rules would use under a proof file's `lines`."""
    graph, selected = bound_graph(graph, lines)
    question = replace(question, selected=selected)
    source, target, given = question.source, question.target, set(question.given)
    smallest = smallest_separators(graph, {source}, {target}, given, set(selected), limit=limit)
    return SeparatorsAnswer(
        question,
        exists=bool(smallest.sets),
        size=len(smallest.sets[0]) if smallest.sets else None,
        separators=smallest.sets,
        capped=smallest.capped,
        obstacle=None if smallest.sets else unblockable_path(graph, source, target, given, set(selected)),
    )


class _Labeller:
    """Gives each collider one line of descent, as the rule `collider` does, so the label can be derived."""

    def __init__(self, graph: Graph, known: Set[str]) -> None:
        self.graph, self.steps_left = graph, limits.GRAPH_STEPS
        self.towards_known = reachable(graph.parents, sorted(known))

    def descent(self, collider: str) -> list[str]:
        """Return the path down to the nearest given variable, or else its first few steps."""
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

    def labelled(self, marked: MarkedPath) -> LabelledPath:
        trail = marked.trail
        lines = {node: self.descent(node) for node, collider in trail.inner() if collider}
        label: Cause | Path
        if trail.arrows == ("->",):
            label = Cause(*trail.nodes)
        elif trail.arrows == ("<-",):
            label = Cause(*reversed(trail.nodes))
        else:
            via = frozenset(trail.nodes[1:-1]).difference(lines)
            colliders = frozenset((node, frozenset(line)) for node, line in lines.items())
            label = Path((trail.nodes[0], trail.nodes[-1]), via, colliders)
        openers = {node: line[-1] for node, line in lines.items() if node in self.towards_known}
        return LabelledPath(trail, label, printer.judgment(label), marked.is_open, marked.blocked_by, openers)
