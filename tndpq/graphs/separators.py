"""The smallest sets of observed variables that block every path, as minimum cuts.

Two sets are d-separated exactly when they are disconnected in the moral graph of the ancestors of
everything concerned, and a smallest separator lies among those ancestors.
"""

from collections import deque
from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass
from itertools import islice

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.surgery import operated

_START, _END = 0, 1
_UNBOUNDED = 1 << 60


@dataclass(frozen=True)
class Separators:
    """The smallest separating `sets`: `()` when no set separates, and `((),)` when the empty set does."""

    sets: tuple[tuple[str, ...], ...]
    capped: bool = False
    """There are more of this size, or the search for more reached its limit."""


def smallest_separators(
    graph: Graph,
    sources: Set[str],
    targets: Set[str],
    atomic: Set[str] = frozenset(),
    compound: Set[str] = frozenset(),
    *,
    allowed: Set[str] | None = None,
    limit: int = 10,
) -> Separators:
    """Return up to `limit` of the smallest sets to add to `atomic`, the nearest to the targets first.

    Members are observed, and in `allowed` if that is given. A `compound` variable may be one: that means
    giving it a single value.
    """
    ancestors = reachable(graph.parents, sorted({*sources, *targets, *atomic, *compound}))
    taken = sources | targets | atomic
    observed = (node for node in ancestors if node not in taken and node not in graph.latent)
    candidates = [node for node in observed if allowed is None or node in allowed]
    if not graph.separated(sources, targets, atomic | set(candidates), compound):
        return Separators(())
    if graph.separated(sources, targets, atomic, compound):
        return Separators(((),))
    network = _Network(graph, ancestors, sorted(targets), sorted(sources), atomic, candidates)
    cuts: list[tuple[str, ...]] = []
    try:
        for cut in islice(network.minimum_cuts(), limit + 1):
            cuts.append(cut)
    except TndpqError:
        if not cuts:
            raise
        return Separators(tuple(cuts), capped=True)
    return Separators(tuple(cuts[:limit]), capped=len(cuts) > limit)


def adjustment_sets(
    graph: Graph,
    causes: Set[str],
    effects: Set[str],
    atomic: Set[str] = frozenset(),
    compound: Set[str] = frozenset(),
    *,
    controls: Set[str] | None = None,
    limit: int = 10,
) -> Separators:
    """Return the smallest sets that meet the adjustment criterion of Shpitser, VanderWeele and Robins.

    Beside known variables, which the causes must not affect, only what they do not affect is used. With
    `controls` that they do not affect, it is Pearl's condition for exchanging `do`, whatever is known.
    """
    if controls is None:
        after = operated(graph, causes)
        affected = reachable(after.children, causes).keys() - causes
        on_the_way = affected & reachable(after.parents, effects).keys()
        forbidden = affected if atomic or compound else reachable(graph.children, on_the_way).keys()
        if not forbidden.isdisjoint({*atomic, *compound}):
            return Separators(())
        controls = graph.nodes - forbidden
    # A path that leaves a cause by a cut edge carries the effect, or meets a collider that stays closed.
    cut = back_doors(graph, causes, controls)
    return smallest_separators(cut, causes, effects, atomic, compound, allowed=controls, limit=limit)


def back_doors(graph: Graph, causes: Set[str], spared: Set[str]) -> Graph:
    """Return the graph without the edges that leave these nodes, but for those into the `spared`."""
    edges = (edge for edge in graph.edges if edge[0] not in causes or edge[1] in spared)
    return Graph(edges, graph.confounded, graph.nodes, graph.latent)


def unblockable_path(
    graph: Graph, source: str, target: str, atomic: Set[str] = frozenset(), compound: Set[str] = frozenset()
) -> Trail | None:
    """Return a path that stays open when every ancestor that could be given is, so no set separates."""
    ancestors = reachable(graph.parents, {source, target, *atomic, *compound}).keys()
    return open_path(graph, source, target, atomic | (ancestors - graph.latent - {source, target}), compound)


