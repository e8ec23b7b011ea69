"""The causal graph, and Condition 2 decided by reachability."""

from collections.abc import Collection, Iterable, Mapping, Set

from tndpq.kernel.edges import Edge


class CycleError(Exception):
    def __init__(self, cycle: list[str]) -> None:
        super().__init__(" -> ".join(cycle))
        self.cycle = cycle


class Graph:
    """All immediate causal relations. `confounded` pairs share an unnamed hidden cause."""

    def __init__(
        self,
        edges: Iterable[Edge] = (),
        confounded: Iterable[Edge] = (),
        nodes: Iterable[str] = (),
        latent: Iterable[str] = (),
    ) -> None:
        self.edges = dict.fromkeys(edges).keys()
        self.confounded = dict.fromkeys((min(pair), max(pair)) for pair in confounded).keys()
        self.latent = frozenset(latent)
        ends = (node for pair in (*self.edges, *self.confounded) for node in pair)
        self.nodes = dict.fromkeys((*nodes, *ends, *sorted(self.latent))).keys()
        self.parents: dict[str, list[str]] = {node: [] for node in self.nodes}
        self.children: dict[str, list[str]] = {node: [] for node in self.nodes}
        self.spouses: dict[str, list[str]] = {node: [] for node in self.nodes}
        for cause, effect in self.edges:
            self.parents[effect].append(cause)
            self.children[cause].append(effect)
        for one, other in self.confounded:
            self.spouses[one].append(other)
            self.spouses[other].append(one)
        self._refuse_cycles()

    def renamed(self, names: Mapping[str, str]) -> "Graph":
        def new(nodes: Iterable[str]) -> list[str]:
            return [names.get(node, node) for node in nodes]

        edges, confounded = ([(a, b) for a, b in map(new, pairs)] for pairs in (self.edges, self.confounded))
        return Graph(edges, confounded, new(self.nodes), new(self.latent))

    def with_edges(self, edges: Collection[Edge], latent: Iterable[str] = ()) -> "Graph":
        if not edges:
            return self
        return Graph([*self.edges, *edges], self.confounded, self.nodes, self.latent.union(latent))

    def _refuse_cycles(self) -> None:
        """Raise `CycleError`. `graphlib` takes five times as long, and each world has its own graph."""
        waiting = {node: len(parents) for node, parents in self.parents.items()}
        ready = [node for node, count in waiting.items() if not count]
        for node in ready:
            del waiting[node]
            for child in self.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)
        if waiting:
            walk: dict[str, int] = {}
            node = next(iter(waiting))
            while node not in walk:
                walk[node] = len(walk)
                node = next(parent for parent in self.parents[node] if parent in waiting)
            raise CycleError([node, *reversed(list(walk)[walk[node] :])])

    def separated(self, sources: Set[str], targets: Set[str], atomic: Set[str], compound: Set[str]) -> bool:
        """Return whether every path from a source to a target is blocked, in linear time.

        A ball runs along the edges and bounces back up from whatever is known, which is how a known
        descendant opens a collider. Only an `atomic` value stops it from passing through.
        """
        known = atomic | compound
        rising, falling = set(sources), set[str]()
        risen, fallen = set[str](), set[str]()  # nodes whose parents, or children, were visited
        while rising or falling:
            if not (targets.isdisjoint(rising) and targets.isdisjoint(falling)):
                return False
            up = ((rising - atomic) | (falling & known)) - risen
            down = (rising | falling) - atomic - fallen
            risen |= up
            fallen |= down
            rising = set().union(*map(self.parents.__getitem__, up))
            falling = set().union(*map(self.children.__getitem__, down), *map(self.spouses.__getitem__, up))
        return True
