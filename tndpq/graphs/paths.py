"""Paths between two variables. They explain a verdict; `Graph.separated` gives it."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from tndpq import limits
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.prose import Prose
from tndpq.text import listing

_Step = tuple[str, str]
"""An arrow and the node that it leads to."""
_State = tuple[str, bool]
"""A node, and whether the edge that reached it points at it."""
_Passes = Callable[[str, bool], bool]
"""Whether a path may go through a node, as a collider or not."""
_Tree = dict[_State, tuple[int, _State, str]]
"""For each state reached: its distance, the state before it, and the arrow between them."""
_REVERSED = {"->": "<-", "<-": "->", "<->": "<->"}


@dataclass(frozen=True)
class Trail:
    """A path that repeats no node. `arrows[i]` stands between `nodes[i]` and `nodes[i + 1]`."""

    nodes: tuple[str, ...]
    arrows: tuple[str, ...]

    def text(self, name: Callable[[str], str] = str) -> Prose:
        """Return it with arrows, or for a report in words: `from a through b to c`."""
        steps = (f" {arrow} {name(node)}" for arrow, node in zip(self.arrows, self.nodes[1:], strict=True))
        through = f" through {listing(self.nodes[1:-1])}" if self.nodes[2:] else ""
        return Prose(
            name(self.nodes[0]) + "".join(steps), f"from {self.nodes[0]}{through} to {self.nodes[-1]}"
        )

    def inner(self) -> Iterator[tuple[str, bool]]:
        """Yield each node between the ends, and whether it is a collider."""
        for before, node, after in zip(self.arrows, self.nodes[1:], self.arrows[1:], strict=False):
            yield node, before != "<-" and after != "->"


@dataclass(frozen=True)
class Blockers:
    """What blocks a path: non-colliders that are given, and colliders that nothing opens."""

    given: tuple[str, ...]
    colliders: tuple[str, ...]


@dataclass(frozen=True)
class MarkedPath:
    trail: Trail
    blocked_by: Blockers

    @property
    def is_open(self) -> bool:
        return not (self.blocked_by.given or self.blocked_by.colliders)


@dataclass(frozen=True)
class PathListing:
    """Open paths, then blocked ones, each shortest first."""

    paths: tuple[MarkedPath, ...]
    capped: bool
    """There are more paths, or there may be if the search `gave_up`."""
    gave_up: bool = False


class _OutOfSteps(Exception):
    pass


def open_path(
    graph: Graph, source: str, target: str, atomic: Set[str], compound: Set[str] = frozenset()
) -> Trail | None:
    """Return a shortest open path, in linear time.

    Only an `atomic` value blocks, and either kind opens a collider.
    """
    if source == target:
        return Trail((source,), ())
    steps, _ = _shortest(graph, _opening(graph, atomic, compound), (source, False), target, {source})
    return None if steps is None else _trail(source, steps)


def list_paths(
    graph: Graph,
    source: str,
    target: str,
    atomic: Set[str],
    limit: int = 20,
    compound: Set[str] = frozenset(),
) -> PathListing:
    """Return at most `limit` paths. If any path is open, the first is."""
    passes = _opening(graph, atomic, compound)
    paths: dict[Trail, MarkedPath] = {}
    try:
        for rule in (passes, lambda node, collider: True):
            for trail in _all_paths(graph, rule, source, target):
                if trail not in paths and len(paths) >= limit:
                    return PathListing(tuple(paths.values()), capped=True)
                given = (node for node, collider in trail.inner() if not collider and not passes(node, False))
                closed = (node for node, collider in trail.inner() if collider and not passes(node, True))
                paths[trail] = MarkedPath(trail, Blockers(tuple(given), tuple(closed)))
    except _OutOfSteps:
        return PathListing(tuple(paths.values()), capped=True, gave_up=True)
    return PathListing(tuple(paths.values()), capped=False)


def _opening(graph: Graph, atomic: Set[str], compound: Set[str]) -> _Passes:
    opened = reachable(graph.parents, (*atomic, *compound))
    return lambda node, collider: node in opened if collider else node not in atomic


def _trail(source: str, steps: list[_Step]) -> Trail:
    return Trail((source, *(node for _, node in steps)), tuple(arrow for arrow, _ in steps))


def _moves(graph: Graph, passes: _Passes, state: _State, origin: str) -> Iterator[_Step]:
    node, pointed_at = state
    for arrow, links in (("->", graph.children), ("<-", graph.parents), ("<->", graph.spouses)):
        if node == origin or passes(node, pointed_at and arrow != "->"):
            for other in links[node]:
                yield arrow, other


def _spread(
    graph: Graph, passes: _Passes, start: _State, goal: str | None, avoided: Set[str], origin: str
) -> _Tree:
    """Breadth-first search from `start`, until it meets `goal`. The path began at `origin`."""
    tree: _Tree = {start: (0, start, "")}
    queue = [start]
    for state in queue:
        distance = tree[state][0] + 1
        for arrow, node in _moves(graph, passes, state, origin):
            reached = (node, arrow != "<-")
            if reached not in tree and node not in avoided:
                tree[reached] = (distance, state, arrow)
                if node == goal:
                    return tree
                queue.append(reached)
    return tree


def _shortest(
    graph: Graph, passes: _Passes, start: _State, target: str, avoided: Set[str], origin: str | None = None
) -> tuple[list[_Step] | None, int]:
    """Return the steps of a shortest walk, and how many states were visited in finding it.

    It repeats no node: cutting a loop out of an open walk leaves it open, because a node that the cut turns
    into a collider is an ancestor of a collider in the loop.
    """
    tree = _spread(graph, passes, start, target, avoided, start[0] if origin is None else origin)
    state = next(reversed(tree))
    if state[0] != target:
        return None, len(tree)
    steps = []
    while state != start:
        _, before, arrow = tree[state]
        steps.append((arrow, state[0]))
        state = before
    return steps[::-1], len(tree)


def _all_paths(graph: Graph, passes: _Passes, source: str, target: str) -> Iterator[Trail]:
    """Yen's k shortest paths. A turning off a known path is explored only once it could be the next."""
    home = _spread(graph, passes, (target, False), None, {source, target}, target)

    def way_home(arrow: str, node: str) -> _State | None:
        ways = [
            (node, pointed_at)
            for pointed_at in (False, True)
            if (node, pointed_at) in home and (node == target or passes(node, pointed_at and arrow != "<-"))
        ]
        return min(ways, key=lambda way: home[way][0], default=None)

    def finish(steps: list[_Step]) -> tuple[list[_Step] | None, int]:
        """Return the shortest path that begins with these steps, and the effort spent."""
        used = {source, *(node for _, node in steps)}
        state, rest = way_home(*steps[-1]), []
        while state and state[0] != target:
            _, state, arrow = home[state]
            rest.append((_REVERSED[arrow], state[0]))
        effort = len(used) + len(rest)
        if len(used.union(node for _, node in rest)) == effort:
            return steps + rest, effort
        arrow, node = steps[-1]
        detour, visited = _shortest(graph, passes, (node, arrow != "<-"), target, used, source)
        return None if detour is None else steps + detour, effort + visited

    # Each entry: a least length, whether it is only a bound, a tie-break, a path, where it turns, and how.
    waiting: list[tuple[int, bool, int, list[_Step], int, _Step]] = []
    ticket = count()

    def add_turnings(path: list[_Step], first: int, last: int) -> int:
        place = {source: -1} | {node: index for index, (_, node) in enumerate(path)}
        effort = 0
        for index in range(first, last):
            state = (path[index - 1][1], path[index - 1][0] != "<-") if index else (source, False)
            for step in _moves(graph, passes, state, source):
                effort += 1
                fresh = place.get(step[1], index) >= index and [step] != path[index : index + 1]
                if fresh and (way := way_home(*step)):
                    heappush(waiting, (index + 1 + home[way][0], True, next(ticket), path, index, step))
        return effort

    add_turnings([], 0, 1)
    # Enough for the first path, and for a look around it, whatever the size of the graph.
    allowed = limits.SEARCH + 4 * (len(graph.edges) + len(graph.confounded))
    while waiting:
        _, unexplored, _, path, turn, step = heappop(waiting)
        if not unexplored:
            yield _trail(source, path)
            allowed -= add_turnings(path, turn + 1, len(path))
            continue
        if allowed < 0:
            raise _OutOfSteps
        whole, effort = finish([*path[:turn], step])
        allowed -= effort
        if whole:
            heappush(waiting, (len(whole), False, next(ticket), whole, turn, step))
