"""A variable that is both observed and set: `MS: married, do MS: divorced`.

Its node is split, as in Richardson and Robins's single-world graphs. The set copy keeps the name and the
children. The observed copy keeps the parents, and is another variable to every rule.
"""

from collections.abc import Container, Iterable, Set
from dataclasses import replace
from typing import TypeVar

from tndpq.kernel import judgments as j
from tndpq.kernel.context import Context
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.values import Imposed, Ranges

Q = TypeVar("Q", bound=j.Query)


class Natural(str):
    """The name of an observed copy. It is spelt as the set copy and sorts before it, but never equals it."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is Natural and str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: str) -> bool:
        return (str(self), False) < (str(other), type(other) is not Natural)

    def __gt__(self, other: str) -> bool:
        return self != other and not self < other


def node_of(name: str) -> str:
    """Return the node that has this name, or whose observed copy does."""
    return str(name) if isinstance(name, Natural) else name


def is_split(context: Context) -> bool:
    return any(isinstance(name, Natural) for name in context.variables)


def without_copies(context: Context) -> Context:
    return Context(pair for pair in context if not isinstance(pair[0], Natural))


def renamed(context: Context, split: Container[str]) -> Context:
    """Return it with what is observed of these variables, and of no others, as their observed copies."""
    pairs = ((str(name), values) for name, values in context)
    return Context(
        (Natural(name) if name in split and not isinstance(values, Imposed) else name, values)
        for name, values in pairs
    ).join()


def with_copies(claim: Q) -> Q:
    """Return a query in which each variable under `do` is its observed copy wherever else it stands."""
    if isinstance(claim, j.Excess):  # Each side is a world of its own.
        context, other = (
            renamed(side, Context(side).imposed.variables) for side in (claim.context, claim.other)
        )
        return replace(claim, context=context, other=other)
    contexts = {field: renamed(context, claim.imposed) for field, context in claim.contexts.items()}
    return replace(claim, **contexts)  # type: ignore[arg-type]


def ranges_of_copies(ranges: Ranges, imposed: Context) -> Ranges:
    """Return the declared values, for the observed copies too."""
    return {**ranges, **{Natural(name): ranges[name] for name in imposed.variables if name in ranges}}


def with_nodes_split(graph: Graph, split: Set[str]) -> Graph:
    """Return the graph in which these nodes only repeat their observed copies, until `do` cuts that edge."""

    def copy(node: str) -> str:
        return Natural(node) if node in split else node

    edges = [(cause, copy(effect)) for cause, effect in graph.edges]
    edges += [(Natural(node), node) for node in sorted(split)]
    return Graph(
        edges, [(copy(one), copy(other)) for one, other in graph.confounded], graph.nodes, graph.latent
    )


def affected(graph: Graph, imposed: Iterable[str]) -> set[str]:
    """Return all that setting these may change: themselves, their effects, and those effects' copies."""
    effects = reachable(graph.children, imposed)
    return {*effects, *(Natural(child) for node in effects for child in graph.children[node])}
