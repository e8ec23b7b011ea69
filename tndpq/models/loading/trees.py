"""The one form of every library's trees, and checks on them: native code follows their indices blindly."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Tree:
    """Lists by node, the root first. A leaf has -1 on its `left`.

    A row goes left if its feature is at most the threshold or, at a node that has one of the `sets`, in that.
    """

    left: Sequence[int]
    right: Sequence[int]
    feature: Sequence[int]
    threshold: Sequence[float]
    missing_left: Sequence[bool]
    value: Sequence[float]
    sets: Mapping[int, frozenset[int]] = field(default_factory=dict)
    cover: Sequence[float] = ()
    """The weight of the training rows that reached each node, if that is known."""

    @property
    def splits(self) -> list[int]:
        return [node for node, left in enumerate(self.left) if left >= 0]

    def scaled(self, factor: float) -> Self:
        return replace(self, value=[value * factor for value in self.value])


def codes_in_splits(trees: Iterable[Tree]) -> dict[int, set[int]]:
    """Return, for each feature that is split as a category, the codes that some split names."""
    named: dict[int, set[int]] = {}
    for tree in trees:
        for node, codes in tree.sets.items():
            named.setdefault(tree.feature[node], set()).update(codes)
    return named


def bitset_members(words: Any) -> frozenset[int]:
    """Return the places of the bits that are set in these 32-bit words, as boosters store categories."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())


class DamagedModel(ValueError):
    """What is wrong with a model's parts, in words that follow "holds"."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise DamagedModel(problem)


def require_tree(children: Any, features: Any, size: int, width: int) -> None:
    """Check the `children` and `features` of every split, in a tree of `size` nodes whose root is 0.

    If no node has two parents and the root has none, no walk from the root comes back on itself.
    """
    require(size > 0, "a tree with no node")
    require(((children >= 0) & (children < size)).all(), "a tree whose nodes point outside it")
    parents = np.bincount(children.astype(np.int64).ravel(), minlength=1)
    require(parents[0] == 0 and parents.max() <= 1, "a tree with a cycle, or with two ways to one node")
    require(((features >= 0) & (features < width)).all(), "a tree that reads a column which is not there")