class _Network:
    """The moral graph as a flow network, in which a candidate is an arc of capacity 1.

    A hub stands for each clique: a set of nodes joined by `<->`, with their parents. That keeps the
    network linear in the size of the graph. Arc `n ^ 1` is the reverse of arc `n`.
    """

    def __init__(
        self,
        graph: Graph,
        ancestors: Collection[str],
        starts: list[str],
        ends: list[str],
        removed: Set[str],
        candidates: list[str],
    ) -> None:
        self.arcs: list[list[int]] = [[], []]
        self.head: list[int] = []
        self.room: list[int] = []
        self.steps_left = limits.GRAPH_STEPS
        self.candidate_at: dict[int, str] = {}
        """Each candidate by its entrance. Its exit is the next point."""
        doors = dict.fromkeys(starts, (_START, _START)) | dict.fromkeys(ends, (_END, _END))
        for node in candidates:
            doors[node] = (self._point(), self._point())
            self._arc(*doors[node], 1)
            self.candidate_at[doors[node][0]] = node
        for node in ancestors:
            if node not in doors and node not in removed:
                doors[node] = (self._point(),) * 2
        spouses = {node: [one for one in graph.spouses[node] if one in ancestors] for node in ancestors}
        placed: set[str] = set()
        for node in ancestors:
            if node not in placed:
                district, hub = reachable(spouses, [node]), self._point()
                placed.update(district)
                family = (one for child in district for one in (child, *graph.parents[child]))
                for member in dict.fromkeys(family):
                    if member in doors:
                        self._arc(hub, doors[member][0], _UNBOUNDED)
                        self._arc(doors[member][1], hub, _UNBOUNDED)

    def _point(self) -> int:
        self.arcs.append([])
        return len(self.arcs) - 1

    def _arc(self, tail: int, head: int, capacity: int) -> None:
        self.arcs[tail].append(len(self.head))
        self.arcs[head].append(len(self.head) + 1)
        self.head += (head, tail)
        self.room += (capacity, 0)

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            message = f"the search for a separating set passed the limit of {limits.GRAPH_STEPS:,} steps"
            raise TndpqError("limit", message, "use a smaller graph")

    def _push_flow(self) -> bool:
        """One depth-first pass that sends a unit along every path that it finds."""
        self._spend(len(self.head) // 2)
        untried = [iter(arcs) for arcs in self.arcs]
        seen, path, point, pushed = {_START}, list[int](), _START, False
        retry: dict[int, int] = {}
        while True:
            if point == _END:
                self._spend(len(path))
                for arc in path:
                    self.room[arc] -= 1
                    self.room[arc ^ 1] += 1
                    seen.remove(self.head[arc])
                    retry[self.head[arc ^ 1]] = arc
                path, point, pushed = [], _START, True
            following = retry.pop(point) if point in retry else next(untried[point], None)
            if following is None:
                if not path:
                    return pushed
                point = self.head[path.pop() ^ 1]
            elif self.room[following] and self.head[following] not in seen:
                path.append(following)
                point = self.head[following]
                seen.add(point)

    def _beyond(self, point: int, known: Set[int], backwards: bool = False) -> set[int]:
        """Return the points outside `known` that more flow could reach from this one, or come from."""
        reached, queue = {point}, [point]
        for current in queue:
            self._spend(len(self.arcs[current]))
            for arc in self.arcs[current]:
                other = self.head[arc]
                if self.room[arc ^ backwards] and other not in reached and other not in known:
                    reached.add(other)
                    queue.append(other)
        return reached

    def minimum_cuts(self) -> Iterator[tuple[str, ...]]:
        """Yield each minimum cut once. Later ones are split by the first of its members that they lack."""
        while self._push_flow():
            pass
        # Each entry: the points on the near side of a cut, and those that must stay on the far side.
        waiting = deque([(self._beyond(_START, set()), self._beyond(_END, set(), backwards=True))])
        yield self._names(waiting[0][0])
        while waiting:
            near, far = waiting.popleft()
            cut = self._cut(near)
            for entrance in cut:
                if entrance + 1 not in far:
                    nearer = near | self._beyond(entrance + 1, near)
                    self._spend(len(self.candidate_at) + len(nearer))
                    yield self._names(nearer)
                    waiting.append((nearer, far))
                    if entrance != cut[-1]:
                        far = far | self._beyond(entrance + 1, far, backwards=True)

    def _cut(self, near: Set[int]) -> list[int]:
        return [entrance for entrance in self.candidate_at if entrance in near and entrance + 1 not in near]

    def _names(self, near: Set[int]) -> tuple[str, ...]:
        return tuple(sorted(self.candidate_at[entrance] for entrance in self._cut(near)))
