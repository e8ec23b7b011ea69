"""The libraries follow a tree's indices in native code, without checking them."""

from typing import Any

import numpy as np


class DamagedModel(ValueError):
    """What is wrong with a model's parts."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise DamagedModel(problem)


def members(words: Any) -> frozenset[int]:
    """The places of the bits that are set in these 32-bit words, as boosters store a set of categories."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(bits).tolist())


def require_tree(children: Any, features: Any, size: int, width: int) -> None:
    """`children` and `features` are those of every split, in a tree of `size` nodes whose root is 0.

    If no node has two parents and the root has none, no walk from the root comes back on itself.
    """
    require(size > 0, "a tree with no node")
    require(((children >= 0) & (children < size)).all(), "a tree whose nodes point outside it")
    parents = np.bincount(children.astype(np.int64).ravel(), minlength=1)
    require(parents[0] == 0 and parents.max() <= 1, "a tree with a cycle, or with two ways to one node")
    require(((features >= 0) & (features < width)).all(), "a tree that reads a column which is not there")
