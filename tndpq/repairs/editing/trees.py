"""Any library's tree as linked nodes, and the changes that a repair makes to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tndpq.models.loading.trees import Tree


@dataclass(frozen=True, slots=True)
class Leaf:
    """`count` and `weight` are of the training rows that reached it. Explanations of a model read them."""

    value: float
    count: float = 1
    weight: float = 1


@dataclass(frozen=True, slots=True)
class Split:
    """A row goes left if its feature is at most the `threshold` or, if codes are `listed`, among them.

    NaN is missing, and so is a number within `as_missing`.
    """

    column: int
    left: "Node"
    right: "Node"
    missing_left: bool
    threshold: float = 0.0
    listed: frozenset[int] | None = None
    as_missing: tuple[float, float] | None = None
    gain: float = 0.0

    def goes_left(self, cells: Any) -> Any:
        left = cells <= self.threshold if self.listed is None else np.isin(cells, list(self.listed))
        if self.as_missing:
            left = np.where(
                (self.as_missing[0] <= cells) & (cells <= self.as_missing[1]), self.missing_left, left
            )
        return left | np.isnan(cells) if self.missing_left else left


Node = Leaf | Split


def linked(
    tree: Tree,
    counts: Sequence[float],
    weights: Sequence[float],
    gains: Sequence[float],
    adapted: Callable[[Split], Split] = lambda split: split,
) -> Node:
    """Return a tree as it was loaded, with these figures by node. Each split is `adapted` on the way."""

    def node(at: int) -> Node:
        if tree.left[at] < 0:
            return Leaf(tree.value[at], counts[at], weights[at])
        test = bool(tree.missing_left[at]), tree.threshold[at], tree.sets.get(at)
        left, right = node(tree.left[at]), node(tree.right[at])
        return adapted(Split(tree.feature[at], left, right, *test, gain=gains[at]))

    return node(0)


def leaves(tree: Node) -> list[Leaf]:
    """Return them from left to right."""
    return [tree] if isinstance(tree, Leaf) else leaves(tree.left) + leaves(tree.right)


def columns_read(tree: Node) -> set[int]:
    return (
        set()
        if isinstance(tree, Leaf)
        else {tree.column, *columns_read(tree.left), *columns_read(tree.right)}
    )


def with_values(tree: Node, values: Iterator[float]) -> Node:
    """Return the tree with the next of these values in each leaf, from left to right."""
    if isinstance(tree, Leaf):
        return Leaf(next(values), tree.count, tree.weight)
    return replace(tree, left=with_values(tree.left, values), right=with_values(tree.right, values))


def pruned(tree: Node, fixed: Mapping[int, float]) -> Node:
    """Return the tree as it is for rows that have these features, which it then no longer reads."""
    if isinstance(tree, Leaf):
        return tree
    if tree.column in fixed:
        return pruned(tree.left if tree.goes_left(np.array([fixed[tree.column]]))[0] else tree.right, fixed)
    return replace(tree, left=pruned(tree.left, fixed), right=pruned(tree.right, fixed))


def leaf_places(tree: Node, features: Any) -> Any:
    """Return which of its `leaves` each row reaches. It is fastest if `features` is stored by column."""
    places, seen, waiting = np.empty(len(features), np.int32), 0, [(tree, np.arange(len(features)))]
    while waiting:
        node, rows = waiting.pop()
        if isinstance(node, Leaf):
            places[rows], seen = seen, seen + 1
        else:
            left = node.goes_left(features[:, node.column][rows])
            waiting += (node.right, rows[~left]), (node.left, rows[left])
    return places


def separating(points: Any, values: Sequence[float], columns: Mapping[int, bool]) -> Node:
    """Return a tree that gives each point its value. `columns` tell them apart, and some are categories."""
    column = next((place for place in columns if len(np.unique(points[:, place])) > 1), None)
    if column is None:
        return Leaf(values[0])
    known = np.unique(points[:, column][~np.isnan(points[:, column])])
    lower = known[: max(1, len(known) // 2)]
    threshold = (lower[-1] + known[len(lower)]) / 2 if len(known) > 1 else known[0] + 0.5
    listed = frozenset(map(int, lower)) if columns[column] else None
    split = Split(column, Leaf(0), Leaf(0), False, float(threshold), listed)
    goes_left = split.goes_left(points[:, column])
    left, right = (
        separating(points[side], np.asarray(values)[side].tolist(), columns)
        for side in (goes_left, ~goes_left)
    )
    return replace(split, left=left, right=right)


@dataclass(frozen=True)
class Layout:
    """A tree's nodes level by level, as libraries store them. A leaf has -1 for its children.

    A split's `totals` are the mean value of the leaves under it, and their summed count and weight.
    """

    nodes: list[Node]
    left: list[int]
    right: list[int]
    totals: list[Leaf]
    depths: list[int]


def laid_out(tree: Node, swapped: Callable[[Split], bool] = lambda _: False) -> Layout:
    """Return the layout, in which the children of a `swapped` split change sides."""
    nodes, left, depths = [tree], list[int](), [0]
    for place, node in enumerate(nodes):
        left.append(len(nodes) if isinstance(node, Split) else -1)
        if isinstance(node, Split):
            nodes += (node.right, node.left) if swapped(node) else (node.left, node.right)
            depths += [depths[place] + 1] * 2
    totals = [node if isinstance(node, Leaf) else Leaf(0) for node in nodes]
    for place, child in reversed([*enumerate(left)]):
        if child >= 0:
            one, other = totals[child : child + 2]
            weight = one.weight + other.weight
            mean = (one.value * one.weight + other.value * other.weight) / (weight or 1)
            totals[place] = Leaf(mean, one.count + other.count, weight)
    return Layout(nodes, left, [child + (child >= 0) for child in left], totals, depths)


def bitset(codes: frozenset[int], words: int = 0) -> list[int]:
    """Return the 32-bit words in which these bits are set, and at least so many words."""
    bits = sum(1 << code for code in codes)
    return [bits >> 32 * word & 0xFFFFFFFF for word in range(max(words, max(codes, default=0) // 32 + 1))]
