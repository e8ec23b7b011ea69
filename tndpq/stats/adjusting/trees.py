"""Gradient-boosted histogram trees, cross-fitted, that are the same on every machine.

One changed digit could change a split, and with it every later tree. So the trees start from the rows
alone, never from another fit, and use only arithmetic that IEEE 754 fixes and sums taken in order.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tndpq.kernel.table.adjustment import Control
from tndpq.stats.adjusting.features import Places
from tndpq.stats.exact import Floats

TREES, PATIENCE = 150, 8
"""Boosting ends after so many trees, or once so many in a row have not helped the fold that is left out."""
RATE, RIDGE = 0.3, 5.0
BATCH = 32_768
"""The most profiles that one tree is grown on. The trees take the batches in turn."""
FEW = 2**16
"""Up to so many profiles there are five folds, since the trees need every row that they can get; then two."""
COMMON = 50
"""A profile of so many rows is never left out: it tells its own rate better than its neighbours do."""

_REACH, _STEPS = 12, 64
# Machines differ in the last digit of an exponential, so it comes from a rounded table.
_CHANCES = np.rint(expit(np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS) * 2**24) / 2**24


class Binned(NamedTuple):
    """For each control, each profile's bin out of `size`, and whether the bins are unordered."""

    bins: list[NDArray[np.int16]]
    categorical: list[bool]
    size: int

    def of(self, profiles: Places) -> "Binned":
        return self._replace(bins=[column[profiles] for column in self.bins])


def binned(controls: Iterable[Control], rows: Floats) -> Binned:
    """Return the bins: a number's quantiles, with an empty cell last, or a category's levels."""
    size, bins, categorical = int(np.clip(len(rows) // 80, 32, 255)), [], []
    for numbers, labels in controls:
        values, codes = np.unique(numbers, return_inverse=True)
        if labels is None and len(values) >= size:
            sizes = np.bincount(codes, rows)
            reached = np.cumsum(sizes)
            quantile = (reached - sizes / 2) * (size - 1) // reached[-1]
            codes = np.where(np.isnan(values), size - 1, quantile)[codes]
        bins.append(codes.astype(np.int16))
        categorical.append(labels is not None)
    return Binned(bins, categorical, size)


def boosted_scores(controls: Binned, rows: Floats, hits: Floats) -> Floats:
    """Return each profile's log-odds by the trees of the other folds. Profiles are in the order of a hash."""
    scores, folds = np.zeros(len(rows)), 5 if len(rows) <= FEW else 2
    for fold in range(folds):
        held = np.arange(len(rows)) % folds == fold
        (train,), (test,) = (~held | (rows >= COMMON)).nonzero(), held.nonzero()
        if len(train) and len(test):
            order = np.r_[train, test]
            scores[test] = _boost(controls.of(order), rows[order], hits[order], len(train))
    return scores


def _boost(controls: Binned, rows: Floats, hits: Floats, trained: int) -> Floats:
    """Return the log-odds of the profiles after the first `trained`, by trees grown on those first."""
    size, share = controls.size, (_total(hits[:trained]) + 0.5) / (_total(rows[:trained]) + 1)
    bins = np.array(
        [
            _by_rate(column, rows[:trained], hits[:trained], share, size) if categorical else column
            for column, categorical in zip(controls.bins, controls.categorical, strict=True)
        ],
        np.uint8,
    )
    scores = np.full(len(rows), np.searchsorted(_CHANCES, share) / _STEPS - _REACH)
    depth = min(max(trained.bit_length() - 5, 4), 6 + (trained >= BATCH))
    batches = -(-trained // BATCH)
    judged = slice(trained, trained + 2 * BATCH)
    best, least, waited = scores[trained:], np.inf, 0
    for tree in range(TREES):
        loss = _total((hits[judged] - rows[judged] * _chances(scores[judged])) ** 2 / rows[judged])
        if loss < least:
            best, least, waited = scores[trained:], loss, 0
        elif (waited := waited + 1) == PATIENCE:
            break
        batch = slice(tree % batches, trained, batches)
        chances = _chances(scores[batch])
        expected = rows[batch] * chances
        scores = scores + _tree(bins, batch, hits[batch] - expected, expected * (1 - chances), depth, size)
    return best


def _tree(
    bins: NDArray[np.uint8], batch: slice, gradient: Floats, hessian: Floats, depth: int, size: int
) -> Floats:
    """Return what one tree, grown level by level on the batch, adds to each profile's log-odds."""
    own, profiles = bins[:, batch].astype(np.intp), np.arange(bins.shape[1])
    node = np.zeros(bins.shape[1], np.intp)
    both = gradient + 1j * hessian  # As one complex number, the two are summed in one pass.
    for nodes in (2**level for level in range(depth)):
        sums, starts = np.zeros((len(own), nodes * size), complex), node[batch] * size
        for histograms, column in zip(sums, own, strict=True):
            np.add.at(histograms, starts + column, both)
        reached = sums.reshape(len(own), nodes, size).swapaxes(0, 1).cumsum(2)
        g, h = reached.real, reached.imag
        gains = g * g / (h + RIDGE) + np.square(g[..., -1:] - g) / (h[..., -1:] - h + RIDGE)
        control, cut = np.divmod(gains.reshape(nodes, -1).argmax(axis=1), size)
        node = 2 * node + (bins.take((control * len(node)).take(node) + profiles) > cut.take(node))
    g, h = (np.bincount(node[batch], part, 2**depth) for part in (gradient, hessian))
    steps: Floats = RATE * np.clip(g / (h + RIDGE), -4, 4)
    return steps.take(node)


def _by_rate(levels: NDArray[np.int16], rows: Floats, hits: Floats, share: float, size: int) -> Places:
    """Return a category's levels as bins, in the order of their shrunken rates among the first profiles."""
    count = int(levels.max()) + 1
    totals, sums = (np.bincount(levels[: len(rows)], part, count) for part in (rows, hits))
    order = np.argsort((sums + RIDGE * share) / (totals + RIDGE), kind="stable")
    bins: Places = np.argsort(order) * size // count
    return bins[levels]


def _chances(scores: Floats) -> Floats:
    places = np.rint((np.clip(scores, -_REACH, _REACH) + _REACH) * _STEPS).astype(np.intp)
    return np.asarray(_CHANCES.take(places))


def _total(numbers: Floats) -> float:
    """Return the sum, taken in order: `sum` groups the terms as suits the processor."""
    return float(np.cumsum(numbers)[-1])
