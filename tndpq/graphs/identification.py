"""Identification: reducing a query with `do` to queries without, by the rules of the calculus.

The algorithm is Tian and Pearl's, with Shpitser and Pearl's step for an effect among some people. Both are
complete. Each of their steps is spelt out here as rules that the kernel has, so one `Derivation` gives both a
formula and a proof.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.projection import Hedge, Projection
from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.rules.interventions import Move as Rule
from tndpq.kernel.rules.interventions import obstacle_in
from tndpq.kernel.surgery import operated

Nodes = frozenset[str]


class Shape(NamedTuple):
    """The variables of a query, by their roles."""

    right: Nodes
    imposed: Nodes
    atomic: Nodes
    compound: Nodes = frozenset()

    @staticmethod
    def of(query: Sequent) -> "Shape":
        seen = query.context.observed
        parts = query.event, query.context.imposed, seen.atomic, seen.less(seen.atomic)
        return Shape(*(frozenset(part.variables) for part in parts))

    def in_order(self) -> Iterator[Names]:
        """Yield the variables of each role, as the rules take them."""
        return (tuple(sorted(names)) for names in self)

    def about(self, names: Set[str]) -> "Shape":
        return self._replace(right=frozenset(names))

    def without(self, names: Set[str]) -> "Shape":
        return Shape(self.right, self.imposed - names, self.atomic - names, self.compound - names)

    def seeing(self, names: Set[str]) -> "Shape":
        return self.without(names)._replace(atomic=self.atomic | names)

    def setting(self, names: Set[str]) -> "Shape":
        return self.without(names)._replace(imposed=self.imposed | names)


class Move(NamedTuple):
    """A step that keeps the number, and the `shape` of its premise."""

    rule: Rule
    shape: Shape


@dataclass(frozen=True, eq=False)
class Derivation:
    """How to answer a query of this `shape`: make the `moves`, and then apply the rule to the premises.

    A move may bring in a variable that the query lacks. Any value of it will do.
    """

    shape: Shape
    rule: Literal["observed", "same", "total", "product", "quotient"]
    premises: tuple["Derivation", ...] = ()
    moves: tuple[Move, ...] = ()


def _after(shape: Shape, moves: Sequence[Move], premise: Derivation) -> Derivation:
    return Derivation(shape, "same", (premise,), tuple(moves)) if moves else premise


class Identifier:
    """Identifies effects from the joint distribution of the `measured` nodes.

    With `factors`, that distribution is known only as each node's chances given those before it. They
    name the nodes that each one is given.
    """

    def __init__(
        self, graph: Graph, measured: Iterable[str], factors: dict[str, set[str]] | None = None
    ) -> None:
        self.projection, self._factors = Projection(graph, measured), factors
        self._world = lru_cache(maxsize=256)(lambda imposed, moving: operated(graph, set(imposed), moving))
        self._rank: dict[str, int] = {}
        self._chains: dict[tuple[Shape, tuple[str, ...], bool], Derivation] = {}

    def hedge(self, shape: Shape) -> Hedge | None:
        """Return why the graph does not fix this effect, or None if it does."""
        joint, _ = self._with_conditions_set(shape)
        return self.projection.hedge(joint.imposed, joint.right | joint.atomic)

    def derivation(self, shape: Shape) -> Derivation:
        """Return the derivation of an effect that has no `hedge`."""
        projection = self.projection
        relevant = projection.ancestors(Nodes().union(*shape), projection.nodes)
        if len(relevant) > limits.IDENTIFIED_NODES:
            message = f"{len(relevant):,} variables bear on this effect"
            message += f", and the limit for its formula is {limits.IDENTIFIED_NODES}"
            raise TndpqError("limit", message, "join variables, or mark those that you do not need latent")
        self._rank, self._chains = self._ranks(relevant, shape.imposed), {}
        if observed := self._observed(shape):
            return observed
        joint, moves = self._with_conditions_set(shape)
        free = projection.ancestors(joint.right | joint.atomic, projection.nodes - joint.imposed)
        return _after(shape, moves, self._conditional(joint, free))

    def _ranks(self, relevant: Nodes, causes: Nodes) -> dict[str, int]:
        """Return a causal order. What the causes do not affect comes first, so that sums are short."""
        parents, given = self.projection.parents, self._factors or {}
        before = {node: {*parents[node], *given.get(node, ())} for node in self.projection.nodes}
        order = TopologicalSorter(
            {node: sorted(before[node]) for node in sorted(reachable(before, relevant))}
        )
        effects = reachable(self.projection.graph.children, causes)
        nodes = sorted(order.static_order(), key=lambda node: node in effects and not given)
        return {node: place for place, node in enumerate(nodes)}

    def _ordered(self, nodes: Iterable[str]) -> list[str]:
        return sorted(nodes, key=self._rank.__getitem__)

    def _admits(self, rule: Rule, name: str, shape: Shape) -> bool:
        return not obstacle_in(self._world, rule, (name,), *shape.without({name}).in_order())

    def _with_conditions_set(self, shape: Shape) -> tuple[Shape, list[Move]]:
        """Set each observed variable for which that changes nothing."""
        moves = list[Move]()
        while name := next((n for n in sorted(shape.atomic) if self._admits("exchange", n, shape)), None):
            moves.append(Move("exchange", shape := shape.setting({name})))
        return shape, moves

    def _simplified(self, shape: Shape, needed: Nodes, exchanging: bool) -> tuple[Shape, list[Move]]:
        """Drop from the context what tells nothing of the `needed` variables."""
        moves, made = list[Move](), -1
        while made < len(moves):
            made = len(moves)
            for name in self._ordered(shape.imposed | shape.atomic):
                rule: Rule = "action" if name in shape.imposed else "weakening"
                if self._admits(rule, name, shape.about(needed)):
                    moves.append(Move(rule, shape := shape.without({name})))
                elif exchanging and rule == "action" and self._admits("exchange", name, shape):
                    moves.append(Move("exchange", shape := shape.seeing({name})))
        return shape, moves

    def _observed(self, shape: Shape) -> Derivation | None:
        """Return the derivation by single moves, if they leave no `do`."""
        simplest, moves = self._simplified(shape, shape.right, exchanging=True)
        if simplest.imposed:
            return None
        if self._factors is None:
            return _after(shape, moves, Derivation(simplest, "observed"))
        return _after(shape, moves, self._conditional(simplest, frozenset(self._rank), listed=True))

    def _conditional(self, shape: Shape, free: Nodes, listed: bool = False) -> Derivation:
        """Derive a query about the `free` variables, on which only they and what is set bear.

        If their factors are `listed`, the query is reduced to those.
        """
        last = max(map(self._rank.__getitem__, shape.right | shape.atomic))
        order = [node for node in self._ordered(free & self._rank.keys()) if self._rank[node] <= last]
        first = next(place for place, node in enumerate(order) if node not in shape.atomic)
        later, rest = shape.atomic.intersection(order[first:]), tuple(order[first:])
        outer = shape.without(later)
        joint = self._chain(outer.about(shape.right | later), rest, listed)
        if not later:
            return joint
        return Derivation(shape, "quotient", (joint, self._chain(outer.about(later), rest, listed)))

    def _chain(self, shape: Shape, rest: tuple[str, ...], listed: bool) -> Derivation:
        """Derive the query by the chain rule over the `rest`, all before which is in its context."""
        while rest[-1] not in shape.right:
            rest = rest[:-1]
        if (key := (shape, rest, listed)) not in self._chains:
            observed = None if listed else self._observed(shape)
            self._chains[key] = observed or self._first_factor_off(shape, rest, listed)
        return self._chains[key]

    def _first_factor_off(self, shape: Shape, rest: tuple[str, ...], listed: bool) -> Derivation:
        simpler, moves = self._simplified(shape, frozenset(rest), exchanging=False)
        if moves:
            return _after(shape, moves, self._chain(simpler, rest, listed))
        node = rest[0]
        first = shape.about({node})
        factor = Derivation(first, "observed") if listed else self._factor(first, node)
        if len(rest) == 1:
            return factor
        others = self._chain(shape.about(shape.right - {node}).seeing({node}), rest[1:], listed)
        return Derivation(shape, "product" if node in shape.right else "total", (factor, others))

    def _factor(self, shape: Shape, node: str) -> Derivation:
        """Derive a node's chances given those before it, which depend on its district alone."""
        if observed := self._observed(shape):
            return observed
        projection = self.projection
        district = projection.district(node, shape.atomic | {node})
        free, ancestors = projection.enclosing(district)  # No hedge, since the whole query has none.
        outside = Nodes(
            parent for member in free & self._rank.keys() for parent in projection.parents[member]
        )
        target = Shape(shape.right, outside - free, ancestors - {node})
        # With the district's parents set, nothing else bears on it, so all else is set or dropped freely.
        moved, moves = shape, list[Move]()
        for name in self._ordered(shape.atomic - district):
            moves.append(Move("exchange", moved := moved.setting({name})))
        for name in self._ordered((target.imposed | target.atomic) - district - moved.imposed):
            moves.append(Move("action", moved := moved.setting({name})))
        for name in self._ordered(moved.imposed - target.imposed - target.atomic):
            moves.append(Move("action", moved := moved.without({name})))
        for name in self._ordered(target.atomic - district):
            moves.append(Move("exchange", moved := moved.seeing({name})))
        return _after(shape, moves, self._observed(target) or self._conditional(target, free))
