"""A plain model's scores for many rows at once, in floating point."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import chain
from math import inf, nextafter
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import (
    CategorySplit,
    Leaf,
    LinearTerm,
    NumberSplit,
    NumberTerm,
    PlainModel,
    PlainTree,
)
from tndpq.models.translations.coding import Coding, decimal
from tndpq.prover.everywhere.curves import Curve, logistic
from tndpq.prover.networks.arrays import float_layer

_CELLS = 4_000_000
"""Rows times a network's units in one batch."""


def _last_left(threshold: Fraction, strict: bool) -> float:
    """Return the largest float whose decimal passes the test."""
    near = float(threshold)
    passes = decimal(near) < threshold if strict else decimal(near) <= threshold
    return near if passes else nextafter(near, -inf)


def _linked(plain: PlainModel, scores: Any) -> Any:
    if plain.calibration:
        return Curve(plain.calibration, plain.link == "logistic")(scores)
    return logistic(scores) if plain.link == "logistic" else scores


class _TreeArrays:
    """A tree as arrays by node. A category split has a side for each code, from `start` on in `sides`."""

    def __init__(self, tree: PlainTree, scorer: "Scorer") -> None:
        rows: list[tuple[Any, ...]] = []
        sides, size = [np.zeros(0, bool)], 0
        for node in tree:
            if isinstance(node, Leaf):
                rows.append((-1, -1, 0, -1, False, float(node.value), inf, -inf))
                continue
            ways = node.left, node.right, scorer.places[node.input]
            if isinstance(node, NumberSplit):
                low, high = map(float, node.as_missing or (inf, -inf))
                rows.append((*ways, -1, node.missing_left, scorer.cut(node), low, high))
            else:
                rows.append((*ways, size, False, 0.0, inf, -inf))
                sides.append(scorer.sides(node))
                size += len(sides[-1])
        columns = [np.array(column) for column in zip(*rows, strict=True)]
        self.left, self.right, self.source, self.start = columns[:4]
        self.missing_left, self.number, self.low, self.high = columns[4:]
        self.sides = np.concatenate(sides)
        self.has_missing_range = bool((self.low <= self.high).any())

    def leaves(self, codes: Any) -> Any:
        reached = np.zeros(len(codes), int)
        rows = np.arange(len(codes) if self.left[0] >= 0 else 0)
        nodes, flat = reached[rows], codes.ravel()
        while rows.size:
            cells = flat[rows * codes.shape[1] + self.source[nodes]]
            left, blank = cells <= self.number[nodes], np.isnan(cells)
            if self.has_missing_range:
                blank |= (self.low[nodes] <= cells) & (cells <= self.high[nodes])
            left[blank] = self.missing_left[nodes[blank]]
            if self.sides.size:
                (listed,) = np.nonzero(self.start[nodes] >= 0)
                left[listed] = self.sides[self.start[nodes[listed]] + cells[listed].astype(int)]
            reached[rows] = nodes = np.where(left, self.left[nodes], self.right[nodes])
            inner = self.left[nodes] >= 0
            rows, nodes = rows[inner], nodes[inner]
        return self.number[reached]


class Scorer:
    """Scores rows of codes by plain models of the same inputs, and says where each split sends a code."""

    def __init__(self, plains: Sequence[PlainModel], codings: Sequence[Coding]) -> None:
        self.plains, self.codings = [member for plain in plains for member in plain.members], codings
        self.places = {coding.name: place for place, coding in enumerate(codings)}
        self._cut = cache(lambda ratio, strict: _last_left(Fraction(*ratio), strict))
        self._sides = cache(self._sides_by_code)
        network = self.plains[0].network
        self._layers = [*map(float_layer, network.layers)] if network else []
        self._trees = [[_TreeArrays(tree, self) for tree in plain.trees] for plain in self.plains]

    def cut(self, split: NumberSplit) -> float:
        return self._cut(split.threshold.as_integer_ratio(), split.strict)

    def sides(self, split: CategorySplit) -> Any:
        return self._sides(split.input, split.values, split.other_left, split.missing_left)

    def _sides_by_code(self, name: str, values: frozenset[str], other: bool, missing: bool) -> Any:
        return np.array([*(text in values for text in self.codings[self.places[name]].texts), other, missing])

    def scores(self, codes: Any) -> tuple[Any, Any]:
        """Return by row and model the scores, and the summed sizes of their parts, which scale rounding."""
        codes = np.ascontiguousarray(codes)
        if self._layers:
            rows = max(_CELLS // max(max(weights.shape) for weights, _ in self._layers), 1)
            batches = [self._of_network(codes[at : at + rows]) for at in range(0, len(codes) or 1, rows)]
            return tuple(np.hstack(batches)[..., None])
        totals, sizes = np.zeros((2, len(self.plains), len(codes)))
        for plain, trees, total, size in zip(self.plains, self._trees, totals, sizes, strict=True):
            leaves = (tree.leaves(codes) for tree in trees)
            terms = (self._added(term, codes) for term in plain.terms)
            for part in chain([float(plain.base)], leaves, terms):
                total += part
                size += abs(part)
        divisors = np.array([plain.divisor for plain in self.plains], float)
        return totals.T / divisors, sizes.T / divisors

    def _of_network(self, codes: Any) -> Any:
        features = [self._added(term, codes) for term in self.plains[0].terms]
        values = np.array(features).reshape(len(features), len(codes))
        sizes = abs(values)
        for depth, (weights, biases) in enumerate(self._layers):
            if depth:  # A unit that is clearly off passes on no rounding.
                values, sizes = np.maximum(values, 0), sizes * (values > -1e-5 * sizes)
            values, sizes = weights @ values + biases[:, None], abs(weights) @ sizes + abs(biases)[:, None]
        return np.array([values[0], sizes[0]])

    def outputs(self, codes: Any) -> Any:
        """Return the output for each row, if there is one model."""
        return self.linked(self.scores(codes)[0])

    def linked(self, scores: Any) -> Any:
        """Return the one model's output from its scores, of which it has a column for each fold."""
        return np.mean([*map(_linked, self.plains, scores.T)], axis=0)

    def _added(self, term: LinearTerm, codes: Any) -> Any:
        cells = codes[:, self.places[term.input]]
        if isinstance(term, NumberTerm):
            return np.where(np.isnan(cells), float(term.missing), cells * float(term.coefficient))
        listed = (term.table.get(text, 0) for text in self.codings[self.places[term.input]].texts)
        return np.array([*listed, term.other, term.missing], float)[cells.astype(int)]
