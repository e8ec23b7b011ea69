"""What a repair needs of a model: a score that is a sum over its leaves or its weights."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from tndpq.errors import TndpqError
from tndpq.repairs.editing import trees
from tndpq.repairs.editing.trees import Node

Group = tuple[Mapping[int, float], float]
"""A group's value of each protected feature, and its share of the people."""
CUTOFFS = "--method cutoffs works for any model that gives probabilities"


def not_editable(what: str) -> TndpqError:
    return TndpqError("model", f"the leaves or weights of {what} cannot be changed", CUTOFFS)


@dataclass(frozen=True, kw_only=True)
class Editable(ABC):
    """The score is `base`, plus a leaf of each tree, plus the `linear_part` times the `weights`.

    It is the log-odds of the second class, or for a model without probabilities its own margin.
    """

    trees: Sequence[Node] = ()
    weights: Sequence[float] = ()
    base: float = 0.0
    constrained: bool = False
    """Whether it was fitted to be monotone in some input."""

    @abstractmethod
    def features(self, frame: Any) -> Any:
        """Return the numbers that its splits and weights read, from a frame of the model's inputs."""

    @abstractmethod
    def estimator(self) -> Any:
        """Return it as its own library's object, of the same class as the original."""

    def linear_part(self, features: Any) -> Any:
        """Return what each weight multiplies."""
        return features[:, : len(self.weights)]

    def design(self, features: Any) -> Any:
        """Return a sparse matrix with a column for each leaf, and then one for each weight."""
        features, starts = (
            np.asfortranarray(features),
            np.cumsum([0, *(len(trees.leaves(t)) for t in self.trees)]),
        )
        places = np.empty((len(self.trees), len(features)), np.int32)
        for own, tree, start in zip(places, self.trees, starts, strict=False):
            own[:] = start + trees.leaf_places(tree, features)
        rows = np.arange(len(features) + 1) * len(self.trees)
        reached = sparse.csr_array(
            (np.ones(places.size), places.T.ravel(), rows), (len(features), starts[-1])
        )
        if not self.weights:
            return reached
        return sparse.hstack([reached, sparse.csr_array(self.linear_part(features))], format="csr")

    @property
    def parameters(self) -> Any:
        """The leaves' values and the weights, in the order of the `design`."""
        return np.array([*(leaf.value for tree in self.trees for leaf in trees.leaves(tree)), *self.weights])

    def scores(self, design: Any) -> Any:
        return self.base + design @ self.parameters

    def shifted(self, change: Any, constant: float) -> Self:
        """Return it with this change added to its `parameters`, and the constant to every score."""
        parameters = self.parameters + change
        if self.trees:  # Not every library has a base that can be set.
            parameters[: len(trees.leaves(self.trees[0]))] += constant
        values = iter(parameters.tolist())
        refitted = [trees.with_values(tree, values) for tree in self.trees]
        return replace(
            self, trees=refitted, weights=list(values), base=self.base + constant * (not self.trees)
        )

    def reading(self, columns: Sequence[int]) -> Any:
        """Return which of the `parameters` are weights on these features."""
        reads = np.zeros(len(self.parameters), bool)
        reads[[len(reads) - len(self.weights) + place for place in self._weights_on(columns)]] = True
        return reads

    def _weights_on(self, columns: Sequence[int]) -> list[int]:
        return list(columns) if self.weights else []

    def averaged(self, groups: Sequence[Group], width: int) -> Self:
        """Return the model whose score is the mean of this one's over the groups. It has `width` features.

        A tree that reads a protected feature becomes a copy for each way through it, scaled by its share.
        """
        columns, copies = list(groups[0][0]), list[Node]()
        for tree in self.trees:
            if trees.columns_read(tree).isdisjoint(columns):
                copies.append(tree)
                continue
            shares = Counter[Node]()
            for fixed, share in groups:
                shares[trees.pruned(tree, fixed)] += share  # type: ignore[assignment]
            for copy, share in shares.items():
                copies.append(trees.with_values(copy, (share * leaf.value for leaf in trees.leaves(copy))))
        points = np.zeros((len(groups), width))
        points[:, columns] = [list(fixed.values()) for fixed, _ in groups]
        means = np.array([share for _, share in groups]) @ self.linear_part(points)
        weights, dropped = np.array(self.weights, float), self._weights_on(columns)
        base = self.base + float(means[dropped] @ weights[dropped])
        weights[dropped] = 0
        return replace(self, trees=copies, weights=weights.tolist(), base=base)


@dataclass(frozen=True, kw_only=True)
class Extensible(Editable):
    """A model whose file can take a further tree, and further inputs for that to read."""

    @abstractmethod
    def is_category(self, column: int) -> bool: ...

    @abstractmethod
    def with_input(self, name: str, categories: Sequence[str] | None) -> Self:
        """Return it with one more input, at the end: a category, or else a number."""


def dense(features: Any, absent: float = 0.0) -> Any:
    """Return a frame or a matrix as an array of floats, with a category as its code."""
    if sparse.issparse(features):
        stored, array = features.tocoo(), np.full(features.shape, absent)
        array[stored.row, stored.col] = stored.data
        return array
    if not hasattr(features, "iloc"):
        return np.array(features, float)
    array = np.empty(features.shape, order="F")
    for place, (_, column) in enumerate(features.items()):
        if column.dtype == "category":
            column = column.cat.codes.where(column.cat.codes >= 0)
        array[:, place] = column.to_numpy(float, na_value=np.nan)
    return array
